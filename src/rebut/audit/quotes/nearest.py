"""Finds the words that a misquote was most likely made from, and says what differs."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from rebut.audit.quotes.document import Document
from rebut.audit.quotes.letters import Letters, key_of
from rebut.audit.quotes.search import Match

_WORD = re.compile(r"[\u0e00-\u109f\u3040-\u9fff]|[^\s|\u0e00-\u109f\u3040-\u9fff]+")
_ALIKE = 0.6  # the share of a quote that must stand in the source
_PROBES = 16
_COMMON = 40  # places that are tried for one probe
_BAND = 40  # letters by which a probe may stand off its place in the quote
_OUTVOTED = 2  # a place that holds so many times fewer probes than the best is not compared
_MOST_WORDS = 400


def nearest(quote: Letters, documents: Sequence[Document]) -> Match | None:
    said = _words(quote.text, 0, len(quote.text))[:_MOST_WORDS]
    places = [(*place, document) for document in documents for place in _likely_starts(quote.key, document)]
    places.sort(key=lambda place: -place[0])
    rivals = [place for place in places[:5] if place[0] * _OUTVOTED >= places[0][0]]
    compared = [_compare(said, document, start) for _, start, document in rivals]
    likeness, match = max(compared, key=lambda each: each[0], default=(0, None))
    return match if likeness >= _ALIKE else None


def _likely_starts(key: str, document: Document) -> Iterator[tuple[int, int]]:
    """The places that hold the most probes, which are short pieces of the quote, and how many each holds."""
    view, size = document.views[0], max(3, min(12, len(key) // 3))
    offsets = range(0, len(key) - size + 1, max(2, size // 2, len(key) // _PROBES))
    probes = {at: key[at : at + size] for at in offsets}
    held: dict[int, set[int]] = {}  # by the letter at which the quote would begin
    for at, probe in probes.items():
        if at in max(held.values(), key=len, default=()):
            continue  # a better place must hold a probe that the best lacks, so only those are sought
        for span in islice(view.find(probe), _COMMON):
            start = max(0, span.first - at)
            if all(abs(start - known) > _BAND for known in held):
                held[start] = {
                    offset
                    for offset, piece in probes.items()
                    if piece in view.key[max(0, start + offset - _BAND) : start + offset + size + _BAND]
                }
    for start in sorted(held, key=lambda start: -len(held[start]))[:4]:
        yield len(held[start]), view.places[start]


def _words(text: str, start: int, end: int) -> list[re.Match[str]]:
    return [word for word in _WORD.finditer(text, start, end) if any(map(str.isalnum, word[0]))]


def _compare(said: list[re.Match[str]], document: Document, start: int) -> tuple[float, Match | None]:
    real = _words(document.views[0].text, max(0, start - 120), start + said[-1].end() * 3 // 2 + 120)
    ours, theirs = ([key_of(word[0]) for word in words] for words in (said, real))
    if (at := _reordered(ours, theirs)) is not None:
        place = real[at].start(), real[at + len(ours) - 1].end()
        return 1, Match(
            document, (place,), ("The quote has the source's words or figures in another order.",)
        )
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()[:-1]
    if not blocks:
        return 0, None
    core = max(blocks, key=lambda block: block.size)
    blocks = [block for block in blocks if abs(block.b - block.a - core.b + core.a) <= 3 * block.size + 1]
    first = max(0, blocks[0].b - blocks[0].a)
    last = blocks[-1].b + len(ours) - blocks[-1].a
    real, theirs = real[first:last], theirs[first:last]
    problems, changed = [], 0.0
    for change, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        if "".join(ours[a:b]) != "".join(theirs[c:d]):
            problems.append(_describe(change, _joined(said[a:b]), _joined(real[c:d])))
            # The same words with other figures count as an altered quote, not as one that was not found.
            changed += sum(len(word) / (3 if word.isdigit() else 1) for word in ours[a:b])
    problems = problems[:4] or ["The quote's wording differs from the source's."]
    match = Match(document, ((real[0].start(), real[-1].end()),), tuple(problems))
    return 1 - changed / sum(map(len, ours)), match


def _reordered(ours: list[str], theirs: list[str]) -> int | None:
    wanted = sorted(ours)
    windows = ((at, theirs[at : at + len(ours)]) for at, word in enumerate(theirs) if word == ours[0])
    return next((at for at, window in windows if window != ours and sorted(window) == wanted), None)


def _joined(words: list[re.Match[str]]) -> str:
    return " ".join(words[0].string[words[0].start() : words[-1].end()].split()) if words else ""


def _describe(change: str, said: str, real: str) -> str:
    if change == "delete":
        return f"The quote adds “{said}”."
    if change == "insert":
        return f"The quote drops “{real}”."
    return f"The quote has “{said}” where the source has “{real}”."
