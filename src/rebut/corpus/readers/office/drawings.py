"""Reads what Word, Excel and PowerPoint all draw: shapes, tables, charts, SmartArt and embedded files."""

import posixpath
from collections import defaultdict
from functools import cache, cached_property

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.office import paint
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.charts import add_chart, is_hidden_series
from rebut.corpus.readers.office.embedded import unwrapped
from rebut.corpus.readers.office.looks import with_symbols_named
from rebut.corpus.readers.office.package import YES, Element, Package, attributes, link_id, tag
from rebut.corpus.readers.office.shape_text import text_of
from rebut.corpus.readers.reading import Settings
from rebut.corpus.readers.tables import Cell

_INCH = 914_400
_OBJECTS = ("oleObj", "OLEObject", "oleObject", "objectEmbed")
_KNOWN_GRAPHICS = ("chart", "relIds", "tbl", "pic", "wsp", "wgp", "wpc", "lockedCanvas", "AlternateContent")
_UNREAD = {
    "videoFile": "a video",
    "quickTimeFile": "a video",
    "audioFile": "a recording",
    "wavAudioFile": "a recording",
    "contentPart": "handwriting",
    "control": "a form control",
}


class Drawings(Asides):
    """One for each file. Call `add` for each drawing, then take its `reading`."""

    def __init__(self, package: Package, settings: Settings) -> None:
        super().__init__(settings)
        self._package = package
        self._file = cache(lambda part: unwrapped(posixpath.basename(part), package.content(part)))

    @cached_property
    def theme(self) -> paint.Theme:
        return paint.theme_of(self._package, self._package.main())

    def add(self, flow: Flow, element: Element, part: str) -> None:
        """Reads all that is drawn under `element`, which stands in `part`. Word's text boxes are left to Word."""
        name = tag(element)
        if name == "txbxContent" or (is_hidden(element) and self.hides("a hidden shape")):
            return
        if name == "AlternateContent":
            # Each branch draws the same thing: the first for new programs, the last for old ones.
            for branch in element[:1]:
                self.add(flow, branch, part)
        elif name == "txBody":
            flow.paragraph(self.text(element))
        elif name == "tbl":
            flow.table(self._rows(element))
        elif name == "chart":
            self._add_chart(flow, self._package.target(part, link_id(element)))
        elif name == "relIds":
            self._add_diagram(flow, self._package.target(part, attributes(element).get("dm", "")))
        elif name in _OBJECTS:
            self.add_object(flow, self._package.target(part, link_id(element)))
        elif name in _UNREAD:
            self.skip(flow, _UNREAD[name])
        elif name == "graphicData" and not any(tag(c) in (*_KNOWN_GRAPHICS, *_OBJECTS) for c in element):
            self.skip(flow, "a drawing of an unknown kind")
        elif name == "pic" and not any(tag(inner) in _UNREAD for inner in element.iter()):
            self.add_picture(flow, element)
        else:
            for child in element:
                self.add(flow, child, part)

    def add_picture(self, flow: Flow, picture: Element) -> None:
        flow.paragraph(self.picture(area(picture.find("{*}spPr/{*}xfrm/{*}ext"))))

    def text(self, body: Element) -> str:
        def hides(run: Element) -> bool:
            return self.is_invisible(run, body.getparent()) and self.hides("invisible text")

        return with_symbols_named(text_of(body, self.list_styles(body.getparent()), hides), self)

    def list_styles(self, shape: Element) -> list[Element]:
        """Those that it inherits, nearest first."""
        return []

    def is_invisible(self, run: Element, shape: Element) -> bool:
        return paint.is_invisible(run, self.theme, lambda: self.fill(shape))

    def fill(self, shape: Element) -> str:
        """Its own colour. A shape with none may lie over anything."""
        return paint.colour_of(paint.fill_of(shape.find("{*}spPr")), self.theme)

    def add_object(self, flow: Flow, part: str) -> None:
        flow.paragraph(self.embed(self._file(part) if part else None))

    def skip(self, flow: Flow, what: str) -> None:
        flow.paragraph(self.unread(what))

    def _rows(self, table: Element) -> list[list[Cell]]:
        rows: list[list[Cell]] = []
        above: dict[int, Cell] = {}
        for row in table.iterfind("{*}tr"):
            cells = {}
            for column, cell in enumerate(row.iterfind("{*}tc")):
                if cell.get("hMerge") in YES:
                    continue
                own = Cell(
                    column,
                    int(cell.get("gridSpan", 1)),
                    tidy(" ".join(map(self.text, cell.iterfind("{*}txBody")))),
                )
                cells[column] = above.get(column, own) if cell.get("vMerge") in YES else own
            rows.append(list(cells.values()))
            above = cells
        limits.check_text(sum(len(cell.text) for row in rows for cell in row))
        return rows

    def _add_chart(self, flow: Flow, part: str) -> None:
        """The chart's own workbook is left alone: it may hold data that the author did not show."""
        if not part:
            return self.skip(flow, "a chart")
        chart = self._package.xml(part)
        series = [
            one
            for one in chart.iter("{*}ser", "{*}series")
            if not (is_hidden_series(one) and self.hides("a hidden series of a chart"))
        ]
        if not add_chart(flow, chart, series):
            self.skip(flow, "a chart with no saved values")
        for notes in self._package.related(part, "chartUserShapes"):
            flow.paragraph(text_of(self._package.xml(notes)))
        return None

    def _add_diagram(self, flow: Flow, part: str) -> None:
        """In the order of its outline. A box under another names it, since that may be all that a diagram says."""
        if not part:
            return self.skip(flow, "a diagram")
        model = self._package.xml(part)
        texts = {point.get("modelId"): tidy(text_of(point)) for point in model.iter("{*}pt")}
        links = [link for link in model.iter("{*}cxn") if link.get("type", "parOf") == "parOf"]
        children: dict[str, list[str]] = defaultdict(list)
        for link in sorted(links, key=lambda link: int(link.get("srcOrd", 0))):
            children[link.get("srcId")] += map(link.get, ("parTransId", "destId", "sibTransId"))
        below = {child for group in children.values() for child in group}
        waiting = [(point, "") for point in sorted(texts, key=below.__contains__)][::-1]
        lines = []
        while waiting:
            point, parent = waiting.pop()
            if point in texts:
                text = texts.pop(point)
                lines.append(f"{text} (under: {parent[:80]})" if text and parent else text)
                waiting += [(child, text) for child in reversed(children[point])]
        return flow.paragraph("\n".join(lines))


def area(extent: Element | None) -> float:
    """In square inches."""
    size = attributes(extent)
    return int(size.get("cx", 0)) * int(size.get("cy", 0)) / _INCH**2


def is_cropped(picture: Element) -> bool:
    """OCR would also read what the author cropped away."""
    return any(crop.strip("0%") for crop in attributes(picture.find(".//{*}srcRect")).values())


def is_hidden(shape: Element) -> bool:
    """As its author set it, in DrawingML or in the older VML."""
    for child in shape:
        name = tag(child)
        if name in ("cNvPr", "docPr") or (name.startswith("nv") and name.endswith("Pr")):
            return attributes(child.find("{*}cNvPr") if name.startswith("nv") else child).get("hidden") in YES
    return "visibility:hidden" in shape.get("style", "").replace(" ", "")
