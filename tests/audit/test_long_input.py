"""What a model prints when it is stuck in a loop. Each once took time that grew with the square of its length."""

import pytest

from rebut.audit.prose import cited_claims
from rebut.audit.quotes.search import Wording
from rebut.audit.types import Quote
from rebut.core.citation import Audit
from rebut.reports.marks import marked
from rebut.turns.calls import finish_value
from tests.audit.test_claims import REPORT


@pytest.mark.parametrize(
    "lead",
    ["\n" * 100_000, "[S1" + " " * 100_000, "[S1:a" * 20_000, '[S1: "a ' * 10_000, "[S1]" * 20_000],
    ids=range(5),
)
def test_a_citation_is_found_after_a_loop(lead):
    assert cited_claims(f"{lead}x\nTolls rose [S2.1].") == [("Tolls rose.", [Quote("", "S2", 1)])]


@pytest.mark.parametrize("loop", ["Revenue $77, ", "Revenue $77.\n"])
def test_each_figure_of_a_loop_is_marked_once_and_keeps_few_words(loop):
    text = loop * 2000
    figures = tuple(REPORT.trace_texts([text]))
    assert max(len(each.line) for each in figures) < 1000
    marks = marked(text, Audit(figures=figures)).marks
    assert [mark[:2] for mark in marks] == [(at, at + 3) for at in range(8, 26_000, 13)]


def test_calls_that_never_close_give_no_answer():
    assert finish_value('\nfinish("a", "' * 30_000 + "x") == ""
    assert finish_value('finish("a", "one (1)\\n\'two\'" )\n```') == "one (1)\n'two'"


def test_a_quote_of_endless_cells_has_words():
    assert not Wording("1," * 100_000).is_trivial
