"""The ways in which a turn can differ from one reply in prose."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypedDict

from pydantic import BaseModel

from rebut.core.caller import TYPICAL_REPLY_TOKENS
from rebut.core.types import Turn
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
    vet: Callable[[Turn], Awaitable[list[str]]]  # a verdict's faults, which earn one repair
