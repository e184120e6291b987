"""The next seat's CLI starts while this one speaks: stand-in programs under the real `rebut`."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from rebut import library
from rebut.core.prompt import Prompt
from rebut.core.slots import Slots
from rebut.core.speaker import Request
from rebut.speakers.clis import base
from rebut.turns import starting_early
from tests.support.clis import speaker_for
from tests.support.sandbox import alive, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux starts every CLI early")

# Like gemini, it takes the end of stdin for the end of the prompt.
GEMINI = """\
import json, os, sys, time
def note(**fields):
    with open(sys.argv[0] + ".log", "a") as file:
        file.write(json.dumps({"pid": os.getpid(), **fields}) + "\\n")
if "--version" in sys.argv:
    sys.exit()
first = os.read(0, 10**6)
note(fed=first.decode())
if os.path.exists(sys.argv[0] + ".impatient") and b"\\n" not in first:
    sys.exit(1)
note(asked=(first + sys.stdin.buffer.read()).decode())
time.sleep(0.15)
print(json.dumps({"type": "message", "role": "assistant", "content": "So be it.\\nAgreement: full"}))
print(json.dumps({"type": "result", "status": "success"}))
"""


class Gemini:
    def __init__(self):
        self.path = Path(os.environ["PATH"], "gemini")
        self.path.write_text(f"#!{sys.executable} -IS\n{GEMINI}")
        self.path.chmod(0o755)

    def noted(self, field):
        log = Path(f"{self.path}.log")
        notes = map(json.loads, log.read_text().split("\n")[:-1] if log.exists() else [])
        return {note["pid"]: note[field] for note in notes if field in note}

    def started(self, count=1):
        wait_until(lambda: len(self.noted("fed")) >= count)
        return list(self.noted("fed"))


@pytest.fixture
def gemini(monkeypatch, isolated):
    monkeypatch.setenv("GEMINI_API_KEY", "a-key-for-the-stand-in")
    return Gemini()


def debate(sandbox, gemini, *steps):
    """Returns once `one` is speaking and gemini waits."""
    sandbox.agent("one", *steps or [sandbox.hang])
    rebut = sandbox.spawn("one-gemini", "Adopt the plan?", "-t", "2", "--no-summary", "--yes")
    return rebut, *gemini.started()


def test_the_next_seat_waits_and_then_gets_the_prompt_of_a_late_start(sandbox, gemini):
    rebut, pid = debate(sandbox, gemini)
    assert not gemini.noted("asked")
    sandbox.release()
    assert rebut.wait() == 0
    (early,) = gemini.noted("asked").items()
    assert early[0] == pid
    assert "Half a thought" in early[1]

    Path(f"{gemini.path}.log").unlink()
    Path(f"{gemini.path}.impatient").touch()
    (sandbox.scripts / "release").unlink()
    rebut, pid = debate(sandbox, gemini)
    wait_until(lambda: not alive(pid))
    sandbox.release()
    assert rebut.wait() == 0
    assert list(gemini.noted("asked").values()) == [early[1]]
    assert "failed" not in rebut.stderr.read() + rebut.stdout.read()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, "failure"])
def test_a_waiting_cli_ends_with_the_run_and_is_asked_nothing(sandbox, gemini, ending):
    rebut, pid = debate(sandbox, gemini)
    if ending == "failure":
        os.kill(wait_until(sandbox.calls)[0]["pid"], signal.SIGKILL)
    else:
        os.kill(rebut.pid, ending)
    assert rebut.wait() != 0
    wait_until(lambda: not alive(pid))
    assert not gemini.noted("asked")


async def test_a_broken_early_start_is_told_and_the_run_goes_on(sandbox, gemini, monkeypatch):
    monkeypatch.chdir(sandbox.folder)
    monkeypatch.setattr(starting_early, "rehearse", None)
    events = []
    ran = await library.debate(
        "Adopt it?", agent_a="gemini", turns=1, no_summary=True, on_event=events.append
    )
    assert ran.status == "complete"
    (told,) = (event.message for event in events if event.type == "notice" and event.kind == "info")
    assert "could not be started early" in told and "TypeError" in told


def test_a_summary_is_started_early_but_a_users_command_is_not(sandbox, gemini):
    sandbox.agent("one", sandbox.hang)
    rebut = sandbox.spawn("ask", "Which?", "--agents", "one", "two", "--summary-agent", "gemini", "--yes")
    (pid,) = gemini.started()
    sandbox.release()
    assert rebut.wait() == 0
    assert list(gemini.noted("asked")) == [pid]
    assert sorted(sandbox.speakers()) == ["one", "two"]


def test_the_judge_and_its_auditor_both_start_during_the_last_turn(sandbox, gemini):
    sandbox.write("plan.md", "The plan has no rollback.")
    sandbox.agent("one", sandbox.hang)
    sandbox.spawn(
        "one-two", "Adopt it?", "-t", "1", "--summary-agent", "gemini", "--files", "plan.md", "--yes"
    )
    gemini.started(2)
    fed = sorted(gemini.noted("fed").values())
    assert [start.split()[:4] for start in fed] == [
        ["You", "are", "an", "auditor."],
        ["You", "are", "one", "of"],
    ]


@pytest.mark.parametrize("concurrency", [1, 2])
def test_one_agent_fills_every_seat_within_its_limit(sandbox, gemini, concurrency):
    sandbox.configure("solo", model="gemini", concurrency=concurrency)
    sandbox.run("solo-solo", "Adopt the plan?", "--yes")
    assert len(gemini.noted("asked")) == 3  # they agree at once, and one sums up
    assert not any(map(alive, gemini.noted("fed")))


def test_stdin_does_not_end_when_rebut_dies_before_the_kernel_ends_the_cli(gemini):
    """With the lifeline made harmless, the CLI has all the time it wants to see the end of its stdin."""
    code = """
import asyncio, os, signal
from tests.support.clis import speaker_for
signal.SIGKILL = signal.SIGWINCH
async def main():
    speaker = speaker_for("gemini")
    await speaker.check()
    waiting = speaker.stand_by("You are")
    os._exit(0)
asyncio.run(main())
"""
    root = str(Path(__file__).parents[2])
    scratch = {"PYTHONPATH": root, "TMPDIR": os.environ["HOME"]}
    subprocess.run([sys.executable, "-c", code], env=os.environ | scratch, check=True)
    (pid,) = gemini.started()
    try:
        with pytest.raises(AssertionError):
            wait_until(lambda: gemini.noted("asked"), seconds=0.5)
        assert alive(pid)
    finally:
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
async def speaker(gemini):
    speaker = speaker_for("gemini")
    await speaker.check()
    return speaker


async def say(slots, speaker, text):
    async with asyncio.timeout(30), slots.take(speaker, Prompt(text)) as standby:
        await speaker.reply(Request("a", Prompt(text), standby=standby), lambda _: None)


async def test_a_prompt_longer_than_a_pipe_arrives_whole(gemini, speaker):
    slots, text = Slots(1), "Café " + "é" * 300_000
    await slots.stand_by("run", speaker, "Café", 1)
    (pid,) = gemini.started()
    await say(slots, speaker, text)
    assert gemini.noted("asked") == {pid: text + "\n"}


async def test_waiting_clis_count_toward_the_limit_and_give_way(gemini, speaker):
    slots = Slots(2)
    await slots.stand_by("run", speaker, "Foreseen", 5)
    waiting = gemini.started(2)
    await asyncio.gather(*(say(slots, speaker, f"Another {number}") for number in range(3)))
    assert sorted(gemini.noted("asked").values()) == [f"Another {number}\n" for number in range(3)]
    assert len(gemini.noted("fed")) == 5
    assert not any(map(alive, waiting))


async def test_none_starts_early_while_calls_hold_every_slot(gemini, speaker):
    slots = Slots(1)
    async with slots.take(speaker, Prompt("First")):
        before = psutil.Process().children()
        await slots.stand_by("run", speaker, "Second", 1)
        assert set(psutil.Process().children()) <= set(before)
    await say(slots, speaker, "Second")


async def test_a_run_that_ends_takes_only_its_own_clis_along(gemini, speaker):
    slots = Slots(2)
    await slots.stand_by("ended", speaker, "One", 1)
    gemini.started()
    await slots.stand_by("going", speaker, "Two", 1)
    ended, going = gemini.started(2)
    await slots.dismiss("ended")
    assert not alive(ended)
    await say(slots, speaker, "Two")
    assert list(gemini.noted("asked")) == [going]


async def test_a_cli_that_takes_plain_text_starts_early_only_on_linux(speaker, monkeypatch):
    assert (await speaker.check()).starts_early
    monkeypatch.setattr(base.sys, "platform", "darwin")
    assert not (await speaker.check()).starts_early
