"""Reads CSV and TSV, as spreadsheets in any locale save them."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from rebut.core.places import Lines
from rebut.corpus.readers import limits, tables
from rebut.corpus.readers.blocks import located, pack, tidy
from rebut.corpus.readers.decimals import use_decimal_points
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.tables import Row

_DELIMITERS = "\t;,|"  # on a tie the first wins: `a;1,5` has two fields either way
_TEMPLATE = re.compile(r"^[ \t]*(?:\{%|<%|<\?php|\{\{#)", re.MULTILINE)  # a cell may well hold {{name}}
_DECLARED = re.compile(r'"?sep=(.)"?[;,\t]*(?=\n)', re.IGNORECASE)


def read(text: str, settings: Settings) -> Reading | None:
    if _TEMPLATE.search(text):
        return None
    try:
        rows = _rows(*separated(text))
    except (csv.Error, ValueError):
        return None
    use_decimal_points(rows, infer=True)
    return Reading(located(pack(map(tables.table, tables.separate(rows))), Lines))


def separated(text: str) -> tuple[str, str]:
    """The text without any `sep=` declaration, and its delimiter."""
    if declared := _DECLARED.match(text):
        return text[declared.end() :], declared[1]
    return text, max(_DELIMITERS, key=lambda mark: _fit(text, mark))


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
        limits.check(len(fields), limits.MAX_CELLS, "cells")
        if cells := {column: cell for column, field in enumerate(fields) if (cell := tidy(field))}:
            width = max(width, max(cells) + 1)
            rows.append(Row(line, cells))
            limits.check_grid(len(rows), len(rows) * width, limits.MAX_CELLS)
        line = reader.line_num + 1
    return rows
