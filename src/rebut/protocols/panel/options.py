"""A panel's options and seats."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rebut.agentfiles.project import load_project, project_files
from rebut.agentfiles.settings import SETTINGS_FILE
from rebut.agentfiles.types import Panel
from rebut.config.roster import Roster
from rebut.config.schema import Name
from rebut.core.option import Option, like
from rebut.core.secrets import Redactor
from rebut.core.types import Seat
from rebut.protocols.base import Casting
from rebut.protocols.options import Agents, Shared, Subject
from rebut.protocols.panel.toolbox import plan_tools, without_web_search
from rebut.system.errors import UsageError
from rebut.system.text import read_text


class Options(Shared):
    """Run a panel

    Run a debate that a project's AGENT.md files define. Returns the judge's verdict.
    """

    subject: Subject = like(Shared, "subject", help="What the panel takes up")
    project: str = Option(".", "The folder that holds agents/", names="folder", group="Panel", local=True)
    agent: Name | None = Option(
        None,
        "The project's agent to start from. Default: its entrypoint, or its only debate",
        metavar="NAME",
        group="Panel",
    )
    model: Name | None = Agents("Seat this agent everywhere", group="Panel")
    trust_config: bool = Option(False, "Trust its files as they are now", permission=True, local=True)
    web: bool = Option(False, "Let members who hold your documents use the web", group="Tools")
    allow_shell: bool = Option(False, "Let models run commands, as you", permission=True, group="Tools")
    allow_post: bool = Option(False, "Let models send HTTP POST requests", permission=True, group="Tools")
    allow_private: bool = Option(False, "Let tools reach private addresses", permission=True, group="Tools")

    sent_names = rf"(agents|skills)(/[^./\\:\0][^/\\:\0]*)+/(AGENT|SKILL)\.md|{re.escape(SETTINGS_FILE)}"

    def project_in(self, folder: Path) -> Path:
        return folder / os.path.expanduser(self.project)

    async def open(self, roster: Roster) -> tuple[Panel, list[Seat], list[str]]:
        from rebut.agentfiles.seating import open_panel

        folder = self.project_in(roster.folder)
        return await open_panel(folder, roster, entry=self.agent, model=self.model, trust=self.trust_config)

    def own_files(self, folder: Path) -> dict[str, Path]:
        load_project(self.project_in(folder))  # says what is wrong with a folder that holds no panel
        return project_files(self.project_in(folder))

    def has_files_of(self, setup: Mapping[str, Any], folder: Path) -> bool:
        panel, project = Panel.model_validate(setup["panel"]), load_project(self.project_in(folder))
        members = {name: file.member for name, file in project.agents.items()}
        skills = {file.skill.name: file.skill for file in project.skills.values() if file.skill}
        entry = self.agent or (project.entrypoint and project.entrypoint.text)
        return (
            entry in (None, panel.entry)
            and all(members.get(name) == member for name, member in panel.members.items())
            and all(skills.get(name) == skill for name, skill in panel.skills.items())
        )

    async def files_to_send(self, roster: Roster, redact: Redactor) -> tuple[dict[str, str], bool]:
        folder, texts = self.project_in(roster.folder), {}
        _refuse_addresses(folder)
        for name, path in project_files(folder).items():
            text = read_text(path, "panel's file")
            texts[name] = text if name == SETTINGS_FILE else redact.given(text, name)
        try:
            await self.open(roster)
        except UsageError:  # without the submitter's trust, the worker's own config decides
            return texts, self.trust_config
        return texts, True

    @classmethod
    def for_received(cls, folder: Path, trusted: bool) -> dict[str, Any]:
        _refuse_addresses(folder)
        return {"project": str(folder), "trust_config": trusted}


def _refuse_addresses(folder: Path) -> None:
    if addresses := load_project(folder).settings.addresses:
        raise UsageError(
            f"Workers take no address from a job, and {SETTINGS_FILE} has {addresses[0]}.",
            "Move it to an agent in the workers' config.",
        )


async def cast(options: Options, roster: Roster) -> Casting:
    panel, seats, notices = await options.open(roster)
    # A member could leak the documents in a query or a URL, so with documents the web is off unless asked for.
    web = options.web or not options.has_documents
    flags = {"--web": web, "--allow-shell": options.allow_shell, "--allow-post": options.allow_post}
    casting = plan_tools(panel, roster.config, flags, private=options.allow_private)
    panel = panel if web else without_web_search(panel)
    casting.seats = seats
    redact = Redactor(seats, casting.key_variables)
    casting.setup["panel"] = redact.json(panel.model_dump(mode="json"), "the panel's files")
    casting.notices[:0] = [*notices, *redact.notices()]
    return casting
