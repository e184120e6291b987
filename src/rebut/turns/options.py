"""What a protocol asks of a turn, and the ways in which that can differ from one reply in prose."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from pydantic import BaseModel

from rebut.core.caller import TYPICAL_REPLY_TOKENS
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Seat, Turn
from rebut.corpus.selection import Selection
from rebut.turns.form import Form
from rebut.turns.lookups import Lookups
from rebut.turns.templates import Task
from rebut.turns.tools import ToolUse


@dataclass(frozen=True)
class Guide:
    """What a small model that has documents is asked for, in place of a turn in prose."""

    task: Task
    parts: type[BaseModel]
    layout: str  # the turn's text, with each part's name in braces
    after: tuple[Turn, ...] = ()  # it must bring other evidence than these did


@dataclass(frozen=True)
class Size:
    """What is expected of a turn, for the estimate and for the room that the documents get."""

    reply: int = TYPICAL_REPLY_TOKENS
    schema: int = 0  # tokens
    hears: int = 0  # keep room for at least this many earlier turns
    room: int = 0  # tokens to keep for each, with its checks, if that is more than `reply`


class TurnOptions(TypedDict, total=False):
    form: Form
    guide: Guide
    tools: ToolUse
    lookups: Lookups  # the table gives them
    shown: Selection  # its own documents, in place of the run's first view
    size: Size
    asked: str  # the user's message that it answers
    refine: Callable[[Turn], Turn]  # changes the reply before it is checked
    vet: Callable[
        [Turn], Awaitable[list[str]]
    ]  # the table gives it: a verdict's faults, which earn one repair


class TurnRequest(NamedTuple):
    """What a protocol asked of one seat."""

    key: str
    seat: Seat
    task: Task | str
    heard: tuple[Material, ...]
    options: TurnOptions
    own_prompt: Prompt | None = None  # in place of the task and all that comes before it

    @property
    def size(self) -> Size:
        return self.options.get("size", Size())
