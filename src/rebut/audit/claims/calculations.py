"""Redoes the arithmetic that a speaker or an auditor wrote out, and looks for its operands in the quotes."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

from rebut.audit.arithmetic import BadExpression, Operand, evaluate, operands
from rebut.audit.claims.facts import Fact, read_facts, same_currency
from rebut.audit.claims.figures import RATES, Figure, figures_in, find_figures
from rebut.audit.claims.words import CURRENCIES, UNITS
from rebut.audit.types import Calculation, Excerpt
from rebut.core.citation import Trace

# Counts for averages, lengths of time, and changes of scale.
CONSTANTS = frozenset(
    {0, 0.5, 1, 2, 3, 4, 5, 7, 8, 12, 24, 30, 52, 60, 100, 360, 365, 1000, 1024, 3600, 86400, 1e4, 1e6, 1e9}
)
MAX_CALCULATIONS = 200
_SHIFTS = (1, 1e3, 1e-3, 1e6, 1e-6, 1e9, 1e-9)
_PERCENTAGE = re.compile(r".*/.*\* *100(?:\.0)? *| *100(?:\.0)? *\*.*/.*")
_UNIT_IN_LABEL = re.compile(r"(?<![\w'’])[^\W\d]+|(?<!\d)%|[$€£¥](?!\d)")  # not that of a figure in it


@dataclass(frozen=True)
class Result:
    calculation: Calculation
    value: float = 0
    scales: frozenset[float] = frozenset()  # what its operands were short of: 1e6 for 900 from "$900 million"
    used: tuple[Fact, ...] = ()
    assumed: bool = False
    problem: str = ""

    def is_of_kind(self, figure: Figure) -> bool:
        """A percentage near 30 is no working for "30 days", and a sum of money is none for "5%"."""
        expression, kind = self.calculation.expression, figure.kind
        words = _UNIT_IN_LABEL.findall(self.calculation.label.lower())
        labelled = {
            UNITS[word][0] if word in UNITS else "money"
            for word in words
            if word in UNITS or word in CURRENCIES
        }
        if figure.bare:
            return True
        if _PERCENTAGE.fullmatch(expression):
            return kind in RATES or (kind == "money" and figure.factor < 1)  # or an amount in cents
        if kind in labelled:
            return True
        if self.used and not re.search("[*/^×÷]", expression):  # a sum has the kind of its terms
            terms = {fact.figure.kind for fact in self.used}
            if "plain" not in (kind, *terms) and terms.isdisjoint(RATES if kind in RATES else [kind]):
                return False
        # A label may mention a period or a currency in passing, so it rules out only a measure, such as days.
        return not labelled or kind in (*RATES, "plain", "money", "multiple")

    def comes_to(self, figure: Figure) -> bool:
        if figure.kind in RATES:
            values = [self.value * scale for scale in (1, 100, figure.factor)]
            values += [100 * (self.value - 1)] * ("/" in self.calculation.expression)  # 1.18 is growth of 18%
        else:
            scales = {1.0, *self.scales, *(a / b for a in self.scales for b in self.scales)}
            if self.assumed or figure.kind not in ("plain", "money"):
                scales.add(figure.factor)
            if {operand.value for operand in operands(self.calculation.expression)} & {1e3, 1e6, 1e9}:
                scales |= {figure.factor} if "/" in self.calculation.expression else set()
            values = [self.value * scale for scale in scales]
        return any(reading.covers(value) for reading in figure.readings for value in values)


def unsourced_operands(calculation: Calculation, excerpts: Sequence[Excerpt]) -> list[str]:
    """Those that are not in the excerpts, plain constants or assumptions. Raises `BadExpression`."""
    return _source(calculation, 0, read_facts(excerpts), [])[1]


def work_out(calculations: Sequence[Calculation], facts: Sequence[Fact]) -> list[Result]:
    """Each may use the results of those before it."""
    results: list[Result] = []
    for calculation in calculations[:MAX_CALCULATIONS]:
        shown = calculation.expression[:80]
        try:
            result, missing = _source(calculation, evaluate(calculation.expression), facts, results)
        except BadExpression as error:
            results.append(Result(calculation, problem=f"{shown} cannot be worked out, as {error}"))
            continue
        if missing:
            result = replace(
                result, problem=f"{shown} uses {', '.join(missing)}, neither quoted nor marked as assumed"
            )
        elif not _is_as_declared(result):
            result = replace(result, problem=f"{shown} is {result.value:,.6g}, not {calculation.value}")
        results.append(result)
    return results


def by_calculation(figure: Figure, results: Sequence[Result]) -> tuple[Trace, Sequence[Fact]] | None:
    """What rests on an assumption is assumed too. Constants alone give nothing."""
    # "Up to $6.6 million" is true of 5.8 too, but a working that gives 6.6 is the one that was meant.
    for reading, result in product(
        (figure.exact, figure), sorted(results, key=lambda result: result.assumed)
    ):
        is_sound = not result.problem and (result.used or result.assumed)
        gives_it = is_sound and result.comes_to(reading) and result.is_of_kind(figure)
        if gives_it and same_currency(figure, result.used):
            trace = Trace(figure=figure.text, trace="derived", from_=result.calculation.expression)
            return trace.but(trace="assumed") if result.assumed else trace, result.used
    supposed = (operand for result in results for operand in _assumptions(result.calculation))
    rate = figure.value / 100  # a fall of 10% is often declared as 0.9
    sizes = (rate, 1 - rate, 1 + rate) if figure.kind in RATES else (figure.digits,)
    if any(math.isclose(operand.value, size) for operand in supposed for size in (figure.value, *sizes)):
        return Trace(figure=figure.text, trace="assumed"), ()
    return None


def redo(
    traces: Sequence[Trace],
    cited: Sequence[Excerpt],
    workings: Sequence[tuple[str, str]],
    named: Sequence[str],
) -> tuple[Trace, ...]:
    """An auditor's working, or its word that a figure is `named` as assumed, replaces what code guessed."""
    facts, worked = read_facts(cited), dict(workings)
    kept = (each for each in traces if each.trace == "derived" and each.figure not in worked)
    own = [Fact(figure, Excerpt(""), each.figure) for each in kept for figure in figures_in(each.figure)]
    supposed = (*named, *(each.figure for each in traces if each.trace == "assumed"))
    steps = [Calculation(expression, assumptions=supposed) for _, expression in workings]
    results = [*work_out(steps, [*facts, *own]), Result(Calculation("", assumptions=supposed))]

    def again(trace: Trace) -> Trace:
        is_named = trace.figure in named
        if trace.trace != "untraced" and not (trace.trace == "derived" and trace.figure in worked):
            return trace
        for figure in figures_in(trace.figure)[:1]:
            if fact := _pointed_at(figure, worked.get(trace.figure, ""), facts):
                return trace.but(trace="quoted", from_=fact.excerpt.passage)
            if found := by_calculation(figure, results):
                return found[0].but(figure=trace.figure)
        return trace.but(trace="assumed", from_="") if is_named and trace.trace == "untraced" else trace

    return tuple(map(again, traces))


def _pointed_at(figure: Figure, expression: str, facts: Sequence[Fact]) -> Fact | None:
    """A working that is just a cited figure settles a scale or a currency that code only inferred."""
    written = find_figures(expression)
    if len(written) != 1 or written[0].text != expression.strip():
        return None
    for fact in (fact for fact in facts if fact.figure.digits == written[0].digits):
        is_alike = (figure.kind in RATES) == (fact.figure.kind in RATES)
        scales = fact.scales if fact.is_sure else (1, 1e3, 1e6, 1e9)
        agrees = same_currency(figure, [fact]) or not (fact.cell or fact.figure.currency)
        if is_alike and agrees and any(figure.covers(fact.figure.value * scale) for scale in scales):
            return fact
    return None


def _assumptions(calculation: Calculation) -> list[Operand]:
    found: list[Operand] = []
    for assumption in calculation.assumptions[:MAX_CALCULATIONS]:
        with suppress(BadExpression):  # one that holds no usable number excuses no operand
            found += operands(str(assumption)[:200].replace("=", " "))
    return found


def declared(calculation: Calculation) -> Figure | None:
    value = calculation.value
    written = f"{value:.10f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
    return next(iter(find_figures(written[:100])), None)


def _source(
    calculation: Calculation, value: float, facts: Sequence[Fact], earlier: Sequence[Result]
) -> tuple[Result, list[str]]:
    """Its result, and the operands that come from nowhere."""
    supposed = [
        number for each in _assumptions(calculation) for number in (each.value, each.digits, each.value / 100)
    ]
    used, scales, missing, assumed = list[Fact](), set[float](), [], False
    for operand in operands(calculation.expression):
        quoted = [
            (fact, shift)
            for fact in facts
            if (shift := _shift(operand, fact.figure.value, fact.figure.kind in RATES, fact.figure.factor))
        ]
        results = [r for r in earlier if not r.problem and _shift(operand, abs(r.value), True)]
        if operand.value == operand.digits in CONSTANTS or operand.text == "100%":
            quoted, results = (
                [(fact, shift) for fact, shift in quoted if fact.figure.digits == operand.digits],
                [],
            )
        elif not quoted and not results:
            is_supposed = any(
                _shift(operand, number, True) or _shift(operand, number * 100, True) for number in supposed
            )
            assumed |= is_supposed
            missing += [] if is_supposed else [operand.text]
        used += [fact for fact, _ in quoted] + [fact for result in results for fact in result.used][:20]
        scales |= {
            shift * scale for fact, shift in quoted if fact.figure.kind not in RATES for scale in fact.scales
        }
        scales |= {scale for result in results for scale in result.scales}
        assumed |= not quoted and any(result.assumed for result in results)
    return Result(calculation, value, frozenset(scales), tuple(used), assumed), list(dict.fromkeys(missing))


def _shift(operand: Operand, value: float, is_rate: bool, factor: float = 1) -> float:
    """What the operand must be multiplied by to be the value, rounded by half a percent at most. Else 0."""
    decimals = operand.text.partition(".")[2]
    slack = min(0.51 * 10.0 ** -(len(decimals) - len(decimals.lstrip("0123456789"))), operand.digits * 0.005)
    forms = [value / shift for shift in (*_SHIFTS, factor)]
    if is_rate:
        forms += [value / 100, value * 100, 1 + value / 100, 1 - value / 100]  # 1.183 for growth of 18.3%
    fits = operand.value and any(abs(form - operand.digits) <= slack for form in forms)
    return float(f"{value / operand.value:.1e}") or 1.0 if fits else 0.0


def _is_as_declared(result: Result) -> bool:
    figure = declared(result.calculation)
    if figure is None:
        return True
    values = [result.value * scale for scale in (*_SHIFTS, 100, 1e4, figure.factor)]
    if abs(result.value) >= 10 and abs(result.value) < 1e5:
        values = [result.value * scale for scale in (1, figure.factor, *result.scales)]
    near = any(
        figure.covers(value) or math.isclose(figure.value, abs(value), rel_tol=1e-3) for value in values
    )
    return near and not (figure.sign < 0 < result.value)
