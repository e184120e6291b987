"""How a host starts this rebut's MCP server."""

import sys
from dataclasses import dataclass
from pathlib import Path

from rebut.config.schema import Config
from rebut.speakers.api.providers import PROVIDERS

# -P keeps the project's own modules, such as a json.py, off the import path.
SERVE = ["-P", "-m", "rebut", "mcp"]
_KEYS = """
    BRAVE_API_KEY TAVILY_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN CODEX_API_KEY MISTRAL_API_KEY
    HF_TOKEN
"""
_SETTINGS = """
    REBUT_HOME REBUT_INSIDE REBUT_EDGAR_CONTACT REBUT_EDGAR_URL OLLAMA_HOST SEARXNG_URL BRAVE_BASE_URL
    TAVILY_BASE_URL CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME OPENCODE_CONFIG_DIR VIBE_HOME HF_HOME
    HF_HUB_OFFLINE XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy
    https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS ALL_PROXY all_proxy HF_ENDPOINT
    GEMINI_MODEL GOOGLE_GENAI_USE_GCA GOOGLE_GENAI_USE_VERTEXAI GOOGLE_VERTEX_BASE_URL GOOGLE_CLOUD_PROJECT
    GOOGLE_CLOUD_PROJECT_ID GOOGLE_CLOUD_LOCATION
"""


@dataclass(frozen=True)
class Launch:
    """`keys` and `settings` name the variables that the server needs, for hosts that would withhold them."""

    python: str
    arguments: list[str]
    keys: list[str]
    settings: list[str]

    @classmethod
    def of(cls, config: Config, named: Path | None = None) -> "Launch":
        keys = {key for provider in PROVIDERS.values() for key in provider.key_envs} | set(_KEYS.split())
        keys |= set(config.key_variables)
        settings = {provider.url_env for provider in PROVIDERS.values()} | set(_SETTINGS.split())
        arguments = [*SERVE, *(["--config", str(named.absolute())] if named else [])]
        # Not resolved: a virtual environment's Python is a link to one that lacks rebut.
        return cls(sys.executable, arguments, sorted(keys), sorted(settings - keys))
