"""Reads an OpenDocument spreadsheet from its XML, since a few bytes can repeat a cell a billion times."""

import re
from collections.abc import Iterator
from datetime import datetime

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.numbers import dated, shown
from rebut.corpus.readers.office.package import Element, Package, attributes, tag
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets.excel import area
from rebut.corpus.readers.sheets.ods_styles import BOOLEAN, FORMATS, Styles
from rebut.corpus.readers.sheets.sheet import LAST_COLUMN, Area, Font, Sheet, Style, written
from rebut.corpus.readers.sheets.workbook import Workbook
from rebut.corpus.readers.tables import Cell

_STYLES = [f"{{*}}{name}" for name in ("style", *FORMATS)]
_PARTS = [
    f"{{*}}{name}" for name in ("table", "table-column", "table-row", "shapes", "form", "conditional-format")
]
_SPACES = ("s", "tab", "line-break")
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_WORKBOOK_TAGS)
    package.check_unlocked("OpenDocument spreadsheet")
    book, styles = Workbook(settings), Styles()
    pages: dict[str, Element] = {}
    if package.has("styles.xml"):
        root = package.xml("styles.xml")
        pages = {attributes(page)["name"]: page for page in root.iter("{*}master-page")}
        for element in root.iter(_STYLES):
            styles.add(element)
    table, source = None, None
    for element in package.stream("content.xml", *_STYLES, *_PARTS):
        if tag(element) in ("style", *FORMATS):
            styles.add(element)
            continue
        outer = [element, *element.iterancestors("{*}table")][-1]
        if outer is not table:
            table, facts = outer, attributes(outer)
            look = styles.facts(facts.get("style-name", ""))
            # A copy of another file's sheet, which is kept for the formulas that refer to it.
            is_copy = re.match(r"'.*'#", facts.get("name", ""))
            sheet = book.open(
                facts.get("name", ""), is_hidden=look.get("display") == "false" or bool(is_copy)
            )
            source = sheet and _Source(package, styles, sheet)
            if sheet:
                _add_margins(sheet, pages.get(look.get("master-page-name", ""), ()))
        if source and element is table:
            book.add(source.sheet)
        elif source and next(element.iterancestors("{*}table")) is table:
            source.add(element)
    return book.reading()


class _Source:
    def __init__(self, package: Package, styles: Styles, sheet: Sheet) -> None:
        self.sheet, self._package, self._styles = sheet, package, styles
        self._columns: list[str] = []  # each one's cell style
        self._controls: dict[str, dict[str, str]] = {}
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
                self._controls |= {
                    attributes(one).get("id", ""): attributes(one) | {"": tag(one)} for one in element
                }
            case "shapes":
                for shape in element:
                    self._add_shape(shape, None)
            case "conditional-format":
                for ends in re.findall(r"\.([A-Z]+\d+)(?::.*?\.([A-Z]+\d+))?", facts["target-range-address"]):
                    self.sheet.painted.append(area(":".join(ends)))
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
                    self.sheet.comment(rows[0], column, " ".join(map(_words, child.iter("{*}p"))))
                else:
                    self._add_shape(child, (rows[0], column))
            if paragraphs or "value" in facts or "value-type" in facts:
                has_text = True
                limits.check_grid(rows[-1], rows[-1] * columns.stop, limits.MAX_WORKBOOK_CELLS)
                limits.check(columns.stop, LAST_COLUMN + 1, "columns")
                for at in columns:
                    name = facts.get("style-name") or (self._columns[at] if at < len(self._columns) else "")
                    value, style = self._value(paragraphs, facts, name)
                    for number in rows:
                        self.sheet.put(number, at, value, style)
            elif "formula" in facts:
                self.sheet.uncached.append((rows[0], column))
            height, width = (int(facts.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
            if height * width > 1:
                self.sheet.merged.append(Area(rows[0], column, rows[0] + height - 1, column + width - 1))
            column = columns.stop
        return has_text

    def _value(self, paragraphs: list[Element], facts: dict[str, str], name: str) -> tuple[object, Style]:
        """A number comes from its value, since the text beside it is in the author's locale."""
        style, kind = self._styles.cell(name), facts.get("value-type")
        if "date-value" in facts:
            day = facts["date-value"]
            return datetime.fromisoformat(day).replace(tzinfo=None) if re.match(
                r"(?!0000)\d{4}-", day
            ) else day, style
        if found := _DURATION.fullmatch(facts.get("time-value", "")):
            days = (int(found[2]) + int(found[3]) / 60 + float(found[4]) / 3600) / 24
            return dated(-days if found[1] else days, "h:mm" if days < 1 and not found[1] else "[h]"), style
        if "boolean-value" in facts:
            return facts["boolean-value"] == "true", style
        if style.code == BOOLEAN and "value" in facts:
            return bool(float(facts["value"])), style
        is_error = kind == "error" or ("formula" in facts and any(_words(p)[:1] == "#" for p in paragraphs))
        if "value" in facts and not is_error:
            usual = (
                "0.############%" if kind == "percentage" else f'"{facts.get("currency", "")} "0.############'
            )
            return float(facts["value"]), style if style.code or kind == "float" else style._replace(
                code=usual
            )
        if len(paragraphs) == 1 and not len(paragraphs[0]):
            return paragraphs[0].text or facts.get("string-value", ""), style
        runs = [run for paragraph in paragraphs for run in (*self._runs(paragraph, (name,)), (" ", None))]
        return runs or facts.get("string-value", ""), style

    def _runs(self, element: Element, names: tuple[str, ...]) -> Iterator[tuple[str, Font]]:
        font = self._styles.font(*names)
        yield " " if tag(element) in _SPACES else element.text or "", font
        for child in element:
            yield from self._runs(child, (*names, attributes(child).get("style-name", "")))
            yield child.tail or "", font

    def _add_shape(self, shape: Element, cell: tuple[int, int] | None) -> None:
        facts, name = attributes(shape), tag(shape)
        if name == "control":
            control = self._controls.get(facts.get("control", ""), {})
            if control.get("") in ("checkbox", "radio"):
                is_ticked = (
                    control.get("current-state") == "checked" or control.get("current-selected") == "true"
                )
                if cell:
                    self.sheet.box(*cell, control.get("label", ""), is_ticked=is_ticked)
                else:
                    self.sheet.flow.paragraph(f"{'☒' if is_ticked else '☐'} {control.get('label', '')}")
            elif words := control.get("label") or control.get("current-value"):
                self.sheet.flow.paragraph(words)
            else:
                self.sheet.skip("a form control")
        elif (inner := next(shape.iterchildren("{*}object", "{*}object-ole"), None)) is not None:
            self._add_object(f"{attributes(inner).get('href', '').removeprefix('./')}/content.xml")
        elif name in ("image", "plugin"):
            self.sheet.skip("a picture")
        elif name in ("p", "h"):
            self.sheet.flow.paragraph(written(self._runs(shape, ())))
        else:
            for child in shape:
                self._add_shape(child, cell)

    def _add_object(self, part: str) -> None:
        chart = self._package.xml(part).find(".//{*}chart/{*}chart") if self._package.has(part) else None
        if chart is None or not (rows := list(chart.iter("{*}table-row"))):
            return self.sheet.skip("an embedded object" if chart is None else "a chart with no saved values")
        titles = (_words(line) for title in chart.iter("{*}title", "{*}subtitle") for line in title)
        self.sheet.flow.paragraph(f"Chart: {', '.join(titles)}".removesuffix(": "))
        return self.sheet.flow.table(
            [[Cell(at, 1, _point(cell)) for at, cell in enumerate(row)] for row in rows]
        )


def _add_margins(sheet: Sheet, page: Element) -> None:
    lines = [
        line for part in page if attributes(part).get("display") != "false" for line in part.iter("{*}p")
    ]
    for line in lines:
        sheet.margin(_typed(line).replace("&", "&&"))


def _typed(element: Element) -> str:
    """Without its fields, such as the page's number."""
    if tag(element) not in ("p", "span", "a"):
        return " "
    return (element.text or "") + "".join(_typed(child) + (child.tail or "") for child in element)


def _point(cell: Element) -> str:
    value = attributes(cell).get("value")
    return (
        tidy(" ".join(map(_words, cell.iterfind("{*}p"))))
        if value is None
        else shown(float(value)).replace("nan", "")
    )


def _words(element: Element) -> str:
    words: str = element.text or ""
    for child in element:
        words += (" " if tag(child) in _SPACES else _words(child)) + (child.tail or "")
    return words
