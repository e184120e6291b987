"""Documents are paid for once, and the estimate is near the bill, at a vendor that applies the published rules."""

import asyncio
import json
import re
from dataclasses import replace
from itertools import pairwise

import pytest

from rebut.core import warming
from rebut.core.prompt import Material, Prompt
from rebut.core.speaker import Request
from rebut.core.types import Agent
from rebut.core.warming import Warming
from rebut.service.estimate import estimate
from rebut.speakers import make_speaker
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS
from rebut.turns.rehearsal import Call
from tests.support.clis import REAL, install, speaker_for, write
from tests.support.orator import Orator
from tests.support.sandbox import of_type
from tests.support.stress import THESIS
from tests.support.vendors import KEY, Raw
from tests.support.vendors_billing import Billing
from tests.support.vendors_formats import Say

PROMPT = Prompt("Argue.", (Material("document", "a.md", Orator(200_000).report),), "Ship?", task="Speak.")
TURNS = tuple(Material("turn", str(number), f"Point {number}. " * 200) for number in range(4))


@pytest.fixture
def vendor(vendor, monkeypatch):
    monkeypatch.setenv("PAID_KEY", KEY)
    return vendor


def api(vendor, provider, model=None):
    address = {"base_url": vendor.base_url(provider), "api_key_env": "PAID_KEY"}
    return make_speaker(Agent(name="a", provider=provider, model=model, **address))


def hire(sandbox, vendor, model="claude-sonnet-5-5", **settings):
    address = {"base_url": vendor.base_url("anthropic"), "api_key_env": "PAID_KEY"}
    sandbox.configure("x", model=f"anthropic:{model}", **address, **settings)


def schema(name):
    return {"type": "object", "properties": {name: {"type": "string"}}, "required": [name]}


async def send(speaker, *requests):
    try:
        for request in requests:
            await speaker.reply(request, lambda _: None)
    finally:
        await speaker.close()


def a_run():
    """Two turns, of which the second takes three tool steps and a repair. Each has a schema of its own."""
    prompts = [replace(PROMPT, transcript=TURNS[:2]), replace(PROMPT, transcript=TURNS).append("Tools: …")]
    for step in range(3):
        found = [Material("document", f"hit {hit}", f"Found at step {step}. " * 20) for hit in range(25)]
        prompts.append(prompts[-1].append(Material("reply", f"your step {step}", "{}"), *found, "Go on."))
    prompts.append(prompts[-1].append(Material("reply", "your earlier reply", "{"), "Mend it."))
    return [Request("a", prompt, schema(f"field{number}")) for number, prompt in enumerate(prompts)]


def assert_nothing_is_written_twice(billing):
    for earlier, later in pairwise(billing.charges):
        assert later.read == earlier.read + earlier.written > 0.98 * billing.charges[0].tokens
    assert billing.charges[-1].tokens - billing.charges[-1].read < 1000


@pytest.mark.parametrize("provider", ["anthropic", "openai", "openrouter"])
async def test_turns_steps_and_repairs_read_all_that_came_before(vendor, provider):
    vendor.script(billing := Billing())
    await send(api(vendor, provider), *a_run())
    assert_nothing_is_written_twice(billing)


async def test_google_finds_the_same_start_in_each_prompt(vendor):
    vendor.script(billing := Billing())
    await send(api(vendor, "google"), *a_run())
    assert billing.served() > 90


@pytest.mark.real
@pytest.mark.parametrize("model", ["claude-sonnet-5-5", "claude-sonnet-4-5"])
async def test_the_real_claude_reads_all_that_came_before(vendor, monkeypatch, isolated, tmp_path, model):
    install("claude", REAL["claude"], vendor, monkeypatch)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    write(tmp_path / "settings.json", {"env": {"DISABLE_PROMPT_CACHING": "0"}})
    vendor.script(billing := Billing())
    await send(speaker_for("claude", model), *a_run())
    assert_nothing_is_written_twice(billing)

    monkeypatch.setenv("DISABLE_PROMPT_CACHING", "1")  # as for a gateway that refuses marks
    write(tmp_path / "settings.json", {})
    await send(speaker_for("claude", model), a_run()[0])
    assert "cache_control" not in json.dumps(vendor.calls[-1].body)


async def test_gemini_on_openrouter_gets_one_mark_that_never_moves(vendor):
    await send(api(vendor, "openrouter", "google/gemini-3.8-flash"), a_run()[-1])
    assert [at for at, block in enumerate(vendor.calls[0].blocks) if "cache_control" in block] == [0]


@pytest.mark.parametrize(
    ("provider", "model", "prompt"),
    [
        ("anthropic", PROVIDERS["anthropic"].default_model, replace(PROMPT, once=True)),
        ("anthropic", PROVIDERS["anthropic"].default_model, replace(PROMPT, documents=())),
        (COMPATIBLE, "qwen3", PROMPT),
    ],
)
async def test_the_native_schema_stays_where_no_cache_is_lost_by_it(vendor, provider, model, prompt):
    await send(api(vendor, provider, model), Request("a", prompt, schema("ruling")))
    sent = json.dumps(vendor.calls[0].body)
    assert "json_schema" in sent and "cache_control" not in sent


async def test_a_writer_that_fails_hands_over_and_one_that_hangs_is_passed(monkeypatch):
    line, log = Warming(), []

    async def call(name, cache="documents", fails=False):
        async with line.join(cache) as begun:
            log.append(name)
            await asyncio.sleep(0.01)
            if not fails:
                begun()
                await asyncio.sleep(0.01)
            log.append(f"{name} ends")

    await asyncio.gather(call("a", fails=True), call("b"), call("c"), call("small", None, fails=True))
    assert log == ["a", "small", "a ends", "small ends", "b", "c", "b ends", "c ends"]
    log.clear()
    await asyncio.gather(call("d", fails=True), call("e", fails=True))
    assert log[:2] == ["d", "e"]  # the cache is warm

    monkeypatch.setattr(warming, "_PATIENCE", 0.01)
    async with line.join("other"):
        await call("f", "other")
    assert log[-1] == "f ends"


@pytest.mark.parametrize(
    ("model", "characters", "command"),
    [
        ("claude-sonnet-5-5", 4_000, ("x-x", "Adopt?", "--no-early-stop")),
        ("claude-haiku-5-5", 300_000, ("ask", "Adopt?", "--agents", "x", "x", "x")),
        ("claude-sonnet-5-5", 300_000, ("stress", THESIS, "--bull", "x", "--bear", "x", "--market", "x")),
    ],
)
def test_the_estimate_is_near_the_bill(sandbox, vendor, model, characters, command):
    orator = Orator(characters)
    vendor.script(billing := Billing(orator, reading_seconds=0.05))
    hire(sandbox, vendor, model)
    sandbox.write("report.md", orator.report)
    events = sandbox.events(*command, "--files", "report.md")
    (started,) = of_type(events, "run_started")
    assert started["estimated_cost_usd"] == pytest.approx(billing.bill, rel=0.25)
    assert events[-1]["usage"]["cost_usd"] == pytest.approx(billing.bill)
    assert billing.served(orator.opening) > (90 if characters > 100_000 else 50)
    audits = [charge for charge in billing.charges if orator.opening not in charge.prompt]
    assert audits and not any(charge.written for charge in audits)


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
async def test_the_estimate_of_tool_steps_is_near_their_bill(vendor, provider):
    orator, prompts = Orator(7_000), [replace(PROMPT, documents=())]
    for step in range(8):
        found = Material("document", "a hit", orator.report)
        prompts.append(prompts[-1].append(Material("reply", f"your step {step}", "{}"), found))
    vendor.script(billing := Billing(orator))
    profile = await (speaker := api(vendor, provider)).check()
    await send(speaker, *(Request("a", prompt) for prompt in prompts))
    calls = [(profile, Call("a", step=step)) for step in range(len(prompts))]
    likely, uncached = estimate(calls, prompts[0].tokens)
    assert likely == pytest.approx(billing.bill, rel=0.15) and uncached > 1.5 * billing.bill


def test_nothing_starts_unasked_that_a_missed_cache_would_make_dear(sandbox, vendor):
    hire(sandbox, vendor)
    sandbox.write("report.md", Orator(300_000).report)
    command = ("x-x", "Adopt?", "-t", "20", "--files", "report.md")
    refused = sandbox.run(*command, code=2).stderr
    shown = sandbox.run(*command, "--show-prompt").stdout
    likely, uncached = re.search(r"cost: \$(\S+) \(\$(\S+) if the vendors' caches miss\)", shown).groups()
    assert float(likely) < 2 < 5 < float(uncached)
    assert f"is ${likely}, but ${uncached} if the vendors' caches miss" in refused and not vendor.calls


def test_a_failed_schema_is_paid_for_and_sent_again_without_it(sandbox, vendor):
    orator = Orator(4_000)
    vendor.script(Say('{"thesis": ', finish="schema_enforcement_failed"), Billing(orator), Raw(400))
    hire(sandbox, vendor)
    sandbox.write("report.md", orator.report)
    seats = ("--bull", "x", "--bear", "x", "--market", "x")
    events = sandbox.events("stress", THESIS, *seats, "--files", "report.md", code=1)
    first, second = (call.body for call in vendor.calls[:2])
    assert "format" in first["output_config"] and "format" not in second.get("output_config", {})
    assert "did not match the schema" in of_type(events, "turn_retried")[0]["error"]
    assert len(of_type(events, "turn_finished")) == 1


def test_a_cut_reply_is_not_asked_for_again(sandbox, vendor):
    vendor.script(Say("Half a", finish="length"))
    hire(sandbox, vendor)
    assert "token limit" in sandbox.run("ask", "Adopt?", "--agents", "x", code=1).stderr
    assert len(vendor.calls) == 1
