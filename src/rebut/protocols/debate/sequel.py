"""More turns for a finished debate."""

from collections.abc import Sequence

from rebut.core.prompt import Material
from rebut.core.record import Record, Run
from rebut.core.types import Seat
from rebut.protocols.sequels import MORE_TURNS, Continuing, Sequel


async def follow(parent: Record, asked: Continuing, siblings: Sequence[Run]) -> Sequel:
    plan = parent.run.plan
    a, b = plan.seats["a"], plan.seats["b"]
    summarizer = plan.seats.get("summary", b)
    chosen = {plan.options.get(key) for key in ("model_a", "model_b", "summary_model")}

    def model_of(seat: Seat) -> str | None:
        """Only one that a flag chose, and not if `resume --replace` has since seated another agent."""
        return seat.agent.model if seat.agent.model in chosen else None

    options = {
        "turns": asked.turns or MORE_TURNS,
        "no_early_stop": plan.options.get("no_early_stop", False),
        "agent_a": a.agent.name,
        "model_a": model_of(a),
        "role_a": a.role,
        "agent_b": b.agent.name,
        "model_b": model_of(b),
        "role_b": b.role,
        "summary_agent": summarizer.agent.name,
        "summary_model": model_of(summarizer),
    }
    summary = parent.result.get("summary")
    return Sequel(
        parent,
        options,
        turns=[turn for turn in parent.journal.transcript if turn.seat != "summary"],
        background=[Material("run", "the summary of the turns above, now reopened", summary)]
        if summary
        else (),
        steer=asked.text,
    )
