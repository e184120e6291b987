"""Mistral Vibe, in a home of its own that has the user's models and nothing that can act."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

import tomlkit

from rebut.core.errors import FailureKind
from rebut.core.prompt import Prompt
from rebut.core.types import Usage
from rebut.speakers.clis.base import SYSTEM_PROMPT, Access, Call, CliSpeaker
from rebut.speakers.clis.events import CallState, Event, parse_object, read_object
from rebut.speakers.clis.faults import CUT, FILTERED, Fault
from rebut.speakers.clis.keys import read_dotenv
from rebut.speakers.clis.mentions import defused
from rebut.speakers.process import Finished

_ONLY_TALK = ("--output", "streaming", "--agent", "ask", "--disabled-tools", "*", "--max-turns", "3")
_KEPT = (
    "active_model",
    "models",
    "providers",
    "console_base_url",
    "vibe_base_url",
    "enable_system_trust_store",
)
_OFF = (
    *("enable_telemetry", "enable_update_checks", "enable_auto_update", "enable_notifications"),
    *("enable_mcp", "enable_connectors", "enable_subagents", "enable_background_processes"),
    *("include_project_context", "include_prompt_detail", "include_commit_signature"),
)
_SETTINGS = {
    **dict.fromkeys(_OFF, False),
    "system_prompt_id": "rebut",
    "disabled_skills": ["*"],
    "api_retry_max_elapsed_time": 0,
    "experiments": {"enable": False},
    "session_logging": {"generate_titles": False},
}
_KEY = "MISTRAL_API_KEY"
_SHORTEST_KEY = 16
_OUTCOMES: dict[str, FailureKind] = {
    "length": "cut",
    "turn_limit": "incomplete",
    "refusal": "rejected",
}


class VibeSpeaker(CliSpeaker):
    _config: Event
    _provider: str

    async def access(self) -> Access:
        home = Path(os.environ.get("VIBE_HOME") or Path.home() / ".vibe").expanduser()
        own: Event = {}
        with suppress(OSError):  # a broken file must not turn the user's own provider into Mistral
            own = tomllib.loads((home / "config.toml").read_text(encoding="utf-8"))
        stored = read_dotenv(home / ".env")  # what `vibe --setup` saved wins over the environment
        self.key_settings = str(own.get("providers", ""))
        self._config = {name: own[name] for name in _KEPT if name in own} | _SETTINGS
        models = own.get("models", [])
        if isinstance(models, dict):
            models = [{"alias": alias, **entry} for alias, entry in models.items()]
        model = self.agent.model or own.get("active_model") or None
        entry: Event = next((one for one in models if one.get("alias", one.get("name")) == model), {})
        if self.agent.model and not entry:  # it would take its default model without a word
            self._config["models"] = [*models, {"name": model, "alias": model, "provider": "mistral"}]
        provider = self._provider = entry.get("provider", "mistral")
        addresses = {each.get("name"): each.get("api_base") for each in own.get("providers", [])}
        from_environment = provider == "mistral" and _KEY not in stored and os.environ.get(_KEY)
        return Access(
            vendor="Mistral" if provider == "mistral" else provider,
            address=addresses.get(provider),
            key=_KEY if from_environment else None,
            environment={**stored, **({"VIBE_ACTIVE_MODEL": model} if self.agent.model else {})},
            secrets=tuple(value for value in stored.values() if len(value) >= _SHORTEST_KEY),
            model=model,
        )

    def call(self, folder: Path) -> Call:
        home = folder.parent / "home"
        (home / "prompts").mkdir(parents=True)
        (home / "prompts/rebut.md").write_text(SYSTEM_PROMPT, encoding="utf-8")
        (home / "config.toml").write_text(tomlkit.dumps(self._config), encoding="utf-8")
        arguments = [*_ONLY_TALK, "--output-dir", str(folder.parent / "out"), "--prompt"]
        environment = {"VIBE_HOME": str(home), "VIBE_CWD": None}
        return Call(arguments, environment)

    def message(self, prompt: Prompt) -> str:
        return defused(super().message(prompt))

    def take_event(self, event: Event, state: CallState) -> None:
        match event:
            case {"type": "message", "role": "assistant", "outcome": {"type": "committed"}}:
                state.text = "".join(block.get("text", "") for block in event["content"])
                state.show(state.text)

    def take_files(self, finished: Finished, folder: Path, state: CallState) -> None:
        if not (export := read_object(folder.parent / "out/export.json")):
            return
        if (used := export.get("usage")) and used.get("input_tokens"):
            state.usage = Usage(
                input_tokens=used["input_tokens"],
                cached_tokens=used.get("cached_input_tokens"),
                output_tokens=used.get("output_tokens"),
                cost_usd=export.get("cost_usd") or None,  # zero is also how it writes an unknown price
            )
        state.model = (export.get("config") or {}).get("active_model") or None
        outcome = export.get("outcome", "")
        state.succeeded = outcome == "finished"
        if not state.succeeded:
            state.fault = _fault(outcome, export.get("error") or {})
        elif (reason := _finish_reason(folder.parent / "out/session/journal")) == "content_filter":
            state.fault = FILTERED
        elif reason == "other" and self._provider == "mistral":  # its name for Mistral's "model_length"
            state.fault = CUT


def _finish_reason(journal: Path) -> str | None:
    """Of the model's last answer. Its outcome is "finished" after any but "length"; only its journal says more."""
    reason = None
    for path in sorted(journal.glob("*.jsonl")):
        for record in map(parse_object, path.read_text(encoding="utf-8", errors="replace").split("\n")):
            match record:
                case {
                    "type": "action_result",
                    "payload": {"result": {"result": {"finish_reason": str(said)}}},
                }:
                    reason = said
    return reason


def _fault(outcome: str, error: Event) -> Fault:
    words = error.get("message") or outcome
    if re.match(r"Missing \w+ environment variable", words):
        return Fault(words, kind="auth")
    if "exceeded your current quota" in words:
        return Fault(words, kind="quota")
    if "without a finish reason" in words:
        return Fault(words, kind="incomplete")
    return Fault(words, kind=_OUTCOMES.get(outcome))
