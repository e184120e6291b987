"""Which agents keep a prompt with the user, and which pass it to a vendor."""

import os
from ipaddress import ip_address
from urllib.parse import urlsplit

from rebut.core.types import Agent
from rebut.speakers import function
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS
from rebut.speakers.ollama.address import calls_ollama_com

_PRIVATE_DOMAINS = (".local", ".localhost", ".lan", ".internal", ".home.arpa")


def is_on_this_machine(agent: Agent) -> bool:
    """The embedded model, the user's own program, or the user's Ollama with a model that it runs itself."""
    if agent.provider == "ollama":
        return not ((agent.model or "").lower().endswith(("-cloud", ":cloud")) or calls_ollama_com(agent))
    return agent.provider in ("local", "command", function.PROVIDER)


def is_local(agent: Agent) -> bool:
    """Also a server of the user's own, such as vLLM or LM Studio."""
    if agent.provider == COMPATIBLE:
        return _is_private(agent.base_url or os.environ.get(PROVIDERS[COMPATIBLE].url_env))
    return _is_private(agent.base_url) if agent.provider == "openai" else is_on_this_machine(agent)


def _is_private(url: str | None) -> bool:
    host = ""
    try:
        host = urlsplit(url or "").hostname or ""
        return not ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_PRIVATE_DOMAINS))
