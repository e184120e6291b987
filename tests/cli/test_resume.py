import json
import os
import pty
import signal

import pytest

from tests.support.sandbox import REBUT, alive, of_type, wait_until


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_stopped_run_resumes_from_its_stored_plan_and_repeats_nothing(sandbox, name):
    sandbox.agent("one", "First.", {**sandbox.hang, "child": name != "SIGKILL"}, "Third.")
    plan = sandbox.write("plan.md", "The plan as it was.")
    process = sandbox.spawn("-s", "Adopt?", "--files", "plan.md", "--json")
    wait_until(lambda: len(sandbox.calls()) == 3)
    process.send_signal(getattr(signal, name))
    output = process.communicate()[0]
    if name != "SIGKILL":
        assert process.returncode == 130
        assert json.loads(output.splitlines()[-1])["status"] == "interrupted"
        assert not alive(sandbox.calls()[2]["pid"]) and not alive(sandbox.calls()[2]["child"])
    assert sandbox.record()["status"] == "interrupted"

    plan.unlink()
    (sandbox.home / "config.toml").write_text("broken [")
    events = sandbox.events("resume", "last")
    assert [event["key"] for event in of_type(events, "turn_finished")] == ["turn.3", "turn.4", "summary"]
    assert sandbox.speakers() == ["one", "two", "one", "one", "two", "two"]
    assert sandbox.calls()[3]["prompt"] == sandbox.calls()[2]["prompt"]
    assert "Third." in sandbox.report() and "Half a thought" not in sandbox.report()


def test_a_closed_terminal_leaves_the_run_resumable(sandbox):
    sandbox.agent("two", sandbox.hang, "Second.")
    leader, follower = pty.openpty()
    terminal = os.ttyname(follower)
    process = sandbox.spawn(
        *("-s", "Adopt?", "-t", "2", "--terminal"),
        **dict.fromkeys(["stdin", "stdout", "stderr"], follower),
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(terminal, os.O_RDWR)),  # makes it the controlling terminal
    )
    os.close(follower)
    wait_until(lambda: len(sandbox.calls()) == 2)
    os.close(leader)
    assert process.wait() == 130
    assert not alive(sandbox.calls()[1]["pid"])
    sandbox.run("resume", "last")
    assert len(sandbox.calls("one")) == 1


def test_a_closed_pipe_stops_the_run_and_keeps_its_turns(sandbox):
    sandbox.agent("two", sandbox.hang)
    sandbox.program = REBUT  # Python flushes once more as it ends
    process = sandbox.spawn("-s", "Adopt?", "-t", "20")
    wait_until(lambda: len(sandbox.calls()) == 2)
    process.stdout.close()
    sandbox.release()
    assert process.wait() == 130 and "Traceback" not in process.stderr.read()
    assert sandbox.record()["turns"][0]["text"] == "one says point 1."


def test_a_failed_judge_can_be_replaced(sandbox):
    sandbox.agent("judge", {"exit": 1, "stderr": "quota is gone"})
    sandbox.agent("spare", "The verdict.")
    failed = sandbox.run("-s", "Adopt?", "-t", "2", "--summary-agent", "judge", code=1)
    assert "'judge'" in failed.stderr and "quota is gone" in failed.stderr and "rebut resume" in failed.stdout
    assert "Did you mean 'judge'" in sandbox.run("resume", "last", "--replace", "jugde=spare", code=2).stderr
    sandbox.run("resume", sandbox.record()["id"][:6], "--replace", "judge=spare")
    sandbox.run("resume", "last")
    assert sandbox.speakers() == ["one", "two", "judge", "spare"]
    assert sandbox.record()["turns"][-1]["agent"] == "spare"
    assert "The verdict." in sandbox.report() and "quota" not in sandbox.report()


def test_two_processes_share_a_store_but_not_a_run(sandbox):
    sandbox.agent("slow", sandbox.hang)
    first = sandbox.spawn("slow-two", "The slow one", "-t", "1")
    wait_until(sandbox.calls)
    assert "already running" in sandbox.run("resume", "last", code=2).stderr
    sandbox.run("-s", "The quick one", "-t", "1")
    listed = json.loads(sandbox.run("history", "--json").stdout)
    assert [(run["subject"], run["status"]) for run in listed] == [
        ("The quick one", "complete"),
        ("The slow one", "running"),
    ]
    sandbox.release()
    assert first.wait() == 0 and len(sandbox.calls("slow")) == 1


def test_a_deadline_ends_the_agents_tree_and_a_fallback_speaks(sandbox):
    sandbox.agent("one", {**sandbox.hang, "child": True}, timeout=1.5, fallback=["two"])
    events = sandbox.events("-s", "Adopt?", "-t", "1", "--no-summary")
    assert "timed out" in of_type(events, "turn_retried")[0]["error"]
    assert not alive(sandbox.calls()[0]["pid"]) and not alive(sandbox.calls()[0]["child"])
    (turn,) = sandbox.record()["turns"]
    assert (turn["seat"], turn["agent"], turn["text"]) == ("a", "two", "two says point 1.")


def test_the_budget_stops_a_call_before_it_is_made_and_counts_across_resumes(sandbox):
    # About $0.80 is held for a typical reply, and these replies cost as much.
    for name in ("one", "two"):
        sandbox.agent(name, "word" * 800, price={"input": 0, "output": 1000})
    assert "$2" in sandbox.run("-s", "Adopt?", "--max-cost", "2", code=3).stderr
    assert len(sandbox.calls()) == 2 and "partial" in sandbox.report()
    sandbox.run("resume", "last", code=3)
    sandbox.run("resume", "last", "--max-cost", "2.5", code=3)
    assert len(sandbox.calls()) == 3
    sandbox.run("resume", "last", "--max-cost", "10")
    assert len(sandbox.calls()) == 5


def test_resuming_a_complete_run_changes_nothing(sandbox):
    sandbox.run("-s", "Adopt?", "-t", "1")
    (report,) = (sandbox.folder / ".rebut").glob("*.md")
    report.write_text(edited := report.read_text() + "My own notes.")
    before = sandbox.record()
    sandbox.run("resume", "last", "--replace", "one=two")
    assert (sandbox.report(), sandbox.record()) == (edited, before)


def test_a_seat_that_will_not_speak_again_need_not_exist(sandbox):
    program = sandbox.write("agree", "#!/bin/sh\necho 'AGREEMENT: full'")
    program.chmod(0o755)
    sandbox.configure("one", command=["./agree"])
    sandbox.agent("judge", {"exit": 1}, "Settled.")
    sandbox.run("one-one", "Adopt it?", "--summary-agent", "judge", code=1)
    program.unlink()
    sandbox.run("resume", "last")


def test_an_interrupted_call_counts_against_the_budget(sandbox):
    sandbox.agent("one", sandbox.hang, price={"input": 1000, "output": 0})
    process = sandbox.spawn("-s", "Adopt?", "-t", "1", "--max-cost", "0.6")
    wait_until(sandbox.calls)
    process.terminate()
    process.wait()
    assert sandbox.record()["usage"]["cost_usd"] is None
    assert "--max-cost" in sandbox.run("resume", "last", code=3).stdout


def test_a_folder_whose_name_is_not_unicode_works(sandbox):
    sandbox.folder = sandbox.folder / os.fsdecode(b"caf\xe9")
    sandbox.folder.mkdir()
    sandbox.events("-s", "Adopt?", "-t", "1", "--role-a", os.fsdecode(b"caf\xe9"))
    assert sandbox.record()["status"] == "complete"


def test_a_turn_has_the_same_fields_in_events_and_in_the_record(sandbox):
    sandbox.agent("two", {"exit": 1}, "Back.")
    sandbox.run("-s", "Adopt?", "-t", "2", "--no-summary", code=1)
    events = sandbox.events("resume", "last")
    first, second = sandbox.record()["turns"]
    assert events[0]["finished"] == [first]
    assert of_type(events, "turn_finished") == [
        second | {"v": 1, "run": events[0]["run"], "type": "turn_finished"}
    ]


def test_a_report_follows_a_folder_that_was_moved(sandbox):
    sandbox.agent("two", {"exit": 1})
    sandbox.run("one-two", "Adopt?", "-t", "2", "--no-summary", code=1)
    old, sandbox.folder = sandbox.folder, sandbox.folder.rename(sandbox.folder.with_name("halfway"))
    sandbox.agent("three", {"exit": 1})
    sandbox.run("resume", "last", "--replace", "two=three", "--replace", "one=one", code=1)
    halfway, sandbox.folder = sandbox.folder, sandbox.folder.rename(sandbox.folder.with_name("moved"))
    sandbox.run("resume", "last", "--replace", "three=one")
    assert not halfway.exists()
    assert not old.exists() and "one says point 2." in sandbox.report()


def test_last_is_the_newest_run_of_this_folder_or_else_of_all(sandbox):
    root, names = sandbox.folder, ("deal/notes", "dealer", os.fsdecode(b"caf\xe9"), "other")
    for number, name in enumerate((*names, "empty")):
        sandbox.folder = root / name
        sandbox.folder.mkdir(parents=True)
        if name in names:
            sandbox.run("ask", f"Case {number}", "--agents", "one", "--no-summary")
    for name, number in {"deal": 0, names[2]: 2, "empty": 3, "/": 3}.items():
        sandbox.folder = root / name
        assert sandbox.record("last")["subject"] == f"Case {number}"
    sandbox.folder = root / "deal"
    assert "Case 0" in sandbox.run("forget", "last", "--yes").stdout
