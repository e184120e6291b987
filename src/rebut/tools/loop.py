"""Lets a seat call tools until it answers. A call is JSON in the reply, so every speaker can make one."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from typing import Any

from rebut.core.errors import BudgetExceeded, RebutError, StoreError, suggest
from rebut.core.floor import Floor
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Seat, Source, Turn
from rebut.tools.calls import ToolCall, attempts_a_call, fit_arguments, read_calls

FINISH = "finish"
MOST_CALLS = 8  # in one reply
_HOW = (
    "To call a tool, reply with one line of JSON:\n{example}\n"
    "Write several such lines to make several calls at once, then stop and wait for the results. "
    "A reply with no call is your final answer."
)
_GO_ON = "Call a tool if you need more. Otherwise give your final answer."
_LAST = "No more tools can be called. Give your final answer now, as plain text."
_BROKEN = 'That call is not valid JSON. Write it as {"tool": "NAME", "arguments": {...}}.'


@dataclass(frozen=True)
class Found:
    """What a tool gives back. Only its sources can be cited."""

    text: str = ""
    sources: Sequence[Source] = ()


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema
    run: Callable[[dict[str, Any]], Awaitable[Found]]  # a RebutError from it goes back to the model


@dataclass(frozen=True)
class Result:
    call: ToolCall
    found: Found = Found()
    error: str | None = None
    ran: bool = True  # False for a call that was refused before it reached its tool


@dataclass(frozen=True)
class Answer:
    text: str | None  # None if the seat was still calling tools when its steps ran out
    turn: Turn
    key: str | None = None  # the key given to `finish`


def strings(**described: str) -> dict[str, Any]:
    """The schema of parameters that are all required strings."""
    properties = {name: {"type": "string", "description": text} for name, text in described.items()}
    return {"type": "object", "properties": properties, "required": list(described)}


@dataclass
class ToolLoop:
    """One seat's use of tools. `results` is filled the same way on a resume, and outlives a failed turn."""

    floor: Floor
    key: str
    # Asked before each step. What it offers must follow from the results alone, as tools don't run on a resume.
    tools: Callable[[Sequence[Result]], Sequence[Tool]]
    show: Callable[[Source], Material]
    results: list[Result] = field(default_factory=list)

    async def run(self, seat: Seat, prompt: Prompt, steps: int, *, must_answer: bool = True) -> Answer:
        """Up to `steps` replies that call tools, and then, if it `must_answer`, one that may not."""
        offered: dict[str, Tool] = {}
        shown: set[str] = set()
        for step in range(1, max(steps + must_answer, 1) + 1):
            if step > steps:
                prompt = prompt.append(_LAST)
            else:
                new = [tool for tool in self.tools(self.results) if tool.name not in offered]
                if new:
                    prompt = prompt.append(_offer(new, first=not offered))
                offered |= {tool.name: tool for tool in new}
                if step > 1:
                    prompt = prompt.append(_GO_ON)
            turn = await self.floor.speak(f"{self.key}/step.{step}", seat, prompt)
            calls = read_calls(turn.text, [*offered, FINISH])
            work = [call for call in calls if call.tool != FINISH or FINISH in offered]
            # A finish beside other calls was written before their results, so it counts only at the limit.
            if (finishes := [call for call in calls if call not in work]) and (not work or step > steps):
                return _finished(finishes[-1].arguments, turn)
            if not calls and not attempts_a_call(turn.text):
                return Answer(turn.text, turn)
            if step <= steps:
                prompt = prompt.append(
                    Material("reply", f"your step {step}", turn.text), *await self._step(work, shown)
                )
        return Answer(None, turn)

    async def call(self, calls: Sequence[ToolCall]) -> list[Result]:
        """Run the calls at once. One that was made before gives its earlier result."""
        tools = {tool.name: tool for tool in self.tools(self.results)}
        checked = [_checked(call, tools) for call in calls]
        known = {self._key(result.call): result for result in self.results if result.ran}
        due = {self._key(each): each for each in checked if isinstance(each, ToolCall)}
        runs = [partial(self._run, tools[call.tool], call) for key, call in due.items() if key not in known]
        for result in filter(None, await self.floor.together(runs, need=len(runs))):
            known[self._key(result.call)] = result
            self.results.append(result)
        self.results += [each for each in checked if isinstance(each, Result)]
        return [each if isinstance(each, Result) else known[self._key(each)] for each in checked]

    async def _step(self, calls: Sequence[ToolCall], shown: set[str]) -> list[Material | str]:
        parts: list[Material | str] = [] if calls else [_BROKEN]
        for result in await self.call(calls[:MOST_CALLS]):
            key, found = self._key(result.call), result.found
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
            parts.append(Material("result", f"of {result.call}"[:200], text))
            parts += [self.show(source) for source in found.sources if source.id not in shown]
            shown.update([key] * result.ran, (source.id for source in found.sources))
        if len(calls) > MOST_CALLS:
            parts.append(f"Only the first {MOST_CALLS} calls of that reply were made.")
        return parts

    async def _run(self, tool: Tool, call: ToolCall) -> Result:
        async def read() -> tuple[tuple[str, str | None], Sequence[Source]]:
            try:
                found = await tool.run(call.arguments)
            except (BudgetExceeded, StoreError):
                raise
            except RebutError as error:
                return ("", str(error)), ()
            return (found.text, None), found.sources

        (text, error), sources = await self.floor.fetch(self._key(call), read)
        return Result(call, Found(text, sources), error)

    def _key(self, call: ToolCall) -> str:
        digest = sha256(json.dumps([call.tool, call.arguments], sort_keys=True).encode()).hexdigest()
        return f"{self.key}/call.{digest[:16]}"


def _checked(call: ToolCall, tools: Mapping[str, Tool]) -> ToolCall | Result:
    if call.tool not in tools:
        return Result(call, error=f"There is no tool '{call.tool}'. {suggest(call.tool, tools)}", ran=False)
    try:
        return ToolCall(call.tool, fit_arguments(call.arguments, tools[call.tool].parameters))
    except ValueError as error:
        return Result(call, error=f"{error} Call it as {_example(tools[call.tool])}", ran=False)


def _finished(arguments: object, turn: Turn) -> Answer:
    key = None
    if isinstance(arguments, dict):
        key = arguments.get("key")
        rest = {name: value for name, value in arguments.items() if name != "key"}
        arguments = next(iter(rest.values())) if len(rest) == 1 else rest.get("value", rest)
    empty = arguments in (None, {})
    text = (
        ""
        if empty
        else arguments
        if isinstance(arguments, str)
        else json.dumps(arguments, ensure_ascii=False)
    )
    return Answer(text, turn, None if key is None else str(key))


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
        return {key: value for key, value in schema.items() if key not in ("title", "type", "$schema")}
    required = schema.get("required") or []
    return {
        name: ("" if name in required else "(optional) ") + str(shape.get("description", "text"))
        for name, shape in properties.items()
    }


def _example(tool: Tool) -> ToolCall:
    return ToolCall(tool.name, dict.fromkeys(tool.parameters.get("required") or [], "..."))
