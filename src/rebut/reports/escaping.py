"""Puts foreign text into Markdown so that it stays text: no HTML, no remote image, no heading of ours."""

import re
from collections.abc import Iterable, Sequence

from rebut.core.printed import CODE_SPAN, one_line, printable
from rebut.reports.marks import annotated

_ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|(?<=!)\[|\](?=:)")  # a tag, an image, a link definition
_SPAN_OR_ACTIVE = re.compile(rf"(?P<span>(?<!`)(`+)(?!`).+?(?<!`)\2(?!`))|{_ACTIVE.pattern}")
# Emphasis, stray backticks, tags and links; and what would open a heading, quote, fence or list at the start of a line.
_MARKUP = r"[\\`*<\[\]]|(?<!\w)_|^(?:#(?=#* )|>|~(?=~~)|[+-](?=[ -]))"
_CODE_OR_MARKUP = re.compile(f"(?P<code>{CODE_SPAN.pattern})|{_MARKUP}")
_ENTITIES = {"<": "&lt;", "[": "&#91;", "]": "&#93;"}


def inline(text: str) -> str:
    """For a heading, a list item or a table cell. Only `code` keeps its meaning."""

    def escape(found: re.Match[str]) -> str:
        return found["code"] or ("&lt;" if found[0] == "<" else f"\\{found[0]}")

    return _CODE_OR_MARKUP.sub(escape, one_line(annotated(text)))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {inline(item)}" for item in items)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[inline(cell).replace("|", "\\|") for cell in row] for row in (headings, *rows)]
    lines.insert(1, ["---"] * len(headings))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def quoted(text: str) -> str:
    """A block quote that keeps the text's own lists, emphasis and code."""
    lines = [f"> {line}" if line else ">" for line in printable(annotated(text)).split("\n")]
    block = "\n".join(lines)
    if not _ACTIVE.search(block):
        return block
    from markdown_it import MarkdownIt

    blocks = MarkdownIt("commonmark", {"html": False}).enable("table").parse(block)
    code = {
        n
        for token in blocks
        if token.type in ("fence", "code_block") and token.map
        for n in range(*token.map)
    }
    gentle = "\n".join(
        line
        if number in code
        else _SPAN_OR_ACTIVE.sub(lambda match: match["span"] or _ENTITIES[match[0]], line)
        for number, line in enumerate(lines)
    )
    # Code spans are found by pattern, which crafted text can fool, so a real parser has the last word.
    for parser in (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table")):
        kinds = {part.type for token in parser.parse(gentle) for part in (token, *(token.children or ()))}
        if kinds & {"html_block", "html_inline", "image"}:
            return _ACTIVE.sub(lambda match: _ENTITIES[match[0]], block)
    return gentle
