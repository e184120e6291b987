"""The structure of a passage's tables. Only what rows share is stored, since a sheet may have a million."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rebut.core.standing import Span

Borders = Literal["bars", "markdown", "colon"]
# A bar that is no border has a backslash before it.
_BORDERS = {
    "bars": re.compile(r"(?<![^ ])\|(?![^ ])"),
    "markdown": re.compile(r"(?<!\\)\|"),
    "colon": re.compile(r":(?= )"),
}
_MARKDOWN_MARGIN = re.compile(r"[ \t>]*\|?")
_UNIT = re.compile(
    r"[$€£¥₹%]|\b(?:USD|EUR|GBP|CHF|JPY|(?i:thousands?|millions?|billions?|percent(?:age)?|per share))\b"
    r"|\b000s?\b|(?<=\()(?:in )?(?:[kMG]?Wh?|k?g|k?m|t|tonnes|bps|bn|days|hours|years|units|shares)(?=\))"
)


@dataclass(frozen=True, slots=True)
class Rows:
    """Lines of a passage that are rows of one table, under the same headings and subheading."""

    columns: tuple[tuple[str, ...], ...]  # the headings of each, from the top level down
    first: int = 0  # a line of the passage, counted from 0
    count: int = 0
    title: str = ""
    unit: str = ""  # the table's own line, such as "(in millions)"
    section: str = ""
    labels: int = 1  # how many columns, from the left, name the row
    is_heading: bool = False
    borders: Borders = "bars"
    rest_of: tuple[int, str] | None = None  # of a cut row: the column where it goes on, and its label


class Cell(NamedTuple):
    """`text` is `passage.text[start:end]`. Cells with the same `row` are neighbours, as are those of a `column`."""

    start: int
    end: int
    text: str
    row: int  # its line in the passage
    column: int
    label: str
    section: str  # the subheading that governs the row, such as "Current assets:"
    headings: tuple[str, ...]  # from the top level down
    unit: str  # the words that state one, nearest first: of the label, headings, subheading and table
    title: str
    is_heading: bool
    is_label: bool


def extents(line: str, borders: Borders) -> list[tuple[int, int]]:
    """Where each cell of a row lies, without the spaces round it."""
    margin = _MARKDOWN_MARGIN.match(line) if borders == "markdown" else None
    start, found = margin.end() if margin else 0, []
    for end in (*(border.start() for border in _BORDERS[borders].finditer(line, start)), len(line)):
        text = line[start:end]
        first = end - len(text.lstrip())
        found.append((first, first + len(text.strip())))
        start = end + 1
    return found


def cells_of(text: str, tables: Sequence[Rows], spans: Sequence[Span]) -> Iterator[Cell]:
    lines, starts = text.split("\n"), [0]
    for line in lines:
        starts.append(starts[-1] + len(line) + 1)
    dead = {at for span in spans if span.standing != "recognised" for at in range(span.start, span.end)}
    for rows in tables:
        for row in range(rows.first, rows.first + rows.count):
            found = extents(lines[row], rows.borders)
            places = [(starts[row] + start, starts[row] + end) for start, end in found]
            names = (_name(text, start, end, dead) for start, end in places[: rows.labels])
            skipped, label = rows.rest_of or (0, ", ".join(dict.fromkeys(filter(None, names))))
            for index, (start, end) in enumerate(places):
                if start == end:
                    continue
                column = skipped + index
                headings = rows.columns[index] if index < len(rows.columns) else ()
                units = [*filter(_UNIT.search, (label, *reversed(headings), rows.section)), rows.unit]
                unit = "; ".join(dict.fromkeys(filter(None, units)))
                yield Cell(
                    start=start,
                    end=end,
                    text=text[start:end],
                    row=row,
                    column=column,
                    label=label,
                    section=rows.section,
                    headings=headings,
                    unit=unit,
                    title=rows.title,
                    is_heading=rows.is_heading,
                    is_label=column < rows.labels,
                )


def _name(text: str, start: int, end: int, dead: set[int]) -> str:
    """Its live words, if it has any."""
    live = "".join(text[at] for at in range(start, end) if at not in dead)
    return " ".join(live.split()).strip("*") or text[start:end]
