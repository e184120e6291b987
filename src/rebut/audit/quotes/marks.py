"""Compares what lies between the letters of a quote and of its source: points, signs and operators."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from rebut.audit.quotes.letters import SOFT_HYPHEN, THIN_SPACE, Stretch

CURRENCY = "$¢£¤¥฿₠-⃀"  # for use inside a character class
SCALE = (
    r"(?:hundred|thousand|[mb]illion|trillion|milliard|lakh|crore|tausend|billón|millón|millon|milh[õã][oe]"
    r"|milion[ei]|miliard[oi]|miljoen|miljard|mil)(?:s|es|en|e)?\b|(?:mn|mm|mln|bn|bln|tn|mio|mrd|tsd|млн|млрд|тыс)\b"
    r"|[万萬亿億兆千百만억조]"
)
_MONEY = rf"(?:(?:[A-Z]{{0,3}}[{CURRENCY}]|[A-Z]{{3}})\s*)?"
_MINUS = re.compile(rf"(?:(?<![\w%)-])-|−\s?|[△▲]){_MONEY}[*_]*\.?\Z")
_HYPHEN = re.compile(rf"[\w%)]-{_MONEY}\Z")
_OPENING = re.compile(rf"\(\s*{_MONEY}\.?\Z")
_CLOSING = re.compile(rf"\s*(?:[%{CURRENCY}]|{SCALE}|[mbkx]|bps|pts?|pp)?\s*\)", re.I)
_YEAR = re.compile(r"(?:19|20)\d\d")
_PROSE_MARKS = re.compile(rf"!=|[<>=≈±%‰☐☒☑✓✗↑↓▲▼{CURRENCY}]")
_CODE_MARKS = re.compile(r"[-+*/%<>=!&|^~]")
_COMMENT_MARGIN = re.compile(r"\n[-+]?\s*(?://+|\*|--)")
_SPELLINGS = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"})
_ROW = re.compile(
    rf"\||\t|\d[)%]*\s+[-—(\s{CURRENCY}]*\d[\d.,)%]*[-—\s]*$"
    rf"|(?:  | [-—] )[(\s{CURRENCY}]*\d[\d.,)%]*\s*$",
    re.M,
)
_NIL = re.compile(r"(?<![^\s|])[-—](?![^\s|])")
Priced = Callable[[int, str], bool]  # whether the cell at an offset is in the currency with this sign


@dataclass(frozen=True)
class Style:
    code: bool = False
    decimal_comma: bool = False
    diff: bool = False


def is_row(line: str) -> bool:
    return bool(_ROW.search(line))


def differences(quote: Stretch, source: Stretch, style: Style, priced: Priced | None) -> Iterator[str]:
    """The two hold the same letters and digits."""
    for kind, first, last in _faults(quote, source, style, priced):
        said, real = _shown(quote, first, last), _shown(source, first, last)
        yield f"The {kind} differs: the quote has “{said}”, the source “{real}”."


def _faults(
    quote: Stretch, source: Stretch, style: Style, priced: Priced | None
) -> Iterator[tuple[str, int, int]]:
    key = quote.letters.key[quote.first : quote.first + quote.size]
    for run in re.finditer(r"[0-9]+", key):
        cuts = [run.start()]
        for at in range(run.start() + 1, run.end()):
            ours, theirs = _joint(quote, at, style), _joint(source, at, style)
            if not ours & theirs or (not style.code and _operation(quote, at) != _operation(source, at)):
                yield "number", at - 1, at + 1
            elif ours & theirs - {"list"} == {"apart"}:
                cuts.append(at)
        for first, last in pairwise([*cuts, run.end()]):
            said, real = quote.part(first, last), source.part(first, last)
            if _has_leading_point(said) != _has_leading_point(real):
                yield "number", first, last
            elif not style.code and not _signs(said) & _signs(real):
                yield "sign", first, last
    in_row = not style.code and ("|" in quote.text or is_row(source.lines()))
    is_copied = quote.text.split() == source.text.split()  # then only its two ends can differ
    for at in (0, quote.size) if is_copied else range(quote.size + 1):
        said_gap, real_gap = quote.gap(at), source.gap(at)
        if at == quote.size and not style.code and key[-1].isdigit():
            real_gap = real_gap.partition("\n")[0]  # a mark on the next line is not this figure's
        if said_gap == real_gap:
            continue
        added = re.search(f"[{CURRENCY}]", said_gap) if priced and at < quote.size else None
        if (
            priced
            and added
            and not re.search(f"[{CURRENCY}]", real_gap)
            and priced(source.place(at), added[0])
        ):
            said_gap = said_gap.replace(added[0], "", 1)
        around = max(0, at - 1), min(quote.size, at + 1)
        if not _same_marks(said_gap, real_gap, style, in_row, first=at == 0, last=at == quote.size):
            yield "operator" if style.code else "symbol", *around
        elif in_row and at and _nils(said_gap) > _nils(real_gap) and _nils(source.lines()):
            yield "order of columns", *around


def _joint(span: Stretch, at: int, style: Style) -> set[str]:
    """What the gap between two digits may mean: one number, a decimal point, or two numbers."""
    gap = span.gap(at).replace(SOFT_HYPHEN, "")
    text, left, right = span.letters.text, span.place(at - 1) + 1, span.place(at)
    if not gap:
        kinds = _kind_of(text[left - 1]), _kind_of(text[right])
        return {"joined"} if kinds[0] == kinds[1] != "<fraction>" else {"apart"}
    before, after = text[max(0, left - 24) : left], text[right : right + 24]
    groups = bool(
        re.search(r"(?<!\d)(?:[1-9]\d{0,2}|(?<=\d\D)\d{3})\Z", before)
        and re.match(r"\d{3}(?!\d)|\d\d,\d{3}\b", after)
    )
    mark = gap.lstrip(" ")
    if mark == ",":
        if not groups:
            return {"point", "list"}
        if re.search(r"\d\.\d{3}\Z", before):
            return {"point"}
        sure = re.match(r"\d+[.,]\d", after) or re.search(r"\d,\d+\Z", before)
        return {"point"} if style.decimal_comma and not sure else {"joined"}
    if mark == ".":
        sure = re.match(r"\d{3}(?:,\d|\.\d{3})", after) or re.search(r"\d\.\d{3}\Z", before)
        return {"joined"} if groups and (sure or style.decimal_comma) else {"point"}
    if gap in ("'", "_") and groups:
        return {"joined"}
    if groups and gap == THIN_SPACE:
        return {"joined", "spaced"}
    if groups and gap == " ":
        # Columns are set apart in the same way, but are not followed by a unit or a word.
        one = re.match(
            rf"0|\d{{3}}(?: \d{{3}})*(?:,\d\d?\b|[ {THIN_SPACE}](?:[^\W\d]|[{CURRENCY}](?! ?[\d(])))", after
        )
        return {"spaced", "apart", "joined"} if one or style.decimal_comma else {"spaced", "apart"}
    return {"apart", "list"} if mark.startswith(",") else {"apart"}


def _operation(span: Stretch, at: int) -> str:
    """What makes one value of the digits on either side of that gap."""
    is_whole_part = span.place(at - 1) != span.place(at) and not span.gap(at).endswith("/")
    return "/" if _is_fraction(span, at) and not is_whole_part else ""


def _kind_of(digit: str) -> str:
    """Such as `<super>` or `<fraction>`. A raised digit is never part of the number before it."""
    return unicodedata.decomposition(digit).partition(" ")[0]


def continues_number(span: Stretch, at: int, style: Style) -> bool:
    """Whether letter `at` of the span, which may be just past it, is a further digit of one number."""
    pair = span.letters.key[max(0, span.first + at - 1) : span.first + at + 1]
    if not re.fullmatch("[0-9]{2}", pair):
        return False
    meanings, gap = _joint(span, at, style), span.gap(at)
    digits = span.letters.text[max(0, span.place(at) - 4) : span.place(at) + 1]
    is_power = gap in ("^", "^-", "^−") or re.search(r"\b10−?[⁰¹²³⁴-⁹]\Z", digits)
    if not style.code and (is_power or _is_fraction(span, at)):
        return True
    # In code, a comma parts two arguments.
    return bool(meanings & {"joined", "point"}) and not (style.code and "," in span.gap(at))


def _is_fraction(span: Stretch, at: int) -> bool:
    """Whether the digits on either side of that gap are of one fraction, and not of a date or of two years."""
    text, right = span.letters.text, span.place(at)
    if _kind_of(text[right]) == "<fraction>":
        return len(span.gap(at)) < 2 and "\n" not in span.gap(at)
    return bool(
        re.search(r"(?<![\d/])\d{1,3}/\Z", text[max(0, right - 5) : right])
        and re.match(r"\d{1,3}(?![\d/])", text[right : right + 4])
    )


def _has_leading_point(figure: Stretch) -> bool:
    return bool(re.search(rf"(?:\A|[-\s({CURRENCY}])\.\Z", figure.before(2)))


def _signs(figure: Stretch) -> set[str]:
    """A hyphen that is set close to the word before may be either."""
    before, after = figure.before(12), figure.after(16)
    if _MINUS.search(before):
        return {"negative"}
    if _OPENING.search(before) and not _YEAR.fullmatch(figure.text):
        if _CLOSING.match(after):
            return {"negative"}
        if figure.first + figure.size + len("thousand") >= len(figure.letters.key):
            return {"negative", "positive"}  # the quote stops short of the bracket
    return {"negative", "positive"} if _HYPHEN.search(before) and not _ends_range(figure) else {"positive"}


def _ends_range(figure: Stretch) -> bool:
    """The second figure of a range, such as 5-7, is never negative."""
    return bool(re.search(r"[\d%]-\D{0,3}\Z", figure.before(6)))


def _same_marks(said: str, real: str, style: Style, in_row: bool, *, first: bool, last: bool) -> bool:
    pattern = _CODE_MARKS if style.code else _PROSE_MARKS
    ours = "".join(pattern.findall(said.translate(_SPELLINGS)))
    unsigned = re.sub(r"\n[-+]", "\n", real) if style.diff else real
    for gap in {real, unsigned, _COMMENT_MARGIN.sub("", real)}:
        theirs = "".join(pattern.findall(gap.translate(_SPELLINGS)))
        # A table prints its currency on some rows only, so a quote may leave it out.
        for marks in {theirs, re.sub(f"[{CURRENCY}]", "", theirs) if in_row else theirs}:
            if marks.endswith(ours) if first else marks.startswith(ours) if last else marks == ours:
                return True
    return False


def _nils(text: str) -> int:
    return len(_NIL.findall(text))


def _shown(span: Stretch, first: int, last: int) -> str:
    part = span.part(first, last)
    head = re.search(r"(?:[^\w\s|]+ )?\S*\Z", part.before(20))
    tail = re.match(r"\S*", part.after(20))
    return " ".join(f"{head[0] if head else ''}{part.text}{tail[0] if tail else ''}".split())
