"""The `config` command."""

import json as json_text
from pathlib import Path
from typing import Annotated

import tomlkit

from rebut.cli.flags import ConfigFlags, Given, flags_of
from rebut.cli.parser import flag
from rebut.config.edit import default_named, set_defaults
from rebut.config.load import FOLDER_CONFIG, only_in_folder
from rebut.config.paths import data_folder, user_config
from rebut.config.schema import Defaults
from rebut.core.printed import printable
from rebut.core.validation import parse
from rebut.system.errors import UsageError


def config(
    *,
    given: Annotated[Given, flags_of(Defaults)],
    unset: Annotated[list[str] | None, flag("Defaults to remove.", values="+")] = None,
    json: Annotated[bool, flag("Print the config as JSON.")] = False,
    flags: ConfigFlags,
) -> int:
    target = flags.config or user_config()
    if given or unset:
        _change(target, given, [*map(default_named, unset or ())], flags)
    current = flags.load()
    shown = current.model_dump(mode="json", exclude_unset=True)
    shown = {**shown, "defaults": current.defaults.model_dump(mode="json", exclude_none=True)}
    if json:
        print(json_text.dumps(shown))
        return 0
    local = flags.config or Path.cwd() / FOLDER_CONFIG
    lines = [f"# Saved to {target}"] if given or unset else []
    lines += [
        f"# But {local} overrides {key} here"
        for key, value in given.items()
        if shown["defaults"][key] != value
    ]
    lines += [f"# Read from {path}" for path in dict.fromkeys((user_config(), local)) if path.exists()]
    print(
        printable("\n".join([*lines, f"# Runs are stored in {data_folder()}", tomlkit.dumps(shown).rstrip()]))
    )
    return 0


def _change(target: Path, given: dict[str, object], unset: list[str], flags: ConfigFlags) -> None:
    new = parse(Defaults, given)
    if named := new.named_agents:
        roster = (flags if target.exists() else ConfigFlags(trust_config=flags.trust_config)).service().roster
        for name in named:
            roster.agent(name)
        if not (flags.config and target.exists()) and (local := only_in_folder(named, Path.cwd())):
            raise UsageError(
                f"Only this folder knows the agent '{local[0]}', so {target} cannot name it.",
                f"Use --config {FOLDER_CONFIG} to save it here.",
            )
    set_defaults(target, dict.fromkeys(unset) | given)
