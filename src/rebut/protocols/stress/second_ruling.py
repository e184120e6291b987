"""A second ruling on the same ledger, in another order. What it does not confirm is a close call."""

from collections.abc import Iterator

from rebut.core.errors import BudgetExceeded, TurnFailed
from rebut.core.prompt import Material
from rebut.protocols.stress.schemas import second_ruling
from rebut.protocols.stress.verdict import PROMPTS, SecondRuling, Verdict
from rebut.turns.form import Form
from rebut.turns.options import Size
from rebut.turns.table import Table

_SIZE = Size(reply=1000, schema=15_000)  # its whole prompt: the ledger and the cited passages


async def rule_again(table: Table, result: Verdict) -> SecondRuling | None:
    """None if the run has no auditor. A failure is told, and never raised."""
    ledger = result.ledger[::-1]
    try:
        turn = await table.second_opinion(
            "second-ruling",
            table.seats["market"],
            PROMPTS.task("second_ruling", ledger=ledger),
            _reordered(result),
            result.evidence(),
            form=Form(second_ruling(ledger)),
            size=_SIZE,
        )
    except (TurnFailed, BudgetExceeded) as error:
        return SecondRuling(error=str(error))
    return SecondRuling(agent=turn.agent, **turn.data) if turn and turn.data else None


def _reordered(result: Verdict) -> Iterator[Material]:
    """The market heard the bull first, and the items from first to last. Here both are the other way round."""
    if result.ledger:
        yield Material("turn", "the record of the debate", PROMPTS.render("reordered", result=result))
        found = PROMPTS.render("findings", added=[*result.points()][::-1], traces=result.traces)
        yield Material("check", "the check of that record", found)
