"""The real agent CLIs, started before their turn, against a loopback vendor."""

import asyncio
import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from rebut.core.prompt import Prompt
from rebut.core.speaker import Request
from rebut.speakers.api.providers import PROVIDERS
from tests.support.clis import REAL, say, speaker_for
from tests.support.sandbox import alive, wait_until

pytestmark = [pytest.mark.real, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]


def settled(pid):
    """The programs below `pid` that wait for a prompt, once they have finished starting."""

    def cpu():
        below = psutil.Process(pid).children(recursive=True)
        return {
            each.pid: sum(each.cpu_times()[:2])
            for each in below
            if each.environ().get("REBUT_INSIDE") and each.cwd().endswith("empty")
        }

    def idle():
        try:
            before = cpu()
            time.sleep(1.5)
            after = cpu()
        except psutil.NoSuchProcess:
            return []
        return (
            before.keys() == after.keys() and sum(after.values()) - sum(before.values()) < 0.05 and [*after]
        )

    return wait_until(idle, seconds=100)


async def test_it_calls_no_model_until_its_turn_and_then_sends_the_whole_prompt(cli, vendor):
    speaker, prompt = (
        speaker_for(cli, REAL[cli].model),
        Prompt("You are a critic. " + "Café. " * 15_000 + "End."),
    )
    await speaker.check()
    standby = speaker.stand_by("You are a critic.")
    try:
        await asyncio.to_thread(settled, os.getpid())
        await asyncio.sleep(6)  # longer than any of them waits on an empty stdin
        assert not vendor.calls
        assert standby.fits(prompt)
        reply = await speaker.reply(Request("a", prompt, standby=standby), lambda _: None)
        assert standby.process.child.code == 0
    finally:
        await standby.end()
        await speaker.close()
    assert reply.text == "I disagree."
    (call,) = vendor.calls
    assert call.text.count(prompt.rules) == call.text.count("You are a critic.") == 1


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_request_follows_the_end_of_rebut(cli, vendor, sandbox, ending):
    sandbox.agent("one", sandbox.hang)
    sandbox.configure("real", model=":".join(filter(None, (cli, REAL[cli].model))))
    rebut = sandbox.spawn("one-real", "Adopt the plan?", "--yes")
    wait_until(sandbox.calls)
    waiting = settled(rebut.pid)
    os.kill(rebut.pid, ending)
    rebut.wait()
    wait_until(lambda: not any(map(alive, waiting)))
    assert not vendor.calls


@pytest.mark.parametrize("cli", ["claude", "gemini"], indirect=True)
def test_no_request_follows_an_early_stop(cli, vendor, sandbox):
    agreed = "So be it.\nAgreement: full"
    vendor.script(agreed)
    sandbox.agent("one", sandbox.hang | {"say": agreed})
    rebut = sandbox.spawn(f"{cli}-one", "Adopt the plan?", "--no-summary", "--yes")
    wait_until(sandbox.calls)
    waiting = settled(rebut.pid)
    sandbox.release()
    assert rebut.wait() == 0
    assert not any(map(alive, waiting))
    assert len(vendor.calls) == 1


@pytest.mark.parametrize("cli", ["gemini"], indirect=True)
async def test_gemini_makes_no_routing_call_when_no_model_is_named(cli, vendor, isolated):
    (Path.home() / ".gemini/settings.json").unlink()
    await say(speaker_for(cli))
    (call,) = vendor.calls
    assert call.model == PROVIDERS["google"].free_model
