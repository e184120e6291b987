"""Which agents can speak on this machine. Nothing is spent to find out."""

import asyncio
from collections.abc import Iterable

from rebut.config.roster import Roster
from rebut.core.secrets import Redactor
from rebut.core.value import Value
from rebut.speakers.api.providers import COMPATIBLE
from rebut.system.errors import RebutError

_PATIENCE = 30  # seconds


class Availability(Value):
    name: str
    available: bool
    model: str | None = None
    detail: str  # who would receive the documents, or what is wrong and the fix


async def availability_of(roster: Roster, names: Iterable[str] | None = None) -> list[Availability]:
    everyone = (name for name in roster.names if name != COMPATIBLE or name in roster.config.agents)
    return list(
        await asyncio.gather(*(_check(roster, name) for name in (everyone if names is None else names)))
    )


async def _check(roster: Roster, name: str) -> Availability:
    try:
        async with asyncio.timeout(_PATIENCE):
            profile = await roster.runtime.profile(roster.seat(name, name).agent)
    except RebutError as error:
        return Availability(name=name, available=False, detail=Redactor([])(str(error)))
    except TimeoutError:
        return Availability(name=name, available=False, detail=f"Its check got no answer in {_PATIENCE} s.")
    download = f"; it will first download {profile.download.name}" if profile.download else ""
    return Availability(name=name, available=True, model=profile.model, detail=profile.recipient + download)
