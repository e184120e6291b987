"""Tells a sheet's tables apart, and turns their rows into lines."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from rebut.corpus.readers import headings, limits
from rebut.corpus.readers.blocks import Block
from rebut.corpus.readers.headings import FIGURE, HEADING_ROWS, TITLE_ROWS, Row, is_data, is_figure, is_period

__all__ = ["Cell", "Row", "align", "joined", "separate", "table"]

_SAMPLE = 500
_NOTHING = {"-", "–", "—", "n/a", "N/A", "nm", "NM"}
_LONE_BAR = re.compile(r"(?<![!-~])\|(?![!-~])")


class Cell(NamedTuple):
    """Of a table whose cells may be merged."""

    column: int
    width: int
    text: str


def table(rows: Sequence[Row], title: Sequence[str] = ()) -> Block:
    """One line for each row. `title` is the lines above the table, where its name and unit stand."""
    columns = sorted({column for row in rows for column in row.cells})
    limits.check_grid(len(rows), len(rows) * len(columns), limits.MAX_CELLS)
    head = headings.head_size(rows)
    levels = headings.spread(rows, head, columns)
    shapes = list(headings.shapes(rows, columns, levels, title))
    lines: list[str] = []
    for index, level in enumerate(levels):
        cells = rows[index].cells
        # What stands over all the columns is said once.
        if len(cells) == 1 and len(level) in (0, max(2, len(columns) - 1)):
            shapes[index] = None
            lines += cells.values()
        else:
            lines.append(_line(level, columns))
    # A cell that is merged across columns holds for each that has a heading of its own.
    headed = [columns[0], *sorted(set(rows[head - 1].cells) - {columns[0]})] if head else columns[:1]
    lines += [
        _line(headings.covered(row, headed) if row.widths else row.cells, columns) for row in rows[head:]
    ]
    return Block("table", lines, (*title, *lines[:head]), [row.number for row in rows], shapes)


def separate(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """A sheet's tables: those under one another, and those side by side."""
    for band in _bands(rows):
        edges = list(_edges(band))
        if not edges:
            yield band
            continue
        for left, right in pairwise([0, *edges, sys.maxsize]):
            parts = (
                row._replace(cells={at: text for at, text in row.cells.items() if left <= at < right})
                for row in band
            )
            yield from _bands([row for row in parts if row.cells])


def _edges(rows: Sequence[Row]) -> Iterator[int]:
    """Where a table begins beside another: after an empty column, with labels of its own."""
    columns = sorted({column for row in rows if len(row.cells) > 1 for column in row.cells})
    starts = [index for index in range(2, len(columns)) if columns[index] > columns[index - 1] + 1]
    if not starts:
        return
    held: dict[int, list[str]] = {column: [] for column in columns}
    for row in rows[:_SAMPLE]:
        for column, text in row.cells.items():
            held.get(column, []).append(text)
    last = 0
    for start in starts:
        labels = held[columns[start]]
        # A spacer in one table has figures after it, or a last column of notes.
        has_labels = len(labels) > 1 and not any(map(is_figure, labels)) and not set(labels[1:]) <= _NOTHING
        beside = held[columns[start + 1]] if columns[start] + 1 in held else []
        if start - last > 1 and has_labels and len(beside) > 1:
            yield columns[start]
            last = start


def _bands(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """An empty row ends a table only if new column headings follow."""
    start, has_body, has_figures = 0, False, False
    for index, row in enumerate(rows):
        follows_gap = index and row.number > rows[index - 1].number + 1
        if follows_gap and has_body and _opens(rows[index : index + TITLE_ROWS], has_figures):
            yield rows[start:index]
            start, has_body, has_figures = index, False, False
        has_figures = has_figures or is_data(row)
        has_body = has_body or (index > start and len(row.cells) > 1 and len(rows[index - 1].cells) > 1)
        has_body = has_body or has_figures
    if rows:
        yield rows[start:]


def align(rows: Sequence[Sequence[Cell]]) -> list[Row]:
    """Filings set `$`, digits and `)` in cells of their own, under one merged heading."""
    whole = [cells for row in rows if (cells := _join_signs([cell for cell in row if cell.text]))]
    users: dict[int, set[int]] = {}
    reach: dict[int, int] = {}
    for number, row in enumerate(whole):
        for cell in row:
            users.setdefault(cell.column, set()).add(number)
            reach[cell.column] = max(reach.get(cell.column, 0), cell.column + cell.width)
    home = {column: column for column in users}
    for left, right in pairwise(sorted(users)):
        if reach[home[left]] > right and users[home[left]].isdisjoint(users[right]) and home[left]:
            home[right] = home[left]
            users[home[left]] |= users[right]
    return [
        Row(
            number,
            {home[cell.column]: cell.text for cell in row},
            {
                home[cell.column]: cell.column + cell.width - home[cell.column]
                for cell in row
                if cell.width > 1
            },
        )
        for number, row in enumerate(whole)
    ]


def _join_signs(cells: list[Cell]) -> list[Cell]:
    whole: list[Cell] = []
    for cell in cells:
        last = whole[-1] if whole else None
        if last and (
            (
                not last.text.strip("$€£¥₹( ")
                and (FIGURE.fullmatch(cell.text) or cell.text.isdigit() or cell.text in "—–")
            )
            or (not cell.text.strip(")% ") and FIGURE.fullmatch(last.text))
        ):
            whole[-1] = Cell(last.column, cell.column + cell.width - last.column, last.text + cell.text)
        else:
            whole.append(cell)
    return whole


def _line(cells: Mapping[int, str], columns: list[int]) -> str:
    return joined([cells.get(column, "") for column in columns[: bisect_right(columns, max(cells))]])


def joined(texts: Sequence[str]) -> str:
    """A row's line. A bar in a cell must not pass for a border."""
    line = " | ".join(texts)
    if line.count("|") >= len(texts):
        line = " | ".join(_LONE_BAR.sub(r"\\|", text) for text in texts)
    return line.strip().replace("\n", " ")


def _opens(rows: Sequence[Row], after_figures: bool) -> bool:
    first = next((index for index, row in enumerate(rows) if len(row.cells) > 1 or is_period(row)), None)
    if first is None or is_data(rows[first]):
        return False
    below = rows[first + 1 : first + 1 + HEADING_ROWS]
    # Among rows of words alone, only a title tells a heading from one more row.
    return bool(below) and (first > 0 or after_figures)
