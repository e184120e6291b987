"""What a new run copies from an earlier one. It holds its own copy, so the earlier one can be forgotten."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import TYPE_CHECKING

from rebut.config.roster import Roster
from rebut.core.journal import AUDITED, HEARD, PLACE, QUERIES, READING, TAKEN, Entry, Memo
from rebut.core.prompt import Material
from rebut.core.record import Record
from rebut.core.secrets import Redactor
from rebut.core.source import REPOSITORY, Source
from rebut.core.types import Parent, Plan, Seat, Usage
from rebut.corpus.skipped import is_unread, name_and_cause, noteworthy
from rebut.protocols.verdicts import verdict_of
from rebut.service.saying import message_of, valid_text
from rebut.system.errors import UsageError
from rebut.turns.brief import with_findings

if TYPE_CHECKING:
    from rebut.protocols.sequels import Sequel

_BELOW_EVERY_TIER = REPOSITORY + 1


def lent_sources(earlier: Record, sequel: "Sequel | None") -> Iterator[Source]:
    """A message stays a message where the turns that heard it are taken over. Elsewhere it is a document."""
    heard = {message.source for message in earlier.journal.said if message.before and sequel and sequel.turns}
    lower = _BELOW_EVERY_TIER if sequel and sequel.new_first else 0
    for source in earlier.journal.sources.values():
        yield source.but(private=False, interjected=source.id in heard, tier=source.tier + lower)


def numbered_after(lent: Sequence[Source], found: Sequence[Source]) -> list[Source]:
    """Under the next ids. A copy of a document that was lent is not new, whatever its name."""
    known = {source.sha256 for source in lent}
    numbers = count(max((int(source.id[1:]) for source in lent), default=0) + 1)
    return [source.but(id=f"S{next(numbers)}") for source in found if source.sha256 not in known]


def with_fallbacks(seat: Seat, parent: Record, roster: Roster) -> Seat:
    """A fallback that really spoke in this seat stays one, as the seat's own agent may still be unable to."""
    spoke = dict.fromkeys(turn.agent for turn in parent.journal.transcript if turn.seat == seat.name)
    seated = {agent.name for agent in seat.chain}
    kept = (roster.agent(name) for name in spoke if name not in seated and roster.knows(name))
    return seat.but(fallbacks=(*seat.fallbacks, *kept))


def as_sequel(plan: Plan, sequel: "Sequel", added: Sequence[Source], skipped: Sequence[str]) -> Plan:
    parent = sequel.parent.run
    unread = [line for line in skipped if line not in parent.plan.skipped]
    if not added and (missed := next(filter(is_unread, noteworthy(unread)), None)):
        raise UsageError(f"No new document could be read. {missed}", "Give one that can with --files.")
    told = [(part.kind, part.label, part.text) for part in sequel.background]
    if added:
        told.append(("run", "the new documents", "\n".join(f"{each.id} {each.name}" for each in added)))
    still_unread = (
        line for line in parent.plan.skipped if name_and_cause(line)[0] not in {each.name for each in added}
    )
    return plan.but(
        parent=Parent(run=parent.id, sources=tuple(sequel.parent.journal.sources)),
        background=tuple(told),
        setup=plan.setup | dict(sequel.setup),
        skipped=(*still_unread, *unread),
    )


def _heard_messages(parent: Record) -> Iterator[Entry]:
    journal = parent.journal
    for message in journal.said:
        if message.before:
            # What the parent was told of its own parent is in no later prompt.
            gone = 0 if journal.turns[message.before].taken_in else len(parent.run.plan.background)
            yield journal.messages[message.sent]
            yield Memo(key=TAKEN + message.sent, value=journal.memos[TAKEN + message.sent])
            yield Memo(key=PLACE + message.sent, value=journal.memos[PLACE + message.sent] - gone)


def opening_entries(sequel: "Sequel", redact: Redactor) -> Iterator[Entry]:
    """The parent's turns, free of charge, with what was found and said about them; then the user's steer."""
    journal = sequel.parent.journal
    for number, key in enumerate(turn.key for turn in sequel.turns):
        turn = journal.turns[key]
        taken_in = turn.taken_in or sequel.parent.run.id
        yield turn.but(taken_in=taken_in, place=(0, number), without={}, usage=Usage.total([]), seconds=0.0)
        if audit := journal.audits.get(key):
            yield Memo(key=AUDITED + key, value=audit.model_dump(mode="json"))
    if sequel.turns:
        kept = {QUERIES, *(HEARD + turn.key for turn in sequel.turns)}
        yield from _heard_messages(sequel.parent)
        for key, value in journal.memos.items():
            if key in kept or key.startswith(READING):
                yield Memo(key=key, value=value)
    if sequel.steer is not None:
        yield message_of(valid_text(sequel.steer), redact)


def sequel_notices(sequel: "Sequel", redact: Redactor, *, dry: bool) -> Iterator[str]:
    yield f"This run builds on run {sequel.parent.run.id}."
    if dry and sequel.steer:  # a message joins the prompts only once the run has begun
        yield f"Each prompt also gets your own words: “{redact.given(sequel.steer, 'your message')}”"


def as_follow_up(plan: Plan, earlier: Record) -> Plan:
    """A chat's plan, with what it is told of the run that it asks about."""
    cited = (each.passage for turn in earlier.journal.transcript for each in turn.citations)
    return plan.but(
        asks_about=earlier.run.id,
        background=tuple((part.kind, part.label, part.text) for part in _told_of(earlier)),
        cited=tuple(dict.fromkeys([*earlier.run.plan.cited, *filter(None, cited)])),
    )


def _told_of(record: Record) -> Iterator[Material]:
    plan = record.run.plan
    yield from (Material(*part) for part in plan.background)
    yield Material("run", f"the subject of an earlier {plan.protocol}", plan.subject)
    if record.result and (text := verdict_of(record).recap()):
        yield Material("run", "its ledger and verdict", text)
    for turn in record.journal.transcript:
        if turn.asked:
            yield Material("turn", "an earlier message from the user", turn.asked)
        if turn.data is None:
            yield from with_findings("turn", f"{turn.key}, by {turn.seat} ({turn.agent})", turn)
