"""Reads the one number that a short answer states, and its measure."""

import calendar
import re
from decimal import Decimal
from fractions import Fraction

from rebut.core import scales

_SCALES = {"dozen": 12, "hundred": 100, **scales.WORDS, **scales.ABBREVIATIONS}
_MONEY_SCALE = re.compile(r"([$€£¥][\d,.]+) ?(m|b)\b", re.IGNORECASE)  # elsewhere, 5 m is metres
_MINUS_WORD = re.compile(r"\b(?:minus|negative) (?=[$€£¥]?\d)", re.IGNORECASE)
_DECIMAL_COMMA = r"0,\d+|\d{1,3}(?:[. ]\d{3})+,\d+|\d+,\d\d?"  # 1,234 is a thousand
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?:us\$|[$€£¥])? ?(?P<late_sign>-?)"
    rf"(?P<digits>(?P<comma>(?:{_DECIMAL_COMMA})(?![\d,]))|\d{{1,3}}(?:[, ]\d{{3}})+(?!\d)(?:\.\d+)?|\d+/0*[1-9]\d*"
    r"|(?:\d*\.\d+|\d+)(?:e[-+]?\d\d?(?!\d))?)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})s?\b)?",
    re.IGNORECASE,
)
# What is counted (eggs, dollars) is dropped, but 2 weeks must not equal 2 months.
_SPELLINGS = """% percent, ms millisecond, seconds second sec s, minutes minute min, hours hour hr h, days day,
    weeks week, months month, quarters quarter, years year, mm millimeter millimetre, cm centimeter centimetre,
    m meter metre, km kilometer kilometre, inches inch, feet foot ft, yards yard, miles mile, g gram, kg kilogram,
    lb lbs, tons ton tonne, ml milliliter millilitre, liters liter litre, gallons gallon, cents cent,
    KB kb, MB mb, GB gb, TB tb"""
_MEASURES = {alias: names.split()[0] for names in _SPELLINGS.split(",") for alias in names.split()}
_HEDGE = re.compile(
    r"\b(not|no|or|to|than|least|most|under|over|half|twice|squared|pi|[ap]\.?m|bce?|below zero"
    r"|halves|thirds|(four|fif|six|seven|eigh|nin|ten)ths)\b|[<>≤≥√π^]",
    re.IGNORECASE,
)
_MONTHS = {*calendar.month_name[1:], *calendar.month_abbr[1:]}
_SENTENCE = re.compile(r"\b(is|are|was|were|be|has|have|had|will|\w+s)\b.*\s", re.IGNORECASE)


def is_bare_form_of(number: str, measured: str) -> bool:
    """Of two results of `quantity`. A bare number may have been dollars, so it is never cents."""
    measure = measured.removeprefix(number).strip()
    return (
        bool(_QUANTITY.fullmatch(number))
        and measure != measured
        and measure in _MEASURES
        and measure != "cents"
    )


def quantity(text: str) -> str | None:
    """The one number that the text states: alone, with what it counts, after `=`, or in a plain sentence."""
    if re.search(r"=.*[,;] .*=|[(\[]\d+,\d\d?[)\]]", text):  # two unknowns, or a point
        return None
    text = _MINUS_WORD.sub("-", _MONEY_SCALE.sub(r"\1 \2n", text)).replace("per cent", "percent")
    text = re.sub(
        r"^(?:about|approximately|roughly|[~≈$]) ?(?=[-$€£\d])", "", text.rpartition("=")[2].strip()
    )
    found = list(_QUANTITY.finditer(text))
    if len(found) != 1:
        return None
    number, before, after = found[0], text[: found[0].start()], text[found[0].end() :]
    if after.strip().title() in _MONTHS:  # 12 March counts nothing, and is not 12 April
        return None
    in_sentence = bool(_SENTENCE.search(f"{before} ")) and len(text.split()) >= 4
    word = re.match(r" ?(%|[^\W\d]+)", after)
    measure = word and (_MEASURES.get(word[1].lower()) or _MEASURES.get(word[1].lower().removesuffix("s")))
    joined = after[:1].isalpha() and not measure  # 3D, 2x
    if (before.strip("([ ") and not in_sentence) or joined or _HEDGE.search(before + after):
        return None
    digits = re.sub("[. ]" if number["comma"] else "[, ]", "", number["digits"]).replace(",", ".")
    value = Fraction(digits) * _SCALES.get((number["scale"] or "").lower(), 1)
    written = _written(-value if "-" in number["sign"] + number["late_sign"] else value)
    return written + ("" if not measure else measure if measure == "%" else f" {measure}")


def _written(value: Fraction) -> str:
    decimal = Decimal(value.numerator) / value.denominator
    return f"{decimal:f}" if Fraction(decimal) == value else str(value)
