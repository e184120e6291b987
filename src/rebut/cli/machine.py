"""What this machine can do: `agents`, `presets` and `doctor`."""

import json as json_text
from itertools import permutations
from pathlib import Path
from typing import Annotated

from rebut.cli.flags import ConfigFlags
from rebut.cli.parser import flag
from rebut.cli.session import drive
from rebut.config.paths import data_folder, user_config
from rebut.config.schema import Config
from rebut.core.printed import one_line
from rebut.service import Service
from rebut.service.availability import Availability, availability_of
from rebut.system.errors import RebutError

Json = Annotated[bool, flag("Print JSON.")]


def agents(*, json: Json = False, flags: ConfigFlags) -> int:
    service = flags.service()

    async def work() -> int:
        _print(await availability_of(service.roster), json)
        return 0

    return drive(service, work)


def presets(*, json: Json = False, flags: ConfigFlags) -> int:
    service = flags.service()

    async def work() -> int:
        names = [each.name for each in await availability_of(service.roster) if each.available]
        pairs = [*permutations(names, 2), *zip(names, names, strict=True)]
        if json:
            print(json_text.dumps([{"name": f"{a}-{b}", "agent_a": a, "agent_b": b} for a, b in pairs]))
            return 0
        print('Any two agents make a preset, and the first one opens: rebut A-B "Your subject"')
        for first in names:
            print(one_line(", ".join(f"{a}-{b}" for a, b in pairs if a == first)))
        if not names:
            print("No agent can speak yet. See: rebut doctor")
        return 0

    return drive(service, work)


def doctor(*, json: Json = False, flags: ConfigFlags) -> int:
    """Exit 1 if the config, the store, or an agent that the config relies on is at fault."""
    try:
        service = flags.service()
        parts = [Availability(name="config", available=True, detail=str(user_config()))]
    except RebutError as error:
        service = Service(Config(), Path.cwd())
        parts = [Availability(name="config", available=False, detail=str(error))]

    async def work() -> int:
        try:
            runs = await service.store.verify()
            parts.append(Availability(name="store", available=True, detail=f"{data_folder()}, runs: {runs}"))
        except RebutError as error:
            parts.append(Availability(name="store", available=False, detail=str(error)))
        config = service.roster.config
        relied_on = [*config.agents, *config.defaults.named_agents]
        agents = await availability_of(service.roster)
        agents += await availability_of(
            service.roster, sorted(set(relied_on) - {each.name for each in agents})
        )
        faults = [each.name for each in parts if not each.available]
        faults += [each.name for each in agents if not each.available and each.name in relied_on]
        if not any(each.available for each in agents):
            faults.append("no agent can speak")
        _print([*parts, *agents], json)
        if not json:
            print(one_line(f"To fix: {', '.join(faults)}." if faults else "Ready. No token was spent."))
        return 1 if faults else 0

    return drive(service, work)


def _print(agents: list[Availability], json: bool) -> None:
    if json:
        print(json_text.dumps([each.model_dump() for each in agents]))
        return
    width = max(len(each.name) for each in agents)
    for each in agents:
        detail = f"{each.model} → {each.detail}" if each.model else each.detail
        print(f"{'✓' if each.available else '✗'} {one_line(each.name):{width}}  {one_line(detail)}")
