"""Cuts from a document what the tracer reads: live words, their cells, and what states their scale."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from rebut.audit.claims.labels import words_of
from rebut.audit.quotes.document import Document
from rebut.audit.types import Excerpt
from rebut.core.grid import Cell
from rebut.core.places import passage_id

_BEFORE = 4000
_LONGEST = 50_000
_MOST_PASSAGES = 20  # read for one figure of a verdict
_REST_OF_ROW = re.compile(r"(?:[^\w\n]|\d){0,200}$", re.M)


def excerpt(document: Document, start: int, end: int) -> Excerpt:
    """A quote that touches a row stands for all of the row."""
    end = min(end, start + _LONGEST)
    rest = _REST_OF_ROW.match(document.text, end)
    end, stop = (rest.end(), "") if rest else (end, ".")  # a figure that ends a line may be a table's
    first, source = document.passage_at(start), document.source
    table = [
        cell for index in range(first, document.passage_at(end - 1) + 1) for cell in _cells(document, index)
    ]
    rows = {cell.row for cell in table if cell.start < end and start < cell.end}
    cells = [cell for cell in table if cell.row in rows]
    edges = [start, *(edge for cell in cells for edge in (cell.start, cell.end)), end]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return Excerpt(
        text=document.unstruck(start, end),
        before=document.unstruck(max(0, start - _BEFORE), start),
        context=source.passages[first].context,
        unit_line=document.unit_line_before(start),
        passage=passage_id(source.id, first),
        prose="\n".join(document.unstruck(*gap) for gap in gaps if gap[0] < gap[1]) + stop,
        cells=tuple(cells),
        table=tuple(table),
        decimal_comma=document.style.decimal_comma,
        code=document.style.code,
        document=document.text,
    )


def _cells(document: Document, index: int) -> Iterator[Cell]:
    """With the document's offsets and their live text. Rows are numbered apart from other passages'."""
    offset = document.starts[index]
    for cell in document.source.passages[index].cells():
        start, end = offset + cell.start, offset + cell.end
        yield cell._replace(start=start, end=end, row=offset + cell.row, text=document.unstruck(start, end))


class Passages:
    """Finds the passages that may hold a figure, and share the most words with its sentence."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._read: dict[tuple[Document, int], Excerpt] = {}

    @cached_property
    def _places(self) -> dict[str, list[tuple[Document, int]]]:
        places: dict[str, list[tuple[Document, int]]] = {}
        for document in self._documents:
            for index, passage in enumerate(document.source.passages):
                numbers = re.findall(r"[1-9]\d*", re.sub(r"(?<=\d)[.,](?=\d)", "", passage.text))
                leads = {f"#{number[:size]}" for number in numbers for size in (1, 2, 3)}
                for word in leads | words_of.__wrapped__(f"{passage.context} {passage.text}"):
                    places.setdefault(word, []).append((document, index))
        return places

    def likeliest(self, words: frozenset[str], digits: str) -> list[Excerpt]:
        lead = int(digits[:3] or 0)
        rounded = (lead, lead - 1 or 9, digits[:3].rstrip("0"))
        holders = {place for each in rounded for place in self._places.get(f"#{each}", ())}
        scores: dict[tuple[Document, int], float] = defaultdict(float)
        for word in sorted(words):
            for place in self._places.get(word, ()):
                scores[place] += len(self._places[word]) ** -0.25
        best = sorted(filter(holders.__contains__, scores), key=lambda place: -scores[place])[:_MOST_PASSAGES]
        for document, index in set(best) - set(self._read):
            self._read[document, index] = excerpt(document, *document.extent(index))
        return [self._read[place] for place in best]
