"""The JSON that a CLI prints or stores, and what one call's events add up to."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebut.core.speaker import OnText
from rebut.core.types import Usage
from rebut.speakers.clis.faults import Fault
from rebut.system.jsonc import without_comments

_MOST_USED = 10**12  # tokens or dollars

Event = dict[str, Any]


@dataclass
class CallState:
    """What one call's events have said so far."""

    show: OnText  # streams a piece of the reply
    begin: Callable[[], None] = lambda: None  # says that the model has read the prompt
    text: str = ""  # the reply; a final event should replace it, since pieces repeat after a retry
    succeeded: bool = False  # the terminal event of a good turn has come
    fault: Fault | None = None
    model: str | None = None
    usage: Usage | None = None
    steps: int = 0  # for a CLI that must be stopped when it loops

    def drop_bad_values(self) -> None:
        """A model's name or a count that makes no sense is unknown. A fault's words must be text."""
        if not isinstance(self.model, str):
            self.model = None
        if self.usage and not all(0 <= (used or 0) < _MOST_USED for _, used in self.usage):
            self.usage = Usage()  # not None, or later steps would pass for the whole call
        if self.fault and not isinstance(self.fault.words, str):
            raise TypeError


def parse_object(text: str) -> Event:
    """The JSON object in `text`, or an empty one: CLIs print warnings among their events."""
    if text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            parsed: Event = json.loads(text)
            return parsed
    return {}


def read_object(path: Path) -> Event:
    """The JSON object in a CLI's file. Empty if the file is missing or broken."""
    with suppress(OSError):
        return parse_object(without_comments(path.read_text(encoding="utf-8-sig", errors="replace")))
    return {}


def text_of(event: Event, field: str) -> str:
    """Empty if it is absent or null. Any other value but text raises, as an event of the wrong shape does."""
    return str.strip(event.get(field) or "")
