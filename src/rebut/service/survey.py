"""Which agents can speak on this machine. Nothing is spent to find out."""

import asyncio
from collections.abc import Iterable

from rebut.config.roster import Roster
from rebut.core.secrets import Redactor
from rebut.core.value import Value
from rebut.speakers.api.providers import COMPATIBLE
from rebut.system.errors import RebutError

_PATIENCE = 30  # seconds


class Standing(Value):
    name: str
    available: bool
    model: str | None = None
    detail: str  # who would receive the documents, or what is wrong and the fix


async def survey(roster: Roster, names: Iterable[str] | None = None) -> list[Standing]:
    everyone = (name for name in roster.names if name != COMPATIBLE or name in roster.config.agents)
    return list(
        await asyncio.gather(*(_standing(roster, name) for name in (everyone if names is None else names)))
    )


async def _standing(roster: Roster, name: str) -> Standing:
    try:
        async with asyncio.timeout(_PATIENCE):
            profile = await roster.runtime.profile(roster.seat(name, name).agent)
    except RebutError as error:
        return Standing(name=name, available=False, detail=Redactor([])(str(error)))
    except TimeoutError:
        return Standing(name=name, available=False, detail=f"Its check got no answer in {_PATIENCE} s.")
    download = f"; it will first download {profile.download.name}" if profile.download else ""
    return Standing(name=name, available=True, model=profile.model, detail=profile.recipient + download)
