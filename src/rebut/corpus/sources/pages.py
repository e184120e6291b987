"""Turns a fetched page into passages, and finds its title and dates."""

import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath
from threading import Lock
from urllib.parse import urlsplit

from lxml import etree

from rebut.core.printed import encodable
from rebut.core.source import Passage
from rebut.corpus.readers import Settings, Unreadable, is_document, read
from rebut.corpus.readers.web import webpage
from rebut.corpus.readers.web.bundle import Resource
from rebut.corpus.sources import SourceError
from rebut.corpus.sources.dates import read_date
from rebut.corpus.sources.fetch import Fetched
from rebut.corpus.workers import read_apart
from rebut.system.text import decode

with warnings.catch_warnings(action="ignore"):  # its own downloader, which is not used, warns of SOCKS
    import trafilatura
    from htmldate import find_date

_SUFFIXES = {"application/json": ".json", "text/csv": ".csv", "text/markdown": ".md"}
_HTML = re.compile(rb"\s*<(?:!doctype html|html)", re.IGNORECASE)
_FIGURE_CELLS = 4  # with fewer, a table lays out the page
_one_at_a_time = Lock()  # trafilatura's parser is shared, and may not be used by two threads


@dataclass(frozen=True)
class Page:
    passages: tuple[Passage, ...]
    title: str = ""
    published: date | None = None
    revised: date | None = None
    hidden: tuple[str, ...] = ()  # what its author hid, and was left out


def read_page(fetched: Fetched) -> Page:
    """Raises SourceError. It blocks, so call it in a thread."""
    if fetched.status // 100 != 2:
        raise SourceError(f"The page answered with HTTP {fetched.status}.")
    name, content = PurePosixPath(urlsplit(fetched.url).path).name, fetched.content
    is_html = "html" in fetched.content_type or _HTML.match(content)
    try:
        # A download's address often has no suffix, and its type is often wrong.
        if content.startswith((b"%PDF-", b"PK\x03\x04")) or (is_document(name) and not is_html):
            reading = read_apart(name, content)
        else:
            text = encodable(_decoded(fetched))  # UTF-7 can spell half a character
            if is_html:
                with _one_at_a_time:
                    return _article(text)
            reading = read_apart("page" + _SUFFIXES.get(fetched.content_type, ".txt"), text.encode())
        return Page(reading.passages, hidden=reading.hidden)
    except Unreadable as error:
        raise SourceError(f"The page is {error.cause}.") from None


def _decoded(fetched: Fetched) -> str:
    # Servers say Latin-1 by default, whatever they send.
    if fetched.charset and fetched.charset.lower() not in ("iso-8859-1", "utf-8"):
        with suppress(LookupError, ValueError):
            return fetched.content.decode(fetched.charset)
    return decode(fetched.content)


def _article(text: str) -> Page:
    page = webpage.rendered(Resource(text), Settings())
    if page is None:
        return Page(read("page.html", text.encode()))
    title = " ".join((page.root.findtext(".//title") or "").split())
    # The extensive search takes any date in the text, or a copyright year, as the page's.
    published, revised = (
        read_date(find_date(text, extensive_search=False, original_date=first, max_date="2200-01-01"))
        for first in (True, False)
    )
    figures = sum(any(map(str.isdigit, "".join(cell.itertext()))) for cell in page.root.iter("td"))
    # trafilatura drops struck text, and tables or their headings, without which a figure means nothing.
    if figures < _FIGURE_CELLS and not page.has_struck_text:
        shown = etree.tostring(page.root, method="html", encoding="unicode")
        if body := trafilatura.extract(shown, include_comments=False):
            return Page(read("page.txt", body.encode()), title, published, revised, page.hidden)
    whole = webpage.reading(page)
    passages = whole.passages if whole and whole.passages else read("page.html", text.encode())
    return Page(passages, title, published, revised, page.hidden)
