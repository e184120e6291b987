"""A fault that a reviewer reported, and what became of it."""

from typing import Literal, get_args

from rebut.core.value import Value

Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the mildest first


class Finding(Value):
    id: str  # such as F1; a later review with --since keeps it
    file: str  # from the repository's root, with forward slashes
    line: int  # code sets the place and the quote, whatever the reviewer claimed
    end_line: int
    removed: bool = False  # the change removes these lines, so the numbers are those before it
    in_diff: bool = False  # they lie within one hunk, so a pull request can take a comment on them
    quote: str  # the whole lines
    severity: Severity
    title: str
    claim: str  # how the code fails
    fix: str  # in prose
    found_by: tuple[str, ...]  # agents
    challenge: str = ""  # what its cross-examiner said
    challenged_by: str | None = None
    refuted: bool | None = None  # in the cross-examiner's view
    ruling: Literal["confirmed", "dismissed"] | None = None  # None if the run stopped before the judge
    reason: str = ""
    merged: tuple[str, ...] = ()  # the ids of its duplicates
    fingerprint: str  # of the file's name and the code; no two findings of a review share one
    state: Literal["new", "open", "fixed"] = "new"

    @property
    def stands(self) -> bool:
        return self.ruling == "confirmed" and self.state != "fixed"

    @property
    def rank(self) -> int:
        return SEVERITIES.index(self.severity)

    @property
    def place(self) -> str:
        """Such as `src/app.py:12-14`."""
        end = f"-{self.end_line}" * (self.end_line > self.line)
        return f"{self.file}:{self.line}{end}{' (removed lines)' * self.removed}"
