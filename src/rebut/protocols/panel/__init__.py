"""A debate that AGENT.md files define: members argue in rounds, and a judge decides."""

from dataclasses import dataclass, field
from functools import partial

from rebut.agentfiles.types import Member, Panel
from rebut.core.prompt import Material
from rebut.core.types import Turn
from rebut.core.verdict import Presentation
from rebut.core.verdict import Verdict as Base
from rebut.protocols.panel.options import Options, cast
from rebut.protocols.panel.toolbox import Toolbox
from rebut.turns.brief import with_findings
from rebut.turns.options import TurnOptions
from rebut.turns.table import Table
from rebut.turns.templates import Templates
from rebut.turns.tools import ToolUse, as_answer

__all__ = ["Options", "Verdict", "cast", "run"]
PROMPTS = Templates(__name__)
_STEPS_WITH_A_SKILL = 3  # read it, use it, answer


@dataclass(frozen=True)
class _Cue:
    """Where a member stands when it is asked to speak. A nested debate passes on what it has heard."""

    key: str = ""
    heard: tuple[Material, ...] = ()
    round: int = 0  # 0 for a judge, or for an entry that is no debate
    judging: bool = False
    missing: tuple[str, ...] = ()
    place: tuple[str, ...] = ()  # its name under those of the debates that hold it, the same in every round

    def key_of(self, part: str, name: str) -> str:
        return "/".join(filter(None, [self.key, part, name]))


class Verdict(Base):
    presentation = Presentation(conclusion="verdict")
    verdict: str | None = None


async def run(table: Table, options: Options) -> Verdict:
    panel = Panel.model_validate(table.plan.setup["panel"])
    await table.choose_passages()
    cue = _Cue("" if panel.members[panel.entry].pattern == "debate" else panel.entry)
    last = await _Members(table, panel, Toolbox(table, panel)).hear(panel.entry, cue)
    return Verdict(verdict=last.text)


@dataclass(frozen=True)
class _Members:
    table: Table
    panel: Panel
    toolbox: Toolbox
    lost: set[tuple[str, ...]] = field(default_factory=set)  # a nested debate goes on without them next round

    async def hear(self, name: str, cue: _Cue) -> Turn:
        member = self.panel.members[name]
        if member.pattern == "debate":
            return await self._debate(member, cue)
        options: TurnOptions = {"refine": as_answer}
        if member.pattern == "react":
            usual = _STEPS_WITH_A_SKILL if member.uses else 1
            offered = partial(self.toolbox.offer, member)
            options = {"tools": ToolUse(offered, self.toolbox.show, member.max_iter - 1, usual_steps=usual)}
        skills = [self.panel.skills[skill] for skill in member.uses if skill in self.panel.skills]
        task = PROMPTS.task("member", member=member, cue=cue, skills=skills)
        speak = self.table.take_turn if cue.round else self.table.conclude
        return await speak(cue.key, self.table.seats[name], task, cue.heard, **options)

    async def _debate(self, debate: Member, cue: _Cue) -> Turn:
        heard, place = list(cue.heard), cue.place
        present = [name for name in debate.agents if (*place, name) not in self.lost]
        for number in range(1, debate.rounds + 1):
            cues = {
                name: _Cue(
                    cue.key_of(f"round.{number}", name),
                    tuple(heard),
                    number,
                    missing=cue.missing,
                    place=(*place, name),
                )
                for name in present
            }
            turns = await self.table.together([partial(self.hear, *each) for each in cues.items()], need=2)
            said = {name: turn for name, turn in zip(present, turns, strict=True) if turn}
            for name, turn in said.items():
                heard += with_findings("position", f"round {number} of {debate.name}, by {name}", turn)
            self.lost.update((*place, name) for name in present if name not in said)
            present = list(said)
        here = sorted(path for path in self.lost if path[: len(place)] == place)
        missing = tuple(dict.fromkeys([*cue.missing, *(path[-1] for path in here)]))
        key = cue.key_of("judge", debate.judge)
        bench = (*place, "", debate.judge)  # the empty name keeps it apart from a debater of the same name
        return await self.hear(
            debate.judge, _Cue(key, tuple(heard), judging=True, missing=missing, place=bench)
        )
