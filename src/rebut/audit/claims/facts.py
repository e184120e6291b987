"""The figures of quoted words, each with the scales that it may have and its place in a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce

from rebut.audit.claims import words
from rebut.audit.claims.figures import Figure, find_figures, without_markup
from rebut.audit.claims.words import LETTER, any_of
from rebut.audit.types import Excerpt
from rebut.core.grid import Cell

_ANY_SCALE = (1.0, 1e3, 1e6, 1e9)
_CURRENCY = any_of(words.CURRENCIES)
# A scale with no number before it: "in millions", "£m", "$'000".
_STATED_SCALE = re.compile(
    rf"(?<![{LETTER}\d])(?<!\d[\s-])({any_of(word for word in words.SCALES if len(word) > 2)})"
    r"|(?<![\d.百千])(百万|[千万億亿])[円元]|(?:[$€£¥(]|\b(?:usd|eur|gbp|chf|sek)) ?(k|m|mm|mn|bn|b)\b"
    r"|(?<![\d,.])(?<!\d[ '’])(000)(?!\d)|\b([tkm])(?:€|eur\b)",
    re.I,
)
_SHORT_SCALES = {"000": 1e3, "t": 1e3}
_STATED_CURRENCY = re.compile(rf"(?<![{LETTER}])(?:[$€£]|{_CURRENCY})", re.I)
# Where a label or a heading gives its unit: "(in euros)", "EUR m", "£". Not "yen debt" or "€500m notes".
_OWN_CURRENCY = re.compile(
    rf"(?:\((?:in )?|(?:ions|ands) of |\d{{4}} ){_CURRENCY}(?= ?[),|])|\| {_CURRENCY}(?<=(?-i:[A-Z]{{3}})) \||"
    rf"(?<![{LETTER}]){_CURRENCY} ?(?:{any_of(words.SCALES)}|['’]?000)|[A-Z]{{0,2}}[$€£¥](?! ?\d)",
    re.I,
)
_STATED_UNIT = re.compile(
    rf"(?<![{LETTER}\d])(?<!per )(?<!\d.){any_of(u for u in words.UNITS if len(u) > 1)}", re.I
)
_REST_OF_ROW = re.compile(r"(?:[^\w\n]|\d|\b(?:n/?[am]|N/?[AM]|pts|bps|x)\b){0,300}(?<!\.)$", re.M)


@dataclass(frozen=True, eq=False)
class Fact:
    figure: Figure
    excerpt: Excerpt
    text: str  # the words in which `figure` has its offsets
    scales: tuple[float, ...] = (1.0,)  # what its value may be multiplied by, the likeliest first
    currency: str = ""
    measure: tuple[str, float] | None = None  # a unit that its row or column states
    is_scaled: bool = False  # its own table states a scale, and it is too large to be an exception
    is_sure: bool = True  # of its scale and currency: they are its own or its table's, and not inferred
    cell: Cell | None = None
    row: tuple[object, ...] = ()  # equal for the figures of one row; empty in prose
    place: tuple[int, int] = (0, 0)  # which of its row's figures it is, and of how many

    @property
    def negative(self) -> bool:
        return self.figure.sign < 0 or (self.figure.bracketed and (bool(self.row) or "(" in self.figure.text))

    @property
    def signed(self) -> float:
        return -self.figure.value if self.negative else self.figure.value

    @property
    def about(self) -> str:
        """The words that say what it is: its row's label and headings, or its sentence."""
        if self.cell:
            return " ".join((self.cell.section, self.cell.label, *self.cell.headings))
        end = r"\n" if self.row else r"[.;!?]\s|。|\n\n"
        start, stop = self.figure.start, self.figure.end
        before, after = self.text[max(0, start - 150) : start], self.text[stop : stop + 100]
        return f"{re.split(end, before)[-1]} {re.split(end, after)[0]}"


def same_currency(figure: Figure, facts: Sequence[Fact]) -> bool:
    known, own = [fact.currency for fact in facts if fact.currency], figure.currency
    return not known or any(each.startswith(own) or own.startswith(each) for each in known)


def read_facts(excerpts: Sequence[Excerpt]) -> list[Fact]:
    return [fact for excerpt in excerpts for fact in _facts(excerpt)]


@lru_cache(maxsize=512)
def _facts(excerpt: Excerpt) -> list[Fact]:
    facts = [*_of_prose(excerpt), *(fact for cell in excerpt.cells for fact in of_cell(cell, excerpt))]
    sizes, seen = Counter(fact.row for fact in facts), Counter[object]()
    for index, fact in enumerate(facts):
        facts[index] = replace(fact, place=(seen[fact.row], sizes[fact.row]))
        seen[fact.row] += 1
    return facts


def of_cell(cell: Cell, excerpt: Excerpt) -> Iterator[Fact]:
    text = re.sub(r"^([-–]) (?=\d)", r"\1", without_markup(cell.text)[0])
    names = (cell.label, *cell.headings, cell.section)
    named = " ".join(_OWN_CURRENCY.findall(" | ".join((*names, ""))))
    unit_line = reduce(lambda unit, name: unit.replace(name, "", 1), names, cell.unit)
    own = " ".join((cell.label, *cell.headings))
    stated = next(filter(stated_scales, (f"{own} {cell.unit}", cell.title)), "") or _unit_line_of(excerpt)
    units = (words.UNITS.get(unit.lower()) for unit in _STATED_UNIT.findall(f"{own} {cell.title}"))
    measures = {unit for unit in units if unit and unit[0] not in ("percent", "points", "multiple", "money")}
    for figure in find_figures(text, decimal_comma=excerpt.decimal_comma):
        if cell.is_label or cell.is_heading or len(text) > len(figure.text) + 12:
            yield Fact(figure, excerpt, text, _scales(figure, stated, in_row=False), figure.currency)
        else:
            yield Fact(
                figure,
                excerpt,
                text,
                _scales(figure, stated, in_row=True),
                currency=figure.currency or _currency(named) or _currency(unit_line),
                measure=min(measures) if len(measures) == 1 and figure.bare else None,
                is_scaled=figure.digits >= 1000 and bool(stated_scales(f"{own} {cell.unit}")),
                is_sure=figure.factor != 1 or bool(stated_scales(f"{own} {cell.unit} {cell.title}")),
                cell=cell,
                row=(excerpt.passage, cell.row),
            )


def _of_prose(excerpt: Excerpt) -> Iterator[Fact]:
    text = without_markup(excerpt.text if excerpt.prose is None else excerpt.prose)[0]
    if excerpt.code:
        text = re.sub(r"[,(\[:]|(?<=[a-z])(?=\d+\b)(?<!0x)", lambda match: f"{match[0]} ", text)
    apart = find_figures(text, decimal_comma=excerpt.decimal_comma, spaced=False)
    joined = find_figures(text, decimal_comma=excerpt.decimal_comma) if re.search(r"\d \d{3}", text) else []
    # "12 450" is one number or two cells. Only an amount with a unit of its own is sure to be one.
    whole = [figure for figure in joined if re.search(r"\d \d", figure.text)]
    sure = [figure for figure in whole if figure.noun or figure.factor > 1]
    for figure in (*(f for f in apart if not any(w.start <= f.start < w.end for w in sure)), *whole):
        if excerpt.code or figure.factor != 1 or not _REST_OF_ROW.match(text, figure.end):
            scales = _scales(figure, excerpt.unit_line, in_row=False)
            yield Fact(figure, excerpt, text, scales, figure.currency, is_sure=not figure.bare)
            continue
        # It stands in a row of a table that no reader knew as one.
        stated = _unit_line(text[max(0, figure.start - 2000) : figure.start]) or _unit_line_of(excerpt)
        yield Fact(
            figure,
            excerpt,
            text,
            _scales(figure, stated, in_row=True),
            currency=figure.currency or _currency(stated),
            is_scaled=figure.digits >= 1000 and bool(stated) and stated in excerpt.context + excerpt.before,
            is_sure=False,
            row=(excerpt.passage, excerpt.text, text.rfind("\n", 0, figure.start)),
        )


def _scales(figure: Figure, stated: str, *, in_row: bool) -> tuple[float, ...]:
    """A unit line has exceptions, such as amounts per share, so a figure may always be as it is written."""
    if figure.factor != 1 or figure.kind not in ("plain", "money"):
        return (1.0,)
    if scales := stated_scales(stated):
        return (*scales, 1.0)
    return _ANY_SCALE if in_row else (1.0,)


@lru_cache(maxsize=512)
def stated_scales(text: str) -> tuple[float, ...]:
    found = ("".join(groups).lower() for groups in _STATED_SCALE.findall(text.replace("_", " ")))
    return tuple(dict.fromkeys(_SHORT_SCALES.get(word) or words.SCALES.get(word, 1.0) for word in found))


def _unit_line_of(excerpt: Excerpt) -> str:
    return _unit_line(excerpt.context) or _unit_line(excerpt.before) or excerpt.unit_line


@lru_cache(maxsize=64)
def _unit_line(text: str) -> str:
    """The last line that states a scale. One that opens a line may belong to a number on the line before."""
    found = [match.start() for match in _STATED_SCALE.finditer(text.replace("_", " "))]
    return text[text.rfind("\n", 0, found[-1]) + 1 :].partition("\n")[0] if found else ""


def _currency(text: str) -> str:
    found = {words.CURRENCIES.get(symbol.lower(), "") for symbol in _STATED_CURRENCY.findall(text)}
    return found.pop() if len(found) == 1 else ""
