"""The ways in which a figure may come from quoted ones: as it stands, or by a common operation."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, permutations, product

from rebut.audit.arithmetic import BadExpression, evaluate
from rebut.audit.claims.facts import Fact
from rebut.audit.claims.figures import RATES, Figure
from rebut.audit.claims.labels import periods_of
from rebut.core.citation import Trace

_CONSTANT_EXPRESSION = re.compile(r"\d[\d_.]{0,20}(?: ?(?:\*\*?|<<|[/+-]) ?\d[\d_.]{0,20}){1,6}")


@dataclass(frozen=True, slots=True)
class Working:
    value: float
    kind: str  # percent, points, multiple, or an amount's own kind
    form: str  # with a {} for each operand
    operands: tuple[Fact, ...]
    operation: str = ""  # "difference", "change" or "growth", if it compares two amounts

    @classmethod
    def of(cls, quoted: Fact) -> "Working":
        return cls(quoted.signed * quoted.scales[0], quoted.figure.kind, "{}", (quoted,))

    def __str__(self) -> str:
        return self.form.format(
            *(re.sub(r"[()+]|^[-–]|(?<=\W)[\s-]|\s(?=%)", "", f.figure.text) for f in self.operands)
        )

    def trace(self, figure: Figure) -> Trace:
        if self.form == "{}":
            return Trace(figure=figure.text, trace="quoted", from_=self.operands[0].excerpt.passage)
        return Trace(figure=figure.text, trace="derived", from_=" ".join(str(self).split()))

    @property
    def rows(self) -> set[object]:
        return {fact.row for fact in self.operands}

    def fits(self, figure: Figure) -> bool:
        kind = self.kind
        if figure.kind in RATES or kind in RATES:
            return figure.kind == kind or (kind == "points" and (figure.kind == "percent" or figure.bare))
        if figure.kind == "multiple" or kind == "multiple":
            return figure.kind == kind or figure.bare
        return figure.kind == kind or "plain" in (figure.kind, kind)


def is_quoted(figure: Figure, fact: Fact, stretch: float = 1.0) -> bool:
    """Whether the amounts agree, in a scale and unit that the fact may have."""
    return any(
        claimed.covers(value, stretch)
        for claimed, quoted in product(figure.readings, fact.figure.readings[: 1 if fact.cell else None])
        # In another convention 41,170 is 41.17, but only for a claim that writes those very digits,
        # or that has a decimal comma itself.
        if quoted.digits in (fact.figure.digits, claimed.digits) or _have_decimal_commas(figure, quoted)
        for value in _values(claimed, quoted, fact)
    )


def _have_decimal_commas(*figures: Figure) -> bool:
    return all(figure.step < 1 and re.search(r",\d+\D*$", figure.text) for figure in figures)


def _values(claimed: Figure, quoted: Figure, fact: Fact) -> list[float]:
    """What the quoted figure may be worth, in the claimed figure's terms."""
    if claimed.bare:
        return [quoted.digits, *(quoted.value * scale for scale in fact.scales)]
    if (
        claimed.kind == "money"
        and fact.is_scaled
        and quoted.kind in ("plain", "money")
        and claimed.factor > 1
    ):
        return [quoted.value * scale for scale in fact.scales[:-1] or fact.scales]
    if not quoted.bare:
        alike = claimed.kind == quoted.kind or {claimed.kind, quoted.kind} in ({*RATES}, {"plain", "money"})
        if (claimed.kind, claimed.factor, quoted.kind) == ("points", 1, "percent") and not fact.row:
            return []
        return [quoted.value * scale for scale in fact.scales] if alike else []
    if claimed.kind in ("plain", "money"):
        cents = [quoted.digits / 100] * (claimed.factor < 1 or "cents" in fact.about)
        return [quoted.digits * scale for scale in fact.scales] + cents
    if fact.measure and fact.measure[0] == claimed.kind:
        return [quoted.digits * fact.measure[1] * scale for scale in fact.scales]
    if claimed.kind in RATES:
        unitless = fact.row or fact.excerpt.code or not quoted.noun
        return (
            [quoted.digits * claimed.factor, *[quoted.digits * 100] * (quoted.digits < 1)] if unitless else []
        )
    in_code = [quoted.digits, quoted.digits / 1000] if fact.excerpt.code else []  # bytes; milliseconds
    return [quoted.digits * claimed.factor * scale for scale in fact.scales] + in_code


def common(facts: Sequence[Fact]) -> Iterator[Working]:
    """One step from figures that belong together."""
    for a, b in permutations(facts, 2):
        if _together(a, b):
            yield from of_pair(a, b)
    for series in _series(facts):
        yield from _totals(series)
    for fact in facts:
        if fact.figure.kind == "percent":
            yield Working(100 - fact.figure.value, "percent", "100% - {}", (fact,))
    for fact in {fact.text: fact for fact in facts if fact.excerpt.code}.values():
        for written in _CONSTANT_EXPRESSION.findall(fact.text)[:20]:
            with suppress(BadExpression):
                value = evaluate(re.sub("<< ?", "* 2 ** ", written.replace("_", "")))
                yield from (Working(value / per, "plain", written, (fact,)) for per in (1, 1000))


def rare(facts: Sequence[Fact]) -> Iterator[list[Working]]:
    """Families of further workings, the likeliest first. So many give some figures by chance."""
    amounts = [fact for fact in facts if fact.figure.kind not in RATES and fact.figure.value]
    pairs = [(a, b) for a, b in permutations(amounts, 2) if _together(a, b)]
    yield list(_of_two_rows([(a, b) for a, b in pairs if a.row and b.row and a.row != b.row][:200]))
    yield [
        Working(
            100 * part.figure.value / whole,
            "percent",
            f"{{}} / ({' + '.join(['{}'] * len(parts))})",
            (part, *parts),
        )
        for parts in _series(amounts)
        if not parts[0].row or parts[0].row != parts[1].row
        if (whole := sum(part.figure.value for part in parts))
        for part in parts
    ]
    for family in (_shares, _yearly_rates):
        yield [working for a, b in pairs for x, y in _scaled(a, b) for working in family(a, b, x / y)]
    yield [
        Working(fact.figure.value * scale * times**power, fact.figure.kind, f"{{}} {sign} {times}", (fact,))
        for fact, times, (sign, power) in product(amounts, (4, 12), (("*", 1), ("/", -1)))
        for scale in fact.scales
    ]
    triples = (t for t in permutations(amounts[:24], 3) if all(_together(*two) for two in combinations(t, 2)))
    yield [working for triple in triples for working in _of_three(*triple)]


def _together(a: Fact, b: Fact) -> bool:
    """In one row, or in one column, as far as that can be told."""
    if not (a.row and b.row) or a.row == b.row:
        return True
    if a.cell and b.cell:
        if a.row[0] == b.row[0] and a.cell.title == b.cell.title and a.cell.column == b.cell.column:
            return True
        first, second = (periods_of(" ".join(cell.headings)) for cell in (a.cell, b.cell))
        if first and second:
            return first == second
    return a.place[0] == b.place[0] or a.place[1] != b.place[1]


def _scaled(*facts: Fact) -> Iterator[list[float]]:
    """Their sizes in each scale that they can share."""
    shared = len({fact.scales for fact in facts}) == 1
    for scales in (
        zip(*(f.scales for f in facts), strict=True) if shared else product(*(f.scales for f in facts))
    ):
        values = [fact.figure.value * scale for fact, scale in zip(facts, scales, strict=True)]
        if shared or max(values) <= 1e4 * min(values):
            yield values


def _kind(*facts: Fact) -> str | None:
    """That of their sum, if they can be added."""
    kinds = {"points" if fact.figure.kind in RATES else fact.figure.kind for fact in facts}
    currencies = {fact.currency[0] for fact in facts if fact.currency}
    # A table may print % on a column's first row only.
    columns = {(fact.row[0], fact.place) if fact.row else fact for fact in facts}
    if ("points" in kinds and len(kinds) > 1 and len(columns) > 1) or len(currencies) > 1:
        return None
    kinds = kinds - {"plain"} or kinds
    return kinds.pop() if len(kinds) == 1 else None


def of_pair(a: Fact, b: Fact) -> Iterator[Working]:
    pair, in_row = (a, b), bool(a.row) and a.row == b.row
    rates = [fact.figure.kind in RATES for fact in pair]
    kind = _kind(a, b) if rates[0] == rates[1] or not in_row else None
    for x, y in _scaled(a, b) if kind else ():
        assert kind
        crosses = a.negative != b.negative
        for each in (
            (kind, "points") if a.figure.bare and b.figure.bare and a.row and max(x, y) < 100 else (kind,)
        ):
            if x >= y:
                yield Working(x - y, each, "{} - {}", pair, "" if crosses else "difference")
                yield Working(x + y, each, "{} + {}", pair)
                if in_row or not a.row:
                    yield Working((x + y) / 2, each, "({} + {}) / 2", pair)
        if x > y and kind not in ("plain", "money", "points") and a.figure.factor == b.figure.factor:
            yield Working((x - y) / a.figure.factor, "plain", "{} - {}", pair)  # "6,400 more tonnes"
        if y and (rates[0] == rates[1]):
            yield Working(x / y, "multiple", "{} / {}", pair)
            if not any(rates) and (x < y or not in_row):
                yield Working(100 * x / y, "percent", "{} / {}", pair)
            if crosses and in_row:
                yield Working(100 * (x + y) / y, "percent", "({0} + {1}) / {1}", pair, "change")
            elif a.row == b.row or not any(rates):
                yield Working(100 * (x - y) / y, "percent", "{} / {} - 1", pair, "change")
    if rates[0] or not b.figure.value:
        return
    for x, y in product(*([fact.figure.value * scale for scale in fact.scales] for fact in pair)):
        if rates[1]:
            yield Working(x * y / 100, a.figure.kind, "{} * {}", pair)
            if not a.row:
                yield Working(x / (1 + y / 100), a.figure.kind, "{} / (1 + {})", pair)
                yield Working(x * (1 + y / 100), a.figure.kind, "{} * (1 + {})", pair)
                yield Working(x * (1 - y / 100), a.figure.kind, "{} * (1 - {})", pair)
        elif not in_row or (a.cell and not periods_of(" ".join(a.cell.headings))):
            yield Working(x / y, "plain", "{} / {}", pair)
            if not a.figure.kind == b.figure.kind == "money":
                yield Working(x * y, "plain", "{} * {}", pair)
            if b.figure.kind == "time":
                yield Working(x * b.figure.digits, "plain", "{} * {}", pair)


def _series(facts: Sequence[Fact]) -> Iterator[list[Fact]]:
    """Each row, each column, and the figures of prose, by their kind."""
    lines: dict[object, list[Fact]] = {}
    for fact in facts:
        kind = fact.figure.kind if not fact.row or fact.figure.kind in RATES else ""
        lines.setdefault((kind, fact.row), []).append(fact)
        if fact.row:
            lines.setdefault((kind, fact.cell.column if fact.cell else fact.place), []).append(fact)
    for line in lines.values():
        for size in {3, 4, 5, len(line)} - {1, 2}:
            yield from (line[start : start + size] for start in range(len(line) - size + 1))


def _totals(series: list[Fact]) -> Iterator[Working]:
    operands, kind, count = tuple(series), _kind(*series), len(series)
    plain = " + ".join(["{}"] * count)
    signed = " ".join("- {}" if fact.negative else "+ {}" for fact in series).removeprefix("+ ")
    for scale in series[0].scales if kind else ():
        assert kind
        sizes = [fact.figure.value * (scale if scale in fact.scales else fact.scales[0]) for fact in series]
        net = sum(-size if fact.negative else size for size, fact in zip(sizes, series, strict=True))
        for form, total in {plain: sum(sizes), signed: net}.items():
            yield Working(total, kind, form, operands)
            yield Working(total / count, kind, f"({form}) / {count}", operands)
        if kind == "points":
            yield Working(100 - net, "percent", f"100% - ({plain})", operands)


def _of_two_rows(pairs: list[tuple[Fact, Fact]]) -> Iterator[Working]:
    """How a margin, a sum or a difference of two rows moved between two columns."""
    for (a, b), (c, d) in combinations(pairs, 2):
        four = (a, b, c, d)
        for w, x, y, z in _scaled(*four) if (a.row, b.row) == (c.row, d.row) else ():
            if w < x:
                yield Working(
                    100 * (a.signed / b.signed - c.signed / d.signed), "points", "{} / {} - {} / {}", four
                )
            for sign, new, old in (("+", w + x, y + z), ("-", w - x, y - z)) if w > x and y != z else ():
                both = f"({{}} {sign} {{}})"
                yield Working(new - old, a.figure.kind, f"{both} - {both}", four)
                yield Working(100 * (new / old - 1), "percent", f"{both} / {both} - 1", four, "growth")


def _shares(a: Fact, b: Fact, ratio: float) -> Iterator[Working]:
    yield Working(100 * ratio / (ratio + 1), "percent", "{0} / ({0} + {1})", (a, b))


def _yearly_rates(a: Fact, b: Fact, ratio: float) -> Iterator[Working]:
    spans = {abs(a.place[0] - b.place[0])} - {0, 1} if a.row else {2, 3, 4, 5}
    for years in spans if a.row == b.row else ():
        form = f"({{}} / {{}}) ^ (1 / {years}) - 1"
        yield Working(100 * (math.pow(ratio, 1 / years) - 1), "percent", form, (a, b), "change")


def _of_three(a: Fact, b: Fact, c: Fact) -> Iterator[Working]:
    kind = _kind(a, b, c)
    for x, y, z in _scaled(a, b, c) if kind else ():
        assert kind
        for sign, both in (("+", x + y), ("-", x - y)) if x >= y else ():
            yield Working(both - z, kind, f"{{}} {sign} {{}} - {{}}", (a, b, c))
            yield Working(both / z, "multiple", f"({{}} {sign} {{}}) / {{}}", (a, b, c))
            yield Working(100 * both / z, "percent", f"({{}} {sign} {{}}) / {{}}", (a, b, c))
