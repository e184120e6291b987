"""What the server's owner allows its callers: paths, money, and how much at once."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebut.core.option import declared
from rebut.corpus import git
from rebut.corpus.secrecy import secret_by_name
from rebut.protocols.options import Reading
from rebut.system.errors import UsageError

MOST_REQUEST_BYTES = 8 * 1024 * 1024
TOO_LARGE = "The request is over 8 MB. Give large documents as paths, in `files`."
_INLINE = "Give its text in `documents`, or restart the server with --root."


@dataclass(frozen=True)
class Limits:
    folder: Path  # where the server was started; this and the roots have their links resolved
    roots: tuple[Path, ...]
    max_runs: int
    max_cost: float
    wait: float

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self.roots)

    def locate(self, name: str) -> Path:
        """A relative path is tried from the server's folder, then from each root."""
        try:
            tried = [
                Path(os.path.realpath(base / os.path.expanduser(name))) for base in (self.folder, *self.roots)
            ]
        except (OSError, ValueError):
            tried = []
        if not name or not tried:
            raise UsageError(f"{name!r:.200} is not a path.")
        inside = [path for path in tried if self.holds(path)]
        if not inside:
            roots = ", ".join(map(str, self.roots)) or "it has none"
            raise UsageError(f"{name!r:.200} is outside the server's roots ({roots}).", _INLINE)
        found = next(filter(os.path.exists, inside), None)
        if found is None:
            raise UsageError(
                f"There is no file or folder {name!r:.200}.", f"It was looked for at {inside[0]}."
            )
        # At a loop of links, realpath leaves the rest of the path unresolved.
        if found != found.resolve():
            raise UsageError(f"{name!r:.200} passes through a loop of links.")
        return found

    def confine(self, model: type[Reading], given: Mapping[str, Any]) -> dict[str, Any]:
        """The options with each path resolved, defaults too. Raises for one that is outside the roots."""
        options = dict(given)
        for name, option in declared(model).items():
            value = given.get(name, option.default)
            if option.is_path and value is not None:
                find = self._document if option.names == "documents" else self.locate
                options[name] = [str(find(each)) for each in value] if option.many else str(find(value))
        return options

    def _document(self, name: str) -> Path:
        path = self.locate(name)
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"'{name}' is not a regular file or a folder.")
        # Only the person at the machine may send a secret, with --allow-secrets.
        if cause := "version control data" if ".git" in path.parts else secret_by_name(path):
            raise UsageError(f"'{name}' is {cause}, and the server reads none.", "Leave it out.")
        return path

    def check_repository(self) -> None:
        """A diff covers its whole repository, which may begin above the server's folder."""
        found = git.run(self.folder, "rev-parse", "--show-toplevel", check=False)
        if found.returncode:
            raise UsageError(f"`diff` needs a git repository, and {self.folder} is in none.", _INLINE)
        top = Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()
        if not self.holds(top):
            raise UsageError(f"The diff's repository, {top}, is outside the server's roots.", _INLINE)

    def cost(self, asked: float | None) -> float:
        if asked is not None and asked > self.max_cost:
            raise UsageError(
                f"max_cost is ${asked:g}, and this server allows ${self.max_cost:g} a run.",
                "Ask for less, or restart the server with a higher --max-cost.",
            )
        return self.max_cost if asked is None else asked
