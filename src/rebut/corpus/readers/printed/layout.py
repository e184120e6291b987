"""Finds the headings, paragraphs and tables of printed pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rebut.core.places import Numbered
from rebut.core.source import Passage
from rebut.corpus.readers import tables
from rebut.corpus.readers.blocks import Block, pack, tidy
from rebut.corpus.readers.headings import UNIT_LINE
from rebut.corpus.readers.printed.columns import Column, body_rows, columns_of, head_rows
from rebut.corpus.readers.printed.extents import ends_sentence, extents
from rebut.corpus.readers.printed.lines import SOFT_BREAK, Line, Page, lines_of, text_of
from rebut.corpus.readers.printed.regions import regions
from rebut.corpus.readers.standing import unmarked

_MONEY = re.compile("[$€£¥₹]")
_STANDING = re.compile(r"\b(?:except|unless)\b.*\b(?:otherwise|noted|stated|indicated)\b", re.IGNORECASE)
_CONTINUED = re.compile(r"\bcont(?:inued|['’]?d)\b", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_ENDS = (".", ":", "?", "!", ".”", '."', ".)", "。")
_LONGEST_TITLE = 400
_MARGIN = 2  # lines at the top or foot of a page that may be its header or footer


class _Table(NamedTuple):
    title: Sequence[str]
    head: list[list[tables.Cell]]
    columns: list[Column]


def passages_of(pages: Sequence[Page]) -> tuple[Passage, ...]:
    lines = [lines_of(page.phrases) for page in pages]
    margins = Counter(
        text for page in lines for text in {_undated(text_of(line)) for line in page[:1] + page[-1:]}
    )
    layout = _Layout({text for text, count in margins.items() if count >= max(3, len(pages) / 4)})
    return tuple(
        piece.passage(Numbered("page", number))
        for number, (page, own) in enumerate(zip(pages, lines, strict=True), 1)
        for piece in pack(layout.page(page, own))
    )


class _Layout:
    """Reads a document's pages in order, since a table or a unit line can govern the next page."""

    def __init__(self, running: set[str]) -> None:
        self._running = running  # lines that top or end many pages
        self._heading: tuple[str, ...] = ()
        self._age = 0  # pages since the heading
        self._unit: tuple[str, ...] = ()  # one that holds "unless otherwise stated"
        self._last: _Table | None = None
        self._since: list[str] = []  # the lines since that table

    def page(self, page: Page, lines: list[Line]) -> list[Block]:
        """A running header keeps the last page's heading only if what follows it does."""
        blocks = list(self._blocks(page, lines))
        if len(blocks) > 1 and len(blocks[0].lines) == 1 and self._is_running(blocks[0].lines[0]):
            kept = [line for line in blocks[0].context if line in blocks[1].context]
            blocks[0] = blocks[0]._replace(context=kept)
        return blocks

    def _blocks(self, page: Page, lines: list[Line]) -> Iterator[Block]:
        # A heading may have been missed since, and none is better than a wrong one.
        self._age += 1
        if self._age > 1:
            self._heading = ()
        # A footer does not part a table from the rest of it.
        self._last, self._since = self._last if lines and len(self._since) <= _MARGIN else None, []
        for region in regions(lines):
            done = 0
            for head, body, end in extents(region, page):
                above = _texts(region[done:head])
                start = self._title_start(above)
                yield from self._prose(above[:start])
                yield self._table(above[start:], region[head:body], region[body:end], page)
                done = end
            yield from self._prose(_texts(region[done:]))
        if asides := [text for text in map(tidy, page.asides) if text]:
            yield Block("prose", asides, self._heading)

    def _is_running(self, line: str) -> bool:
        return _undated(line) in self._running

    def _title_start(self, lines: list[str]) -> int:
        start, size = len(lines), 0
        while start:
            line = unmarked(lines[start - 1])
            size += len(line)
            if size > _LONGEST_TITLE or ends_sentence(line) or self._is_running(line):
                break
            start -= 1
            if line.endswith(":") and len(line) > 60:  # the sentence that brings the table in
                break
        return start

    def _table(self, title: list[str], head: Sequence[Line], body: Sequence[Line], page: Page) -> Block:
        columns = columns_of(head, body)
        names, rows = head_rows(head, columns, page.rules), body_rows(body, columns, page)
        last = None if self._since else self._last
        # Only subheadings stand between the parts of one table.
        is_untitled = all(
            _CONTINUED.search(line)
            or line in (last.title if last else ())
            or (not names and _is_subheading(line))
            for line in title
        )
        borrowed = 0
        if last and is_untitled and not names and (homes := _homes(columns, last.columns)):
            rows = [[cell._replace(column=homes[cell.column]) for cell in row] for row in rows]
            (context, names, columns), borrowed = last, len(last.head)
        elif last and is_untitled and names == last.head:
            context = last.title
        else:
            context = self._context(title, [*names, *rows], last)
        self._last, self._since = _Table(context, names, columns), []
        block = tables.table(_numbered([*names, *rows]), context)
        shapes = [*[None] * len(title), *block.shapes[borrowed:]]
        return block._replace(lines=[*title, *block.lines[borrowed:]], positions=(), shapes=shapes)

    def _context(self, title: list[str], rows: list[list[tables.Cell]], last: _Table | None) -> Sequence[str]:
        self._note_unit(title)
        if any(_is_heading(unmarked(line)) for line in title[:1]):
            self._heading = ()
        texts = [cell.text for row in rows for cell in row]
        if any(map(UNIT_LINE.search, [*title, *texts[:20]])) or not any(map(_MONEY.search, texts)):
            return (*self._heading, *title)
        # Tables that follow one another share the unit line above the first.
        shared = [
            line for line in (last.title if last else ()) if line.endswith(")") and UNIT_LINE.search(line)
        ]
        return (*self._heading, *(shared or self._unit), *title)

    def _note_unit(self, lines: Sequence[str]) -> None:
        for line in lines:
            if line.endswith(")") and _STANDING.search(line) and UNIT_LINE.search(line):
                self._unit = (line,)

    def _prose(self, lines: list[str]) -> Iterator[Block]:
        self._note_unit(lines)
        plain = list(map(unmarked, lines))
        self._since += [line for line in plain if len(line) > 60 or not self._is_running(line)]
        start = 0
        for index, line in enumerate(plain):
            following = plain[index + 1] if index + 1 < len(lines) else ""
            if index == 0 and self._is_running(line):
                yield Block("prose", lines[:1], self._heading)
            elif index == start and following and not following[0].islower() and _is_heading(line):
                self._heading, self._age = (lines[index],), 0
                yield Block("heading", self._heading)
            elif not following or line.endswith(_ENDS):
                yield Block("prose", lines[start : index + 1], self._heading)
            else:
                continue
            start = index + 1


def _texts(lines: Sequence[Line]) -> list[str]:
    joined = "\n".join(map(text_of, lines)).replace(f"{SOFT_BREAK}\n", "")
    return [text for text in map(tidy, joined.split("\n")) if unmarked(text)]


def _numbered(rows: Sequence[Sequence[tables.Cell]]) -> list[tables.Row]:
    return [
        tables.Row(
            number,
            {cell.column: tidy(cell.text) for cell in row},
            {cell.column: cell.width for cell in row if cell.width > 1},
        )
        for number, row in enumerate(rows)
    ]


def _homes(columns: Sequence[Column], earlier: Sequence[Column]) -> list[int]:
    """Which column of the earlier part each is, if they are of one table."""
    if len(columns) == len(earlier):
        return list(range(len(columns)))
    homes = [max(range(len(earlier)), key=lambda at: earlier[at].overlap(column)) for column in columns]
    fits = all(earlier[at].overlap(column) > 0 for at, column in zip(homes, columns, strict=True))
    return homes if fits and len(set(homes)) == len(homes) else []


def _undated(line: str) -> str:
    """A header or footer is the same on each page but for the page's number."""
    return _DIGITS.sub("0", unmarked(line))


def _is_subheading(line: str) -> bool:
    return len(line) < 80 and not UNIT_LINE.search(line) and (line.endswith(":") or not line.istitle())


def _is_heading(line: str) -> bool:
    if len(line) > 100 or line.endswith((".", ",", ";", ":", ".”")) or not line[0].isalnum():
        return False
    words = [word for word in line.split() if len(word) > 3 and word[0].isalpha()]
    capitals = sum(word[0].isupper() for word in words)
    return capitals > 0 and not line[0].islower() and (len(line) < 45 or capitals == len(words))
