"""One question of an evaluation: every call that any method needs, each made once."""

from collections.abc import Mapping, Sequence
from itertools import chain
from string import ascii_lowercase

from rebut.config.roster import Roster
from rebut.config.schema import MOST_ASK_AGENTS, Name
from rebut.core import verdict
from rebut.core.option import Option, like
from rebut.core.record import Record
from rebut.core.types import Plan, Seat, Turn
from rebut.protocols.base import Casting
from rebut.protocols.options import Shared
from rebut.protocols.vote.options import Options as VoteOptions
from rebut.protocols.vote.options import Rounds, Voters
from rebut.protocols.vote.rounds import (
    SIZE,
    Round,
    anonymised,
    ballot_task,
    ballots_of,
    keyed,
    speak_again,
    speak_blind,
)
from rebut.scoring.evaluation import ALONE, Trial
from rebut.scoring.questions import Question
from rebut.scoring.votes import Decision, free_mad, labels, plain_vote
from rebut.turns.table import Table

Steps = list[dict[str, Seat]]  # for each round, the seats by their turns' keys


class Options(Shared):
    agents: Voters = Option(
        ..., f"From 2 to {MOST_ASK_AGENTS} agents; the first is also tried in every seat", names="agent"
    )
    rounds: Rounds = like(VoteOptions, "rounds")
    judge: Name | None = Option(None, "Who judges the debate. Default: the first agent", names="agent")
    auditor: Name | None = like(Shared, "auditor", help="Who audits. Default: no one", configured=False)

    audited_by_default = False  # it would add to the judge's method a call that no cost counts


async def cast(options: Options, roster: Roster) -> Casting:
    names = dict(zip(ascii_lowercase, options.agents, strict=False))
    names["judge"] = options.judge or options.agents[0]
    seats = [roster.seat(seat, name) for seat, name in names.items()]
    # A fallback's answers would be credited to the agent that it stood in for.
    return Casting([seat.but(fallbacks=()) for seat in seats])


class Verdict(verdict.Verdict):
    presentation = verdict.Presentation(saves_report=False)
    answers: dict[str, str | None] = {}

    def sections(self) -> tuple[()]:
        return ()  # the evaluation reports on all questions together


async def run(table: Table, options: Options) -> Verdict:
    """A failed call fails the question, to be tried again: an outage must not count as a wrong answer."""
    plan = table.plan
    blind = _blind(plan)
    said = dict(zip(blind, await speak_blind(table, blind, need=len(blind)), strict=True))

    async def argue(steps: Steps) -> list[Round]:
        rounds: list[Round] = [[said[key] for key in steps[0]]]
        for seats in steps[1:]:
            rounds.append(await speak_again(table, seats, rounds, need=len(seats)))
        return rounds

    if one_model := _one_model(plan):
        await argue(one_model)
    rounds = await argue(_debate(plan))
    judge = plan.seats["judge"]
    task = ballot_task("judge", judge, plan.subject)
    await table.conclude("judge", judge, task, anonymised(rounds, table.run), size=SIZE)
    decided = {} if table.rehearsing else _decide(plan, table.journal.turns)
    return Verdict(answers={method: decision.answer for method, (decision, _) in decided.items()})


def _debate(plan: Plan) -> Steps:
    return [keyed(plan, f"round.{number}") for number in range(1, plan.options["rounds"] + 1)]


def _samples(plan: Plan, count: int) -> Steps:
    """Each seat's blind answers, beginning with the debate's own first round."""
    return [keyed(plan, "round.1"), *(keyed(plan, f"sample.{n}") for n in range(2, count + 1))]


def _one_model(plan: Plan) -> Steps:
    """The debate, with the first agent in every seat. Nothing, if the panel is not mixed anyway."""
    voters = keyed(plan, "").values()
    if len({seat.agent.name for seat in voters}) == 1:
        return []
    first = [next(iter(step)) for step in _samples(plan, len(voters))]
    later = [
        [f"one-model/round.{number}/copy.{copy}" for copy in range(1, len(voters) + 1)]
        for number in range(2, plan.options["rounds"] + 1)
    ]
    return [dict.fromkeys(keys, plan.seats["a"]) for keys in (first, *later)]


def _blind(plan: Plan) -> dict[str, Seat]:
    steps = [*_samples(plan, plan.options["rounds"]), *_one_model(plan)[:1]]
    return {key: seat for step in steps for key, seat in step.items()}


def _decide(plan: Plan, turns: Mapping[str, Turn]) -> dict[str, tuple[Decision, list[str]]]:
    """Each method's decision, and the keys of the turns that it needs."""

    def by_trajectory(steps: Steps) -> tuple[Decision, list[str]]:
        rounds = [[turns[key] for key in step] for step in steps]
        return free_mad(ballots_of(rounds, plan.subject)), list(chain(*steps))

    def by_head_count(keys: Sequence[str]) -> tuple[Decision, list[str]]:
        return plain_vote(ballots_of([[turns[key] for key in keys]], plan.subject)[0]), list(keys)

    def by_one(key: str, *others: str) -> tuple[Decision, list[str]]:
        return Decision(by_head_count([key])[0].answer), [key, *others]

    debate, one_model = _debate(plan), _one_model(plan)
    agents = labels([seat.agent.name for seat in debate[0].values()])
    methods = {
        **{ALONE + agent: by_one(key) for agent, key in zip(agents, debate[0], strict=True)},
        "vote": by_head_count(list(debate[0])),
        "long_vote": by_head_count(list(chain(*_samples(plan, len(debate))))),
        "judge": by_one("judge", *chain(*debate)),
        "free_mad": by_trajectory(debate),
    }
    if one_model:
        methods["one_model_vote"] = by_head_count(list(one_model[0]))
        methods["one_model_free_mad"] = by_trajectory(one_model)
    return methods


def trial_of(question: Question, record: Record) -> Trial:
    """Read from the replies each time, so that a finished run is scored by today's key and rules."""
    plan, turns = record.run.plan, record.journal.turns
    decided = _decide(plan, turns)
    return Trial(
        question.id,
        question.answer,
        ballots_of([[turns[key] for key in _debate(plan)[0]]], plan.subject)[0],
        {method: decision for method, (decision, _) in decided.items()},
        {method: {key: turns[key].usage for key in keys} for method, (_, keys) in decided.items()},
    )
