"""Reads a full submission from EDGAR: the filing itself, with its exhibits as attachments."""

import binascii
import re

from rebut.corpus.readers import limits
from rebut.corpus.readers.containers.parts import attached, gap, joined, page, prose
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.web.bundle import Resource
from rebut.system.text import Unreadable, decode

_DOCUMENT = re.compile(rb"(?<![^\r\n])[ \t]*<DOCUMENT>")
_WRAPPER = re.compile(rb"\A\s*<(?:XBRL|XML|PDF|JSON)>\s*")
_ENCODED = re.compile(rb"begin \d{3} [^\r\n]*")
_HTML = re.compile(r"<(?:html|body|div|p|font|tr)\b", re.IGNORECASE)
_LAYOUT = re.compile(r"</?(?:PAGE|TABLE|CAPTION|S|C|FN)>")  # of filings in plain text
# The figures again for machines, and the pages that EDGAR makes from them.
_XBRL = re.compile(r"EX-10[01]\.[A-Z]{3} .*|(?:XML|EXCEL|ZIP|JSON) .*")


def read(data: bytes, settings: Settings) -> Reading:
    limits.check_nest(data.count(b"<DOCUMENT>"))
    header, *documents = _DOCUMENT.split(data)
    facts = [line for line in decode(header).splitlines() if re.match(r"\s*[A-Z][A-Z ]+:\s*\S", line)]
    readings, left_out = [prose("\n".join(facts), "header")], 0
    for number, document in enumerate(documents, 1):
        head, _, rest = document.partition(b"<TEXT>")
        body, end, _ = rest.rpartition(b"</TEXT>")
        fields = dict(re.findall(r"<(\w+)>[ \t]*(.*\S)", decode(head)))
        kind, name = fields.get("TYPE", "document"), fields.get("FILENAME", "")
        if not end:
            readings.append(gap(f"the submission is cut short in {name or kind}"))
        if number > 1 and _XBRL.fullmatch(f"{kind} {name}"):
            left_out += 1
            continue
        body = re.sub(rb"</(?:XBRL|XML|PDF|JSON)>\Z", b"", _WRAPPER.sub(b"", body if end else rest).strip())
        readings.append(_document(body, kind, name, settings, is_main=number == 1))
    if left_out:
        readings.append(gap(f"not read: XBRL data that repeats the filing ({left_out:,} of its files)"))
    return joined(readings)


def _document(body: bytes, kind: str, name: str, settings: Settings, *, is_main: bool) -> Reading:
    try:
        if start := _ENCODED.match(body):
            return attached(name or kind, _decoded(body[start.end() :]))
        text = decode(body)
    except (binascii.Error, Unreadable):
        return gap(f"not read: {name or kind}, which is damaged")
    is_html = bool(_HTML.search(text)) and not name.endswith(".xml")
    text = text if is_html else _LAYOUT.sub("", text)
    if is_main:
        return page(Resource(text), settings) if is_html else prose(text)
    return attached(name or f"{kind.replace('/', '-')}.{'htm' if is_html else 'txt'}", text.encode())


def _decoded(encoded: bytes) -> bytes:
    """EDGAR trims the spaces that end a line, and some encoders pad one."""
    lines = (line for line in encoded.splitlines() if line and line.strip() != b"end")
    return b"".join(binascii.a2b_uu(line[: 1 + (((line[0] - 32) & 63) * 4 + 2) // 3]) for line in lines)
