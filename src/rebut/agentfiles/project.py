"""A project's folder, read whole. Names are looked up among the files found, and never become paths."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rebut.agentfiles.definitions import AgentFile, SkillFile, read_agent, read_skill
from rebut.agentfiles.frontmatter import Fields, split
from rebut.agentfiles.problems import Location, Mention, Problem, variable
from rebut.agentfiles.settings import SETTINGS_FILE, Settings, read_settings
from rebut.system.errors import UsageError
from rebut.system.text import Unreadable, decode

_MOST_BYTES = 1_000_000


@dataclass
class Project:
    settings: Settings = field(default_factory=Settings)
    agents: dict[str, AgentFile] = field(default_factory=dict)
    skills: dict[str, SkillFile] = field(default_factory=dict)

    @property
    def entrypoint(self) -> Mention | None:
        return variable("TAMA_ENTRYPOINT_AGENT") or self.settings.entrypoint

    @property
    def debates(self) -> list[str]:
        return [name for name, agent in self.agents.items() if agent.pattern == "debate"]

    def reach(self, entries: Iterable[str]) -> list[str]:
        """These agents and all that they call, if they exist."""
        names = [name for name in entries if name in self.agents]
        seen = set(names)
        for name in names:  # grows as it goes
            for called, _ in self.agents[name].calls:
                if called in self.agents and called not in seen:
                    seen.add(called)
                    names.append(called)
        return names


def is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def load_project(folder: Path) -> Project:
    project = Project()
    for name, path in _find(folder, "agents", "AGENT.md"):
        problems: list[Problem] = []
        parts = _read_markdown(path, folder, problems)
        project.agents[name] = (
            read_agent(name, *parts) if parts else AgentFile(Location(_shown(path), 1), problems)
        )
    if not project.agents:
        raise UsageError(
            f"There is no project in {folder}: it has no agents/NAME/AGENT.md.",
            "Name its folder with --project, or start one with: rebut add debate NAME",
        )
    for name, path in _find(folder, "skills", "SKILL.md"):
        problems = []
        parts = _read_markdown(path, folder, problems)
        project.skills[name] = read_skill(name, *parts) if parts else SkillFile(problems)
    path = folder / SETTINGS_FILE
    if os.path.lexists(path) and (read := _read(path, folder, project.settings.problems)):
        project.settings = read_settings(read[1], _shown(path))
        project.settings.content = read[0]
    return project


def project_files(folder: Path) -> dict[str, Path]:
    """Each file that is read, under the usual spelling of its path."""
    files = {
        f"{kind}/{name}/{file}": path
        for kind, file in (("agents", "AGENT.md"), ("skills", "SKILL.md"))
        for name, path in _find(folder, kind, file)
    }
    files[SETTINGS_FILE] = folder / SETTINGS_FILE
    return {name: path for name, path in files.items() if path.is_file() and is_inside(path, folder)}


def _find(folder: Path, kind: str, file: str) -> list[tuple[str, Path]]:
    """`agents/team/bull/AGENT.md` is named `team/bull`."""
    top = folder / kind
    if top.exists() and not is_inside(top, folder):
        raise UsageError(
            f"{top} is a link that leads outside the project.", "Copy that folder into the project."
        )
    found = []
    for below in _folders(top):
        with suppress(OSError):
            # Any letter case, as on the macOS or Windows disk where the project may have been written.
            if spellings := sorted(
                each.name for each in below.iterdir() if each.name.lower() == file.lower()
            ):
                name = unicodedata.normalize("NFC", below.relative_to(top).as_posix())
                found.append((name, below / (file if file in spellings else spellings[0])))
    return sorted(found)


def _folders(top: Path) -> Iterator[Path]:
    """All below `top` that are not hidden. A link to a folder is one of them, but is not entered."""
    for parent, children, _ in os.walk(top):
        children[:] = [child for child in children if not child.startswith(".")]
        yield from (Path(parent, child) for child in children)


def _read_markdown(path: Path, folder: Path, problems: list[Problem]) -> tuple[Fields, str] | None:
    read = _read(path, folder, problems)
    return split(read[1], _shown(path), problems) if read else None


def _read(path: Path, folder: Path, problems: list[Problem]) -> tuple[bytes, str] | None:
    try:
        if not is_inside(path, folder):
            raise Unreadable("behind a link that leads outside the project", "Copy it into the project.")
        if not path.is_file():
            raise Unreadable("not a regular file")
        if path.stat().st_size > _MOST_BYTES:
            raise Unreadable("larger than 1 MB", "Give documents to the panel with --files.")
        content = path.read_bytes()
        return content, decode(content)
    except Unreadable as error:
        problems.append(Location(_shown(path), 1).error(f"This is {error.cause}.", error.fix))
    except OSError as error:
        problems.append(Location(_shown(path), 1).error(f"The file cannot be read: {error.strerror}."))
    return None


def _shown(path: Path) -> str:
    """A path that opens from where the user stands."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
