"""Brings new files into a diff, without touching the user's index."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from rebut.corpus import git
from rebut.corpus.readers.limits import MAX_CODE

_MOST_FILES = 200  # in one new folder or file; more is seldom written by hand


def untracked(root: Path, *, by_folder: bool = True) -> list[Path]:
    folders = ("--directory", "--no-empty-directory") if by_folder else ()
    names = git.run(root, "ls-files", "--others", "--exclude-standard", *folders, "-z").stdout.split(b"\0")
    return [root / os.fsdecode(name) for name in names if name]


@contextmanager
def index_with_new_files(
    root: Path, barred: Callable[[Path], object]
) -> Iterator[tuple[Mapping[str, str], list[Path]]]:
    """The environment in which git knows the untracked files, and those that are still left out."""
    groups: dict[Path, list[Path]] = {top: [] for top in untracked(root)}
    for path in untracked(root, by_folder=False):
        groups.setdefault(next(filter(groups.__contains__, path.parents), path), []).append(path)
    taken: list[Path] = []
    left: list[Path] = []
    for top, files in groups.items():
        if len(files) > _MOST_FILES:
            left.append(top)
        else:
            for path in files:
                (taken if _is_small(path) and not barred(path) else left).append(path)
    empty = git.ask(root, "hash-object", "--stdin")
    entries = (os.fsencode(f"100644 {empty}\t{path.relative_to(root).as_posix()}\0") for path in taken)
    with git.spare_index() as index:
        with suppress(FileNotFoundError):  # nothing was ever staged
            shutil.copy2(root / git.ask(root, "rev-parse", "--git-path", "index"), index["GIT_INDEX_FILE"])
        git.run(root, "update-index", "-z", "--index-info", stdin=b"".join(entries), extra=index)
        yield index, left


def _is_small(path: Path) -> bool:
    return path.is_symlink() or (path.is_file() and path.stat().st_size <= MAX_CODE)
