"""The speaker for every model API."""

import asyncio
import importlib
import sys
import threading
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from rebut.core.errors import SpeakerError
from rebut.core.speaker import OnProgress, OnText, Profile, Reply, Request, Speaker
from rebut.core.types import Agent
from rebut.speakers.api.caps import LONGEST_REPLY, OPENROUTER_REPLY
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.api.locality import is_local
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS

if TYPE_CHECKING:
    from rebut.speakers.api.client import Client

# Two threads that import one package with cycles in it can each be handed a half-made module.
_importing = threading.Lock()


class ApiSpeaker(Speaker):
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._provider = PROVIDERS[agent.provider]
        self._model = agent.model or self._provider.default_model
        if self._model and agent.provider == "google":
            self._model = self._model.removeprefix("models/")
        self._client: Client | None = None
        self._connecting = asyncio.Lock()
        self._will_speak = False

    def preload(self) -> None:
        self._will_speak = True

    async def check(self) -> Profile:
        agent = self._agent
        endpoint = Endpoint.of(agent)
        if agent.provider == "openrouter" and "/" not in (self._model or ""):
            fix = f"Put its maker first, as in openrouter:{self._provider.default_model}."
            raise SpeakerError("unknown_model", f"OpenRouter has no model '{self._model}'.", fix)
        await asyncio.to_thread(_import, "catalog", "probe")
        from rebut.speakers.api.catalog import find_listing
        from rebut.speakers.api.probe import served_models

        if self._will_speak:  # only now, since the check's own imports would have had to wait
            _import_client(agent.provider)
        listing = find_listing(endpoint, self._model)
        window_known = bool(agent.context_tokens or (listing and listing.context_tokens))
        served = await served_models(endpoint, self._model, window_known=window_known)
        if self._model is None:
            self._model = _only_model(endpoint, list(served))
            listing = find_listing(endpoint, self._model)
        window = agent.context_tokens or served.get(self._model) or (listing and listing.context_tokens)
        assumed = self._provider.context_tokens
        notice = (
            f"The context window of {self._model} is not known, so {assumed:,} tokens are assumed. "
            "Set the agent's context_tokens to change that."
        )
        return Profile(
            model=self._model,
            recipient=f"{endpoint.host} on this machine" if endpoint.is_loopback else endpoint.host,
            context_tokens=window or assumed,
            longest_reply=OPENROUTER_REPLY if agent.provider == "openrouter" else LONGEST_REPLY,
            price=listing.price if listing else None,
            price_list=listing if listing and listing.price else None,
            caches=agent.provider != COMPATIBLE,
            remote_api=not is_local(agent),
            notices=() if window else (notice,),
        )

    async def prepare(self, on_progress: OnProgress) -> None:
        await self._connected()

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        client = await self._connected()
        return await client.reply(request, on_text)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    async def _connected(self) -> "Client":
        async with self._connecting:
            if self._client is None:
                assert self._model is not None  # the check has found it
                self._client = await asyncio.to_thread(_connect, self._agent, self._model)
            return self._client


@cache
def _import(*modules: str) -> None:
    with _importing:
        for module in modules:
            importlib.import_module(f"{__package__}.{module}")


@cache
def _import_client(provider: str) -> None:
    """It takes seconds, which pass while the server is asked for its models and the documents are read."""

    def load() -> None:
        with _importing, suppress(Exception):  # `_connect` will meet the same fault, and report it
            importlib.import_module(f"{__package__}.client")
            sdk = provider if provider in ("anthropic", "google") else "openai"
            importlib.import_module(f"pydantic_ai.models.{sdk}")

    thread = threading.Thread(target=load)

    class StopAtExit:
        """Or a refused run would linger until the import is done. A daemon thread could crash in native code."""

        def find_spec(self, *_: object, **__: object) -> None:
            if threading.current_thread() is thread and not threading.main_thread().is_alive():
                raise SystemExit

    sys.meta_path = [StopAtExit(), *sys.meta_path]
    thread.start()


def _connect(agent: Agent, model: str) -> "Client":
    endpoint = Endpoint.of(agent)
    with _importing:
        from rebut.speakers.api.client import Client

        return Client(agent, endpoint, model)


def _only_model(endpoint: Endpoint, served: list[str]) -> str:
    if len(served) == 1:
        return served[0]
    choice = f" {endpoint.host} has: {endpoint.quote(', '.join(served))}." if served else ""
    raise SpeakerError("unknown_model", "No model is named.", f"Write {endpoint.provider}:MODEL.{choice}")
