import base64
import binascii
import io
import json
import tracemalloc
import zipfile
from email.message import EmailMessage
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.corpus.gather import gather
from rebut.corpus.readers import Settings, Unreadable, limits, read_document
from tests.support.compound import compound, properties
from tests.support.documents import pdf, xlsx, zipped

TERMS = (
    "The board has agreed that the price for the unit is €1,250,000 and that we won’t extend the warranty."
)
DEFECTS = b"item,cost\nroof repair,88000\n"


def text(reading):
    return "".join(passage.text for passage in reading.passages)


def mail(body=TERMS, **how):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë Ray <zoe@example.com>", "Final offer – €"
    message.set_content(body, **how)
    return message


@pytest.mark.parametrize(
    ("name", "cte"),
    [("offer.eml", "quoted-printable"), ("offer", "base64"), ("offer.txt", "8bit"), ("offer.msg", "base64")],
)
@pytest.mark.parametrize(("charset", "line_end"), [("utf-8", b"\n"), ("cp1252", b"\r\n")])
def test_a_mail_gives_its_headers_body_and_attachment(name, cte, charset, line_end):
    message = mail(cte=cte, charset=charset)
    message.add_attachment(DEFECTS, "text", "csv", filename="défauts.csv")
    reading = read_document(name, bytes(message).replace(b"\n", line_end))
    headers = "From: Zoë Ray <zoe@example.com>\nSubject: Final offer – €\nAttached: défauts.csv\n"
    assert (text(reading), reading.gaps) == (f"{headers}{TERMS}\n", ())
    assert reading.attachments == (("défauts.csv", DEFECTS),)


def test_only_the_richest_alternative_is_read():
    message = mail("Fee 12")
    message.add_alternative("Dear {{name}}<table><tr><td>Fee<td>12</table>", "html")
    assert text(read_document("a.eml", bytes(message))).endswith("€\nDear {{name}}\nFee | 12\n")


@pytest.mark.parametrize("cte", ["quoted-printable", "base64"])
@pytest.mark.parametrize("line_end", [b"  \r\n", b"\r"])
def test_padded_or_old_line_ends_change_nothing(cte, line_end):
    headers, _, body = bytes(mail(cte=cte)).partition(b"\n\n")
    data = (headers + b"\n").replace(b"\n", line_end) + line_end.lstrip(b" ") + body.replace(b"\n", line_end)
    assert TERMS in text(read_document("a.eml", data))


def test_a_flood_of_headers_is_refused():
    with pytest.raises(Unreadable, match="1,000 headers"):
        read_document("a.eml", b"To: a@example.org\n" * 1001)


def test_flowed_lines_are_joined():
    message = mail("The price \nis firm.\n", params={"format": "flowed"})
    assert "The price is firm." in text(read_document("a.eml", bytes(message)))


def test_a_forwarded_mail_is_an_attachment():
    ((name, data),) = read_document("a.eml", forwarding()).attachments
    assert name == "Final offer – €.eml"
    assert TERMS in text(read_document(name, data))


def test_a_mail_that_is_cut_or_sealed_says_so():
    message = mail()
    message.add_attachment(DEFECTS, "application", "pkcs7-mime")
    assert read_document("a.eml", bytes(message)[:-45]).gaps == (
        "the message is cut short or damaged",
        "not read: an encrypted or sealed message",
    )


@pytest.mark.parametrize("name", ["page.mhtml", "page.mht", "export.xls", "export.doc"])
def test_a_saved_page_leaves_out_its_styles(name):
    message = mail(f"<p>{TERMS}</p>", subtype="html", cte="quoted-printable")
    message.add_related("p { margin: 0 }", "css")
    reading = read_document(name, bytes(message))
    assert text(reading).endswith(f"€\n{TERMS}\n")
    assert not reading.attachments


def saved_page(html, others):
    """As a browser saves one: each part is known by its address."""
    message = mail(html, subtype="html", headers=["Content-Location: https://a.example/deal/terms.html"])
    for address, content in others.items():
        header = (
            f"Content-ID: <{address[4:]}>" if address.startswith("cid:") else f"Content-Location: {address}"
        )
        kind = "html" if content.startswith("<") else "css"
        message.add_related(content, kind, headers=[header])
    return bytes(message)


HIDING = ".x { display: none }"
SHEET = "https://a.example/css/a.css"


@pytest.mark.parametrize(
    ("head", "sheets"),
    [
        ("<link rel=stylesheet href='cid:css-1@mhtml.blink'>", {"cid:css-1@mhtml.blink": HIDING}),
        (f"<link rel=StyleSheet href='{SHEET}'>", {SHEET: ".x { color: #fff }"}),
        ("<link rel=stylesheet href='../css/my a.css'>", {"https://a.example/css/my%20a.css": HIDING}),
        ("<base href='/css/'><link rel=stylesheet href=a.css>", {SHEET: HIDING}),
        ("<link rel=stylesheet href=a.css>", {"a.css": HIDING}),
        (
            "<style>@import '/css/a.css';</style>",
            {SHEET: "@import url(b.css);", "https://a.example/css/b.css": f"@import 'a.css'; {HIDING}"},
        ),
    ],
)
def test_a_style_sheet_that_travels_with_a_page_hides_text(head, sheets):
    data = saved_page(f"{head}<p>Shown<p class=x>Secret", sheets)
    reading = read_document("a.mhtml", data)
    assert text(reading).endswith("€\nShown\n") and len(reading.hidden) == 1
    assert "Secret" in text(read_document("a.mhtml", data, Settings(include_hidden=True)))


@pytest.mark.parametrize("link", ["rel=stylesheet media=print", "rel='alternate stylesheet'", "rel=preload"])
def test_a_style_sheet_that_is_not_in_force_hides_nothing(link):
    data = saved_page(f"<link {link} href={SHEET}><p class=x>Shown", {SHEET: HIDING})
    assert text(read_document("a.mhtml", data)).endswith("Shown\n")


def test_a_saved_frame_is_read_only_if_it_is_shown():
    frames = {"cid:a": "<p>Shown", "cid:b": "<p>Secret<iframe src=cid:c></iframe>", "cid:c": "<p>Secret"}
    data = saved_page("<iframe src=cid:a></iframe><div hidden><iframe src=cid:b></iframe></div>", frames)
    reading = read_document("a.mhtml", data)
    assert text(reading).endswith("€\nShown\n")
    assert (reading.gaps, reading.hidden) == ((), ("hidden text",))


def test_bytes_that_are_no_text_do_not_cost_the_mail():
    binary = bytes([255, *range(1, 9)])
    message = mail()
    message.add_attachment(binary, "text", "plain", filename="a.dat", params={"charset": "utf-8"})
    message.add_attachment(binary, "text", "plain", disposition="inline")
    reading = read_document("a.eml", b"To: A\x01l\n" + bytes(message))
    assert TERMS in text(reading) and "To: A l" in text(reading)
    assert (reading.attachments, reading.gaps) == (
        (("a.dat", binary),),
        ("not read: a part that is not text",),
    )


def test_a_mail_that_nests_too_deep_is_refused():
    data = b"Content-Type: message/rfc822\n\n" * 5000 + b"Subject: a\n\nb"
    with pytest.raises(Unreadable, match="over the limit of 40 levels"):
        read_document("a.eml", data)


@cache
def forwarding():
    message = mail("See below.")
    message.add_attachment(mail())
    return bytes(message)


@given(st.data())
def test_a_damaged_mail_gives_text_or_a_cause(data):
    whole = forwarding()
    at = data.draw(st.integers(0, len(whole)))
    try:
        reading = read_document("a.eml", whole[:at] + data.draw(st.binary(max_size=3)) + whole[at + 2 :])
        assert text(reading).encode()
    except Unreadable as error:
        assert error.cause in ("a corrupt mail", "empty")


@pytest.mark.parametrize("name", ["offer.msg", "offer"])
def test_an_outlook_message(name):
    book = xlsx(lambda book: book.add_worksheet().write("A1", 1))
    inner = properties({0x37: "Earlier", 0x1013: "<p>Only €9</p>".encode("cp1252"), 0x3FDE: 1252}, 24)
    data = compound(
        properties({0x37: "Offer – €", 0xC1A: "Zoë", 0x5D01: "zoe@example.com", 0x1000: TERMS}, 32)
        | {
            "__nameid_version1.0": {},
            "__recip_version1.0_#00000000": properties({0xC15: 2, 0x3001: "Al", 0x39FE: "al@example.org"}),
            "__attach_version1.0_#00000000": properties({0x3707: "model.xlsx", 0x3701: book}),
            "__attach_version1.0_#00000001": properties({}) | {"__substg1.0_3701000D": inner},
            "__attach_version1.0_#00000002": properties({0x3707: "far.pdf"}),
        }
    )
    reading = read_document(name, data)
    assert text(reading).startswith(
        "From: Zoë <zoe@example.com>\nCc: Al <al@example.org>\nSubject: Offer – €\n"
    )
    assert TERMS in text(reading)
    assert reading.attachments[0] == ("model.xlsx", book)
    assert text(read_document(*reading.attachments[1])) == "Subject: Earlier\nOnly €9\n"
    assert reading.gaps == ("not read: far.pdf, which is attached as a link or an object",)


@pytest.mark.parametrize("name", ["room.zip", "room"])
def test_an_archive_gives_its_files_under_safe_names(name, tmp_path):
    names = ["../../a.txt", "/a.txt", "word\\b\x1b.txt", "word/", "__MACOSX/._a.txt", "x/.DS_Store"]
    (tmp_path / name).write_bytes(zipped(dict.fromkeys(names, "Rent")))
    sources = gather(files=[name], context=[], diff=None, folder=tmp_path).sources
    assert [each.name for each in sources] == [
        f"{name}/{own}" for own in ("a.txt", "(2)/a.txt", "word/b.txt")
    ]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Verträge.txt", "cp437"), ("Verträge.txt", "utf-8"), ("契約書の写しと見積もり.txt", "cp932")],
)
def test_a_name_in_an_unmarked_encoding(name, encoding):
    raw = name.encode(encoding)
    data = zipped({"Q" * len(raw): "Rent"}).replace(b"Q" * len(raw), raw)
    assert read_document("a.zip", data).attachments == ((name, b"Rent"),)


def test_a_locked_or_damaged_member_costs_itself_alone():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name in ("locked", "broken", "fine"):
            archive.writestr(name, name.upper())
        archive.getinfo("locked").flag_bits |= 1
    reading = read_document("a.zip", out.getvalue().replace(b"BROKEN", b"BR0KEN"))
    assert reading.attachments == (("fine", b"FINE"),)
    assert reading.gaps == ("not read: locked, which is encrypted", "not read: broken, which is damaged")


@pytest.mark.parametrize(
    ("declared", "cause"), [(limits.MAX_NEST_SIZE + 1, "MB when unpacked"), (9, "damaged")]
)
def test_a_bomb_is_refused_before_it_is_unpacked(declared, cause):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", bytes(20 * limits.MB))
        archive.getinfo("a.txt").file_size = declared
    read_document("a.zip", zipped({"a": "b"}))  # so that no import is counted
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match=cause):
            read_document("a.zip", out.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 2 * limits.MB
    finally:
        tracemalloc.stop()


def test_a_notebook_gives_its_cells_and_outputs():
    picture = base64.b64encode(bytes(9000)).decode()
    outputs = [
        {"output_type": "stream", "text": ["10%\r", "\x1b[1mchurn 4.2%\x1b[0m\n"]},
        {"data": {"text/html": ["<table><tr><td>Q1<td>3</table>"], "text/plain": "Q1 3"}},
        {"data": {"image/png": picture}},
        {"ename": "KeyError", "evalue": "'x'", "traceback": ["long"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": "Churn"},
        {"cell_type": "code", "source": ["if a:\n", "    plot()"], "outputs": outputs},
    ]
    source = json.dumps({"cells": cells})
    reading = read_document("a.ipynb", source.encode())
    assert text(reading) == (
        "Churn\nif a:\n    plot()\nchurn 4.2%\nQ1 | 3\n[not read: a picture or widget]\nKeyError: 'x'\n"
    )
    assert [passage.locator for passage in reading.passages[:3]] == ["cell 1", "cell 2", "cell 2, output"]
    assert reading.gaps == ("not read: pictures or widgets in cell 2",)
    assert read_document("piped", source.encode()) == reading
    assert text(read_document("a.ipynb", source.encode(), Settings(as_code=True))) == source


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_submission_gives_its_filing_and_its_exhibits(line_end):
    lease = pdf("Lease") + bytes(50)
    lines = (binascii.b2a_uu(lease[at : at + 45]).decode().rstrip() for at in range(0, len(lease), 45))
    documents = [
        ("8-K", "a.htm", "<XBRL>\n<html><p>Revenue was <b>$41.2</b>&#160;million.</p></html>\n</XBRL>"),
        ("EX-99.1", "b.txt", "<PAGE>Rent is due."),
        ("EX-10.1", "c.pdf", "<PDF>\nbegin 644 c.pdf\n{}\n\nend\n</PDF>".format("\n".join(lines))),
        ("GRAPHIC", "e.jpg", "\x01\x02\x03"),
        ("EX-101.SCH", "d.xsd", "<schema/>"),
        ("XML", "R1.htm", "<html>Again</html>"),
    ]
    source = "<SEC-DOCUMENT>1.txt\n<SEC-HEADER>\nFILED AS OF DATE:\t20250102\n</SEC-HEADER>\n" + "".join(
        f"<DOCUMENT>\n<TYPE>{kind}\n<FILENAME>{name}\n<TEXT>\n{body}\n</TEXT>\n</DOCUMENT>\n"
        for kind, name, body in documents
    )
    reading = read_document("1.txt", source.replace("\n", line_end).encode())
    assert text(reading) == "FILED AS OF DATE: 20250102\nRevenue was $41.2 million.\n"
    assert reading.attachments == (("b.txt", b"Rent is due."), ("c.pdf", lease))
    assert reading.gaps == (
        "not read: e.jpg, which is damaged",
        "not read: XBRL data that repeats the filing (2 of its files)",
    )


@pytest.mark.parametrize("name", ["fix.patch", "piped"])
def test_a_patch_that_git_wrote_as_a_mail_stays_as_written(name):
    patch = f"From {'a' * 40} Mon Sep 17 00:00:00 2001\nFrom: Zoë\nMIME-Version: 1.0\n\n    indented\n"
    assert text(read_document(name, patch.encode())) == patch


def test_the_files_in_a_nest_become_sources(tmp_path):
    message = mail()
    message.add_attachment(zipped({"defects.csv": DEFECTS}), "application", "zip", filename="more.zip")
    (tmp_path / "room.zip").write_bytes(zipped({"offer.eml": bytes(message)}))
    sources = gather(files=["room.zip"], context=[], diff=None, folder=tmp_path).sources
    assert [source.name for source in sources] == [
        "room.zip/offer.eml",
        "room.zip/offer.eml/more.zip/defects.csv",
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["room.zip"]
