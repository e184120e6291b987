"""The lines that say what was not read, each `name: cause`, and their summaries for the user and the seats."""

from collections.abc import Iterable, Sequence

from rebut.core.printed import first_few
from rebut.corpus.paths import escaped

IN_PART = "; the rest was read"
HIDDEN = "hidden by its author, and read only with --include-hidden"
SCANNED = "has scanned pages that were not read"
NO_MATCH = "matched no file, so it left nothing out"
GENERATED = "generated, so its change is left out; --files brings it back"
NOT_IN_DIFF = "left out of the diff,"
NOT_SHOWN = "its change is not shown, since it is"
SUBMODULE = "a submodule, whose changes are not shown; run rebut inside it"
UNTRACKED = "untracked, so not included in the diff"
_COLON_IN_NAME = ":\N{NO-BREAK SPACE}"  # as in `Re: offer.eml`, where it must not end the name
_MASKED = "likely secrets were masked"
# Causes that say how a file was read, with none of it left out.
_READ_WHOLE = ("not in Unicode", "not JSON, so read as text", "a likely secret, masked", "likely secrets")
# Nobody who names a folder expects these to be read.
_ROUTINE = ("version control data", "rebut's own output", "compiled code", "empty")
_MOST_LINES = 8
_MOST_NAMES = 3
_LONGEST_FOR_SEATS = 300
# Causes that cost the seats nothing, and causes whose very names are not theirs to know.
_NO_LOSS = (
    "version control",
    "own output",
    "installed packages",
    "compiled code",
    "a virtual env",
    *_READ_WHOLE,
    NO_MATCH,
    "a link to",
)
_PARTS_HIDDEN = f"what is {HIDDEN}"
_URGENT = (SCANNED, _PARTS_HIDDEN, NO_MATCH)
_WITHHELD = ("--exclude", "likely a secret", "ignored by git", "git's rules", "untracked", HIDDEN)


def line_of(name: str, cause: str) -> str:
    return escaped(f"{name.replace(': ', _COLON_IN_NAME)}: {cause}")


def name_and_cause(line: str) -> tuple[str, str]:
    name, _, cause = line.partition(": ")
    return name.replace(_COLON_IN_NAME, ": "), cause


def names_with(skipped: Iterable[str], *causes: str) -> list[str]:
    """Of the files whose cause begins with one of these."""
    return [name for name, cause in map(name_and_cause, skipped) if cause.startswith(causes)]


def of_gap(gap: str, *, has_text: bool) -> str:
    return gap + IN_PART * (has_text and not gap.startswith(_READ_WHOLE))


def is_unread(line: str) -> bool:
    return not name_and_cause(line)[1].startswith((NO_MATCH, *_READ_WHOLE))


def as_notice(line: str) -> str:
    name, cause = name_and_cause(line)
    if not is_unread(line) or cause.startswith(SCANNED):
        return f"{name}: {cause}"
    cause = cause.removeprefix("not read: ")
    if cause.startswith(HIDDEN):
        cause = _PARTS_HIDDEN + cause.removeprefix(HIDDEN)
    if cause.endswith(IN_PART) or cause.startswith(_PARTS_HIDDEN):
        return f"Read {name}, except: {cause.removesuffix(IN_PART)}"
    return f"Not read: {name}: {cause}"


def noteworthy(skipped: Iterable[str]) -> list[str]:
    """What a terminal shows. The report lists everything."""
    return [line for line in skipped if name_and_cause(line)[1] not in _ROUTINE or line.endswith("/: empty")]


def summed_up(skipped: Sequence[str]) -> list[str]:
    """A few lines, by cause."""
    if len(skipped) <= _MOST_LINES:
        return list(skipped)
    groups: dict[str, list[str]] = {}
    for line in skipped:
        groups.setdefault(_kind(name_and_cause(line)[1]), []).append(line)
    # Those that say what to do come first, so that they are never cut.
    ranked = sorted(groups, key=lambda kind: (not kind.startswith(_URGENT), -len(groups[kind])))
    lines = [_line(kind, groups[kind]) for kind in ranked[:_MOST_LINES]]
    if others := [line for kind in ranked[_MOST_LINES:] for line in groups[kind]]:
        lines.append(_line("other causes", others))
    return lines


def unread_changes(skipped: Iterable[str]) -> list[str]:
    """The changed paths that a diff lacks, other than generated files and those that the user left out."""
    return names_with(skipped, f"{NOT_IN_DIFF} likely a secret", NOT_SHOWN, SUBMODULE, UNTRACKED)


def for_seats(skipped: Iterable[str]) -> str:
    lost, withheld = [], False
    for name, cause in map(name_and_cause, skipped):
        if any(mark in cause for mark in _WITHHELD):
            withheld = True
        elif not any(mark in cause for mark in _NO_LOSS):
            lost.append(line_of(name, SCANNED if cause.startswith(SCANNED) else cause))
    lines = [line[:_LONGEST_FOR_SEATS] for line in summed_up(lost)]
    if withheld:
        lines.append("Some files or parts were left out on purpose.")
    return "\n".join(lines)


def _kind(cause: str) -> str:
    if cause.startswith(HIDDEN):
        return _PARTS_HIDDEN
    if "masked at" in cause:
        return _MASKED
    if cause.endswith(IN_PART):
        return f"parts that gave no text{IN_PART}"
    return cause if cause.startswith(SCANNED) else cause.partition(": ")[0]


def _line(kind: str, lines: Sequence[str]) -> str:
    if len(lines) == 1:
        return lines[0]
    names = list(dict.fromkeys(name_and_cause(line)[0] for line in lines))
    return line_of(first_few(names, _MOST_NAMES), kind)
