import json
import os
from pathlib import Path

import pytest

from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.runtime import Runtime
from rebut.protocols.stress.seats import seat_the_three
from rebut.speakers import make_speaker
from tests.support.filling import fill
from tests.support.sandbox import of_type
from tests.support.stress import FORGED, MEMO, SALES, SOUND, THESIS, item, seat_stress
from tests.support.vendors import KEY, Vendor
from tests.support.vendors_faults import fault


def stress(sandbox, *flags, **changes):
    sandbox.run(*seat_stress(sandbox, **changes), *flags)
    return sandbox.record()["result"]


def test_five_turns_fill_the_ledger(sandbox):
    events = sandbox.events(*seat_stress(sandbox))
    record = sandbox.record()
    result = record["result"]
    assert (
        [turn["seat"] for turn in record["turns"]]
        == sandbox.speakers()
        == ["bull", "bear", "bull", "bear", "market"]
    )
    assert [each["id"] for each in result["ledger"]] == ["A1", "A2", "A3", "A4", "A5", "R1", "R2", "R3", "R4"]
    assert [check["passed"] for check in result["checks"]] == [True] * 7
    first, second = result["ledger"][:2]
    assert (first["challenged"], first["stance"], first["mitigant"], first["ruling"]) == (
        True,
        "defend",
        None,
        "survives",
    )
    assert [first["evidence"][0][key] for key in ("source", "status", "checked")] == [
        "S1",
        "verified",
        "figures",
    ]
    assert (second["stance"], second["mitigant"]) == ("concede", "Yes, but a second depot is ready.")
    assert (
        first["challenge"]["evidence"][0]["repeated"] and not second["challenge"]["evidence"][0]["repeated"]
    )
    (figure,) = result["scenarios"][0]["figures"]
    assert (figure["value"], figure["problems"]) == (pytest.approx(3.78), [])
    assert "4.2 * (1 - 0.1) = 3.78" in sandbox.calls()[2]["prompt"]
    assert result["caveats"] == [] and item(result, "R4")["killer"]
    assert [Path(path).suffixes for path in events[-1]["reports"]] == [
        [".stress", ".md"],
        [".stress", ".html"],
    ]
    assert sum(event["kind"] == "ledger" for event in of_type(events, "notice")) == 6  # one is the audit's


def test_false_citations_bar_an_item_and_none_leaves_it_unverified(sandbox):
    result = stress(
        sandbox,
        arguments__0__evidence=[FORGED, {**SALES, "quote": "Net sales rose 21% to $4.2 million"}],
        arguments__1__evidence=[FORGED, SALES],
        arguments__2__evidence=[],
        arguments__3__claim="Sales reached $42 million.",
        killer_risk__evidence=[FORGED],
    )
    assert [
        (item(result, name)["support"], item(result, name)["ruling"])
        for name in ("A1", "A2", "A3", "A4", "R4")
    ] == [
        ("barred", "dismissed"),
        ("verified", "survives"),
        ("unverified", "survives"),
        ("unverified", "survives"),
        ("barred", "dismissed"),
    ]
    assert (
        "A1: citation altered" in sandbox.calls()[1]["prompt"]
        and "A4: citation unsupported" in sandbox.calls()[1]["prompt"]
    )


def test_the_market_cannot_save_a_barred_item_and_another_judge_can_take_over(sandbox):
    arguments = seat_stress(sandbox, arguments__0__evidence=[FORGED], A1__ruling="survives")
    assert "rulings.A1.ruling" in sandbox.run(*arguments, code=1).stderr
    assert len(sandbox.record()["result"]["ledger"]) == 9
    sandbox.agent("spare", {"fill": SOUND})
    sandbox.run("resume", "last", "--replace", "market=spare")
    assert sandbox.speakers() == ["bull", "bear", "bull", "bear", "market", "market", "spare"]


@pytest.mark.parametrize(
    ("number", "changes", "repairs"),
    [
        (1, {"A3__objection": "I agree with this point."}, 1),
        (2, {"A2__stance": "Defend"}, 0),
        (
            3,
            {
                "turning_points": [
                    {"item": name, "what_happened": "Both made good points."} for name in ("A1", "A2")
                ]
            },
            1,
        ),
        (4, {"neutral": 95, "optimistic": 99}, 0),
        (5, {"data_gaps": ["None identified at present."]}, 1),
        (6, {"threshold": "If things get much worse"}, 1),
        (7, {"surviving_thesis": THESIS + " and will triple them by 2030."}, 1),
    ],
)
def test_each_check_can_fail_and_the_run_is_still_complete(sandbox, number, changes, repairs):
    result = stress(sandbox, "--no-audit", **changes)
    assert [n for n, check in enumerate(result["checks"], 1) if not check["passed"]] == [number]
    assert len(sandbox.calls()) == 5 + repairs
    assert (
        sum(result["checks"][number - 1]["detail"] in call["prompt"] for call in sandbox.calls()) == repairs
    )


def test_confidence_rises_with_agreement_and_with_verified_evidence(sandbox):
    def score(**changes):
        return stress(sandbox, "--no-audit", **changes)["confidence"]["score"]

    assert score(evidence=[FORGED]) < score(arguments__0__evidence=[]) < score() < score(stance="concede")


def test_weaknesses_of_a_small_model_are_marked(sandbox):
    result = stress(
        sandbox,
        "--no-audit",
        risks__0__claim="Competition from online rivals may squeeze margins.",
        overlooked_risks__0__claim="Online rivals could squeeze margins, which filings never weigh against openings.",
        expression="4.2 * 0.37",
        view="bearish",
    )
    assert item(result, "R3")["repeats"] == "R1" and item(result, "R4")["repeats"] is None
    assert "0.37" in result["scenarios"][0]["figures"][0]["problems"][0]
    assert result["tally"] == {"bull": 5, "bear": 2, "conflict": True}


def test_a_thesis_alone_on_one_model_says_so(sandbox):
    seat_stress(sandbox)
    output = sandbox.run("stress", THESIS, "--bear", "bull", "--market", "bull").stdout
    assert "Nothing is verified" in output and "took every seat" in output
    assert sandbox.record()["result"]["confidence"]["band"] == "Low"
    assert "Citation" not in sandbox.calls()[0]["schema"]["$defs"]


def test_a_typed_fact_can_be_cited(sandbox):
    seat_stress(sandbox, evidence=[{"source": "S1.2", "quote": "Net debt is nil"}])
    sandbox.run("stress", THESIS, "--fact", "Sales are flat.", "--fact", "Net debt is nil.")
    assert item(sandbox.record()["result"], "A2")["evidence"][0]["locator"] == "fact 2"


@pytest.mark.parametrize("arguments", [[" "], [THESIS, "--fact", ""], [THESIS, "--as-of", "last May"]])
def test_bad_input(sandbox, arguments):
    sandbox.run("stress", *arguments, code=2)
    assert sandbox.calls() == []


@pytest.mark.parametrize(
    ("keys", "providers"),
    [
        (["ANTHROPIC", "OPENAI", "GEMINI"], ["anthropic", "openai", "google"]),
        (["ANTHROPIC", "GEMINI"], ["anthropic", "google", "anthropic"]),
        (["OPENAI"], ["openai"] * 3),
        ([], ["local"] * 3),
    ],
)
async def test_seats_get_different_families_where_there_are_some(keys, providers, monkeypatch):
    for key in keys:
        monkeypatch.setitem(os.environ, f"{key}_API_KEY", "stand-in")
    roster = Roster(Config(), Path.cwd(), Runtime(make_speaker))
    seats = await seat_the_three(roster, dict.fromkeys(["bull", "bear", "market"]))
    await roster.runtime.close()
    assert [seat.agent.provider for seat in seats] == providers
    if len(keys) == 3:
        assert [seat.fallbacks[0].provider for seat in seats] == ["anthropic", "google", "anthropic"]


def test_a_false_quote_cannot_hide_in_text_behind_a_bare_id_or_in_a_killer_risk(sandbox):
    forged = f'Customers are locked in [S1.1: "{FORGED["quote"]}"].'
    result = stress(
        sandbox,
        arguments__0__claim=forged,
        arguments__0__evidence=[],
        arguments__1__evidence=[FORGED, {"source": "S1.1", "quote": ""}],
        killer_risk__evidence=[FORGED],
        killer_risks__0__risk=SOUND["killer_risk.claim"],
        synthesis=forged,
    )
    assert [item(result, name)["support"] for name in ("A1", "A2")] == ["barred", "barred"]
    assert "R4" in result["checks"][5]["detail"] and not result["checks"][5]["passed"]
    assert [
        caveat for caveat in result["caveats"] if "market's synthesis" in caveat and FORGED["quote"] in caveat
    ]


def test_an_assumption_that_is_no_number_is_asked_for_again(sandbox):
    arguments = seat_stress(sandbox)
    sandbox.agent("bear", {"fill": SOUND | {"assumptions": ["Infinity", "NaN"]}}, {"fill": SOUND})
    sandbox.run(*arguments, "--no-audit")
    assert sandbox.calls("bear")[1]["prompt"].count("finite number") == 2


def test_a_missing_downside_or_mitigant_is_asked_for(sandbox):
    result = stress(
        sandbox,
        "--no-audit",
        expression="sales times margin",
        A2__answer="I concede.",
        confidence={"conservative": 0.6, "neutral": 0.8, "optimistic": 1.0},
    )
    assert sandbox.speakers() == ["bull", "bear", "bear", "bull", "bull", "bear", "market"]
    assert result["confidence"]["passes"] == {"conservative": 0.6, "neutral": 0.8, "optimistic": 1.0}


def test_the_seats_and_the_report_are_told_the_cut_off(sandbox):
    sandbox.run(*seat_stress(sandbox), "--as-of", "2023-03-31")
    assert (
        all("Date: 2023-03-31" in call["prompt"] for call in sandbox.calls())
        and "As of 2023-03-31" in sandbox.report()
    )


def test_three_keys_seat_three_vendors_and_a_fallback_is_named(sandbox, monkeypatch):
    def reply(request):
        if request.format == "responses":
            return fault("openai", "bad_key")
        schema, _ = json.JSONDecoder().raw_decode(request.text.split("JSON Schema:\n")[1])
        return json.dumps(fill(schema, SOUND))

    (sandbox.home / "config.toml").unlink()
    sandbox.write("memo.txt", MEMO)
    with Vendor(reply) as vendor:
        for provider in ("anthropic", "openai", "google"):
            for name, value in vendor.environment(provider).items():
                monkeypatch.setenv(name, value)
        output = sandbox.run("stress", THESIS, "--files", "memo.txt").stdout
    record = sandbox.record()
    argued = [call.format for call in vendor.calls if "You are an auditor" not in call.text]
    assert argued == ["messages", "responses", "gemini"] * 2 + ["gemini"] * 2
    assert [turn["agent"].partition(":")[0] for turn in record["turns"]] == ["anthropic", "google"] * 2 + [
        "google"
    ]
    assert record["usage"]["cost_usd"] > 0 and "OPENAI_API_KEY" in output and KEY not in output


def test_edgar_being_down_is_a_gap(sandbox):
    sandbox.run(*seat_stress(sandbox), "--ticker", "ACME")
    assert (
        "SEC EDGAR" in sandbox.record()["result"]["data_gaps"][0]
        and "SEC EDGAR" in sandbox.calls()[-1]["prompt"]
    )


def test_bare_passage_ids_verify_nothing(sandbox):
    bare = [{"source": "S1.1", "quote": ""}]
    wordy = {key.replace(".", "__"): "Acme owns the moon." for key in SOUND if key.endswith("claim")}
    cited = {key.replace(".", "__"): bare for key in SOUND if key.endswith("evidence")}
    result = stress(sandbox, **wordy | cited, stance="concede")
    assert "Verified: 0 of" in result["confidence"]["drivers"][1] and result["confidence"]["score"] < 0.5
