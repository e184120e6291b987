"""One streamed completion from llama.cpp's server."""

import json
import re
from typing import Any

from rebut.core.errors import SpeakerError
from rebut.core.speaker import OnText, Request
from rebut.core.types import Usage

# llama.cpp reads a chat template's markers as markers wherever they stand, even inside a document.
_MARKER = re.compile(r"<(?=\|[\w.-]+\|>|/?s>|(?:start|end)_of_turn>)")

# A penalty on repeated tokens makes a model drop words from its quotes, even at 1.1. So only a long
# repeated run is penalized (DRY), and only against recent text, where a loop is and documents seldom are.
_SAMPLING = {
    "temperature": 0.7,
    "top_k": 40,
    "min_p": 0.05,
    "repeat_penalty": 1.0,
    "dry_multiplier": 0.8,
    "dry_allowed_length": 96,
    "dry_penalty_last_n": 512,
    "dry_sequence_breakers": ["\f"],  # the default ones would hide any loop that spans lines
}
# A tiny model rambles until its token limit without that penalty, which is worse than a loose quote.
_TINY_BYTES = 500_000_000
_TINY_SAMPLING = {"temperature": 0.5, "repeat_penalty": 1.1, "repeat_last_n": 128}


def request_body(
    request: Request, max_tokens: int, temperature: float | None, model_bytes: int
) -> dict[str, Any]:
    body: dict[str, Any] = {
        "messages": [{"role": "user", "content": _MARKER.sub("< ", str(request.prompt))}],
        "max_tokens": max_tokens,
        "cache_prompt": True,
        "stream": True,
        "stream_options": {"include_usage": True},
        "return_progress": True,  # a write after each batch is how the server notices that we hung up
        **_SAMPLING,
        **(_TINY_SAMPLING if model_bytes < _TINY_BYTES else {}),
    }
    if temperature is not None:
        body["temperature"] = temperature
    if request.binding_schema is not None:
        body["response_format"] = {"type": "json_schema", "json_schema": {"schema": request.binding_schema}}
    else:
        # A small model goes on to write the other speakers' turns, tags and all, until its token limit.
        body["stop"] = sorted({f"\n<{part.kind}-" for part in request.prompt.transcript})
    return body


async def complete(address: str, key: str, body: dict[str, Any], on_text: OnText) -> tuple[str, Usage]:
    import httpx2

    pieces: list[str] = []
    finish, usage = None, Usage(cost_usd=0.0)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    content = json.dumps(body, ensure_ascii=False).encode(errors="replace")
    try:
        # A client for each call, as the server drops a connection after a stream. It is plain HTTP on
        # loopback, so there are no certificates to load.
        async with (
            httpx2.AsyncClient(base_url=address, trust_env=False, verify=False, timeout=None) as client,
            client.stream("POST", "/v1/chat/completions", content=content, headers=headers) as response,
        ):
            if response.is_error:
                raise _refusal(json.loads(await response.aread())["error"])
            async for event in httpx2.EventSource(response):
                if event.data == "[DONE]":
                    break
                chunk = json.loads(event.data)
                if "error" in chunk:
                    raise _refusal(chunk["error"])
                if "usage" in chunk:
                    usage = _usage(chunk["usage"])
                for choice in chunk["choices"]:
                    finish = choice["finish_reason"] or finish
                    if text := choice["delta"].get("content"):
                        pieces.append(text)
                        on_text(text)
    except httpx2.HTTPError as error:
        raise SpeakerError(
            "unavailable",
            "The embedded model stopped answering.",
            "If memory ran out, lower context_tokens or name a smaller model.",
        ) from error
    if finish != "stop":
        raise SpeakerError(
            "incomplete",  # not "cut": a small model that rambled may stop in time on a second try
            f"The reply was cut off after {usage.output_tokens or len(pieces)} tokens.",
            "Raise the agent's max_tokens and context_tokens, or seat a stronger model.",
            usage=usage,
        )
    return "".join(pieces), usage


def _usage(counts: dict[str, Any]) -> Usage:
    return Usage(
        input_tokens=counts["prompt_tokens"],
        cached_tokens=counts.get("prompt_tokens_details", {}).get("cached_tokens"),
        output_tokens=counts["completion_tokens"],
        cost_usd=0.0,
    )


def _refusal(error: dict[str, Any]) -> SpeakerError:
    if error.get("type") == "exceed_context_size_error":
        return SpeakerError(
            "too_long",
            f"The prompt has {error['n_prompt_tokens']} tokens, and the context holds {error['n_ctx']}.",
            "Give fewer documents, or raise the agent's context_tokens.",
        )
    cause = f"llama.cpp refused the call: {str(error.get('message'))[:300]}"
    return SpeakerError("rejected" if error.get("code") == 400 else "unavailable", cause)
