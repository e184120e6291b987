"""Sends the user's words to a run, from any process."""

from datetime import UTC, datetime

from rebut.core.record import Record, how_to_follow_up
from rebut.core.secrets import Redactor
from rebut.core.types import UserMessage
from rebut.store.database import Database
from rebut.store.runs import Store
from rebut.system.errors import UsageError

LONGEST_MESSAGE = 2000  # characters; every later prompt holds it whole
MOST_MESSAGES = 20


def valid_text(text: str) -> str:
    if not (text := text.strip()):
        raise UsageError("The message is empty.", "Write what the seats should know.")
    if len(text) > LONGEST_MESSAGE:
        raise UsageError(
            f"The message has {len(text):,} characters, and the limit is {LONGEST_MESSAGE:,}.",
            "Shorten it, or put it in a file for: rebut continue RUN --files FILE",
        )
    return text


def message_of(text: str, redact: Redactor) -> UserMessage:
    sent = datetime.now(UTC).isoformat(timespec="microseconds")
    return UserMessage(sent=sent, text=redact.given(text, "your message"))


async def say(store: Store, reference: str, text: str) -> str:
    """Returns what to tell the user. Raises UsageError if no seat will hear it."""
    text = valid_text(text)
    record = await store.load(await store.find(reference))
    run, plan = record.run.id, record.run.plan
    if not record.resumable:
        raise _ended(record)
    if len(record.journal.messages) >= MOST_MESSAGES:
        raise UsageError(
            f"Run {run} has had {MOST_MESSAGES} messages, which is the limit.", how_to_follow_up(run)
        )
    redact = Redactor(plan.all_seats, plan.key_variables)
    await store.send(run, sending := message_of(text, redact))
    # A run reads its messages once more after it has stored its end, so one of us sees a message that came late.
    if await store.status(run) != record.run:
        record = await store.load(run)
    if record.run.status == "running":
        told = (
            f"Sent to run {run}. Each turn that has not begun will hear it; if none is left, the run says so."
        )
    elif record.resumable:
        how = f"rebut resume {run}" if isinstance(store.backend, Database) else "a worker takes it up again"
        told = f"Run {run} is not running, so the message is kept. The seats hear it after: {how}"
    elif any(message.sent == sending.sent and message.before for message in record.journal.said):
        told = f"Run {run} heard it, and has ended."
    else:
        raise _ended(record)
    return " ".join([*redact.notices(), told])


def _ended(record: Record) -> UsageError:
    return UsageError(
        f"Run {record.run.id} has ended, so no seat can hear this.", how_to_follow_up(record.run.id)
    )
