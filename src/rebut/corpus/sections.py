"""A document's sections: as its passages' places name them, or else as its pages print them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rebut.core.places import LONGEST_HEADING, Cells, Label, Lines, Numbered, Place
from rebut.core.source import Source
from rebut.core.standing import shown
from rebut.corpus.statements import statements_of

_PARTS = r"(?:item|chapter|article|section|appendix|annex|schedule) (?:\d{1,3}[a-c]?|[ivxl]{1,6}|[a-z])\b"
_NOTES = r"note \d{1,2}\b|\d{1,2}\.(?= )"
# A line of a table of contents ends in a page's number, and a sentence in a mark or a small word.
_NUMBERED = re.compile(
    rf"^(?i:({_PARTS})|({_NOTES})|(\d\d?\.\d\d?))[ .:|–—-]*[A-Z\[][^|\n]{{2,130}}(?<![\d,;:])(?<! [a-z]{{2}})$",
    re.MULTILINE,
)
_CONTENTS_ROW = re.compile(rf"^(?i:{_PARTS}|{_NOTES}).* \d{{1,3}}$", re.MULTILINE)
_FEWEST_CONTENTS = 3
_CONTINUED = re.compile(r"\s*\(continued\)", re.IGNORECASE)
_MOST_WORDS = 8  # of a heading that does not capitalise them


class Section(NamedTuple):
    title: str
    level: int  # 1 is the highest
    passages: range


def sections_of(source: Source) -> list[Section]:
    starts: dict[str, tuple[int, int]] = {}
    for number, level, written in _headings(source):
        title = _CONTINUED.sub("", shown(written, ())).replace(" | ", " ").strip()
        starts.setdefault(title, (number, level))
    ordered = sorted(starts.items(), key=lambda pair: pair[1])
    found, ends = [], dict.fromkeys((1, 2, 3), len(source.passages))
    for title, (number, level) in reversed(ordered):
        # A heading may stand in the middle of a page's passage, which then ends the section before it too.
        shared = ends[level] < len(source.passages) and isinstance(source.passages[number].place, Numbered)
        found.append(Section(title, level, range(number, max(ends[level] + shared, number + 1))))
        ends |= {lower: number for lower in ends if lower >= level}
    statements = [Section(each.name, 1, each.passages) for each in statements_of(source)]
    return sorted([*reversed(found), *statements], key=lambda section: section.passages.start)


def _headings(source: Source) -> Iterator[tuple[int, int, str]]:
    """Each one's passage, level and words."""
    for number, passage in enumerate(source.passages):
        place, before = passage.place, source.passages[number - 1] if number else None
        if title := _title(place):
            found = _NUMBERED.match(title)
            yield number, (found.lastindex or 3) if found else 3, title
        elif place.kind == "slide":
            if not ((before and before.place == place) or passage.spans):
                yield number, 1, passage.text.strip().partition("\n")[0][:LONGEST_HEADING]
        elif isinstance(place, Numbered) and len(_CONTENTS_ROW.findall(passage.text)) < _FEWEST_CONTENTS:
            for found in _NUMBERED.finditer(passage.text):
                is_dead = any(span.start <= found.start() < span.end for span in passage.spans)
                if not is_dead and _is_heading(found[0]):
                    yield number, found.lastindex or 3, found[0]
            # The reader repeats a heading as the context of the prose that goes on under it.
            heading = "" if passage.tables else passage.context.partition("\n")[0]
            if before and heading and heading in before.text.split("\n"):
                yield number - 1, 3, heading


def _is_heading(line: str) -> bool:
    words = [word for word in line.split() if len(word) > 4 and word[0].isalpha()]
    capitalised = sum(word[0].isupper() for word in words) >= 0.8 * len(words)
    return capitalised or (len(line.split()) <= _MOST_WORDS and not line.endswith("."))


def _title(place: Place) -> str:
    if isinstance(place, Lines):
        return place.heading
    return place.sheet if isinstance(place, Cells) else place.text if isinstance(place, Label) else ""
