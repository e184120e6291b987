"""Reads the user's config, and the folder's on top of it."""

import json
import os
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rebut.config.paths import user_config
from rebut.config.schema import UNASKED_USD, Config
from rebut.config.syntax import fault_in
from rebut.config.trust import require_trust
from rebut.core.validation import parse
from rebut.speakers import BUILT_IN
from rebut.system.errors import UsageError
from rebut.system.files import read_bytes
from rebut.system.text import Unreadable, decode

FOLDER_CONFIG = "rebut.toml"
_REACH = ("command", "base_url", "url", "api_key_env")


def load_config(folder: Path, named: Path | None = None, *, trust: bool = False) -> Config:
    """A `named` file takes the place of the folder's. The user chose it, so it needs no trust."""
    if named and not named.exists():
        raise UsageError(f"The config file {named} does not exist.", "Check the path given to --config.")
    user, path = read_config(user_config()), named or folder / FOLDER_CONFIG
    content = read_bytes(path) if path.exists() else b""
    local = parse_config(content, path)
    if not named:
        require_trust(path, content, _needing_trust(local, user, folder), granted=trust)
    return parse(Config, _merge(user.model_dump(exclude_unset=True), local.model_dump(exclude_unset=True)))


def read_config(path: Path) -> Config:
    return parse_config(read_bytes(path), path) if path.exists() else Config()


def only_in_folder(names: Iterable[str], folder: Path) -> list[str]:
    """Those of these agents that the folder's config defines, and that no other folder would know."""
    own = (
        read_config(folder / FOLDER_CONFIG).agents.keys()
        - read_config(user_config()).agents.keys()
        - set(BUILT_IN)
    )
    return [name for name in names if name.partition(":")[0] in own]


def parse_config(content: bytes, path: Path) -> Config:
    return parse(Config, _tables(text_in(content, path), path), str(path))


def text_in(content: bytes, path: Path) -> str:
    try:
        return decode(content)
    except Unreadable as error:
        raise UsageError(f"{path} is {error.cause}.", error.fix) from None


def _tables(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", fault_in(text, error)[1]) from None


def is_harmless(content: bytes, path: Path) -> bool:
    """Whether a folder's file with this content would need no trust."""
    return not _needing_trust(parse_config(content, path), read_config(user_config()), path.parent)


def _needing_trust(config: Config, user: Config, folder: Path) -> list[str]:
    """The settings that need trust: any that could change who receives the documents, or the cost limit."""
    harmless = ["turns", "language", "interface", "mode"]
    limit = UNASKED_USD if user.defaults.max_cost is None else user.defaults.max_cost
    if (config.defaults.max_cost or 0) <= limit:
        harmless.append("max_cost")
    with suppress(ValueError):  # a NUL in the path
        output_dir = os.path.realpath(folder / config.defaults.output_folder())
        if Path(output_dir).is_relative_to(os.path.realpath(folder)):
            harmless.append("output_dir")
    tables = config.model_dump(exclude_unset=True, exclude={"defaults": set(harmless)})
    return [setting for name, table in tables.items() if table for setting in _settings(name, table)]


def _settings(key: str, value: object) -> list[str]:
    if isinstance(value, dict) and value:
        return [setting for name, inner in value.items() for setting in _settings(f"{key}.{name}", inner)]
    return [f"{key} = {json.dumps(value)}"]


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Key by key, except that an address or a key meant for one provider must not pass to another."""
    merged = {table: under.get(table, {}) | over.get(table, {}) for table in (*under, *over)}
    for name, entry in over.get("agents", {}).items():
        kept = under.get("agents", {}).get(name, {})
        if _provider_of(entry) not in (None, _provider_of(kept) or name):
            kept = _without(kept, "model", *_REACH)
        merged["agents"][name] = kept | entry
    engine = under.get("search", {}).get("provider")
    if engine and merged["search"]["provider"] != engine:
        merged["search"] = _without(under["search"], *_REACH) | over["search"]
    return merged


def _provider_of(agent: dict[str, Any]) -> str | None:
    if "command" in agent:
        return "command"
    named: str = agent.get("model", "").partition(":")[0]
    return named if named in BUILT_IN else None


def _without(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}
