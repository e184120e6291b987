"""The agents that an MCP call or a queued job may seat. Every name passes here, those in a panel's files too."""

import re
from collections.abc import Collection
from functools import cached_property

from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.types import Agent
from rebut.service.planning import Prepared
from rebut.system.errors import UsageError

_MODEL = re.compile(r"(?!.*(//|\.\.|:/))\w[\w.:/@+\[\]-]{0,127}")  # no flag, URL or way up a path


def _chosen_in(config: Config) -> set[str]:
    fallbacks = (name for agent in config.agents.values() for name in agent.fallback)
    return {*config.defaults.named_agents, *config.models.values(), *fallbacks}


class ServedRoster(Roster):
    @cached_property
    def _owners_choices(self) -> set[str]:
        return _chosen_in(self.config)

    def agent(self, name: str, model: str | None = None) -> Agent:
        agent = super().agent(name, model)
        base = name if name in self._owners_choices else self._split(name)[0]
        if agent.model == super().agent(base).model:
            return agent
        # A local model's name is a path or a download, and a configured price holds for one model only.
        if agent.provider in ("local", "command") or agent.price:
            raise UsageError(
                f"A caller cannot choose the model of agent '{base}'.",
                "Name the agent alone, or add one with that model to the server's config.",
            )
        if not _MODEL.fullmatch(agent.model or ""):
            raise UsageError(f"{agent.model!r:.80} is not a model's name.", "Write it like claude:opus.")
        return agent


def refuse_unasked_download(prepared: Prepared, named: Collection[str], config: Config) -> None:
    """On a terminal rebut would ask first. Here there is nobody to ask."""
    chosen = {*named, *_chosen_in(config)}
    for agent, profile in prepared.seating.profiles.items():
        if profile.download and agent.name not in chosen:
            raise UsageError(
                f"No agent was chosen, and the one left, '{agent.name}', would download {profile.download.name}.",
                "Give the server an agent CLI or an API key (see: rebut doctor), "
                f"or name '{agent.name}' in the call or the config to accept the download.",
            )
