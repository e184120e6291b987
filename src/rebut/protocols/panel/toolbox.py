"""Which tools a member has: its skills unlock them, and the user's flags allow them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import Field

from rebut.agentfiles.types import SEARCH_WEB, Member, Panel
from rebut.config.schema import Config
from rebut.core.prompt import Material
from rebut.core.source import Source
from rebut.core.value import Value
from rebut.corpus.corpus import Corpus
from rebut.protocols.base import Casting
from rebut.protocols.web_search import plan_search, search_tool
from rebut.system.errors import RebutError, suggest
from rebut.turns.arguments import Arguments
from rebut.turns.table import Table
from rebut.turns.tools import Found, Result, Tool

_READ_SKILL = "read_skill"
_FLAGS = {
    "tama_bash": "--allow-shell",
    "tama_http_post": "--allow-post",
    "tama_http_get": "--web",
    SEARCH_WEB: "--web",
}
_WARNINGS = {
    "tama_http_get": "Members may fetch web addresses of their own choosing.",
    "tama_http_post": "Members may send anything that they have read to any web address.",
    "tama_bash": "Members may run shell commands, as you.",
}
_FEWEST_TOKENS, _MOST_TOKENS = 350, 4000  # of one source that a tool read


class _SkillName(Arguments):
    name: str = Field(description="the skill")


class _Allowed(Value):
    private: bool
    off: tuple[str, ...]
    engine: dict[str, Any] | None


def plan_tools(panel: Panel, config: Config, flags: Mapping[str, bool], *, private: bool) -> Casting:
    """Settle what the tools may do, and tell the user. `flags` says which of `_FLAGS` hold."""
    casting = Casting([])
    used = {
        tool for member in panel.members.values() for name in member.uses for tool in _tools_of(panel, name)
    }
    off = tuple(tool for tool, flag in _FLAGS.items() if not flags[flag])
    casting.notices += [
        f"A skill lists {tool}, which stays off without {_FLAGS[tool]}"
        + (", because members hold your documents." if _FLAGS[tool] == "--web" else ".")
        for tool in off
        if tool in used
    ]
    used -= set(off)
    engine = None
    if SEARCH_WEB in used:
        engine = plan_search(config, casting)
        casting.notices.append(f"Members may search the web through {engine}, with queries that they write.")
    casting.notices += [warning for tool, warning in _WARNINGS.items() if tool in used]
    allowed = _Allowed(
        private=private or config.search.allow_private,
        off=off,
        engine=engine.model_dump() if engine else None,
    )
    casting.setup["tools"] = allowed.model_dump(mode="json")
    return casting


def without_web_search(panel: Panel) -> Panel:
    """So that no member is told of a built-in skill that it cannot use."""
    members = {
        name: member.but(uses=tuple(skill for skill in member.uses if skill in panel.skills))
        for name, member in panel.members.items()
    }
    return panel.but(members=members)


def _tools_of(panel: Panel, skill: str) -> tuple[str, ...]:
    return panel.skills[skill].tools if skill in panel.skills else (SEARCH_WEB,)


class Toolbox:
    def __init__(self, table: Table, panel: Panel) -> None:
        self._table, self._panel = table, panel
        self._allowed = _Allowed.model_validate(table.plan.setup["tools"])

    def offer(self, member: Member, results: Sequence[Result]) -> list[Tool]:
        if not member.uses:
            return []
        read = {
            result.call.arguments["name"]
            for result in results
            if result.call.tool == _READ_SKILL and result.ran
        }
        # The built-in skill has no instructions to read first.
        unlocked = [name for name in member.uses if name in read or name not in self._panel.skills]
        names = dict.fromkeys(tool for name in unlocked for tool in _tools_of(self._panel, name))
        reader = Tool(
            _READ_SKILL,
            "Get a skill's instructions.",
            _SkillName,
            partial(self._read_skill, member),
            instructs=True,
        )
        return [*(self._tools[name] for name in names if name in self._tools), reader]

    def show(self, source: Source) -> Material:
        plan = self._table.plan
        room = min(max(plan.document_tokens // 4, _FEWEST_TOKENS), _MOST_TOKENS)
        shown = Corpus({source.id: source.but(private=False)}).select(room, [plan.subject]).documents
        return shown[0] if shown else Material("document", f"{source.id} {source.name}", "[too long to show]")

    async def _read_skill(self, member: Member, arguments: _SkillName) -> Found:
        name = arguments.name
        if name not in member.uses:
            raise RebutError(f"You have no skill '{name}'.", suggest(name, member.uses))
        skill = self._panel.skills.get(name)
        return Found(skill.instructions if skill else f"Call the tool {SEARCH_WEB} with a few keywords.")

    @cached_property
    def _tools(self) -> dict[str, Tool]:
        from rebut.corpus.sources.engines import Engine
        from rebut.corpus.sources.web import Web
        from rebut.protocols.panel.http import http_tools
        from rebut.protocols.panel.workspace import Workspace

        table, allowed = self._table, self._allowed
        tools = [
            *Workspace(Path(table.plan.output_dir), table.run).tools(),
            *http_tools(table.notice, allowed.private),
        ]
        if allowed.engine:
            web = Web(Engine.model_validate(allowed.engine), allow_private=allowed.private)
            tools.append(search_tool(SEARCH_WEB, web, table.notice, private=True))
        return {tool.name: _switched_off(tool) if tool.name in allowed.off else tool for tool in tools}


def _switched_off(tool: Tool) -> Tool:
    async def refuse(_: Arguments) -> Found:
        raise RebutError(
            f"{tool.name} is off, because the user did not pass {_FLAGS[tool.name]}.", "Go on without it."
        )

    return Tool(tool.name, "Switched off in this run.", tool.arguments, refuse)
