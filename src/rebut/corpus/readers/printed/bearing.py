"""Which way a page's text runs, and where things stand once the page is set upright and straight."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, pairwise
from operator import sub
from typing import NamedTuple

from rebut.corpus.readers.printed.pdf_paths import Box

_SLANTED = 4  # beside 0 to 3, the quarter turns of text that is not
_TENTH = math.radians(0.1)
_STRIP = 16  # of a page's 2,000 pixels, over which a line of text is as good as level
_CLOSE = 12  # strips
_APART = 4  # points, between words that are surely on two lines
_ENOUGH_WORDS = 2000


class Bearing(NamedTuple):
    turn: int
    slope: float = 0  # of the lines, on a page that was scanned askew

    def upright(self, *edges: list[float]) -> list[list[float]]:
        """From PDF's left, bottom, right and top: the left, top, right and bottom for a reader of the text."""
        # Anticlockwise from the left, the first two edges of a box are its low ones.
        turned = [(edges[(at + self.turn) % 4], (at + self.turn) % 4 < 2) for at in (0, 3, 2, 1)]
        lefts, tops, rights, bottoms = sides = [
            values if is_low == (at < 2) else [-value for value in values]
            for at, (values, is_low) in enumerate(turned)
        ]
        if not self.slope:
            return sides
        return [
            _sheared(lefts, bottoms, self.slope),
            _sheared(tops, lefts, -self.slope),
            _sheared(rights, bottoms, self.slope),
            _sheared(bottoms, lefts, -self.slope),
        ]

    def placed(self, box: Box) -> Box:
        (left,), (top,), (right,), (bottom,) = self.upright(*([edge] for edge in box))
        return left, top, right, bottom

    def straightened(self, words: Sequence[Box], picture: Callable[[int], Sequence[bytes]]) -> "Bearing":
        """By the slope that the words are set at, or else the ink's. By their places alone, they line up by chance.

        `picture` draws the page for a reader of text with the given turn.
        """
        feet = list(map(Bearing(self.turn).placed, words[:_ENOUGH_WORDS]))

        def spread(slope: float) -> float:
            heights = sorted(bottom - slope * left for left, _, _, bottom in feet)
            return sum(min(lower - upper, _APART) for upper, lower in pairwise(heights))

        if self.slope:
            near = (self.slope + tenths * _TENTH for tenths in sorted(range(-4, 5), key=abs))
            return self._replace(slope=min(near, key=spread))
        level = spread(0)
        if all(spread(tenths * _TENTH) > level - _APART / 2 for tenths in range(-50, 51)):
            return self  # and the page need not be drawn
        slope = slope_of(picture(self.turn))
        return self._replace(slope=slope) if spread(slope) < level else self


def slope_of(rows: Sequence[bytes]) -> float:
    """Of up to five degrees, along which the lines of ink in these grey pixels are sharpest."""
    starts = range(0, len(rows[0]), _STRIP)
    strips = ([sum(row[at : at + _STRIP]) for row in rows] for at in starts)
    edges = [list(map(sub, strip, strip[1:])) for strip in strips]
    reach = math.ceil(len(rows[0]) * 52 * _TENTH)

    def sharpness(tenths: int, span: int) -> tuple[int, int]:
        drops = (round(at * tenths * _TENTH) for at in starts)
        moved = [
            [0] * (reach - drop) + strip + [0] * (reach + drop)
            for drop, strip in zip(drops, edges, strict=True)
        ]
        lines = (map(sum, zip(*moved[at : at + span], strict=True)) for at in range(0, len(moved), span))
        return sum(ink * ink for ink in chain.from_iterable(lines)), -abs(tenths)

    # Far apart, two blocks are level at some slope. So ink that is close together decides, and the rest refines.
    rough = max(range(-48, 49, 4), key=partial(sharpness, span=_CLOSE))
    return max(range(rough - 4, rough + 5), key=partial(sharpness, span=len(edges))) * _TENTH


def bearing_of(across: float, up: float) -> Bearing:
    """Of text that is set to run this way."""
    angle = math.atan2(up, across)
    quarters = round(angle / (math.pi / 2))
    slope = round((quarters * math.pi / 2 - angle) / _TENTH) * _TENTH
    return Bearing(quarters % 4, slope) if abs(slope) < 55 * _TENTH else Bearing(_SLANTED)


def _sheared(values: list[float], others: list[float], slope: float) -> list[float]:
    return [value + slope * other for value, other in zip(values, others, strict=True)]
