"""Codex, through `codex exec`. It prints a reply only once it is whole."""

import asyncio
import glob
import json
import os
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rebut.core.types import Usage
from rebut.speakers.clis.base import Access, Call, CliSpeaker
from rebut.speakers.clis.events import CallState, Event, parse_object
from rebut.speakers.clis.faults import Fault, not_logged_in
from rebut.speakers.clis.prices import find_prices

if TYPE_CHECKING:
    from rebut.speakers.api.catalog import Listing

_ONLY_TALK = (
    *("exec", "--json", "--color", "never", "--sandbox", "read-only"),
    *("--skip-git-repo-check", "--ephemeral", "--ignore-rules"),
)
_SETTINGS = (
    *("approval_policy=never", "web_search=disabled", "project_doc_max_bytes=0", "agents.enabled=false"),
    *("notify=[]", "developer_instructions=''", "tools.experimental_request_user_input.enabled=false"),
    *("include_environment_context=false", "include_permissions_instructions=false"),
    *("skills.include_instructions=false", "skills.bundled.enabled=false"),
)
_FEATURES_OFF = (
    *("shell_tool", "shell_snapshot", "view_image", "image_generation", "browser_use", "computer_use"),
    *("code_mode", "js_repl", "multi_agent", "apps", "plugins", "hooks", "memories", "goals"),
    *("sleep_tool", "tool_suggest", "incremental_tools", "daemon_auto_start", "unbounded_connection_retries"),
)
# No setting turns these tools off: they come with a model's entry in the catalog.
_NO_TOOLS: Event = {"apply_patch_tool_type": None, "tool_mode": None, "experimental_supported_tools": []}
_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")


class CodexSpeaker(CliSpeaker):
    added_tokens = 6000
    _switches: list[str]
    _models: list[Event]
    _listing: "Listing | None" = None

    async def access(self) -> Access:
        home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
        config = _read_config(home / "config.toml")
        name = config.get("model_provider", "openai")
        provider = config.get("model_providers", {}).get(name, {})
        self.key_settings = str(provider)
        without_keys = dict.fromkeys(_KEYS)
        login, features, servers, catalog = await asyncio.gather(
            self.ask("login", "status", environment=without_keys),
            self.ask("features", "list"),
            self.ask("mcp", "list", "--json"),
            self.ask("debug", "models", environment=without_keys),
        )
        for needed in (features, servers):  # without these, its tools could not be turned off
            if needed.code:
                raise self.failure(Fault(needed.stderr, kind="rejected"))
        self._switches = _switches(features.stdout, servers.stdout, home)
        self._models = [entry | _NO_TOOLS for entry in parse_object(catalog.stdout).get("models", [])]
        named = self.agent.model or config.get("model")
        entry = self._entry(named)
        model = named or entry.get("slug")

        address = provider.get("base_url") or config.get("openai_base_url")
        environment: dict[str, str | None] = {}
        key, subscription = None, False
        if name != "openai" and not provider.get("requires_openai_auth"):
            key = provider.get("env_key")
        elif login.code == 0:
            environment, subscription = {**without_keys}, "ChatGPT" in login.stdout + login.stderr
        elif key := next(filter(os.environ.get, _KEYS), None):
            environment = {"CODEX_API_KEY": os.environ[key]}  # the only one that it reads
            if not address and (address := os.environ.get("OPENAI_BASE_URL")):  # where that key belongs
                self._switches += ["-c", f"openai_base_url={_toml(address)}"]
        else:
            raise not_logged_in(self.cli)
        self._listing = await find_prices("openai", model) if name == "openai" and not subscription else None
        window = entry.get("context_window", 0) * entry.get("effective_context_window_percent", 100) // 100
        own = [path for path in (home / "AGENTS.override.md", home / "AGENTS.md") if path.is_file()]
        return Access(
            vendor="OpenAI" if name == "openai" else name,
            address=address,
            subscription=subscription,
            key=key,
            environment=environment,
            model=model,
            context_tokens=config.get("model_context_window") or window,
            listing=self._listing,
            notices=tuple(f"codex adds {path} to every prompt." for path in own[:1] if path.stat().st_size),
        )

    def _entry(self, model: str | None) -> Event:
        """What the catalog says of a model, or of the default one."""
        ranked = sorted(self._models, key=lambda entry: entry.get("priority", 0))
        wanted, value = ("slug", model) if model else ("visibility", "list")
        return next((entry for entry in ranked if entry.get(wanted) == value), {})

    def call(self, folder: Path) -> Call:
        arguments = [*_ONLY_TALK, *self._switches]
        if self._models:
            catalog = folder.parent / "models.json"
            catalog.write_text(json.dumps({"models": self._models}), encoding="utf-8")
            arguments += ["-c", f"model_catalog_json={_toml(str(catalog))}"]
        return Call([*arguments, *self.model_flag, "-"])

    def take_event(self, event: Event, state: CallState) -> None:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                state.show(f"\n\n{text}" if state.text else text)
                state.text = text
            case {"type": "error", "message": str(words)}:  # it may yet recover
                state.fault = Fault(words)
            case {"type": "turn.failed"}:
                state.fault = Fault(event["error"]["message"])
            case {"type": "turn.completed"}:
                state.succeeded, state.fault, state.usage = True, None, self._usage(event.get("usage") or {})

    def _usage(self, used: Event) -> Usage:
        read, cached, written = map(used.get, ("input_tokens", "cached_input_tokens", "output_tokens"))
        cost = None
        if self._listing and read is not None and written is not None:
            cost = self._listing.cost(read, cached or 0, used.get("cache_write_input_tokens", 0), written)
        return Usage(input_tokens=read, cached_tokens=cached, output_tokens=written, cost_usd=cost)


def _switches(features: str, servers: str, home: Path) -> list[str]:
    """Turn off all that this copy has. It refuses a feature that it does not know."""
    known = {line.split()[0] for line in features.splitlines() if line.strip() and " removed " not in line}
    listed = json.loads(servers)  # an unreadable list must not pass for an empty one
    off = ",".join(f"{_toml(server['name'])}={{enabled=false}}" for server in listed)
    # A $name in a document would pull in the skill of that name.
    skills = ",".join(
        f"{{path={_toml(path)},enabled=false}}"
        for root in (home / "skills", Path.home() / ".agents/skills", Path("/etc/codex/skills"))
        for path in glob.glob(f"{glob.escape(str(root))}/**/SKILL.md", recursive=True)  # noqa: PTH207 (follows links)
    )
    settings = (*_SETTINGS, f"mcp_servers={{{off}}}", f"skills.config=[{skills}]")
    return [
        *(part for setting in settings for part in ("-c", setting)),
        *(part for name in _FEATURES_OFF if name in known for part in ("--disable", name)),
    ]


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):  # codex itself reports a broken file
        return {}
