"""A panel's tools for the web. What a model writes is sent as it is: no `${NAME}` in it is expanded."""

import asyncio
import json
from functools import partial
from hashlib import sha256
from importlib import import_module
from typing import Any

from pydantic import Field

from rebut.core.source import Source
from rebut.corpus.sources import SourceError
from rebut.protocols.web_search import Announce
from rebut.turns.arguments import Arguments
from rebut.turns.tools import Found, Tool


class _Get(Arguments):
    url: str
    headers: Any = Field(None, description="an object; optional")


class _Post(_Get):
    body: Any


def http_tools(announce: Announce, allow_private: bool) -> list[Tool]:
    send = partial(_request, announce, allow_private)
    return [
        Tool("tama_http_get", "Read a web address.", _Get, send),
        Tool("tama_http_post", "Send a body to a web address.", _Post, send, stateful=True),
    ]


async def _request(announce: Announce, allow_private: bool, arguments: _Get) -> Found:
    await asyncio.to_thread(import_module, "rebut.corpus.sources.pages")
    from rebut.corpus.sources.fetch import fetch
    from rebut.corpus.sources.pages import read_page

    url, headers, method, body = arguments.url, _headers(arguments.headers), "GET", None
    if isinstance(arguments, _Post):
        method, written = "POST", arguments.body
        body = (written if isinstance(written, str) else json.dumps(written)).encode()
        headers = {"content-type": "application/json", **headers}
    await announce(f"{method} {url[:300]}")
    fetched = await fetch(url, method, body, headers, allow_private=allow_private)
    if fetched.status // 100 == 2 and not fetched.content.strip():
        return Found(f"HTTP {fetched.status}, with no content.")
    page = await asyncio.to_thread(read_page, fetched)
    digest = sha256(fetched.content).hexdigest()
    name = (page.title or fetched.url)[:120]
    source = Source(
        id="", name=name, sha256=digest, kind="web", url=fetched.url, private=True, passages=page.passages
    )
    return Found(sources=[source])


def _headers(written: object) -> dict[str, str]:
    """An object, or a list of objects as tama's skills write it."""
    parts: list[Any] = written if isinstance(written, list) else [written or {}]
    if not all(isinstance(part, dict) for part in parts):
        raise SourceError('Write the headers as an object, such as {"Accept": "application/json"}.')
    return {str(name).lower(): str(value) for part in parts for name, value in part.items()}
