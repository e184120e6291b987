"""A PDF's tables and columns come from where its text stands."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rebut.corpus.readers import read
from tests.support.documents import pdf, typed

pytestmark = pytest.mark.usefixtures("spoiled_memory")


def values(*pages, **entries):
    passages = read("a.pdf", pdf(*pages, **entries))
    return {c.text: c for passage in passages for c in passage.cells() if not c.is_heading and not c.is_label}


def placed(*lines, top=700):
    """Each line maps a distance from the left to its text."""
    return b"".join(typed(text, x, top - 10 * n) for n, line in enumerate(lines) for x, text in line.items())


def test_a_blank_cell_keeps_its_column():
    found = values("Item\t2024\t2023\nRevenue\t910\t840\nImpairment\t\t75\nSettlement\t32")
    assert [(found[text].label, *found[text].headings) for text in ("75", "32")] == [
        ("Impairment", "2023"),
        ("Settlement", "2024"),
    ]


def test_a_column_with_no_values_keeps_its_heading():
    found = values("Item\tPaid in\tPaid out\tBalance\nQuarry\t\t6,250\t15,150\nMill\t\t10\t15,140")
    assert found["6,250"].headings == ("Paid out",)


@pytest.mark.parametrize("turn", [b"", b"0 1 -1 0 750 0 cm "], ids=["upright", "on its side"])
def test_two_levels_of_headings_signs_set_apart_and_a_label_that_wraps(turn):
    found = values(
        turn
        + placed(
            {236: "2024", 356: "2023"},
            {210: "Gross", 270: "Net of", 330: "Gross", 390: "Net of"},
            {210: "sales", 270: "tax", 330: "sales", 390: "tax"},
            {36: "Cash paid to the owners of"},
            {44: "leased sites", 200: "$", 214: "11", 260: "$", 274: "(12", 288: ")", 334: "13", 394: "14"},
            {36: "Other", 214: "21", 274: "22", 334: "23", 394: "24"},
        )
    )
    assert found["$ (12 )"].headings == ("2024", "Net of tax")
    assert (found["13"].label, found["13"].headings) == (
        "Cash paid to the owners of leased sites",
        ("2023", "Gross sales"),
    )


def test_a_table_keeps_its_headings_and_unit_over_a_page_break():
    first = "Costs\n(In millions)\nItem\t2024\t2023\nRent\t1\t2\nFuel\t3\t4\n\n\nPage 1"
    cell = values(first, "Wages\t\t75\nTaxes\t\t76")["75"]
    assert (cell.title, cell.unit, cell.headings) == ("Costs", "(In millions)", ("2023",))


def test_a_table_that_opens_a_page_has_its_own_title():
    first = "Statement of Income\n(In millions)\n\t2024\t2023\nSales\t1\t2\nCosts\t3\t4"
    second = "Balance Sheet\n(In thousands)\n\tMay 26,\tMay 27,\n\t2024\t2023\nCash\t5\t6\nDebt\t7\t8"
    cell = values(first, second)["8"]
    assert (cell.title, cell.unit, cell.headings) == ("Balance Sheet", "(In thousands)", ("May 27, 2023",))


LEFT = {36: "Sales"}, {36: "Region", 150: "2024"}, {36: "North", 150: "11"}, {36: "South", 150: "12"}
RIGHT = {300: "Staff"}, {300: "Site", 420: "People"}, {300: "Leeds", 420: "21"}, {300: "York", 420: "22"}


@pytest.mark.parametrize("page", [placed(*LEFT) + placed(*RIGHT), placed(*map(dict.__or__, LEFT, RIGHT))])
def test_tables_side_by_side_are_two(page):
    found = values(page)
    assert [(found[text].title, found[text].label, *found[text].headings) for text in ("12", "22")] == [
        ("Sales", "South", "2024"),
        ("Staff", "York", "People"),
    ]


@pytest.mark.parametrize("by_line", [False, True])
def test_two_columns_of_prose_are_read_in_turn(by_line):
    left = [{36: f"and line {n} of the first column runs on to its end"} for n in range(6)]
    right = [{230: f"and line {n} of the other column runs on as well"} for n in range(6)]
    page = placed(*map(dict.__or__, left, right)) if by_line else placed(*left) + placed(*right)
    (passage,) = read("a.pdf", pdf(page))
    assert passage.text.splitlines() == [text for line in left + right for text in line.values()]


def test_the_lines_of_a_boxed_cell_are_one_row():
    grid = b"".join(b"30 %d 200 0.5 re f " % y for y in (708, 698, 668, 658)) + b"140 658 0.5 50 re f "
    lines = {36: "Region", 150: "2024"}, {36: "North"}, {36: "America,", 150: "11"}, {36: "Mexico"}
    found = values(grid + placed(*lines, {36: "South", 150: "12"}))
    assert [found[text].label for text in ("11", "12")] == ["North America, Mexico", "South"]


def test_a_list_is_no_table():
    (passage,) = read(
        "a.pdf", pdf(placed({36: "(a)", 70: "Pay the rent"}, {36: "(b)", 70: "Insure the site"}))
    )
    assert passage.text == "(a) Pay the rent\n(b) Insure the site\n"


WORDS = st.sampled_from(
    ["Total", "net of tax", "2024", "1,200", "(3)", "7%", "Sales:", "(In millions)", "—", "$"]
)


@settings(max_examples=60)
@given(
    st.lists(st.dictionaries(st.sampled_from(range(36, 500, 55)), WORDS, min_size=1), min_size=1, max_size=9)
)
def test_no_word_is_lost_wherever_it_stands(lines):
    text = "".join(passage.text for passage in read("a.pdf", pdf(placed(*lines))))
    words = [word for line in lines for word in line.values()]
    assert [word for word in words if text.count(word) < words.count(word)] == []


@pytest.mark.parametrize("top", [740, 722])
def test_a_title_and_a_company_name_above_a_table_are_no_headings(top):
    banner = placed({72: "Statements of Income", 400: "Acme Incorporated"}, top=top)
    rows = ({72: "(in millions)", 400: "2022", 470: "2021"}, {72: "Sales", 400: "910", 470: "840"})
    before = placed({72: "Tax Disputes"}, {72: "These are open."})
    pages = [typed("Contents", 72, 780) + page for page in (before, before, banner + placed(*rows))]
    assert values(*pages)["910"].headings == ("2022",)
    assert not any("Tax" in each.context for each in read("a.pdf", pdf(*pages)) if each.page == 3)


def test_a_first_row_of_ranges_is_no_heading():
    rows = ({72: "Net sales", 380: "$10.9 billion to $11.0 billion"}, {72: "Margin", 380: "4% to 5%"})
    (passage,) = read("a.pdf", pdf(placed({400: "FY23 Outlook"}, *rows)))
    assert "Net sales | $10.9 billion to $11.0 billion" in passage.text


def test_figures_a_sliver_apart_on_several_lines_are_cells():
    rows = [("Glass", "3,306", "3,700"), ("Fibre", "5,023", "4,349")]
    drawn = b"".join(
        b"BT /F1 10 Tf 72 %d Td (%s) Tj 60 0 Td [(%s) -110 (%s)] TJ ET\n"
        % (700 - 12 * n, *map(str.encode, row))
        for n, row in enumerate(rows)
    )
    assert "Fibre | 5,023 | 4,349" in read("a.pdf", pdf(drawn))[0].text


def test_a_narrow_gap_that_nobody_typed_parts_two_cells():
    rows = [("Item", "Paid", "Sum"), ("Rent", "monthly", "910"), ("Fuel", "weekly", "75")]
    page = placed(*({36: item, 64: paid, 160: amount} for item, paid, amount in rows))
    assert read("a.pdf", pdf(page))[0].text.splitlines() == [" | ".join(row) for row in rows]


def test_amounts_above_a_centred_label_stay_out_of_the_heading():
    head = typed("Value", 200, 700) + typed("Range", 300, 700) + b"30 696 m 400 696 l S "
    row = {36: "Loans", 200: "$47", 300: "Median $46"}
    text = read("a.pdf", pdf(head + placed({300: "$40 - $51"}, row, top=686)))[0].text
    assert text.splitlines() == ["| Value | Range", "|  | $40 - $51", "Loans | $47 | Median $46"]
