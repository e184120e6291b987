"""What a slide takes from its layout, master and theme, and where its shapes lie."""

from functools import cache, cached_property
from math import hypot

from rebut.corpus.readers.office.looks import WHITE
from rebut.corpus.readers.office.package import Element, attributes, tag
from rebut.corpus.readers.office.paint import Theme, colour_of, fill_of, is_clear, with_roles

TITLES = ("title", "ctrTitle")
_Box = tuple[float, float, float, float]  # left, top, right, bottom
_MOST_SHAPES = 500  # among more, what lies behind a text is left unknown


class Layers:
    def __init__(self, layers: list[Element], theme: Theme, size: tuple[int, int]) -> None:
        """`layers` are the slide, its layout and its master."""
        self._layers, self._size = layers, size
        roles = (found for layer in layers for found in layer.iter("{*}overrideClrMapping", "{*}clrMap"))
        self.theme = with_roles(theme, attributes(next(roles, None)))
        self.backdrop = cache(self._find_backdrop)
        self._inherited = cache(self._find_inherited)

    def list_styles(self, shape: Element) -> list[Element]:
        if (kind := role(shape)) is None:
            return []
        own = [styles for model in self._models(shape) for styles in model.iterfind("{*}txBody/{*}lstStyle")]
        name = "title" if kind in TITLES else "body" if kind in ("body", "obj", "subTitle") else "other"
        return [*own, *self._layers[-1].iterfind(f"{{*}}txStyles/{{*}}{name}Style")]

    def is_off_slide(self, shape: Element) -> bool:
        box = self._box(shape)
        if box is None or _overlap(box, (0, 0, *self._size)):
            return False
        return self._animated.isdisjoint(
            attributes(owner.find("*/{*}cNvPr")).get("id") for owner in (shape, *shape.iterancestors())
        )

    def share(self, shape: Element) -> float:
        """How much of the slide it covers."""
        left, top, right, bottom = self._box(shape) or (0, 0, 0, 0)
        return (right - left) * (bottom - top) / max(self._size[0] * self._size[1], 1)

    @cached_property
    def _animated(self) -> set[str]:
        return {target.get("spid") for target in self._layers[0].iterfind(".//{*}animMotion//{*}spTgt")}

    @cached_property
    def _painted(self) -> list[tuple[Element, _Box | None]] | None:
        """The shapes that may lie behind a text."""
        shapes = [s for layer in self._layers for s in layer.iter("{*}sp", "{*}pic", "{*}graphicFrame")]
        if len(shapes) > _MOST_SHAPES:
            return None
        return [(s, self._box(s)) for s in shapes if tag(s) != "sp" or self._paint(s) is not None]

    def _find_backdrop(self, shape: Element) -> str:
        """The colour behind its text, if that is certain."""
        if (paint := self._paint(shape)) is not None or tag(shape) != "sp":
            return colour_of(paint, self.theme)
        box = self._box(shape)
        if box is None or self._painted is None:
            return ""
        if any(other is None or _overlap(box, other) for _, other in self._painted):
            return ""
        ground = next((bg for layer in self._layers for bg in layer.iterfind("{*}cSld/{*}bg/*")), None)
        if ground is None:
            return WHITE
        # The theme's first background is a plain one.
        return colour_of(ground if ground.get("idx") == "1001" else fill_of(ground), self.theme)

    def _paint(self, shape: Element) -> Element:
        """What fills a shape or a cell, if anything does."""
        for model in (shape, *self._models(shape)):
            if (fill := fill_of(next(model.iterchildren("{*}spPr", "{*}tcPr"), None))) is not None:
                return None if is_clear(fill) else fill
            if (styled := model.find("{*}style/{*}fillRef")) is not None and styled.get("idx") != "0":
                return styled
        return None

    def _models(self, shape: Element) -> list[Element]:
        """The placeholders of the layout and the master that a shape fills."""
        slot = shape.find("*/{*}nvPr/{*}ph")
        return [] if slot is None else self._inherited(slot.get("idx", "0"), role(shape))

    def _find_inherited(self, index: str, kind: str) -> list[Element]:
        general = "title" if kind in TITLES else "body" if kind in ("obj", "subTitle") else kind
        models = []
        for layer, key, value in zip(self._layers[1:], ("idx", "type"), (index, general), strict=False):
            slots = (slot for slot in layer.iter("{*}ph") if slot.get(key, "0") == value)
            models += [slot.getparent().getparent().getparent() for slot in slots][:1]
        return models

    def _box(self, shape: Element) -> _Box | None:
        frames = (m.find(path) for m in (shape, *self._models(shape)) for path in ("*/{*}xfrm", "{*}xfrm"))
        frame = next((frame for frame in frames if frame is not None), None)
        if frame is None:
            return None
        x, y, width, height = _frame(frame, "off", "ext")
        if frame.get("rot", "0") != "0":
            reach = hypot(width, height)
            x, y, width, height = x + (width - reach) / 2, y + (height - reach) / 2, reach, reach
        for group in shape.iterancestors("{*}grpSp"):
            frame = group.find("{*}grpSpPr/{*}xfrm")
            if frame is None or any(value not in ("0", "false") for value in frame.values()):
                return None  # turned or flipped
            outer, inner = _frame(frame, "off", "ext"), _frame(frame, "chOff", "chExt")
            across, down = outer[2] / (inner[2] or 1), outer[3] / (inner[3] or 1)
            x, y = outer[0] + (x - inner[0]) * across, outer[1] + (y - inner[1]) * down
            width, height = width * across, height * down
        return x, y, x + width, y + height


def role(shape: Element) -> str | None:
    slot = shape.find("*/{*}nvPr/{*}ph")
    return None if slot is None else str(slot.get("type", "obj"))


def _frame(frame: Element, corner: str, size: str) -> list[float]:
    found = attributes(frame.find(f"{{*}}{corner}")) | attributes(frame.find(f"{{*}}{size}"))
    return [float(found.get(name, 0)) for name in ("x", "y", "cx", "cy")]


def _overlap(one: _Box, other: _Box) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]
