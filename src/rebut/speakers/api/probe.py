"""A free request before a run. It can prove a dead server, a bad key or a missing model; all else is a hint."""

import asyncio
import re
from typing import Any
from urllib.parse import quote

import httpx2

from rebut.speakers.api import faults
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.http import open_client
from rebut.system.http import error_message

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
# A server without the route answers 404 too, and may repeat the path, which holds the word "models".
_NO_MODEL = re.compile(
    r"^model: |(?:^|\s)model(?:s/\S+)?\s.{0,120}?(?:not found|not exist|no longer available)", re.IGNORECASE
)


async def served_models(
    endpoint: Endpoint, model: str | None, *, window_known: bool
) -> dict[str, int | None]:
    """The models that the server names, with their context windows. Empty if it does not say."""
    http = open_client(endpoint.url)
    try:
        async with http, asyncio.timeout(PATIENCE):
            for route in _routes(endpoint.provider, quote(model or "", safe=""), window_known):
                response = await http.get(endpoint.url + route, headers=endpoint.key_headers)
                if response.is_success or _proves_no_model(response):
                    break
    except httpx2.ConnectError as error:
        raise faults.unreachable(endpoint, error) from None
    except Exception:  # whatever it was, the first real call will meet it and report it
        return {}
    if _proves_bad_key(response):
        raise faults.bad_key(endpoint, error_message(response.text))
    if model and _proves_no_model(response):
        raise faults.refusal(endpoint, model, "unknown_model", error_message(response.text))
    try:
        return _windows(response.json(), model) if response.is_success else {}
    except (ValueError, RecursionError):
        return {}


def _routes(provider: str, model: str, window_known: bool) -> list[str]:
    """Tried in turn, until one gives an answer."""
    if provider == "anthropic":
        return [f"/v1/models/{model}"]
    if provider == "google":
        return [f"/v1beta/models/{model}"]
    if provider == "openai":  # a server that stands in for it may have only the list
        return [f"/models/{model}"] if window_known else [f"/models/{model}", "/models"]
    if provider == "openrouter" and window_known:
        return ["/key"]  # its list of models is large, and is given for any key
    return ["/models"]


def _proves_no_model(response: httpx2.Response) -> bool:
    name_refused = "/models/" in response.url.path and response.status_code in (400, 404)
    return name_refused and bool(_NO_MODEL.search(error_message(response.text)))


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
