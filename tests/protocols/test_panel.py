import json

import pytest

from tests.support.sandbox import wait_until
from tests.support.search import SearchServer, article


def call(tool, **arguments):
    return json.dumps({"tool": tool, "arguments": arguments})


def member(sandbox, name, *steps, pattern="oneshot", more=""):
    """Each member gets a scripted agent of the same name."""
    sandbox.agent(name, *steps)
    front = f"name: {name}\npattern: {pattern}\ncall:\n  model:\n    name: {name}\n{more}"
    sandbox.write(f"agents/{name}/AGENT.md", f"---\n{front}\n---\nInstructions of {name}.")


def debate(sandbox, name, agents, judge, rounds=1):
    front = f"name: {name}\npattern: debate\nagents: [{', '.join(agents)}]\njudge: {judge}\nrounds: {rounds}"
    sandbox.write(f"agents/{name}/AGENT.md", f"---\n{front}\n---\n")


def plain_panel(sandbox, *names, rounds=1):
    for name in (*names, "judge"):
        member(sandbox, name)
    debate(sandbox, "main", names, "judge", rounds)


def tooled(sandbox, tools, *steps, more=""):
    plain_panel(sandbox, "pro", "con")
    sandbox.write(
        "skills/kit/SKILL.md",
        f"---\nname: kit\ndescription: A kit.\ntools: [{tools}]\n---\nHow to use the kit.",
    )
    member(
        sandbox, "pro", call("read_skill", name="kit"), *steps, pattern="react", more=f"  uses: [kit]\n{more}"
    )


def test_round_one_is_blind_and_at_once_and_later_rounds_see_all(sandbox):
    plain_panel(sandbox, "pro", "con", "mid", rounds=2)
    sandbox.agent("pro", {**sandbox.hang, "say": "pro says point {n}."})
    sandbox.agent("judge", call("finish", key="done", value="Go ahead.\nWith care."))
    process = sandbox.spawn("panel", "Adopt it?")
    wait_until(lambda: len(sandbox.calls()) == 3)
    sandbox.release()
    output = process.communicate()[0]
    assert process.returncode == 0 and "  Go ahead.\n  With care.\n" in output and '"tool"' not in output
    calls = [each["prompt"] for each in sandbox.calls()]
    assert not any("says point" in prompt for prompt in calls[:3])
    assert all(prompt.count("says point 1") == 3 and "says point 2" not in prompt for prompt in calls[3:6])
    assert (
        calls[6].count("says point") == 6 and "Adopt it?" in calls[6] and "Instructions of judge." in calls[6]
    )
    record = sandbox.record()
    assert [turn["key"] for turn in record["turns"]][2:4] == ["round.1/mid", "round.2/pro"]
    assert record["result"] == {"verdict": "Go ahead.\nWith care."} and "With care." in sandbox.report()


def test_a_debate_can_be_a_member_and_the_judge(sandbox):
    for name in ("pro", "con", "mid", "chair", "judge"):
        member(sandbox, name)
    debate(sandbox, "inner", ["pro", "con"], "chair")
    debate(sandbox, "bench", ["pro", "con"], "judge")
    debate(sandbox, "main", ["inner", "mid"], "bench")
    sandbox.run("panel", "Adopt it?")
    assert [turn["key"] for turn in sandbox.record()["turns"]] == [
        *(
            "round.1/inner/round.1/pro",
            "round.1/inner/round.1/con",
            "round.1/inner/judge/chair",
            "round.1/mid",
        ),
        *("judge/bench/round.1/pro", "judge/bench/round.1/con", "judge/bench/judge/judge"),
    ]
    assert all(
        words in sandbox.calls("judge")[0]["prompt"] for words in ("chair says point 1", "pro says point 2")
    )


@pytest.mark.parametrize(("name", "pattern"), [("prepare", "react"), ("prepare/notes", "oneshot")])
def test_an_entry_called_prepare_is_among_the_turns(sandbox, name, pattern):
    sandbox.agent("one", "Go ahead.")
    sandbox.write(f"agents/{name}/AGENT.md", f"---\npattern: {pattern}\n---\nDecide.")
    sandbox.run("panel", "Adopt it?", "--model", "one")
    record = sandbox.record()
    assert ([turn["text"] for turn in record["turns"]], record["preparation"]) == (["Go ahead."], [])


def test_a_lost_debater_is_named_to_the_judge(sandbox):
    plain_panel(sandbox, "pro", "con", "mid", rounds=2)
    sandbox.agent("mid", {"exit": 1}, "Back.")
    sandbox.run("panel", "Adopt it?", code=3)
    assert len(sandbox.calls("mid")) == 1 and "say so: mid" in sandbox.calls("judge")[0]["prompt"]


def test_with_one_debater_left_it_fails_and_resumes_without_the_files(sandbox):
    plain_panel(sandbox, "pro", "con")
    sandbox.agent("con", {"exit": 1}, "Back.")
    sandbox.run("panel", "Adopt it?", code=1)
    (sandbox.folder / "agents").rename(sandbox.folder / "gone")
    sandbox.run("resume", "last")
    assert sorted(sandbox.speakers()) == ["con", "con", "judge", "pro"]


def test_a_search_is_checked_against_shown_to_its_reader_alone_and_not_repeated(sandbox, monkeypatch):
    plain_panel(sandbox, "pro", "con")
    answer = call("finish", key="done", value='Orders doubled [S1.1: "Orders doubled in the spring"].')
    member(
        sandbox,
        "pro",
        call("search-web", query="acme orders"),
        {"exit": 1},
        answer,
        pattern="react",
        more="  uses: [search-web]",
    )
    with SearchServer() as server:
        server.add(
            "/news", article("News", "Orders doubled in the spring. The zebra depot opened in May. " * 5)
        )
        monkeypatch.setenv("SEARXNG_URL", server.url)
        sandbox.run("panel", "Adopt it?", "--allow-private", code=1)
        sandbox.run("resume", "last")
    assert server.queries == ["acme orders"]
    assert [each["agent"] for each in sandbox.calls() if "zebra" in each["prompt"]] == ["pro", "pro"]
    assert sandbox.record()["turns"][1]["citations"][0]["status"] == "verified"


def test_a_skill_unlocks_its_tools_and_state_is_read_afresh(sandbox):
    read, get = call("tama_files_read", path="a/n.txt"), call("tama_mem_get", key="k")
    tooled(
        sandbox,
        "tama_files_read, tama_files_write, tama_mem_get, tama_mem_append",
        read + get,
        call("tama_files_write", path="a/n.txt", content="first" + "draft")
        + call("tama_mem_append", key="k", item={"n": 7}),
        read + get,
        "Done.",
    )
    sandbox.run("panel", "Adopt it?")
    first, *_, last = (each["prompt"] for each in sandbox.calls("pro"))
    assert "A kit." in first and "How to use" not in first and "tama_files_read" not in first
    assert "How to use the kit." in last and "line 1\nfirstdraft" in last and '[{"n": 7}]' in last


def test_files_stay_in_the_workspace_and_the_shell_sees_no_key(sandbox, monkeypatch):
    monkeypatch.setenv("LAB_PHRASE", "swordfish")
    secret = sandbox.write("secret.txt", "canary")
    link = f"command -p ln -s {sandbox.folder} out; echo phrase=${{LAB_PHRASE}}."
    paths = ["../../../secret.txt", str(secret), "out/secret.txt"]
    tooled(
        sandbox,
        "tama_bash, tama_files_read, tama_files_write",
        call("tama_bash", command=link),
        "".join(
            call("tama_files_read", path=path) + call("tama_files_write", path=path, content="x")
            for path in paths
        ),
        "Done.",
    )
    assert "may run shell commands" in sandbox.run("panel", "Adopt it?", "--allow-shell").stdout
    last = sandbox.calls("pro")[-1]["prompt"]
    assert last.count("is outside the workspace") == 6 and "phrase=." in last
    assert "canary" not in last and secret.read_text() == "canary"


@pytest.mark.parametrize(
    ("flags", "methods"),
    [([], []), (["--allow-private"], ["GET"]), (["--allow-private", "--allow-post"], ["GET", "POST"])],
)
def test_http_and_the_shell_need_their_flags_and_variables_are_not_expanded(
    sandbox, monkeypatch, flags, methods
):
    monkeypatch.setenv("LAB_PHRASE", "swordfish")
    with SearchServer() as server:
        url = server.serve("/page", "Plain words.", headers={"Content-Type": "text/plain"})
        tooled(
            sandbox,
            "tama_http_get, tama_http_post, tama_bash",
            call("tama_http_get", url=url, headers=[{"X-Key": "${LAB_PHRASE}"}]),
            call("tama_http_post", url=url, body="${LAB_PHRASE}")
            + call("tama_bash", command=f"echo > {sandbox.folder}/ran"),
            "Done.",
        )
        sandbox.run("panel", "Adopt it?", *flags)
    assert [request.method for request in server.requests] == methods
    assert all(
        "${LAB_PHRASE}" in str(request) and "swordfish" not in str(request) for request in server.requests
    )
    assert not (sandbox.folder / "ran").exists()


def test_max_iter_ends_a_member_that_never_answers_and_it_can_be_replaced(sandbox):
    tooled(sandbox, "tama_mem_get", call("tama_mem_get", key="k"), more="max_iter: 3")
    assert "max_iter" in sandbox.run("panel", "Adopt it?", code=1).stderr
    assert len(sandbox.calls("pro")) == 4  # the last is a repair request
    sandbox.run("resume", "last", "--replace", "pro=one")
    assert "one says point 1." in sandbox.calls("judge")[0]["prompt"]


def test_example_json_is_no_call_and_prose_before_a_finish_is_kept(sandbox):
    position = 'A request looks like {"name": "get_weather", "arguments": {}} and that is fine.'
    tooled(sandbox, "tama_mem_get", position)
    sandbox.agent("judge", 'Adopt it, with a staged roll-out.\nfinish("done", "See above.")')
    sandbox.run("panel", "Adopt it?")
    assert position in sandbox.calls("judge")[0]["prompt"]
    assert sandbox.record()["result"]["verdict"].startswith("Adopt it, with a staged roll-out.")


def test_a_key_in_an_agent_file_is_neither_sent_nor_stored(sandbox, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "lab-4471-abcdef")
    sandbox.write("agents/solo/AGENT.md", "---\npattern: oneshot\n---\nYour key is lab-4471-abcdef.")
    sandbox.run("panel", "Adopt it?", "--agent", "solo")
    assert "Your key is [redacted]." in sandbox.calls()[0]["prompt"]
    assert b"lab-4471" not in (sandbox.home / "runs.db").read_bytes()


def test_a_member_lost_in_a_nested_debate_sits_out_its_later_sittings(sandbox):
    for name in ("pro", "con", "mid", "chair", "guest", "judge"):
        member(sandbox, name)
    sandbox.agent("mid", {"exit": 1}, "Back.")
    debate(sandbox, "inner", ["pro", "con", "mid"], "chair")
    debate(sandbox, "main", ["inner", "guest"], "judge", rounds=2)
    sandbox.run("panel", "Adopt it?", code=3)
    assert (len(sandbox.calls("mid")), len(sandbox.calls("pro"))) == (1, 2)
    assert all("say so: mid" in each["prompt"] for each in sandbox.calls("chair") + sandbox.calls("judge"))


def test_a_command_with_binary_output_still_gives_its_status(sandbox):
    tooled(
        sandbox, "tama_bash", call("tama_bash", command=r"printf 'a\0b\0'; echo oops >&2; exit 3"), "Done."
    )
    sandbox.run("panel", "Adopt it?", "--allow-shell")
    assert "Exit status 3. oops" in sandbox.calls("pro")[-1]["prompt"]


def test_a_nested_debate_that_was_lost_whole_stays_lost_on_resume(sandbox):
    for name in ("pro", "con", "mid", "chair", "left", "right", "judge"):
        member(sandbox, name, *[{"exit": 1}, "Back."] * (name in ("pro", "con", "judge")))
    debate(sandbox, "inner", ["pro", "con", "mid"], "chair")
    debate(sandbox, "main", ["inner", "left", "right"], "judge", rounds=2)
    sandbox.run("panel", "Adopt it?", code=1)
    before = len(sandbox.calls())
    sandbox.run("resume", "last", code=3)
    assert sandbox.speakers()[before:] == ["judge"]
    assert sandbox.calls("judge")[0]["prompt"] == sandbox.calls("judge")[1]["prompt"]


def test_a_judge_is_not_told_of_a_loss_in_a_debate_with_a_longer_name(sandbox):
    for name in ("pro", "con", "mid", "chair", "clerk", "judge"):
        member(sandbox, name, *[{"exit": 1}] * (name == "mid"))
    debate(sandbox, "team", ["pro", "con"], "chair", rounds=2)
    debate(sandbox, "team/sub", ["pro", "con", "mid"], "clerk")
    debate(sandbox, "main", ["team", "team/sub"], "judge")
    sandbox.run("panel", "Adopt it?", code=3)
    assert "say so" not in sandbox.calls("chair")[0]["prompt"]
