"""Judges where a quote was cut: at its two ends, and at an ellipsis."""

import re
from collections.abc import Iterator

from rebut.audit.quotes.letters import SKIPPED, SOFT_HYPHEN, Stretch, is_unspaced, key_of
from rebut.audit.quotes.marks import CURRENCY, SCALE, Style, continues_number, is_row
from rebut.audit.quotes.negation import following, governing, negation_in, sentence_starts

LONGEST_OMISSION = 400  # letters

_UNIT = re.compile(
    rf"(?:[^\S\n]|\)){{0,3}}([%‰])|(?!\s*\n\s*(?-i:[A-Z]))"  # a capital there opens the next row
    rf"[-\s]*({SCALE}|per ?cent\b|basis points?\b|bps\b)",
    re.I,
)
_FIGURE = re.compile(rf"([{CURRENCY}])?[ (]*(\d[\d.,]*\d|\d)\s?(%|per ?cent)?")
_CONNECTIVE = re.compile(
    r"\W*(?:(?:the|a|an|our|its|and|but|also|however|moreover|further(?:more)?|additionally|in addition"
    r"|as a result|meanwhile|overall|finally|accordingly)\W+)*",
    re.I,
)
_NEW_SUBJECT = re.compile(r"(?:;|\b(?:and|but|while|whereas)\b)\s+[^\W\d][^\d,;]*\Z", re.I)


def cut_ends(quote: Stretch, source: Stretch, style: Style) -> Iterator[str]:
    before, after, text = source.before(40), source.after(40), source.text
    if continues_number(source, 0, style):
        yield "The quote starts inside a number."
    elif _splits_word(before, text, style):
        yield "The quote starts inside a word."
    elif text[0].isdigit() and (mark := _lost_prefix(quote.gap(0), before, style)):
        yield f"The quote cuts off the “{mark}” before its first figure."
    if continues_number(source, source.size, style):
        yield "The quote ends inside a number."
    elif _splits_word(text, after, style):
        yield "The quote ends inside a word."
    elif text[-1].isdigit() and (unit := _UNIT.match(after)) and not style.code:
        if unit[2] or unit[1] not in quote.gap(quote.size):
            yield f"The quote cuts off the “{unit[1] or unit[2]}” after its last figure."
    elif word := following(text, after):
        yield f"The quote stops just short of “{word}”."


def _splits_word(left: str, right: str, style: Style) -> bool:
    seam = f"{left[-12:]}\0{right[:12]}"
    joiner = rf"(?:{SOFT_HYPHEN}\s*|_)" if style.code else rf"(?:[-{SOFT_HYPHEN}](?: *\n\s*)?)"
    if re.search(rf"[^\W\d_](?:\0{joiner}|{joiner}\0)[^\W\d_]|n\0't\b", seam):
        return True
    if not (key_of(left[-1:]) and key_of(right[:1])) or is_unspaced(left[-1]) or is_unspaced(right[0]):
        return False
    # Extractors run a heading into its text, and a footnote's number into its word.
    return style.code or not re.search(
        r"[a-z]{3}\0[A-Z][a-z]|[^\W\d]{4}\0\d|(?:\d|[^\W\d]{4})\0[¹²³⁰⁴-⁹]", seam
    )


def _lost_prefix(kept: str, before: str, style: Style) -> str | None:
    if style.code:
        found = re.search(r"(?<=[\s(=,])-\Z", before)
    else:
        found = re.search(rf"[<>≤≥](?==? ?[{CURRENCY}]?\Z)|\b(?i:minus|negative)(?= [{CURRENCY}]?\Z)", before)
        found = found or re.search(r"\b(?!US)[A-Z]{1,2}\$\Z", before)
    return found[0] if found and found[0] not in kept.replace("<=", "≤<").replace(">=", "≥>") else None


def dropped_negation(quote: Stretch, source: Stretch, style: Style, running: str) -> Iterator[str]:
    """`running` is the document's text without its page numbers and headers."""
    if style.code:
        found = re.search(r"(\bnot|\bnever|n't|(?<!\w)!)[ (]*\Z", source.before(12), re.I)
        word = found[1] if found and found[1] not in quote.gap(0) else None
    else:
        leads = {source.before(500), running[max(0, source.start - 500) : source.start].replace(SKIPPED, "")}
        word = next(filter(None, (governing(lead, source.text) for lead in leads)), None)
    if word:
        yield f"The quote drops the “{word}” that governs it."


def omission(left: Stretch, right: Stretch, style: Style) -> Iterator[str]:
    """What is wrong with an ellipsis between the two."""
    skipped = right.first - left.first - left.size
    if not 0 <= skipped <= LONGEST_OMISSION:
        yield "The quote joins passages that are far apart or out of order."
        return
    if not skipped:
        return
    omitted = left.letters.text[left.end : right.start]
    head = left.before(200) + left.text
    if word := negation_in(omitted):
        yield f"The ellipsis drops “{word}”."
    elif not style.code:
        starts = [at - len(head) for at in sentence_starts(head + omitted + right.text + right.after(200))]
        crossed = [at for at in starts if 0 < at <= len(omitted)]
        if crossed and not (_CONNECTIVE.fullmatch(omitted[crossed[-1] :]) and _opens(right)):
            yield "The ellipsis joins the start of one sentence or row to the end of another."
        elif not crossed and _moves_figure(omitted, right):
            yield "The ellipsis puts one figure in the place of another."


def _opens(part: Stretch) -> bool:
    """A figure with no label of its own would take the label of the part before."""
    return not (part.text[0].isdigit() and is_row(part.lines()))


def _moves_figure(omitted: str, right: Stretch) -> bool:
    prefix = omitted[len(omitted.rstrip("$€£¥₹( ")) :]
    words = prefix + right.text + right.after(8)
    kept = _FIGURE.search(words)
    if not kept or kept.start() >= len(prefix) + len(right.text):
        return False
    if is_row(right.lines()) and not key_of(words[: kept.start()]):
        return bool(_FIGURE.search(omitted))
    if _kind(kept) not in {_kind(figure) for figure in _FIGURE.finditer(omitted)}:
        return False
    lead = words[: kept.start()].split()
    return len(lead) <= 4 if _NEW_SUBJECT.search(omitted) else lead in ([], ["to"], ["of"], ["by"])


def _kind(figure: re.Match[str]) -> str:
    if figure[1] or figure[3]:
        return "money" if figure[1] else "percent"
    return "year" if re.fullmatch(r"(?:19|20)\d\d", figure[2]) else "count"
