"""The public API. Programs written against these names keep working in every later release."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from datetime import date
from itertools import starmap
from pathlib import Path
from typing import Any, Unpack, cast

from rebut.config.schema import Config
from rebut.core.validation import parse
from rebut.corpus.skipped import as_notice
from rebut.library import keywords
from rebut.library.blocking import sync as sync
from rebut.library.caller import LOG, Caller, refuse_others, require
from rebut.library.result import Result as Result
from rebut.library.result import result_of
from rebut.protocols import protocol_named
from rebut.service import Service, saying
from rebut.service.forgetting import plan_forgetting
from rebut.service.planning import Prepared
from rebut.system.errors import UsageError


async def debate(subject: str, **options: Unpack[keywords.Debate]) -> Result:
    """Two agents take turns, and then one sums up."""
    return await _start("debate", subject, options)


async def ask(subject: str, **options: Unpack[keywords.Ask]) -> Result:
    """Independent answers, and then a comparison."""
    return await _start("ask", subject, options)


async def stress(subject: str, **options: Unpack[keywords.Stress]) -> Result:
    """A bull, a bear and the market test the thesis in `subject`."""
    return await _start("stress", subject, options)


async def panel(subject: str, **options: Unpack[keywords.Panel]) -> Result:
    """A debate that the AGENT.md files of `project` define."""
    return await _start("panel", subject, options)


async def vote(question: str, **options: Unpack[keywords.Vote]) -> Result:
    """A vote, in rounds, on a question with a short answer."""
    return await _start("vote", question, options)


async def review(subject: str | None = None, **options: Unpack[keywords.Review]) -> Result:
    """Review a change. `subject` is what to look for, if not any fault."""
    return await _start("review", subject, options)


async def chat(message: str, *, from_run: str | None = None, **options: Unpack[keywords.Chat]) -> Result:
    """One message and its reply. To go on, pass the result's id as `from_run`."""
    from rebut.service.chat import Conversation

    require("from_run", from_run or "", str, "a run's id")
    caller = Caller(options)
    agent = caller.options.pop("agent", None)
    async with caller.service() as service:
        conversation = Conversation(
            service, agent=agent, earlier=from_run, options=caller.options, approve=caller.approve
        )
        return result_of(await conversation.say(message, caller.hear))


async def continue_run(run: str, text: str | None = None, **options: Unpack[keywords.Continue]) -> Result:
    """More turns for a finished debate, or another round for a stress test. `text` is the user's steer."""
    return await _follow("continue", run, options, text=text)


async def recheck(run: str, **options: Unpack[keywords.Recheck]) -> Result:
    """A stress test against newer documents. `result["tripped"]` lists the killer risks that tripped."""
    return await _follow("recheck", run, options)


async def resume(
    run: str, *, replace: Mapping[str, str] | None = None, **options: Unpack[keywords.Session]
) -> Result:
    """Go on with a run that did not finish. `replace` seats other agents, as {"old": "new"}."""
    refuse_others("resume", options, keywords.Session.__optional_keys__)
    require("run", run, str, "a run's id")
    replace = replace or {}
    require("replace", replace, Mapping, 'a dict such as {"old": "new"}')
    for name in (*replace, *replace.values()):
        require("replace", name, str, "the names of agents or seats")
    caller = Caller(options)
    async with (
        caller.service(configured=bool(replace)) as service,
        service.reopen(run, replace=replace, **caller.options) as (record, prepared),
    ):
        await caller.approve(prepared.preview)
        return result_of(await service.resume(record, prepared, caller.hear))


async def say(run: str, text: str) -> str:
    """Every later turn of the run hears `text` as the user's own words. Returns a line on what became of it."""
    require("run", run, str, "a run's id")
    require("text", text, str, "the message as a string")
    async with Service(Config(), Path.cwd()) as service:
        return await saying.say(service.store, run, text)


async def forget(*runs: str, before: str | date | None = None) -> list[str]:
    """Delete runs, with their reports and the documents that no other run uses. Returns their ids."""
    for run in runs:
        require("runs", run, str, "each run's id as an argument of its own")
    async with Service(config := Config(), Path.cwd()) as service:
        planned = await plan_forgetting(service.store, runs, before, config.defaults.output_folder())
        await planned.carry_out()
    return [run.id for run in planned.runs]


async def check(
    citations: Iterable[dict[str, Any]], **options: Unpack[keywords.Check]
) -> list[dict[str, Any]]:
    """A result for each citation, with the fields of `rebut check --json`."""
    from rebut.service.checking import BadRow, CheckedRow, CheckOptions, Hooks, RowChecker

    refuse_others("check", options, keywords.Check.__optional_keys__)
    require("citations", citations, Iterable, "a list of dicts")
    caller = Caller(options)
    given = parse(CheckOptions, caller.options)
    checker = await asyncio.to_thread(RowChecker, given, Path.cwd(), hooks=Hooks(agrees=lambda _: caller.yes))
    for line in checker.skipped:
        LOG.warning("%s", as_notice(line))

    def checked(number: int, row: object) -> CheckedRow:
        try:
            return checker.check(row)
        except BadRow as error:
            raise UsageError(f"Citation {number}: {error}") from None

    rows = await asyncio.to_thread(lambda: list(starmap(checked, enumerate(citations, 1))))
    if checker.unused:
        LOG.warning("Taken for metadata, and not used: %s", ", ".join(checker.unused))
    if given.auditor:
        async with caller.service() as service:
            audited = await checker.audit(rows, service.roster, given, caller.approve, caller.hear)
        for notice in audited.notices:
            LOG.warning("%s", notice)
    return [row.result for row in rows]


def function_for(protocol: str) -> Callable[..., Coroutine[Any, Any, Result]]:
    """`rebut.NAME`, for a protocol that has no typed signature above."""

    async def call(subject: str | None = None, **options: Any) -> Result:
        return await _start(protocol, subject, cast(keywords.Run, options))

    return call


async def _start(protocol: str, subject: str | None, options: keywords.Run) -> Result:
    caller = Caller(options, subject=subject)
    if caller.trusts and "trust_config" in protocol_named(protocol).Options.model_fields:
        caller.options["trust_config"] = True
    return await _run(caller, lambda service: service.prepare(protocol, caller.options))


async def _follow(sequel: str, run: str, options: keywords.Run, **arguments: object) -> Result:
    require("run", run, str, "a run's id")
    caller = Caller(options, **arguments)
    return await _run(caller, lambda service: service.follow(sequel, run, caller.options))


async def _run(caller: Caller, prepare: Callable[[Service], Awaitable[Prepared]]) -> Result:
    async with caller.service() as service:
        prepared = await prepare(service)
        await caller.approve(prepared.preview)
        return result_of(await service.start(prepared, caller.hear))
