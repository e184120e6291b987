"""Checks every seat before the first call."""

import asyncio
import os
from collections.abc import Iterable
from dataclasses import dataclass

from rebut.core.errors import SpeakerError, Unpriced
from rebut.core.runtime import Runtime
from rebut.core.secrets import Redactor
from rebut.core.speaker import Profile
from rebut.core.tariff import how_to_price
from rebut.core.types import FREE, Agent, Plan, Seat
from rebut.system.errors import UsageError

_UNCHECKED = Profile(model=None, recipient="not reachable now", context_tokens=100_000)
_LAST_RESORT = (
    "An open seat goes to 'local' when no agent CLI, API key or Ollama is found. "
    "To see what each of those lacks, run `rebut doctor`."
)


@dataclass(frozen=True)
class Seating:
    seats: tuple[Seat, ...]  # without the auditor, which is shown no more than its claims need
    profiles: dict[Agent, Profile]
    notices: tuple[str, ...]

    def speaking(self, seat: Seat) -> Agent:
        """The first agent of the seat that passed its check."""
        return next((agent for agent in seat.chain if agent in self.profiles), seat.agent)

    def profile(self, agent: Agent) -> Profile:
        return self.profiles.get(agent, _UNCHECKED)

    def profile_of(self, seat: Seat) -> Profile:
        return self.profile(self.speaking(seat))

    def with_small_agents(self, plan: Plan) -> Plan:
        """The plan, with these seats' small agents among its `small`."""
        small = (seat.agent.name for seat in self.seats if self.profile_of(seat).small)
        return plan.but(small=tuple(dict.fromkeys([*plan.small, *small])))


async def check_seats(
    seats: Iterable[Seat],
    runtime: Runtime,
    max_cost: float | None,
    auditor: Seat | None = None,
    *,
    dry: bool = False,
) -> Seating:
    if os.environ.get("REBUT_INSIDE") and not dry:
        raise UsageError("A debate cannot start from inside a debate.", "Answer from what you were given.")
    speakers = tuple(seats)
    seats = (*speakers, *filter(None, [auditor]))
    redact = Redactor(seats)
    profiles: dict[Agent, Profile] = {}
    faults: dict[Agent, str] = {}

    async def check(agent: Agent) -> None:
        try:
            if not dry and any(agent == seat.agent for seat in seats):
                runtime.preload(agent)
            profiles[agent] = await runtime.profile(agent)
        except SpeakerError as error:
            faults[agent] = redact(f"Agent '{agent.name}' cannot speak: {error}")

    agents = list(dict.fromkeys(agent for seat in seats for agent in seat.chain))
    await asyncio.gather(*map(check, agents))
    empty = [faults[agent] for seat in seats if faults.keys() >= set(seat.chain) for agent in seat.chain]
    if empty and not dry:
        why_local = [_LAST_RESORT] if any(agent.name == "local" for agent in faults) else []
        raise UsageError(" ".join([*why_local, *dict.fromkeys(empty)]))
    notices = [faults[agent] for agent in agents if agent in faults]
    notices += [notice for agent in agents if agent in profiles for notice in profiles[agent].notices]
    notices += [caveat for seat in seats if seat.agent in profiles for caveat in profiles[seat.agent].caveats]
    checked = {agent: profiles[agent] for agent in agents if agent in profiles}
    if runtime.limited(max_cost) and (refusal := _unseen_bills(checked)):
        if not dry:
            raise Unpriced(refusal)
        notices.append(f"This run would be refused. {refusal}")
    if max_cost is not None or runtime.budget.limit is not None:
        notices += _uncapped(checked)
    return Seating(speakers, profiles, tuple(dict.fromkeys(notices)))


def _unseen_bills(profiles: dict[Agent, Profile]) -> str:
    return " ".join(
        f"A cost limit cannot hold for agent '{agent.name}': no price is known for {profile.model} "
        f"at {profile.recipient}. {how_to_price(agent)}"
        for agent, profile in profiles.items()
        if profile.bills_unseen
    )


def _uncapped(profiles: dict[Agent, Profile]) -> list[str]:
    return [
        f"'{agent.name}' takes no cap on its reply, so a long one can pass --max-cost."
        for agent, profile in profiles.items()
        if profile.longest_reply is None and profile.price != FREE
    ]
