"""Traces the figures of a text that cites nothing itself, such as a verdict."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from rebut.audit.claims.calculations import by_calculation, work_out
from rebut.audit.claims.doubts import Said, doubt
from rebut.audit.claims.facts import Fact, read_facts
from rebut.audit.claims.figures import Figure, figures_in, without_markup
from rebut.audit.claims.labels import PERIOD, words_of
from rebut.audit.claims.tracer import Tracer, is_stated
from rebut.audit.claims.words import DOWN, SCALES, UP
from rebut.audit.claims.workings import Working
from rebut.audit.types import Calculation, Excerpt, Placed
from rebut.core.citation import Citation, Trace

MAX_FIGURES = 400
_MARK = re.compile(r'\[[Ss]\d+(?:\.\d+)?(?:: ?["“].{0,2000}?["”])?\]', re.S)
_SENTENCE = re.compile(r"(?:[^.!?。\n]|[.!?](?!\s+[^a-z\d\s€]))+")
_TELLS_NOTHING = re.compile(
    rf"{PERIOD.pattern}|\b(?:{UP}|{DOWN}|{'|'.join(SCALES)}|years?|fiscal|ended|\w{{1,2}}|\d+)\b", re.I
)
# A source's passages that may hold a figure's digits, and share the most words with its sentence.
Search = Callable[[frozenset[str], str], Sequence[Excerpt]]


def topic_of(text: str) -> frozenset[str]:
    return words_of(_TELLS_NOTHING.sub(" ", text))


def trace_text(
    text: str,
    citations: Sequence[Citation],
    excerpts: Sequence[Excerpt],
    calculations: Sequence[Calculation],
    search: Search,
) -> list[Placed]:
    plain, places = without_markup(_MARK.sub(lambda mark: " " * len(mark[0]), text))
    known = _Known(citations, excerpts, calculations, search)
    placed: list[Placed] = []
    figures = [figure for figure in figures_in(plain) if not figure.maybe]
    starts = [figure.start for figure in figures]
    for sentence in _SENTENCE.finditer(plain):
        start, end = sentence.span()
        own = [
            replace(f, start=f.start - start, end=f.end - start)
            for f in figures[bisect_left(starts, start) : bisect_left(starts, end)]
        ]
        for figure, trace in known.trace(sentence[0], own, MAX_FIGURES - len(placed)):
            placed.append(Placed(places[start + figure.start], places[start + figure.end - 1] + 1, trace))
    return placed


class _Known:
    def __init__(
        self,
        citations: Sequence[Citation],
        excerpts: Sequence[Excerpt],
        calculations: Sequence[Calculation],
        search: Search,
    ) -> None:
        self._cited, self._search = read_facts(excerpts), search
        standing = (
            each
            for each in citations
            if each.reading in (None, "supports") and (each.reading or not each.doubts)
        )
        traces = dict.fromkeys(
            (trace, each.claim) for each in standing for trace in each.traces if trace.trace != "untraced"
        )
        self._claimed = [
            (Fact(figure, Excerpt(claim), trace.figure, currency=figure.currency), trace)
            for trace, claim in traces
            for figure in figures_in(trace.figure)[:1]
        ]
        sourced = (fact for fact, trace in self._claimed if trace.trace != "assumed")
        self._results = work_out(calculations, [*self._cited, *sourced])

    def trace(self, sentence: str, figures: list[Figure], most: int) -> Iterator[tuple[Figure, Trace]]:
        read = list(Said.each(sentence, figures))[: max(0, most)]
        found = {said.figure: traced for said in read if (traced := self._find(said))}
        # What is left may follow from the sentence's other figures, but not from any two of a whole filing.
        facts = [
            Fact(replace(f.readings[-1 if f.bare else 0], bracketed=False), Excerpt(""), sentence)
            for f, trace in found.items()
            if trace.trace != "assumed"
        ]
        rest = [said.figure for said in read if said.figure not in found]
        for each in Tracer(sentence, facts).trace(rest) if facts and rest else ():
            if each.trace.trace == "derived" and not each.doubt:
                found[each.figure] = each.trace
        for figure in figures:
            yield figure, found.get(figure, Trace(figure="", trace="untraced")).but(figure=figure.text)

    def _find(self, said: Said) -> Trace | None:
        # "Below $700 million" most often names a level, and not whatever figure lies beyond it.
        level = replace(said, figure=replace(said.figure, bound=""))
        if said.figure.bound and (named := self._find(level)):
            return named
        topic, figure = topic_of(said.claim), said.figure
        for fact, trace in self._claimed:
            is_same = (
                fact.figure.digits == figure.digits
                or _digits(figure) > 2
                or topic & topic_of(fact.excerpt.text)
            )
            if is_same and is_stated(said, replace(fact, figure=replace(fact.figure, sign=figure.sign)), 1.1):
                return trace
        calculated, _ = by_calculation(figure, self._results) or (None, ())
        if calculated and not calculated.from_:  # the speaker named this very figure as an assumption
            return calculated
        if quoted := _among(said, self._cited, 0 if _digits(figure) > 2 else 1):
            return quoted
        # Most short figures stand somewhere in a long filing, so the words round them must agree too.
        passages = self._search(topic, f"{figure.digits / (figure.step or 1):.0f}")
        return _among(said, read_facts(passages), 1 if _digits(figure) > 2 else 2) or calculated


def _among(said: Said, facts: Sequence[Fact], least: int) -> Trace | None:
    """A quoted figure that shares `least` words with the sentence, or has its row's whole label in it."""
    topic = topic_of(said.claim)
    for fact in facts:
        if not fact.figure.is_year and is_stated(said, fact):
            label = topic_of(fact.cell.label) if fact.cell else None
            agrees = len(topic & topic_of(fact.about)) >= least or (label and label <= topic)
            if agrees and not doubt(said, Working.of(fact)):
                return Working.of(fact).trace(said.figure)
    return None


def _digits(figure: Figure) -> int:
    """How many are significant."""
    digits = re.sub(r"\D", "", figure.text).lstrip("0")
    return 1 if figure.bound else len(digits if figure.step < 1 else digits.rstrip("0"))
