"""Tests a stress test's killer risks and surviving arguments against newer documents."""

from rebut.config.roster import Roster
from rebut.config.schema import Name
from rebut.core.prompt import Material
from rebut.protocols.base import Casting
from rebut.protocols.options import Agents, Shared
from rebut.protocols.recheck.form import RecheckForm
from rebut.protocols.recheck.sequel import Setup, follow
from rebut.protocols.recheck.verdict import Verdict
from rebut.turns.options import Size
from rebut.turns.table import Table
from rebut.turns.templates import Templates

__all__ = ["Options", "Verdict", "cast", "follow", "run"]
PROMPTS = Templates(__name__)
_SIZE = Size(reply=1500, schema=600)


class Options(Shared):
    market: Name | None = Agents("Who rules")


async def cast(options: Options, roster: Roster) -> Casting:
    (name,) = await roster.fill(options.market)
    return Casting([roster.seat("market", name).but(role="")])


async def run(table: Table, options: Options) -> Verdict:
    setup, parent = Setup.model_validate(table.plan.setup), table.plan.parent
    if setup.settled:
        return setup.settled
    watched = setup.watched
    new = {each.id: each.name for each in table.corpus.shared if not (parent and each.id in parent.sources)}
    if not new:
        return Verdict(thesis=watched.thesis)
    table.hold(before := watched.but(documents=new))
    await table.show_passages([f"{each.indicator} {each.claim}" for each in watched.items])
    # As a message, so that its figures count as given.
    heard = [
        Material("message", f"the stress test of {setup.date}", PROMPTS.render("watched", watched=watched))
    ]
    heard += table.background
    task, form = (
        PROMPTS.task("recheck", new=list(new), date=setup.date),
        RecheckForm(before, table.plan.terse),
    )
    turn = await table.conclude("recheck.market", table.seats["market"], task, heard, form=form, size=_SIZE)
    return form.verdict(turn) if turn.data else before
