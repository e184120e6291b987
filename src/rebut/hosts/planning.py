"""Works out every change for a host before any is made."""

import re
from dataclasses import dataclass
from pathlib import Path

from rebut.hosts.changes import Change, require_inside
from rebut.hosts.entry import add_entry
from rebut.hosts.launch import Launch
from rebut.hosts.layouts import AGENT, LAYOUTS, SKILL
from rebut.hosts.prompts import markdown, place, prompt
from rebut.system.errors import UsageError, suggest

_NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")  # what every host takes as a skill's name
_LONGEST_NAME = 64
_HOSTS_OWN = (
    "agents",
    "clear",
    "compact",
    "exit",
    "help",
    "init",
    "mcp",
    "model",
    "quit",
    "resume",
    "review",
)


@dataclass(frozen=True)
class SetupPlan:
    changes: list[Change]
    notes: tuple[str, ...]
    command: str  # as the user types it in the host


def plan(folder: Path, host: str, name: str, launch: Launch) -> SetupPlan:
    if host not in LAYOUTS:
        raise UsageError(f"rebut cannot set up a host named '{host}'.", suggest(host, LAYOUTS))
    _check_name(name)
    layout = LAYOUTS[host](name, launch)
    command = layout.sigil + name
    when, skill = prompt("skill")
    texts = {
        f"the {command} command": layout.command,
        "when to stress-test": (
            f"{layout.skills}/{SKILL}/SKILL.md",
            markdown({"name": SKILL, "description": when}, skill),
        ),
        f"the {AGENT} subagent": layout.agent,
    }
    settings = next((path for path in layout.settings if (folder / path).exists()), layout.settings[-1])
    for path in (settings, *(path for path, _ in texts.values())):
        require_inside(folder, folder / path)
    changes = [add_entry(folder / settings, layout.table, layout.entry)]
    changes += [place(folder / path, purpose, text) for purpose, (path, text) in texts.items()]
    return SetupPlan(changes, layout.notes, command)


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > _LONGEST_NAME:
        raise UsageError(
            f"{name!r} cannot name a command.",
            f"Use up to {_LONGEST_NAME} lower-case letters, digits and single hyphens, starting with a "
            "letter, as in nexus-debate.",
        )
    if name in (SKILL, *_HOSTS_OWN):
        raise UsageError(f"'{name}' is the name of a host's own command, or of the skill.", "Choose another.")
