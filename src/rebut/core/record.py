"""A run as it is stored, shown and reported."""

from dataclasses import dataclass
from typing import Any

from rebut.core.citation import Audit
from rebut.core.findings import run_line
from rebut.core.journal import SHOWN, Replay
from rebut.core.types import BOOKKEEPING, Outcome, Plan, Status, Turn
from rebut.core.value import Value


class Run(Value):
    id: str
    created: str  # UTC, ISO 8601
    plan: Plan
    status: Status = "running"
    error: str | None = None
    outcome: Outcome | None = None
    lost: dict[str, str] = {}
    reports: tuple[str, ...] = ()

    def listing(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "protocol": self.plan.protocol,
            "subject": self.plan.subject,
            "status": self.status,
            "created": self.created,
            "reports": list(self.reports),
            "parent": self.plan.parent and self.plan.parent.run,
        }


@dataclass(frozen=True)
class Record:
    run: Run
    journal: Replay

    @property
    def result(self) -> dict[str, Any]:
        return self.run.outcome.result if self.run.outcome else {}

    @property
    def stopped_early(self) -> bool:
        return bool(self.run.outcome and self.run.outcome.stopped_early)

    @property
    def audit(self) -> Audit:
        """Of the last turn, which is the verdict if there is one. `journal.audits` has those of earlier turns."""
        audits, turns = self.journal.audits, self.journal.transcript
        last = audits.get(turns[-1].key, Audit()) if turns else Audit()
        readers = (audits[turn.key].auditor for turn in reversed(turns) if turn.key in audits)
        return last.but(auditor=next(filter(None, readers), None))

    @property
    def checked(self) -> str:
        """The line that sums up the checks. A run with no documents has none."""
        turns, audits = self.journal.transcript, self.journal.audits.values()
        citations = [citation for turn in turns for citation in turn.citations]
        if not (citations or (turns and self.journal.sources and self.run.plan.cites)):
            return ""
        citations += [claim for audit in audits for claim in audit.claims]
        figures = [figure for audit in audits for figure in audit.figures]
        return run_line(citations, filter(None, (audit.auditor for audit in audits)), figures)

    @property
    def seen(self) -> str:
        """The line that says how much of the documents the seats saw, unless they were shown all."""
        journal = self.journal
        if not (views := [ids for key, ids in journal.memos.items() if key.startswith(SHOWN)]):
            return ""
        shown = set().union(*views)
        lookups = [each for turn in journal.transcript for each in turn.lookups]
        found = {id_ for each in lookups for id_ in each.passages} - shown
        total = sum(
            len(each.passages) for each in journal.sources.values() if not (each.private or each.interjected)
        )
        line = f"The seats saw {len(shown | found):,} of the documents' {total:,} passages"
        if not lookups:
            return f"{line}."
        return f"{line}: {len(shown):,} at the start, and {len(found):,} that they looked up."

    @property
    def resumable(self) -> bool:
        """Whether a resume has anything left to try."""
        unsettled = self.run.lost.keys() - self.journal.lost.keys()
        return self.run.status not in ("complete", "partial") or bool(self.run.error or unsettled)

    @property
    def unheard(self) -> list[str]:
        """A notice for each of the user's messages that no turn has heard, once the run has stopped."""
        waiting = [
            each.text for each in self.journal.said if not each.before and self.run.status != "running"
        ]
        if self.resumable:
            return [f"Your message is kept for the resume: “{text}”" for text in waiting]
        late = "No seat heard your message, as the last turn had begun"
        return [f"{late}: “{text}” {how_to_follow_up(self.run.id)}" for text in waiting]

    @property
    def notices(self) -> list[str]:
        return [*self.journal.notices, *self.unheard]

    def to_json(self) -> dict[str, Any]:
        return {
            **self.run.listing(),
            "stopped_early": self.stopped_early,
            "error": self.run.error,
            "lost": self.run.lost,
            "turns": [_turn_json(turn) for turn in self.journal.transcript],
            "preparation": [_turn_json(turn) for turn in self.journal.in_order if turn.preparatory],
            "audit": {
                **self.audit.model_dump(mode="json", exclude={"citations"}),
                "calls": [_turn_json(turn) for _, turn in sorted(self.journal.audit_calls.items())],
            },
            "sources": [source.model_dump(exclude={"passages"}) for source in self.journal.sources.values()],
            "usage": self.journal.usage.model_dump(),
            "messages": [message.model_dump() for message in self.journal.said],
            "notices": self.notices,
            "result": self.result,
        }


def how_to_follow_up(run: str) -> str:
    return (
        f'Take a debate or a stress test further with: rebut continue {run} "TEXT". '
        f"Ask about any run with: rebut chat --from {run}"
    )


def _turn_json(turn: Turn) -> dict[str, Any]:
    return turn.model_dump(mode="json", exclude=BOOKKEEPING)
