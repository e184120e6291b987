"""Reads scanned pages again with OCR, if it is installed and the user has the time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil

from rebut.corpus.nests import Nest, NestReader
from rebut.corpus.readers import Reading
from rebut.system.extras import missing_extra

_UNASKED_PAGES = 50
_SECONDS_A_PAGE = 4


def recognise(
    nests: Sequence[Nest],
    reader: NestReader,
    agrees: Callable[[str], bool],
    progress: Callable[[str, int, int], None],
) -> str:
    """Returns what to tell the user of any scans that stay unread."""
    before = {nest: nest.parts for nest in nests if any(part.scans for part in nest.parts.values())}
    pages = sum(part.scans for parts in before.values() for part in parts.values())
    if not pages:
        return ""
    if missing := missing_extra("ocr", "Reading scans"):
        return missing
    cost = f"Reading {pages:,} scanned pages takes about {ceil(pages * _SECONDS_A_PAGE / 60):,} minutes."
    if pages > _UNASKED_PAGES and not agrees(cost):
        return f"{cost} Add --yes to read them."

    def count() -> None:
        progress("Recognising scanned pages", min(reader.workers.recognised, pages), pages)

    for nest, parts in before.items():
        nest.recognise = frozenset(order for order, part in parts.items() if part.scans)
    for nest in reader.read(before, count):
        for order, first in before[nest].items():
            # If OCR fails, the pages that had text are not lost with it.
            second = nest.parts.get(order, first).result
            if (
                isinstance(first.result, Reading)
                and first.result.passages
                and not isinstance(second, Reading)
            ):
                gaps = (*first.result.gaps, f"OCR failed, since it is {second.cause}")
                first.result = replace(first.result, gaps=gaps, scans=0)
                nest.parts[order] = first
    return "OCR could not read them"
