"""The table of a run that is going on."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from typing import TYPE_CHECKING

from rebut.audit.turns import audit_findings
from rebut.core.citation import Citation
from rebut.core.events import Notice
from rebut.core.floor import Floor
from rebut.core.journal import QUERIES, SHOWN, Memo
from rebut.core.prompt import Material, Prompt
from rebut.core.source import Source
from rebut.core.types import Seat, Turn
from rebut.core.verdict import Verdict
from rebut.corpus.index import OpenIndex
from rebut.corpus.selection import cited_passages
from rebut.turns.auditor.grounds import Grounds
from rebut.turns.brief import Brief
from rebut.turns.calls import ToolCall
from rebut.turns.inbox import Inbox
from rebut.turns.lookups import Lookups, with_cited
from rebut.turns.options import TurnOptions, TurnRequest
from rebut.turns.proposed_searches import propose_searches
from rebut.turns.rehearsal import Play, rehearse
from rebut.turns.table import T, Table
from rebut.turns.tools import ToolUse
from rebut.turns.turn import take_turn

if TYPE_CHECKING:
    from rebut.turns.auditor.run_audit import RunAudit


class LiveTable(Table):
    def __init__(self, floor: Floor, play: Play, index: OpenIndex | None = None) -> None:
        super().__init__(floor.run, floor.plan, floor.replay)
        self._floor, self._play = floor, play
        self.corpus.index = index
        self._brief: Brief | None = None
        self._inbox = Inbox(floor, self.checker)
        # The agents whose tools read each source.
        self._readers: defaultdict[str, set[str]] = defaultdict(set)

    @cached_property
    def _run_audit(self) -> "RunAudit":
        from rebut.turns.auditor.run_audit import RunAudit

        return RunAudit(self._floor, self.checker, self._readers)

    async def _take(self, request: TurnRequest) -> Turn:
        prompt, options = await self._briefed(request)
        prompt = await self._inbox.added_to(request.key, prompt)
        check = self.checker if self.plan.cites else None
        turn = await take_turn(self._floor, check, request.key, request.seat, prompt, options)
        for result in tools.results if (tools := options.get("tools")) else ():
            for source in result.found.sources:
                self._readers[source.id].add(turn.agent)
        return turn

    async def _briefed(self, request: TurnRequest) -> tuple[Prompt, TurnOptions]:
        """With the passages that others cited, and with look-ups if there is more to see."""
        if request.own_prompt:
            return request.own_prompt, request.options
        plan, seat, options, heard = self.plan, request.seat, request.options, list(request.heard)
        own = options.get("shown")
        brief = Brief(plan, own) if own else self._brief or await self._show([plan.subject])
        known = {*brief.passages, *(f"{message}.1" for message in self.checker.heard)}
        if self.corpus.has_more_than(known):
            if earlier := ", ".join(each for each in plan.cited if each not in known):
                heard.insert(
                    0, Material("run", "passages that an earlier run cited", earlier, cites=plan.cited)
                )
            heard, known = with_cited(self.corpus, heard, known, plan.lookup_tokens // 2)
            if plan.looks_up(seat) and self.corpus.has_more_than(known):
                profile = await self._floor.caller.runtime.first_profile(seat)
                # A repair quotes the reply, so that needs room too.
                room = (profile.prompt_tokens if profile else 0) - request.size.reply
                options = options | {"lookups": Lookups(self.corpus, known, plan.lookups, room, plan.cites)}
        return brief.ask(request._replace(heard=tuple(heard), options=options))

    async def _conclude(self, request: TurnRequest) -> Turn:
        key, judge, heard, options = request.key, request.seat, request.heard, request.options
        labels = {part.turn: part.label for part in heard if part.turn}
        turns = await self.audit(key, judge, [self.journal.turns[each] for each in labels])
        fresh = {labels[turn.key]: turn.citations for turn in turns if turn.key not in self._verdicts}
        judged = [self.journal.audited(self.journal.turns[each]) for each in self._judged[key]]
        given = [self.plan.subject, *(part.text for part in heard if part.kind == "message")]
        grounds = Grounds(judge, judged, given, options.get("form"))
        if self.plan.audited:
            options = options | {"vet": partial(self._run_audit.faults, grounds)}
        turn = await self._take(request._replace(heard=(*heard, *audit_findings(fresh)), options=options))
        if self.corpus.shared or any(each.source for said in (*judged, turn) for each in said.citations):
            await self._run_audit.of_verdict(grounds, turn)
        return turn

    async def _audit(self, judge: Seat, turns: Sequence[Turn]) -> None:
        if self.plan.audited and any(turn.citations for turn in turns):
            await self._run_audit.of_turns(judge, turns)

    async def _ask_auditor(
        self, request: TurnRequest, heard: Iterable[Material], cited: Sequence[Citation]
    ) -> Turn | None:
        if not (auditor := await self._run_audit.seat(request.seat)):
            return None
        brief = Brief(self.plan, cited_passages(self.corpus.shared, cited), cited=False)
        prompt = await self._inbox.added_to(
            request.key, replace(brief.prompt(request.task, heard), once=True)
        )
        with self._floor.aside():
            return await take_turn(self._floor, None, request.key, auditor, prompt, request.options)

    async def together(self, calls: Sequence[Callable[[], Awaitable[T]]], *, need: int) -> list[T | None]:
        return await self._floor.together(calls, need=need)

    async def record(self, key: str, compute: Callable[[], Awaitable[T]]) -> T:
        return await self._floor.record(key, compute)

    async def fetch(
        self, key: str, read: Callable[[], Awaitable[tuple[T, Sequence[Source]]]]
    ) -> tuple[T | None, list[Source]]:
        return await self._floor.fetch(key, read)

    async def call_tools(self, key: str, tools: ToolUse, calls: Sequence[ToolCall]) -> None:
        await tools.call(self._floor, key, calls)

    async def choose_passages(self) -> None:
        proposed: list[str] = []
        if not self.corpus.fits(self.plan.document_tokens):
            searchers = (await rehearse(self._play, self.plan)).searchers
            # In a run of format 1, every seat proposed them.
            if QUERIES in self.journal.memos or any(
                self.seats[name].agent.name in self.plan.small for name in searchers
            ):
                proposed = await self.record(QUERIES, partial(propose_searches, self, searchers))
        await self._show([self.plan.subject, *proposed])

    async def show_passages(self, queries: Sequence[str]) -> None:
        await self._show(queries)

    async def _show(self, queries: Sequence[str]) -> Brief:
        selection = self.corpus.select(self.plan.document_tokens, queries)
        self._brief = Brief(self.plan, selection)
        if self.corpus.has_more_than(selection.passages):
            ids = list(selection.passages)
            key = SHOWN + sha256(" ".join(ids).encode()).hexdigest()[:12]
            if key not in self.journal.memos:
                await self._floor.write(Memo(key=key, value=ids))
        for note in selection.left_out:
            await self._floor.notice(note)
        return self._brief

    async def notice(self, message: str) -> None:
        await self._floor.notice(message)

    def hold(self, verdict: Verdict, news: str = "") -> None:
        self._floor.outcome = verdict.outcome
        if news:
            self._floor.emit(Notice(run=self.run, kind="ledger", message=news, data=verdict.so_far()))
