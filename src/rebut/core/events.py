"""The one stream that the terminal, `--json` and every other view show."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field

from rebut.core.citation import Audit
from rebut.core.types import BOOKKEEPING, Lookup, Status, Turn, Usage, UserMessage
from rebut.core.value import Value


class SeatPreview(Value):
    seat: str
    agent: str
    model: str | None
    role: str
    recipient: str = ""  # unknown for a stored run
    fallbacks: tuple[str, ...] = ()  # each with its own recipient


class Preview(Value):
    """What the user should know before the first call."""

    protocol: str
    subject: str
    seats: tuple[SeatPreview, ...] = ()
    documents: tuple[str, ...] = ()
    estimated_cost_usd: float | None = None  # None when no seat has a known price
    uncached_cost_usd: float | None = None  # the same, should the vendors' caches serve nothing
    unpriced: tuple[str, ...] = ()
    downloads: dict[str, int | None] = {}  # bytes
    notices: tuple[str, ...] = ()
    max_cost: float | None = None

    @property
    def at_risk(self) -> float:
        """The dollars that the user is asked to accept. No vendor promises that its cache will hit."""
        return max(self.estimated_cost_usd or 0, self.uncached_cost_usd or 0)


class _Event(Value):
    v: Literal[1] = 1
    run: str

    def to_json(self) -> dict[str, Any]:
        unprinted: dict[str, Any] = dict.fromkeys(BOOKKEEPING, True)
        return self.model_dump(mode="json", exclude=unprinted | {"finished": {"__all__": BOOKKEEPING}})


class RunStarted(Preview, _Event):
    type: Literal["run_started"] = "run_started"
    resumed: bool
    finished: tuple[Turn, ...]  # turns from before a resume, or a parent's, which get no events of their own
    audits: tuple[Audit, ...] = ()  # of those turns
    messages: tuple[UserMessage, ...] = ()  # that those turns heard


class SourceAdded(_Event):
    type: Literal["source_added"] = "source_added"
    id: str
    name: str
    sha256: str


class MessageHeard(UserMessage, _Event):
    """It comes just before the first turn that hears it. One that no turn hears gets a notice at the end."""

    type: Literal["user_message"] = "user_message"


class _TurnEvent(_Event):
    key: str
    seat: str
    agent: str


class TurnStarted(_TurnEvent):
    type: Literal["turn_started"] = "turn_started"
    structured: bool  # the text that follows is JSON


class Text(_TurnEvent):
    type: Literal["text"] = "text"
    text: str


class TurnRetried(_TurnEvent):
    """The text streamed so far is void. `agent` speaks next."""

    type: Literal["turn_retried"] = "turn_retried"
    error: str
    wait: float


class ToolCalled(Lookup, _TurnEvent):
    """The text streamed so far only led up to this look-up, and is no part of the turn."""

    type: Literal["tool_called"] = "tool_called"


class TurnFinished(Turn, _Event):
    type: Literal["turn_finished"] = "turn_finished"


class TurnFailedEvent(_TurnEvent):
    type: Literal["turn_failed"] = "turn_failed"
    error: str


class AuditStarted(_Event):
    """The auditor's calls have no turn events."""

    type: Literal["audit_started"] = "audit_started"
    agent: str
    claims: int


class AuditFinished(Audit, _Event):
    """One for each turn that cites, and for each verdict with figures. It follows the turn's `turn_finished`."""

    type: Literal["audit_finished"] = "audit_finished"


class Notice(_Event):
    """A `preview` notice repeats one from `run_started`. `progress` has `done` and `total` in `data`,
    and `ledger` has the verdict as it stands: for a stress test, its `ledger`.
    """

    type: Literal["notice"] = "notice"
    kind: Literal["info", "preview", "progress", "ledger"] = "info"
    message: str
    data: dict[str, Any] = {}


class RunFinished(_Event):
    type: Literal["run_finished"] = "run_finished"
    status: Status
    reports: tuple[str, ...] = ()
    error: str | None
    resumable: bool
    stopped_early: bool = False
    usage: Usage = Field(default_factory=Usage)
    seconds: float = 0.0
    result: dict[str, Any] = {}
    audit: Audit = Field(default_factory=Audit)  # of the verdict
    checked: str = ""  # the line that sums up the checks


Event = (
    RunStarted
    | SourceAdded
    | MessageHeard
    | TurnStarted
    | Text
    | TurnRetried
    | ToolCalled
    | TurnFinished
    | TurnFailedEvent
    | AuditStarted
    | AuditFinished
    | Notice
    | RunFinished
)
OnEvent = Callable[[Event], None]
