"""A full disk, a read-only folder, a locked or damaged store, lost output: one message, and nothing lost."""

import asyncio
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest

from rebut.store.runs import Store
from tests.support.desk import REBUT, wait_until
from tests.support.faults import Command, killed_at_the_report, limit_files, no_room_for_reports, unprivileged
from tests.support.jobs import debate, results, statuses, write_jobs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit, capset and /dev/full")
SINGLE = ("-s", "Adopt?", "-t", "2")
BATCH = ("batch", "jobs.jsonl", "--concurrency", "1")
either = pytest.mark.parametrize("command", [SINGLE, BATCH], ids=["single", "batch"])


@pytest.fixture(autouse=True)
def two_jobs(desk):
    write_jobs(desk, debate("a"), debate("b"))


def connect(desk):
    return closing(sqlite3.connect(desk.home / "runs.db", isolation_level=None))


def stored(desk):
    """Each run's status and replies, oldest first."""

    async def read():
        store = Store(desk.home)
        records = [await store.load(run.id) for run in reversed(await store.history())]
        await store.close()
        return [(each.run.status, [turn.text for turn in each.journal.transcript]) for each in records]

    return asyncio.run(read())


def reports(desk):
    return [path.read_text() for path in (desk.folder / ".rebut").glob("*.md")]


def halfway(desk, command, fault=None, **settings):
    """One turn is stored, and the second ends on `desk.release()`."""
    desk.agent("two", desk.hang)
    running = Command(desk, *command, fault=fault, **settings)
    wait_until(lambda: len(desk.calls()) == 2 or not running.process.is_alive())
    return running


def finish(desk, command, *, repeated=0):
    Command(desk, *(BATCH if command is BATCH else ("resume", "last"))).end(0)
    runs = 2 if command is BATCH else 1
    assert [(status, len(turns)) for status, turns in stored(desk)] == [("complete", 3)] * runs
    assert len(desk.calls()) == 3 * runs + repeated and len(desk.calls("one")) == runs
    assert ["says point" in report for report in reports(desk)] == [True] * runs


@either
def test_a_store_that_cannot_be_written_is_found_before_any_call(desk, command):
    assert "free space" in Command(desk, *command, fault=partial(limit_files, 0)).refusal()
    assert stored(desk) == []
    desk.home.chmod(0o555)
    assert "permissions" in Command(desk, *command, fault=unprivileged).refusal()
    desk.home.chmod(0o755)
    with connect(desk) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "holds it locked" in Command(desk, *command).refusal()
    assert not desk.calls()


@pytest.mark.parametrize("fault", [partial(limit_files, 0), unprivileged], ids=["full", "read-only"])
def test_a_store_that_cannot_be_written_can_still_be_read(desk, fault):
    desk.run(*SINGLE)
    with connect(desk) as connection:  # as a kill leaves it
        connection.execute("UPDATE runs SET body = json_set(body, '$.status', 'running')")
    for path in (*desk.home.rglob("*"), desk.home):
        path.chmod(0o555)
    for arguments, expected in (["history"], "interrupted"), (["show", "last"], "two says point 1."):
        running = Command(desk, *arguments, fault=fault, stdout=None)
        with os.fdopen(running.output.fileno(), closefd=False) as output:
            assert expected in output.read()
        running.end(0)


@either
def test_a_disk_that_fills_keeps_the_stored_turns(desk, command):
    running = halfway(desk, command)
    limit_files(1, running.process.pid)
    desk.release()
    assert "space" in running.refusal()
    assert stored(desk) == [("interrupted", ["one says point 1."])] and reports(desk) == []
    finish(desk, command, repeated=1)


@pytest.mark.real
def test_a_file_system_that_really_fills(desk):
    private = [shutil.which("unshare", path=os.defpath), "--map-root-user", "--mount"]
    if not private[0] or subprocess.run([*private, "/bin/true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace of its own")
    desk.configure(
        "two", command=["sh", "-c", "test -e filled || cat /dev/zero >disk/fill; touch filled; seq 9000"]
    )
    script = f"""PATH={os.defpath}; set -e; mkdir disk; mount -t tmpfs -o size=1m none disk
    cp "$REBUT_HOME/config.toml" disk; export REBUT_HOME=disk
    "$@" -s Adopt? -t 2 >/dev/null || echo "exit $?"
    cat /dev/zero >>disk/fill || "$@" show last
    rm disk/fill; "$@" resume last >/dev/null; "$@" history"""
    done = subprocess.run(
        [*private, "/bin/sh", "-c", script, "sh", *REBUT], cwd=desk.folder, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Free some disk space" in done.stderr, done.stderr
    assert all(words in done.stdout for words in ("exit 1", "one says point 1.", "complete"))
    assert len(desk.calls("one")) == 1


@either
def test_a_store_that_is_locked_midway_stops_the_calls_and_the_report_has_every_reply(desk, command):
    running = halfway(desk, command)
    with connect(desk) as other:
        other.execute("BEGIN IMMEDIATE")
        desk.release()
        assert "holds it locked" in running.refusal()
    assert "Half a thought" in desk.report()
    assert command is SINGLE or statuses(desk) == ["failed", "waiting"]
    finish(desk, command, repeated=1)


@either
def test_a_report_folder_that_is_read_only_costs_no_turn(desk, command):
    desk.folder.chmod(0o555)
    assert "--output-dir" in Command(desk, *command, fault=unprivileged).refusal(code=2) and not desk.calls()
    desk.folder.chmod(0o755)
    running = halfway(desk, command, unprivileged)
    desk.folder.chmod(0o555)
    desk.release()
    assert "Permission denied" in running.refusal()
    desk.folder.chmod(0o755)
    finish(desk, command)


def test_a_report_that_finds_no_room_leaves_no_part_of_itself(desk):
    assert "rebut show" in Command(desk, *SINGLE, fault=no_room_for_reports).refusal()
    assert [path.name for path in (desk.folder / ".rebut").iterdir()] == [".gitignore"]
    assert [(status, len(turns)) for status, turns in stored(desk)] == [("failed", 3)]
    finish(desk, SINGLE)


def test_a_kill_while_the_report_is_written_leaves_one_report_after_the_resume(desk):
    Command(desk, *SINGLE, fault=killed_at_the_report).end(-signal.SIGKILL)
    finish(desk, SINGLE)


@either
def test_output_that_cannot_be_written_stops_the_run(desk, command):
    running = halfway(desk, (*command, "--json"), stdout=None)
    running.output.close()
    desk.release()
    running.end(130)
    assert stored(desk)[0][1][0] == "one says point 1."
    again = [(*BATCH, "--json")] if command is BATCH else [("resume", "last"), ("show", "--format", "html")]
    for arguments in again:
        assert "No space left" in Command(desk, *arguments, stdout="/dev/full").refusal()
    Command(desk, *(BATCH if command is BATCH else ("resume", "last"))).end(0)
    assert len(desk.calls("one")) == len(stored(desk))


@either
def test_an_agent_that_prints_without_end_is_stopped_and_leaves_nothing_in_the_store(desk, command):
    desk.configure("two", command=[sys.executable, "-c", "while True: print('word' * 250)"])
    errors = Command(desk, *command).end(1)
    assert "'two'" in errors and "bytes and was stopped" in errors
    assert stored(desk)[0] == ("failed", ["one says point 1."])
    assert (desk.home / "runs.db").stat().st_size < 100_000


def test_a_damaged_store_is_named_and_left_alone(desk):
    Command(desk, *BATCH).end(0)
    path = desk.home / "runs.db"
    sound = path.read_bytes()
    for damaged, commands in [
        (b"not a database" * 100, [BATCH]),
        (sound[:4096] + b"\xff" * (len(sound) - 4096), [SINGLE, BATCH, ("resume", "last")]),
        (sound[: len(sound) // 2], [("history",)]),
    ]:
        path.write_bytes(damaged)
        for command in commands:
            assert "backup" in Command(desk, *command).refusal()
        assert path.read_bytes() == damaged and len(desk.calls()) == 6


def test_a_damaged_row_spoils_only_its_own_run(desk):
    Command(desk, *BATCH).end(0)
    with connect(desk) as connection:
        connection.execute("UPDATE journal SET body = '{\"key' WHERE number = 2")
    run = results(desk)["a"]["run"]
    assert f"Run {run} is damaged" in Command(desk, "resume", run).refusal()
    Command(desk, *BATCH).end(3)
    assert statuses(desk) == ["failed", "complete"] and "row 2" in results(desk)["a"]["error"]
    assert len(desk.calls()) == 6
