"""What a PDF's page draws besides text, and whether given text shows against it."""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import compress, count, starmap
from operator import sub
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from rebut.corpus.readers.printed.pdf_calls import address, each, fours, function
from rebut.corpus.readers.printed.pdf_paths import (
    EVERYWHERE,
    Box,
    clipped,
    holds,
    matrix_of,
    strokes,
    window_of,
)

Colour = tuple[int, ...]  # red, green, blue and opacity
_THICKEST_RULE = 3.5
_LARGEST_CHECK_BOX = 18
_FAINTEST = 12  # the least change of a colour, of 255, that a reader could see
_SAME_SHAPE = 0.65  # a correlation of pixels
_FINER = 3  # two drawings of a letter may be a pixel apart
_PIXELS = 2000


class Shape(NamedTuple):
    box: Box
    handle: int


class _Frame(NamedTuple):
    """Where the objects of a form are put on the page."""

    matrix: pdfium.PdfMatrix
    window: Box


_PAGE = _Frame(pdfium.PdfMatrix(), EVERYWHERE)


class Drawing:
    def __init__(self, page: pdfium.PdfPage, *, may_have_layers: bool) -> None:
        self._page, self._may_have_layers = page, may_have_layers
        self.box: Box = page.get_bbox()
        self.pictures: list[Shape] = []
        self.rules: list[Shape] = []
        self.shapes: list[Shape] = []  # the paths that are no rules
        self._objects: list[int] = []
        self._in_forms: dict[int, _Frame] = {}
        owner = address(page.raw)
        self._add(each("FPDFPage_GetObject", owner, range(function("FPDFPage_CountObjects")(owner))), _PAGE)

    def _add(self, handles: list[int], frame: _Frame) -> None:
        kinds = list(map(function("FPDFPageObj_GetType"), handles))
        places = list(compress(count(), map(raw.FPDF_PAGEOBJ_TEXT.__ne__, kinds)))
        done = 0
        for at, box in zip(
            places, fours("FPDFPageObj_GetBounds", [handles[at] for at in places], "f"), strict=True
        ):
            handle, kind = handles[at], kinds[at]
            box = box if frame is _PAGE else frame.matrix.on_rect(*box)
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(Shape(box, handle))
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                inner = each(
                    "FPDFFormObj_GetObject", handle, range(function("FPDFFormObj_CountObjects")(handle))
                )
                form = _Frame(matrix_of(handle, frame.matrix), window_of(handle, *frame))
                self._in_forms |= dict.fromkeys(inner, form)
                self._objects += handles[done:at]
                done = at
                self._add(inner, form)
            else:
                parts = strokes(handle, frame.matrix) if max(_sides(box)) > _LARGEST_CHECK_BOX else []
                if parts and all(map(_is_rule, parts)):
                    self.rules += [Shape(part, handle) for part in parts]
                elif _is_rule(box):
                    self.rules.append(Shape(box, handle))
                else:
                    self.shapes.append(Shape(box, handle))
        self._objects += handles[done:]

    @cached_property
    def order(self) -> dict[int, int]:
        """Each object's turn to be drawn."""
        return dict(zip(self._objects, count(), strict=False))

    def marked_in_forms(self) -> dict[int, pdfium.PdfMatrix]:
        """The objects in forms that have a mark, such as other text to read, with their form's matrix."""
        marks = function("FPDFPageObj_CountMarks")
        return {handle: form.matrix for handle, form in self._in_forms.items() if marks(handle) > 0}

    def windows(self, handles: list[int]) -> dict[int, Box]:
        """Of those that may be cut off: the box outside which each is not drawn."""
        forms = self._in_forms
        framed = {handle: forms[handle].window for handle in forms.keys() & handles}
        return framed | {handle: window_of(handle, *forms.get(handle, _PAGE)) for handle in clipped(handles)}

    def share(self, box: Box) -> float:
        """Of the page that it covers."""
        left, bottom, right, top = self.box
        width, height = min(box[2], right) - max(box[0], left), min(box[3], top) - max(box[1], bottom)
        return max(width, 0) * max(height, 0) / ((right - left) * (top - bottom) or 1)

    def layered(self, handles: Iterable[int]) -> set[int]:
        """Those that may be in a layer. Only drawing the page tells whether the layer is on."""
        if not self._may_have_layers:
            return set()
        marks, mark = function("FPDFPageObj_CountMarks"), function("FPDFPageObj_GetMark")
        return {
            handle
            for handle in handles
            if handle in self._in_forms or any(_is_layer(mark(handle, at)) for at in range(marks(handle)))
        }

    def showing(self, handles: Iterable[int], boxes: Sequence[Box]) -> Iterator[bool]:
        """For each box, whether the page looks different there without these objects."""
        patches = []
        for is_active in (False, True):
            for handle in handles:
                function("FPDFPageObj_SetIsActive")(handle, is_active)
            patches.append(self._patches(boxes))
        for without, whole in zip(*patches, strict=True):
            yield whole != without and max(map(abs, map(sub, whole, without))) > _FAINTEST

    def repeating(self, handles: list[int], boxes: Sequence[Box]) -> Iterator[bool]:
        """For each box, whether something else draws the very shape that these clear objects have there."""
        from statistics import correlation

        patches = []
        for ink in ((0, 0, 0, 255), (255, 255, 255, 255), (0, 0, 0, 0)):
            for handle in handles:
                raw.FPDFPageObj_SetFillColor(ctypes.cast(handle, raw.FPDF_PAGEOBJECT), *ink)
            patches.append(self._patches(boxes, _FINER, is_grey=True))
        for black, white, shown in zip(*patches, strict=True):
            shape = list(map(sub, white, black))
            has_ink = len(set(shape)) > 1 and max(shown) - min(shown) > _FAINTEST
            yield has_ink and abs(correlation(shape, list(shown))) > _SAME_SHAPE

    def _patches(self, boxes: Sequence[Box], zoom: int = 1, *, is_grey: bool = False) -> Iterator[bytes]:
        """The pixels of each box, as the page is drawn now."""
        scale, rotation = zoom * min(1.5, _PIXELS / max(*self._page.get_size(), 1)), self._page.get_rotation()
        self._page.set_rotation(0)
        bitmap = self._page.render(scale, draw_annots=False, may_draw_forms=False, grayscale=is_grey)
        with closing(bitmap):
            picture = bytes(bitmap.buffer)
            stride, depth, width, height = bitmap.stride, bitmap.n_channels, bitmap.width, bitmap.height
        self._page.set_rotation(rotation)
        across, down = width / (self.box[2] - self.box[0]), height / (self.box[3] - self.box[1])

        def patch(left: float, bottom: float, right: float, top: float) -> bytes:
            # The middle of the box, so that a neighbour's ink does not count.
            inset, size = (right - left) * 0.2, top - bottom
            first = max(int((left + inset - self.box[0]) * across), 0) * depth
            last = min(int((right - inset - self.box[0]) * across) + 1, width) * depth
            high, low = (self.box[3] - top + size * 0.15) * down, (self.box[3] - bottom - size * 0.08) * down
            rows = range(max(int(high), 0), min(int(low) + 1, height))
            return b"".join(picture[y * stride + first : y * stride + last] for y in rows)

        return starmap(patch, boxes)

    def grey_rows(self, turn: int) -> list[bytes]:
        """The page's pixels, upright for text with this turn."""
        scale, rotation = _PIXELS / max(*self._page.get_size(), 1), 90 * turn - self._page.get_rotation()
        with closing(self._page.render(scale, rotation % 360, draw_annots=False, grayscale=True)) as bitmap:
            pixels = bytes(bitmap.buffer)
            return [pixels[at : at + bitmap.width] for at in range(0, len(pixels), bitmap.stride)]

    def check_boxes(self) -> Iterator[tuple[Box, bool]]:
        """Small squares, and whether each has a tick. A chart's key is a square of colour with none."""
        small = [shape for shape in self.shapes if max(_sides(shape.box)) < _LARGEST_CHECK_BOX]
        if len(small) > 500:  # the points of a chart, or letters drawn as shapes
            return
        done: list[Box] = []
        for (box, handle), fill in zip(small, colours([shape.handle for shape in small]), strict=True):
            width, height = _sides(box)
            if width < 6 or abs(width - height) > 0.5 or any(holds(other, box) for other in done):
                continue
            inside = (_sides(other) for other, _ in small if holds(box, other))
            is_ticked = any(abs(across - up) > 0.5 or across < width * 0.75 for across, up in inside)
            if is_ticked or not is_filled(handle) or min(fill[:3]) > 240:
                done.append(box)
                yield box, is_ticked


def colours(handles: Sequence[int]) -> list[Colour]:
    return fours("FPDFPageObj_GetFillColor", handles, "I")


def is_filled(handle: int) -> bool:
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    is_path = function("FPDFPath_GetDrawMode")(handle, ctypes.addressof(fill), ctypes.addressof(stroke))
    return not is_path or bool(fill.value)


def _is_rule(box: Box) -> bool:
    return min(_sides(box)) < _THICKEST_RULE


def _sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]


def _is_layer(mark: int) -> bool:
    name, size = ctypes.create_string_buffer(6), ctypes.c_ulong()
    function("FPDFPageObjMark_GetName")(mark, ctypes.addressof(name), 6, ctypes.addressof(size))
    return name.raw == "OC\0".encode("utf-16-le")
