"""What Excel's XML and binary workbooks share: colours, built-in formats, and the parts that hang on a sheet."""

import re
from dataclasses import replace
from functools import lru_cache

from lxml import etree

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.office.drawings import Drawings
from rebut.corpus.readers.office.package import Element, Package, tag
from rebut.corpus.readers.reading import Reading
from rebut.corpus.readers.sheets.sheet import LAST_COLUMN, WHITE, Area, Sheet
from rebut.corpus.readers.sheets.workbook import Workbook

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),  # the currency sign depends on the locale
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)), "yyyy-mm-dd hh:mm"),
    46: "[h]:mm:ss",
}
_BLACK = "000000"
_NAMED = {"theme0": WHITE, "theme1": _BLACK, "indexed1": WHITE, "indexed9": WHITE, "indexed8": _BLACK}
_READ = ("drawing", "vmlDrawing", "comments", "threadedComment", "oleObject", "package", "table")
# These say how cells are filled, filtered or printed, and the cells themselves are read.
_WITHOUT_TEXT = (
    *("printerSettings", "ctrlProp", "pivotTable", "queryTable", "xlBinaryIndex", "customProperty", "slicer"),
    *("timeline", "namedSheetView", "tableSingleCells", "wsSortMap", "hyperlink", "image"),
)


def colour(kind: str, value: str, tint: float = 0) -> str:
    """Equal for colours that are the same, which is all that is asked of it."""
    name = value[-6:].upper() if kind == "rgb" else f"{kind}{value}"
    return f"{name}{tint:+.2f}" if tint else _NAMED.get(name, name)


def area(reference: str) -> Area:
    first, _, last = reference.replace("$", "").partition(":")
    (top, left), (bottom, right) = spot(first), spot(last or first)
    return Area(top, max(left, 0), bottom or limits.MAX_ROWS, LAST_COLUMN if right < 0 else right)


def spot(address: str) -> tuple[int, int]:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :] or 0), _column(letters)


def parts(package: Package, owner: str, kind: str) -> list[str]:
    return list(filter(package.has, package.links(owner, kind).values()))


def add_parts(sheet: Sheet, package: Package, part: str, drawings: Drawings) -> None:
    """Comes after the sheet's notes, since Excel repeats each thread as a note for its older versions."""
    drawings.where = sheet.name
    _add_threads(sheet, package, part)
    facts = (package.xml(one) for one in parts(package, part, "ctrlProp"))
    ticks = [
        one.get("checked") == "Checked" for one in facts if one.get("objectType") in ("CheckBox", "Radio")
    ]
    labels = {
        label
        for drawing in parts(package, part, "vmlDrawing")
        for label in _add_controls(sheet, package.content(drawing), ticks)
    }
    for drawing in parts(package, part, "drawing"):
        for anchor in package.xml(drawing):
            # A control is drawn a second time here.
            is_copy = tag(anchor) == "AlternateContent" and tidy(anchor.findtext(".//{*}t", "")) in labels
            if not is_copy and anchor.find(".//{*}compatExt") is None:
                drawings.add(sheet.flow, anchor, drawing)
    known = {link for kind in (*_READ, *_WITHOUT_TEXT) for link in package.links(part, kind)}
    for kind in ("oleObject", "package"):
        for link in package.links(part, kind):
            drawings.add(sheet.flow, etree.Element("oleObject", {"{link}id": link}), part)
    for link, other in package.links(part).items():
        if link not in known:
            sheet.skip("a form control" if "activeX" in other else "a part of an unknown kind")


def reading(book: Workbook, drawings: Drawings) -> Reading:
    read = book.reading()
    gaps, hidden = read.gaps + drawings.gaps, read.hidden + drawings.hidden
    return replace(read, gaps=gaps, hidden=hidden, attachments=drawings.attachments)


def _add_threads(sheet: Sheet, package: Package, part: str) -> None:
    said = [one for thread in parts(package, part, "threadedComment") for one in package.xml(thread)]
    said = [one for one in said if one.get("ref")]
    lists = parts(package, package.main(), "person") if said else []
    people = {one.get("id"): one.get("displayName") for listed in lists for one in package.xml(listed)}
    for one in said:
        sheet.comments.pop(spot(one.get("ref")), None)
    for one in said:
        name = people.get(one.get("personId"))
        sheet.comment(*spot(one.get("ref")), f"{name}: " * bool(name) + one.findtext("{*}text", ""))


def _add_controls(sheet: Sheet, drawing: bytes, ticks: list[bool]) -> set[str]:
    """Returns their labels. LibreOffice leaves the ticks out here, and saves them apart in the same order."""
    labels, apart = set(), iter(() if b"Checked>" in drawing else ticks)
    limits.check(drawing.count(b"<") + drawing.count(b"="), limits.MAX_TREE_TAGS, "XML tags and attributes")
    # Excel leaves `<br>` open here.
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    root = etree.fromstring(re.sub(rb"<br\s*/?>", b" ", drawing) or b"<a/>", parser)
    for control in () if root is None else root.iter("{*}ClientData"):
        kind, shape = control.get("ObjectType"), control.getparent()
        label = tidy(" ".join(_words(box) for box in shape if tag(box) == "textbox"))
        labels.add(label)
        if kind in ("Checkbox", "Radio"):
            column, _, row, down, _, _, last, up = map(int, control.findtext("{*}Anchor", "").split(","))
            # The control may stand mostly in the next row.
            row += last > row and down > 10 and (up > 10 or last > row + 1)
            is_ticked = next(apart, control.findtext("{*}Checked", "").strip() == "1")
            sheet.box(row + 1, column, label, is_ticked=is_ticked)
        elif kind in ("Drop", "List") and control.find("{*}UIObj") is None:
            sheet.skip("a list to choose from")
        elif kind != "Note":
            sheet.flow.paragraph(label)
    return labels - {""}


def _words(element: Element) -> str:
    return "".join(element.itertext())


@lru_cache(maxsize=LAST_COLUMN + 1)
def _column(letters: str) -> int:
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(letters.upper()))) - 1
