"""A report as a memo of at most two printed pages, which can be read alone, and an appendix with all the rest."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rebut.audit.brackets import brackets_in
from rebut.audit.types import Quote
from rebut.core.citation import Citation
from rebut.core.findings import places_of
from rebut.core.printed import one_line
from rebut.core.record import Record
from rebut.core.sections import Block, Facts, Prose, Section, Table, with_texts
from rebut.protocols.verdicts import verdict_of
from rebut.reports import document
from rebut.reports.fitting import CUT, fitted, lines_for, shortened
from rebut.reports.marks import Edit, edited, marked
from rebut.reports.wording import TITLE_WIDTH

_LINES = 114  # of two Letter pages, less the masthead and what is lost where the first page ends
_NAME_WIDTH = 70
_FLOAT_NOISE = re.compile(r"\d+\.\d*?(?:0{7}|9{7})\d{1,8}(?<!0)")


def memo_and_appendix(record: Record, *, alone: bool = False) -> tuple[list[Section], list[Section]]:
    """`alone`: the transcript will not follow."""
    lead, body = document.lead_and_body(record)
    lead[:0] = document.last_word(record) if alone else ()
    verdict, run = verdict_of(record), record.run
    title = one_line(run.plan.subject, TITLE_WIDTH)
    if title != run.plan.subject:
        lead.insert(0, Section("subject", "Subject", [Prose(run.plan.subject, "markdown")]))
    marks = verdict.to_mark(record.audit)
    names = {key: shortened(marked(words, marks), _NAME_WIDTH, "…") for key, words in verdict.names().items()}
    cited = [each for turn in record.journal.transcript[::-1] for each in turn.citations]
    places: list[str] = []
    plain = partial(_readable, names=names, cited=cited, places=places)
    whole = [
        each._replace(blocks=[with_texts(_uncited(block), plain) for block in each.blocks]) for each in lead
    ]
    problems = document.problems(run)
    heading = (
        1.5 * lines_for(title, 0.6) + sum(map(lines_for, problems)) + 5 * bool(problems or record.resumable)
    )
    notes = "; ".join(f"[{number}] {place}" for number, place in enumerate(places, 1))
    memo = fitted(whole, _LINES - heading - (lines_for(notes) + 1 if notes else 0))
    kept = [part for each in zip(lead, whole, memo, strict=True) for part in _left_out(*each)]
    cut = f"{CUT} marks a cut. The whole text is in the report's appendix." * (memo != whole)
    if footnotes := [Prose(text, "note") for text in (notes, cut) if text]:
        memo.append(Section("cuts", "", footnotes, look="untitled"))
    return memo, [*kept, *body]


def _left_out(section: Section, uncut: Section, shown: Section) -> Iterator[Section]:
    """For the appendix: all of a section that was cut, or else its citations."""
    if shown != uncut:
        yield section._replace(id=f"{section.id}-in-full", title=f"{section.title}, in full", look="")
    elif cited := [each for block in section.blocks for each in _citations(block)]:
        yield Section(f"{section.id}-cited", f"{section.title}: citations", [Prose("", citations=cited)])


def _citations(block: Block) -> Sequence[Citation]:
    if isinstance(block, Facts):
        return [each for fact in block.facts for each in fact.citations]
    return block.citations if isinstance(block, Prose | Table) else ()


def _uncited(block: Block) -> Block:
    if isinstance(block, Facts):
        return block._replace(facts=[fact._replace(citations=()) for fact in block.facts])
    return block._replace(citations=()) if isinstance(block, Prose | Table) else block


def _readable(text: str, names: Mapping[str, str], cited: Sequence[Citation], places: list[str]) -> str:
    """A citation becomes a quote with a note, an id gains its words, and a number loses its rounding error."""
    rounded = (Edit(*found.span(), f"{float(found[0]):.10g}") for found in _FLOAT_NOISE.finditer(text))
    return edited(text, [*_noted(text, cited, places), *_named(text, names), *rounded])


def _noted(text: str, cited: Sequence[Citation], places: list[str]) -> Iterator[Edit]:
    """The words stay, since the sentence may need them. A new place is added to `places`."""
    for start, end, quotes in brackets_in(text):
        found = [next((each for each in cited if _answers(each, quote)), None) for quote in quotes]
        if (real := [each for each in found if each and each.source]) and len(real) == len(found):
            if (place := places_of(real, worked=False)) not in places:
                places.append(place)
            own = (quote.text for quote in quotes if quote.text and not quote.leads)
            words = ", ".join(f"“{quote}”" for quote in own)
            yield Edit(start, end, f"{words} [{places.index(place) + 1}]".lstrip())


def _answers(citation: Citation, quote: Quote) -> bool:
    passage = f"{quote.source}.{quote.passage}"
    return citation.quote == quote.text and bool(quote.text or citation.passage == passage)


def _named(text: str, names: Mapping[str, str]) -> Iterator[Edit]:
    for found in re.finditer(r"\b[A-Z]\d+\b", text):
        if words := names.get(found[0]):
            end = found.end()
            yield from (Edit(end, end, part) for part in (" “", words, "”"))
