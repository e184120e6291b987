import pytest

from rebut.system.errors import UsageError


async def test_the_entry(files, monkeypatch):
    files.debate("outer", "d, a")
    assert (await files.open())[0].entry == "outer"
    files.debate("second", "a, b")
    with pytest.raises(UsageError, match="--agent: outer, second"):
        await files.open()
    files.write("tama.toml", "[project]\nentrypoint = 'second'")
    assert (await files.open())[0].entry == "second"
    monkeypatch.setenv("TAMA_ENTRYPOINT_AGENT", "d")
    assert (await files.open())[0].entry == "d"
    assert list(await files.seated(entry="a")) == ["a"]
    with pytest.raises(UsageError, match="Did you mean 'outer'"):
        await files.open(entry="outr")


async def test_a_debate_that_cannot_be_read_is_named(files):
    files.write("agents/d/AGENT.md", "---\npattern: debate\n")
    with pytest.raises(UsageError, match=r"d/AGENT.md:1: error: The front matter never ends"):
        await files.open()


async def test_only_the_projects_own_used_skills_are_kept(files):
    files.agent("a", "call: {uses: [search-web]}", "react")
    files.write("skills/idle/SKILL.md", "---\n---")
    assert (await files.open())[0].skills == {}
    files.write("skills/search-web/SKILL.md", "---\ntools: [tama_http_get]\n---\nFetch.")
    (skill,) = (await files.open())[0].skills.values()
    assert (skill.name, skill.tools, skill.instructions) == ("search-web", ("tama_http_get",), "Fetch.")


async def test_an_unmapped_role_gets_the_default_agent_and_one_notice(files):
    files.agent("a", "call: {model: {role: thinker}}")
    _, seats, (notice,) = await files.open()
    assert {(seat.agent.name, seat.role) for seat in seats} == {("mine", "")}
    assert "'thinker', 'worker'" in notice
    assert "warning: The role 'thinker'" in files.lint()[0]


async def test_a_near_miss_of_a_role_is_an_error_unless_one_model_is_seated(files):
    files.agent("a", "call: {model: {role: thinkr}}")
    files.config["models"] = {"thinker": "local"}
    with pytest.raises(UsageError, match="Did you mean 'thinker'"):
        await files.open()
    assert {agent.name for agent in (await files.seated(model="ollama:x")).values()} == {"ollama:x"}


async def test_name_then_role_then_pattern_then_default(files):
    files.write("tama.toml", "[models]\nfast = 'ollama:q:4b'\nthinker = 'ollama:t'\ndefault = 'ollama:d'")
    files.debate("d", "a, b, c")
    files.agent("a", "call: {model: {name: 'ollama:n', role: fast}}")
    files.agent("b", "call: {model: {role: fast}}", "react")
    files.agent("c", pattern="react")
    assert [agent.model for agent in (await files.seated()).values()] == ["n", "q:4b", "t", "d"]


async def test_environment_then_project_then_config(files, monkeypatch):
    files.agent("a", "call: {model: {role: my-writer, temperature: 0}}")
    files.config["models"] = {"my-writer": "ollama:config"}
    assert (await files.seated())["a"].model == "config"
    files.write("tama.toml", "[models]\nmy-writer = {name = 'ollama:file', temperature = 1, max_tokens = 9}")
    agent = (await files.seated())["a"]
    assert (agent.model, agent.temperature, agent.max_tokens) == ("file", 0, 9)
    for key, value in {"NAME": "anthropic:env", "MAX_TOKENS": "7", "API_KEY": "sk-secret"}.items():
        monkeypatch.setenv(f"TAMA_MODEL_MY_WRITER_{key}", value)
    agent = (await files.seated())["a"]
    assert (agent.model, agent.max_tokens, agent.api_key_env) == ("env", 7, "TAMA_MODEL_MY_WRITER_API_KEY")
    assert "sk-secret" not in repr(await files.open())


async def test_an_address_needs_trust_and_the_environment_overrides_it(files, monkeypatch):
    text = "[providers.ollama]\nbase_url = 'http://127.0.0.1:1'\n[models.worker]\nname = 'ollama:x'\n"
    files.write("tama.toml", text)
    assert files.lint() == []
    with pytest.raises(UsageError, match="--trust-config"):
        await files.open()
    await files.open(trust=True)
    assert (await files.seated())["a"].base_url.endswith(":1")
    files.write("tama.toml", text + "base_url = 'http://127.0.0.1:2'")
    with pytest.raises(UsageError, match="--trust-config"):
        await files.open()
    assert (await files.seated(trust=True))["a"].base_url.endswith(":2")
    for port, name in ((3, "PROVIDER_OLLAMA"), (4, "MODEL_WORKER")):
        monkeypatch.setenv(f"TAMA_{name}_BASE_URL", f"http://127.0.0.1:{port}")
        assert (await files.seated())["a"].base_url.endswith(f":{port}")


async def test_a_roles_address_does_not_pass_to_another_provider(files, monkeypatch):
    files.write("tama.toml", "[models]\nworker = {name = 'ollama:x', base_url = 'http://127.0.0.1:1'}")
    monkeypatch.setenv("TAMA_MODEL_WORKER_NAME", "anthropic:y")
    assert (await files.seated(trust=True))["a"].base_url is None


async def test_that_notice_hides_no_other_warning_on_the_roles_line(files):
    files.agent("a", "call: {model: {role: thinker, temprature: 0}}")
    misspelled, unmapped = (await files.open())[2]
    assert "Did you mean 'temperature'?" in misspelled and "No model is mapped" in unmapped


@pytest.mark.parametrize("in_settings", [True, False])
async def test_trust_holds_wherever_the_panel_is_started_from(files, monkeypatch, in_settings):
    if in_settings:
        files.write("tama.toml", "[models]\nworker = 'anthropic:x'")
    else:
        files.agent("a", "call: {model: {name: 'anthropic:x'}}")
    with pytest.raises(UsageError, match="the agent 'anthropic:x' in"):
        await files.open()
    await files.open(trust=True)
    monkeypatch.chdir(files.folder.parent)
    assert (await files.seated())["a"].name == "anthropic:x"
