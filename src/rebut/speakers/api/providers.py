"""The API providers, and what is assumed of each until the user or the server says otherwise."""

from typing import NamedTuple

COMPATIBLE = "openai-compatible"


class Provider(NamedTuple):
    key_envs: tuple[str, ...]  # the first that is set wins
    default_model: str | None
    family: str  # who makes the default model
    url_env: str
    url: str | None
    context_tokens: int  # for a model whose window nobody states


PROVIDERS: dict[str, Provider] = {
    "anthropic": Provider(
        key_envs=("ANTHROPIC_API_KEY",),
        default_model="claude-sonnet-5-5",
        family="anthropic",
        url_env="ANTHROPIC_BASE_URL",
        url="https://api.anthropic.com",
        context_tokens=200_000,
    ),
    "openai": Provider(
        key_envs=("OPENAI_API_KEY",),
        default_model="gpt-6.2-sol",
        family="openai",
        url_env="OPENAI_BASE_URL",
        url="https://api.openai.com/v1",
        context_tokens=128_000,
    ),
    "google": Provider(
        key_envs=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        default_model="gemini-4-neon",
        family="google",
        url_env="GOOGLE_GEMINI_BASE_URL",
        url="https://generativelanguage.googleapis.com",
        context_tokens=1_000_000,
    ),
    "openrouter": Provider(
        key_envs=("OPENROUTER_API_KEY",),
        default_model="anthropic/claude-sonnet-5.5",
        family="anthropic",
        url_env="OPENROUTER_BASE_URL",
        url="https://openrouter.ai/api/v1",
        context_tokens=128_000,
    ),
    COMPATIBLE: Provider(
        key_envs=(),  # a vendor's key goes to another server only when `api_key_env` names it
        default_model=None,
        family=COMPATIBLE,
        url_env="OPENAI_BASE_URL",
        url=None,
        context_tokens=32_000,
    ),
}
