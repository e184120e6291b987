"""Finds the structure of tables that are typed with bars, and keeps them as written."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rebut.core.grid import Rows, extents
from rebut.core.source import Passage
from rebut.corpus.readers import headings
from rebut.corpus.readers.blocks import Piece, tidy
from rebut.corpus.readers.standing import unmarked

_RULE = re.compile(r"[\s>|:+=-]*")
_CAPTION, _CAPTION_LINES = 200, 4


def structure(lines: Sequence[str], title: Sequence[str]) -> tuple[list[str], list[Rows | None]]:
    """The lines that head the table, and each line's shape."""
    rows = []
    for number, line in enumerate(lines):
        if unmarked(line).lstrip().startswith("|"):
            line = line[line.index("|") :]
        cells = {
            at: line[start:end] for at, (start, end) in enumerate(extents(line, "markdown")) if start < end
        }
        if "|" in line and cells and not _is_rule(line):
            rows.append(headings.Row(number, cells))
    shapes: list[Rows | None] = [None] * len(lines)
    if not rows:
        return [], shapes
    is_ruled = rows[0].number == 0 and len(lines) > 1 and _is_rule(lines[1])
    head = max(headings.head_size(rows), is_ruled)
    columns = range(1 + max(max(row.cells) for row in rows))
    levels = headings.spread(rows, head, columns)
    found = zip(rows, headings.shapes(rows, columns, levels, title), strict=True)
    for shape, run in groupby(found, lambda pair: pair[1]):
        own = shape and replace(shape, borders="markdown")
        for row, _ in run:
            shapes[row.number] = own
    return [lines[row.number] for row in rows[:head]], shapes


def with_tables(passages: Sequence[Passage], *, is_prose: bool) -> tuple[Passage, ...]:
    """For plain text. Code has bars too, so there a table needs its rule of dashes."""
    text = "".join(passage.text for passage in passages)
    if "|" not in text:
        return tuple(passages)
    lines = text.split("\n")
    shapes: list[Rows | None] = []
    heads: dict[int, tuple[str, ...]] = {}
    for has_bars, group in groupby(lines, lambda line: "|" in line or line.startswith(("+--", "+=="))):
        run, start = list(group), len(shapes)
        if has_bars and _is_table(run, is_prose):
            above = map(tidy, lines[max(0, start - _CAPTION_LINES) : start])
            title = [line for line in above if 0 < len(line) <= _CAPTION and "|" not in line]
            head, own = structure(run, title)
            heads |= dict.fromkeys(range(start, start + len(run)), (*title, *head))
            shapes += own
        else:
            shapes += [None] * len(run)
    found, first = [], 0
    for passage in passages:
        own_lines = passage.text.removesuffix("\n").split("\n")
        # A row that was cut in two has no place in the structure.
        own = [shapes[at] if line == lines[at] else None for at, line in enumerate(own_lines, first)]
        if any(own):
            whole = Piece(own_lines, shapes=own, context=heads.get(first, ())).passage(passage.place)
            passage = passage.but(context=whole.context, tables=whole.tables)
        found.append(passage)
        first += passage.text.count("\n")
    return tuple(found)


def _is_rule(line: str) -> bool:
    return ("--" in line or "==" in line or "|-|" in line or ":-" in line) and bool(_RULE.fullmatch(line))


def _is_table(lines: Sequence[str], is_prose: bool) -> bool:
    if any(map(_is_rule, lines[1:3])):
        return not lines[1].startswith(("+|", "-|"))  # not the lines of a patch
    return is_prose and len(lines) > 1 and all(" | " in line for line in lines)
