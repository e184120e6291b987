"""Reading tool calls from a reply, in the shapes that models tend to write them."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from rebut.core.markers import introduces_a_quotation
from rebut.core.printed import plain_name
from rebut.core.replies import json_objects, own_json_objects, placed_objects

FINISH = "finish"
MOST_CALLS = 8  # in one reply
BROKEN = 'That call is not valid JSON. Write it as {"tool": "NAME", "arguments": {...}}.'
_NAMES = ("tool", "tool_name", "name", "function", "action")
_ARGUMENTS = ("arguments", "args", "parameters", "params", "input", "action_input")
_WRAPPERS = ("tool_calls", "tool_call", "calls", "tools", "function", "function_call")
_BEGUN = re.compile(r"""\{\s*["']?tool["']?\s*:""")
_OPENING = re.compile(r"(?:```\w{0,20}|<\w{1,20}>|\[)\Z")
_POINTS_BELOW = re.compile(r"\W*(?:see|as)\b[\w ]{0,30} below\W*", re.IGNORECASE)
_WRAPPING = re.compile(r"```\w*|</?\w+>|[`\[\],]|^[ \t]*(?:[-*]|\d[.)])[ \t]*$", re.MULTILINE)
_GIVES_AN_EXAMPLE = re.compile(
    r"\b(?:example|such as|(?:looks?|lines?|calls?) like|e\.g\.|reads|contains)[^.!?\n]{0,30}$"
)
_LONGEST_ASIDE = 200  # characters after the calls, such as "I will answer once I have these."
_WRITTEN_FINISH = re.compile(
    r"""^[`\s]{0,20}finish\(\s*(?:key\s*=\s*)?["']\w*["']\s*,\s*(?:value\s*=\s*)?(["'])""", re.MULTILINE
)


@dataclass(frozen=True)
class ToolCall:
    tool: str
    arguments: Any  # as the model wrote them, until its tool has read them

    def __str__(self) -> str:
        return json.dumps({"tool": self.tool, "arguments": self.arguments}, ensure_ascii=False)


def read_calls(reply: str, known: Collection[str]) -> list[ToolCall]:
    """JSON that names no known tool is an example, not a call, if it stands inside an answer."""
    calls = [call for found in json_objects(reply) for call in _calls_in(found, known)]
    if _ends_in_json(reply) or any(call.tool in known for call in calls):
        return calls
    return standing_calls(reply, known) or []


def standing_calls(reply: str, known: Collection[str]) -> list[ToolCall] | None:
    """The calls of a reply that could as well be an answer. None if it is one, and empty if its call is broken.

    A call ends its line, and the calls begin or end the reply. Any other is only quoted.
    """
    objects = list(placed_objects(reply))
    calls = [(start, end, own) for start, end, found in objects if (own := _lookups_in(found, known))]
    if not calls and (begun := _BEGUN.search(reply)):
        start = begun.start()
        inside = any(first <= start < end for first, end, found in objects if found is not None)
        on_its_own = not (inside or _words(reply[:start].rpartition("\n")[2]))
        return [] if on_its_own and _stands(reply, start, f"{reply}\n".index("\n", begun.end())) else None
    while calls and not _stands(reply, calls[0][0], calls[-1][1]):
        calls = calls[1:]  # it may quote one, and then make its own
    return [call for _, _, own in calls for call in own] or None


def _lookups_in(found: object, known: Collection[str]) -> list[ToolCall]:
    """One to an unknown tool counts only if it is written in full."""
    in_full = isinstance(found, dict) and found.keys() == {"tool", "arguments"}
    return [
        call for call in _calls_in(found, known) if call.tool in known or (in_full and call.tool != FINISH)
    ]


def _stands(reply: str, start: int, end: int) -> bool:
    """Whether the calls from `start` to `end` are the speaker's own."""
    lead, tail = _words(reply[:start]), reply[end:]
    if _words(tail.partition("\n")[0]) or reply[:start].rpartition("\n")[2].lstrip().startswith(">"):
        return False
    quoted = introduces_a_quotation(lead) or _GIVES_AN_EXAMPLE.search(lead[-80:].lower())
    return not lead or not (quoted or len(_words(tail)) > _LONGEST_ASIDE)


def _words(text: str) -> str:
    return _WRAPPING.sub("", text).strip()


def without_tail(reply: str) -> str:
    """What follows the calls was written before their results, and small models make those up."""
    return reply[: reply.rfind("}") + 1]


def _ends_in_json(reply: str) -> bool:
    return reply.rstrip("` \n").endswith(("}", "]", ">"))


def finish_value(reply: str) -> str:
    """The answer of a reply that calls `finish`, in JSON or as a function; empty if it does not."""
    value: object
    # A quoted call is followed by the speaker's own words.
    objects = own_json_objects(reply) or (json_objects(reply) if _ends_in_json(reply) else [])
    own = (call for found in objects for call in _calls_in(found, [FINISH]))
    if calls := [call for call in own if call.tool == FINISH]:
        spans = [
            (start, end) for start, end, found in placed_objects(reply) if any(_calls_in(found, [FINISH]))
        ]
        value, before, after = calls[-1].arguments, reply[: spans[0][0]], reply[spans[-1][1] :]
    elif written := _written_finish(reply):
        value, before, after = written[0], reply[: written[1].start()], ""
    else:
        return ""
    if isinstance(value, dict):
        rest = {name: each for name, each in value.items() if name != "key"}
        value = next(iter(rest.values())) if len(rest) == 1 else rest.get("value", rest)
    if value in (None, {}, []):
        value = ""
    passed = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Some models write their answer beside the call, and pass only "see above" or "see below".
    if _POINTS_BELOW.fullmatch(passed) and _words(after):
        return re.sub(r"^\s*(?:```|</\w+>)", "", after).strip()
    prose = _OPENING.sub("", before.strip()).strip()
    return f"{prose}\n\n{passed}".strip() if len(prose) > len(passed) else passed


def _written_finish(reply: str) -> tuple[str, re.Match[str]] | None:
    """The value of a `finish("key", "value")` that ends the reply, and the call's opening."""
    call = reply.rstrip("` \t\r\n")
    inside = call[:-1].rstrip() if call.endswith(")") else ""
    for opening in _WRITTEN_FINISH.finditer(inside, 0, len(inside) - 1):
        if inside.endswith(opening[1]):
            return inside[opening.end() : -1].replace("\\n", "\n").replace('\\"', '"'), opening
    return None


def attempts_a_call(reply: str) -> bool:
    """True of a call whose JSON is broken, which must not pass as an answer."""
    return bool(_BEGUN.search(reply)) and (None in json_objects(reply) or standing_calls(reply, ()) == [])


def _calls_in(found: object, known: Collection[str]) -> Iterator[ToolCall]:
    if not isinstance(found, dict):
        return
    holder = next((key for key in _ARGUMENTS if key in found), None)
    for key in _NAMES:
        name = found.get(key)
        # An answer in JSON may well have a "name" or an "action".
        if isinstance(name, str) and (
            key == "tool" or _spelled(name, known) in known or holder in _ARGUMENTS[:2]
        ):
            flat = {other: value for other, value in found.items() if other != key}
            yield ToolCall(_spelled(name, known), found[holder] if holder else flat)
            return
    if found and all(key in known for key in found):
        yield from (ToolCall(name, arguments) for name, arguments in found.items())
        return
    for inner in map(found.get, _WRAPPERS):
        for each in inner if isinstance(inner, list) else [inner]:
            yield from _calls_in(each, known)


def _spelled(name: str, known: Collection[str]) -> str:
    plain = {plain_name(each): each for each in known}
    return name if name in known else plain.get(plain_name(name), name)
