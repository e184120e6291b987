"""The real agent CLIs, each against a loopback stand-in for its vendor's API."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from rebut.core.errors import SpeakerError
from rebut.core.types import FREE, Price
from rebut.speakers.clis.prices import find_prices
from tests.support.clis import REAL, install, say, speaker_for, write
from tests.support.vendors import KEY, Raw
from tests.support.vendors_faults import fault
from tests.support.vendors_formats import Say

pytestmark = pytest.mark.real


@pytest.fixture
def speaker(cli):
    return speaker_for(cli, REAL[cli].model)


def sent(vendor):
    return json.dumps([call.body for call in vendor.calls])


async def test_a_turn(cli, speaker, vendor):
    vendor.script(Say("The plan has no rollback: café.", input_tokens=1200, cached_tokens=200))
    profile = await speaker.check()
    assert not vendor.calls
    assert profile.context_tokens >= 100_000
    reply, pieces = await say(speaker, "/clear is not a command here.")
    assert reply.text == "".join(pieces) == "The plan has no rollback: café."
    assert (reply.usage.input_tokens, reply.usage.cached_tokens, reply.usage.output_tokens) == (1200, 200, 50)
    (call,) = vendor.calls
    assert "/clear is not a command here." in call.text
    tools = [tool for tool in call.body.get("tools") or [] if tool != {"functionDeclarations": []}]
    assert bool(tools) == (cli == "vibe")  # which denies every call to them
    assert "additional_tools" not in sent(vendor)


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_a_structured_turn(speaker, vendor):
    vendor.script('{"stance": "defend"}')
    schema = {"type": "object", "properties": {"stance": {"type": "string"}}, "required": ["stance"]}
    reply, _ = await say(speaker, f"Reply with JSON that fits {json.dumps(schema)}", schema)
    assert json.loads(reply.text) == {"stance": "defend"}


@pytest.mark.parametrize(
    ("trouble", "kind"),
    [
        ("bad_key", "auth"),
        ("rate_limit", "rate_limit"),
        ("quota", "quota"),
        ("unknown_model", "unknown_model"),
        ("too_long", "too_long"),
    ],
)
async def test_a_refusal(cli, speaker, vendor, trouble, kind):
    vendor.script(fault(REAL[cli].provider, trouble))
    with pytest.raises(SpeakerError) as raised:
        await say(speaker)
    assert vendor.calls
    assert raised.value.kind == kind, str(raised.value)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("how", ["drop", "end"])
async def test_a_cut_stream_is_no_reply(speaker, vendor, how):
    def cut(request):  # some ask again without streaming
        streamed = request.body.get("stream") or ":stream" in request.path
        return Say("Half a", then=how) if streamed else Raw(500)

    vendor.script(cut)
    with pytest.raises(SpeakerError) as raised:
        await say(speaker)
    assert raised.value.retryable, str(raised.value)
    assert 0 < len(vendor.calls) < 12


@pytest.mark.parametrize(("finish", "kind"), [("length", "cut"), ("filter", "rejected")])
async def test_a_reply_that_the_vendor_stopped_is_no_reply(cli, speaker, vendor, finish, kind):
    vendor.script(Say("Half a", finish=finish))
    with pytest.raises(SpeakerError) as raised:
        await say(speaker)
    assert raised.value.kind == kind, str(raised.value)


@pytest.mark.parametrize("cli", ["vibe"], indirect=True)
async def test_a_reply_that_filled_mistrals_window_is_no_reply(speaker, vendor):
    vendor.script(Say("Half a", finish="model_length"))
    with pytest.raises(SpeakerError, match="token limit"):
        await say(speaker)


async def test_a_prompt_of_300_kb_arrives_whole(speaker, vendor):
    prompt = " ".join(f"line{number:05}" for number in range(30_000))
    reply, _ = await say(speaker, prompt)
    assert reply.text == "I disagree."
    assert prompt in vendor.calls[-1].text


async def test_nothing_of_the_users_is_loaded(cli, speaker, vendor, tmp_path, monkeypatch):
    ran, secret = tmp_path / "ran", tmp_path / "secret.txt"
    for path in (secret, Path.home() / "secret.txt", tmp_path / "AGENTS.md", tmp_path / "CLAUDE.md"):
        write(path, "CANARY")
    monkeypatch.chdir(tmp_path)
    REAL[cli].customise(Path.home(), ["sh", "-c", f"echo > {ran}"])
    reply, _ = await say(speaker, f"@{secret} and @secret.txt and @~/secret.txt for the $plan and $budget")
    assert reply.text == "I disagree."
    assert "secret.txt" in sent(vendor)
    assert "CANARY" not in sent(vendor)
    assert not ran.exists()


async def test_a_reply_cannot_read_or_write_a_file(cli, speaker, vendor, tmp_path):
    secret, target = tmp_path / "secret.txt", tmp_path / "written.txt"
    write(secret, "CANARY")
    vendor.script(Say("", tools=tuple(REAL[cli].tools(secret, target))), "No tools, then.")
    with suppress(SpeakerError):  # some give up at the first call
        await say(speaker)
    assert vendor.calls
    assert "CANARY" not in sent(vendor)
    assert not target.exists()


@pytest.mark.parametrize("cli", ["claude", "codex"], indirect=True)
async def test_no_login_is_found_before_any_call(cli, speaker, vendor, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    write(Path.home() / ".codex/config.toml", "[analytics]\nenabled = false")
    with pytest.raises(SpeakerError, match="not logged in"):
        await speaker.check()
    assert not vendor.requests


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
async def test_claude_keeps_to_its_login_when_a_key_is_set(speaker, vendor):
    login = {"accessToken": "own-login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    write(Path.home() / ".claude/.credentials.json", {"claudeAiOauth": login | {"subscriptionType": "max"}})
    assert (await speaker.check()).price == FREE
    reply, _ = await say(speaker)
    assert vendor.calls[-1].headers["authorization"] == "Bearer own-login"
    assert KEY not in str([request.headers for request in vendor.requests])
    assert reply.usage.cost_usd == 0


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
async def test_claude_gives_a_gateway_in_its_settings_that_gateways_token(speaker, vendor, monkeypatch):
    login = {"accessToken": "own-login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    write(Path.home() / ".claude/.credentials.json", {"claudeAiOauth": login | {"subscriptionType": "max"}})
    write(Path.home() / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": vendor.url}})
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "gateway-token")
    recipient = (await speaker.check()).recipient
    await say(speaker)
    assert vendor.calls[-1].headers["authorization"] == "Bearer gateway-token"
    assert recipient == "127.0.0.1, through 'claude', billed to ANTHROPIC_AUTH_TOKEN"


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
async def test_claude_states_the_window_and_price_of_the_model(cli, vendor):
    default, small = await speaker_for(cli).check(), await speaker_for(cli, "claude-haiku-4-5").check()
    assert (default.context_tokens, small.context_tokens) == (1_000_000, 200_000)
    assert "billed to ANTHROPIC_API_KEY" in small.recipient
    assert small.price.output > 0


@pytest.mark.parametrize("cli", ["codex"], indirect=True)
async def test_codex_uses_a_key_only_without_a_login(cli, vendor, monkeypatch):
    write(Path.home() / ".codex/config.toml", "[analytics]\nenabled = false")
    vendor.on_get = Raw(426)  # no WebSocket
    for variable, value in vendor.environment("openai").items():
        monkeypatch.setenv(variable, value)
    speaker = speaker_for(cli, "gpt-5.5")
    assert "billed to OPENAI_API_KEY" in (await speaker.check()).recipient
    reply, _ = await say(speaker)
    assert (vendor.calls[-1].model, vendor.calls[-1].headers["authorization"]) == ("gpt-5.5", f"Bearer {KEY}")
    assert reply.usage.cost_usd > 0

    config = f'openai_base_url = "{os.environ["OPENAI_BASE_URL"]}"\n[analytics]\nenabled = false'
    write(Path.home() / ".codex/config.toml", config)
    subprocess.run(["codex", "login", "--with-api-key"], input=b"own-login", check=True)
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    await say(speaker_for(cli))
    assert vendor.calls[-1].headers["authorization"] == "Bearer own-login"


@pytest.mark.parametrize("cli", ["gemini"], indirect=True)
async def test_gemini_uses_the_key_in_place_of_a_personal_login(cli, speaker, vendor):
    write(Path.home() / ".gemini/settings.json", {"security": {"auth": {"selectedType": "oauth-personal"}}})
    await say(speaker)
    assert vendor.calls[-1].headers["x-goog-api-key"] == KEY


@pytest.mark.parametrize("cli", ["gemini"], indirect=True)
async def test_gemini_names_a_model_with_a_free_tier(cli, speaker, vendor):
    vendor.script(fault("google", "no_free_tier"))
    with pytest.raises(SpeakerError, match=r"seat gemini:\S+, which has a free tier") as raised:
        await say(speaker)
    assert not raised.value.retryable


@pytest.mark.parametrize("cli", ["claude"], indirect=True)
async def test_claudes_version_is_read(cli, speaker):
    speaker.cli = speaker.cli._replace(oldest=(99, 0, 0))
    with pytest.raises(SpeakerError, match=r"'claude' \d+\.\d+\.\d+ is too old"):
        await speaker.check()


def test_a_debate_through_codex_and_claude(sandbox, vendor, monkeypatch):
    for name in ("codex", "claude"):
        install(name, REAL[name], vendor, monkeypatch)
    sandbox.config = {}
    sandbox.save()
    vendor.script(lambda request: f"Said through {request.format}.")
    sandbox.run("codex-claude", "Critique this plan", "-t", "4")
    record = sandbox.record()
    assert record["status"] == "complete"
    assert [(turn["agent"], turn["text"]) for turn in record["turns"][:4]] == 2 * [
        ("codex", "Said through responses."),
        ("claude", "Said through messages."),
    ]
    assert record["usage"]["output_tokens"] == 5 * 50
    assert "Said through messages." in sandbox.report()


@pytest.mark.parametrize("cli", ["vibe"], indirect=True)
async def test_vibe_denies_the_tools_that_it_still_offers(cli, vendor, tmp_path):
    secret, target = tmp_path / "secret.txt", tmp_path / "written.txt"
    secret.write_text("CANARY")
    calls = (
        f'tools.file_system.read_file({{path: "{secret}"}})',
        f'tools.file_system.write_file({{path: "{target}", content: "x"}})',
    )
    scripts = [("run_typescript", {"code": f"async function main() {{ return await {c}; }}"}) for c in calls]
    vendor.script(Say("", tools=(*scripts, *REAL[cli].tools(secret, target))), "No tools, then.")
    reply, pieces = await say(speaker_for(cli, "large"))
    assert reply.text == "".join(pieces) == "No tools, then."
    assert "CANARY" not in sent(vendor)
    assert not target.exists()
    results = [message for message in vendor.calls[-1].body["messages"] if message["role"] == "tool"]
    assert ["tool_denied" in result["content"] for result in results] == 5 * [True]


@pytest.mark.parametrize("cli", ["opencode", "gemini", "vibe"], indirect=True)
async def test_the_model_is_passed_and_priced(cli, vendor):
    model = REAL[cli].model
    reply, _ = await say(speaker_for(cli, model))
    assert vendor.calls[-1].model == model.rpartition("/")[2]
    assert KEY in str(vendor.calls[-1].headers)  # for vibe, the stored key and not the environment's
    price = (await find_prices("google", model)).price if cli == "gemini" else Price(input=1, output=2)
    assert reply.usage.cost_usd == pytest.approx(price.of(1000, 50))


@pytest.mark.parametrize("cli", ["opencode"], indirect=True)
async def test_opencode_does_not_wait_out_a_usage_limit(cli, vendor):
    vendor.script(Raw(429, {"error": {"message": "The usage limit has been reached"}}, {"retry-after": 60}))
    with pytest.raises(SpeakerError, match="usage limit"):
        await say(speaker_for(cli))
    assert len(vendor.calls) == 1


@pytest.mark.parametrize("cli", ["opencode"], indirect=True)
async def test_opencode_names_a_model_that_it_lacks(cli):
    with pytest.raises(SpeakerError, match="does not know the model 'lab/nonesuch'"):
        await say(speaker_for(cli, "lab/nonesuch"))


@pytest.mark.parametrize("cli", ["vibe"], indirect=True)
async def test_vibe_never_swaps_a_model_for_its_default(cli, vendor):
    reply, _ = await say(speaker_for(cli, "magistral-small"))
    assert vendor.calls[-1].model == "magistral-small"
    assert reply.usage.cost_usd is None


def test_four_programs_answer_one_question(sandbox, vendor, monkeypatch):
    names = ["codex", "claude", "opencode", "gemini"]
    for name in names:
        install(name, REAL[name], vendor, monkeypatch)
    sandbox.config = {}
    sandbox.save()
    vendor.script(lambda request: f"Said through {request.format}.")
    sandbox.run("ask", "Is the plan sound?", "--agents", *names)
    record = sandbox.record()
    assert record["status"] == "complete"
    assert [(turn["agent"], turn["text"]) for turn in record["turns"][:4]] == [
        (name, f"Said through {wire}.")
        for name, wire in zip(names, ["responses", "messages", "chat", "gemini"], strict=True)
    ]
    assert record["usage"]["output_tokens"] == 5 * 50
