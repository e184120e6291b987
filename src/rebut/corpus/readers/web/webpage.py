"""Reads all that an HTML page shows."""

import re
from dataclasses import replace
from itertools import groupby

from lxml import etree

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.office.package import Element
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.tables import Cell
from rebut.corpus.readers.web.bundle import Bundle, Resource
from rebut.corpus.readers.web.rendering import BLOCKS, HEADINGS, Rendering
from rebut.system.text import Unreadable

_BOLD = re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.IGNORECASE)
_HIDING = re.compile(r"\bhidden\b|display\s*:\s*none", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{%[-+ ]|\{\{[^{}\n]{1,200}\}\}|<%[-=@# \n]|<\?(?:php|=)")
_QUOTED_CODE = re.compile(r"<(script|style|pre|code)\b.*?(?:</\1|\Z)", re.IGNORECASE | re.DOTALL)
_AS_PAGE = "not read: its markup, since it is a template that hides or strikes out text"
_PROSE_CELL = 900  # a table with a longer cell lays out a page


def read(text: str, settings: Settings) -> Reading | None:
    """A template is read as it is written, unless that would show hidden text, or make struck text live."""
    if not re.search("<[a-zA-Z]", text):
        return None
    bundle, is_template = Bundle(), _TEMPLATE.search(_QUOTED_CODE.sub("", text))
    for address, sheet in () if is_template else settings.style_sheets:
        bundle.add(Resource(sheet.decode("utf-8-sig", "replace"), address), address)
    page = rendered(Resource(text), settings, bundle)
    if not is_template:
        return shown(text, page, settings)
    if page and not (page.hidden or page.has_struck_text):
        return None
    found = shown(text, page, settings)
    return found and replace(found, gaps=(*found.gaps, _AS_PAGE))


def shown(text: str, page: Rendering | None, settings: Settings) -> Reading | None:
    found = reading(page) if page else None
    if found is None and _HIDING.search(text) and not settings.include_hidden:
        # Read as plain text, it would show what its author hid.
        raise Unreadable("HTML that is nested too deeply to tell what it hides", "Print it to PDF.")
    return found


def rendered(page: Resource, settings: Settings, bundle: Bundle | None = None) -> Rendering | None:
    """None if it does not parse."""
    text = page.text
    limits.check(text.count("<") - text.count("</"), limits.MAX_HTML_TAGS, "HTML tags")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser drops what follows these tags, which a browser shows.
    source = re.sub(r"(?i)</(?:body|html)\s*>", "", text)
    try:
        root = etree.fromstring(source.encode(errors="replace"), parser)
        if root is None or parser.error_log.filter_from_fatals():
            return None
        return Rendering(root, settings, page, bundle or Bundle())
    except (etree.LxmlError, RecursionError):
        return None


def reading(rendering: Rendering) -> Reading | None:
    page = _Page()
    try:
        page.visit(rendering.root, is_bold=False)
    except RecursionError:
        return None
    page.end_paragraph()
    return Reading(page.flow.passages(), rendering.gaps, rendering.hidden)


class _Page:
    def __init__(self) -> None:
        self.flow = Flow()
        self._words: list[str] = []
        self._is_bold = True

    def visit(self, element: Element, *, is_bold: bool) -> None:
        if element.tag in BLOCKS and not _opens_item(element):
            self.end_paragraph()
        if element.tag in HEADINGS:
            self.flow.heading("".join([*self._words, _text(element)]))
            self._words = []
        elif element.tag == "pre":
            self.flow.paragraph(_text(element))
        elif element.tag != "table" or not self._add_table(element):
            is_bold = (
                is_bold or element.tag in ("b", "strong") or bool(_BOLD.search(element.get("style", "")))
            )
            if element.tag == "br":
                self._words.append("\n")
            self._add(element.text, is_bold)
            for child in element:
                self.visit(child, is_bold=is_bold)
                self._add(child.tail, is_bold)
            if element.tag in BLOCKS:
                self.end_paragraph()

    def end_paragraph(self) -> None:
        if not self._words:
            return
        text = "".join(self._words).strip()
        # Filings have no heading tags: they set a short line in bold.
        is_heading = self._is_bold and len(text) < 120 and text[:1].isalpha() and not text.endswith(".")
        (self.flow.heading if is_heading else self.flow.paragraph)(text)
        self._words, self._is_bold = [], True

    def _add(self, text: str | None, is_bold: bool) -> None:
        if text:
            self._words.append(text.replace("\n", " "))
            self._is_bold &= is_bold or text.isspace()

    def _add_table(self, table: Element) -> bool:
        if table.find(".//table") is not None:
            return False
        own = {cell: tidy(_text(cell)) for row in table.iter("tr") for cell in row.iterchildren("td", "th")}
        captions = [_text(caption) for caption in table.iterfind("caption")]
        texts = [*captions, *own.values()]
        has_loose_text = len(tidy(_text(table)).replace(" ", "")) != sum(
            len(tidy(text).replace(" ", "")) for text in texts
        )
        if has_loose_text or any(len(text) > _PROSE_CELL for text in texts):
            return False
        for caption in captions:
            self.flow.paragraph(caption)
        self.flow.table(_rows(table, own))
        return True


def _rows(table: Element, texts: dict[Element, str]) -> list[list[Cell]]:
    """A tall cell stands in each row that it covers."""
    rows: list[list[Cell]] = []
    size = count = 0
    # HTML 4 had the foot written before the body.
    in_order = sorted(table.iter("tr"), key=lambda row: row.getparent().tag == "tfoot")
    for _, group in groupby(in_order, lambda row: row.getparent()):
        tall: dict[int, tuple[Cell, int]] = {}  # by column, with the row at which it ends
        for number, row in enumerate(group):
            tall = {column: (cell, end) for column, (cell, end) in tall.items() if end > number}
            cells, column = [cell for cell, _ in tall.values()], 0
            for element in row.iterchildren("td", "th"):
                while column in tall:
                    column += tall[column][0].width
                cells.append(Cell(column, _span(element, "colspan") or 1, texts[element]))
                if (height := _span(element, "rowspan")) != 1:
                    tall[column] = cells[-1], number + (height or limits.MAX_ROWS)
                column += cells[-1].width
            count, size = count + len(cells), size + sum(len(cell.text) for cell in cells)
            limits.check(count, limits.MAX_CELLS, "cells")
            limits.check_text(size)
            rows.append(sorted(cells))
    return rows


def _span(cell: Element, name: str) -> int:
    value = cell.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) <= 3 else 1


def _opens_item(element: Element) -> bool:
    """Whether it belongs on one line with the number of its list item."""
    if element.tag not in ("p", "div", *HEADINGS) or element.getprevious() is not None:
        return False
    item = element.getparent()
    return item.tag == "li" and bool(re.fullmatch(r"\w+\.\s+", item.text or ""))


def _text(element: Element) -> str:
    inner = "".join([_text(child) + (child.tail or "") for child in element])
    gap = "\n" if element.tag == "br" else " " * (element.tag in BLOCKS)
    return f"{gap}{element.text or ''}{inner}{gap}"
