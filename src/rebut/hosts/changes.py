"""A change to one file, and the writing of all changes or none."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from rebut.system.errors import RebutError, UsageError
from rebut.system.files import read_bytes, replace_file


@dataclass(frozen=True)
class Change:
    path: Path
    purpose: str
    before: str | None  # None if there is no such file
    after: str
    kept: str = ""  # why the user's version stays, and how to get rebut's
    detail: str = ""  # what to show of a file whose other lines may hold the user's keys

    @property
    def writes(self) -> bool:
        return self.after != self.before


def current_text(path: Path) -> str | None:
    """Bytes that are not UTF-8 pass through unchanged."""
    return read_bytes(path).decode(errors="surrogateescape") if path.exists() else None


def require_inside(folder: Path, path: Path) -> None:
    """A link that came with a cloned project must not steer a write to somewhere else."""
    try:
        target = path.resolve()
    except RuntimeError:
        raise UsageError(f"{path} leads through a loop of links.", "Remove the link.") from None
    if not target.is_relative_to(folder.resolve()):
        raise UsageError(
            f"{path} leads out of the project, to {target}.", "Nothing was written. Remove the link."
        )


def apply(changes: Sequence[Change]) -> None:
    with ExitStack() as undo:
        for change in (change for change in changes if change.writes):
            if current_text(change.path) != change.before:
                raise RebutError(f"{change.path} changed meanwhile.", "Nothing was written. Run this again.")
            target = change.path.resolve()
            for folder in reversed(target.parents):
                if not folder.exists():
                    undo.callback(_remove_folder, folder)
            try:
                _write(target, change.after)
            except OSError as error:
                raise RebutError(
                    f"Cannot write {change.path}: {error.strerror}.", "Nothing was written."
                ) from error
            undo.callback(_write, target, change.before)
        undo.pop_all()


def _write(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
    else:
        replace_file(path, text.encode(errors="surrogateescape"))


def _remove_folder(folder: Path) -> None:
    with suppress(OSError):  # it may never have been made
        folder.rmdir()
