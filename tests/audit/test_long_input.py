"""What a model prints when it is stuck in a loop. Each once took time that grew with the square of its length."""

import pytest

from rebut.audit.prose import cited_claims
from rebut.audit.quotes.search import Wording
from rebut.audit.types import Quote
from rebut.turns.calls import finish_value
from tests.audit.test_claims import REPORT


@pytest.mark.parametrize(
    "lead",
    ["\n" * 100_000, "[S1" + " " * 100_000, "[S1:a" * 20_000, '[S1: "a ' * 10_000, "[S1]" * 20_000],
    ids=range(5),
)
def test_a_citation_is_found_after_a_loop(lead):
    assert cited_claims(f"{lead}x\nTolls rose [S2.1].") == [("Tolls rose.", [Quote("", "S2", 1)])]


def test_each_figure_of_an_endless_sentence_is_placed():
    figures = REPORT.trace_texts(["Revenue $77, " * 5000])
    assert [each.at for each in figures] == list(range(8, 65_000, 13))


def test_calls_that_never_close_give_no_answer():
    assert finish_value('\nfinish("a", "' * 30_000 + "x") == ""
    assert finish_value('finish("a", "one (1)\\n\'two\'" )\n```') == "one (1)\n'two'"


def test_a_quote_of_endless_cells_has_words():
    assert not Wording("1," * 100_000).is_trivial
