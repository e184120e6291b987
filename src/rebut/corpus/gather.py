"""Collects what the user named into sources, and lists all that was left out."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import takewhile
from pathlib import Path
from threading import Event
from types import MappingProxyType
from typing import NoReturn

from rebut.core.source import REPOSITORY, Source
from rebut.corpus import paths, scans
from rebut.corpus.diff import Change, Diff, Request, open_diff
from rebut.corpus.exclusion import EXCLUDED, Exclusion
from rebut.corpus.folders import OWN_OUTPUT, Skip, is_report, walk
from rebut.corpus.generated import generated
from rebut.corpus.nests import Nest, NestReader, Part
from rebut.corpus.parsing import Cache, Job, masked
from rebut.corpus.paths import escaped
from rebut.corpus.readers import Reading, Settings, is_document
from rebut.corpus.readers.limits import MAX_DOCUMENT, MAX_PLAIN, MB, check_size
from rebut.corpus.readers.text import split
from rebut.corpus.secrecy import secret_by_name
from rebut.corpus.skipped import (
    GENERATED,
    HIDDEN,
    NO_MATCH,
    NOT_IN_DIFF,
    SCANNED,
    UNTRACKED,
    of_gap,
    summed_up,
)
from rebut.corpus.workers import Workers
from rebut.system.errors import UsageError
from rebut.system.text import Unreadable, decode

MAX_TOUCHED = 1 * MB  # a text file that a diff touches, where a larger one is seldom written by hand
MAX_TOTAL = 500 * MB  # the text of all inputs
MAX_FILES = 50_000  # of all inputs

Load = Callable[[int], bytes]  # gives at most that many bytes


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
    settings = Settings(include_hidden=include_hidden)
    exclusion = Exclusion(exclude, folder)
    gatherer = _Gatherer(folder, output_dir, exclusion, settings, allow_secrets)
    required, optional = ([paths.locate(name, folder) for name in names] for names in (files, context))
    gatherer.admit(required, optional)
    named = {path.parent.resolve() / path.name for path in required}
    asked = Request(diff, staged, for_review, named, gatherer.barred)
    with (
        closing(Workers()) as workers,
        nullcontext()
        if diff is None and not (staged or for_review)
        else open_diff(asked, folder, partial(workers.read, settings=settings)) as changed,
    ):
        touched = gatherer.add_diff(changed, for_review=for_review) if changed else []
        for name, data in inline.items():
            gatherer.list_inline(name, data)
        for path in required:
            gatherer.list_path(path, required=True)
        if changed:
            gatherer.list_touched(changed, touched)
        gatherer.begin_context()
        for path in optional:
            gatherer.list_path(path, required=False)
        if changed and touched and for_review:
            gatherer.list_repository(changed)
        gatherer.read(workers, hooks or Hooks())
    unused = [f"--exclude {escaped(pattern)}: {NO_MATCH}" for pattern in exclusion.unused]
    return Gathered(gatherer.sources, [*unused, *gatherer.skipped()])


class _Gatherer:
    """Lists every file first, so that they can be read at once and their number shown."""

    def __init__(
        self,
        folder: Path,
        output_dir: Path | None,
        exclusion: Exclusion,
        settings: Settings,
        allow_secrets: bool,
    ) -> None:
        self.sources: list[Source] = []
        self._exclusion, self._settings, self._allow_secrets = exclusion, settings, allow_secrets
        self._allowed: set[Path] = set()
        self._real_folder = folder.resolve()
        self._bases: tuple[Path, ...] = (folder.absolute(), self._real_folder)  # names start from these
        self._output_dir = (folder / output_dir).resolve() if output_dir else None
        self._listed: dict[Path | str, Nest] = {}  # by real path, or by name if it is not on disk
        self._required: set[Nest] = set()
        self._named: set[str] = set()
        self._before_context: set[Nest] = set()
        self._unasked: set[Nest] = set()  # nobody misses these if they cannot be read
        self._skips: list[Skip] = []
        self._not_in_diff: list[Skip] = []
        self._unread: list[str] = []

    def skipped(self) -> list[str]:
        # A file can be reached twice, and be skipped one way but read the other.
        skips = [*self._not_in_diff, *(skip for skip in self._skips if skip.path not in self._listed)]
        lines = (f"{self._name(skip.path)}{'/' * skip.is_folder}: {escaped(skip.cause)}" for skip in skips)
        return list(dict.fromkeys([*lines, *map(escaped, self._unread)]))

    def admit(self, required: list[Path], optional: list[Path]) -> None:
        """Before anything is read, since a folder or a diff may reach a named file first."""
        if self._allow_secrets:
            self._allowed = {Path(os.path.realpath(path)) for path in (*required, *optional)}
        elif secret := [
            self._name(path)
            for path in required
            if not (path.is_dir() or self._excluded(path)) and _secret_file(path)
        ]:
            they_are, them = ("they are", "them") if secret[1:] else ("it is", "it")
            raise UsageError(
                f"Cannot use {', '.join(secret)}: {they_are} likely secret, by name.",
                f"Leave {them} out, or add --allow-secrets to use {them} unmasked.",
            )

    def list_inline(self, name: str, data: bytes) -> None:
        if not self._allow_secrets and (cause := secret_by_name(Path(name))):
            _refuse(name, Unreadable(cause, "Leave it out, or add --allow-secrets to use it unmasked."))
        load = partial(_job, name, lambda _: data, MAX_PLAIN, self._settings, masks=not self._allow_secrets)
        self._required.add(self._listed.setdefault(name, Nest(name, load)))

    def list_path(self, path: Path, *, required: bool) -> None:
        real = Path(os.path.realpath(path))
        if self._excluded(path):
            self._skips.append(Skip(path, EXCLUDED, path.is_dir()))
        elif path.is_dir():
            self._skips += walk(real, self._list_found, self._output_dir, self._exclusion)
        elif not self._allow_secrets and (cause := _secret_file(path)):
            self._skips.append(Skip(path, cause))
        else:
            load: Load = partial(paths.load, path)
            if not path.is_file():
                load = cache(load)  # a pipe gives its bytes once, and OCR needs them again
            job = partial(_job, path.name, load, MAX_PLAIN, self._settings, masks=not self._allow_secrets)
            nest = self._listed.setdefault(real, Nest(self._name(path), job))
            nest.load = job
            self._named.add(nest.name)
            if required:
                self._required.add(nest)

    def add_diff(self, diff: Diff, *, for_review: bool) -> list[Change]:
        """Returns the changes that it kept."""
        if for_review:
            self._bases = (diff.root,)
        kept = []
        for change in diff.changes:
            if cause := self.barred(diff.root, change.path, change.old_path):
                self._not_in_diff.append(Skip(change.path, cause))
            else:
                kept.append(change)
        barred = {skip.path for skip in self._not_in_diff}
        self._not_in_diff += [Skip(path, cause) for path, cause in diff.not_shown if path not in barred]
        self._not_in_diff += [
            Skip(path, self.barred(diff.root, path) or GENERATED) for path in diff.generated
        ]
        if kept:
            text = "".join(_patch_text(change.patch) for change in kept)
            self._add(_part(diff.name, text, b"".join(change.patch for change in kept)), kind="diff")
            self.sources[-1] = self.sources[-1].but(commit=diff.head or None)
        elif not for_review:
            secret = any(map(_secret_change, diff.changes))
            raise UsageError(
                f"`{diff.name}` has no change that can be shown. {'; '.join(self.skipped())}.",
                f"To send a file, name it with --files{' and add --allow-secrets' * secret}.",
            )
        if kept and for_review and (messages := diff.messages()):
            self._add(_part("commit messages", messages, messages.encode()), kind="commits")
        for path in diff.untracked:
            cause = self.barred(diff.root, path) if for_review else None
            self._not_in_diff.append(Skip(path, cause or UNTRACKED, os.path.isdir(path)))  # noqa: PTH112
        return kept

    def list_touched(self, diff: Diff, changes: list[Change]) -> None:
        settings = replace(self._settings, as_code=True)
        for change in changes:
            if not change.is_file:
                continue
            path, load = change.path, partial(diff.new_side, change)
            if diff.commit and not _is_on_disk(path, load):
                # The name says which revision this is, since the file on disk may have changed.
                path = path.with_name(f"{path.name} (at {diff.commit[:7]})")
            job = partial(
                _job, change.path.name, load, MAX_TOUCHED, settings, masks=path not in self._allowed
            )
            self._listed.setdefault(path, Nest(self._name(path), job))

    def list_repository(self, diff: Diff) -> None:
        """The text files that the diff does not touch, for look-ups."""
        files = [each for each in diff.every_file() if not is_document(each.path.name)]
        skip = generated([each.path for each in files], diff.root, diff.base)
        # On disk, a tracked file or its folder may have become a link that leads anywhere.
        files = [each for each in files if diff.commit or Path(os.path.realpath(each.path)) == each.path]
        had = set(self._listed.values())
        self.list_touched(
            diff, [each for each in files if each.path not in skip and not self.barred(diff.root, each.path)]
        )
        self._unasked = set(self._listed.values()) - had

    def barred(self, root: Path, *names: Path) -> str | None:
        """Why a file of the repository, by its name and any earlier one, is kept from the seats."""
        if any(self._exclusion.covers(path, root) for path in names):
            return EXCLUDED
        own = ".rebut" in Path(self._name(names[0])).parts or is_report(names[0], self._output_dir)
        cause = OWN_OUTPUT if own else next(filter(None, map(secret_by_name, names)), None)
        return cause and f"{NOT_IN_DIFF} {cause}"

    def begin_context(self) -> None:
        self._before_context = set(self._listed.values())

    def read(self, workers: Workers, hooks: Hooks) -> None:
        reader = NestReader(workers, hooks.cache, self._bar, hooks.stop)
        nests = list(self._within_limits(reader, hooks))
        advice = scans.recognise(nests, reader, hooks.agrees, hooks.progress)
        for nest in nests:
            had = len(self.sources), len(self._unread)
            tier = 0 if nest in self._required else 1 if nest in self._before_context else 2
            for _, part in sorted(nest.parts.items()):
                self._add(part, advice, tier=REPOSITORY if nest in self._unasked else tier)
            if nest in self._unasked:
                self._unread[had[1] :] = [line for line in self._unread[had[1] :] if "for all inputs" in line]
            if nest in self._required and len(self.sources) == had[0]:
                result, causes = nest.parts[()].result, "; ".join(summed_up(self._unread[had[1] :]))
                if isinstance(result, Unreadable):
                    _refuse(nest.name, result)
                raise UsageError(escaped(f"Cannot use {nest.name}: it gave no text. {causes}"))

    def _within_limits(self, reader: NestReader, hooks: Hooks) -> Iterator[Nest]:
        size, files, excess = 0, 0, ""

        def count() -> None:
            hooks.progress("Reading files", reader.done, len(self._listed) + reader.members)

        read = reader.read(takewhile(lambda _: not excess, self._listed.values()), count)
        for nest in self._listed.values():
            if next(read, None) and not excess:
                readings = [part.result for part in nest.parts.values() if isinstance(part.result, Reading)]
                size, files = size + sum(reading.size for reading in readings), files + len(readings)
                if size > MAX_TOTAL:
                    excess = f"past the limit of {MAX_TOTAL // MB} MB of text for all inputs"
                elif files > MAX_FILES:
                    excess = f"past the limit of {MAX_FILES:,} files for all inputs"
            if excess:
                nest.parts = {(): Part(nest.name, Unreadable(excess, "Leave some out with --exclude."))}
            if nest in self._required and isinstance(error := nest.parts[()].result, Unreadable):
                _refuse(nest.name, error)
            yield nest

    def _list_found(self, path: Path) -> str | None:
        """List a file that the user did not name, or say why not."""
        if path not in self._listed:
            if cause := secret_by_name(path):
                return cause
            load, masks = partial(paths.load, path), path not in self._allowed
            job = partial(_job, path.name, load, MAX_PLAIN, self._settings, masks=masks)
            self._listed[path] = Nest(self._name(path), job)
        return None

    def _excluded(self, path: Path) -> bool:
        real = path.parent.resolve() / path.name
        return real != self._real_folder and self._exclusion.covers(real, real.parent, path.is_dir())

    def _bar(self, name: str, own_name: str) -> str | None:
        if self._exclusion.matches(own_name) or self._exclusion.matches(name):
            return EXCLUDED
        return secret_by_name(Path(own_name))

    def _add(self, part: Part, advice: str = "", kind: str = "file", tier: int = 0) -> None:
        reading = part.result
        if isinstance(reading, Unreadable):
            missed = reading.cause == "empty" and part.name in self._named  # unlike one found in a folder
            self._unread.append(f"{part.name}: {reading.cause}{', though named' * missed}")
            return
        if reading.passages:
            number, name = len(self.sources) + 1, escaped(part.name)
            self.sources.append(
                Source(
                    id=f"S{number}",
                    name=name,
                    sha256=part.sha256,
                    kind=kind,
                    tier=tier,
                    passages=reading.passages,
                )
            )
        causes = [of_gap(gap, has_text=bool(reading.passages or part.holds)) for gap in reading.gaps]
        if reading.hidden:
            causes.append(f"{HIDDEN}: {', '.join(reading.hidden)}")
        if reading.scans:
            causes.append(f"{SCANNED}. {advice}")
        self._unread += [f"{part.name}: {cause}" for cause in causes]

    def _name(self, path: Path) -> str:
        if ".." in path.parts:
            path = Path(os.path.realpath(path))
        for base in self._bases:
            with suppress(ValueError):
                return escaped(path.relative_to(base).as_posix())
        return escaped(path.as_posix())


def _part(name: str, text: str, data: bytes) -> Part:
    return Part(name, masked(Reading(split(text)), name), hashlib.sha256(data).hexdigest())


def _limit(name: str, for_text: int) -> int:
    return MAX_DOCUMENT if is_document(name) else for_text


def _job(name: str, load: Load, for_text: int, settings: Settings, *, masks: bool) -> Job:
    limit = _limit(name, for_text)
    data = load(limit + 1)
    check_size(len(data), limit)
    return Job(name, data, settings, masks)


def _secret_file(path: Path) -> str | None:
    return secret_by_name(path) or secret_by_name(Path(os.path.realpath(path)))


def _secret_change(change: Change) -> str | None:
    return secret_by_name(change.path) or secret_by_name(change.old_path)


def _refuse(name: str, error: Unreadable) -> NoReturn:
    raise UsageError(f"Cannot use {escaped(name)}: it is {error.cause}.", error.fix) from error


def _is_on_disk(path: Path, load: Load) -> bool:
    limit = _limit(path.name, MAX_TOUCHED) + 1
    try:
        return path.is_file() and paths.load(path, limit) == load(limit)
    except (Unreadable, OSError):
        return False


def _patch_text(patch: bytes) -> str:
    """Each file's patch is decoded alone, since each file has its own encoding."""
    try:
        return decode(patch)
    except Unreadable:
        return patch.decode(errors="replace")
