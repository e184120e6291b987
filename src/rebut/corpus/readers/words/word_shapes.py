"""What a Word drawing holds, and how it lies on the page, in DrawingML or in the older VML."""

from collections.abc import Iterator

from rebut.corpus.readers.office.drawings import Drawings, area
from rebut.corpus.readers.office.looks import WHITE
from rebut.corpus.readers.office.package import YES, Element, attributes, inches, tag


def is_behind(drawing: Element) -> bool:
    facts = attributes(drawing.find("{*}anchor"))
    return facts.get("behindDoc") in YES or "z-index:-" in _shape_style(drawing)


def drawn(parent: Element) -> Iterator[Element]:
    for child in parent[:1] if tag(parent) == "AlternateContent" else parent:
        if tag(child) in ("txbxContent", "textpath", "blip", "imagedata", "chart", "relIds", "videoFile"):
            yield child
        else:
            yield from drawn(child)


def _shape_style(drawing: Element) -> str:
    return ";".join(shape.get("style", "") for shape in drawing).replace(" ", "")


def square_inches(drawing: Element) -> float:
    if (extent := drawing.find("*/{*}extent")) is not None:
        return area(extent)
    style = dict(rule.partition(":")[::2] for rule in _shape_style(drawing).split(";"))
    return inches(style.get("width", "")) * inches(style.get("height", ""))


def box_fill(content: Element, drawings: Drawings) -> str:
    shape = content.getparent().getparent()
    return drawings.fill(shape) or str(shape.get("fillcolor", "").replace("white", WHITE).lstrip("#")[:6])
