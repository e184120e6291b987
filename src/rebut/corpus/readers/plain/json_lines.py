"""Reads JSON Lines, a record to a line."""

from collections.abc import Iterator

from rebut.core.places import Lines
from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import Block, located, pack, tidy
from rebut.corpus.readers.omissions import ranges
from rebut.corpus.readers.plain.json_tree import check_values, entries, parse
from rebut.corpus.readers.reading import Reading, Settings


def read(text: str, settings: Settings) -> Reading | None:
    limits.check(text.count("\n", 0, -1) + 1, limits.MAX_ROWS, "lines")
    check_values(text)
    lines = text.split("\n")
    bad: list[int] = []
    pieces = pack(_blocks(lines, bad))
    if len(bad) * 2 > sum(bool(line.strip()) for line in lines):
        return None
    gaps = (f"not JSON, so read as text: {ranges('line', bad)}",) if bad else ()
    return Reading(located(pieces, Lines), gaps)


def _blocks(lines: list[str], bad: list[int]) -> Iterator[Block]:
    """Adds to `bad` the number of each line that is not JSON."""
    size = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            fields = []
            for entry in entries(parse(line.lstrip("\ufeff"))):  # files that were joined keep their BOMs
                fields.append(entry)
                size += len(entry)
                limits.check_text(size)
        except (ValueError, RecursionError):
            fields = [tidy(line)]
            bad.append(number)
        yield Block("prose", [" | ".join(fields)], (), [number])
