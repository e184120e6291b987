"""Writes a reply behind a margin, so that nothing in it can pass for a line of ours."""

import re
from typing import TextIO

from rebut.core.printed import printable


class Margin:
    def __init__(self, out: TextIO, margin: str, width: int | None) -> None:
        self._out, self._margin, self._width = out, margin, width
        self._column: int | None = None
        self._word = ""

    def write(self, text: str) -> None:
        pieces = re.findall(r"\n|[^\S\n]*\S{1,40}|[^\S\n]+", self._word + printable(text))
        # A word is held until its end shows whether it fits on the line.
        self._word = pieces.pop() if self._width and pieces and pieces[-1] != "\n" else ""
        for piece in pieces:
            self._put(piece)

    def _put(self, piece: str) -> None:
        if self._width and self._column and piece != "\n" and self._column + len(piece) > self._width:
            self._put("\n")
            piece = piece.lstrip()
        if self._column is None:
            self._out.write(self._margin)
        self._out.write(piece)
        self._column = None if piece == "\n" else (self._column or 0) + len(piece)

    def end(self) -> None:
        if self._word:
            self._put(self._word)
        if self._column is not None:
            self._put("\n")
        self._word = ""
