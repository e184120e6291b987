"""The keywords of each function, for type checkers and editors. The protocols' `Options` check the values."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import date
from typing import Literal, TypedDict

from rebut.core.events import Event

AnyPath = str | os.PathLike[str]


class Session(TypedDict, total=False):
    on_event: Callable[[Event], object]
    speakers: Mapping[str, Callable[[str], Awaitable[str]]]
    config: AnyPath
    trust_config: bool
    yes: bool
    max_cost: float
    timeout: float


class Documents(TypedDict, total=False):
    files: Sequence[AnyPath]
    context: Sequence[AnyPath]
    documents: Mapping[str, str | bytes]
    exclude: Sequence[str]
    include_hidden: bool
    allow_secrets: bool


class Check(Session, Documents, total=False):
    auditor: str


class Run(Session, Documents, total=False):
    diff: str | bool
    staged: bool
    auditor: str
    no_audit: bool
    lookups: int
    language: str
    output_dir: AnyPath


class Seated(Run, total=False):
    model_a: str
    role_a: str


class Lettered(Seated, total=False):
    model_b: str
    role_b: str


class Summarized(Lettered, total=False):
    summary_agent: str
    summary_model: str
    no_summary: bool


class Debate(Summarized, total=False):
    agent_a: str
    agent_b: str
    turns: int
    no_early_stop: bool


class Ask(Summarized, total=False):
    agents: Sequence[str]
    ask_role: str


class Stress(Run, total=False):
    bull: str
    bear: str
    market: str
    fact: Sequence[str]
    ticker: str
    web: bool
    as_of: date | str
    allow_private: bool
    no_sources: bool


class Panel(Run, total=False):
    agent: str
    project: AnyPath
    model: str
    web: bool
    allow_private: bool
    allow_shell: bool
    allow_post: bool


class Vote(Lettered, total=False):
    agents: Sequence[str]
    rounds: int
    track_record: AnyPath


class Review(Lettered, total=False):
    agents: Sequence[str]
    judge: str
    fail_on: Literal["low", "medium", "high", "critical"]
    since: str


class Chat(Seated, total=False):
    agent: str


class Continue(Run, total=False):
    turns: int


class Recheck(Run, total=False):
    ticker: str
