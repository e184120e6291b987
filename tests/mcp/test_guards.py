"""Bad input gets its cause, and the server goes on."""

import os
import subprocess
from contextlib import asynccontextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, MCPError

from rebut.cli.app import dispatch
from rebut.config.load import load_config
from rebut.core.speaker import Download
from rebut.mcp.limits import Limits
from rebut.mcp.server import build_server
from rebut.mcp.tools import Tools
from rebut.service import Service
from tests.support.environment import CLOSED_URL
from tests.support.mcp_host import answer, refusal
from tests.support.reviewing import finding, make_change, reviewer


@asynccontextmanager
async def in_process(folder, *roots):
    async with Service(load_config(folder, None, trust=False), folder) as service:
        tools = Tools(service, Limits(folder, roots or (folder,), 4, 5, 45), "")
        async with Client(build_server(tools)) as client:
            yield client


async def test_wrong_arguments(served):
    cases = [
        ("debate", {"subject": " "}, "subject is empty"),
        ("debate", {"turn": 2}, "Did you mean 'turns'?"),
        ("debate", {"turns": 99}, "from 1 to 20"),
        ("debate", {"agents": ["one"]}, "two agents"),
        ("debate", {"agent_a": "on", "wait": 0}, "Did you mean 'one'?"),
        ("debate", {"max_cost": 5.01}, "allows $5"),
        ("debate", {"wait": -1}, "'wait' cannot be -1"),
        ("debate", {"documents": [{"name": "a", "text": "x"}] * 2}, "same name"),
        ("debate_thesis", {"thesis": "Another"}, "they differ"),
        ("debate_thesis", {"subject": None}, "'subject' is missing"),
        ("debate_thesis", {"as_of": "soon"}, "soon"),
        *(
            (tool, {key: True}, f"Unknown key '{key}'")
            for tool in ("panel", "debate_thesis")
            for key in (
                "output_dir",
                "trust_config",
                "allow_shell",
                "allow_post",
                "allow_private",
                "command",
            )
        ),
        ("ask", {"agents": ["sh -c date"]}, "Unknown agent"),
        ("ask", {"agents": ["local:model.gguf"]}, "cannot choose the model"),
        ("ask", {"agents": ["embedded:acme/tiny"]}, "cannot choose the model"),
        ("debate", {"agent_a": "local", "model_a": "acme/tiny"}, "cannot choose the model"),
        ("debate", {"model_a": "other"}, "cannot choose the model"),
        ("panel", {"model": "local:acme/tiny"}, "cannot choose the model"),
        ("ask", {"agents": [f"lab:{CLOSED_URL}"]}, "not a model's name"),
        ("ask", {"agents": ["lab:--verbose"]}, "not a model's name"),
    ]
    async with served.client() as client:
        for tool, arguments, cause in cases:
            assert cause in await refusal(client, tool, **{"subject": "S"} | arguments), arguments
        for tool in ("get_run", "cancel_run"):
            assert "No run matches 'zzz'" in await refusal(client, tool, run="zzz")
        assert "no readable document" in await refusal(client, "check_citations", citations=[{"quote": "q"}])
        for uri in ("rebut://runs/zzz/report.md", "rebut://runs/last/other", "file:///memo.txt"):
            with pytest.raises(MCPError, match=r"No run matches|no resource"):
                await client.read_resource(uri)
        with pytest.raises(MCPError, match="'subject' is missing"):
            await client.get_prompt("stress_test")
        assert (await answer(client, "ask", subject="Still there?"))["status"] == "complete"


async def test_paths_stay_under_the_roots(office, served):
    outside, links = office.folder.parent / "outside.txt", office.write("links/note.txt", "A note.").parent
    (links / "file").symlink_to(outside)
    (links / "folder").symlink_to(outside.parent)
    (links / "loop").symlink_to("loop")
    os.mkfifo(links / "pipe")
    office.write(".env", "PASSWORD=4471")
    office.write("links/.git/config", "4471")
    causes = {
        **dict.fromkeys(
            [str(outside), "../outside.txt", "../absent", "~", "links/file", "links/folder/outside.txt"],
            "outside",
        ),
        "links/loop/../file": "'links/loop/../file'",
        "links/pipe": "not a regular file",
        ".env": "secret",
        "links/.git/config": "version control",
        "absent.txt": "no file or folder",
        "a\0b": "not a path",
        "": "not a path",
    }
    citations = [{"quote": "The vault code is 4471"}]
    async with served.client() as client:
        for path, cause in causes.items():
            assert cause in await refusal(client, "ask", subject="S", files=[path]), path
            assert cause in await refusal(client, "check_citations", citations=citations, context=[path]), (
                path
            )
        assert "outside" in await refusal(client, "debate", subject="S", context=[".."])
        assert "outside" in await refusal(client, "panel", subject="S", project="links/folder")
        assert "outside" in await refusal(client, "vote", subject="S", track_record="links/file")
        walked = await answer(client, "check_citations", citations=citations, context=["links"])
        assert walked["results"][0]["status"] == "not_found"


async def test_a_diff_needs_its_whole_repository_under_the_roots(sandbox):
    inner = sandbox.write("inner/plan.md", "A plan.").parent
    sandbox.write("above.md", "From above.")
    for command in ("init", "add ."):
        subprocess.run(["git", *command.split()], cwd=sandbox.folder, check=True, capture_output=True)
    async with in_process(inner) as client:
        assert "outside the server's roots" in await refusal(client, "ask", subject="S", diff="")
    async with in_process(inner, sandbox.folder) as client:
        documents = [{"name": "note.md", "text": "Given inline."}]
        await answer(
            client, "ask", subject="S", diff="", files=["above.md"], documents=documents, agents=["one"]
        )
    assert "+From above." in sandbox.calls()[0]["prompt"]
    assert "Given inline." in sandbox.calls()[0]["prompt"]


async def test_another_projects_runs_are_not_shown(sandbox):
    here, there = (sandbox.write(f"{name}/plan.md", "A plan.").parent for name in ("here", "there"))
    make_change(here)
    async with in_process(there) as client:
        run = await answer(client, "ask", subject="Private?", agents=["one"], no_summary=True)
    async with in_process(here) as client:
        assert (await client.list_resources()).resources == []
        for reference in (run["run"], "last"):
            assert "No run matches" in await refusal(client, "get_run", run=reference)
            assert "No run matches" in await refusal(client, "say", run=reference, text="Hello")
            assert "No run matches" in await refusal(client, "continue_run", run=reference)
            assert "No run matches" in await refusal(client, "review", since=reference)
        with pytest.raises(MCPError, match="No run matches"):
            await client.read_resource(run["resource"])


async def test_a_review_builds_on_the_one_before(sandbox):
    make_change(sandbox.folder)
    reviewer(sandbox, finding())
    async with in_process(sandbox.folder) as client:
        first = await answer(client, "review")
        second = await answer(client, "review", since="last")
    assert [each["result"]["findings"][0]["state"] for each in (first, second)] == ["new", "open"]


async def test_no_debate_inside_a_debate(sandbox, monkeypatch):
    monkeypatch.setenv("REBUT_INSIDE", "1")
    async with in_process(sandbox.folder) as client:
        assert "inside a debate" in await refusal(client, "debate", subject="S")
    assert sandbox.calls() == []


async def test_only_a_chosen_agent_may_download(sandbox, monkeypatch):
    from rebut.speakers.command import CommandSpeaker

    check = CommandSpeaker.check

    async def with_download(speaker):
        return replace(await check(speaker), download=Download("acme/tiny", 10**9))

    monkeypatch.setattr(CommandSpeaker, "check", with_download)
    sandbox.config["defaults"].clear()
    sandbox.save()
    async with in_process(sandbox.folder) as client:
        assert "would download acme/tiny" in await refusal(client, "debate", subject="S")
        assert sandbox.calls() == []
        await answer(client, "ask", subject="S", agents=["one"], no_summary=True)


async def test_agents_do_not_get_the_token(served):
    async with served.client() as client:
        told = await answer(client, "ask", subject="S", agents=["tell"], no_summary=True)
    assert "REBUT_INSIDE=1" in told["turns"][0]["text"]
    assert served.token not in told["turns"][0]["text"]


def test_http_statuses(served):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    cases = [
        ({}, 200, '"result"'),
        ({"Host": "rebut.test", "Origin": "https://rebut.test"}, 200, '"result"'),
        ({"Authorization": ""}, 401, "token"),
        ({"Authorization": f"Bearer {served.token}x"}, 401, "token"),
        ({"Authorization": f"Basic {served.token}"}, 401, "token"),
        ({"Authorization": "Bearer é".encode()}, 401, "token"),
        ({"Host": "localhost.other.test"}, 421, "--allow-host"),
        ({"Host": "["}, 421, "--allow-host"),
        ({"Origin": "http://other.test"}, 403, "Origin"),
        ({"Origin": "null"}, 403, "Origin"),
    ]
    usual = served.headers | {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
    }
    with httpx2.Client(headers=usual, trust_env=False, timeout=60) as http:
        for headers, status, cause in cases:
            reply = http.post(served.url, json=ping, headers=headers)
            assert (reply.status_code, cause in reply.text) == (status, True), headers
        assert http.post(served.url + "/other", json=ping).status_code == 404
        assert http.post(served.url, content=b"{").status_code == 400
        assert "over 8 MB" in http.post(served.url, content=b" " * 9_000_000).text
        assert http.post(served.url, content=iter([b" " * 1_000_000] * 9)).status_code == 413
        assert http.post(served.url, json=ping).status_code == 200


def test_bad_flags(sandbox, served, monkeypatch, capsys):
    monkeypatch.chdir(sandbox.folder)
    for flags, cause in {
        "--http --host 0.0.0.0": "needs a bearer token",
        "--http --token-env UNSET": "is not set",
        f"--http --port {urlsplit(served.url).port}": "Cannot listen",
        "--http --port 99999": "Cannot listen",
        "--port 0": "Add --http",
        "--root absent": "not a folder",
        "--max-runs 0": "1 or more",
        "--max-cost nan": "0 or more",
        "--wait 9999": "from 0 to 3,600",
        "--tool-prefix a/b": "letters",
    }.items():
        assert dispatch(["mcp", *flags.split()]) == 2
        out, err = capsys.readouterr()
        assert (out, cause in err) == ("", True), err
