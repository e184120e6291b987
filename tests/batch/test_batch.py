import json
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

import pytest

from tests.support.desk import of_type, wait_until
from tests.support.jobs import debate, results, statuses, write_jobs


def test_a_bad_job_stops_no_other_and_the_same_file_does_only_what_is_left(desk):
    desk.agent("two", "=1+1")
    desk.agent("flaky", {"exit": 1, "stderr": "out of order"})
    jobs = [debate("good"), debate("agent", **{"agent-b": "flaky"}), debate("file", files="plan.md")]
    write_jobs(desk, *jobs)
    done = desk.run("batch", "jobs.jsonl", code=3)
    rows = results(desk)
    assert statuses(desk) == ["complete", "failed", "failed"] and "1 complete, 2 failed" in done.stdout
    assert "out of order" in rows["agent"]["error"] and "plan.md" in rows["file"]["error"]
    assert rows["good"]["result"] == "'=1+1" and "=1+1" in Path(rows["good"]["report"]).read_text()

    desk.configure("flaky", command=["sh", "-c", "cat >/dev/null; echo Mended."])
    desk.write("plan.md", "The plan.")
    before = len(desk.calls())
    events = desk.events("batch", "jobs.jsonl")
    assert desk.speakers()[before:] == ["one", "two", "two"] and results(desk)["agent"]["result"] == "Mended."
    assert sorted(event["job"] for event in of_type(events, "run_finished")) == ["agent", "file", "good"]

    write_jobs(desk, debate("good", turns=1), *jobs[1:])
    desk.run("batch", "jobs.jsonl")
    assert len(desk.calls()) == before + 5 and results(desk)["good"]["run"] != rows["good"]["run"]


def test_bad_lines_are_all_named_before_any_call(desk):
    write_jobs(desk, debate("a"), debate("a"), debate("b", agent_a="onee"))
    error = desk.run("batch", "jobs.jsonl", code=2).stderr
    assert "line 2: The id 'a' is already on line 1" in error and "line 3: Unknown agent 'onee'" in error
    assert not desk.calls() and not (desk.folder / ".rebut").exists()


def test_one_budget_counts_every_run_and_what_was_spent_before(desk):
    desk.agent("dear", "x" * 3200, price={"input": 0, "output": 1250})  # $1 a call
    write_jobs(desk, *({"id": n, "protocol": "ask", "subject": "Why?", "agents": "dear"} for n in range(3)))
    assert "Estimated cost: $6.00" in desk.run("batch", "jobs.jsonl", "--max-cost", "1.5", code=3).stderr
    assert len(desk.calls()) == 1
    desk.run("batch", "jobs.jsonl", "--max-cost", "5.5", code=3)
    assert len(desk.calls()) == 5 and sorted(statuses(desk)) == ["complete", "complete", "partial"]


@pytest.mark.parametrize(("runs", "calls", "left"), [(2, 9, "waiting"), (9, 2, "interrupted")])
def test_limits_hold_and_ctrl_c_leaves_the_results_so_far(desk, runs, calls, left):
    desk.agent("one", "At once.", desk.hang, concurrency=calls)
    write_jobs(desk, *(debate(name, turns=1, no_summary=True) for name in "abcd"))
    batch = desk.spawn("batch", "jobs.jsonl", "--concurrency", str(runs))
    assert any("1 of 4 ended" in line for line in batch.stderr)
    wait_until(lambda: len(desk.calls()) == 3)
    batch.send_signal(signal.SIGINT)
    assert batch.wait(30) == 130 and len(desk.calls()) == 3
    assert sorted(statuses(desk)) == ["complete", "interrupted", "interrupted", left]


def test_only_a_shared_database_loads_the_cluster_extra(desk):
    script = (
        "import json, sys; sys.modules['dbos'] = None; from rebut.cli.app import dispatch\n"
        "codes = [dispatch(['-s', 'Adopt?', '-t', '1']), dispatch(['history', '--database-url', 'postgresql:///x'])]\n"
        "print(json.dumps([codes, [name for name in sys.modules if name.startswith(('psycopg', 'rebut.batch'))]]))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=desk.folder, capture_output=True, text=True)
    assert json.loads(done.stdout.splitlines()[-1]) == [[0, 2], []] and "cluster]" in done.stderr


def test_jobs_from_a_pipe_are_known_again(desk):
    write_jobs(desk, debate("a", turns=1, no_summary=True))
    for _ in range(2):
        batch = desk.spawn("batch", "/dev/stdin", stdin=subprocess.PIPE)
        batch.communicate((desk.folder / "jobs.jsonl").read_text())
        assert batch.returncode == 0
    assert desk.speakers() == ["one"] and len(list((desk.folder / ".rebut").glob("*.csv"))) == 1


def test_a_job_that_finished_without_a_seat_is_told_how_to_run_again(desk):
    desk.agent("broken", {"exit": 1})
    write_jobs(desk, {"id": "a", "protocol": "ask", "subject": "Why?", "agents": ["broken", "one", "two"]})
    output = desk.run("batch", "jobs.jsonl", code=3).stdout
    assert "another id" in output and "The same command" not in output


def test_jobs_from_a_here_document_are_known_again(desk):
    for _ in range(2):
        with TemporaryFile("w+") as here:
            here.write(json.dumps(debate("a", turns=1, no_summary=True)))
            here.seek(0)
            assert desk.spawn("batch", "/dev/stdin", stdin=here).wait(60) == 0
    assert desk.speakers() == ["one"]
