"""Checks a claim's quotes against the sources, and then its figures against the quotes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, tee

from rebut.audit.claims.calculations import redo
from rebut.audit.claims.tracer import Traced, trace_claim
from rebut.audit.excerpts import Passages, excerpt
from rebut.audit.quotes.document import Document
from rebut.audit.quotes.nearest import nearest
from rebut.audit.quotes.search import Match, Wording, search
from rebut.audit.quotes.sieve import Sieve
from rebut.audit.types import Calculation, Excerpt, Quote
from rebut.audit.verdicts import VerdictTracer
from rebut.core.citation import Citation, PlacedTrace
from rebut.core.lines import Line, extent_of, file_and_line, is_code, lines_of, unnumbered
from rebut.core.places import passage_id, source_and_index
from rebut.core.printed import short_name
from rebut.core.source import Source
from rebut.core.standing import MARKED

_MOST_READINGS = 12  # other places of the same words in which a claim is tried


@dataclass
class _Finding:
    """`match` is honest if it has no problems. Without one, `absence` says why."""

    match: Match | None = None
    others: Iterator[Match] = field(default_factory=lambda: iter(()))
    absence: str = ""

    @property
    def excerpt(self) -> Excerpt | None:
        match = self.match
        if not match or match.problems or match.standing == "struck":
            return None
        return excerpt(match.document, match.ranges[0][0], match.ranges[-1][1])


class Checker:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = list(sources)
        self._documents: dict[int, Document] = {}  # by the identity of each source
        self._sieve = Sieve()
        self._passages: Passages | None = None

    def add(self, source: Source) -> None:
        self._sources.append(source)
        self._passages = None

    def within(self, sources: Sequence[Source]) -> "Checker":
        """A checker for some of these sources, which shares their indexes."""
        narrower = Checker(sources)
        narrower._documents, narrower._sieve = self._documents, self._sieve
        return narrower

    def check(
        self, claim: str, quotes: Sequence[Quote], calculations: Sequence[Calculation] = ()
    ) -> list[Citation]:
        """One citation for each quote. The claim is read against all the quotes that were found."""
        findings = [self._find(quote) for quote in quotes]
        traced = _trace(claim, findings, calculations)
        cited = [_cite(claim, quote, found, traced) for quote, found in zip(quotes, findings, strict=True)]
        return list(map(self._attributed, cited, quotes))

    def _attributed(self, citation: Citation, quote: Quote) -> Citation:
        """One company's words must not pass silently for another's."""
        index = self._named(quote.source)
        if index is None or citation.source in (None, (named := self._sources[index]).id):
            return citation
        return citation.but(cited=f"{named.id} ({short_name(named.name)})")

    def redo(
        self,
        citations: Sequence[Citation],
        workings: Sequence[tuple[str, str]] = (),
        assumed: Sequence[str] = (),
    ) -> list[Citation]:
        """One claim's citations, settled after an auditor's `(figure, expression)` workings and assumptions.

        Set `reading` and `reason` on them first. A working counts only if cited figures give its result.
        Of a claim that the auditor supports, those may stand anywhere in the cited passages.
        """
        traces = before = next((each.traces for each in citations if each.traces), ())
        if workings or assumed:
            traces = redo(traces, self._cited(citations), workings, assumed)
            if whole := [each.but(quote="") for each in citations if each.reading == "supports"]:
                traces = redo(traces, self._cited([*citations, *whole]), workings, assumed)
        # A doubt goes with the guess that raised it.
        gone = tuple(f"{old.figure} " for old in before if old not in traces)
        return [
            each.but(
                traces=traces if each.traces else (),
                doubts=tuple(doubt for doubt in each.doubts if not doubt.startswith(gone)),
            ).settled()
            for each in citations
        ]

    def trace_texts(
        self,
        texts: Sequence[str],
        citations: Sequence[Citation] = (),
        calculations: Sequence[Calculation] = (),
        given: Sequence[str] = (),
    ) -> list[PlacedTrace]:
        """Each figure of free texts, such as a verdict's. Those that the user has `given` are assumptions."""
        self._passages = self._passages or Passages([*map(self._document, range(len(self._sources)))])
        tracer = VerdictTracer(citations, self._cited, calculations, given, self._passages)
        return tracer.trace("\n\n".join(texts))

    def _cited(self, citations: Sequence[Citation]) -> list[Excerpt]:
        numbers = (source_and_index(each.passage)[1] + 1 if each.passage else None for each in citations)
        quotes = (Quote(each.quote, each.source, at) for each, at in zip(citations, numbers, strict=True))
        return self.excerpts(list(dict.fromkeys(quotes)))

    def excerpts(self, quotes: Sequence[Quote]) -> list[Excerpt]:
        """Those of the quotes that were found, unaltered."""
        return _excerpts([self._find(quote) for quote in quotes])

    def _document(self, index: int) -> Document:
        source = self._sources[index]
        if id(source) not in self._documents:
            self._documents[id(source)] = Document(source)
        return self._documents[id(source)]

    def _named(self, name: str | None) -> int | None:
        if name is None:
            return 0 if len(self._sources) == 1 else None
        known = (
            i for i, s in enumerate(self._sources) if name.casefold() in (s.id.casefold(), s.name.casefold())
        )
        return next(known, None)

    def _find(self, quote: Quote) -> _Finding:
        """Line numbers that were copied with code are no part of it, and say which of several places is meant."""
        text, line = unnumbered(quote.text)
        if text != quote.text and text.strip():
            found = self._find_words(replace(quote, text=text))
            if found.match and is_code(found.match.document.source):
                matches = [found.match, *islice(found.others, _MOST_READINGS)]
                meant = min(matches, key=lambda match: _lines(match)[0].number != line)
                return _Finding(meant)
        return self._find_words(quote)

    def _find_words(self, quote: Quote) -> _Finding:
        cited = self._named(quote.source)
        passage = None
        if cited is not None and quote.passage and 0 < quote.passage <= len(self._sources[cited].passages):
            passage = quote.passage - 1
        if not quote.text.strip() and quote.passage is not None:
            if cited is None or passage is None:
                return _Finding(absence=f"There is no passage {quote.source or ''}.{quote.passage}.")
            document = self._document(cited)
            extent = document.extent(passage)
            return _Finding(Match(document, (extent,), standing=document.standing_between(*extent)))
        wording = Wording(quote.text)
        if wording.is_trivial:
            return _Finding(
                absence=f"The quote is {'too short to be evidence' if quote.text.strip() else 'empty'}."
            )
        order, again = tee(self._sieve.order(wording.whole.key, self._sources, cited))
        matches, flawed, not_live = self._matches(wording, order, passage), [], []
        for match in matches:
            if match.problems:
                flawed.append(match)
            elif match.standing == "live":
                return _Finding(
                    match, (each for each in matches if not each.problems and each.standing == "live")
                )
            else:
                not_live.append(match)
        if not_live:
            best = max(not_live, key=lambda match: MARKED.index(match.standing))
            return _Finding(best, (each for each in not_live if each.standing == best.standing))
        near = min(flawed, key=lambda match: len(match.problems), default=None)
        if not near and wording.is_short:
            return _Finding(absence="The quote is too short to be evidence, and is no name in code.")
        if not near and (near := nearest(wording.whole, [self._document(index) for index in again])):
            near = replace(near, standing=near.document.standing_between(*near.ranges[0]))
        return _Finding(near, absence="No source holds these words.")

    def _matches(self, wording: Wording, order: Iterator[int], passage: int | None) -> Iterator[Match]:
        seen = set()
        for rank, index in enumerate(order):
            places = [passage, None] if passage is not None and not rank else [None]
            for match in chain.from_iterable(search(wording, self._document(index), at) for at in places):
                if match not in seen:
                    seen.add(match)
                    yield match


def _trace(claim: str, findings: list[_Finding], calculations: Sequence[Calculation]) -> list[Traced]:
    """Moves a finding to another place of the same words, if the claim is borne out there."""
    excerpts = _excerpts(findings) if claim.strip() or calculations else []
    if not excerpts:
        return []
    traced = trace_claim(claim, excerpts, calculations)
    others = ((finding, finding.match, match) for finding in findings for match in finding.others)
    for finding, first, match in islice(others, 0 if _is_clear(traced) else _MOST_READINGS):
        finding.match = match
        if _is_clear(other := trace_claim(claim, _excerpts(findings), calculations)):
            return other
        finding.match = first
    return traced


def _is_clear(traced: list[Traced]) -> bool:
    return not any(each.doubt or each.trace.trace == "untraced" for each in traced)


def _excerpts(findings: list[_Finding]) -> list[Excerpt]:
    return [each for found in findings if (each := found.excerpt)]


def _lines(match: Match) -> tuple[Line, int]:
    """Where a match in code begins, and the number of its last line."""
    document = match.document
    (start, _), (_, end) = match.ranges[0], match.ranges[-1]
    words = document.text[start:end]
    start, end = start + len(words) - len(words.lstrip()), start + len(words.rstrip())
    first = document.passage_at(start)
    own = lines_of(document.source, range(first, document.passage_at(max(start, end - 1)) + 1))
    lines: list[Line] = []
    for index, each in own.items():
        top, bottom = (document.text.count("\n", document.starts[index], at) for at in (start, end))
        lines += each[top : bottom + 1]
    return extent_of(lines or [Line(document.source.name, 0)])


def _cite(claim: str, quote: Quote, finding: _Finding, traced: list[Traced]) -> Citation:
    match, traces = finding.match, tuple(each.trace for each in traced)
    if match is None:
        return Citation(
            claim=claim, quote=quote.text, status="not_found", problems=(finding.absence,), traces=traces
        )
    source, index = match.document.source, match.document.passage_at(match.ranges[0][0])
    # A fault is laid at the citation that gave the figure, or that comes nearest to it.
    here = finding.excerpt if traced else None
    own = [each for each in traced if not each.facts or each.facts[0].excerpt == here]
    untraced = [each for each in traced if each.trace.trace == "untraced"]
    first, last = _lines(match) if is_code(source) else (None, 0)
    return Citation(
        claim=claim,
        quote=quote.text,
        stands_at=quote.stands_at,
        status="altered" if match.problems else "verified",
        source=source.id,
        name=source.name,
        passage=passage_id(source.id, index),
        locator=file_and_line(first, last) if first else source.passages[index].locator,
        path=first.file if first else None,
        line=(first.number or None) if first else None,
        end_line=last or None,
        page=source.passages[index].page,
        found=match.real_words(),
        standing=match.standing,
        problems=match.problems,
        traces=traces,
        spared=bool(untraced) and not any(each in own for each in untraced),
        doubts=tuple(each.doubt for each in own if each.doubt),
    ).settled()
