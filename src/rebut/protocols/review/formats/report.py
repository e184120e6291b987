"""What every format says: the outcome, and a remark on each place that needs a look."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Literal, NamedTuple, Self

from rebut.core.printed import first_few
from rebut.core.record import Record
from rebut.corpus.readers import is_document
from rebut.corpus.skipped import GENERATED, names_with
from rebut.protocols.review.code import Code
from rebut.protocols.review.findings import Finding, Severity

UNREAD = "unread"  # a remark's rule; the others are named by severity
Level = Literal["error", "warning", "note"]
LEVELS: dict[Severity, Level] = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


class Remark(NamedTuple):
    rule: str
    severity: Severity
    path: str  # this and the lines are as the change leaves them
    line: int
    end_line: int
    title: str
    text: str
    fingerprint: str
    finding: Finding | None = None
    in_hunk: bool = False  # a pull request shows the finding's lines


class Report(NamedTuple):
    run: str
    finished: bool
    whole: bool  # it also lost no turn, and left nothing unread
    outcome: str
    remarks: list[Remark]  # the worst first
    commit: str | None

    @classmethod
    def of(
        cls, record: Record, findings: Sequence[Finding], unread: Sequence[str], summary: str | None
    ) -> Self:
        """`summary` is None if the review did not reach its end."""
        run = record.run
        code = Code(record.journal.sources.values())
        standing = sorted((each for each in findings if each.stands), key=lambda each: -each.rank)
        remarks = [*(_found(each, code) for each in standing), *map(_unread, unread)]
        finished = run.status in ("complete", "partial") and summary is not None
        said = [summary or ""]
        if not finished:
            said = ["The review did not finish, so this change was not reviewed.", run.error or ""]
        elif run.lost:
            said.append(f"The review is incomplete: it lost {', '.join(run.lost)}.")
        if made := names_with(run.plan.skipped, GENERATED):
            said.append(f"Left out as generated: {first_few(made, 10)}.")
        whole = finished and run.status == "complete" and not unread
        commit = code.diff.commit if code.diff else None
        return cls(run.id, finished, whole, " ".join(filter(None, said)), remarks, commit)


def _found(finding: Finding, code: Code) -> Remark:
    path, line, end = finding.file, finding.line, finding.end_line
    text = finding.claim + f"\nFix: {finding.fix}" * bool(finding.fix.strip())
    if finding.removed:
        line = end = code.line_in_place_of(path, line)
        text = f"{text}\nThis is about {finding.place}."
    found = (finding.title.strip() or "A fault", text, finding.fingerprint, finding)
    # GitHub has no lines for a document, of whose text rebut makes its own patch.
    in_hunk = finding.in_diff and not is_document(path)
    return Remark(finding.severity, finding.severity, path, max(line, 1), max(end, line, 1), *found, in_hunk)


def _unread(path: str) -> Remark:
    text = "No reviewer read all of its change, so it may hold faults."
    fingerprint = sha256(f"{UNREAD} {path}".encode(errors="replace")).hexdigest()[:16]
    return Remark(UNREAD, "medium", path, 1, 1, "Not reviewed", text, fingerprint)
