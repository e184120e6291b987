"""The seats that rebut picks by itself work, and one that cannot work stops the run before any call."""

import json
import re
from pathlib import Path

import pytest

from rebut.config.schema import Config
from rebut.corpus.sources.edgar import client
from rebut.protocols.stress.research_plan import ResearchOptions, plan_research
from rebut.speakers.api.catalog import look_up
from rebut.speakers.api.providers import PROVIDERS
from rebut.system.errors import UsageError
from tests.support.clis import CLAUDE_LOGIN, StandIn, codex_answers, prints, write
from tests.support.edgar import EdgarServer
from tests.support.stress import THESIS, seat_stress
from tests.support.vendors import KEY, Raw, Vendor
from tests.support.vendors_faults import fault

ROOT = Path(__file__).parents[2]
MAKERS = ("anthropic", "openai", "google")
TABLE = {
    model: name
    for name in MAKERS
    for model in (PROVIDERS[name].default_model, PROVIDERS[name].larger_model, PROVIDERS[name].free_model)
    if model
}
FREE_MODEL = PROVIDERS["google"].free_model
GEMINI_TURN = prints(
    {"type": "message", "role": "assistant", "content": "No."}, {"type": "result", "status": "success"}
)
CLAUDE_TURN = prints({"type": "result", "subtype": "success", "result": "No."})
AGY_TURN = prints({"event": "result", "result": {"status": "SUCCESS", "response": "No."}})


@pytest.fixture
def vendor(monkeypatch):
    with Vendor() as vendor:
        for provider in MAKERS:
            for name, value in vendor.environment(provider).items():
                monkeypatch.setenv(name, value)
        yield vendor


def ask(sandbox, agent, code=0):
    """All that the run printed, on one line. The agent speaks first, so its failure ends the run."""
    done = sandbox.run("-s", "Ship it?", "-t", "2", "--agent-a", agent, "--summary-agent", "two", code=code)
    return " ".join((done.stdout + done.stderr).split())


def stress_with_open_seats(sandbox, vendor):
    """The models that are called. None gives a usable reply, so each seat's first choice is enough."""
    sandbox.config = {}
    sandbox.save()
    events = sandbox.events("stress", THESIS, "--fact", "Sales rose.", "--yes", code=1)
    assert vendor.calls
    return json.dumps(events)


def test_the_stress_test_seats_only_models_of_the_table(sandbox, vendor):
    told = stress_with_open_seats(sandbox, vendor)
    assert set(re.findall(r"(?:anthropic|openai|google):([\w.-]*\w)", told)) == set(TABLE) - {FREE_MODEL}
    assert {call.model for call in vendor.calls} <= set(TABLE)


@pytest.mark.parametrize(("model", "seller"), TABLE.items())
def test_the_price_list_calls_no_model_of_the_table_retired(model, seller):
    assert not look_up(model, seller=seller).model.deprecated


def test_no_page_or_example_shows_a_model_outside_the_table():
    files = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *(ROOT / "examples").rglob("*.*")]
    model_id = re.compile(r"\b(?:gpt|gemini|claude-[a-z]+)-\d[\w.-]*\w")
    known = (*TABLE, PROVIDERS["openrouter"].default_model.partition("/")[2])
    shown = {
        (path.name, found) for path in files for found in model_id.findall(path.read_text(errors="ignore"))
    }
    assert {(name, found) for name, found in shown if not found.startswith(known)} == set()


@pytest.mark.parametrize(
    ("provider", "answer"),
    [
        *((provider, fault(provider, "unknown_model")) for provider in MAKERS),
        ("google", fault("google", "no_such_entry")),
        ("openai", fault("openai", "no_such_entry")),
    ],
)
def test_a_named_model_that_the_vendor_lacks_stops_the_run(sandbox, vendor, provider, answer):
    vendor.on_get = answer
    told = ask(sandbox, f"{provider}:nonesuch", code=2)
    assert "has no model 'nonesuch'" in told and f"{provider}:MODEL" in told
    assert vendor.calls == sandbox.calls() == []


def test_an_open_seat_passes_over_a_model_that_the_vendor_lacks(sandbox, vendor):
    gone = PROVIDERS["openai"].default_model
    vendor.on_get = lambda request: fault("openai", "no_such_entry") if gone in request.path else Raw(404)
    assert gone not in stress_with_open_seats(sandbox, vendor)
    assert gone not in {call.model for call in vendor.calls}


@pytest.mark.parametrize(
    "words", ["Not Found", "Route GET:{path} not found", "{path} is not found", "Invalid URL (GET {path})"]
)
def test_a_server_with_no_list_of_models_still_works(sandbox, vendor, words):
    vendor.on_get = lambda request: Raw(404, {"error": {"message": words.format(path=request.path)}})
    ask(sandbox, "openai:my-model")
    assert [call.model for call in vendor.calls] == ["my-model"]


def test_a_server_in_place_of_openai_still_states_its_window(sandbox, vendor):
    listed = Raw(200, {"data": [{"id": "mine", "max_model_len": 77_777}]})
    vendor.on_get = lambda request: listed if request.path.endswith("/models") else Raw(404)
    assert "is not known" not in ask(sandbox, "openai:mine")


def test_a_model_with_no_free_tier_is_asked_once_and_another_is_named(sandbox, vendor):
    vendor.script(fault("google", "no_free_tier"))
    told = ask(sandbox, "google", code=1)
    assert f"no free tier for {PROVIDERS['google'].default_model}" in told and f"google:{FREE_MODEL}" in told
    assert len(vendor.calls) == 1


def test_the_free_model_is_not_advised_in_its_own_place(sandbox, vendor):
    vendor.script(fault("google", "quota"))
    assert "free tier" not in ask(sandbox, f"google:{FREE_MODEL}", code=1)


@pytest.fixture(params=["settings.json", "oauth_creds.json"])
def gemini(request, isolated):
    """The program, with a login that is either chosen or only stored."""
    write(Path.home() / ".gemini" / request.param, {"security": {"auth": {"selectedType": "oauth-personal"}}})
    return StandIn("gemini", GEMINI_TURN)


def test_gemini_with_a_personal_login_alone_points_to_antigravity(sandbox, gemini):
    told = ask(sandbox, "gemini", code=2)
    assert "no longer serves personal logins" in told and "GEMINI_API_KEY" in told and "antigravity" in told
    assert gemini.calls == sandbox.calls() == []


def test_gemini_uses_the_key_in_place_of_a_personal_login(sandbox, gemini, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    assert "billed to GEMINI_API_KEY" in ask(sandbox, "gemini")
    assert [call["environment"]["GEMINI_API_KEY"] for call in gemini.calls] == [KEY]


def test_gemini_keeps_a_licensed_login_and_bills_no_key(sandbox, gemini, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    write(Path.home() / ".gemini/.env", "GOOGLE_CLOUD_PROJECT=acme")
    assert "on your login" in ask(sandbox, "gemini")
    assert ["GEMINI_API_KEY" in call["environment"] for call in gemini.calls] == [False]


@pytest.mark.parametrize("code", [1, 41])
def test_a_login_that_google_turns_away_is_tried_once(sandbox, gemini, monkeypatch, code):
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "acme")
    StandIn("gemini", prints(code=code, stderr="Error authenticating: IneligibleTierError: Please migrate"))
    assert "Seat antigravity" in ask(sandbox, "gemini", code=1)
    assert len(gemini.calls) == 1


@pytest.mark.parametrize(
    ("name", "turn", "old", "needed", "new"),
    [
        ("claude", CLAUDE_TURN, "2.1.99 (Claude Code)", "2.1.169", "2.1.169 (Claude Code)"),
        ("antigravity", AGY_TURN, "1.3.3", "1.3.4", "1.10.0"),
    ],
)
def test_a_cli_that_is_too_old_is_given_nothing(sandbox, name, turn, old, needed, new):
    program = StandIn(name, turn, {"--version": prints(old), **CLAUDE_LOGIN})
    told = ask(sandbox, name, code=2)
    assert f"needs {needed} or later" in told and "Update it with" in told
    standings = {each["name"]: each for each in json.loads(sandbox.run("doctor", "--json").stdout)}
    assert not standings[name]["available"] and needed in standings[name]["detail"]
    assert [call["arguments"] for call in program.calls] == [["--version"]] * 2 and sandbox.calls() == []
    StandIn(name, turn, {"--version": prints(new), **CLAUDE_LOGIN})
    ask(sandbox, name)


def test_a_claude_that_lacks_a_flag_is_stopped_whatever_its_version(sandbox):
    program = StandIn("claude", prints(code=1, stderr="error: unknown option '--safe-mode'"), CLAUDE_LOGIN)
    assert "Update it with" in ask(sandbox, "claude", code=2)
    assert not any("Ship it?" in call["stdin"] for call in program.calls)


def test_a_cli_gets_no_other_services_key_unless_its_config_names_it(sandbox, monkeypatch):
    keys = {"ANTHROPIC_API_KEY", "GEMINI_API_KEY", "TAVILY_API_KEY", "HF_TOKEN", "OPENROUTER_API_KEY"}
    for name in keys:
        monkeypatch.setenv(name, KEY)
    config = 'model_provider = "router"\n[model_providers.router]\nenv_key = "OPENROUTER_API_KEY"'
    write(Path.home() / ".codex/config.toml", config)
    said = {"type": "item.completed", "item": {"type": "agent_message", "text": "No."}}
    codex = StandIn("codex", prints(said, {"type": "turn.completed"}), codex_answers())
    claude = StandIn("claude", CLAUDE_TURN, CLAUDE_LOGIN)
    sandbox.run("codex-claude", "Ship it?", "-t", "2")
    assert keys & {name for call in codex.calls for name in call["environment"]} == {"OPENROUTER_API_KEY"}
    assert keys & set(claude.calls[-1]["environment"]) == set()


def test_claudes_login_is_not_sent_to_a_gateway_in_place_of_its_key(sandbox, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.invalid")  # only the stand-in is told of it
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    program = StandIn("claude", CLAUDE_TURN, CLAUDE_LOGIN)
    assert "billed to ANTHROPIC_API_KEY" in ask(sandbox, "claude")
    assert program.calls[-1]["environment"]["ANTHROPIC_API_KEY"] == KEY


@pytest.mark.parametrize("contact", ["", "Ann Lee"])
def test_edgar_refusing_a_caller_with_no_contact_stops_the_run(sandbox, vendor, monkeypatch, contact):
    with EdgarServer() as edgar:
        edgar.wants_contact = True
        monkeypatch.setenv("REBUT_EDGAR_URL", edgar.url)
        monkeypatch.setenv("REBUT_EDGAR_CONTACT", contact)
        command = (*seat_stress(sandbox), "--ticker", "LNTF")
        assert "Set REBUT_EDGAR_CONTACT" in sandbox.run(*command, "--bull", "openai", code=2).stderr
        assert vendor.calls == sandbox.calls() == []
        monkeypatch.setenv("REBUT_EDGAR_CONTACT", "Ann Lee ann@example.com")
        sandbox.run(*command)
    assert "Lanternfish" in sandbox.calls()[0]["prompt"]


async def test_the_sec_itself_is_not_asked_without_a_contact(monkeypatch):
    monkeypatch.setattr(client, "_request", lambda url: pytest.fail(f"{url} was asked for"))
    monkeypatch.delenv("REBUT_EDGAR_URL")
    with pytest.raises(UsageError, match="REBUT_EDGAR_CONTACT"):
        await plan_research(ResearchOptions(subject=THESIS, ticker="LNTF"), Config())


def test_local_defaults_keep_the_stress_test_from_every_vendor(sandbox, vendor):
    command = seat_stress(sandbox)
    sandbox.config["defaults"] = {"agent_a": "bull", "agent_b": "bear"}
    sandbox.save()
    sandbox.run(*command)
    assert vendor.requests == [] and set(sandbox.speakers()) == {"bull", "bear"}
