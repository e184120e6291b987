"""Collects one sheet's cells as its author sees them, whatever the workbook's format."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rebut.core.places import Cells
from rebut.corpus.readers import limits, symbols
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.numbers import is_blanked, shown
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.looks import Look, box, with_symbols_named, without, written
from rebut.corpus.readers.standing import live
from rebut.corpus.readers.tables import Row

LAST_COLUMN = 16_383
_COLOURED = re.compile(r"\[(?:Black|Blue|Cyan|Green|Magenta|Red|Yellow|Color ?\d+)\]", re.IGNORECASE)
_PAGE_COUNT = re.compile(r"(?i)\W*(?:page)?\W*(?:of)?\W*")  # what is left of one without its numbers
_QUOTED = 80
_NO_WIDTHS: dict[int, int] = {}


@dataclass(frozen=True)
class Style:
    code: str = ""  # the number format
    look: Look = field(default_factory=Look)
    is_box: bool = False  # TRUE and FALSE show as a check box

    @cached_property
    def is_plain(self) -> bool:
        """As most cells are, whose text then needs no second look."""
        look = self.look
        return not (look.struck or look.position or look.is_invisible or symbols.is_symbolic(look.font))


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int


Runs = list[tuple[str, Look | None]]  # rich text; a run with no look has its cell's
PLAIN = Style()
EVERYWHERE = Area(0, 0, limits.MAX_ROWS, LAST_COLUMN)


class Sheet:
    """Rows count from 1 and columns from 0."""

    def __init__(self, name: str, asides: Asides, check_extent: Callable[[int, int], None]) -> None:
        self.name, self.asides = tidy(name), asides
        self.flow = Flow()  # all that is not in a cell
        self.merged: list[Area] = []
        self.painted: list[Area] = []  # where a rule or a table's style may change the colours
        self.hidden_rows: set[int] = set()
        self.comments: dict[tuple[int, int], list[str]] = {}
        self.uncached: list[tuple[int, int]] = []  # formulas with no saved value
        self.invisible: list[tuple[int, int]] = []  # cells with text that was left out
        self._include_hidden, self._check_extent = asides.settings.include_hidden, check_extent
        self._cells: dict[int, dict[int, str]] = {}
        self._pale: dict[tuple[int, int], str] = {}  # the whole text, where some has the colour of its fill
        self._boxes: list[tuple[int, int, str]] = []
        self._margins: set[str] = set()
        self._ruled_top, self._ruled_bottom = limits.MAX_ROWS + 1, 0  # of the rules that strike out
        self._hidden_columns = 0  # a bit for each
        self._height = self._width = self._size = 0

    def put(self, row: int, column: int, value: object, style: Style = PLAIN) -> None:
        if style.code and is_blanked(value, style.code) and self._hides(row, column):
            return None
        if style.is_box and isinstance(value, bool):
            value = box(value)
        if not isinstance(value, list):
            text = shown(value, style.code)
            if style.is_plain:
                return self._store(row, column, text)
            value = [(text, None)]
        runs = [(text, own._replace(fill=style.look.fill) if own else style.look) for text, own in value]
        large = without(runs, lambda look: look.is_concealed)
        runs = large if large != runs and self._hides(row, column) else runs
        seen = without(runs, lambda look: look.is_invisible)
        if seen != runs and not (self._include_hidden or _COLOURED.search(style.code)):
            self._pale[row, column] = self._counted(row, column, tidy(written(runs)))
            runs = seen
        return self._store(row, column, tidy(written(runs)))

    def strike_by_rule(self, areas: Iterable[Area]) -> None:
        """Conditional formatting is not worked out, so all that is known is where it could strike."""
        for area in areas:
            self._ruled_top = min(self._ruled_top, area.top)
            self._ruled_bottom = max(self._ruled_bottom, area.bottom)

    def may_be_struck(self, top: int, bottom: int) -> bool:
        return top <= self._ruled_bottom and self._ruled_top <= bottom

    def hide_columns(self, first: int, last: int) -> None:
        if 0 <= first <= (last := min(last, LAST_COLUMN)):
            self._hidden_columns |= (2 << last) - (1 << first)

    def box(self, row: int, column: int, text: str) -> None:
        """A check box with its label, which lies over the cell."""
        self._boxes.append((row, column, tidy(text)))

    def comment(self, row: int, column: int, text: str | Runs) -> None:
        words = text if isinstance(text, str) else written((part, own or Look()) for part, own in text)
        if line := tidy(words):
            self.comments.setdefault((row, column), []).append(line)

    def margin(self, words: str, *, is_shown: bool = True) -> None:
        """A header or footer without its fields, such as `Unaudited draft`."""
        if words in self._margins or _PAGE_COUNT.fullmatch(words):
            return
        if is_shown or not self.asides.hides("a header or footer that no page shows"):
            self._margins.add(words)
            self.flow.paragraph(words)

    def skip(self, what: str) -> None:
        self.flow.paragraph(self.asides.unread(what))

    def place(self, row: int, column: int) -> Cells:
        return Cells(self.name, (row, column), (row, column))

    def rows(self) -> list[Row]:
        """Once, when the whole sheet has been put."""
        painted = set(self._within(self.painted, self._pale))
        for (row, column), text in self._pale.items():
            if (row, column) in painted or not self._hides(row, column):
                self._store(row, column, text)
        widths = self._merge()
        for row, column, text in self._boxes:
            self._store(row, column, f"{text} {self._cells.get(row, {}).get(column, '')}".strip())
        return [
            Row(row, dict(sorted(cells.items())), widths.get(row, _NO_WIDTHS))
            for row, cells in sorted(self._cells.items())
            if cells
        ]

    def label_hidden(self, rows: list[Row]) -> None:
        """A column's label stands on its heading, which each passage repeats."""
        above = Row(-1, {})
        columns = {at for at in range(self._hidden_columns.bit_length()) if self._hidden_columns >> at & 1}
        for row in rows:
            for column in columns.intersection(row.cells):
                if above.number + 1 < row.number or column not in above.cells:
                    row.cells[column] = f"[hidden column] {row.cells[column]}"
            if row.number in self.hidden_rows:
                row.cells[min(row.cells)] = f"[hidden row] {row.cells[min(row.cells)]}"
            above = row

    def remarks(self) -> Iterator[tuple[Cells, str]]:
        """Each comment, with its row's label, since an address means nothing beside the table's text."""
        for (row, column), lines in sorted(self.comments.items()):
            cells = self._cells.get(row) or {column: ""}
            about = ": ".join(
                filter(None, (live(cells.get(at, ""))[:_QUOTED] for at in sorted({min(cells), column})))
            )
            place = self.place(row, column)
            yield place, f"Comment on {place}{about and f' ({about})'}:\n" + "\n".join(lines)

    def _merge(self) -> dict[int, dict[int, int]]:
        widths: dict[int, dict[int, int]] = {}
        spots = ((row, column) for row, cells in self._cells.items() for column in cells)
        corners = {area[:2] for area in self.merged}
        texts = {self._cells.get(row, {}).get(column) for row, column in corners}
        for row, column in set(self._within(self.merged, spots)) - corners:  # covered, so never shown
            if self._cells[row][column] in texts or self._hides(row, column):
                del self._cells[row][column]
        numbers = sorted(row for row, cells in self._cells.items() if cells)
        for top, left, bottom, right in self.merged:
            if text := self._cells.get(top, {}).get(left):
                for row in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                    if left not in self._cells[row]:
                        self._store(row, left, text)
                    if right > left:
                        widths.setdefault(row, {})[left] = min(right + 1, self._width) - left
        return widths

    def _within(self, areas: list[Area], spots: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        columns: dict[int, list[int]] = {}
        for row, column in sorted(spots) if areas else ():
            columns.setdefault(row, []).append(column)
        numbers, steps = sorted(columns), 0
        for top, left, bottom, right in areas:
            for row in numbers[bisect_left(numbers, top) : bisect_right(numbers, bottom)]:
                inside = columns[row][bisect_left(columns[row], left) : bisect_right(columns[row], right)]
                steps += len(inside) or 1
                limits.check(steps, limits.MAX_WORKBOOK_CELLS, "cells in merged or ruled ranges")
                yield from ((row, column) for column in inside)

    def _hides(self, row: int, column: int) -> bool:
        if not self._include_hidden:
            self._counted(row, column, "")
            self.invisible.append((row, column))
        return not self._include_hidden

    def _store(self, row: int, column: int, text: str) -> None:
        if text:
            text = with_symbols_named(text, self.asides)
            self._cells.setdefault(row, {})[column] = self._counted(row, column, text)

    def _counted(self, row: int, column: int, text: str) -> str:
        if row > self._height or column >= self._width:
            self._height, self._width = max(self._height, row), max(self._width, column + 1)
            self._check_extent(self._height, self._width)
        self._size += len(text)  # a string is stored once, and copied for each cell that uses it
        limits.check_text(self._size)
        return text
