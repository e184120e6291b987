"""The table of commands, and the one place where an error becomes a message and an exit code."""

import sys
from collections.abc import Callable
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from rebut.cli.parser import bind
from rebut.protocols import REGISTRY, SEQUELS
from rebut.system.errors import RebutError, UsageError, explain

# Each command's function, as MODULE:FUNCTION in this package. A protocol needs one only if it is unlike the rest.
_SPECIAL = {"run": "debates:run", "chat": "chat:chat", "eval": "evaluate:run"}
_COMMANDS = {
    "home": ("home_command:home", "Open the home screen, as bare rebut does."),
    "check": ("check:check", "Check citations against the files that they quote."),
    "add": ("projects:add", "Write a new debate, react or oneshot agent for a panel."),
    "lint": ("projects:lint", "Report every problem in a panel's project."),
    "new": ("guide:new", "Start a run by answering a few questions."),
    "batch": ("batch:batch", "Run a file of jobs, under one budget."),
    "worker": ("worker:worker", "Take a batch's runs from a shared database."),
    "resume": ("runs:resume", "Go on with a run that did not finish."),
    "continue": ("sequels:continue_run", SEQUELS["continue"].summary),
    "recheck": ("sequels:recheck", SEQUELS["recheck"].summary),
    "say": ("runs:say", "Step in: send your words to a run that is going on."),
    "history": ("runs:history", "List runs, newest first."),
    "show": ("runs:show", "Print a run's report or record."),
    "forget": ("forget:forget", "Delete runs, with their reports and documents."),
    "mcp": ("mcp:mcp", "Serve the protocols as tools for other agents."),
    "config": ("settings:config", "Show or change the defaults."),
    "init": ("setup:init", "Write a first config, import Palabre's, or set up a --host."),
    "login": ("login:login", "Log in to an MCP source, in the browser."),
    "agents": ("machine:agents", "List the agents, and which can speak."),
    "presets": ("machine:presets", "List the pairs that can debate."),
    "doctor": ("machine:doctor", "Check installs, logins, keys, Ollama and the store."),
    "completion": ("completion:completion", "Print a script that completes commands in your shell."),
}
_EXAMPLES = """Examples:
  rebut -s "Critique this plan" --files plan.md   the default pair debates
  rebut ollama-local "Critique this plan" -t 2    any two agents, as A-B
  rebut ask "Which queue?" --agents ollama local  independent answers

A command's flags: rebut COMMAND --help. A debate's: rebut run --help"""


def command_of(protocol: str) -> str:
    return "run" if protocol == "debate" else protocol


def commands() -> dict[str, str]:
    """Each command, and its summary."""
    protocols = {command_of(name): entry.summary for name, entry in REGISTRY.items()}
    return protocols | {name: summary for name, (_, summary) in _COMMANDS.items()}


def function_of(command: str) -> Callable[..., int]:
    target = _COMMANDS[command][0] if command in _COMMANDS else _SPECIAL.get(command)
    if target is None:
        from rebut.cli.protocols import command_for

        return command_for(command)
    module, _, name = target.partition(":")
    function: Callable[..., int] = getattr(import_module(f"rebut.cli.{module}"), name)
    return function


def print_help() -> None:
    listed = "\n".join(f"  {name:12}{summary}" for name, summary in commands().items())
    print(
        "Usage: rebut COMMAND",
        "Put a decision before several AI models.",
        f"Commands:\n{listed}",
        _EXAMPLES,
        sep="\n\n",
    )


def _only_home_flags(arguments: list[str]) -> bool:
    valued, bare = ("--config", "--max-cost", "--timeout"), ("--trust-config", "--terminal", "--yes", "-y")
    flags = [word for before, word in pairwise(["", *arguments]) if before not in valued]
    return all(word.partition("=")[0] in valued + bare for word in flags)


def dispatch(arguments: list[str]) -> int:
    if len(arguments) == 2 and arguments[0] == "help" and arguments[1] in commands():
        arguments = [arguments[1], "--help"]
    if arguments[:1] in (["-h"], ["--help"], ["help"]):
        print_help()
        return 0
    if _only_home_flags(arguments):
        arguments = ["home", *arguments]
    elif arguments[0] not in commands():  # a debate: `rebut -s SUBJECT`, `rebut A-B SUBJECT`
        arguments = ["run", *arguments]
    name, *words = arguments
    try:
        return bind(function_of(name), f"rebut {name}", commands()[name], words)()
    except BrokenPipeError:
        raise
    except (RebutError, OSError, MemoryError) as error:
        from rebut.core.printed import printable
        from rebut.core.secrets import without_passwords

        fault = (_folder_gone() or error) if isinstance(error, FileNotFoundError) else error
        print(f"rebut: {printable(without_passwords(explain(fault)))}", file=sys.stderr)
        return fault.exit_code if isinstance(fault, RebutError) else 1


def _folder_gone() -> UsageError | None:
    try:
        Path.cwd()
    except FileNotFoundError:
        return UsageError("The current folder no longer exists.", "Change to another one.")
    return None
