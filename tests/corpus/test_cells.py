"""A cell keeps its label, headings and unit, whatever the table's shape."""

import random

import pytest

from rebut.core.grid import Cell
from rebut.core.masking import REDACTED, mask_passages
from rebut.core.source import Passage
from rebut.corpus.readers import read, tables
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.standing import marked


def cells(name: str, text: str) -> dict[str, Cell]:
    return by_text(read(name, text.encode()))


def by_text(passages: tuple[Passage, ...]) -> dict[str, Cell]:
    stored = [Passage.model_validate_json(passage.model_dump_json()) for passage in passages]
    assert tuple(stored) == passages
    assert all(p.text[cell.start : cell.end] == cell.text for p in stored for cell in p.cells())
    return {cell.text: cell for passage in stored for cell in passage.cells()}


def merged(*rows: list[str | tuple[str, int]]) -> tuple[Passage, ...]:
    flow, grid = Flow(), []
    for row in rows:
        column, own = 0, []
        for cell in row:
            text, width = cell if isinstance(cell, tuple) else (cell, 1)
            own.append(tables.Cell(column, width, text))
            column += width
        grid.append(own)
    flow.heading("Sales")
    flow.paragraph("(in millions)")
    flow.table(grid)
    return flow.passages()


def test_a_merged_heading_reaches_each_of_its_columns() -> None:
    passages = merged(
        ["Region", ("2023", 2), ("2024", 2)],
        ["Region", "Q1", "Q2", "Q1", "Q2"],
        ["North", "11", "", "21", "22"],
        ["South", "5", "6", ("closed", 2)],
    )
    cell = by_text(passages)["21"]
    assert (cell.label, cell.headings, cell.unit, cell.title) == (
        "North",
        ("2024", "Q1"),
        "(in millions)",
        "Sales",
    )
    assert "Region | 2023 | 2023 | 2024 | 2024\n" in passages[0].text
    assert "South | 5 | 6 | closed | closed\n" in passages[0].text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", ",2023,,2024,\nRegion,Q1,Q2,Q1,Q2\nNorth,11,,21,22\n"),
        ("a.tsv", "Region\t2023\t\t2024\t\n\tQ1\tQ2\tQ1\tQ2\nNorth\t11\t\t21\t22\n"),
        ("a.md", "| | 2023 | | 2024 | |\n|-|-|-|-|-|\n| | Q1 | Q2 | Q1 | Q2 |\n| North | 11 | | 21 | 22 |\n"),
        ("a.txt", "Sales\n\n||2023||2024||\n|---|---|\n||Q1|Q2|Q1|Q2|\n|North|11||21|22|\n"),
    ],
)
def test_two_levels_of_headings_without_merged_cells(name: str, text: str) -> None:
    found = cells(name, text)
    assert [found[figure].headings for figure in ("11", "21", "22")] == [
        ("2023", "Q1"),
        ("2024", "Q1"),
        ("2024", "Q2"),
    ]
    assert found["22"].label == "North"


def test_a_centred_heading_covers_the_columns_on_both_sides() -> None:
    text = "| | | Group | | | Parent | |\n|-|-|-|-|-|-|-|\n| | 2019 | 2018 | 2017 | 2019 | 2018 | 2017 |\n"
    found = cells("a.md", text + "| Cash | 1 | 2 | 3 | 4 | 5 | 6 |\n")
    assert [found[figure].headings[0] for figure in "123456"] == ["Group"] * 3 + ["Parent"] * 3
    found = cells("a.csv", ",,Year,,Change,\n,2019,2018,2017,Amount,Rate\nCash,1,2,3,4,5\n")
    assert [found[figure].headings[0] for figure in "12345"] == ["Year"] * 3 + ["Change"] * 2


def test_a_heading_that_wraps_stays_in_its_column() -> None:
    found = cells("a.csv", ",Net,,Gross\nItem,sales,Cost,margin\nTea,1,2,3\n")
    assert [found[figure].headings for figure in "123"] == [("Net", "sales"), ("Cost",), ("Gross", "margin")]


def test_a_first_row_of_words_is_no_heading() -> None:
    found = cells("a.csv", "Name,Role,Pay\nAnn,Chair,unpaid\nBob,Clerk,40\nCy\nDi,Cook,50\n")
    assert (found["50"].headings, found["50"].section, found["unpaid"].is_heading) == (("Pay",), "", False)


def test_subheadings_nest_and_end_at_their_totals() -> None:
    text = "Item,2024\nASSETS\nCurrent:\nCash,1\nTotal current,2\nLand,3\nTotal assets,4\nDEBTS\nLoans,5\n"
    found = cells("a.csv", text)
    assert [found[figure].section for figure in "12345"] == [
        *["ASSETS / Current:"] * 2,
        "ASSETS",
        "ASSETS",
        "DEBTS",
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.md", "a.txt"])
def test_a_long_table_keeps_its_structure_in_every_passage(name: str) -> None:
    rows = [["Item", "2024 ($m)", "2023 ($m)"], ["Costs:", "", ""]]
    rows += [[f"item {n}", "" if n % 3 else f"{n}.1", f"{n}.2"] for n in range(300)]
    lines = [",".join(row) if name == "a.csv" else f"| {' | '.join(row)} |" for row in rows]
    lines[1:1] = [] if name == "a.csv" else ["|---|---|---|"]
    passages = read(name, "\n".join(lines).encode())
    found = by_text(passages)
    for n in range(300):
        cell = found[f"{n}.2"]
        assert (cell.label, cell.section, cell.headings, cell.unit) == (
            f"item {n}",
            "Costs:",
            ("2023 ($m)",),
            "2023 ($m)",
        )
    assert "2023 ($m)" in passages[-1].context
    assert "Costs:" in passages[-1].context


def test_tables_side_by_side_are_two() -> None:
    passages = read("a.csv", b"Region,Sales,,Team,Staff\nNorth,10,,Legal,3\nSouth,20,,Audit,4\n,,,Tax,5\n")
    assert [p.text for p in passages] == [
        "Region | Sales\nNorth | 10\nSouth | 20\n",
        "Team | Staff\nLegal | 3\nAudit | 4\nTax | 5\n",
    ]


def test_a_spacer_column_does_not_part_a_table() -> None:
    found = cells("a.csv", "Item,2023,,2024,2025,,Note\nTea,1,,2,3,,new\nRum,4,,5,6,,old\n")
    assert (found["6"].label, found["old"].label) == ("Rum", "Rum")


def test_any_grid_comes_back_as_it_was() -> None:
    """With blanks, bars in cells, and rows too long for a passage."""
    chance = random.Random(1)
    for width in (3, 7, 40, 600):
        grid = [["Item", *(f"head{column}" for column in range(1, width))]]
        grid += [
            [
                f"row{row}",
                *(chance.choice(["", f"{row}.{at}", f"{row}.{at}", "a | b"]) for at in range(1, width - 1)),
                f"{row}.{width - 1}",
            ]
            for row in range(6)
        ]
        found = cells("a.csv", "\n".join(map(",".join, grid)))
        for row in grid[1:]:
            for heading, text in zip(grid[0], row, strict=True):
                if "." in text:
                    assert (found[text].label, found[text].headings) == (row[0], (heading,))


def test_a_list_of_json_objects_is_a_table() -> None:
    (passage,) = read("a.json", b'[{"plan": "Pro", "price": 40}, {"plan": "Max", "price": 90}]')
    assert [(cell.text, cell.headings) for cell in passage.cells()[-2:]] == [
        ("Max", ("plan",)),
        ("90", ("price",)),
    ]


def test_a_struck_heading_heads_nothing() -> None:
    passages = merged(["Item", f"{marked('2023', 'struck')} 2024"], ["Tea", "7"])
    assert by_text(passages)["7"].headings == ("2024",)


def test_masking_keeps_offsets_right() -> None:
    key = "ghp_" + "aB3dE6gH9" * 4
    passages = merged(["Item", key, "Fee"], ["Tea", key, f"{marked('5', 'struck')} 7"], ["Rum", "8", "9"])
    (passage,) = mask_passages(passages, "a.docx").passages
    assert key not in passage.model_dump_json()
    assert [passage.text[start:end] for start, end, _ in passage.spans] == ["5"]
    assert [by_text((passage,))[text].headings for text in ("8", "5 7")] == [(REDACTED,), ("Fee",)]


def test_a_passage_of_format_1_has_no_cells() -> None:
    assert Passage.model_validate({"text": "a | 1\n", "locator": "page 2", "page": 2}).cells() == []
