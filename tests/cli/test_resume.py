import json
import os
import pty
import signal

import pytest

from tests.support.desk import alive, of_type, wait_until


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_stopped_run_resumes_from_its_stored_plan_and_repeats_nothing(desk, name):
    desk.agent("one", "First.", {**desk.hang, "child": name != "SIGKILL"}, "Third.")
    plan = desk.write("plan.md", "The plan as it was.")
    process = desk.spawn("-s", "Adopt?", "--files", "plan.md", "--json")
    wait_until(lambda: len(desk.calls()) == 3)
    process.send_signal(getattr(signal, name))
    output = process.communicate()[0]
    if name != "SIGKILL":
        assert process.returncode == 130
        assert json.loads(output.splitlines()[-1])["status"] == "interrupted"
        assert not alive(desk.calls()[2]["pid"]) and not alive(desk.calls()[2]["child"])
    assert desk.record()["status"] == "interrupted"

    plan.unlink()
    (desk.home / "config.toml").write_text("broken [")
    events = desk.events("resume", "last")
    assert [event["key"] for event in of_type(events, "turn_finished")] == ["turn.3", "turn.4", "summary"]
    assert desk.speakers() == ["one", "two", "one", "one", "two", "two"]
    assert desk.calls()[3]["prompt"] == desk.calls()[2]["prompt"]
    assert "Third." in desk.report() and "Half a thought" not in desk.report()


def test_a_closed_terminal_leaves_the_run_resumable(desk):
    desk.agent("two", desk.hang, "Second.")
    leader, follower = pty.openpty()
    terminal = os.ttyname(follower)
    process = desk.spawn(
        *("-s", "Adopt?", "-t", "2", "--terminal"),
        **dict.fromkeys(["stdin", "stdout", "stderr"], follower),
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(terminal, os.O_RDWR)),  # makes it the controlling terminal
    )
    os.close(follower)
    wait_until(lambda: len(desk.calls()) == 2)
    os.close(leader)
    assert process.wait() == 130
    assert not alive(desk.calls()[1]["pid"])
    desk.run("resume", "last")
    assert len(desk.calls("one")) == 1


def test_a_closed_pipe_stops_the_run_and_keeps_its_turns(desk):
    desk.agent("two", desk.hang)
    process = desk.spawn("-s", "Adopt?", "-t", "20")
    wait_until(lambda: len(desk.calls()) == 2)
    process.stdout.close()
    desk.release()
    assert process.wait() == 130 and "Traceback" not in process.stderr.read()
    assert desk.record()["turns"][0]["text"] == "one says point 1."


def test_a_failed_judge_can_be_replaced(desk):
    desk.agent("judge", {"exit": 1, "stderr": "quota is gone"})
    desk.agent("spare", "The verdict.")
    failed = desk.run("-s", "Adopt?", "-t", "2", "--summary-agent", "judge", code=1)
    assert "'judge'" in failed.stderr and "quota is gone" in failed.stderr and "rebut resume" in failed.stdout
    assert "Did you mean 'judge'" in desk.run("resume", "last", "--replace", "jugde=spare", code=2).stderr
    desk.run("resume", desk.record()["id"][:6], "--replace", "judge=spare")
    desk.run("resume", "last")
    assert desk.speakers() == ["one", "two", "judge", "spare"]
    assert desk.record()["turns"][-1]["agent"] == "spare"
    assert "The verdict." in desk.report() and "quota" not in desk.report()


def test_two_processes_share_a_store_but_not_a_run(desk):
    desk.agent("slow", desk.hang)
    first = desk.spawn("slow-two", "The slow one", "-t", "1")
    wait_until(desk.calls)
    assert "already running" in desk.run("resume", "last", code=2).stderr
    desk.run("-s", "The quick one", "-t", "1")
    listed = json.loads(desk.run("history", "--json").stdout)
    assert [(run["subject"], run["status"]) for run in listed] == [
        ("The quick one", "complete"),
        ("The slow one", "running"),
    ]
    desk.release()
    assert first.wait() == 0 and len(desk.calls("slow")) == 1


def test_a_deadline_ends_the_agents_tree_and_a_fallback_speaks(desk):
    desk.agent("one", {**desk.hang, "child": True}, timeout=1.5, fallback=["two"])
    events = desk.events("-s", "Adopt?", "-t", "1", "--no-summary")
    assert "timed out" in of_type(events, "turn_retried")[0]["error"]
    assert not alive(desk.calls()[0]["pid"]) and not alive(desk.calls()[0]["child"])
    (turn,) = desk.record()["turns"]
    assert (turn["seat"], turn["agent"], turn["text"]) == ("a", "two", "two says point 1.")


def test_the_budget_stops_a_call_before_it_is_made_and_counts_across_resumes(desk):
    # About $0.80 is held for a typical reply, and these replies cost as much.
    for name in ("one", "two"):
        desk.agent(name, "word" * 800, price={"input": 0, "output": 1000})
    assert "$2" in desk.run("-s", "Adopt?", "--max-cost", "2", code=3).stderr
    assert len(desk.calls()) == 2 and "partial" in desk.report()
    desk.run("resume", "last", code=3)
    desk.run("resume", "last", "--max-cost", "2.5", code=3)
    assert len(desk.calls()) == 3
    desk.run("resume", "last", "--max-cost", "10")
    assert len(desk.calls()) == 5


def test_resuming_a_complete_run_changes_nothing(desk):
    desk.run("-s", "Adopt?", "-t", "1")
    (report,) = (desk.folder / ".rebut").glob("*.md")
    report.write_text(edited := report.read_text() + "My own notes.")
    before = desk.record()
    desk.run("resume", "last", "--replace", "one=two")
    assert (desk.report(), desk.record()) == (edited, before)


def test_a_seat_that_will_not_speak_again_need_not_exist(desk):
    program = desk.write("agree", "#!/bin/sh\necho 'AGREEMENT: full'")
    program.chmod(0o755)
    desk.configure("one", command=["./agree"])
    desk.agent("judge", {"exit": 1}, "Settled.")
    desk.run("one-one", "Adopt it?", "--summary-agent", "judge", code=1)
    program.unlink()
    desk.run("resume", "last")


def test_an_interrupted_call_counts_against_the_budget(desk):
    desk.agent("one", desk.hang, price={"input": 1000, "output": 0})
    process = desk.spawn("-s", "Adopt?", "-t", "1", "--max-cost", "0.6")
    wait_until(desk.calls)
    process.terminate()
    process.wait()
    assert desk.record()["usage"]["cost_usd"] is None
    assert "--max-cost" in desk.run("resume", "last", code=3).stdout


def test_a_folder_whose_name_is_not_unicode_works(desk):
    desk.folder = desk.folder / os.fsdecode(b"caf\xe9")
    desk.folder.mkdir()
    desk.events("-s", "Adopt?", "-t", "1", "--role-a", os.fsdecode(b"caf\xe9"))
    assert desk.record()["status"] == "complete"


def test_a_turn_has_the_same_fields_in_events_and_in_the_record(desk):
    desk.agent("two", {"exit": 1}, "Back.")
    desk.run("-s", "Adopt?", "-t", "2", "--no-summary", code=1)
    events = desk.events("resume", "last")
    first, second = desk.record()["turns"]
    assert events[0]["finished"] == [first]
    assert of_type(events, "turn_finished") == [
        second | {"v": 1, "run": events[0]["run"], "type": "turn_finished"}
    ]


def test_a_report_follows_a_folder_that_was_moved(desk):
    desk.agent("two", {"exit": 1})
    desk.run("one-two", "Adopt?", "-t", "2", "--no-summary", code=1)
    old, desk.folder = desk.folder, desk.folder.rename(desk.folder.with_name("halfway"))
    desk.agent("three", {"exit": 1})
    desk.run("resume", "last", "--replace", "two=three", "--replace", "one=one", code=1)
    halfway, desk.folder = desk.folder, desk.folder.rename(desk.folder.with_name("moved"))
    desk.run("resume", "last", "--replace", "three=one")
    assert not halfway.exists()
    assert not old.exists() and "one says point 2." in desk.report()
