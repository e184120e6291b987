"""A run that builds on a finished one: what the user may ask for, and what the new run takes over."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from rebut.config.schema import MOST_TURNS, Turns
from rebut.core.option import Option
from rebut.core.prompt import Material
from rebut.core.record import Record, Run
from rebut.core.source import Source
from rebut.core.types import Turn
from rebut.protocols.options import Shared

MORE_TURNS = 2


class Following(Shared):
    subject: None = None  # type: ignore[assignment]  # it is the parent's
    positional: ClassVar[str] = "files"  # what the words after its slash command are


class Continuing(Following):
    """Continue a run

    Add turns to a finished debate, or another round to a stress test, with the user's steer or new documents.
    It is a new run with the same agents, which repeats no call and ends in a new verdict.
    """

    positional = "text"
    text: str | None = Option(
        None, "A steer or a correction, which seats heed and cite as the user's own words"
    )
    turns: Turns | None = Option(
        None, f"Turns to add to a debate, from 1 to {MOST_TURNS}. Default: {MORE_TURNS}", short="-t"
    )


class Rechecking(Following):
    """Recheck a thesis

    Test a finished stress test's killer risks and surviving arguments against newer documents or figures.
    Returns what changed, with checked citations. `result.tripped` lists the risks that passed their thresholds.
    """

    ticker: str | None = Option(
        None, "Fetch a company's newer figures from SEC EDGAR", metavar="TICKER", group="Documents"
    )


OPTIONS: dict[str, type[Following]] = {"continue": Continuing, "recheck": Rechecking}


@dataclass(frozen=True)
class Sequel:
    """What a protocol takes from the parent, beside its subject and sources."""

    parent: Record
    options: Mapping[str, Any]  # the protocol's own
    turns: Sequence[Turn] = ()  # they open the new transcript
    background: Sequence[Material] = ()
    setup: Mapping[str, Any] = field(default_factory=dict)
    sources: Sequence[Source] = ()  # beside the user's new files
    steer: str | None = None
    new_first: bool = False  # where not all documents fit, the parent's give way


class Follower(Protocol):
    """A protocol that a value of `Entry.sequels` names."""

    async def follow(self, parent: Record, asked: Any, siblings: Sequence[Run]) -> Sequel:
        """`siblings` are the complete runs that followed the same parent, newest first. Raises UsageError."""
