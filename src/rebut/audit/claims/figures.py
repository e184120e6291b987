"""Finds the figures in a text, and leaves out the numbers that are dates, names or labels."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from rebut.audit.claims import words
from rebut.audit.claims.words import LETTER, MONTHS, any_of

RATES = ("percent", "points")


@dataclass(frozen=True)
class Figure:
    text: str
    digits: float  # as written, without its sign
    step: float = 1.0  # what its last digit is worth
    factor: float = 1.0  # of its scale word and its unit
    kind: str = "plain"  # or money, percent, points, multiple, or a measure such as bytes
    currency: str = ""
    sign: int = 0  # 0 if none is written
    bracketed: bool = False  # a negative in a table, and an aside in a sentence
    bound: str = ""  # over, under or about
    noun: str = ""  # the word after it
    maybe: bool = False  # it may be no figure at all, as in "One point" or "over 3 years"
    is_year: bool = False
    also: tuple["Figure", ...] = ()  # other ways to read it
    start: int = 0
    end: int = 0

    @property
    def value(self) -> float:
        return self.digits * self.factor

    @property
    def bare(self) -> bool:
        return self.kind == "plain" and self.factor == 1

    @property
    def measures(self) -> str:
        """What it counts, if that is plain: "depots" or "months"."""
        if self.kind == "time":
            return f"{self.factor} seconds"
        return self.noun if self.bare and len(self.noun) > 3 and self.digits > 1 else ""

    @property
    def readings(self) -> tuple["Figure", ...]:
        return (self, *self.also)

    @property
    def exact(self) -> "Figure":
        """Without its "over" or "under"."""
        if self.bound not in ("over", "under"):
            return self
        return replace(self, bound="", also=tuple(each.exact for each in self.also))

    def window(self, stretch: float) -> tuple[float, float]:
        """The values that could be written so. `stretch` is how far past a bound they may lie."""
        zeros = 10.0 ** (len(whole := f"{self.digits:.0f}") - len(whole.rstrip("0"))) if self.step == 1 else 0
        slack = max(self.step * 0.51, min(zeros / 2, self.digits * 0.02))
        if self.bound == "about":
            slack = max(slack, min(max(zeros / 2, self.step), self.digits * 0.1), self.digits * 0.02)
        low, high, hair = self.digits - slack, self.digits + slack, min(slack, self.digits * 0.004)
        if self.bound == "over":
            low, high = self.digits - hair, max(high, self.digits * stretch)
        elif self.bound == "under":
            low, high = min(low, self.digits / stretch), self.digits + hair
        return low * self.factor, high * self.factor

    def covers(self, value: float, stretch: float = 1.25) -> bool:
        low, high = self.window(stretch)
        return low <= abs(value) <= high


_MARKUP = re.compile(
    r"\x1b\][^\x1b\x07]{0,500}(?:\x07|\x1b\\)|\x1b[\[(][\d;]{0,30}[A-Za-z]|[\u200b-\u200f\u2060\ufeff\xad]|"
    r"\]\([^\s()]{1,500}\)|https?://[^\s|)]*[^\s|).,;]|</?(?:b|i|u|em|strong)>|nbsp;|"
    r"\*\*(?<!\d..)|\*\*(?!\d)|(?<![\d ])\*|\*(?![\d ])|(?<= )\*(?=\d)|(?<!\w)_|_(?!\w)|"
    r"(?<=\d)(?<!\d{4}) (?=, \d{3}\b)|(?<=\d ,)(?<!\d{4} ,) (?=\d{3}\b)"  # tokenised text: 14 , 471
)
_PLAIN = str.maketrans(
    "０１２３４５６７８９％＄￥．٫٬٪−‐‑△▲\u2002\u2003\u2007\t\r", "0123456789%$¥..,%-----     "
)
_NOT_A_FIGURE = re.compile(
    rf"\b(?:{MONTHS})\.?(?: |\s(?=\d\d?, \d{{4}}))\d\d?\b(?![.,]\d| ?%)|(?<![\d.,$€£])\b\d\d?\.? (?:de )?(?:{MONTHS})\b|"
    r"\b\d{4}-\d\d-\d\d\b|\b\d\d?[/.]\d\d?[/.]\d{2,4}\b(?!\.\d)|\b\d\d?:\d\d\b|\b24/7\b|"
    r"\b\d+\.\d\d?\.\d+[\d.]*|\b\d+(?:\.\d+)?\.x\b|\b(?:19|20)\d\d[/–-]\d\d?\b(?![.,]\d)|['’]\d\d\b|"
    r"\b(?:19|20)\d0s\b|(?<!\d)\d{1,4} ?[年月日년월일](?![元间間])|第 ?\d+|\b\d\.(?= (?:quartal|halbjahr))|"
    r"(?:^[ >#*-]{0,6}|(?<=[:;] ))\d\d?[.)](?= )|\[\^?\d{1,3}\]|\bS\d+\.\d+|[#§] ?\d[\d.]*|"
    r"(?<![$€£|])(?<![$€£|] )(?!\A...\Z)\(\d\)(?! ?%)|"  # a footnote, unless it is a cell or has a unit
    r"(?-i:\b\d+-[A-Z]\b)|\b\d+\([a-z]\)|\b\d+[a-z]\d[\w-]*|(?<=[a-z]):\d+(?:[-–:]\d+)?\b(?![.,]\d)|"
    r"\b(?:pages?|pp?\.|notes?|items?|sections?|clauses?|articles?|exhibits?|tables?|figure|steps?|phases?|"
    r"tiers?|versions?|option|round|turn|lines?|rows?|slide|scope|level|chapter|no\.|fy|fiscal|top|risk|seite)"
    r"[ -]?\d+(?:\.\d+)*(?:(?:[-–]| and | to )\d+)?\b(?![,.]\d| ?%| [mb]illion)",
    re.I | re.M,
)
_CURRENCY, _SCALE, _WORD = any_of(words.CURRENCIES), any_of(words.SCALES), any_of(words.NUMBERS)
_NUMBER = (
    r"\d{1,3}(?:[\xa0\u202f\u2009'’_]\d{3}(?!\d)){1,5}(?:[.,]\d{1,9})?|0x[\da-f]{1,16}|"
    r"\d{1,18}(?:[.,]\d{1,9}){0,6}(?:e[-+]?\d\d?)?|\.\d{1,9}"
)
_GAP = r"[ \n\xa0\u202f\u2009-]?"
_FIGURE = re.compile(
    rf"(?<![{LETTER}\d_])(?<!\d[.,])(?P<open>\()?(?P<sign>(?<![%)])[-–+])?"
    rf"(?:(?P<currency>{_CURRENCY})\s{{0,3}}(?P<inner>[(+-])? ?)?"
    rf"(?:(?P<number>{_NUMBER})|(?P<words>{_WORD}(?:[ -]{_WORD})?(?: hundred)?))(?P<close> ?\))?"
    rf"(?:{_GAP}(?P<scale>{_SCALE})(?!&)(?:\.(?= {_CURRENCY}))?(?P<rest>(?<=[億亿兆억조])\d[\d,]{{0,4}}[万億亿만억])?)?"
    rf"(?:(?(currency)(?!)){_GAP}(?P<unit>{any_of(words.UNITS)})(?!&|[ -](?:on|over|to)[ -](?:year|month|date))"
    rf"|{_GAP}(?:de |d['’]|di )?(?P<after>{_CURRENCY})(?!\s{{0,3}}\(?\d))?"
    rf"(?P<shut>\))?(?![{LETTER}\d_]|[.,]\d)",
    re.I,
)
_BOUND = re.compile(rf"(?<![{LETTER}])({any_of(words.BOUNDS)}) ?$", re.I)
_MINUS = re.compile(r"(?i)(?:negative|(?:was|is|of|to) minus) $")
_NOUN = re.compile(r"[\s-]?([^\W\d]+)")
_AFTER_A_NAME = re.compile(r"(?:[A-Za-z]-|\b[A-Z&]{3,} |[\w,] [A-Z][\w&]+ |\b[Tt]he |\w\[|Python )$")
# A lone digit after one of these numbers a thing: "plan 2", "options 1, 2 and 3". Some can be verbs too.
_AFTER_A_LABEL = re.compile(
    r"(?i)\b(?:option|step|phase|tier|stage|plan|scenario|case|alternative|approach|proposal|variant|part|point|"
    r"argument|claim|reason|objection|finding|question|answer|issue|rule|turn|round|item|risk|note|section|"
    r"peer|day|week|schritt|punkt|étape|paso|opción)e?s? (?:\d, )*(?:\d,? (?:and|or|to|vs\.?) )?$"
)
_RANGE = re.compile(r" ?(?:[-–—~〜]|to|and|or|bis|auf|und|à|et|a|y|至|到) ?")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,] )(?<![\w.,])\d{1,3}(?: \d{3}){1,4}(?! ?\d|%)")
_PERIODS = re.compile(r"(?:\d|10)(?: \w+)?.(?:year|quarter)|(?:[369]|12).month|(?:13|26|39|5[23]).week")


def without_markup(text: str) -> tuple[str, list[int]]:
    """The text with plain digits and no emphasis, colours or addresses, and where each character stood."""
    dropped = {at for match in _MARKUP.finditer(text) for at in range(*match.span())}
    places = [at for at in range(len(text)) if at not in dropped]
    text = text.replace("&nbsp;", " nbsp;").translate(_PLAIN)
    return "".join(text[at] for at in places) if dropped else text, places


def find_figures(text: str, *, decimal_comma: bool = False, spaced: bool = True) -> list[Figure]:
    """`decimal_comma` settles `1.234` and `1,234`. With `spaced`, `12 450` is one number."""
    masked = _NOT_A_FIGURE.sub(lambda match: "\0" * len(match[0]), text)
    if spaced:
        masked = _SPACED_THOUSANDS.sub(lambda match: match[0].replace(" ", "\xa0"), masked)
    figures = [found for match in _FIGURE.finditer(masked) if (found := _figure(match, text, decimal_comma))]
    for index, (low, high) in enumerate(pairwise(figures)):
        if (
            is_range(low, high, text)
            and low.factor == 1
            and (low.kind == high.kind or "plain" in (low.kind, high.kind))
        ):
            # In "$850 to $950 million" the first figure lacks what the second has.
            lent = replace(low, factor=high.factor, kind=high.kind if low.bare else low.kind, also=())
            is_dash = high.start - low.end == 1
            figures[index] = lent if is_dash else replace(low, also=(*low.also, lent))
    return figures


def figures_in(claim: str) -> list[Figure]:
    """A claim's years are periods, though a source's may be amounts."""
    return [figure for figure in find_figures(claim) if not figure.is_year]


def is_range(low: Figure, high: Figure, text: str) -> bool:
    return high.start - low.end < 6 and bool(_RANGE.fullmatch(text, low.end, high.start))


def _numbers(written: str, decimal_comma: bool) -> list[tuple[float, float]]:
    """Each value that it can have, the likelier first, with what its last digit is worth."""
    if written.startswith("0x"):
        return [(int(written, 16), 0.0)]
    written, _, power = re.sub(r"[^\d.,e+-]", "", written).partition("e")
    english = re.fullmatch(r"(\d*|[^\D0]\d{0,2}(?:,\d\d)*(?:,\d{3})+)(?:\.(\d+))?", written)
    european = re.fullmatch(r"(\d+|[^\D0]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?", written)
    parts = (
        match.groups("") for match in ((european, english) if decimal_comma else (english, european)) if match
    )
    read = (
        (
            float(f"0{re.sub('[.,]', '', whole)}.{decimals}e{power or 0}"),
            10.0 ** (int(power or 0) - len(decimals)),
        )
        for whole, decimals in parts
    )
    return list(dict.fromkeys(read))


def _figure(match: re.Match[str], text: str, decimal_comma: bool) -> Figure | None:
    part = {name: value.lower() for name, value in match.groupdict("").items()}
    kind, factor = words.UNITS.get(part["unit"], ("plain", 1.0))
    factor *= words.SCALES.get(part["scale"], 1)
    if symbol := part["currency"] or part["after"]:
        kind = "money"
    if part["words"]:
        spelled = sum(words.NUMBERS.get(word, 0) for word in re.split("[ -]", part["words"]))
        numbers = [(spelled * (100.0 if part["words"].endswith("hundred") else 1.0), 1.0)]
    else:
        is_european = part["scale"] in words.EUROPEAN_SCALES or part["after"] in ("€", "euro")
        numbers = _numbers(part["number"], decimal_comma or is_european)
    if not numbers or (part["words"] and 0 < len(part["scale"] or part["unit"]) <= 2):
        return None
    if part["rest"]:  # 1億2000万
        smaller = words.SCALES[part["rest"][-1]] / factor
        numbers = [(numbers[0][0] + float(part["rest"][:-1].replace(",", "")) * smaller, smaller)]
    bracketed = bool((part["open"] or part["inner"] == "(") and (part["close"] or part["shut"]))
    start, end = match.span()
    if not bracketed or (part["open"] and match[0].endswith(")")):
        start, end = start + bool(part["open"]), end - (len(match[0]) - len(match[0].rstrip(" )")))
    before, noun = text[max(0, start - 30) : start], _NOUN.match(text, end)
    bare, sign = kind == "plain" and factor == 1, part["sign"] or part["inner"].strip("(")
    figure = Figure(
        text[start:end],
        *numbers[0],
        factor=factor,
        kind=kind,
        currency=words.CURRENCIES.get(symbol, ""),
        sign=1 if sign == "+" else -1 if sign or _MINUS.search(before) else 0,
        bracketed=bracketed,
        bound=_bound(text, start, end),
        noun=noun[1].lower() if noun else "",
        maybe=bool(
            (part["words"] and not (part["scale"] or kind in ("percent", "money")))
            or (bare and not re.search(r",|\d{5}", part["number"]) and _AFTER_A_NAME.search(before))
            or (bare and len(part["number"]) == 1 and _AFTER_A_LABEL.search(before))
            or _PERIODS.match(text, start)
        ),
        is_year=bare and bool(re.fullmatch(r"(?:19|20)\d\d", part["number"])),
        start=start,
        end=end,
    )
    also = []
    if not re.search("[$£]", part["currency"]) and not re.fullmatch("[mb]illion|bn", part["scale"]):
        also += [replace(figure, digits=digits, step=step) for digits, step in numbers[1:]]
    if kind == "bytes" and factor > 1:
        also.append(replace(figure, factor=1024.0 ** (len(f"{factor:.0f}") // 3)))
    if part["scale"] in ("m", "mm", "b") and not symbol:  # metres, or bytes
        also.append(replace(figure, factor=1.0))
    if part["unit"] == "years" and figure.step < 1:  # "3.5 years of cash flow"
        also.append(replace(figure, factor=1.0, kind="multiple"))
    return replace(figure, also=tuple(also))


def _bound(text: str, start: int, end: int) -> str:
    if re.match(r"\+(?!\d)|-plus| or more|以上", text[end : end + 8]):
        return "over"
    found = _BOUND.search(text[max(0, start - 20) : start])
    return words.BOUNDS.get(found[1].lower(), "") if found else ""
