"""Traces each figure of a claim to the words that were quoted for it."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice, pairwise, product

from rebut.audit.claims.calculations import Result, by_calculation, declared, work_out
from rebut.audit.claims.doubts import Said, doubt, stated, wrong_sign
from rebut.audit.claims.facts import Fact, read_facts, same_currency
from rebut.audit.claims.figures import RATES, Figure, figures_in, is_range, without_markup
from rebut.audit.claims.labels import periods_of, words_of
from rebut.audit.claims.workings import Working, common, is_quoted, of_pair, rare
from rebut.audit.types import Calculation, Excerpt
from rebut.core.citation import Trace

MAX_CLAIM, MAX_FIGURES, MAX_OPERANDS = 20_000, 60, 30
_MOST_CHANCE = 0.1  # that a family of workings gives a figure by coincidence
_TOO_LONG = f"only the first {MAX_FIGURES} figures and {MAX_CLAIM:,} characters of a claim are traced"
_SCALE_NAMES = {1e3: ", in thousands", 1e6: ", in millions", 1e9: ", in billions"}


@dataclass(frozen=True)
class Traced:
    figure: Figure
    trace: Trace
    facts: Sequence[Fact] = ()  # what gave it; of an untraced figure, what comes nearest
    doubt: str = ""
    value: float = 0  # of its working, before the claim rounded it


def trace_claim(claim: str, excerpts: Sequence[Excerpt], steps: Sequence[Calculation] = ()) -> list[Traced]:
    """A faulty calculation that no figure of the claim answers for is an untraced figure itself."""
    text = without_markup(claim[: MAX_CLAIM + 100])[0]
    figures, facts = figures_in(text), read_facts(excerpts)
    read = [figure for figure in figures[:MAX_FIGURES] if figure.start < MAX_CLAIM]
    results = work_out(steps, facts)
    traced = Tracer(text, facts, results).trace(read)
    if unread := figures[len(read) :] or figures_in(claim[MAX_CLAIM : 10 * MAX_CLAIM]):
        traced.append(_untraced(unread[0], _TOO_LONG))
    for result in results:
        if result.problem and not any(each.trace.from_ == result.problem for each in traced):
            written = str(result.calculation.value or result.calculation.expression)[:80]
            traced.append(_untraced(Figure(written, 0), result.problem))
    return traced


def is_stated(said: Said, fact: Fact, stretch: float = 1.0) -> bool:
    agrees = is_quoted(said.figure, fact, stretch) and same_currency(said.figure, [fact])
    return agrees and not wrong_sign(said, fact)


def _untraced(figure: Figure, why: str = "", near: Sequence[Fact] = ()) -> Traced:
    return Traced(figure, Trace(figure=figure.text, trace="untraced", from_=why), near[:1])


class Tracer:
    def __init__(self, claim: str, facts: Sequence[Fact], results: Sequence[Result] = ()) -> None:
        self._claim, self._facts, self._results = claim, facts, results

    def trace(self, figures: list[Figure]) -> list[Traced]:
        said = list(Said.each(self._claim, figures))
        found = [self._plainly(each) for each in said]
        for index, each in (*enumerate(said), *enumerate(said)):  # twice, as one may rest on a later one
            found[index] = found[index] or self._further(each, list(filter(None, found)))
        for at, (low, high) in enumerate(pairwise(figures)):
            known = [each for each in found[at : at + 2] if each]
            is_open = not known or (
                len(known) == 1 and not math.isclose(known[0].value, known[0].figure.value)
            )
            if is_open and is_range(low, high, self._claim):
                found[at : at + 2] = self._within(low, high) or found[at : at + 2]
        pairs = zip(figures, found, strict=True)
        return [
            traced or self._missing(figure) for figure, traced in pairs if traced or self._needs_trace(figure)
        ]

    @cached_property
    def _operands(self) -> list[Fact]:
        """The facts to calculate with. A whole table gives almost any percentage, so only named rows are kept."""
        usable = [fact for fact in self._facts if not fact.figure.is_year and fact.figure.text != "one"]
        usable = list({(fact.row, fact.text, fact.figure, fact.cell): fact for fact in usable}.values())
        if len(usable) <= MAX_OPERANDS:
            return usable
        largest = max(usable, key=lambda fact: fact.figure.value).row  # what shares are most often of
        named = {fact: _named(fact, self._claim) or 0.1 * (fact.row == largest) for fact in usable}
        best = sorted(filter(named.get, usable), key=lambda fact: -named[fact])[:MAX_OPERANDS]
        return [fact for fact in usable if fact in best]

    @cached_property
    def _common(self) -> list[Working]:
        return list(common(self._operands))

    @cached_property
    def _rare(self) -> list[list[Working]]:
        rows = [list(row)[:6] for _, row in groupby(self._facts[:200], lambda fact: fact.row)]
        changes = [each for row in rows for each in common(row) if each.operation]  # of unnamed rows too
        return [changes, *rare(self._operands)]

    def _plainly(self, said: Said) -> Traced | None:
        """As quoted, by a declared calculation, or by a common operation on the quoted figures."""
        figure = said.figure
        quoted = self._best(said, self._quoted(said, 1.0))
        if (quoted and not quoted.doubt) or not self._needs_trace(figure):
            return quoted and replace(quoted, doubt="")
        if calculated := by_calculation(figure, self._results):
            return Traced(figure, *calculated)
        if quoted or self._is_misread(figure):
            return quoted
        derived = self._guess(said, figure.exact, [self._common])
        if derived or figure.exact is figure:
            return derived
        return self._best(said, self._quoted(said, 2.0)) or self._guess(said, figure, [self._common])

    def _guess(self, said: Said, figure: Figure, families: Iterable[list[Working]]) -> Traced | None:
        """A family of workings is passed over if it has so many that one would give the figure by chance."""
        is_amount = figure.kind not in (*RATES, "multiple")
        for family in families:
            if not (giving := list(_giving(figure, family))):
                continue
            is_common = family is self._common
            tried = family if is_common or not is_amount else [*self._common, *family]
            if (is_common and not is_amount) or _chance(figure, tried) <= _MOST_CHANCE:
                traced = self._best(said, giving)
            else:
                likely = self._narrowed(family) if is_common else ()
                plain = next((each for each in likely if _chance(figure, each) <= _MOST_CHANCE), [])
                exact = (each for each in giving if is_common and math.isclose(abs(each.value), figure.value))
                traced = self._best(said, (*exact, *_giving(figure, plain)))
            if traced:
                return traced
        return None

    def _narrowed(self, family: list[Working]) -> Iterator[list[Working]]:
        """The workings on rows that the claim names, and then those of them that are in its periods too."""
        yield (named := [each for each in family if all(_named(f, self._claim) for f in each.operands)])
        periods = periods_of(self._claim)
        yield [
            each
            for each in named
            if all(f.cell and periods & periods_of(" ".join(f.cell.headings)) for f in each.operands)
        ]

    def _is_misread(self, figure: Figure) -> bool:
        """It is there with another sign or currency, so arithmetic that gives it too is a coincidence."""
        return any(fact.figure.digits == figure.digits and is_quoted(figure, fact) for fact in self._facts)

    def _quoted(self, said: Said, stretch: float) -> Iterator[Working]:
        return (Working.of(fact) for fact in self._facts if is_stated(said, fact, stretch))

    def _further(self, said: Said, others: list[Traced]) -> Traced | None:
        """From figures of the claim that were themselves derived, or by a rarer working."""
        figure = said.figure
        if not self._needs_trace(figure) or any(is_quoted(figure, fact) for fact in self._facts):
            return None
        others = sorted(others, key=lambda other: abs(other.figure.start - figure.start))[:6]
        own = [fact for other in others if other.trace.trace == "derived" for fact in self._as_facts(other)]
        given = [other.facts[0] for other in others if other.trace.trace == "quoted"]
        latest = [fact for fact in self._operands if not fact.row or fact.place[0] in (0, fact.place[1] - 1)]
        for more in (own, given, latest):
            pairs = ((a, b) for a, b in product(own, more) if a.figure.text != b.figure.text)
            chained = (each for a, b in pairs for each in (*of_pair(a, b), *of_pair(b, a)))
            if traced := self._best(said, _giving(figure, chained)):
                return traced
        return self._guess(said, figure, self._rare)

    def _as_facts(self, traced: Traced) -> Iterator[Fact]:
        """A derived figure as an operand: as the claim rounds it, and as it was before."""
        figure = replace(traced.figure, bracketed=False)
        for digits in dict.fromkeys((figure.digits, traced.value / figure.factor or figure.digits)):
            yield Fact(replace(figure, digits=digits), traced.facts[0].excerpt, self._claim)

    def _best(self, said: Said, workings: Iterable[Working]) -> Traced | None:
        """The likeliest that raises no doubt, or else the likeliest."""
        figure, near = said.figure, f"{said.before} {said.after[:40].partition(',')[0]}"

        is_change = stated(said.claim, figure)[1] == "by" or bool(figure.sign)

        def likelihood(working: Working) -> float:
            named = {f.row: _named(f, near) + _named(f, self._claim) / 4 for f in working.operands}
            miss = abs(abs(working.value) - figure.value) / (figure.step * figure.factor or 1)
            is_apt = bool(working.operation and len(named) == 1) == is_change
            is_latest = not min(fact.place[0] for fact in working.operands)
            return sum(named.values()) + is_apt + is_latest / 10 - min(miss, 1) / 4

        if is_change and figure.kind == "percent" and not said.after.startswith(" of"):  # growth is no share
            workings = (
                each for each in workings if each.operation or each.form == "{}" or each.kind != "percent"
            )
        found = sorted(islice(workings, 60), key=likelihood, reverse=True)
        if not found:
            return None
        # Another operation on the same row is the same misreading.
        rivals = (each for each in found if each.form == found[0].form or each.rows != found[0].rows)
        working = next((each for each in rivals if not doubt(said, each)), found[0])
        doubted = doubt(said, working)
        if doubted and working.form != "{}" and any(each.rows != working.rows for each in found):
            return None  # which of them was meant is not known, so nor is what is wrong with it
        return Traced(figure, working.trace(figure), working.operands, doubted, abs(working.value))

    def _within(self, low: Figure, high: Figure) -> list[Traced | None]:
        """A narrow range, such as "40-45%", round a figure that is quoted or derived."""
        least, most = low.readings[-1].value / high.factor, high.digits
        middle = Said(replace(high, digits=(least + most) / 2, step=most - least, also=()), "")
        traced = self._plainly(middle) if least < most <= 1.25 * least else None
        return [replace(traced, trace=traced.trace.but(figure=end.text)) for end in (low, high) if traced]

    def _needs_trace(self, figure: Figure) -> bool:
        """Whether it must be traced. "One point" or "787" may be a manner of speaking or a name."""
        if figure.maybe:
            return any(figure.measures == fact.figure.measures != "" for fact in self._facts if not fact.row)
        if not re.fullmatch(r"\d\d[1-9]X?", figure.text):
            return True
        name = re.compile(rf"{figure.text}(?<![\d,.$]{figure.text})[ -][A-Za-z]")
        documents = {fact.excerpt.document for fact in self._facts}
        return not any(len(name.findall(document)) > 4 for document in documents)

    def _missing(self, figure: Figure) -> Traced:
        """Untraced, with the likeliest reason: a faulty calculation, or another scale, sign or currency."""
        for result in (result for result in self._results if result.problem):
            value = declared(result.calculation)
            if figure.digits == value.digits if value else result.comes_to(figure):
                return _untraced(figure, result.problem, result.used)
        rescaled = [replace(figure, factor=figure.factor * 1e3**power, also=()) for power in range(-2, 3)]
        is_precise = figure.digits >= 10 * figure.step and figure.kind not in RATES
        for fact in self._facts:
            if fact.figure.digits == figure.digits or (
                is_precise and any(is_quoted(f, fact) for f in rescaled)
            ):
                notes = _SCALE_NAMES.get(fact.scales[0], "") + ", which is negative" * fact.negative
                money = f", in {fact.currency.upper()}" * (not same_currency(figure, [fact]))
                return _untraced(figure, f"the source has {fact.figure.text}{money}{notes}", [fact])

        def distance(fact: Fact) -> tuple[bool, float]:
            ratio = (fact.figure.digits or 1e-9) / (figure.digits or 1e-9)
            return (fact.figure.kind in RATES) != (figure.kind in RATES), abs(math.log(ratio))

        return _untraced(figure, near=sorted(self._facts, key=distance))


def _named(fact: Fact, text: str) -> float:
    """The share of its label's words that the text has. Initials, such as R&D, count for them all."""
    label = fact.cell.label if fact.cell else fact.about
    initials = "".join("&" if word == "and" else word[0] for word in re.findall(r"\w+", label)).upper()
    if "&" in initials[:3] and initials[: initials.index("&") + 2] in text:
        return 1
    return len(words_of(label) & words_of(text)) / (len(words_of(label)) or 1)


def _chance(figure: Figure, family: list[Working]) -> float:
    """How much of the span from a seventh of the figure to seven times it the workings would give."""
    low, high = figure.window(1.1)
    sizes = {abs(each.value) for each in family if each.fits(figure)}
    return sum(figure.value / 7 < size < figure.value * 7 for size in sizes) * (high - low) / (4 * high or 1)


def _giving(figure: Figure, workings: Iterable[Working]) -> Iterator[Working]:
    windows = [(each, *each.window(1.15)) for each in figure.readings]
    for working, (reading, low, high) in product(workings, windows):
        if (
            low <= abs(working.value) <= high
            and working.fits(reading)
            and same_currency(figure, working.operands)
        ):
            yield working
