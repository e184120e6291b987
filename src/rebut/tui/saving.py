"""Saves a default that was typed."""

from pathlib import Path

from rebut.config.edit import default_named, set_defaults
from rebut.config.load import FOLDER_CONFIG, only_in_folder, read_config
from rebut.config.paths import user_config
from rebut.config.roster import Roster
from rebut.config.schema import Defaults
from rebut.core.option import declared
from rebut.core.validation import parse
from rebut.tui.arguments import agent_names, one_value
from rebut.tui.text import short_path


def save_default(key: str, text: str, roster: Roster, named: Path | None) -> str:
    """Write to the file whose value counts, and say where. No text, or `auto`, removes the setting."""
    key = default_named(key)
    value, local = None, roster.folder / FOLDER_CONFIG
    if text and text != "auto":
        option = declared(Defaults)[key]
        new = parse(Defaults, {key: agent_names(text) if option.many else one_value(text, option.kind)})
        for name in new.named_agents:
            roster.agent(name)
        value = new.model_dump(mode="json")[key]
        if not named and only_in_folder(new.named_agents, roster.folder):
            named = local
    target = named or _file_that_counts(key, local)
    set_defaults(target, {key: value})
    return f"{'Removed' if value is None else 'Saved'} {key} in {short_path(target)}"


def _file_that_counts(key: str, local: Path) -> Path:
    sets_it = key in read_config(local).defaults.model_fields_set
    return local if sets_it else user_config()
