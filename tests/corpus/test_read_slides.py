"""A deck reads as its audience sees it."""

import io
import struct
from datetime import date
from typing import Any

import pptx
import pytest
from lxml import etree
from PIL import Image, ImageDraw
from pptx.chart.data import BubbleChartData, CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.util import Inches
from xlwt.CompoundDoc import XlsDoc

from rebut.corpus.readers import Reading, Settings, read_document
from tests.support.documents import saved

OFFICE = "http://schemas.openxmlformats.org"
NAMES = f"""xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:p="{OFFICE}/presentationml/2006/main"
xmlns:r="{OFFICE}/officeDocument/2006/relationships" xmlns:m="{OFFICE}/officeDocument/2006/math"
xmlns:c="{OFFICE}/drawingml/2006/chart" xmlns:mc="{OFFICE}/markup-compatibility/2006" xmlns:x="urn:x" """
BOX: Any = (Inches(1), Inches(2), Inches(4), Inches(3))
WHITE = '<a:solidFill><a:srgbClr val="FFFFFF"/></a:solidFill>'


class Deck:
    def __init__(self) -> None:
        self.file: Any = pptx.Presentation()
        self.slide = self.file.slides.add_slide(self.file.slide_layouts[6])

    def write(self, *paragraphs: str, box: Any = BOX) -> Any:
        shape = self.slide.shapes.add_textbox(*box)
        shape.element.txBody.extend(xml(f"<a:p>{paragraph}</a:p>") for paragraph in paragraphs)
        return shape

    def link(self, name: str, kind: str, content: str | bytes) -> str:
        data = etree.tostring(xml(content)) if isinstance(content, str) else content
        part = Part(PackURI(f"/ppt/{name}"), "application/xml", self.file.part.package, data)
        return str(self.slide.part.relate_to(part, f"{OFFICE}/officeDocument/2006/relationships/{kind}"))

    def frame(self, inner: str) -> None:
        frame = (
            f"<p:graphicFrame><a:graphic><a:graphicData>{inner}</a:graphicData></a:graphic></p:graphicFrame>"
        )
        both = f"<mc:Choice>{frame}</mc:Choice><mc:Fallback>{frame}</mc:Fallback>"
        self.slide.shapes.element.append(xml(f"<mc:AlternateContent>{both}</mc:AlternateContent>"))

    def read(self, **settings: bool) -> Reading:
        return read_document("a.pptx", saved(self.file), Settings(**settings))

    def lines(self, **settings: bool) -> list[str]:
        return "".join(passage.text for passage in self.read(**settings).passages).splitlines()


def xml(source: str) -> Any:
    return etree.fromstring(f"<all {NAMES}>{source}</all>")[0]


def run(text: str, options: str = "", inner: str = "") -> str:
    return f"<a:r><a:rPr {options}>{inner}</a:rPr><a:t>{text}</a:t></a:r>"


def test_position_and_font_keep_their_meaning() -> None:
    deck, up = Deck(), 'baseline="30000"'
    third = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>3</m:t></m:r></m:den></m:f>"
    deck.write(
        run("48") + run("1", up) + run(" of 10") + run("1", up) + run("2", up),
        run("\uf02d20", inner='<a:sym typeface="Symbol"/>') + run("£", inner='<a:latin typeface="Symbol"/>'),
        f"<x:m><m:oMath>{third}</m:oMath></x:m>",
        '<a:pPr><a:buFont typeface="Wingdings"/><a:buChar char="ý"/></a:pPr>' + run("No"),
    )
    assert deck.lines() == ["48 [1] of 10^12", "−20≤", "1/3", "☒ No"]


def test_paragraphs_have_their_automatic_numbers() -> None:
    deck = Deck()
    top = '<a:pPr><a:buAutoNum type="arabicPeriod" startAt="2"/></a:pPr>'
    under = '<a:pPr lvl="1"><a:buAutoNum type="romanLcParenBoth"/></a:pPr>'
    deck.write(top + run("A"), under + run("b"), under + run("c"), top, top + run("D"), under + run("e"))
    assert deck.lines() == ["2. A", "(i) b", "(ii) c", "3. D", "(i) e"]


def test_struck_text_and_comments_keep_their_standing() -> None:
    deck = Deck()
    deck.write(run("There is ") + run("no cap", 'strike="sngStrike"') + run(" now.", 'strike="noStrike"'))
    deck.link("old.xml", "comments", "<p:cmLst><p:cm><p:text>Too high</p:text></p:cm></p:cmLst>")
    ask, answer = (f"<x:txBody><a:p>{run(text)}</a:p></x:txBody>" for text in ("Why?", "Tax."))
    thread = f"<x:cm><x:replyLst><x:reply>{answer}</x:reply></x:replyLst>{ask}</x:cm>"
    deck.link("new.xml", "comments", f"<x:cmLst>{thread}</x:cmLst>")
    (passage,) = deck.read().passages
    found = [(passage.text[start:end], standing) for start, end, standing in passage.spans]
    assert found == [("no cap", "struck"), ("Too high\nWhy?\nTax.", "comment")]


def test_a_merged_cell_labels_each_row_and_hides_what_it_covers() -> None:
    deck = Deck()
    table = deck.slide.shapes.add_table(3, 3, *BOX).table
    for index, text in enumerate(["Region", "Line", "Sales", "North", "Tea", "4", "", "Rice", "7"]):
        table.cell(*divmod(index, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    table.cell(2, 0).text = "covered"
    assert deck.lines()[1:] == ["North | Tea | 4", "North | Rice | 7"]


def test_quarters_stay_under_their_years_and_the_workbook_stays_home() -> None:
    deck, data = Deck(), CategoryChartData()
    for year in ("2023", "2024"):
        group = data.add_category(year)
        group.add_sub_category("Q1")
        group.add_sub_category("Q2")
    data.add_series("Sales", (11, None, 21, 22))
    data.add_series("Cost", (5, 6, 7, 8))
    chart = deck.slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *BOX, data).chart
    chart.value_axis.axis_title.text_frame.text = "USD"
    rows = ["| Sales | Cost", "2023 Q1 | 11 | 5", "2023 Q2 |  | 6", "2024 Q1 | 21 | 7", "2024 Q2 | 22 | 8"]
    assert deck.lines() == ["Axis: USD", *rows]
    assert deck.read().attachments == ()


def test_a_chart_gives_dates_bubbles_and_scaled_values() -> None:
    deck, data, bubbles = Deck(), CategoryChartData(), BubbleChartData()
    data.categories = [date(2024, 3, 31)]
    data.add_series("Sales", (1_200_000,))
    chart = deck.slide.shapes.add_chart(XL_CHART_TYPE.LINE, *BOX, data).chart
    chart.element.find(".//{*}valAx").append(
        xml('<c:dispUnits><c:builtInUnit val="millions"/></c:dispUnits>')
    )
    bubbles.add_series("Deals").add_data_point(1.5, 20, 300)
    deck.slide.shapes.add_chart(XL_CHART_TYPE.BUBBLE, *BOX, bubbles)
    rows = ["| Sales", "2024-03-31 | 1200000 (shown as 1.2)", "| Deals | Deals size", "1.5 | 20 | 300"]
    assert deck.lines() == rows


def test_a_waterfall_gives_its_values() -> None:
    deck = Deck()
    names, values = (
        "<x:lvl>" + "".join(f'<x:pt idx="{at}">{text}</x:pt>' for at, text in enumerate(texts)) + "</x:lvl>"
        for texts in (("Start", "Price", "Churn", "End"), (120, 35, -62, 93))
    )
    data = f'<x:data id="0"><x:strDim type="cat">{names}</x:strDim><x:numDim>{values}</x:numDim></x:data>'
    series = '<x:series><x:dataId val="0"/></x:series><x:series hidden="1"><x:dataId val="0"/></x:series>'
    link = deck.link("ex.xml", "chartEx", f"<x:space><x:chartData>{data}</x:chartData>{series}</x:space>")
    deck.frame(f'<x:chart r:id="{link}"/>')
    assert deck.lines()[1:] == ["Start | 120", "Price | 35", "Churn | -62", "End | 93"]
    assert deck.read().hidden == ("a hidden series of a chart (slide 1)",)


def test_smartart_is_read_in_its_order() -> None:
    deck = Deck()
    boxes = {"b": "Pay", "c": "Counsel", "a": "Legal must sign first", "top": ""}
    points = "".join(f'<x:pt modelId="{key}"><a:p>{run(text)}</a:p></x:pt>' for key, text in boxes.items())
    order = (("top", "b", 1), ("top", "a", 0), ("a", "c", 0))
    links = "".join(f'<x:cxn srcId="{a}" destId="{b}" srcOrd="{at}"/>' for a, b, at in order)
    link = deck.link("d.xml", "diagramData", f"<x:m>{points}{links}</x:m>")
    deck.frame(f'<x:relIds r:dm="{link}"/>')
    assert deck.lines() == ["Legal must sign first", "Counsel (under: Legal must sign first)", "Pay"]


def test_embedded_files_are_attachments_and_the_rest_leaves_a_placeholder() -> None:
    deck = Deck()
    for name in ("terms.docx", "odd.bin"):
        link = deck.link(f"embeddings/{name}", "package", b"content")
        deck.frame(f'<p:oleObj r:id="{link}"/>')
    deck.frame("<x:model3d/>")
    deck.frame('<c:chart r:id="lost"/>')
    deck.slide.shapes.add_movie(io.BytesIO(b"film"), *BOX)
    unread = ["an embedded object", "a drawing of an unknown kind", "a chart", "a video"]
    assert deck.lines() == ["[embedded file: terms.docx]", *(f"[not read: {what}]" for what in unread)]
    assert deck.read().gaps == tuple(f"not read: {what} (slide 1)" for what in unread)
    assert deck.read().attachments == (("terms.docx", b"content"),)


@pytest.mark.parametrize(
    "way", ["slide", "shape", "outside", "white", "theme", "clear", "tiny", "filled", "group"]
)
def test_what_is_hidden_is_left_out_and_named(way: str) -> None:
    deck = Deck()
    deck.write(run("Shown"))
    deck.slide = deck.file.slides.add_slide(deck.file.slide_layouts[6])
    inner = {"white": WHITE, "clear": "<a:noFill/>"}.get(way, "")
    shape = deck.write(run("secret", 'sz="100"' * (way == "tiny"), inner))
    font = shape.text_frame.paragraphs[1].runs[0].font
    if way == "slide":
        deck.slide.element.set("show", "0")
    elif way == "shape":
        shape.element.find(".//{*}cNvPr").set("hidden", "1")
    elif way == "group":
        group = xml('<p:grpSp><p:nvGrpSpPr><p:cNvPr hidden="1"/></p:nvGrpSpPr></p:grpSp>')
        group.append(shape.element)
        deck.slide = deck.file.slides.add_slide(deck.file.slide_layouts[5])
        deck.slide.slide_layout.shapes.element.append(group)
    elif way == "outside":
        shape.left = Inches(11)
    elif way == "theme":
        font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    elif way == "filled":
        shape.fill.solid()
        shape.fill.fore_color.rgb = font.color.rgb = RGBColor(0, 0, 90)
    assert (deck.lines(), len(deck.read().hidden)) == (["Shown"], 1)
    assert (deck.lines(include_hidden=True), deck.read(include_hidden=True).hidden) == (
        ["Shown", "secret"],
        (),
    )


@pytest.mark.parametrize("behind", ["fill", "shape", "slide", "master"])
def test_white_text_on_a_dark_ground_is_read(behind: str) -> None:
    deck = Deck()
    if behind == "shape":
        deck.slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *BOX)
    shape = deck.write(run("Seen", inner=WHITE))
    grounds = {"fill": shape, "slide": deck.slide.background, "master": deck.file.slide_master.background}
    if behind in grounds:
        grounds[behind].fill.solid()
        grounds[behind].fill.fore_color.rgb = RGBColor(0, 0, 90)
    assert (deck.lines(), deck.read().hidden) == (["Seen"], ())


def pictured() -> Deck:
    image, file, deck = Image.new("RGB", (1000, 750), "white"), io.BytesIO(), Deck()
    ImageDraw.Draw(image).text((80, 200), "Revenue fell to 740", "black", font_size=60)
    image.save(file, "PNG")
    deck.slide.shapes.add_picture(file, 0, 0, Inches(10))
    deck.slide.shapes.add_picture(file, 0, 0, Inches(1))
    deck.write(run("Confidential"))
    return deck


def test_a_picture_of_a_slide_is_a_scan_and_a_logo_is_not() -> None:
    deck = pictured()
    assert (deck.lines(), deck.read().scans) == (["Confidential", "[not read: a picture]"], 1)
    deck.slide.shapes[0].crop_top = 0.5
    assert deck.lines(ocr=True) == ["Confidential", "[not read: a picture]"]


@pytest.mark.real
def test_a_picture_of_a_slide_is_recognised() -> None:
    reading = pictured().read(ocr=True)
    last = reading.passages[-1]
    assert (last.text, last.spans[0].standing) == ("Revenue fell to 740\n", "recognised")
    assert (last.place, reading.scans) == (reading.passages[0].place, 0)
    assert reading.gaps == ("not read: a small picture (slide 1)",)


@pytest.mark.parametrize(
    ("stream", "head", "name"),
    [
        ("CONTENTS", b"", "object.pdf"),
        ("\x01Ole10Native", b"\0\0\0\0\2\0lease.pdf\0a\0\0\0\3\0\2\0\0\0b\0\x09\0\0\0", "lease.pdf"),
    ],
)
def test_a_file_comes_out_of_its_ole_wrapping(stream: str, head: bytes, name: str) -> None:
    file, deck = io.BytesIO(), Deck()
    XlsDoc().save(file, head + b"%PDF-1.4\n")
    old, new = (
        struct.pack("<64sH", text.encode("utf-16-le"), 2 * len(text) + 2) for text in ("Workbook", stream)
    )
    link = deck.link("embeddings/object.bin", "oleObject", file.getvalue().replace(old, new))
    deck.frame(f'<p:oleObj r:id="{link}"/>')
    assert [(own, data.rstrip(b"\0")) for own, data in deck.read().attachments] == [(name, b"%PDF-1.4\n")]
