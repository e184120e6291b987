"""Where an agent's requests go, and with which key."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from rebut.core.errors import SpeakerError
from rebut.core.printed import clipped
from rebut.core.types import Agent
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS
from rebut.system.http import is_loopback, is_web_address

# What users paste after the base address, and the SDK would then add a second time.
_ROUTE = {"anthropic": r"/v1(/messages)?$", "google": r"/v1(beta)?$"}
_OPENAI_ROUTE = r"/(chat/completions|responses)$"
_LONGEST_QUOTE = 300


@dataclass(frozen=True)
class Endpoint:
    provider: str
    url: str = field(repr=False)  # may hold a password
    url_setting: str  # what the user must change to move it
    key_env: str | None
    key: str | None = field(repr=False)

    @classmethod
    def of(cls, agent: Agent) -> "Endpoint":
        return cls(agent.provider, *_address(agent), *_key(agent))

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_loopback(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname)

    @property
    def key_headers(self) -> dict[str, str]:
        if self.key is None:
            return {}
        if self.provider == "anthropic":
            return {"x-api-key": self.key, "anthropic-version": "2023-06-01"}
        if self.provider == "google":
            return {"x-goog-api-key": self.key}
        return {"authorization": f"Bearer {self.key}"}

    def quote(self, text: str) -> str:
        """A server's words as one short line. Servers echo keys, whole or masked, so those are removed."""
        for secret in filter(None, (self.key, urlsplit(self.url).password)):
            # A stand-in key such as "x" must not be cut out of the middle of words.
            pattern = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "[key]", text)
        printable = "".join(char if char.isprintable() else " " for char in text[: 8 * _LONGEST_QUOTE])
        line = " ".join("[key]" if "****" in word else word for word in printable.split())
        return clipped(line, _LONGEST_QUOTE)


def _address(agent: Agent) -> tuple[str, str]:
    provider = PROVIDERS[agent.provider]
    from_environment = os.environ.get(provider.url_env, "").strip()
    setting = provider.url_env if from_environment and not agent.base_url else "the agent's base_url"
    url = (agent.base_url or from_environment or provider.url or "").strip().rstrip("/")
    example = f"such as {provider.url or 'http://127.0.0.1:8000/v1'}"
    if not url:
        fix = f"Set the agent's base_url, or {provider.url_env}, to its address, {example}."
        raise SpeakerError("rejected", "No server is named.", fix)
    if not (is_web_address(url) and url.isprintable()) or re.search(r"[\s?#]", url):
        raise SpeakerError(
            "rejected", "The server's address is not usable.", f"Set {setting} to one {example}."
        )
    return re.sub(rf"(?<!/){_ROUTE.get(agent.provider, _OPENAI_ROUTE)}", "", url), setting


def _key(agent: Agent) -> tuple[str | None, str | None]:
    names = (agent.api_key_env,) if agent.api_key_env else PROVIDERS[agent.provider].key_envs
    for name in names:
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                cause = f"{name} holds a line break or a character that no key has."
                raise SpeakerError("auth", cause, "Copy the key again.")
            return name, key
    if agent.provider == COMPATIBLE and not names:
        return None, None
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*|\w{1,20}", names[0]):  # probably the key itself: do not show it
        cause = "api_key_env does not name a variable that is set."
        raise SpeakerError("auth", cause, "Put the key in an environment variable, and give that name.")
    raise SpeakerError("auth", "No API key was found.", f"Set {' or '.join(names)}.")
