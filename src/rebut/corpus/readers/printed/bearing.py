"""Which way a page's text runs, and where things stand once the page is set upright and straight."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from rebut.corpus.readers.printed.pdf_paths import Box

_SLANTED = 4  # beside 0 to 3, the quarter turns of text that is not
_SLOPES = [math.radians(tenths / 10) for tenths in sorted(range(-50, 51), key=abs)]
_APART = 4  # points, between words that are surely on two lines
_LEAST_GAIN = 2 * _APART  # two words anywhere are level at some slope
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

    def straightened(self, words: Sequence[Box]) -> "Bearing":
        """By the slope, of up to five degrees, at which the words' feet lie on the fewest lines."""
        feet = [self.placed(box) for box in words[:_ENOUGH_WORDS]]

        def spread(slope: float) -> float:
            heights = sorted(bottom - slope * left for left, _, _, bottom in feet)
            return sum(min(lower - upper, _APART) for upper, lower in pairwise(heights))

        best = min(_SLOPES, key=spread)
        return self._replace(slope=best) if spread(0) - spread(best) > _LEAST_GAIN else self


def turn_of(across: float, up: float) -> int:
    quarters = math.atan2(up, across) / (math.pi / 2)
    return round(quarters) % 4 if abs(quarters - round(quarters)) < 0.06 else _SLANTED


def is_askew(across: float, up: float) -> bool:
    return min(abs(across), abs(up)) > math.hypot(across, up) * 0.001


def _sheared(values: list[float], others: list[float], slope: float) -> list[float]:
    return [value + slope * other for value, other in zip(values, others, strict=True)]
