"""Gemini CLI, in a home of its own that borrows the user's login and nothing that can act."""

import json
import os
import re
import shutil
from pathlib import Path

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Prompt
from rebut.core.types import Usage
from rebut.speakers.api.providers import NO_FREE_TIER, PROVIDERS, free_tier_advice
from rebut.speakers.clis.base import SYSTEM_PROMPT, Access, Call, CliSpeaker
from rebut.speakers.clis.events import CallState, Event
from rebut.speakers.clis.faults import CUT, FILTERED, Fault, not_logged_in
from rebut.speakers.clis.gemini_files import finish_reasons, log_settings, read_settings
from rebut.speakers.clis.keys import read_dotenv
from rebut.speakers.clis.mentions import escaped
from rebut.speakers.clis.prices import find_prices
from rebut.speakers.process import Finished

_ONLY_TALK = (
    "--output-format",
    "stream-json",
    "--extensions",
    "none",
    "--allowed-mcp-server-names",
    "__none__",
)
_SETTINGS = {
    "general": {"maxAttempts": 1, "enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "billing": {"overageStrategy": "never"},
    "tools": {"core": [], "useRipgrep": False},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False},
    "advanced": {"ignoreLocalEnv": True},
}
_DENY_ALL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
# It echoes the prompt, then exits without waiting for a full pipe to drain, which loses the reply.
_BLOCKING_STDOUT = "process.stdout._handle?.setBlocking?.(true);\n"
_LOGIN_FILES = ("oauth_creds.json", "gemini-credentials.json", "google_accounts.json", "installation_id")
_LOGIN, _KEY = "oauth-personal", "GEMINI_API_KEY"
_BY_KEY = "gemini-api-key"
_PROJECTS = ("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID")  # a Code Assist licence belongs to one
_NOT_SERVED = "Google no longer serves personal logins through 'gemini'."
_INELIGIBLE = re.compile(r"IneligibleTier|ineligibleTiers|no longer supported for Gemini Code Assist")
_NO_LOGIN_EXIT = 41
# Its own default, "auto", first sends each whole prompt to a router's model, and has no price for a cost limit.
_LOGIN_MODEL = "pro"
_KEY_MODEL = PROVIDERS["google"].free_model  # a new key has no billing
_MAX_TURNS = 3  # a model that asks for a tool is refused, and may then answer
_NO_MODEL = re.compile(r"models/\S+ is not found|entity was not found")
_LOG = "telemetry.log"
_BAD_ENDINGS = {"length": CUT, "content_filter": FILTERED}


class GeminiSpeaker(CliSpeaker):
    _settings: Event

    async def access(self) -> Access:
        own = read_settings(_home() / ".gemini/settings.json")
        auth = own.get("security", {}).get("auth", {})
        variables = _variables()
        method = auth.get("selectedType") or _default_method(variables)
        if not method:
            raise not_logged_in(self.cli)
        personal = method == _LOGIN and not any(map(variables.get, _PROJECTS))
        if personal:
            if not variables.get(_KEY):
                fix = f"Set {_KEY}, or seat antigravity, which takes that login."
                raise SpeakerError(
                    "auth", _NOT_SERVED, f"{fix} For a Code Assist licence, set {_PROJECTS[0]}."
                )
            method = _BY_KEY
        saved = own.get("model")  # an older settings file has the bare name
        saved = saved.get("name") if isinstance(saved, dict) else saved
        default = _LOGIN_MODEL if method == _LOGIN else _KEY_MODEL
        model = self.agent.model or variables.get("GEMINI_MODEL") or saved or default
        self._settings = {
            **_SETTINGS,
            "security": {"auth": {**auth, "selectedType": method}},
            "model": {"maxSessionTurns": _MAX_TURNS, "name": model},
            "modelConfigs": own.get("modelConfigs", {}),
        }
        if method == _LOGIN:
            without_keys = dict.fromkeys((_KEY, "GOOGLE_API_KEY"))
            return Access("Google", subscription=True, environment=without_keys, model=model)
        return Access(
            vendor="Google",
            address=variables.get(
                "GOOGLE_VERTEX_BASE_URL" if method == "vertex-ai" else "GOOGLE_GEMINI_BASE_URL"
            ),
            key=_KEY if method == _BY_KEY and variables.get(_KEY) else None,
            model=model,
            listing=await find_prices("google", model),
            notices=(f"{_NOT_SERVED} It uses {_KEY}; antigravity would use the login.",) if personal else (),
        )

    def failure(self, fault: Fault, usage: Usage | None = None) -> SpeakerError:
        if _INELIGIBLE.search(fault.words):
            fix = f"Seat antigravity, which takes that login, or set {_KEY} and unset {_PROJECTS[0]}."
            return SpeakerError("auth", _NOT_SERVED, fix)
        if re.search(NO_FREE_TIER, fault.words):
            if (model := self._settings["model"]["name"]) != _KEY_MODEL:
                return SpeakerError(
                    "quota", f"Google has no free tier for {model}.", free_tier_advice("gemini")
                )
            fault = Fault(fault.words, kind="quota")
        return super().failure(fault, usage)

    def call(self, folder: Path) -> Call:
        own = folder.parent / ".gemini"
        (own / "policies").mkdir(parents=True)
        (own / "policies/deny.toml").write_text(_DENY_ALL, encoding="utf-8")
        settings = self._settings | log_settings(folder.parent / _LOG)
        (own / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        (own / "system.md").write_text(SYSTEM_PROMPT, encoding="utf-8")
        for name in (".env", ".gemini/.env", *(f".gemini/{name}" for name in _LOGIN_FILES)):
            _borrow(_home() / name, folder.parent / name)
        (own / "blocking.cjs").write_text(_BLOCKING_STDOUT, encoding="utf-8")
        preload = json.dumps(str(own / "blocking.cjs"), ensure_ascii=False)
        environment = {
            "NODE_OPTIONS": f"{os.environ.get('NODE_OPTIONS', '')} --require {preload}",
            "GEMINI_CLI_HOME": str(folder.parent),
            "GEMINI_SYSTEM_MD": str(own / "system.md"),
            "GEMINI_SANDBOX": "false",
            **dict.fromkeys(("GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_NO_RELAUNCH", "NO_BROWSER"), "true"),
            **dict.fromkeys(("GEMINI_CLI_IDE_WORKSPACE_PATH", "GEMINI_WRITE_SYSTEM_MD")),
        }
        return Call([*_ONLY_TALK, *self.model_flag], environment)

    def message(self, prompt: Prompt) -> str:
        return escaped(super().message(prompt))

    def take_event(self, event: Event, state: CallState) -> None:
        match event:
            case {"type": "message", "role": "assistant", "content": str(text)}:
                state.text += text
                state.show(text)
            case {"type": "tool_use"}:
                state.text = ""
            case {"type": "error", "severity": "error", "message": str(words)}:
                state.fault = Fault(words)
            case {"type": "error", "message": str(words)} if words.startswith("Loop detected"):
                state.fault = Fault(words, kind="incomplete")  # only a warning, though it stops mid-reply
            case {"type": "result", "status": status}:  # it can exit 0 after an error
                _count(event.get("stats") or {}, state)
                state.succeeded = status == "success"
                if words := event.get("error", {}).get("message"):
                    state.fault = Fault(words, kind="unknown_model" if _NO_MODEL.search(words) else None)

    def take_files(self, finished: Finished, folder: Path, state: CallState) -> None:
        if finished.code == _NO_LOGIN_EXIT:
            state.fault = Fault(finished.stderr if _INELIGIBLE.search(finished.stderr) else "", kind="auth")
        elif state.fault and finished.code >= 400 % 256:  # it exits with the HTTP status, cut to a byte
            state.fault = Fault(state.fault.words, finished.code + 256, state.fault.kind)
        else:
            for reason in finish_reasons(folder.parent / _LOG):
                state.fault = _BAD_ENDINGS.get(reason, state.fault)


def _count(stats: Event, state: CallState) -> None:
    if not stats.get("total_tokens"):
        return
    read, cached = stats["input_tokens"], stats["cached"]
    written = stats["total_tokens"] - read  # its own count leaves out thinking
    state.usage = Usage(input_tokens=read, cached_tokens=cached, output_tokens=written)
    state.model = next(reversed(stats.get("models", {})), None)  # a router's model comes first


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())


def _variables() -> dict[str, str]:
    """As gemini sees them: it reads the first of these files, and the environment wins."""
    own = _home() / ".gemini/.env"
    return read_dotenv(own if own.is_file() else _home() / ".env") | dict(os.environ)


def _default_method(variables: dict[str, str]) -> str | None:
    """For a user who has chosen none."""
    if (_home() / ".gemini/oauth_creds.json").is_file() or variables.get("GOOGLE_GENAI_USE_GCA") == "true":
        return _LOGIN
    if variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    return _BY_KEY if variables.get(_KEY) else None


def _borrow(original: Path, link: Path) -> None:
    if original.is_file():
        try:
            link.symlink_to(original.resolve())  # so that a refreshed token is kept
        except OSError:  # Windows, without the right to link
            shutil.copy(original, link)
