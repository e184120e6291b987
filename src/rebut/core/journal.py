"""What a run writes down, so that running its protocol again repeats nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Protocol

from rebut.core.citation import Audit
from rebut.core.notes import Note
from rebut.core.source import Source
from rebut.core.types import AUDITING, STEP, Attempt, Turn, Usage, UserMessage, is_part_of
from rebut.core.value import Value


class Memo(Value):
    """Something other than a turn that would differ on a second run: a search, a tool's result, a notice."""

    key: str
    value: Any


Entry = Attempt | Turn | Source | Memo | UserMessage
NOTICE = "notice/"
DRAFT = "draft"  # begins the key of a memo that holds a turn's first reply
QUERIES = "queries"  # the key of the memo that holds the searches which the seats proposed
SHOWN = "shown:"  # begins the key of a memo that lists the passages of a first view that is not all
HEARD = "heard:"  # begins the key of a memo that lists the user's messages in one turn's prompt
TAKEN = "message:"  # begins the key of a memo that holds the id of a message's source
PLACE = "place:"  # begins the key of a memo that holds where in a prompt's transcript a message stands
READING = "reading:"  # begins the key of a memo that holds the auditor's answer about one claim
UNREAD = "unread:"  # begins the key of a memo that holds the Note on why one claim got no answer
AUDITED = "audited:"  # begins the key of a memo that holds an Audit


class Journal(Protocol):
    async def write(self, *entries: Entry) -> None:
        """Store all of the entries or none, even if the caller is cancelled meanwhile."""

    async def messages(self) -> list[UserMessage]:
        """All that the user has sent so far. They are the only entries that another process writes."""


@dataclass
class Replay:
    """A journal's content."""

    attempts: list[Attempt] = field(default_factory=list)
    turns: dict[str, Turn] = field(default_factory=dict)  # as they were taken, with code's findings alone
    audits: dict[str, Audit] = field(default_factory=dict)  # by the key of the audited turn
    audit_calls: dict[str, Turn] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    memos: dict[str, Any] = field(default_factory=dict)
    messages: dict[str, UserMessage] = field(default_factory=dict)  # as they were sent, by their time

    def add(self, entries: Iterable[Entry]) -> "Replay":
        for entry in entries:
            match entry:
                case Attempt():
                    self.attempts.append(entry)
                case Turn():
                    (self.audit_calls if entry.key.startswith(AUDITING) else self.turns)[entry.key] = entry
                case Source():
                    self.sources[entry.id] = entry
                case UserMessage():
                    self.messages[entry.sent] = entry
                case Memo() if entry.key.startswith(AUDITED):
                    self.audits[entry.value["key"]] = Audit.model_validate(entry.value)
                case Memo():
                    self.memos[entry.key] = entry.value
        return self

    @property
    def transcript(self) -> list[Turn]:
        return [turn for turn in self.in_order if not turn.preparatory]

    @property
    def inherited(self) -> list[Turn]:
        """The turns that were taken over from the parent."""
        return [turn for turn in self.transcript if turn.taken_in]

    @property
    def in_order(self) -> list[Turn]:
        return sorted(map(self.audited, self.turns.values()), key=lambda turn: turn.place)

    def has_begun(self, key: str) -> bool:
        """Whether the turn is settled, or has a reply that a resume will build on."""
        settled = any(is_part_of(each, key) for each in (*self.turns, *self.audit_calls, *self.lost))
        return settled or any(
            kept and is_part_of(name, f"{DRAFT}/{key}") for name, kept in self.memos.items()
        )

    @property
    def said(self) -> list[UserMessage]:
        """The user's messages, each with its source and the first turn of the transcript that heard it."""
        first: dict[str, str] = {}
        for turn in self.transcript if self.messages else ():
            for sent in self.memos.get(HEARD + turn.key.partition(STEP)[0], ()):
                first.setdefault(sent, turn.key)
        said = []
        for sent, message in self.messages.items():
            if taken := self.memos.get(TAKEN + sent):
                source = self.sources[taken[1][0]]  # masked again, by the process that has the run's keys
                message = message.but(text=source.passages[0].text.strip(), source=source.id)
            said.append(message.but(before=first.get(sent)))
        return said

    def audited(self, turn: Turn) -> Turn:
        """With its final citations."""
        return turn.but(citations=audit.citations) if (audit := self.audits.get(turn.key)) else turn

    @property
    def lost(self) -> dict[str, str]:
        """Turns whose loss is final, because a later turn ran without them."""
        return {key: cause for turn in self.turns.values() for key, cause in turn.without.items()}

    @property
    def notes(self) -> list[Note]:
        kept = (value for key, value in self.memos.items() if key.startswith(NOTICE) or self._is_unread(key))
        return list(dict.fromkeys(map(Note.stored, kept)))

    def _is_unread(self, key: str) -> bool:
        """Whether the memo is of a claim that the auditor missed, and has not read since."""
        return key.startswith(UNREAD) and READING + key.removeprefix(UNREAD) not in self.memos

    @property
    def notices(self) -> list[str]:
        return list(map(str, self.notes))

    @property
    def charged(self) -> float:
        return sum(attempt.charged for attempt in self.attempts)

    @property
    def usage(self) -> Usage:
        """A failed attempt adds what it reported. It makes the cost unknown only if it used unpriced tokens."""
        if self.attempts and not any(attempt.usage for attempt in self.attempts):
            return Usage()
        return Usage.total(
            _reported(attempt.usage) if attempt.error else attempt.usage
            for attempt in self.attempts
            if attempt.usage
        )


def _reported(usage: Usage) -> Usage:
    filled = Usage.total([]).but(**usage.model_dump(exclude_none=True))
    return filled.but(cost_usd=usage.cost_usd) if usage.input_tokens or usage.output_tokens else filled


def notice_memo(note: Note) -> Memo:
    return Memo(key=NOTICE + sha256(str(note).encode()).hexdigest()[:16], value=note._asdict())
