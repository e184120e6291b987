"""What a protocol's `run` is given: the seats, the corpus, and the way to take a turn."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TypeVar, Unpack

from rebut.audit.turns import RunChecker
from rebut.core.citation import Citation
from rebut.core.journal import Replay
from rebut.core.prompt import Material, Prompt
from rebut.core.source import Source
from rebut.core.types import AUDITING, STEP, Plan, Seat, Turn, is_part_of
from rebut.core.verdict import Verdict
from rebut.corpus.corpus import Corpus
from rebut.turns.calls import ToolCall
from rebut.turns.options import TurnOptions, TurnRequest
from rebut.turns.templates import Task
from rebut.turns.tools import ToolUse

T = TypeVar("T")


class Table(ABC):
    """`run` is called on a `Rehearsal`, to learn the protocol's shape, and then on a `LiveTable`.

    In a rehearsal, a turn that is not journaled has no text and no data. Outside contact belongs in `fetch`.
    """

    rehearsing = False

    def __init__(self, run: str, plan: Plan, journal: Replay) -> None:
        self.run, self.plan, self.seats, self.journal = run, plan, plan.seats, journal
        self.corpus = Corpus(journal.sources)
        self.checker = RunChecker(journal.sources)
        self.checker.heard.update(plan.parent.sources if plan.parent else ())
        # For the key of each judge's turn, the keys of the turns that it hears.
        self._judged: dict[str, list[str]] = {}
        self._verdicts: set[str] = set()  # the keys of the judges' turns

    @property
    def background(self) -> list[Material]:
        """What the seats are told of an earlier run."""
        return [Material(*part) for part in self.plan.background]

    async def take_turn(
        self,
        key: str,
        seat: Seat,
        task: Task | str | Prompt,
        heard: Iterable[Material] = (),
        **options: Unpack[TurnOptions],
    ) -> Turn:
        """The seat gets the documents, the subject, what it has `heard`, and its task; or a `Prompt` alone.

        Raises TurnFailed or BudgetExceeded.
        """
        task, own_prompt = ("", task) if isinstance(task, Prompt) else (task, None)
        return await self._take(TurnRequest(key, seat, task, tuple(heard), options, own_prompt))

    async def conclude(
        self,
        key: str,
        seat: Seat,
        task: Task | str,
        heard: Iterable[Material] = (),
        **options: Unpack[TurnOptions],
    ) -> Turn:
        """A judge's turn, with the audit before and after it. It has no say in which passages are shown.

        The turn has its final citations, and `journal.audits.get(turn.key)` its figures and claims.
        """
        turn = await self._conclude(TurnRequest(key, seat, task, tuple(heard), options))
        self._verdicts.add(turn.key)
        return self.journal.audited(turn)

    async def audit(self, key: str, judge: Seat, turns: Sequence[Turn]) -> list[Turn]:
        """The turns with their final citations, for a protocol that builds on them before `conclude(key, judge)`."""
        judged = self._judged.setdefault(key, [])
        new = [turn for turn in turns if turn.key not in judged]
        judged += [turn.key for turn in new]
        # Once the judge has spoken, what it was told is final.
        if not any(is_part_of(taken, key) for taken in self.journal.turns):
            due = [self.journal.turns.get(turn.key, turn) for turn in new if turn.key not in self._verdicts]
            await self._audit(judge, due)
        return [self.journal.audited(turn) for turn in turns]

    async def second_opinion(
        self,
        key: str,
        judge: Seat,
        task: Task,
        heard: Iterable[Material],
        cited: Sequence[Citation],
        **options: Unpack[TurnOptions],
    ) -> Turn | None:
        """A call to the judge's auditor, if it has one, which is kept beside the turns.

        Of the documents it is shown the `cited` passages and the user's facts. Raises as `take_turn` does.
        A rehearsal does not read `heard`, so a generator may count on finished turns.
        """
        return await self._ask_auditor(TurnRequest(AUDITING + key, judge, task, (), options), heard, cited)

    async def close(self) -> None:
        """Audit the turns that no judge has heard. The last seat that spoke stands in for one."""
        judged = self._verdicts.union(*self._judged.values())
        if left := [turn for turn in self._taken() if turn.key not in judged]:
            spoke = {turn.seat for turn in left}
            seats = [seat for seat in self.seats.values() if seat.name in spoke] or self.seats.values()
            await self.audit(AUDITING, [*seats][-1], left)

    def _taken(self) -> list[Turn]:
        """Without the steps in which a seat only called tools."""
        return [turn for turn in self.journal.transcript if turn.final or STEP not in turn.key]

    @abstractmethod
    async def _take(self, request: TurnRequest) -> Turn: ...

    @abstractmethod
    async def _conclude(self, request: TurnRequest) -> Turn: ...

    @abstractmethod
    async def _audit(self, judge: Seat, turns: Sequence[Turn]) -> None: ...

    @abstractmethod
    async def _ask_auditor(
        self, request: TurnRequest, heard: Iterable[Material], cited: Sequence[Citation]
    ) -> Turn | None: ...

    @abstractmethod
    async def together(self, calls: Sequence[Callable[[], Awaitable[T]]], *, need: int) -> list[T | None]:
        """Run the calls at once. One whose turn fails gives None, as long as `need` others succeed."""

    @abstractmethod
    async def record(self, key: str, compute: Callable[[], Awaitable[T]]) -> T:
        """Compute a JSON value once in the life of the run."""

    # A rehearsal leaves out all that follows.

    async def fetch(
        self, key: str, read: Callable[[], Awaitable[tuple[T, Sequence[Source]]]]
    ) -> tuple[T | None, list[Source]]:
        """Like `record`, for work that also finds sources."""
        return None, []

    async def call_tools(self, key: str, tools: ToolUse, calls: Sequence[ToolCall]) -> None:
        """Make calls that no model wrote. They join the tools' results."""
        return

    async def choose_passages(self) -> None:
        """If the documents are too long, let the seats search."""
        return

    async def show_passages(self, queries: Sequence[str]) -> None:
        """If the documents are too long, show what these queries find. By default that is the subject."""
        return

    async def notice(self, message: str) -> None:
        """Tell the user once, and keep it for the report."""
        return

    def hold(self, verdict: Verdict, news: str = "") -> None:
        """Keep what is concluded so far, for a run that does not reach its end. With `news`, show it too."""
        return
