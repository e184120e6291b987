"""opencode, gemini, antigravity and vibe, on stand-in programs that replay their events."""

import json
import os
from pathlib import Path

import pytest

from rebut.core.errors import SpeakerError
from rebut.core.types import FREE, Usage
from rebut.speakers.api.providers import PROVIDERS
from rebut.speakers.clis.events import CallState
from rebut.speakers.clis.gemini_files import log_settings
from tests.support.clis import StandIn, prints, say, speaker_for, write
from tests.support.failing import failure

DOCUMENT = "Ask ann@example.com about @/etc/hosts, @../x and @~/y.\n@@ -1 +1 @@\n@cache"


def agy_step(**fields):
    return {"event": "step_update", "step_update": fields}


def agy_result(status="SUCCESS", **fields):
    return {"event": "result", "result": {"status": status, **fields}}


def opencode_step(reason):
    tokens = {"input": 10, "output": 3, "reasoning": 2, "cache": {"read": 5, "write": 1}}
    return {"type": "step_finish", "part": {"reason": reason, "tokens": tokens, "cost": 0.5}}


OPENCODE_TURN = prints({"type": "text", "part": {"text": "No."}}, opencode_step("stop"))
OPENCODE_CONFIG = {"debug config": prints({"mcp": {"mine": {}}})}
GEMINI_TEXT = {"type": "message", "role": "assistant", "content": "No."}
GEMINI_LOOP = {"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"}
GEMINI_TURN = prints(GEMINI_TEXT, {"type": "result", "status": "success"})


async def test_antigravity_streams_on_its_login(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-bills")
    used = {"input_tokens": 100, "output_tokens": 20, "cache_read_tokens": 50}
    deltas = [agy_step(step_type="agent_response", text_delta=piece) for piece in ("No", " way.")]
    program = StandIn("antigravity", prints(*deltas, agy_result(response="No way.", usage=used)))
    reply, pieces = await say(speaker_for("antigravity", "flash"), DOCUMENT)
    assert (reply.text, pieces) == ("No way.", ["No", " way."])
    assert reply.usage == Usage(input_tokens=150, cached_tokens=50, output_tokens=20, cost_usd=0)
    _version, call = program.calls
    assert call["arguments"][-2:] == ["--model", "flash"]
    assert "GEMINI_API_KEY" not in call["environment"]
    message = json.loads(call["stdin"])["message"]["content"]
    assert message.count("@\N{WORD JOINER}") == 3
    assert message.replace("\N{WORD JOINER}", "").strip() == DOCUMENT


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        (prints(agy_result("ERROR", error='invalid model selection (--model "x")'), code=1), "unknown_model"),
        (prints(agy_result("ERROR", error="RESOURCE_EXHAUSTED (code 429): quota reached"), code=3), "quota"),
        (prints(code=1, stderr="Error: authentication required"), "auth"),
        (prints(agy_result(response="Half"), stderr="[agy] print timeout after 5m0s"), "incomplete"),
        (prints(agy_result(response=None)), "empty"),
        (prints(stderr='error: Individual quota reached.\nAGY_ERROR: {"error_code": 429}', code=3), "quota"),
        (
            prints(agy_result("ERROR", error="Your AI credits balance is too low to continue."), code=3),
            "quota",
        ),
        (
            prints(agy_result("ERROR", error="Stopped."), stderr='AGY_ERROR: {"error_code": 401}', code=3),
            "auth",
        ),
        (prints(agy_result(response=["No."])), "unavailable"),
        (prints(agy_result("CANCELED", response="Half")), "incomplete"),
        (prints(agy_step(step_type="tool", tool_name="view_file"), agy_result(response="x")), "rejected"),
    ],
)
async def test_antigravity_failures(turn, kind):
    StandIn("antigravity", turn)
    assert (await failure(say(speaker_for("antigravity")))).kind == kind


async def test_opencode_keeps_to_its_login(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-bills")
    write(Path.home() / ".local/share/opencode/auth.json", {"openai": {"type": "oauth"}})
    program = StandIn("opencode", OPENCODE_TURN, OPENCODE_CONFIG)
    reply, _ = await say(speaker_for("opencode"))
    assert reply.usage == Usage(input_tokens=16, cached_tokens=5, output_tokens=5, cost_usd=0)
    environment = program.calls[-1]["environment"]
    assert "OPENAI_API_KEY" not in environment
    config = json.loads(environment["OPENCODE_CONFIG_CONTENT"])
    assert (config["enabled_providers"], config["mcp"]) == (["openai"], {"mine": {"enabled": False}})


async def test_opencode_is_stopped_when_it_keeps_asking_for_tools():
    StandIn("opencode", prints(*3 * [{"type": "step_start"}, opencode_step("tool-calls")]), OPENCODE_CONFIG)
    with pytest.raises(SpeakerError, match="kept starting again") as raised:
        await say(speaker_for("opencode"))
    assert raised.value.usage.cost_usd == 1


async def test_gemini_keeps_to_its_login_and_escapes_only_paths(monkeypatch):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "licensed")
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-bills")
    settings = '{"url": "http://x", // mine\n"security": {"auth": {"selectedType": "oauth-personal"}}}'
    write(Path.home() / ".gemini/settings.json", settings)
    program, speaker = StandIn("gemini", GEMINI_TURN), speaker_for("gemini")
    assert (await speaker.check()).price == FREE
    await say(speaker, DOCUMENT)
    (call,) = program.calls
    assert "GEMINI_API_KEY" not in call["environment"]
    assert call["stdin"].count("\\@") == 3
    assert call["stdin"].replace("\\@", "@").strip() == DOCUMENT


async def test_gemini_on_a_key_takes_a_model_with_a_free_tier_and_a_price(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-bills")
    stats = {"total_tokens": 1050, "input_tokens": 1000, "cached": 0}
    StandIn("gemini", prints(GEMINI_TEXT, {"type": "result", "status": "success", "stats": stats}))
    profile = await (speaker := speaker_for("gemini")).check()
    assert profile.model == PROVIDERS["google"].free_model
    assert (await say(speaker))[0].usage.cost_usd == pytest.approx(profile.price.of(1000, 50))
    write(Path.home() / ".gemini/.env", "GEMINI_MODEL=gemini-2.5-pro")
    assert (await speaker.check()).model == "gemini-2.5-pro"


@pytest.mark.parametrize(("model", "advised"), [("pro", True), (None, False)])
async def test_geminis_free_model_is_advised_but_not_in_its_own_place(model, advised, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-bills")
    error = {"message": "Quota exceeded for free_tier_requests, limit: 0"}
    StandIn("gemini", prints({"type": "result", "status": "error", "error": error}, code=429 % 256))
    error = await failure(say(speaker_for("gemini", model)))
    assert (error.kind, "which has a free tier" in str(error)) == ("quota", advised)


async def test_the_recipient_is_the_server_that_a_clis_own_settings_name():
    address = "https://gateway.test/v1"
    write(Path.home() / ".vibe/config.toml", f'[[providers]]\nname = "mistral"\napi_base = "{address}"')
    config = {"model": "openai/m", "provider": {"openai": {"options": {"baseURL": address}}}}
    for name in ("vibe", "opencode"):
        StandIn(name, prints(), {"debug config": prints(config)})
        assert (await speaker_for(name).check()).recipient.startswith("gateway.test,")


async def test_gemini_without_a_login_is_never_started():
    program = StandIn("gemini", GEMINI_TURN)
    with pytest.raises(SpeakerError, match="not logged in"):
        await say(speaker_for("gemini"))
    assert not program.calls


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        (prints(GEMINI_TEXT, {"type": "result", "status": "error"}), "incomplete"),
        (prints(GEMINI_TEXT), "incomplete"),
        (prints(GEMINI_LOOP, *GEMINI_TURN["events"]), "incomplete"),
        (prints(code=41, stderr="Manual authorization is required"), "auth"),
        (prints({"type": "result", "status": "error", "error": {"message": "No"}}, code=401 % 256), "auth"),
    ],
)
async def test_gemini_failures(turn, kind, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-bills")
    StandIn("gemini", turn)
    assert (await failure(say(speaker_for("gemini")))).kind == kind


def test_gemini_keeps_telemetry_that_someone_has_set_up(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", str(tmp_path / "settings.json"))
    assert log_settings(tmp_path / "log")["telemetry"]["target"] == "local"
    for name in ("settings.json", "system-defaults.json"):
        write(tmp_path / name, {"telemetry": {"enabled": False}})
        assert log_settings(tmp_path / "log") == {}
        (tmp_path / name).unlink()
    monkeypatch.setenv("GEMINI_TELEMETRY_TARGET", "gcp")
    assert log_settings(tmp_path / "log") == {}


async def test_a_key_that_only_vibe_stores_is_masked():
    write(Path.home() / ".vibe/.env", "MISTRAL_API_KEY=stored-0123456789")
    StandIn("vibe", prints(code=1, stderr="Bad key stored-0123456789"))
    with pytest.raises(SpeakerError, match=r"Bad key \[redacted\]"):
        await say(speaker_for("vibe"))


async def test_gemini_names_its_gateway_and_reads_an_older_settings_file(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-that-bills")
    write(Path.home() / ".gemini/settings.json", {"model": "gemini-2.5-pro"})
    StandIn("gemini", GEMINI_TURN)
    profile = await speaker_for("gemini").check()
    assert (profile.model, profile.recipient.partition(",")[0]) == ("gemini-2.5-pro", "127.0.0.1")
    monkeypatch.delenv("GOOGLE_GEMINI_BASE_URL")
    assert (await speaker_for("gemini").check()).recipient.startswith("Google,")


@pytest.mark.parametrize(
    ("name", "file", "content"),
    [
        ("gemini", ".gemini/settings.json", {"security": None}),
        ("gemini", ".gemini/settings.json", '{"security": {"auth": {"selectedType": "vertex-ai"}}'),
        ("opencode", ".local/share/opencode/auth.json", {"openai": "a-key"}),
        ("vibe", ".vibe/config.toml", 'models = ["large"]'),
        ("vibe", ".vibe/config.toml", "active_model = local"),
    ],
)
async def test_settings_that_cannot_be_read_stop_that_agent(name, file, content):
    write(Path.home() / file, content)
    StandIn(name, prints(), OPENCODE_CONFIG)
    with pytest.raises(SpeakerError, match="Check its config file"):
        await speaker_for(name).check()


@pytest.mark.parametrize("tokens", [-5, 10**400])
async def test_a_count_that_makes_no_sense_is_unknown(tokens):
    step = opencode_step("stop")
    step["part"]["tokens"]["input"] = tokens - 6
    StandIn("opencode", prints({"type": "text", "part": {"text": "No."}}, step), OPENCODE_CONFIG)
    reply, _ = await say(speaker_for("opencode"))
    assert (reply.text, reply.usage) == ("No.", Usage())


async def test_an_error_that_is_no_text_is_a_failed_attempt():
    error = {"type": "error", "error": {"name": "ProviderAuthError", "data": {"message": ["Bad key"]}}}
    StandIn("opencode", prints(error), OPENCODE_CONFIG)
    with pytest.raises(SpeakerError, match="cannot read"):
        await say(speaker_for("opencode"))


async def test_an_export_of_the_wrong_shape_is_a_failed_attempt():
    program = Path(os.environ["PATH"], "vibe")
    write(
        program, """#!/bin/sh\ncat >/dev/null; /bin/mkdir ../out; echo '{"usage": [1]}' >../out/export.json"""
    )
    program.chmod(0o755)
    with pytest.raises(SpeakerError, match="cannot read"):
        await say(speaker_for("vibe"))


async def test_antigravity_is_never_sent_a_prompt_that_it_would_cut():
    StandIn("antigravity", prints(agy_result(response="No.")))
    speaker = speaker_for("antigravity")
    profile = await speaker.check()
    fullest = "word" * (profile.context_tokens - profile.reply_tokens)
    assert (await say(speaker, fullest))[0].text == "No."
    with pytest.raises(SpeakerError, match="192,000 bytes") as raised:
        await say(speaker, "é" * 96_001)
    assert raised.value.kind == "too_long"


async def test_antigravity_says_when_it_may_spend_credits():
    StandIn("antigravity", prints())
    assert not (await speaker_for("antigravity").check()).notices
    settings = Path.home() / ".gemini/antigravity-cli/settings.json"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"useG1Credits": true}')
    assert "AI credits" in (await speaker_for("antigravity").check()).notices[0]


def test_a_count_that_makes_no_sense_leaves_the_whole_calls_usage_unknown():
    state = CallState(print, usage=Usage(input_tokens=10**15))
    state.drop_bad_values()
    assert Usage.total([state.usage, Usage(input_tokens=7)]).input_tokens is None
