"""Writes reference.md from the declarations that the program itself reads. Run it with `make docs`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from rebut.cli.app import commands, function_of
from rebut.cli.parser import Argument, arguments_of
from rebut.config.schema import AgentConfig, Config, Defaults, SearchConfig, SourceConfig
from rebut.core.option import declared
from rebut.mcp.limits import Limits
from rebut.mcp.tools import Tools
from rebut.protocols import modes, tool_names
from rebut.service import Service
from rebut.tui.commands import actions

PAGE = Path(__file__).with_suffix(".md")
SHARED_BY = 8  # commands; so widely taken a flag is listed ahead of them all
TABLES = {
    "[defaults]": Defaults,
    "[agents.NAME]": AgentConfig,
    "[search]": SearchConfig,
    "[sources.NAME]": SourceConfig,
}


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def item(name: str, text: str) -> str:
    return f"- `{name}`: {text.removesuffix('.')}."


def flag_item(flag: Argument) -> str:
    value = flag.settings.get("metavar", "")
    value = {"+": f"{value}…", "*": f"[{value}]"}.get(flag.flag.values, value)
    default = f" Default: `${flag.flag.variable}`" if flag.flag.variable else ""
    return item(f"{', '.join(flag.names)} {value}".strip(), flag.flag.help + default)


def flags_of(command: str) -> dict[str, str]:
    """Each flag's name, by its line in the page."""
    told_elsewhere = {"subject", *(Defaults.model_fields if command == "config" else ())}
    return {
        flag_item(each): each.names[0]
        for each in arguments_of(function_of(command))
        if each.names and each.name not in told_elsewhere and each.settings["help"] == each.flag.help
    }


def command_line() -> Iterator[str]:
    flags = {command: flags_of(command) for command in commands()}
    uses = Counter(line for lines in flags.values() for line in lines)
    shared = {
        line: name for lines in flags.values() for line, name in lines.items() if uses[line] >= SHARED_BY
    }
    yield "## Shared flags"
    yield "\n".join(shared)
    yield "## Commands"
    yield (
        "Give a subject in quotes, ahead of the flags, or as `--subject` (`-s`). Text that begins with a hyphen goes "
        "after `--`, and `-` is stdin. `RUN` is an id, a unique prefix of one, or `last`: the newest run "
        "that began in this folder or below it, or else (except to `forget`) the newest of all."
    )
    first_in: dict[str, str] = {}
    for command, summary in commands().items():
        own = {line: name for line, name in flags[command].items() if line not in shared}
        taken = [name for line, name in shared.items() if line in flags[command]]
        lacking = [name for name in shared.values() if name not in flags[command].values()]
        if len(taken) > len(lacking):
            summary += f" Shared flags: all{' but ' * bool(lacking)}{listed(lacking)}."
        elif taken:
            summary += f" Shared flags: {listed(taken)}."
        for earlier in dict.fromkeys(first_in[line] for line in own if line in first_in):
            summary += (
                f" As in `{earlier}`: {listed(own[line] for line in own if first_in.get(line) == earlier)}."
            )
        places = [each.flag.metavar for each in arguments_of(function_of(command)) if not each.names]
        yield f"### {' '.join([command, *places])}"
        yield summary
        yield "\n".join(line for line in own if line not in first_in)
        first_in = dict.fromkeys(own, command) | first_in


def config() -> Iterator[str]:
    yield "## Config keys"
    yield (
        "[Agents](agents.md#config) says where the files are. `rebut config` has a flag for each key of `[defaults]`. "
        "`[models]` maps a [panel's roles](panels.md#models) to agents."
    )
    for table, model in TABLES.items():
        yield f"### `{table}`"
        yield "\n".join(
            item(key, option.described if option.default else option.help)
            for key, option in declared(model).items()
        )


def mcp_tools() -> Iterator[str]:
    tools = Tools(Service(Config(), Path.cwd()), Limits(Path.cwd(), (), 0, 0, 0), "").named
    taken = {name: list(tool.arguments.model_fields) for name, tool in tools.items()}
    starters = [taken[name] for name in tool_names().values()]
    common = [name for name in starters[0] if all(name in each for each in starters)]
    yield "## MCP tools"
    yield f"An [argument](mcp.md#tools) means what its flag does. The common ones are {listed(common)}."
    lines = []
    for name, arguments in taken.items():
        lacking = [each for each in common if each not in arguments]
        if len(lacking) < len(common) / 4:
            own = listed(each for each in arguments if each not in common)
            takes = f"{own}, and the common ones{' but ' * bool(lacking)}{listed(lacking)}"
        else:
            takes = listed(arguments)
        lines.append(item(name, f"{tools[name].title}. Takes {takes}"))
    yield "\n".join(lines)


def slash_commands() -> Iterator[str]:
    switches = [f"/{mode}" for mode in modes()]
    yield "## Slash commands"
    yield (
        f"On the [home screen](runs.md#the-home-screen), {listed(switches)} switch mode. "
        "Each option of that mode is a command too, such as `/ticker SNOW`, and `none` clears it."
    )
    yield "\n".join(
        item(f"{name} {each.takes}".strip(), each.does)
        for name, each in actions().items()
        if name not in switches
    )


def page() -> str:
    head = (
        "# Reference",
        "`make docs` writes this page from the code. `rebut COMMAND --help` has the same texts.",
    )
    parts = (*head, *command_line(), *config(), *mcp_tools(), *slash_commands())
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
