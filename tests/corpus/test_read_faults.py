import zipfile
from io import BytesIO

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.corpus.gather import gather
from rebut.corpus.readers import Unreadable, read
from rebut.corpus.readers.limits import MAX_CODE
from rebut.corpus.readers.office.package import Package
from rebut.system.errors import UsageError
from tests.support.documents import SCAN, ods, pdf, saved, xlsx, zipped

COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)
BOOK = xlsx(lambda book: book.add_worksheet().write_row("A1", ["Sales", 12.5, True]))
REPEATED = '<t:table-row t:number-rows-repeated="999999999"><t:table-cell o:value="1"/></t:table-row>'


BAD = [
    ("scan.pdf", lambda: pdf(SCAN, SCAN), "empty: a picture in which OCR found no text on pages 1-2"),
    ("locked.pdf", lambda: pdf("a", locked=True), "an encrypted PDF"),
    ("cut.pdf", lambda: pdf("a")[:99], "a corrupt PDF"),
    ("empty.pdf", bytes, "empty"),
    ("cut.xlsx", lambda: BOOK[:999], "a corrupt Excel workbook"),
    ("cut.xls", lambda: COMPOUND, "a corrupt Excel workbook"),
    ("other.pptx", lambda: zipped({"a": "b"}), "a corrupt PowerPoint deck"),
    ("blank.docx", lambda: saved(docx.Document()), "empty"),
    (
        "locked.docx",
        lambda: COMPOUND + "EncryptedPackage".encode("utf-16-le"),
        "an encrypted Office file",
    ),
    ("old.doc", lambda: COMPOUND, "in the old Word format"),
    ("old.PPT", lambda: COMPOUND, "in the old PowerPoint format"),
    (
        "far.xlsx",
        lambda: xlsx(lambda b: b.add_worksheet().write("XFD1048576", 1)),
        "over the limit of 2,000,000 cells",
    ),
    ("far.ods", lambda: ods(REPEATED), "over the limit of 2,000,000 cells"),
    (
        "wordy.xlsx",
        lambda: xlsx(lambda b: b.add_worksheet().write_column("A1", ["x" * 30_000] * 2000)),
        "over the limit of 40 MB of text",
    ),
]


def test_a_bad_document_is_an_error_in_files_and_a_skip_in_context(tmp_path):
    for name, make, _ in BAD:
        (tmp_path / name).write_bytes(make())
    skipped = gather(files=[], context=[name for name, _, _ in BAD], diff=None, folder=tmp_path).skipped
    assert skipped == [f"{name}: {cause}" + ", though named" * (cause == "empty") for name, _, cause in BAD]
    for name, _, cause in BAD[:4]:  # each starts a reading process
        with pytest.raises(UsageError, match=f"{name}: it is {cause}"):
            gather(files=[name], context=[], diff=None, folder=tmp_path)


def test_a_folder_takes_a_large_document_and_lists_its_gaps(tmp_path):
    (tmp_path / "a.pdf").write_bytes(pdf("Sales rose.", SCAN).replace(b"xref", b" " * MAX_CODE + b"xref", 1))
    gathered = gather(files=[], context=["."], diff=None, folder=tmp_path)
    assert gathered.sources[0].passages[0].text == "Sales rose.\n"
    assert gathered.skipped == ["a.pdf: a picture in which OCR found no text on page 2; the rest was read"]


@given(st.sampled_from(["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/sharedStrings.xml"]), st.data())
def test_a_damaged_workbook_gives_text_or_a_cause(part, data):
    xml = bytearray(zipfile.ZipFile(BytesIO(BOOK)).read(part))
    xml[data.draw(st.integers(0, len(xml) - 1))] = data.draw(st.sampled_from(b'09A-<" '))
    try:
        assert read("a.xlsx", zipped({part: bytes(xml)}, BOOK))
    except Unreadable as error:
        assert error.cause in ("a corrupt Excel workbook", "empty")


def test_a_lack_of_memory_is_not_called_corruption(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(Package, "xml", exhausted)
    with pytest.raises(MemoryError):
        read("a.xlsx", BOOK)
