"""Finds what each row and column of a table stands under."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, takewhile
from typing import NamedTuple

from rebut.core import scales
from rebut.core.grid import Rows
from rebut.corpus.readers.standing import live, unmarked

FIGURE = re.compile(
    r"(?!(?:19|20)\d\d$|\d\d?\.\d\d?\.\d{4}$)[-−–+($€£¥₹ ]*\.?\d[\d.,' ]*[%)x$€£ ]*(?:\[\w+\]|[¹²³⁰⁴-⁹]+|\(shown as .*)?"
)
UNIT_LINE = re.compile(
    rf"\bin (?:\S+ )?(?:(?:{'|'.join(scales.WORDS)})s?|milliers|mio|tsd)\b"
    r"|\b(?:thousands|millions) of \S*\s?(?:dollars|euros|pounds|yen)"
    r"|(?:[$€£¥₹]|\b(?:USD|EUR|GBP|CHF|JPY|SEK|RMB))\s?(?:million|billion|thousand|mn?|bn|k|['’]?000s?)\b|\(['’]?000s?\)",
    re.IGNORECASE,
)
HEADING_ROWS = 3
TITLE_ROWS = 8
PERIOD = re.compile(r"(?<![\d,.$])(?:19|20)\d\d(?![,.]?\d)|\b(?:FY|Q[1-4]|H[12])\s?\d*\b")
_YEAR = re.compile(r"(?:FY ?)?(?:19|20)\d\d[-\d]*")
_TOTAL = re.compile(r"(?:sub-?)?total\b|net cash\b", re.IGNORECASE)
_MONTH = re.compile(r"(?i)(?:\d\d? )?(?:jan|feb|mar(?:ch|\b)|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_COMPARISON = re.compile(r"(?i)\b(?:change|variance|growth|increase|decrease|diff\w*|delta|yoy|cagr|vs)\b|Δ")
_BRACKETS = re.compile(r"\([^()]*\)")
_LONGEST = 200
_MOST_LABELS = 3
_SAMPLE = 100


class Row(NamedTuple):
    number: int
    cells: dict[int, str]  # by column, without the empty ones
    widths: Mapping[int, int] = {}  # by column, for the cells that are merged across columns


def is_figure(text: str) -> bool:
    return bool(FIGURE.fullmatch(text if text.isascii() else live(text) or unmarked(text)))


def is_data(row: Row) -> bool:
    return len(row.cells) > 1 and any(map(is_figure, row.cells.values()))


def is_period(row: Row) -> bool:
    return all(_YEAR.fullmatch(live(text)) for text in row.cells.values())


def head_size(rows: Sequence[Row]) -> int:
    """How many rows are the title, the unit line and the column headings."""
    sample = rows[:_SAMPLE]
    widest, stub = max(len(row.cells) for row in sample), min(min(row.cells) for row in sample)
    top = rows[: TITLE_ROWS + 1]
    first = next((i for i, row in enumerate(top) if len(row.cells) >= max(2, widest * 0.6)), None)
    if first is None:
        return 1
    # A row with blank cells may come before the first full one.
    first = next((i for i, row in enumerate(top[:first]) if is_data(row) and stub in row.cells), first)
    # Figures may head columns, as ages and months do, if the corner is blank.
    has_corner = stub in rows[first].cells or any(len(row.cells) > 1 for row in rows[:first])
    end = first + (not (is_data(rows[first]) and has_corner))
    while first < end < min(len(rows) - 1, first + 1 + HEADING_ROWS):
        if not _goes_on(rows[end - 1], rows[end], stub, widest):
            break
        end += 1
    # A subheading such as "Current assets" governs only the first rows.
    named = [i for i, row in enumerate(rows[:end]) if set(row.cells) != {stub} or _is_unit_or_period(row)]
    return named[-1] + 1 if named else end


def _is_unit_or_period(row: Row) -> bool:
    return is_period(row) or any(map(UNIT_LINE.search, row.cells.values()))


def _goes_on(above: Row, row: Row, stub: int, widest: int) -> bool:
    """Whether `row` is one more level of headings, and not the first row of words."""
    if is_data(row):
        return False
    if row.cells.get(stub) in (None, above.cells.get(stub)) or len(row.cells) == 1:
        return True
    values = [text for column, text in row.cells.items() if column != stub]
    return (
        any(width > 1 for column, width in above.widths.items() if column != stub)
        or len(above.cells) < widest - (stub not in above.cells)
        or bool(UNIT_LINE.search(row.cells[stub]))
        or (stub not in above.cells and all(map(PERIOD.search, values)))
    )


def spread(rows: Sequence[Row], head: int, columns: Sequence[int]) -> list[dict[int, str]]:
    """Each row of headings, with a merged one in all its columns. A title or a unit line has none."""
    levels: list[dict[int, str]] = []
    below: dict[int, str] = {}
    for row in reversed(rows[:head]):
        (column, text), *others = row.cells.items()
        if not others and len(columns) > 1 and (column == columns[0] or UNIT_LINE.search(text)):
            levels.append({})
            continue
        level = covered(row, columns)
        if len(level) == len(row.cells):
            under = {at: text for at, text in below.items() if at != columns[0]}
            level = _grouped(level, under, rows[head : head + _SAMPLE]) | level
        levels.append(level)
        below = level | below
    return levels[::-1]


def covered(row: Row, columns: Sequence[int]) -> dict[int, str]:
    cells = dict(row.cells)
    for start, width in row.widths.items():
        if width > 1 and start in row.cells and start != columns[0]:
            cells = {at: row.cells[start] for at in columns if start < at < start + width} | cells
    return cells


def _grouped(level: dict[int, str], below: dict[int, str], body: Sequence[Row]) -> dict[int, str]:
    """CSV and Markdown cannot merge cells, so a year stands over the first of its quarters, or over the middle."""
    starts = sorted(at for at in level if at in below)
    repeats = Counter(below.values())
    groups = any(
        PERIOD.search(level[at]) or PERIOD.search(below[at]) or repeats[below[at]] > 1 for at in starts
    )
    if not groups:  # these may be the first words of headings that wrap
        return {}
    # Columns before the first heading are its own if they are like the one under it.
    like = PERIOD.search(below[starts[0]])
    leading = [
        at
        for at in below
        if at < starts[0] and (PERIOD.search(below[at]) if like else repeats[below[at]] > 1)
    ]
    figures = {at for row in body for at, text in row.cells.items() if is_figure(text)}

    def belongs(start: int, at: int) -> bool:
        """Whether a column is of the group, and not one after it such as "Change" or "Owner"."""
        if at <= start or repeats[below[at]] > 1:
            return True
        if _COMPARISON.search(below[at]) or (
            start in figures and at not in figures and any(at in row.cells for row in body)
        ):
            return False
        if _is_time(below[start]):
            return _is_time(below[at]) or (bool(_TOTAL.match(below[at])) and len(starts) == 1)
        return repeats[below[start]] == 1 or at - start < starts[-1] - starts[-2:][0]

    filled: dict[int, str] = {}
    begin = min([*leading, starts[0]])
    for start, following in pairwise([*starts, max(below) + 1]):
        is_centred = begin < start and following in level
        end = min(following, 2 * start - begin + 1) if is_centred else following
        own = (at for at in range(begin, end) if at in below)
        filled |= dict.fromkeys(takewhile(partial(belongs, start), own), level[start])
        begin = end
    return filled


def _is_time(heading: str) -> bool:
    return bool(PERIOD.search(heading) or _MONTH.match(heading))


def shapes(
    rows: Sequence[Row], columns: Sequence[int], levels: Sequence[dict[int, str]], title: Sequence[str]
) -> Iterator[Rows | None]:
    """For each row, under the `levels` of headings that `spread` gave. A title or a unit line has none."""
    lone = [
        text for row, level in zip(rows, levels, strict=False) if not level for text in row.cells.values()
    ]
    above = [name for line in (*title, *lone) if (name := _name(line))]
    corner = [_name(level.get(columns[0], "")) for level in levels]
    unit = next((_unit(line) for line in reversed([*above, *corner]) if UNIT_LINE.search(line)), "")
    named = " / ".join(dict.fromkeys(line for line in above if line != unit))
    body = rows[len(levels) :]
    shape = Rows(
        _columns(levels, columns), title=named[-2 * _LONGEST :], unit=unit, labels=_labels(body, columns)
    )
    heading = replace(shape, is_heading=True)
    yield from (heading if level else None for level in levels)
    sections = _Sections(columns, shape.labels)
    for row in body:
        if levels and _heads_again(row, columns[0], levels[-1]):
            shape = replace(shape, columns=_columns([*levels[:-1], covered(row, columns)], columns))
            yield replace(shape, is_heading=True, section="")
            continue
        if (section := sections.of(row)) != shape.section:
            shape = replace(shape, section=section)
        yield shape


def _name(text: str) -> str:
    return live(text).strip("*# ")[:_LONGEST]


def _unit(line: str) -> str:
    return next(filter(UNIT_LINE.search, _BRACKETS.findall(line)), line)


def _columns(levels: Sequence[Mapping[int, str]], columns: Sequence[int]) -> tuple[tuple[str, ...], ...]:
    return tuple(
        tuple(dict.fromkeys(name for level in levels if (name := _name(level.get(column, "")))))
        for column in columns
    )


def _labels(body: Sequence[Row], columns: Sequence[int]) -> int:
    """The columns of words before the first of figures."""
    figures = {at for row in body[:_SAMPLE] for at, text in row.cells.items() if is_figure(text)}
    first = next((index for index, at in enumerate(columns) if at in figures), 1)
    return min(max(first, 1), _MOST_LABELS, len(columns) - 1)


def _heads_again(row: Row, stub: int, level: Mapping[int, str]) -> bool:
    """A second set of periods, part of the way down."""
    if row.cells.get(stub) not in (None, level.get(stub)) or is_data(row):
        return False
    values = [text for column, text in row.cells.items() if column != stub]
    return len(values) > 1 and all(map(PERIOD.search, values)) and any(map(PERIOD.search, level.values()))


class _Sections:
    """Follows subheadings down a table. Two in a row nest, and a total closes the inner one."""

    def __init__(self, columns: Sequence[int], labels: int) -> None:
        self._stub, self._labels = columns[0], labels
        self._open: list[str] = []
        self._run = 0  # subheadings just above
        self._is_closed = True  # no rows yet, or a total came last
        self._has_some = False
        self._last = ""

    def of(self, row: Row) -> str:
        label = row.cells.get(self._stub, "")
        if label and len(row.cells) == 1 and self._labels and self._may_head(row, label):
            if not self._is_closed and not self._run:
                del self._open[-1:]
            elif self._run == 1 and not self._is_closed:
                del self._open[:-1]  # the one above is a new outer heading
            outer = " / ".join(self._open)
            self._open = [*self._open[-2:], *filter(None, [_name(label)])]
            self._run, self._has_some = self._run + 1, True
            return outer
        self._run = 0
        if not self._open and self._labels < 2 and not _TOTAL.match(label):
            self._is_closed = False
            return ""
        # Of two columns of labels, the outer is often written once for its group.
        group = [_name(self._last)] if self._labels > 1 and self._last and not label else []
        section = " / ".join([*self._open, *group])
        self._last = label or self._last
        self._is_closed = bool(_TOTAL.match(_name(label)))
        if self._is_closed:
            del self._open[-1:]
        return section

    def _may_head(self, row: Row, label: str) -> bool:
        """In a list of records, a name with nothing beside it is one more record."""
        is_set_apart = _name(label).endswith(":") or label.startswith("**") or label.isupper()
        return self._is_closed or self._has_some or is_set_apart or row.widths.get(self._stub, 1) > 1
