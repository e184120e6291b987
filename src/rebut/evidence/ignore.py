"""Git's ignore rules, which apply whether or not git is installed."""

import os
import re
import warnings
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class _Rule:
    base: str  # the folder of its file, ending in a slash
    regex: re.Pattern[str]
    ignores: bool
    folders_only: bool


@dataclass(frozen=True)
class IgnoreRules:
    rules: tuple[_Rule, ...] = ()

    @classmethod
    def above(cls, folder: Path) -> "IgnoreRules":
        """The rules that `folder` inherits from the repository around it."""
        rules = cls()
        for depth, parent in enumerate(folder.parents):
            if os.path.lexists(parent / ".git"):
                for step in reversed(folder.parents[: depth + 1]):
                    rules = rules.inside(step)
                break
        return rules

    def inside(self, folder: Path) -> "IgnoreRules":
        """These rules and the folder's own. A repository inherits none."""
        inherited = self.rules
        if os.path.lexists(folder / ".git"):
            inherited = _load(_git_folder(folder) / "info" / "exclude", folder)
        return IgnoreRules(inherited + _load(folder / ".gitignore", folder))

    def ignores(self, path: Path, is_folder: bool) -> bool:
        name = path.as_posix()
        for rule in reversed(self.rules):
            # A full match, because pathspec also matches all that lies below a folder. Git does not:
            # `!src/` does not bring back `src/a.log`.
            if (is_folder or not rule.folders_only) and rule.regex.fullmatch(name[len(rule.base) :]):
                return rule.ignores
        return False


def _git_folder(root: Path) -> Path:
    """In a worktree or submodule, `.git` is a file that points elsewhere."""
    pointer = _text(root / ".git").strip()
    own = root / pointer.removeprefix("gitdir: ") if pointer else root / ".git"
    return own / _text(own / "commondir").strip()


def _load(file: Path, folder: Path) -> tuple[_Rule, ...]:
    base = folder.as_posix().rstrip("/") + "/"
    rules = (_rule(line, base) for line in _text(file).splitlines())
    return tuple(rule for rule in rules if rule)


def _rule(line: str, base: str) -> _Rule | None:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    line = re.sub(r"(?<!\\) +$", "", line)
    folders_only = line.endswith("/")
    line = line.removesuffix("/")
    if line.endswith("/**"):
        line += "/*"
    try:
        with warnings.catch_warnings(action="ignore"):
            pattern = GitIgnoreSpecPattern(line)
    except (ValueError, re.error):
        return None  # git passes over a malformed pattern too
    if not isinstance(pattern.regex, re.Pattern) or pattern.include is None:
        return None
    matches_all = pattern.regex.pattern == "."
    return _Rule(base, re.compile("(?s).+") if matches_all else pattern.regex, pattern.include, folders_only)


def _text(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig", "surrogateescape") if file.is_file() else ""
    except (OSError, ValueError):
        return ""
