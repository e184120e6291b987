"""Lets a seat call tools until it answers. A call is JSON in the reply, so every speaker can make one."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Any

from rebut.core.errors import BudgetExceeded, StoreError
from rebut.core.floor import Floor
from rebut.core.prompt import Material, Prompt
from rebut.core.replies import json_schema
from rebut.core.source import Source
from rebut.core.types import STEP, Turn
from rebut.system.errors import RebutError, suggest
from rebut.turns.arguments import Arguments
from rebut.turns.calls import (
    BROKEN,
    FINISH,
    MOST_CALLS,
    ToolCall,
    attempts_a_call,
    finish_value,
    read_calls,
    without_tail,
)

_RECENT_STEPS = 2  # an older result may have been cut from a small context, so it is given again if asked for
CALL_KEY = ContextVar[str]("call_key")  # the same when a call that a crash cut short is made again
_HOW = (
    "To call a tool, reply with one line of JSON:\n{example}\n"
    "Write several such lines to make several calls at once, then stop and wait for the results. "
    "A reply with no call is your final answer."
)
_GO_ON = "Call a tool if you need more. Otherwise give your final answer."
_LAST = "No more tools can be called. Give your final answer now, as plain text."


@dataclass(frozen=True)
class Found:
    """What a tool gives back. Only its sources can be cited."""

    text: str = ""
    sources: Sequence[Source] = ()


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    # It gets its `arguments`; a RebutError from it goes back to the model.
    run: Callable[[Any], Awaitable[Found]]
    stateful: bool = False  # its calls are made in the order written, and made again if repeated
    instructs: bool = False  # its text is the project's own instruction, and is not fenced as material
    listed: Mapping[str, Any] | None = None  # the JSON Schema of another program's tool

    @property
    def parameters(self) -> Mapping[str, Any]:
        return json_schema(self.arguments) if self.listed is None else self.listed


@dataclass(frozen=True)
class Result:
    call: ToolCall
    found: Found = Found()
    error: str | None = None
    key: str = ""  # in the journal; empty for a call that was refused before it reached its tool

    @property
    def ran(self) -> bool:
        return bool(self.key)


@dataclass
class ToolUse:
    """One turn's use of tools. `results` is filled the same way on a resume, and outlives a failed turn."""

    # Asked before each step. What it offers must follow from the results alone, as tools don't run on a resume.
    tools: Callable[[Sequence[Result]], Sequence[Tool]]
    show: Callable[[Source], Material]
    steps: int  # replies that may call tools
    must_answer: bool = True  # one more reply follows them, which may not
    usual_steps: int = 2  # for the estimate
    results: list[Result] = field(default_factory=list)
    others: Collection[str] = ()  # tools that the turn offers beside these
    _step: int = 0
    _offered: dict[str, Tool] = field(default_factory=dict)
    # The step at which each result and source was last given.
    _shown: dict[str, int] = field(default_factory=dict)

    def keys(self, turn: str) -> Iterator[str]:
        return (f"{turn}{STEP}{step}" for step in range(1, max(self.steps + self.must_answer, 1) + 1))

    @property
    def may_call(self) -> bool:
        return self._step <= self.steps

    def offer(self, prompt: Prompt) -> Prompt:
        """Begins the next step."""
        self._step += 1
        if not self.may_call:
            return prompt.append(_LAST) if self._offered or not self.others else prompt
        if new := [tool for tool in self.tools(self.results) if tool.name not in self._offered]:
            prompt = prompt.append(_offer(new, first=not self._offered))
        self._offered |= {tool.name: tool for tool in new}
        return prompt.append(_GO_ON) if self._step > 1 else prompt

    def working(self, reply: str) -> bool:
        """Whether the reply calls these tools, or tries to."""
        value = self._finish(reply)
        # A finish beside other calls was written before their results, so it counts only at the limit.
        if value and not self.may_call:
            return False
        return bool(self._calls(reply) or (not value and attempts_a_call(reply)))

    def read(self, turn: Turn) -> Turn:
        """The reply, marked `final` if it is an answer."""
        return (
            turn
            if self.working(turn.text)
            else turn.but(text=self._finish(turn.text) or turn.text, final=True)
        )

    def _finish(self, reply: str) -> str:
        return "" if FINISH in self._offered else finish_value(reply)

    async def answer(self, floor: Floor, key: str, turn: Turn) -> list[Material | str]:
        """Makes the reply's calls, and gives what the next step's prompt gains."""
        calls = self._calls(turn.text)
        recent = {name for name, given in self._shown.items() if self._step - given <= _RECENT_STEPS}
        seen = set(recent)
        results = self._worded(await self.call(floor, key, calls[:MOST_CALLS]), seen)
        self._shown |= dict.fromkeys(seen - recent, self._step)
        if len(calls) > MOST_CALLS:
            results.append(f"Only the first {MOST_CALLS} calls of that reply were made.")
        asked = without_tail(turn.text) if calls else turn.text
        return [Material("reply", f"your step {self._step}", asked), *(results or [BROKEN])]

    def _calls(self, reply: str) -> list[ToolCall]:
        calls = [call for call in read_calls(reply, [*self._offered, FINISH]) if call.tool not in self.others]
        return [call for call in calls if call.tool != FINISH or FINISH in self._offered]

    async def call(self, floor: Floor, key: str, calls: Sequence[ToolCall]) -> list[Result]:
        """Run the calls at once. One that was made before gives its earlier result."""
        tools = {tool.name: tool for tool in self.tools(self.results)}
        planned = [
            each
            if each.error
            else replace(each, key=self._key(key, each.call, tools[each.call.tool], position))
            for position, each in enumerate(_checked(call, tools) for call in calls)
        ]
        known = {result.key: result for result in self.results if result.ran}
        due = {each.key: each for each in planned if each.ran and each.key not in known}
        in_order = asyncio.Lock()
        runs = [partial(self._run, floor, tools[each.call.tool], each, in_order) for each in due.values()]
        for result in filter(None, await floor.together(runs, need=len(runs))):
            known[result.key] = result
            self.results.append(result)
        self.results += [each for each in planned if not each.ran]
        return [known.get(each.key, each) for each in planned]

    def _worded(self, results: Sequence[Result], shown: set[str]) -> list[Material | str]:
        parts: list[Material | str] = []
        for result in results:
            key, found = result.key, result.found
            names = ", ".join(source.id for source in found.sources)
            if result.ran and key in shown:
                text = "You made this call before, and its result is above. Do not repeat it."
            elif result.error is not None:
                text = f"Error: {result.error}"
            else:
                text = (
                    "\n".join(filter(None, [found.text, names and f"Found: {names}."]))
                    or "Nothing was found."
                )
            instructs = result.ran and not result.error and self._offered[result.call.tool].instructs
            parts.append(text if instructs else Material("result", f"of {result.call}"[:200], text))
            parts += [self.show(source) for source in found.sources if source.id not in shown]
            shown.update([key] * result.ran, (source.id for source in found.sources))
        return parts

    async def _run(self, floor: Floor, tool: Tool, planned: Result, in_order: asyncio.Lock) -> Result:
        async def read() -> tuple[tuple[str, str | None], Sequence[Source]]:
            CALL_KEY.set(planned.key)
            try:
                found = await tool.run(tool.arguments.read(planned.call.arguments))
            except (BudgetExceeded, StoreError):
                raise
            except RebutError as error:
                return ("", str(error)), ()
            return (found.text, None), found.sources

        async with in_order if tool.stateful else nullcontext():
            (text, error), sources = await floor.fetch(planned.key, read)
        return replace(planned, found=Found(text, sources), error=error)

    def _key(self, key: str, call: ToolCall, tool: Tool, position: int) -> str:
        occasion = [len(self.results), position] if tool.stateful else []
        digest = sha256(
            json.dumps([call.tool, call.arguments, *occasion], sort_keys=True).encode()
        ).hexdigest()
        return f"{key}/call.{digest[:16]}"


def _checked(call: ToolCall, tools: Mapping[str, Tool]) -> Result:
    if call.tool not in tools:
        return Result(call, error=f"There is no tool '{call.tool}'. {suggest(call.tool, tools)}")
    try:
        return Result(ToolCall(call.tool, tools[call.tool].arguments.read(call.arguments).as_given()))
    except ValueError as error:
        return Result(call, error=f"{error} Call it as {_example(tools[call.tool])}")


def as_answer(turn: Turn) -> Turn:
    """For a seat with no tools, which may still wrap its answer in a call to `finish`."""
    return turn.but(text=finish_value(turn.text) or turn.text)


def _offer(tools: Sequence[Tool], *, first: bool) -> str:
    lines = [
        f"- {tool.name}: {' '.join(tool.description.split())}\n  Arguments: "
        + json.dumps(_outline(tool.parameters), ensure_ascii=False, separators=(",", ":"))
        for tool in tools
    ]
    if first:
        return "\n".join(["Tools:", *lines, _HOW.format(example=_example(tools[0]))])
    return "\n".join(["You now have these tools too:", *lines])


def _outline(schema: Mapping[str, Any]) -> object:
    """A small model copies a schema's nesting into its call, so plain strings are described plainly."""
    properties = schema.get("properties") or {}
    plain = all(
        isinstance(shape, dict)
        and shape.get("type") == "string"
        and shape.keys() <= {"type", "description", "title"}
        for shape in properties.values()
    )
    if not plain:
        return {
            key: value
            for key, value in schema.items()
            if key not in ("title", "type", "$schema", "additionalProperties")
        }
    required = schema.get("required") or []
    return {
        name: ("" if name in required else "(optional) ") + str(shape.get("description", "text"))
        for name, shape in properties.items()
    }


def _example(tool: Tool) -> ToolCall:
    return ToolCall(tool.name, dict.fromkeys(tool.parameters.get("required") or [], "..."))
