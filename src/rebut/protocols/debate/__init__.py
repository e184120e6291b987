"""Two agents take turns, then a third seat sums up."""

from collections.abc import Iterator
from itertools import cycle, islice

from rebut.config.roster import Roster
from rebut.config.schema import MOST_TURNS, Name, Turns
from rebut.core import verdict
from rebut.core.option import Option, like
from rebut.core.prompt import Material
from rebut.core.types import Turn
from rebut.protocols.base import Casting
from rebut.protocols.debate.agreement import declared_agreement
from rebut.protocols.debate.conclusion import conclusion_first
from rebut.protocols.debate.guides import GUIDED_SUMMARY, PROMPTS, guided_turn
from rebut.protocols.debate.sequel import follow
from rebut.protocols.options import Agents, Summarized
from rebut.turns.brief import with_findings
from rebut.turns.roles import role_text
from rebut.turns.table import Table

__all__ = ["Options", "Verdict", "cast", "follow", "run"]


class Options(Summarized):
    """Debate a subject

    Have two agents argue a plan, a design or a diff in turns. Returns the turns and a summary.
    """

    turns: Turns = Option(
        4, f"Turns in all, from 1 to {MOST_TURNS}", short="-t", configured=True, previewed=True
    )
    no_early_stop: bool = Option(False, "Go on after full agreement", previewed=True)
    agent_a: Name | None = Agents("Who speaks first", configured=True)
    agent_b: Name | None = Agents("Who answers", configured=True)
    role_a: str | None = like(Summarized, "role_a", configured=True)
    role_b: str | None = like(Summarized, "role_b", configured=True)
    summary_agent: Name | None = like(Summarized, "summary_agent", configured=True)


async def cast(options: Options, roster: Roster) -> Casting:
    a, b = options.lettered_seats(roster, await roster.fill(options.agent_a, options.agent_b))
    return Casting([a, b, *options.summary_seats(roster, None, b)])


class Verdict(verdict.Verdict):
    presentation = verdict.Presentation(conclusion="summary", early_stop="stopped early on full agreement")
    summary: str | None = None

    def for_reports(self, conclusion: str) -> str:
        return conclusion_first(conclusion)


async def run(table: Table, options: Options) -> Verdict:
    await table.choose_passages()
    said = table.journal.inherited
    first, end = len(said), len(said) + options.turns
    for seat in islice(cycle([table.seats["a"], table.seats["b"]]), first, end):
        task = PROMPTS.task(
            "turn",
            me=seat.name.upper(),
            other="B" if seat.name == "a" else "A",
            role=role_text(seat),
            spoken=len(said),
            last=len(said) + 2 >= end,
            reopened=bool(first) and len(said) < first + 2,
        )
        guide = guided_turn(role_text(seat), said)
        said.append(
            await table.take_turn(f"turn.{len(said) + 1}", seat, task, _heard(table, said), guide=guide)
        )
        if _both_agree(said[first:]) and not options.no_early_stop:
            break
    summary = None
    if summarizer := table.seats.get("summary"):
        task = PROMPTS.task("summary")
        summary = (
            await table.conclude("summary", summarizer, task, _heard(table, said), guide=GUIDED_SUMMARY)
        ).text
    return Verdict(summary=summary, stopped_early=len(said) < end)


def _both_agree(said: list[Turn]) -> bool:
    return len(said) % 2 == 0 and all(declared_agreement(turn.text) == "full" for turn in said[-2:])


def _heard(table: Table, said: list[Turn]) -> Iterator[Material]:
    reopened_at = sum(bool(turn.taken_in) for turn in said)
    # Debaters are known by seat alone, so that none defers to a model's reputation.
    for number, turn in enumerate(said, 1):
        yield from with_findings("turn", f"turn {number}, by debater {turn.seat.upper()}", turn)
        if number == reopened_at:
            yield from table.background
