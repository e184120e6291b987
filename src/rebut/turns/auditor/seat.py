"""Who audits."""

from collections.abc import Mapping

from rebut.core.speaker import Profile
from rebut.core.types import AUDITOR, Agent, Plan, Seat


def auditor_for(plan: Plan, judge: Seat, profiles: Mapping[Agent, Profile]) -> Seat | None:
    """The one that the user named, or else the judge's agents without the small ones, so no new recipient."""
    if not plan.audited:
        return None
    if plan.auditor:
        return plan.auditor
    able = [agent for agent in judge.chain if agent not in profiles or not profiles[agent].small]
    # A small judge's fallback has not been sent the documents, and is not sent them for an audit.
    return Seat(name=AUDITOR, agent=judge.agent, fallbacks=tuple(able[1:])) if judge.agent in able else None
