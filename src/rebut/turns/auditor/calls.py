"""Puts claims to the auditor: in batches, each claim once, and never at the cost of the run."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from hashlib import sha256
from math import ceil
from typing import Any

from rebut.audit.meaning import Question
from rebut.audit.turns import RunChecker
from rebut.core.citation import Citation
from rebut.core.errors import BudgetExceeded, TurnFailed
from rebut.core.events import AuditStarted, Notice
from rebut.core.floor import Floor
from rebut.core.journal import READING, UNREAD, Memo
from rebut.core.notes import Note
from rebut.core.tokens import estimate_tokens
from rebut.core.types import AUDITING, Seat
from rebut.turns.auditor.prompt import Readings, auditor_prompt
from rebut.turns.options import Size
from rebut.turns.turn import take_turn

_MOST_CLAIMS = 30  # in one call
_MOST_TOKENS = 40_000
_REPLY_TOKENS = 120  # for one claim


class Auditor:
    def __init__(self, floor: Floor, checker: RunChecker) -> None:
        self._floor, self._checker = floor, checker
        self._given_up: set[str] = set()

    def answer(self, question: Question) -> Mapping[str, Any] | None:
        """It has the `agent` that gave it."""
        return self._floor.replay.memos.get(READING + question.digest)

    async def read(
        self, seat: Seat | None, questions: Sequence[Question], held: Collection[str] = ()
    ) -> list[list[Citation]]:
        """Each question's final citations. `held` are the private sources that the seat's agents have read."""
        new = {each.digest: each for each in questions if each.readable and not self.answer(each)}
        if seat and (due := [each for digest, each in new.items() if digest not in self._given_up]):
            await self._ask(seat, due, held)
        return [each.settled(self._checker.checker, self.answer(each)) for each in questions]

    async def foresee(self, seat: Seat, questions: Sequence[Question]) -> list[Size]:
        """The calls that `read` would make, each with its whole prompt counted as `schema`."""
        due = list({each.digest: each for each in questions if each.readable}.values())
        sources = self._floor.replay.sources
        return [
            Size(_REPLY_TOKENS * len(batch), estimate_tokens(str(auditor_prompt(batch, sources, ()))))
            for batch in (await self._batches(seat, due, ()) if due else ())
        ]

    async def _ask(self, seat: Seat, questions: list[Question], held: Collection[str]) -> None:
        floor = self._floor
        # A bare passage id of another seat's private source leaves nothing that may be shown.
        questions = [
            each
            for each in questions
            if each.verdict
            or any(one.quote or not one.private or one.source in held for one in each.evidence)
        ]
        if not questions:
            return
        floor.emit(AuditStarted(run=floor.run, agent=seat.agent.name, claims=len(questions)))
        batches = await self._batches(seat, questions, held)
        with floor.aside():
            ends = await floor.together([partial(self._call, seat, each, held) for each in batches], need=0)
        memos = [memo for end in ends for memo in end or ()]
        missed = dict.fromkeys(str(Note.stored(memo.value)) for memo in memos if memo.key.startswith(UNREAD))
        for why in missed:
            if why not in floor.replay.notices:
                floor.emit(Notice(run=floor.run, message=why))
        # All at once, so that a resume makes the same batches, and finds their calls in the journal.
        await floor.write(*memos)
        self._given_up.update(each.digest for each in questions if not self.answer(each))

    async def _batches(
        self, seat: Seat, questions: list[Question], held: Collection[str]
    ) -> list[list[Question]]:
        most, room = _MOST_CLAIMS, _MOST_TOKENS
        if profile := await self._floor.caller.runtime.first_profile(seat):
            most = max(1, min(most, profile.reply_tokens // _REPLY_TOKENS))
            room = min(room, profile.prompt_tokens * 3 // 4)  # the rest is for the schema and a repair

        def split(batch: list[Question]) -> Iterator[list[Question]]:
            prompt = auditor_prompt(batch, self._floor.replay.sources, held)
            if len(batch) == 1 or estimate_tokens(str(prompt)) <= room:
                yield batch
            else:
                yield from split(batch[: len(batch) // 2])
                yield from split(batch[len(batch) // 2 :])

        batches: list[list[Question]] = []
        for verdict in dict.fromkeys(each.verdict for each in questions):  # each has its own instructions
            alike = [each for each in questions if each.verdict == verdict]
            size = ceil(len(alike) / ceil(len(alike) / most))
            batches += [part for at in range(0, len(alike), size) for part in split(alike[at : at + size])]
        return batches

    async def _call(self, seat: Seat, batch: list[Question], held: Collection[str]) -> list[Memo]:
        """A memo for each question: its answer, or why it has none."""
        floor, form = self._floor, Readings(batch)
        key = AUDITING + sha256("".join(each.digest for each in batch).encode()).hexdigest()[:12]
        prompt = auditor_prompt(batch, floor.replay.sources, held)
        try:
            turn = await take_turn(floor, None, key, seat, prompt, {"form": form})
        except (TurnFailed, BudgetExceeded) as error:
            why = floor.redact(f"The auditor left claims unread, so their meaning is not checked. {error}")
            return [_unread(question, why) for question in batch]
        why = f"The auditor, '{turn.agent}', skipped claims, so their meaning is not checked."
        return [
            Memo(key=READING + question.digest, value=answer | {"agent": turn.agent})
            if (answer := (turn.data or {}).get(name))
            else _unread(question, why)
            for question, name in zip(batch, form.ids, strict=True)
        ]


def _unread(question: Question, why: str) -> Memo:
    """It is among the run's notices only until a resume has the claim read."""
    return Memo(key=UNREAD + question.digest, value=Note(why, "limit")._asdict())
