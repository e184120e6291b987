"""What the tools return."""

from functools import cache
from typing import Any, Literal

from pydantic import Field, create_model
from pydantic.json_schema import SkipJsonSchema

from rebut.core.citation import Audit, Reading, Trace
from rebut.core.record import Record
from rebut.core.standing import Standing
from rebut.core.types import Status, Turn, Usage, UserMessage
from rebut.core.value import Value
from rebut.core.verdict import Digest
from rebut.mcp.text import fitted, run_text, titled
from rebut.protocols import protocol_named
from rebut.protocols.verdicts import verdict_of
from rebut.reports.citations import final_citations, listing
from rebut.reports.marks import annotated, marked
from rebut.reports.outline import marked_lines

RUNS_URI = "rebut://runs/"
# A run's resources, with their media types. Each name ends in its format.
VIEWS = {"report.md": "text/markdown", "report.html": "text/html", "record.json": "application/json"}


class Said(Value):
    seat: str
    agent: str
    text: str = Field(description="What the audit left in a conclusion is marked in ⟦ ⟧.")
    problems: list[str] = Field(description="The citations in it that failed a check.")


class RunAnswer(Value):
    run: str
    status: Status
    protocol: str | None = None
    subject: str | None = None
    parent: str | None = Field(default=None, description="The run that it continues or rechecks.")
    error: str | None = None
    next: str | None = Field(
        default=None, description="What to call to get the rest, if the run is unfinished."
    )
    reports: tuple[str, ...] = Field(default=(), description="Paths on the server's machine.")
    resource: str | None = Field(default=None, description="The URI of the Markdown report.")
    usage: Usage = Usage()
    lost: dict[str, str] = Field(default={}, description="Turns that the run went on without, and why.")
    notices: list[str] = []
    turns_finished: int = 0
    turns: list[Said] = Field(
        default=[], description="Empty while it runs, and for a stress test, which has a ledger."
    )
    messages: list[UserMessage] = Field(default=[], description="What the user said during the run.")
    result: dict[str, Any] = {}
    checked: str = Field(default="", description="What was checked, and by whom. Pass it on with the result.")
    marked: list[str] = Field(
        default=[],
        description="The lines of the result on which the audit left a mark, in ⟦ ⟧. Keep the marks.",
    )
    told: SkipJsonSchema[str] = Field(default="", exclude=True)

    @property
    def links(self) -> list[str]:
        return _links(self.run) if self.resource else []

    @property
    def text(self) -> str:
        return self.told or fitted([f"Run {self.run} is {self.status}.", self.error or "", self.next or ""])


class Checked(Value):
    id: str | int | None
    status: Literal["verified", "unsupported", "altered", "not_found", "not_checked"]
    checked: Literal["figures", "quote"] | None = None
    source: str | None = None
    locator: str | None = None
    page: int | None = None
    found: str | None = Field(default=None, description="The source's real words.")
    standing: Standing | None = None
    problems: list[str]
    reading: Reading | None = Field(default=None, description="The auditor's. If null, meaning was not read.")
    reason: str = ""
    traces: list[Trace] = []
    quotes: list[dict[str, str | int | None]] = Field(default=[], description="Where each of several is.")


class CheckAnswer(Value):
    all_verified: bool
    results: list[Checked]
    notices: list[str]
    skipped: list[str]

    @property
    def links(self) -> list[str]:
        return []

    @property
    def text(self) -> str:
        rows = [
            (row.status, f"- Citation {number}: {row.model_dump_json(exclude_defaults=True)}")
            for number, row in enumerate(self.results, 1)
        ]
        passed = [line for status, line in rows if status == "verified"]
        return fitted(
            [
                f"{len(passed)} of {len(rows)} citations are verified. all_verified: {str(self.all_verified).lower()}.",
                "\n".join(self.notices),
                titled("Files not read", "\n".join(self.skipped)),
                titled("Not verified", "\n".join(line for status, line in rows if status != "verified")),
                titled("Verified", "\n".join(passed)),
            ]
        )


def _links(run: str) -> list[str]:
    return [f"{RUNS_URI}{run}/{view}" for view in VIEWS]


@cache
def answer_type(*protocols: str) -> type[RunAnswer]:
    """`RunAnswer`, with the fields that these protocols add."""
    digests = [kind for name in protocols if (kind := protocol_named(name).Verdict.digest()) is not Digest]
    if not digests:
        return RunAnswer
    bases: Any = (*digests, RunAnswer)
    answer: type[RunAnswer] = create_model(digests[0].__name__, __base__=bases, __doc__=digests[0].__doc__)
    return answer


def answer_of(record: Record, getter: str) -> RunAnswer:
    """`getter` is the name that `get_run` has on this server."""
    run, transcript = record.run, record.journal.transcript
    verdict = verdict_of(record)
    shows_turns = verdict.presentation.shows_transcript and run.status != "running"
    step = next_step(run.id, run.status, getter) if record.resumable else None
    return answer_type(run.plan.protocol)(
        run=run.id,
        status=run.status,
        protocol=run.plan.protocol,
        subject=run.plan.subject,
        parent=run.plan.parent.run if run.plan.parent else None,
        error=run.error,
        next=step,
        told=run_text(record, step, _links(run.id)),
        reports=run.reports,
        resource=f"{RUNS_URI}{run.id}/report.md",
        usage=record.journal.usage,
        lost=run.lost,
        notices=record.notices,
        messages=record.journal.said,
        turns_finished=len(transcript),
        turns=[_said(turn, record.journal.audits.get(turn.key)) for turn in transcript]
        if shows_turns
        else [],
        result=verdict.for_hosts(record.result),
        checked=record.checked,
        marked=marked_lines(transcript[-1], record.audit) if transcript else [],
        **dict(verdict.digest().of(verdict)),
    )


def next_step(run: str, status: Status, getter: str) -> str:
    if status == "running":
        return f'The run goes on. Call {getter} with run "{run}" to wait for it. Do not start it again.'
    more = ", with a higher max_cost if its budget ran out" if status == "partial" else ""
    return f'The finished turns are kept. To go on, call {getter} with run "{run}" and resume true{more}.'


def _said(turn: Turn, audit: Audit | None) -> Said:
    problems = [
        " ".join((f'{entry.citation.status}: "{entry.citation.quote}"', *entry.details))
        for entry in listing(final_citations(turn, audit))
        if entry.finding.failed
    ]
    return Said(seat=turn.seat, agent=turn.agent, text=annotated(marked(turn.text, audit)), problems=problems)
