"""What a diff brings to the seats: its patch, its commit messages, the files that it touches, and their repository."""

import hashlib
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from rebut.core.source import REPOSITORY
from rebut.corpus import paths
from rebut.corpus.diff import Change, Diff
from rebut.corpus.exclusion import EXCLUDED
from rebut.corpus.folders import OWN_OUTPUT, Skip, is_report
from rebut.corpus.generated import generated
from rebut.corpus.listing import BROUGHT, Listing, size_limit
from rebut.corpus.nests import Part
from rebut.corpus.parsing import masked
from rebut.corpus.readers import Reading, is_document
from rebut.corpus.readers.text import split
from rebut.corpus.secrecy import secret_by_name
from rebut.corpus.skipped import GENERATED, NOT_IN_DIFF, NOT_SHOWN, UNTRACKED
from rebut.system.errors import UsageError
from rebut.system.text import Unreadable, decode

_OWN_SUFFIXES = (".md", ".html", ".csv", ".json", ".jsonl")


def barred(listing: Listing, root: Path, *names: Path) -> str | None:
    """Why a file of the repository, by its name and any earlier one, is kept from the seats."""
    excluded = [listing.exclusion.covers(path, root) for path in names]
    if excluded[0]:
        return EXCLUDED
    if any(excluded):  # its patch would show the excluded text, but the user expects this file to be read
        return f"{NOT_SHOWN} renamed from a path that --exclude leaves out"
    if all(is_report(path, listing.output_dir) or _is_own(path, root) for path in names):
        return f"{NOT_IN_DIFF} {OWN_OUTPUT}"
    cause = next(filter(None, map(secret_by_name, names)), None)
    return cause and f"{NOT_IN_DIFF} {cause}"


def _is_own(path: Path, root: Path) -> bool:
    """Code in a folder named .rebut must not escape a review."""
    return path.suffix in _OWN_SUFFIXES and ".rebut" in path.relative_to(root).parts


class Changed:
    """A diff, less what is kept from the seats."""

    def __init__(self, diff: Diff, listing: Listing, *, for_review: bool) -> None:
        self.diff, self._listing = diff, listing
        self._barred = partial(barred, listing, diff.root)
        causes = {change.path: self._barred(change.path, change.old_path) for change in diff.changes}
        self.kept = [change for change in diff.changes if not causes[change.path]]
        self.skips = [Skip(path, cause) for path, cause in causes.items() if cause]
        self.skips += [Skip(path, cause) for path, cause in diff.not_shown if not causes[path]]
        self.skips += [Skip(path, self._barred(path) or GENERATED) for path in diff.generated]
        if not (self.kept or for_review):
            raise self._nothing_to_show()
        for path in diff.untracked:
            cause = self._barred(path) if for_review else None
            self.skips.append(Skip(path, cause or UNTRACKED, os.path.isdir(path)))  # noqa: PTH112

    def patch(self) -> Part:
        patches = [change.patch for change in self.kept]
        return _part(self.diff.name, "".join(map(_patch_text, patches)), b"".join(patches))

    def messages(self) -> Part:
        text = self.diff.messages()
        return _part("commit messages", text, text.encode())

    def list_touched(self) -> None:
        self._list(self.kept, BROUGHT)

    def list_repository(self) -> None:
        """The text files that the diff does not touch, for look-ups."""
        diff = self.diff
        files = [each for each in diff.every_file() if not is_document(each.path.name)]
        by_program = generated([each.path for each in files], diff.root, diff.base)
        if (
            not diff.commit
        ):  # on disk, a tracked file or its folder may have become a link that leads anywhere
            folders = {each.path.parent for each in files}
            real = {folder for folder in folders if Path(os.path.realpath(folder)) == folder}
            files = [each for each in files if each.path.parent in real and not os.path.islink(each.path)]  # noqa: PTH114
        wanted = (each for each in files if each.path not in by_program and not self._barred(each.path))
        self._list(wanted, REPOSITORY)

    def _list(self, changes: Iterable[Change], tier: int) -> None:
        for change in changes:
            if not change.is_file:
                continue
            path, load = change.path, partial(self.diff.new_side, change)
            if self.diff.commit and not _is_on_disk(path, load):
                # The name says which revision this is, since the file on disk may have changed.
                path = path.with_name(f"{path.name} (at {self.diff.commit[:7]})")
            self._listing.add_code(path, change.path.name, load, tier)

    def _nothing_to_show(self) -> UsageError:
        secret = any(
            secret_by_name(path) for each in self.diff.changes for path in (each.path, each.old_path)
        )
        causes = "; ".join(map(self._listing.line, self.skips))
        return UsageError(
            f"`{self.diff.name}` has no change that can be shown. {causes}.",
            f"To send a file, name it with --files{' and add --allow-secrets' * secret}.",
        )


def _part(name: str, text: str, data: bytes) -> Part:
    return Part(name, masked(Reading(split(text)), name), hashlib.sha256(data).hexdigest())


def _is_on_disk(path: Path, load: paths.Load) -> bool:
    limit = size_limit(path.name, as_code=True) + 1
    try:
        return path.is_file() and paths.load(path, limit) == load(limit)
    except (Unreadable, OSError):
        return False


def _patch_text(patch: bytes) -> str:
    """Each file's patch is decoded alone, since each file has its own encoding."""
    try:
        return decode(patch, git_lines=True)
    except Unreadable:
        return patch.decode(errors="replace")
