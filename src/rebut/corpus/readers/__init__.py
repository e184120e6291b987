"""Turns a file's bytes into passages. Each subpackage reads a family of formats; the modules here serve all."""

import re
from codecs import BOM_UTF8, BOM_UTF16_LE
from dataclasses import replace
from importlib import import_module
from pathlib import PurePath

from rebut.core.source import Passage
from rebut.corpus.readers import limits
from rebut.corpus.readers.plain.pipes import with_tables
from rebut.corpus.readers.reading import Reading, Settings, corrupt, encrypted
from rebut.corpus.readers.text import split
from rebut.system.text import Unreadable, decode, encoding_of

__all__ = ["Reading", "Settings", "Unreadable", "is_document", "is_page", "read", "read_document"]

# Each suffix's module, whose `read` takes bytes, and what to call such a file.
_BINARY = {
    ".pdf": ("printed.pdf", "PDF"),
    **dict.fromkeys((".docx", ".docm", ".dotx"), ("words.word", "Word document")),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx"), ("sheets.xlsx", "Excel workbook")),
    ".xlsb": ("sheets.xlsb", "Excel workbook"),
    ".xls": ("sheets.xls", "Excel workbook"),
    **dict.fromkeys((".odt", ".ott"), ("words.odt", "OpenDocument text")),
    ".rtf": ("words.rtf", "Rich Text file"),
    ".ods": ("sheets.ods", "OpenDocument spreadsheet"),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx"), ("decks.slides", "PowerPoint deck")),
    **dict.fromkeys(
        (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"), ("printed.pictures", "picture")
    ),
    ".zip": ("containers.archive", "ZIP file"),
    ".eml": ("containers.mail", "mail"),
    **dict.fromkeys((".mhtml", ".mht"), ("containers.mail", "saved web page")),
    ".msg": ("containers.outlook", "Outlook message"),
    ".edgar": ("containers.submission", "EDGAR submission"),  # known by its content, as EDGAR names it .txt
}
# Each suffix's module, whose `read` takes text, and gives None if the text is not of its kind.
_TEXT = {
    **dict.fromkeys((".csv", ".tsv"), "plain.delimited"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "web.webpage"),
    ".json": "plain.json_tree",
    **dict.fromkeys((".jsonl", ".ndjson"), "plain.json_lines"),
    **dict.fromkeys((".md", ".markdown"), "plain.markdown"),
    ".ipynb": "containers.notebook",
}
_ALSO_CODE = {"web.webpage", "plain.json_tree", "plain.json_lines", "containers.notebook"}
_LEGACY = {".doc": "Word", ".ppt": "PowerPoint"}
# ZIP files that an office suite saves and rebut does not read, and the format to ask for.
_UNREAD = {
    ".pages": ".docx",
    **dict.fromkeys((".odp", ".key"), ".pptx"),
    ".numbers": ".xlsx",
}
_OPENING = 1 << 15  # a mail's headers can be this long
_SUBMISSION = re.compile(r"(?:\d{10}-\d\d-\d{6}|submission)\.txt$")
_USUAL = Settings()
_ZIP = b"PK\x03\x04"
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # holds old Office files, and encrypted new ones
_WHOLE_PAGE = re.compile(rb"(?is)(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype\s+)?html[\s>]")
# Read as text, these would show what is hidden, and what is struck out as live.
_OFFICE_XML = re.compile(
    rb"(?s)(?:<\?[^>]*>\s*|<!--.*?-->\s*)*+<(?:\w+:)?(?:Workbook|wordDocument|package|document)\s[^>]*?"
    rb"(?:com:office:spreadsheet|office/word/2003/wordml|office/2006/xmlPackage|opendocument:xmlns:office)"
)
# How text begins that is packing, whatever its name.
_OPENINGS = {
    ".edgar": re.compile(rb"(?s)(?:-----BEGIN PRIVACY.{0,600})?<SEC-DOCUMENT>|<SUBMISSION>\s*<ACCESSION"),
    ".eml": re.compile(rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?MIME-Version:"),
    ".ipynb": re.compile(rb'\{\s*"cells":\s*\[\s*\{\s*"(?:cell_type|attachments|id)"'),
}


def read(name: str, data: bytes) -> tuple[Passage, ...]:
    """The passages alone. Raises Unreadable."""
    return read_document(name, data).passages


def read_document(name: str, data: bytes, settings: Settings = _USUAL, *shares: bytes) -> Reading:
    """The passages, and the parts that gave none. `shares` are a PDF's pages that other processes have read."""
    suffix = _true_suffix(PurePath(name).suffix.lower(), data, settings)
    reading = (
        _read_binary(suffix, data, settings, *shares)
        if data and suffix in _BINARY
        else _read_text(suffix, data, settings)
    )
    if not (
        reading.attachments or reading.scans or any(passage.text.strip() for passage in reading.passages)
    ):
        if reading.hidden:
            raise Unreadable("all hidden by its author", "Add --include-hidden to read it.")
        cause = f"empty: {'; '.join(reading.gaps)}" if reading.gaps else "empty"
        raise Unreadable(cause, "Check that it was saved, or leave it out.")
    limits.check_text(reading.size)
    limits.check_passages(len(reading.passages))
    return reading


def is_document(name: str) -> bool:
    """Whether a file so named is mostly pictures, fonts and packing, so that its size says little."""
    return PurePath(name).suffix.lower() in _BINARY or bool(_SUBMISSION.search(name))


def is_page(name: str) -> bool:
    return _TEXT.get(PurePath(name).suffix.lower()) == "web.webpage"


def _true_suffix(suffix: str, data: bytes, settings: Settings) -> str:
    """A pipe has no suffix, and an export often has the wrong one."""
    if data.startswith(b"%PDF-"):
        return ".pdf"
    if data.startswith(b"{\\rtf"):
        return ".rtf"
    if suffix == ".rtf" and not data.startswith((_ZIP, _COMPOUND)):
        return ".txt"
    if data.startswith(_ZIP) and suffix in _UNREAD:
        raise Unreadable(f"in the {suffix} format", f"Save it as {_UNREAD[suffix]} or PDF.")
    if data.startswith(_ZIP):
        from rebut.corpus.readers.office.package import suffix_of

        # Programs, fonts and models are ZIP files too, under suffixes of their own.
        return suffix_of(data) or (".zip" if suffix in ("", ".csv", ".txt", ".pdf") else suffix)
    if data.startswith(_COMPOUND):
        return _compound_suffix(suffix, data)
    start = data[:_OPENING].removeprefix(BOM_UTF8).lstrip()
    is_code = settings.as_code or suffix in (".patch", ".diff")  # git writes a patch as a mail
    if not is_code and (found := [kind for kind, how in _OPENINGS.items() if how.match(start)]):
        return suffix if suffix in (".mhtml", ".mht") else found[0]
    if suffix == ".msg":  # Outlook's own are compound files
        return ".txt"
    if not is_code and _OFFICE_XML.match(start.removeprefix(BOM_UTF16_LE).replace(b"\0", b"")):
        raise Unreadable(
            "in an office program's XML format", "Open it, and save it as .xlsx, .docx or .pptx."
        )
    if suffix in (".xls", ".xlsx") and (data.startswith(BOM_UTF16_LE) or b"\0" not in data[:512]):
        return ".html" if b"<" in start[:16] else ".csv"
    if not suffix and _WHOLE_PAGE.match(start):
        return ".html"
    if suffix == ".doc" and start.startswith(b"<") and b"<html" in start.lower():
        return ".html"
    return suffix


def _compound_suffix(suffix: str, data: bytes) -> str:
    def holds(stream: str) -> bool:
        return stream.encode("utf-16-le") in data

    # A message may hold Office files, and they may hold messages.
    if suffix == ".msg" or (suffix not in (".xls", *_LEGACY) and holds("__nameid_version1.0")):
        return ".msg"
    if holds("EncryptedPackage"):
        raise encrypted("Office file")
    if (old := suffix[:4]) in _LEGACY:
        raise Unreadable(f"in the old {_LEGACY[old]} format", f"Save it as {old}x or PDF.")
    return ".xls" if suffix in _BINARY or holds("Workbook") else suffix


def _read_binary(suffix: str, data: bytes, settings: Settings, *shares: bytes) -> Reading:
    module, kind = _BINARY[suffix]
    reader = import_module(f"{__name__}.{module}")
    try:
        reading: Reading = reader.read(data, settings, *shares)
    except (Unreadable, MemoryError):
        raise
    except Exception as error:  # damage can surface as any error of the ZIP, XML or format libraries
        raise corrupt(kind) from error
    return reading


def _read_text(suffix: str, data: bytes, settings: Settings) -> Reading:
    limits.check_size(len(data), limits.MAX_PLAIN)  # an export that calls itself .xls may be of any size
    encoding = encoding_of(data)
    git_lines = settings.as_code and suffix not in (".csv", ".tsv")  # Excel for Mac ends rows with a lone CR
    reading = _read_decoded(suffix, decode(data, encoding, git_lines=git_lines), settings)
    if encoding.lower().startswith(("utf", "ascii")):
        return reading
    alike = [encoding]
    if data.decode(encoding, "replace") == data.decode("cp1252", "replace"):
        alike.append("cp1252")  # a few accented letters are the same in several code pages
    names = dict.fromkeys(re.sub("(?i)^(?:cp|windows-)(?=125|874)", "Windows-", name) for name in alike)
    notice = f"not in Unicode, so read as {' or '.join(names)}, by a guess"
    return replace(reading, gaps=(*reading.gaps, f"{notice} (if letters look wrong, save it as UTF-8)"))


def _read_decoded(suffix: str, text: str, settings: Settings) -> Reading:
    module = _TEXT.get(suffix)
    if module and not (settings.as_code and module in _ALSO_CODE):
        reading: Reading | None = import_module(f"{__name__}.{module}").read(text, settings)
        if reading and (reading.passages or reading.hidden):
            return reading
    return Reading(with_tables(split(text), is_prose=suffix in ("", ".txt", ".md", ".markdown")))
