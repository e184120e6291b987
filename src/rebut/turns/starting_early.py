"""Starts the programs of the next seats while this one speaks. A rehearsal says whose turn is next."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rebut.core.events import Notice
from rebut.core.floor import Floor
from rebut.core.slots import first_line
from rebut.core.types import AUDITING, Agent
from rebut.system.errors import explain
from rebut.turns.auditor.seat import auditor_for
from rebut.turns.rehearsal import Play, rehearse
from rebut.turns.templates import PROMPTS

_HEAD_START = 0.1  # seconds, for seats that speak together to take their slots first


@asynccontextmanager
async def starting_early(floor: Floor, play: Play) -> AsyncIterator[None]:
    runtime, called = floor.caller.runtime, asyncio.Event()

    async def follow() -> None:
        while True:
            await called.wait()
            await asyncio.sleep(_HEAD_START)
            called.clear()
            for (agent, start), count in (await _next_calls(floor, play)).items():
                await runtime.stand_by(floor.run, agent, start, count)

    def on_call(key: str) -> None:
        if not key.startswith(AUDITING):  # what follows an audit was started with it
            called.set()

    profiles = runtime.profiles
    agents = (agent for seat in floor.plan.all_seats for agent in seat.chain if agent in profiles)
    if not any(profiles[agent].starts_early for agent in agents):
        yield
        return
    floor.caller.on_call = on_call
    task = asyncio.create_task(follow())
    try:
        yield
    finally:
        task.cancel()
        ends = await asyncio.shield(asyncio.gather(task, runtime.dismiss(floor.run), return_exceptions=True))
        for end in ends:
            if isinstance(end, Exception):  # it must not end the run
                message = f"Agent CLIs could not be started early, which cost only time: {explain(end)}"
                floor.caller.emit(Notice(run=floor.run, message=floor.redact(message)))


async def _next_calls(floor: Floor, play: Play) -> Counter[tuple[Agent, str]]:
    """By agent, and by how the prompt starts."""
    plan, profiles = floor.plan, floor.caller.runtime.profiles
    calls: Counter[tuple[Agent, str]] = Counter()
    for due in (await rehearse(play, plan, floor.replay)).next:
        seat = auditor_for(plan, due.seat, profiles) if due.audit else due.seat
        if seat and (agent := next((each for each in seat.chain if each in profiles), None)):
            start = due.start or PROMPTS.render(
                "auditor" if due.audit else "rules", cited=False, verdict=False
            )
            calls[agent, first_line(start)] += 1
    return calls
