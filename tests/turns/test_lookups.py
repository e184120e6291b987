"""`search` and `read` during a turn, on a real store, with speakers in this process."""

import io
import json
import random
from itertools import pairwise

import pytest

from rebut.cli.plain import PlainView
from rebut.config.schema import Config
from rebut.core.prompt import Prompt
from rebut.core.speaker import Request
from rebut.core.withholding import Withheld
from rebut.reports.markdown import render_markdown
from rebut.service import Service
from rebut.service.chat import Conversation
from rebut.speakers.local.chat import request_body
from rebut.turns.calls import standing_calls
from rebut.turns.lookups import TOOLS
from tests.support.filling import fill
from tests.support.replying import reply_to
from tests.support.stress import MEMO, SOUND

FACT = "The Tarragona lease ends in March, and its landlord has refused to renew it."
CITING = f'The lease is at risk [S1: "{FACT[:33]}"].'
OFFER = "you can look things up"


def call(tool, **arguments):
    return json.dumps({"tool": tool, "arguments": arguments})


SEARCH = call("search", query="Tarragona landlord")


def report(depots):
    lines = [f"Depot {n} shipped {n * 7} crates of sort {n}x in the year. " * 9 for n in range(depots)]
    return "\n\n".join([MEMO, *lines[:-5], FACT, *lines[-5:]])


class Table:
    """Each agent plays its replies in order, and then answers in the form that is asked for."""

    def __init__(self, folder, depots=300, window=20_000, defaults=None, **scripts):
        self.events, self.prompts = [], {name: [] for name in scripts}
        (folder / "report.txt").write_text(report(depots))
        settings = {"retries": 0, "context_tokens": window, "price": {"input": 1, "output": 1}}
        speakers = {name: self._speaker(name, list(script)) for name, script in scripts.items()}
        self.service = Service(
            Config(agents=dict.fromkeys(scripts, settings), defaults=defaults or {}), folder, speakers
        )

    def _speaker(self, name, script):
        async def speak(prompt):
            self.prompts[name].append(prompt)
            step = script.pop(0) if script else reply_to
            if isinstance(step, Exception):
                raise step
            return step(prompt) if callable(step) else step

        return speak

    async def run(self, protocol="ask", **options):
        seats = {
            "ask": {"agents": ["a"], "no_summary": True},
            "debate": {"agent_a": "a", "agent_b": "b", "turns": 3, "summary_agent": "judge"},
            "stress": {"bull": "a", "bear": "b", "market": "judge"},
        }.get(protocol, {})
        job = {
            "subject": "Did net sales rise?",
            "files": ["report.txt"],
            "no_audit": True,
            **seats,
            **options,
        }
        self.prepared = await self.service.prepare(protocol, job)
        started = await self.service.start(self.prepared, self.events.append)
        self.record = await self.service.load(started.run.id)
        return self.record.to_json()

    def of_type(self, kind):
        return [event for event in self.events if event.type == kind]


@pytest.fixture
async def table(tmp_path):
    made = []
    yield lambda **given: made.append(Table(tmp_path, **given)) or made[-1]
    for each in made:
        await each.service.__aexit__()


def extend(prompts):
    return all(later.startswith(earlier) for earlier, later in pairwise(prompts))


async def test_a_seat_finds_a_fact_and_those_after_it_are_shown_it_once(table):
    here = table(a=[f"Let me check.\n```json\n{SEARCH}\n```", CITING, CITING], b=[CITING], judge=[])
    record = await here.run("debate")
    first, second, third = here.prompts["a"]
    assert FACT not in first and FACT in second and extend([first, second])
    assert [turn["key"] for turn in record["turns"]] == ["turn.1", "turn.2", "turn.3", "summary"]
    assert record["preparation"] == []
    (lookup,), (citation,) = record["turns"][0]["lookups"], record["turns"][0]["citations"]
    assert lookup == json.loads(SEARCH) | {"passages": [citation["passage"]]}
    assert [(each.key, each.tool) for each in here.of_type("tool_called")] == [("turn.1", "search")]
    assert len(here.of_type("turn_started")) == len(here.of_type("turn_finished")) == 4
    for later in (*here.prompts["b"], third, *here.prompts["judge"]):
        assert later.count(FACT) == 1
    assert here.prompts["judge"][0].startswith(third[: third.index(FACT)])

    view = PlainView(screen := io.StringIO())
    for event in here.events:
        view(event)
    for shown in (screen.getvalue(), render_markdown(here.record)):
        assert "Searched for “Tarragona landlord”: 1 new passage" in shown and '"tool"' not in shown
    assert "at the start, and 1 that they looked up." in render_markdown(here.record)

    await Conversation(here.service, earlier=record["id"], agent="b", options={"no_audit": True}).say(
        "And so?", lambda _: None
    )
    assert here.prompts["b"][-1].count(FACT) == 1


@pytest.mark.parametrize(("depots", "lookups"), [(10, 2), (300, 0)])
async def test_nothing_is_offered_when_all_is_shown_or_it_is_turned_off(table, depots, lookups):
    here = table(depots=depots, a=[SEARCH])
    record = await here.run(lookups=lookups)
    (prompt,) = here.prompts["a"]
    assert OFFER not in prompt and record["turns"][0]["lookups"] == []


async def test_a_large_window_keeps_its_room_for_look_ups_beside_the_limit_on_documents(table):
    here = table(window=400_000, a=[SEARCH, CITING], defaults={"document_tokens": 5000})
    await here.run()
    assert here.prepared.plan.document_tokens == 5000 and FACT in here.prompts["a"][1]


async def test_a_small_model_proposes_searches_instead(table):
    here = table(window=8000, a=["Tarragona landlord", CITING])
    record = await here.run()
    assert [turn["key"] for turn in record["preparation"]] == ["prepare/search.a"]
    assert FACT in here.prompts["a"][1] and OFFER not in here.prompts["a"][1]


async def test_a_structured_turn_looks_up_and_each_gap_is_searched_for(table):
    def ruling(prompt):
        shape = json.JSONDecoder().raw_decode(prompt.rpartition("JSON Schema:\n")[2])[0]
        return json.dumps(fill(shape, SOUND | {"data_gaps": ['When the "Tarragona" lease ends', "Zzyzx"]}))

    here = table(
        window=30_000, a=[SEARCH], b=[], judge=[call("read", source="S1", at="S1.90"), ruling, ruling]
    )
    record = await here.run("stress")
    assert record["status"] == "complete"
    assert [len(turn["lookups"]) for turn in record["turns"]] == [1, 0, 0, 0, 1]
    assert "Search for each before you name it" in here.prompts["judge"][0]
    assert record["result"]["data_gaps"] == ['When the "Tarragona" lease ends', "Zzyzx"]
    best = record["result"]["gap_passages"][0]
    assert best["excerpt"].startswith(FACT) and best["gap"] == record["result"]["data_gaps"][0]
    assert FACT in render_markdown(here.record)


async def test_results_fit_their_room_so_that_nothing_is_shortened(table):
    greedy = [
        "\n".join(call("read", source="S1", at=f"S1.{n + at}-S1.200") for n in range(0, 50, 5))
        for at in (40, 100)
    ]
    here = table(a=[*greedy, "Done."])
    record = await here.run()
    assert extend(here.prompts["a"]) and not any(
        "To fit the context of" in each for each in record["notices"]
    )
    assert len(record["turns"][0]["lookups"]) == 16 and "Only the first 8" in here.prompts["a"][1]
    found = [each for lookup in record["turns"][0]["lookups"] for each in lookup["passages"]]
    assert len(found) == len(set(found)) > 4


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (call("read", source="S9", at="page 1"), "Error: "),
        (call("read", source="/etc/passwd"), "Error: "),
        (call("read", source="S1", at="page 900"), "Error: "),
        (call("read", source="S1", page=3), "Error: There is no argument 'page'. Call it as {"),
        (call("search", query=" "), "Error: The query is empty."),
        (call("search", query="x" * 5000), "at most 300 characters"),
        (call("search"), "Error: query: Field required."),
        (call("search", query="zzyzx"), "Nothing matches."),
        (call("grep", query="lease"), "There is no tool 'grep'."),
        ('{"tool": "search", "arguments": {"query": "lease"', "That call is not valid JSON."),
        ("{'tool': 'search', 'arguments': {'query': 'lease'}}", "That call is not valid JSON."),
    ],
)
async def test_a_bad_call_goes_back_as_a_short_error(table, reply, said):
    here = table(a=[reply, "Done."])
    record = await here.run()
    first, second = here.prompts["a"]
    assert said in second[len(first) :] and len(second) - len(first) < len(reply) + 1000
    assert record["turns"][0]["text"] == "Done."
    assert "".join(each.text for each in here.of_type("text")) == "Done."


async def test_a_call_at_the_last_step_is_repaired_and_a_resume_repeats_no_step(table):
    here = table(a=[SEARCH, SEARCH, SEARCH, CITING])
    record = await here.run(lookups=1)
    assert (
        record["status"] == "failed" and "still calling tools at its last step (--lookups)" in record["error"]
    )
    assert "no more can be called" in here.prompts["a"][2] and extend(here.prompts["a"])
    async with here.service.reopen("last") as (stored, prepared):
        resumed = await here.service.resume(stored, prepared, here.events.append)
    assert here.prompts["a"][3:] == [here.prompts["a"][1]] and len(here.of_type("tool_called")) == 1
    (turn,) = resumed.journal.transcript
    assert (turn.text, len(turn.lookups)) == (CITING, 1)


async def test_an_argument_that_ends_with_a_call_even_after_its_repair_stands(table):
    here = table(a=[SEARCH, *[f"{ARGUMENT}\n{SEARCH}"] * 2])
    assert (await here.run(lookups=1))["turns"][0]["text"].startswith(ARGUMENT)


async def test_a_seat_is_told_what_it_has_already_and_gets_no_poor_matches_for_it(table):
    again = [call("search", query="depot crates sort")] * 2
    here = table(
        window=30_000,
        a=[
            "\n".join([call("read", source="S1", at=at) for at in ("S1.90", "S1.90-S1.91")]),
            "\n".join(again),
        ],
    )
    *_, first, second = (await here.run())["turns"][0]["lookups"]
    assert "You have the rest of it already: S1.90." in here.prompts["a"][1]
    assert len(first["passages"]) + len(second["passages"]) <= 10


@pytest.mark.parametrize("may_call", [True, False])
def test_a_model_is_held_to_the_schema_only_when_it_may_not_call(may_call):
    request = Request("a", Prompt("Rule."), {"type": "object"}, may_call=may_call)
    assert ("response_format" in request_body(request, 9, None, 10**9)) != may_call


async def test_the_estimate_and_the_cost_limit_count_the_steps(table):
    here = table(a=[SEARCH, SEARCH, "Done."])
    job = {
        "subject": "Did net sales rise?",
        "files": ["report.txt"],
        "agents": ["a"],
        "no_summary": True,
        "no_audit": True,
    }
    none, two = [(await here.service.prepare("ask", job | {"lookups": n})).preview.at_risk for n in (0, 2)]
    assert 2 * none < two < 3 * none
    record = await here.run(max_cost=two / 2)
    assert record["status"] == "partial" and len(here.prompts["a"]) < 3


async def test_a_member_looks_up_beside_its_own_tools(table, tmp_path):
    files = {
        "agents/main/AGENT.md": "name: main\npattern: react\ncall: {model: {name: a}, uses: [kit]}",
        "skills/kit/SKILL.md": "name: kit\ndescription: A kit.",
    }
    for name, head in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"---\n{head}\n---\nDo it well.")
    both = call("read_skill", name="kit") + "\n" + call("read", source="S1", at="S1.90")
    here = table(a=[SEARCH, both, CITING])
    record = await here.run("panel")
    assert [(turn["key"], [each["tool"] for each in turn["lookups"]]) for turn in record["turns"]] == [
        ("main/step.1", ["search"]),
        ("main/step.2", ["read"]),
    ]
    assert extend(here.prompts["a"]) and "[S1.90]" in here.prompts["a"][2]


ARGUMENT = "That design lets any document steer the seat, which no test covers. " * 4
CALLS = [
    SEARCH,
    f"```json\n{SEARCH}\n```",
    f"I need the lease first: {SEARCH}",
    f"Let me see what the filing says:\n\n{SEARCH}\n\nI will answer once I have that.",
    json.dumps(json.loads(SEARCH), indent=2),
    f"[\n{SEARCH}\n]",
    f"- `{SEARCH}`",
    f"<tool_call>\n{SEARCH.replace('tool', 'name')}\n</tool_call>",
    f"{SEARCH}\nResult: {ARGUMENT}",
    f"{ARGUMENT}\n{SEARCH}",
    f"My opponent wrote {call('read', source='S1')} and stopped.\n{SEARCH}",
]
ANSWERS = [
    f"A seat sends {SEARCH} and waits.",
    f"A seat sends `{SEARCH}`.",
    f"{SEARCH} is all that a seat sends.",
    f"The format is simple:\n```json\n{SEARCH}\n```\n{ARGUMENT}",
    f"Calls are lines of JSON, for example:\n{SEARCH}",
    f"Debater B wrote:\n{SEARCH}",
    f"> {SEARCH}\n\nThat found nothing.",
    f'It is documented [S1.2: "{SEARCH}"]',
    json.dumps({"thesis": SEARCH, "findings": [json.loads(SEARCH)]}),
    json.dumps({"tool": "ruff", "verdict": "keep"}),
    'Use this:\n{"name": "acme", "version": "1.0"}',
    'A line with {"tool": is a call.',
]


@pytest.mark.parametrize("reply", CALLS)
def test_a_call_is_read_as_models_write_it_and_never_streamed(reply):
    assert list(map(str, standing_calls(reply, TOOLS))) == [SEARCH]
    assert not {"{", "`"} & set(streamed(reply)[0])


@pytest.mark.parametrize("reply", ANSWERS)
def test_a_quoted_call_is_none_and_is_streamed_whole(reply):
    assert standing_calls(reply, TOOLS) is None
    assert streamed(reply)[1] == reply


def test_an_answer_in_json_or_with_code_is_not_held_back():
    for reply in (
        '{"thesis": "Sales rose [S1.1]", "cases": [{"name": "Acme"}]} Done',
        "Use `x < y`:\n```python\nprint({1: 2})\n```\nDone",
    ):
        assert streamed(reply)[0] == reply


def test_a_call_after_an_object_is_held_back_and_one_inside_it_is_not():
    answer = f'{{"example": {SEARCH}}}\n'
    assert streamed(answer + SEARCH)[0] == answer


def streamed(reply):
    """What is shown of it in pieces of any size, before and after it is known to be an answer."""
    draw, shown, at = random.Random(reply), [], 0
    withheld = Withheld(shown.append)
    while at < len(reply):
        withheld(reply[at : (at := at + draw.randint(1, 5))])
    before = "".join(shown)
    withheld.release()
    return before, "".join(shown)
