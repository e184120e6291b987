"""From the names that users type to agents and seats."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rebut.config.schema import AgentConfig, Config
from rebut.core.errors import SpeakerError
from rebut.core.record import Record
from rebut.core.runtime import Runtime
from rebut.core.types import Agent, Price, Seat
from rebut.speakers import BUILT_IN, function
from rebut.speakers.api.locality import is_local
from rebut.speakers.api.providers import PROVIDERS
from rebut.speakers.clis import CLIS
from rebut.system.errors import UsageError, suggest
from rebut.system.programs import on_path


@dataclass(frozen=True)
class Roster:
    config: Config
    folder: Path
    runtime: Runtime
    functions: tuple[str, ...] = ()  # the names of a program's own speakers
    load_run: Callable[[str], Awaitable[Record]] | None = None

    async def earlier_run(self, reference: str) -> Record:
        if not self.load_run:
            raise UsageError(f"A worker cannot build on run '{reference}'.", "Run this job without workers.")
        return await self.load_run(reference)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.functions, *self.config.agents, *BUILT_IN]))

    def _split(self, name: str) -> tuple[str, str | None]:
        base, _, model = (name, "", "") if name in self.names else name.partition(":")
        return base, model or None

    def knows(self, name: str) -> bool:
        return self._split(name)[0] in self.names and not name.endswith(":")

    def _settings(self, name: str) -> AgentConfig:
        return self.config.agents.get(self._split(name)[0]) or AgentConfig()

    def agent(self, name: str, model: str | None = None) -> Agent:
        base, named_model = self._split(name)
        if not self.knows(name):
            raise UsageError(f"Unknown agent '{name}'.", suggest(base, self.names))
        settings = self._settings(name)
        provider, own_model = (
            (function.PROVIDER, None) if name in self.functions else _provider_and_model(base, settings)
        )
        model = model or named_model or own_model
        if provider == "local" and model and model.lower().endswith(".gguf"):
            model = str(self.folder / os.path.expanduser(model))  # a resume may start in another folder
        return Agent(
            name=name,
            provider=provider,
            model=model,
            command=settings.command or (),
            folder=str(self.folder) if settings.command else None,
            price=Price(**dict(settings.price)) if settings.price else None,
            **settings.model_dump(exclude={"model", "command", "fallback", "role", "price"}),
        )

    def seat(
        self,
        seat: str,
        name: str,
        *,
        model: str | None = None,
        role: str | None = None,
        then: Sequence[str] = (),
    ) -> Seat:
        agent = self.agent(name, model)
        chain = list(dict.fromkeys([name, *then]))
        for member in chain:  # grows as it goes: a fallback's own fallbacks follow it
            chain += [other for other in dict.fromkeys(self._settings(member).fallback) if other not in chain]
        fallbacks = tuple(self.agent(other) for other in chain[1:])
        return Seat(name=seat, agent=agent, fallbacks=fallbacks, role=role or self._settings(name).role)

    def pair(self, preset: str) -> tuple[str, str] | None:
        """The two agents of `A-B`, or None if it is no preset."""
        splits = [(preset[:at], preset[at + 1 :]) for at, letter in enumerate(preset) if letter == "-"]
        pairs = [(a, b) for a, b in splits if self.knows(a) and self.knows(b)]
        if len(pairs) > 1:
            readings = ", or as ".join(f"'{a}' and '{b}'" for a, b in pairs)
            raise UsageError(f"'{preset}' can be read as {readings}.", "Use --agent-a and --agent-b.")
        return pairs[0] if pairs else None

    def family(self, name: str) -> str:
        provider = self.agent(name).provider
        maker = CLIS.get(provider) or PROVIDERS.get(provider)
        return maker.family if maker else name

    async def fill(self, *chosen: str | None) -> list[str]:
        """Name an agent for each open seat, from a model family not yet seated where there is one."""
        seated = [name for name in chosen if name]
        if len(seated) == len(chosen):
            return seated
        own = self._own(seated)
        offered = list(own or self.functions or self._paid_for())
        spare = list(seated or self.config.agents)
        filled = []
        for name in chosen:
            if not name:
                name = await self._pick(offered, seated)
                if not name and own:
                    name = own[0]  # its check will say why it cannot speak; no vendor may take its place
                name = name or await self._pick(spare, seated) or await self._last_resort()
                seated.append(name)
            filled.append(name)
        return filled

    def stays_local(self, *chosen: str | None) -> bool:
        """Whether open seats and fallbacks are kept to the user's own agents."""
        return bool(self._own([name for name in chosen if name]))

    def _own(self, seated: list[str]) -> list[str]:
        """The local agents and commands that the user named, unless they named a vendor too.

        A vendor that the config names for other seats does not count once this run has named its own.
        """
        usual = [*self.config.defaults.named_agents, *self.config.models.values()]
        own = [name for name in (*seated, *usual) if self.knows(name) and is_local(self.agent(name))]
        if not set(seated or usual) <= set(own):
            return []
        return list(dict.fromkeys([*own, *self.functions]))

    async def _pick(self, candidates: list[str], seated: list[str]) -> str | None:
        """The first candidate of the model family with the fewest seats. Removes unusable agents from `candidates`."""
        families = [self.family(other) for other in seated]
        for name in sorted(candidates, key=lambda candidate: families.count(self.family(candidate))):
            if name in seated or await self._can_speak(name):
                return name
            candidates.remove(name)
        return None

    async def _can_speak(self, name: str) -> bool:
        agent = self.agent(name)
        try:
            if agent.provider in (*CLIS, *PROVIDERS):
                await self.runtime.profile(agent)
        except SpeakerError as error:
            # A bad key or an outage should be reported, and not hidden by seating another agent.
            return agent.provider in PROVIDERS and error.kind != "unknown_model"
        return True

    async def usable(self, names: Sequence[str]) -> list[str]:
        """Those of `names` that the user pays for, without a CLI that is not logged in or a model that is gone."""
        paid_for = [name for name in names if self.is_paid_for(name)]
        able = await asyncio.gather(*map(self._can_speak, paid_for))
        return [name for name, can in zip(paid_for, able, strict=True) if can]

    def is_paid_for(self, name: str) -> bool:
        """Whether the user has this agent's CLI, or a key for its provider."""
        agent = self.agent(name)
        if agent.provider in CLIS:
            return bool(on_path(CLIS[agent.provider].program))
        provider = PROVIDERS.get(agent.provider)
        variables = [agent.api_key_env] if agent.api_key_env else provider.key_envs if provider else ()
        return any(map(os.environ.get, variables))

    def _paid_for(self) -> list[str]:
        return [name for name in CLIS if self.is_paid_for(name)] + [
            f"{name}:{self.agent(name).model or provider.default_model}"
            for name, provider in PROVIDERS.items()
            if provider.default_model and self.is_paid_for(name)
        ]

    async def _last_resort(self) -> str:
        try:
            return f"ollama:{(await self.runtime.profile(self.agent('ollama'))).model}"
        except SpeakerError:
            return "local"


def _provider_and_model(name: str, settings: AgentConfig) -> tuple[str, str | None]:
    if settings.command:
        return "command", settings.model
    provider, _, model = (settings.model or name).partition(":")
    if provider in BUILT_IN:
        return provider, model or None
    if name in BUILT_IN:
        return name, settings.model
    if not settings.model:
        raise UsageError(
            f"Agent '{name}' has neither a model nor a command.",
            f'Under [agents.{name}], add model = "provider:model" or command = ["program"].',
        )
    raise UsageError(
        f"Agent '{name}' has the model '{settings.model}', which names no known provider.",
        f"Write it as provider:model. {suggest(provider, BUILT_IN)}",
    )
