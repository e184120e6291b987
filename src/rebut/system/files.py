"""Reads a file within a limit, and writes one so that a crash or a full disk leaves the old one whole."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from rebut.system.errors import UsageError

MOST_BYTES = 100_000_000


def read_bytes(path: Path) -> bytes:
    """A link in a cloned folder may lead to a device that has no end."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MOST_BYTES:
        raise UsageError(f"Cannot read {path}: it is over the limit of {MOST_BYTES // 1_000_000} MB.")
    return content


def replace_file(path: Path, content: bytes) -> None:
    """Write all of it or nothing. A link stays a link, as in a dotfiles repository."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".rebut-{os.urandom(8).hex()}")  # no other writer or planted link has this name
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)  # first, since the content may hold keys
            file.write(content)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # name the real file, not the draft
    finally:
        with suppress(OSError):
            draft.unlink()


def make_output_folder(folder: Path) -> None:
    # A folder that the user already had, such as docs/, must not vanish from git.
    if folder.name == ".rebut" or not folder.exists():
        folder.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(ignore := folder / ".gitignore"):
            replace_file(ignore, b"*\n")
