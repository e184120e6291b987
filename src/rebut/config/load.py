"""Reads the user's config, and the folder's on top of it."""

import tomllib
from pathlib import Path
from typing import Any

from rebut.config.paths import user_config
from rebut.config.schema import Config
from rebut.config.trust import require_trust
from rebut.core.errors import UsageError
from rebut.core.validation import parse
from rebut.evidence.readers.decoding import Unreadable, decode

FOLDER_CONFIG = "rebut.toml"
_NEEDS_TRUST = ("command", "base_url", "url", "api_key_env")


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
            require_trust(path, content, _risks(layer), granted=trust)
        merged = _merge(merged, layer.model_dump(exclude_unset=True))
    return parse(Config, merged)


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


def parse_config(content: bytes, path: Path) -> Config:
    try:
        return parse(Config, tomllib.loads(decode(content) if content.strip() else ""), str(path))
    except Unreadable as error:
        raise UsageError(f"{path} is {error.cause}.", error.fix) from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.", "Correct that line.") from None


def _risks(config: Config) -> list[str]:
    tables = config.model_dump(mode="json", include={"agents", "sources"})
    return [
        f"{table}.{name}.{key} = {entry[key]!r}"
        for table, entries in tables.items()
        for name, entry in entries.items()
        for key in _NEEDS_TRUST
        if entry.get(key)
    ]


def _merge(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    if _changes_provider(under, over):
        # An address or key meant for one provider must not pass to another.
        under = {key: value for key, value in under.items() if key not in ("model", *_NEEDS_TRUST)}
    return under | {
        key: _merge(under[key], value) if isinstance(value, dict) and key in under else value
        for key, value in over.items()
    }


def _changes_provider(under: dict[str, Any], over: dict[str, Any]) -> bool:
    def provider(entry: dict[str, Any]) -> str | None:
        if isinstance(entry.get("command"), tuple):
            return "command"
        named = entry.get("url") or entry.get("model")
        return named.partition(":")[0] if isinstance(named, str) else None

    return provider(over) is not None and provider(over) != provider(under)
