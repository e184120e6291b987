"""Follows a Word document's styles and lists, to how a run looks and what number a paragraph has."""

import re
from collections import defaultdict
from functools import cache

from rebut.corpus.readers.numbering import Count, Level
from rebut.corpus.readers.office.looks import POSITIONS, WHITE, Look
from rebut.corpus.readers.office.package import YES, Element, attributes, children, tag
from rebut.corpus.readers.symbols import bullet

Properties = dict[str, Element]  # by name
_HEADING = re.compile(r"heading ?\d|title", re.IGNORECASE)
_TOGGLES = ("strike", "vanish")
_RAISED = 5  # half-points; less only nudges a run into line
_DEEPEST = 30


def properties(element: Element, group: str) -> Properties:
    """Much faster than `find`, which parses a path."""
    for child in () if element is None else element:
        if tag(child) == group:
            return children(child)
    return {}


def value(found: Properties, name: str, default: str = "") -> str:
    return attributes(found[name]).get("val", default) if name in found else default


def is_on(found: Properties, name: str) -> bool:
    return name in found and value(found, name) not in ("0", "false", "off")


def filled(look: Look, found: Properties) -> Look:
    """With the shading of a table, cell, paragraph or run behind it."""
    if "shd" not in found:
        return look
    shading = attributes(found["shd"])
    pattern, fill = shading.get("val", "clear"), shading.get("fill", "auto")
    if pattern not in ("clear", "nil"):
        return look._replace(fill=shading.get("color", "") if pattern == "solid" else "")
    return look if pattern == "nil" or fill == "auto" else look._replace(fill=fill)


class Styles:
    def __init__(self, styles: Element, numbering: Element) -> None:
        self._styles = {attributes(s).get("styleId"): s for s in styles.iterchildren("{*}style")}
        self._usual = next((name for name, s in self._styles.items() if _is_usual(s)), "") or ""
        self._defaults = properties(styles.find("{*}docDefaults/{*}rPrDefault"), "rPr")
        self._lists = {attributes(n).get("numId"): n for n in numbering.iterchildren("{*}num")}
        self._kinds = {
            attributes(n).get("abstractNumId"): n for n in numbering.iterchildren("{*}abstractNum")
        }
        self._counts: dict[Element, Count] = defaultdict(Count)
        self.inherited = cache(self._inherited)
        self._chain = cache(self._find_chain)
        self._of_runs = cache(self._find_of_runs)
        self._list = cache(self._find_list)
        self._bands = cache(self._find_bands)

    def name(self, own: Properties) -> str:
        return value(own, "pStyle", self._usual)

    def is_heading(self, own: Properties) -> bool:
        style = self.name(own)
        if level := value(self.inherited(style, "pPr") | own, "outlineLvl"):
            return level != "9"
        title = value(children(self._styles.get(style)), "name")
        return bool(_HEADING.fullmatch(style) or _HEADING.fullmatch(title))

    def look(self, around: Look, style: str, own: Properties) -> Look:
        """Of a run with `own` properties, in a paragraph of that style."""
        found = self._of_runs(style, value(own, "rStyle")) | own
        fonts = attributes(found.get("rFonts"))
        shift = int(value(found, "position")) if re.fullmatch(r"-?\d+", value(found, "position")) else 0
        # Word also shifts whole phrases, to line them up with a picture; only smaller type is a script.
        is_shifted = shift >= _RAISED and "sz" in own
        look = filled(around, found)
        return Look(
            struck=around.struck or is_on(found, "strike") or is_on(found, "dstrike"),
            hidden=around.hidden or is_on(found, "vanish"),
            position="raised" if is_shifted else POSITIONS.get(value(found, "vertAlign"), ""),
            font=fonts.get("ascii", fonts.get("hAnsi", "")),
            colour="" if found.keys() & {"textOutline", "textFill", "outline"} else value(found, "color"),
            fill={"none": look.fill, "white": WHITE}.get(value(found, "highlight", "none"), ""),
            instead=around.instead,
            points=int(size) / 2 if (size := value(found, "sz")).isdecimal() else None,
        )

    def shades(self, style: str, regions: set[str]) -> bool:
        """Whether a table's style may put a colour behind a cell in these regions, such as `firstRow`."""
        return not self._bands(style).isdisjoint(regions | {"", "wholeTable", "band1Horz", "band1Vert"})

    def label(self, own: Properties) -> str:
        """Counts the paragraph, if it is in a list."""
        style = self.name(own)
        place = self._place(style) | children(own.get("numPr"))
        kind, levels, found, restarts = self._list(value(place, "numId"))
        linked = (depth for depth, level in found.items() if value(level, "pStyle") == style)
        depth = int(value(place, "ilvl") or next(linked, 0))
        if depth not in levels:
            return ""
        label = self._counts[kind].label(levels, depth, restarts.pop(depth, None))
        if levels[depth].form != "bullet":
            return label
        return bullet(label, attributes(children(found[depth].get("rPr")).get("rFonts")).get("ascii", ""))

    def _place(self, style: str) -> Properties:
        """A style may take its list from the one that it is based on, and give only its depth."""
        lists = (properties(one, "pPr").get("numPr") for one in self._chain(style))
        return {name: setting for found in lists for name, setting in children(found).items()}

    def _find_list(
        self, number: str
    ) -> tuple[Element, dict[int, Level], dict[int, Properties], dict[int, int]]:
        """Lists of one kind share their count. An override restarts it, at its first item alone."""
        kind = self._kind(number)
        if link := value(children(kind), "numStyleLink"):
            kind = self._kind(value(self._place(link), "numId"))
        own = self._lists.get(number)
        found = {
            depth: children(level)
            for holder in (kind, own)
            for level in (() if holder is None else holder.iter("{*}lvl"))
            if 0 <= (depth := int(attributes(level).get("ilvl", 0))) < 9
        }
        levels = {
            depth: Level(
                value(level, "lvlText"),
                value(level, "numFmt", "decimalZero" if "AlternateContent" in level else "decimal"),
                int(value(level, "start", "0")),
                int(value(level, "lvlRestart", "99")),
                is_on(level, "isLgl"),
            )
            for depth, level in found.items()
        }
        restarts = {
            int(attributes(start.getparent()).get("ilvl", 0)): int(attributes(start).get("val", 0))
            for start in (() if own is None else own.iter("{*}startOverride"))
        }
        levels |= {at: levels[at]._replace(start=start) for at, start in restarts.items() if at in levels}
        return kind, levels, found, restarts

    def _kind(self, number: str) -> Element:
        return self._kinds.get(value(children(self._lists.get(number)), "abstractNumId"))

    def _find_chain(self, name: str) -> list[Element]:
        """The style, after those that it is based on."""
        chain: list[Element] = []
        while (style := self._styles.get(name)) is not None and len(chain) < _DEEPEST:
            chain.insert(0, style)
            name = value(children(style), "basedOn")
        return chain

    def _inherited(self, style: str, group: str) -> Properties:
        return {name: found for one in self._chain(style) for name, found in properties(one, group).items()}

    def _find_of_runs(self, paragraph: str, character: str) -> Properties:
        """Set by both styles, strike and vanish cancel out."""
        outer, inner = self.inherited(paragraph, "rPr"), self.inherited(character, "rPr")
        found = self._defaults | outer | inner
        for name in _TOGGLES:
            if is_on(outer, name):
                found[name] = outer[name]
                if is_on(inner, name):
                    del found[name]
        return found

    def _find_bands(self, style: str) -> set[str]:
        return {
            next((attributes(band).get("type", "") for band in shading.iterancestors("{*}tblStylePr")), "")
            for one in self._chain(style)
            for shading in one.iter("{*}shd")
            if not filled(Look(colour=WHITE), {"shd": shading}).is_invisible
        }


def _is_usual(style: Element) -> bool:
    facts = attributes(style)
    return facts.get("type") == "paragraph" and facts.get("default") in YES
