"""Collects a workbook's sheets into passages, whatever its format."""

from collections.abc import Sequence

from rebut.core.places import Cells, Label
from rebut.core.source import Passage
from rebut.corpus.readers import limits, tables
from rebut.corpus.readers.blocks import Block, pack, tidy
from rebut.corpus.readers.decimals import use_decimal_points
from rebut.corpus.readers.headings import UNIT_LINE
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.reading import Reading
from rebut.corpus.readers.sheets.sheet import Sheet
from rebut.corpus.readers.standing import marked
from rebut.corpus.readers.tables import Row

_LISTED = 5
_RULE = "a rule that may strike out cells"


class _Addresses:
    def __init__(self) -> None:
        self._first: list[str] = []
        self.count = 0

    def add(self, sheet: Sheet, cells: list[tuple[int, int]]) -> None:
        self._first += [str(sheet.place(*cell)) for cell in sorted(cells)[: _LISTED - len(self._first)]]
        self.count += len(cells)

    def __str__(self) -> str:
        more = self.count - len(self._first)
        return ", ".join(self._first) + f" and {more:,} more" * bool(more)


class Workbook:
    def __init__(self, asides: Asides) -> None:
        self._asides = asides
        self._passages: list[Passage] = []
        self._hidden: list[str] = []
        self._uncached, self._invisible = _Addresses(), _Addresses()
        self._rows = self._cells = self._size = 0

    def open(self, name: str, *, is_hidden: bool) -> Sheet | None:
        """A sheet to fill and add, unless it is to be left out."""
        if is_hidden and not self._asides.settings.include_hidden:
            self._hidden.append(f"the sheet '{tidy(name)}'")
            return None
        self._asides.where = tidy(name)
        return Sheet(name, self._asides, self._check_extent)

    def add(self, sheet: Sheet) -> None:
        rows = sheet.rows()
        remarks = list(sheet.remarks())
        if rows:
            self._add_tables(sheet, rows)
        for place, text in remarks:
            lines = marked(text, "comment").split("\n")
            self._passages += [piece.passage(place) for piece in pack([Block("prose", lines)])]
        self._passages += sheet.flow.passages(Label(sheet.name))
        limits.check_passages(len(self._passages))
        self._uncached.add(sheet, sheet.uncached)
        self._invisible.add(sheet, sheet.invisible)

    def reading(self) -> Reading:
        gaps, hidden = [], list(self._hidden)
        if self._uncached.count:
            gaps.append(f"formulas with no saved value in {self._uncached} (open the workbook and save it)")
        if self._invisible.count:
            hidden.append(f"invisible text in {self._invisible}")
        return self._asides.reading(self._passages, gaps, hidden)

    def _check_extent(self, rows: int, columns: int) -> None:
        limits.check_grid(self._rows + rows, self._cells + rows * columns, limits.MAX_WORKBOOK_CELLS)

    def _add_tables(self, sheet: Sheet, rows: list[Row]) -> None:
        self._rows += rows[-1].number
        self._cells += rows[-1].number * (1 + max(max(row.cells) for row in rows))
        self._size += sum(len(text) for row in rows for text in row.cells.values())
        limits.check_text(self._size)
        # Only numbers typed as text can hold a decimal comma; a formatted `1,234` beside them is no decimal.
        use_decimal_points(rows, infer=False)
        sheet.label_hidden(rows)
        unit: list[str] = []
        for number, table in enumerate(tables.separate(rows)):
            block = tables.table(table)
            own = [line for line in block.context if UNIT_LINE.search(line)]
            if not number:
                # A unit line above the first table is the sheet's, unless a later table has its own title.
                unit = [line for line in own if " | " not in line]
            inherited = unit if not own and len(table[0].cells) > 1 else []
            block = (tables.table(table, inherited) if inherited else block)._replace(
                positions=range(len(table))
            )
            for piece in pack([block]):
                place = _range(sheet.name, table[piece.positions[0] : piece.positions[-1] + 1])
                if sheet.may_be_struck(place.first[0], place.last[0]):
                    self._asides.where = str(place)
                    piece.context = (self._asides.unread(_RULE), *piece.context)
                self._passages.append(piece.passage(place))
            limits.check_passages(len(self._passages))


def _range(sheet: str, rows: Sequence[Row]) -> Cells:
    columns = [column for row in rows for column in row.cells]
    return Cells(sheet, (rows[0].number, min(columns)), (rows[-1].number, max(columns)))
