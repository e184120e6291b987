"""`rebut continue` and `rebut recheck`."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import rebut
from tests.support.edgar import EdgarServer, lanternfish, year
from tests.support.stores import FORMATS, restore
from tests.support.stress import FORGED, MEMO, SALES, SOUND, seat_stress

CITING = 'Point {n}: sales rose 12% [S1.1: "Net sales rose 12%"].'
NEWS = "Operating margin was 13.9% in the second quarter, after 14.2% in the first.\n"
FELL = {"source": "S2.1", "quote": "Operating margin was 13.9% in the second quarter"}
TRIPPED = {"K1.finding": "The margin was 13.9%, under 14.7%.", "K1.evidence": [FELL]}


@pytest.fixture
def debated(sandbox):
    sandbox.write("memo.txt", MEMO)
    for name in ("one", "two"):
        sandbox.agent(name, f"{name}: {CITING}")
    sandbox.run("one-two", "Buy Acme?", "-t", "3", "--files", "memo.txt", "--role-a", "critic")
    return sandbox.record()


@pytest.fixture
def stressed(sandbox):
    sandbox.run(*seat_stress(sandbox))
    sandbox.write("news.txt", NEWS)
    return sandbox.record()


def judge(sandbox, given, *more):
    sandbox.agent("market", {"fill": SOUND | given}, *more)


def audits(sandbox):
    return (sandbox.scripts / "calls.jsonl.audit").read_text()


def test_a_debate_goes_on_where_it_stopped_and_repeats_no_call(sandbox, debated):
    called, audited = len(sandbox.calls()), audits(sandbox)
    sandbox.write("memo.txt", "The memo was rewritten.")
    sandbox.agent("one", 'Returns were 17% [S3.1: "Returns were 17%"].')
    sandbox.run("continue", debated["id"], "Returns were 17%.", "--files", "memo.txt")
    record, calls = sandbox.record(), sandbox.calls()[called:]
    assert [call["seat"] for call in calls] == ["b", "a", "summary"]
    for words in ("one: Point 2", "Returns were 17%.", "lease on the depot", "was rewritten", "Point 2"):
        assert all(words in call["prompt"] for call in calls)
    assert "Your role: critic" in calls[1]["prompt"]
    assert [turn["taken_in"] for turn in record["turns"]] == [debated["id"]] * 3 + [None] * 3
    assert [turn["citations"] for turn in record["turns"][:3]] == [
        t["citations"] for t in debated["turns"][:3]
    ]
    assert record["turns"][4]["citations"][0]["status"] == "verified"
    assert "Point 1" in audited and "Point 1" not in audits(sandbox).removeprefix(audited)
    assert record["sources"][0] == debated["sources"][0]
    assert [each["name"] for each in record["sources"][1:]] == ["memo.txt", "message 1 from the user"]
    assert record["parent"] == debated["id"] and sandbox.record(debated["id"]) == debated
    assert f"builds on run {debated['id']}" in Path(record["reports"][0]).read_text()
    assert f"(after {debated['id']})" in sandbox.run("history").stdout


def test_a_sequel_outlives_its_parent_and_keeps_earlier_steers(sandbox, debated):
    sandbox.agent("two", {"exit": 1}, "Mended.")
    sandbox.run("continue", "last", "The lease was renewed.", "-t", "1", code=1)
    assert "rebut resume" in sandbox.run("continue", "last", code=2).stderr
    sandbox.run("forget", debated["id"], "--yes")
    sandbox.run("resume")
    sandbox.run("continue", "last", "Rates have risen.", "-t", "1")
    record = sandbox.record()
    assert [turn["seat"] for turn in record["turns"]] == [*"ababa", "summary"]
    assert [(each["source"], each["before"]) for each in record["messages"]] == [
        ("S2", "turn.4"),
        ("S3", "turn.5"),
    ]
    prompt = sandbox.calls()[-1]["prompt"]
    order = ["one: Point 2", "The lease was renewed.", "turn 4, by", "Rates have risen.", "turn 5, by"]
    assert sorted(order, key=prompt.index) == order


def test_a_flags_model_goes_on_with_its_agent_and_not_with_one_that_replaced_it(sandbox):
    sandbox.agent("one", {"exit": 1})
    sandbox.agent("spare")
    sandbox.run("one-two", "Buy Acme?", "-t", "2", "--model-a", "big", "--model-b", "small", code=1)
    sandbox.run("resume", "--replace", "one=spare")
    sandbox.run("continue", "last")
    spoke = [(call["agent"], call["model"]) for call in sandbox.calls()[-3:]]
    assert spoke == [("spare", None), ("two", "small"), ("two", "small")]


def test_another_round_counts_no_risk_twice(sandbox):
    rivals = "Online rivals may squeeze margins."
    said = {"risks.0.claim": rivals, "overlooked_risks.0.claim": rivals, "killer_risk.claim": "Debt matures."}
    sandbox.run(*seat_stress(sandbox, **said), "--no-audit")
    sandbox.agent("bear", {"fill": SOUND | said | {"overlooked_risks": [{"claim": rivals}]}})
    sandbox.run("continue", "last", "--no-audit")
    risks = sandbox.record()["result"]["ledger"][7:]
    assert [(each["id"], each["repeats"], each["killer"]) for each in risks] == [
        ("R3", "R1", False),
        ("R4", None, True),
    ]


def test_only_the_new_calls_are_paid_for(sandbox):
    sandbox.agent("one", price={"input": 10, "output": 10})
    sandbox.run("one-one", "Buy Acme?", "-t", "4", "--no-summary")
    started = sandbox.events("continue", "last", "-t", "1")[0]
    assert len(started["finished"]) == 4
    assert {turn["usage"]["cost_usd"] for turn in started["finished"]} == {0}
    with closing(sqlite3.connect(sandbox.home / "runs.db")) as store:
        paid = "SELECT body ->> 'key' FROM journal WHERE kind = 'attempt' AND run = ? ORDER BY number"
        assert store.execute(paid, [started["run"]]).fetchall() == [("turn.5",), ("summary",)]


def test_a_stress_test_gets_another_round_and_can_then_be_rechecked(sandbox, stressed):
    called = len(sandbox.calls())
    fresh = {"challenges.A1.objection": "The margin is 13.9%.", "challenges.A1.evidence": [FELL]}
    sandbox.agent("bear", {"fill": SOUND | fresh | {"killer_risk.claim": "Thin margins starve the fleet."}})
    judge(sandbox, {"recommendation": "do_not_proceed"})
    sandbox.run("continue", "last", "Weigh the margin.", "--files", "news.txt")
    record, calls = sandbox.record(), sandbox.calls()[called:]
    assert [call["seat"] for call in calls] == ["bear", "bull", "bear", "market"]
    assert all("Weigh the margin." in call["prompt"] and "last ruling" in call["prompt"] for call in calls)
    assert "challenge to A1: figures traced; auditor: supports" in calls[-1]["prompt"].split("round 2")[2]
    ledger, before = record["result"]["ledger"], stressed["result"]["ledger"]
    assert [item["claim"] for item in ledger] == [
        *(i["claim"] for i in before),
        "Thin margins starve the fleet.",
    ]
    assert [item["id"] for item in ledger if item["killer"]] == [ledger[-1]["id"]]
    assert ledger[0]["challenge"]["evidence"][0]["source"] == "S2"
    assert record["result"]["recommendation"] == "do_not_proceed"
    sandbox.run("continue", "last")
    assert [turn["key"] for turn in sandbox.record()["turns"][-2:]] == [
        "round.3/final.bear",
        "synthesis.market",
    ]
    assert [item["id"] for item in sandbox.record()["result"]["ledger"]] == [item["id"] for item in ledger]
    sandbox.write("later.txt", "The depot burned down.")
    judge(sandbox, {"K1.evidence": [{"source": "S4.1", "quote": "The depot burned down"}]})
    sandbox.run("recheck", "last", "--files", "later.txt", code=4)


def test_a_tripped_risk_exits_with_4_and_says_what_changed(sandbox, stressed):
    judge(sandbox, TRIPPED)
    (sandbox.folder / "memo.txt").unlink()
    shown = sandbox.run("recheck", stressed["id"], "--files", "news.txt", code=4).stdout
    record, schema = sandbox.record(), sandbox.calls()[-1]["schema"]["$defs"]
    assert [schema[name]["required"] for name in ("Killer_Risks", "Arguments")] == [
        ["K1"],
        [f"A{n}" for n in "12345"],
    ]
    (risk,) = record["result"]["killer_risks"]
    assert (risk["state"], risk["evidence"][0]["reading"], record["result"]["tripped"]) == (
        "tripped",
        "supports",
        ["K1"],
    )
    assert {(each["state"], each["unproven"]) for each in record["result"]["arguments"]} == {
        ("unknown", "holding")
    }
    for text in (shown, *(Path(path).read_text() for path in record["reports"])):
        assert "Killer risks: 1 tripped" in text and "Below 14.7% for two quarters" in text
    assert "| S1 | memo.txt |" in sandbox.run("show", "--format", "md").stdout
    sandbox.run("resume", code=4)


def test_without_a_verified_citation_of_a_new_document_the_state_is_unknown(sandbox, stressed):
    flawed = {
        "K1.evidence": [SALES],  # of an old document
        "A1.evidence": [],
        "A2.evidence": [FORGED | {"source": "S2.1"}],
        "A3.evidence": [SALES | {"source": "S2.1"}],
        "A4.evidence": [{"source": "S2.1", "quote": ""}],
        "A5.evidence": [FELL, {"source": "S2.1", "quote": "It is now down to 9.1%"}],
        "A5.finding": "It is 9.1%.",
    }
    for given in (flawed, TRIPPED | {"evidence": [FELL], "reading": "contradicts"}):
        sandbox.agent("market", {"fill": given, "audit": True})
        assert "could not show it" in sandbox.run("recheck", stressed["id"], "--files", "news.txt").stdout
        result = sandbox.record()["result"]
        assert [each["state"] for each in result["killer_risks"] + result["arguments"]] == ["unknown"] * 6


def test_a_recheck_that_fails_does_not_exit_with_0_and_resumes_with_the_fallback_that_had_ruled(sandbox):
    arguments = seat_stress(sandbox)
    sandbox.agent("down", {"exit": 1})
    sandbox.defaults(market=["down", "market"])
    sandbox.run(*arguments, "--no-audit")
    sandbox.write("news.txt", NEWS)
    sandbox.agent("market", {"exit": 1}, {"fill": TRIPPED})
    sandbox.run("recheck", "last", "--files", "news.txt", code=1)
    assert "Nothing is newer" not in sandbox.run("show").stdout
    sandbox.run("resume", code=4)


def test_a_schedule_pays_once_for_each_filing(sandbox, monkeypatch):
    with EdgarServer() as edgar:
        monkeypatch.setenv("REBUT_EDGAR_URL", edgar.url)
        sandbox.run(*seat_stress(sandbox), "--ticker", "LNTF")
        recheck, called = ("recheck", sandbox.record()["id"], "--ticker", "LNTF"), len(sandbox.calls())
        assert "Nothing is newer" in sandbox.run(*recheck).stdout
        assert "Nothing is newer" in sandbox.run("show", "--format", "memo").stdout
        assert len(sandbox.calls()) == called
        filed = lanternfish()
        filed["Revenues"].append(year(2024, 310))
        edgar.file(filed)
        judge(sandbox, {"K1.evidence": [{"source": "S3", "quote": "revenue was $310.0 million"}]})
        sandbox.run(*recheck, code=4)
        first, called = sandbox.record()["id"], len(sandbox.calls())
        assert f"recheck {first}" in " ".join(sandbox.run(*recheck, code=4).stdout.split())
        sandbox.run("recheck", first, "--ticker", "LNTF")
        assert len(sandbox.calls()) == called
        edgar.companies.clear()
        sandbox.run(*recheck, code=1)


def test_bad_input_says_what_to_do_and_calls_nothing(sandbox, debated, stressed):
    sandbox.run("ask", "Why?", "--agents", "one", "--no-summary")
    sandbox.write("inbox/scan.pdf", b"%PDF-1.4 torn")
    sandbox.write("inbox/copy.txt", MEMO)
    called, stress, debate = len(sandbox.calls()), stressed["id"], debated["id"]
    for arguments, cause in [
        (("continue", "last"), "takes a debate or a stress test"),
        (("continue", "nothing"), "nothing"),
        (("continue", stress, "-t", "2"), "takes no --turns"),
        (("continue", debate, "-t", "0"), "turns"),
        (("continue", debate, " "), "empty"),
        (("continue", debate, "x" * 2001), "limit is 2,000"),
        (("continue", debate, "--files", "gone.txt"), "gone.txt"),
        (("recheck", debate, "--files", "news.txt"), "takes a stress test"),
        (("recheck", stress), "--files, or a --ticker"),
        (("recheck", stress, "--context", "inbox"), "scan.pdf"),
    ]:
        assert cause in sandbox.run(*arguments, code=2).stderr
    (sandbox.folder / "inbox/scan.pdf").write_bytes(b"")  # nobody misses an empty file
    assert "Nothing is newer" in sandbox.run("recheck", stress, "--files", "inbox").stdout
    assert "Think again" in sandbox.run("continue", debate, "Think again", "--show-prompt").stdout
    del sandbox.config["agents"]["two"]
    sandbox.save()
    assert "seated 'two'" in sandbox.run("continue", debate, code=2).stderr
    assert len(sandbox.calls()) == called


@pytest.mark.parametrize("version", FORMATS)
async def test_the_library_builds_on_runs_of_each_format(sandbox, monkeypatch, version):
    monkeypatch.chdir(sandbox.folder)
    restore(version, sandbox.home)
    with closing(sqlite3.connect(sandbox.home / "runs.db")) as store:
        listed = "SELECT body ->> '$.plan.protocol', id FROM runs WHERE body ->> '$.status' = 'complete'"
        finished = dict(store.execute(f"{listed} ORDER BY number DESC"))
        for (name,) in store.execute(
            "SELECT DISTINCT value ->> '$.agent.name' FROM runs, json_each(body, '$.plan.seats')"
        ):
            sandbox.agent(name, {"fill": SOUND})
    for protocol in ("debate", "stress"):
        more = await rebut.continue_run(finished[protocol], "Think again.")
        assert (more.status, more.protocol, more.parent) == ("complete", protocol, finished[protocol])
        assert more.turns[0].taken_in == more.parent and more.messages[-1].text == "Think again."
    for name in sandbox.config["agents"]:
        sandbox.agent(name, {"fill": TRIPPED})
    assert (await rebut.recheck(finished["stress"], documents={"q2.txt": NEWS})).result["tripped"] == ["K1"]
