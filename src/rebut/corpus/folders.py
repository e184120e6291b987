"""Walks a folder, and accounts for everything in it that is not read."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rebut.core.printed import encodable
from rebut.corpus.exclusion import EXCLUDED, Exclusion
from rebut.corpus.secrecy import BY_NAME, SECRET_FOLDERS

OWN_OUTPUT = "rebut's own output"
_NEVER_ENTERED = {
    ".git": "version control data",
    ".hg": "version control data",
    ".svn": "version control data",
    ".rebut": OWN_OUTPUT,
    "node_modules": "installed packages",
    "__pycache__": "compiled code",
    **dict.fromkeys(SECRET_FOLDERS, BY_NAME),
}
_REPORT = re.compile(
    r"\d{4}.*\.(debate|ask|chat|panel|vote|eval|stress|review|recheck)\.(md|html)"
    r"|.+-[0-9a-f]{6,8}\.(results\.csv|eval\.html|track-record\.json)"
)
_DEEPEST = 100
_BAD_RULES = "its .gitignore cannot be followed; save it as UTF-8, with no line that is only `!`"

Take = Callable[[Path], str | None]  # lists a file for reading, or says why not


@dataclass(frozen=True)
class Skip:
    path: Path
    cause: str
    is_folder: bool = False


def walk(root: Path, take: Take, output_dir: Path | None, exclusion: Exclusion) -> list[Skip]:
    """Offer each file under `root`, a resolved path, to `take`: by name, and files before subfolders."""

    def visit(folder: Path, kept: set[Path] | None, depth: int) -> tuple[bool, list[Skip]]:
        if depth > _DEEPEST:
            return False, [Skip(folder, f"more than {_DEEPEST} folders deep", True)]
        try:
            with os.scandir(folder) as scan:
                entries = sorted((entry.is_dir(follow_symlinks=False), entry.name) for entry in scan)
        except OSError as error:
            return False, [Skip(folder, f"unreadable ({error.strerror})", True)]
        is_top = os.path.lexists(folder / ".git") or (
            kept is None and bool(_up_to_repository(folder) or os.path.lexists(folder / ".gitignore"))
        )
        if any(map(_hides_rules, [folder, *_up_to_repository(folder)] if is_top else [folder])):
            return False, [Skip(folder, _BAD_RULES, True)]
        if is_top:
            kept = _not_ignored(folder)
        taken, skips = False, []
        for is_folder, name in entries:
            path = folder / name
            if exclusion.covers(path, root, is_folder):
                skips.append(Skip(path, EXCLUDED, is_folder))
            elif cause := _left_out(path, is_folder, root, kept, output_dir):
                skips.append(Skip(path, cause, is_folder))
            elif is_folder:
                taken_below, skips_below = visit(path, kept, depth + 1)
                taken |= taken_below
                skips += skips_below
            elif cause := take(path):
                skips.append(Skip(path, cause))
            else:
                taken = True
        if not taken and len(skips) > 1 and len({skip.cause for skip in skips}) == 1:
            return False, [Skip(folder, skips[0].cause, True)]
        return taken, skips

    taken, skips = visit(root, None, 0)  # None until some rule applies
    return skips if taken or skips else [Skip(root, "empty", True)]


def is_report(path: Path, output_dir: Path | None) -> bool:
    return path.parent == output_dir and bool(_REPORT.fullmatch(path.name))


def _up_to_repository(folder: Path) -> list[Path]:
    """The folder and those above it, as far as its repository's root. Outside a repository, none."""
    above = [folder, *folder.parents]
    return next((above[: n + 1] for n, each in enumerate(above) if os.path.lexists(each / ".git")), [])


def _not_ignored(top: Path) -> set[Path]:
    """Outside a repository, only the `.gitignore` files within `top` count."""
    import rignore

    in_repository = bool(_up_to_repository(top))
    walker = rignore.walk(
        top,
        ignore_hidden=False,
        read_ignore_files=False,
        require_git=in_repository,
        read_parents_ignores=in_repository,
        read_global_git_ignore=in_repository,
        overrides=[f"!{name}" for name in _NEVER_ENTERED],
        max_depth=_DEEPEST + 1,
    )
    kept: set[Path] = set()
    while True:
        # The walker goes on after a malformed pattern, a closed folder or a name that is not UTF-8.
        with suppress(OSError, ValueError):
            kept.update(walker)
            return kept


def _hides_rules(folder: Path) -> bool:
    """rignore drops the rules after a line that is not UTF-8, and reads a lone `!` as "ignore nothing"."""
    try:
        return "!" in map(str.strip, (folder / ".gitignore").read_text("utf-8").split("\n"))
    except OSError:
        return False
    except UnicodeDecodeError:
        return True


def _left_out(
    path: Path, is_folder: bool, root: Path, kept: set[Path] | None, output_dir: Path | None
) -> str | None:
    if path.name in _NEVER_ENTERED:
        return _NEVER_ENTERED[path.name]
    if is_report(path, output_dir):
        return OWN_OUTPUT
    if is_folder and any(os.path.lexists(path / mark) for mark in ("pyvenv.cfg", "conda-meta")):
        return "a virtual environment"
    if kept is not None and path not in kept:
        is_unicode = encodable(str(path)) == str(path)
        return "ignored by git" if is_unicode else "a name that is not UTF-8, which git's rules may cover"
    try:
        if path.is_symlink():
            return _link(path, root)
        return None if is_folder or path.is_file() else "not a regular file"
    except OSError as error:
        return f"unreadable ({error.strerror})"


def _link(path: Path, root: Path) -> str:
    """No link is followed. A target inside the folder is met under its own name, and its own rules."""
    try:
        target = Path(os.path.realpath(path, strict=True))
    except OSError:
        return "a link that is broken or loops"
    if not target.is_relative_to(root):
        return "a link that leaves the folder"
    if path.is_relative_to(target):
        return "a link that loops"
    return f"a link to {target.relative_to(root).as_posix()}"
