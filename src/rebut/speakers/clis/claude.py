"""Claude Code, in print mode."""

import json
import os
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from urllib.parse import urlsplit

from rebut.core.prompt import Prompt
from rebut.core.types import Agent, Usage
from rebut.speakers.clis.base import SYSTEM_PROMPT, Access, Call, CliSpeaker, as_message
from rebut.speakers.clis.events import CallState, Event, parse_object, read_object, text_of
from rebut.speakers.clis.faults import CUT, FILTERED, UNKNOWN_FLAG, Fault, not_logged_in
from rebut.speakers.clis.prices import find_prices
from rebut.system.http import is_loopback

_ONLY_TALK = (
    *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
    *("--safe-mode", "--tools=", "--strict-mcp-config", "--disable-slash-commands"),
    *("--permission-mode", "dontAsk", "--input-format", "stream-json"),
)
_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path pulls in that file
    "CLAUDE_CODE_MAX_RETRIES": "1",  # rebut retries too; this one renews a login that has lapsed
}
# Its own cache marks end at nothing that a later turn repeats, and a request may hold only four.
_NO_MARKS = "DISABLE_PROMPT_CACHING"
_KEY, _TOKEN = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"
_MOST_MESSAGES = 4  # it answers each call to a missing tool with another request


class ClaudeSpeaker(CliSpeaker):
    takes = ("max_tokens",)
    framed = True
    caches = True
    added_tokens = 500

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self._marks = True
        self._folder: Path | None = None
        self._cleanup = ExitStack()

    def working_folder(self) -> AbstractContextManager[Path]:
        """One for all calls: older models are told its path ahead of the prompt, where a change voids the cache."""
        if not (self._folder and self._folder.is_dir()):
            self._folder = self._cleanup.enter_context(super().working_folder())
            # In a file, because the user's own settings would win over a variable.
            (self._folder.parent / "settings.json").write_bytes(
                json.dumps({"env": {_NO_MARKS: "1"}}).encode()
            )
        return nullcontext(self._folder)

    async def close(self) -> None:
        self._cleanup.close()

    async def access(self) -> Access:
        home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        settings = read_object(home / "settings.json")
        self.key_settings = str(settings.get("apiKeyHelper") or "")
        stored = settings.get("env") or {}
        variables = os.environ | stored  # as claude sees them
        self._marks = str(variables.get(_NO_MARKS)).lower() not in ("1", "true", "yes", "on")
        address = variables.get("ANTHROPIC_BASE_URL", "")
        gateway_keys = _gateway_keys(address)
        if "ANTHROPIC_BASE_URL" in stored and (variables.get(_TOKEN) or self.key_settings):
            gateway_keys = gateway_keys[
                :1
            ]  # it has a token of its own, and claude would send the key as well
        keys = [name for name in (_KEY, _TOKEN) if name not in gateway_keys]
        without_keys = dict.fromkeys(keys)
        status = parse_object((await self.ask("auth", "status", environment=without_keys)).stdout)
        in_use = gateway_keys if status.get("loggedIn") else gateway_keys + keys
        key = next((name for name in in_use if variables.get(name)), None)
        if status.get("loggedIn") is False and not key:
            raise not_logged_in(self.cli)
        environment = without_keys if status.get("loggedIn") else {}
        subscription = not key and _is_subscription(status)
        model, window = await self._model_and_window(environment)
        cloud = status.get("apiProvider", "firstParty")
        return Access(
            vendor="Anthropic" if cloud == "firstParty" else cloud,
            address=address,
            subscription=subscription,
            key=key,
            environment=environment,
            secrets=tuple(str(stored[name]) for name in (_KEY, _TOKEN) if stored.get(name)),
            model=model,
            context_tokens=window,
            listing=None if subscription else await find_prices("anthropic", model),
        )

    async def _model_and_window(self, environment: dict[str, None]) -> tuple[str | None, int | None]:
        """Both depend on the plan and the user's settings. With no message, no model is called."""
        question = {"subtype": "get_context_usage", "detail": "summary"}
        answered = await self.ask(
            *_ONLY_TALK,
            *self.model_flag,
            environment=environment,
            stdin=json.dumps({"type": "control_request", "request_id": "1", "request": question}) + "\n",
        )
        if answered.code and UNKNOWN_FLAG.search(answered.stderr):
            raise self.failure(Fault(answered.stderr))
        for event in map(parse_object, answered.stdout.split("\n")):
            match event:
                case {"response": {"response": {"model": str(model), "maxTokens": int(window)}}}:
                    return model, window
        return None, None

    def call(self, folder: Path) -> Call:
        limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(self.agent.max_tokens)} if self.agent.max_tokens else {}
        own = ("--system-prompt", SYSTEM_PROMPT, "--settings", str(folder.parent / "settings.json"))
        return Call([*_ONLY_TALK, *self.model_flag, "--include-partial-messages", *own], _ENVIRONMENT | limit)

    def message(self, prompt: Prompt) -> str:
        mark = {"cache_control": {"type": "ephemeral"}} if self._marks else {}
        content = [
            {"type": "text", "text": as_message(text), **(mark if marked else {})}
            for text, marked in prompt.blocks()
        ]
        message = {"type": "user", "message": {"role": "user", "content": content}}
        return json.dumps(message) + "\n"

    def take_event(self, event: Event, state: CallState) -> None:
        match event:
            case {"type": "stream_event", "event": {"delta": {"text": str(text)}}}:
                state.show(text)
            case {"type": "stream_event", "event": {"delta": {"stop_reason": "max_tokens"}}}:
                # It would ask for the rest, and give only that as its result.
                raise self.failure(CUT)
            case {"type": "stream_event", "event": {"delta": {"stop_reason": "refusal"}}}:
                raise self.failure(FILTERED)
            case {"type": "stream_event", "event": {"type": "message_start"}}:
                state.begin()
                state.steps += 1
                if state.steps > _MOST_MESSAGES:
                    raise self.failure(Fault("it kept starting again", kind="incomplete"))
            case {"type": "assistant", "message": {"model": str(model)}}:
                state.model = model
            case {"type": "result"}:
                state.usage = _usage(event)
                state.text = text_of(event, "result")
                state.succeeded = not event.get("is_error") and event.get("subtype", "success") == "success"
                if not state.succeeded:
                    words = state.text or " ".join(event.get("errors") or [event.get("subtype", "")])
                    state.fault = Fault(words, event.get("api_error_status"))


def _gateway_keys(address: str) -> list[str]:
    """The variables whose key is a gateway's. The login must not be sent there in its place."""
    host = urlsplit(address).hostname
    if not host:
        return []
    return [_TOKEN] if host == "api.anthropic.com" or is_loopback(host) else [_TOKEN, _KEY]


def _is_subscription(status: Event) -> bool:
    method = status.get("authMethod")
    token = method == "oauth_token" and bool(os.environ.get("CLAUDE_CODE_OAUTH_TOKEN"))
    return (method == "claude.ai" or token) and not status.get("apiKeySource")


def _usage(result: Event) -> Usage:
    used = result.get("usage") or {}
    cached = used.get("cache_read_input_tokens") or 0
    read = used.get("input_tokens")
    return Usage(
        input_tokens=None if read is None else read + cached + (used.get("cache_creation_input_tokens") or 0),
        cached_tokens=None if read is None else cached,
        output_tokens=used.get("output_tokens"),
        cost_usd=result.get("total_cost_usd"),
    )
