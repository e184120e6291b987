"""One file and one line in the registry make a protocol that every front end runs, and both reports show."""

import json
import sys
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

import rebut
from rebut import protocols
from rebut.batch.packed_job import PackedJob, pack
from rebut.cli.app import dispatch
from rebut.config.load import load_config
from rebut.core.validation import parse
from rebut.mcp.limits import Limits
from rebut.mcp.tools import Tools
from rebut.service import Service
from tests.support.screens import at_home

OPTIONS = {"heckler": "wit", "heckles": 2, "tone": "rude", "spare": ["cats", "dogs"]}
RESULT = {"last_heckle": "BOO NUMBER 2."}  # in capitals, so only the verdict holds it


@pytest.fixture(autouse=True)
def toy(sandbox, monkeypatch):
    monkeypatch.setattr(
        protocols, "__path__", [*protocols.__path__, str(Path(__file__).parent / "fixtures/protocols")]
    )
    monkeypatch.setitem(protocols.REGISTRY, "toy", protocols.Entry("Have an agent heckle."))
    monkeypatch.chdir(sandbox.folder)
    sandbox.agent("wit", "Boo number {n}.")
    yield
    sys.modules.pop("rebut.protocols.toy", None)


@pytest.fixture
async def service(sandbox):
    async with Service(load_config(sandbox.folder, None, trust=False), sandbox.folder) as service:
        yield service


def assert_it_ran_as_asked(sandbox):
    first, _ = sandbox.calls("wit")
    assert "Heckle in a rude tone. Spare cats and dogs." in first["prompt"]
    assert "Adopt it?" in first["prompt"]
    assert RESULT["last_heckle"] in sandbox.report()


def test_the_command_line_and_both_reports(sandbox, capsys):
    def printed(*words):
        assert dispatch(list(words)) == 0
        return capsys.readouterr().out

    assert "toy Have an agent heckle." in " ".join(printed("--help").split())
    flags = ["--heckler", "wit", "-n", "2", "--tone", "rude", "--spare", "cats", "dogs"]
    preview = printed("toy", *flags, "--show-prompt")
    assert "Toy: The weather." in preview
    assert "Options: heckles: 2" in preview
    assert RESULT["last_heckle"] in printed("toy", "Adopt it?", *flags)
    assert_it_ran_as_asked(sandbox)
    page = printed("show", "last", "--format", "html")
    assert "<html" in page
    assert RESULT["last_heckle"] in page


async def test_the_library(sandbox):
    assert (await rebut.toy("Adopt it?", **OPTIONS)).result == RESULT
    assert_it_ran_as_asked(sandbox)


async def test_mcp(sandbox, service):
    folder = sandbox.folder.resolve()
    tool = Tools(service, Limits(folder, (folder,), 1, 5, 30), "").named["toy"]

    async def call(**more):
        return await tool.call(
            parse(tool.arguments, {"subject": "Adopt it?", **OPTIONS, **more}), AsyncMock()
        )

    with pytest.raises(rebut.UsageError, match="Unknown key 'allow_swearing'"):
        await call(allow_swearing=True)
    with pytest.raises(rebut.UsageError, match="outside the server's roots"):
        await call(script=str(sandbox.scripts / "wit.json"))
    assert (await call()).result == RESULT
    assert_it_ran_as_asked(sandbox)


def test_a_batch(sandbox):
    sandbox.write("jobs.jsonl", json.dumps({"id": 1, "protocol": "toy", "subject": "Adopt it?", **OPTIONS}))
    assert dispatch(["batch", "jobs.jsonl"]) == 0
    assert_it_ran_as_asked(sandbox)
    (table,) = sandbox.folder.glob(".rebut/*.csv")
    assert RESULT["last_heckle"] in table.read_text()


async def test_a_worker_gets_its_options_but_no_path_or_permission(service):
    packed = PackedJob.model_validate_json(await pack("toy", OPTIONS, service.roster, service.read))
    assert packed.options == OPTIONS
    for name, value in {"script": "old.txt", "allow_swearing": True}.items():
        with pytest.raises(rebut.UsageError, match=f"do not take '{name}'"):
            await pack("toy", {name: value}, service.roster, service.read)


async def test_the_home_screen(sandbox):
    sandbox.defaults(mode="toy")
    async with at_home(sandbox, size=(80, 40)) as user:
        await user.sees("Mode      Toy  Have an agent heckle", "/heckles")
        assert [each.text for each in user.app.suggest("/tone r")] == ["/tone rude "]
        for typed in ("/agents wit", "/heckles 2", "/tone rude", "/spare cats dogs", "Adopt it?"):
            await user.enter(typed)
        await user.sees_the_end(RESULT["last_heckle"])
    assert_it_ran_as_asked(sandbox)


async def test_enter_alone_starts_only_a_protocol_whose_subject_is_optional(sandbox):
    sandbox.defaults(agent_a="wit", agent_b="wit")
    async with at_home(sandbox, size=(80, 40)) as user:
        for typed in ("", "/toy", "/agents wit", "/heckles 2", ""):
            await user.enter(typed)
        await user.sees_the_end(RESULT["last_heckle"])
    assert ["The weather." in call["prompt"] for call in sandbox.calls("wit")] == [True, True]


def test_the_verdict_gives_the_exit_code_of_a_run_and_of_a_batch(sandbox, monkeypatch):
    monkeypatch.setattr(protocols.protocol_named("toy").Verdict, "exit_code", 4)
    sandbox.write("jobs.jsonl", json.dumps({"id": 1, "protocol": "toy", "heckler": "wit"}))
    assert dispatch(["toy", "--heckler", "wit"]) == 4
    assert [dispatch(["batch", "jobs.jsonl"]) for _ in ("run", "done before")] == [4, 4]


def test_a_host_is_allowed_every_tool_of_the_server(sandbox, service):
    assert dispatch(["init", "--host", "claude", "--yes"]) == 0
    skill = (sandbox.folder / ".claude/skills/rebut/SKILL.md").read_text()
    tools = Tools(service, Limits(sandbox.folder, (), 1, 5, 30), "").named
    assert "toy" in tools
    assert f"allowed-tools: {', '.join(f'mcp__rebut__{name}' for name in tools)}\n" in skill
