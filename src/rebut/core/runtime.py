"""What the runs in one process share: speakers, limits per agent, and a common budget."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rebut.core.budget import Budget
from rebut.core.errors import SpeakerError
from rebut.core.slots import Slots
from rebut.core.speaker import OnProgress, Profile, Speaker
from rebut.core.types import Agent, Seat
from rebut.core.warming import Warming


@dataclass
class _Line:
    speaker: Speaker
    profile: Profile | None = None
    prepared: bool = False
    fault: tuple[SpeakerError, float] | None = None  # and when it was found
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Runtime:
    def __init__(self, make_speaker: Callable[[Agent], Speaker]) -> None:
        self.budget = Budget()
        self.warming = Warming()
        self.default_limit: float | None = None  # a run's cost limit that no user chose, as a server has
        self.fault_seconds = 0.0  # for which a failed check stands; a batch would repeat it for every job
        self._make_speaker = make_speaker
        self._lines: dict[Agent, _Line] = {}
        self._slots: dict[str, Slots] = {}

    def limited(self, max_cost: float | None) -> bool:
        """Whether the user set a cost limit on a run whose own is `max_cost`."""
        return max_cost not in (None, self.default_limit) or self.budget.limit is not None

    def _line(self, agent: Agent) -> _Line:
        if agent not in self._lines:
            self._lines[agent] = _Line(self._make_speaker(agent))
        return self._lines[agent]

    @property
    def profiles(self) -> dict[Agent, Profile]:
        """Of the agents that have passed their check."""
        return {agent: line.profile for agent, line in self._lines.items() if line.profile}

    def preload(self, agent: Agent) -> None:
        self._line(agent).speaker.preload()

    async def profile(self, agent: Agent) -> Profile:
        """Check the agent, once if it passes. Raises SpeakerError."""
        line = self._line(agent)
        async with line.lock:
            if line.profile is None:
                found = await self._check(line)
                line.profile = replace(
                    found,
                    context_tokens=agent.context_tokens or found.context_tokens,
                    reply_tokens=agent.max_tokens or found.reply_tokens,
                    longest_reply=found.longest_reply and (agent.max_tokens or found.longest_reply),
                    price=agent.price or found.price,
                    price_list=None if agent.price else found.price_list,
                    timeout=agent.timeout or found.timeout,
                    concurrency=agent.concurrency or found.concurrency,
                )
            return line.profile

    async def first_profile(self, seat: Seat) -> Profile | None:
        """Of the seat's first agent that can speak. If none can, its call will say why."""
        for agent in seat.chain:
            with suppress(SpeakerError):
                return await self.profile(agent)
        return None

    async def _check(self, line: _Line) -> Profile:
        if line.fault and time.monotonic() - line.fault[1] < self.fault_seconds:
            raise line.fault[0].with_traceback(None)
        try:
            return await line.speaker.check()
        except SpeakerError as error:
            line.fault = error, time.monotonic()
            raise

    async def ready(self, agent: Agent, on_progress: OnProgress) -> tuple[Speaker, Profile]:
        profile = await self.profile(agent)
        line = self._line(agent)
        async with line.lock:
            if not line.prepared:
                await line.speaker.prepare(on_progress)
                line.prepared = True
                line.profile = replace(profile, download=None)
        return line.speaker, profile

    def slots(self, agent: Agent, profile: Profile) -> Slots:
        return self._slots.setdefault(agent.name, Slots(profile.concurrency))

    async def stand_by(self, run: str, agent: Agent, start: str, count: int) -> None:
        line = self._line(agent)
        if line.profile:
            await self.slots(agent, line.profile).stand_by(run, line.speaker, start, count)

    async def dismiss(self, run: str) -> None:
        """End the programs that still wait for a turn of this run."""
        await asyncio.gather(*(slots.dismiss(run) for slots in self._slots.values()))

    async def close(self) -> None:
        await asyncio.gather(*(line.speaker.close() for line in self._lines.values()))
        self._lines.clear()
