"""Learns a protocol's shape by running it with no model: who has yet to speak, having heard how much."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from rebut.core.citation import Citation
from rebut.core.errors import TurnFailed
from rebut.core.journal import Replay
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Plan, Seat, Turn
from rebut.corpus.selection import Selection
from rebut.turns.brief import Brief
from rebut.turns.lookups import STEP_TOKENS
from rebut.turns.options import Size, TurnRequest
from rebut.turns.table import T, Table
from rebut.turns.templates import PROMPTS

Play = Callable[[Table], Awaitable[object]]


class Call(NamedTuple):
    seat: str
    hears: int = 0  # how many earlier turns its prompt holds
    size: Size = Size()
    reads: bool = True  # whether its prompt holds the documents
    step: int = 0  # how many tool steps its prompt holds
    step_tokens: int = 2000  # a step's calls to tools, and what they found
    looks_up: bool = False  # its reply is a few calls


class Due(NamedTuple):
    seat: Seat  # of an audit, its judge
    audit: bool = False
    start: str = ""  # of a prompt that the protocol writes itself


def with_lookups(calls: Iterable[Call], plan: Plan) -> list[Call]:
    """As if each turn took all the steps that it may."""
    found = min(STEP_TOKENS, plan.lookup_tokens // max(plan.lookups, 1))
    every: list[Call] = []
    for call in calls:
        if not (call.reads and plan.looks_up(plan.seats[call.seat])):
            every.append(call)
            continue
        steps = range(0 if call.step else plan.lookups)
        every += [call._replace(step=step, step_tokens=found, looks_up=True) for step in steps]
        every.append(call._replace(step=call.step + plan.lookups, step_tokens=found))
    return every


class Rehearsal(Table):
    rehearsing = True

    def __init__(self, plan: Plan, journal: Replay) -> None:
        super().__init__("", plan, journal)
        self.calls: list[Call] = []
        self.audits: list[Call] = []  # each under its judge's seat; made only if the plan is audited
        self.uses_tools = False
        self.views: list[Selection] = []  # of the calls that have their own
        self.next: list[Due] = []  # the calls that can follow those which wait for no other
        self._behind = 0  # how many turns in a row must be taken before this point
        self._foreseen: list[Turn] = []
        self._judges: dict[str, None] = {}
        self._speakers: dict[str, None] = {}  # the seats that argue, in order
        self._searching = False
        self._opening: TurnRequest | None = None
        self._final_losses = journal.lost

    @property
    def searchers(self) -> list[str]:
        """The seats that would propose searches, if the documents were too long."""
        return list(self._speakers or self._judges) if self._searching else []

    def opening(self, plan: Plan, shown: Selection) -> Prompt:
        """The prompt of the first call that reads the documents."""
        brief = Brief(plan, shown)
        return brief.ask(self._opening)[0] if self._opening else brief.prompt("")

    async def _take(self, request: TurnRequest) -> Turn:
        if not request.own_prompt:
            self._speakers[request.seat.name] = None
        return self._foresee(request)

    async def _conclude(self, request: TurnRequest) -> Turn:
        judge, heard = request.seat, {part.turn for part in request.heard}
        await self.audit(request.key, judge, [turn for turn in self._taken() if turn.key in heard])
        self._judges[judge.name] = None
        turn = self._foresee(request)
        if turn.key not in self.journal.turns:
            self._foresee_audit(1, judge)
        return turn

    async def _audit(self, judge: Seat, turns: Sequence[Turn]) -> None:
        unread = [turn for turn in turns if turn.key not in self.journal.audits]
        if count := sum(bool(turn.citations) or turn.key not in self.journal.turns for turn in unread):
            self._foresee_audit(count, judge)

    async def _ask_auditor(
        self, request: TurnRequest, heard: Iterable[Material], cited: Sequence[Citation]
    ) -> Turn | None:
        taken = self.journal.audit_calls.get(request.key)
        if not taken:
            self.audits.append(Call(request.seat.name, size=request.size, reads=False))
            self._note(Due(request.seat, audit=True, start=PROMPTS.render("rules", cited=False)))
        return taken

    def _foresee_audit(self, turns: int, judge: Seat) -> None:
        """A turn's claims and their passages take about 2,000 tokens, and the readings of them 300."""
        self.audits.append(Call(judge.name, size=Size(reply=300 * turns, schema=2000 * turns), reads=False))
        self._note(Due(judge, audit=True))

    def _note(self, due: Due, again: bool = False) -> None:
        """An audit may have nothing to read, and a tool step may be the last, so neither puts others behind."""
        if self._behind == 1 or (again and not self._behind):
            self.next.append(due)

    def _taken(self) -> list[Turn]:
        return [*super()._taken(), *(turn for turn in self._foreseen if not turn.preparatory)]

    def _foresee(self, request: TurnRequest) -> Turn:
        """The journal's turn, or else an empty one, whose calls are noted."""
        key, seat, _, heard, options, own_prompt = request
        tools, size = options.get("tools"), request.size
        self.uses_tools |= bool(tools)
        hears = max(sum(part.kind != "check" for part in heard), size.hears)
        for number, step in enumerate(tools.keys(key) if tools else [key], 1):
            if step in self._final_losses:
                raise TurnFailed(step, self._final_losses[step])
            if turn := self.journal.turns.get(step):
                if tools is None or turn.final:
                    return turn
                continue
            if not (own_prompt or self._opening):
                self._opening = request
            self.calls.append(Call(seat.name, hears, size, not own_prompt, number - 1))
            self.views += filter(None, [options.get("shown")])
            if tools and number >= tools.usual_steps:
                break
        self._note(Due(seat, start=own_prompt.shared if own_prompt else ""), again=bool(tools))
        self._behind += 1
        self._foreseen.append(
            Turn.model_construct(key=key, seat=seat.name, agent=seat.agent.name, model=None, text="")
        )
        return self._foreseen[-1]

    async def together(self, calls: Sequence[Callable[[], Awaitable[T]]], *, need: int) -> list[T | None]:
        ends: list[T | None] = []
        before = after = self._behind
        for call in calls:
            self._behind = before
            try:
                ends.append(await call())
            except TurnFailed:
                ends.append(None)
            after = max(after, self._behind)
        self._behind = after
        if sum(end is not None for end in ends) < need:
            raise TurnFailed("", "Too few are left.")
        return ends

    async def record(self, key: str, compute: Callable[[], Awaitable[T]]) -> T:
        return cast(T, self.journal.memos[key]) if key in self.journal.memos else await compute()

    async def choose_passages(self) -> None:
        self._searching = True


async def rehearse(play: Play, plan: Plan, journal: Replay | None = None) -> Rehearsal:
    rehearsal = Rehearsal(plan, journal or Replay())
    with suppress(TurnFailed):
        await play(rehearsal)
    return rehearsal
