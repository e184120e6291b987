"""Reads the brackets of citations in a text. A quote may hold brackets and quotation marks of its own, as code does."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rebut.audit.types import Quote

_LEAD = (
    r"\s*+(?:(?:document(?:-[0-9a-f]+)?|passage|source|see):? )?"  # a small model may copy the document's tag
)
_AN_ID = r"[*`]{0,2}S\d"
_PLACE = r"(?:pages?|pp?\.|lines?|slide)\s*+\d[\d–-]*+"
_MARKS = {'"': '"”', "“": '”"', "„": '“”"', "«": "»", "「": "」", "'": "'’", "‘": "’'", "`": "`"}
_A_MARK = f"[{''.join(_MARKS)}]"
_CLOSERS = {"[": "]", "(": ")", "【": "】"}
_LONGEST_QUOTE = 8000
_LONGEST_QUOTE_BEFORE = 1500
_LONGEST_RANGE = 5

_OPENING = re.compile(rf"(?:\\(?=\[))?(?P<bracket>[\[(【]){_LEAD}(?={_AN_ID})", re.I)
_HEAD = re.compile(
    r"[*`]{0,2}(?P<source>S[0-9]{1,6})(?:\.(?P<passage>\d{1,6}))?[*`]{0,2}"
    rf"(?:\s*+[-–]\s*+(?:S\d+\.)?(?P<last>\d{{1,6}}))?(?:,?\s*+{_PLACE})?",
    re.I,
)
_QUOTED = re.compile(rf"\s*+[:：,]?\s*+[*\\]{{0,2}}(?P<mark>{_A_MARK})")
_BARE = re.compile(r"\s*+[:：]\s*+")
_END = re.compile(rf"\s*+(?:\\?(?P<close>[\])】])|(?:[;,]|and)\s*+(?={_AN_ID}))", re.I)
_AFTER_MARK = rf"[*.,]{{0,3}}(?:\s*+(?:{_PLACE}|\({_PLACE}\)))?{_END.pattern}"
_NEXT_WORDS = re.compile(rf"[\[(【]{_LEAD}{_HEAD.pattern}(?:{_QUOTED.pattern}|{_BARE.pattern})", re.I)
_BARE_LIMIT = re.compile(r"\n|[\[【]S\d+\.\d")
_FENCE = re.compile(r"\A`++(?:\w*\n)?(.*[^`])`+\Z", re.S)
_SECOND_QUOTE = re.compile(r'["”]\s*(?:[,;]|and|, and)\s*["“]')
# Models often put the quote first: "the quoted words" [S1.12]
_QUOTE_BEFORE = re.compile(r'(?:(?<![^\s(*])"|“)((?:[^"“”\s]+ ){3,}[^"“”\s]+)["”][\s,.*]{0,3}$')
_PHRASE = re.compile(r'[^"“”\s]+(?:\s+[^"“”\s]+)+')


def brackets_in(text: str) -> Iterator[tuple[int, int, list[Quote]]]:
    """The start, end and citations of each. A bare source, such as (S3), cites nothing."""
    done = 0
    for opening in _OPENING.finditer(text):
        if opening.start() < done:
            continue
        quotes, end = _read(text, opening)
        if len(quotes) == 1 and not quotes[0].text:
            before = text[max(done, opening.start() - _LONGEST_QUOTE_BEFORE) : opening.start()]
            quotes = [replace(quotes[0], text=_quote_ending(before), leads=True)]
        if quotes := [quote for quote in quotes if quote.text or quote.passage is not None]:
            yield opening.start(), end, quotes
            done = end


def _quote_ending(text: str) -> str:
    found = re.search('["”]', text[-4:]) and _QUOTE_BEFORE.search(text)  # the first spares most the second
    return found[1] if found else ""


def _read(text: str, opening: re.Match[str]) -> tuple[list[Quote], int]:
    """Its citations and its end, or no citations."""
    quotes, position = list[Quote](), opening.end()
    while head := _HEAD.match(text, position):
        words, end = "", _END.match(text, head.end())
        if not end:
            words, end = _words(text, head.end(), opening)
        if not end:
            break
        source, first = head["source"].upper(), int(head["passage"]) if head["passage"] else None
        quotes += [Quote(each, source, first) for each in _apart(words)]
        if first and head["last"] and not words:
            last = min(int(head["last"]), first + _LONGEST_RANGE)
            quotes += [Quote("", source, number) for number in range(first + 1, last + 1)]
        position = end.end()
        if end["close"]:
            return quotes, position
    return [], position


def _words(text: str, position: int, opening: re.Match[str]) -> tuple[str, re.Match[str] | None]:
    if not (_QUOTED.match(text, position) or _BARE.match(text, position)):
        return "", None
    following = _NEXT_WORDS.search(text, position, position + _LONGEST_QUOTE)
    limit = following.start() if following else position + _LONGEST_QUOTE
    if start := _QUOTED.match(text, position):
        mark = start["mark"]
        ends = re.compile(rf"\\?[{_MARKS[mark]}]{_AFTER_MARK}", re.I).finditer(text, start.end(), limit)
        if end := _true_end(text, start.end(), [*ends], opening, mark):
            words = text[start.end() : end.start()].replace('\\"', '"').replace("\\'", "'").strip()
            return _FENCE.sub(r"\1", words).strip(), end
    if start := _BARE.match(text, position):
        line = _BARE_LIMIT.split(text[start.end() : limit], maxsplit=1)[0]
        ends = re.compile(r"\\?(?P<close>[\]】])").finditer(text, start.end(), start.end() + len(line))
        if end := _true_end(text, start.end(), [*ends], opening, ""):
            return text[start.end() : end.start()].strip(), end
    return "", None


def _true_end(
    text: str, start: int, ends: list[re.Match[str]], opening: re.Match[str], mark: str
) -> re.Match[str] | None:
    """An end gives way to a later one if it closes the quote's own bracket, or the prose cannot own the later."""
    opener = opening["bracket"]
    closer = _CLOSERS[opener]

    def depth(words: str) -> int:
        return words.count(opener) - words.count(closer)

    around = max(0, depth(text[max(0, opening.start() - 300) : opening.start()].rpartition("\n")[2]))
    ends = [end for end in ends if end["close"] in (closer, None)] or ends[:1]
    best = ends[0] if ends else None
    for later in ends[1:]:
        if not best or not best["close"]:
            break
        words = text[start : best.start()]
        is_inner = depth(words) > 0 and (not mark or sum(map(words.count, {mark, *_MARKS[mark]})) % 2)
        if is_inner or not later["close"] or around + depth(text[best.end() : later.end()]) < 0:
            best = later
    return best


def _apart(words: str) -> list[str]:
    """Two phrases under one id are two quotes: [S1.2: "sales rose" and "costs fell"]."""
    phrases = _SECOND_QUOTE.split(words)
    return phrases if all(map(_PHRASE.fullmatch, phrases)) else [words]
