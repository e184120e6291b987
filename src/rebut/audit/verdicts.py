"""Traces the figures of a text that cites nothing itself, such as a verdict."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from rebut.audit.brackets import brackets_in
from rebut.audit.claims.calculations import by_calculation, work_out
from rebut.audit.claims.doubts import Said, doubt
from rebut.audit.claims.facts import Fact, read_facts
from rebut.audit.claims.figures import RATES, Figure, figures_in, without_markup
from rebut.audit.claims.labels import PERIOD, words_of
from rebut.audit.claims.tracer import MAX_CLAIM, Tracer, is_stated
from rebut.audit.claims.words import DOWN, SCALES, UP
from rebut.audit.claims.workings import Working
from rebut.audit.excerpts import Passages
from rebut.audit.prose import sentences
from rebut.audit.types import Calculation, Excerpt
from rebut.core.citation import FROM_FAILED_CLAIM, LONG_LINE, Citation, PlacedTrace, Trace
from rebut.core.printed import spliced

_MOST_FIGURES = 400
_TELLS_NOTHING = re.compile(
    rf"{PERIOD.pattern}|\b(?:{UP}|{DOWN}|{'|'.join(SCALES)}|years?|fiscal|ended|\w{{1,2}}|\d+)\b", re.I
)
_SAYS_RATE = re.compile(r"%|per ?cent|\b(?:rate|ratio|margin|yield)s?\b", re.I)


class VerdictTracer:
    """Tries the audited claims, the verdict's calculations, the cited words, and last all the sources."""

    def __init__(
        self,
        citations: Sequence[Citation],
        excerpts_of: Callable[[Sequence[Citation]], list[Excerpt]],
        calculations: Sequence[Calculation],
        given: Sequence[str],
        passages: Passages,
    ) -> None:
        # An untraced figure does not spoil the others of a claim that the auditor supports.
        sound = [each for each in citations if each.status == "verified" or each.reading == "supports"]
        doubted = (trace for each in citations if each.status == "unsupported" for trace in each.traces)
        self._failed = _amounts(trace.figure for trace in doubted if trace.trace in ("quoted", "derived"))
        self._given, self._passages = _amounts(given), passages
        self._cited = read_facts(excerpts_of(sound))
        traces = dict.fromkeys(
            (trace, each.claim) for each in sound for trace in each.traces if trace.trace != "untraced"
        )
        self._claimed = [
            (Fact(figure, Excerpt(claim), trace.figure, currency=figure.currency), trace)
            for trace, claim in traces
            for figure in figures_in(trace.figure)[:1]
        ]
        sourced = (fact for fact, trace in self._claimed if trace.trace != "assumed")
        self._results = work_out(calculations, [*self._cited, *sourced])

    def trace(self, text: str) -> list[PlacedTrace]:
        plain, places = without_markup(_without_citations(text))
        lines, placed = dict(_lines(text)), []
        margins = list(lines)
        for figure, trace in self._traces(plain):
            start, end = places[figure.start], places[figure.end - 1] + 1
            margin = margins[bisect_right(margins, start) - 1]
            width = end - start if end - start != len(figure.text) else 0
            placed.append(PlacedTrace(**dict(trace), line=lines[margin], at=start - margin, width=width))
        return placed

    def _traces(self, text: str) -> Iterator[tuple[Figure, Trace]]:
        figures = [figure for figure in figures_in(text) if not figure.maybe]
        starts, start = [figure.start for figure in figures], 0
        for sentence in sentences(text):
            first, last = bisect_left(starts, start), bisect_left(starts, start + len(sentence))
            own = [replace(f, start=f.start - start, end=f.end - start) for f in figures[first:last]]
            read = [each for each in own[: max(0, _MOST_FIGURES - first)] if each.start < MAX_CLAIM]
            found = self._in_sentence(sentence[: MAX_CLAIM + 100], read)
            for figure, moved in zip(figures[first:last], own, strict=True):
                # A lone digit that is not found counts the argument's own parts: turn 2, 3 reasons.
                if moved in found or not re.fullmatch(r"\d", figure.text):
                    yield figure, (found.get(moved) or self._missing(figure)).but(figure=figure.text)
            start += len(sentence)

    def _in_sentence(self, sentence: str, figures: list[Figure]) -> dict[Figure, Trace]:
        read = list(Said.each(sentence, figures))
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
        return found

    def _missing(self, figure: Figure) -> Trace:
        if _amount(figure) in self._given:
            return Trace(figure=figure.text, trace="assumed", from_="your own words")
        has_failed = _amount(figure) in self._failed
        return Trace(figure=figure.text, trace="untraced", from_=FROM_FAILED_CLAIM if has_failed else "")

    def _find(self, said: Said) -> Trace | None:
        # "Below $700 million" most often names a level, and not whatever figure lies beyond it.
        level = replace(said, figure=replace(said.figure, bound=""))
        if said.figure.bound and (named := self._find(level)):
            return named
        topic, figure = _topic(said.claim), said.figure
        for fact, trace in self._claimed:
            is_same = (
                fact.figure.digits == figure.digits
                or _significant_digits(figure) > 2
                or topic & _topic(fact.excerpt.text)
            )
            if is_same and is_stated(said, replace(fact, figure=replace(fact.figure, sign=figure.sign)), 1.1):
                return trace
        calculated, _ = by_calculation(figure, self._results) or (None, ())
        if calculated and not calculated.from_:  # the speaker named this very figure as an assumption
            return calculated
        if quoted := _among(said, self._cited, 0 if _significant_digits(figure) > 2 else 1):
            return quoted
        # Most short figures stand somewhere in a long filing, so the words round them must agree too.
        passages = self._passages.likeliest(topic, f"{figure.digits / (figure.step or 1):.0f}")
        return _among(said, read_facts(passages), 1 if _significant_digits(figure) > 2 else 2) or calculated


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each with its offset. Every figure keeps a copy of its own, so a long one is cut into equal pieces."""
    for line in re.finditer(".+", text):
        size = len(line[0])
        pieces = size // LONG_LINE or 1
        for start, end in pairwise(size * n // pieces for n in range(pieces + 1)):
            yield line.start() + start, line[0][start:end]


def _without_citations(text: str) -> str:
    """With spaces in their place, so that offsets hold."""
    return spliced(text, ((start, end, " " * (end - start)) for start, end, _ in brackets_in(text)))


def _amount(figure: Figure) -> tuple[str, str]:
    """The same for "$5m" and "5 million", and not for "5%" or "5 months"."""
    return f"{figure.value:.12g}", "plain" if figure.kind == "money" else figure.kind


def _amounts(texts: Iterable[str]) -> set[tuple[str, str]]:
    return {_amount(figure) for text in texts for figure in figures_in(without_markup(text)[0])}


@lru_cache(maxsize=1024)
def _topic(text: str) -> frozenset[str]:
    return words_of(_TELLS_NOTHING.sub(" ", text))


def _is_amount(fact: Fact) -> bool:
    """Whether it stands in a table of amounts, with no sign of a percentage on it, its row or its column."""
    if not (cell := fact.cell) or fact.figure.kind in RATES or not (fact.is_sure or fact.currency):
        return False
    in_line = (each.text for each in fact.excerpt.table if each.row == cell.row or each.column == cell.column)
    return not _SAYS_RATE.search(" ".join((cell.title, fact.about, *in_line)))


def _among(said: Said, facts: Sequence[Fact], least: int) -> Trace | None:
    """A quoted figure that shares `least` words with the sentence, or has its row's whole label in it."""
    topic = _topic(said.claim)
    for fact in facts:
        if not fact.figure.is_year and is_stated(said, fact):
            label = _topic(fact.cell.label) if fact.cell else None
            agrees = len(topic & _topic(fact.about)) >= least or (label and label <= topic)
            is_other_kind = said.figure.kind in RATES and _is_amount(fact)
            if agrees and not is_other_kind and not doubt(said, Working.of(fact)):
                return Working.of(fact).trace(said.figure)
    return None


def _significant_digits(figure: Figure) -> int:
    digits = re.sub(r"\D", "", figure.text).lstrip("0")
    return 1 if figure.bound else len(digits if figure.step < 1 else digits.rstrip("0"))
