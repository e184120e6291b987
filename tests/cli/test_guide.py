import shlex

from tests.support.stress import seat_stress


def test_new_asks_again_after_a_bad_answer_and_shows_the_command(sandbox):
    sandbox.write("my plan.md", "A plan.")
    answers = ["", "Is it 'safe'?", "two nobody", "two one", "21", "1", "'my plan.md'", ""]
    output = sandbox.run("new", stdin="\n".join(answers) + "\n").stdout
    assert "Unknown agent 'nobody'" in output and "1 to 20" in output
    (shown,) = (line for line in output.splitlines() if line.startswith("  rebut run"))
    sandbox.run(*shlex.split(shown)[1:])
    assert (
        sandbox.calls()[0]["prompt"] == sandbox.calls()[2]["prompt"]
        and sandbox.speakers() == ["two", "one"] * 2
    )
    sandbox.run("new", stdin="ask\n", code=2)


def test_new_builds_a_vote(sandbox):
    sandbox.agent("one", "ANSWER: B")
    answers = ["vote", "A or B?", "one", "one one", "11", "1", "", "n"]
    output = sandbox.run("new", stdin="\n".join(answers) + "\n").stdout
    assert "from 2 to 8 agents" in output and "cannot have 11 rounds" in output
    (shown,) = (line for line in output.splitlines() if line.startswith("  rebut vote"))
    assert "Answer: B" in sandbox.run(*shlex.split(shown)[1:]).stdout
    assert sandbox.speakers() == ["one", "one"]


def test_new_keeps_the_fallbacks_of_a_stress_test_and_takes_any_subject_and_path(sandbox):
    seat_stress(sandbox)
    sandbox.agent("down", {"exit": 1})
    sandbox.defaults(bull=["down", "bull"], market=[], summary_agent="market")
    sandbox.write("it's.md", "A plan.")
    output = sandbox.run("new", stdin="stress\n--force\n\nit's.md memo.txt\ny\n").stdout
    assert "[down bear market]" in output
    record = sandbox.record()
    assert (record["subject"], record["turns"][0]["agent"]) == ("--force", "bull")
    assert [source["name"] for source in record["sources"]] == ["it's.md", "memo.txt"]


def test_new_takes_its_own_default_when_a_name_has_a_space(sandbox):
    sandbox.agent("My Agent")
    sandbox.defaults(agent_a="My Agent", agent_b="My Agent")
    sandbox.run("new", stdin="\nAdopt?\n\n1\n\ny\n")
    assert set(sandbox.speakers()) == {"My Agent"}
