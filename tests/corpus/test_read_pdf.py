from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.corpus.readers import read, read_document
from tests.support.documents import SCAN, pdf

pytestmark = pytest.mark.usefixtures("spoiled_memory")
HEAD = "Nordwind AG\nStatement of Income\n(In thousands of euros)\nYear ended March 31,\t2031\t2030"
SHOWN = HEAD.replace("\t", " | ")
PROSE = "The company makes turbines, and it sells them to utilities in eleven countries across Europe.\n"


def rows(label, count):
    return "".join(f"{label} number {n} of the year\t€ 1,{n:03}\t(2,{n:03})\n" for n in range(count))


def test_every_passage_of_a_long_table_has_its_head_once_even_on_the_next_page():
    first, *rest = read("a.pdf", pdf(f"{PROSE * 3}{HEAD}\n{rows('Cost', 50)}1", rows("Cost", 9)))
    assert SHOWN in first.text + rest[0].text
    for passage in (first, *rest):
        if "Cost" in passage.text:
            assert (passage.context + passage.text).count(SHOWN) == 1
    assert (rest[-1].locator, rest[-1].page, rest[-1].context) == ("page 2", 2, SHOWN)


def test_a_second_table_has_its_own_head():
    second = "Statement of Cash Flows\n(In millions)\n\t2029\t2028"
    passages = read("a.pdf", pdf(f"{HEAD}\n{rows('Cost', 3)}{second}\nOperations:\n{rows('Cash', 45)}"))
    assert passages[0].text == f"{HEAD}\n{rows('Cost', 3)}".replace("\t", " | ")
    assert {passage.context for passage in passages[2:]} == {
        "Statement of Cash Flows\n(In millions)\n| 2029 | 2028\nOperations:"
    }


def test_a_label_that_wraps_after_an_abbreviation_does_not_end_the_table():
    passages = read(
        "a.pdf", pdf(f"{HEAD}\n{rows('Cost', 3)}Tax, net of effects in the U.K.\n{rows('and', 50)}")
    )
    assert {passage.context for passage in passages[1:]} == {SHOWN}


def test_a_standing_unit_governs_later_tables_of_money_only():
    unit = "(Euros in millions, unless otherwise stated)"
    pages = (
        f"Notes\n{unit}\n{PROSE}",
        f"Debt\n\t2031\t2030\n{rows('Bond', 3)}",
        "Staff\n\t2031\t2030\nWorks\t12\t14",
    )
    assert [passage.context for passage in read("a.pdf", pdf(*pages))] == ["", unit, ""]


def test_a_passage_starts_at_a_heading_and_a_running_header_is_none():
    pages = [f"Annual Report\nRisks\n{PROSE * 4}Outlook\n{PROSE * 3}", *[f"Annual Report\n{PROSE}"] * 2]
    passages = read("a.pdf", pdf(*pages))
    assert passages[1].text.startswith("Outlook\n")
    assert [passage.context for passage in passages[-2:]] == ["Outlook", ""]


def test_a_broken_word_is_mended_and_a_compound_keeps_its_hyphen():
    (passage,) = read("a.pdf", pdf("Our manu-\nfacturing is long-\nterm manufacturing."))
    assert passage.text == "Our manufacturing is long-term manufacturing.\n"


@pytest.mark.parametrize("text", ["7\n7", "78\n7\n%", "1\n2\n3\nx", "Units\n7", "-\n7"])
def test_a_lone_character_keeps_its_own_line(text):
    assert read("a.pdf", pdf(text))[0].text == f"{text}\n"


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        (b"1 0 0 1 99 99 Tm (1) Tj (2) Tj (3) Tj", "123"),
        (b"0 1 -1 0 99 99 Tm (123) Tj", "123"),
        (b"0 -1 1 0 99 99 Tm (123) Tj", "123"),
        (b".7 .7 -.7 .7 99 99 Tm (123456) Tj", "123456"),
        (
            b"1 0 0 1 99 99 Tm (H) Tj -2 Ts /F 5 Tf (2) Tj 0 Ts /F 8 Tf (O m) Tj 4 Ts /F 5 Tf (2) Tj",
            "H2O m^2",
        ),
        (b"1 0 0 1 99 99 Tm (7) Tj 0 -8 Td (8) Tj", "7\n8"),
    ],
    ids=["glyph by glyph", "upwards", "downwards", "slanted", "raised and lowered", "closely set"],
)
def test_only_a_true_line_break_parts_characters(drawing, text):
    assert read("a.pdf", pdf(b"BT /F 8 Tf %s ET" % drawing))[0].text == f"{text}\n"


def test_scanned_pages_are_named():
    reading = read_document("a.pdf", pdf(PROSE, SCAN, SCAN, PROSE, SCAN))
    assert [passage.page for passage in reading.passages if passage.text == "[not read: a scan]\n"] == [
        2,
        3,
        5,
    ]
    assert (reading.gaps, reading.scans) == (("a scan on pages 2-3, 5",), 3)


def test_threads_may_read_at_once():
    files = [pdf(*[f"Report {n}\n{PROSE * 9}"] * 5) for n in range(16)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, [""] * 16, files)) == [read("", data) for data in files]


LINES = st.sampled_from(
    [
        *HEAD.replace("\t", " ").split("\n"),
        PROSE.strip(),
        "Assets:",
        "Cash 1,200 (3)",
        "7",
        "Fees 9",
        "and so",
    ]
)


@given(st.lists(st.lists(LINES, min_size=1, max_size=70), min_size=1, max_size=3))
def test_passages_are_each_pages_text(pages):
    passages = read("a.pdf", pdf(*map("\n".join, pages)))
    for number, lines in enumerate(pages, 1):
        assert "".join(p.text for p in passages if p.page == number) == "\n".join(lines) + "\n"
    assert max(len(passage.text) for passage in passages) <= 1500
