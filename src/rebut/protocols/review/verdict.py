"""What a review concludes."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rebut.core import verdict
from rebut.core.printed import counted
from rebut.protocols.review.findings import SEVERITIES, Finding, Severity

if TYPE_CHECKING:
    from rebut.core.record import Record
    from rebut.core.sections import Section
    from rebut.protocols.review.formats import Report


class Verdict(verdict.Verdict):
    presentation = verdict.Presentation(saves_html=True, shows_transcript=False)

    findings: tuple[Finding, ...] = ()  # those that stand come first, the worst at the top
    unread: tuple[str, ...] = ()  # changed files that no reviewer read, or not wholly
    reviewed: tuple[str, ...] = ()  # the other changed files
    dropped: int = 0  # findings whose quote is not in the code
    finished: bool = False  # every stage has ended
    fail_on: Severity | None = None
    since: str | None = None  # the id of the review that this one follows
    dismissed_before: tuple[Finding, ...] = ()  # by the reviews that it follows
    numbered: int = 0  # the highest number in an id so far, even that of a finding no longer listed

    @property
    def standing(self) -> list[Finding]:
        """Confirmed, and not fixed."""
        return [finding for finding in self.findings if finding.stands]

    @property
    def blocking(self) -> list[Finding]:
        floor = SEVERITIES.index(self.fail_on) if self.fail_on else len(SEVERITIES)
        return [finding for finding in self.standing if finding.rank >= floor]

    @property
    def is_partial(self) -> bool:
        return bool(self.unread)

    @property
    def exit_code(self) -> int:
        return 3 if self.unread else 4 if self.blocking else 0

    @property
    def headline(self) -> str:
        if not self.finished:
            return "The review did not finish, so it says nothing of whether the change is sound."
        counts = Counter(finding.severity for finding in self.standing)
        if counts:
            kinds = ", ".join(f"{counts[each]} {each}" for each in reversed(SEVERITIES) if counts[each])
            said = f"{counted(counts.total(), 'confirmed finding')}: {kinds}."
        elif self.reviewed:
            said = f"No confirmed finding in the {counted(len(self.reviewed), 'file')} reviewed."
        else:
            said = "" if self.unread else "The diff is empty, so there is nothing to review."
        if self.unread:
            said = f"Incomplete: {counted(len(self.unread), 'changed file')} not read. {said}"
        return said.strip()

    @property
    def tally(self) -> Iterator[str]:
        """The sentences that follow the headline."""
        states = Counter(finding.state for finding in self.findings)
        if self.since and self.finished:
            new = sum(finding.state == "new" for finding in self.standing)
            yield f"Since review {self.since}: {states['fixed']} fixed, {states['open']} open, {new} new."
        if dismissed := sum(finding.ruling == "dismissed" for finding in self.findings):
            yield f"The judge dismissed {counted(dismissed, 'finding')}."
        if self.dropped:
            yield f"Dropped {counted(self.dropped, 'finding')} whose quote is not in the code."
        if self.fail_on and self.blocking:
            yield f"It fails the gate: {counted(len(self.blocking), 'finding')} at {self.fail_on} or above."

    def sections(self) -> Iterator["Section"]:
        from rebut.protocols.review.sections import sections_of

        return sections_of(self.headline, list(self.tally), self.findings, self.unread)

    def for_formats(self, record: "Record") -> "Report":
        from rebut.protocols.review.formats import Report

        summary = " ".join([self.headline, *self.tally]) if self.finished else None
        return Report.of(record, self.findings, self.unread, summary)

    def document(self, format: str, record: "Record") -> str:
        from rebut.protocols.review.formats import WRITERS

        return WRITERS[format](self.for_formats(record))

    def recap(self) -> str:
        lines = (
            f"{each.id} {each.place}, {each.severity}, {each.ruling or 'not ruled on'}, {each.state}: "
            f"{each.title}. {each.claim} Fix: {each.fix} The judge: {each.reason}"
            for each in self.findings
        )
        return "\n".join([self.headline, *self.tally, *lines])
