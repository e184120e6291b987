"""The Markdown body for a protocol whose turns are prose."""

from collections.abc import Iterator, Sequence

from rebut.core.record import Record
from rebut.core.types import Citation
from rebut.reports.citations import MEANING, citation_list, tally
from rebut.reports.escaping import inline, quoted
from rebut.reports.layouts import conclusion_and_transcript
from rebut.reports.wording import turn_footer, turn_title


def sections(record: Record) -> Iterator[str]:
    if record.journal.sources:
        cited = (found for turn in record.journal.transcript for found in turn.citations)
        yield f"Citations, checked by code: {tally(cited)}. {MEANING}"
    conclusion, turns = conclusion_and_transcript(record)
    if conclusion:
        yield from (f"## {conclusion.heading}", *_spoken(conclusion.text, conclusion.citations))
    yield "## Transcript"
    for turn in turns:
        if turn.asked:
            yield from ("### You", quoted(turn.asked))
        yield f"### {inline(turn_title(turn.key, turn.seat))}"
        yield from (inline(turn_footer(turn)), *_spoken(turn.text, turn.citations))


def _spoken(text: str, citations: Sequence[Citation]) -> Iterator[str]:
    yield quoted(text)
    if citations:
        yield citation_list(citations)
