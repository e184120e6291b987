"""What a function returns for a run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rebut.core.citation import Audit
from rebut.core.record import Record
from rebut.core.types import Status, Turn, Usage, UserMessage


@dataclass(frozen=True)
class Result:
    """How a run ended. `result` is as in `rebut show --format json`."""

    id: str
    protocol: str
    subject: str
    status: Status
    error: str | None
    stopped_early: bool
    result: dict[str, Any]
    turns: tuple[Turn, ...]
    usage: Usage
    reports: tuple[Path, ...]
    audit: Audit = field(default_factory=Audit)  # of the verdict
    messages: tuple[UserMessage, ...] = ()  # what the user said during the run
    parent: str | None = None  # the run that it continues or rechecks


def result_of(record: Record) -> Result:
    run, journal = record.run, record.journal
    return Result(
        id=run.id,
        protocol=run.plan.protocol,
        subject=run.plan.subject,
        status=run.status,
        error=run.error,
        stopped_early=record.stopped_early,
        result=record.result,
        turns=tuple(journal.transcript),
        usage=journal.usage,
        reports=tuple(map(Path, run.reports)),
        audit=record.audit,
        messages=tuple(journal.said),
        parent=run.plan.parent.run if run.plan.parent else None,
    )
