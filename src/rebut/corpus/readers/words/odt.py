"""Reads an OpenDocument text as it is shown with its tracked changes and comments."""

import re
from collections import defaultdict
from collections.abc import Iterator

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.numbering import Count
from rebut.corpus.readers.office import opendocument
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.equations import mathml
from rebut.corpus.readers.office.looks import UNFILLED, WHITE, Look, box
from rebut.corpus.readers.office.opendocument import SPACES
from rebut.corpus.readers.office.package import Element, Package, attributes, tag
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.tables import Cell
from rebut.corpus.readers.words.manuscript import Line, Manuscript, Story
from rebut.corpus.readers.words.odt_styles import Styles

_NO_CONTENT = re.compile(r"tracked-changes|forms|.*-(decls|source|data)|script|number|ruby-text|.*-geometry")
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_ABOUT = (
    "{http://purl.org/dc/",
    "{urn:oasis:names:tc:opendocument:xmlns:meta:",
    "{urn:oasis:names:tc:opendocument:xmlns:svg-",
)


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_TREE_TAGS)
    package.check_unlocked("OpenDocument text")
    return _Reader(package, settings).read()


class _Reader:
    def __init__(self, package: Package, settings: Settings) -> None:
        self._package, self._script = package, Manuscript(Asides(settings))
        self._content = package.xml("content.xml")
        self._shared = package.xml("styles.xml") if package.has("styles.xml") else self._content
        self._styles = Styles(self._shared, self._content)
        self._deletions = {
            attributes(deletion.getparent()).get("id"): deletion
            for deletion in self._content.iter("{*}deletion")
        }
        self._controls = {
            attributes(control).get("id"): control
            for form in self._content.iter("{*}form")
            for control in form
        }
        self._deleting: set[str | None] = set()  # the deletions that are being read
        self._counts: dict[str, Count] = defaultdict(Count)  # by a list's id, or the last of each style
        self._cells = 0
        self._has_backdrop = False  # a picture or shape lies behind this page's text

    def read(self) -> Reading:
        page = self._styles.page()
        self._blocks(self._script.body, self._content.find("{*}body"), page)
        masters = self._shared.findall("{*}master-styles/{*}master-page")
        used = self._styles.pages_named() | {attributes(master).get("name") for master in masters[:1]}
        used |= {"Standard", *(attributes(master).get("next-style-name") for master in masters)}
        self._styles = Styles(self._shared, self._shared)  # each part has automatic styles of its own
        for master in masters:
            is_used = attributes(master).get("name") in used
            for margin in master:
                if (kind := tag(margin).partition("-")[0]) in ("header", "footer"):
                    self._has_backdrop = False
                    look = page._replace(hidden=not is_used or attributes(margin).get("display") == "false")
                    self._script.margin(kind, self._story(margin, look))
        return self._script.reading()

    def _story(self, parent: Element, look: Look) -> Story:
        story = Story()
        self._blocks(story, parent, look)
        return story

    def _blocks(self, story: Story, parent: Element, look: Look, label: str | None = None) -> None:
        """`label` numbers the first paragraph of a list's item."""
        for element in filter(_has_content, parent):
            name, facts = tag(element), attributes(element)
            if name in ("p", "h"):
                self._paragraph(story, element, look, label)
                label = label and ""
            elif name == "list":
                self._list(story, element, look, self._count(element), facts.get("style-name", ""), 0)
            elif name == "table":
                self._table(story, element, self._styles.look(look, "table", facts))
            elif len(element) and not element.tag.startswith(_DRAWING) and name != "annotation":
                is_hidden = facts.get("display") == "none" or facts.get("is-hidden") == "true"
                inner = self._styles.look(look._replace(hidden=look.hidden or is_hidden), "section", facts)
                self._blocks(story, element, inner)
            else:
                line = Line(self._script)
                if (element.text or "").strip() and name != "annotation":
                    line.skip("a part of an unknown kind", look)
                else:
                    self._inline(line, element, look)
                line.end(story)

    def _paragraph(self, story: Story, paragraph: Element, around: Look, label: str | None) -> None:
        facts = attributes(paragraph)
        self._has_backdrop &= not self._styles.starts_page(facts)
        look = self._styles.look(around, "paragraph", facts)
        if any(attributes(f).get("is-hidden") == "true" for f in paragraph.iter("{*}hidden-paragraph")):
            look = look._replace(hidden=True)
        is_heading = tag(paragraph) == "h"
        if is_heading and label is None and not around.struck and self._styles.is_outlined(facts):
            restart = int(facts.get("start-value", 1)) if facts.get("restart-numbering") == "true" else None
            label = self._styles.label(self._counts[""], "", int(facts.get("outline-level", 1)) - 1, restart)
        line = Line(self._script)
        self._runs(line, paragraph, look)
        line.end(story, label or "", is_heading=is_heading or self._styles.is_title(facts))

    def _count(self, items: Element) -> Count:
        facts = attributes(items)
        style = f"style {facts.get('style-name')}"
        follows = facts.get("continue-list") or (style if facts.get("continue-numbering") == "true" else None)
        own = self._counts[follows] if follows else Count()
        if facts.get("style-name") == self._styles.outline:
            own = self._counts[""]
        self._counts[style] = self._counts[facts.get("id", style)] = own
        return own

    def _list(self, story: Story, items: Element, look: Look, counted: Count, style: str, depth: int) -> None:
        for item in items:
            start = attributes(item).get("start-value")
            is_due = tag(item) == "list-item"
            for child in filter(_has_content, item):
                label = ""
                if tag(child) == "list":
                    self._list(
                        story, child, look, counted, attributes(child).get("style-name", style), depth + 1
                    )
                    continue
                if is_due and tag(child) in ("p", "h") and not look.struck:
                    own = style or self._styles.list_of(attributes(child))
                    label, is_due = (
                        self._styles.label(counted, own, depth, int(start) if start else None),
                        False,
                    )
                self._blocks(story, [child], look, label)

    def _table(self, story: Story, table: Element, around: Look) -> None:
        rows: list[list[Cell]] = []
        after = Story()
        spans: dict[int, tuple[Cell, int]] = {}  # by column: a merged cell, and the row after its last
        for row in _rows(table):
            row_look = self._styles.look(around, "table-row", attributes(row))
            cells = [cell for cell, end in spans.values() if len(rows) < end]
            column = 0
            for element in row:
                facts = attributes(element)
                times = int(facts.get("number-columns-repeated", 1))
                look = self._styles.look(row_look, "table-cell", facts)
                look = look._replace(hidden=look.hidden or tag(element) == "covered-table-cell")
                text = self._story(element, look).words(after) or tidy(
                    facts.get("value", "") * (not len(element))
                )
                for at in range(column, column + self._repeats(times)) if text else ():
                    cells.append(Cell(at, int(facts.get("number-columns-spanned", 1)), text))
                    if (height := int(facts.get("number-rows-spanned", 1))) > 1:
                        spans[at] = cells[-1], len(rows) + height
                column += times
            times = int(attributes(row).get("number-rows-repeated", 1)) if cells else 1
            self._repeats(times * len(cells))
            rows += [sorted(cells)] * times
            spans = {at: span for at, span in spans.items() if len(rows) < span[1]}
        story.table(rows)
        story.parts += after.parts

    def _repeats(self, times: int) -> int:
        self._cells += max(times, 0)
        limits.check(self._cells, limits.MAX_WORKBOOK_CELLS, "cells")
        return times

    def _runs(self, line: Line, parent: Element, look: Look) -> None:
        self._add(line, parent.text, look)
        for child in parent:
            if _has_content(child):
                self._inline(line, child, look._replace(struck=True) if self._deleting else look)
            self._add(line, child.tail, look)

    def _add(self, line: Line, text: str | None, look: Look) -> None:
        if text:
            fill = "" if self._has_backdrop and look.fill == WHITE else look.fill
            line.add(
                text.replace("\n", " "), look._replace(struck=look.struck or bool(self._deleting), fill=fill)
            )

    def _inline(self, line: Line, element: Element, look: Look) -> None:
        name, facts = tag(element), attributes(element)
        if element.tag.startswith(_DRAWING):
            self._drawing(line, element, look)
        elif name in SPACES:
            line.add(SPACES[name], look._replace(font=""))
        elif name == "note":
            note = self._story(element.findall("{*}note-body"), look.plain)
            line.note(f"{facts.get('note-class')}s", element.findtext("{*}note-citation", ""), note, look)
        elif name == "annotation":
            line.comment(element.findtext("{*}creator", ""), self._story(element, Look(hidden=look.hidden)))
        elif name == "change" and (gone := self._deletions.pop(facts.get("change-id"), None)) is not None:
            look = look._replace(struck=True)
            self._deleting.add(facts.get("change-id"))
            line.put(self._story(gone, look).words(line.after), look)
            self._deleting.discard(facts.get("change-id"))
        elif name == "change-start" and facts.get("change-id") in self._deletions:
            self._deleting.add(facts.get("change-id"))
        elif name == "change-end":
            self._deleting.discard(facts.get("change-id"))
        elif name == "fieldmark":
            _add_field(line, element, look)
        elif name == "placeholder" or facts.get("showing-place-holder") == "true":
            line.put(UNFILLED, look)
        elif name == "hidden-text":
            is_hidden = look.hidden or facts.get("is-hidden") == "true"
            line.add(element.text or facts.get("string-value", ""), look._replace(hidden=is_hidden))
        else:
            look = look._replace(hidden=look.hidden or facts.get("display") == "none")
            self._runs(line, element, self._styles.look(look, "text", facts))

    def _drawing(self, line: Line, shape: Element, look: Look) -> None:
        name, facts = tag(shape), attributes(shape)
        self._has_backdrop |= self._styles.is_behind(facts)
        look = look._replace(hidden=look.hidden or facts.get("display") == "none")
        inner = self._styles.look(Look(hidden=look.hidden, fill=""), "graphic", facts)
        if name == "control":
            if answer := opendocument.answer(self._controls.get(facts.get("control"))):
                line.put(f" {answer} ", look)
            else:
                line.skip("a form field", look)
        elif name == "frame":  # its later children show the first one to programs that cannot read it
            for first in [*filter(_has_content, shape)][:1]:
                if tag(first) == "text-box":
                    line.anchor(self._story(first, inner), look)
                elif not self._script.hides(look.plain):
                    self._object(line, first, facts, look)
        else:
            line.anchor(self._story(shape, inner), look)

    def _object(self, line: Line, element: Element, frame: dict[str, str], look: Look) -> None:
        package, story = self._package, Story()
        inner = opendocument.object_content(package, element)
        if (formula := next(inner.iter("{*}math"), None)) is not None:
            line.put(mathml(formula), look.plain)
        elif tag(element) == "image":
            part = opendocument.linked_part(element)
            is_whole = package.has(part) and not self._styles.is_cropped(frame)
            content = (lambda: package.content(part)) if is_whole else bytes
            story.paragraph(self._script.picture(opendocument.square_inches(frame), content, look))
        elif tag(element) == "table":
            self._table(story, element, look.plain)
        elif (chart := inner.find(".//{*}chart/{*}chart")) is not None:
            if not opendocument.add_chart(story, chart):
                line.skip("a chart with no saved values", look)
        elif (body := inner.find("{*}body")) is not None and body.find(".//{*}object") is None:
            outer, self._styles = self._styles, Styles(inner, inner)
            story, self._styles = self._story(body, look.plain), outer
        else:
            line.embed(opendocument.object_file(package, element), look)
        line.anchor(story, look)


def _add_field(line: Line, mark: Element, look: Look) -> None:
    """One of Word's form fields, as LibreOffice keeps it."""
    given: dict[str, list[str]] = defaultdict(list)
    for facts in map(attributes, mark):
        given[facts.get("name", "")].append(facts.get("value", ""))
    kind = attributes(mark).get("type", "").rpartition(".")[2]
    if kind == "FORMCHECKBOX":
        line.put(box("true" in given["Checkbox_Checked"]), look)
    elif kind == "FORMDROPDOWN":
        chosen = int(next(iter(given["Dropdown_Selected"]), 0))
        line.put("".join(given["Dropdown_ListEntry"][chosen : chosen + 1]) or UNFILLED, look)
    else:
        line.skip("a form field", look)


def _has_content(element: Element) -> bool:
    return (
        bool(tag(element)) and not element.tag.startswith(_ABOUT) and not _NO_CONTENT.fullmatch(tag(element))
    )


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from [child] if tag(child) == "table-row" else _rows(child)
