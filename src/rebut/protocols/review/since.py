"""An earlier review, and what has changed since it read the code."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import unified_diff
from typing import Self

from rebut.core.record import Record
from rebut.core.value import Value
from rebut.protocols.review.code import Code
from rebut.protocols.review.findings import Finding
from rebut.protocols.review.patches import Hunk, Patch, hunks_of, patches_of
from rebut.protocols.review.verdict import Verdict
from rebut.system.errors import UsageError


class Earlier(Value):
    """The plan keeps this, so a resume needs nothing of that run."""

    run: str | None = None
    diff: str = ""  # without the files that it left unread
    standing: tuple[Finding, ...] = ()
    dismissed: tuple[Finding, ...] = ()
    numbered: int = 0  # the highest number in an id so far

    @classmethod
    def of(cls, record: Record, root: str) -> Self:
        run, plan = record.run, record.run.plan
        if plan.protocol != "review" or plan.setup["root"] != root:
            raise UsageError(
                f"--since needs a review of this repository, and run {run.id} is not one.",
                "Find its id with: rebut history",
            )
        verdict = Verdict.stored(record.result, plan.subject)
        if not verdict.finished:
            raise UsageError(
                f"Review {run.id} did not reach its verdict, so --since cannot build on it.",
                f"Finish it with: rebut resume {run.id}",
            )
        diffs = (source.text for source in record.journal.sources.values() if source.kind == "diff")
        read = (patch for patch in patches_of("".join(diffs)) if patch.file not in verdict.unread)
        dismissed = (finding for finding in verdict.findings if finding.ruling == "dismissed")
        every = (*verdict.findings, *verdict.dismissed_before)
        listed = (int(id_[1:]) for each in every for id_ in (each.id, *each.merged))
        return cls(
            run=run.id,
            diff="".join(patch.text for patch in read),
            standing=tuple(verdict.standing),
            dismissed=(*verdict.dismissed_before, *dismissed),
            numbered=verdict.numbered or max(listed, default=0),  # not every stored review has it
        )

    def new_change(self, code: Code) -> Iterator[Patch]:
        read = {patch.file: patch for patch in patches_of(self.diff)}
        for patch in code.patches:
            if not (was := read.get(patch.file)):
                yield patch
            elif hunks := _new_hunks(was, patch, code.lines(patch.file)):
                yield replace(patch, hunks=hunks)
            elif not patch.hunks and patch.header != was.header:
                yield patch


def _new_hunks(was: Patch, now: Patch, lines: list[str]) -> tuple[Hunk, ...]:
    """If both patches start from the same file, what was edited between them. Else the hunks that were not read."""
    whole = all(lines[hunk.new - 1 :][: len(hunk.after)] == hunk.after for hunk in now.hunks)
    if not (lines and whole and was.old_blob and was.old_blob == now.old_blob):
        read = {hunk.lines for hunk in was.hunks}
        return tuple(hunk for hunk in now.hunks if hunk.lines not in read)
    then = lines.copy()
    for hunk in reversed(now.hunks):
        then[hunk.new - 1 : hunk.new - 1 + len(hunk.after)] = hunk.before
    for hunk in reversed(was.hunks):
        then[hunk.old - 1 : hunk.old - 1 + len(hunk.before)] = hunk.after
    return hunks_of("".join(f"{line}\n" for line in unified_diff(then, lines, lineterm="")))
