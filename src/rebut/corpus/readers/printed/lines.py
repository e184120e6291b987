"""Text with its place on a page, and the lines that it forms. Heights are measured down from the top."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from rebut.corpus.readers import symbols
from rebut.corpus.readers.standing import Standing, marked

SOFT_BREAK = "\xad"  # ends a line whose last word goes on in the next
# Gaps, as shares of a line's height.
SPACE = 0.12
TIGHT = 0.3  # more than a space, so enough to part two figures
WIDE = 0.62  # enough to part any two cells

_AMOUNT = r"[-−–+(]{0,2} ?(?:[A-Z]{0,3}[$€£¥₹] ?)?[-−(]? ?(?:\.?\d(?:[\d.,'’]| (?=\d{3}\b))*|[-−–—]+)"
_FIGURE = re.compile(
    rf"{_AMOUNT}(?: ?(?:[%)x*€]|bps|pts?\b|pp\b|[kmMB]n?\b|[mb]illion))*(?: ?[(\[]\w{{1,2}}(?:, ?\w)*[)\]])*"
    r"|(?i:n/?a|n/?m|n\.[am]\.|nil)"
)
_YEAR = re.compile(r"(?:19|20)\d\d(?: ?[(\[]\w[)\]]|\*)*")
_OPENING = re.compile(r"\(?[A-Z]{0,3}[$€£¥₹] ?\(?|\(")
_CLOSING = re.compile(r"(?:[)%] ?)+|\)? ?(?:pts?|bps)|\*+")
_MARKER = re.compile(r"[^\w\s$€£¥₹%—]|o|\(?(?:\d{1,2}|[a-zA-Z]|[ivx]+)[.)]|\[\w+\]|\d+(?:\.\d+)+\.?")
_LEADER = re.compile(r"(?: ?[.…·]){4,} ?")


@dataclass(slots=True)
class Phrase:
    text: str
    left: float
    top: float
    right: float
    bottom: float
    order: int = 0  # in which the page draws it
    shown: str = ""  # the text with its marks, if it has any
    is_spaced: bool = False  # a space was typed before it
    opens_cell: bool = False  # however close it stands to the phrase before

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def written(self) -> str:
        return self.shown or self.text

    def marked(self, standing: Standing) -> "Phrase":
        return replace(self, shown=marked(self.written, standing))

    def joined(self, other: "Phrase", space: str = " ") -> "Phrase":
        shown = self.written + space + other.written if self.shown or other.shown else ""
        body = self if len(self.text) > len(other.text) else other
        left, right = min(self.left, other.left), max(self.right, other.right)
        return Phrase(self.text + space + other.text, left, body.top, right, body.bottom, self.order, shown)


Line = list[Phrase]  # its cells, from the left


class Rule(NamedTuple):
    """A level line that is drawn."""

    y: float
    left: float
    right: float


@dataclass(slots=True)
class Page:
    phrases: list[Phrase] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    walls: list[tuple[float, float, float]] = field(default_factory=list)  # upright lines: x, top and bottom
    asides: list[str] = field(default_factory=list)  # with no place among the lines: slanted text, comments

    def has_wall(self, left: float, right: float, line: Line) -> bool:
        """Whether a border between two cells passes this line."""
        return any(left < x < right and top < line[0].middle < bottom for x, top, bottom in self.walls)


def is_figure(text: str) -> bool:
    """A year alone heads a column, and is none."""
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def text_of(line: Line) -> str:
    return " ".join([cell.written for cell in line])


def lines_of(phrases: Iterable[Phrase]) -> list[Line]:
    levels: list[list[Phrase]] = []
    body = None  # the longest phrase of the last line
    for phrase in sorted(phrases, key=lambda phrase: phrase.top + phrase.bottom):
        if body and _are_level(body, phrase):
            levels[-1].append(phrase)
            body = phrase if len(phrase.text) > len(body.text) else body
        else:
            levels.append([body := phrase])
    lines = [
        _cells(sorted(level, key=lambda phrase: phrase.left)) if level[1:] else level for level in levels
    ]
    return [
        [whole(line)] if line[1:] and _is_justified(line, lines[max(at - 5, 0) : at + 6]) else line
        for at, line in enumerate(lines)
    ]


def _is_justified(line: Line, near: Sequence[Line]) -> bool:
    """Words stretched to the same edges as a whole line near them."""
    return all(cell.text[0].islower() for cell in line[1:]) and any(
        len(other) == 1 and abs(other[0].left - line[0].left) + abs(other[0].right - line[-1].right) < 2
        for other in near
    )


def _are_level(one: Phrase, other: Phrase) -> bool:
    short, tall = sorted((one.height, other.height))
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    return shared > short * (0.3 if short < tall * 0.85 else 0.55) and tall < short * 3


def _cells(level: Sequence[Phrase]) -> Line:
    cells: Line = []
    for index, phrase in enumerate(level):
        last = cells[-1] if cells else None
        size = max(phrase.height, last.height if last else 0)
        gap = phrase.left - last.right if last else size * 9
        after = level[index + 1] if index + 1 < len(level) else None
        is_after_last = gap < size * WIDE or (
            gap < size * 3 and (not after or gap < after.left - phrase.right)
        )
        beside = last if is_after_last else after
        if beside and _is_raised(phrase, beside) and beside.left - phrase.right < size * 4:
            before = last.text if last and beside is last else ""
            text = symbols.raised(phrase.text, before, after.text if after else "")
            shown = phrase.shown.replace(phrase.text, text)
            phrase = Phrase(text, phrase.left, beside.top, phrase.right, beside.bottom, phrase.order, shown)
            if last and before:
                cells[-1] = last.joined(phrase, "")
                continue
        if not last or not _is_one_cell(last, phrase, gap / size):
            cells.append(phrase)
        elif abs(gap) > size * SPACE or phrase.is_spaced or last.text.endswith("]"):
            is_punctuation = gap < size * SPACE and phrase.text[0] in ".,;:)"
            cells[-1] = last.joined(phrase, "" if is_punctuation else " ")
        else:
            is_lowered = phrase.height < size * 0.85 and phrase.bottom > last.bottom
            text = symbols.lowered(phrase.text, last.text) if is_lowered else phrase.text
            cells[-1] = last.joined(replace(phrase, text=text), "")
    return _mended(cells) if len(cells) > 1 else cells


def _is_raised(phrase: Phrase, beside: Phrase) -> bool:
    lift, size = beside.bottom - phrase.bottom, beside.height
    least = size * (0.2 if phrase.height < size * 0.87 else 0.27)
    return len(phrase.text) < 12 and lift > least and phrase.top < beside.top + size * 0.15


def _is_one_cell(last: Phrase, phrase: Phrase, gap: float) -> bool:
    if phrase.opens_cell:
        return False
    if gap < SPACE or _CLOSING.fullmatch(phrase.text):
        return gap < 2 and (gap < WIDE or is_figure(last.text))
    if _OPENING.fullmatch(last.text):
        return phrase.text[0] in "0123456789.(-−–—" or gap < WIDE
    if is_figure(last.text) and (is_figure(phrase.text) or _OPENING.fullmatch(phrase.text)):
        return gap < TIGHT and phrase.text[0].isdigit() and last.text[-1].isdigit()
    return gap < WIDE and not _LEADER.fullmatch(last.text[-8:])


def _mended(cells: Line) -> Line:
    """Without the dots that lead the eye, and with a list's item or a justified line whole again."""
    bare = (replace(c, text=_LEADER.sub(" ", c.text).strip()) if c.text[-1] in ".…·" else c for c in cells)
    cells = [cell for cell in bare if cell.text] or cells
    is_item = len(cells) == 2 or (len(cells) > 2 and not cells[0].text[0].isdigit())
    if is_item and _MARKER.fullmatch(cells[0].text) and not is_figure(cells[1].text):
        cells = [cells[0].joined(cells[1]), *cells[2:]]
    gaps = [after.left - cell.right for cell, after in pairwise(cells)]
    is_even = len(gaps) > 1 and max(gaps) < min(min(gaps) * 1.1, cells[0].height * 2)
    return [whole(cells)] if is_even and sum(c.text.islower() for c in cells) * 2 >= len(cells) else cells


def whole(cells: Sequence[Phrase]) -> Phrase:
    phrase = cells[0]
    for cell in cells[1:]:
        phrase = phrase.joined(cell)
    return phrase
