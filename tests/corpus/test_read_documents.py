import json

import docx
import pptx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from rebut.corpus.readers import read, read_document
from tests.support.documents import saved


def located(name, data):
    return [(p.locator, p.text) for p in read(name, data.encode() if isinstance(data, str) else data)]


def test_a_word_table_keeps_its_head():
    document = docx.Document()
    document.add_heading("Costs")
    document.add_paragraph("(In thousands)")
    table = document.add_table(0, 2)
    for row in [("Item", "2023"), *((f"A rather long name of a cost, {n}", "1,200") for n in range(40))]:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    last = read("a.docx", saved(document))[-1]
    assert last.context == "Costs\n(In thousands)\nItem | 2023"
    assert last.text.endswith("cost, 39 | 1,200\n")


def test_a_deck_gives_groups_tables_charts_and_notes():
    deck = pptx.Presentation()
    first, _, third = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3))
    first.shapes.title.text = "Plan"
    first.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    table = first.shapes.add_table(1, 2, 0, 0, 9, 9).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Sales", "12"
    first.notes_slide.notes_text_frame.text = "Unaudited"
    chart = CategoryChartData(number_format="0.0%")
    chart.categories = ["Q1", "Q2"]
    chart.add_series("Margin", [0.161, 0.2])
    third.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, chart)
    assert located("a.pptx", saved(deck)) == [
        ("slide 1", "Plan\nGrouped\nSales | 12\nNotes: Unaudited\n"),
        ("slide 3", "| Margin\nQ1 | 16.1%\nQ2 | 20.0%\n"),
    ]
    assert read_document("a.pptx", saved(deck)).gaps == ("no text on slide 2",)


def test_a_filings_table_has_whole_figures_under_their_headings():
    page = """<div style="font-weight:700">Income</div><table>
    <tr><td><td colspan=3>2023<td><td colspan=3>2022
    <tr><td>Sales<td>$<td>1,200<td><td><td>$<td>(35<td>)
    <tr><td>Margin<td><td>16.1<td>%<td><td colspan=2>9<sup>1</sup><td>
    <tr><td>Other<td><td><td><td><td><td>4<td></table>"""
    expected = "Income\n| 2023 | 2022\nSales | $1,200 | $(35)\nMargin | 16.1% | 9 [1]\nOther |  | 4\n"
    assert located("a.htm", page) == [("Income", expected)]


def test_a_page_gives_all_that_is_visible():
    page = """<?xml version="1.0" encoding="latin-1"?><html><style>p{}</style><body><nav>Menu</nav>
    <script>x = "{{ y }}"</script><p>Caf&eacute; <!-- no --><i>sa</i>les<br>rose<span hidden>not</span> 5%
    <div style="display: none">no</div><table><tr><td>Outer<table><tr><td>a<td>1</table></table>
    <footer>End</footer></body></html>After"""
    assert located("a.html", page) == [
        ("paragraphs 1-6", "Menu\nCafé sales\nrose 5%\nOuter\na | 1\nEnd\nAfter\n")
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "<p>{{ total }}</p>"),
        ("a.html", "<?php echo 1 ?><p>a</p>"),
        ("a.html", "<div id=app></div><script>go()</script>"),
        ("a.html", "<b>" * 3000 + "deep"),
        ("a.json", '{"a": 1, // note\n}'),
        ("a.json", "[" * 5000),
        ("a.jsonl", "not\njson"),
        ("a.csv", 'a,b\n"open,1\nc,2\n'),
        ("a.csv", "{% for r in rows %}a,b{% endfor %}"),
    ],
    ids=range(9),
)
def test_what_only_has_the_name_is_text(name, text):
    assert read(name, text.encode()) == read("a.txt", text.encode())


def test_json_keeps_paths_and_digits():
    assert located("a.json", '{"a": {"b": 1.10, "b": [null, "é"]}, "c": {}}') == [
        ("$.a.b to $.c", "a.b: 1.10\na.b[0]: null\na.b[1]: é\nc: {}\n")
    ]


def test_json_records_are_a_table():
    last = read("a.json", json.dumps({"plans": [{"name": "Basic", "fee": n} for n in range(200)]}).encode())[
        -1
    ]
    assert (last.context, last.locator[-15:]) == ("plans\nname | fee", "to $.plans[199]")


def test_a_bad_json_line_is_named_and_kept():
    reading = read_document("a.jsonl", b'{"a": 1, "b": "x"}\n\n{oops\n{"a": 2}\n')
    assert reading.passages[0].text == "a: 1 | b: x\n{oops\na: 2\n"
    assert reading.gaps == ("not JSON, so read as text: line 3",)


def test_json_lines_that_were_joined_keep_their_records():
    reading = read_document("a.jsonl", '{"a": 1}\n'.encode("utf-8-sig") * 2)
    assert (reading.passages[0].text, reading.gaps) == ("a: 1\na: 1\n", ())


def test_markdown_is_cut_at_headings_and_its_rows_keep_their_head():
    text = (
        "# Plan\n\n" + "Words. " * 40 + "\n\n```\n# code\n```\n## Costs\n\nIn euros\n\n| A | B |\n|--|--|\n"
    )
    first, second, *_, last = read("a.md", (text + "| Servers | 1,200 |\n" * 99).encode())
    assert first.locator == "lines 1-7 (Plan)"
    assert second.text.startswith("## Costs\n")
    assert last.context == "Costs\nIn euros\n| A | B |"


@given(
    st.lists(
        st.sampled_from(
            ["# H", "", "a | b", "-|-", "```", "- x", "> a | b", "> -|-", "===", "[a]: b", "w " * 200]
        )
    )
)
def test_markdown_stays_as_written(lines):
    text = "\n".join([*lines, "end\n"])
    assert "".join(passage.text for passage in read("a.md", text.encode())) == text
