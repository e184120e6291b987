"""Carries a palabre.config.json over to rebut's keys, and names what does not carry."""

import json
from pathlib import Path, PureWindowsPath
from typing import Any

from rebut.config.schema import AgentConfig, Defaults
from rebut.core.validation import Input, parse
from rebut.speakers.clis import CLIS
from rebut.speakers.command import PROMPT_AS_ARGUMENT
from rebut.system.errors import UsageError
from rebut.system.files import read_bytes
from rebut.system.text import decode

FILE_NAME = "palabre.config.json"
_DEFAULTS = {
    "interface": "interface",
    "mode": "mode",
    "agentA": "agent_a",
    "agentB": "agent_b",
    "askAgents": "ask_agents",
    "summaryAgent": "summary_agent",
    "askSummaryAgent": "ask_summary_agent",
    "turns": "turns",
}
_LANGUAGES = {"en": "English", "fr": "French"}

Table = dict[str, Any]


def convert(path: Path) -> tuple[Table, list[str]]:
    content = read_bytes(path)
    try:
        found = json.loads(decode(content))
    except (ValueError, RecursionError, UsageError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(found, dict) or not all(
        isinstance(found.get(key, {}), dict) for key in ("defaults", "agents")
    ):
        raise UsageError(
            f"{path} is not a Palabre config.", "It should be an object with defaults and agents."
        )
    left: list[str] = []
    given = found.pop("defaults", {})
    defaults = {ours: given.pop(theirs) for theirs, ours in _DEFAULTS.items() if theirs in given}
    language = found.pop("language", None)
    defaults["language"] = _LANGUAGES.get(str(language).strip().lower(), language)
    if (output_dir := found.pop("outputDir", None)) not in (".palabre", "."):
        defaults["output_dir"] = output_dir
    agents = {name: _agent(name, entry, left) for name, entry in found.pop("agents", {}).items()}
    left += [f"{key}: rebut has no such setting." for key in (*found, *(f"defaults.{key}" for key in given))]
    tables = {
        "defaults": _valid(Defaults, defaults, "defaults", left),
        "agents": {k: v for k, v in agents.items() if v},
    }
    return tables, left


def _agent(name: str, entry: object, left: list[str]) -> Table:
    where = f"agents.{name}"
    if not isinstance(entry, dict) or not (
        entry.get("type") == "ollama" or isinstance(entry.get("command"), str)
    ):
        left.append(f"{where}: it is neither a command nor Ollama.")
        return {}
    kind, model = entry.pop("type", "cli"), entry.pop("model", None)
    ours: Table = {"role": entry.pop("role", None)}
    if (milliseconds := entry.pop("timeoutMs", None)) is not None:
        try:
            ours["timeout"] = float(milliseconds) / 1000
        except (TypeError, ValueError, OverflowError):
            left.append(f"{where}.timeoutMs: it is not a number.")
    if kind == "ollama":
        ours |= {"model": _named("ollama", model), "base_url": entry.pop("baseUrl", None)}
        ours["temperature"] = entry.pop("temperature", None)
    elif built_in := _built_in(entry["command"]):
        ours["model"] = _named(built_in, model)
        if entry.get("args"):
            left.append(
                f"{where}.args: rebut starts {built_in} from PATH with its own flags, so that it only talks."
            )
        for handled in ("command", "args", "promptMode", "modelArg", "shell"):
            entry.pop(handled, None)
    else:
        ours |= {"command": _command(entry, model), "model": model}
        if kind == "cli-pty":
            left.append(f"{where}.type: it will run on pipes, with no terminal.")
    left += [f"{where}.{key}: rebut has no such setting." for key, value in entry.items() if value]
    return _valid(AgentConfig, ours, where, left)


def _named(provider: str, model: object) -> str:
    return f"{provider}:{model}" if model else provider


def _built_in(command: str) -> str | None:
    program = PureWindowsPath(command).stem.lower()  # reads both kinds of path
    return next((name for name, cli in CLIS.items() if program in (name, cli.program)), None)


def _command(entry: Table, model: object) -> list[object]:
    arguments = entry.pop("args", None) or []
    model_flag = entry.pop("modelArg", None) or "--model"
    wrapper = PROMPT_AS_ARGUMENT if entry.pop("promptMode", None) == "argument" else ()
    listed = arguments if isinstance(arguments, list) else [arguments]
    return [*wrapper, entry.pop("command"), *listed, *([model_flag, "{model}"] if model else [])]


def _valid(kind: type[Input], table: Table, where: str, left: list[str]) -> Table:
    kept: Table = {}
    for key, value in table.items():
        if value is None:
            continue
        try:
            parse(kind, {key: value}, where)
            kept[key] = value
        except UsageError as error:
            left.append(str(error))
    return kept
