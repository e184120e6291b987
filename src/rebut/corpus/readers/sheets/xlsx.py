"""Reads an Excel workbook from its XML, a row at a time."""

import re
from datetime import datetime

from rebut.corpus.readers import limits
from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.office.drawings import Drawings
from rebut.corpus.readers.office.package import Element, Package, attributes, link_id, tag
from rebut.corpus.readers.omissions import placeholder
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets import excel
from rebut.corpus.readers.sheets.excel import area, parts, spot
from rebut.corpus.readers.sheets.sheet import LAST_COLUMN, PLAIN, WHITE, Area, Font, Runs, Sheet, Style, font
from rebut.corpus.readers.sheets.workbook import Workbook
from rebut.corpus.readers.visibility import points

_YES = ("1", "true")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RISES = {"superscript": 1, "subscript": -1}
_RICH_VALUE = "a picture or linked data in a cell"
_PARTS = ("row", "col", "mergeCell", "conditionalFormatting", "headerFooter", "picture")


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_WORKBOOK_TAGS)
    main = package.main()
    root, links = package.xml(main), package.links(main)
    book, drawings = Workbook(settings), Drawings(package, settings)
    source = _Source(package, main, is_1904=attributes(root.find("{*}workbookPr")).get("date1904") in _YES)
    for entry in root.iterfind("{*}sheets/{*}sheet"):
        if sheet := book.open(entry.get("name"), is_hidden=entry.get("state", "visible") != "visible"):
            part = links[link_id(entry)]
            source.fill(sheet, part)
            excel.add_parts(sheet, package, part, drawings)
            book.add(sheet)
    return excel.reading(book, drawings)


class _Source:
    def __init__(self, package: Package, main: str, *, is_1904: bool) -> None:
        self._package, self._is_1904 = package, is_1904
        self._styles: dict[str, Style] = {}
        self._rules: list[Element] = []  # the looks that conditional formats give
        self._palette: list[str] = []
        for part in parts(package, main, "styles"):
            self._read_styles(package.xml(part))
        self._strings = [
            self._text(item)
            for part in parts(package, main, "sharedStrings")
            for item in package.stream(part, "{*}si")
        ]

    def fill(self, sheet: Sheet, part: str) -> None:
        number = 0
        for element in self._package.stream(part, *(f"{{*}}{name}" for name in _PARTS)):
            match tag(element):
                case "row":
                    number = int(element.get("r", number + 1))
                    self._add_row(sheet, element, number)
                case "col" if element.get("hidden") in _YES or element.get("width") == "0":
                    sheet.hide_columns(int(element.get("min")) - 1, int(element.get("max")) - 1)
                case "mergeCell":
                    sheet.merged.append(area(element.get("ref")))
                case "conditionalFormatting":
                    self._add_rules(sheet, element)
                case "headerFooter":
                    for text in dict.fromkeys(child.text or "" for child in element):
                        sheet.margin(text)
                case "picture":  # behind the cells
                    sheet.painted.append(Area(0, 0, limits.MAX_ROWS, LAST_COLUMN))
        sheet.painted += [
            area(self._package.xml(one).get("ref")) for one in parts(self._package, part, "table")
        ]
        for notes in parts(self._package, part, "comments"):
            for note in self._package.xml(notes).iter("{*}comment"):
                sheet.comment(*spot(note.get("ref")), self._text(note.find("{*}text")))

    def _add_row(self, sheet: Sheet, row: Element, number: int) -> None:
        if row.get("hidden") in _YES or row.get("ht") == "0":
            sheet.hidden_rows.add(number)
        column = -1
        for cell in row:
            address = cell.get("r")
            number, column = spot(address) if address else (number, column + 1)
            kind, style = cell.get("t"), self._styles.get(cell.get("s", "0"), PLAIN)
            saved, has_formula = None, False
            for child in cell:
                if child.tag.endswith("}v"):
                    saved = child.text or ""
                elif child.tag.endswith("}is"):
                    sheet.put(number, column, self._text(child), style)
                else:
                    has_formula |= child.tag.endswith("}f")
            if kind == "e" and cell.get("vm"):
                sheet.put(number, column, placeholder(_RICH_VALUE))
                sheet.unread.append(_RICH_VALUE)
            elif saved:
                sheet.put(number, column, self._value(saved, kind, style), style)
            elif has_formula and kind != "inlineStr" and (saved is None or kind != "str"):
                sheet.uncached.append((number, column))

    def _value(self, saved: str, kind: str | None, style: Style) -> object:
        match kind:
            case "s":
                return self._strings[int(saved)]
            case "b":
                return saved in _YES
            case "d" if "-" in saved:
                return datetime.fromisoformat(saved).replace(tzinfo=None)
            case None | "n":
                try:
                    return dated(float(saved), style.code, is_1904=self._is_1904)
                except ValueError:  # some exporters leave the type off their text
                    return saved
        return _unescaped(saved)

    def _add_rules(self, sheet: Sheet, rules: Element) -> None:
        reference = rules.get("sqref") or rules.findtext("{*}sqref", "")
        sheet.painted += map(area, reference.split())
        used = [int(rule.get("dxfId")) for rule in rules if rule.get("dxfId")]
        looks = [rules, *(self._rules[at] for at in used if at < len(self._rules))]
        if any(_is_on(look.find(".//{*}strike")) for look in looks):
            sheet.skip(f"a rule that may strike out cells in {reference[:80]}")

    def _read_styles(self, styles: Element) -> None:
        self._palette = [one.get("rgb") for one in styles.iterfind("{*}colors/{*}indexedColors/*")]
        self._rules = styles.findall("{*}dxfs/{*}dxf")
        codes = excel.BUILT_IN | {
            int(form.get("numFmtId")): form.get("formatCode", "")
            for form in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = dict(enumerate(map(self._font, styles.iterfind("{*}fonts/*"))))
        fills = dict(enumerate(map(self._fill, styles.iterfind("{*}fills/*"))))
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            self._styles[str(index)] = Style(
                codes.get(int(style.get("numFmtId", 0)), ""),
                fonts.get(int(style.get("fontId", 0)), PLAIN.font),
                fills.get(int(style.get("fillId", 0)), WHITE),
                is_box=style.find(".//{*}xfComplement") is not None,
            )

    def _font(self, element: Element) -> Font:
        facts = {tag(child): child for child in element}
        return font(
            attributes(facts.get("name", facts.get("rFont"))).get("val", ""),
            self._colour(facts.get("color")),
            is_struck=_is_on(facts.get("strike")),
            rise=_RISES.get(attributes(facts.get("vertAlign")).get("val", ""), 0),
            points=points(attributes(facts.get("sz")).get("val", "")),
        )

    def _fill(self, fill: Element) -> str:
        pattern = fill.find("{*}patternFill")
        kind = "gradient" if pattern is None else pattern.get("patternType", "none")
        return (
            WHITE if kind == "none" else (kind == "solid" and self._colour(pattern.find("{*}fgColor"))) or ""
        )

    def _colour(self, element: Element) -> str | None:
        facts = attributes(element)
        if (index := int(facts.get("indexed", len(self._palette)))) < len(self._palette):
            facts = {"rgb": self._palette[index]}
        kind = next((kind for kind in ("rgb", "theme", "indexed") if kind in facts), None)
        return kind and excel.colour(kind, facts[kind], float(facts.get("tint", 0)))

    def _text(self, item: Element) -> str | Runs:
        if len(item) == 1 and item[0].tag.endswith("}t"):
            return _unescaped(item[0].text or "")
        runs: Runs = [(_unescaped(item.findtext("{*}t", "")), None)]
        for run in item.iterfind("{*}r"):
            look = run.find("{*}rPr")
            runs.append((_unescaped(run.findtext("{*}t", "")), None if look is None else self._font(look)))
        return runs


def _is_on(switch: Element) -> bool:
    return switch is not None and switch.get("val", "1") in _YES


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
