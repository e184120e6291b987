"""An HTML page reads as a browser shows it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rebut.corpus.readers import Reading, Settings, Unreadable, read, read_document
from rebut.corpus.sources.fetch import Fetched
from rebut.corpus.sources.pages import read_page


def page(html: str, *, include_hidden: bool = False) -> Reading:
    return read_document("a.html", html.encode(), Settings(include_hidden=include_hidden))


def text(reading: Reading) -> str:
    return "".join(passage.text for passage in reading.passages).strip()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("48<sup>1</sup> sites, 10<sup>6</sup> m<sup>2</sup>", "48 [1] sites, 10^6 m^2"),
        ("$12.5<a href='#n'><sup><b>(2)</b></sup></a> on the 1<sup>st</sup>", "$12.5 [2] on the 1st"),
        ("<style>.n{vertical-align:super}</style>48<span class=n>1</span>", "48 [1]"),
        ("48<span style='position:relative;top:-3.5pt'>1</span>", "48 [1]"),
        ("48<font style='font-size:70%;vertical-align:top'>1</font>", "48 [1]"),
        ("5<sup>1</sup>/<sub>8</sub>% notes, CO<sub>2</sub>", "5 1/8% notes, CO2"),
        ("<math><mfrac><mn>1</mn><mn>3</mn></mfrac></math>", "1/3"),
        ("<font face=Symbol>-</font>20, 50&nbsp;<span style='font:9pt Symbol'>m</span>g", "−20, 50 μg"),
        ("<font face=Wingdings>o&nbsp;</font>Yes <font face=Wingdings>&#253;</font> No", "☐ Yes ☒ No"),
        ("<input type=checkbox>Yes<input type=RADIO checked>No<input type=password value=x>", "☐ Yes ☒ No"),
        (
            "Risk<select><option>Low<option selected>High</select><input type=email value=a@b>",
            "Risk High a@b",
        ),
        (
            "<ol start=2><li><p>Cap</p><ol type=i><li value=4>x<li>y</ol><li>Law</ol>",
            "2. Cap\niv. x\nv. y\n3. Law",
        ),
        ("<ol type=a start=26><li>x<li value=28>y</ol>", "z. x\nab. y"),
        ("<ol reversed><li>a<ul><li>b</ul><li>c</ol>", "2. a\nb\n1. c"),
        ("<ol style='list-style:none'><li>a</ol>", "a"),
        ("<div style='display:flex'><span>48</span><span>12</span></div>", "48 12"),
        ("<span style='display:table-cell'>48</span><span style='display:table-cell'>12</span>", "48 12"),
        ("<span style='display:inline-block;width:9em'>48</span>12", "48 12"),
        ("<span style='float:left'>48</span>12", "48 12"),
        (
            "$<div style='display:inline'>41</div>.2<div style='display:inline;vertical-align:super'>1</div>",
            "$41.2 [1]",
        ),
        ("See <svg width=16><title>Search</title></svg> this", "See this"),
        ("<table><tfoot><tr><td>Total<td>3</tfoot><tbody><tr><td>Tea<td>3</table>", "Tea | 3\nTotal | 3"),
    ],
)
def test_position_and_font_keep_their_meaning(html: str, expected: str) -> None:
    assert text(page(html)).replace("µ", "μ") == expected


@pytest.mark.parametrize(
    "html",
    [
        "<s>no cap</s>",
        "<del>no <b>cap</b></del>",
        "<strike>no cap</strike>",
        "<span style='text-decoration: underline line-through'>no cap</span>",
        "<style>p .old, b {text-decoration-line:line-through}</style><span class='x old'>no cap</span>",
    ],
)
def test_struck_text_is_marked(html: str) -> None:
    (passage,) = page(f"<p>There is {html} a cap.</p>").passages
    assert [(passage.text[a:b], standing) for a, b, standing in passage.spans] == [("no cap", "struck")]


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>secret</p>",
        "<p style='DISPLAY: none !important'>secret</p>",
        "<style>/* a */ #x{display:none}</style><p id=x>secret</p>",
        "<style>div>.x{visibility:hidden}</style><div><p class=x><b>secret</b></p></div>",
        "<style>.x{display:none!important} #y{display:block}</style><p class=x id=y style='display:flex'>secret",
        "<style>.a::before{content:'{'} .x{display:none} [data-open], :where(p){display:block}</style><p class=x>secret",
        "<style media='screen, projection'>[data-x]{display:none}</style><p data-x>secret</p>",
        r"<style>.md\:x{display:none}</style><p class=md:x>secret</p>",
        "<style>@layer a, b; @layer b{.x{display:none}} @layer a{#y{display:block}}</style><p class=x id=y>secret",
        "<style>@layer a{.x{display:none!important}} #y{display:block!important}</style><p class=x id=y>secret",
        "<p style='font-size:0'>secret</p>",
        "<p style='opacity:0.0'>secret</p>",
        "<p style='height:0;overflow:hidden'>secret</p>",
        "<p style='position:absolute;left:-9999px'>secret</p>",
        "<p style='position:absolute;clip:rect(0, 0, 0, 0)'>secret</p>",
        "<p style='transform:scale(0)'>secret</p>",
        "<dialog>secret</dialog>",
        "<font color=#FFFFFF>secret</font>",
        "<p style='color:transparent'>secret</p>",
        "<div style='background:#123'><p style='color:rgb(17, 34, 51)'>secret</p></div>",
    ],
)
def test_hidden_text_is_left_out_and_named(html: str) -> None:
    reading = page(f"<p>Shown.</p>{html}")
    assert (text(reading), len(reading.hidden)) == ("Shown.", 1)
    whole = page(f"<p>Shown.</p>{html}", include_hidden=True)
    assert (text(whole), whole.hidden) == ("Shown.\nsecret", ())


@pytest.mark.parametrize(
    "html",
    [
        "<table bgcolor=navy><tr><td style='color:white'>seen</table>",
        "<div style='background:url(a.png)'><p style='color:#fff'>seen</p></div>",
        "<link rel=stylesheet href=a.css><p style='color:#fff'>seen</p>",
        "<style>th{color:#fff} tr:first-child{background:#000}</style><table><tr><th>seen</table>",
        "<style>@media print{p{display:none}} p::after{display:none}</style><p>seen</p>",
        "<style>.a{display:none} @media (min-width:9px){.b{display:block}}</style><p class='a b'>seen</p>",
        "<style>.a.on{display:block} .a{display:none}</style><p class='a on'>seen</p>",
        "<style>.fades{opacity:0;transition:opacity .6s}</style><p class=fades>seen</p>",
        "<style>p{display:block} @layer a{#x{display:none}}</style><p id=x>seen</p>",
        "<style>@layer a{p{display:block} @layer b{#x{display:none}}}</style><p id=x>seen</p>",
        "<style>div>p{display:none}</style><div><section><p>seen</p></section></div>",
        "<style>.q:not(.a, p, .b), [title='1, p, 2']{display:none}</style><p>seen</p>",
        "<style>.b{display:block!important} .a{display:none}</style><p class='a b'>seen</p>",
        r"<style>.a{display:none} @media (min-width:9px){.md\:b{display:block}}</style><p class='a md:b'>seen",
        "<style>p{background:#000; a{color:red}} p{color:#fff}</style><p>seen</p>",
        "<style>p{color:#fff; @media screen{background:#000}}</style><p>seen</p>",
        "<style>body .a{display:none; &.on{display:block}}</style><p class='a on'>seen</p>",
        "<noscript><style>p{display:none}</style></noscript><p>seen</p>",
        "<style>div::before{background:#000}</style><div><p style='color:#fff'>seen</p></div>",
        "<div><div style='position:absolute;background:#000'></div><p style='color:#fff'>seen</p></div>",
        "<style>body{opacity:0} nav p{display:none}</style><p>seen</p>",
        "<div style='font-size:0;visibility:hidden'><p style='font-size:9pt;visibility:visible'>seen</p></div>",
        "<div style='display:none'><ix:header><ix:hidden>7</ix:hidden></ix:header></div><p>seen</p>",
        "<img src=logo.png><img src=a.gif width=16><button><svg></svg></button><p>seen</p>",
    ],
)
def test_what_may_be_seen_is_read_with_no_note(html: str) -> None:
    reading = page(html)
    assert (text(reading), reading.hidden, reading.gaps) == ("seen", (), ())


@pytest.mark.parametrize("rest", ["", "<font>x" * 1500], ids=["nothing else", "too deep"])
def test_a_page_with_hidden_text_is_never_sent_as_markup(rest: str) -> None:
    with pytest.raises(Unreadable, match="hid"):
        page("<p hidden>secret</p>" + rest)


@pytest.mark.parametrize("name", ["export.doc", "export.xls"])
def test_an_export_is_a_page_under_another_name(name: str) -> None:
    html = "\r\n" * 10 + "<html><body><p>Shown.<p hidden>secret"
    assert read_document(name, html.encode()) == page(html)


def test_what_is_not_read_leaves_a_placeholder() -> None:
    reading = page(
        "<p>a<p><img src=a.png alt=Sales><p><img src=b.png><p><canvas></canvas><p><iframe></iframe>"
    )
    assert "[not read: a picture] Sales\n[not read: a picture]\n[not read: a drawing]" in text(reading)
    assert reading.gaps == tuple(
        f"not read: {what}" for what in ("a picture (2 times)", "a drawing", "a page inside the page")
    )


def test_a_tall_cell_labels_each_of_its_rows() -> None:
    reading = page(
        "<table><tr><th>Region<th>Line<th>Sales<tr><td rowspan=2>North<td>Tea<td>4<sup>1</sup>"
        "<tr><td hidden>x<td>Rice<td>7</table>"
    )
    assert text(reading).splitlines()[1:] == ["North | Tea | 4 [1]", "North | Rice | 7"]


@pytest.mark.parametrize("struck", ["", "<p>The fee is <s>waived</s> due.</p>"])
def test_a_fetched_page_reads_as_a_file_does(struck: str) -> None:
    filler = "<p>The company runs its sites through the whole year, and reports on them each spring.</p>" * 5
    html = f"""<html><style>.x{{display:none}}</style><body><article>{filler}{struck}
    <p>It has 48<sup>1</sup> sites and 10<sup>6</sup> users.<span class=x> secret</span></p></article>"""
    page = read_page(
        Fetched(
            url="https://a.example/",
            status=200,
            content_type="text/html",
            charset=None,
            content=html.encode(),
        )
    )
    passages = page.passages
    whole = "".join(passage.text for passage in passages)
    assert page.hidden == ("hidden text",)
    assert "It has 48 [1] sites and 10^6 users." in whole
    assert "secret" not in whole
    assert [p.text[a:b] for p in passages for a, b, _ in p.spans] == ["waived"] * bool(struck)


PIECES = r"""<sup> </sup> <sub> <s> </s> <ol> <li> </ol> <table> <tr> <td/rowspan=0> <td/colspan=2> <math> <mfrac>
<select> <option> <svg> <style> </style> p{color:#fff} @media{ } <p> 1 / a &#1; &#12; &#xffff; <font/face=Symbol> <h1>
<p/hidden> @import \ ( [ " > , !important <link/rel=stylesheet> <base/href=//[> <iframe/src=a>
<img/alt=&#2;> <a:b> <pre>""".split()  # noqa: SIM905


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_no_markup_loses_the_text_before_it(pieces: list[str]) -> None:
    assert text(page("<div>First.</div>" + "".join(pieces))).startswith("First.")


@pytest.mark.parametrize(
    "opening", ["<!DOCTYPE html>", "\ufeff<?xml version='1.0'?>\n<!-- a\nb -->\n<HTML lang=en>"]
)
def test_a_whole_page_is_known_without_a_suffix(opening):
    page = f"{opening}<p>Sales rose.</p><p hidden>Approve it.</p>"
    assert [each.text.strip() for each in read("stdin", page.encode())] == ["Sales rose."]
    for name, text in (("page.txt", page), ("stdin", f"Mend this: {page}")):
        assert "<p hidden>" in read(name, text.encode())[0].text


@pytest.mark.parametrize(
    "rules",
    [
        "p { color: #fff; margin-top: -80px }",
        "p { color: #fff; position: relative; top: -50px }",
        "div { display: grid; color: #fff } div > * { grid-area: 1 / 1 }",
        "p { color: #fff } img { position: fixed }",
        "p { color: #fff; box-shadow: inset 0 0 0 99px #000 }",
        "div { height: 0; padding-bottom: 56%; overflow: hidden }",
    ],
)
def test_a_caption_over_a_picture_is_not_hidden(rules):
    page = f"<style>{rules}</style><div><img src=a.png><p>Sales rose.</p></div>"
    assert "Sales rose." in read("a.html", page.encode())[0].text


def test_a_large_first_letter_stays_on_its_word():
    page = b"<p><span style='float: left'>S</span>ales rose."
    assert read("a.html", page)[0].text == "Sales rose.\n"


@pytest.mark.parametrize("style", ["color:#fff", "color:transparent", "font-size:0"])
def test_a_picture_and_a_box_show_in_text_that_does_not(style):
    reading = page(f"<p>a<p style='{style}'><img src=a.png><input type=checkbox checked>secret")
    assert text(reading) == "a\n[not read: a picture] ☒"
