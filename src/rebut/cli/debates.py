"""The `run` command: a debate, whose agents may be named as A-B."""

from functools import partial
from typing import Annotated

from rebut.cli.app import commands
from rebut.cli.flags import Given, RunFlags, flags_of
from rebut.cli.inputs import read_options
from rebut.cli.parser import STDIN, argument
from rebut.cli.session import launch
from rebut.config.roster import Roster
from rebut.protocols.debate import Options
from rebut.system.errors import UsageError, suggest


def run(
    *words: Annotated[str, argument("[A-B] SUBJECT", "Two agents, A first, and the subject.")],
    given: Annotated[Given, flags_of(Options)],
    flags: RunFlags,
) -> int:
    service = flags.service()
    rest = list(words)
    if rest and (pair := _preset(rest[0], service.roster)):
        given |= {"agent_a": given.get("agent_a") or pair[0], "agent_b": given.get("agent_b") or pair[1]}
        del rest[0]
    if len(rest) > 1:
        raise UsageError(f"Unexpected argument '{rest[-1]}'.", "Give one subject, in quotes.")
    options = read_options(Options, rest[0] if rest else None, given)
    return launch(service, partial(service.prepare, "debate", options), flags)


def _preset(word: str, roster: Roster) -> tuple[str, str] | None:
    """None for a subject. A single word is never one, or a mistyped command would start a paid debate."""
    if pair := roster.pair(word):
        return pair
    if word == STDIN or not word.isascii() or len(word.split()) != 1:
        return None
    for at in (at for at, letter in enumerate(word) if letter == "-"):
        halves = (word[:at], word[at + 1 :])
        if any(map(roster.knows, halves)):
            unknown = next(half for half in halves if not roster.knows(half))
            raise UsageError(f"Unknown agent '{unknown}' in '{word}'.", suggest(unknown, roster.names))
    if word in commands():
        raise UsageError(f"The command '{word}' must come before its flags.", f"Write: rebut {word} …")
    if "-" in word:
        raise UsageError(f"'{word}' is not a pair of known agents.", f"Agents: {', '.join(roster.names)}.")
    if roster.knows(word):
        raise UsageError(
            f"A debate needs two agents, and '{word}' is one.", f"Write the pair as {word}-{word}."
        )
    raise UsageError(
        f"Unknown command '{word}'.", f"{suggest(word, commands())} For a one-word subject, use -s."
    )
