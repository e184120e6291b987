"""Calls to one Ollama server, and what its failures mean."""

import json
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import httpx2

from rebut.core.errors import SpeakerError
from rebut.core.printed import one_line
from rebut.core.types import Agent
from rebut.speakers.http import open_client
from rebut.speakers.limits import Lines
from rebut.speakers.ollama.address import address_of
from rebut.system.http import error_message, retry_after

Json = dict[str, Any]

SHORTEN = "Give fewer documents, or raise the agent's context_tokens."
_CHECK_SECONDS = 10
_TOO_LONG = re.compile(r"(exceed|longer than|too long).*context|context.*exceed|prompt too long", re.I)


class Server:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._client: httpx2.AsyncClient | None = None

    @property
    def address(self) -> str:
        return address_of(self._agent)

    async def installed(self) -> dict[str, Json]:
        """By name, the newest first."""
        async with self._call("/api/tags") as response:
            if not response.is_success:
                raise await self._refusal(response, None)
            listed = self._parse(await _text(response)).get("models") or []
        return {entry["name"]: entry for entry in listed}

    async def show(self, model: str) -> Json:
        """Empty when the model is missing, or the server is a look-alike without this endpoint."""
        async with self._call("/api/show", {"model": model}) as response:
            return self._parse(await _text(response)) if response.is_success else {}

    @asynccontextmanager
    async def chat(self, body: Json) -> AsyncIterator[AsyncIterator[Json]]:
        """The reply's chunks. Leaving the block hangs up."""
        async with self._call("/api/chat", body, timeout=None) as response:
            if not response.is_success:
                raise await self._refusal(response, body["model"])
            yield self._chunks(response, body["model"])

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes an answer apart: another program may hold Ollama's port."""
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            raise SpeakerError(
                "unavailable",
                f"The server at {self.address} sent something other than Ollama's JSON.",
                "Check OLLAMA_HOST or the agent's base_url.",
            ) from error

    def _parse(self, data: str) -> Json:
        with self.reading():
            return {**json.loads(data)}

    async def _chunks(self, response: httpx2.Response, model: str) -> AsyncIterator[Json]:
        async for line in _lines(response):
            chunk = self._parse(line)
            if "error" in chunk:
                raise self._failure(500, error_message(chunk), model)
            yield chunk

    @property
    def _key(self) -> str:
        return os.environ.get(self._agent.api_key_env or "", "").strip()

    @asynccontextmanager
    async def _call(
        self, path: str, body: Json | None = None, timeout: float | None = _CHECK_SECONDS
    ) -> AsyncIterator[httpx2.Response]:
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        limits = httpx2.Timeout(timeout, connect=_CHECK_SECONDS)
        answered = False
        try:
            self._client = self._client or self._connect()
            async with self._client.stream(
                "POST" if body else "GET", path, content=content, timeout=limits
            ) as response:
                answered = True
                yield response
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            if answered:
                raise SpeakerError("incomplete", "The connection to Ollama dropped mid-reply.") from error
            raise SpeakerError(
                "unavailable",
                f"Ollama does not answer at {self.address} ({str(error) or type(error).__name__}).",
                "Start it with 'ollama serve', or set OLLAMA_HOST or the agent's base_url.",
            ) from error

    def _connect(self) -> httpx2.AsyncClient:
        headers = {"Content-Type": "application/json"}
        if self._agent.api_key_env:
            if not re.fullmatch(r"[!-~]+", self._key):
                raise SpeakerError(
                    "auth", f"{self._agent.api_key_env} does not hold a key.", "Set it, or drop api_key_env."
                )
            headers["Authorization"] = f"Bearer {self._key}"
        return open_client(self.address, base_url=self.address, headers=headers)

    async def _refusal(self, response: httpx2.Response, model: str | None) -> SpeakerError:
        error = self._failure(response.status_code, error_message(await _text(response)), model)
        error.retry_after = retry_after(response.headers)
        return error

    def _failure(self, status: int, message: str, model: str | None) -> SpeakerError:
        message = message.replace(self._key, "[key]") if self._key else message
        cause = f"Ollama at {self.address} failed ({status}): {one_line(message, 300).rstrip('.')}."
        if _TOO_LONG.search(message):
            return SpeakerError("too_long", cause, SHORTEN)
        if status == 402 or "usage limit" in message:  # a cloud model's plan; it comes as a 429
            return SpeakerError("quota", cause, "Wait for it to reset, add credit, or seat another agent.")
        if status in (401, 403):
            return SpeakerError("auth", cause, "Check the key that api_key_env names, or run: ollama signin")
        if status == 404 and model:
            return not_pulled(model, [])
        if status == 404:
            return SpeakerError("rejected", cause, "Check that OLLAMA_HOST or base_url is an Ollama server.")
        if status == 429:
            return SpeakerError("rate_limit", cause)
        if "requires more system memory" in message:
            return SpeakerError("rejected", cause, "Lower context_tokens, or name a smaller model.")
        return SpeakerError("unavailable" if status >= 500 else "rejected", cause)


async def _text(response: httpx2.Response) -> str:
    await response.aread()
    return response.text


async def _lines(response: httpx2.Response) -> AsyncIterator[str]:
    lines = Lines("Ollama")
    async for text in response.aiter_text():
        for line in filter(str.strip, lines.feed(text)):
            yield line
    for line in filter(str.strip, lines.feed("\n")):
        yield line


def not_pulled(model: str, installed: list[str]) -> SpeakerError:
    others = f" Installed: {', '.join(installed[:10])}." if installed else ""
    return SpeakerError(
        "unknown_model", f"Ollama has no model '{model}'.{others}", f"Run: ollama pull {model}"
    )
