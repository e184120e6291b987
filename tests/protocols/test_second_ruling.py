"""The market's narrower rulings, and the second ruling beside it."""

import asyncio
import json

import pytest

import rebut
from rebut.protocols.stress.paths import live_paths
from rebut.protocols.stress.verdict import Item
from tests.support.filling import fill
from tests.support.stress import MEMO, SOUND, THESIS, seat_stress


def second_judge(sandbox, **given):
    """An auditor that supports every claim. Its rulings are the first that the schema allows, or `given`."""
    sandbox.agent("reader", {"fill": given, "audit": True})
    return ("--auditor", "reader")


def asked_again(sandbox):
    return [
        call
        for call in sandbox.calls()
        if call["seat"] == "auditor" and "rulings" in call["schema"]["properties"]
    ]


def test_the_market_reasons_first_and_may_narrow_an_argument(sandbox):
    narrower = "The northern depots are efficient."
    changes = {
        "narrowed_to": "N/A",
        "A2.narrowed_to": narrower,
        "A3.narrowed_to": narrower,
        "A3.ruling": "dismissed",
    }
    sandbox.run(*seat_stress(sandbox, **changes, reasoning="Sales could reach $88 million."))
    assert next(iter(sandbox.calls()[-1]["schema"]["properties"])) == "reasoning"
    ledger = sandbox.record()["result"]["ledger"]
    assert [(each["ruling"], each["narrowed_to"]) for each in ledger[:3]] == [
        ("survives", None),
        ("survives", narrower),
        ("dismissed", None),
    ]
    live = live_paths([Item.model_validate(each) for each in ledger[:3]])
    assert [path.steps[-1].label for path in live.paths] == ["Survives", "Survives", "Dismissed"]
    report = sandbox.report().replace("\\", "")
    assert narrower in report and "$88 million ⟦not from the documents⟧" in report


def test_it_hears_the_ledger_in_another_order_and_only_the_cited_passages(sandbox):
    command = seat_stress(sandbox)
    sandbox.write("other.txt", "Nobody cites the canteen's menu.")
    sandbox.run(*command, "other.txt", "--fact", "The price is agreed.", *second_judge(sandbox))
    (call,) = asked_again(sandbox)
    prompt = call["prompt"]
    parts = (MEMO[:20], "The price is agreed", "R4, the bear's", "A2, the bull's", "A1, the bull's")
    assert [prompt.index(part) for part in parts] == sorted(prompt.index(part) for part in parts)
    assert prompt.rindex("The bear, after") < prompt.rindex("The bull defends")
    assert "canteen" not in prompt and SOUND["surviving_thesis"] not in prompt
    record = sandbox.record()
    assert len(record["turns"]) == 5 and "audit:second-ruling" in [
        each["key"] for each in record["audit"]["calls"]
    ]
    assert not any(each["close_call"] for each in (record["result"], *record["result"]["ledger"]))


def test_a_difference_is_a_close_call_and_lowers_confidence(sandbox):
    command, scores = seat_stress(sandbox), []
    for given in (
        {},
        {"A2.ruling": "dismissed"},
        {"A2.ruling": "dismissed", "recommendation": "do_not_proceed"},
    ):
        sandbox.run(*command, *second_judge(sandbox, **given))
        result = sandbox.record()["result"]
        assert [each["id"] for each in result["ledger"] if each["close_call"]] == ["A2"] * bool(given)
        assert ("close call" in sandbox.run("show").stdout.lower()) == bool(given)
        scores.append(result["confidence"]["score"])
    assert (result["recommendation"], result["close_call"]) == ("proceed", True)
    assert result["ledger"][1]["ruling"] == "survives"
    assert scores[1:] == pytest.approx([scores[0] * 0.96, scores[0] * 0.96 * 0.8], abs=0.002)


def test_if_it_fails_the_run_is_complete_and_says_so(sandbox):
    sandbox.run(*seat_stress(sandbox), *second_judge(sandbox, recommendation="perhaps"))
    record = sandbox.record()
    assert (record["status"], record["lost"]) == ("complete", {})
    assert "no valid reply" in record["result"]["second_ruling"]["error"]
    assert "The second ruling failed" in sandbox.report()


def test_no_audit_drops_it(sandbox):
    sandbox.run(*seat_stress(sandbox), "--no-audit")
    record = sandbox.record()
    assert (record["result"]["second_ruling"], record["audit"]["calls"]) == (None, [])


async def test_both_judges_rule_at_once(tmp_path):
    both = asyncio.Barrier(2)

    async def agent(prompt):
        schema = json.JSONDecoder().raw_decode(prompt.partition("this JSON Schema:\n")[2])[0]
        if "rulings" in schema["properties"]:
            await asyncio.wait_for(both.wait(), 20)
        return json.dumps(fill(schema, SOUND))

    seats = dict.fromkeys(("bull", "bear", "market"), "one")
    run = await rebut.stress(
        THESIS, documents={"memo.txt": MEMO}, speakers={"one": agent}, output_dir=tmp_path, **seats
    )
    assert run.result["second_ruling"]["recommendation"] == run.result["recommendation"] == "proceed"
