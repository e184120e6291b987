"""The slash commands that are no options. The first frame needs these, so no protocol is imported here."""

from collections.abc import Mapping
from typing import NamedTuple

from rebut.protocols import REGISTRY, modes


class Command(NamedTuple):
    takes: str
    does: str
    modes: tuple[str, ...] = ()  # if not for all

    def suits(self, mode: str) -> bool:
        return not self.modes or mode in self.modes

    @property
    def needs_more(self) -> bool:
        return self.takes[:1].isupper()


class Suggestion(NamedTuple):
    text: str  # the whole line, once it is taken
    label: str
    about: str = ""


_ACTIONS = {
    "/agents": Command("A B …", "Choose who speaks; auto for the defaults"),
    "/roles": Command("A B", "Give the first two agents roles, or none"),
    "/summary": Command("AGENT", "Choose who sums up; auto or none"),
    "/files": Command("PATH …", "Add files or folders; none drops them all"),
    "/history": Command("[WORDS]", "Search, open and resume runs"),
    "/resume": Command("[OLD=NEW]", "Go on with the run on screen, or the last"),
    "/continue": Command("[TEXT]", "Take that run further, with a steer"),
    "/recheck": Command("[PATH …]", "Test its killer risks against new files"),
    "/use": Command("AGENT", "Chat: go on with another agent"),
    "/consult": Command("AGENT [QUESTION]", "Chat: get a second opinion"),
    "/end": Command("", "Chat: end the conversation"),
    "/config": Command("[KEY VALUE]", "Change the saved defaults"),
    "/home": Command("", "Go back to the home screen"),
    "/help": Command("", "List the commands and keys"),
    "/quit": Command("", "Leave rebut"),
}
ALIASES = {"/debat": "/debate", "/exit": "/quit", "/context": "/files"}


def is_command(text: str) -> bool:
    """Two slashes begin a text that begins with one."""
    return text.startswith("/") and not text.startswith("//")


def tagline(mode: str) -> str:
    return REGISTRY[mode].tagline or REGISTRY[mode].summary.removesuffix(".")


def actions() -> dict[str, Command]:
    return {f"/{mode}": Command(f"[{REGISTRY[mode].subject}]", tagline(mode)) for mode in modes()} | _ACTIONS


def complete_command(text: str, commands: Mapping[str, Command]) -> list[Suggestion]:
    if not text.startswith("/"):
        return []
    return [
        Suggestion(f"{name} ", f"{name} {command.takes}".strip(), command.does)
        for name, command in commands.items()
        if name.startswith(text.lower())
    ]
