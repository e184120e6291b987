"""Word, OpenDocument and Rich Text files read as their authors see them."""

import os
import shutil
import subprocess
import zipfile
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from rebut.core.standing import shown
from rebut.corpus.readers import Settings, Unreadable, limits, read_document, symbols
from tests.support.documents import zipped
from tests.support.word import (
    BY,
    RAISED,
    WHITE,
    cell,
    contract,
    field,
    fill,
    item,
    kind_of_list,
    level,
    math,
    numbered,
    para,
    run,
    style,
    sym,
    table,
    text_box,
    val,
    word,
)  # fmt: skip

CONTRACT = """\
1. Payment
1.1 Fees
(a) in euros
(b) by transfer
2. Liability
2.1 Cap
Keep at −20, 50 µg: ✗
Staff: 48 [1] in 10^6 m^2 of Łódź, 東京
Debt is $12.5 [1] million.
It keeps (a+b)/3 of them.
Pay in ⟦struck: 30⟧ 45 days.
⟦struck: No refunds.⟧ Ask us. ⟦struck: No audit.⟧
Open text.
The cap is 5.
⟦comment: Ann: Too low?⟧
☐ Yes ☒ No. Risk: High
See:
Boxed
Region | Sales | Sales
| 2023 | 2024
North |  | 75
North | 12 | 13
Signed.
[1] Before leases.
Draft"""
HIDDEN = ("hidden text", "text in the colour of its background")
STRIKE = "<w:strike/>"


def text(data, name="stdin", **options):
    passages = read_document(name, data, Settings(**options)).passages
    return "".join(shown(passage.text, passage.spans) for passage in passages).strip()


def deleted(words):
    return f"<w:del {BY}>{run(f'<w:delText>{words}</w:delText>')}</w:del>"


def control(kind, content):
    return f"<w:sdt><w:sdtPr>{kind}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def drawing(graphic, inches=(1, 1), how="inline"):
    size = f'<wp:extent cx="{inches[0] * 914400}" cy="{inches[1] * 914400}"/>'
    inner = f"{size}<a:graphic><a:graphicData>{graphic}</a:graphicData></a:graphic>"
    return run(f"<w:drawing><wp:{how}>{inner}</wp:{how.split()[0]}></w:drawing>")


PICTURE = '<a:pic><a:blip r:embed="picture"/></a:pic>'


def test_a_contract_reads_as_its_author_sees_it():
    reading = read_document("a.docx", contract())
    assert text(contract()) == CONTRACT
    assert (reading.gaps, reading.hidden) == ((), HIDDEN)
    assert [passage.locator for passage in reading.passages][-2:] == ["footnotes", "header"]
    assert "Open floor is 9 say yes text." in text(contract(), include_hidden=True)


@pytest.mark.real
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
@pytest.mark.parametrize("suffix", ["docx", "odt", "rtf"])
def test_it_reads_the_same_after_libreoffice_saves_it(tmp_path, suffix):
    (tmp_path / "a.docx").write_bytes(contract())
    command = ["soffice", "--headless", "--convert-to", suffix, "--outdir", "out", "a.docx"]
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.defpath, "HOME": str(tmp_path)}, check=True)
    data = (tmp_path / "out" / f"a.{suffix}").read_bytes()
    # LibreOffice drops equations unless Math is installed, and its Rich Text has no ticks or old text boxes.
    lost = ("It keeps", *(("Risk", "See:", "Boxed") if suffix == "rtf" else ()))
    got, expected = (
        [n for n in t.splitlines() if not any(w in n for w in lost)] for t in (text(data), CONTRACT)
    )
    assert got == expected
    assert read_document("stdin", data).hidden == HIDDEN


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["10", sym("Symbol", "F0B1"), "2, ", sym("Symbol", "F0A3"), " 3.5"], "10±2, ≤ 3.5"),
        (["50 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "50 µg"),
        ([run("\uf0fe", '<w:rFonts w:ascii="Wingdings"/>'), sym("Wingdings 2", "F0A3")], "☑☐"),
        (["1", sym("Marlett", "F061"), "2"], "1[not read: a symbol]2"),
        (["10", field('SYMBOL 177 \\f "Symbol"'), "2"], "10±2"),
        (["a", field("EQ \\f(1,3)")], "a [not read: an equation]"),
        (["page ", field("PAGE", shown="4"), field('XE "index"')], "page 4"),
        (["48", run("1", RAISED), run("2", RAISED)], "48 [12]"),
        (["the 1", run("st", RAISED), " CO", run("2", val("vertAlign", "subscript"))], "the 1st CO2"),
        (["(1+r)", run("5", RAISED), " 10", run("-3", RAISED)], "(1+r)^5 10^-3"),
        (["in 2010", run("2", RAISED), " and $10", run("3", RAISED)], "in 2010 [2] and $10 [3]"),
        ([run("<w:noBreakHyphen/>"), "20"], "-20"),
        (["$1", deleted("2"), "50."], "⟦struck: 2⟧ $150."),
        (["45", deleted("30"), " days", deleted(","), " net"], "45 ⟦struck: 30⟧ days⟦struck: ,⟧ net"),
        ([f"<w:moveFrom>{run('Old')}</w:moveFrom><w:moveTo>{run(' New')}</w:moveTo>"], "⟦struck: Old⟧ New"),
        ([run("Live", val("strike", "false"))], "Live"),
        ([control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', run("x")), " Yes"], "☒ Yes"),
        (["Name: ", control("<w:showingPlcHdr/>", run("Click here"))], "Name: [not filled in]"),
        ([control("<w:dropDownList/>", run("High"))], "High"),
        ([run("Dark", WHITE + fill("000080")), run("Grey", val("color", "CCCCCC") + fill("CCCCCC"))], "Dark"),
        ([drawing(PICTURE, how='anchor behindDoc="1"'), run("Cover", WHITE)], "Cover"),
        ([drawing(PICTURE, how='anchor behindDoc="0"'), "Logo", run("Secret", WHITE)], "Logo"),
        (["A", drawing(PICTURE, (4, 3))], "A\n[not read: a picture]"),
        (["A", "<w:novel>B</w:novel>"], "A [not read: a part of an unknown kind]"),
        (
            ['<w:bookmarkStart w:id="1"/>', "A", '<w:subDoc r:id="x"/>'],
            "A [not read: a part of an unknown kind]",
        ),
        ([f"<w:del>{text_box(para('Old'))}</w:del>"], "⟦struck: Old⟧"),
        (
            [
                (
                    f"<mc:AlternateContent><mc:Choice>{text_box(para('A'))}</mc:Choice>"
                    f"<mc:Fallback>{text_box(para('A'))}</mc:Fallback></mc:AlternateContent>"
                )
            ],
            "A",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_runs(runs, expected):
    data = word(para(*runs))
    assert text(data) == expected
    gaps = set(read_document("a.docx", data).gaps) - {"not read: a small picture"}
    assert bool(gaps) == ("not read" in expected)


THIRD = math("f", math("num", "1"), math("den", "3"))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([THIRD], "1/3"),
        (["2", THIRD], "2 1/3"),
        ([math("f", math("num", THIRD), math("den", "2a"))], "(1/3)/(2a)"),
        ([math("sSup", math("e", "10"), math("sup", "6"))], "10^6"),
        (["P=4", math("d", math("e", "E-200"))], "P=4(E−200)"),
        ([math("rad", math("deg"), math("e", "x+1"))], "√(x+1)"),
        ([math("rad", math("deg", "3"), math("e", "8"))], "8^(1/3)"),
        (
            [
                math(
                    "nary",
                    math("naryPr", '<m:chr m:val="∑"/>'),
                    math("sub", "i=1"),
                    math("sup", "n"),
                    math("e", "x"),
                )
            ],
            "∑_(i=1)^n x",
        ),
        (["x=", "<w:del><m:r><m:t>3</m:t></m:r></w:del>", "4"], "x= ⟦struck: 3⟧ 4"),
    ],
)
def test_equations(parts, expected):
    assert text(word(para(math("oMath", *parts)))) == expected


def test_clause_numbers_follow_levels_restarts_and_overrides():
    levels = level(0, "upperRoman", "Article %1") + level(1, "decimalZero", "%1.%2", "<w:isLgl/>")
    levels += level(2, "lowerLetter", "(%3)", val("lvlRestart", 1))
    again = f'<w:lvlOverride w:ilvl="0">{val("startOverride", 9)}</w:lvlOverride>'
    numbering = kind_of_list(0, levels) + numbered(1, 0) + numbered(2, 0) + numbered(3, 0, again)
    gone = para(deleted("x"), look=f"<w:numPr>{val('numId', 1)}</w:numPr><w:rPr><w:del/></w:rPr>")
    places = [(1, 0), (1, 1), (1, 2), (1, 1), (1, 2), (2, 0), (1, 2), (3, 0), (3, 0), (0, 0)]
    body = gone + "".join(item("x", *place) for place in places) + item(run("x", STRIKE), 1)
    assert text(word(body, numbering=numbering)).splitlines() == [
        "⟦struck: x⟧", "Article I x", "1.01 x", "(a) x", "1.02 x", "(b) x", "Article II x", "(a) x",
        "Article IX x", "Article X x", "x", "⟦struck: Article XI x⟧",
    ]  # fmt: skip


def test_styles_strike_hide_and_shade():
    band = f'<w:tblStylePr w:type="firstRow"><w:tcPr>{fill("000000")}</w:tcPr></w:tblStylePr>'
    styles = style("Old", f"{val('basedOn', 'Older')}<w:rPr>{STRIKE}</w:rPr>", "paragraph")
    styles += style("Older", val("basedOn", "Old"), "paragraph") + style("Back", f"<w:rPr>{STRIKE}</w:rPr>")
    styles += style("Note", "<w:rPr><w:vanish/></w:rPr>") + style("Grid", band, "table")
    body = para("Gone ", run("Kept", val("rStyle", "Back")), look=val("pStyle", "Older"))
    body += para("Seen", run("Unseen", val("rStyle", "Note")))
    body += table([para(run("Head", WHITE))], [para(run("Secret", WHITE))], look=val("tblStyle", "Grid"))
    assert text(word(body, styles=styles)) == "⟦struck: Gone⟧ Kept\nSeen\nHead"


def test_a_note_has_the_standing_of_its_reference():
    notes = "".join(f'<w:endnote w:id="{n}">{para(f"Note {n}")}</w:endnote>' for n in (5, 6, 7))
    looks = {7: "", 6: STRIKE, 5: "<w:vanish/>"}
    body = "".join(para("9", run(f'<w:endnoteReference w:id="{n}"/>', look)) for n, look in looks.items())
    assert text(word(body, endnotes=notes)) == "9 [i]\n9 ⟦struck: [ii]⟧\n9\n[i] Note 7\n[ii] ⟦struck: Note 6⟧"


def test_an_inner_table_stays_a_table_and_a_deleted_row_is_struck():
    inner = table(["Year", "Fee"], ["2024", "7"])
    body = table(["Plan", cell(para("Fees") + inner)], ["<w:trPr><w:del/></w:trPr>", "Old", "3"])
    assert text(word(body)).splitlines() == [
        "Plan | Fees",
        "⟦struck: Old⟧ | ⟦struck: 3⟧",
        "Year | Fee",
        "2024 | 7",
    ]


def test_smartart_and_inserted_files_are_read():
    model = '<model xmlns:a="a"><pt modelId="1"><t><a:p><a:r><a:t>Legal must sign first</a:t></a:r></a:p></t></pt></model>'
    files = {"steps": ("diagramData", "data.xml", model), "more": ("aFChunk", "more.html", "<p>More</p>")}
    data = word(para(drawing('<a:relIds r:dm="steps"/>')) + '<w:altChunk r:id="more"/>', files)
    assert text(data) == "Legal must sign first\n[embedded file: more.html]"
    assert read_document("a.docx", data).attachments == (("more.html", b"<p>More</p>"),)


def test_a_hidden_shape_in_a_group_stays_home():
    shapes = "".join(
        f'<a:wsp><a:cNvPr hidden="{hidden}"/><a:txbx><w:txbxContent>{para(words)}</w:txbxContent></a:txbx></a:wsp>'
        for hidden, words in ((1, "Secret"), (0, "Seen"))
    )
    data = word(para(drawing(f"<a:wgp>{shapes}</a:wgp>")))
    assert (text(data), text(data, include_hidden=True)) == ("Seen", "Secret\nSeen")


def test_a_header_that_no_page_shows_is_hidden():
    section = '<w:sectPr><w:headerReference w:type="first" r:id="header"/>{}</w:sectPr>'
    assert text(word(para("A") + section.format(""), header=para("Old client"))) == "A"
    assert text(word(para("A") + section.format("<w:titlePg/>"), header=para("Cover"))) == "A\nCover"
    assert (text(rtf(r"{\headerf Old}A")), text(rtf(r"\titlepg{\headerf Cover}A"))) == ("A", "A\nCover")
    pages = "".join(
        f'<master-page name="{name}"><header><p>{name}</p></header></master-page>'
        for name in ("Standard", "Old", "Cover")
    )
    turn = '<s:style s:family="paragraph" s:name="P" s:master-page-name="Cover"/>'
    data = odt('<t:p t:style-name="P">A</t:p>', turn)
    data = zipped({"styles.xml": f"<a><master-styles>{pages}</master-styles></a>"}, data)
    assert text(data, "a.odt") == "A\nStandard\nCover"


def scanned():
    page, saved = Image.new("RGB", (1200, 1500), "white"), BytesIO()
    ImageDraw.Draw(page).text((100, 200), "The rent is 4,200 a month.", "black", font_size=48)
    page.save(saved, "PNG")
    return word(
        para("Stamp", drawing(PICTURE, (7, 9))), {"picture": ("image", "media/a.png", saved.getvalue())}
    )


def test_a_picture_of_a_page_counts_as_a_scan():
    assert read_document("a.docx", scanned()).scans == 1
    assert text(scanned()) == "Stamp\n[not read: a large picture]"


@pytest.mark.real
def test_a_picture_of_a_page_is_recognised():
    assert text(scanned(), ocr=True) == "Stamp\n[picture 1]\n⟦recognised: The rent is 4,200 a month.⟧"


def odt(body, styles="", **files):
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{space}:1.0"'
        for name, space in {"o": "office", "t": "text", "s": "style", "b": "table", "d": "drawing"}.items()
    )
    content = f'<o:document-content {names} xmlns:dc="http://purl.org/dc/elements/1.1/">'
    content += f"<o:automatic-styles>{styles}</o:automatic-styles><o:body><o:text>{body}</o:text></o:body>"
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        file.writestr("META-INF/manifest.xml", "<manifest:manifest/>")  # as OpenOffice wrote it
        file.writestr("content.xml", f"{content}</o:document-content>")
        for name, xml in files.items():
            file.writestr(f"{name}/content.xml", xml)
    return buffer.getvalue()


def odt_items(*items, facts=""):
    return f'<t:list t:style-name="L" {facts}>{"".join(f"<t:list-item>{i}</t:list-item>" for i in items)}</t:list>'


def test_an_opendocument_text():
    styles = (
        '<t:list-style s:name="L"><t:list-level-style-number t:level="1" s:num-format="1" s:num-suffix="."/>'
    )
    styles += '<t:list-level-style-number t:level="2" s:num-format="a" t:display-levels="2"/></t:list-style>'
    looks = {
        "up": 'text-position="33% 58%"',
        "out": 'text-line-through-style="solid"',
        "white": 'color="#ffffff"',
    }
    for name, look in looks.items():
        styles += f'<s:style s:family="text" s:name="{name}"><s:text-properties s:{look}/></s:style>'
    body = f"""<t:tracked-changes><t:changed-region t:id="c"><t:deletion><o:change-info><dc:creator>Ann</dc:creator>
        </o:change-info><t:p>30</t:p></t:deletion></t:changed-region></t:tracked-changes>
        <o:forms><o:form><o:checkbox o:id="k" o:current-state="checked" o:label="Audited"/></o:form></o:forms>
        {odt_items("<t:p>A</t:p>" + odt_items("<t:p>B</t:p>"))}
        <t:p>In <t:change t:change-id="c"/>45 days, 48<t:span t:style-name="up">1</t:span>
        <t:span t:style-name="out">no</t:span><t:span t:style-name="white">secret</t:span>
        <o:annotation><dc:creator>Bo</dc:creator><t:p>Why?</t:p></o:annotation></t:p>
        {odt_items("<t:p>C</t:p>", facts='t:continue-numbering="true"')}{odt_items("<t:p>D</t:p>")}
        <t:section t:display="none"><t:p>Unseen</t:p></t:section>
        <t:p><d:control d:control="k"/><d:frame><d:object d:href="./F"/><d:image/></d:frame>
        <d:frame><d:plugin/></d:frame><d:frame><d:text-box><t:p>Boxed</t:p></d:text-box></d:frame></t:p>
        <b:table><b:table-row><b:table-cell b:number-rows-spanned="2"><t:p>N</t:p></b:table-cell>
        <b:table-cell><t:p>x</t:p></b:table-cell></b:table-row><b:table-row><b:covered-table-cell/>
        <b:table-cell><t:p>y</t:p></b:table-cell></b:table-row></b:table>"""
    formula = "<math><semantics><mfrac><mn>1</mn><mn>3</mn></mfrac><annotation>1 over 3</annotation></semantics></math>"
    data = odt(body, styles, F=formula)
    assert text(data).splitlines() == [
        "1. A", "1.a B", "In ⟦struck: 30⟧ 45 days, 48 [1] ⟦struck: no⟧", "⟦comment: Bo: Why?⟧", "2. C", "1. D",
        "☒ Audited 1/3 [not read: an embedded object]", "Boxed", "N | x", "N | y",
    ]  # fmt: skip
    assert set(read_document("a.odt", data).hidden) == set(HIDDEN)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            '<t:p t:style-name="out">Gone <t:span t:style-name="back">Kept</t:span></t:p>',
            "⟦struck: Gone⟧ Kept",
        ),
        ('<t:p>In <t:change t:change-id="c"/></t:p>', "In ⟦struck: 30⟧"),
        ('<t:p t:style-name="lit">White on black</t:p>', "White on black"),
        ('<t:p>A<d:custom-shape d:display="none"><t:p>Secret</t:p></d:custom-shape></t:p>', "A"),
        ('<t:p><d:control d:control="k"/></t:p>', "☐ Ticked at first"),
        ('<t:p><d:frame><d:object d:href="./C"/></d:frame></t:p>', "Chart: Fees\nOld | 0.3"),
    ],
)
def test_opendocument_looks_and_shapes(body, expected):
    looks = {
        ("paragraph", "out"): '<s:text-properties s:text-line-through-style="solid"/>',
        ("text", "back"): '<s:text-properties s:text-line-through-style="none"/>',
        ("paragraph", "lit"): '<s:paragraph-properties s:background-color="#ffffff"/>'
        '<s:text-properties s:color="#ffffff" s:background-color="#000000"/>',
    }
    styles = "".join(
        f'<s:style s:family="{a}" s:name="{b}">{look}</s:style>' for (a, b), look in looks.items()
    )
    before = """<t:tracked-changes><t:changed-region t:id="c"><t:deletion>
        <t:p><t:span t:style-name="back">30</t:span></t:p></t:deletion></t:changed-region></t:tracked-changes>
        <o:forms><o:form><o:checkbox o:id="k" o:state="checked" o:label="Ticked at first"/></o:form></o:forms>"""
    cells = '<table-cell><p>Old</p></table-cell><table-cell value="0.30000000000000004"/>'
    chart = f"<a><chart><chart><title><p>Fees</p></title><table-row>{cells}</table-row></chart></chart></a>"
    assert text(odt(before + body, styles, C=chart)) == expected


def rtf(body):
    fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset238 Arial CE;}{\f3\fcharset128 M;}}"
    return rf"{{\rtf1\ansi{fonts}{{\colortbl;\red255\green255\blue255;\red0\green0\blue99;}}{body}}}".encode()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"Caf\'e9 {\f2 \'a3\'f3d\'9f} {\f3 \'83\\} \u-10179?\u-8704?{\uc0\u8364 5}", "Café Łódź ソ 😀€5"),
        (r"{\f1 -}20, 48{\super 1}, 10\super 6\nosupersub  m", "−20, 48 [1], 10^6 m"),
        (r"{\deleted 30}45 \strike no\strike0  yes", "⟦struck: 30⟧ 45 ⟦struck: no⟧ yes"),
        (r"A{\v B}{\cf1 C}{\cf1\highlight2 D}", "A D"),
        (r"9{\super\chftn{\footnote\pard\plain{\super\chftn} Net.}}", "9 [1]\n[1] Net."),
        (r"A{\*\atnauthor Bo}\chatn{\*\annotation Why?}", "A\n⟦comment: Bo: Why?⟧"),
        (r"{\listtext 2.\tab}A\par{\listtext\f1 \'b7\tab}B", "2. A\nB"),
        (
            r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Yes",
            "☒ Yes",
        ),
        (r'{\field{\*\fldinst HYPERLINK "x"}{\fldrslt{\ul Terms}}}', "Terms"),
        (r"{\mmath{\*\moMath{\mf{\mnum{\i{\mr 1}}}{\mden{\mr 3}}}}{\mmathPict{\pict 00}}}", "1/3"),
        (r"A{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt Box\par}}{\shprslt Box}}", "A\nBox"),
        (r"A{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv DRAFT}}}}", "A\nDRAFT"),
        (r"A{\shpgrp{\*\shpinst{\shp{\*\shpinst{\sp{\sn fHidden}{\sv 1}}{\shptxt Secret\par}}}}}", "A"),
        (r"\ansicpg10000 Caf\'8e", "Café"),
        (r"\ansicpg99 Caf\'8e", "Caf[not read: a symbol]"),
        (r"A{\pict\picwgoal5000\pichgoal5000\bin2 }}}", "A\n[not read: a picture]"),
        (r"{\object{\*\objdata 00}{\result x}}", "[not read: an embedded object]"),
        (
            (
                r"\trowd\clvmgf\cellx9\cellx20\intbl N\cell x\cell\row"
                r"\trowd\clvmrg\cellx9\cellx20\intbl\cell\itap2 a\nestcell b\nestcell"
                r"{\*\nesttableprops\trowd\cellx3\cellx6\nestrow}{\nonesttables\par}"
                r"\itap1 y\cell\trowd\clvmrg\cellx9\cellx20\row\pard End"
            ),
            "N | x\nN | y\na | b\nEnd",
        ),
    ],
)
def test_rich_text(body, expected):
    assert text(rtf(body)) == expected


WORDS = ("par", "cell", "row", "intbl", "itap2", "nestcell", "nestrow", "trowd", "cellx9", "pard")


@settings(max_examples=150, derandomize=True)
@given(st.lists(st.sampled_from([*(f"\\{word}" for word in WORDS), r"{\b}", "x"])))
def test_no_order_of_table_words_loses_text(words):
    assert text(rtf(" ".join(["x", *words, ""]))).count("x") == words.count("x") + 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: rtf("{" * 9999), "nested groups"),
        (lambda: word("<w:sdt>" * 999 + "</w:sdt>" * 999), "corrupt"),
        (lambda: word(table([cell("x" * 9999)], *[[cell("", "<w:vMerge/>")]] * 200)), "MB of text"),
        (
            lambda: odt(
                '<b:table><b:table-row b:number-rows-repeated="999999999"><b:table-cell><t:p>x</t:p>'
                "</b:table-cell></b:table-row></b:table>"
            ),
            "cells",
        ),
    ],
)
def test_bombs_are_refused(monkeypatch, make, cause):
    monkeypatch.setattr(limits, "MAX_TEXT", limits.MB)
    with pytest.raises(Unreadable, match=cause):
        text(make())


def test_the_symbol_font_is_aligned_with_its_codes():
    assert symbols.decoded("\x21\x7e\xa0\xb3\xd6\xe5\xf2\xfe", "ABCDEF+SymbolMT") == "!∼€≥√∑∫⎭"
