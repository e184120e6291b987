"""Reads a PDF, page by page."""

import pickle
import re
import string
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

import pypdfium2 as pdfium

from rebut.corpus.readers import limits
from rebut.corpus.readers.omissions import placeholder, ranges
from rebut.corpus.readers.printed.layout import passages_of
from rebut.corpus.readers.printed.lines import SOFT_BREAK, Page
from rebut.corpus.readers.printed.pdf_notes import file_of
from rebut.corpus.readers.printed.pdf_page import STAMP, Sheet, read_page
from rebut.corpus.readers.printed.pdf_text import HYPHEN
from rebut.corpus.readers.reading import Reading, Settings, corrupt, encrypted

_LOCK = threading.Lock()  # pdfium is not thread-safe, even across documents
_BROKEN_WORD = re.compile(rf"(\w*){HYPHEN}$")
_FIRST_WORD = re.compile(r"\w*")
_SCAN = "a scan"


def read(data: bytes, settings: Settings, *shares: bytes) -> Reading:
    """The pages in `shares` are not read again."""
    known = {index: sheet for pages in shares if pages for index, sheet in pickle.loads(pages).items()}
    with _opened(data) as document:
        is_xfa = document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL
        sheets = list(_sheets(document, data, settings, slice(None), known).values())
        files = [file for sheet in sheets for file in sheet.files]
        for index in range(document.count_attachments()):
            files.append(file_of(document.get_attachment(index)))
            limits.check_size(sum(len(content) for _, content in files), limits.MAX_UNPACKED, "MB unpacked")
    has_text = any(_size(sheet) > (STAMP if sheet.is_scan else 0) for sheet in sheets)
    if is_xfa and sheets:
        sheets[0].unread.append("an XFA form (print it to a new PDF)")
        sheets[0].page.asides.append(placeholder("an XFA form"))
    unread: dict[str, list[int]] = {}
    for number, sheet in enumerate(sheets, 1):
        if sheet.is_scan:
            sheet.unread.append(_SCAN)
            sheet.page.asides += [placeholder(_SCAN)]
        for what in dict.fromkeys(sheet.unread):
            unread.setdefault(what, []).append(number)
    hidden = [number for number, sheet in enumerate(sheets, 1) if sheet.has_hidden]
    _mend_words(sheets)
    return Reading(
        passages_of([sheet.page for sheet in sheets]) if has_text else (),
        tuple(f"{what} on {ranges('page', numbers)}" for what, numbers in unread.items()),
        hidden=(f"invisible text on {ranges('page', hidden)}",) if hidden else (),
        attachments=tuple(dict.fromkeys(files)),
        scans=sum(sheet.is_scan for sheet in sheets),
    )


def share(data: bytes, settings: Settings, pages: slice) -> bytes:
    """Pickled, so that the process that passes them on to `read` need not load pdfium."""
    with _opened(data) as document:
        return pickle.dumps(_sheets(document, data, settings, pages, {}))


@contextmanager
def _opened(data: bytes) -> Iterator[pdfium.PdfDocument]:
    with _LOCK:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            is_locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
            raise encrypted("PDF") if is_locked else corrupt("PDF") from error
        with closing(document):
            limits.check(len(document), limits.MAX_PAGES, "pages")
            if document.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            yield document


def _sheets(
    document: pdfium.PdfDocument, data: bytes, settings: Settings, pages: slice, known: Mapping[int, Sheet]
) -> dict[int, Sheet]:
    may_have_layers = b"/OCProperties" in data or b"/ObjStm" in data  # their list may be packed in a stream
    sheets, size, unpacked = {}, 0, 0
    for index in range(len(document))[pages]:
        sheet = sheets[index] = known.get(index) or _sheet(document, index, settings, may_have_layers)
        size += _size(sheet)
        unpacked += sum(len(content) for _, content in sheet.files)
        limits.check_text(size)
        limits.check_size(unpacked, limits.MAX_UNPACKED, "MB unpacked")
    return sheets


def _sheet(document: pdfium.PdfDocument, index: int, settings: Settings, may_have_layers: bool) -> Sheet:
    try:
        with closing(document[index]) as page:
            return read_page(page, settings, may_have_layers=may_have_layers)
    except pdfium.PdfiumError:
        return Sheet(Page(asides=[placeholder("a damaged page")]), unread=["damage"])


def _size(sheet: Sheet) -> int:
    return sum(len(phrase.text) for phrase in sheet.page.phrases) + sum(map(len, sheet.page.asides))


def _mend_words(sheets: list[Sheet]) -> None:
    """A broken word is joined if the document spells it so elsewhere. If not, the hyphen may be its own."""
    phrases = [phrase for sheet in sheets for phrase in sheet.page.phrases]
    broken = [at for at, phrase in enumerate(phrases[:-1]) if phrase.text.endswith(HYPHEN)]
    written = set(" ".join(phrase.text for phrase in phrases).lower().split()) if broken else set()
    words = {word.strip(string.punctuation) for word in written}
    for at in broken:
        phrase, after = phrases[at : at + 2]
        start, end = _BROKEN_WORD.search(phrase.text[-40:]), _FIRST_WORD.match(after.text)
        whole = start[1] + end[0] if start and end else ""
        hyphen = SOFT_BREAK if whole.isalpha() and whole.lower() in words else f"-{SOFT_BREAK}"
        phrase.text, phrase.shown = phrase.text.replace(HYPHEN, hyphen), phrase.shown.replace(HYPHEN, hyphen)
