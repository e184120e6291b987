import pytest

from rebut.agentfiles.lint import lint
from rebut.agentfiles.project import load_project
from rebut.agentfiles.seating import open_panel
from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.runtime import Runtime
from rebut.speakers import make_speaker


class Files:
    """A debate `d` of `a` and `b`, judged by `j`."""

    def __init__(self, folder):
        self.folder = folder
        self.config = {
            "defaults": {"agent_a": "mine"},
            "agents": {"mine": {"command": ["mine"], "role": "critic"}},
        }
        self.debate("d", "a, b")
        for name in "abj":
            self.agent(name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def agent(self, name, more="", pattern="oneshot"):
        self.write(f"agents/{name}/AGENT.md", f"---\npattern: {pattern}\n{more}\n---\nSpeak as {name}.\n")

    def debate(self, name, agents, judge="j", more=""):
        self.agent(name, f"agents: [{agents}]\njudge: {judge}\n{more}", "debate")

    @property
    def roster(self):
        return Roster(Config.model_validate(self.config), self.folder, Runtime(make_speaker))

    def lint(self):
        return [str(problem) for problem in lint(load_project(self.folder), self.roster)]

    async def open(self, entry=None, model=None, trust=False):
        return await open_panel(self.folder, self.roster, entry=entry, model=model, trust=trust)

    async def seated(self, **options):
        return {seat.name: seat.agent for seat in (await self.open(**options))[1]}


@pytest.fixture
def files(tmp_path, monkeypatch):
    files = Files(tmp_path / "panel")
    monkeypatch.chdir(files.folder)
    return files
