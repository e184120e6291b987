"""Two agents take turns, then a third seat sums up."""

from rebut.config.roster import Roster
from rebut.config.schema import Turns
from rebut.core.floor import Floor
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Outcome, Plan, Seat, Turn
from rebut.protocols.agreement import declared_agreement
from rebut.protocols.base import Call, Casting, SummarizedJob
from rebut.protocols.brief import Brief
from rebut.protocols.roles import role_text


class DebateJob(SummarizedJob):
    agent_a: str | None = None
    agent_b: str | None = None
    model_a: str | None = None
    model_b: str | None = None
    role_a: str | None = None
    role_b: str | None = None
    turns: Turns | None = None
    no_early_stop: bool = False


JOB = DebateJob


async def run(floor: Floor, brief: Brief) -> Outcome:
    plan = floor.plan
    said: list[Turn] = []
    while len(said) < plan.options["turns"] and not (plan.options["early_stop"] and _settled(said)):
        seat = _debater(plan, len(said))
        said.append(await floor.speak(f"turn.{len(said) + 1}", seat, _prompt(brief, plan, said)))
    summary = None
    if summarizer := plan.seats.get("summary"):
        prompt = brief.prompt("debate-summary", _transcript(said))
        summary = (await floor.speak("summary", summarizer, prompt)).text
    return Outcome(result={"summary": summary}, stopped_early=len(said) < plan.options["turns"])


def _settled(said: list[Turn]) -> bool:
    complete_round = bool(said) and len(said) % 2 == 0
    return complete_round and all(declared_agreement(turn.text) == "full" for turn in said[-2:])


def _debater(plan: Plan, spoken: int) -> Seat:
    return plan.seats["ab"[spoken % 2]]


def _transcript(said: list[Turn]) -> list[Material]:
    # Debaters are known by seat alone, so that none defers to a model's reputation.
    return [
        Material("turn", f"turn {n}, by debater {turn.seat.upper()}", turn.text)
        for n, turn in enumerate(said, 1)
    ]


def _prompt(brief: Brief, plan: Plan, said: list[Turn]) -> Prompt:
    return brief.prompt(
        "debate-turn",
        _transcript(said),
        me=_debater(plan, len(said)).name.upper(),
        other=_debater(plan, len(said) + 1).name.upper(),
        role=role_text(_debater(plan, len(said))),
        spoken=len(said),
        last=len(said) + 2 >= plan.options["turns"],
    )


def opening(brief: Brief, plan: Plan) -> Prompt:
    return _prompt(brief, plan, [])


def calls(plan: Plan) -> list[Call]:
    turns = [Call(f"turn.{n + 1}", _debater(plan, n).name, n) for n in range(plan.options["turns"])]
    return [*turns, Call("summary", "summary", len(turns))] if "summary" in plan.seats else turns


async def cast(job: DebateJob, roster: Roster) -> Casting:
    defaults = roster.config.defaults
    first, second = await roster.fill(job.agent_a or defaults.agent_a, job.agent_b or defaults.agent_b)
    a = roster.seat("a", first, model=job.model_a, role=job.role_a or defaults.role_a)
    b = roster.seat("b", second, model=job.model_b, role=job.role_b or defaults.role_b)
    return Casting(
        [a, b, *job.summary_seats(roster, defaults.summary_agent, b)],
        {"turns": job.turns or defaults.turns, "early_stop": not job.no_early_stop},
    )
