import asyncio
import json
from contextlib import suppress
from itertools import pairwise
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from rebut.core.errors import SpeakerError, TurnFailed
from rebut.core.places import Label
from rebut.core.prompt import Prompt
from rebut.core.source import Passage, Source
from rebut.corpus.showing import show
from rebut.corpus.sources import SourceError
from rebut.turns.arguments import Arguments, arguments_of
from rebut.turns.calls import ToolCall, finish_value, read_calls
from rebut.turns.form import Form
from rebut.turns.tools import Found, Tool, ToolUse
from tests.support.tables import SEAT, Script, open_table


class Query(Arguments):
    query: str


def call(query, tool="look"):
    return json.dumps({"tool": tool, "arguments": {"query": query}})


class Library:
    def __init__(self):
        self.asked = []
        self.tool = Tool("look", "Look it up.", Query, self.look)

    async def look(self, arguments):
        query = arguments.query
        self.asked.append(query)
        if query == "bad":
            raise SourceError("The shelf fell.")
        passage = Passage(text=f"All about {query}.", place=Label("line 1"))
        return Found(sources=[Source(id="", name=query, sha256=query, passages=(passage,))])


async def converse(folder, script, tools, steps=4):
    async with open_table(folder, script) as table:
        offer = tools if callable(tools) else lambda _: tools
        return await table.take_turn(
            "k", SEAT, Prompt("Rules.", task="Work."), tools=ToolUse(offer, show, steps)
        )


@pytest.mark.parametrize(
    "reply",
    [
        call("x"),
        f"I will look.\n```json\n{call('x')}\n```",
        f"<tool_call>[{call('x')}]</tool_call>",
        '{"name": "look", "args": {"query": "x"}}',
        '{"tool": "Look", "query": "x"}',
        '{"tool": "look", "arguments": "x"}',
        '{"tool": "look", "arguments": {"q": "x"}}',
        '{"look": {"query": "x"}}',
        '{"action": "look", "action_input": "x"}',
        json.dumps({"tool_calls": [{"function": {"name": "look", "arguments": '{"query": "x"}'}}]}),
    ],
)
def test_common_shapes_of_a_call_are_read(reply):
    (found,) = read_calls(reply, ["look"])
    assert ToolCall(found.tool, Query.read(found.arguments).as_given()) == ToolCall("look", {"query": "x"})


@pytest.mark.parametrize("reply", ["Buy.", '{"name": "Acme", "action": "buy"}', "{}", '{"tools": ["saw"]}'])
def test_an_answer_is_no_call(reply):
    assert read_calls(reply, ["look"]) == []


def test_a_quoted_finish_is_not_the_speakers_answer():
    call = json.dumps({"tool": "finish", "arguments": {"key": "done", "value": "BUY"}})
    own = call.replace("BUY", "SELL")
    assert finish_value(f"The bull ended with {call} but I rule: SELL.") == ""
    assert finish_value(f"The bull wrote:\n{call}\nI rule: SELL.") == ""
    assert finish_value(f"As the filing says:\n{call}").endswith("BUY")
    assert finish_value(f"The bull wrote {call}. Mine: {own}").endswith("SELL")
    assert finish_value(f"{own}\nThe bull wrote:\n{call}") == "SELL"
    assert finish_value(f"<tool_call>{call}</tool_call>\nObservation: made up.") == "BUY"


@pytest.mark.parametrize(
    "lead", ["Let me check what the filing says:", "The bear claimed a loss. The CEO said:"]
)
def test_a_call_is_made_whatever_leads_up_to_it(lead):
    call = json.dumps({"tool": "look", "arguments": {}})
    assert len(read_calls(f"{lead}\n{call}\n{call}", ["look"])) == 2


@pytest.mark.parametrize(("value", "answer"), [(0, "0"), (False, "false"), (" Buy ", "Buy"), (None, "")])
def test_finish_passes_any_answer_even_zero(value, answer):
    assert (
        finish_value(json.dumps({"tool": "finish", "arguments": {"key": "done", "value": value}})) == answer
    )


KEYS = st.sampled_from(
    ["tool", "name", "arguments", "calls", "function", "look", "query", "{", '{"query": 1}']
)


@given(
    st.recursive(
        KEYS | st.none() | st.integers(), lambda x: st.lists(x) | st.dictionaries(KEYS, x), max_leaves=8
    )
)
def test_any_json_gives_fit_arguments_or_a_plain_error(value):
    for found in read_calls(json.dumps({"calls": [value, {"tool": "look", "args": value}]}), ["look"]):
        with suppress(ValueError):
            assert isinstance(Query.read(found.arguments).as_given()["query"], str)


@pytest.mark.parametrize("key", ["tool", "tool_name", "function"])
@pytest.mark.parametrize("wrapping", ["%s", "```json\n%s\n```", "<tool_call>%s</tool_call>"])
def test_an_answer_beside_its_finish_is_kept_whole(key, wrapping):
    answer = 'Send {"name": "x"}, because the server takes nothing else.'
    finish = wrapping % json.dumps({key: "finish", "arguments": {"value": "See above."}})
    assert finish_value(f"{answer}\n{finish}") == f"{answer}\n\nSee above."
    assert finish_value(f"{finish.replace('above', 'below')}\n{answer}") == answer


@pytest.mark.parametrize(
    "mistake",
    [
        call("x", "lok") + "\nI will wait for the result.",
        "{'tool': 'look', 'arguments': {'query': 'x'}}",
        'Let me check.\n{tool: "look", arguments: {query: "x"}}',
    ],
)
async def test_a_faulty_call_is_not_the_answer(tmp_path, mistake):
    answer = await converse(tmp_path, Script(mistake, "Buy"), [Library().tool])
    assert answer.text == "Buy"


async def test_steps_are_appended_and_a_repeated_call_is_not_run(tmp_path):
    library, script = Library(), Script(call("a") + call("b") + call("a"), call("b"), "The answer.")
    answer = await converse(tmp_path, script, [library.tool])
    assert (answer.text, answer.key, library.asked) == ("The answer.", "k/step.3", ["a", "b"])
    assert all(later.startswith(earlier) for earlier, later in pairwise(script.prompts))
    assert script.prompts[2].count("[S2.1] line 1\nAll about b.") == 1
    assert script.prompts[2].count("You made this call before") == 2


async def test_the_calls_of_one_reply_run_at_once(tmp_path):
    barrier = asyncio.Barrier(3)

    async def meet(_):
        await asyncio.wait_for(barrier.wait(), 10)
        return Found("Met.")

    script = Script("\n".join(map(call, "abc")), "Done.")
    await converse(tmp_path, script, [Tool("look", "", Query, meet)])
    assert script.prompts[1].count("Met.") == 3


async def test_mistakes_go_back_to_the_model(tmp_path):
    replies = [call("a", "lok"), '{"tool": "look"}', call(["a"]), '{"tool": "look", "query": "a', call("bad")]
    library, script = Library(), Script(*replies, "Done.")
    await converse(tmp_path, script, [library.tool], steps=6)
    told = [
        "Did you mean 'look'?",
        "query: Field required",
        "a valid string",
        "not valid JSON",
        "The shelf fell.",
    ]
    assert all(words in prompt for words, prompt in zip(told, script.prompts[1:], strict=True))
    assert library.asked == ["bad"]


@pytest.mark.parametrize("last", ["At last.", 'Well.\nfinish(key="done", value="At last.")'])
async def test_at_the_limit_it_asks_for_an_answer(tmp_path, last):
    library, script = Library(), Script(call("a"), call("b"), last)
    assert (await converse(tmp_path, script, [library.tool], steps=2)).text == "At last."
    assert library.asked == ["a", "b"] and "No more tools" in script.prompts[2]


async def test_finish_ends_the_loop_once_the_results_were_seen(tmp_path):
    finish = '{"tool": "finish", "arguments": {"key": "done", "value": "%s"}}'
    answer = await converse(tmp_path, Script(call("a") + finish % "Early", finish % "Buy"), [Library().tool])
    assert (answer.final, answer.text) == (True, "Buy")


async def test_a_resume_repeats_no_call_and_keeps_unlocked_tools(tmp_path):
    library = Library()

    def tools(results):
        unlocked = any(result.ran for result in results)
        return [library.tool, *[Tool("dig", "Dig deeper.", Query, library.look)] * unlocked]

    first = Script(call("early", "dig"), call("a") + call("bad"), SpeakerError("auth", "No key."))
    with pytest.raises(TurnFailed):
        await converse(tmp_path, first, tools)
    second = Script(call("b", "dig"), "Done.")
    await converse(tmp_path, second, tools)
    assert library.asked == ["a", "bad", "b"] and second.prompts[0] == first.prompts[2]
    assert "Dig deeper." not in first.prompts[1] and "Dig deeper." in first.prompts[2]


async def test_results_that_the_model_made_up_are_not_shown_back_to_it(tmp_path):
    script = Script(f"Let me look.\n{call('a')}\nThe search shows that sales doubled.", "Done.")
    await converse(tmp_path, script, [Library().tool])
    assert "Let me look." in script.prompts[1] and "sales doubled" not in script.prompts[1]


async def test_an_old_result_is_given_again_without_running_its_tool(tmp_path):
    library, script = Library(), Script(*map(call, "abcdaa"), "The answer.")
    await converse(tmp_path, script, [library.tool], steps=6)
    assert library.asked == list("abcd")
    assert (script.prompts[-1].count("All about a."), script.prompts[-1].count("made this call before")) == (
        2,
        1,
    )


def test_another_programs_schema_is_followed_at_its_top_level():
    shapes = {"model_id": {"type": "integer"}, "tags": {"type": "array"}, "a-b": {"type": ["string", "null"]}}
    arguments = arguments_of({"properties": shapes, "required": ["model_id"]})
    written = {"model_id": "7", "tags": '["x"]', "a-b": None, "more": 1}
    assert arguments.read(written).as_given() == {"model_id": 7, "tags": ["x"], "more": 1}
    with pytest.raises(ValueError, match="model_id"):
        arguments.read({"model_id": "seven"})


class View(BaseModel):
    view: str


async def test_a_structured_turn_may_use_tools_and_its_citations_are_checked(tmp_path):
    answer = json.dumps(
        {"view": 'Good [S1.1: "All about zebra crossings"], bad [S1.1: "No such words here"].'}
    )
    script = Script(call("zebra crossings"), "Not JSON.", answer)
    async with open_table(tmp_path, script) as table:
        tools = ToolUse(lambda _: [Library().tool], show, 2)
        turn = await table.take_turn("k", SEAT, Prompt("Rules."), form=Form(View), tools=tools)
    assert (turn.key, turn.final, turn.data) == ("k/step.2", True, json.loads(answer))
    assert [citation.status for citation in turn.citations] == ["verified", "not_found"]


async def test_a_check_that_fails_loses_no_reply(tmp_path):
    script = Script('It is so [S1.1: "No such words here"].')
    async with open_table(tmp_path, script) as table:
        broken = patch.object(type(table.checker), "__call__", side_effect=RuntimeError("A fault"))
        with broken, pytest.raises(RuntimeError, match="A fault"):
            await table.take_turn("k", SEAT, "Speak.")
    async with open_table(tmp_path, script) as table:
        turn = await table.take_turn("k", SEAT, "Speak.")
    assert len(script.prompts) == 1 and turn.citations[0].status == "not_found"
