import re

import pytest

from rebut.protocols.stress.points import calculations_of
from rebut.protocols.stress.schemas import Schemas
from rebut.protocols.stress.verdict import KillerRisk, Verdict
from tests.support.stress import item, seat_stress

MARGIN = {"source": "S1.1", "quote": "Operating margin was 16.1%, and guidance for next year is 14.7%"}
FORECAST = "Operating margin came in at 14.7% this year."
REASON = "That margin is guidance."


def traces(point):
    return {each["figure"]: each["trace"] for each in point["evidence"][0]["traces"]}


def calculation(expression, *assumptions):
    return [{"label": "Result", "expression": expression, "assumptions": list(assumptions)}]


def test_every_kind_of_point_can_calculate_and_each_unsourced_figure_is_marked(sandbox):
    quarterly, worked = "That is $1.05 million a quarter.", calculation("4.2 / 4")
    texts = {
        "risks.0": "claim",
        "challenges.A1": "objection",
        "answers.A1": "answer",
        "objections.0": "objection",
    }
    changes = {f"{path}.{field}": quarterly for path, field in texts.items()}
    changes |= {f"{path}.figures": worked for path in texts}
    changes |= {
        "what_if": "If sales of $4.2 million fall 10%, they are $3.78 million, against costs of $9.9 million.",
        "arguments.2.claim": "The backlog stands at $77 million.",
        "arguments.2.evidence": [],
        "strength": "It has 350 depots.",
        "expression": "4.2 * 0.9",
        "assumptions": [0.9],
    }
    sandbox.run(*seat_stress(sandbox, **changes), "--no-audit")
    result = sandbox.record()["result"]
    first = item(result, "A1")
    for point in (item(result, "R1"), first["challenge"], first["answer"], first["pressed"]):
        assert (traces(point), point["figures"][0]["value"]) == ({"$1.05 million": "derived"}, 1.05)
    scenario = traces(result["scenarios"][0])
    assert [scenario[each] for each in ("$4.2 million", "10%", "$9.9 million")] == [
        "quoted",
        "assumed",
        "untraced",
    ]
    assert re.search(r"not from the documents: \$77 million", sandbox.calls()[1]["prompt"])
    assert "$77 million (A3)" in result["caveats"][0]
    report = sandbox.report().replace("\\", "")
    for figure in ("$77 million", "350", "$9.9 million"):
        assert f"{figure} ⟦not from the documents⟧" in report
    assert "10% ⟦the speaker's assumption⟧" in report


def test_the_auditors_finding_reaches_the_ledger_and_the_market_once(sandbox):
    changes = {"arguments.2.claim": FORECAST, "arguments.2.evidence": [MARGIN]}
    arguments = seat_stress(sandbox, **changes)
    sandbox.run(*arguments)
    believed = sandbox.record()["result"]
    assert item(believed, "A3")["support"] == "verified"

    rejection = {"fill": {"C3.reading": "contradicts", "C3.reason": REASON}, "audit": True}
    sandbox.agent("reader", rejection, {"fill": {}, "audit": True})
    sandbox.run(*arguments, "--auditor", "reader")
    result = sandbox.record()["result"]
    upheld = item(result, "A3")
    assert (upheld["support"], upheld["ruling"]) == ("unverified", "survives")
    assert (upheld["evidence"][0]["reading"], item(result, "A1")["support"]) == ("contradicts", "verified")
    _, ruling, repair = (call["prompt"] for call in sandbox.calls("market"))
    assert ruling.count(REASON) == 1 and "You uphold A3" in repair
    assert result["confidence"]["score"] < 0.9 * believed["confidence"]["score"]
    assert "A3" in result["confidence"]["drivers"][-1]
    assert "upheld although the auditor rejected it" in sandbox.run("show", "last").stdout


def test_a_figure_of_the_verdict_lowers_confidence_and_a_threshold_does_not(sandbox):
    def run(**changes):
        output = sandbox.run(*seat_stress(sandbox, **changes)).stdout
        record = sandbox.record()
        figures = {each["figure"]: each["trace"] for each in record["audit"]["figures"]}
        return output, record["result"]["confidence"], figures

    own = {"threshold": "Below 11.5%, or sales below $4.4 million", "condition": "Sales pass $5.5 million."}
    own |= {"risk": "Margins shrink.", "indicator": "Operating margin"}
    _, sound, figures = run(**own, assumed=["$5.5 million"], synthesis="A 10% fall leaves $3.78 million.")
    assert (figures["11.5%"], figures["$5.5 million"]) == ("assumed", "assumed")
    assert (figures["$4.4 million"], figures["$3.78 million"]) == ("assumed", "assumed")
    assert "untraced" not in figures.values()

    output, lowered, figures = run(surviving_thesis="It holds only if its $88 million of cash lasts.")
    assert figures["$88 million"] == "untraced" and "$88 million ⟦not from the documents⟧" in output
    assert lowered["score"] < sound["score"] and "$88 million" in lowered["drivers"][-1]
    assert "7 of 7" not in output + sandbox.run("show", "last").stdout


def test_a_rejected_claims_figure_is_not_called_absent_from_the_documents(sandbox):
    changes = {"arguments.2.claim": "Staff turnover is 16.1%.", "arguments.2.evidence": [MARGIN]}
    arguments = seat_stress(sandbox, **changes, synthesis="Staff turnover is 16.1%, and churn 44.4%.")
    sandbox.agent("reader", {"fill": {"C3.reading": "contradicts"}, "audit": True})
    sandbox.run(*arguments, "--auditor", "reader")
    assert (
        "16.1% ⟦from a claim that failed its check⟧, and churn 44.4% ⟦not from the documents⟧"
        in sandbox.report()
    )


@pytest.mark.parametrize(
    ("label", "number", "kept"),
    [
        ("Daily sales", 365, []),
        ("Sales a month", 12, []),
        ("Weekly sales", 52, []),
        ("Value at exit", 12, [12]),
    ],
)
def test_the_calendar_is_no_assumption(label, number, kept):
    (worked,) = calculations_of({"figures": [calculation(f"4.2 / {number}", number)[0] | {"label": label}]})
    assert list(worked.assumptions) == kept


def test_a_killer_risk_reads_as_sentences():
    risk = KillerRisk(risk="It may leave.", indicator="Watch for a renewal.", threshold="None by 31 March")
    assert str(risk) == "It may leave. Indicator: Watch for a renewal. Threshold: None by 31 March."


def test_the_market_is_told_the_limits_of_its_schema_and_the_bear_what_a_refusal_needs(sandbox):
    sandbox.run(*seat_stress(sandbox), "--no-audit")
    *_, bear, market = (call["prompt"] for call in sandbox.calls())
    ledger = Verdict.model_validate(sandbox.record()["result"]).ledger
    fields = Schemas(documents=True, terse=False).synthesis(ledger).model_json_schema()["properties"]
    for name in ("turning_points", "key_figures", "data_gaps"):
        most = {4: "four", 6: "six"}[fields[name]["maxItems"]]
        assert re.search(rf'- "{name}": (?:up|the two) to {most} ', market)
    assert "A ratio, share or growth rate of quoted figures counts" in market
    assert 'with "do_not_proceed", what would have to change' in bear
