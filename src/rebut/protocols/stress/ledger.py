"""Enters each turn in the ledger: code numbers the items, and gives each its citations and arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rebut.audit.checker import Checker
from rebut.core.citation import Citation
from rebut.protocols.stress.points import calculations_of, claim_of, work_out
from rebut.protocols.stress.verdict import (
    Catalyst,
    Comparable,
    Evidence,
    Item,
    KeyFigure,
    KillerRisk,
    Moment,
    Objection,
    Point,
    Verdict,
)
from rebut.protocols.stress.wording import challenges, is_placeholder, says_the_same
from rebut.turns.form import Data

_UNANSWERED = {"killer": False, **dict.fromkeys(("stance", "answer", "mitigant", "reinforced", "pressed"))}


def verified_evidence(result: Verdict) -> list[Evidence]:
    return [each for each in result.evidence() if each.status == "verified" and _is_telling(each)]


def _is_telling(evidence: Evidence) -> bool:
    """A bare passage id proves nothing: a whole passage gives some figures by chance."""
    return bool(evidence.quote or not evidence.source)


@dataclass(frozen=True)
class Clerk:
    """Each method gives the result as it stands after one more turn."""

    checker: Checker
    result: Verdict
    unentered: list[Citation] = field(default_factory=list)  # the turn's citations, once they are checked

    def case(self, said: Data) -> Verdict:
        arguments = [
            self._item(f"A{n}", "bull", "argument", each) for n, each in enumerate(said["arguments"], 1)
        ]
        risks = [self._item(f"R{n}", "bull", "risk", each) for n, each in enumerate(said["risks"], 1)]
        return self.result.but(
            ledger=(*arguments, *risks),
            bull_thesis=said["thesis"],
            catalysts=tuple(Catalyst(**each) for each in said["catalysts"]),
            precedents=tuple(Comparable(**each) for each in said["precedents"]),
        )

    def challenge(self, said: Data) -> Verdict:
        ledger = [self._challenged(item, said["challenges"].get(item.id)) for item in self.result.ledger]
        ledger = [item.but(**_UNANSWERED) for item in ledger]  # in a later round
        raised_before = {item.id for item in ledger if item.side == "bear"}
        for each in (*said["overlooked_risks"], said["killer_risk"]):
            risks = [item for item in ledger if item.kind == "risk"]
            twins = [risk.id for risk in risks if says_the_same(risk.claim, each["claim"])]
            killer = each is said["killer_risk"]
            if own := [twin for twin in twins if twin in raised_before]:  # it must not count twice
                ledger = [item.but(killer=killer) if item.id == own[0] else item for item in ledger]
            else:
                item = self._item(f"R{len(risks) + 1}", "bear", "risk", each)
                ledger.append(item.but(repeats=twins[0] if twins else None, killer=killer))
        return self.result.but(
            ledger=tuple(ledger),
            scenarios=tuple(map(self._point, said["scenarios"])),
            counter_comparables=tuple(Comparable(**each) for each in said["counter_comparables"]),
            strength=said["strength"],
        )

    def rebuttal(self, said: Data) -> Verdict:
        strongest = {each["item"]: each["why"] for each in said["strongest"]}

        def answered(item: Item, answer: Data | None) -> Item:
            if answer is None:
                return item
            return item.but(
                stance=answer["stance"],
                answer=self._point(answer),
                mitigant=answer["answer"] if answer["stance"] == "concede" else None,
                reinforced=strongest.get(item.id),
            )

        ledger = tuple(answered(item, said["answers"].get(item.id)) for item in self.result.ledger)
        return self.result.but(ledger=ledger, updated_thesis=said["updated_thesis"])

    def final(self, said: Data) -> Verdict:
        def pressed(item: Item) -> Objection | None:
            own = [each for each in said["objections"] if each["item"] == item.id]
            if not own:
                return None
            points = [self._point(each) for each in own]
            return Objection(
                **{
                    name: " ".join(dict.fromkeys(each[name] for each in own))
                    for name in ("objection", "why_unanswered")
                },
                evidence=tuple(each for point in points for each in point.evidence),
                figures=tuple(each for point in points for each in point.figures),
            )

        return self.result.but(
            ledger=tuple(item.but(pressed=pressed(item)) for item in self.result.ledger),
            irreducible_risk=said["irreducible_risk"],
            bear_recommendation=said["recommendation"],
            bear_condition=said["condition"],
        )

    def synthesis(self, said: Data) -> Verdict:
        key_figures = (
            KeyFigure(**{**each, **dict(self._point(each))}) for each in said.get("key_figures", ())
        )
        return self.result.but(
            ledger=tuple(_ruled(item, said["rulings"][item.id]) for item in self.result.ledger),
            reasoning=said.get("reasoning") or None,
            key_figures=tuple(key_figures),
            turning_points=tuple(Moment(**each) for each in said["turning_points"]),
            killer_risks=tuple(KillerRisk(**each) for each in said["killer_risks"]),
            figures=work_out(self.checker, calculations_of(said), self.result.evidence()),
            data_gaps=(*self.result.data_gaps, *said["data_gaps"]),
            **{
                name: said[name]
                for name in ("synthesis", "surviving_thesis", "view", "recommendation", "condition")
            },
        )

    def _item(self, name: str, side: Any, kind: Any, said: Data) -> Item:
        point = self._point(said)
        statuses = {each.status for each in point.evidence if _is_telling(each)}
        barred = bool(statuses) and statuses <= {"altered", "not_found"}
        support: Any = "barred" if barred else "verified" if "verified" in statuses else "unverified"
        return Item(id=name, side=side, kind=kind, support=support, **dict(point))

    def _challenged(self, item: Item, said: Data | None) -> Item:
        if said is None:
            return item
        return item.but(challenge=self._point(said), challenged=challenges(said["objection"], item.claim))

    def _point(self, said: Data) -> Point:
        claim, earlier = claim_of(said), self.result.evidence()
        evidence = []
        for quote in claim.quotes:
            own = (each for each in self.unentered if (each.claim, each.quote) == (claim.text, quote.text))
            if cited := next(own, None):
                self.unentered.remove(cited)
                evidence.append(Evidence(**dict(cited), repeated=_is_repeat(cited.found, earlier)))
        figures = work_out(self.checker, claim.calculations, [*evidence, *earlier])
        return Point(claim=claim.text, evidence=tuple(evidence), figures=figures)


def _ruled(item: Item, said: Data) -> Item:
    narrowed = said.get("narrowed_to", "").strip() if said["ruling"] == "survives" else ""
    return item.but(
        title=said.get("title", "").strip() or None,
        reason=said["reason"],
        ruling=said["ruling"],
        narrowed_to=None if is_placeholder(narrowed) else narrowed,
    )


def _is_repeat(found: str | None, earlier: Sequence[Evidence]) -> bool:
    return any(found in each.found or each.found in found for each in earlier if found and each.found)
