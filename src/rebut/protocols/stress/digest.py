"""The fields that a stress test adds to an MCP answer."""

from typing import Self

from pydantic import Field

from rebut.core.value import Value
from rebut.core.verdict import Digest
from rebut.protocols.stress.verdict import Catalyst, KillerRisk, Recommendation, Ruling, Verdict, View


class Point(Value):
    id: str = Field(description="Its entry in result.ledger, which has the evidence.")
    claim: str
    support: str
    ruling: Ruling | None
    reason: str | None
    narrowed_to: str | None
    close_call: bool


class BullCase(Value):
    thesis: str
    arguments: list[Point]
    catalysts: tuple[Catalyst, ...]


class BearCase(Value):
    risks: list[Point]
    irreducible_risk: str | None
    recommendation: Recommendation | None


class SynthesizedView(Value):
    view: View
    recommendation: Recommendation | None
    condition: str | None
    synthesis: str | None
    close_call: bool


class ThesisAnswer(Digest):
    """The fields in camel case belong to a stress test. Each is null until its turn has been taken."""

    bullCase: BullCase | None = None
    bearCase: BearCase | None = None
    synthesizedView: SynthesizedView | None = None
    survivingThesis: str | None = None
    killerRisks: tuple[KillerRisk, ...] | None = None
    confidenceScore: float | None = Field(
        default=None, description="How settled the debate is, from 0 to 1. It is no probability of profit."
    )

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        arguments, risks = (
            [Point.model_validate(item, from_attributes=True) for item in verdict.ledger if item.side == side]
            for side in ("bull", "bear")
        )
        bull = BullCase(
            thesis=verdict.updated_thesis or verdict.bull_thesis or verdict.thesis,
            arguments=arguments,
            catalysts=verdict.catalysts,
        )
        bear = BearCase(
            risks=risks, irreducible_risk=verdict.irreducible_risk, recommendation=verdict.bear_recommendation
        )
        return cls(
            bullCase=bull if arguments else None,
            bearCase=bear if risks else None,
            synthesizedView=SynthesizedView.model_validate(verdict, from_attributes=True)
            if verdict.view
            else None,
            survivingThesis=verdict.surviving_thesis,
            killerRisks=verdict.killer_risks if verdict.view else None,
            confidenceScore=verdict.confidence.score if verdict.confidence else None,
        )
