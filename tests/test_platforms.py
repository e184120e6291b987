"""What Windows and macOS need, as far as another system can show it."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from rebut.config.schema import AgentConfig
from rebut.system import programs
from rebut.system.windows import past_npm_launcher

BY_NODE = 'SET "_prog=node"\r\ntitle %COMSPEC% & "%_prog%"  "%dp0%\\node_modules\\cli\\main.js" %*\r\n'


@pytest.mark.parametrize(
    ("platform", "command", "words"),
    [
        ("win32", r'C:\bin\llm.exe "D:\My Models\" #1', [r"C:\bin\llm.exe", "D:\\My Models\\", "#1"]),
        ("linux", r"my\ llm 'a b' #1", ["my llm", "a b", "#1"]),
    ],
)
def test_a_command_is_split_as_its_system_writes_it(platform, command, words, monkeypatch):
    AgentConfig(command="load the validator")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        assert list(AgentConfig(command=command).command) == words


@pytest.mark.parametrize(
    ("script", "started"),
    [
        (BY_NODE, ["node.exe", "node_modules/cli/main.js"]),
        ('CALL :find_dp0\r\n"%dp0%\\node_modules\\cli\\main.exe"   %*\r\n', ["node_modules/cli/main.exe"]),
        (BY_NODE.replace("=node", "=python"), ["codex.CMD"]),
        ("@echo off\r\nmy-own-thing %*\r\n", ["codex.CMD"]),
    ],
)
def test_a_program_from_npm_is_started_without_its_launcher(script, started, tmp_path):
    (tmp_path / "codex.CMD").write_text(script)
    (tmp_path / "node.exe").touch(0o755)
    arguments = past_npm_launcher([str(tmp_path / "codex.CMD"), "-c", "a&b"])
    assert arguments == [*(str(tmp_path / name) for name in started), "-c", "a&b"]


@pytest.mark.parametrize(("platform", "file"), [("win32", "claude.CMD"), ("linux", "claude")])
def test_a_program_in_the_current_folder_does_not_pass_for_an_installed_one(
    platform, file, tmp_path, monkeypatch
):
    installed = Path(os.environ["PATH"], file)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD;")
    (tmp_path / file).touch(0o755)
    with monkeypatch.context() as patch:
        patch.setattr(programs, "sys", SimpleNamespace(platform=platform))
        assert programs.on_path("claude") is None
        installed.touch(0o755)
        assert programs.on_path("claude") == programs.on_path(file) == str(installed)


def test_a_pipe_gets_utf8_whatever_the_code_page(sandbox, monkeypatch):
    sandbox.agent("one", "Продать ✓ 売る")
    sandbox.run("ask", "Sell?", "--agents", "one", "--no-summary")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "Продать ✓ 売る" in sandbox.run("show", "last").stdout
    record = json.loads(sandbox.run("show", "last", "--format", "json").stdout)
    assert record["turns"][0]["text"] == "Продать ✓ 売る"
