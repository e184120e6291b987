"""Finds the citations in a speaker's prose. The claim of each is the sentence that holds it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rebut.audit.abbreviations import is_abbreviated
from rebut.audit.brackets import brackets_in
from rebut.audit.types import Quote
from rebut.core.printed import as_seen, spliced

_HOLE = "\ue000"
_SENTENCE_END = re.compile(
    rf"(?:[.!?][\"”’)*]*(?=\s+[^a-z\s]|\s*{_HOLE}|\s*$)|[。！？]|(?=\n))(?:\s{{0,40}}{_HOLE}\d+{_HOLE}(?! [a-z])[.,]?)*"
)
_LIST_MARK = re.compile(r"^(?:[-*•>#]+|\d{1,2}[.)])\s+")
_LIST_NUMBER = re.compile(r"\W*\d{1,2}\.")


def cited_claims(text: str) -> list[tuple[str, list[Quote]]]:
    marked, groups = _mark(text)
    claims = []
    for sentence in sentences(marked) if groups else ():
        parts = sentence.split(_HOLE)
        claim, quotes = _LIST_MARK.sub("", _tidied(parts[0]).lstrip()), []
        for number, after in zip(parts[1::2], parts[2::2], strict=True):
            quotes += [replace(quote, stands_at=len(claim.rstrip())) for quote in groups[int(number)]]
            claim = claim[:-1] + _tidied(claim[-1:] + after) if claim else _tidied(after).lstrip()
        if quotes:
            claims.append((claim.rstrip(), list(dict.fromkeys(quotes))))
    return claims


def _tidied(text: str) -> str:
    return re.sub(r" (?=[.,;])", "", re.sub(r"\s+", " ", text))


def without_citations(text: str) -> str:
    return "".join(_mark(text)[0].split(_HOLE)[::2])


def _mark(text: str) -> tuple[str, list[list[Quote]]]:
    """The text with a numbered hole in place of each bracket of citations, and what each held."""
    text = as_seen(text).replace(_HOLE, "")
    brackets = list(brackets_in(text))
    holes = ((start, end, f"{_HOLE}{number}{_HOLE}") for number, (start, end, _) in enumerate(brackets))
    return spliced(text, holes), [quotes for _, _, quotes in brackets]


def sentences(text: str) -> Iterator[str]:
    """They join to give the text again."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        numbers_a_list = end.end() - start < 40 and _LIST_NUMBER.fullmatch(text, start, end.end())
        shortened = end[0] == "." and (numbers_a_list or is_abbreviated(text, end.start()))
        if not shortened and end.end() > start:
            yield text[start : end.end()]
            start = end.end()
    yield text[start:]
