"""Reads CSV and TSV, as spreadsheets in any locale save them."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from rebut.evidence.readers import limits, tables
from rebut.evidence.readers.blocks import Reading, by_lines, pack, tidy
from rebut.evidence.readers.tables import Row
from rebut.evidence.readers.text import is_template

_DELIMITERS = "\t;,|"  # on a tie the first wins: `a;1,5` has two fields either way
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*(?=\n)', re.IGNORECASE)
_NUMBER = re.compile(r"([-−+($€£ ]*)(\d(?:[\d.,' ’]*\d)?)([%)$€£ -]*(?:[A-Z]{3}|kr|zł)?)")
_COMMA_STYLE = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ’]\d{3})+)(?:,\d+)?")
_POINT_STYLE = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[,' ’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?")


def read(text: str) -> Reading | None:
    if is_template(text):
        return None
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    try:
        rows = _rows(text, declared[1] if declared else max(_DELIMITERS, key=lambda mark: _fit(text, mark)))
    except (csv.Error, ValueError):
        return None
    _use_decimal_points(rows)
    return Reading(by_lines(pack(tables.table(table) for table in tables.separate(rows))))


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows this delimiter cuts into the same number of fields."""
    sample = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(sample, 200) if len(row) > 1)
    return max(widths.values(), default=0)


def _rows(text: str, delimiter: str) -> list[Row]:
    # Strict, or an unclosed quote would swallow the rows after it.
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line, width = [], 1, 0
    for fields in reader:
        if cells := {column: cell for column, field in enumerate(fields) if (cell := tidy(field))}:
            width = max(width, max(cells) + 1)
            rows.append(Row(line, cells))
            limits.check_cells(len(rows) * width)
        line = reader.line_num + 1
    return rows


def _use_decimal_points(rows: list[Row]) -> None:
    """`1,234` and `1.234` change only where other numbers show which mark is the decimal one."""
    numbers = [
        (row, column, found)
        for row in rows
        for column, text in row.cells.items()
        if ("," in text or "." in text) and (found := _NUMBER.fullmatch(text))
    ]
    commas, points, lists = set(), set(), set()
    for _, column, found in numbers:
        as_comma, as_point = _COMMA_STYLE.fullmatch(found[2]), _POINT_STYLE.fullmatch(found[2])
        if as_comma and not as_point and "," in found[2]:
            commas.add(column)
        elif as_point and not as_comma:
            points.add(column)
        elif not as_comma and found[2].count(",") > 1:
            lists.add(column)
    commas -= lists
    for row, column, found in numbers if commas else ():
        digits = found[2]
        if column in lists or not _COMMA_STYLE.fullmatch(digits):
            continue
        is_settled = column not in points and (column in commas or ("," in digits and not points))
        if is_settled or ("," in digits and not _POINT_STYLE.fullmatch(digits)):
            row.cells[column] = found[1] + re.sub(r"[.' ’]", "", digits).replace(",", ".") + found[3]
