"""A run's audit: of the turns before a judge hears them, and of the verdict after."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from rebut.audit.meaning import echoes, questions
from rebut.audit.turns import RunChecker, describe
from rebut.core.citation import Audit, Citation
from rebut.core.errors import SpeakerError
from rebut.core.events import AuditFinished
from rebut.core.floor import Floor
from rebut.core.journal import AUDITED, Memo
from rebut.core.types import Seat, Turn
from rebut.turns.auditor.calls import Auditor
from rebut.turns.auditor.grounds import Grounds
from rebut.turns.auditor.seat import auditor_for


class RunAudit:
    def __init__(self, floor: Floor, checker: RunChecker, readers: defaultdict[str, set[str]]) -> None:
        self._floor, self._checker, self._readers = floor, checker, readers
        self._auditor = Auditor(floor, checker)

    async def of_turns(self, judge: Seat, turns: Sequence[Turn]) -> None:
        """It asks only about claims that no auditor has read."""
        asked = {turn.key: questions(turn.citations) for turn in turns if turn.citations}
        if not asked or not (seat := await self.seat(judge)):
            return
        read = iter(await self._auditor.read(seat, list(chain(*asked.values())), self._held(seat)))
        final = {key: tuple(chain(*(next(read) for _ in own))) for key, own in asked.items()}
        await self._keep(
            [
                Audit(key=key, auditor=self._reader(self._floor.replay.turns[key]), citations=each)
                for key, each in final.items()
            ]
        )

    async def faults(self, grounds: Grounds, draft: Turn) -> list[str]:
        """What earns a verdict its one repair."""
        if not await self.seat(grounds.judge):
            return []
        claims = chain(*await self._claims(grounds, draft))
        faults = [describe(each).removeprefix("- ") for each in claims if each.status != "verified"]
        return faults + (grounds.form.reliance(draft.data) if grounds.form and draft.data else [])

    async def of_verdict(self, grounds: Grounds, turn: Turn) -> None:
        if turn.key in self._floor.replay.audits:
            return
        own, relied = await self._claims(grounds, turn)
        citations = [*own, *(each for heard in grounds.heard for each in heard.citations)]
        calculations = grounds.form.calculations(turn.data) if grounds.form and turn.data else ()
        cited = {each.source for each in citations}
        known = [each for each in self._floor.replay.sources.values() if not each.private or each.id in cited]
        checker, texts = self._checker.checker.within(known), grounds.texts(turn)
        figures = tuple(checker.trace_texts(texts, citations, calculations, grounds.given))
        if own or relied or figures:
            audit = Audit(key=turn.key, citations=tuple(own), figures=figures, claims=(*own, *relied))
            await self._keep([audit.but(auditor=self._reader(turn))])

    async def _claims(self, grounds: Grounds, turn: Turn) -> tuple[list[Citation], list[Citation]]:
        """The verdict's own citations, and its uncited sentences that the auditor faults."""
        own = questions(turn.citations)
        heard = [question for each in grounds.heard for question in questions(each.citations)]
        suspects = echoes(grounds.texts(turn), turn.citations, heard)
        seat = await self.seat(grounds.judge)
        read = await self._auditor.read(seat, [*own, *suspects], self._held(seat))
        faulted = {each.claim: each for each in chain(*read[len(own) :])}
        return list(chain(*read[: len(own)])), list(faulted.values())

    async def seat(self, judge: Seat) -> Seat | None:
        """The auditor for this judge, if it has one."""
        profiles = {}
        for agent in judge.chain if self._floor.plan.audited else ():
            with suppress(SpeakerError):
                profiles[agent] = await self._floor.caller.runtime.profile(agent)
        return auditor_for(self._floor.plan, judge, profiles)

    def _held(self, seat: Seat | None) -> list[str]:
        """The private sources that every agent of the seat has read with its own tools."""
        agents = {agent.name for agent in seat.chain} if seat else set()
        return [source for source, readers in self._readers.items() if agents <= readers]

    def _reader(self, turn: Turn) -> str | None:
        """The agent that read the turn's claims."""
        answers = filter(None, map(self._auditor.answer, questions(turn.citations)))
        return next((answer["agent"] for answer in answers), None)

    async def _keep(self, audits: Sequence[Audit]) -> None:
        floor = self._floor
        new = [audit for audit in audits if floor.replay.audits.get(audit.key) != audit]
        if new:
            await floor.write(
                *(Memo(key=AUDITED + each.key, value=each.model_dump(mode="json")) for each in new)
            )
        for audit in new:
            floor.emit(AuditFinished(run=floor.run, **dict(audit)))
