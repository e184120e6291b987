"""The true line numbers of code and of diffs: how they are shown, and taken off a quote again."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from posixpath import basename, splitext
from typing import NamedTuple

from rebut.core.places import Lines
from rebut.core.source import Source

_BAR = "│"
# A line's number with our bar, or with the plain one that a model types in its place.
_MARGIN = re.compile(rf"(?<!\d)(\d{{0,9}}){_BAR}|^[ \t]*(\d{{1,9}})\|", re.MULTILINE)
_REVISION = re.compile(r" \(at \w+\)$")
_PROSE = {".txt", ".text", ".md", ".markdown", ".rst", ".adoc", ".csv", ".tsv"}
_CODE_WITHOUT_SUFFIX = re.compile(r"[A-Z]\w*file|BUILD|\.\w+")
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,\d+)? @@")
_PATCH_START = re.compile(r"^(?:diff --git |--- .*\n\+\+\+ .*\n@@ -)", re.MULTILINE)


class Line(NamedTuple):
    """A line of a file. A diff's own headings have the number 0, and a removed line has its old number."""

    file: str
    number: int
    removed: bool = False


def is_patch(source: Source) -> bool:
    if source.kind != "file":
        return source.kind == "diff"
    suffix = splitext(source.name)[1].lower()
    opening = source.passages[0].text if source.passages else ""
    return suffix in (".diff", ".patch") or (suffix in ("", ".txt") and bool(_PATCH_START.match(opening)))


def without_revision(name: str) -> str:
    """A file that differs from the one on disk is named with its commit."""
    return _REVISION.sub("", name)


def is_code(source: Source) -> bool:
    """Whether it is shown and cited by line: a diff, or a file that was read as plain lines and is not prose."""
    if is_patch(source):
        return True
    if source.kind != "file" or not source.passages or not isinstance(source.passages[0].place, Lines):
        return False
    stem, suffix = splitext(basename(without_revision(source.name)))
    if suffix:
        return suffix.lower() not in _PROSE
    return bool(_CODE_WITHOUT_SUFFIX.fullmatch(stem)) or source.passages[0].text.startswith("#!")


def lines_of(source: Source, numbers: Iterable[int]) -> dict[int, list[Line]]:
    """For each of these passages of code, where each of its lines stands."""
    passages = source.passages
    if is_patch(source):
        every = list(lines_of_patch(source.text.split("\n"), source.name))
        starts = list(accumulate((each.text.count("\n") for each in passages), initial=0))
        return {number: every[starts[number] : starts[number + 1] + 1] for number in numbers}
    return {
        number: [Line(source.name, place.first + at) for at in range(passages[number].text.count("\n") + 1)]
        for number in numbers
        if isinstance(place := passages[number].place, Lines)
    }


def lines_of_patch(text: list[str], file: str) -> Iterator[Line]:
    was, old, new = file, 0, 0
    left = None  # of the hunk's old lines; None outside a hunk
    for line in text:
        if hunk := _HUNK.match(line):
            old, left, new = int(hunk[1]), int(hunk[2] or 1), int(hunk[3])
        elif left is None or line[:1] not in " +-\\" or (left <= 0 and line.startswith("--")):
            left = None  # the count alone would miss lines of a patch that was edited by hand
            if line.startswith("diff --git "):
                was = file = _path(re.split(r' (?="?b/)', line)[-1])
            elif line.startswith("--- "):
                was = _path(line[4:])
            elif line.startswith("+++ "):
                file = was if _path(line[4:]) == "/dev/null" else _path(line[4:])
        elif line.startswith("-"):
            yield Line(was, old, removed=True)
            old, left = old + 1, left - 1
            continue
        elif line.startswith("+") or (left > 0 and not line.startswith("\\")):
            yield Line(file, new)
            kept = not line.startswith("+")
            old, left, new = old + kept, left - kept, new + 1
            continue
        yield Line(file, 0)


def _path(written: str) -> str:
    """Git puts an unusual name in quotation marks, with C's escapes for its bytes."""
    name = written.partition("\t")[0].rstrip("\r")
    if re.fullmatch(r'"(?:[^"\\]|\\["\\]|\\[0-3][0-7]{2})*"', name):
        data = name[1:-1].encode(errors="replace").decode("unicode_escape").encode("latin-1")
        name = data.decode(errors="replace")
    return re.sub("^[ab]/", "", name)


def numbered(text: str, lines: list[Line]) -> str:
    """Blank lines and a diff's headings get no margin, and a removed line gets no number."""
    return "\n".join(
        f"{'' if line.removed else line.number}{_BAR}{own}" if own.strip() and line.number else own
        for own, line in zip(text.split("\n"), lines, strict=False)
    )


def unnumbered(quote: str) -> tuple[str, int | None]:
    """The quote without the margins that were copied with it, and the first number in them."""
    numbers = (int(found[1] or found[2]) for found in _MARGIN.finditer(quote) if found[1] or found[2])
    return _MARGIN.sub("", quote), next(numbers, None)


def extent_of(lines: list[Line]) -> tuple[Line, int]:
    """Where these lines begin, and the number at which they end. The new side of a diff counts before the old."""
    first = min(lines, key=lambda line: (not line.number, line.removed))
    return first, max(
        line.number for line in lines if (line.file, line.removed) == (first.file, first.removed)
    )


def file_and_line(first: Line, last: int) -> str:
    """Such as `src/app.py:12-14`."""
    file = without_revision(first.file)
    numbers = f":{first.number}" + f"-{last}" * (last > first.number) if first.number else ""
    return f"{file}{numbers}{first.file[len(file) :]}{' (before the change)' * first.removed}"
