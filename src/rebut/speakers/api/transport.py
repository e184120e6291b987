"""The HTTP client under each SDK."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

import httpx2

from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.api.providers import COMPATIBLE
from rebut.speakers.http import open_client

_HOUR = 3600
_PLAIN_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "connection",
    "content-length",
    "content-type",
    "user-agent",
}
_responses: ContextVar[list[httpx2.Response]] = ContextVar("responses")


@asynccontextmanager
async def hanging_up() -> AsyncIterator[None]:
    """Close what a call leaves open. Google's SDK leaves that to the collector, while the model bills on."""
    opened: list[httpx2.Response] = []
    token = _responses.set(opened)
    try:
        yield
    finally:
        _responses.reset(token)
        for response in opened:
            await response.aclose()


async def _remember(response: httpx2.Response) -> None:
    _responses.get([]).append(response)


def http_client(endpoint: Endpoint, deadline: float | None) -> httpx2.AsyncClient:
    """The floor limits time and calls in flight, so this client's own limits lie beyond the floor's."""

    async def keep_own_headers(request: httpx2.Request) -> None:
        # OpenAI's SDK adds the organization, project and headers that the environment means for OpenAI.
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers.update(endpoint.key_headers)

    borrows_sdk = endpoint.provider in ("openrouter", COMPATIBLE)
    # Google's SDK reads "no limit" as ten minutes, so the limit is a number.
    silence = min(deadline or 0, 24 * _HOUR) + _HOUR
    return open_client(
        endpoint.url,
        timeout=httpx2.Timeout(silence, connect=20),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=32),
        event_hooks={"request": [keep_own_headers] if borrows_sdk else [], "response": [_remember]},
    )
