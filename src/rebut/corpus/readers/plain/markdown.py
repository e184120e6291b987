"""Cuts Markdown at its headings, paragraphs and rows, and keeps it as written."""

from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rebut.core.places import LONGEST_HEADING, Lines
from rebut.corpus.readers.blocks import Block, pack, tidy
from rebut.corpus.readers.flow import caption
from rebut.corpus.readers.omissions import Omissions
from rebut.corpus.readers.plain import pipes
from rebut.corpus.readers.plain.markdown_hidden import without_hidden
from rebut.corpus.readers.plain.markdown_marks import with_meaning
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.standing import live

_PARSER = MarkdownIt("commonmark").enable("table")
# The parser is slow, and a token takes some 400 bytes. Past either, the file is read as plain text.
_MOST_LINES = 300_000
_MOST_TOKENS = 900_000  # a heading, a paragraph or a cell has three


class _Tokens(list[Token]):
    def append(self, token: Token) -> None:
        if len(self) >= _MOST_TOKENS:
            raise OverflowError
        super().append(token)


def read(text: str, settings: Settings) -> Reading | None:
    if text.count("\n") > _MOST_LINES:
        return None
    try:
        starts, code = _starts(text)
    except OverflowError:
        return None
    lines, omissions = text.removesuffix("\n").split("\n"), Omissions(settings)
    if not settings.as_code and "</" in text:
        lines = _seen(lines, code, omissions)
        if omissions.hidden:
            starts, code = _starts("\n".join(lines))
    for start, end in zip([0, *code[1::2]], [*code[::2], len(lines)], strict=True):
        if start < end:
            lines[start:end] = with_meaning("\n".join(lines[start:end]), as_code=settings.as_code).split("\n")
    blocks: list[Block] = []
    heading, headings = "", []
    for start, end in pairwise([*starts, len(lines)]):
        kind, title = starts[start]
        own, positions = lines[start:end], range(start + 1, end + 1)
        if title := live(with_meaning(title, as_code=settings.as_code)):
            heading = title
            blocks.append(Block("heading", own, (), positions))
        elif kind == "table_open":
            above = caption(blocks, heading)
            above = [line for line in above if not line.startswith("#")]
            head, shapes = pipes.structure(own, above)
            blocks.append(Block("table", own, [*above, *head], positions, shapes))
        else:
            blocks.append(Block("prose", own, (heading,), positions))
        headings += [heading] * len(own)
    passages = []
    for piece in pack(blocks):
        first, last = piece.positions[0], piece.positions[-1]
        title = headings[first - 1]
        if any(line.strip("# ") == title for line in piece.lines):
            piece.context = [line for line in piece.context if line != title]
        passages.append(piece.passage(Lines(first, last, title[:LONGEST_HEADING])))
    return Reading(tuple(passages), hidden=omissions.hidden)


def _seen(lines: list[str], code: list[int], omissions: Omissions) -> list[str]:
    """A tag in a block of code hides nothing, but the block may lie in an element that does."""
    masked = list(lines)
    for start, end in zip(code[::2], code[1::2], strict=True):
        masked[start:end] = [line.replace("<", "\0") for line in lines[start:end]]
    return without_hidden("\n".join(masked), omissions).replace("\0", "<").split("\n")


def _starts(text: str) -> tuple[dict[int, tuple[str, str]], list[int]]:
    """By its first line, each block's kind and any title; and the lines where code begins and ends."""
    tokens = _Tokens()
    _PARSER.block.parse(text, _PARSER, {}, tokens)
    starts = {0: ("", "")}
    for index, token in enumerate(tokens):
        if token.map and (token.level == 0 or token.type == "table_open"):
            title = tidy(tokens[index + 1].content) if token.type == "heading_open" else ""
            starts[token.map[0]] = (token.type, title)
    code = [line for token in tokens if token.type in ("fence", "code_block") for line in token.map or ()]
    return starts, code
