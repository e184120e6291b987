"""An answer as the text that a host's model reads: the verdict, short enough for any host to pass on whole."""

from collections.abc import Sequence

from rebut.core.printed import encodable, one_line
from rebut.core.record import Record
from rebut.core.tokens import fair_shares
from rebut.protocols.verdicts import verdict_of
from rebut.reports import document
from rebut.reports.citations import final_citations, listing
from rebut.reports.escaping import bullets
from rebut.reports.markdown import citation_list, render_sections

_MOST_BYTES = 18_000
_CUT = "\n[Cut here for length.]"


def fitted(parts: Sequence[str]) -> str:
    """Only the longest parts are cut, so a long verdict cannot push out its warnings."""
    encoded = [encodable(part).encode() for part in parts if part]
    shares = fair_shares(list(map(len, encoded)), _MOST_BYTES)
    return "\n\n".join(
        part[:share].decode(errors="ignore") + _CUT * (share < len(part))
        for part, share in zip(encoded, shares, strict=True)
    )


def titled(title: str, text: str) -> str:
    return text and f"## {title}\n\n{text}"


def run_text(record: Record, next_step: str | None, links: Sequence[str]) -> str:
    run, journal = record.run, record.journal
    state = f"Run {run.id} is {run.status}. Its subject: {one_line(run.plan.subject, 300)}"
    if run.status == "running":
        return fitted([state, f"Turns finished: {len(journal.transcript)}.", next_step or ""])
    verdict, (lead, body) = verdict_of(record), document.lead_and_body(record)
    wanted = {"gaps", "messages", "notices"}
    if not verdict.concluding_turn(journal.transcript):
        wanted.add("transcript")
    cited = [
        entry.citation
        for turn in journal.transcript
        for entry in listing(final_citations(turn, journal.audits.get(turn.key)))
        if entry.finding.failed
    ]
    return fitted(
        [
            state,
            bullets(document.problems(run)),
            next_step or "",
            *(render_sections([section]) for section in lead),
            titled("Failed checks", bullets(verdict.failed_checks())),
            titled("Citations that failed", citation_list(cited)),
            *(render_sections([section]) for section in body if section.id in wanted),
            titled("The whole run", "\n".join(f"- {link}" for link in (*links, *run.reports))),
        ]
    )
