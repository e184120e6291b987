"""What the user is told before the first call: the seats, the documents and the estimate."""

from collections.abc import Iterable, Sequence

from rebut.core.events import Preview, SeatPreview
from rebut.core.source import Source
from rebut.core.types import Plan, Seat
from rebut.service.estimate import estimate
from rebut.service.seating import Seating
from rebut.turns.auditor.seat import auditor_for
from rebut.turns.rehearsal import Call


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
    billed = [(seating.profile_of(seat), call) for seat, call in seated]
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
        said.append(f"No price is known for {', '.join(unpriced)}, so --max-cost does not cover that part.")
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
