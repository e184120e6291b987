"""An auditor's reading of claims that were checked outside any run."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import date
from typing import NamedTuple

from rebut.audit.meaning import Question
from rebut.audit.turns import RunChecker
from rebut.config.roster import Roster
from rebut.core.citation import Citation
from rebut.core.events import OnEvent, Preview
from rebut.core.floor import Floor
from rebut.core.journal import Entry, Replay
from rebut.core.printed import counted
from rebut.core.source import Source
from rebut.core.types import AUDITOR, Plan, Usage, UserMessage
from rebut.service.casting import auditor_seat
from rebut.service.preview import preview
from rebut.service.seating import check_seats
from rebut.turns.auditor.calls import Auditor
from rebut.turns.rehearsal import Call


class Audited(NamedTuple):
    claims: list[list[Citation]]
    usage: Usage
    notices: list[str]  # why claims were left unread


class _Unstored:
    async def messages(self) -> list[UserMessage]:
        return []

    async def write(self, *entries: Entry) -> None:
        pass


async def audit_claims(
    roster: Roster,
    agent: str,
    sources: Sequence[Source],
    claims: Sequence[Sequence[Citation]],
    *,
    max_cost: float | None = None,
    timeout: float | None = None,
    approve: Callable[[Preview], Awaitable[None]] | None = None,
    on_event: OnEvent = lambda _: None,
) -> Audited:
    """Each of `claims` is what `Checker.check` gave for one claim. Raises UsageError if the agent cannot speak."""
    seat = auditor_seat(roster, agent, timeout)
    seating = await check_seats([seat], roster.runtime, max_cost)
    plan = Plan(
        protocol="check",
        subject=f"the meaning of {counted(len(claims), 'claim')}",
        seats={AUDITOR: seat},
        date=date.today().isoformat(),
        folder=str(roster.folder),
        output_dir="",
        max_cost=max_cost,
    )
    floor = Floor("", plan, _Unstored(), journal := Replay(), roster.runtime, on_event)
    journal.add(map(floor.redact.source, sources))

    def masked(citation: Citation) -> Citation:
        texts = {name: floor.redact.given(getattr(citation, name), "a claim") for name in ("claim", "quote")}
        return citation.but(**texts)

    asked = [Question(tuple(map(masked, each))) for each in claims]
    auditor = Auditor(floor, RunChecker(journal.sources))
    if approve and (sizes := await auditor.foresee(seat, asked)):
        calls = [Call(AUDITOR, size=size) for size in sizes]
        cited = {each.source for question in asked if question.readable for each in question.evidence}
        sent = [source for source in journal.sources.values() if source.id in cited]
        await approve(preview(plan, seating, calls, (), sent, 0, floor.redact.notices()))
    read = await auditor.read(seat, asked)
    return Audited(read, journal.usage, journal.notices)
