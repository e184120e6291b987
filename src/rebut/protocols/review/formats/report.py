"""What every format says: the outcome, and a remark on each place that needs a look."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import groupby
from typing import Literal, NamedTuple, Self

from rebut.core.lines import Line, lines_of_patch
from rebut.core.record import Record
from rebut.core.source import Source
from rebut.corpus.readers import is_document
from rebut.corpus.skipped import GENERATED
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
        diff = next((source for source in record.journal.sources.values() if source.kind == "diff"), None)
        hunks = list(_hunks(diff)) if diff else []
        standing = sorted((each for each in findings if each.stands), key=lambda each: -each.rank)
        remarks = [*(_found(each, hunks) for each in standing), *map(_unread, unread)]
        finished = run.status in ("complete", "partial") and summary is not None
        said = [summary or ""]
        if not finished:
            said = ["The review did not finish, so this change was not reviewed.", run.error or ""]
        elif run.lost:
            said.append(f"The review is incomplete: it lost {', '.join(run.lost)}.")
        mark = f": {GENERATED}"
        if made := [line.removesuffix(mark) for line in run.plan.skipped if line.endswith(mark)]:
            more = f" and {len(made) - 10:,} more" * (len(made) > 10)
            said.append(f"Left out as generated: {', '.join(made[:10])}{more}.")
        whole = finished and run.status == "complete" and not unread
        return cls(
            run.id, finished, whole, " ".join(filter(None, said)), remarks, diff.commit if diff else None
        )


def _hunks(diff: Source) -> Iterator[tuple[str, list[Line]]]:
    """Each with the name that its file has after the change."""
    lines = lines_of_patch("".join(each.text for each in diff.passages).split("\n"), diff.name)
    path = ""
    for is_code, run in groupby(lines, lambda line: line.number > 0):
        if is_code:
            yield path, list(run)
        else:
            path = list(run)[-1].file


def _found(finding: Finding, hunks: list[tuple[str, list[Line]]]) -> Remark:
    path, line, end = finding.file, finding.line, finding.end_line
    text = finding.claim + f"\nFix: {finding.fix}" * bool(finding.fix.strip())
    if finding.removed:
        path, line = _gap(finding, hunks)
        end, text = line, f"{text}\nThis is about {finding.place}."
    found = (finding.title.strip() or "A fault", text, finding.fingerprint, finding)
    # GitHub has no lines for a document, of whose text rebut makes its own patch.
    in_hunk = finding.in_diff and not is_document(path)
    return Remark(finding.severity, finding.severity, path, max(line, 1), max(end, line, 1), *found, in_hunk)


def _gap(finding: Finding, hunks: list[tuple[str, list[Line]]]) -> tuple[str, int]:
    """The line that now stands where the removed ones were."""
    for path, lines in hunks:
        for at, line in enumerate(lines):
            if line.removed and line.number == finding.line and finding.file in (line.file, path):
                near = (*lines[at:], *reversed(lines[:at]))
                return path, next((each.number for each in near if not each.removed), 1)
    return finding.file, 1


def _unread(path: str) -> Remark:
    text = "No reviewer read all of its change, so it may hold faults."
    fingerprint = sha256(f"{UNREAD} {path}".encode(errors="replace")).hexdigest()[:16]
    return Remark(UNREAD, "medium", path, 1, 1, "Not reviewed", text, fingerprint)
