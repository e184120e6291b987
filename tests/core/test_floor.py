import asyncio
import json
from functools import partial
from typing import Literal

import pytest
from pydantic import BaseModel

from rebut.core import caller
from rebut.core.errors import BudgetExceeded, SpeakerError, TurnFailed
from rebut.core.floor import Floor
from rebut.core.prompt import Material, Prompt
from rebut.core.record import Run
from rebut.core.runtime import Runtime
from rebut.core.speaker import Profile, Reply, Speaker
from rebut.core.types import Agent, Plan, Price, Seat, Usage
from rebut.store.runs import Store
from rebut.turns.form import Form
from rebut.turns.live import LiveTable

PROMPT = Prompt("Rules.", task="Speak.")


class Verdict(BaseModel):
    view: Literal["buy", "sell"]


class Fussy(Form):
    async def faults(self, data):
        return ["Too vague."]


class Scripted(Speaker):
    def __init__(self, *steps, delay=0):
        self.steps, self.delay, self.requests = list(steps), delay, []
        self.in_flight = self.most_in_flight = 0

    async def check(self):
        return Profile(model="m", recipient="here", context_tokens=10_000)

    async def prepare(self, on_progress):
        pass

    async def reply(self, request, on_text):
        self.requests.append(request)
        step = self.steps.pop(0)
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        await asyncio.sleep(self.delay)
        self.in_flight -= 1
        if isinstance(step, BaseException):
            raise step
        return Reply(step, usage=Usage(input_tokens=10, cached_tokens=0, output_tokens=5, cost_usd=0.01))


def seat(name="x", *fallbacks, **settings):
    agent, *others = (Agent(name=each, provider="scripted", **settings) for each in (name, *fallbacks))
    return Seat(name="a", agent=agent, fallbacks=others)


@pytest.fixture
async def open_table(tmp_path, monkeypatch):
    """Each call reopens the same stored run, as a resume does."""
    monkeypatch.setattr(caller, "_FIRST_BACKOFF", 0.02)
    store = Store(tmp_path)
    plan = Plan(protocol="test", subject="s", seats={}, date="d", folder="f", output_dir="o")
    await store.save(Run(id="r", created="now", plan=plan))

    async def reopen(events=None, max_cost=None, **speakers):
        journal = (await store.load("r")).journal
        runtime = Runtime(lambda agent: speakers[agent.name])
        emit = ([] if events is None else events).append
        return LiveTable(
            Floor("r", plan.but(max_cost=max_cost), store.journal("r"), journal, runtime, emit), None
        )

    yield reopen
    await store.close()


async def test_it_backs_off_then_falls_back_and_counts_every_attempt(open_table):
    cut = SpeakerError("incomplete", "cut", usage=Usage(input_tokens=10, cost_usd=0.5))
    events, busy = [], SpeakerError("rate_limit", "busy", retry_after=0.3)
    table = await open_table(events, x=Scripted(busy, cut, "<think>only this</think>"), y=Scripted("Here."))
    turn = await table.take_turn("k", seat("x", "y"), PROMPT)
    retried = [event for event in events if event.type == "turn_retried"]
    assert (turn.agent, turn.text) == ("y", "Here.")
    assert [event.agent for event in retried] == ["x", "x", "y"] and retried[0].wait == 0.3
    assert 0.02 <= retried[1].wait <= 0.04 and "reasoning" in retried[2].error
    usage = (await open_table()).journal.usage
    assert (usage.input_tokens, usage.cost_usd) == (30, pytest.approx(0.52))


@pytest.mark.parametrize(
    "error",
    [
        SpeakerError("auth", "bad key"),
        SpeakerError("unknown_model", "?"),
        SpeakerError("rate_limit", "busy", retry_after=3600),
    ],
)
async def test_what_cannot_pass_is_not_retried(open_table, error):
    speaker = Scripted(error, "Never asked.")
    with pytest.raises(TurnFailed, match="Agent 'x'"):
        await (await open_table(x=speaker)).take_turn("k", seat(), PROMPT)
    assert len(speaker.requests) == 1


async def test_a_prompt_that_the_server_finds_too_long_is_shortened(open_table):
    speaker = Scripted(SpeakerError("too_long", "no"), "Fits.")
    prompt = Prompt("Rules.", documents=(Material("document", "big.txt", "word " * 3000),))
    table = await open_table(x=speaker)
    await table.take_turn("k", seat(), prompt)
    assert speaker.requests[1].prompt.tokens <= 0.7 * prompt.tokens and "big.txt" in table.journal.notices[0]


async def test_a_deadline_starts_once_the_call_has_its_slot(open_table):
    speaker = Scripted(*"abcdef", delay=0.2)
    table = await open_table(x=speaker)
    one_at_a_time = seat(concurrency=1, timeout=1, retries=0)
    await table.together([partial(table.take_turn, key, one_at_a_time, PROMPT) for key in "123456"], need=6)
    assert speaker.most_in_flight == 1 and len(table.journal.turns) == 6


async def test_turns_keep_protocol_order_whoever_ends_first(open_table):
    table = await open_table(slow=Scripted("1", "2", delay=0.05), quick=Scripted("3", "4"))

    async def two_steps(name):
        for step in "12":
            await table.take_turn(f"{name}.{step}", seat(name), PROMPT)

    await table.together([partial(two_steps, "slow"), partial(two_steps, "quick")], need=2)
    assert [turn.text for turn in (await open_table()).journal.transcript] == ["1", "2", "3", "4"]


async def test_calls_at_once_cannot_pass_the_budget_together(open_table):
    speaker = Scripted(*"abcd", delay=0.01)
    table = await open_table(max_cost=1, x=speaker)
    costly = seat(price=Price(input=20_000, output=550))  # about $0.55 is held, and $0.20 is spent
    with pytest.raises(BudgetExceeded):
        await table.together([partial(table.take_turn, key, costly, PROMPT) for key in "1234"], need=1)
    assert (speaker.most_in_flight, len(table.journal.turns)) == (1, 3)


async def test_a_recorded_value_is_computed_once(open_table):
    values = iter([(1, 2), (3, 4)])

    async def compute():
        return next(values)

    assert [await (await open_table()).record("seed", compute) for _ in range(2)] == [[1, 2], [1, 2]]


async def test_a_broken_reply_gets_one_repair_and_never_a_default(open_table):
    speaker = Scripted('{"view": "hold"}', "No idea.", '{"view": "sell"}')
    with pytest.raises(TurnFailed, match="repair"):
        await (await open_table(x=speaker)).take_turn("k", seat(), PROMPT, form=Form(Verdict))
    first, repair = (str(request.prompt) for request in speaker.requests)
    assert repair.startswith(first) and "view: Input should be 'buy' or 'sell'" in repair
    assert (await (await open_table(x=speaker)).take_turn("k", seat(), PROMPT, form=Form(Verdict))).data == {
        "view": "sell"
    }
    assert str(speaker.requests[2].prompt) == first


async def test_a_draft_survives_an_interrupted_repair(open_table):
    speaker = Scripted("Buy, I think.", asyncio.CancelledError(), '{"view": "buy"}')
    with pytest.raises(asyncio.CancelledError):
        await (await open_table(x=speaker)).take_turn("k", seat(), PROMPT, form=Form(Verdict))
    turn = await (await open_table(x=speaker)).take_turn("k", seat(), PROMPT, form=Form(Verdict))
    assert speaker.requests[1] == speaker.requests[2] and turn.usage.input_tokens == 20


@pytest.mark.parametrize("repair", [json.dumps({"view": "buy"}), "Nonsense.", SpeakerError("auth", "gone")])
async def test_a_reply_that_only_falls_short_is_kept_with_the_finding(open_table, repair):
    table = await open_table(x=Scripted('{"view": "buy"}', repair))
    turn = await table.take_turn("k", seat(), PROMPT, form=Fussy(Verdict))
    assert (turn.data, turn.findings) == ({"view": "buy"}, ("Too vague.",))
