"""Puts what the audit found of a verdict at the words that it is about.

A mark is found by the words of its line or claim, so a protocol's sections need only hold the verdict's text unchanged.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from html import unescape
from typing import NamedTuple

from rebut.core.citation import LONG_LINE, Audit, PlacedTrace
from rebut.core.findings import finding_of, note_on

_WORD = re.compile(r"(\w+)[^\s\w|\[]*")
_CLOSING = re.compile(r"(?m)[^\w\n]*?(?:[.!?。](?!\d)|[\[(]S\d|$)")
_NO_BRACKETS = str.maketrans("⟦⟧〚〛", "[][]")
_ENTITY = re.compile(r"&#?\w+;")


class Mark(NamedTuple):
    """On a figure, or with no `figure` a warning at the end of a claim."""

    start: int
    end: int
    note: str  # empty for a figure that was traced
    figure: PlacedTrace | None = None


class Marked(str):
    """A text with its marks, in order. Anything made from it is plain text again."""

    marks: tuple[Mark, ...] = ()


def marked(text: str, audit: Audit | None) -> str:
    return _with(text, [*_on_figures(text, audit), *_on_claims(text, audit)]) if audit else text


def _with(text: str, marks: Sequence[Mark]) -> str:
    if not marks:
        return text
    result = Marked(text)
    result.marks = tuple(sorted(set(marks), key=lambda mark: mark[:3]))
    return result


def _on_figures(text: str, audit: Audit) -> Iterator[Mark]:
    lines: dict[str, dict[int, PlacedTrace]] = {}
    for figure in audit.figures:
        lines.setdefault(figure.line, {}).setdefault(figure.at, figure)
    taken: set[int] = set()
    # A line as short as "15%" must not be found inside a longer one.
    for line in sorted(lines, key=len, reverse=True):
        if not (words := line.strip()) or words not in text:
            continue
        for start in _starts(words, text):
            offset = start - line.index(words)
            for figure in lines[line].values():
                if offset + figure.at not in taken:
                    yield Mark(offset + figure.at, offset + figure.end, note_on(figure), figure)
            taken.update(range(start, start + len(words)))


def _starts(words: str, text: str) -> list[int]:
    if (
        len(words) > LONG_LINE // 2
    ):  # a piece may begin anywhere, and in a loop its last place overlaps another
        return [*(found.start() for found in re.finditer(re.escape(words), text)), text.rfind(words)]
    whole = rf"(?m)(?:^[ \t]*|(?<=[-:;,.·] ))({re.escape(words)})(?![\w%]|[.,]\d)"
    return [found.start(1) for found in re.finditer(whole, text)]


def _on_claims(text: str, audit: Audit) -> Iterator[Mark]:
    if not (failed := [citation for citation in audit.claims if citation.status != "verified"]):
        return
    from rebut.audit.prose import without_citations

    words = list(_WORD.finditer(text))
    uncited = f" {' '.join(_WORD.findall(without_citations(text)))} "
    for citation in failed:
        claim = _WORD.findall(without_citations(citation.claim))
        if claim and f" {' '.join(claim)} " in uncited:
            finding = finding_of(citation)
            note = f"{finding.mark} {'quote ' * (finding.level == 'false')}{finding.label}"
            yield from (Mark(end, end, note) for end in _ends(claim, words))


def _ends(claim: list[str], words: list[re.Match[str]]) -> list[int]:
    """Where the claim ends a sentence. Citations may stand between its words."""
    said = [word[1] for word in words]
    lasts = [words[at - 1] for at in range(len(claim), len(said) + 1) if said[at - len(claim) : at] == claim]
    if ends := [word.end() for word in lasts if _CLOSING.match(word.string, word.end(1))]:
        return ends
    blocks = SequenceMatcher(None, said, claim, autojunk=False).get_matching_blocks()[:-1]
    return [words[block.a + block.size - 1].end() for block in blocks[-1:]]


class Edit(NamedTuple):
    start: int
    end: int
    text: str  # which may have marks of its own


def edited(text: str, edits: Iterable[Edit]) -> str:
    """The marks move with their words, and a warning outlives them. An edit inside an earlier one is dropped."""
    old = text.marks if isinstance(text, Marked) else ()
    parts, marks, done, length = list[str](), list[Mark](), 0, 0
    for start, end, new in sorted([*edits, Edit(len(text), len(text), "")], key=lambda edit: edit.start):
        if start < done:
            continue
        shift, at = length - done, length + start - done
        length = at + len(new)
        for mark in old:
            if mark.end <= start:
                marks.append(_moved(mark, shift))
            elif mark.start <= end and not mark.figure:
                marks.append(mark._replace(start=length, end=length))
            elif mark.start <= start < end <= mark.end:  # the figure itself is rewritten
                marks.append(mark._replace(start=mark.start + shift, end=length + mark.end - end))
        old = tuple(mark for mark in old if mark.start >= end and mark.end > end)
        marks += [_moved(mark, at) for mark in (new.marks if isinstance(new, Marked) else ())]
        parts += [text[done:start], new]
        done = end
    return _with("".join(parts), marks)


def _moved(mark: Mark, by: int) -> Mark:
    return mark._replace(start=mark.start + by, end=mark.end + by)


def drawn(text: str, plain: Callable[[str], str], mark: Callable[[str, Mark], str]) -> str:
    """The text, with `mark` drawing each mark and its words, and `plain` all that is between."""
    parts, done = [], 0
    for each in text.marks if isinstance(text, Marked) else ():
        start = max(done, each.start)
        parts += [plain(text[done:start]), mark(text[start : each.end], each)]
        done = max(start, each.end)
    return "".join([*parts, plain(text[done:])])


def annotated(text: str) -> str:
    """Such as `up 9% ⟦not from the documents⟧`."""
    return drawn(text, unmarked, lambda words, mark: unmarked(words) + (mark.note and f" ⟦{mark.note}⟧"))


def unmarked(text: str) -> str:
    """With nothing in it that looks like a mark."""

    def spelled_out(entity: re.Match[str]) -> str:
        character = unescape(entity[0])
        return entity[0] if character == (plain := character.translate(_NO_BRACKETS)) else plain

    return _ENTITY.sub(spelled_out, text).translate(_NO_BRACKETS)
