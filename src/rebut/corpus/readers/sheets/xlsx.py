"""Reads an Excel workbook from its XML, a row at a time."""

import re
from datetime import datetime

from rebut.corpus.readers import limits
from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.office.looks import POSITIONS, WHITE, Look
from rebut.corpus.readers.office.package import (
    YES,
    Element,
    Package,
    attributes,
    children,
    link_id,
    tag,
)
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets import excel
from rebut.corpus.readers.sheets.excel import area, spot
from rebut.corpus.readers.sheets.excel_parts import read_sheets
from rebut.corpus.readers.sheets.sheet import EVERYWHERE, PLAIN, Runs, Sheet, Style
from rebut.corpus.readers.visibility import points

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_MARGINS = [f"{{*}}{pages}{side}" for pages in ("odd", "even", "first") for side in ("Header", "Footer")]
_PARTS = ("row", "col", "mergeCell", "conditionalFormatting", "headerFooter", "picture")


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_WORKBOOK_TAGS)
    main = package.main()
    root = package.xml(main)
    source = _Source(package, main, is_1904=attributes(root.find("{*}workbookPr")).get("date1904") in YES)
    listed = (
        (entry.get("name"), link_id(entry), entry.get("state", "visible") != "visible")
        for entry in root.iterfind("{*}sheets/{*}sheet")
    )
    return read_sheets(package, settings, listed, source.fill)


class _Source:
    def __init__(self, package: Package, main: str, *, is_1904: bool) -> None:
        self._package, self._is_1904 = package, is_1904
        self._styles: dict[str, Style] = {}
        self._rules: list[Element] = []  # the looks that conditional formats give
        self._palette = excel.Palette(package)
        for part in package.related(main, "styles"):
            self._read_styles(package.xml(part))
        self._strings = [
            self._text(item)
            for part in package.related(main, "sharedStrings")
            for item in package.stream(part, "si")
        ]

    def fill(self, sheet: Sheet, part: str) -> None:
        number = 0
        for element in self._package.stream(part, *_PARTS):
            match tag(element):
                case "row":
                    number = int(element.get("r", number + 1))
                    self._add_row(sheet, element, number)
                case "col" if element.get("hidden") in YES or element.get("width") == "0":
                    sheet.hide_columns(int(element.get("min")) - 1, int(element.get("max")) - 1)
                case "mergeCell":
                    sheet.merged.append(area(element.get("ref")))
                case "conditionalFormatting":
                    self._add_rules(sheet, element)
                case "headerFooter":
                    has_even, has_first = (
                        element.get(f"different{how}") in YES for how in ("OddEven", "First")
                    )
                    texts = (element.findtext(margin, "") for margin in _MARGINS)
                    excel.add_margins(sheet, texts, has_even=has_even, has_first=has_first)
                case "picture":  # behind the cells
                    sheet.painted.append(EVERYWHERE)
        sheet.painted += [
            area(self._package.xml(one).get("ref")) for one in self._package.related(part, "table")
        ]
        for notes in self._package.related(part, "comments"):
            for note in self._package.xml(notes).iter("{*}comment"):
                sheet.comment(*spot(note.get("ref")), self._text(note.find("{*}text")))

    def _add_row(self, sheet: Sheet, row: Element, number: int) -> None:
        if row.get("hidden") in YES or row.get("ht") == "0":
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
                sheet.put(number, column, sheet.asides.unread("a picture or linked data in a cell"))
            elif saved:
                sheet.put(number, column, self._value(saved, kind, style), style)
            elif has_formula and kind != "inlineStr" and (saved is None or kind != "str"):
                sheet.uncached.append((number, column))

    def _value(self, saved: str, kind: str | None, style: Style) -> object:
        match kind:
            case "s":
                return self._strings[int(saved)]
            case "b":
                return saved in YES
            case "d" if "-" in saved:
                return datetime.fromisoformat(saved).replace(tzinfo=None)
            case None | "n":
                try:
                    return dated(float(saved), style.code, is_1904=self._is_1904)
                except ValueError:  # some exporters leave the type off their text
                    return saved
        return _unescaped(saved)

    def _add_rules(self, sheet: Sheet, rules: Element) -> None:
        areas = list(map(area, (rules.get("sqref") or rules.findtext("{*}sqref", "")).split()))
        sheet.painted += areas
        used = [int(rule.get("dxfId")) for rule in rules if rule.get("dxfId")]
        looks = [rules, *(self._rules[at] for at in used if at < len(self._rules))]
        if any(_is_on(strike) for look in looks for strike in look.iter("{*}strike")):
            sheet.strike_by_rule(areas)

    def _read_styles(self, styles: Element) -> None:
        own = [one.get("rgb", "") for one in styles.iterfind("{*}colors/{*}indexedColors/*")]
        self._palette.indexed[: len(own)] = own
        self._rules = styles.findall("{*}dxfs/{*}dxf")
        codes = excel.BUILT_IN | {
            int(form.get("numFmtId")): form.get("formatCode", "")
            for form in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = dict(enumerate(map(self._font, styles.iterfind("{*}fonts/*"))))
        fills = dict(enumerate(map(self._fill, styles.iterfind("{*}fills/*"))))
        for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
            look = fonts.get(int(style.get("fontId", 0)), Look())
            self._styles[str(index)] = Style(
                codes.get(int(style.get("numFmtId", 0)), ""),
                look._replace(fill=fills.get(int(style.get("fillId", 0)), WHITE)),
                is_box=style.find(".//{*}xfComplement") is not None,
            )

    def _font(self, element: Element) -> Look:
        found = children(element)
        values = {name: child.get("val", "") for name, child in found.items()}
        return Look(
            struck=_is_on(found.get("strike")),
            position=POSITIONS.get(values.get("vertAlign", ""), ""),
            font=values.get("name") or values.get("rFont", ""),
            colour=self._colour(found.get("color")),
            points=points(values.get("sz", "")),
        )

    def _fill(self, fill: Element) -> str:
        pattern = fill.find("{*}patternFill")
        kind = "gradient" if pattern is None else pattern.get("patternType", "none")
        if kind == "solid":
            return self._colour(pattern.find("{*}fgColor"))
        return WHITE if kind == "none" else ""

    def _colour(self, element: Element) -> str:
        facts = attributes(element)
        kind = next((kind for kind in ("rgb", "theme", "indexed") if kind in facts), "")
        return kind and self._palette.colour(kind, facts[kind], float(facts.get("tint", 0)))

    def _text(self, item: Element) -> str | Runs:
        if len(item) == 1 and item[0].tag.endswith("}t"):
            return _unescaped(item[0].text or "")
        runs: Runs = [(_unescaped(item.findtext("{*}t", "")), None)]
        for run in item.iterfind("{*}r"):
            look = run.find("{*}rPr")
            runs.append((_unescaped(run.findtext("{*}t", "")), None if look is None else self._font(look)))
        return runs


def _is_on(switch: Element) -> bool:
    return switch is not None and switch.get("val", "1") in YES


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
