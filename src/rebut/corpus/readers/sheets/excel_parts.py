"""Reads a zipped Excel workbook's sheets, with the parts that hang on each: threads, controls and drawings."""

import re
from collections.abc import Callable, Iterable

from lxml import etree

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.office.drawings import Drawings, is_hidden
from rebut.corpus.readers.office.looks import box
from rebut.corpus.readers.office.package import Package, tag
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets.excel import spot
from rebut.corpus.readers.sheets.sheet import Sheet
from rebut.corpus.readers.sheets.workbook import Workbook

_READ = ("drawing", "vmlDrawing", "comments", "threadedComment", "table")
# These say how cells are filled, filtered or printed, and the cells themselves are read.
_WITHOUT_TEXT = (
    *("printerSettings", "ctrlProp", "pivotTable", "queryTable", "xlBinaryIndex", "customProperty", "slicer"),
    *("timeline", "namedSheetView", "tableSingleCells", "wsSortMap", "hyperlink", "image"),
)


def read_sheets(
    package: Package,
    settings: Settings,
    listed: Iterable[tuple[str, str, bool]],
    fill: Callable[[Sheet, str], None],
) -> Reading:
    """`listed` has each sheet's name, its link's id and whether it is hidden. `fill` reads a sheet's own part."""
    drawings = Drawings(package, settings)
    book, links = Workbook(drawings), package.links(package.main())
    for name, link, is_hidden_sheet in listed:
        # An old module of macros is listed with no link.
        if link and (sheet := book.open(name, is_hidden=is_hidden_sheet)):
            fill(sheet, links[link].part)
            _add_parts(sheet, package, links[link].part, drawings)
            book.add(sheet)
    return book.reading()


def _add_parts(sheet: Sheet, package: Package, part: str, drawings: Drawings) -> None:
    """Comes after the sheet's notes, since Excel repeats each thread as a note for its older versions."""
    _add_threads(sheet, package, part)
    facts = (package.xml(one) for one in package.related(part, "ctrlProp"))
    ticks = [
        one.get("checked") == "Checked" for one in facts if one.get("objectType") in ("CheckBox", "Radio")
    ]
    labels = {
        label
        for drawing in package.related(part, "vmlDrawing")
        for label in _add_controls(sheet, package.content(drawing), ticks)
    }
    for drawing in package.related(part, "drawing"):
        for anchor in package.xml(drawing):
            # A control is drawn a second time here.
            is_copy = tag(anchor) == "AlternateContent" and tidy(anchor.findtext(".//{*}t", "")) in labels
            if not is_copy and anchor.find(".//{*}compatExt") is None:
                drawings.add(sheet.flow, anchor, drawing)
    for kind, other in package.links(part).values():
        if kind in ("oleObject", "package"):
            drawings.add_object(sheet.flow, other)
        elif kind not in (*_READ, *_WITHOUT_TEXT):
            sheet.skip("a form control" if "activeX" in other else "a part of an unknown kind")


def _add_threads(sheet: Sheet, package: Package, part: str) -> None:
    said = [one for thread in package.related(part, "threadedComment") for one in package.xml(thread)]
    said = [one for one in said if one.get("ref")]
    lists = package.related(package.main(), "person") if said else []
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
        label = tidy(" ".join("".join(inner.itertext()) for inner in shape if tag(inner) == "textbox"))
        labels.add(label)
        is_box = kind in ("Checkbox", "Radio")
        is_ticked = is_box and next(apart, control.findtext("{*}Checked", "").strip() == "1")
        is_own = kind != "Note" and control.find("{*}UIObj") is None  # not a filter's arrow
        if not is_own or (is_hidden(shape) and sheet.asides.hides("a hidden shape")):
            continue
        if is_box:
            column, _, row, down, _, _, last, up = map(int, control.findtext("{*}Anchor", "").split(","))
            # The control may stand mostly in the next row.
            row += last > row and down > 10 and (up > 10 or last > row + 1)
            sheet.box(row + 1, column, f"{box(is_ticked)} {label}")
        elif kind in ("Drop", "List"):
            sheet.skip("a list to choose from")
        else:
            sheet.flow.paragraph(label)
    return labels - {""}
