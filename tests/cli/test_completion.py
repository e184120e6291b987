import re
import shlex
import shutil
import subprocess

import pytest

from rebut.cli.app import commands, dispatch

BASH = shutil.which("bash")
pytestmark = pytest.mark.skipif(not BASH, reason="bash is not installed")


@pytest.fixture
def complete(sandbox):
    """What bash offers for the last word of each line."""
    script = sandbox.run("completion", "bash").stdout
    sandbox.write("plan.md", "A plan.")
    sandbox.write("plans/old.md", "Another.")

    def offered(*lines):
        asks = (
            f"COMP_WORDS=(rebut {shlex.join(line.split(' '))}); COMP_CWORD={line.count(' ') + 1}\n"
            '_shtab_rebut; echo "${COMPREPLY[*]}"'
            for line in lines
        )
        text = "\n".join([script, *asks])
        done = subprocess.run([BASH], input=text, cwd=sandbox.folder, capture_output=True, text=True)
        assert done.stderr == ""
        return [set(line.split()) for line in done.stdout.splitlines()]

    return offered


def test_bash_completes_every_command_and_the_flags_in_its_help(complete, capsys):
    names, *flags = complete("", *(f"{name} --" for name in commands()))
    assert names == set(commands())
    for name, offered in zip(commands(), flags, strict=True):
        with pytest.raises(SystemExit):
            dispatch([name, "--help"])
        listed = re.findall(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", capsys.readouterr().out, re.MULTILINE)
        assert listed or name == "completion"
        assert {*listed, "--help"} <= offered, name


def test_bash_completes_files_folders_and_choices(complete):
    both = {"plan.md", "plans"}
    expected = {
        "-s Why --files pl": both,
        "stress Why --files plan.md pl": both,
        "stress Why --files plan.md --tick": {"--ticker"},
        "ask --output-dir pl": {"plans"},
        "batch pl": both,
        "check pl": both,
        "eval pl": both,
        "show last --format h": {"html"},
        "completion z": {"zsh"},
        "say last pl": set(),
    }
    assert dict(zip(expected, complete(*expected), strict=True)) == expected
