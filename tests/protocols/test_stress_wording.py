"""The quality checks judge what was meant, in the ways that models word it."""

from types import SimpleNamespace as Stub

import pytest
from pydantic import TypeAdapter

from rebut.protocols.stress.checks import killer_risks_actionable, thesis_narrowed
from rebut.protocols.stress.schemas import _one_of
from rebut.protocols.stress.wording import can_be_watched, challenges, names_missing_data

RISK = "Customers leave for cheaper rivals"


@pytest.mark.parametrize(
    ("thesis", "surviving", "narrower"),
    [
        ("Прибыль вырастет", "Прибыль вырастет, только если маржа превысит 20%", True),
        ("Zisk poroste o 5 %", "Zisk jistě poroste o 5 %", False),
        ("Acme will grow", "Acme will grow, and triple by May 2030", False),
        ("Acme will grow", "Acme Limited will grow", False),
        ("Acme will grow", "Acme may grow", True),
    ],
)
def test_only_a_limit_narrows_a_thesis(thesis, surviving, narrower):
    assert thesis_narrowed(Stub(thesis=thesis, surviving_thesis=surviving)).passed == narrower


def test_a_count_in_words_or_an_event_is_a_threshold():
    assert can_be_watched("Churn", "More than three stores close") and can_be_watched(
        "P/E", "The issuer defaults"
    )
    assert not can_be_watched("Churn", "If one sees things get worse") and not can_be_watched("-", "Below 3")


def test_every_fault_of_the_killer_risks_is_named():
    ledger = [Stub(id=name, support="barred", claim=RISK) for name in ("R1", "R2")]
    risks = [Stub(risk=RISK, indicator="Churn", threshold="Worse")]
    detail = killer_risks_actionable(Stub(ledger=ledger, killer_risks=risks)).detail
    assert all(part in detail for part in ("threshold", "R1", "R2"))


def test_a_choice_is_read_whatever_space_surrounds_it():
    assert TypeAdapter(_one_of(["dismissed"])).validate_python("\t**Dismissed**\r\n") == "dismissed"


@pytest.mark.parametrize(
    ("objection", "counts"),
    [
        ("The claim is true only for 2022; sales fell in 2023.", True),
        ("The bull is right that sales rose. All of it came from one customer who has left.", True),
        ("Agreed prices with suppliers expire in March, so costs will jump.", True),
        ("Agreed interest rates reset in March.", True),
        ("Agreed-upon prices expire in March.", True),
        ("No commentary from management backs it.", True),
        ("I agree, but it was a one-off.", True),
        ("The bull is right that sales rose.", False),
        ("Agreed in full.", False),
        ("No objections.", False),
        ("Yes, correct.", False),
        ("TBD", False),
        ("sales rose!", False),
    ],
)
def test_a_challenge_may_open_with_a_concession(objection, counts):
    assert challenges(objection, "Sales rose.") == counts


@pytest.mark.parametrize(
    ("gap", "counts"),
    [
        ("Name and terms of the largest customer contract", True),
        ("None of the filings gives customer churn.", True),
        ("Nothing on the loan's covenants was disclosed.", True),
        ("No material data gaps in the filings", False),
        ("Nothing further comes to mind.", False),
        ("More data is needed", False),
    ],
)
def test_a_gap_names_what_is_missing(gap, counts):
    assert names_missing_data(gap) == counts
