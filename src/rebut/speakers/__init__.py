"""The code that reaches each kind of agent. A speaker's module is imported when it is first seated."""

from collections.abc import Mapping
from importlib import import_module
from types import MappingProxyType

from rebut.core.speaker import Speaker
from rebut.core.types import Agent
from rebut.speakers import function
from rebut.speakers.api.providers import PROVIDERS
from rebut.speakers.clis import CLIS

_SPEAKERS = {
    "command": "command:CommandSpeaker",
    **{name: f"clis.{name}:{name.capitalize()}Speaker" for name in CLIS},
    **dict.fromkeys(PROVIDERS, "api.speaker:ApiSpeaker"),
    "ollama": "ollama.speaker:OllamaSpeaker",
    "local": "local.speaker:LocalSpeaker",
}
BUILT_IN = tuple(name for name in _SPEAKERS if name != "command")


def make_speaker(agent: Agent, functions: Mapping[str, function.Speak] = MappingProxyType({})) -> Speaker:
    if agent.provider == function.PROVIDER:
        return function.FunctionSpeaker(agent, functions.get(agent.name))
    module, name = _SPEAKERS[agent.provider].split(":")
    speaker: Speaker = getattr(import_module(f"{__name__}.{module}"), name)(agent)
    return speaker
