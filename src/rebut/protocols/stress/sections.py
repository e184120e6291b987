"""A stress test's verdict as sections."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

from rebut.core.citation import Audit, PlacedTrace
from rebut.core.printed import short_name
from rebut.core.sections import (
    Block,
    Cell,
    Claim,
    Claims,
    Fact,
    Facts,
    Prose,
    Section,
    Table,
    listed,
)
from rebut.core.verdict import Digest
from rebut.protocols.stress.memo import advice, memo
from rebut.protocols.stress.paths import live_paths, paths, remark, thread_of
from rebut.protocols.stress.verdict import Point, Verdict


class ShownVerdict(Verdict):
    """The package's `Verdict`: every view reads a stored result as this."""

    @classmethod
    def stored(cls, result: Mapping[str, Any], subject: str) -> Self:
        return cls.model_validate({"thesis": subject, **result})

    @classmethod
    def digest(cls) -> type[Digest]:
        from rebut.protocols.stress.digest import ThesisAnswer

        return ThesisAnswer

    @property
    def headline(self) -> str:
        return self.recommendation or ""

    def to_mark(self, audit: Audit) -> Audit:
        cited = (figure for _, point in self.points() for figure in _placed(point))
        unsourced = (each for each in (*self.traces, *cited) if each.trace in ("assumed", "untraced"))
        return audit.but(figures=(*audit.figures, *unsourced), claims=(*audit.claims, *self.remarks))

    def names(self) -> Mapping[str, str]:
        return {item.id: (item.title or item.claim).rstrip(".") for item in self.ledger}

    def sections(self) -> Iterator[Section]:
        if lines := list(_in_brief(self)):
            yield Section("brief", "Verdict", [listed(lines)], ["terminal"])
        yield from memo(self)
        for part in (_argument, _outlook, _quality):
            yield from part(self)


def _placed(point: Point) -> Iterator[PlacedTrace]:
    for trace in dict.fromkeys(trace for cited in point.evidence for trace in cited.traces):
        for found in re.finditer(rf"(?<![\w.,]){re.escape(trace.figure)}(?![.,]?\d)", point.claim):
            yield PlacedTrace(**dict(trace), line=point.claim, at=found.start())


def _in_brief(verdict: Verdict) -> Iterator[str]:
    won, confidence, checks = verdict.tally, verdict.confidence, verdict.checks
    if not (verdict.recommendation and won and confidence):
        return
    conflict = ", which goes against the view" if won.conflict else ""
    yield f"Market: {advice(verdict.recommendation)}. Condition: {verdict.condition}"
    yield f"Bear: {advice(verdict.bear_recommendation)}. Condition: {verdict.bear_condition}"
    yield f"View: {verdict.view}. Contested rulings: {won.bull} for the bull, {won.bear} for the bear{conflict}."
    if close := ["the recommendation"] * verdict.close_call + [i.id for i in verdict.ledger if i.close_call]:
        yield f"A close call, since the second ruling differs: {', '.join(close)}."
    yield f"Surviving thesis: {verdict.surviving_thesis}"
    for risk in verdict.killer_risks:
        yield f"Killer risk: {risk}"
    yield f"Confidence: {confidence.score:.2f}, {confidence.band}. It is no probability of profit."
    yield from (f"Failed the check “{check.name}”: {check.detail}" for check in checks if not check.passed)
    yield from verdict.caveats


def _argument(verdict: Verdict) -> Iterator[Section]:
    if ledger := verdict.ledger:
        yield Section("progress", "Ledger", [live_paths(ledger)], ["live"])
        yield Section("paths", "How each claim fared", [paths(ledger)])
    reasoning: list[Block] = [Prose(text) for text in (verdict.reasoning or "").splitlines() if text.strip()]
    if verdict.figures:
        reasoning.append(
            Claims([Claim([remark("Its arithmetic", Point(claim="", figures=verdict.figures), "neutral")])])
        )
    if moments := [
        Fact(each.item, each.what_happened, link=each.item) for each in verdict.turning_points[3:]
    ]:
        reasoning.append(Facts(moments, title="A further turning point"))
    if reasoning:
        yield Section("reasoning", "The market's reasoning", reasoning)
    if ledger:
        yield Section(
            "ledger", "Ledger", [Claims([thread_of(item, verdict.second_ruling) for item in ledger])]
        )


def _outlook(verdict: Verdict) -> Iterator[Section]:
    if scenarios := [remark(f"Scenario {n}", each, "against") for n, each in enumerate(verdict.scenarios, 1)]:
        note = Prose("Speakers wrote the expressions; code worked out the values.", "note")
        yield Section("figures", "Stress-test figures", [note, Claims([Claim(scenarios)])])
    stated = {
        "The bull's opening thesis": verdict.bull_thesis,
        "The bull's thesis after the challenge": verdict.updated_thesis,
        "The strength that the bear grants": verdict.strength,
        "The risk that an investor must accept, says the bear": verdict.irreducible_risk,
        "The bear's condition": verdict.bear_condition,
    }
    if positions := [Fact(label, text) for label, text in stated.items() if text]:
        yield Section("positions", "Positions", [Facts(positions, "pair")])
    if catalysts := [(each.event, each.timeline) for each in verdict.catalysts]:
        yield Section("catalysts", "Catalysts", [Table(("Event", "When"), catalysts, "plain")])
    unchecked = Prose("From the model's own knowledge; not checked.", "note")
    for title, cases in (
        ("Precedents", verdict.precedents),
        ("Counter-comparables", verdict.counter_comparables),
    ):
        if lessons := [Fact(case.name, case.lesson) for case in cases]:
            yield Section(title.lower(), title, [unchecked, Facts(lessons)], look="half")


def _gaps(verdict: Verdict) -> Iterator[Block]:
    rows: list[tuple[str, str, str]] = []
    for gap in dict.fromkeys(verdict.data_gaps):
        found = [
            (f"{each.passage} · {short_name(each.name)}, {each.locator}", each.excerpt)
            for each in verdict.gap_passages
            if each.gap == gap
        ]
        rows += [("" if number else gap, *lead) for number, lead in enumerate(found or [("", "")])]
    yield Prose("Code searched the documents for the words of each gap. A match need not fill it.", "note")
    yield Table(("Gap", "Best matches", "Excerpt"), rows)


def _quality(verdict: Verdict) -> Iterator[Section]:
    if verdict.gap_passages:
        yield Section("gaps", "Where the data gaps may be filled", list(_gaps(verdict)))
    marks = {True: Cell("✓ passed", "passed"), False: Cell("✗ failed", "failed")}
    if rows := [(check.name, marks[check.passed], check.detail) for check in verdict.checks]:
        table = Table(("Check", "Result", "Detail"), rows)
        note = Prose("These judge how the debate was conducted, and not its facts.", "note")
        yield Section("checks", "Quality checks", [note, table])
    if confidence := verdict.confidence:
        passes = [Fact(name.capitalize(), f"{score:.2f}") for name, score in confidence.passes.items()]
        blocks: list[Block] = [
            Prose("It measures how settled the debate is. It is no probability of profit.", "note"),
            Facts(passes, "meters", "Passes, from 0 to 1"),
        ]
        drivers = list(confidence.drivers)
        if won := verdict.tally:
            drivers.append(
                f"Contested rulings won, without the risks that the bull admits: bull {won.bull}, bear {won.bear}."
            )
        blocks.append(listed(drivers, "Drivers"))
        yield Section(
            "confidence", "Confidence", blocks, subtitle=f"{confidence.band}, {confidence.score:.2f}"
        )
