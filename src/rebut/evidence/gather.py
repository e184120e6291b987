"""Collects what the user named into sources, and lists all that was left out."""

import hashlib
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import NoReturn

from rebut.core.errors import UsageError
from rebut.core.text import decode
from rebut.core.types import Source
from rebut.evidence.diff import Change, Diff, load_diff
from rebut.evidence.folders import Skip, walk
from rebut.evidence.readers import Reading, Unreadable, is_document, read_document
from rebut.evidence.readers.limits import MB, too_large
from rebut.evidence.readers.text import split
from rebut.evidence.secrecy import secret_by_content, secret_by_name

MAX_NAMED = 20 * MB  # a file that the user named, stdin, or the diff
MAX_FOUND = 1 * MB  # a file met in a folder or a diff, where a larger one is seldom written by hand
MAX_DOCUMENT = 100 * MB  # a PDF or an Office file, however it was reached
MAX_PAGE = 20 * MB  # an HTML file met in a folder, where it may be a filing
MAX_TOTAL = 10 * MB  # the text of one folder or diff

Load = Callable[[int], bytes]  # gives at most that many bytes


@dataclass(frozen=True)
class Gathered:
    sources: list[Source]
    skipped: list[str]


def gather(
    *,
    files: Sequence[str],
    context: Sequence[str],
    diff: str | None,
    folder: Path,
    output_dir: Path | None = None,
    inline: Mapping[str, bytes] = MappingProxyType({}),
) -> Gathered:
    """A file in `files` must be readable, and is read even if secret. All else may be skipped."""
    gatherer = _Gatherer(folder, output_dir)
    required, optional = ([_locate(name, folder) for name in names] for names in (files, context))
    changed = None if diff is None else load_diff(diff, folder)
    touched = gatherer.add_diff(changed) if changed else []
    for name, data in inline.items():
        gatherer.add_inline(name, data)
    for path in required:
        gatherer.add_path(path, required=True)
    if changed:
        gatherer.add_touched(changed, touched)
    for path in optional:
        gatherer.add_path(path, required=False)
    return Gathered(gatherer.sources, gatherer.skipped())


class _Gatherer:
    def __init__(self, folder: Path, output_dir: Path | None) -> None:
        self.sources: list[Source] = []
        self._folder = folder.absolute()
        self._real_folder = folder.resolve()
        self._output_dir = (folder / output_dir).resolve() if output_dir else None
        self._read: set[Path] = set()
        self._skips: list[Skip] = []
        self._not_in_diff: list[Skip] = []
        self._gaps: list[str] = []
        self._room = MAX_TOTAL

    def skipped(self) -> list[str]:
        # One route may skip what another reads.
        skips = [*self._not_in_diff, *(skip for skip in self._skips if skip.path not in self._read)]
        lines = (f"{self._name(skip.path)}{'/' * skip.is_folder}: {_printable(skip.cause)}" for skip in skips)
        return list(dict.fromkeys([*lines, *self._gaps]))

    def add_inline(self, name: str, data: bytes) -> None:
        try:
            self._add(name, data, read_document(name, _within(data, _limit(name, MAX_NAMED))))
        except Unreadable as error:
            _refuse(name, error)

    def add_path(self, path: Path, *, required: bool) -> None:
        real = Path(os.path.realpath(path))
        if path.is_dir():
            self._room = MAX_TOTAL
            self._skips += walk(real, self._take, self._output_dir)
        elif real not in self._read:
            name = self._name(path)
            try:
                if not required:
                    _forbid(secret_by_name(path) or secret_by_name(real))
                limit = _limit(name, MAX_NAMED)
                data = _within(_load(path, limit + 1), limit)
                self._add(name, data, read_document(name, data) if required else _screened(name, data))
                self._read.add(real)
            except Unreadable as error:
                if required:
                    _refuse(name, error)
                self._skips.append(Skip(path, error.cause))

    def add_diff(self, diff: Diff) -> list[Change]:
        """Returns the changes that it kept."""
        kept, texts = [], []
        for change in diff.changes:
            text = _patch_text(change.patch)
            if cause := _secret_change(diff, change, text):
                self._not_in_diff.append(Skip(change.path, f"left out of the diff, {cause}"))
            else:
                kept.append(change)
                texts.append(text)
        if not kept:
            names = ", ".join(self._name(change.path) for change in diff.changes)
            raise UsageError(
                f"`{diff.name}` changes only likely secrets: {names}.", "To send one, name it with --files."
            )
        data = b"".join(change.patch for change in kept)
        if len(data) > MAX_NAMED:
            raise UsageError(f"`{diff.name}` is over {MAX_NAMED // MB} MB.", "Choose a narrower range.")
        self._add(diff.name, data, Reading(split("".join(texts))), kind="diff")
        self._not_in_diff += [
            Skip(path, "untracked, so not included in the diff", os.path.isdir(path))  # noqa: PTH112
            for path in diff.untracked
        ]
        return kept

    def add_touched(self, diff: Diff, changes: list[Change]) -> None:
        self._room = MAX_TOTAL
        for change in changes:
            if not change.is_file:
                continue
            path, load = change.path, _new_side(diff, change)
            if diff.commit and not _is_on_disk(path, load):
                # The name must not send a reader to lines that have since moved.
                path = path.with_name(f"{path.name} (at {diff.commit[:7]})")
            if cause := self._take(path, load, change.path.name):
                self._skips.append(Skip(path, cause))

    def _take(self, path: Path, load: Load | None = None, changed_name: str = "") -> str | None:
        """Read a file that the user did not name, or say why not."""
        if path in self._read:
            return None
        full = f"past the limit of {MAX_TOTAL // MB} MB for one folder or diff"
        try:
            _forbid(secret_by_name(path) or (full if self._room <= 0 else None))
            name = changed_name or path.name
            is_page = not changed_name and path.suffix.lower() in (".htm", ".html", ".xhtml")
            limit = _limit(name, MAX_PAGE if is_page else MAX_FOUND)
            data = _within((load or partial(_load, path))(limit + 1), limit)
            reading = _screened(name, data, as_code=bool(changed_name))
        except Unreadable as error:
            return error.cause
        self._room -= sum(len(passage.text) for passage in reading.passages)
        if self._room < 0:
            return full
        self._add(self._name(path), data, reading)
        self._read.add(path)
        return None

    def _add(self, name: str, data: bytes, reading: Reading, kind: str = "file") -> None:
        number, digest = len(self.sources) + 1, hashlib.sha256(data).hexdigest()
        self.sources.append(
            Source(
                id=f"S{number}", name=_printable(name), sha256=digest, kind=kind, passages=reading.passages
            )
        )
        self._gaps += [_printable(f"{name}: {gap}; the rest was read") for gap in reading.gaps]

    def _name(self, path: Path) -> str:
        if ".." in path.parts:
            path = Path(os.path.realpath(path))
        base = next((base for base in (self._folder, self._real_folder) if path.is_relative_to(base)), None)
        return _printable((path.relative_to(base) if base else path).as_posix())


def _locate(name: str, folder: Path) -> Path:
    if not name:
        raise UsageError("A file name is empty.", "Check the values of --files and --context.")
    path = folder.absolute() / os.path.expanduser(name)
    if not os.path.lexists(path):
        near = _near(path, len(Path(name).parts))
        fix = f"Did you mean '{near}'?" if near else f"Paths start from {folder}."
        raise UsageError(_printable(f"There is no file or folder '{name}'."), _printable(fix))
    return path


def _near(path: Path, depth: int) -> Path | None:
    """The last `depth` parts of the path that exists once each misspelt part is corrected."""
    from difflib import get_close_matches

    found = Path()
    for part in path.parts:
        if not os.path.lexists(found / part):
            try:
                names = {entry.name.lower(): entry.name for entry in found.iterdir()}
                part = names[get_close_matches(part.lower(), names, n=1)[0]]
            except (OSError, IndexError):
                return None
        found /= part
    return Path(*found.parts[-depth:])


def _load(path: Path, limit: int) -> bytes:
    try:
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
            raise Unreadable("not a regular file", "Name a file, a folder or a pipe.")
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise Unreadable(f"unreadable ({error.strerror})", "Check the file and its permissions.") from error


def _limit(name: str, for_text: int) -> int:
    return MAX_DOCUMENT if is_document(name) else for_text


def _within(data: bytes, limit: int) -> bytes:
    if len(data) > limit:
        raise too_large(f"{limit // MB} MB")
    return data


def _screened(name: str, data: bytes, *, as_code: bool = False) -> Reading:
    reading = read_document(name, data, as_code=as_code)
    _forbid(secret_by_content("".join(passage.text for passage in reading.passages)))
    return reading


def _forbid(cause: str | None) -> None:
    if cause:
        raise Unreadable(cause)


def _refuse(name: str, error: Unreadable) -> NoReturn:
    raise UsageError(f"Cannot use {name}: it is {error.cause}.", error.fix) from error


def _new_side(diff: Diff, change: Change) -> Load:
    return partial(diff.committed, change) if diff.commit else partial(_load, change.path)


def _is_on_disk(path: Path, load: Load) -> bool:
    limit = _limit(path.name, MAX_FOUND) + 1
    try:
        return path.is_file() and _load(path, limit) == load(limit)
    except (Unreadable, OSError):
        return False


def _patch_text(patch: bytes) -> str:
    """Each file's patch is decoded alone, since each file has its own encoding."""
    try:
        return decode(patch)
    except Unreadable:
        return patch.decode(errors="replace")


def _secret_change(diff: Diff, change: Change, patch: str) -> str | None:
    cause = secret_by_name(change.path) or secret_by_name(change.old_path) or secret_by_content(patch)
    if not cause and change.is_file:
        # A hunk can show the middle of a key without the heading that gives it away.
        with suppress(Unreadable):
            return secret_by_content(decode(_new_side(diff, change)(MAX_FOUND)))
    return cause


def _printable(text: str) -> str:
    """A name may hold a line break, a terminal escape, or bytes that are not UTF-8."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or (c.isspace() and c > "\x9f") else ascii(c)[1:-1] for c in text)
