import asyncio
import pydoc
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import rebut
from tests.support.sandbox import alive, wait_until
from tests.support.stress import MEMO, THESIS, seat_stress

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def in_the_folder(sandbox, monkeypatch):
    monkeypatch.chdir(sandbox.folder)


def test_the_examples_in_the_docs_run(sandbox, capsys):
    shutil.copytree(ROOT / "examples", sandbox.folder / "examples")
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/scripting.md").read_text(), re.DOTALL):
        exec(example, {})
    printed = capsys.readouterr().out
    assert all(
        words in printed for words in ("complete two says point 2.", "answer.1 mine", "I read", "unsupported")
    )


def test_help_and_completion_find_each_name():
    assert set(rebut.__all__) <= set(dir(rebut))
    assert "A bull, a bear and the market" in pydoc.render_doc(rebut)


async def test_each_protocol_runs_and_sync_works_inside_a_running_loop(sandbox):
    seat_stress(sandbox)
    tested = await rebut.stress(THESIS, documents={"memo.txt": MEMO})
    assert (
        tested.result["ledger"][0]["evidence"][0]["status"] == "verified"
        and tested.reports[1].suffix == ".html"
    )
    followed = rebut.sync(rebut.chat("Why?", from_run=tested.id, agent="one"))
    assert followed.result == {"reply": "one says point 1."} and "Ruling:" in sandbox.calls()[-1]["prompt"]
    judged = await rebut.panel("Sound?", project=ROOT / "examples/design-review", model="two")
    assert judged.result["verdict"].startswith("two says")


async def test_an_own_speaker_that_fails_is_resumed_and_a_broken_callback_costs_nothing(sandbox):
    replies = ["First.", ValueError("down"), "Second."]

    async def mine(prompt):
        if isinstance(reply := replies.pop(0), Exception):
            raise reply
        return reply

    sandbox.configure("mine", retries=0)
    options = {"speakers": {"mine": mine}, "on_event": lambda event: 1 / 0}
    failed = await rebut.debate("Adopt?", agent_a="mine", agent_b="mine", turns=2, no_summary=True, **options)
    assert failed.status == "failed" and "ValueError: down" in failed.error
    with pytest.raises(rebut.UsageError, match="speakers"):
        await rebut.resume(failed.id)
    assert [turn.text for turn in (await rebut.resume(failed.id, **options)).turns] == ["First.", "Second."]


async def test_wrong_input_raises_before_any_call(sandbox, monkeypatch):
    with pytest.raises(rebut.UsageError, match="Did you mean 'turns'"):
        await rebut.debate("Adopt?", turnz=2)
    with pytest.raises(rebut.UsageError, match="Citation 2"):
        await rebut.check([{"quote": "Net sales"}, {"claim": "No quote."}], documents={"memo.txt": MEMO})
    with pytest.raises(rebut.UsageError, match="'diff'"):
        await rebut.check([], diff=True)
    monkeypatch.setenv("REBUT_INSIDE", "1")
    with pytest.raises(rebut.UsageError, match="inside a debate"):
        await rebut.ask("Which queue?")
    assert sandbox.calls() == []


async def test_cancelling_leaves_the_run_resumable(sandbox):
    sandbox.agent("two", sandbox.hang, "Second.")
    task = asyncio.create_task(rebut.debate("Adopt?", turns=2))
    await asyncio.to_thread(wait_until, lambda: len(sandbox.calls()) == 2)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert (await rebut.resume("last")).status == "complete" and len(sandbox.calls("one")) == 1


def test_ctrl_c_in_sync_ends_the_agent(sandbox):
    sandbox.agent("one", sandbox.hang)
    process = subprocess.Popen(
        [sys.executable, "-c", "import rebut; rebut.sync(rebut.debate('Adopt?'))"], stderr=subprocess.PIPE
    )
    wait_until(sandbox.calls)
    process.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in process.communicate()[1] and not alive(sandbox.calls()[0]["pid"])


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: rebut.resume(None), "'run'"),
        (lambda: rebut.resume("last", replace=["one=two"]), "'replace'"),
        (lambda: rebut.resume("last", replace={"one": 5}), "'replace'"),
        (lambda: rebut.chat("Why?", from_run=3), "'from_run'"),
        (lambda: rebut.ask("Why?", speakers=[asyncio.sleep]), "'speakers'"),
        (lambda: rebut.ask("Why?", config=3), "'config'"),
        (lambda: rebut.ask("Why?", on_event=asyncio.sleep), "'on_event'"),
        (lambda: rebut.ask("Why?", output_dir="a\0b"), "NUL"),
        (lambda: rebut.check(None, documents={"a.txt": "Text."}), "'citations'"),
    ],
)
async def test_an_argument_of_the_wrong_kind_is_a_usage_error(sandbox, call, named):
    with pytest.raises(rebut.UsageError, match=named):
        await call()
    assert not sandbox.calls()


async def test_check_has_a_function_read_the_meaning():
    async def reader(_prompt):
        return '{"C1": {"reading": "contradicts", "reason": "It complied.", "workings": [], "assumed": []}}'

    (row,) = await rebut.check(
        [{"claim": "The company is in breach.", "quotes": ["the company was in compliance"]}],
        documents={"loan.txt": "At year end the company was in compliance."},
        auditor="reader",
        speakers={"reader": reader},
    )
    assert (row["status"], row["reading"], row["reason"]) == ("unsupported", "contradicts", "It complied.")
