"""The five turns of a stress test: what each must hold, and how it changes the ledger."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from pydantic import BaseModel

from rebut.audit.types import Calculation, Claim
from rebut.protocols.stress import checks
from rebut.protocols.stress.ledger import Clerk
from rebut.protocols.stress.points import assuming, calculations_of, claims_of, sound_calculations
from rebut.protocols.stress.schemas import Schemas
from rebut.protocols.stress.verdict import Check, Item, Verdict
from rebut.protocols.stress.wording import is_bare_concession
from rebut.turns.form import Data, Form
from rebut.turns.table import Table


class Stage(NamedTuple):
    name: str
    seat: str
    schema: Callable[[Schemas, Sequence[Item]], type[BaseModel]]
    enter: Callable[[Clerk, Data], Verdict]
    faults: Callable[[Verdict, Data], list[str]] = lambda *_: []
    round: int = 1

    @property
    def key(self) -> str:
        turn = f"{self.name}.{self.seat}"
        return turn if self.round == 1 else f"round.{self.round}/{turn}"

    @property
    def label(self) -> str:
        turn = f"the {self.seat}'s {self.name}"
        return turn if self.round == 1 else f"{turn} in round {self.round}"


def _challenge_faults(result: Verdict, _: Data) -> list[str]:
    faults = _failed([checks.every_argument_challenged(result)])
    if all(figure.value is None for scenario in result.scenarios for figure in scenario.figures):
        faults.append("No scenario has an expression of plain numbers that code can work out.")
    return faults


def _rebuttal_faults(result: Verdict, _: Data) -> list[str]:
    bare = [item.id for item in result.ledger if item.mitigant and is_bare_concession(item.mitigant)]
    return [
        f"The concession on {name} does not say what limits the damage. Keep it, and add that."
        for name in bare
    ]


def _synthesis_faults(result: Verdict, said: Data) -> list[str]:
    # A concession and a confidence are never asked for again: that would only force or fake them.
    made = (
        checks.market_cited_moments(result),
        checks.gaps_identified(said["data_gaps"]),
        checks.killer_risks_actionable(result),
        checks.thesis_narrowed(result),
    )
    return _failed(made)


def _failed(made: Sequence[Check]) -> list[str]:
    return [check.detail for check in made if not check.passed]


ARGUING = (
    Stage("case", "bull", Schemas.case, Clerk.case),
    Stage("challenge", "bear", Schemas.challenge, Clerk.challenge, _challenge_faults),
    Stage("rebuttal", "bull", Schemas.rebuttal, Clerk.rebuttal, _rebuttal_faults),
    Stage("final", "bear", Schemas.final, Clerk.final),
)
RULING = Stage("synthesis", "market", Schemas.synthesis, Clerk.synthesis, _synthesis_faults)


def arguing(after: int) -> list[Stage]:
    """The stages of the turns that a parent took, if any, and then of one round. The case is made once."""
    case, *exchange = ARGUING
    rounds = range(1, after // len(exchange) + 2)
    return [case, *(stage._replace(round=number) for number in rounds for stage in exchange)]


class StageForm(Form):
    def __init__(self, stage: Stage, table: Table, before: Verdict) -> None:
        self._stage, self._table, self._before = stage, table, before

    @cached_property
    def schema(self) -> type[BaseModel]:
        schemas = Schemas(documents=bool(self._table.corpus.shared), terse=self._table.plan.terse)
        return self._stage.schema(schemas, self._before.ledger)

    async def faults(self, data: Data) -> list[str]:
        after = self._stage.enter(Clerk(self._table.checker.checker, self._before), data)
        return self._stage.faults(after, data)

    def claims(self, data: Data) -> Sequence[Claim]:
        return [claim for claim in claims_of(data) if claim.quotes]

    # The rest is asked only of the market's turn.

    def prose(self, data: Data) -> Sequence[str]:
        return [
            *(data[name] for name in ("synthesis", "surviving_thesis", "condition")),
            data.get("reasoning", ""),
            *(text for each in data["rulings"].values() for name, text in each.items() if name != "ruling"),
            *(moment["what_happened"] for moment in data["turning_points"]),
            *(text for risk in data["killer_risks"] for text in risk.values()),
        ]

    def reliance(self, data: Data) -> list[str]:
        return [
            f"You uphold {item.id}, which the auditor rejected: {rejection.reason}"
            for item in self._before.ledger
            if (rejection := item.rejection) and data["rulings"][item.id]["ruling"] != "dismissed"
        ]

    def calculations(self, data: Data) -> Sequence[Calculation]:
        """The ledger's and the market's own."""
        own = (*data.get("assumed", ()), *(risk["threshold"] for risk in data["killer_risks"]))
        return [*sound_calculations(self._before), *calculations_of(data), assuming(*own)]
