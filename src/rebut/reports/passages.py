"""The stored passage behind a citation, with the quoted words picked out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from rebut.core.citation import Citation
from rebut.core.source import Source
from rebut.core.standing import shown, without_marks

_MARK = r"(?:\s|⟦\w+:|⟧)*"  # may stand between any two of a quote's characters
_NEAR = 140  # characters on each side of a quote that paper has room for

Kind = Literal["quoted", "near", "far"]


@dataclass(frozen=True)
class MarkedPassage:
    pieces: list[tuple[Kind, str]]
    context: str
    url: str | None


def marked_passage(citation: Citation, sources: Mapping[str, Source]) -> MarkedPassage | None:
    return passage_with(
        citation.passage, citation.quote.strip() and (citation.found or citation.quote), sources
    )


def passage_with(passage: str | None, words: str, sources: Mapping[str, Source]) -> MarkedPassage | None:
    """Words that run over the passage's edge are shown to their end."""
    name, _, number = (passage or "").rpartition(".")
    source = sources.get(name)
    if not source or not number.isdecimal() or not 0 < int(number) <= len(source.passages):
        return None
    index = int(number) - 1
    text, start, end = _with_neighbours(source, index)
    end = start + len(text[start:end].rstrip())
    marks = _marks(words, text, start, end)
    pieces: list[tuple[Kind, str]] = [("near", text[start:end].lstrip("\n"))]
    if marks:
        pieces = _pieces(text, min(start, marks[0][0]), max(end, marks[-1][1]), marks)
    return MarkedPassage(pieces, source.passages[index].context, source.url)


def _with_neighbours(source: Source, index: int) -> tuple[str, int, int]:
    text, start, end = "", 0, 0
    for at in range(max(0, index - 1), min(len(source.passages), index + 3)):
        passage = source.passages[at]
        words = passage.text if source.kind == "diff" else shown(passage.text, passage.spans)
        if text and passage.page != source.passages[at - 1].page and not text.endswith("\n"):
            text += "\n"
        if at == index:
            start, end = len(text), len(text) + len(words)
        text += words
    return text, start, end


def _marks(words: str, text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The checker gives the source's own words on one line, with an ellipsis between distant parts."""
    marks: list[tuple[int, int]] = []
    for part in filter(str.strip, words.split(" … ")):
        pattern = re.compile(_MARK.join(map(re.escape, "".join(without_marks(part).split()))))
        places = (found.span() for found in pattern.finditer(text, marks[-1][1] if marks else 0))
        if place := next((span for span in places if marks or (span[1] > start and span[0] < end)), None):
            marks.append(place)
    return marks


def _pieces(text: str, start: int, end: int, marks: list[tuple[int, int]]) -> list[tuple[Kind, str]]:
    # Cutting at a space keeps a figure whole.
    done = max(start, text.rfind(" ", start, max(start, marks[0][0] - _NEAR)))
    space = text.find(" ", marks[-1][1] + _NEAR, end)
    last = end if space < 0 else space
    pieces: list[tuple[Kind, str]] = [("far", text[start:done])]
    for left, right in marks:
        pieces += [("near", text[done:left]), ("quoted", text[left:right])]
        done = right
    pieces += [("near", text[done:last]), ("far", text[last:end])]
    return [(kind, words) for kind, words in pieces if words]
