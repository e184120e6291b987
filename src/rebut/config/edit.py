"""Changes defaults in a config file, keeping its comments and layout."""

from collections.abc import Mapping
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from rebut.config.load import FOLDER_CONFIG, parse_config, read_bytes
from rebut.config.trust import grant_trust, is_trusted
from rebut.core.errors import UsageError
from rebut.core.files import replace_file
from rebut.evidence.readers.decoding import Unreadable, decode


def set_defaults(path: Path, values: Mapping[str, object]) -> None:
    """A value of None removes its key."""
    before = read_bytes(path) if path.exists() else b""
    try:
        document = tomlkit.parse(decode(before) if before.strip() else "")
    except (TOMLKitError, Unreadable) as error:
        raise UsageError(f"{path} is not valid TOML: {error}", "Correct it by hand.") from None
    defaults = document.setdefault("defaults", tomlkit.table())
    for key, value in values.items():
        if value is None:
            defaults.pop(key, None)
        else:
            defaults[key] = value
    after = tomlkit.dumps(document).encode()
    parse_config(after, path)
    replace_file(path, after)
    if path.name == FOLDER_CONFIG and is_trusted(path, before):
        grant_trust(path, after)
