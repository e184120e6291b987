import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.core.places import Numbered
from rebut.core.source import Passage, Source
from rebut.core.tokens import estimate_tokens
from rebut.corpus.corpus import Corpus
from rebut.turns.proposed_searches import read_queries


def source(*texts, number=1, kind="file", context=""):
    passages = [
        Passage(text=text, place=Numbered("page", n), context=context) for n, text in enumerate(texts, 1)
    ]
    return Source(id=f"S{number}", name=f"doc{number}", sha256="", kind=kind, passages=passages)


FILLER = [f"Depot {n} keeps the usual hours and serves district {n * 7}. " * 8 for n in range(60)]


def select(sources, tokens, queries):
    return Corpus({each.id: each for each in sources}).select(tokens, queries)


def shown(facts):
    return "\n\n".join(map(str, facts.documents))


@pytest.mark.parametrize(
    ("query", "passage"),
    [
        ("inventory shrinking", "Higher inventory shrink cost $4 million."),
        ("buybacks", "The board repurchased two million shares."),
        ("现金流如何", "本年度经营活动产生的现金流量净额下降。"),
        ('NEAR("debt" * OR', "Total debt is $9 million."),
    ],
)
def test_a_query_finds_its_passage(query, passage):
    facts = select([source(*FILLER, passage)], 400, [query])
    assert (
        f"[S1.61] page 61\n{passage}" in shown(facts)
        and "of the 61 passages of doc1" in facts.left_out[0].text
    )


def test_every_query_gets_a_hit_before_any_gets_a_second():
    facts = select([source(*FILLER, "The lease ends in May.")], 400, ["depot district", "lease"])
    assert "The lease ends" in shown(facts)


def test_a_disclaimer_loses_to_the_figures():
    disclaimer = "Forward-looking statements cover margin, margin outlook and operating margin. " * 5
    figures = "Operating margin was 16.1%, against 15.0%, as wages rose less than sales did in the year. " * 4
    text = shown(select([source(disclaimer, *FILLER, figures)], 220, ["operating margin"]))
    assert "16.1%" in text and "Forward-looking" not in text


def test_a_row_is_shown_with_its_headings():
    rows = source(*FILLER, "Cash | 737 | 431", context="In thousands\nItem | 2023 | 2022")
    assert "In thousands\nItem | 2023 | 2022\nCash | 737" in shown(select([rows], 150, ["cash"]))


@given(st.integers(1500, 9000), st.text())
def test_it_fits_while_a_diff_and_a_short_file_stay_whole(room, query):
    sources = [source(*FILLER[:4], kind="diff"), source(*FILLER, number=2), source("A short plan.", number=3)]
    text = shown(select(sources, room, [query]))
    assert (
        estimate_tokens(text) <= room
        and "".join(FILLER[:4]) in text
        and "A short plan." in text
        and "[S2." in text
    )


@pytest.mark.parametrize(
    "reply",
    [
        "Searches:\n1. free cash flow\n- **2023 debt**",
        '```json\n{"queries": ["free cash flow", "2023 debt"]}\n```',
    ],
)
def test_queries_are_read_from_a_list_or_json(reply):
    assert read_queries(reply) == ["free cash flow", "2023 debt"]
