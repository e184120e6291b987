"""Cuts Markdown at its headings, paragraphs and rows. It stays as written, less what a page would hide."""

import re
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from rebut.core.places import LONGEST_HEADING, Lines
from rebut.corpus.readers.blocks import Block, pack, tidy
from rebut.corpus.readers.flow import caption
from rebut.corpus.readers.omissions import Omissions
from rebut.corpus.readers.plain import pipes
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.standing import live, marked
from rebut.corpus.readers.symbols import raised
from rebut.corpus.readers.text import split

_PARSER = MarkdownIt("commonmark").enable("table")
# The parser is slow, and a token takes some 400 bytes. Past either, the file is read as plain text.
_MOST_LINES = 300_000
_MOST_TOKENS = 900_000  # a heading, a paragraph or a cell has three
_MOST_AROUND = 10  # elements whose styles are weighed for one inside them
_AS_WRITTEN = r"\\.|(?<!`)(?P<ticks>`++)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`)"  # escaped, or code
_TAG = re.compile(_AS_WRITTEN + r"|<(?P<closes>/)?(?P<name>[a-zA-Z][a-zA-Z\d]*+)(?:\s[^<>]*+)?>")
_STYLED = re.compile(r"\s(?:hidden|style|color|bgcolor|background)\b", re.IGNORECASE)
_MARKUP = re.compile(
    _AS_WRITTEN + r"|(?P<comment><!--(?:(?!<!--).)*?-->)"
    r"|(?P<struck>(?<!~)~~(?![\s~])(?:(?!\n\s*\n|~~).)+(?<!\s)~~"
    r"|<(?P<tag>del|s|strike)(?:\s[^<>]*)?>(?:(?!<(?P=tag)[\s>]).)*?</(?P=tag)>)"
    r"|<sup>(?P<raised>[^<>\n]{1,40})</sup>"
    r"|^(?P<item>[ \t>]*+(?:[-+*]|\d+[.)]) +)\[(?P<box>[ x])\](?= )",
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


class _Tokens(list[Token]):
    def append(self, token: Token) -> None:
        if len(self) >= _MOST_TOKENS:
            raise OverflowError
        super().append(token)


def read(text: str, settings: Settings) -> Reading | None:
    try:
        starts, code = _starts(text)
        lines, omissions = text.removesuffix("\n").split("\n"), Omissions(settings)
        if not settings.as_code and "</" in text:
            lines = _without_hidden(lines, code, omissions)
        if omissions.hidden:
            starts, code = _starts("\n".join(lines))
    except OverflowError:
        return _as_plain_text(text, settings)
    for start, end in zip([0, *code[1::2]], [*code[::2], len(lines)], strict=True):
        if start < end:
            lines[start:end] = _with_meaning("\n".join(lines[start:end]), settings).split("\n")
    blocks: list[Block] = []
    heading, headings = "", []
    for start, end in pairwise([*starts, len(lines)]):
        kind, title = starts[start]
        own, positions = lines[start:end], range(start + 1, end + 1)
        if title := live(_with_meaning(title, settings)):
            heading = title
            blocks.append(Block("heading", own, (), positions))
        elif kind == "table_open":
            above = [line for line in caption(blocks, heading) if not line.startswith("#")]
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


def _as_plain_text(text: str, settings: Settings) -> Reading | None:
    """None if it hides nothing, since it is then read like any other text."""
    if settings.as_code or "</" not in text:
        return None
    omissions = Omissions(settings)
    seen = "\n".join(_without_hidden(text.split("\n"), [], omissions))
    return Reading(split(seen), hidden=omissions.hidden) if omissions.hidden else None


def _starts(text: str) -> tuple[dict[int, tuple[str, str]], list[int]]:
    """By its first line, each block's kind and any title; and the lines where code begins and ends."""
    if text.count("\n") > _MOST_LINES:
        raise OverflowError
    tokens = _Tokens()
    _PARSER.block.parse(text, _PARSER, {}, tokens)
    starts = {0: ("", "")}
    for index, token in enumerate(tokens):
        if token.map and (token.level == 0 or token.type == "table_open"):
            title = tidy(tokens[index + 1].content) if token.type == "heading_open" else ""
            starts[token.map[0]] = (token.type, title)
    code = [line for token in tokens if token.type in ("fence", "code_block") for line in token.map or ()]
    return starts, code


def _with_meaning(text: str, settings: Settings) -> str:
    """Struck text, comments, raised text and check boxes. No line moves, and under review no character."""

    def meaning(found: re.Match[str]) -> str:
        if found["comment"] or found["struck"]:
            return marked(found[0], "comment" if found["comment"] else "struck")
        if found["box"] and not settings.as_code:
            return found["item"] + ("☐" if found["box"] == " " else "☒")
        if found["raised"] and not settings.as_code:
            return raised(found["raised"], text[max(0, found.start() - 80) : found.start()])
        return found[0]

    return _MARKUP.sub(meaning, text)


def _without_hidden(lines: list[str], code: list[int], omissions: Omissions) -> list[str]:
    """No line moves. A tag in a block of code hides nothing, but the block may lie in an element that does."""
    masked = list(lines)
    for start, end in zip(code[::2], code[1::2], strict=True):
        masked[start:end] = [line.replace("<", " ") for line in lines[start:end]]
    text, kept, done = "\n".join(lines), [], 0
    around: list[tuple[int, str]] = []  # the end and the opening tag of each styled element
    hides = cache(_hides)
    for start, end, tag in _styled_elements("\n".join(masked)):
        around = [each for each in around[-_MOST_AROUND:] if each[0] > start] + [(end, tag)]
        if start >= done and hides("".join(tag for _, tag in around)) and omissions.hides("hidden text"):
            kept += [text[done:start], "\n" * text.count("\n", start, end)]
            done = end
    return "".join([*kept, text[done:]]).split("\n")


def _styled_elements(text: str) -> list[tuple[int, int, str]]:
    """The start, end and opening tag of each, in order. One that is never closed hides nothing."""
    opened: dict[str, list[re.Match[str]]] = {}
    elements = []
    for tag in (found for found in _TAG.finditer(text) if found["name"]):
        alike = opened.setdefault(tag["name"].lower(), [])
        if not tag["closes"]:
            alike.append(tag)
        elif alike and _STYLED.search((opening := alike.pop())[0]):
            elements.append((opening.start(), tag.end(), opening[0]))
    return sorted(elements)


def _hides(tags: str) -> bool:
    """Whether a page would hide the words after these opening tags."""
    from rebut.corpus.readers.web import bundle, webpage

    page = webpage.rendered(bundle.Resource(f"{tags}words"), Settings())
    return bool(page and page.hidden)
