"""The paths that `--exclude` leaves out."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from rebut.system.errors import UsageError

if TYPE_CHECKING:
    from pathspec import Pattern

EXCLUDED = "left out by --exclude"


class Exclusion:
    """Patterns as in a `.gitignore`, tried from the working folder and from the folder or archive being read."""

    def __init__(self, patterns: Sequence[str], folder: Path) -> None:
        self._folder, self._spec = folder.resolve(), None
        # A shell expands `../room/draft*` to paths, which no pattern from inside the room would match.
        self._paths = {Path(os.path.realpath(folder / os.path.expanduser(p))): p for p in patterns if p}
        self._unused: dict[str, Pattern] = {}
        if patterns:
            from pathspec import GitIgnoreSpec

            try:
                self._spec = GitIgnoreSpec.from_lines(map(_line, patterns))
            except ValueError as error:
                raise UsageError(f"--exclude: {error}.", "Write it as in a .gitignore file.") from error
            rules = ((each, GitIgnoreSpec.from_lines([_line(each)]).patterns) for each in patterns)
            self._unused = {each: rule for each, own in rules for rule in own if rule.include}

    @property
    def unused(self) -> list[str]:
        """A misspelt pattern would send what the user meant to keep home."""
        return list(self._unused)

    def covers(self, path: Path, root: Path, is_folder: bool = False) -> bool:
        if not self._spec:
            return False
        bases = (base for base in (root, self._folder) if path.is_relative_to(base) and path != base)
        # Under /app, the pattern `/app` means a subfolder, and not all that is there.
        above = takewhile(lambda parent: not self._folder.is_relative_to(parent), path.parents)
        named = [self._paths[each] for each in (path, *above) if each in self._paths]
        for pattern in named:
            self._unused.pop(pattern, None)
        found = [self.matches(path.relative_to(base).as_posix() + "/" * is_folder) for base in bases]
        return bool(named) or any(found)

    def matches(self, name: str) -> bool:
        self._unused = {each: rule for each, rule in self._unused.items() if not rule.match_file(name)}
        return bool(self._spec and self._spec.match_file(name))


def _line(pattern: str) -> str:
    return pattern.replace(os.sep, "/").removeprefix("./")
