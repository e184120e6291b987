"""A source as one running text, with variants that omit what a quote may fairly skip, such as page numbers."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from rebut.audit.quotes.letters import SKIPPED, Letters, Stretch, key_of, plain
from rebut.audit.quotes.marks import Style
from rebut.core import standing
from rebut.core.printed import spliced
from rebut.core.source import Source

Range = tuple[int, int]

_DIFF_NAME = re.compile(r"\.(diff|patch)$", re.I)
_CODE_NAME = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|java|kts?|scala|swift|[ch](pp|xx)?|cc|cs|rb|php|pl|lua|r|jl|dart|exs?|hs|ml"
    r"|zig|sol|sql|(ba|z)?sh|ps1|tf|vue|svelte)( \(at \w+\))?$",
    re.I,
)
_SETTINGS_NAME = re.compile(r"(\.(json|ya?ml|toml|ini|cfg|conf|proto|css)|(Docker|Make)file)$", re.I)
_HUNK = re.compile(r"^@@ -\d+(,\d+)? \+\d+(,\d+)? @@", re.M)
_ASIDES = re.compile(
    r"(?:(?=[(\[¹²³⁴-⁹<])|^)(?:"  # spares most letters the tests below
    r"(?<=\])\([^\s()]{1,500}\)"  # a Markdown link's address
    r"|(?<=[^\W\d]{2})(?:\(\d\))+|(?:(?<=[^\s\[])|(?<=\S ))\[\^?\d{1,3}\]"  # footnote marks
    r"|(?:(?<=[^\W\d]{3})|(?<=[\d.,]\d)(?<!\b10))[¹²³⁴-⁹]+"  # raised ones, which are not powers
    r"|^[ \t]*>(?: ?>)*(?= (?!\d)|$)"  # a block quote's margin
    r"|</?(?:b|i|u|em|strong|br|sup|sub) ?/?>)",
    re.M,
)
_PAGE_NUMBER = re.compile(
    r"[-— ]*(?:[a-z]-)?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:/|of) ?\d{1,4})?[-— ]*"
    r"|(?:.{0,70}\W)?(?:page|seite|página|pagina) \d{1,4}(?: ?(?:/|of|von|de|sur|di) ?\d{1,4})?(?: ?[|·•-].{0,70})?",
    re.I,
)
_AMOUNT = re.compile(r"\d[.,]\d|\d ?%|[$€£¥] ?\d")
# A line of its own, as prose may say "in thousands of towns".
_UNIT_LINE = re.compile(
    r"^[ \t\f]*(?:\(.{0,100}?|(?:dollars|amounts|figures) .{0,30}?)\bin (?:thousands|millions|billions)\b.{0,60}",
    re.I | re.M,
)
_MARGIN_LINES = 4


class Document:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.starts: list[int] = []
        self._page_starts = [0]
        self._spans: list[standing.Span] = []
        pieces, size = [], 0
        for number, passage in enumerate(source.passages):
            if number and passage.page != source.passages[number - 1].page:
                pieces.append("" if source.passages[number - 1].text.endswith("\n") else "\n")
                size += len(pieces[-1])
                self._page_starts.append(size)
            self.starts.append(size)
            self._spans += [
                standing.Span(size + start, size + end, kind) for start, end, kind in passage.spans
            ]
            pieces.append(passage.text)
            size += len(passage.text)
        self.text = "".join(pieces)
        self._is_diff = bool(
            source.kind == "diff" or _DIFF_NAME.search(source.name) or _HUNK.search(self.text)
        )

    @cached_property
    def style(self) -> Style:
        commas, points = (
            len(re.findall(rf"{mark}(?<=\d.)\d\d?\b(?![.,]\d)", self.text)) for mark in (",", r"\.")
        )
        return Style(
            self._is_diff or bool(_CODE_NAME.search(self.source.name)), commas > points, self._is_diff
        )

    @property
    def has_names(self) -> bool:
        """Whether one word of it may be an identifier."""
        return self.style.code or bool(_SETTINGS_NAME.search(self.source.name))

    def unit_line_before(self, place: int) -> str:
        """Notes to accounts state their scale once, and then write "$1,452" for pages."""
        count = bisect_left(self._unit_lines, (place, ""))
        return self._unit_lines[count - 1][1] if count else ""

    @cached_property
    def _unit_lines(self) -> list[tuple[int, str]]:
        return [(match.start(), match[0]) for match in _UNIT_LINE.finditer(self.text)]

    @cached_property
    def views(self) -> list[Letters]:
        """Variants of the text. What each omits is replaced by spaces, so an offset means the same in all."""
        whole = Letters(plain(self.text))
        text = whole.text
        if self._is_diff:
            clutter = [f"^{side}.*" for side in ("-", r"\+", "@@")]
            views = [whole, *(whole.blanked(_ranges(re.compile(each, re.M), text)) for each in clutter)]
        elif self.style.code:
            views = [whole]
        else:
            breaks = sorted({*self._page_starts, *(end for _, end in _ranges(re.compile("\f"), text))})
            running = whole.blanked(_furniture(text, breaks))
            views = [running, running.blanked(_ranges(_ASIDES, running.text)), whole]
        for kinds in (("struck",), ("struck", "removed", "comment")):
            if not self._is_diff and (ranges := [span[:2] for span in self._spans if span.standing in kinds]):
                views = [
                    *(view.blanked(ranges, SKIPPED) for view in views if SKIPPED not in view.text),
                    *views,
                ]
        return list({view.text: view for view in views}.values())

    def spans_in(self, start: int, end: int) -> list[standing.Span]:
        """Cut to that range."""
        first = bisect_left(self._spans, (self.starts[self.passage_at(max(start, 0))],))
        near = self._spans[first : bisect_left(self._spans, (end,))]
        return [
            standing.Span(max(s.start, start), min(s.end, end), s.standing) for s in near if s.end > start
        ]

    def standing_of(self, found: Iterable[Stretch]) -> standing.Standing:
        """The gravest of its letters'. Words that a view skips are not among them."""
        return standing.gravest(
            span.standing
            for part in found
            for span in self.spans_in(part.start, part.end)
            if bisect_left(part.letters.places, span.start) < bisect_left(part.letters.places, span.end)
        )

    def standing_between(self, start: int, end: int) -> standing.Standing:
        """Live if any of its words are, since only those are read."""
        spans = self.spans_in(start, end)
        if key_of(_without(self.text[start:end], start, spans)):
            return "live"
        kinds = {span.standing for span in spans}
        return standing.gravest(kinds - {"struck"} if key_of(self.unstruck(start, end)) else kinds)

    def unstruck(self, start: int, end: int) -> str:
        struck = [span for span in self.spans_in(start, end) if span.standing == "struck"]
        return _without(self.text[start:end], start, struck)

    def passage_at(self, place: int) -> int:
        """Counted from 0."""
        return bisect_right(self.starts, place) - 1

    def extent(self, index: int) -> Range:
        return self.starts[index], self.starts[index] + len(self.source.passages[index].text)

    def find(self, key: str, passage: int | None = None) -> Iterator[Stretch]:
        """With a `passage`, counted from 0, only what touches it."""
        for view in self.views:
            if passage is None:
                yield from view.find(key)
            else:
                first, last = (bisect_left(view.places, place) for place in self.extent(passage))
                yield from view.find(key, max(0, first - len(key) + 1), last + len(key) - 1)


def _without(text: str, offset: int, spans: Iterable[standing.Span]) -> str:
    return spliced(text, ((start - offset, end - offset, "") for start, end, _ in spans))


def _ranges(pattern: re.Pattern[str], text: str) -> list[Range]:
    return [found.span() for found in pattern.finditer(text)]


def _furniture(text: str, breaks: list[int]) -> Iterator[Range]:
    """Page numbers, and lines that recur at the top or foot of pages, each with its line end."""
    if len(breaks) < 2:
        return
    line = re.compile(r"\S.*\s*")
    pages = [list(line.finditer(text, start, end)) for start, end in pairwise([*breaks, len(text)])]
    for margins in ([page[:_MARGIN_LINES] for page in pages], [page[::-1][:_MARGIN_LINES] for page in pages]):
        seen = Counter(shape for margin in margins for shape in {_shape(found[0]) for found in margin})
        for margin in margins:
            numbered = False
            for found in margin:
                words = found[0].strip()
                if not numbered and _PAGE_NUMBER.fullmatch(words):
                    numbered = True
                elif seen[_shape(words)] < 2 or _AMOUNT.search(words) or not any(map(str.isalpha, words)):
                    break
                yield found.span()


def _shape(line: str) -> str:
    return re.sub(r"\d+", "0", " ".join(line.split()))
