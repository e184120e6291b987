import os
import shutil
import subprocess
from datetime import date
from io import BytesIO
from struct import pack
from zipfile import ZipFile

import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from xlsxwriter.color import Color

from rebut.corpus.readers import Settings, Unreadable, read_document
from rebut.corpus.readers.numbers import dated, shown
from tests.support.documents import ods, saved, xlsx, zipped
from tests.support.workbooks import rich, wide, xlsb

DEAL = """\
|  | 2024 | 2024
Region | Item | Q1 | Q2 | [hidden column] Floor
North | Leverage | 4.04 (shown as 4.0x) | (1,234.5) | 9
North | Churn | 0.49% (shown as 0%) | 0.30
| Sales | 1234567 (shown as 1,235)
| Old fee | 500 | pay 30 60 days
| [hidden row] Bonus | 48 [1] | 10^6
| Due | 2023-01-28 | 30:00:00
|  | Signed
Comment on Deal!C6 (Old fee):
Ask Legal
Unaudited R&D
Subject to audit
"""
OFFICE = shutil.which("soffice")
RULE = "a rule that may strike out cells"
SHEET = "xl/worksheets/sheet1.xml"


def text(reading):
    return "".join(passage.text for passage in reading.passages)


def standings(reading):
    return [(p.text[span.start : span.end], span.standing) for p in reading.passages for span in p.spans]


def check_rich(name, data):
    reading = read_document(name, data)
    assert (text(reading), reading.gaps) == (DEAL, ())
    comment = "Comment on Deal!C6 (Old fee):\nAsk Legal"
    assert standings(reading) == [("500", "struck"), ("30", "struck"), (comment, "comment")]
    assert reading.hidden == ("the sheet 'Bridge'", "invisible text in Deal!D5, Deal!B9")
    whole = read_document(name, data, Settings(include_hidden=True))
    assert all(words in text(whole) for words in ("777", "walk away", "reserve price"))
    assert not whole.hidden


def linked(base, **parts):
    """Hangs each part on the first sheet, by a link of the kind that its key names."""
    links = "".join(f'<Relationship Id="{kind}" Type="a/{kind}" Target="{kind}.xml"/>' for kind in parts)
    files = {f"xl/worksheets/{kind}.xml": xml for kind, xml in parts.items()}
    return zipped(
        files | {"xl/worksheets/_rels/sheet1.xml.rels": f"<Relationships>{links}</Relationships>"}, base
    )


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.zip", "a.bak", "a"])
def test_a_workbook_as_its_author_sees_it(name):
    check_rich(name, xlsx(rich))


@pytest.fixture(params=["xlsx", "xls", "ods"])
def resaved(request, tmp_path):
    """Gives the name and the bytes of a file as LibreOffice saves it."""
    if not OFFICE:
        pytest.skip("needs LibreOffice")

    def save(name, data):
        (tmp_path / name).write_bytes(data)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [OFFICE, profile, "--headless", "--convert-to", request.param, "--outdir", "out", name]
        subprocess.run(command, cwd=tmp_path, env={"PATH": os.defpath, "HOME": str(tmp_path)}, check=True)
        made = (tmp_path / "out" / name).with_suffix(f".{request.param}")
        return made.name, made.read_bytes()

    return save


def ruled(book):
    """Only the first sheet has a rule that strikes out."""
    for name, look in {"Fees": {"font_strikeout": True}, "Rent": {"font_color": "red"}}.items():
        sheet = book.add_worksheet(name)
        sheet.write_row("A1", ["Old", 500, "void"])
        given = book.add_format({"num_format": "0.000", **look})
        sheet.conditional_format("A1:B1", {"type": "formula", "criteria": '=$C1="void"', "format": given})


def check_ruled(name, data):
    reading = read_document(name, data)
    assert [passage.context for passage in reading.passages] == [f"[not read: {RULE}]", ""]
    assert reading.gaps == (f"not read: {RULE} (Fees!A1:C1)",)


@pytest.mark.real
def test_a_workbook_reads_the_same_as_libreoffice_saves_it(resaved):
    check_rich(*resaved("a.xlsx", xlsx(rich)))
    check_ruled(*resaved("b.xlsx", xlsx(ruled)))


@pytest.mark.real
def test_check_boxes_as_libreoffice_saves_them(resaved):
    names = {name: name for name in ("office", "table", "text", "form")} | {
        "d": "drawing",
        "s": "svg-compatible",
    }
    spaces = " ".join(f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in names.items())
    size = 's:x="0.1cm" s:y="0.02cm" s:width="1.5cm" s:height="0.4cm"'
    cells = "".join(
        f'<table:table-cell><d:control d:control="{one}" {size}/></table:table-cell>' for one in "ab"
    )
    source = f"""<?xml version="1.0"?>
        <office:document {spaces} office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
        <office:body><office:spreadsheet><table:table table:name="Q"><office:forms><form:form>
        <form:checkbox form:id="a" form:label="Yes" form:state="checked" form:current-state="checked"/>
        <form:checkbox form:id="b" form:label="No"/></form:form></office:forms><table:table-row>
        <table:table-cell><text:p>Insured</text:p></table:table-cell>{cells}</table:table-row>
        </table:table></office:spreadsheet></office:body></office:document>"""
    assert text(read_document(*resaved("a.fods", source.encode()))) == "Insured | ☒ Yes | ☐ No\n"


def test_white_text_shows_on_a_table_style_or_a_rule():
    def fill(book):
        sheet, white = book.add_worksheet("S"), book.add_format({"font_color": "white"})
        sheet.add_table("A1:A2", {"columns": [{"header": "Item", "header_format": white}]})
        sheet.write_row("B1", ["Late", "Secret"], white)
        sheet.conditional_format("B1", {"type": "no_blanks", "format": book.add_format({"bg_color": "red"})})
        sheet.write_rich_string("A2", "Rent", white, " (too low)", " due")
        sheet.write_rich_string("A3", "Rent", white, " (too low)", " due")

    reading = read_document("a.xlsx", xlsx(fill))
    assert text(reading).startswith("Item | Late\n")
    assert text(reading).endswith("\nRent due\n")
    assert reading.hidden == ("invisible text in S!C1, S!A3",)


def test_a_rule_that_strikes_out_is_named_beside_its_cells():
    check_ruled("a.xlsx", xlsx(ruled))


def old_book(*records):
    """One row, and these further records of its sheet."""
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    sheet.header_str = sheet.footer_str = b""
    sheet.write(0, 0, "Old")
    data = sheet.get_biff_data()
    more = b"".join(pack("<2H", kind, len(body)) + body for kind, body in records)
    sheet.get_biff_data = lambda: data[:-4] + more + data[-4:]
    return saved(book)


def old_rule(strikes, *, is_later=False):
    look = pack("<IH2x68xB49x", 3 << 25, 0, 0x80 * strikes)  # a number format, then a font
    if is_later:
        return old_book((0x879, bytes(24)), (0x87A, pack("<18xI", len(look)) + look))
    return old_book((0x1B0, bytes(22)), (0x1B1, bytes(6) + look))


def binary_rule(strikes, *, is_later=False):
    look = pack("<3H2HB", 0, 0, 1, 29, 5, strikes)
    ruled = (
        [(1046, bytes(40)), (1048, bytes(40))]
        if is_later
        else [(461, bytes(28)), (463, pack("<3I", 2, 1, 1))]
    )
    records = [(0, bytes(17)), (6, bytes(8) + wide("Old")), *ruled]
    return xlsb({("Data", 0): records}, styles=[(507, bytes(6)), (1171 if is_later else 507, look)])


def open_rule(strikes, *, is_later=False):
    """Excel gives the rule in the cell's style, and LibreOffice also after the rows."""
    line = f'<o:text-properties o:text-line-through-style="{"solid" if strikes else "none"}"/>'
    rule = "" if is_later else '<o:map o:condition="x" o:apply-style-name="Void_5f_1"/>'
    styles = f'<o:style o:family="table-cell" o:name="own">{rule}</o:style>'
    styles += f'<o:style o:family="table-cell" o:name="Void_5f_1" o:display-name="Void_1">{line}</o:style>'
    after = '<t:conditional-format t:target-range-address="Data.A1:Data.A1">'
    after += '<t:condition t:apply-style-name="Void_1"/></t:conditional-format>'
    row = '<t:table-row><t:table-cell t:style-name="own"><x:p>Old</x:p></t:table-cell></t:table-row>'
    return ods(row + after * is_later, styles)


@pytest.mark.parametrize(
    ("name", "make"), [("a.xls", old_rule), ("a.xlsb", binary_rule), ("a.ods", open_rule)]
)
@pytest.mark.parametrize("is_later", [False, True])
def test_each_format_tells_a_rule_that_strikes_out_from_others(name, make, is_later):
    assert read_document(name, make(True, is_later=is_later)).gaps == (f"not read: {RULE} (Data!A1)",)
    assert read_document(name, make(False, is_later=is_later)).gaps == ()


def test_the_first_pages_header_is_read_only_where_it_is_used():
    texts = ["", "", "&CStale", "", "&CDraft", ""]
    old = b"".join(pack("<HB", len(one), 0) + one.encode() for one in texts if one)
    margins = (
        '<headerFooter differentFirst="1"><evenHeader>Stale</evenHeader><firstHeader>Draft</firstHeader>'
    )
    row = '<sheetData><row><c t="str"><v>Old</v></c></row></sheetData>'
    files = {
        "a.xls": old_book((0x89C, pack("<28x5H", 2, *map(len, texts[2:])) + old)),
        "a.xlsb": xlsb(
            {
                ("Data", 0): [
                    (0, bytes(17)),
                    (6, bytes(8) + wide("Old")),
                    (479, b"\2\0" + b"".join(map(wide, texts))),
                ]
            }
        ),
        "a.xlsx": zipped(
            {SHEET: f'<worksheet xmlns="a">{row}{margins}</headerFooter></worksheet>'},
            xlsx(lambda book: book.add_worksheet("Data")),
        ),
    }
    for name, data in files.items():
        reading = read_document(name, data)
        assert (text(reading), reading.hidden) == (
            "Old\nDraft\n",
            ("a header or footer that no page shows (Data)",),
        )


def test_cells_follow_the_rules_of_other_text():
    def fill(book):
        sheet, look = book.add_worksheet("S"), lambda **facts: book.add_format(facts)
        sheet.write_rich_string("A1", "3", look(font_script=1), "1", "/", look(font_script=2), "2", "%")
        sheet.write("B1", "I", look(font_name="Wingdings 3"))
        sheet.write("C1", "Nearly white", look(font_color="#FEFEFE"))
        sheet.write("D1", "In the theme's blue", look(font_color=Color.theme(4, 0), bg_color="#4F81BD"))
        sheet.write("E1", "In its tint", look(font_color=Color.theme(4, 1), bg_color="#DCE6F1"))
        sheet.write_rich_string("F1", "12", look(font_color="white"), "0", "4")

    reading = read_document("a.xlsx", xlsx(fill))
    assert (text(reading), reading.gaps) == (
        "3 1/2% | [not read: a symbol] | 12 4\n",
        ("not read: a symbol (S)",),
    )
    assert reading.hidden == ("invisible text in S!C1, S!D1, S!E1, S!F1",)


def test_invisible_text_in_a_text_box_stays_home():
    def boxed(book):
        sheet, white = book.add_worksheet("S"), {"color": "white"}
        sheet.insert_textbox("A1", "Seen", {"font": white, "fill": {"color": "navy"}})
        sheet.insert_textbox("A9", "White", {"font": white})
        sheet.insert_textbox("A19", "Tiny", {"font": {"size": 1}})

    reading = read_document("a.xlsx", xlsx(boxed))
    assert (text(reading), reading.hidden) == ("Seen\n", ("invisible text (2 times: S)",))
    shapes = '<t:shapes><t:shape t:display="none"><x:p>Hidden</x:p></t:shape>'
    shapes += '<t:shape><x:p>Seen<x:span x:style-name="T">Tiny</x:span></x:p></t:shape></t:shapes>'
    tiny = '<o:style o:family="text" o:name="T"><o:text-properties o:font-size="1pt"/></o:style>'
    reading = read_document("a.ods", ods(shapes, tiny))
    assert (text(reading), reading.hidden) == ("Seen\n", ("a hidden shape (Data)", "invisible text (Data)"))


def old_text_box(words, switches):
    shape = (
        b"\xa2\x0c\x0a\xf0\x08\0\0\0"
        + bytes(8)
        + pack("<2HIHIHI", 0x23, 0xF00B, 12, 0x80, 0, 0x3BF, switches)
    )
    written = [(0x1B6, pack("<10xH6x", len(words))), (0x3C, b"\0" + words), (0x3C, bytes(16))]
    return [(0xEC, shape), (0x5D, pack("<4xH20x", 6)), *written]


def with_controls():
    box = '<shape style="{}"><textbox>{}</textbox><ClientData ObjectType="Label"/></shape>'
    drawing = f"<xml>{box.format('visibility:hidden', 'Floor')}{box.format('', 'Seen')}</xml>"
    return linked(xlsx(lambda book: book.add_worksheet("Data").write("A1", "Old")), vmlDrawing=drawing)


@pytest.mark.parametrize("name", ["a.xls", "a.xlsx"])
def test_a_hidden_text_box_or_control_stays_home(name):
    boxes = *old_text_box(b"Floor", 0x20002), *old_text_box(b"Seen", 0x20000)
    data = old_book(*boxes) if name == "a.xls" else with_controls()
    reading = read_document(name, data)
    assert (text(reading), reading.hidden) == ("Old\nSeen\n", ("a hidden shape (Data)",))
    assert "Floor" in text(read_document(name, data, Settings(include_hidden=True)))


def test_a_file_in_an_opendocument_sheet_is_an_attachment():
    frame = '<t:shapes><t:frame><t:object t:href="./terms.docx"/></t:frame></t:shapes>'
    reading = read_document("a.ods", zipped({"terms.docx": b"words"}, ods(frame)))
    assert (text(reading), reading.attachments) == (
        "[embedded file: terms.docx]\n",
        (("terms.docx", b"words"),),
    )


def test_an_opendocument_font_is_known_by_its_family():
    styles = '<o:font-face o:name="Symbol1" o:font-family="Symbol"/>'
    styles += '<o:style o:family="table-cell" o:name="S"><o:text-properties o:font-name="Symbol1"/></o:style>'
    row = '<t:table-row><t:table-cell t:style-name="S"><x:p>£</x:p></t:table-cell></t:table-row>'
    assert text(read_document("a.ods", ods(row, styles))) == "≤\n"


def test_a_part_is_found_whatever_the_case_of_its_name():
    book = ZipFile(BytesIO(xlsx(lambda book: book.add_worksheet().write("A1", "Rent"))))
    parts = {name.replace("sharedS", "SharedS"): book.read(name) for name in book.namelist()}
    assert text(read_document("a.xlsx", zipped(parts))) == "Rent\n"


def test_a_workbook_that_is_all_hidden_says_how_to_read_it():
    data = xlsx(lambda book: book.add_worksheet().write("A1", 5, book.add_format({"num_format": ";;;"})))
    with pytest.raises(Unreadable, match="--include-hidden"):
        read_document("a.xlsx", data)


def test_a_chart_is_read_on_a_sheet_of_its_own():
    def fill(book):
        data = book.add_worksheet("Data")
        data.write_column("A1", [120, -62])
        chart = book.add_chart({"type": "column"})
        chart.add_series({"name": "Bridge", "values": "=Data!$A$1:$A$2"})
        book.add_chartsheet("View").set_chart(chart)

    last = read_document("a.xlsx", xlsx(fill)).passages[-1]
    assert last.locator == "View"
    assert all(words in last.text for words in ("Bridge", "120", "-62"))


def test_check_boxes_threads_and_unknown_parts():
    def fill(book):
        sheet = book.add_worksheet("S")
        sheet.write("A1", "Insured")
        sheet.insert_checkbox("B1", False)

    box = (
        '<xml><shape><textbox>Audited<br></textbox><ClientData ObjectType="Checkbox">'
        "<Anchor>2, 0, 0, 0, 3, 0, 1, 0</Anchor><Checked>1</Checked></ClientData></shape></xml>"
    )
    thread = '<a><one ref="A1"><text>Since when?</text></one><one ref="A1"><text>May</text></one></a>'
    note = '<a><comment ref="A1"><text><t>[Threaded comment]</t></text></comment></a>'
    data = linked(xlsx(fill), vmlDrawing=box, threadedComment=thread, comments=note, novelty="<a>Words</a>")
    reading = read_document("a.xlsx", data)
    assert text(reading) == (
        "Insured | ☐ | ☒ Audited\nComment on S!A1 (Insured):\nSince when?\nMay\n"
        "[not read: a part of an unknown kind]\n"
    )
    assert reading.gaps == ("not read: a part of an unknown kind (S)",)


def test_cells_as_exporters_write_them():
    cells = '<c t="inlineStr"><is><t>A_x000D_B</t></is></c><c t="d"><v>2024-02-29</v></c><c><v>n/a</v></c>'
    sheet = f'<worksheet xmlns="a"><sheetData><row>{cells}</row></sheetData></worksheet>'
    data = zipped({SHEET: sheet}, xlsx(lambda book: book.add_worksheet()))
    assert text(read_document("a.xlsx", data)) == "A B | 2024-02-29 | n/a\n"


def test_an_old_workbook_keeps_standing_and_hides_what_was_hidden():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Old")
    sheet.header_str = sheet.footer_str = b""
    sheet.write_merge(0, 1, 0, 0, "North")
    sheet.write(0, 1, 500, xlwt.easyxf("font: struck_out on"))
    sheet.write_rich_text(1, 1, ["48", ("1", xlwt.easyfont("escapement superscript"))])
    sheet.write(1, 2, "walk away", xlwt.easyxf("font: colour white"))
    book.add_sheet("Bridge").visibility = 2
    reading = read_document("a.xls", saved(book))
    assert (text(reading), standings(reading)) == ("North | 500\nNorth | 48 [1]\n", [("500", "struck")])
    assert reading.hidden == ("the sheet 'Bridge'", "invisible text in Old!C2")


def test_an_opendocument_truth_that_is_saved_as_a_number_stays_a_truth():
    cells = "".join(
        f'<t:table-cell o:value-type="float" o:value="{value}"><x:p>{shown}</x:p></t:table-cell>'
        for value, shown in [(1, "TRUE"), (0, "FALSE"), (1, "1")]
    )
    assert text(read_document("a.ods", ods(f"<t:table-row>{cells}</t:table-row>"))) == "TRUE | FALSE | 1\n"


def test_an_opendocument_sheet_keeps_merges_notes_and_hidden_rows():
    data = ods(
        '<t:table-row><t:table-cell t:number-rows-spanned="2"><x:p>North</x:p></t:table-cell>'
        '<t:table-cell o:value="1"><o:annotation><x:p>Ask</x:p></o:annotation></t:table-cell></t:table-row>'
        '<t:table-row t:visibility="collapse"><t:covered-table-cell/><t:table-cell o:value="2"/></t:table-row>'
    )
    expected = "North | 1\n[hidden row] North | 2\nComment on Data!B1 (North: 1):\nAsk\n"
    assert text(read_document("a.ods", data)) == expected


def binary_book():
    def face(flags=0, rise=0, theme=1):
        return 43, pack("<4H4x2B6xB", 220, flags, 400, rise, 7, theme, 0) + wide("Arial")

    def cell(kind, column, style, value):
        return kind, pack("<2I", column, style) + value

    def row(index, flags=0):
        return 0, pack("<2IH3BI", index, 0, 300, 0, flags, 0, 0)

    looks = [(0, 0), (164, 0), (14, 0), (0, 1), (0, 3)]
    styles = [
        (44, pack("<H", 164) + wide('0.0"x"')),
        *(face(), face(flags=8), face(rise=1), face(theme=0), (45, bytes(68)), (617, pack("<I", len(looks)))),
        *((47, pack("<4H8x", 0, code, font, 0)) for code, font in looks),
    ]
    strings = [b"\0" + wide("North"), b"\1" + wide("481") + pack("<I2H", 1, 2, 2)]
    deal = [
        *((129, b""), (148, pack("<4I", 0, 1, 0, 3)), (145, b""), row(0), cell(7, 0, 0, pack("<I", 0))),
        *(
            cell(5, 1, 1, pack("<d", 4.04)),
            cell(2, 2, 2, pack("<i", 44954 << 2 | 2)),
            cell(7, 3, 0, pack("<I", 1)),
        ),
        *(
            row(1, 0x10),
            cell(2, 1, 3, pack("<i", -250 << 2 | 3)),
            cell(3, 2, 0, b"\x07"),
            cell(6, 3, 4, wide("no")),
        ),
        *((146, b""), (176, pack("<4I", 0, 1, 0, 0)), (130, b"")),
    ]
    return xlsb({("Deal", 0): deal, ("Bridge", 2): deal}, strings, styles)


@pytest.mark.parametrize("name", ["a.xlsb", "a.xlsx", "a"])
def test_a_binary_workbook(name):
    reading = read_document(name, binary_book())
    assert (
        text(reading)
        == "North | 4.04 (shown as 4.0x) | 2023-01-28 | 48 [1]\n[hidden row] North | -2.5 | #DIV/0!\n"
    )
    assert standings(reading) == [("-2.5", "struck")]
    assert reading.hidden == ("the sheet 'Bridge'", "invisible text in Deal!D2")


@pytest.mark.parametrize("is_1904", [False, True])
def test_a_date_in_either_calendar(is_1904):
    days = (date(2023, 1, 28) - (date(1904, 1, 1) if is_1904 else date(1899, 12, 30))).days
    assert shown(dated(days, "[$-409]mmmm\\ d;@", is_1904=is_1904)) == "2023-01-28"
    assert dated(days, '0 "days"') == days


@given(st.floats(-1e14, 1e14), st.sampled_from(["0", "#,##0.00", "0.0,,", "#,##0,", "0.000000000000"]))
def test_a_format_never_changes_the_value(value, code):
    given_value = float(shown(value, code).partition(" (")[0].replace(",", ""))
    assert given_value == pytest.approx(value, rel=1e-5, abs=1e-10)


@given(st.floats(), st.text('0#?,.;%"\\[]$hdx_* ', max_size=12))
def test_any_format_gives_text(value, code):
    assert shown(dated(value, code), code)


def test_an_export_under_a_workbooks_name():
    assert text(read_document("a.xlsx", b"Rent,12\n")) == "Rent | 12\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "root"),
    [
        ("a.xls", 'Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"'),
        ("a.xml", 'ss:Workbook\n xmlns:a="urn:a" xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"'),
        ("a.doc", 'w:wordDocument xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml"'),
        ("a.xml", 'pkg:package xmlns:pkg="http://schemas.microsoft.com/office/2006/xmlPackage"'),
        ("a.fods", 'office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"'),
    ],
)
def test_an_office_file_in_xml_is_not_sent_raw(name, root, encoding):
    data = f'<?xml version="1.0"?>\n<?mso-application progid="x"?>\n<{root}/>'.encode(encoding)
    with pytest.raises(Unreadable, match=r"office program's XML format.* save it as \.xlsx"):
        read_document(name, data)
    assert read_document("a.xml", data, Settings(as_code=True)).passages
    assert read_document("a.xml", f'<{root.split()[0]} xmlns="urn:a"/>'.encode(encoding)).passages


@pytest.mark.parametrize(("ink", "expected"), [("#ff0000", "Loss | -9\n"), ("#ffffff", "Loss\n")])
@pytest.mark.parametrize("form", ["Own", "Ruled"])
def test_an_opendocument_format_may_colour_a_white_cell(form, ink, expected):
    styles = (
        f'<o:number-style o:name="Own"><o:text-properties o:color="{ink}"/><o:number/></o:number-style>'
        '<o:number-style o:name="Ruled"><o:map o:condition="value()&lt;5" o:apply-style-name="Own"/>'
        f'</o:number-style><o:style o:family="table-cell" o:name="S" o:data-style-name="{form}">'
        '<o:text-properties o:color="#ffffff"/></o:style>'
    )
    cells = '<t:table-cell><x:p>Loss</x:p></t:table-cell><t:table-cell t:style-name="S" o:value="-9"/>'
    assert text(read_document("a.ods", ods(f"<t:table-row>{cells}</t:table-row>", styles))) == expected


def test_a_binary_workbook_has_its_own_palette():
    ink, fill = (pack("<2B6x", 3, index) for index in (12, 39))  # both blue in the usual palette
    styles = [
        (43, pack("<4H4x", 220, 0, 400, 0) + ink + b"\0" + wide("Arial")),
        *((45, pack("<I", 1) + fill), (617, pack("<I", 1)), (47, bytes(16))),
        *((475, bytes([4 * index] * 4)) for index in range(64)),
    ]
    cells = [(0, bytes(17)), (6, bytes(8) + wide("Rent"))]
    assert text(read_document("a.xlsb", xlsb({("Deal", 0): cells}, styles=styles))) == "Rent\n"
