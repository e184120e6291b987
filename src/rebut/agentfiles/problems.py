"""What is wrong in a project, and where."""

import os
from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Problem(NamedTuple):
    file: str
    line: int | None  # None for a setting that has no line, such as a variable
    severity: Severity
    message: str

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        # Names come from the files, and must not forge a line of their own.
        return " ".join(f"{place}: {self.severity}: {self.message}".splitlines())


class Location(NamedTuple):
    file: str
    line: int | None = None

    def error(self, cause: str, fix: str = "") -> Problem:
        return Problem(self.file, self.line, "error", f"{cause} {fix}".strip())

    def warning(self, cause: str, fix: str = "") -> Problem:
        return Problem(self.file, self.line, "warning", f"{cause} {fix}".strip())


class Mention(NamedTuple):
    """A word that a user wrote, such as an agent's name."""

    text: str
    place: Location


def variable(name: str) -> Mention | None:
    """Of the environment, unless it is blank."""
    value = os.environ.get(name, "").strip()
    return Mention(value, Location(f"environment {name}")) if value else None


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    return sorted(dict.fromkeys(problems), key=lambda problem: (problem.file, problem.line or 0))
