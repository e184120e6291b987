"""The steps before a turn's answer, each of which extends the prompt.

A step with a protocol's own tools is a turn in the journal. One that only looks things up is part of the next.
"""

from rebut.core.errors import TurnFailed
from rebut.core.events import ToolCalled
from rebut.core.floor import Floor, Replies
from rebut.core.journal import DRAFT
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Lookup, Seat, Turn
from rebut.turns.calls import read_calls
from rebut.turns.lookups import FEWEST_TOKENS, STEP_TOKENS, TOOLS
from rebut.turns.options import TurnOptions
from rebut.turns.tools import ToolUse

_OVERDUE = "That reply calls a tool, and no more can be called. Answer the task now, from what you have."
_OFFER_TOKENS = 400
_AN_ARGUMENT = 250  # characters


class Steps:
    def __init__(self, floor: Floor, seat: Seat, prompt: Prompt, options: TurnOptions) -> None:
        self.prompt = prompt
        self._floor, self._seat = floor, seat
        self._form, self._tools = options.get("form"), options.get("tools")
        self._lookups = lookups = options.get("lookups")
        self._begun = self._drafted = False
        self._said: list[str] = []  # the replies that only looked up, since the last turn in the journal
        self._noted = 0  # how many look-ups earlier turns in the journal hold
        if lookups:
            if self._tools:
                self._tools.others = TOOLS
            # A prompt that has outgrown its room is shortened in any case.
            if (spare := lookups.room - prompt.tokens) < _OFFER_TOKENS + FEWEST_TOKENS:
                share = floor.plan.lookup_tokens // 2 or STEP_TOKENS // 2
                lookups.room += max(share, _OFFER_TOKENS + FEWEST_TOKENS) - spare

    def begin(self) -> None:
        if self._tools:
            self.prompt = self._tools.offer(self.prompt)
        if self._lookups and not self._begun:
            self.prompt = self._lookups.offer(self.prompt)
        elif self._lookups and self._tools and not self._tools.may_call:
            self._lookups.left = 0
        self._begun, self._drafted, self._said = True, False, []

    async def draft(self, replies: Replies) -> tuple[Turn, list[Turn]]:
        """The first reply that is no look-up, and the replies before it. Raises TurnFailed."""
        lookups, tools, before = self._lookups, self._tools, list[Turn]()
        schema, self._drafted = self._form.shape if self._form else None, True
        replies.is_step = self._looks_up if lookups else None
        while True:
            may_call = bool((tools and tools.may_call) or (lookups and lookups.left))
            stage = f"{DRAFT}.{len(before) + 1}" if before else DRAFT
            turn = await replies.get(stage, self._seat, self.prompt, schema, may_call=may_call)
            if not (lookups and lookups.left and self._looks_up(turn.text)):
                break
            fresh, told = bool(replies.attempts), len(lookups.made)
            await replies.keep_for_good()
            self._look_up(turn.text)
            self._tell(turn, lookups.made[told:] if fresh else [])
            before.append(turn)
        if self._overdue(turn.text):
            await replies.keep()
            before.append(turn)
            self.prompt = self.prompt.append(Material("reply", "your earlier reply", turn.text), _OVERDUE)
            why = "It called a tool after its last step."
            seat = author_of(turn, self._seat)
            turn = await replies.get("overdue", seat, self.prompt, schema, retrying=why)
            # A whole argument that ends with a call, even now, is more likely quoting it.
            argues = not self._form and self._looks_up(turn.text) and turn.text.find("{") > _AN_ARGUMENT
            if self._overdue(turn.text) and not argues:
                await replies.discard()
                limit = "--lookups" if self._looks_up(turn.text) else "max_iter"
                cause = f"Agent '{turn.agent}' was still calling tools at its last step ({limit})"
                raise TurnFailed(turn.key, f"{cause}, even after a repair request.")
        return turn, before

    def noted_in(self, turn: Turn) -> Turn:
        if not (lookups := self._lookups):
            return turn
        return turn.but(lookups=tuple(lookups.made[self._noted :]), steps=tuple(self._said))

    async def answer(self, key: str, turn: Turn, tools: ToolUse) -> None:
        """Make the calls of a step with the protocol's tools."""
        for said in turn.steps[len(self._said) :] if self._lookups else ():  # it came from the journal
            self._look_up(said)
        self.prompt = self.prompt.append(*await tools.answer(self._floor, key, turn))
        calls = [call for call in read_calls(turn.text, TOOLS) if call.tool in TOOLS]
        if lookups := self._lookups:
            self._noted = len(lookups.made)  # those that follow are listed with the next turn
            self.prompt = lookups.answer(self.prompt, calls) if calls else self.prompt
            self._tell(turn, lookups.made[self._noted :] if self._drafted else [])

    def _look_up(self, reply: str) -> None:
        if self._lookups:
            self.prompt = self._lookups.step(self.prompt, reply)
            self._said.append(reply)

    def _tell(self, turn: Turn, made: list[Lookup]) -> None:
        for each in made:
            self._floor.emit(
                ToolCalled(run=self._floor.run, key=turn.key, seat=turn.seat, agent=turn.agent, **dict(each))
            )

    def _looks_up(self, reply: str) -> bool:
        """Whether the reply only looks things up. At the last step, a valid answer beside a call stands."""
        if not (self._lookups and self._lookups.wanted(reply)) or (
            self._tools and self._tools.working(reply)
        ):
            return False
        return bool(self._lookups.left or not (self._form and self._form.read(reply)[0]))

    def _overdue(self, reply: str) -> bool:
        tools = self._tools
        return self._looks_up(reply) or bool(tools and not tools.may_call and tools.working(reply))


def author_of(draft: Turn, seat: Seat) -> Seat:
    """Whoever wrote the draft repairs it."""
    chain = [agent.name for agent in seat.chain]
    first = chain.index(draft.agent) if draft.agent in chain else 0
    return seat.but(agent=seat.chain[first], fallbacks=seat.chain[first + 1 :])
