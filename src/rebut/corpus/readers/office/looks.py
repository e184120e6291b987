"""How a run of text looks, and what that makes of its words, in a document, a slide or a cell."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Literal, NamedTuple

from rebut.corpus.readers import symbols
from rebut.corpus.readers.omissions import Omissions
from rebut.corpus.readers.standing import marked
from rebut.corpus.readers.visibility import from_hex, is_alike, is_tiny

WHITE = "FFFFFF"
UNFILLED = "[not filled in]"
Position = Literal["", "raised", "lowered", "note"]
POSITIONS: dict[str, Position] = {"superscript": "raised", "subscript": "lowered"}
_UNKNOWN_SYMBOLS = re.compile(f"[\uf000-\uf0ff{symbols.UNKNOWN}]+")


class Look(NamedTuple):
    struck: bool = False
    hidden: bool = False
    position: Position = ""
    font: str = ""
    colour: str = ""  # in hexadecimal; anything else is one that shows
    fill: str = WHITE  # what is behind the text; empty if that is not known
    instead: str = ""  # stands for the text of a control, such as a prompt that nobody answered
    points: float | None = None

    @property
    def is_concealed(self) -> bool:
        """Whatever lies behind it."""
        return self.hidden or is_tiny(self.points)

    @property
    def is_invisible(self) -> bool:
        is_blended = bool(self.colour) and is_alike(from_hex(self.colour), from_hex(self.fill))
        return self.is_concealed or is_blended

    @property
    def plain(self) -> "Look":
        """For what is set in a run and has looks of its own, such as a note."""
        return Look(self.struck, self.hidden)


Run = tuple[str, Look]


def written(runs: Iterable[Run]) -> str:
    """With each run's signs, powers, note numbers and strike-through. Leave out what is invisible first."""
    # Editors cut a word into runs at will, and a raised "12" must not become two notes.
    joined: list[tuple[list[str], tuple[bool, Position]]] = []
    for text, look in runs:
        if text:
            if not joined or joined[-1][1] != (look.struck, look.position) or look.position == "note":
                joined.append(([], (look.struck, look.position)))
            joined[-1][0].append(symbols.decoded(text, look.font) if look.font else text)
    line, before = [], ""
    for (texts, (is_struck, position)), (following, _) in pairwise([*joined, ([], (False, ""))]):
        text = "".join(texts)
        if position == "note":
            text = symbols.note(text, before)
        elif position == "raised":
            text = symbols.raised(text, before, "".join(following))
        elif position == "lowered":
            text = symbols.lowered(text, before)
        before = (before + text)[-80:]
        line.append(marked(text, "struck") if is_struck else text)
    return "".join(line)


def without(runs: Iterable[Run], is_left_out: Callable[[Look], bool]) -> list[Run]:
    """Each leaves a space, as it does on the page, so that the digits around it do not become one figure."""
    return [(" ", Look()) if text.strip() and is_left_out(look) else (text, look) for text, look in runs]


def with_symbols_named(text: str, omissions: Omissions) -> str:
    """A placeholder stands for each sign that no table here knows."""
    return text if text.isascii() else _UNKNOWN_SYMBOLS.sub(lambda _: omissions.unread("a symbol"), text)


def box(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"
