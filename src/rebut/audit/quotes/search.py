"""Finds the places where a quote's letters stand in a document, and what is wrong with each."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, pairwise

from rebut.audit.quotes.cuts import LONGEST_OMISSION, cut_ends, dropped_negation, omission
from rebut.audit.quotes.document import Document, Range
from rebut.audit.quotes.letters import Letters, Stretch, is_unspaced, key_of, plain
from rebut.audit.quotes.marks import CURRENCY, Priced, Style, differences
from rebut.core.printed import as_seen
from rebut.core.standing import Standing, shown, without_marks

_ELLIPSIS = re.compile(r"[\[(]?(?:…|⋯|\.(?: ?\.){2,})[\])]?")
_SMALL_WORD = re.compile(
    r"a|an|and|are|as|at|be|by|for|from|has|have|in|is|it|its|of|on|or|our|that|the|this|to|was|we|were|will|with"
)
_KEYWORD = re.compile(
    r"if|else|elif|not|def|class|return|import|while|try|self|true|false|none|null|nil|let|var|const|function|new"
)
_COMPOUND_NAME = re.compile(
    r"[a-z]{2,}[A-Z]\w+|(?:[A-Z][a-z]{2,}){2,}|[A-Z]{2,}[a-z]{3}\w*|__\w+__|\w{2,}\(\)"
)
_ESCAPE = re.compile(r"\\[nrt]")
_WORD_BREAK = re.compile(r"[\s_(=<>;|]|\.(?!\d)|(?<!\d),|,(?!\d{3}\b)(?=[^\s,]*,)")
_NO_MONEY = re.compile(r"%|\b(?:shares|number of)\b", re.I)
_MAY_BE_A_ROW = re.compile(r"[|\t\n;]|,[^\s\d]|\d\W{0,9}[a-z]{0,3}\W{0,9}\Z")
_MOST_PLACES = 300  # tried for one quote in one document
_MOST_LETTERS = 20_000  # compared for it: a long quote that stands in many places is a loop
_MOST_PARTS = 20


@dataclass(frozen=True)
class Match:
    document: Document
    ranges: tuple[Range, ...]  # one for each part between ellipses
    problems: tuple[str, ...] = ()
    is_cut: bool = False  # whether a problem lies just outside the quoted words
    standing: Standing = "live"

    def real_words(self) -> str:
        """On one line, with what an ellipsis left out. A cut match also shows what it cut off."""
        text, pieces = self.document.text, list[list[int]]()
        for start, end in self.ranges:
            if pieces and 0 <= start - pieces[-1][0] <= pieces[-1][1] - pieces[-1][0] + 2 * LONGEST_OMISSION:
                pieces[-1][1] = end
            else:
                pieces.append([start, end])
        if self.is_cut:
            pieces[0][0] -= len(
                re.split(r"[.!?]\s|\n\n", text[max(0, pieces[0][0] - 160) : pieces[0][0]])[-1]
            )
            pieces[-1][1] += len(re.split(r"(?<=[.!?])\s|\n", text[pieces[-1][1] : pieces[-1][1] + 80])[0])
        return " … ".join(" ".join(self._marked(start, end).split()) for start, end in pieces)

    def _marked(self, start: int, end: int) -> str:
        """Words that differ in standing from the rest are shown as such."""
        text = self.document.text
        spans = [
            span._replace(start=span.start - start, end=span.end - start)
            for span in self.document.spans_in(start, end)
            if span.standing != "recognised" and key_of(text[start : span.start] + text[span.end : end])
        ]
        words = text[start:end]
        return shown(words, spans) if spans and not self.document.style.code else words


class Wording:
    """A quote, prepared once for all the documents."""

    def __init__(self, text: str) -> None:
        self.whole = Letters(plain(without_marks(as_seen(text))))
        self.parts = _pieces(_ELLIPSIS, self.whole.text)
        # A model may write a line break as in a JSON string; but code may hold those very characters.
        self.unescaped = Wording(_ESCAPE.sub("\n", text)) if _ESCAPE.search(text) else None

    @cached_property
    def is_short(self) -> bool:
        """Too short to be evidence in prose."""
        words = [key for word in _WORD_BREAK.split(self.whole.text) if (key := key_of(word))]
        if not self.whole.key.isascii() and sum(map(is_unspaced, self.whole.key)) >= 4:
            return False
        if _COMPOUND_NAME.fullmatch(self.whole.text.strip("` ")):
            return False
        return len(words) < 2 or len(self.whole.text.strip()) < 6 or all(map(_SMALL_WORD.fullmatch, words))

    @property
    def is_trivial(self) -> bool:
        """Too short even for code, where one word can be a name."""
        words = re.findall(r"[^\W\d]\w*", self.whole.text.casefold())
        common = (_SMALL_WORD.fullmatch(word) or _KEYWORD.fullmatch(word) for word in words)
        return self.is_short and (len(self.whole.key) < 3 or all(common))


def _pieces(separator: re.Pattern[str], text: str) -> list[Letters]:
    return [letters for piece in separator.split(text) if (letters := Letters(piece)).key]


def search(wording: Wording, document: Document, passage: int | None = None) -> Iterator[Match]:
    """With a `passage`, counted from 0, only what touches it."""
    if wording.is_short and not document.has_names:
        return
    if wording.unescaped and not wording.unescaped.is_trivial:
        yield from search(wording.unescaped, document, passage)
    most = min(_MOST_PLACES, 1 + _MOST_LETTERS // len(wording.whole.key))
    for span in islice(document.find(wording.whole.key, passage), most):
        yield _judge(document, [wording.whole], [span])
    if 1 < len(wording.parts) <= _MOST_PARTS:
        yield from _with_ellipses(wording.parts, document, passage, most)
    yield from _under_headings(wording.whole, document, passage)


def _judge(document: Document, parts: Sequence[Letters], spans: Sequence[Stretch]) -> Match:
    style = document.style
    problems = [*dropped_negation(parts[0].whole(), spans[0], style, document.views[0].text)]
    is_cut = bool(problems)
    for part, span in zip(parts, spans, strict=True):
        is_cut = is_cut or any(cut_ends(part.whole(), span, style))
        problems += _faults(part, span, style, partial(_is_priced, document))
    for left, right in pairwise(spans):
        problems += omission(left, right, style)
    ranges = tuple(_with_marks(span) for span in spans)
    return Match(document, ranges, tuple(dict.fromkeys(problems)), is_cut, document.standing_of(spans))


def _is_priced(document: Document, at: int, sign: str) -> bool:
    """A table prints its currency once: on a column's first row, in a heading, or in its unit line."""
    index = document.passage_at(at)
    cells, at = document.source.passages[index].cells(), at - document.starts[index]
    cell = next((each for each in cells if each.start <= at < each.end), None)
    if not cell or cell.is_label or cell.is_heading or _NO_MONEY.search(f"{cell.text} {cell.label}"):
        return False
    column = (each.text for each in cells if (each.column, each.title) == (cell.column, cell.title))
    stated = " ".join((cell.unit, *cell.headings, *column))
    return sign in re.sub("(?i)dollars|USD", "$", stated) and "%" not in "".join(cell.headings)


def _faults(part: Letters, span: Stretch, style: Style, priced: Priced | None = None) -> list[str]:
    quote = _as_cells(part, span).whole()
    return [*cut_ends(quote, span, style)] or [*differences(quote, span, style, priced)]


def _as_cells(part: Letters, span: Stretch) -> Letters:
    """A row copied from a raw CSV has a comma or semicolon at every border of the source's cells."""
    if "|" not in span.text:
        return part
    quote, text = part.whole(), part.text
    borders = [at for at in range(1, span.size) if "|" in span.gap(at)]
    if len(borders) == 1 and part.key[borders[0] - 1 : borders[0] + 1].isdigit():
        return part  # it reads as one number
    for at in reversed(borders):
        gap, end = quote.gap(at), quote.place(at)
        if not re.search("[,;]", gap):
            return part
        text = text[: end - len(gap)] + re.sub("[,;]", " | ", gap) + text[end:]
    return Letters(text)


def _with_marks(span: Stretch) -> Range:
    """Takes in the sign, currency and closing marks that belong to the first and last words."""
    head = re.search(rf"(?:[-−(]?[{CURRENCY}] ?)?[-−(“\"!]*\Z", span.before(6))
    tail = re.match(rf"(?:\)?[^\S\n]?%|[^\S\n]?[{CURRENCY}](?!\s*[\d(]))?[)\]”\"]*[.。]?", span.after(6))
    return span.start - len(head[0] if head else ""), span.end + len(tail[0] if tail else "")


def _with_ellipses(
    parts: list[Letters], document: Document, passage: int | None, most: int
) -> Iterator[Match]:
    # The longest part is the rarest, so the others are sought around it.
    pivot = max(range(len(parts)), key=lambda index: len(parts[index].key))
    for anchor in islice(document.find(parts[pivot].key, passage), most):
        spans = [anchor]
        for index in (*range(pivot + 1, len(parts)), *range(pivot - 1, -1, -1)):
            later = index > pivot
            beside = _beside(parts[index], spans[-1] if later else spans[0], document.style, later=later)
            if beside is None:
                break
            spans.insert(len(spans) if later else 0, beside)
        else:
            yield _judge(document, parts, spans)


def _beside(part: Letters, span: Stretch, style: Style, *, later: bool) -> Stretch | None:
    """The nearest match for the next part that has no problem, or else the nearest of any kind, however far."""
    reach, end = LONGEST_OMISSION + len(part.key), span.first + span.size
    if later:
        near = [*span.letters.find(part.key, end, end + reach)]
    else:
        near = [*span.letters.find(part.key, max(0, span.first - reach), span.first)][::-1]
    if not near:
        return next(span.letters.find(part.key), None) if len(part.key) >= 10 else None

    def faults(other: Stretch) -> tuple[bool, bool]:
        left, right = (span, other) if later else (other, span)
        return bool(_faults(part, other, style)), any(omission(left, right, style))

    return min(near[:8], key=faults)


def _under_headings(quote: Letters, document: Document, passage: int | None) -> Iterator[Match]:
    """A table's row, quoted after headings that stand further up."""
    key = quote.key
    if not _MAY_BE_A_ROW.search(quote.text) or not any(key[-8:] in view.key for view in document.views):
        return
    longest = bisect_left(
        range(len(key)), True, key=lambda at: any(key[at:] in v.key for v in document.views)
    )
    cuts = (at for at in range(max(1, longest), len(key) - 3) if re.search(r"[\s|…]", quote.whole().gap(at)))
    for at in islice(cuts, 8):
        gap = quote.whole().gap(at)
        place = quote.places[at] - len(re.split(r"[\s|…]", gap)[-1])
        row = Letters(quote.text[place:])
        for span in islice(document.find(row.key, passage), 20):
            starts_line = "\n" in span.gap(0) or not span.first
            if starts_line and _are_headings(quote.text[:place], document, span):
                yield _judge(document, [row], [span])


def _are_headings(words: str, document: Document, row: Stretch) -> bool:
    index = document.passage_at(row.start)
    # The passage that opens a table holds its headings in its own text.
    above = document.text[document.starts[index] : row.start]
    opening = re.match(r"(?:[^|\n]*\n){0,4}.* \| .*\n", above) if " | " in row.lines() else None
    headings = Letters(plain(f"{document.source.passages[index].context}\n{opening[0] if opening else ''}"))
    return all(
        any(not _faults(piece, span, document.style) for span in headings.find(piece.key))
        for piece in _pieces(re.compile(rf"\n|{_ELLIPSIS.pattern}"), words)
    )
