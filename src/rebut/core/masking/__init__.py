"""Finds secret values in text, and masks them. The text around them stays, and so does every line."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from rebut.core.masking.shapes import by_shape
from rebut.core.masking.values import NAME_END, REDACTED, Span
from rebut.core.places import LONGEST_HEADING, Lines, masked_place
from rebut.core.printed import spliced
from rebut.core.source import Passage

__all__ = ["REDACTED", "Masked", "Span", "find", "mask", "mask_passages", "replace_in", "with_labels"]

# A reader cuts a word that is longer than a passage, and ends the line there.
_CUT_WORD = re.compile(r"(?:(?<=\S{200})\n[\w.+/=-]+)+")
_FILE_IN_PATCH = re.compile(r'\ndiff --git .*?([^/\n"]*)"?(?=\n)')
_LINE = re.compile(r"\S(?:.*\S)?")
_CELL = re.compile(r"(?!\|\s)\S+(?: (?!\|\s)\S+)*")


class Masked(NamedTuple):
    passages: tuple[Passage, ...]
    places: list[str]  # one for each value, such as `line 4`


def find(text: str, name: str = "") -> list[Span]:
    """The secrets' spans, sorted and merged. The file's `name` shows if it is code, where a bare word is a variable."""
    spans = (*by_shape(text), *_by_name(text, name))
    return _merged(
        (start, rest.end() if (rest := _CUT_WORD.match(text, end)) else end) for start, end in spans
    )


def _by_name(text: str, name: str) -> Iterator[Span]:
    """Each file of a patch is read under its own name."""
    if not NAME_END.search(text.lower()):  # as for most subjects, which then need not wait for these imports
        return
    from rebut.core.masking.settings import in_settings
    from rebut.core.masking.tables import in_tables

    files = [(0, name), *((found.start(), found[1]) for found in _FILE_IN_PATCH.finditer("\n" + text))]
    limits = [start for start, _ in files[1:]] + [len(text)]
    for (offset, file), limit in zip(files, limits, strict=True):
        part = text[offset:limit]
        for start, end in (*in_settings(part, file), *in_tables(part)):
            yield offset + start, offset + end


def mask(text: str, name: str = "") -> str:
    return _replaced(text, find(text, name))


def mask_passages(passages: Sequence[Passage], name: str) -> Masked:
    """Reads the passages as one text, since a secret may lie across two, or apart from its name."""
    text = "".join(passage.text for passage in passages)
    is_json = bool(passages) and passages[0].place.kind == "json"  # a tool's result has no file name
    spans = find(text, ".json" if is_json else name)
    if not spans:
        return Masked(tuple(passages), [])
    masked, places = replace_in(passages, spans)
    # A heading is repeated in the context and place of the passages under it.
    values = {text[start:end] for start, end in spans}
    clean = cache(lambda label: _masked_label(label, name, values))
    masked = tuple(with_labels(p, clean) for p in masked)
    return Masked(masked, places)


def replace_in(passages: Sequence[Passage], spans: Iterable[Span]) -> Masked:
    """`spans` count from the start of the first passage."""
    starts = [0]
    for passage in passages:
        starts.append(starts[-1] + len(passage.text))
    own: dict[int, list[Span]] = {}
    places = []
    for start, end in _merged(spans):
        first = bisect_right(starts, start) - 1
        places.append(_locator_at(passages[first], start - starts[first]))
        for index in range(first, bisect_right(starts, end - 1)):
            own.setdefault(index, []).append((max(start - starts[index], 0), end - starts[index]))
    masked = (_masked(p, own[n]) if n in own else p for n, p in enumerate(passages))
    return Masked(tuple(masked), places)


def with_labels(passage: Passage, clean: Callable[[str], str]) -> Passage:
    """Applies `clean` to all that the passage repeats from elsewhere in its document."""
    tables = tuple(
        replace(
            rows,
            columns=tuple(tuple(map(clean, headings)) for headings in rows.columns),
            title=clean(rows.title),
            unit=clean(rows.unit),
            section=clean(rows.section),
            rest_of=rows.rest_of and (rows.rest_of[0], clean(rows.rest_of[1])),
        )
        for rows in passage.tables
    )
    context, place = clean(passage.context), masked_place(passage.place, clean)
    if (context, place, tables) == (passage.context, passage.place, passage.tables):
        return passage
    return passage.but(context=context, place=place, tables=tables)


def _masked(passage: Passage, secrets: Sequence[Span]) -> Passage:
    """Tables count lines, which stay, and the borders of cells stay too. Standings count characters, and move."""
    text = passage.text
    words = _CELL if passage.tables else _LINE
    cuts = [found.span() for start, end in secrets for found in words.finditer(text, start, end)]

    def moved(at: int, *, is_end: bool) -> int:
        at = next((cut[is_end] for cut in cuts if cut[0] < at < cut[1]), at)
        return at + sum(len(REDACTED) - (end - start) for start, end in cuts if end <= at)

    spans = tuple(
        span._replace(start=moved(span.start, is_end=False), end=moved(span.end, is_end=True))
        for span in passage.spans
    )
    return passage.but(text=_replaced(text, cuts), spans=spans)


def _masked_label(label: str, name: str, values: set[str]) -> str:
    """A long label may have been cut in the middle of a secret, so the start of one of `values` is masked too."""
    is_cut = label.endswith("…") or len(label) == LONGEST_HEADING
    label = mask(label, name)
    last = re.search(r"[\w+/-]{8,}(?= ?…$|$)", label) if is_cut else None
    return label.replace(last[0], REDACTED) if last and any(v.startswith(last[0]) for v in values) else label


def _locator_at(passage: Passage, offset: int) -> str:
    if passage.place.kind != "lines":
        return mask(passage.locator)
    line = passage.place.first + passage.text.count("\n", 0, offset)
    return str(Lines(line, line))


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _replaced(text: str, spans: Iterable[Span]) -> str:
    return spliced(text, ((start, end, _LINE.sub(REDACTED, text[start:end])) for start, end in spans))
