"""Reads what the user named into sources, and says what was left out."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path
from threading import Event
from types import MappingProxyType

from rebut.core.source import REPOSITORY, Source
from rebut.corpus import paths, scans
from rebut.corpus.changed import Changed, barred
from rebut.corpus.diff import Request, open_diff
from rebut.corpus.exclusion import Exclusion
from rebut.corpus.listing import REQUIRED, Listed, Listing, refusal
from rebut.corpus.nests import NestReader, Part
from rebut.corpus.parsing import Cache
from rebut.corpus.paths import escaped
from rebut.corpus.readers import Reading, Settings
from rebut.corpus.readers.limits import MB
from rebut.corpus.skipped import HIDDEN, NO_MATCH, SCANNED, line_of, of_gap, summed_up
from rebut.corpus.workers import Workers
from rebut.system.errors import UsageError
from rebut.system.text import Unreadable

MAX_TOTAL = 500 * MB  # the text of all inputs
MAX_FILES = 50_000  # of all inputs
_LEAVE_SOME_OUT = "Leave some out with --exclude."


@dataclass(frozen=True)
class Gathered:
    sources: list[Source]
    skipped: list[str]


@dataclass(frozen=True)
class Hooks:
    """What the caller lends to a gathering. Each is used on the thread that gathers."""

    progress: Callable[[str, int, int], None] = lambda doing, done, total: None
    agrees: Callable[[str], bool] = lambda cost: False  # to a long wait for OCR
    stop: Event = field(default_factory=Event)
    cache: Cache | None = None


def gather(
    *,
    files: Sequence[str],
    context: Sequence[str],
    diff: str | None,
    folder: Path,
    staged: bool = False,
    for_review: bool = False,
    output_dir: Path | None = None,
    inline: Mapping[str, bytes] = MappingProxyType({}),
    exclude: Sequence[str] = (),
    allow_secrets: bool = False,
    include_hidden: bool = False,
    hooks: Hooks | None = None,
) -> Gathered:
    """A file in `files` must be readable. All else may be skipped.

    Likely secrets are masked. `allow_secrets` lifts that, and the bar on secret names, for `inline` and
    for files that are named outright, but never for what a folder, an archive or a diff brings.

    `for_review` adds the commit messages, new files and the rest of the repository, all named from its root.
    With no `diff` it takes this branch's work, and if nothing changed there is no source of that kind.
    """
    settings, exclusion = Settings(include_hidden=include_hidden), Exclusion(exclude, folder)
    listing, taken = Listing(folder, output_dir, exclusion, settings, allow_secrets), _Taken()
    required, optional = ([paths.locate(name, folder) for name in names] for names in (files, context))
    listing.settle_secrets(required, optional)
    with closing(Workers()) as workers, ExitStack() as stack:
        changed = None
        if diff is not None or staged or for_review:
            named = {path.parent.resolve() / path.name for path in required}
            asked = Request(diff, staged, for_review, named, partial(barred, listing))
            opened = stack.enter_context(open_diff(asked, folder, partial(workers.read, settings=settings)))
            if for_review:
                listing.bases = (opened.root,)
            changed = Changed(opened, listing, for_review=for_review)
            if changed.kept:
                taken.add(changed.patch(), kind="diff", commit=opened.head or None)
            if changed.kept and for_review:
                taken.add(changed.messages(), kind="commits")
        for name, data in inline.items():
            listing.add_inline(name, data)
        for path in required:
            listing.add_path(path, required=True)
        if changed:
            changed.list_touched()
        for path in optional:
            listing.add_path(path, required=False)
        if changed and changed.kept and for_review:
            changed.list_repository()
        _read(listing, taken, workers, hooks or Hooks())
    unused = [line_of(f"--exclude {pattern}", NO_MATCH) for pattern in exclusion.unused]
    skips = map(listing.line, [*(changed.skips if changed else ()), *listing.skips])
    return Gathered(taken.sources, list(dict.fromkeys([*unused, *skips, *taken.unread])))


@dataclass
class _Taken:
    """The sources so far, and a line for all of their files that gave no text."""

    sources: list[Source] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    def add(
        self, part: Part, *, kind: str = "file", tier: int = 0, commit: str | None = None, advice: str = ""
    ) -> None:
        reading = part.result
        if isinstance(reading, Reading) and reading.passages:
            self.sources.append(
                Source(
                    id=f"S{len(self.sources) + 1}",
                    name=escaped(part.name),
                    sha256=part.sha256,
                    kind=kind,
                    commit=commit,
                    tier=tier,
                    passages=reading.passages,
                )
            )
        # Nobody misses a file of the repository that cannot be read, but a search must not seem complete.
        if tier != REPOSITORY or (isinstance(reading, Unreadable) and reading.fix == _LEAVE_SOME_OUT):
            self.unread += [line_of(part.name, cause) for cause in _causes(part, advice)]


def _causes(part: Part, advice: str) -> Iterator[str]:
    """Why the file, or some of it, was not read."""
    reading = part.result
    if isinstance(reading, Unreadable):
        yield reading.cause
        return
    for gap in reading.gaps:
        yield of_gap(gap, has_text=bool(reading.passages or part.holds))
    if reading.hidden:
        yield f"{HIDDEN}: {', '.join(reading.hidden)}"
    if reading.scans:
        yield f"{SCANNED}. {advice}"


def _read(listing: Listing, taken: _Taken, workers: Workers, hooks: Hooks) -> None:
    reader = NestReader(workers, hooks.cache, listing.bar_member, hooks.stop)
    files = list(listing.files.values())
    _read_within_limits(files, reader, hooks)
    advice = scans.recognise([each.nest for each in files], reader, hooks.agrees, hooks.progress)
    for each in files:
        nest, sources_before, unread_before = each.nest, len(taken.sources), len(taken.unread)
        result = nest.parts[()].result
        if each.named and isinstance(result, Unreadable) and result.cause == "empty":
            nest.parts[()].result = Unreadable("empty, though named")  # one in a folder is not worth a notice
        for _, part in sorted(nest.parts.items()):
            taken.add(part, tier=each.tier, advice=advice)
        if each.tier == REQUIRED and len(taken.sources) == sources_before:
            if isinstance(result, Unreadable):
                raise refusal(nest.name, result)
            causes = "; ".join(summed_up(taken.unread[unread_before:]))
            raise UsageError(escaped(f"Cannot use {nest.name}: it gave no text. {causes}"))


def _read_within_limits(files: Sequence[Listed], reader: NestReader, hooks: Hooks) -> None:
    """Fills each nest. It stops at once if a required file cannot be read."""
    size, count, excess = 0, 0, ""

    def show_progress() -> None:
        hooks.progress("Reading files", reader.done, len(files) + reader.members)

    read = reader.read(takewhile(lambda _: not excess, (each.nest for each in files)), show_progress)
    for each in files:
        nest = each.nest
        if next(read, None) and not excess:
            readings = [part.result for part in nest.parts.values() if isinstance(part.result, Reading)]
            size, count = size + sum(reading.size for reading in readings), count + len(readings)
            if size > MAX_TOTAL:
                excess = f"past the limit of {MAX_TOTAL / MB:g} MB of text for all inputs"
            elif count > MAX_FILES:
                excess = f"past the limit of {MAX_FILES:,} files for all inputs"
        if excess:
            nest.parts = {(): Part(nest.name, Unreadable(excess, _LEAVE_SOME_OUT))}
        if each.tier == REQUIRED and isinstance(error := nest.parts[()].result, Unreadable):
            raise refusal(nest.name, error)
