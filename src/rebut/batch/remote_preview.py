"""Previews a run that a worker will carry out, on a machine that may have none of its agents."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rebut.batch.jobs import BatchJob
from rebut.config.roster import Roster
from rebut.core.errors import SpeakerError
from rebut.core.events import Preview
from rebut.core.record import Record
from rebut.core.runtime import Runtime
from rebut.core.speaker import Profile
from rebut.core.types import FREE, Agent
from rebut.service.documents import Read
from rebut.service.planning import Prepared, plan_run
from rebut.service.resuming import recast_run
from rebut.system.errors import UsageError

_UNNAMED = "(default)"
_ON_WORKERS = "elsewhere"
_WORKERS_PRICE = FREE.model_copy()  # marks a price that only the workers know; compared with `is`
# Generous limits, so that the preview warns of none that only the workers can know.
_UNKNOWN = Profile(
    model=None, recipient="as the workers' config says", context_tokens=1_000_000, longest_reply=1_000_000
)


class _LocalEstimates(Runtime):
    """Knows what this machine can find out about an agent, and takes the rest as unknown."""

    def __init__(self, own: Runtime) -> None:
        self._own, self.budget, self.default_limit = own, own.budget, own.default_limit

    async def profile(self, agent: Agent) -> Profile:
        profile = replace(_UNKNOWN, price=agent.price)
        if agent.provider != _ON_WORKERS:
            with suppress(SpeakerError):
                profile = await self._own.profile(agent)
        return replace(profile, price=profile.price or _WORKERS_PRICE, download=None, notices=())


class _WorkersRoster(Roster):
    def agent(self, name: str, model: str | None = None) -> Agent:
        return (
            super().agent(name, model)
            if self.knows(name)
            else Agent(name=name, provider=_ON_WORKERS, model=model)
        )

    async def fill(self, *chosen: str | None) -> list[str]:
        return [name or _UNNAMED for name in chosen]

    async def usable(self, names: Sequence[str]) -> list[str]:
        return []


def workers_roster(own: Roster) -> Roster:
    return _WorkersRoster(own.config.but(sources={}), own.folder, _LocalEstimates(own.runtime))


def database_notice(database: object) -> str:
    return (
        f"Jobs and documents go to the database {database}. Workers seat the agents from their own config; "
        "any recipient or price above is from this machine's."
    )


async def preview_remote_run(
    job: BatchJob, options: dict[str, Any], record: Record | None, own: Roster, read: Read
) -> Preview:
    roster = workers_roster(own)
    try:
        if record:
            prepared = await recast_run(record, job.protocol, options, roster, dry=True)
        else:
            prepared = await plan_run(job.protocol, options, roster, dry=True, read=read)
    except UsageError as error:  # a worker may have what is missing here, such as a search engine
        notice = f"Some jobs cannot be previewed on this machine: {error}"
        return Preview(protocol=job.protocol, subject=job.id, unpriced=(_UNNAMED,), notices=(notice,))
    return with_unknown_prices(prepared)


def with_unknown_prices(prepared: Prepared) -> Preview:
    """The preview of a run that was planned with a `workers_roster`."""
    preview, profiles = prepared.preview, prepared.seating.profiles
    unpriced = sorted({agent.name for agent, profile in profiles.items() if profile.price is _WORKERS_PRICE})
    if not unpriced:
        return preview
    notice = f"--max-cost covers {', '.join(unpriced)} only if the workers know the price."
    return preview.but(
        estimated_cost_usd=preview.estimated_cost_usd or None,
        uncached_cost_usd=preview.uncached_cost_usd or None,
        unpriced=tuple(unpriced),
        notices=(*preview.notices, notice),
    )
