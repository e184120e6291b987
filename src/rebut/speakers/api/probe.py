"""One free request before a run. It can prove a dead server or a bad key; all else is only a hint."""

import asyncio
import re
from typing import Any
from urllib.parse import quote

import httpx2

from rebut.core.wire import said
from rebut.speakers.api import faults
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.http import open_client

PATIENCE = 3.0  # seconds
_WINDOW_FIELDS = (
    "max_input_tokens",  # Anthropic, LiteLLM
    "inputTokenLimit",  # Google
    "max_model_len",  # vLLM, SGLang
    "n_ctx",  # llama.cpp, under "meta"; its n_ctx_train is not what the server allows
    "context_length",  # OpenRouter, Together
    "context_window",  # Groq
    "max_context_length",  # Mistral
)
_BAD_KEY = re.compile(r"key|token|auth|credential|user not found", re.IGNORECASE)
_RESTRICTED_KEY = re.compile(r"scope|permission", re.IGNORECASE)


async def served_models(
    endpoint: Endpoint, model: str | None, *, window_known: bool
) -> dict[str, int | None]:
    """The models that the server names, with their context windows. Empty if it does not say."""
    url = endpoint.url + _route(endpoint.provider, quote(model or "", safe=""), window_known)
    http = open_client(endpoint.url)
    try:
        async with http, asyncio.timeout(PATIENCE):
            response = await http.get(url, headers=endpoint.key_headers)
    except httpx2.ConnectError as error:
        raise faults.unreachable(endpoint, error) from None
    except Exception:  # whatever it was, the first real call will meet it and report it
        return {}
    if _proves_bad_key(response):
        raise faults.bad_key(endpoint, said(response.text))
    try:
        return _windows(response.json(), model) if response.is_success else {}
    except (ValueError, RecursionError):
        return {}


def _route(provider: str, model: str, window_known: bool) -> str:
    if provider == "anthropic":
        return f"/v1/models/{model}"
    if provider == "google":
        return f"/v1beta/models/{model}"
    if provider == "openrouter" and window_known:
        return "/key"  # its list of models is large, and is given for any key
    return "/models"


def _proves_bad_key(response: httpx2.Response) -> bool:
    if response.status_code == 400:
        return "API_KEY_INVALID" in response.text
    # OpenAI also answers 401 to a good key that may not list models.
    refused = response.status_code == 401 and not _RESTRICTED_KEY.search(response.text)
    return refused and bool(_BAD_KEY.search(response.text))


def _windows(body: Any, model: str | None) -> dict[str, int | None]:
    entries = body.get("data") if isinstance(body, dict) else body
    if isinstance(entries, list):
        named = [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
        return {entry["id"]: _window(entry) for entry in named}
    return {model: _window(body)} if model and isinstance(body, dict) else {}


def _window(entry: dict[str, Any]) -> int | None:
    fields = entry | entry["meta"] if isinstance(entry.get("meta"), dict) else entry
    sizes = (fields.get(name) for name in _WINDOW_FIELDS)
    return next((size for size in sizes if type(size) is int and size > 0), None)
