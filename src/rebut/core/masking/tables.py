"""Finds secrets in a table, by the heading above or beside them."""

import re
from collections.abc import Iterator

from rebut.core.masking.values import NAME_END, Says, Span, is_secret, says

_TABLE = re.compile(r"^[^\n|]*+\|.*(?:\n[^\n|]*+\|.*)*", re.MULTILINE)
_CELL = re.compile(r"(?:^|(?<=\|))[ ]*+((?:[^|]|(?<! )\|(?! ))*)")


def in_tables(text: str) -> Iterator[Span]:
    """The column under a heading such as `Password`, or the one cell after it. Readers put ` | ` between cells."""
    for table in _TABLE.finditer(text) if " | " in text else ():
        if NAME_END.search(table[0].lower()):
            yield from ((table.start() + start, table.start() + end) for start, end in _in_table(table[0]))


def _in_table(table: str) -> Iterator[Span]:
    columns: dict[int, Says] = {}  # what the headings say of each column
    for number, row in enumerate(re.finditer(r".+", table)):
        cells = list(_CELL.finditer(row[0].strip("\r")))
        values = [cell[1].rstrip() for cell in cells]
        named = {n: said for n, value in enumerate(values) if (said := _heading(value))}
        filled = [n for n, value in enumerate(values) if value]
        is_pair = len(filled) == 2 and filled[0] in named
        beside = {filled[1]: min(named[filled[0]], Says.MAYBE)} if is_pair else {}
        for index, said in (beside | columns).items():
            if index < len(cells) and index not in named and is_secret(values[index], said):
                start = row.start() + cells[index].start(1)
                yield start, start + len(values[index])
        if named and not columns and not (is_pair and number):  # below the first row, a heading is less sure
            columns = {n: min(said, Says.MAYBE) if number else said for n, said in named.items()}


def _heading(cell: str) -> Says:
    is_name = re.fullmatch(r"[A-Za-z_]{2,30}(?: [A-Za-z]{2,12})?:?", cell)
    said = says(cell) if is_name and cell.lower() != "trade secret" else Says.NOTHING
    return said if said > Says.KEY else Says.NOTHING
