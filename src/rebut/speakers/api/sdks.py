"""Each provider's SDK, as a model of pydantic-ai."""

import logging
import re
import warnings
from typing import Any

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.models import Model

from rebut.speakers.api.endpoint import Endpoint


def open_model(endpoint: Endpoint, name: str, http: httpx2.AsyncClient) -> Model:
    """Imports only the SDK that this provider needs. The floor retries, so the SDKs must not."""
    _silence_libraries()
    url, key = endpoint.url, endpoint.key
    if endpoint.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=url, http_client=http))
    options: dict[str, Any] = {
        "base_url": url,
        "http_client": http,
        "timeout": http.timeout,
        "max_retries": 0,
    }
    if endpoint.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        anthropic = AsyncAnthropic(api_key=key, **options)
        return AnthropicModel(name, provider=AnthropicProvider(anthropic_client=anthropic))

    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    # Given no key, the SDK would read OPENAI_API_KEY. The transport drops this stand-in.
    openai = AsyncOpenAI(api_key=key or "none", **options)
    if endpoint.provider == "openai":
        return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=openai))
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    if endpoint.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=openai), profile=profile)
    # Most servers know only `max_tokens`; OpenAI's reasoning models, behind a gateway, refuse it.
    profile["openai_chat_supports_max_completion_tokens"] = bool(re.match(r"gpt-[5-9]|o\d", name))
    return OpenAIChatModel(name, provider=OpenAIProvider(openai_client=openai), profile=profile)


def _silence_libraries() -> None:
    """The terminal and `--json` own both streams. An application's log handlers still get the records."""
    warnings.filterwarnings("ignore", module=r"(pydantic_ai|genai_prices|anthropic|openai|google\.genai)\b")
    warnings.filterwarnings("ignore", module=r"rebut\.speakers\.api\b")  # a warning may name its caller
    warnings.filterwarnings("ignore", message="Pydantic serializer warnings")  # a server's odd field types
    for category in (errors.UnsupportedSettingWarning, errors.DeprecatedModelWarning):
        warnings.filterwarnings("ignore", category=category)
    for name in ("anthropic", "openai", "google_genai", "pydantic_ai"):
        if not (logger := logging.getLogger(name)).handlers:
            logger.addHandler(logging.NullHandler())
