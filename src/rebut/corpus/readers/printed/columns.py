"""Gives each cell of a printed table its column, and each heading the columns that it stands over."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from rebut.corpus.readers.headings import PERIOD, UNIT_LINE
from rebut.corpus.readers.printed.lines import SOFT_BREAK, Line, Page, Phrase, Rule, is_figure
from rebut.corpus.readers.tables import Cell

_UNFINISHED = re.compile(r"(?:[,&/\xad]|\b(?:and|or|of|to|for|in|on|from|the|by|with|at))$")
_BROKEN = re.compile(rf"(?:[^\W\d]-|{SOFT_BREAK})$")


@dataclass(slots=True)
class Column:
    left: float
    right: float

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    def overlap(self, cell: "Phrase | Column") -> float:
        """Below zero, it is the distance between them."""
        return min(self.right, cell.right) - max(self.left, cell.left)


def columns_of(head: Sequence[Line], body: Sequence[Line]) -> list[Column]:
    """The fullest rows decide, since a cell of another may reach over several columns."""
    columns: list[Column] = []
    for line in sorted(body, key=len, reverse=True):
        for cell in line:
            under = [column for column in columns if column.overlap(cell) > 0]
            if not under:
                columns.append(Column(cell.left, cell.right))
            elif len(under) == 1 and (len(line) > 1 or is_figure(cell.text)):
                shared = [other for other in line if under[0].overlap(other) > 0]
                if len(shared) == 1:
                    under[0].left, under[0].right = (
                        min(under[0].left, cell.left),
                        max(under[0].right, cell.right),
                    )
    # A column may have a heading and nothing in it.
    names = max(reversed(head), key=len, default=[])
    columns += [Column(c.left, c.right) for c in names if all(column.overlap(c) <= 0 for column in columns)]
    columns.sort(key=lambda column: column.left)
    # Labels are indented, and a dash is centred among figures that are not: no line uses both places.
    while True:
        users: list[set[int]] = [set() for _ in columns]
        for number, line in enumerate([names, *body]):
            for cell in line:
                users[_home(cell, columns)].add(number)
        twins = [
            (-columns[at].overlap(columns[at + 1]), at)
            for at in range(len(columns) - 1)
            if users[at].isdisjoint(users[at + 1])
            and (names or -columns[at].overlap(columns[at + 1]) < body[0][0].height * 2)
            and (at or columns[1].left - columns[0].left < body[0][0].height * 8)
            and (at or not any(is_figure(c.text) and _home(c, columns) == 1 for line in body for c in line))
        ]
        if not twins:
            return columns
        at = min(twins)[1]
        columns[at : at + 2] = [Column(columns[at].left, columns[at + 1].right)]


def _home(cell: Phrase, columns: Sequence[Column]) -> int:
    """Words belong where they begin, and a figure where most of it is."""
    overlaps = [column.overlap(cell) for column in columns]
    if overlaps[0] > 0 and not is_figure(cell.text):
        return 0
    return overlaps.index(max(overlaps))


def body_rows(body: Sequence[Line], columns: Sequence[Column], page: Page) -> list[list[Cell]]:
    lines = [_by_column(line, columns) for line in body]
    steps = [below[0].bottom - above[0].bottom for above, below in pairwise(body)]
    # Where rows of words are set apart, lines that are closer are of one row.
    spaced = sorted(steps)[len(steps) * 9 // 10] if steps else 0
    rows: list[dict[int, str]] = []
    borders = _borders(body, columns, page)
    for index, cells in enumerate(lines):
        step = steps[index - 1] if index else 0
        is_close = step < spaced * 0.8
        if borders:
            is_new = borders[index] or any(
                at and at in rows[-1] and is_figure(c.text) for at, c in cells.items()
            )
        else:
            is_new = not rows or not _wraps(
                rows[-1], lines[index - 1], cells, step, columns, is_close=is_close
            )
        if is_new:
            rows.append({})
        for column, cell in cells.items():
            parts = rows[-1].get(column, ""), cell.written
            rows[-1][column] = _wrapped(*(parts[::-1] if cell.text in "$€£¥₹" and parts[0] else parts))
    return [[Cell(column, 1, text) for column, text in sorted(row.items())] for row in rows]


def _borders(body: Sequence[Line], columns: Sequence[Column], page: Page) -> list[bool]:
    """If each cell is boxed in, whether a border lies above each line."""
    if len(columns) < 2 or not page.has_wall(columns[0].right, columns[1].left, body[-1]):
        return []
    heights = [rule.y for rule in page.rules if rule.left < columns[-1].centre < rule.right]
    middles = [line[0].middle for line in body]
    borders = [True, *(any(high < y < low for y in heights) for high, low in pairwise(middles))]
    figures = sum(any(is_figure(cell.text) for cell in line) for line in body)
    return borders if sum(borders) >= max(figures, 2) else []


def _wrapped(text: str, more: str) -> str:
    return text + more if not text or _BROKEN.search(text) else f"{text} {more}"


def _by_column(line: Line, columns: Sequence[Column]) -> dict[int, Phrase]:
    cells: dict[int, Phrase] = {}
    for cell in line:
        at = _home(cell, columns)
        cells[at] = cells[at].joined(cell) if at in cells else cell
    return cells


def _wraps(
    row: dict[int, str],
    above: dict[int, Phrase],
    cells: dict[int, Phrase],
    step: float,
    columns: Sequence[Column],
    *,
    is_close: bool,
) -> bool:
    """Whether `cells` are one more line of `row`, whose last line was `above`."""
    size = next(iter(cells.values())).height
    has_figures = any(is_figure(cell.text) for at, cell in cells.items() if at)
    if step > size * 1.6 or any(at and at in row and is_figure(cell.text) for at, cell in cells.items()):
        return False
    if step < size * 0.75:  # figures stand halfway down a label of two lines
        return True
    if 0 not in cells:
        # A cell of two lines may lift a label and one figure above the rest of their row.
        is_rest = len(cells) > 2 and len(row) < len(cells) and step < size * 1.2
        return set(row) == {0} or not has_figures or is_rest
    label = cells[0].text
    if set(row) != {0}:
        goes_on = label[0].islower() or bool(0 in above and _UNFINISHED.search(above[0].text))
        return not has_figures and (
            goes_on or (is_close and len(cells) > 1) or (is_close and label[0] == "(")
        )
    first = above[0]
    if first.text.endswith(":"):
        return False
    # The next word would not have fitted on the line above.
    word = (cells[0].right - cells[0].left) * (len(label.split()[0]) + 1) / len(label)
    room = max(columns[0].right, columns[min(1, len(columns) - 1)].left - size * 4)
    is_full = (
        first.right + word > room and len(first.text) > 25 and step < size * 1.15 and not first.text.isupper()
    )
    return label[0].islower() or bool(_UNFINISHED.search(first.text)) or is_full


def head_rows(head: Sequence[Line], columns: Sequence[Column], rules: Sequence[Rule]) -> list[list[Cell]]:
    """From the bottom line up. Lines over the same columns are one heading, which wraps."""
    levels: list[list[Cell]] = []
    units: list[list[Cell]] = []
    below: list[tuple[Phrase, Cell]] = []
    for line in reversed(head):
        if len(line) == 1 and line[0].text[0] == "(" and UNIT_LINE.search(line[0].text):
            units.insert(0, [Cell(0, 1, line[0].written)])
            continue
        spanned = list(_spanned(line, columns, rules, levels[0] if levels else [], below))
        below = spanned + below
        for _, cell in spanned:
            under = [
                (depth, at)
                for depth, level in enumerate(levels)
                for at, other in enumerate(level)
                if other.column < cell.column + cell.width and cell.column < other.column + other.width
            ]
            depth, at = max(under, default=(-1, 0))
            if under and levels[depth][at][:2] == cell[:2]:
                levels[depth][at] = cell._replace(text=_wrapped(cell.text, levels[depth][at].text))
                continue
            levels += [[]] * (depth + 1 == len(levels))
            levels[depth + 1] = [*levels[depth + 1], cell]
    return [*units, *(sorted(level) for level in reversed(levels))]


def _spanned(
    line: Line,
    columns: Sequence[Column],
    rules: Sequence[Rule],
    names: Sequence[Cell],
    below: Sequence[tuple[Phrase, Cell]],
) -> Iterator[tuple[Phrase, Cell]]:
    """`names` are the lowest headings, if this line is above them, and `below` all that are, nearest first."""
    cells = _by_column(line, columns)
    if 0 in cells:
        yield cells[0], Cell(0, 1, cells.pop(0).written)
    groups = _groups(list(cells.values()), columns, names)
    for index, (home, cell) in enumerate(cells.items()):
        others = [other for other in cells.values() if other is not cell]
        # Each column goes to one heading of a line at most.
        low = max((at for at in cells if at < home), default=0) + 1
        high = min((at for at in cells if at > home), default=len(columns))
        free = range(low, high)
        ruled = _underline(cell, others, rules)
        is_own = ruled and ruled.left > columns[0].centre
        span = [at for at in free if ruled and is_own and ruled.left < columns[at].centre < ruled.right]
        if not names:
            span = span or [at for at in free if columns[at].overlap(cell) > cell.height / 2]
            # One heading for each pair, such as an amount and its share.
            if len(cells) > 1 and [(at + 1) // 2 for at in cells] == list(range(1, len(columns) // 2 + 1)):
                span = [index * 2 + 1, index * 2 + 2] if len(columns) % 2 else span
        elif not span:
            group = list(groups[index]) if groups else []
            is_dated = all(PERIOD.match(name.text) for name in names if name.column)
            span = (
                (group if is_dated else []) or _stacked(cell, below) or group or _centred(cell, columns, free)
            )
        span = span or [home]
        yield cell, Cell(span[0], span[-1] - span[0] + 1, cell.written)


def _underline(cell: Phrase, others: Sequence[Phrase], rules: Sequence[Rule]) -> Column | None:
    """The rule under this heading alone. It is often drawn in pieces."""
    pieces = sorted(
        (r for r in rules if -0.25 < (r.y - cell.bottom) / (cell.height or 1) < 0.6), key=lambda r: r.left
    )
    joined: list[Column] = []
    for piece in pieces:
        if joined and piece.left < joined[-1].right + 1:
            joined[-1].right = max(joined[-1].right, piece.right)
        else:
            joined.append(Column(piece.left, piece.right))
    own = (rule for rule in joined if rule.left - 2 < cell.left and cell.right < rule.right + 2)
    return next((rule for rule in own if all(rule.overlap(other) <= 0 for other in others)), None)


def _groups(cells: Sequence[Phrase], columns: Sequence[Column], names: Sequence[Cell]) -> list[range]:
    """Where the headings below repeat, or are all periods, each heading has an equal share of the columns."""
    texts = [name.text for name in names if name.column]
    if not cells or len(texts) != len(columns) - 1 or len(texts) % len(cells):
        return []
    size = len(texts) // len(cells)
    groups = [range(start, start + size) for start in range(1, len(columns), size)]
    repeats = len(cells) > 1 and texts[:size] * len(cells) == texts
    is_over = all(
        Column(columns[group[0]].left, columns[group[-1]].right).overlap(cell) > 0
        for group, cell in zip(groups, cells, strict=True)
    )
    return groups if is_over and (repeats or all(PERIOD.match(text) for text in texts)) else []


def _stacked(cell: Phrase, below: Sequence[tuple[Phrase, Cell]]) -> list[int]:
    """The columns of the one heading under it, if the two are centred or flush alike."""
    under = [pair for pair in below if Column(cell.left, cell.right).overlap(pair[0]) > 0]
    if not under or len({named[:2] for other, named in under if other.top < under[0][0].bottom}) > 1:
        return []
    other, named = under[0]
    offsets = (other.left - cell.left, other.centre - cell.centre, other.right - cell.right)
    return (
        list(range(named.column, named.column + named.width))
        if min(map(abs, offsets)) < cell.height / 2
        else []
    )


def _centred(cell: Phrase, columns: Sequence[Column], free: range) -> list[int]:
    """The columns that a heading is best centred over. One that fits a column, or is flush with it, has only that."""
    under = [at for at in free if columns[at].overlap(cell) > 0]
    if len(under) == 1:
        column = columns[under[0]]
        offsets = (column.left - cell.left, column.centre - cell.centre, column.right - cell.right)
        if min(map(abs, offsets)) < cell.height:
            return under

    def offset(span: range) -> float:
        return (
            abs((columns[span[0]].left + columns[span[-1]].right) / 2 - cell.centre)
            + len(span) * cell.height / 4
        )

    spans = [range(first, last + 1) for first in free for last in free[first - free[0] :][:12]]
    return list(min((span for span in spans if all(at in span for at in under)), key=offset, default=under))
