"""A small model chooses its quotes from the documents, and its turn reads like any other."""

import json
import random

import pytest

from rebut.audit.checker import Checker
from rebut.audit.prose import cited_claims
from rebut.core.grid import Rows
from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.core.standing import Span
from rebut.turns.small_models.quote_choices import citation, quotable
from tests.support.sandbox import of_type

SENTENCES = [
    "Net sales rose 12% to $4.2 million in the year.",
    "The lease on the depot will not be renewed.",
    'Acme Inc. calls the depot "essential".',
    "The loan falls due in March.",
    "Two customers bring half of all sales.",
    "Nobody has audited the stock.",
]
SALES, LEASE, DEPOT, LOAN, CUSTOMERS, STOCK = SENTENCES
SMALL = {"context_tokens": 15_999}
DEBATE = ("-s", "Invest?", "-t", "2", "--files", "notes.txt")


def reply(*quotes, finding="That is a risk.", **parts):
    words = ("position", "reply", "answer", "doubt", "consensus", "disagreements", "actions", "conclusion")
    points = [{"quote": quotes[0], "compared_with": quotes[-1], "finding": finding}]
    return json.dumps({"points": points, "agreement": "none"} | {key: f"My {key}." for key in words} | parts)


def offered(call):
    return call["schema"]["$defs"]["Quote"]["enum"]


def statuses(turn):
    return [each["status"] for each in turn["citations"]]


@pytest.fixture
def room(sandbox):
    sandbox.write("notes.txt", " ".join(SENTENCES))
    return sandbox


def test_a_debate_of_small_models_reads_as_prose_with_checked_citations(room):
    room.agent("one", reply(LEASE, DEPOT), **SMALL)
    room.agent("two", reply(SALES, SALES, finding="Sales were $42 million."), reply(LOAN), **SMALL)
    output = room.run(*DEBATE).stdout
    first, second, summary = room.record()["turns"]
    assert first["text"] == (
        f'My position.\n\n- That is a risk. [S1.1: "{LEASE}"] [S1.1: "{DEPOT}"]\n\nAGREEMENT: none'
    )
    assert second["text"].startswith("To debater A: My reply.")
    assert [*map(statuses, (first, second, summary))] == [["verified"] * 2, ["unsupported"], ["verified"]]
    assert room.record()["result"]["summary"] == summary["text"] and "## Conclusion" in summary["text"]
    assert all(LEASE in view and "compared_with" not in view for view in (output, room.report()))
    calls = room.calls()
    assert [*map(offered, calls)] == [SENTENCES, [SALES, LOAN, CUSTOMERS, STOCK], SENTENCES]
    assert calls[0]["prompt"].count(LOAN) == 1 and first["text"] in calls[1]["prompt"]
    assert calls[0]["prompt"] in room.run(*DEBATE, "--show-prompt").stdout


def test_small_models_stop_early_when_both_agree(room):
    room.agent("one", reply(LEASE, agreement="full"), **SMALL)
    room.agent("two", reply(LOAN, agreement="full"), **SMALL)
    events = room.events("-s", "Invest?", "-t", "8", "--files", "notes.txt")
    assert [turn["key"] for turn in of_type(events, "turn_finished")][-2:] == ["turn.4", "summary"]
    assert events[-1]["stopped_early"]


def test_only_a_small_seat_with_documents_is_guided(room):
    room.agent("one", reply(LEASE), **SMALL)
    room.agent("two", context_tokens=16_000)
    room.run("ask", "Invest?", "--files", "notes.txt", "--no-summary")
    assert (
        room.record()["turns"][0]["text"] == f'My answer.\n\n- That is a risk. [S1.1: "{LEASE}"]\n\nMy doubt.'
    )
    assert "schema" not in room.calls("two")[0]
    room.run("ask", "Invest?", "--no-summary")
    assert "schema" not in room.calls("one")[-1]


def test_a_small_model_compares_answers_under_their_names(room):
    room.agent(
        "one", reply(LEASE, answer_1="Buy.", answer_2="Sell {it}.", comparison="They differ."), **SMALL
    )
    room.run("ask", "Invest?", "--agents", "one", "one", "--files", "notes.txt")
    summary = room.record()["turns"][-1]
    assert summary["text"].startswith(
        "## A (one)\nBuy.\n\n## B (one)\nSell {it}.\n\n## Comparison\nThey differ."
    )
    assert statuses(summary) == ["verified"]
    assert (
        len({call["prompt"].split("The subject:")[0] for call in room.calls()}) == 1
    )  # for the prefix cache


def test_a_model_that_no_schema_binds_is_checked_as_usual(room):
    prose = f'It is due soon [S1.1: "{LOAN}"].'
    room.agent("one", '{"points": [', reply("Morale has never been higher.", "will not be renewed"), **SMALL)
    room.agent("two", prose, **SMALL)
    room.run(*DEBATE)
    first, second, _ = room.record()["turns"]
    assert statuses(first) == ["not_found", "verified"]
    assert (second["text"], statuses(second)) == (prose, ["verified"])
    assert room.speakers() == ["one", "one", "two", "two"]


def test_only_the_passages_that_are_shown_are_offered(sandbox):
    sandbox.write("notes.txt", "\n\n".join(f"Depot {n} serves district {n * 7}. " * 20 for n in range(80)))
    sandbox.agent("one", "depot", {"fill": {}}, context_tokens=4000)
    sandbox.run("ask", "Invest?", "--agents", "one", "--files", "notes.txt", "--no-summary")
    call = sandbox.calls()[-1]
    assert 0 < len(offered(call)) < 80 and all(each in call["prompt"] for each in offered(call))
    assert statuses(sandbox.record()["turns"][0]) == ["verified"] * 2


def passage(text, **fields):
    return Passage(text=text, place=Label("here"), **fields)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            passage("## Why\n\nThe rent is due to\nthe U.S. Navy. It is 4.5% more."),
            ["The rent is due to the U.S. Navy.", "It is 4.5% more."],
        ),
        (passage("+limit = 30\n+retry(call, limit)"), ["+limit = 30", "+retry(call, limit)"]),
        (passage("- the first item\n- the second item"), ["- the first item", "- the second item"]),
        (
            passage("売上高は前年より増加しました。利益は前年より減少しました。"),
            ["売上高は前年より増加しました。", "利益は前年より減少しました。"],
        ),
        (
            passage("rent: Paid. In full: 12\nwages: 30 and up", tables=(Rows((), 0, 2),)),
            ["rent: Paid. In full: 12", "wages: 30 and up"],
        ),
        (passage("We pay in March. We pay in April.", spans=(Span(0, 16, "struck"),)), ["We pay in April."]),
        (passage('It says "so"] and [S2.1: "more"] too.\n\n|---|---|---|'), []),
    ],
)
def test_what_can_be_quoted(given, expected):
    assert list(quotable({"S1.1": given})) == expected


def test_whatever_is_offered_is_found_again():
    pieces = [
        *SENTENCES,
        "not",
        "\n",
        "\n\n",
        "“so”",
        '"',
        "]",
        "(a)",
        "\\",
        "é",
        "4,200",
        "|",
        "- ",
        "**",
        "…",
    ]
    choose, count = random.Random(7), 0
    for _ in range(60):
        given = passage(" ".join(choose.choices(pieces, k=choose.randint(1, 30))))
        checker = Checker([Source(id="S1", name="notes", sha256="0", passages=(given,))])
        for words, id_ in quotable({"S1.1": given}).items():
            [(claim, quotes)] = cited_claims(f"So it is. {citation(id_, words)}")
            assert checker.check(claim, quotes)[0].status == "verified", (words, given.text)
            count += 1
    assert count > 100
