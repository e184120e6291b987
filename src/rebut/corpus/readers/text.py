"""Splits text and code into passages that a citation can point to."""

import re
from collections.abc import Iterator
from itertools import groupby

from rebut.core.lines import lines_of_patch
from rebut.core.places import Lines
from rebut.core.source import Passage
from rebut.core.standing import Span

_LONGEST = 900
_SHORTEST = 200
# Where to cut, best first, and the shortest passage that is worth it.
_BREAKS = (
    (re.compile(r"\n(?:[ \t]*\n)+"), 500),
    (re.compile(r"\n"), 500),
    (re.compile(r"\n"), _SHORTEST),
    (re.compile(r"[.!?][\"'”’)]*\s+|[。！？]"), 500),
    (re.compile(r"(?<![:=\s])\s+"), 500),  # a value stays with its name
    (re.compile(r"\s+"), 500),
    (re.compile(r"(?<!\d)[,;]|[,;](?!\d)"), 500),
)


def split(text: str) -> tuple[Passage, ...]:
    """Passages that join to give `text` again."""
    passages = []
    line = 1
    removed = _removed_lines(text)
    for piece in cut(text):
        place = Lines(line, line + piece.count("\n", 0, -1))
        passages.append(
            Passage(text=piece, place=place, spans=_spans(piece, line, removed) if removed else ())
        )
        line += piece.count("\n")
    return tuple(passages)


def _removed_lines(text: str) -> set[int]:
    """The numbers of the lines that a patch takes out."""
    lines = lines_of_patch(text.split("\n"), "") if "@@ -" in text else ()
    return {number for number, line in enumerate(lines, 1) if line.removed}


def _spans(piece: str, first: int, removed: set[int]) -> tuple[Span, ...]:
    spans, start = [], 0
    for is_removed, run in groupby(enumerate(piece.split("\n"), first), lambda pair: pair[0] in removed):
        lines = "\n".join(line for _, line in run)
        if is_removed and lines.strip():
            spans.append(Span(start, start + len(lines.rstrip()), "removed"))
        start += len(lines) + 1
    return tuple(spans)


def cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = _end(text, start)
        yield text[start:end]
        start = end


def _end(text: str, start: int) -> int:
    if len(text) - start <= _LONGEST:
        return len(text)
    limit = min(start + _LONGEST, len(text) - _SHORTEST)
    for pattern, shortest in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, start + shortest - 1, limit)]:
            return ends[-1]
    return limit
