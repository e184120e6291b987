"""Flags that follow from declared options, and those that say how a command runs."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel

from rebut.cli.parser import Flag, Several, argument, flag
from rebut.cli.reading import at_terminal
from rebut.config.load import load_config
from rebut.config.schema import Config
from rebut.core.option import Declaration, declared, flag_name
from rebut.core.secrets import DATABASE_VARIABLE
from rebut.protocols import REGISTRY, protocol_named
from rebut.protocols.options import Shared
from rebut.service import Service
from rebut.service.stores import open_store

Given = dict[str, Any]  # options by name, not yet checked
Yes = Annotated[bool, flag("Accept a download, a large estimate or many scans unasked.", "--yes", "-y")]
DatabaseUrl = Annotated[
    str | None,
    flag("A PostgreSQL database that workers share.", variable=DATABASE_VARIABLE, metavar="URL"),
]


def flags_of(model: type[BaseModel], without: Collection[str] = ()) -> Several:
    annotations: dict[str, Any] = {}
    for name, option in declared(model).items():
        if name not in without:
            kind = list[option.kind] if option.many or option.bare else option.kind  # type: ignore[name-defined]
            annotations[name] = Annotated[kind, _flag(name, option)]
    return Several(annotations)


def subject_argument(protocol: str) -> Flag:
    model, name = protocol_named(protocol).Options, REGISTRY[protocol].subject
    shown = name if model.model_fields["subject"].is_required() else f"[{name}]"
    return argument(shown, _flag("subject", declared(model)["subject"]).help or "")


def _flag(name: str, option: Declaration) -> Flag:
    text = option.described + f" Without a value: {option.bare}" * bool(option.bare)
    if name == "subject" or option.names == "documents":
        text = f"{text.removesuffix('.')} (- is stdin)."
    return flag(
        text + " Repeat for more." * option.repeated if option.help else None,
        *filter(None, (flag_name(name), option.short)),
        group=option.group,
        metavar=option.metavar if option.choices else option.placeholder,
        values="*" if option.bare else "+" if option.many and not option.repeated else None,
    )


# Each method that a dataclass generates is compiled at every start, so these have only `__init__`.
@dataclass(kw_only=True, eq=False, repr=False)
class ConfigFlags:
    config: Annotated[Path | None, flag("A config file to use in place of ./rebut.toml.")] = None
    trust_config: Annotated[bool, flag("Trust ./rebut.toml, and a panel's files, as they are now.")] = False

    def load(self) -> Config:
        return load_config(Path.cwd(), self.config, trust=self.trust_config)

    def service(self) -> Service:
        return Service(self.load(), Path.cwd())


# For a command that seldom needs a config: it takes these flags, and its help leaves them out.
HiddenConfigFlags = Annotated[ConfigFlags, flag(None)]


def stored_runs(database_url: str | None) -> Service:
    """For a command that seats no agent, so a broken or untrusted config cannot stand in its way."""
    return Service(Config(), Path.cwd(), store=open_store(database_url))


@dataclass(kw_only=True, eq=False, repr=False)
class AttendedFlags(ConfigFlags):
    max_cost: Annotated[float | None, _flag("max_cost", declared(Shared)["max_cost"])] = None
    timeout: Annotated[float | None, _flag("timeout", declared(Shared)["timeout"])] = None
    terminal: Annotated[bool, flag("Print plain, scrolling text.")] = False
    yes: Yes = False

    def service(self) -> Service:
        return Service(self.load(), Path.cwd(), onlooker=at_terminal(yes=self.yes))


@dataclass(kw_only=True, eq=False, repr=False)
class SessionFlags(AttendedFlags):
    json: Annotated[bool, flag("Print one JSON event a line, and nothing else.")] = False


@dataclass(kw_only=True, eq=False, repr=False)
class RunFlags(SessionFlags):
    show_prompt: Annotated[
        bool, flag("Show the seats and the first prompt, and call nothing.", "--show-prompt", "--dry-run")
    ] = False
