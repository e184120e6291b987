"""The stress test: a bull and a bear argue over one checked fact base, and the market rules."""

from rebut.protocols.stress.options import Options, cast
from rebut.protocols.stress.proceedings import Proceedings
from rebut.protocols.stress.research import collect
from rebut.protocols.stress.sections import ShownVerdict as Verdict
from rebut.protocols.stress.sequel import follow
from rebut.protocols.stress.stages import RULING, arguing
from rebut.protocols.stress.verdict import PROMPTS
from rebut.turns.table import Table

__all__ = ["PROMPTS", "Options", "Verdict", "cast", "follow", "run"]


async def run(table: Table, options: Options) -> Verdict:
    gaps = await collect(table, table.seats["market"])
    await table.choose_passages()
    turns = table.journal.inherited
    stages = arguing(after=len(turns))
    so_far = Proceedings(table, gaps, zip(stages, turns, strict=False))
    turns += [await so_far.hear(stage) for stage in stages[len(turns) :]]
    audited = await table.audit(RULING.key, table.seats["market"], turns)
    if audited != turns:  # the ledger is entered afresh, with the final citations
        so_far = Proceedings(table, gaps, zip(stages, audited, strict=True))
        table.hold(so_far.verdict, "The ledger after the audit.")
    await so_far.rule()
    return Verdict.model_construct(**dict(so_far.verdict))
