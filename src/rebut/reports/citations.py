"""Checked citations as lines of text. `core.findings` has the words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rebut.core.citation import Audit, Citation, Trace
from rebut.core.findings import Finding, claims_line, figures_line, finding_of, status_of, workings
from rebut.core.printed import one_line
from rebut.core.types import Turn

_WIDTH = 400
_WORD = re.compile(r"\w+")


class Listed(NamedTuple):
    citation: Citation
    finding: Finding
    status: str
    rest: str  # of its first line: where it is, and the quote
    details: tuple[str, ...]

    @property
    def headline(self) -> str:
        return " · ".join(filter(None, (self.status, self.rest)))


def final_citations(turn: Turn, audit: Audit | None) -> Sequence[Citation]:
    """As the turn's audit left them, if it has had one."""
    return (audit.claims or audit.citations) if audit else turn.citations


def checks_line(citations: Sequence[Citation], figures: Sequence[Trace]) -> str:
    return " · ".join(filter(None, (claims_line(citations), figures_line(figures))))


def place(citation: Citation) -> str:
    name = None if citation.path == citation.name else citation.file  # the locator of code begins with it
    return ", ".join(part for part in (citation.passage, name, citation.locator) if part)


def listing(citations: Sequence[Citation], width: int = _WIDTH, shown: str = "") -> list[Listed]:
    """Nothing is said twice of a claim, and a quote that stands in the text already `shown` is left out."""
    entries, said = [], set[tuple[str, str]]()
    bearers: dict[str, str] = {}  # of each rejected claim, the citation that shows its finding
    shown = one_line(shown)
    for citation in citations:
        fresh = one_line(citation.quote) not in shown
        quote = f"“{one_line(citation.quote, width)}”" if fresh else ""
        rest = " · ".join(filter(None, (citation.aside, citation.source and place(citation), quote)))
        details = _details(citation)
        # With its quote left out, only the claim tells one citation of a passage from another.
        if citation.claim and (citation.status == "unsupported" or (shown and not fresh)):
            details.insert(0, f"Claim: {one_line(citation.claim.removeprefix('- '), width)}")
        finding, status = finding_of(citation, citations), one_line(status_of(citation, citations))
        # A reading is of the whole claim, and does not say which of its quotes is at fault.
        if citation.status == "unsupported" and citation.reading in ("contradicts", "insufficient"):
            again = citation.standing == "live" and bearers.setdefault(citation.claim, rest) != rest
            status = "also cited for that claim" if again else status
        entry = Listed(
            citation,
            finding,
            status,
            one_line(rest),
            tuple(line for line in details if (citation.claim, line) not in said),
        )
        if entry.details or (citation.claim, entry.headline) not in said:
            entries.append(entry)
        said.update((citation.claim, line) for line in (entry.headline, *details))
    return entries


def _details(citation: Citation) -> list[str]:
    """What is wrong, how its figures were reached, and what the source really says."""
    lines = [f"The auditor: {each}" if each == citation.reason else each for each in citation.problems]
    if citation.reading == "supports" and citation.problems and citation.standing != "struck":
        lines.append("The auditor accepts the meaning, but gave no working that clears the figure.")
    lines += workings(citation.traces)
    says_more = _WORD.findall(citation.found or "") != _WORD.findall(citation.quote)
    if citation.found and (citation.status == "altered" or (citation.status != "verified" and says_more)):
        lines.append(f"The source says: “{one_line(citation.found, _WIDTH)}”")
    return list(map(one_line, lines))
