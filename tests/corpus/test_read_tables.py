import csv
import io
from datetime import date, timedelta

import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from rebut.corpus.readers import read, read_document
from rebut.corpus.readers.numbers import shown
from tests.support.documents import ods, saved, xlsx

CLEAN = "Item | 2023 | 2022\nSales | 1234.5 | -7.25\nCafé | 12.5% | 3\n"


def text(name, data):
    return "".join(passage.text for passage in read(name, data))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "content",
    [
        "Item,2023,2022\nSales,1234.5,-7.25\nCafé,12.5%,3",
        "Item;2023;2022\r\nSales;1.234,5;-7,25\r\nCafé;12,5%;3\r\n",
        "sep=;\nItem;2023;2022\n;;\nSales;1 234,5;-7,25\n\nCafé;12,5%;3\n;;\n",
        'Item, 2023, 2022,\nSales, "1234,5", "-7,25",\nCafé, "12,5%", 3,\n',
        "\tItem\t2023\t2022\n\tSales\t1234.5\t-7.25\n\tCafé\t12.5%\t3\n",
    ],
)
def test_csv_reads_the_same_however_it_was_saved(content, encoding):
    assert text("A.CSV", content.encode(encoding)) == CLEAN


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,234", "2,500"], ["1,234", "2,500"]),
        (["1.234", "2.500"], ["1.234", "2.500"]),
        (["1,234", "2,5", "7.000"], ["1.234", "2.5", "7000"]),
        (["1 200", "\x1b[32m2,5\x1b[0m"], ["1200", "2.5"]),
        (["1,234", "2.5"], ["1,234", "2.5"]),
        (["0,125", "31.12.2023"], ["0.125", "31.12.2023"]),
        (["1,2", "1,2,3"], ["1,2", "1,2,3"]),
    ],
)
def test_a_decimal_comma_changes_only_when_it_is_certain(values, expected):
    data = "k;v\n" + "".join(f"a;{value}\n" for value in values)
    assert text("a.csv", data.encode()).splitlines()[1:] == [f"a | {value}" for value in expected]


def test_a_merge_field_in_a_cell_makes_no_template():
    assert text("a.csv", b"Subject;Rate\nHi {{name}};1,5\n") == "Subject | Rate\nHi {{name}} | 1.5\n"


def test_csv_rows_keep_their_title_and_headings_past_empty_rows():
    body = "".join(f"Product {n};{n},5;{n}\n\n" for n in range(99))
    _, *rest = read("a.csv", f"Sales, by product\nIn thousands\n\nItem;Net;Units\n{body}".encode())
    assert {passage.context for passage in rest} == {"Sales, by product\nIn thousands\nItem | Net | Units"}
    assert rest[-1].locator.endswith("-201")


@given(st.lists(st.lists(st.text('ab;,"', min_size=1), min_size=3, max_size=3)), st.sampled_from(",;\t"))
def test_any_csv_keeps_its_cells(rows, delimiter):
    rows = [["x", "y", "z"], *rows]
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    assert text("a.csv", out.getvalue().encode()).splitlines() == [" | ".join(row) for row in rows]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (12.0, "", "12"),
        (0.00001, "", "0.00001"),
        (0.161, "0.0%", "16.1%"),
        (-0.05, "0%", "-5%"),
        (16.1, '0.0"%"', "16.1%"),
        (2.675, "0.00", "2.675"),
        (1.005, "0.00", "1.005 (shown as 1.01)"),
        (4.04, '0.0"x"', "4.04 (shown as 4.0x)"),
        (0.0049, "0%", "0.49% (shown as 0%)"),
        (-0.3, "0;(0)", "-0.3 (shown as (0))"),
        (1234567, "#,##0,", "1234567 (shown as 1,235)"),
        (10_000 / 3, "#,##0", "3,333.33"),
        (1 / 3, "0%", "33.3333% (shown as 33%)"),
        (0.1 + 0.2 - 0.3, "0.00", "0.00"),
        (1, '"Yes";;"No"', "1 (shown as Yes)"),
        (-1234.5, "#,##0_);[Red](#,##0)", "(1,234.5)"),
        (-3, "0;[Red]0", "-3"),
        (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$1,234.50"),
        (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
        (1_480_000, '0.0,,"m"', "1480000 (shown as 1.5m)"),
        (1.5, "0.0##", "1.5"),
        (501, "00000", "00501"),
        (12345, "0.00E+00", "12345"),
        (0.5, "# ?/?", "0.5"),
    ],
)
def test_a_number_gives_its_value_and_any_display_that_differs(value, code, expected):
    assert shown(value, code) == expected


def test_a_sheet_has_true_addresses_and_several_tables():
    def fill(book):
        sheet = book.add_worksheet("P&L")
        sheet.write_column("B3", ["Income", "In thousands"])
        sheet.write_row("C5", [2023, 2022])
        for n in range(60):
            sheet.write_row(5 + n, 1, [f"Line of cost {n}", 100 + n, 200.5])
        sheet.write_row("B68", ["Ratio", "Value", "As of"])
        sheet.write("B69", "Margin")
        sheet.write("C69", 0.161, book.add_format({"num_format": "0.0%"}))
        sheet.write("D69", date(2023, 1, 28), book.add_format({"num_format": "d-mmm-yy"}))

    first, second, *_, ratios = read("A.XLSM", xlsx(fill))
    assert first.locator.startswith("'P&L'!B3:D")
    assert second.context == "Income\nIn thousands\n| 2023 | 2022"
    assert (ratios.locator, ratios.text) == (
        "'P&L'!B68:D69",
        "Ratio | Value | As of\nMargin | 16.1% | 2023-01-28\n",
    )


def test_formulas_give_their_saved_value_or_are_named():
    def fill(book):
        sheet = book.add_worksheet("Model")
        for column, value in enumerate([7, "#DIV/0!", ""]):
            sheet.write_formula(0, column, "=Z9", None, value)

    reading = read_document("a.xlsx", xlsx(fill))
    assert reading.passages[0].text == "7 | #DIV/0!\n"
    assert reading.gaps == ("formulas with no saved value in Model!C1 (open the workbook and save it)",)


def test_a_decimal_comma_typed_as_text_leaves_formatted_numbers_alone():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write("A1", "1.234,5")
        sheet.write("A2", 2500, book.add_format({"num_format": "#,##0"}))

    assert text("a.xlsx", xlsx(fill)) == "1234.5\n2,500\n"


def test_an_old_workbook():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    cells = [("Margin", "General"), (0.161, "0.0%"), (date(2023, 1, 28), "D-MMM-YY"), (True, "General")]
    for column, (value, code) in enumerate(cells, 1):
        sheet.write(4, column, value, xlwt.easyxf(num_format_str=code))
    (passage,) = read("a.xls", saved(book))
    assert (passage.locator, passage.text) == ("Old!B5:E5", "Margin | 16.1% | 2023-01-28 | TRUE\n")


def test_an_export_that_only_calls_itself_xls():
    assert text("a.xls", b"a\t1\n") == text("a.xls", b"<table><tr><td>a<td>1</table>") == "a | 1\n"
    assert text("a.xls", "a\t1\r\n".encode("utf-16")) == "a | 1\n"


def test_an_opendocument_sheet():
    data = ods(
        '<t:table-row t:number-rows-repeated="2"><t:table-cell/></t:table-row><t:table-row><t:table-cell/>'
        "<t:table-cell><x:p>Net<x:s/>margin</x:p></t:table-cell>"
        '<t:table-cell o:value-type="percentage" o:value="0.161"><x:p>16,1 %</x:p></t:table-cell>'
        '<t:table-cell t:number-columns-repeated="2" o:value-type="float" o:value="2.5"><x:p>2,5</x:p></t:table-cell>'
        '<t:table-cell t:formula="of:=1"/><t:table-cell t:number-columns-repeated="16000"/></t:table-row>'
        '<t:table-row t:number-rows-repeated="1048000"><t:table-cell/></t:table-row>'
    )
    reading = read_document("a.ods", data)
    assert [(p.locator, p.text) for p in reading.passages] == [
        ("Data!B3:E3", "Net margin | 16.1% | 2.5 | 2.5\n")
    ]
    assert "Data!F3" in reading.gaps[0]


def test_a_duration_is_not_read_as_a_date():
    old = xlwt.Workbook()
    old.add_sheet("Hours").write(0, 0, 1.25, xlwt.easyxf(num_format_str="[h]:mm:ss"))
    assert text("a.xls", saved(old)) == "30:00:00\n"
    assert shown(timedelta(hours=30)) == "30:00:00"
    assert shown(timedelta(minutes=-90)) == "-1:30:00"
