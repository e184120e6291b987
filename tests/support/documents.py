"""Builds small documents for tests."""

import io
import zipfile

SCAN = None  # a page that holds only a picture


def pdf(*pages, locked=False, catalog=b"", page=b"", resources=b"", extra=()):
    """Each page is a string of cp1252 lines, its own operators as bytes, or SCAN. A locked file asks for a password.

    A tab moves to the next column. `catalog`, `page` and `resources` are further entries of those
    dictionaries, and `extra` further objects, numbered on from the last page's two.
    """
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    fonts = b"".join(
        b"/%s<</Type/Font/Subtype/Type1/BaseFont/%s>>" % (name, name)
        for name in (b"Symbol", b"ZapfDingbats", b"Wingdings", b"Courier")
    )
    for content in map(_content, pages):
        objects += [
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R%s>>%s>>/Contents %d 0 R%s>>"
            % (fonts, resources, len(objects) + 2, page),
            b"<</Length %d>>\nstream\n%s\nendstream" % (len(content), content),
        ]
    data, offsets = bytearray(b"%PDF-1.4\n"), []
    for number, body in enumerate([*objects, *extra], 1):
        offsets.append(b"%010d 00000 n \n" % len(data))
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    lock = (
        b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32) if locked else b""
    )
    size = len(offsets) + 1
    return bytes(data) + (
        b"xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF\n"
        % (size, b"".join(offsets), size, lock, len(data))
    )


def _content(page):
    if isinstance(page, bytes):
        return page
    if page is SCAN:
        return b"612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
    return b" ".join(
        typed(cell, 36 + (column and 150 + 70 * column), 760 - 10 * row)
        for row, line in enumerate(page.splitlines())
        for column, cell in enumerate(line.split("\t"))
        if cell
    )


def typed(text, x, y, state=b""):
    """The operators that set `text` at a place on a PDF's page."""
    return b"q BT /F 8 Tf %s %g %g Td <%s> Tj ET Q " % (state, x, y, text.encode("cp1252").hex().encode())


def zipped(parts, base=None):
    """A ZIP file of `parts`, laid over those of the ZIP file `base`."""
    if base:
        with zipfile.ZipFile(io.BytesIO(base)) as old:
            parts = {name: old.read(name) for name in old.namelist()} | parts
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return out.getvalue()


def saved(document):
    """The bytes of a python-docx, python-pptx or xlwt document."""
    out = io.BytesIO()
    document.save(out)
    return out.getvalue()


def xlsx(fill):
    """`fill` is given an XlsxWriter workbook."""
    import xlsxwriter

    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        fill(book)
    return out.getvalue()


def ods(rows, styles=""):
    """One sheet named Data, from the XML of its rows, with the prefixes o (office), t (table) and x (text)."""
    names = {"o": "office", "t": "table", "x": "text"}
    spaces = " ".join(f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in names.items())
    body = f'<o:body><o:spreadsheet><t:table t:name="Data">{rows}</t:table></o:spreadsheet></o:body>'
    return zipped({"content.xml": f"<o:document-content {spaces}>{styles}{body}</o:document-content>"})
