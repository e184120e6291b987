"""Packs a document's headings, paragraphs and tables into passages."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, NamedTuple
from unicodedata import normalize

from rebut.core.grid import Rows, extents
from rebut.core.places import Place, masked_place
from rebut.core.source import Passage
from rebut.core.standing import Span
from rebut.corpus.readers import limits
from rebut.corpus.readers.standing import extracted, live, restored, tightened
from rebut.corpus.readers.text import cut

_SHORTEST = 400
_LONGEST = 900
_WHOLE_TABLE = 1200  # a table is worth a longer passage, if that keeps it whole
_LONGEST_ROW = 4000
_LONGEST_CONTEXT = 1000
_LEAD_IN = 200  # less text than this joins the heading or table after it
_CRUMB = 8  # a page number is no passage
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_CONTROL = re.compile(
    "\x1b\\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]"
)


class Block(NamedTuple):
    kind: Literal["heading", "prose", "table"]
    lines: Sequence[str]
    context: Sequence[str] = ()
    positions: Sequence[int] = ()  # each line's number, where the place needs it
    shapes: Sequence[Rows | None] = ()  # each line's part in a table; rows alike share one object


@dataclass(slots=True)
class Piece:
    """A passage that lacks only its place."""

    lines: list[str] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    shapes: list[Rows | None] = field(default_factory=list)
    context: Sequence[str] = ()
    size: int = 0
    has_table: bool = False
    has_body: bool = False

    def passage(self, place: Place) -> Passage:
        text, standings = extracted("\n".join(self.lines) + "\n")
        tables = tuple(self._tables())
        section = [rows.section for rows in tables[:1] if rows.section not in text]
        missing = dict.fromkeys(
            live(line)[: _LONGEST_CONTEXT + 1] for line in (*self.context, *section) if line not in self.lines
        )
        context = "\n".join(filter(None, missing))
        if len(context) > _LONGEST_CONTEXT:
            context = context[:_LONGEST_CONTEXT].rsplit(" ", 1)[0] + " …"
        place = masked_place(place, live)
        return Passage(text=text, place=place, context=context, spans=standings, tables=tables)

    def _tables(self) -> Iterator[Rows]:
        first = 0
        for _, run in groupby(self.shapes, id):
            shape, *others = run
            count = 1 + len(others)
            if shape:
                width = 1 + max(line.count("|") for line in self.lines[first : first + count])
                yield replace(shape, first=first, count=count, columns=shape.columns[:width])
            first += count


def tidy(text: str) -> str:
    """One line, with single spaces, and with letters for ligatures."""
    line = " ".join(text.split())
    if not line.isascii():
        line = _LIGATURE.sub(lambda found: normalize("NFKC", found[0]), line)
    return line if line.isprintable() else tightened(_CONTROL.sub("", line).strip())


def pack(blocks: Iterable[Block]) -> list[Piece]:
    """No piece holds rows of two tables, so its context is never that of other rows."""
    pieces: list[Piece] = []
    for block in blocks:
        for number, (lines, positions, shapes) in enumerate(_parts(block)):
            size = sum(map(len, lines)) + len(lines)
            if not pieces or number or _is_full(pieces[-1], block, size):
                pieces.append(Piece(context=block.context))
                limits.check_passages(len(pieces))
            piece = pieces[-1]
            if block.kind == "table":
                piece.context, piece.has_table = block.context, True
            piece.has_body |= block.kind != "heading"
            piece.lines += lines
            piece.positions += positions
            piece.shapes += shapes or [None] * len(lines)
            piece.size += size
    return pieces


def located(pieces: Iterable[Piece], locate: Callable[[int, int], Place]) -> tuple[Passage, ...]:
    return tuple(piece.passage(locate(piece.positions[0], piece.positions[-1])) for piece in pieces)


def _is_full(piece: Piece, block: Block, size: int) -> bool:
    if block.kind == "prose":
        if size < _CRUMB:
            return piece.size > _WHOLE_TABLE
        if piece.has_table:
            return piece.size + size > _LONGEST or size > _LEAD_IN
        return piece.size + size > (_LONGEST if piece.size >= _LEAD_IN else _WHOLE_TABLE)
    if block.kind == "heading":
        return piece.has_table or piece.size >= (_LEAD_IN if piece.has_body else _SHORTEST)
    return piece.has_table or (piece.size >= _LEAD_IN and piece.size + size > _LONGEST)


def _parts(block: Block) -> Iterator[tuple[Sequence[str], Sequence[int], Sequence[Rows | None]]]:
    """The block whole, or else cut between lines into parts of about one size."""
    is_table = block.kind == "table"
    left = sum(map(len, block.lines)) + len(block.lines)
    if 0 < left < _LONGEST:
        yield block.lines, block.positions, block.shapes
        return
    aim = left if is_table and left <= _WHOLE_TABLE else left / (left // _LONGEST + 1)
    longest = max(aim, _LONGEST)
    lines: list[str] = []
    positions: list[int] = []
    shapes: list[Rows | None] = []
    size = 0
    for index, whole in enumerate(block.lines):
        fits = len(whole) < (_LONGEST_ROW if is_table else _LONGEST)
        own = block.shapes[index] if block.shapes else None
        for line, shape in ((whole, own),) if fits else _cut(whole, own):
            is_due = size >= aim or (size + len(line) >= longest and size >= _LEAD_IN)
            # A label such as "Current assets:" stays with the rows under it.
            if is_due and left >= _LEAD_IN / 2 and not (lines[-1].endswith(":") and size < _WHOLE_TABLE):
                yield lines, positions, shapes
                lines, positions, shapes, size = [], [], [], 0
            lines.append(line)
            shapes.append(shape)
            positions += block.positions[index : index + 1]
            size += len(line) + 1
            left -= len(line) + 1
    if lines:
        yield lines, positions, shapes


def _cut(line: str, shape: Rows | None) -> Iterator[tuple[str, Rows | None]]:
    """A long line in parts. Those of a row keep its label, and their own columns' headings."""
    text, standings = extracted(line)
    label = text[slice(*extents(text, shape.borders)[0])][:_LEAD_IN] if shape else ""
    start = column = passed = 0
    near: list[Span] = []
    for part in cut(text):
        own = shape
        if shape and start:
            # `extents` takes a leading bar for the row's edge.
            column += shape.borders == "markdown" and part.startswith("|")
            own = replace(shape, columns=shape.columns[column : column + len(part)], rest_of=(column, label))
        reached = bisect_left(standings, (start + len(part),))
        near = [span for span in (*near, *standings[passed:reached]) if span.end > start]
        yield restored(part.rstrip(), near, start), own
        start, passed = start + len(part), reached
        column += len(extents(part, shape.borders)) - 1 if shape else 0
