import json
import tomllib

import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def test_doctor_names_each_fault_and_its_fix_and_calls_nothing(sandbox):
    assert "Ready" in sandbox.run("doctor").stdout
    sandbox.configure("ghost", command=["no-such-program"])
    (sandbox.home / "runs.db").write_bytes(b"not a database" * 100)
    found = {each["name"]: each for each in json.loads(sandbox.run("doctor", "--json", code=1).stdout)}
    assert [name for name, each in found.items() if each["available"]] == ["config", "one", "two"]
    for name, words in {
        "store": "backup",
        "ghost": "PATH",
        "claude": "install",
        "openai": "OPENAI_API_KEY",
        "ollama": "ollama serve",
    }.items():
        assert words in found[name]["detail"]
    assert sandbox.calls() == []


def test_agents_and_presets_list_what_can_speak(sandbox):
    assert "✓ one" in sandbox.run("agents").stdout
    assert [each["name"] for each in json.loads(sandbox.run("presets", "--json").stdout)] == [
        "one-two",
        "two-one",
        "one-one",
        "two-two",
    ]


def test_init_imports_palabre_and_names_what_it_left(sandbox):
    theirs = {
        "language": "fr",
        "theme": "dark",
        "defaults": {"agentA": "echo", "agentB": "echo", "turns": 1, "mode": "ask", "interface": "fancy"},
        "agents": {
            "claude": {
                "type": "cli",
                "command": "claude.exe",
                "args": ["--print"],
                "model": "opus",
                "role": "reviewer",
            },
            "box": {
                "type": "ollama",
                "baseUrl": "http://127.0.0.1:1",
                "model": "qwen3:4b",
                "temperature": 0.2,
            },
            "echo": {
                "command": "sh",
                "args": ["-c", 'echo "$2 got ${#3}"', "sh"],
                "promptMode": "argument",
                "model": "m",
                "tier": "primary",
                "timeoutMs": 5000,
            },
        },
    }
    sandbox.write("palabre.config.json", json.dumps(theirs).encode("utf-8-sig"))
    sandbox.write("rebut.toml", "# mine\n[defaults]\nturns = 2\n")
    output = sandbox.run("init").stdout
    assert all(
        key in output
        for key in ("theme", "interface", "agents.claude.args", "agents.echo.tier", "defaults.turns")
    )
    ours = tomllib.loads((sandbox.folder / "rebut.toml").read_text())
    assert (ours["defaults"]["turns"], ours["defaults"]["language"], ours["agents"]["echo"]["timeout"]) == (
        2,
        "French",
        5,
    )
    assert (ours["agents"]["claude"]["model"], ours["agents"]["box"]["model"]) == (
        "claude:opus",
        "ollama:qwen3:4b",
    )
    sandbox.run("-s", "Adopt?", code=2)
    sandbox.run("-s", "Adopt?", "--trust-config")
    model, _, size = sandbox.record()["turns"][0]["text"].split()
    assert model == "m" and int(size) > 500


def test_init_starts_a_config_and_keeps_one_that_exists(sandbox):
    path = sandbox.home / "config.toml"
    path.unlink()
    assert "local and local" in sandbox.run("init").stdout
    written = path.read_text()
    assert "Kept" in sandbox.run("init").stdout and path.read_text() == written


def test_a_folders_own_agent_is_no_default_for_other_folders(sandbox):
    sandbox.write("rebut.toml", '[agents.mine]\nmodel = "ollama:tiny"\n')
    sandbox.run("config", "--trust-config")
    assert "--config rebut.toml" in sandbox.run("config", "--agent-b", "mine", code=2).stderr
    sandbox.run("config", "--agent-b", "mine", "--config", "new.toml", code=2)
    sandbox.run("config", "--agent-b", "mine", "--config", "rebut.toml")
    assert "mine" not in (sandbox.home / "config.toml").read_text()


@pytest.mark.parametrize("content", ["defaults = 3\n", "[[defaults]]\nturns = 2\n"])
def test_a_config_of_the_wrong_shape_is_named_and_left_alone(sandbox, content):
    path = sandbox.write("odd.toml", content)
    assert "not a table" in sandbox.run("config", "--config", "odd.toml", "--turns", "3", code=2).stderr
    assert path.read_text() == content


def test_an_edit_keeps_windows_line_ends(sandbox):
    path = sandbox.write("mine.toml", "# mine\r\n[defaults]\r\nturns = 2\r\n")
    sandbox.run("config", "--config", "mine.toml", "--turns", "3")
    assert path.read_bytes() == b"# mine\r\n[defaults]\r\nturns = 3\r\n"


def test_an_imported_program_that_takes_its_prompt_as_an_argument_is_looked_for(sandbox):
    theirs = {"agents": {"mine": {"command": "no-such-llm", "promptMode": "argument"}}}
    sandbox.write("palabre.config.json", json.dumps(theirs))
    sandbox.run("init", "--trust-config")
    assert "'no-such-llm' is not on PATH" in sandbox.run("ask", "Why?", "--agents", "mine", code=2).stderr
