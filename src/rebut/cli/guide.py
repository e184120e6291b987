"""The `new` command: a few questions, and the command that they add up to."""

import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from rebut.cli.app import command_of, dispatch
from rebut.cli.flags import AttendedFlags
from rebut.cli.session import drive
from rebut.core.option import declared, flag_name
from rebut.core.printed import printable
from rebut.protocols import REGISTRY, protocol_named
from rebut.system.errors import UsageError, suggest
from rebut.tui.choices import Choices
from rebut.tui.commands import tagline

_MODES = [name for name, entry in REGISTRY.items() if entry.who]


def new(*, flags: AttendedFlags) -> int:
    service = flags.service()
    roster = service.roster
    _allow_editing()
    print("\n".join(f"  {mode:7} {tagline(mode)}" for mode in _MODES))
    mode = _ask("Mode", "debate", _check_mode)
    subject = _ask("Subject", "", _check_subject)
    choices, usual = Choices(roster.folder, mode), list[str]()

    async def look() -> int:
        try:
            usual.extend(seat.agent.name for seat in await choices.cast(roster) if seat.name != "summary")
        except UsageError as error:  # the user may yet name others
            print(printable(str(error)))
        return 0

    def choose(name: str, question: str, default: object = "") -> str:
        return _ask(question, str(default), partial(choices.choose, name, roster=roster))

    if code := drive(service, look):
        return code
    print(printable(f"Agents: {', '.join(roster.names)}"))
    named = " ".join(f'"{name}"' if " " in name else name for name in usual)
    if choose("/agents", REGISTRY[mode].who, named) == named:
        choices.agents.clear()  # a default has its fallbacks, which a seat that is named would lose
    for name, option in declared(protocol_named(mode).Options).items():
        if option.previewed and option.kind is int:
            default = getattr(roster.config.defaults, name) if option.configured else option.default
            choose(flag_name(name, "/"), option.gist, default)
    choose("/files", "Files or folders, if any")
    options = {"subject": subject, **choices.options(), **asdict(flags)}
    command = [command_of(mode), *_as_flags(options)]
    print(printable(f"\nThe same as one command:\n  rebut {shlex.join(command)}\n"))
    return dispatch(command) if _ask("Run it now? (y/n)", "y", str, at_end="n").lower() in ("y", "yes") else 0


def _allow_editing() -> None:
    """A bare terminal cuts a line at 4 KB, prints arrow keys, and takes each pasted line as an answer."""
    if sys.platform != "win32":
        with suppress(ImportError):
            import readline

            readline.parse_and_bind("set enable-bracketed-paste on")


def _as_flags(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        flag = flag_name(name)
        if value is True:
            yield flag
        elif value is not None and value is not False:
            words = value if isinstance(value, list) else [str(value)]
            if any(word.startswith("-") for word in words):  # or it would be read as a flag
                yield from (f"{flag}={word}" for word in words)
            elif words:
                yield from (flag, *words)


def _ask(question: str, default: str, check: Callable[[str], object], at_end: str | None = None) -> str:
    while True:
        try:
            line = input(printable(f"{question}{f' [{default}]' if default else ''}: "))
        except EOFError:
            print()
            if at_end is None:
                raise UsageError(
                    "The input ended before the last question.", "For a script, see: rebut run --help"
                ) from None
            return at_end
        try:
            check(answer := line.strip() or default)
        except UsageError as error:
            print(printable(str(error)))
        else:
            return answer


def _check_mode(answer: str) -> None:
    if answer not in _MODES:
        raise UsageError(f"There is no mode '{answer}'.", suggest(answer, _MODES))


def _check_subject(answer: str) -> None:
    if not answer:
        raise UsageError("Say what to examine, such as: Should we adopt this plan?")
