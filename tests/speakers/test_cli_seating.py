"""Which agents are seated when CLIs are installed."""

import pytest

from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.runtime import Runtime
from rebut.protocols.stress.seats import seat_the_three
from rebut.speakers import make_speaker
from tests.support.clis import CLAUDE_LOGIN, StandIn, codex_answers, prints
from tests.support.vendors import KEY


@pytest.fixture
def roster(tmp_path):
    StandIn("claude", prints(), CLAUDE_LOGIN)
    StandIn("codex", prints(), codex_answers())
    return Roster(Config(), tmp_path, Runtime(make_speaker))


def log_out_of_claude():
    StandIn("claude", prints(), {"auth status": prints({"loggedIn": False}, code=1)})


async def test_a_cli_comes_before_its_familys_key(roster, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    first, second, third, fourth = await roster.fill(None, None, None, None)
    assert (first, second, third.partition(":")[0], fourth) == ("claude", "codex", "google", "claude")
    assert await roster.fill("anthropic:any", None) == ["anthropic:any", "codex"]


async def test_a_cli_without_a_login_is_passed_over_unless_named(roster):
    log_out_of_claude()
    assert await roster.fill(None, None) == ["codex", "codex"]
    assert await roster.fill("claude", None) == ["claude", "codex"]
    StandIn("codex", prints(), codex_answers(logged_in=False))
    fresh = Roster(roster.config, roster.folder, Runtime(make_speaker))
    assert await fresh.fill(None, None) == ["local", "local"]


def test_a_model_follows_the_colon(roster):
    agent = roster.agent("claude:opus")
    assert (agent.provider, agent.model, roster.family("claude:opus")) == ("claude", "opus", "anthropic")
    assert roster.pair("codex-claude:opus") == ("codex", "claude:opus")


async def test_the_stress_test_prefers_clis_that_can_speak(roster):
    async def chains(roster):
        seats = await seat_the_three(roster, dict.fromkeys(("bull", "bear", "market")))
        return [[agent.name for agent in seat.chain] for seat in seats]

    assert await chains(roster) == [["claude:opus", "claude:sonnet"], ["codex"], ["claude"]]
    log_out_of_claude()
    assert await chains(Roster(roster.config, roster.folder, Runtime(make_speaker))) == [["codex"]] * 3
