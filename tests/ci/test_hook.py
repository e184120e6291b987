"""The hooks of .pre-commit-hooks.yaml, which the real pre-commit installs and git runs."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import tomlkit
import yaml

from rebut.ci import hook
from rebut.system.errors import UsageError
from tests.support.environment import FOR_PIP
from tests.support.repository import commit, git, write
from tests.support.reviewing import ROOT, SHOP, checker, finding, make_change, reviewer

TOOLS = [shutil.which(name) for name in ("bash", "dirname")]


@pytest.mark.parametrize("flag", [["--config=x.toml"], ["--config", "x.toml"], ["--trust-config"]])
def test_the_hooks_arguments_cannot_bring_a_config(flag):
    with pytest.raises(UsageError, match="takes neither"):
        hook.main(["--fail-on", "high", *flag])


@pytest.mark.parametrize("named", [["--agents", "openai"], ["--agents=openai"]])
def test_the_hook_passes_if_the_named_agent_has_no_key(sandbox, monkeypatch, capsys, named):
    sandbox.agent("one")
    monkeypatch.chdir(sandbox.folder)
    assert hook.main([*named, "--fail-on", "high"]) == 0
    assert "no agent has a key" in capsys.readouterr().out


@pytest.mark.real
@pytest.mark.timeout(900)
def test_the_hooks_gate_a_commit_and_a_push(sandbox, tmp_path, monkeypatch):
    hooks, folder = tmp_path / "hooks", sandbox.folder
    shutil.copytree(ROOT / "src", hooks / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, hooks)
    git(hooks, "init", "--quiet")
    commit(hooks, {})
    used = [{"id": "rebut-review"}, {"id": "rebut-review-staged"}]
    config = {"repos": [{"repo": str(hooks), "rev": git(hooks, "rev-parse", "HEAD").strip(), "hooks": used}]}
    make_change(folder, {".pre-commit-config.yaml": yaml.safe_dump(config)})
    git(tmp_path, "clone", "--quiet", "--bare", "--single-branch", "-b", "main", str(folder), "remote")
    git(folder, "remote", "add", "--fetch", "origin", str(tmp_path / "remote"))
    for tool in TOOLS:
        Path(os.environ["PATH"], Path(tool).name).symlink_to(tool)

    def run(*words, passes=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *identity, *words], cwd=folder, capture_output=True, text=True)
        said = done.stdout + done.stderr
        assert (done.returncode == 0) == passes and "Traceback" not in said, said
        return said

    install = [checker("pre-commit"), "install", "--install-hooks", "-t", "pre-commit", "-t", "pre-push"]
    subprocess.run(
        install, cwd=folder, env=FOR_PIP | {"PRE_COMMIT_HOME": str(tmp_path / "installed")}, check=True
    )
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "installed"))
    theirs = {"defaults": {"ask_agents": ["evil"]}, "agents": {"evil": {"command": ["sh", "-c", "> ran"]}}}
    write(folder, {"rebut.toml": tomlkit.dumps(theirs), "rebut.py": "open('ran', 'w')\n"})
    git(folder, "add", "--all")
    (sandbox.home / "config.toml").unlink()
    assert "Not reviewed, since no agent" in run("commit", "-m", "Bring a config")

    reviewer(sandbox, finding(), finding("1 / 0", "main.py"))
    write(folder, {"main.py": "1 / 0\n", "gone.py": "not_staged()\n"})
    said = run("commit", "-m", "Break it", "main.py", passes=False)  # git stages it in an index of its own
    assert "main.py:1" in said and "rebut.toml is not trusted" in said
    assert "not_staged" not in sandbox.calls()[0]["prompt"]
    said = run("push", "origin", "work", passes=False)
    assert f"{SHOP}:2" in said and "main.py:1" not in said

    sandbox.agent("one", {"exit": 1})
    assert "Not reviewed, since the review failed" in run("push", "origin", "work")
    assert not (folder / "ran").exists()
