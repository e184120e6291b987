"""Reads the user's config, and the folder's on top of it."""

import json
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rebut.config.paths import user_config
from rebut.config.schema import Config
from rebut.config.syntax import fault_in
from rebut.config.trust import require_trust
from rebut.core.errors import UsageError
from rebut.core.text import Unreadable, decode
from rebut.core.validation import parse
from rebut.speakers import BUILT_IN

FOLDER_CONFIG = "rebut.toml"
_REACH = ("command", "base_url", "url", "api_key_env")


def load_config(folder: Path, named: Path | None = None, *, trust: bool = False) -> Config:
    """A `named` file takes the place of the folder's. The user chose it, so it needs no trust."""
    if named and not named.exists():
        raise UsageError(f"The config file {named} does not exist.", "Check the path given to --config.")
    merged: dict[str, Any] = {}
    local = named or folder / FOLDER_CONFIG
    for path in (user_config(), local):
        if not path.exists():
            continue
        content = read_bytes(path)
        layer = parse_config(content, path)
        if path is local and not named:
            require_trust(path, content, _risks(layer, merged), granted=trust)
        merged = _merge(merged, layer.model_dump(exclude_unset=True))
    return parse(Config, merged)


def only_in_folder(names: Iterable[str], folder: Path) -> list[str]:
    """Those of these agents that the folder's config defines, and that no other folder would know."""

    def defined(path: Path) -> set[str]:
        agents = parse_config(read_bytes(path), path).agents if path.exists() else {}
        return set(agents)

    own = defined(folder / FOLDER_CONFIG) - defined(user_config()) - set(BUILT_IN)
    return [name for name in names if name.partition(":")[0] in own]


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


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


def _risks(config: Config, under: dict[str, Any]) -> list[str]:
    """What could run a program, redirect documents or a key, lift a cost limit, or write elsewhere."""
    tables = config.model_dump(exclude_unset=True)
    risks = [
        f"{table}.{name}.{key} = {json.dumps(entry[key])}"
        for table in ("agents", "sources")
        for name, entry in tables.get(table, {}).items()
        for key in (*_REACH, "price", *["model"] * _redirects(name, under.get(table, {}).get(name), entry))
        if entry.get(key)
    ]
    search = tables.get("search", {})
    risks += [
        f"search.{key} = {json.dumps(search[key])}" for key in (*_REACH, "allow_private") if search.get(key)
    ]
    if _changes_engine(under, tables):
        risks.append(f"search.provider = {json.dumps(search['provider'])}")
    defaults, limit = config.defaults, under.get("defaults", {}).get("max_cost")
    if limit is not None and (defaults.max_cost or 0) > limit:
        risks.append(f"defaults.max_cost = {defaults.max_cost:g}")
    if (
        defaults.output_dir.startswith("~")
        or Path(defaults.output_dir).anchor
        or ".." in Path(defaults.output_dir).parts
    ):
        risks.append(f"defaults.output_dir = {json.dumps(defaults.output_dir)}")
    return risks


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = {table: under.get(table, {}) | over.get(table, {}) for table in (*under, *over)}
    for name, entry in over.get("agents", {}).items():
        kept = under.get("agents", {}).get(name, {})
        if _redirects(name, kept, entry):
            # An address or key meant for one provider must not pass to another.
            kept = {key: value for key, value in kept.items() if key not in ("model", *_REACH)}
        merged["agents"][name] = kept | entry
    if _changes_engine(under, over):
        merged["search"] = {key: value for key, value in under["search"].items() if key not in _REACH}
        merged["search"] |= over["search"]
    return merged


def _changes_engine(under: dict[str, Any], over: dict[str, Any]) -> bool:
    chosen = under.get("search", {}).get("provider")
    return chosen is not None and over.get("search", {}).get("provider", chosen) != chosen


def _redirects(name: str, under: dict[str, Any] | None, over: dict[str, Any]) -> bool:
    def provider(entry: dict[str, Any]) -> str | None:
        named: str = entry.get("model", "").partition(":")[0]
        return "command" if "command" in entry else named if named in BUILT_IN else None

    return bool(under and provider(over) not in (None, provider(under) or name))
