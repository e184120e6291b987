"""What the judge's reply must hold, and how much of it code lets stand."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pydantic import BaseModel

from rebut.audit.types import Calculation, Claim
from rebut.core.citation import Citation
from rebut.core.types import Turn
from rebut.protocols.recheck.verdict import Tested, Verdict
from rebut.protocols.stress.points import assuming, calculations_of, claim_of
from rebut.protocols.stress.schemas import Schemas
from rebut.turns.form import Data, Form

_STATES = {
    "killer_risks": ("tripped", "holding", "unknown"),
    "arguments": ("holding", "weakened", "broken", "unknown"),
}


class RecheckForm(Form):
    def __init__(self, before: Verdict, terse: bool) -> None:
        self._before, self._terse = before, terse
        self._groups: dict[str, Sequence[Tested]] = {
            group: items for group in _STATES if (items := getattr(before, group))
        }

    @cached_property
    def schema(self) -> type[BaseModel]:
        groups = {name: ([each.id for each in items], _STATES[name]) for name, items in self._groups.items()}
        return Schemas(documents=True, terse=self._terse).recheck(groups)

    def _answers(self, data: Data) -> list[tuple[Tested, Data]]:
        return [(item, data[name][item.id]) for name, items in self._groups.items() for item in items]

    def claims(self, data: Data) -> Sequence[Claim]:
        return [claim for each in self._answers(data) if (claim := _claim(*each)).quotes]

    def prose(self, data: Data) -> Sequence[str]:
        return [said[name] for _, said in self._answers(data) for name in ("finding", "reason")]

    def calculations(self, data: Data) -> Sequence[Calculation]:
        return [each for _, said in self._answers(data) for each in calculations_of(said)]

    def verdict(self, turn: Turn) -> Verdict:
        tested = {item.id: self._tested(item, said, turn) for item, said in self._answers(turn.data or {})}
        groups = {name: tuple(tested[item.id] for item in items) for name, items in self._groups.items()}
        tripped = tuple(item.id for item in tested.values() if item.state == "tripped")
        return self._before.but(**groups, tripped=tripped)

    def _tested(self, item: Tested, said: Data, turn: Turn) -> Tested:
        claim = _claim(item, said)
        evidence: list[Citation] = []
        for quote in claim.quotes:
            own = (each for each in turn.citations if (each.claim, each.quote) == (claim.text, quote.text))
            evidence += filter(None, [next(own, None)])
        stands = said["state"] == "unknown" or any(map(self._shows_news, evidence))
        return item.but(
            state=said["state"] if stands else "unknown",
            unproven=None if stands else said["state"],
            finding=said["finding"],
            reason=said["reason"],
            evidence=tuple(evidence),
        )

    def _shows_news(self, cited: Citation) -> bool:
        """A true quote beside a false one that gave the figure shows nothing, and nor does a bare passage id."""
        traced = all(each.trace != "untraced" for each in cited.traces)
        new = cited.source in self._before.documents
        return cited.status == "verified" and bool(cited.quote) and traced and new


def _claim(item: Tested, said: Data) -> Claim:
    """It may name the threshold, which no document holds."""
    claim = claim_of({**said, "claim": said["finding"]})
    return (
        replace(claim, calculations=(*claim.calculations, assuming(item.threshold)))
        if item.threshold
        else claim
    )
