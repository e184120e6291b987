"""Finds the tables among a page's lines, from where their cells stand."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from statistics import median
from typing import NamedTuple

from rebut.corpus.readers.headings import PERIOD, UNIT_LINE
from rebut.corpus.readers.printed.lines import Line, Page, Phrase, is_figure

_LONGEST_GAP = 5  # lines between two rows: labels that wrap, and subheadings
_DEEPEST_HEAD = 9
_AMOUNT = re.compile(r"[$€£¥₹] ?[1-9]|\d[\d.]* ?%")
_ABBREVIATION = re.compile(r"(?:\.[A-Za-z]|\b(?:Inc|Ltd|Co|Corp|etc|vs|incl|excl))\.$")


class Extent(NamedTuple):
    """Indexes of lines."""

    head: int
    body: int
    end: int


def extents(lines: Sequence[Line], page: Page) -> Iterator[Extent]:
    done = at = 0
    while at < len(lines):
        if len(lines[at]) < 2:
            at += 1
            continue
        end = _end(lines, at, page)
        rows = [line for line in lines[at:end] if len(line) > 1]
        body = _body(lines, at, end, page)
        if at + 1 < body and _is_banner(lines[at], lines[at + 1 : end]):
            at += 1
            continue
        head = _head(lines, done, at, lines[body:end] or rows)
        while (
            head < body
            and len(lines[body - 1]) == 1
            and body == at
            and lines[body - 1][0].left < rows[0][0].right
        ):
            body = at = at - 1
        if _is_table(rows, has_head=head < body):
            if head == body:  # a subheading, or the start of a label, may be the first row
                head = body = at - (at > done and _runs_on(lines[at - 1], rows[0]))
            yield Extent(head, body, end)
            done = end
        at = end


def is_data(line: Line) -> bool:
    return any(is_figure(cell.text) for cell in line[1:])


def ends_sentence(text: str) -> bool:
    return text.endswith((".", ".”")) and not _ABBREVIATION.search(text[-8:]) and text.count(" ") > 3


def _is_banner(line: Line, below: Sequence[Line]) -> bool:
    """A title at the left and a name at the right, set off from the headings below."""
    is_at_margin = line[0].left < min(each[0].left for each in below) + line[0].height
    is_set_off = is_at_margin and below[0][0].top - line[0].bottom > line[0].height * 0.7
    is_heading = any(PERIOD.search(cell.text) or UNIT_LINE.search(cell.text) for cell in line)
    return is_set_off and len(line) == 2 and not is_heading


def _is_table(rows: Sequence[Line], *, has_head: bool) -> bool:
    if all(len(row) == 2 and row[0].text.endswith(":") for row in rows):
        return False  # the questions and answers of a form
    if len(rows) == 1:
        return is_data(rows[0]) and (has_head or sum(is_figure(cell.text) for cell in rows[0]) > 1)
    return (
        any(map(is_data, rows))
        or any(
            min(abs(one.left - other.left), abs(one.centre - other.centre), abs(one.right - other.right)) < 2
            for above, row in pairwise(rows)
            for one, other in product(above[1:], row[1:])
        )
        or (len(rows) == 2 and len(rows[0]) == len(rows[1]) > 2)
    )


def _line_up(cells: Sequence[Phrase], others: Sequence[Phrase]) -> bool:
    return any(one.left < other.right and other.left < one.right for one in cells for other in others)


def _runs_on(above: Line, line: Line) -> bool:
    return line[0].text[0].islower() and above[0].right < line[1].left


def _end(lines: Sequence[Line], first: int, page: Page) -> int:
    row, end, has_data = lines[first], first + 1, is_data(lines[first])
    for at in range(first + 1, len(lines)):
        line, cell = lines[at], lines[at][0]
        gap = (cell.top - lines[at - 1][0].bottom) / (cell.height or 1)
        if len(line) == 1 and page.has_wall(row[0].right, row[1].left, line):
            end = at + 1
            continue
        if gap > 3.5 or (len(line) > 1 and has_data and _heads_anew(lines[end : at + 1], row)):
            break
        if len(line) > 1:
            row, end, has_data = line, at + 1, has_data or is_data(line)
        elif at == end and _belongs(cell, row, gap, is_last=at == len(lines) - 1):
            end += 1
        elif at - end >= _LONGEST_GAP or _is_prose(cell, row, has_data=has_data):
            break
    return end


def _belongs(cell: Phrase, row: Line, gap: float, *, is_last: bool) -> bool:
    """Whether a lone cell is one more line of the row above, or a total with no label."""
    under = [other for other in row if _line_up([cell], [other])]
    if len(under) != 1:
        return False
    if is_figure(cell.text):
        return under[0] is not row[0] and gap < (0.6 if is_last else 1.2)  # or else it is the page's number
    if under[0] is row[0]:
        return gap < -0.2 or (gap < 0.4 and cell.text[0].islower())
    return not is_figure(under[0].text) and gap < 1 and abs(cell.left - under[0].left) < cell.height * 2


def _is_prose(cell: Phrase, row: Line, *, has_data: bool) -> bool:
    if cell.left > row[0].right:
        return False
    if not has_data and cell.text.endswith(".") and not _ABBREVIATION.search(cell.text):
        return cell.right > row[1].left or len(row) == 2
    crosses = cell.right > row[1 if has_data else -1].right and len(cell.text) > 40
    return ends_sentence(cell.text) or (crosses and (len(cell.text) > 100 or not cell.text.endswith(":")))


def _heads_anew(lines: Sequence[Line], row: Line) -> bool:
    """Whether the last of these lines, which follow a row of figures, begins another table."""
    *between, line = lines
    if is_data(line):
        return any(cell.left > row[0].right and UNIT_LINE.search(cell.text) for cell, *_ in between)
    values = [cell for cell in line if cell.left > row[0].right]
    over_figures = [cell for cell in values if any(is_figure(o.text) and _line_up([cell], [o]) for o in row)]
    is_set_off = bool(between) or line[0].top - row[0].bottom > line[0].height * 0.7
    if len(values) == len(line):
        return is_set_off or (bool(over_figures) and all(PERIOD.search(cell.text) for cell in values))
    if sum(bool(PERIOD.fullmatch(cell.text)) for cell in over_figures) > 1:
        return True
    names = {cell.text for cell in over_figures}  # a lone "Flat" is a value
    return is_set_off and (len(names) > 1 or any(map(PERIOD.search, names)) or not _line_up(values, row[1:]))


def _body(lines: Sequence[Line], first: int, end: int, page: Page) -> int:
    """Where the column headings end."""
    margin = min(line[0].left for line in lines[first:end])

    def is_row(line: Line) -> bool:
        """A heading may hold a figure, as "Level 3" does when it wraps."""
        is_labelled = line[0].left < margin + line[0].height * 6
        return is_data(line) and (is_labelled or sum(is_figure(cell.text) for cell in line) * 2 > len(line))

    data = next((at for at in range(first, min(end, first + _DEEPEST_HEAD)) if is_row(lines[at])), None)
    if data is None:
        has_amounts = any(_AMOUNT.match(cell.text) for cell in lines[first][1:])  # such as a range
        return first + 1 if end - first > 1 and not has_amounts else first
    label, values = lines[data][0], lines[data][1:]
    edge = values[0].left if not is_figure(label.text) else label.left
    # Figures head columns if the corner is blank, and labelled rows follow.
    below = [line for line in lines[data + 1 : end] if len(line) > 2]
    if data == first and below and all(line[0].right < label.left for line in below[:2]) and len(below) > 1:
        return data + 1
    body = first
    for at in range(first, data):
        line = lines[at]
        if body > first and _opens_row(lines[at - 1], line, label, page):
            break
        if line[-1].right > edge and (len(line) > 1 or line[0].left > label.right):
            is_wordy_row = (
                body > first and line[0].left < label.right and len(lines[body - 1]) >= len(lines[data])
            )
            if is_wordy_row and not any(PERIOD.search(c.text) or UNIT_LINE.search(c.text) for c in line):
                break
            body = at + 1
        elif at == body and UNIT_LINE.search(line[0].text):
            body = at + 1
    return body


def _opens_row(above: Line, line: Line, label: Phrase, page: Page) -> bool:
    """Amounts under a rule across the table are no headings, though their row's label stands lower down."""
    return any(_AMOUNT.match(cell.text) for cell in line) and any(
        above[0].middle < rule.y < line[0].middle and rule.left < label.centre < rule.right
        for rule in page.rules
    )


def _head(lines: Sequence[Line], floor: int, first: int, body: Sequence[Line]) -> int:
    """Lone lines above the first row are headings if they stand over the values. A title stands over it all."""
    rows = [line for line in body if len(line) > 1] or [lines[first]]
    left, right = min(row[0].left for row in rows), max(row[-1].right for row in rows)
    labels = median(row[0].right for row in rows if row[0].left < left + (right - left) / 5)
    edge = max(labels, min(row[1].left for row in rows) - rows[0][0].height * 5)
    head = first
    for at in range(first - 1, max(floor, first - _DEEPEST_HEAD) - 1, -1):
        cell, below = lines[at][0], lines[at + 1][0]
        if below.top - cell.bottom > cell.height * 1.3 or cell.text.endswith("."):
            break
        if cell.left < edge or cell.right > right + cell.height * 3:
            # A subheading may stand between the headings and the first row.
            if head < first or not is_data(lines[first]) or cell.right > rows[0][1].left or first - at > 2:
                break
        elif abs(cell.centre - (left + right) / 2) < cell.height and len(cell.text) > 20:
            break
        else:
            head = at
    return head
