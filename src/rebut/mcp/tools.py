"""The table of tools, and what each does."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial
from inspect import cleandoc
from typing import Any

from rebut.core.option import agents_named
from rebut.core.validation import Input, parse
from rebut.core.value import Value
from rebut.mcp.answers import CheckAnswer, Checked, RunAnswer, answer_of, answer_type, next_step
from rebut.mcp.arguments import (
    CancelArguments,
    CheckArguments,
    Checking,
    Following,
    GetArguments,
    SayArguments,
    Starting,
    arguments_of,
    arguments_to_follow,
)
from rebut.mcp.limits import Limits
from rebut.mcp.runs import CANCELLED, Runs, Tell
from rebut.protocols import REGISTRY, SEQUELS, protocol_named, tool_names
from rebut.protocols.options import Shared
from rebut.protocols.sequels import OPTIONS
from rebut.service import Service
from rebut.service.checking import BadRow, CheckedRow, CheckOptions, RowChecker
from rebut.service.planning import Prepared
from rebut.service.saying import say
from rebut.service.served_roster import ServedRoster, refuse_unasked_download
from rebut.system.errors import UsageError

Call = Callable[[Any, Tell], Awaitable[RunAnswer | CheckAnswer]]
_CHECKS_AT_ONCE = 2  # each holds a thread, and runs need threads to read their documents


@dataclass(frozen=True)
class Tool:
    title: str
    description: str
    arguments: type[Input]
    answer: type[Value]
    call: Call
    calls_models: bool = True


class Tools:
    def __init__(self, service: Service, limits: Limits, prefix: str) -> None:
        self.service, self.limits, self.prefix = service, limits, prefix
        self.runs = Runs(service, limits)
        config, folder = service.roster.config, service.roster.folder
        service.roster = ServedRoster(config, folder, service.runtime, load_run=self.runs.load)
        self._getter = f"{prefix}get_run"
        self._checks = asyncio.Semaphore(_CHECKS_AT_ONCE)
        self.named = {prefix + name: tool for name, tool in self._table().items()}

    def _starter(self, protocol: str) -> Tool:
        about = protocol_named(protocol).Options.__doc__ or REGISTRY[protocol].summary
        return self._running(about, arguments_of(protocol), [protocol], partial(self._start, protocol))

    def _follower(self, sequel: str) -> Tool:
        protocols = dict.fromkeys(
            each.sequels[sequel] for each in REGISTRY.values() if sequel in each.sequels
        )
        about, call = OPTIONS[sequel].__doc__ or "", partial(self._follow, sequel)
        return self._running(about, arguments_to_follow(sequel), protocols, call)

    def _running(self, about: str, arguments: type[Input], protocols: Iterable[str], call: Call) -> Tool:
        """`about` is the docstring of the options: the tool's title, then its description."""
        title, _, description = cleandoc(about).partition("\n\n")
        later = f' A run can take minutes: while its status is "running", call {self._getter} with its id.'
        description = " ".join((description or title).split()) + later
        return Tool(title, description, arguments, answer_type(*protocols), call)

    def _table(self) -> dict[str, Tool]:
        return {tool: self._starter(protocol) for protocol, tool in tool_names().items()} | {
            **{entry.tool: self._follower(sequel) for sequel, entry in SEQUELS.items()},
            "check_citations": Tool(
                "Check citations",
                "Check that quotes are in the documents, and that each claim's figures follow from its quote. "
                "No model is called, and meaning is not read, unless you name an `auditor`.",
                CheckArguments,
                CheckAnswer,
                self._check,
            ),
            "get_run": Tool(
                "Get a run",
                "Wait for a run, and return its result or how far it is. Resumes a run that was interrupted.",
                GetArguments,
                answer_type(*REGISTRY),
                self._get,
            ),
            "say": Tool(
                "Step in",
                "Send a correction or a steer to a run that is going on. Every later turn heeds it as the user's "
                "own words, and can cite it as a fact, so pass on only what the user said.",
                SayArguments,
                RunAnswer,
                self._say,
                calls_models=False,
            ),
            "cancel_run": Tool(
                "Cancel a run",
                "Stop a run. Its finished turns are kept, and it can be resumed.",
                CancelArguments,
                answer_type(*REGISTRY),
                self._cancel,
                calls_models=False,
            ),
        }

    async def _start(self, protocol: str, given: Starting, tell: Tell) -> RunAnswer:
        model, plan = protocol_named(protocol).Options, partial(self.service.prepare, protocol)
        run = self.runs.start(partial(self._prepare, model, plan, given.options()))
        return await self._watch(run, given.wait, tell)

    async def _follow(self, sequel: str, given: Following, tell: Tell) -> RunAnswer:
        plan = partial(self.service.follow, sequel, await self.runs.find(given.run))
        run = self.runs.start(partial(self._prepare, OPTIONS[sequel], plan, given.options()))
        return await self._watch(run, given.wait, tell)

    async def _prepare(
        self,
        model: type[Shared],
        plan: Callable[[dict[str, Any]], Awaitable[Prepared]],
        given: dict[str, Any],
    ) -> Prepared:
        limits = self.limits
        given = limits.confine(model, given) | {"max_cost": limits.cost(given.get("max_cost"))}
        options = parse(model, given)
        if options.has_diff:
            await asyncio.to_thread(limits.check_repository)
        prepared = await plan(given)
        refuse_unasked_download(prepared, agents_named(options), self.service.roster.config)
        return prepared

    async def _get(self, given: GetArguments, tell: Tell) -> RunAnswer:
        run = await self.runs.find(given.run)
        await self.runs.revive(run, given.resume, given.max_cost)
        return await self._watch(run, given.wait, tell)

    async def _watch(self, run: str, wait: float | None, tell: Tell) -> RunAnswer:
        # Each line has the id, for a caller whose own timeout comes before the answer.
        seconds = self.limits.wait if wait is None else wait
        record = await self.runs.watch(run, seconds, lambda line: tell(f"Run {run}: {line}"))
        if record is None:
            return RunAnswer(run=run, status="running", next=next_step(run, "running", self._getter))
        return answer_of(record, self._getter)

    async def _say(self, given: SayArguments, _: Tell) -> RunAnswer:
        run, store = await self.runs.find(given.run), self.service.store
        if not await store.among([run]):
            raise UsageError(f"Run {run} is still reading its documents.", "Call again in a moment.")
        told = await say(store, run, given.text)
        status = (await store.status(run)).status
        step = next_step(run, status, self._getter)
        return RunAnswer(run=run, status=status, notices=[told], next=step, told=f"{told}\n\n{step}")

    async def _cancel(self, given: CancelArguments, _: Tell) -> RunAnswer:
        run = await self.runs.find(given.run)
        if record := await self.runs.cancel(run):
            return answer_of(record, self._getter)
        return RunAnswer(run=run, status="interrupted", error=CANCELLED)

    async def _check(self, given: Checking, _: Tell) -> CheckAnswer:
        limits, roster = self.limits, self.service.roster
        asked = limits.confine(CheckOptions, given.options())
        options = parse(CheckOptions, asked | {"max_cost": limits.cost(asked.get("max_cost"))})
        notices: list[str] = []
        async with self._checks:
            checker = await asyncio.to_thread(RowChecker, options, limits.folder)
            rows = await asyncio.to_thread(_check_citations, given, checker)
            good = [row for row in rows if isinstance(row, CheckedRow)]
            if options.auditor:  # the server's limit stands in for consent
                notices = (await checker.audit(good, roster, options)).notices
        results = [row if isinstance(row, Checked) else Checked(**row.result) for row in rows]
        verified = all(result.status == "verified" for result in results)
        if not options.auditor:
            notices = ["Meaning was not read: only quotes and figures were checked."]
        elif any(row.is_unread for row in good):
            verified = False
        return CheckAnswer(all_verified=verified, results=results, skipped=checker.skipped, notices=notices)


def _check_citations(given: Checking, checker: RowChecker) -> list[CheckedRow | Checked]:
    results: list[CheckedRow | Checked] = []
    stored_as = dict(zip((document.name for document in given.documents), given.inline(), strict=True))
    for citation in given.citations:
        row = citation.but(source=stored_as.get(citation.source or "", citation.source))
        try:
            results.append(checker.check(row.model_dump(mode="json")))
        except BadRow as error:
            results.append(Checked(id=citation.id, status="not_checked", problems=[str(error)]))
    return results
