"""Reads an OpenDocument spreadsheet from its XML, since a few bytes can repeat a cell a billion times."""

import re
from collections.abc import Iterator
from datetime import datetime

from rebut.corpus.readers import limits
from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.office import opendocument
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.looks import Look, Run, without, written
from rebut.corpus.readers.office.opendocument import Facts
from rebut.corpus.readers.office.package import Element, Package, attributes, tag
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets.excel import area
from rebut.corpus.readers.sheets.ods_styles import BOOLEAN, FORMATS, Styles
from rebut.corpus.readers.sheets.sheet import LAST_COLUMN, Area, Sheet, Style
from rebut.corpus.readers.sheets.workbook import Workbook

_STYLES = ("style", "font-face", *FORMATS)
_PARTS = ("table", "table-column", "table-row", "shapes", "form", "conditional-format")
_LOOSE = Look(fill="")  # of a shape, which may lie over anything
_RANGE = re.compile(r"\.([A-Z]+\d+)(?::.*?\.([A-Z]+\d+))?")
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_WORKBOOK_TAGS)
    package.check_unlocked("OpenDocument spreadsheet")
    book, styles = Workbook(Asides(settings)), Styles()
    pages: dict[str, Element] = {}
    if package.has("styles.xml"):
        root = package.xml("styles.xml")
        pages = {attributes(page)["name"]: page for page in root.iter("{*}master-page")}
        for element in root.iter(*(f"{{*}}{name}" for name in _STYLES)):
            styles.add(element)
    table, source = None, None
    for element in package.stream("content.xml", *_STYLES, *_PARTS):
        if tag(element) in _STYLES:
            styles.add(element)
            continue
        outer = [element, *element.iterancestors("{*}table")][-1]
        if outer is not table:
            table, sheet = outer, _open(book, attributes(outer), styles, pages)
            source = sheet and _Source(package, styles, sheet)
        if source and element is table:
            book.add(source.sheet)
        elif source and next(element.iterancestors("{*}table")) is table:
            source.add(element)
    return book.reading()


class _Source:
    def __init__(self, package: Package, styles: Styles, sheet: Sheet) -> None:
        self.sheet, self._package, self._styles = sheet, package, styles
        self._columns: list[str] = []  # each one's cell style
        self._controls: dict[str | None, Element] = {}
        self._row = 1

    def add(self, element: Element) -> None:
        facts = attributes(element)
        is_hidden = facts.get("visibility", "visible") != "visible"
        match tag(element):
            case "table-column":
                first = len(self._columns)
                count = min(int(facts.get("number-columns-repeated", 1)), LAST_COLUMN + 1 - first)
                self._columns += [facts.get("default-cell-style-name", "")] * count
                self.sheet.hide_columns(first, first + count * is_hidden - 1)
            case "table-row":
                rows = range(self._row, self._row + int(facts.get("number-rows-repeated", 1)))
                if self._add_row(element, rows) and is_hidden:
                    self.sheet.hidden_rows.update(rows)
                self._row = rows.stop
            case "form":
                self._controls |= {attributes(control).get("id"): control for control in element}
            case "shapes":
                for shape in element:
                    self._add_shape(shape, None)
            case "conditional-format":
                areas = [area(":".join(ends)) for ends in _RANGE.findall(facts["target-range-address"])]
                self.sheet.painted += areas
                if any(
                    self._styles.strikes(attributes(rule).get("apply-style-name", "")) for rule in element
                ):
                    self.sheet.strike_by_rule(areas)
            case "table":
                self.sheet.skip("a table inside a drawing")

    def _add_row(self, row: Element, rows: range) -> bool:
        column, has_text = 0, False
        for cell in row:
            facts = attributes(cell)
            columns = range(column, column + int(facts.get("number-columns-repeated", 1)))
            paragraphs = []
            for child in cell:
                if tag(child) == "p":
                    paragraphs.append(child)
                elif tag(child) == "annotation":
                    self.sheet.comment(rows[0], column, opendocument.words(child))
                else:
                    self._add_shape(child, (rows[0], column))
            if paragraphs or "value" in facts or "value-type" in facts:
                has_text = True
                limits.check_grid(rows[-1], rows[-1] * columns.stop, limits.MAX_WORKBOOK_CELLS)
                limits.check(columns.stop, LAST_COLUMN + 1, "columns")
                for at in columns:
                    name = facts.get("style-name") or (self._columns[at] if at < len(self._columns) else "")
                    value, style = self._value(paragraphs, facts, self._styles.cell(name))
                    if self._styles.has_striking_rule(name):
                        self.sheet.strike_by_rule([Area(rows[0], at, rows[-1], at)])
                    for number in rows:
                        self.sheet.put(number, at, value, style)
            elif "formula" in facts:
                self.sheet.uncached.append((rows[0], column))
            height, width = (int(facts.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
            if height * width > 1:
                self.sheet.merged.append(Area(rows[0], column, rows[0] + height - 1, column + width - 1))
            column = columns.stop
        return has_text

    def _value(self, paragraphs: list[Element], facts: Facts, style: Style) -> tuple[object, Style]:
        """A number comes from its value, since the text beside it is in the author's locale."""
        kind = facts.get("value-type")
        if day := facts.get("date-value"):
            is_usual = re.match(r"(?!0000)\d{4}-", day)  # Python has no year 0 or 10,000
            return datetime.fromisoformat(day).replace(tzinfo=None) if is_usual else day, style
        if found := _DURATION.fullmatch(facts.get("time-value", "")):
            days = (int(found[2]) + int(found[3]) / 60 + float(found[4]) / 3600) / 24
            return dated(-days if found[1] else days, "h:mm" if days < 1 and not found[1] else "[h]"), style
        if "boolean-value" in facts:
            return facts["boolean-value"] == "true", style
        # LibreOffice saves a truth as a number, and may give it no format that says so.
        is_truth = style.code == BOOLEAN or (paragraphs and paragraphs[0].text in ("TRUE", "FALSE"))
        if is_truth and "value" in facts:
            return bool(float(facts["value"])), style
        is_error = kind == "error" or (
            "formula" in facts and any(opendocument.words(line).startswith("#") for line in paragraphs)
        )
        if "value" in facts and not is_error:
            if not style.code and kind != "float":
                usual = "0.############"
                code = f"{usual}%" if kind == "percentage" else f'"{facts.get("currency", "")} "{usual}'
                style = Style(code, style.look)
            return float(facts["value"]), style
        if len(paragraphs) == 1 and not len(paragraphs[0]):
            return paragraphs[0].text or facts.get("string-value", ""), style
        runs = [run for paragraph in paragraphs for run in (*self._runs(paragraph, style.look), (" ", None))]
        return runs or facts.get("string-value", ""), style

    def _runs(self, element: Element, look: Look) -> Iterator[Run]:
        yield opendocument.SPACES.get(tag(element)) or element.text or "", look
        for child in element:
            yield from self._runs(child, self._styles.look(look, "text", attributes(child)))
            yield child.tail or "", look

    def _add_shape(self, shape: Element, cell: tuple[int, int] | None, around: Look = _LOOSE) -> None:
        facts, name, sheet = attributes(shape), tag(shape), self.sheet
        if facts.get("display") == "none" and sheet.asides.hides("a hidden shape"):
            return
        if name == "control":
            self._add_control(self._controls.get(facts.get("control")), cell)
        elif (inner := next(shape.iterchildren("{*}object", "{*}object-ole"), None)) is not None:
            self._add_object(inner)
        elif next(shape.iterchildren("{*}image", "{*}plugin"), None) is not None:
            sheet.flow.paragraph(sheet.asides.picture(opendocument.square_inches(facts)))
            for caption in shape.iterfind("{*}image/{*}p"):
                self._add_shape(caption, cell)
        elif name in ("p", "h"):
            runs = self._runs(shape, self._styles.look(around, "paragraph", facts))
            seen = without(runs, lambda look: look.is_invisible and sheet.asides.hides("invisible text"))
            sheet.flow.paragraph(written(seen))
        else:
            for child in shape:
                self._add_shape(child, cell, opendocument.filled(around, self._styles.of("graphic", facts)))

    def _add_control(self, control: Element, cell: tuple[int, int] | None) -> None:
        if not (answer := opendocument.answer(control)):
            self.sheet.skip("a form control")
        elif cell and tag(control) in opendocument.BOXES:
            self.sheet.box(*cell, answer)
        else:
            self.sheet.flow.paragraph(answer)

    def _add_object(self, element: Element) -> None:
        chart = opendocument.object_content(self._package, element).find(".//{*}chart/{*}chart")
        if chart is None:
            self.sheet.flow.paragraph(
                self.sheet.asides.embed(opendocument.object_file(self._package, element))
            )
        elif not opendocument.add_chart(self.sheet.flow, chart):
            self.sheet.skip("a chart with no saved values")


def _open(book: Workbook, table: Facts, styles: Styles, pages: dict[str, Element]) -> Sheet | None:
    """With its headers and footers."""
    name, style = table.get("name", ""), styles.of("table", table)
    # A copy of another file's sheet, which is kept for the formulas that refer to it.
    is_copy = bool(re.match(r"'.*'#", name))
    if sheet := book.open(name, is_hidden=is_copy or style.get("display") == "false"):
        for margin in pages.get(style.get("master-page-name", ""), ()):
            for line in margin.iter("{*}p") if attributes(margin).get("display") != "false" else ():
                sheet.margin(_typed(line))
    return sheet


def _typed(element: Element) -> str:
    """Without its fields, such as the page's number."""
    if tag(element) not in ("p", "span", "a"):
        return " "
    return (element.text or "") + "".join(_typed(child) + (child.tail or "") for child in element)
