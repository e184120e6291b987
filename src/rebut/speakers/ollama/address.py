"""Where Ollama listens."""

import os
import re
from contextlib import suppress
from urllib.parse import urlsplit

from rebut.core.errors import SpeakerError
from rebut.core.types import Agent

_DEFAULT_PORT = 11434


def address_of(agent: Agent) -> str:
    return parse_address(agent.base_url or os.environ.get("OLLAMA_HOST", ""))


def calls_ollama_com(agent: Agent) -> bool:
    """Whether its server is the vendor's, and not one of the user's."""
    with suppress(SpeakerError):  # its check reports a bad address
        return urlsplit(address_of(agent)).hostname == "ollama.com"
    return False


def parse_address(text: str) -> str:
    """A base URL from any form that OLLAMA_HOST takes: '', ':8080', 'box', '0.0.0.0', '::1' or a URL."""
    scheme, explicit, rest = text.strip().strip("\"'").strip().rpartition("://")
    authority, slash, path = rest.partition("/")
    if authority.count(":") > 1 and "[" not in authority:
        authority = f"[{authority}]"
    try:
        parts = urlsplit(f"{scheme or 'http'}://{authority}")
        host, port = parts.hostname or "127.0.0.1", parts.port
        if parts.scheme not in ("http", "https") or "@" in authority or re.search(r"[^\w.:%-]", host):
            raise ValueError(text)
    except ValueError:
        raise SpeakerError(
            "rejected",
            "Ollama's address is not valid.",
            "Set base_url or OLLAMA_HOST to HOST, HOST:PORT or an http(s) URL with no password in it.",
        ) from None
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # where a server listens, not where to call
    port = port or (None if explicit else _DEFAULT_PORT)
    # The OpenAI-compatible path is often pasted by habit.
    path = re.sub(r"/(v1|api)$", "", f"{slash}{path}".rstrip("/"))
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{port}' if port else ''}{path}"
