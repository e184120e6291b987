"""Which agent speaks for a member: its model's name or role, through the environment and the config files."""

import os
import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import urlsplit

from rebut.agentfiles.definitions import AgentFile
from rebut.agentfiles.problems import Location, Mention, Problem, variable
from rebut.agentfiles.settings import Settings
from rebut.agentfiles.tuning import Tuning, read_tuning
from rebut.config.roster import Roster
from rebut.core.types import Agent, Seat
from rebut.speakers.api.locality import is_local, is_on_this_machine
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS
from rebut.system.errors import UsageError

_PATTERN_ROLES = {"react": "thinker", "oneshot": "worker"}
_ROLE_VARIABLE = re.compile(r"TAMA_MODEL_(\w+?)(_NAME|_TEMPERATURE|_MAX_TOKENS|_API_KEY|_BASE_URL)?")
_NEAR = 0.8


@dataclass(frozen=True)
class Models:
    settings: Settings
    roster: Roster

    @staticmethod
    def wanted_role(agent: AgentFile) -> str:
        return agent.role.text if agent.role else _PATTERN_ROLES[agent.pattern]

    def role_of(self, agent: AgentFile) -> str | None:
        """The first mapped one of its own role, its pattern's and `default`."""
        roles = (self.wanted_role(agent), _PATTERN_ROLES[agent.pattern], "default")
        return next((role for role in roles if self.role(role).name), None)

    def role(self, role: str) -> Tuning:
        prefix = _prefix("MODEL", role)
        variables = _from_environment(prefix)
        written = self.settings.roles.get(role) or Tuning()
        configured = self.roster.config.models.get(role)
        name = variables.name or variable(prefix) or written.name
        if not name and configured is not None:
            name = Mention(configured, Location(f"[models] {role} in rebut's config"))
        if name and written.name and name.text.partition(":")[0] != written.name.text.partition(":")[0]:
            written = replace(written, base_url=None)  # one provider's address must not get another's key
        return replace(_over(variables, written), name=name)

    def _mapped(self) -> list[str]:
        matches = filter(None, map(_ROLE_VARIABLE.fullmatch, os.environ))
        variables = [match[1].lower().replace("_", "-") for match in matches]
        roles = dict.fromkeys([*self.settings.roles, *self.roster.config.models, *variables])
        return [role for role in roles if self.role(role).name]

    def _choose(self, agent: AgentFile) -> tuple[str | None, Tuning]:
        if agent.tuning.name:
            return None, agent.tuning
        role = self.role_of(agent) or self.wanted_role(agent)
        return role, _over(agent.tuning, self.role(role))

    def problems(self, agent: AgentFile) -> list[Problem]:
        problems = self.tuning_problems(self._choose(agent)[1])
        if agent.tuning.name or not agent.role or self.role(agent.role.text).name:
            return problems
        role, place = agent.role
        cause = f"The role '{role}' has no model"
        if near := get_close_matches(role.lower(), self._mapped(), n=1, cutoff=_NEAR):
            return [*problems, place.error(f"{cause}.", f"Did you mean '{near[0]}'?")]
        other = self.role_of(agent)
        stand_in = f"the role '{other}'" if other else "the default agent"
        return [*problems, place.warning(f"{cause}, so {stand_in} is used.", "Map it under [models].")]

    def tuning_problems(self, tuning: Tuning) -> list[Problem]:
        if tuning.name:
            try:
                self.roster.seat("", tuning.name.text)
            except UsageError as error:
                return [*tuning.problems, tuning.name.place.error(str(error))]
        return tuning.problems.copy()

    def provider(self, provider: str) -> Tuning:
        variables = _from_environment(_prefix("PROVIDER", provider))
        return _over(variables, self.settings.providers.get(provider) or Tuning())

    def is_mapped(self, agent: AgentFile) -> bool:
        return self._choose(agent)[1].name is not None

    def name_of(self, agent: AgentFile, everywhere: str | None, default: str) -> str:
        mapped = self._choose(agent)[1].name
        return everywhere or (mapped.text if mapped else default)

    def added_recipient(self, agent: AgentFile, everywhere: str | None) -> tuple[str, Path | None] | None:
        """How the project would send this member's prompts where the user has not, and any file that names it."""
        config, tuning = self.roster.config, agent.tuning if everywhere else self._choose(agent)[1]
        usual = (config.defaults.agent_a, config.defaults.agent_b, *config.models.values())
        if not (name := everywhere or (tuning.name.text if tuning.name else config.defaults.agent_a)):
            return None
        first, *fallbacks = self.roster.seat("", name).chain
        written = None if everywhere or not tuning.name or tuning.name.place.line is None else tuning.name
        if written and name not in usual and not all(map(is_on_this_machine, (first, *fallbacks))):
            return f"the agent '{name}'", Path(written.place.file)
        # Every reply would be cut, and the fallback would get the prompt.
        if tuning.max_tokens and is_local(first) and not all(map(is_local, fallbacks)):
            return f"max_tokens = {tuning.max_tokens} for '{name}', whose fallback is not local", None
        return None

    def seat(self, name: str, agent: AgentFile, *, everywhere: str | None, default: str) -> Seat:
        role, tuning = (None, agent.tuning) if everywhere else self._choose(agent)
        seat = self.roster.seat(name, self.name_of(agent, everywhere, default))
        return seat.but(agent=self._tuned(seat.agent, role, tuning), role="")

    def _tuned(self, agent: Agent, role: str | None, tuning: Tuning) -> Agent:
        if tuning.temperature is not None:
            agent = agent.but(temperature=tuning.temperature)
        agent = agent.but(max_tokens=tuning.max_tokens or agent.max_tokens)
        if agent.provider not in (*PROVIDERS, "ollama"):
            return agent.but(base_url=tuning.base_url or agent.base_url)  # its check says that it is ignored
        own, shared = role and _prefix("MODEL", role), _prefix("PROVIDER", agent.provider)
        if own and variable(f"{own}_API_KEY"):
            agent = agent.but(api_key_env=f"{own}_API_KEY")
        elif not agent.api_key_env and variable(f"{shared}_API_KEY"):
            agent = agent.but(api_key_env=f"{shared}_API_KEY")
        address = tuning.base_url
        if not agent.base_url:  # an agent with an address of its own is not moved by its provider's
            from_variable = (own and _from_environment(own).base_url) or _from_environment(shared).base_url
            address = from_variable or address or self.provider(agent.provider).base_url
        return _moved(agent, address) if address else agent


def _moved(agent: Agent, address: str) -> Agent:
    if agent.provider != "openai":
        return agent.but(base_url=address)
    # Proxies and self-hosted servers speak Chat Completions, and few of them OpenAI's newer API.
    if not urlsplit(address).path.strip("/"):
        address = f"{address.rstrip('/')}/v1"
    key = agent.api_key_env or next(filter(variable, PROVIDERS["openai"].key_envs), None)
    model = agent.model or PROVIDERS["openai"].default_model
    return agent.but(provider=COMPATIBLE, base_url=address, api_key_env=key, model=model)


def _over(top: Tuning, under: Tuning) -> Tuning:
    return Tuning(
        name=top.name or under.name,
        temperature=under.temperature if top.temperature is None else top.temperature,
        max_tokens=top.max_tokens or under.max_tokens,
        base_url=top.base_url or under.base_url,
        problems=top.problems + under.problems,
    )


def _prefix(kind: str, name: str) -> str:
    return f"TAMA_{kind}_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"


def _from_environment(prefix: str) -> Tuning:
    return read_tuning(lambda key: variable(f"{prefix}_{key.upper()}"))
