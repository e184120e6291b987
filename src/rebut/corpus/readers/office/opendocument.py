"""What OpenDocument texts and spreadsheets share: styles, form controls, charts and embedded files."""

import posixpath
from collections.abc import Iterable
from functools import cache

from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.numbers import shown
from rebut.corpus.readers.office.embedded import unwrapped
from rebut.corpus.readers.office.looks import UNFILLED, Look, Position, box
from rebut.corpus.readers.office.package import Element, Package, attributes, inches, tag
from rebut.corpus.readers.tables import Cell

Facts = dict[str, str]  # attributes, without their namespaces
SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
BOXES = ("checkbox", "radio")
_DEEPEST = 30  # styles can be each other's parents


class Styles:
    def __init__(self, elements: Iterable[Element] = ()) -> None:
        self._own: dict[tuple[str, str], Facts] = {}
        self._fonts: dict[str | None, str] = {}
        self._inherited = cache(self._inherit)
        for element in elements:
            self.add(element)

    def add(self, element: Element) -> None:
        """A style or a font's declaration. All come before the text that uses them."""
        own = attributes(element)
        if tag(element) == "font-face":
            self._fonts[own.get("name")] = own.get("font-family", "")
            return
        found: Facts = {}
        for group in element:
            facts = attributes(group)
            if tag(group) == "text-properties" and "background-color" in facts:
                facts["highlight"] = facts.pop("background-color")  # it lies over the paragraph's own
            found |= facts
        self._own[own.get("family", ""), own.get("name", "")] = found | own

    def of(self, family: str, element: Facts) -> Facts:
        """All that the style of an element says, with what it inherits."""
        return self._inherited(family, element.get("style-name", ""))

    def pages_named(self) -> set[str]:
        """The page styles to which a paragraph or a table can turn."""
        return {own.get("master-page-name", "") for own in self._own.values()}

    def look(self, around: Look, family: str, element: Facts) -> Look:
        found = self.of(family, element)
        if not found:
            return around
        lines = [found[key] for key in ("text-line-through-style", "text-line-through-type") if key in found]
        is_automatic = found.get("use-window-font-color") == "true"
        return filled(around, found)._replace(
            struck=lines[0] != "none" if lines else around.struck,
            hidden=around.hidden or found.get("display") in ("none", "false"),
            position=_position(found["text-position"]) if "text-position" in found else around.position,
            font=self.font(found) or around.font,
            colour="" if is_automatic else found.get("color", around.colour).lstrip("#"),
            points=(inches(found["font-size"]) * 72 or None) if "font-size" in found else around.points,
        )

    def font(self, found: Facts) -> str:
        return (self._fonts.get(found.get("font-name")) or found.get("font-family", "")).strip("'")

    def _inherit(self, family: str, name: str) -> Facts:
        found: Facts = {}
        for _ in range(_DEEPEST):
            if (own := self._own.get((family, name))) is None:
                break
            found, name = own | found, own.get("parent-style-name", "")
        return found


def filled(look: Look, found: Facts) -> Look:
    """With what a page, shape, cell, paragraph or span puts behind its text."""
    fill = found.get("background-color", "transparent")
    if found.get("fill", "none") != "none":
        fill = found.get("fill-color", "") if found["fill"] == "solid" else ""
    if found.get("highlight", "transparent") != "transparent":
        fill = found["highlight"]
    return look if fill == "transparent" else look._replace(fill=fill.lstrip("#"))


def square_inches(frame: Facts) -> float:
    return inches(frame.get("width", "")) * inches(frame.get("height", ""))


def answer(control: Element) -> str:
    """What a form's control shows. Empty if that is not known."""
    if control is None or tag(control) == "password":
        return ""
    facts = attributes(control)
    if tag(control) in BOXES:
        is_ticked = facts.get("current-state") == "checked" or facts.get("current-selected") == "true"
        return f"{box(is_ticked)} {facts.get('label', '')}".strip()
    if tag(control) == "listbox":
        chosen = (option for option in map(attributes, control) if option.get("current-selected") == "true")
        return ", ".join(option.get("label", "") for option in chosen) or UNFILLED
    return facts.get("current-value") or facts.get("value") or facts.get("label", "")


def linked_part(element: Element) -> str:
    return posixpath.normpath(attributes(element).get("href", ""))


def object_content(package: Package, element: Element) -> Element:
    """The XML of a chart, formula or document, which is a part of its own or else stands in its element."""
    part = f"{linked_part(element)}/content.xml"
    return package.xml(part) if package.has(part) else element


def object_file(package: Package, element: Element) -> tuple[str, bytes] | None:
    part = linked_part(element)
    name = posixpath.basename(part) + ".bin" * (tag(element) == "object-ole")  # it is saved with no suffix
    return unwrapped(name, package.content(part)) if package.has(part) else None


def add_chart(flow: Flow, chart: Element) -> bool:
    """Its titles, and its table of values. False if it keeps none."""
    for title in chart.iter("{*}title", "{*}subtitle"):
        if text := words(title):
            flow.paragraph(f"{'Axis' if tag(title.getparent()) == 'axis' else 'Chart'}: {text}")
    rows = [[Cell(at, 1, _point(cell)) for at, cell in enumerate(row)] for row in chart.iter("{*}table-row")]
    flow.table(rows)
    return bool(rows)


def words(parent: Element) -> str:
    """Of its paragraphs, on one line and without their looks."""
    return tidy(" ".join(map(_letters, parent.iter("{*}p"))))


def _letters(element: Element) -> str:
    text = SPACES.get(tag(element)) or element.text or ""
    return text + "".join(_letters(child) + (child.tail or "") for child in element)


def _point(cell: Element) -> str:
    value = attributes(cell).get("value")
    return words(cell) if value is None else shown(float(value)).replace("nan", "")


def _position(shift: str) -> Position:
    """Of such as `super 58%` or `-33% 58%`: how far the text is shifted, then its size."""
    if not shift.partition(" ")[0].strip("0%."):
        return ""
    return "lowered" if shift.startswith(("sub", "-")) else "raised"
