"""What is learned, and what is caught, before anyone is paid."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.errors import SpeakerError
from rebut.core.runtime import Runtime
from rebut.core.types import Agent, Price
from rebut.speakers.api import probe
from rebut.speakers.api.catalog import find_listing
from rebut.speakers.api.endpoint import Endpoint
from rebut.speakers.api.providers import COMPATIBLE, PROVIDERS
from rebut.speakers.api.speaker import ApiSpeaker
from rebut.system.http import error_message
from tests.support.environment import CLOSED_URL
from tests.support.vendors import KEY, Raw, Say
from tests.support.vendors_faults import fault

VENDORS = [name for name in PROVIDERS if name != COMPATIBLE]


@pytest.fixture
def vendor(vendor, monkeypatch):
    for provider in PROVIDERS:
        for name, value in vendor.environment(provider).items():
            monkeypatch.setenv(name, value)
    return vendor


def agent(provider, **settings):
    return Agent(
        name="a", provider=provider, **{"model": "qwen3" if provider == COMPATIBLE else None} | settings
    )


async def check(provider, **settings):
    return await ApiSpeaker(agent(provider, **settings)).check()


async def failure(provider, **settings):
    with pytest.raises(SpeakerError) as caught:
        await check(provider, **settings)
    return caught.value


@pytest.mark.parametrize("provider", VENDORS)
async def test_each_default_model_has_a_price_and_a_window(provider, vendor):
    profile = await check(provider)
    assert profile.model == PROVIDERS[provider].default_model
    assert 0 < profile.price.input < profile.price.output
    assert profile.context_tokens >= 1_000_000
    assert not profile.notices
    assert vendor.url.removeprefix("http://") in profile.recipient
    [request] = vendor.requests
    assert request.method == "GET"
    assert any(KEY in value for value in request.headers.values())


@pytest.mark.parametrize(
    ("provider", "model"),
    [(COMPATIBLE, "gpt-4o"), ("anthropic", "nonesuch"), ("openrouter", "acme/nonesuch")],
)
async def test_an_unknown_model_has_no_price_and_a_stated_guess_at_its_window(provider, model, vendor):
    profile = await check(provider, model=model)
    assert (profile.price, profile.context_tokens) == (None, PROVIDERS[provider].context_tokens)
    assert "context_tokens" in profile.notices[0]


def test_a_compatible_server_is_priced_by_its_own_address():
    def listing(url):
        return find_listing(Endpoint.of(agent(COMPATIBLE, base_url=url)), "deepseek-chat")

    assert listing("https://api.deepseek.com/v1").price.output > 0
    assert listing("https://llm.example/v1") is None


async def test_a_free_model_costs_zero(vendor):
    assert (await check("openrouter", model="allenai/molmo-7b-d:free")).price.output == 0


async def test_the_agents_settings_win(vendor):
    price = Price(input=1, output=2)
    mine = agent(COMPATIBLE, price=price, context_tokens=9000, max_tokens=700)
    profile = await Runtime(ApiSpeaker).profile(mine)
    assert (profile.price, profile.context_tokens, profile.reply_tokens, profile.notices) == (
        price,
        9000,
        700,
        (),
    )


@pytest.mark.parametrize(
    ("provider", "model", "path", "body"),
    [
        ("anthropic", "claude-haiku-4-5", "/v1/models/claude-haiku-4-5", {"max_input_tokens": 7777}),
        ("google", "models/gemini-x", "/v1beta/models/gemini-x", {"inputTokenLimit": 7777}),
        ("openrouter", "a/b", "/api/v1/models", {"data": [{"id": "a/b", "context_length": 7777}]}),
        (COMPATIBLE, "b", "/v1/models", {"data": [{"id": "a"}, {"id": "b", "max_model_len": 7777}]}),
        (COMPATIBLE, "b", "/v1/models", [{"id": "b", "meta": {"n_ctx": 7777, "n_ctx_train": 99999}}]),
    ],
)
async def test_the_server_states_the_window(provider, model, path, body, vendor):
    vendor.on_get = Raw(200, body)
    assert (await check(provider, model=model)).context_tokens == 7777
    assert vendor.requests[0].path == path


@pytest.mark.parametrize(
    "answer",
    [
        *[Raw(status) for status in (400, 401, 403, 404, 405, 429, 500, 501)],
        Raw(0),
        Raw(200, "<html>"),
        Raw(200, {"data": [7, {"id": []}, {"id": "qwen3", "max_model_len": "big", "meta": 1}]}),
        Raw(200, {"data": [{"id": "another-name"}]}),
        Raw(302, "", {"location": CLOSED_URL}),
        Raw(401, {"error": {"message": "Missing scopes: api.model.read. Check your API key."}}),
    ],
    ids=lambda answer: str(answer.status),
)
async def test_an_unclear_answer_stops_nothing(answer, vendor, monkeypatch):
    monkeypatch.setattr(probe, "PATIENCE", 0.2)
    vendor.on_get = answer
    assert (await check(COMPATIBLE)).context_tokens == PROVIDERS[COMPATIBLE].context_tokens


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_bad_key_and_a_dead_server_are_caught(provider, vendor):
    vendor.on_get = fault(provider, "bad_key")
    error = await failure(provider)
    assert error.kind == "auth"
    assert ("api_key_env" if provider == COMPATIBLE else PROVIDERS[provider].key_envs[-1]) in str(error)
    error = await failure(provider, base_url=CLOSED_URL)
    assert error.kind == "unavailable"
    assert "base_url" in str(error)


@pytest.mark.parametrize("provider", VENDORS)
async def test_a_missing_key_names_its_variable(provider, monkeypatch):
    monkeypatch.setenv(PROVIDERS[provider].key_envs[0], "  ")
    error = await failure(provider)
    assert error.kind == "auth"
    assert all(name in str(error) for name in PROVIDERS[provider].key_envs)


@pytest.mark.parametrize("provider", ["openai", COMPATIBLE])
async def test_a_named_variable_never_falls_back_to_the_usual_one(provider, vendor):
    assert "LAB_KEY" in str(await failure(provider, api_key_env="LAB_KEY"))
    assert not vendor.requests


async def test_a_misplaced_or_mangled_key_is_not_shown(vendor, monkeypatch):
    assert KEY not in str(await failure("openai", api_key_env=KEY))
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n{KEY}")
    error = await failure("openai")
    assert "OPENAI_API_KEY" in str(error) and KEY not in str(error)


async def test_a_compatible_server_needs_an_address_and_a_model(vendor, monkeypatch):
    vendor.on_get = Raw(200, {"data": [{"id": "only"}]})
    assert (await check(COMPATIBLE, model=None)).model == "only"
    vendor.on_get = Raw(200, {"data": [{"id": "one"}, {"id": "two"}]})
    assert "one, two" in str(await failure(COMPATIBLE, model=None))
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert "base_url" in str(await failure(COMPATIBLE))


async def test_an_openrouter_model_needs_its_maker(vendor):
    assert (await failure("openrouter", model="gpt-4o")).kind == "unknown_model"


@pytest.mark.parametrize(
    "url", ["localhost:8000", "ftp://h", "http://", "http://h:port", "http://[", "http://h?k=1"]
)
def test_an_unusable_address(url):
    with pytest.raises(SpeakerError, match="base_url"):
        Endpoint.of(agent(COMPATIBLE, base_url=url))


@pytest.mark.parametrize(
    ("provider", "pasted", "base"),
    [("anthropic", "/v1/", ""), ("google", "/v1beta", ""), (COMPATIBLE, "/v1/chat/completions", "/v1")],
)
def test_a_pasted_route_is_not_doubled(provider, pasted, base, vendor):
    assert Endpoint.of(agent(provider, base_url=vendor.url + pasted)).url == vendor.url + base


@pytest.mark.parametrize("provider", VENDORS)
def test_the_vendors_address_is_the_last_resort(provider, vendor, monkeypatch):
    monkeypatch.setenv(PROVIDERS[provider].url_env, "")
    assert Endpoint.of(agent(provider)).url == PROVIDERS[provider].url


async def test_loopback_goes_around_a_proxy(vendor, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", CLOSED_URL)
    await check(COMPATIBLE)
    assert len(vendor.requests) == 1


@given(
    st.recursive(
        st.none() | st.integers() | st.text() | st.builds(lambda a, b: a + KEY + b, st.text(), st.text()),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["error", "message", "x"]), inner),
        max_leaves=6,
    )
)
def test_any_error_body_becomes_one_short_line_without_the_key(body):
    endpoint = Endpoint(COMPATIBLE, CLOSED_URL, "base_url", "KEY", KEY)
    for form in (body, json.dumps(body)):
        line = endpoint.quote(error_message(form))
        assert line.isprintable() and len(line) <= 301 and KEY not in line


PROGRAM = """
import asyncio, sys

def loaded():
    return sorted({"pydantic_ai", "anthropic", "openai", "google.genai"} & set(sys.modules))

import rebut.speakers, typing
before = set(sys.modules)
import rebut.speakers.api.providers
assert set(sys.modules) - before <= {"rebut.speakers.api", "rebut.speakers.api.providers"}

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Prompt
from rebut.core.speaker import Request
from rebut.core.types import Agent
from rebut.speakers.api.speaker import ApiSpeaker

async def speak(speaker):
    await speaker.prepare(lambda *_: None)
    schema = {"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}}
    request = Request("a", Prompt(rules="Hi"), schema)
    for _ in range(4):
        call = asyncio.create_task(speaker.reply(request, lambda text: text == "Wait" and call.cancel()))
        try:
            await call
        except (SpeakerError, asyncio.CancelledError):
            pass
    await speaker.close()

async def main():
    agents = [("google", None), ("anthropic", None), ("anthropic", "claude-3-5-sonnet-20241022"),
              ("openai", None), ("openrouter", None), ("openai-compatible", "o3")]
    first, *rest = [ApiSpeaker(Agent(name="a", provider=p, model=m, temperature=0.3)) for p, m in agents]
    await asyncio.gather(*(speaker.check() for speaker in (first, *rest)))
    assert loaded() == [], loaded()
    await speak(first)
    assert loaded() == ["google.genai", "pydantic_ai"], loaded()
    await asyncio.gather(*map(speak, rest))

asyncio.run(main())
"""


def test_a_fresh_process_imports_late_and_prints_nothing(vendor, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)  # with both keys set, Google's SDK logs a warning

    def in_turn(request):
        count = sum(call.model == request.model for call in vendor.calls)
        odd = Raw(200, 'data: {"choices": 7}\n\n', {"content-type": "text/event-stream"})
        return [Say(finish="NEW_REASON"), odd, Say(then="garbage"), Say("Wait", then="hang")][count - 1]

    vendor.script(in_turn)
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, ""), done.stderr
    assert len(vendor.calls) == 24


def test_a_run_that_is_refused_does_not_wait_for_the_clients_import():
    code = """
import atexit, sys
from rebut.speakers.api.speaker import _import_client
atexit.register(lambda: print("pydantic_ai.models.anthropic" in sys.modules))
_import_client("anthropic")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("False\n", "")
