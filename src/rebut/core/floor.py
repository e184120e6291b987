"""The only way to call a model. What the journal already holds comes back without a call."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from rebut.core.budget import Budget
from rebut.core.caller import Caller, IsStep
from rebut.core.errors import BudgetExceeded, StoreError, TurnFailed
from rebut.core.events import Event, Notice, OnEvent, SourceAdded, TurnFailedEvent, TurnFinished, TurnStarted
from rebut.core.journal import Entry, Journal, Memo, Replay, notice_memo
from rebut.core.notes import Note
from rebut.core.prompt import Prompt
from rebut.core.runtime import Runtime
from rebut.core.secrets import Redactor
from rebut.core.source import Source
from rebut.core.speaker import Request
from rebut.core.types import AUDITING, Attempt, Outcome, Plan, Seat, Turn

T = TypeVar("T")


@dataclass
class _Branch:
    """One line of a protocol's control flow. Its path orders turns the same way on every run."""

    path: tuple[int, ...] = ()
    steps: int = 0
    lost: dict[str, str] = field(default_factory=dict)

    def next_place(self) -> tuple[int, ...]:
        self.steps += 1
        return (*self.path, self.steps)


class Floor:
    def __init__(
        self,
        run: str,
        plan: Plan,
        journal: Journal,
        replay: Replay,
        runtime: Runtime,
        emit: OnEvent,
    ) -> None:
        self.run = run
        self.plan = plan
        self.replay = replay
        self._emit = emit
        self.redact = Redactor(plan.all_seats, plan.key_variables)
        self.outcome = Outcome()  # what is concluded so far, for a run that does not reach its end
        self.unstored: list[Entry] = []  # what the journal refused; it goes with the next write
        self._journal = journal
        self._final_losses = replay.lost
        self._root = _Branch()
        self._branch = ContextVar("branch", default=self._root)
        budget = Budget(plan.max_cost, replay.charged)
        self.caller = Caller(run, runtime, budget, self.redact, self.emit, self.write, self.notice)

    def emit(self, event: Event) -> None:
        if not getattr(event, "key", "").startswith(AUDITING):
            self._emit(event)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For calls that a resume may skip: they take no place among the turns."""
        outer = self._branch.set(_Branch())
        try:
            yield
        finally:
            self._branch.reset(outer)

    @property
    def lost(self) -> dict[str, str]:
        """The turns that the protocol went on without, and why each failed."""
        return self._root.lost

    async def take(
        self, key: str, seat: Seat, speak: Callable[["Replies"], Awaitable[Turn]], *, structured: bool = False
    ) -> Turn:
        """The journal's turn for `key`, or else the one that `speak` makes. Raises TurnFailed or BudgetExceeded."""
        branch = self._branch.get()
        place = branch.next_place()
        if taken := self.replay.turns.get(key) or self.replay.audit_calls.get(key):
            return taken
        if key in self._final_losses:
            raise TurnFailed(key, self._final_losses[key])
        about: dict[str, Any] = {"run": self.run, "key": key, "seat": seat.name, "agent": seat.agent.name}
        self.emit(TurnStarted(**about, structured=structured))
        replies = Replies(self, key, seat)
        try:
            turn = await speak(replies)
        except (TurnFailed, BudgetExceeded) as error:
            await self.write(*replies.attempts)
            self.emit(TurnFailedEvent(**about, error=str(error)))
            raise
        turn = turn.but(place=place, without=dict(branch.lost))
        await self.write(*replies.attempts, turn)
        self.emit(TurnFinished(run=self.run, **dict(turn)))
        return turn

    async def together(self, calls: Sequence[Callable[[], Awaitable[T]]], *, need: int) -> list[T | None]:
        """Run the calls at once. One whose turn fails gives None, as long as `need` others succeed."""
        parent = self._branch.get()
        place = parent.next_place()
        branches = [_Branch((*place, number), lost=dict(parent.lost)) for number in range(len(calls))]

        async def follow(branch: _Branch, call: Callable[[], Awaitable[T]]) -> T:
            self._branch.set(branch)
            try:
                return await call()
            finally:
                under_way.remove(branch.path)
                self.caller.at_once -= bool(under_way)  # the last to end hands its part back to the parent

        under_way = {branch.path for branch in branches}
        self.caller.at_once += len(branches[1:])
        # Every call runs to its end before any failure is raised, so that no paid reply is dropped.
        ends = await asyncio.gather(*map(follow, branches, calls), return_exceptions=True)
        failures = [end for end in ends if isinstance(end, TurnFailed)]
        for end in ends:
            if isinstance(end, BaseException) and not isinstance(end, TurnFailed):
                raise end
        losses = [branch.lost for branch in branches] + [failure.lost for failure in failures]
        lost = {key: cause for each in losses for key, cause in each.items()}
        if failures and len(ends) - len(failures) < need:
            raise TurnFailed(failures[0].key, " ".join(dict.fromkeys(map(str, failures))), lost)
        parent.lost.update(lost)
        return [None if isinstance(end, BaseException) else end for end in ends]

    async def record(self, key: str, compute: Callable[[], Awaitable[T]]) -> T:
        """Compute a JSON value once in the life of the run."""
        parent = self._branch.get()
        # Turns inside `compute` are skipped on a resume, and must not shift the places of later ones.
        branch = _Branch(parent.next_place(), lost=parent.lost)
        if key not in self.replay.memos:
            outer = self._branch.set(branch)
            try:
                computed = await compute()
            finally:
                self._branch.reset(outer)
            await self.write(self._memo(key, computed))
        return cast(T, self.replay.memos[key])

    async def fetch(
        self, key: str, read: Callable[[], Awaitable[tuple[T, Sequence[Source]]]]
    ) -> tuple[T, list[Source]]:
        """Like `record`, for work that also finds sources. They get their ids here, and join the run."""
        if key not in self.replay.memos:
            value, found = await read()
            ids: list[str] = []
            new: list[Source] = []
            for source in map(self.redact.source, found):
                known = (*self.replay.sources.values(), *new)
                same = [other for other in known if source.but(id=other.id) == other]
                # Not a count of them: a write that failed may have left a gap.
                number = max((int(other.id[1:]) for other in known), default=0) + 1
                new += [] if same else [source.but(id=f"S{number}")]
                ids.append((same or new)[-1].id)
            await self.write(*new, self._memo(key, [value, ids]))
            for source in new:
                self.emit(SourceAdded(run=self.run, id=source.id, name=source.name, sha256=source.sha256))
            for notice in self.redact.notices():
                await self.notice(notice)
        value, ids = self.replay.memos[key]
        return value, [self.replay.sources[source] for source in ids]

    def _memo(self, key: str, value: object) -> Memo:
        # Passing through JSON now gives the first run the very value that a resume will read.
        return Memo(key=key, value=self.redact.json(value))

    async def notice(self, message: str | Note) -> None:
        """Tell the user once, and keep it for the report."""
        text, kind, detail = Note(message) if isinstance(message, str) else message
        note = Note(self.redact(text), kind, self.redact(detail))
        if (memo := notice_memo(note)).key not in self.replay.memos:
            self.emit(Notice(run=self.run, message=str(note)))
            await self.write(memo)

    async def read_messages(self) -> None:
        self.replay.add(each.but(text=self.redact(each.text)) for each in await self._journal.messages())

    async def write(self, *entries: Entry) -> None:
        self.replay.add(entries)
        due, self.unstored = [*self.unstored, *entries], []
        try:
            await self._journal.write(*due)
        except StoreError:
            self.unstored += due
            raise


class Replies:
    """The replies that go into one turn. One that was kept is not asked for again."""

    def __init__(self, floor: Floor, key: str, seat: Seat) -> None:
        self.attempts: list[Attempt] = []  # not yet journaled: each is written together with its reply
        self.is_step: IsStep | None = None  # tells a reply that only looks things up
        self.asked: str | None = None  # in a chat, the message that they answer
        self._floor, self._key, self._seat = floor, key, seat
        self._unkept: list[Memo] = []
        self._memos: list[str] = []

    async def get(
        self,
        stage: str,
        seat: Seat,
        prompt: Prompt,
        schema: dict[str, Any] | None,
        *,
        retrying: str = "",
        may_call: bool = False,
    ) -> Turn:
        """The reply of one `stage` of the turn, such as its repair. `retrying` tells the user why it is needed."""
        self._memos.append(memo := f"{stage}/{self._key}/{self._seat.agent.name}")
        # A chat's new message takes the key of one that got no reply.
        if (kept := self._floor.replay.memos.get(memo)) and kept.get("asked") == self.asked:
            return Turn.model_validate(kept)
        if retrying:
            self._floor.caller.retrying(self._key, seat, seat.agent, retrying)
        started = time.monotonic()
        request = Request(seat.name, prompt, schema, may_call=may_call)
        answer = await self._floor.caller.call(self._key, seat, request, self.is_step)
        turn = Turn(
            key=self._key,
            seat=seat.name,
            agent=answer.agent.name,
            model=answer.reply.model,
            text=answer.reply.text,
            seconds=round(time.monotonic() - started, 3),
            usage=answer.reply.usage,
            caveats=answer.caveats,
            asked=self.asked,
            diff_was_cut=answer.diff_was_cut,
        )
        self.attempts.append(answer.attempt)
        self._unkept.append(Memo(key=memo, value=turn.model_dump(mode="json")))
        return turn

    async def keep(self) -> None:
        """Journal the replies so far, so that a resume does not pay for them again."""
        due: list[Entry] = [*self.attempts, *self._unkept]
        self.attempts, self._unkept = [], []
        if due:
            await self._floor.write(*due)

    async def keep_for_good(self) -> None:
        """No later `discard` takes back the replies so far."""
        await self.keep()
        self._memos = []

    async def discard(self) -> None:
        """Journal their cost, and have a resume ask afresh."""
        self._unkept = [Memo(key=memo, value=None) for memo in self._memos]
        await self.keep()
