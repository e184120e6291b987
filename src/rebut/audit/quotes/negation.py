"""Tells where a sentence ends, and whether a cut parts words from their negation."""

import re

from rebut.audit.abbreviations import is_abbreviated
from rebut.audit.quotes.marks import is_row

_NEGATIONS = (
    r"not|no|never|neither|nor|none|nothing|nobody|cannot|\w+n't|without|unable|unlikely|hardly|scarcely"
    r"|fail(?:s|ed|ure)? to|den(?:y|ies|ied)|refus(?:es?|ed) to|declined? to(?= [a-z]+ [a-z])"
    r"|nicht|kein(?:e[mnrs]?)?|nie|niemals|ohne|ne|pas|jamais|aucune?|nunca|ning[uú]n[oa]?|não|niet|geen|не|нет"
)
# These hold the word, and deny nothing that follows.
_IDIOMS = (
    r"not (?:only|just|limited to)|(?:whether )?or not|without limitation|no\.\s*\d|no (?:doubt|par)"
    r"|no\s*[☐☒]|(?:not|no|never)-\w|nicht nur|no s[oó]lo"
)
_NEGATION = re.compile(rf"\b(?:{_IDIOMS})|\b(?P<word>{_NEGATIONS})\b".replace(" ", r"\s+"), re.I)
_UNSPACED_BEFORE = re.compile(r"(?:[不未没沒无無非]|没有|沒有|不会|不會|不能|未能|无法|無法)\Z")
_UNSPACED_AFTER = re.compile(r"[ぁ-ん]{0,5}?(?:ない|なかった|ません)|\w{0,2} ?않")
_UNSPACED = re.compile(r"[不未没沒无無]|ない|なかった|ません|않")
# What may stand between a negation and the words that it denies. Any wider reach is for an auditor to judge.
_LINK = re.compile(
    r"(?:\s+(?:yet|be|been|longer|ever|to|an?|any|currently))*"
    r"(?:\s+(?:assur|guarant|expect|believ|anticipat)\w*(?:\s+you)?(?:\s+(?:that|to))?)?\s+",
    re.I,
)
_AUXILIARY = re.compile(
    r"\b(?:is|are|was|were|do|does|did|has|have|had|will|would|can|could|may|might|must|shall|should)\Z", re.I
)
_INITIAL = re.compile(r"\b[A-Z]\Z")
_STOP = re.compile(r"[.!?][\"'”)*]*\s+|[。•]\s*|\n\s*")
_SHORT_LINE = 60
_REACH = 12  # words, from a negation to what it denies


def sentence_starts(text: str) -> list[int]:
    """Where a sentence, a list item or a table row begins, other than at 0."""
    return [stop.end() for stop in _STOP.finditer(text) if _ends_sentence(text, stop)]


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    line = text[max(0, stop.start() - 200) : stop.start()].rpartition("\n")[2].rstrip()
    following = text[stop.end() : stop.end() + 200].partition("\n")[0]
    if stop[0][0] != "\n":
        return not (is_abbreviated(text, stop.start()) or (stop[0][0] == "." and _INITIAL.search(line)))
    if stop[0].count("\n") > 1 or re.match(r"[-*#]+ ", following) or is_row(line) or is_row(following):
        return True
    # Otherwise a line that is full, or that stops at a small word, has only been wrapped.
    runs_on = re.search(r"\b(?:that|the|of|to|by|in|and|or|not|no|never)\Z|,\Z", line)
    return following[:1].isupper() and len(line) < _SHORT_LINE and not runs_on


def negation_in(text: str) -> str | None:
    words = (found["word"] for found in _NEGATION.finditer(text) if found["word"])
    return next(words, None) or next(iter(_UNSPACED.findall(text)), None)


def governing(before: str, words: str) -> str | None:
    """The negation that stands right before `words`, in their sentence."""
    if close := _UNSPACED_BEFORE.search(before):
        return close[0]
    text = before + words[:200]
    out_of_reach = "".join(before.rsplit(maxsplit=_REACH)[:-_REACH])
    for found in _NEGATION.finditer(text, len(out_of_reach), len(before) + 40):
        if found["word"] and _LINK.fullmatch(before, found.end()):
            is_parted = words[:1].isupper() and len(before) in sentence_starts(text)
            return None if is_parted else found["word"]
    return None


def following(words: str, after: str) -> str | None:
    """The negation that the very next word would have added, as in "we will | not"."""
    if ending := _UNSPACED_AFTER.match(after):
        return ending[0]
    found = re.match(r"\s+(nicht|pas|niet)\b", after)
    if _AUXILIARY.search(words[-10:]):
        found = re.match(r"\s+(not|never|no)\b(?! only)", after)
    return found[1] if found else None
