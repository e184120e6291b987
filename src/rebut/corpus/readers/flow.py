"""Collects a document that has headings in place of pages."""

from collections.abc import Sequence

from rebut.core.places import LONGEST_HEADING, Label, Numbered, Place
from rebut.core.source import Passage
from rebut.corpus.readers import limits, tables
from rebut.corpus.readers.blocks import Block, Piece, pack, tidy
from rebut.corpus.readers.standing import balanced, live

_CAPTION = 200
_CAPTION_LINES = 3


class Flow:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._headings: list[str] = []  # the one that each block stands under
        self._heading = ""
        self._tables = 0

    def heading(self, text: str) -> None:
        if line := tidy(text):
            self._heading = line if live(line) else self._heading
            self._add(Block("heading", (line,)))

    def paragraph(self, text: str) -> None:
        if lines := tuple(filter(None, map(tidy, balanced(text.splitlines())))):
            self._add(Block("prose", lines, (self._heading,)))

    def table(self, cells: Sequence[Sequence[tables.Cell]]) -> None:
        if rows := tables.align(cells):
            self._tables += 1
            limits.check_passages(self._tables)
            self._add(tables.table(rows, caption(self._blocks, self._heading)))

    def passages(self, place: Place | None = None) -> tuple[Passage, ...]:
        return tuple(piece.passage(place or self._locate(piece)) for piece in pack(self._blocks))

    def _add(self, block: Block) -> None:
        positions = (len(self._blocks),) * len(block.lines)
        self._blocks.append(block._replace(positions=positions))
        self._headings.append(self._heading)

    def _locate(self, piece: Piece) -> Place:
        first, last = piece.positions[0], piece.positions[-1]
        body = next((at for at in piece.positions if self._blocks[at].kind != "heading"), first)
        if heading := live(self._headings[body]):
            return Label(heading[:LONGEST_HEADING] + "…" * (len(heading) > LONGEST_HEADING), "section")
        return Numbered("paragraph", first + 1, last + 1)


def caption(before: Sequence[Block], heading: str) -> list[str]:
    """The heading and the short lines just above a table, where its title and unit stand."""
    lines: list[str] = []
    is_titled = False
    for block in reversed(before[-_CAPTION_LINES:]):
        if block.kind == "table" or (is_titled and block.kind != "heading"):
            break
        is_titled = block.kind == "heading"
        text = live(tidy(" ".join(block.lines)))
        if len(text) > _CAPTION:
            lines += [text.rpartition(". ")[2][-_CAPTION:]] if text.endswith(":") and not lines else []
            break
        lines.append(text)
    return [*([] if live(heading) in lines else [heading]), *reversed(lines)]
