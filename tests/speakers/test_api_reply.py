"""Replies and faults, through each provider's real SDK."""

import asyncio
import json
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import repeat

import pytest

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Material, Prompt
from rebut.core.speaker import Request
from rebut.core.types import Agent, Usage
from rebut.speakers import limits
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS
from rebut.speakers.api.speaker import ApiSpeaker
from tests.support.environment import CLOSED_URL
from tests.support.vendors import KEY, Raw, Say
from tests.support.vendors_faults import fault

every_provider = pytest.mark.parametrize("provider", PROVIDERS)
PROMPT = Prompt(
    rules="Argue well.",
    documents=(Material("document", "plan.md", "Ship on Friday."),),
    subject="Ship it?",
    transcript=(Material("turn", "a", "Yes."), Material("turn", "b", "No.")),
    task="Your turn.",
)
SCHEMA = {"type": "object", "properties": {"ruling": {"type": "string"}}, "required": ["ruling"]}


@pytest.fixture
async def speaker(vendor, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    made = []

    def make(provider, **settings):
        usual = {"base_url": vendor.base_url(provider), "api_key_env": "TEST_KEY"}
        usual["model"] = PROVIDERS[provider].default_model or "qwen3"
        made.append(ApiSpeaker(Agent(name="a", provider=provider, **usual | settings)))
        return made[-1]

    yield make
    for each in made:
        await each.close()


async def ask(speaker, prompt=PROMPT, schema=None, on_text=lambda text: None):
    return await speaker.reply(Request("a", prompt, schema), on_text)


async def failure(speaker, **options):
    with pytest.raises(SpeakerError) as caught:
        await ask(speaker, **options)
    return caught.value


@every_provider
async def test_text_streams_without_the_thinking(provider, vendor, speaker):
    vendor.script(
        Say("Née à Paris, 中文 too.", thinking="private", model="the-one-that-spoke", cached_tokens=600)
    )
    pieces = []
    reply = await ask(speaker(provider), on_text=pieces.append)
    assert pieces == ["Née", " à", " Paris,", " 中文", " too."]
    assert (reply.text, reply.model) == ("".join(pieces), "the-one-that-spoke")
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (1000, 600, 50)
    [call] = vendor.calls
    assert call.text.strip() == str(PROMPT).strip()
    assert any(KEY in value for value in call.headers.values())


async def test_a_leading_think_block_is_thinking_but_a_mention_is_text(vendor, speaker):
    mention = "Strip the <think> tag before parsing."
    vendor.script("<think> hmm </think> Yes.", mention)
    assert (await ask(speaker(COMPATIBLE))).text.strip() == "Yes."
    assert (await ask(speaker(COMPATIBLE))).text == mention


@pytest.mark.parametrize(
    ("provider", "mark"),
    [("anthropic", "cache_control"), ("openrouter", "cache_control"), ("openai", "prompt_cache_breakpoint")],
)
async def test_cache_marks_end_the_shared_part_and_the_transcript(provider, mark, vendor, speaker):
    for turns in (0, 1, 2):
        await ask(speaker(provider), replace(PROMPT, transcript=PROMPT.transcript[:turns]))
    marks = [[mark in block for block in call.blocks] for call in vendor.calls]
    assert marks == [[True, False], [True, True, False], [True, provider == "openai", True, False]]
    _, earlier, later = ([block["text"] for block in call.blocks] for call in vendor.calls)
    assert later[:2] == earlier[:2]
    assert later[0] == PROMPT.shared


async def test_openai_stores_nothing_and_routes_a_run_to_one_cache(vendor, speaker):
    for prompt in (PROMPT, replace(PROMPT, task="Sum up."), replace(PROMPT, subject="Another?")):
        await ask(speaker("openai"), prompt)
    first, second, other = (call.body["prompt_cache_key"] for call in vendor.calls)
    assert first == second != other
    assert vendor.calls[0].body["store"] is False


@every_provider
async def test_bare_and_undecodable_prompts_are_sent(provider, vendor, speaker):
    await ask(speaker(provider), Prompt(rules="", task="caf\udce9"))
    assert [block["text"].strip() for block in vendor.calls[0].blocks] == ["caf?"]


@pytest.mark.parametrize(
    ("provider", "model", "limit"),
    [
        ("anthropic", "claude-haiku-4-5", "max_tokens"),
        ("openai", "gpt-4.1", "max_output_tokens"),
        ("google", "gemini-2.5-flash", "maxOutputTokens"),
        ("openrouter", "qwen/qwen3-32b", "max_tokens"),
        (COMPATIBLE, "qwen3", "max_tokens"),
    ],
)
async def test_settings_reach_the_server(provider, model, limit, vendor, speaker):
    await ask(speaker(provider, model=model, max_tokens=321, temperature=0))
    sent = vendor.calls[0].body.get("generationConfig", vendor.calls[0].body)
    assert (vendor.calls[0].model, sent[limit], sent["temperature"]) == (model, 321, 0)


@pytest.mark.parametrize(
    ("provider", "header"),
    [
        ("anthropic", "x-stainless-read-timeout"),
        ("openai", "x-stainless-read-timeout"),
        ("google", "x-server-timeout"),
    ],
)
async def test_the_sdk_waits_longer_than_the_floor(provider, header, vendor, speaker):
    await ask(speaker(provider, timeout=5000))
    assert float(vendor.calls[0].headers[header]) > 5000


async def test_cost_counts_cache_reads_and_writes_at_the_answering_models_rates(vendor, speaker):
    vendor.script(Say(model="claude-haiku-4-5-20251001", cached_tokens=600, written_tokens=300))
    reply = await ask(speaker("anthropic"))
    assert reply.usage.cost_usd == pytest.approx((100 * 1 + 600 * 0.1 + 300 * 1.25 + 50 * 5) / 1e6)


async def test_the_bill_wins_over_the_list(vendor, speaker):
    vendor.script(Say(cost=0.5))
    assert (await ask(speaker("openrouter"))).usage.cost_usd == 0.5


async def test_a_compatible_server_borrows_no_price_and_no_cache_count(vendor, speaker):
    vendor.script(Say(cached_tokens=None))
    assert (await ask(speaker(COMPATIBLE, model="gpt-4o"))).usage == Usage(
        input_tokens=1000, output_tokens=50
    )


@every_provider
async def test_unreported_usage_is_unknown(provider, vendor, speaker):
    vendor.script(Say(usage=False))
    assert (await ask(speaker(provider))).usage == Usage()


@pytest.mark.parametrize("provider", ["openrouter", COMPATIBLE])
async def test_nothing_meant_for_openai_goes_elsewhere(provider, vendor, speaker, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "for-openai")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: for-openai\nX-Gateway: for-openai")
    monkeypatch.setenv("OPENROUTER_API_KEY", KEY)
    agent = speaker(provider, api_key_env=None)
    await agent.check()
    await ask(agent)
    expected = None if provider == COMPATIBLE else f"Bearer {KEY}"
    assert [request.headers.get("authorization") for request in vendor.requests] == [expected] * 2
    assert "for-openai" not in str(vendor.requests)


def has_schema(call):
    return "ruling" in json.dumps(call.body)


@every_provider
async def test_a_schema_is_native_until_the_server_rejects_it(provider, vendor, speaker):
    answer, agent, before = '{"ruling": "no"}', speaker(provider), json.dumps(SCHEMA)
    vendor.script(answer, fault(provider, "bad_schema"), answer)
    assert [(await ask(agent, schema=SCHEMA)).text for _ in range(3)] == [answer] * 3
    assert [has_schema(call) for call in vendor.calls] == [True, True, False, False]
    assert {call.text.strip() for call in vendor.calls} == {str(PROMPT).strip()}
    assert json.dumps(SCHEMA) == before


@every_provider
@pytest.mark.parametrize("name", ["rate_limit", "too_long", "quota", "unknown_model", "server"])
async def test_other_faults_are_not_blamed_on_the_schema(provider, name, vendor, speaker):
    vendor.script(fault(provider, name))
    await failure(speaker(provider), schema=SCHEMA)
    assert len(vendor.calls) == 1


@every_provider
async def test_an_object_with_free_keys_is_never_forced_empty(provider, vendor, speaker):
    free = {"type": "object", "additionalProperties": {"type": "number"}}
    await ask(speaker(provider), schema=SCHEMA | {"properties": {"ruling": free}})
    [call] = vendor.calls
    kept = '"additionalProperties": {"type": "number"}' in json.dumps(call.body)
    assert has_schema(call) == kept == (provider != "anthropic")


@every_provider
@pytest.mark.parametrize(
    ("name", "kind", "advice"),
    [
        ("rate_limit", "rate_limit", "concurrency"),
        ("overloaded", "rate_limit", "later"),
        ("quota", "quota", "credit"),
        ("bad_key", "auth", "TEST_KEY"),
        ("forbidden", "auth", "TEST_KEY"),
        ("unknown_model", "unknown_model", "Name another"),
        ("too_long", "too_long", "context_tokens"),
        ("server", "unavailable", "fallback"),
    ],
)
async def test_an_http_fault_is_one_attempt_of_the_right_kind(provider, name, kind, advice, vendor, speaker):
    vendor.script(fault(provider, name))
    error = await failure(speaker(provider))
    assert (error.kind, error.retry_after, error.usage, len(vendor.calls)) == (kind, None, None, 1)
    assert advice in str(error)
    assert not any(part in str(error) for part in (KEY[-4:], "{", "<"))


@every_provider
async def test_retry_after_in_every_form(provider, vendor, speaker):
    agent = speaker(provider)
    await agent.prepare(lambda *_: None)
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    for headers, seconds in [
        ({"retry-after": "7"}, 7),
        ({"retry-after": "0.5"}, 0.5),
        ({"retry-after-ms": "1500"}, 1.5),
        ({"retry-after": date}, pytest.approx(3600, abs=180)),
        ({"retry-after": "soon"}, None),
    ]:
        vendor.script(fault(provider, "rate_limit", headers))
        assert (await failure(agent)).retry_after == seconds


async def test_google_states_its_delay_in_the_body(vendor, speaker):
    vendor.script(fault("google", "retry_info"))
    assert (await failure(speaker("google"))).retry_after == 17


@every_provider
@pytest.mark.parametrize(
    ("step", "kind", "cause"),
    [
        (Say(then="end"), "incomplete", "before the reply was complete"),
        (Say(then="drop"), "incomplete", "before the reply was complete"),
        (Say(then="error"), "unavailable", "The server broke"),
        (Say(then="garbage"), "unavailable", "not a model's reply"),
        (Say(finish="length"), "cut", "token limit"),
        (Say("", thinking="on and on", finish="length"), "cut", "reasoning"),
        (Say("", thinking="on and on"), "empty", "reasoning"),
        (Say(finish="filter"), "rejected", "content filter"),
        (Raw(200, "<html>Sign in to the Wi-Fi</html>"), "unavailable", "not a model's reply"),
        (Raw(404, "404 page not found"), "rejected", "base_url"),
        (Raw(307, "", {"location": CLOSED_URL}), "rejected", "base_url"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_broken_reply_is_never_a_reply(provider, step, kind, cause, vendor, speaker):
    vendor.script(step)
    error = await failure(speaker(provider))
    assert (error.kind, len(vendor.calls)) == (kind, 1), error
    assert cause in str(error)
    if isinstance(step, Say) and not step.then:
        assert (error.usage.input_tokens, error.usage.output_tokens) == (1000, 50)


@every_provider
async def test_json_of_the_wrong_shape_is_a_failure_to_retry(provider, vendor, speaker):
    for payload in ("[1]", "null", '{"choices": 7, "candidates": 7, "type": "message_start"}'):
        events = f"event: message_start\ndata: {payload}\n\n"
        vendor.script(Raw(200, events, {"content-type": "text/event-stream"}))
        assert (await failure(speaker(provider))).retryable


async def test_a_dropped_stream_still_counts_the_prompt(vendor, speaker):
    vendor.script(Say(then="drop"))
    usage = (await failure(speaker("anthropic"))).usage
    assert usage.input_tokens == 1000
    assert usage.cost_usd > 0


@pytest.mark.parametrize(
    ("provider", "step", "kind"),
    [
        ("anthropic", Say(finish="model_context_window_exceeded"), "too_long"),
        (
            "anthropic",
            'event: error\ndata: {"type":"error","error":{"type":"overloaded_error"}}',
            "rate_limit",
        ),
        ("google", 'data: {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}', "rejected"),
        ("google", Say(finish="RECITATION"), "rejected"),
        ("google", Say(finish="OTHER"), "unavailable"),
        ("openrouter", Say(finish="error"), "unavailable"),
        ("openrouter", Raw(403, {"error": {"code": 403, "message": "Your input was flagged"}}), "rejected"),
        ("openai", Say(finish="max_messages"), "unavailable"),
        ("anthropic", Say(finish="pause_turn"), "unavailable"),
        (COMPATIBLE, Say(finish="model_length"), "cut"),
        (COMPATIBLE, Say(finish="abort"), "unavailable"),
        (
            COMPATIBLE,
            'data: {"choices":[{"index":0,"delta":{"refusal":"No."},"finish_reason":"stop"}]}',
            "rejected",
        ),
    ],
)
async def test_faults_peculiar_to_one_vendor(provider, step, kind, vendor, speaker):
    events = {"content-type": "text/event-stream"}
    vendor.script(Raw(200, step + "\n\n", events) if isinstance(step, str) else step)
    assert (await failure(speaker(provider))).kind == kind


@pytest.mark.parametrize(
    ("provider", "name", "kind"),
    [
        ("anthropic", "spend_limit", "quota"),
        ("anthropic", "spend_cap", "quota"),
        ("anthropic", "no_room_for_reply", "too_long"),
        ("openai", "no_credit", "quota"),
        ("openai", "over_a_minutes_tokens", "too_long"),
        ("openrouter", "key_limit", "quota"),
        ("openrouter", "daily_limit", "quota"),
        ("openrouter", "guardrail", "rejected"),
        (COMPATIBLE, "too_long_as_403", "too_long"),
    ],
)
async def test_a_status_that_misleads(provider, name, kind, vendor, speaker):
    vendor.script(fault(provider, name))
    assert (await failure(speaker(provider))).kind == kind


async def test_openrouter_is_waited_for_when_its_credit_is_only_held(vendor, speaker):
    vendor.script(fault("openrouter", "in_flight", {"retry-after": "3"}))
    error = await failure(speaker("openrouter"))
    assert (error.kind, error.retry_after) == ("rate_limit", 3)


async def test_openrouter_passes_on_what_its_provider_said(vendor, speaker):
    vendor.script(fault("openrouter", "upstream"))
    assert "temperature must be at most 1" in str(await failure(speaker("openrouter")))


@every_provider
async def test_a_stream_without_end_is_stopped(provider, vendor, speaker, monkeypatch):
    for name, size in (("MAX_REPLY", 100_000), ("MAX_EVENT", 500_000), ("MAX_STREAM", 1_000_000)):
        monkeypatch.setattr(limits, name, size)
    agent, word = speaker(provider), "y" * 20_000
    for step, limit in [
        (Say(word, then="repeat"), "100,000 characters"),
        (Say("", thinking=word, then="repeat"), "1,000,000 bytes"),
        (Raw(200, repeat(word.encode()), {"content-type": "text/event-stream"}), "500,000 bytes on one line"),
        (Raw(500, repeat(f"{word}\n".encode())), "1,000,000 bytes"),
    ]:
        vendor.script(step)
        error = await failure(agent)
        assert (error.kind, f"sent more than {limit}" in str(error)) == ("rejected", True), error


@every_provider
async def test_an_echoed_key_is_in_no_message_or_traceback(provider, vendor, speaker):
    vendor.script(Raw(400, {"error": {"message": f"Bad header 'Bearer {KEY}'\x1b[2J" + " long" * 500}}))
    error = await failure(speaker(provider))
    assert "Bad header" in str(error)
    assert str(error).isprintable() and len(str(error)) < 500
    assert KEY not in "".join(traceback.format_exception(error))


@every_provider
async def test_a_server_that_went_away(provider, speaker):
    error = await failure(speaker(provider, base_url=CLOSED_URL))
    assert error.kind == "unavailable"
    assert "could not be reached" in str(error)


@every_provider
async def test_cancelling_closes_the_connection(provider, vendor, speaker):
    vendor.script(Say(then="hang"), "Still here.")
    agent, streaming = speaker(provider), asyncio.Event()
    call = asyncio.create_task(ask(agent, on_text=lambda text: streaming.set()))
    await streaming.wait()
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert await asyncio.to_thread(vendor.hung_up.wait, 10)
    assert (await ask(agent)).text == "Still here."


async def test_a_listeners_error_is_not_blamed_on_the_server(speaker):
    def closed_pipe(text):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        await ask(speaker(COMPATIBLE), on_text=closed_pipe)


@every_provider
async def test_overlapping_calls_keep_their_own_text(provider, vendor, speaker):
    vendor.script(lambda request: f"You said {request.text.strip()}")
    agent = speaker(provider)
    replies = await asyncio.gather(*(ask(agent, Prompt(rules=str(n))) for n in range(8)))
    assert [reply.text for reply in replies] == [f"You said {n}" for n in range(8)]
