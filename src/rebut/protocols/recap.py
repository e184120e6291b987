"""A finished run, as a follow-up chat is told of it."""

from collections.abc import Iterator

from rebut.core.prompt import Material
from rebut.core.record import Record
from rebut.protocols.brief import render, with_findings


def recap(record: Record) -> Iterator[Material]:
    plan = record.run.plan
    yield from (Material(*part) for part in plan.background)
    yield Material("run", f"the subject of an earlier {plan.protocol}", plan.subject)
    if record.result.get("ledger"):
        from rebut.protocols.stress.result import StressResult

        text = render("stress/recap", result=StressResult.model_validate(record.result))
        yield Material("run", "its ledger and verdict", text)
    for turn in record.journal.transcript:
        if turn.asked:
            yield Material("turn", "an earlier message from the user", turn.asked)
        if turn.data is None:
            yield from with_findings("turn", f"{turn.key}, by {turn.seat} ({turn.agent})", turn)
