"""Reads a Word document as it is shown with its tracked changes and comments."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from lxml import etree

from rebut.corpus.readers import limits
from rebut.corpus.readers.numbering import spelled
from rebut.corpus.readers.office.drawings import Drawings, is_cropped, is_hidden
from rebut.corpus.readers.office.equations import omml
from rebut.corpus.readers.office.looks import UNFILLED, WHITE, Look, box
from rebut.corpus.readers.office.package import YES, Element, Package, attributes, children, link_id, tag
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.tables import Cell
from rebut.corpus.readers.words.manuscript import Line, Manuscript, Story
from rebut.corpus.readers.words.word_shapes import box_fill, drawn, is_behind, square_inches
from rebut.corpus.readers.words.word_styles import Properties, Styles, filled, is_on, properties, value

_MARKS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnote": "decimal", "endnote": "lowerRoman"}
_CODES = ("instrText", "delInstrText")
_NO_CONTENT = ("tblGrid", "tblPrEx", "fldData", "rt")  # besides properties; `rt` spells out the word under it


def read(data: bytes, settings: Settings) -> Reading:
    return _Reader(Package(data, limits.MAX_TREE_TAGS), settings).read()


@dataclass
class _Field:
    form: Properties
    code: list[str] = field(default_factory=list)
    has_result: bool = False


class _Reader:
    def __init__(self, package: Package, settings: Settings) -> None:
        self._package, self._drawings = package, Drawings(package, settings)
        self._script = Manuscript(self._drawings)
        self._main = self._part = package.main()
        self._root = package.xml(self._main)
        self._settings = self._linked("settings")[1]
        self._styles = Styles(self._linked("styles")[1], self._linked("numbering")[1])
        self._waiting = {
            (kind, attributes(note).get("id")): (part, note)
            for kind in (*_NOTES, "comment")
            for part, root in [self._linked(f"{kind}s")]
            for note in root
        }
        self._marks = {kind: self._note_marks(kind) for kind in _NOTES}
        self._fields: list[_Field] = []
        self._has_backdrop = False  # a picture or shape lies behind this page's text

    def read(self) -> Reading:
        script = self._script
        page = Look(fill=attributes(self._root.find("{*}background")).get("color", WHITE))
        sections = list(self._root.iter("{*}sectPr"))
        for body in self._root.iterchildren("{*}body"):
            self._blocks(script.body, body, page)
        is_shown = {
            "first": any(is_on(children(section), "titlePg") for section in sections),
            "even": is_on(children(self._settings), "evenAndOddHeaders"),
        }
        types = {link_id(link): attributes(link).get("type", "") for section in sections for link in section}
        for kind in ("header", "footer"):
            for link, (linked_kind, part) in self._package.links(self._main).items():
                if linked_kind == kind:
                    look = page._replace(hidden=not is_shown.get(types.get(link, ""), True))
                    script.margin(kind, self._story(part, self._package.xml(part), look))
        for (kind, _), (part, note) in list(self._waiting.items()):  # nothing in the text points to these
            line, facts = Line(script), attributes(note)
            if kind == "comment":
                line.comment(facts.get("author", ""), self._story(part, note, Look()))
            elif facts.get("type", "normal") == "normal":
                line.note(f"{kind}s", "", self._story(part, note, Look(hidden=True)), Look())
            line.end(script.body)
        return script.reading()

    def _linked(self, kind: str) -> tuple[str, Element]:
        part = next(iter(self._package.related(self._main, kind)), "")
        return part, self._package.xml(part) if part else etree.Element(kind)

    def _note_marks(self, kind: str) -> Iterator[str]:
        """Notes are numbered in the order of the text, not by their ids."""
        found = properties(self._settings, f"{kind}Pr") | children(self._root.find(f".//{{*}}{kind}Pr"))
        number = int(value(found, "numStart", "1"))
        while True:
            yield spelled(number, value(found, "numFmt", _NOTES[kind]))
            number += 1

    def _story(self, part: str, parent: Element, look: Look) -> Story:
        story, outer = Story(), (self._part, self._fields, self._has_backdrop)
        self._part, self._fields, self._has_backdrop = part, [], False
        self._blocks(story, parent, look)
        self._part, self._fields, self._has_backdrop = outer
        return story

    def _blocks(self, story: Story, parent: Element, around: Look) -> None:
        for element, look in _unwrapped(parent, around):
            if tag(element) == "p":
                self._paragraph(story, element, look)
            elif tag(element) == "tbl":
                self._table(story, element, look)
            else:
                line = Line(self._script)
                self._inline(line, element, look, "")
                line.end(story)

    def _paragraph(self, story: Story, paragraph: Element, around: Look) -> None:
        own = properties(paragraph, "pPr")
        style, mark = self._styles.name(own), children(own.get("rPr"))
        look = filled(around, self._styles.inherited(style, "pPr") | own)
        end = self._styles.look(look, style, mark)
        is_gone = (
            "del" in mark or "moveFrom" in mark or (end.hidden and not self._drawings.settings.include_hidden)
        )
        label = "" if is_gone else self._styles.label(own)
        self._has_backdrop &= not is_on(self._styles.inherited(style, "pPr") | own, "pageBreakBefore")
        line = Line(self._script)
        self._runs(line, paragraph, look, style)
        line.end(story, label, is_heading=self._styles.is_heading(own))
        self._has_backdrop &= "sectPr" not in own

    def _table(self, story: Story, table: Element, around: Look) -> None:
        own = properties(table, "tblPr")
        rows: list[list[Cell]] = []
        after, above = Story(), dict[int, Cell]()
        found = list(self._only("tr", table, filled(around, own), after))
        for number, (row, row_look) in enumerate(found):
            facts = properties(row, "trPr")
            row_look = row_look._replace(struck=row_look.struck or "del" in facts)
            cells: list[Cell] = []
            column = int(value(facts, "gridBefore", "0"))
            parts = list(self._only("tc", row, filled(row_look, properties(row, "tblPrEx")), after))
            for index, (cell, look) in enumerate(parts):
                facts = properties(cell, "tcPr")
                edges = {"firstRow": not number, "lastRow": row is found[-1][0]}
                edges |= {"firstCol": not index, "lastCol": cell is parts[-1][0]}
                if self._styles.shades(value(own, "tblStyle"), {name for name in edges if edges[name]}):
                    look = look._replace(fill="")
                content = Story()
                self._blocks(
                    content, cell, filled(look, facts)._replace(struck=look.struck or "cellDel" in facts)
                )
                text, width = content.words(after), int(value(facts, "gridSpan", "1"))
                if not text and _continues(facts, "vMerge") and column in above:
                    text = self._script.count(above[column].text)
                if not text and cells and _continues(facts, "hMerge"):
                    cells[-1] = cells[-1]._replace(width=cells[-1].width + width)
                else:
                    cells.append(Cell(column, width, text))
                column += width
            rows.append(cells)
            above = {cell.column: cell for cell in cells}
        story.table(rows)
        story.parts += after.parts

    def _only(self, name: str, parent: Element, around: Look, rest: Story) -> Iterator[tuple[Element, Look]]:
        """The children so named. Anything else with content goes to `rest`."""
        for child, look in _unwrapped(parent, around):
            if tag(child) == name:
                yield child, look
            else:
                self._blocks(rest, [child], look)

    def _runs(self, line: Line, parent: Element, around: Look, style: str) -> None:
        for child, look in _unwrapped(parent, around):
            self._inline(line, child, look, style)

    def _inline(self, line: Line, element: Element, look: Look, style: str) -> None:
        name = tag(element)
        if name == "r":
            look = look._replace(fill="") if self._has_backdrop and look.fill == WHITE else look
            self._runs(line, element, self._styles.look(look, style, properties(element, "rPr")), style)
        elif name in _CODES:
            for open_field in self._fields[-1:]:
                open_field.code.append(element.text or "")
        elif name in ("t", "delText"):
            line.add(element.text or "", look)
        elif name in _MARKS:
            line.add(_MARKS[name], look._replace(font=""))
            self._has_backdrop &= attributes(element).get("type") != "page"
        elif name == "lastRenderedPageBreak":
            self._has_backdrop = False
        elif name == "sym":
            facts = attributes(element)
            line.add(
                chr(int(facts.get("char", "F000"), 16)), look._replace(font=facts.get("font", look.font))
            )
        elif name == "fldChar":
            self._field(line, element, look)
        elif name == "fldSimple" and not len(element):
            line.field(attributes(element).get("instr", ""), look)
        elif name in ("oMath", "oMathPara"):
            line.put(omml(element, lambda run: self._letters(line, run, look, style)), look.plain)
        elif name.removesuffix("Reference") in (*_NOTES, "comment"):
            self._note(line, element, look)
        elif name in ("drawing", "pict", "object"):
            self._drawing(line, element, look)
        elif name == "altChunk" and (part := self._package.target(self._part, link_id(element))):
            line.embed((posixpath.basename(part), self._package.content(part)), look)
        elif (element.text or "").strip() or (name != "hyperlink" and _is_link(element)):
            line.skip("a part of an unknown kind", look)
        elif name in ("p", "tbl"):
            line.anchor(self._story(self._part, [element], look), Look())
        else:
            self._runs(line, element, look, style)

    def _letters(self, outer: Line, run: Element, around: Look, style: str) -> str:
        """An equation's run has the properties of its mathematics first, then those of any run."""
        own = {tag(setting): setting for group in run.iterchildren("{*}rPr") for setting in group}
        line = Line(self._script)
        self._runs(line, run, self._styles.look(around, style, own)._replace(position=""), style)
        outer.after.parts += line.after.parts
        return line.text()

    def _field(self, line: Line, element: Element, look: Look) -> None:
        step = attributes(element).get("fldCharType")
        if step == "begin":
            self._fields.append(_Field(properties(element, "ffData")))
        elif self._fields and step == "separate":
            self._fields[-1].has_result = True
        elif self._fields:
            ended = self._fields.pop()
            if "checkBox" in ended.form:
                state = children(ended.form["checkBox"])
                line.put(box(is_on(state, "checked" if "checked" in state else "default")), look)
            elif "ddList" in ended.form:
                state = children(ended.form["ddList"])
                entries = [
                    attributes(entry).get("val", "") for entry in ended.form["ddList"].iter("{*}listEntry")
                ]
                chosen = int(value(state, "result", value(state, "default", "0")))
                line.put("".join(entries[chosen : chosen + 1]) or UNFILLED, look)
            elif not ended.has_result:
                line.field("".join(ended.code), look)

    def _note(self, line: Line, reference: Element, look: Look) -> None:
        kind, facts = tag(reference).removesuffix("Reference"), attributes(reference)
        part, note = self._waiting.pop((kind, facts.get("id")), ("", None))
        if kind == "comment":
            if note is not None:
                line.comment(
                    attributes(note).get("author", ""), self._story(part, note, Look(hidden=look.hidden))
                )
            return
        mark = "" if facts.get("customMarkFollows") in YES else next(self._marks[kind])
        line.note(f"{kind}s", mark, self._story(part, () if note is None else note, look.plain), look)
        if note is None:
            line.skip("a note", look)

    def _drawing(self, line: Line, drawing: Element, look: Look) -> None:
        if self._script.hides(Look(hidden=look.hidden or any(map(is_hidden, drawing)))):
            return
        self._has_backdrop |= is_behind(drawing)
        story = Story()
        inner = list(drawn(drawing))
        pictures = [element for element in inner if tag(element) in ("blip", "imagedata")]
        if len(pictures) == len(inner) == 1 and tag(drawing) != "object":
            links = attributes(pictures[0])
            part = self._package.target(self._part, links.get("embed", links.get("id", "")))
            is_whole = part and not is_cropped(drawing)
            content = (lambda: self._package.content(part)) if is_whole else bytes
            story.paragraph(self._script.picture(square_inches(drawing), content, look))
        elif look.struck and tag(drawing) == "object":
            line.embed(None, look)
        else:
            self._drawings.add(story, drawing, self._part)
        for element in inner:
            # One shape of a group may be hidden. Above the drawing there is only the page's text.
            holders = takewhile(lambda holder: holder is not drawing, element.iterancestors())
            own = Look(hidden=any(map(is_hidden, holders)))
            if tag(element) == "txbxContent":
                own = own._replace(fill=box_fill(element, self._drawings))
                story.parts += self._story(self._part, element, own).parts
            elif tag(element) == "textpath" and not self._script.hides(
                own
            ):  # a watermark, or other lettering
                story.paragraph(element.get("string", ""))
        line.anchor(story, look)


def _unwrapped(parent: Element, look: Look) -> Iterator[tuple[Element, Look]]:
    """The children with content, through tracked changes, content controls and other wrappers."""
    for child in parent:
        name = tag(child)
        if name in ("del", "moveFrom"):
            yield from _unwrapped(child, look._replace(struck=True))
        elif name in ("ins", "moveTo", "sdtContent", "customXml"):
            yield from _unwrapped(child, look)
        elif name == "sdt":
            control = properties(child, "sdtPr")
            instead = UNFILLED if is_on(control, "showingPlcHdr") else look.instead
            if "checkbox" in control:
                instead = box(is_on(children(control["checkbox"]), "checked"))
            yield from _unwrapped(child, look._replace(instead=instead))
        elif name == "AlternateContent" and len(child):
            # Each branch shows the same thing. Only the last spells out an emoji.
            yield from _unwrapped(child[-1 if child[0].get("Requires") == "w16se" else 0], look)
        elif not name.endswith("Pr") and name not in _NO_CONTENT:
            yield child, look


def _is_link(element: Element) -> bool:
    return any(key.endswith("relationships}id") for key in element.attrib)


def _continues(cell: Properties, merge: str) -> bool:
    return merge in cell and value(cell, merge) != "restart"
