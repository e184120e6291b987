"""A stored run as the events that a view would have been sent."""

from collections.abc import Iterator

from rebut.core import events
from rebut.core.record import Record
from rebut.service.running import finish_of


def stored_events(record: Record) -> Iterator[events.Event]:
    run, journal = record.run, record.journal
    seats = (
        events.SeatPreview(seat=seat.name, agent=seat.agent.name, model=seat.agent.model, role=seat.role)
        for seat in run.plan.all_seats
    )
    yield events.RunStarted(
        run=run.id,
        protocol=run.plan.protocol,
        subject=run.plan.subject,
        seats=tuple(seats),
        documents=tuple(source.name for source in journal.sources.values()),
        notices=(*record.notices, *(f"Lost {key}: {cause}" for key, cause in run.lost.items())),
        resumed=True,
        finished=tuple(journal.in_order),
        messages=tuple(message for message in journal.said if message.before),
        audits=tuple(journal.audits.values()),
    )
    yield finish_of(record, 0)
