"""Splits a command's arguments, and completes the last: an agent, a role, a path or a setting."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from rebut.config.roster import Roster
from rebut.config.schema import Defaults
from rebut.protocols.roles import ROLES
from rebut.reports.wording import printable
from rebut.tui.commands import Suggestion

# Not shlex: an apostrophe or a Windows path is no syntax, and a quote may still be open.
_WORD = re.compile(r"""(?:"([^"]*)"?|'([^']*)'(?!\S)|((?:\\ |\S)+))""")


def split(arguments: str) -> list[str]:
    return [_unquoted(word) for word in _WORD.finditer(arguments)]


def _unquoted(word: re.Match[str]) -> str:
    return (word[1] or word[2] or word[3] or "").replace("\\ ", " ")


def complete_argument(text: str, roster: Roster) -> list[Suggestion]:
    if not text.startswith("/") or "\n" in text or " " not in text:
        return []
    command, *words = _WORD.finditer(text)
    last = words.pop() if words and words[-1].end() == len(text) else None
    head, typed = (text[: last.start()], _unquoted(last)) if last else (text, "")
    match command[0].lower(), len(words):
        case "/files", _:
            return _paths(head, typed, roster.folder)
        case ("/agents", _) | ("/use" | "/consult" | "/summary", 0):
            known = {name: _about(name, roster) for name in roster.names}
        case "/roles", 0 | 1:
            known = {name: role.partition(".")[0] for name, role in ROLES.items()} | {"none": ""}
        case "/config", 0:
            known = dict.fromkeys(Defaults.model_fields, "")
        case _:
            known = {}
    return _starting(head, typed, known)


def _starting(head: str, typed: str, known: Mapping[str, str]) -> list[Suggestion]:
    return [
        Suggestion(f"{head}{name} ", name, printable(about))
        for name, about in known.items()
        if name.startswith(typed) and name == printable(name)
    ]


def _about(name: str, roster: Roster) -> str:
    settings = roster.config.agents.get(name)
    return (settings.model or "from your config") if settings else "built in"


def _paths(head: str, typed: str, folder: Path) -> list[Suggestion]:
    parent, start = os.path.split(typed)
    try:
        with os.scandir(folder / os.path.expanduser(parent)) as entries:
            names = sorted(
                entry.name + "/" * entry.is_dir()
                for entry in entries
                if entry.name.startswith(start) and (start or not entry.name.startswith("."))
            )
    except (OSError, ValueError):
        return []
    offered = []
    for name in names:
        if name == printable(name) and "\n" not in name:
            path = os.path.join(parent, name).replace(" ", "\\ ")  # noqa: PTH118  (a Path drops the last slash)
            offered.append(Suggestion(head + path + ("" if name.endswith("/") else " "), name))
    return offered
