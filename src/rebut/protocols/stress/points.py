"""Reads the points of a reply: what each claims and cites, and what its calculations come to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rebut.audit.arithmetic import BadExpression, evaluate
from rebut.audit.checker import Checker
from rebut.audit.claims.calculations import unsourced_operands
from rebut.audit.prose import cited_claims
from rebut.audit.types import Calculation, Claim, Quote
from rebut.core.citation import Citation
from rebut.protocols.stress.verdict import Verdict, WorkedOut
from rebut.turns.form import Data

_SOURCE_ID = re.compile(r"\b(S\d{1,6})(?:\.(\d{1,6}))?\b", re.IGNORECASE)
_TEXTS = ("claim", "objection", "answer", "what_if", "period")
# A year in other units, with the words of a label that show it is meant so: 12 may also be a multiple.
_PERIODS_IN_A_YEAR = {4: "quarter", 12: "month|annuali[sz]", 52: "week|annuali[sz]", 360: "day", 365: ""}


def claim_of(point: Data) -> Claim:
    text = next(point[name] for name in _TEXTS if name in point)
    if "period" in point:  # a key figure
        text = "{label}, {period}: {value}".format_map(point)
    quotes = [_quote(each["source"], each["quote"]) for each in point.get("evidence", ())]
    quotes += [replace(quote, stands_at=None) for _, inline in cited_claims(text) for quote in inline]
    return Claim(text, tuple(dict.fromkeys(quotes)), calculations_of(point))


def claims_of(said: object) -> Iterator[Claim]:
    """Every point of a reply, wherever it stands."""
    if isinstance(said, dict) and any(name in said for name in _TEXTS):
        yield claim_of(said)
    else:
        for part in said.values() if isinstance(said, dict) else said if isinstance(said, list) else ():
            yield from claims_of(part)


def calculations_of(point: Data) -> tuple[Calculation, ...]:
    return tuple(
        Calculation(each["expression"], each["label"], assumptions=_own_numbers(each))
        for each in point.get("figures", ())
    )


def _own_numbers(figure: Data) -> tuple[float, ...]:
    """Speakers list the calendar's constants among their assumptions, even when told not to."""
    constants = [n for n, words in _PERIODS_IN_A_YEAR.items() if re.search(words, figure["label"], re.I)]
    return tuple(number for number in figure["assumptions"] if number not in constants)


def assuming(*texts: str) -> Calculation:
    """The levels that a speaker sets in these texts are its own, and no facts."""
    return Calculation("0", assumptions=texts)


def sound_calculations(result: Verdict) -> list[Calculation]:
    """Those of the ledger that a later text may take a figure from."""
    return [
        Calculation(each.expression, each.label, assumptions=each.assumptions)
        for _, point in result.points()
        for each in point.figures
        if not (each.problems or point.rejection)
    ]


def work_out(
    checker: Checker, calculations: Sequence[Calculation], cited: Sequence[Citation]
) -> tuple[WorkedOut, ...]:
    """An operand may come from anywhere in a passage that has been cited, or from an earlier result."""
    passages = dict.fromkeys(_quote(each.passage, "") for each in cited if each.passage)
    excerpts = checker.excerpts(list(passages)) if calculations else []
    figures: list[WorkedOut] = []
    for calculation in calculations:
        value, problems = None, []
        try:
            value = evaluate(calculation.expression)
            results = [round(each.value, digits) for each in figures if each.value for digits in (0, 1, 2)]
            allowed = replace(calculation, assumptions=(*calculation.assumptions, *results))
            if missing := unsourced_operands(allowed, excerpts):
                problems.append(f"It uses {', '.join(missing)}, neither cited nor listed as an assumption.")
        except BadExpression as error:
            problems.append(f"It cannot be worked out: {error}.")
        figures.append(
            WorkedOut(
                label=calculation.label,
                expression=calculation.expression,
                value=value,
                assumptions=tuple(map(float, calculation.assumptions)),
                problems=tuple(problems),
            )
        )
    return tuple(figures)


def _quote(source: str, words: str) -> Quote:
    named = _SOURCE_ID.search(source)
    if not named:
        return Quote(words, source)
    return Quote(words, named[1].upper(), int(named[2]) if named[2] else None)
