"""Changes a config file, keeping its comments and layout."""

from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rebut.config.load import FOLDER_CONFIG, is_harmless, parse_config, text_in
from rebut.config.schema import Defaults
from rebut.config.trust import grant_trust, is_trusted
from rebut.system.errors import UsageError, suggest
from rebut.system.files import read_bytes, replace_file


def default_named(word: str) -> str:
    """The key of [defaults] that a user means, who may write it as its flag."""
    key = word.lstrip("-").replace("-", "_")
    if key not in Defaults.model_fields:
        raise UsageError(f"Unknown default '{key}'.", suggest(key, Defaults.model_fields))
    return key


def set_defaults(path: Path, values: Mapping[str, object]) -> None:
    """A value of None removes its key."""
    with _editing(path, keep_trust=True) as document:
        defaults = _table(document, "defaults", path)
        for key, value in values.items():
            if value is None:
                defaults.pop(key, None)
            else:
                defaults[key] = value


def add_missing(path: Path, tables: Mapping[str, Mapping[str, object]]) -> list[str]:
    """Returns the keys that the file already had, which keep their values."""
    kept = []
    with _editing(path, keep_trust=False) as document:
        for name, entries in tables.items():
            table = _table(document, name, path)
            kept += [f"{name}.{key}" for key in entries if key in table]
            table.update({key: value for key, value in entries.items() if key not in table})
    return kept


def _table(document: tomlkit.TOMLDocument, name: str, path: Path) -> MutableMapping[str, object]:
    table = document.setdefault(name, tomlkit.table())
    if not isinstance(table, MutableMapping):
        raise UsageError(
            f"{path}: '{name}' is not a table.", f"Write it as [{name}], with one pair of brackets."
        )
    return table


def _is_accepted(path: Path, content: bytes) -> bool:
    try:
        return is_trusted(path, content) or is_harmless(content, path)
    except UsageError:  # the edit mends a file that did not load
        return False


@contextmanager
def _editing(path: Path, *, keep_trust: bool) -> Iterator[tomlkit.TOMLDocument]:
    before = read_bytes(path) if path.exists() else b""
    try:
        document = tomlkit.parse(text_in(before, path))
    except TOMLKitError as error:
        raise UsageError(f"{path} is not valid TOML: {error}", "Correct it by hand.") from None
    yield document
    try:
        after = tomlkit.dumps(document).encode()
    except UnicodeEncodeError:
        raise UsageError("The value is not UTF-8 text.", "Check the terminal's encoding.") from None
    after = after.replace(b"\n", b"\r\n") if b"\r\n" in before else after
    parse_config(after, path)
    vouched = keep_trust and path.name == FOLDER_CONFIG and _is_accepted(path, before)
    replace_file(path, after)
    if vouched:
        grant_trust(path, after)
