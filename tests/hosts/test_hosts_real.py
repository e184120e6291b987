"""Each real host loads the files, with a loopback stand-in for its vendor's API."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.clis import REAL, install
from tests.support.stress import SOUND, THESIS, seat_stress
from tests.support.vendors_formats import Say

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

VERDICT = SOUND["surviving_thesis"].removesuffix(".")  # the audit's mark follows its figure
REQUEST = f"{THESIS} memo.txt"


def start(host, arguments, sandbox, vendor, monkeypatch):
    """Returns what the host printed, and all that it sent to its model."""
    seat_stress(sandbox)
    sandbox.run("init", "--host", host, "--name", "nexus-debate")
    if host == "gemini":  # a project's subagent needs a yes on its screen; the user's own does not
        shutil.copytree(sandbox.folder / ".gemini/agents", Path.home() / ".gemini/agents")
    install(host, REAL[host], vendor, monkeypatch)
    done = subprocess.run(
        [host, *arguments], cwd=sandbox.folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    sent = json.dumps([call.body for call in vendor.calls])
    # Codex lists a skill by its name and file alone.
    skill = "- rebut-stress-test:" if host == "codex" else "Stress-test a thesis, plan or"
    for words in ("Never invent a result", skill, "Gathers the evidence for a thesis"):
        assert words in sent, done.stdout + done.stderr
    return done.stdout, sent


def model(prefix, sandbox):
    """Follows the command: starts the run without waiting, then polls for its verdict."""

    def answer(request):
        if f"{prefix}debate_thesis" not in json.dumps(request.body.get("tools")):
            return "A title"
        if VERDICT in json.dumps(request.body):
            return f"Verdict: {VERDICT}"
        if runs := json.loads(sandbox.run("history", "--json").stdout):
            assert runs[0]["id"] in json.dumps(request.body)
            return Say("", tools=((f"{prefix}get_run", {"run": runs[0]["id"]}),))
        return Say(
            "", tools=((f"{prefix}debate_thesis", {"subject": THESIS, "files": ["memo.txt"], "wait": 0}),)
        )

    return answer


@pytest.mark.parametrize(
    ("host", "prefix", "arguments"),
    [
        ("claude", "mcp__rebut__", ["-p", f"/nexus-debate {REQUEST}"]),
        ("opencode", "rebut_", ["run", "--command", "nexus-debate", *REQUEST.split()]),
        ("gemini", "mcp_rebut_", ["-p", f"/nexus-debate {REQUEST}", "--approval-mode", "yolo"]),
    ],
)
def test_the_slash_command_brings_a_verdict_to_the_host(
    host, prefix, arguments, sandbox, vendor, monkeypatch
):
    for variable in ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_AUTOUPDATE", "npm_config_offline"):
        monkeypatch.setenv(variable, "true")
    monkeypatch.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    sandbox.write(".gemini/settings.json", json.dumps(login))
    for variable in ("MCP_CONNECT_TIMEOUT_MS", "MCP_TIMEOUT"):  # claude's patience, on a busy machine
        monkeypatch.setenv(variable, "120000")
    monkeypatch.setenv("PWD", str(sandbox.folder))
    vendor.script(model(prefix, sandbox))
    printed, sent = start(host, arguments, sandbox, vendor, monkeypatch)
    assert f"<request>\\n{REQUEST}\\n</request>" in sent
    assert f"Verdict: {VERDICT}" in printed
    assert set(sandbox.speakers()) == {"bull", "bear", "market"}


def test_codex_expands_the_skill_and_offers_the_tools(sandbox, vendor, monkeypatch):
    trust = f"projects={{{json.dumps(str(sandbox.folder.resolve()))}={{trust_level='trusted'}}}}"
    # Otherwise its first request may leave before the server has started.
    wait = "mcp_servers.rebut.required=true"
    arguments = ["exec", "--skip-git-repo-check", "-c", trust, "-c", wait, f"$nexus-debate {REQUEST}"]
    _, sent = start("codex", arguments, sandbox, vendor, monkeypatch)
    assert "mcp__rebut" in sent


def test_claude_gets_the_verdict_of_a_long_debate(sandbox, vendor, monkeypatch):
    for variable in ("MCP_CONNECT_TIMEOUT_MS", "MCP_TIMEOUT"):
        monkeypatch.setenv(variable, "120000")
    sandbox.agent("wordy", "The queue is slow, and the budget is thin. " * 900)
    sandbox.agent("judge", "Weighed and weighed again. " * 100 + "Adopt it in March.")
    seats = {"agents": ["wordy", "wordy"], "summary_agent": "judge"}
    debate = ("mcp__rebut__debate", {"subject": "Adopt it?", "turns": 2, "wait": 300, **seats})
    vendor.script(lambda _: "Done." if sandbox.calls() else Say("", tools=(debate,)))
    arguments = ["-p", "/nexus-debate Adopt it?", "--allowedTools", debate[0]]
    assert "Adopt it in March." in start("claude", arguments, sandbox, vendor, monkeypatch)[1]
