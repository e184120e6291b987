"""The public API. Programs written against these names keep working in every later release."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from inspect import iscoroutinefunction
from itertools import starmap
from pathlib import Path
from threading import Thread
from types import UnionType
from typing import Any, Literal, TypedDict, TypeVar, Unpack, cast

from rebut.config.load import load_config
from rebut.config.schema import Config
from rebut.core.citation import Audit
from rebut.core.events import Event, OnEvent, Preview
from rebut.core.record import Record
from rebut.core.types import Status, Turn, Usage, UserMessage
from rebut.core.validation import parse
from rebut.corpus.skipped import as_notice
from rebut.protocols import protocol_named
from rebut.service import Service, saying
from rebut.service.consent import refuse_large_bill
from rebut.service.documents import Onlooker
from rebut.service.forgetting import plan_forgetting
from rebut.system.errors import UsageError, suggest

T = TypeVar("T")
_LOG = logging.getLogger("rebut")
AnyPath = str | os.PathLike[str]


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


class _Session(TypedDict, total=False):
    on_event: Callable[[Event], object]
    speakers: Mapping[str, Callable[[str], Awaitable[str]]]
    config: AnyPath
    trust_config: bool
    yes: bool
    max_cost: float
    timeout: float


class _Documents(TypedDict, total=False):
    files: Sequence[AnyPath]
    context: Sequence[AnyPath]
    documents: Mapping[str, str | bytes]
    exclude: Sequence[str]
    include_hidden: bool
    allow_secrets: bool


class _Check(_Session, _Documents, total=False):
    auditor: str


class _Run(_Session, _Documents, total=False):
    diff: str | bool
    staged: bool
    auditor: str
    no_audit: bool
    lookups: int
    language: str
    output_dir: AnyPath


class _Seated(_Run, total=False):
    model_a: str
    role_a: str


class _Lettered(_Seated, total=False):
    model_b: str
    role_b: str


class _Summarized(_Lettered, total=False):
    summary_agent: str
    summary_model: str
    no_summary: bool


class _Debate(_Summarized, total=False):
    agent_a: str
    agent_b: str
    turns: int
    no_early_stop: bool


class _Ask(_Summarized, total=False):
    agents: Sequence[str]
    ask_role: str


class _Stress(_Run, total=False):
    bull: str
    bear: str
    market: str
    fact: Sequence[str]
    ticker: str
    web: bool
    as_of: date | str
    allow_private: bool
    no_sources: bool


class _Panel(_Run, total=False):
    agent: str
    project: AnyPath
    model: str
    web: bool
    allow_private: bool
    allow_shell: bool
    allow_post: bool


class _Vote(_Lettered, total=False):
    agents: Sequence[str]
    rounds: int
    track_record: AnyPath


class _Review(_Lettered, total=False):
    agents: Sequence[str]
    judge: str
    fail_on: Literal["low", "medium", "high", "critical"]
    since: str


class _Chat(_Seated, total=False):
    agent: str


class _Continue(_Run, total=False):
    turns: int


class _Recheck(_Run, total=False):
    ticker: str


async def debate(subject: str, **options: Unpack[_Debate]) -> Result:
    return await _start("debate", subject, options)


async def ask(subject: str, **options: Unpack[_Ask]) -> Result:
    return await _start("ask", subject, options)


async def stress(subject: str, **options: Unpack[_Stress]) -> Result:
    return await _start("stress", subject, options)


async def panel(subject: str, **options: Unpack[_Panel]) -> Result:
    return await _start("panel", subject, options)


async def vote(question: str, **options: Unpack[_Vote]) -> Result:
    return await _start("vote", question, options)


async def review(subject: str | None = None, **options: Unpack[_Review]) -> Result:
    """`subject` is what to look for, if not any fault."""
    return await _start("review", subject, options)


async def chat(message: str, *, from_run: str | None = None, **options: Unpack[_Chat]) -> Result:
    """One message and its reply. To go on, pass the result's id as `from_run`."""
    from rebut.service.chat import Conversation

    _require("from_run", from_run or "", str, "a run's id")
    given = _for_protocol(options)
    async with _service(options) as service:
        conversation = Conversation(
            service,
            agent=given.pop("agent", None),
            earlier=from_run,
            options=given,
            approve=partial(_approve, options),
        )
        return _result(await conversation.say(message, _listener(options)))


async def continue_run(run: str, text: str | None = None, **options: Unpack[_Continue]) -> Result:
    """More turns for a finished debate, or another round for a stress test. `text` is the user's steer."""
    return await _follow("continue", run, options, text=text)


async def recheck(run: str, **options: Unpack[_Recheck]) -> Result:
    """A stress test against newer documents. `result["tripped"]` lists the killer risks that tripped."""
    return await _follow("recheck", run, options)


async def resume(
    run: str, *, replace: Mapping[str, str] | None = None, **options: Unpack[_Session]
) -> Result:
    _refuse_others("resume", options, _Session.__optional_keys__)
    _require("run", run, str, "a run's id")
    _require("replace", replace or {}, Mapping, 'a dict such as {"old": "new"}')
    for name in (*(replace or {}), *(replace or {}).values()):
        _require("replace", name, str, "the names of agents or seats")
    limits = {"max_cost": options.get("max_cost"), "timeout": options.get("timeout")}
    async with (
        _service(options, configured=bool(replace)) as service,
        service.reopen(run, replace=replace, **limits) as (record, prepared),
    ):
        await _approve(options, prepared.preview)
        return _result(await service.resume(record, prepared, _listener(options)))


async def say(run: str, text: str) -> str:
    """Every later turn of the run hears `text` as the user's own words. Returns a line on what became of it."""
    _require("run", run, str, "a run's id")
    _require("text", text, str, "the message as a string")
    async with _service({}, configured=False) as service:
        return await saying.say(service.store, run, text)


async def forget(*runs: str, before: str | date | None = None) -> list[str]:
    """Delete runs, with their reports and the documents that no other run uses. Returns their ids."""
    for run in runs:
        _require("runs", run, str, "each run's id as an argument of its own")
    async with _service({}, configured=False) as service:
        planned = await plan_forgetting(service.store, runs, before, Config().defaults.output_folder())
        await planned.carry_out()
    return [run.id for run in planned.runs]


async def check(citations: Iterable[dict[str, Any]], **options: Unpack[_Check]) -> list[dict[str, Any]]:
    """A result for each citation, with the fields of `rebut check --json`."""
    from rebut.service.checking import BadRow, CheckedRow, CheckOptions, Hooks, RowChecker

    _refuse_others("check", options, _Check.__optional_keys__)
    _require("citations", citations, Iterable, "a list of dicts")
    given = parse(CheckOptions, _for_protocol(options))
    hooks = Hooks(agrees=lambda _: bool(options.get("yes")))
    checker = await asyncio.to_thread(RowChecker, given, Path.cwd(), hooks=hooks)
    for line in checker.skipped:
        _LOG.warning("%s", as_notice(line))

    def checked(number: int, row: object) -> CheckedRow:
        try:
            return checker.check(row)
        except BadRow as error:
            raise UsageError(f"Citation {number}: {error}") from None

    rows = await asyncio.to_thread(lambda: list(starmap(checked, enumerate(citations, 1))))
    if checker.unused:
        _LOG.warning("Taken for metadata, and not used: %s", ", ".join(checker.unused))
    if given.auditor:
        async with _service(options) as service:
            audited = await checker.audit(
                rows, service.roster, given, partial(_approve, options), _listener(options)
            )
        for notice in audited.notices:
            _LOG.warning("%s", notice)
    return [row.result for row in rows]


def sync(call: Coroutine[Any, Any, T]) -> T:
    """Run one of the calls above to its end. It has a loop of its own, so it works in a notebook too."""
    began, ended = Future[asyncio.Task[Any]](), Future[T]()

    async def main() -> T:
        task = asyncio.ensure_future(call)
        began.set_result(task)
        return await task

    def work() -> None:
        try:
            ended.set_result(asyncio.run(main()))
        except BaseException as error:
            ended.set_exception(error)

    thread = Thread(target=work, name="rebut")
    thread.start()
    try:
        return ended.result()
    finally:
        if not ended.done():  # Ctrl-C: let the run end its children and store its state
            task = began.result()
            with suppress(RuntimeError):
                task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join()


def function_for(protocol: str) -> Callable[..., Coroutine[Any, Any, Result]]:
    """`rebut.NAME`, for a protocol that has no typed signature above."""

    async def call(subject: str | None = None, **options: Any) -> Result:
        return await _start(protocol, subject, cast(_Run, options))

    return call


async def _start(protocol: str, subject: str | None, options: _Run) -> Result:
    given = _for_protocol({**options, "subject": subject})
    if options.get("trust_config") and "trust_config" in protocol_named(protocol).Options.model_fields:
        given["trust_config"] = True
    async with _service(options) as service:
        prepared = await service.prepare(protocol, given)
        await _approve(options, prepared.preview)
        return _result(await service.start(prepared, _listener(options)))


async def _follow(sequel: str, run: str, options: _Run, **more: object) -> Result:
    _require("run", run, str, "a run's id")
    async with _service(options) as service:
        prepared = await service.follow(sequel, run, _for_protocol({**options, **more}))
        await _approve(options, prepared.preview)
        return _result(await service.start(prepared, _listener(options)))


async def _approve(options: _Session, preview: Preview) -> None:
    if not options.get("yes"):
        fix = "Pass yes=True to accept that, or set max_cost."
        refuse_large_bill(preview, limited=preview.max_cost is not None, fix=fix)


def _refuse_others(function: str, given: Mapping[str, object], known: frozenset[str]) -> None:
    if unknown := given.keys() - known:
        raise UsageError(f"{function}() has no option '{min(unknown)}'.", suggest(min(unknown), known))


def _require(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    if not isinstance(value, kind):
        raise UsageError(f"'{name}' cannot be {value!r:.60}.", f"Give {wanted}.")


def _service(options: _Session, *, configured: bool = True) -> Service:
    named, trust = options.get("config"), bool(options.get("trust_config"))
    _require("config", named or "", str | os.PathLike, "a path")
    _require("speakers", options.get("speakers") or {}, Mapping, "a dict of names and async functions")
    on_event = options.get("on_event")
    if on_event is not None and (
        not callable(on_event) or any(map(iscoroutinefunction, (on_event, type(on_event).__call__)))
    ):
        raise UsageError("'on_event' must be a plain function.", "For async work, put its events on a queue.")
    config = load_config(Path.cwd(), Path(named) if named else None, trust=trust) if configured else Config()
    return Service(
        config, Path.cwd(), options.get("speakers") or {}, onlooker=Onlooker(yes=bool(options.get("yes")))
    )


def _for_protocol(options: Mapping[str, Any]) -> dict[str, Any]:
    def plain(value: object) -> object:
        if isinstance(value, list | tuple):
            return [plain(part) for part in value]
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    session = ("on_event", "speakers", "config", "trust_config", "yes")
    return {
        name: plain(value) for name, value in options.items() if name not in session and value is not None
    }


def _listener(options: _Session) -> OnEvent:
    on_event = options.get("on_event")

    def tell(event: Event) -> None:
        # A fault in the caller's display must not cost a reply that is being paid for.
        try:
            if on_event:
                on_event(event)
        except Exception:
            _LOG.exception("on_event raised on a %s event", event.type)

    return tell


def _result(record: Record) -> Result:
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
