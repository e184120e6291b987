"""The search engines, and which one to use."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from rebut.core.value import Value
from rebut.corpus.sources import SourceError
from rebut.system.errors import UsageError
from rebut.system.extras import missing_extra
from rebut.system.http import is_web_address


class _Provider(NamedTuple):
    title: str
    url: str | None
    url_variable: str
    key_variable: str | None


_PROVIDERS = {
    "tavily": _Provider("Tavily", "https://api.tavily.com", "TAVILY_BASE_URL", "TAVILY_API_KEY"),
    "brave": _Provider("Brave", "https://api.search.brave.com", "BRAVE_BASE_URL", "BRAVE_API_KEY"),
    "searxng": _Provider("SearXNG", None, "SEARXNG_URL", None),
}


class Engine(Value):
    """All that is needed to reach a search engine. It never holds a key."""

    provider: str
    base_url: str | None = None
    api_key_env: str | None = None

    def __str__(self) -> str:
        if self.base_url is None:
            return "public search engines (through ddgs)"
        return f"{_PROVIDERS[self.provider].title} at {urlsplit(self.base_url).netloc}"

    def key(self) -> str:
        """Empty if it needs none. Raises SourceError."""
        key = _variable(self.api_key_env)
        if self.api_key_env and not key:
            raise SourceError(f"{self.api_key_env} is not set.")
        return key


def choose_engine(provider: str | None, base_url: str | None, api_key_env: str | None) -> Engine:
    """The configured engine, or else the first that the environment sets up. Raises UsageError."""
    if provider is None and (base_url or api_key_env):
        raise UsageError("[search] does not name its provider.", "Set provider to tavily, brave or searxng.")
    ready = (name for name, each in _PROVIDERS.items() if _variable(each.key_variable or each.url_variable))
    provider = provider or next(ready, "ddgs")
    if provider == "ddgs":
        if message := missing_ddgs():
            raise UsageError(message)
        return Engine(provider=provider)
    known = _PROVIDERS[provider]
    url, key = base_url or _variable(known.url_variable) or known.url, api_key_env or known.key_variable
    if not url or not is_web_address(url) or re.search(r"[\s?#]|//[^/]*@", url):
        raise UsageError(
            f"{known.title} has no usable address.",
            f"Set {known.url_variable}, or base_url under [search], like http://127.0.0.1:8888, with no password.",
        )
    if key and not _variable(key):
        raise UsageError(
            f"{known.title} needs a key, and {key} is not set.", "Set it, or choose another provider."
        )
    return Engine(provider=provider, base_url=url.rstrip("/"), api_key_env=key)


def missing_ddgs() -> str | None:
    return missing_extra("search", "Web search", "one of TAVILY_API_KEY, BRAVE_API_KEY and SEARXNG_URL")


def _variable(name: str | None) -> str:
    return os.environ.get(name or "", "").strip()
