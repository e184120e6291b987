"""What a PDF holds besides plain text."""

import io
import math

import pypdfium2
import pytest

from rebut.corpus.readers import Settings, read, read_document
from rebut.corpus.readers.printed import ocr
from tests.support.documents import pdf, typed

pytestmark = pytest.mark.usefixtures("spoiled_memory")
SEEN = typed("The fee is due in March, and is paid to the harbour.", 36, 700)
PICTURE = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
STATEMENT = "Account statement\nItem\tPaid in\tPaid out\nHarbour Ltd\t9,400\nQuarry Ltd\t\t6,250"


def text_of(reading):
    return "".join(passage.text for passage in reading.passages)


def spans_of(reading):
    return [(p.text[span.start : span.end], span.standing) for p in reading.passages for span in p.spans]


def annotated(content, *notes, catalog=b"", extra=()):
    """The notes are objects 6, 7 and so on."""
    listed = b" ".join(b"%d 0 R" % number for number in range(6, 6 + len(notes)))
    objects = [*(b"<</Type/Annot%s>>" % note for note in notes), *extra]
    return pdf(content, page=b"/Annots[%s]" % listed, catalog=catalog.replace(b"*", listed), extra=objects)


@pytest.mark.parametrize(
    ("drawing", "text"),
    [
        (b"(We had 48) Tj 3 Ts /F 5 Tf (1) Tj 0 Ts /F 8 Tf ( depots) Tj", "We had 48 [1] depots"),
        (b"(A fee of $12.5) Tj 3 Ts /F 5 Tf (2) Tj 0 Ts /F 8 Tf (.) Tj", "A fee of $12.5 [2]."),
        (b"3 Ts /F 5 Tf (1) Tj 0 Ts /F 8 Tf (Before rebates) Tj", "[1] Before rebates"),
        (b"(Up to 10) Tj 3 Ts /F 5 Tf (6) Tj", "Up to 10^6"),
        (b"(Net pro) Tj /Span<</ActualText(fi)>> BDC (n) Tj EMC (t) Tj", "Net profit"),
        (b"(The 21) Tj 3 Ts /F 5 Tf (st) Tj", "The 21st"),
        (b"/Symbol 8 Tf (-) Tj /F 8 Tf (20 or 10) Tj /Symbol 8 Tf (\\261) Tj /F 8 Tf (2) Tj", "−20 or 10±2"),
        (b"/Wingdings 8 Tf (o) Tj /F 8 Tf ( Yes ) Tj /Wingdings 8 Tf (x) Tj /F 8 Tf ( No) Tj", "☐ Yes ☒ No"),
        (b"/ZapfDingbats 8 Tf (4) Tj /F 8 Tf ( Audited) Tj", "✔ Audited"),
        (b"/Courier 8 Tf (Pro\\256t of 12 15 times) Tj", "Profit of 12 15 times"),
    ],
)
def test_position_and_font_keep_their_meaning(drawing, text):
    assert read("a.pdf", pdf(b"BT /F 8 Tf 99 99 Td %s ET" % drawing))[0].text == f"{text}\n"


def test_drawn_check_boxes_are_read():
    boxes = b"99 98 8 8 re S 159 98 8 8 re S 161 102 m 163 100 l 165 104 l S "
    data = pdf(boxes.replace(b"re S", b"re 0.3 w S") + typed("Yes", 110, 99) + typed("No", 170, 99))
    assert read("a.pdf", data)[0].text == "☐ Yes ☒ No\n"


@pytest.mark.parametrize("catalog", [b"/AcroForm<</Fields[*]>>", b""], ids=["listed", "unlisted"])
def test_filled_fields_stand_by_their_questions(catalog):
    widget = b"/Subtype/Widget/F 4/T(%d)/Rect[260 %d 400 %d]%s"
    fields = [
        b"/FT/Tx/V($740,000)",
        b"/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>",
        b"/FT/Btn/V/Off/AS/Off/AP<</N<</Yes 4 0 R>>>>",
        b"/FT/Ch/Ff 131072/Opt[(Low)(High)]/V(High)",
    ]
    notes = [widget % (n, 756 - 20 * n, 770 - 20 * n, field) for n, field in enumerate(fields)]
    data = annotated("Amount:\n\nSecured:\n\nIn arrears:\n\nRisk:", *notes, catalog=catalog)
    assert read("a.pdf", data)[0].text == "Amount: $740,000\nSecured: ☒\nIn arrears: ☐\nRisk: High\n"


def test_a_tall_field_follows_the_question_beside_it():
    field = b"/Subtype/Widget/F 4/T(a)/Rect[260 670 400 710]/FT/Tx/V($7,100)"
    data = annotated(typed("Insured:", 36, 720) + typed("Sum:", 36, 680), field)
    assert read("a.pdf", data)[0].text == "Insured:\nSum: $7,100\n"


def test_a_low_field_does_not_make_a_note_number_of_its_label():
    field = b"/Subtype/Widget/F 4/T(a)/Rect[58 398 120 407]/FT/Tx/V($7,100)"
    assert read("a.pdf", annotated(typed("Sum:", 36, 400), field))[0].text == "Sum: $7,100\n"


def test_comments_and_strokes_give_their_standing():
    content = (
        SEEN + typed("No cap applies", 36, 680) + b"0.5 w 36 682.3 m 61 682.3 l S 36 698.8 m 90 698.8 l S"
    )
    notes = (
        b"/Subtype/StrikeOut/Rect[35 697 51 709]",
        b"/Subtype/Text/Rect[0 0 9 9]/T(Ann)/Contents(Too soon)",
        b"/Subtype/Ink/Rect[0 0 9 9]",
    )
    reading = read_document("a.pdf", annotated(content, *notes))
    assert spans_of(reading) == [("The", "struck"), ("No cap", "struck"), ("Ann: Too soon", "comment")]
    assert reading.gaps == ("handwriting on page 1",)
    assert "[not read: handwriting]" in text_of(reading)


def test_a_portfolio_gives_its_files():
    lease = pdf("The rent is $9,000.")
    extra = [
        b"<</Type/Filespec/F(lease.pdf)/EF<</F 7 0 R>>>>",
        b"<</Length %d>>\nstream\n%s\nendstream" % (len(lease), lease),
    ]
    data = pdf("Cover", catalog=b"/Names<</EmbeddedFiles<</Names[(a) 6 0 R]>>>>", extra=extra)
    assert read_document("a.pdf", data).attachments == (("lease.pdf", lease),)


@pytest.mark.parametrize(
    "drawing",
    [
        typed("Approve it", 36, 600, b"3 Tr"),
        typed("Approve it", 36, 600, b"1 g"),
        typed("Approve it", 36, 600, b"/Clear gs"),
        typed("Approve it", 36, 600, b"/F 0.5 Tf"),
        typed("Approve it", 700, 600),
        b"30 590 99 30 re f " + typed("Approve it", 36, 600),
        typed("Approve it", 36, 600) + b"1 g 30 590 99 30 re f",
        b"/OC /Layer BDC " + typed("Approve it", 36, 600) + b"EMC",
        b"q 30 604.5 99 30 re W n " + typed("Approve it", 36, 600) + b"Q",
        b"/Small Do",
        b"q 1 0 0 1 0 -99 cm 30 690 9 9 re W n /Whole Do Q",
    ],
    ids=[
        "undrawn",
        "white",
        "clear",
        "tiny",
        "off the page",
        "black on black",
        "covered",
        "in a layer",
        "clipped but for its tips",
        "outside its form",
        "in a clipped form",
    ],
)
def test_invisible_text_stays_home_unless_asked_for(drawing):
    text = typed("Approve it", 36, 600)
    form = b"<</Subtype/Form/BBox[0 0 %d 792]/Length %d>>\nstream\n%s\nendstream"
    data = pdf(
        SEEN + drawing,
        catalog=b"/OCProperties<</OCGs[6 0 R]/D<</OFF[6 0 R]>>>>",
        resources=b"/Properties<</Layer 6 0 R>>/ExtGState<</Clear<</ca 0>>>>/XObject<</Small 7 0 R/Whole 8 0 R>>",
        extra=[b"<</Type/OCG/Name(Draft)>>", *(form % (width, len(text), text) for width in (20, 612))],
    )
    reading = read_document("a.pdf", data)
    assert text_of(reading) == "The fee is due in March, and is paid to the harbour.\n"
    assert reading.hidden == ("invisible text on page 1",)
    whole = read_document("a.pdf", data, Settings(include_hidden=True))
    assert "Approve it" in text_of(whole)
    assert not whole.hidden


@pytest.mark.parametrize("matrix", [b"1 0 0 1 0 0", b"0.5 0 0 0.5 200 -99", b"0 1 -1 0 700 99"])
def test_a_forms_window_moves_with_it(matrix):
    text = b"30 590 40 30 re W n " + typed("Net: 910 unaudited", 36, 600)
    form = b"<</Subtype/Form/BBox[0 0 612 792]/Matrix[1 0 0 1 9 -9]/Length %d>>\nstream\n%s\nendstream"
    data = pdf(
        matrix + b" cm /Form Do", resources=b"/XObject<</Form 6 0 R>>", extra=[form % (len(text), text)]
    )
    assert text_of(read_document("a.pdf", data)) == "Net: 910\n"


def test_a_figure_that_is_partly_cut_off_is_read_whole():
    data = pdf(b"30 590 50 30 re W n " + typed("Net: 1,234,567 unaudited", 36, 600))
    assert text_of(read_document("a.pdf", data)) == "Net: 1,234,567\n"


@pytest.mark.parametrize(
    "strokes",
    [
        b"36 702.5 m 62 702.5 l 36 682.5 m 62 682.5 l S",
        b"q 2 0 0 1 0 0 cm 18 702 13 0.5 re 18 682 13 0.5 re f Q",
        b"".join(b"%d %d 2 0.5 re " % (x, y) for y in (702, 682) for x in range(36, 62, 4)) + b"f",
    ],
)
def test_one_path_may_strike_out_several_lines(strokes):
    lines = typed("No cap", 36, 700) + typed("A cap", 36, 690) + typed("No fee", 36, 680)
    reading = read_document("a.pdf", pdf(lines + strokes))
    assert spans_of(reading) == [("No cap", "struck"), ("No fee", "struck")]


def test_a_word_that_is_drawn_last_keeps_its_place_in_the_line():
    page = typed("We did", 36, 600) + typed(" agree to pay", 76, 600) + typed("In full.", 36, 580)
    assert text_of(read_document("a.pdf", pdf(page + typed("not", 64, 600)))).startswith("We did not agree")


def test_white_text_on_a_dark_fill_is_seen():
    reading = read_document(
        "a.pdf", pdf(b"30 590 199 30 re f " + typed("Net sales: -1,200.5", 36, 600, b"1 g"))
    )
    assert (text_of(reading), reading.hidden) == ("Net sales: -1,200.5\n", ())


def test_an_invisible_layer_over_a_picture_is_recognised():
    reading = read_document("a.pdf", pdf(PICTURE + typed("Total due 4,200", 36, 600, b"3 Tr")))
    assert spans_of(reading) == [("Total due 4,200", "recognised")]
    assert (reading.hidden, reading.scans, reading.gaps) == ((), 0, ())


@pytest.mark.parametrize("stamp", [b"", typed("Envelope ID: 00000000-1111-2222-3333-444444444444", 36, 770)])
def test_a_stamp_does_not_make_a_scan_read(stamp):
    reading = read_document("a.pdf", pdf(PICTURE + stamp))
    assert (reading.passages, reading.scans) == ((), 1)


@pytest.mark.parametrize(("size", "gaps"), [(b"300 0 0 200", ("a picture on page 1",)), (b"60 0 0 40", ())])
def test_a_large_picture_is_named_and_a_logo_is_not(size, gaps):
    reading = read_document("a.pdf", pdf(SEEN + PICTURE.replace(b"612 0 0 792", size)))
    assert reading.gaps == gaps
    assert ("[not read: a picture]" in text_of(reading)) == bool(gaps)


def test_a_figure_that_is_drawn_as_a_picture_leaves_its_place():
    picture = PICTURE.replace(b"612 0 0 792 0 0", b"24 0 0 9 74 398")
    reading = read_document(
        "a.pdf", pdf(SEEN + typed("The fee is", 36, 400) + picture + typed("a month.", 101, 400))
    )
    assert text_of(reading).endswith("The fee is [not read: a small picture] a month.\n")
    assert reading.gaps == ("a small picture on page 1",)


@pytest.mark.parametrize("size", [b"100 0 0 60", b"100 0 0 12"])
def test_a_small_picture_beside_a_table_is_no_column_of_it(size):
    rows = ["Assets", "Cash 900 800", "Stock 400 350", "Liabilities", "Loans 500 450"]
    cells = [
        (cell, 200 + 90 * at, 450 - 12 * n)
        for n, row in enumerate(rows)
        for at, cell in enumerate(row.split())
    ]
    table = b"".join(typed(*cell) for cell in cells)
    reading = read_document("a.pdf", pdf(table + PICTURE.replace(b"612 0 0 792 0 0", size + b" 40 420")))
    assert text_of(reading) == text_of(read_document("a.pdf", pdf(table))) + "[not read: a small picture]\n"


def askew(cells, degrees, *, words_are_level=False):
    """Each cell is its text and its place, on a page that is turned about its middle."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    way = (1, 0, 0, 1) if words_are_level else (cos, sin, -sin, cos)
    return b"".join(
        b"BT /F 8 Tf %f %f %f %f %f %f Tm (%s) Tj ET "
        % (*way, 306 + x * cos - y * sin, 396 + x * sin + y * cos, text.encode())
        for text, x, y in cells
    )


def searchable(ink, layer):
    """A picture of the one, under the other as invisible text."""
    picture = pypdfium2.PdfDocument(pdf(ink))[0].render(2, grayscale=True)
    head = b"BI /W %d /H %d /BPC 8 /CS /G ID " % (picture.stride, picture.height)
    return b"q 612 0 0 792 0 0 cm " + head + bytes(picture.buffer) + b" EI Q 3 Tr " + layer


@pytest.mark.parametrize("degrees", [0, 0.6, -1, 1.8, -4, 91.5])
@pytest.mark.parametrize("how", ["typed", "recognised", "in level words", "set straight"])
def test_a_page_that_lies_askew_keeps_each_figure_in_its_row(degrees, how):
    names = ["Cash", "Trade debtors", "Stock", "Prepaid rent", "Land", "Goodwill", "Other assets", "Total"]
    rows = [("", "2024", "2023"), *((name, f"1,{n}50", f"2,{n}75") for n, name in enumerate(names))]
    cells = [
        (cell, x, -11 * n)
        for n, row in enumerate(rows)
        for cell, x in zip(row, (-210, 120, 200), strict=True)
    ]
    ink = askew(cells, degrees)
    layer = askew(
        cells, 0 if how == "set straight" else degrees, words_are_level="level" in how and degrees < 90
    )
    (passage,) = read(
        "a.pdf", pdf(ink if how == "typed" else searchable(ink, layer), page=b"/Rotate 90" * (degrees > 90))
    )
    assert passage.text.splitlines() == [" | ".join(row).strip() for row in rows]


def test_a_slope_that_makes_each_figure_level_with_the_next_label_is_seen():
    cells = [(f"{word}{n}", x, -12 * n) for n in range(8) for word, x in (("Tax", -172), ("90", 172))]
    assert read("a.pdf", pdf(askew(cells, 2)))[0].text == "".join(f"Tax{n} | 90{n}\n" for n in range(8))


def test_blocks_that_line_up_by_chance_do_not_tilt_a_straight_scan():
    blocks = [
        (f"{word}{n}", x, y - 12 * n)
        for word, x, y in [("To", -210, 200), ("No", 190, 194)]
        for n in range(9)
    ]
    table = [("Design", -210, 0), ("1,200", 190, 0), ("Printing", -210, -12), ("340", 190, -12)]
    page = askew(blocks + table, 0)
    assert text_of(read_document("a.pdf", pdf(searchable(page, page)))).endswith(
        "Design | 1,200\nPrinting | 340\n"
    )


def test_an_xfa_form_is_named():
    data = pdf("Please wait", catalog=b"/NeedsRendering true/AcroForm<</Fields[]/XFA 5 0 R>>")
    assert "an XFA form" in read_document("a.pdf", data).gaps[0]


def test_text_in_no_known_encoding_is_named():
    names = b"".join(b"/g%d" % code for code in range(26))
    font = (
        b"/Font<</F 3 0 R/G<</Type/Font/Subtype/Type1/BaseFont/X/Encoding<</Differences[65%s]>>>>>>" % names
    )
    reading = read_document(
        "a.pdf", pdf(SEEN + typed("QWERTYUIOPASDFG", 36, 600, b"/G 8 Tf"), resources=font)
    )
    assert text_of(reading).endswith("[not read: text in an unknown encoding]\n")
    assert reading.gaps == ("signs in an unknown encoding on page 1",)


@pytest.mark.real
@pytest.mark.parametrize(("name", "turn"), [("a.pdf", 1), ("a.tif", 90)])
def test_scans_are_read_with_their_tables(name, turn):
    page = pypdfium2.PdfDocument(pdf(STATEMENT.replace("\n", "\n\n")))[0].render(2.5, crop=(0, 600, 200, 0))
    picture, file, done = page.to_pil().rotate(turn, expand=True, fillcolor="white"), io.BytesIO(), []
    picture.save(file, "PDF" if name == "a.pdf" else "TIFF")
    assert read_document(name, file.getvalue()).scans == 1
    with ocr.watching(lambda: done.append(1)):
        reading = read_document(name, file.getvalue(), Settings(ocr=True))
    cells = {cell.text: (cell.label, cell.headings) for cell in reading.passages[0].cells()}
    assert cells["6,250"] == ("Quarry Ltd", ("Paid out",))
    assert {standing for _, standing in spans_of(reading)} == {"recognised"}
    assert (done, reading.scans) == ([1], 0)


@pytest.mark.parametrize("between", [b"", b"S "])
def test_gridlines_behind_a_charts_labels_strike_nothing(between):
    grid = between.join(b"30 %g m 80 %g l " % (y, y) for y in (702.5, 682.5)) + b"S "
    labels = typed("Sales 1,234", 36, 700) + typed("Costs 5,678", 36, 680)
    assert spans_of(read_document("a.pdf", pdf(grid + labels))) == []
    assert spans_of(read_document("a.pdf", pdf(labels + grid))) == [("Sales 1,234\nCosts 5,678", "struck")]


def test_a_strike_that_fits_its_text_may_be_drawn_first():
    reading = read_document("a.pdf", pdf(b"36 702.5 m 62 702.5 l S " + typed("No cap", 36, 700)))
    assert spans_of(reading) == [("No cap", "struck")]


def form(content, entries=b""):
    head = b"/Subtype/Form/BBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>%s" % entries
    return b"<<%s/Length %d>>\nstream\n%s\nendstream" % (head, len(content), content)


def test_a_ligature_in_a_moved_form_stays_in_its_word():
    line = b"BT /F 8 Tf 36 300 Td (Net pro) Tj /Span<</ActualText(fi)>> BDC (h) Tj EMC (t rose) Tj ET"
    data = pdf(b"1.5 0 0 1.5 20 99 cm /X Do", resources=b"/XObject<</X 6 0 R>>", extra=[form(line)])
    assert text_of(read_document("a.pdf", data)) == "Net profit rose\n"


@pytest.mark.parametrize(("stencil", "is_read"), [("Sales 57", True), ("Other words", False), ("", False)])
def test_clear_text_is_read_where_a_stencil_paints_the_same_letters(stencil, is_read):
    page = SEEN + b"q /M gs 1 0 0 rg 30 590 99 30 re f Q " + typed("Sales 57", 36, 600, b"/C gs")
    mask = form(typed(stencil, 36, 600), b"/Group<</S/Transparency>>")
    states = b"/ExtGState<</C<</ca 0>>/M<</SMask<</S/Alpha/G 6 0 R>>>>>>"
    reading = read_document("a.pdf", pdf(page, resources=states, extra=[mask]))
    assert ("Sales 57" in text_of(reading), not reading.hidden) == (is_read, is_read)
