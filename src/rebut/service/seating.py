"""Checks every seat before the first call, and works out what the run will need."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rebut.core.errors import SpeakerError, Unpriced
from rebut.core.events import Preview, SeatPreview
from rebut.core.runtime import Runtime
from rebut.core.secrets import Redactor
from rebut.core.source import Source
from rebut.core.speaker import Profile
from rebut.core.tariff import how_to_price
from rebut.core.types import FREE, Agent, Plan, Seat
from rebut.service.estimate import estimate
from rebut.system.errors import UsageError
from rebut.turns.auditor.seat import auditor_for
from rebut.turns.rehearsal import Call

_UNCHECKED = Profile(model=None, recipient="not reachable now", context_tokens=100_000)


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


async def check_seats(
    seats: Iterable[Seat],
    runtime: Runtime,
    max_cost: float | None = None,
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
        raise UsageError(" ".join(dict.fromkeys(empty)))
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


def document_room(seating: Seating, calls: Sequence[Call], bare_tokens: int) -> tuple[int, int]:
    """The tokens that every seat has for a diff, which cannot be cut, and for documents in all."""
    holds, reads = [], []
    for seat in seating.seats:
        agent = seating.speaking(seat)
        profile = seating.profile(agent)
        free = profile.prompt_tokens - bare_tokens
        if free < 0:
            raise UsageError(
                f"The subject and instructions take about {bare_tokens:,} tokens, "
                f"and agent '{agent.name}' has room for {profile.prompt_tokens:,}.",
                "Move the long part into a file for --files, or raise the agent's context_tokens.",
            )
        own = [call for call in calls if call.seat == seat.name]
        needs = ((call.hears + 0.5) * (call.size.room or call.size.reply) + call.size.schema for call in own)
        transcript = max(needs, default=0)
        holds.append(free - min(transcript, free / 4))
        reads.append(min(free - min(transcript, free / 2), profile.document_tokens or free))
    return int(min(holds)), int(min(reads))


def preview(
    plan: Plan,
    seating: Seating,
    calls: Sequence[Call],
    audits: Sequence[Call],
    sources: Sequence[Source],
    opening_tokens: int,
    notices: Iterable[str],
) -> Preview:
    auditors = {call.seat: auditor_for(plan, plan.seats[call.seat], seating.profiles) for call in audits}
    seated = [
        *((plan.seats[call.seat], call) for call in calls),
        *((auditor, call) for call in audits if (auditor := auditors[call.seat])),
    ]
    billed = [(seating.profile(seating.speaking(seat)), call) for seat, call in seated]
    known = any(profile.price for profile, _ in billed) or not calls
    likely, uncached = estimate(billed, opening_tokens) if known else (None, None)
    unpriced = sorted({agent.name for agent, profile in seating.profiles.items() if not profile.price})
    said = [*seating.notices, *notices]
    said += dict.fromkeys(
        f"'{plan.seats[judge].agent.name}' is too small to audit, so only quotes and figures are checked. "
        "To have meaning read too, name a larger model with --auditor."
        for judge, auditor in auditors.items()
        if plan.audited and not auditor
    )
    if unpriced:
        said.append(unpriced_notice(unpriced))
    downloads = [profile.download for profile in seating.profiles.values() if profile.download]
    return Preview(
        protocol=plan.protocol,
        subject=plan.title,
        seats=tuple(
            _seat_preview(seat, seating)
            for seat in (*seating.seats, *dict.fromkeys(filter(None, auditors.values())))
        ),
        documents=tuple(source.name for source in sources),
        estimated_cost_usd=likely,
        uncached_cost_usd=uncached,
        unpriced=tuple(unpriced),
        downloads={download.name: download.size for download in downloads},
        notices=tuple(said),
        max_cost=plan.max_cost,
    )


def _seat_preview(seat: Seat, seating: Seating) -> SeatPreview:
    profile = seating.profile(seat.agent)
    return SeatPreview(
        seat=seat.name,
        agent=seat.agent.name,
        model=profile.model or seat.agent.model,
        role=seat.role,
        recipient=profile.recipient,
        fallbacks=tuple(f"{agent.name} ({seating.profile(agent).recipient})" for agent in seat.fallbacks),
    )


def unpriced_notice(agents: Sequence[str]) -> str:
    return f"No price is known for {', '.join(agents)}, so --max-cost does not cover that part."
