"""Records to report on, whose citations the real checker found in the example data room."""

from functools import cache
from pathlib import Path

from rebut.audit.checker import Checker
from rebut.audit.types import Quote
from rebut.core.journal import Replay
from rebut.core.record import Record, Run
from rebut.core.types import Agent, Attempt, Outcome, Plan, Seat, Turn, Usage
from rebut.corpus.gather import gather
from rebut.protocols.stress.verdict import Verdict

DATA_ROOM = Path(__file__).parents[2] / "examples" / "data-room"
THESIS = "Brindlemoor Coldchain is a durable 20% grower and a bargain at 9x EBITDA"
GROWTH = "Revenue grew 25.0% to $120.0 million in FY2026"
CHECKS = ("Every argument challenged", "A point conceded", "Moments named", "Confidence follows the debate")
CHECKS += ("Data gaps named", "Killer risks are specific", "The thesis narrowed")


@cache
def sources():
    return gather(files=[], context=["."], diff=None, folder=DATA_ROOM.resolve()).sources


@cache
def checker():
    return Checker(sources())


def point(claim, *quotes, repeated=False, **rest):
    found = checker().check(claim, [Quote(quote) for quote in quotes])
    return {"claim": claim, "evidence": [{**dict(each), "repeated": repeated} for each in found], **rest}


def ledger():
    argument, risk = {"side": "bull", "kind": "argument"}, {"side": "bear", "kind": "risk"}
    share = {"label": "Hollowmere's share, %", "expression": "49.2 / 120.0 * 100", "value": 41.0}
    return [
        point(f"{GROWTH}.", GROWTH, id="A1", **argument, support="verified", challenged=True)
        | {"challenge": point("One customer drove it.", "Hollowmere Grocers | 33.6 | 49.2", figures=[share])}
        | {"stance": "defend", "answer": point("Growth is broad.", GROWTH, repeated=True)}
        | {"ruling": "survives", "reason": "The other accounts grew too, though more slowly."},
        point("Delivery is nearly perfect.", "On-time delivery was 99.6%", "Customers adore us", id="A2")
        | {**argument, "support": "barred", "ruling": "dismissed", "reason": "The figure is misquoted."},
        point("Adjusted EBITDA rose 40%.", "Adjusted EBITDA rose 23.1% to $16.0 million", id="A3", **argument)
        | {"challenged": True, "challenge": point("The one-time costs come every year.")}
        | {"stance": "concede", "answer": point("They end when the openings do.")}
        | {"ruling": "dismissed", "reason": "The plan opens two depots a year."},
        point("The covenant is about to break.", "Net debt may not exceed 3.50x adjusted EBITDA", id="R1")
        | {
            **risk,
            "support": "verified",
            "killer": True,
            "stance": "concede",
            "mitigant": "Equity can cure it.",
        }
        | {
            "pressed": {
                "objection": "The add-back cap forces a breach.",
                "why_unanswered": "No cure is agreed.",
            }
        }
        | {"ruling": "material", "reason": "The bull had no answer to the cap."},
    ]


def result():
    leverage = {"label": "Leverage", "expression": "54.0 / (16.0 * 0.9)", "value": 3.75, "assumptions": [0.9]}
    broken = {"label": "Cover", "expression": "1 / 0", "value": None, "problems": ["It divides by zero."]}
    filled = Verdict(
        thesis=THESIS,
        ledger=ledger(),
        data_gaps=["Hollowmere's tender terms."],
        bull_thesis="Demand for cold storage compounds.",
        catalysts=[{"event": "The medicine depot opens", "timeline": "April 2027"}],
        precedents=[{"name": "A regional roll-up", "lesson": "Density lifted margins."}],
        scenarios=[
            point("EBITDA falls by a tenth.", "net debt is $54.0 million", figures=[leverage, broken])
        ],
        counter_comparables=[{"name": "A captive haulier", "lesson": "Its customer went in-house."}],
        strength="Service is good.",
        updated_thesis="It is worth buying once the contract is safe.",
        irreducible_risk="One buyer sets the price.",
        bear_recommendation="do_not_proceed",
        turning_points=[{"item": "R1", "what_happened": "The bull conceded the covenant."}],
        synthesis="The growth is real, but it is borrowed and rests on one contract.",
        surviving_thesis="Brindlemoor can grow at a low double-digit rate if it keeps Hollowmere and refinances.",
        view="bullish",
        recommendation="proceed_only_if",
        condition="Hollowmere renews for three years and the lender resets the covenant.",
        killer_risks=[
            {"risk": "The covenant breaks", "indicator": "Net debt to EBITDA", "threshold": "Above 3.50x"},
            {"risk": "Hollowmere leaves", "indicator": "The tender", "threshold": "Unsigned by January 2027"},
        ],
        tally={"bull": 1, "bear": 3, "conflict": True},
        confidence={"score": 0.42, "band": "Low", "drivers": ["Half of the claims are verified."]}
        | {"passes": {"conservative": 0.3, "neutral": 0.45, "optimistic": 0.6}},
        checks=[{"name": name, "passed": n > 0, "detail": f"Detail {n}."} for n, name in enumerate(CHECKS)],
        caveats=["One model sat in every seat."],
    )
    return filled.model_dump(mode="json")


def turn(key, seat, text, **rest):
    usage = Usage(input_tokens=2400, cached_tokens=0, output_tokens=600, cost_usd=0.25)
    return Turn(key=key, seat=seat, agent="spare", model="spare-2", text=text, seconds=3, usage=usage, **rest)


def record(protocol, outcome, turns, *, subject=THESIS, folder=".", documents=None, **run):
    seats = {each.seat: Seat(name=each.seat, agent=Agent(name="first", provider="command")) for each in turns}
    plan = Plan(
        protocol=protocol, subject=subject, seats=seats, date="2026-10-01", folder=".", output_dir=str(folder)
    )
    run = {"id": "0123456789ab", "created": "2026-10-01T09:00:00+00:00", "status": "complete"} | run
    attempts = [Attempt(key=each.key, agent=each.agent, usage=each.usage) for each in turns]
    return Record(
        Run(
            plan=plan.but(skipped=("scan.pdf: no text",)), outcome=outcome and Outcome(result=outcome), **run
        ),
        Replay().add([*turns, *attempts, *(sources() if documents is None else documents)]),
    )


def stress_record(outcome, **rest):
    turns = [turn(seat, seat, '{"raw_json": 1}', data={"raw_json": 1}) for seat in ("bull", "bear", "market")]
    return record("stress", outcome, turns, **rest)


def debate_record(summary):
    return record(
        "debate", {"summary": summary}, [turn("turn.1", "a", "Yes."), turn("summary", "summary", summary)]
    )


def wordy_stress_record(more):
    """Every list of the memo is as long as it may be, and every text goes on with `more`."""
    said = result()
    figure = point(
        "Revenue, FY2026: $120.0 million", GROWTH, label="Group revenue, as reported", period="FY2026"
    )
    said["key_figures"] = [figure | {"value": "$120.0 million"}] * 8
    said["turning_points"] = [
        {"item": name, "what_happened": f"See A3. {more}"} for name in ("A1", "A2", "A3", "R1")
    ]
    said["data_gaps"] = [f"The tender's terms. {more}"] * 6
    said["caveats"] = [f"One model sat in every seat. {more}"] * 3
    for name in ("condition", "synthesis", "surviving_thesis"):
        said[name] += f" {more}"
    said["killer_risks"] = [
        {name: f"{text}. {more}" for name, text in each.items()} for each in said["killer_risks"]
    ]
    for item in said["ledger"]:
        item.update(
            close_call=True, narrowed_to=f"Less of it. {more}" if item["ruling"] == "survives" else None
        )
    rulings = {item["id"]: {"ruling": "dismissed", "reason": "No."} for item in said["ledger"]}
    said |= {"close_call": True, "second_ruling": {"rulings": rulings, "recommendation": "proceed"}}
    return stress_record(said, subject=f"{THESIS} {more}".strip())


_FIXED = {
    "side",
    "kind",
    "stance",
    "ruling",
    "support",
    "status",
    "checked",
    "standing",
    "view",
    "band",
    "passage",
}
_FIXED |= {"recommendation", "bear_recommendation", "trace"}


def hostile_stress_record(text):
    """Every free field of the result and the sources ends in `text`."""

    def spoil(value, key=""):
        if isinstance(value, dict):
            return {name: spoil(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [spoil(each) for each in value]
        return f"{value} {text}" if isinstance(value, str) and key not in _FIXED else value

    documents = [
        source.but(
            name=text,
            url="javascript:document.title='ran'",
            passages=tuple(each.but(text=each.text + text, context=text) for each in source.passages),
        )
        for source in sources()
    ]
    return stress_record(spoil(result()), subject=text, documents=documents, error=text)
