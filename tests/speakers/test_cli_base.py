"""What every agent CLI shares, and claude's and codex's own events, on stand-in programs."""

import json
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.errors import SpeakerError
from rebut.core.types import FREE, Usage
from rebut.speakers.clis import CLIS
from rebut.speakers.clis.base import _EventReader
from rebut.speakers.clis.events import CallState
from rebut.speakers.clis.faults import Fault, kind_of
from tests.support.clis import CLAUDE_LOGIN, StandIn, codex_answers, prints, say, speaker_for, write
from tests.support.failing import failure
from tests.support.vendors import KEY

USED = {
    "input_tokens": 10,
    "cache_read_input_tokens": 20,
    "cache_creation_input_tokens": 5,
    "output_tokens": 7,
}
RESULT = {"type": "result", "subtype": "success", "result": "No.", "usage": USED, "total_cost_usd": 0.25}
SAID = {"type": "item.completed", "item": {"type": "agent_message", "text": "No."}}
COMPLETED = {
    "type": "turn.completed",
    "usage": {"input_tokens": 9, "cached_input_tokens": 4, "output_tokens": 2},
}


def delta(**fields):
    return {"type": "stream_event", "event": {"delta": fields}}


def claude(*events, answers=CLAUDE_LOGIN, **ending):
    return StandIn("claude", prints(*events, **ending), answers)


async def failure_of(name, model=None):
    return await failure(say(speaker_for(name, model)))


@pytest.mark.parametrize("name", CLIS)
async def test_a_missing_program_names_its_install_command(name):
    assert f"is not installed. Install it with `{CLIS[name].install}`" in str(await failure_of(name))


async def test_a_call_runs_apart_from_the_users_folder(monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    program = claude(RESULT)
    await say(speaker := speaker_for("claude", "opus"), "/logout")
    await speaker.close()
    call = program.calls[-1]
    assert json.loads(call["stdin"])["message"]["content"][0]["text"] == "Message:\n/logout"
    assert call["arguments"][call["arguments"].index("--model") + 1] == "opus"
    assert (call["files"], Path(call["folder"]).exists()) == ([], False)
    assert (call["environment"]["REBUT_INSIDE"], call["environment"]["PWD"]) == ("1", call["folder"])
    assert "CLAUDECODE" not in call["environment"]


async def test_the_final_event_holds_the_text_and_noise_is_passed_over():
    claude("Update available", "[1]", delta(thinking="Hm"), delta(text="N"), delta(text="No."), RESULT)
    reply, pieces = await say(speaker_for("claude"))
    assert (reply.text, pieces) == ("No.", ["N", "No."])


@given(st.text(), st.integers(1, 40))
def test_events_survive_any_split(text, size):
    pieces = []
    lines = _EventReader(speaker_for("claude"), CallState(pieces.append))
    printed = 2 * (json.dumps(delta(text=text), ensure_ascii=False) + "\n")
    for start in range(0, len(printed), size):
        lines.feed(printed[start : start + size])
    assert pieces == [text, text]


@pytest.mark.parametrize(
    ("events", "ending", "kind"),
    [
        ([delta(text="Half")], {}, "incomplete"),
        ([RESULT], {"code": 1}, "unavailable"),
        ([RESULT], {"code": -signal.SIGKILL}, "unavailable"),
        ([RESULT | {"result": " "}], {}, "empty"),
        ([RESULT | {"is_error": True}], {}, "unavailable"),
        ([RESULT | {"usage": "none"}], {}, "unavailable"),
        ([delta(stop_reason="max_tokens"), RESULT], {}, "cut"),
        ([delta(stop_reason="refusal"), RESULT], {}, "rejected"),
        ([{"type": "stream_event", "event": {"type": "message_start"}}] * 5 + [RESULT], {}, "incomplete"),
        ([], {"code": 1, "stderr": "error: unknown option '--safe-mode'"}, "rejected"),
    ],
)
async def test_success_needs_the_last_event_and_text_and_exit_0(events, ending, kind):
    claude(*events, **ending)
    assert (await failure_of("claude")).kind == kind


@pytest.mark.parametrize(
    ("words", "status", "kind", "advice"),
    [
        ("You've hit your limit · resets 3pm", 429, "quota", "Wait for it to reset"),
        ("The selected model (opus) may not exist", 404, "unknown_model", "does not know the model 'opus'"),
        (f"Invalid API key {KEY}", 401, "auth", "Run `claude auth login`"),
    ],
)
async def test_each_fault_has_its_own_message(words, status, kind, advice, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    claude(RESULT | {"is_error": True, "result": words, "api_error_status": status}, code=1)
    error = await failure_of("claude", "opus")
    assert (error.kind, error.retryable) == (kind, False)
    assert advice in str(error)
    assert KEY not in str(error)


@pytest.mark.parametrize(
    ("words", "kind"),
    [
        ("You've hit your usage limit. Try again at 9:00 PM.", "quota"),
        ("Server is temporarily limiting requests (not your usage limit) · Rate limited", "rate_limit"),
        ("exceeded retry limit, last status: 429", "rate_limit"),
        ("The 'o9' model is not supported when using Codex with a ChatGPT account.", "unknown_model"),
        ("Incomplete response returned, reason: max_output_tokens", "cut"),
        ("stream disconnected before completion: reason: content_filter", "rejected"),
        ("Prompt is too long", "too_long"),
        ("Not logged in · Please run /login", "auth"),
        ("It broke after 401 ms", "unavailable"),
    ],
)
def test_words_decide_the_kind(words, kind):
    assert kind_of(Fault(words)) == kind


@pytest.mark.parametrize(
    ("printed", "limit"),
    [
        (json.dumps(delta(text="y" * 9999)) + "\n", "2,000,000 characters"),
        ("y" * 9999, "16,000,000 characters on one line"),
        ("y" * 9999 + "\n", "64,000,000 bytes"),
    ],
    ids=["text", "one line", "noise"],
)
async def test_a_program_that_prints_without_end_is_stopped_and_not_kept(printed, limit):
    program, speaker = claude(RESULT), speaker_for("claude")
    await speaker.check()
    program.path.write_text(f"#!{sys.executable} -IS\nwhile 1: print({printed!r}, end='')")
    tracemalloc.start()
    try:
        with pytest.raises(SpeakerError, match=f"'claude' sent more than {limit}") as raised:
            await say(speaker)
        assert tracemalloc.get_traced_memory()[1] < 25_000_000
    finally:
        tracemalloc.stop()
    assert not raised.value.retryable


async def test_a_model_name_is_never_a_flag():
    program = claude(RESULT)
    assert (await failure_of("claude", "--dangerously-skip-permissions")).kind == "unknown_model"
    assert not program.calls


async def test_a_login_is_not_billed_to_a_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    program, speaker = claude(RESULT), speaker_for("claude")
    profile = await speaker.check()
    reply, _ = await say(speaker)
    assert (profile.price, profile.recipient.endswith("on your login")) == (FREE, True)
    assert reply.usage == Usage(input_tokens=35, cached_tokens=20, output_tokens=7, cost_usd=0)
    assert not any("ANTHROPIC_API_KEY" in call["environment"] for call in program.calls)


async def test_without_a_login_the_key_is_used_and_named(monkeypatch):
    program = claude(RESULT, answers={"auth status": prints({"loggedIn": False}, code=1)})
    assert str(await failure_of("claude")) == "'claude' is not logged in. Run `claude auth login`."
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    speaker = speaker_for("claude")
    assert (await speaker.check()).recipient.endswith("billed to ANTHROPIC_API_KEY")
    assert (await say(speaker))[0].usage.cost_usd == 0.25
    assert program.calls[-1]["environment"]["ANTHROPIC_API_KEY"] == KEY


async def test_a_gateway_in_claudes_settings_is_named_and_gets_its_key_and_not_the_login(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    write(Path.home() / ".claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "https://gateway.test"}})
    program, speaker = claude(RESULT), speaker_for("claude")
    assert (await speaker.check()).recipient == "gateway.test, through 'claude', billed to ANTHROPIC_API_KEY"
    await say(speaker)
    assert program.calls[-1]["environment"]["ANTHROPIC_API_KEY"] == KEY


@pytest.mark.parametrize(
    ("variables", "helper"), [({"ANTHROPIC_AUTH_TOKEN": "gateway-token"}, ""), ({}, "cat gateway-token")]
)
async def test_a_gateway_with_its_own_token_does_not_get_the_shells_key(monkeypatch, variables, helper):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    settings = {"env": {"ANTHROPIC_BASE_URL": "https://gateway.test", **variables}, "apiKeyHelper": helper}
    write(Path.home() / ".claude/settings.json", settings)
    program = claude(RESULT)
    await say(speaker_for("claude"))
    assert program.calls
    assert not any("ANTHROPIC_API_KEY" in call["environment"] for call in program.calls)


async def test_a_key_that_only_claudes_settings_hold_is_masked():
    write(Path.home() / ".claude/settings.json", {"env": {"ANTHROPIC_AUTH_TOKEN": "stored-0123456789"}})
    claude(code=1, stderr="Bad token stored-0123456789")
    assert "Bad token [redacted]" in str(await failure_of("claude"))


async def test_codex_on_its_login_recovers_from_a_bare_error(monkeypatch):
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    write(Path.home() / ".codex/AGENTS.md", "Be brief.")
    turn = prints({"type": "error", "message": "Reconnecting... 1/5"}, SAID, COMPLETED)
    program, speaker = StandIn("codex", turn, codex_answers()), speaker_for("codex")
    profile = await speaker.check()
    reply, _ = await say(speaker)
    assert (profile.model, profile.context_tokens, profile.price) == ("first", 90_000, FREE)
    assert "AGENTS.md" in profile.notices[0]
    assert (reply.text, reply.usage) == (
        "No.",
        Usage(input_tokens=9, cached_tokens=4, output_tokens=2, cost_usd=0),
    )
    call = program.calls[-1]
    assert "CODEX_API_KEY" not in call["environment"]
    assert 'mcp_servers={"a.b"={enabled=false}}' in call["arguments"]
    assert ("shell_tool" in call["arguments"], "hooks" in call["arguments"]) == (True, False)


@pytest.mark.parametrize(
    ("listing", "words"),
    [
        (prints(code=1, stderr="config.toml:3: bad value"), "config.toml:3"),
        (prints("A warning", [{"name": "mine"}]), "cannot read"),
    ],
)
async def test_codex_does_not_run_when_its_servers_cannot_be_listed(listing, words):
    program = StandIn("codex", prints(SAID, COMPLETED), codex_answers() | {"mcp list": listing})
    assert words in str(await failure_of("codex"))
    assert not any("exec" in call["arguments"] for call in program.calls)


def test_the_table_loads_no_speaker():
    script = "import sys, rebut.speakers; print(*(name for name in sys.modules if '.clis.' in name), end='')"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b""
