"""Finds and opens the files that the user names."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from rebut.system.errors import UsageError
from rebut.system.text import Unreadable

Load = Callable[[int], bytes]  # gives at most that many bytes of a file


def locate(name: str, folder: Path) -> Path:
    if not name:
        raise UsageError("A file name is empty.", "Check the values of --files and --context.")
    path = folder.absolute() / os.path.expanduser(name)
    if not os.path.lexists(path):
        near = _near(path, len(Path(name).parts))
        fix = f"Did you mean '{near}'?" if near else f"Paths start from {folder}."
        raise UsageError(escaped(f"There is no file or folder '{name}'."), escaped(fix))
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


def load(path: Path, limit: int) -> bytes:
    """At most `limit` bytes."""
    try:
        status = path.stat()
        is_regular = stat.S_ISREG(status.st_mode)
        if not (is_regular or stat.S_ISFIFO(status.st_mode)):
            raise Unreadable("not a regular file", "Name a file, a folder or a pipe.")
        if is_regular and status.st_size:  # `read` first takes memory for all that is asked, which is slow
            limit = min(limit, status.st_size)
        with path.open("rb") as file:
            return file.read(limit)
    except OSError as error:
        raise Unreadable(f"unreadable ({error.strerror})", "Check the file and its permissions.") from error


def escaped(text: str) -> str:
    """A name may hold a line break, a terminal escape, or bytes that are not UTF-8."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or (c.isspace() and c > "\x9f") else ascii(c)[1:-1] for c in text)
