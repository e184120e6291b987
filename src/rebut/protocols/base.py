"""What each protocol's module provides."""

import datetime
import typing
from dataclasses import dataclass, field
from typing import Any

from rebut.config.roster import Roster
from rebut.core import verdict
from rebut.core.source import Source
from rebut.core.types import Seat
from rebut.protocols.options import Shared
from rebut.turns.table import Table


@dataclass
class Casting:
    seats: list[Seat]
    # What was looked up for the run, such as a panel's files.
    setup: dict[str, Any] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)  # beside the user's files; they get their ids later
    date: datetime.date | None = None  # the day that the seats are told it is, if not today
    fetches: int = 0  # tokens of documents that the run is expected to add
    key_variables: list[str] = field(default_factory=list)


class Protocol(typing.Protocol):
    Options: type[Shared]
    Verdict: type[verdict.Verdict]

    async def cast(self, options: Any, roster: Roster) -> Casting:
        """Seat the agents, and look up all else that the run needs."""

    async def run(self, table: Table, options: Any) -> verdict.Verdict:
        """Who speaks when, having heard what. The estimate and the first prompt come from a rehearsal of this."""
