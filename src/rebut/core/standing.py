"""Whether a document's words are live, and how a model is shown those that are not."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from rebut.core.printed import spliced

Marked = Literal["struck", "removed", "comment", "recognised"]  # the gravest first
Standing = Literal["live", Marked]
MARKED: tuple[Marked, ...] = get_args(Marked)
MEANINGS: dict[Standing, str] = {
    "struck": "struck out",
    "removed": "removed by a change",
    "comment": "in a comment",
    "recognised": "recognised from a picture",
}
_NO_BRACKETS = str.maketrans("⟦⟧", "[]")
_SHOWN = re.compile(rf"(?:⟦|\[\[?)(?:{'|'.join(MARKED)}): ?|⟧")


class Span(NamedTuple):
    """Offsets in a passage's text. Spans of different standings may overlap."""

    start: int
    end: int
    standing: Marked


def gravest(standings: Iterable[Standing]) -> Standing:
    found = set(standings)
    return next((standing for standing in MARKED if standing in found), "live")


def shown(text: str, spans: Iterable[Span]) -> str:
    """Such as `within ⟦struck: 30⟧ 60 days`. The text's own brackets change, so that it cannot forge a mark."""
    text = text.translate(_NO_BRACKETS) if "⟦" in text or "⟧" in text else text
    marks = []
    for start, end, standing in spans:
        marks += [(start, 1, -end, f"⟦{standing}: "), (end, 0, 0, "⟧")]
    return spliced(text, ((at, at, mark) for at, _, _, mark in sorted(marks)))


def without_marks(quote: str) -> str:
    """A model may copy the marks with the words."""
    return _SHOWN.sub("", quote)
