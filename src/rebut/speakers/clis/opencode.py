"""OpenCode, through `opencode run`. It prints a reply only once it is whole."""

import json
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from rebut.core.types import Usage
from rebut.speakers.clis.base import SYSTEM_PROMPT, Access, Call, CliSpeaker
from rebut.speakers.clis.events import CallState, Event, parse_object, read_object
from rebut.speakers.clis.faults import CUT, FILTERED, Fault, kind_of

_AGENT = "rebut-debater"
_ONLY_TALK = (
    *("run", "--format", "json", "--pure", "--title", "rebut", "--agent", _AGENT),
    *("--print-logs", "--log-level", "ERROR"),
)
_OFF = ("PROJECT_CONFIG", "CLAUDE_CODE", "AUTOUPDATE", "AUTOCOMPACT", "MODELS_FETCH", "LSP_DOWNLOAD")
_QUIET = {
    **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFF},
    "OPENCODE_DB": ":memory:",
    "OPENCODE_PERMISSION": None,
}
_MAX_STEPS = 2  # a model that asks for a tool is refused, and may then answer
_SHELL = None if sys.platform == "win32" else "/bin/sh"
_LOGGED_ERROR = re.compile(r'^timestamp=\S+ level=ERROR .*?\berror(?:\.error)?="((?:[^"\\]|\\[^n])*)')


class OpencodeSpeaker(CliSpeaker):
    _config: Event
    _model: str | None

    async def access(self) -> Access:
        shown = await self.ask("debug", "config", "--pure", environment=_QUIET)
        if not (config := parse_object(shown.stdout)):  # without it, MCP servers could not be turned off
            raise self.failure(Fault(shown.stderr, kind="rejected"))
        self._model = self.agent.model or config.get("model")
        self._config = _only_talking(config)
        logins = _logins()
        provider = (self._model or "").partition("/")[0]
        if logins and not provider and "enabled_providers" not in config:
            # Its own choice of model could otherwise fall on any key in the environment.
            self._config["enabled_providers"] = [*logins, *config.get("provider", {})]
        paying = [provider] if provider else logins
        key = _key_of(provider)
        return Access(
            vendor=provider or " or ".join(logins) or "its default provider",
            address=config.get("provider", {}).get(provider, {}).get("options", {}).get("baseURL"),
            subscription=bool(paying) and all(logins.get(name, {}).get("type") == "oauth" for name in paying),
            key=key if provider not in logins and os.environ.get(key) else None,
            environment={**_QUIET, **dict.fromkeys(map(_key_of, logins))},
            model=self._model,
        )

    def call(self, folder: Path) -> Call:
        environment = {
            "OPENCODE_CONFIG_CONTENT": json.dumps(self._config),
            # Here it looks for the user's AGENTS.md, and would install its plugin library.
            "OPENCODE_CONFIG_DIR": os.environ.get("OPENCODE_CONFIG_DIR") or str(folder.parent / "config"),
            "npm_config_offline": "true",
        }
        return Call([*_ONLY_TALK, "--dir", str(folder), *self.model_flag], environment)

    def take_event(self, event: Event, state: CallState) -> None:
        match event:
            case {"type": "step_start"}:
                state.text, state.steps = "", state.steps + 1
                if state.steps > _MAX_STEPS:
                    raise self.failure(Fault("it kept starting again", kind="incomplete"), state.usage)
            case {"type": "text", "part": {"text": str(text)}}:
                state.text += text
                state.show(text)
            case {"type": "step_finish", "part": step}:
                self._finish_step(step, state)
            case {"type": "error", "error": {"name": "ProviderAuthError", "data": data}}:
                state.fault = Fault(data.get("message", ""), kind="auth")
            case {"type": "error", "error": {"name": str(name), "data": data}}:
                if name != "UnknownError" or not state.fault:  # of that one, the log says more
                    state.fault = Fault(data.get("message") or name, data.get("statusCode"))
            case {"type": "logged_error", "words": str(words)}:
                fault = Fault(words, kind="quota" if "exceeded your current quota" in words else None)
                # It would wait out these for hours. A repeat means that it retries, which is the floor's job.
                if kind_of(fault) in ("quota", "rate_limit", "unknown_model") or fault == state.fault:
                    raise self.failure(fault, state.usage)
                if not state.succeeded:
                    state.fault = state.fault or fault

    def _finish_step(self, step: Event, state: CallState) -> None:
        tokens, cache = step["tokens"], step["tokens"]["cache"]
        used = Usage(
            input_tokens=tokens["input"] + cache["read"] + cache["write"],
            cached_tokens=cache["read"],
            output_tokens=tokens["output"] + tokens["reasoning"],
            cost_usd=step.get("cost") or None,  # zero is also how it writes an unknown price
        )
        if used.input_tokens:
            state.usage = Usage.total([state.usage, used]) if state.usage else used
        if step["reason"] == "stop":
            state.succeeded, state.fault, state.model = True, None, self._model
        elif step["reason"] == "content-filter":
            raise self.failure(FILTERED, state.usage)
        elif step["reason"] == "length":
            raise self.failure(CUT, state.usage)
        elif step["reason"] != "tool-calls":  # it would ask again for ever
            words = f"its last step ended with the reason '{step['reason']}'"
            raise self.failure(Fault(words, kind="incomplete"), state.usage)

    def command(self, arguments: Sequence[str]) -> list[str]:
        """While it retries, only its log says why. A shell joins that log to its events."""
        command = super().command(arguments)
        return (
            [_SHELL, "-c", 'exec "$0" "$@" 2>&1', *command]
            if _SHELL and "--print-logs" in arguments
            else command
        )

    def parse_line(self, line: str) -> Event:
        logged = _LOGGED_ERROR.match(line)
        return {"type": "logged_error", "words": logged[1]} if logged else parse_object(line)


def _only_talking(config: Event) -> Event:
    denied = {"*": "deny"}
    return {
        **parse_object(os.environ.get("OPENCODE_CONFIG_CONTENT", "")),
        "share": "disabled",
        "snapshot": False,
        "permission": denied,
        "mcp": {name: {"enabled": False} for name in config.get("mcp", {})},
        "agent": {_AGENT: {"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": denied}},
    }


def _logins() -> Event:
    """What `opencode auth login` has stored, by provider."""
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return read_object(data / "opencode/auth.json")


def _key_of(provider: str) -> str:
    return f"{provider.upper().replace('-', '_')}_API_KEY"
