"""From a project's folder to a panel that is ready to run."""

import os
from collections.abc import Iterable
from pathlib import Path

from rebut.agentfiles.definitions import AgentFile
from rebut.agentfiles.lint import lint_entry, missing
from rebut.agentfiles.models import Models
from rebut.agentfiles.problems import Problem, in_order
from rebut.agentfiles.project import Project, load_project
from rebut.agentfiles.settings import SETTINGS_FILE
from rebut.agentfiles.types import Panel
from rebut.config.roster import Roster
from rebut.config.trust import require_trust
from rebut.core.types import Seat
from rebut.system.errors import UsageError, suggest


async def open_panel(
    folder: Path, roster: Roster, *, entry: str | None, model: str | None, trust: bool
) -> tuple[Panel, list[Seat], list[str]]:
    """The panel, a seat for each oneshot or react member, and notices for the user."""
    project = load_project(folder)
    entry = _entry(project, entry)
    models = Models(project.settings, roster)
    problems = lint_entry(project, entry, None if model else models)
    _refuse(problems)

    agents = {name: project.agents[name] for name in project.reach([entry])}
    speakers = {name: agent for name, agent in agents.items() if agent.speaks}
    _require_trust(folder, models, speakers.values(), everywhere=model, granted=trust)
    unmapped = [name for name, agent in speakers.items() if not (model or models.is_mapped(agent))]
    # One notice takes the place of lint's warning about the role of each of these, and names the agent.
    replaced = {problem for name in unmapped for problem in models.problems(speakers[name])}
    notices = [str(problem) for problem in problems if problem not in replaced]
    default = ""
    if unmapped:
        (default,) = await roster.fill(roster.config.defaults.agent_a)
        roles = ", ".join(dict.fromkeys(f"'{models.wanted_role(speakers[name])}'" for name in unmapped))
        notices.append(
            f"No model is mapped to {roles}, so the default agent, {default}, speaks for {', '.join(unmapped)}."
        )
    providers = {roster.agent(models.name_of(agent, model, default)).provider for agent in speakers.values()}
    _refuse(problem for provider in providers for problem in models.provider(provider).problems)
    seats = [models.seat(name, agent, everywhere=model, default=default) for name, agent in speakers.items()]

    used = [project.skills.get(name) for agent in speakers.values() for name, _ in agent.uses]
    panel = Panel(
        entry=entry,
        members={name: agent.member for name, agent in agents.items() if agent.member},
        skills={file.skill.name: file.skill for file in used if file and file.skill},
    )
    return panel, seats, notices


def _require_trust(
    folder: Path, models: Models, speakers: Iterable[AgentFile], *, everywhere: str | None, granted: bool
) -> None:
    """Trust covers tama.toml and these choices, so that an edit to a member's instructions does not ask again."""
    settings, choices, elsewhere = models.settings, set(), set()
    for words, path in filter(None, (models.added_recipient(agent, everywhere) for agent in speakers)):
        # Named from the project's folder, so that trust holds wherever rebut is started.
        file = path and os.path.relpath(path, folder)
        choices.add(choice := f"{words} in {file}" if file else words)
        if file != SETTINGS_FILE:
            elsewhere.add(choice)
    require_trust(
        folder.resolve() / SETTINGS_FILE,
        settings.content + "".join(f"\0{choice}" for choice in sorted(elsewhere)).encode(errors="replace"),
        [*settings.addresses, *sorted(choices)],
        granted=granted,
        called=f"The panel in {folder.resolve()}" if elsewhere else None,
    )


def _entry(project: Project, chosen: str | None) -> str:
    if chosen is not None:
        if chosen not in project.agents:
            raise UsageError(f"The project has no agent '{chosen}'.", suggest(chosen, project.agents))
        return chosen
    _refuse(project.settings.problems)  # the entrypoint may be in what could not be read
    if project.entrypoint:
        _refuse(missing(project, project.entrypoint, "entrypoint"))
        return project.entrypoint.text
    called = {name for agent in project.agents.values() for name, _ in agent.calls}
    tops = [name for name in project.debates if name not in called]
    if len(tops) == 1:
        return tops[0]
    if project.debates and not tops:
        _refuse(problem for name in project.debates for problem in lint_entry(project, name, None))
    if not tops:  # the debate may be a file that could not be read
        _refuse(
            problem for agent in project.agents.values() if not agent.member for problem in agent.problems
        )
        if len(project.agents) == 1:
            return next(iter(project.agents))
    raise UsageError(
        f"The project has {len(tops) or 'no'} debates, and no entrypoint.",
        f"Name one with --agent: {', '.join(tops or project.agents)}.",
    )


def _refuse(problems: Iterable[Problem]) -> None:
    if errors := [str(problem) for problem in in_order(problems) if problem.severity == "error"]:
        raise UsageError("\n".join(["The panel cannot run:", *errors]))
