import json
import re

import pytest

import rebut
from rebut.protocols.vote.rounds import ballot_task
from tests.support.tables import SEAT

VOTE = ("vote", "How many?", "--agents", "x", "y", "z")


def seat(sandbox, **answers):
    for name, given in answers.items():
        steps = (f"Reason {name}{{n}}.\nANSWER: {each}" if isinstance(each, str) else each for each in given)
        sandbox.agent(name, *steps)


def test_a_blind_round_then_one_against_unnamed_peers(sandbox):
    seat(sandbox, x=["1,000", "$1000.00"], y=["7", "1000"], z=["7.0", "7"])
    output = sandbox.run(*VOTE).stdout
    record = sandbox.record()
    result = record["result"]
    assert (result["answer"], result["first_round_vote"]) == ("1000", "7")
    assert (result["scores"], result["confidence"]) == ({"1000": 45, "7": 37.5}, 0.5)
    assert [turn["key"] for turn in record["turns"]] == [f"round.{n}/{s}" for n in (1, 2) for s in "abc"]
    for shown in (output, sandbox.report()):
        assert "Plain first-round vote: 7 (2), 1000 (1)" in shown
        assert "Seat B (y) changed from 7 to 1000 in round 2." in shown
        assert "Vote share: 50%" in shown
    assert list((sandbox.folder / ".rebut").glob("*.vote.md"))
    blind, again = (call["prompt"] for call in sandbox.calls("x"))
    assert "Reason" not in blind
    labels = dict(map(reversed, re.findall(r"<answer-\w+ (.*)>\nReason (\w+)", again)))
    assert labels.pop("x1") == "round 1, your own reply"
    assert (set(labels), set(labels.values())) == ({"y1", "z1"}, {"round 1, peer 1", "round 1, peer 2"})


async def test_peers_are_shuffled_and_each_prompt_extends_the_last(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    prompts = {str(number): [] for number in range(8)}

    def speaker(name):
        async def speak(prompt):
            prompts[name].append(prompt)
            return f"ANSWER: {name}"

        return speak

    await rebut.vote(
        "Pick.", agents=list(prompts), rounds=3, speakers={name: speaker(name) for name in prompts}
    )
    orders = [re.findall(r"peer \d>\nANSWER: (\d)", own[1]) for own in prompts.values()]
    assert {len(order) for order in orders} == {7} and any(order != sorted(order) for order in orders)
    assert all(own[2].startswith(own[1].rpartition("</answer")[0]) for own in prompts.values())


def test_an_unreadable_reply_abstains_and_a_lost_seat_stays_out(sandbox):
    seat(sandbox, x=[{"say": "Hard to tell."}, "(B)"], y=["b", "b"], z=[{"exit": 1}])
    output = sandbox.run(*VOTE, code=3).stdout
    assert sandbox.record()["result"]["scores"] == {"B": 40}
    assert "Seat A (x) abstained in round 1." in output
    assert len(sandbox.calls("z")) == 1


def test_no_readable_reply_gives_no_answer(sandbox):
    assert "No answer" in sandbox.run("vote", "How many?", "--agents", "one", "two", "--rounds", "1").stdout
    assert sandbox.record()["result"]["answer"] is None


def test_a_failed_round_keeps_the_first_and_resumes(sandbox):
    seat(sandbox, x=["1", "1"], y=["2", {"exit": 1}, "1"])
    assert "a tie" in sandbox.run("vote", "How many?", "--agents", "x", "y", code=1).stdout
    sandbox.run("resume", "last")
    assert sandbox.record()["result"]["scores"] == {"1": 45, "2": 7.5}
    assert (len(sandbox.calls("x")), len(sandbox.calls("y"))) == (2, 3)


def test_a_track_record_decides_for_its_own_panel_only(sandbox):
    seat(sandbox, x=["A"], y=["B"], z=["B"])
    sandbox.write(
        "t.json", json.dumps({"weights": {"z": 0.5, "y": 0.5, "x": 2}, "nobody": 1, "questions": 300})
    )
    output = sandbox.run("vote", "Which?", "--track-record", "t.json").stdout
    result = sandbox.record()["result"]
    assert (result["answer"], result["first_round_vote"], result["free_mad"]) == ("A", "B", "B")
    assert result["confidence"] == pytest.approx(0.5761, abs=1e-4)  # e² ÷ (e² + e + e)
    assert "58%, calibrated" in output and len(sandbox.calls()) == 3
    refusal = sandbox.run("vote", "Which?", "--agents", "x", "y", "--track-record", "t.json", code=2)
    assert "that panel only" in refusal.stderr
    assert "weighed by" in sandbox.run("resume", "last", "--replace", "x=one", code=2).stderr
    sandbox.write(
        "t.json",
        json.dumps({"weights": {"x": 1, "y": 1}, "nobody": 1, "questions": 9, "models": {"x": "old"}}),
    )
    assert "when 'x' was old" in sandbox.run("vote", "Which?", "--track-record", "t.json", code=2).stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"agents": ["one"]}, "from 2 to 8"),
        ({"rounds": 0}, "0 rounds"),
        ({"track_record": "none.json"}, "Cannot read the track record"),
        ({"track_record": "notes.txt"}, "not a track record"),
        ({"track_record": "list.json"}, "not a track record"),
    ],
)
async def test_bad_options_call_no_model(sandbox, monkeypatch, options, cause):
    sandbox.write("list.json", "[]")
    monkeypatch.chdir(sandbox.write("notes.txt", "Notes").parent)
    with pytest.raises(rebut.UsageError, match=cause):
        await rebut.vote("How many?", **options)
    assert not sandbox.calls()


def test_a_letter_is_asked_for_only_when_there_are_choices():
    for name in ("blind", "again", "judge"):
        for question, lettered in ("How many?", False), ("Which? (A) red (B) blue", True):
            assert ("letter" in ballot_task(name, SEAT, question)(documents=False, terse=False)) == lettered
