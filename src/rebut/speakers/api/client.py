"""One streamed call through pydantic-ai."""

import copy
import json
import re
from dataclasses import replace
from typing import Any, cast

from pydantic_ai import exceptions as errors
from pydantic_ai import messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from rebut.core.errors import FailureKind, SpeakerError
from rebut.core.prompt import Prompt
from rebut.core.speaker import OnText, Reply, Request
from rebut.core.types import Agent
from rebut.speakers.api import caching
from rebut.speakers.api.caps import OPENROUTER_REPLY, lower_cap
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.api.outcome import failure_of, reply_of, usage_of
from rebut.speakers.api.sdks import open_model
from rebut.speakers.api.transport import hanging_up, http_client
from rebut.speakers.limits import capped
from rebut.system.http import error_message


class _SchemaRefused(Exception):
    """The request may succeed without its schema. Nothing was generated, so nothing was paid."""


class _CapRefused(Exception):
    """The request may succeed with a lower cap. Nothing was paid."""

    def __init__(self, lower: int) -> None:
        self.lower = lower


class Client:
    def __init__(self, agent: Agent, endpoint: Endpoint, model: str) -> None:
        self._agent, self._endpoint, self._name = agent, endpoint, model
        self._refused_schemas: set[str] = set()
        self._default_cap = OPENROUTER_REPLY if endpoint.provider == "openrouter" else None
        self._models_cap: int | None = None  # known once the server has refused a higher one
        self._http = http_client(endpoint, agent.timeout)
        self._model = open_model(endpoint, model, self._http)

    async def close(self) -> None:
        await self._http.aclose()

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        schema = json.dumps(request.binding_schema, sort_keys=True)
        output = None if schema in self._refused_schemas else self._native_output(request.binding_schema)
        if output and caching.schema_voids_cache(self._endpoint.provider, self._name):
            if request.prompt.worth_caching:
                output = None  # the prompt shows the schema too, and a reply that breaks it is repaired
            else:
                request = replace(request, prompt=replace(request.prompt, once=True))
        cap = request.max_tokens or self._agent.max_tokens or self._default_cap
        schema_refused = False
        while True:
            cap = cap and min(cap, self._models_cap or cap)
            try:
                reply = await self._call(request, output, cap, on_text)
            except _SchemaRefused:
                output, schema_refused = None, True
            except _CapRefused as refusal:
                cap = refusal.lower
            else:
                if schema_refused:
                    self._refused_schemas.add(schema)
                return reply

    def _native_output(self, schema: dict[str, Any] | None) -> OutputObjectDefinition | None:
        if schema is None or not self._model.profile.get("supports_json_schema_output"):
            return None
        strict = not _has_free_keys(schema)
        if not strict and self._endpoint.provider == "anthropic":  # it has no lenient mode
            return None
        return OutputObjectDefinition(copy.deepcopy(schema), name="reply", strict=strict)

    async def _call(
        self, request: Request, output: OutputObjectDefinition | None, cap: int | None, on_text: OnText
    ) -> Reply:
        stream: StreamedResponse | None = None
        listener_error: Exception | None = None
        endpoint, name = self._endpoint, self._name
        on_text = capped(on_text, endpoint.host)
        try:
            async with (
                hanging_up(),
                model_request_stream(
                    self._model,
                    [messages.ModelRequest([messages.UserPromptPart(self._content(request.prompt))])],
                    model_settings=self._settings(request.prompt, cap),
                    model_request_parameters=ModelRequestParameters(
                        output_mode="native" if output else "text", output_object=output
                    ),
                    instrument=False,
                ) as stream,
            ):
                async for event in stream:
                    try:
                        request.on_begin()
                        if text := _new_text(event):
                            on_text(text)
                    except Exception as error:  # not the server's fault, so not to be reported as such
                        listener_error = error
                        break
        except Exception as error:  # on malformed data the SDKs raise anything, down to AttributeError
            failure = failure_of(endpoint, name, error, started=stream is not None)
            may_lower = not self._agent.max_tokens and stream is None  # the user's own cap is kept
            words = error_message(getattr(error, "body", ""))
            if cap and may_lower and (lower := lower_cap(cap, failure, words)):
                if failure.kind == "rejected":  # the other kinds depend on the prompt, or on the credit
                    self._models_cap = lower
                raise _CapRefused(lower) from None
            if output and stream is None and _may_be_about_schema(error, failure.kind):
                raise _SchemaRefused from None
            failure.usage = usage_of(endpoint, name, stream.get()) if stream else None
            raise failure from None
        if listener_error:
            raise listener_error
        response = stream.get()
        if (response.provider_details or {}).get("finish_reason") == "schema_enforcement_failed":
            # It was billed, so it is a failed attempt. The next goes without the schema.
            self._refused_schemas.add(json.dumps(request.binding_schema, sort_keys=True))
            cause = "The model's reply did not match the schema that it was held to."
            raise SpeakerError("incomplete", cause, usage=usage_of(endpoint, name, response))
        return reply_of(endpoint, name, response, cap)

    def _content(self, prompt: Prompt) -> str | list[messages.UserContent]:
        blocks = caching.marked_blocks(prompt, self._endpoint.provider, self._name)
        if len(blocks) == 1 and not blocks[0].marked:
            return blocks[0].text
        content: list[messages.UserContent] = []
        for text, marked in blocks:
            content += [text, messages.CachePoint()] if marked else [text]
        return content

    def _settings(self, prompt: Prompt, cap: int | None) -> ModelSettings:
        given = {"max_tokens": cap, "temperature": self._agent.temperature}
        settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        breakpoints = bool(self._model.profile.get("openai_supports_prompt_cache_breakpoints"))
        settings |= caching.cache_settings(prompt, self._endpoint.provider, takes_breakpoints=breakpoints)
        if self._endpoint.provider == "openai":
            settings["openai_store"] = False  # by default OpenAI keeps each response, documents included
        tunable = not self._model.profile.get("anthropic_disallows_sampling_settings")
        if self._endpoint.provider == "anthropic" and "temperature" in settings and tunable:
            settings["extra_headers"] = {"anthropic-version": "2023-06-01"}  # later ones take no temperature
        return cast(ModelSettings, settings)


def _new_text(event: messages.ModelResponseStreamEvent) -> str:
    if isinstance(event, messages.PartStartEvent) and isinstance(event.part, messages.TextPart):
        return event.part.content
    if isinstance(event, messages.PartDeltaEvent) and isinstance(event.delta, messages.TextPartDelta):
        return event.delta.content_delta
    return ""


def _may_be_about_schema(error: Exception, kind: FailureKind) -> bool:
    """Many servers refuse a schema with no reason given, and some with a 500."""
    if not isinstance(error, errors.ModelAPIError):
        return isinstance(error, errors.UserError | ValueError | RecursionError)  # in translating it
    names_it = re.search(r"(?i)schema|response_format|grammar", str(error.body))
    bad_request = getattr(error, "status_code", None) in (400, 422)
    return kind in ("rejected", "unavailable") and (bad_request or bool(names_it))


def _has_free_keys(schema: object) -> bool:
    """Whether some object takes keys of the model's choosing. Strict modes would force it to be empty."""
    if isinstance(schema, list):
        return any(_has_free_keys(item) for item in schema)
    if not isinstance(schema, dict):
        return False
    if schema.get("type") == "object" and schema.get("additionalProperties", "properties" not in schema):
        return True
    return any(_has_free_keys(value) for value in schema.values())
