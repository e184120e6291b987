"""Reads JSON Lines, a record to a line."""

from rebut.evidence.readers import limits
from rebut.evidence.readers.blocks import Block, Reading, by_lines, pack, spans, tidy
from rebut.evidence.readers.json_tree import entries, parse


def read(text: str) -> Reading | None:
    blocks, bad, size = [], [], 0
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields = []
            for entry in entries(parse(line)):
                fields.append(entry)
                size += len(entry)
                limits.check_text(size)
        except (ValueError, RecursionError):
            fields = [tidy(line)]
            bad.append(number)
        blocks.append(Block("prose", [" | ".join(fields)], places=[number]))
    if len(bad) * 2 > len(blocks):
        return None
    gaps = (f"not JSON, so read as text: {spans('line', bad)}",) if bad else ()
    return Reading(by_lines(pack(blocks)), gaps)
