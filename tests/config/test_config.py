import json
import os
import sys
from pathlib import Path

import pytest

import rebut
from rebut.config.load import load_config
from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.runtime import Runtime
from rebut.speakers import make_speaker
from rebut.system.errors import UsageError


def roster(**agents):
    return Roster(Config(agents=agents), Path.cwd(), Runtime(make_speaker))


def test_flags_win_over_the_folder_which_wins_over_the_user(sandbox):
    sandbox.defaults(turns=6, language="German")
    sandbox.write("rebut.toml", '[defaults]\nturns = 3\n[agents.one]\nrole = "scout"')
    sandbox.run("config", "--trust-config")

    def shown(*flags):
        return json.loads(sandbox.run("-s", "Adopt?", "--show-prompt", "--json", *flags).stdout)

    assert shown("-t", "2")["options"]["turns"] == 2
    plain = shown()
    assert (
        plain["options"]["turns"] == 3
        and "German" in plain["prompt"]
        and plain["seats"][0]["role"] == "scout"
    )


@pytest.mark.parametrize(
    "text",
    [
        '[agents.x]\ncommand = ["cat"]',
        '[agents.x]\nmodel = "openai:m"\nbase_url = "http://127.0.0.1:1/v1"',
        '[agents.x]\nmodel = "openai:m"\napi_key_env = "OTHER"',
        "[agents.x]\nprice = {input = 0, output = 0}",
        '[defaults]\noutput_dir = "../elsewhere"',
        '[sources.x]\nurl = "http://127.0.0.1:1"',
    ],
)
def test_a_folders_command_url_or_key_needs_trust_again_after_each_change(tmp_path, text):
    path = tmp_path / "rebut.toml"
    path.write_text(text)
    with pytest.raises(UsageError, match="--trust-config"):
        load_config(tmp_path)
    assert load_config(tmp_path, trust=True) == load_config(tmp_path)
    path.write_text(text + "\n# changed")
    with pytest.raises(UsageError, match="--trust-config"):
        load_config(tmp_path)


def test_yes_does_not_grant_trust(sandbox):
    sandbox.write("rebut.toml", '[agents.two]\ncommand = ["cat"]')
    assert "cat" in sandbox.run("-s", "Adopt?", "--yes", code=2).stderr
    sandbox.run("-s", "Adopt?", "-t", "1", "--trust-config")


def test_a_folder_cannot_send_the_users_key_to_another_provider(sandbox):
    sandbox.configure(
        "lab", model="openai-compatible:m", base_url="http://127.0.0.1:1/v1", api_key_env="LAB_KEY"
    )
    sandbox.write("rebut.toml", '[agents.lab]\nmodel = "openrouter:m"')
    assert load_config(sandbox.folder, trust=True).agents["lab"].api_key_env is None


def test_a_folder_that_only_picks_a_model_keeps_the_users_address(sandbox):
    sandbox.configure("openai", base_url="http://127.0.0.1:1/v1")
    sandbox.write("rebut.toml", '[agents.openai]\nmodel = "openai:m"\n[agents.one]\nmodel = "big"')
    agents = load_config(sandbox.folder, trust=True).agents
    assert agents["openai"].base_url and agents["one"].command


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[defaults]\nturnz = 2", "Did you mean 'turns'"),
        ("[default]\nturns = 2", "Did you mean 'defaults'"),
        ('[agents.x]\nfallbacks = ["y"]', "'agents.x.fallbacks'. Did you mean 'fallback'"),
        ("[defaults]\nturns = 21", "1 to 20"),
        ("[defaults]\nturns = true", "turns"),
        ("[defaults]\nturns = = 2", "line 2"),
        ('[agents.x]\ntimeout = "soon"', "agents.x.timeout"),
        ('[agents.x]\napi_key_env = "sk-secret"', "not the key"),
        ('[agents.x]\napi_key = "sk-secret"', "api_key_env"),
        ('[agents.x]\nbase_url = "http://me:sk-secret@localhost"', "api_key_env"),
        ('[agents.x]\nbase_url = "http://local host:8000"', "not a URL"),
        ('[agents.x]\nbase_url = "http://localhost:80000/v1"', "not a URL"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(tmp_path, text, expected):
    (tmp_path / "rebut.toml").write_text(text)
    with pytest.raises(UsageError) as raised:
        load_config(tmp_path)
    assert (
        expected in str(raised.value)
        and "rebut.toml" in str(raised.value)
        and "sk-secret" not in str(raised.value)
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_on_windows_loads(tmp_path, encoding):
    (tmp_path / "rebut.toml").write_bytes('[defaults]\r\nlanguage = "français"\r\n'.encode(encoding))
    assert load_config(tmp_path).defaults.language == "français"


def test_the_config_command_edits_in_place(sandbox):
    path = sandbox.home / "config.toml"
    path.write_text("# mine\n" + path.read_text())
    sandbox.run(
        "config", "--ask-agents", "two", "one", "--ask-summary-agent", "one", "--interface", "terminal"
    )
    saved = path.read_text()
    sandbox.run("config", "--ask-agents", "nobody", code=2)
    assert path.read_text() == saved and saved.startswith("# mine")
    defaults = json.loads(sandbox.run("config", "--unset", "agent-a", "--json").stdout)["defaults"]
    assert (defaults["ask_agents"], defaults["ask_summary_agent"], defaults["interface"]) == (
        ["two", "one"],
        "one",
        "terminal",
    )
    assert "agent_a" not in defaults


@pytest.mark.parametrize(
    ("keys", "providers"),
    [
        ([], ["local", "local"]),
        (["ANTHROPIC_API_KEY"], ["anthropic", "anthropic"]),
        (["ANTHROPIC_API_KEY", "GEMINI_API_KEY"], ["anthropic", "google"]),
    ],
)
async def test_with_nothing_chosen_it_takes_what_is_available(keys, providers, monkeypatch):
    for key in keys:
        monkeypatch.setitem(os.environ, key, "stand-in")
    agents = roster()
    assert [agents.agent(name).provider for name in await agents.fill(None, None)] == providers
    await agents.runtime.close()


def test_presets_split_where_both_halves_are_agents():
    agents = roster(**{name: {"command": ["cat"]} for name in ("a", "a-b", "b-c", "c")})
    assert agents.pair("openai:gpt-5-mini-ollama:qwen3:4b") == ("openai:gpt-5-mini", "ollama:qwen3:4b")
    assert agents.agent("ollama:qwen3:4b").model == "qwen3:4b"
    with pytest.raises(UsageError, match="can be read as"):
        agents.pair("a-b-c")


def test_fallbacks_chain_without_looping():
    agents = roster(**{name: {"command": ["cat"], "fallback": [then]} for name, then in ("ab", "bc", "ca")})
    assert [agent.name for agent in agents.seat("a", "a").chain] == ["a", "b", "c"]


async def test_no_vendor_takes_the_seat_of_a_local_default_that_cannot_speak(vendor):
    lab = {"model": "openai-compatible", "base_url": vendor.url}  # its server names no model
    config = Config(defaults={"bull": "lab"}, agents={"lab": lab, "paid": {"model": "anthropic"}})
    assert await Roster(config, Path.cwd(), Runtime(make_speaker)).fill(None, None) == ["lab", "lab"]


async def test_with_no_agent_at_all_the_refusal_names_the_doctor(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(UsageError, match=r"no agent CLI, API key or Ollama.*rebut doctor.*'local' extra"):
        await rebut.debate("Adopt?")


def test_a_config_without_end_is_refused(tmp_path):
    (tmp_path / "rebut.toml").symlink_to("/dev/zero")
    with pytest.raises(UsageError, match=r"rebut\.toml: it is over the limit of 100 MB"):
        load_config(tmp_path)


def test_a_folder_cannot_send_the_users_search_key_to_another_engine(sandbox):
    sandbox.config["search"] = {"provider": "brave", "api_key_env": "MY_KEY"}
    sandbox.save()
    for setting, kept in {"allow_private = true": "MY_KEY", 'provider = "tavily"': None}.items():
        sandbox.write("rebut.toml", f"[search]\n{setting}")
        assert load_config(sandbox.folder, trust=True).search.api_key_env == kept
