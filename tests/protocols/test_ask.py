import pytest

from tests.support.desk import of_type, wait_until


def test_eight_agents_answer_at_once_and_blind(desk):
    names = [f"agent{number}" for number in range(8)]
    for name in names:
        desk.agent(name, {**desk.hang, "say": f"Answer of {name}."})
    desk.agent("judge", "The comparison.")
    process = desk.spawn("ask", "Which queue?", "--agents", *names, "--summary-agent", "judge")
    wait_until(lambda: len(desk.calls()) == 8)  # none can finish before all have started
    desk.release()
    output = process.communicate()[0]
    assert process.returncode == 0
    *answers, summary = desk.calls()
    assert not any("Answer of" in call["prompt"] for call in answers)
    assert all(
        f"Answer of {name}." in summary["prompt"] and f"· {name}\n  Answer of {name}.\n" in output
        for name in names
    )
    record = desk.record()
    assert [turn["agent"] for turn in record["turns"]] == [*names, "judge"]
    assert record["result"]["summary"] == "The comparison."
    assert next((desk.folder / ".rebut").glob("*.md")).name.endswith("-which-queue.ask.md")


@pytest.mark.parametrize(
    ("defaults", "speakers"),
    [
        ({}, ["one", "two", "two"]),
        ({"ask_agents": ["three"], "summary_agent": "one"}, ["three", "one"]),
        ({"summary_agent": "one", "ask_summary_agent": "three"}, ["one", "two", "three"]),
    ],
)
def test_defaults(desk, defaults, speakers):
    desk.agent("three")
    desk.defaults(**defaults)
    events = desk.events("ask", "Which queue?", "--turns", "9")
    assert [event["agent"] for event in of_type(events, "turn_started")] == speakers
    assert any("--turns" in event["message"] for event in of_type(events, "notice"))


def test_a_subject_after_the_agents_is_not_taken_for_one(desk):
    desk.run("ask", "--agents", "one", "two", "Which queue?")
    assert desk.record()["subject"] == "Which queue?"


def test_a_lost_agent_gives_a_partial_result_and_stays_lost(desk):
    desk.agent("one", {"say": "Half an answer", "exit": 1, "stderr": "out of memory"}, "Back again.")
    desk.run("ask", "Which queue?", code=3)
    assert "A (one)" in desk.calls()[-1]["prompt"] and "Half an answer" not in desk.calls()[-1]["prompt"]
    assert "out of memory" in desk.report()
    desk.run("resume", "last", code=3)
    record = desk.record()
    assert (record["status"], [turn["key"] for turn in record["turns"]]) == (
        "partial",
        ["answer.2", "summary"],
    )
    assert len(desk.calls()) == 3


def test_a_loss_that_no_later_turn_built_on_is_retried(desk):
    desk.agent("one", {"exit": 1}, "Back again.")
    desk.agent("judge", {"exit": 1}, "The comparison.")
    desk.run("ask", "Which queue?", "--summary-agent", "judge", code=1)
    desk.run("resume", "last")
    assert [turn["text"] for turn in desk.record()["turns"]] == [
        "Back again.",
        "two says point 1.",
        "The comparison.",
    ]


def test_losing_every_agent_fails_without_a_summary(desk):
    desk.agent("one", {"exit": 1})
    assert (
        "'one'"
        in desk.run("ask", "Which queue?", "--agents", "one", "one", "--summary-agent", "two", code=1).stderr
    )
    assert desk.calls("two") == []


def test_a_survivor_sums_up_when_the_summary_agent_is_the_one_lost(desk):
    desk.agent("two", {"exit": 1})
    desk.run("ask", "Which queue?", code=3)
    assert desk.record()["result"]["summary"] == "one says point 2." and len(desk.calls("two")) == 1
