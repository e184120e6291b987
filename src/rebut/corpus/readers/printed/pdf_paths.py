"""Where a PDF's paths lie: the strokes of a drawn one, and the window that a clipping one leaves."""

import ctypes
from collections.abc import Iterable
from math import inf

import pypdfium2 as pdfium
from pypdfium2 import raw

from rebut.corpus.readers.printed.pdf_calls import each, function

Box = tuple[float, float, float, float]  # left, bottom, right and top, as PDF measures them
EVERYWHERE: Box = (-inf, -inf, inf, inf)
_RECTANGLE = 5  # segments
_DASH_GAP = 5  # points
_MOST_SEGMENTS = 2000  # more is a drawing


def matrix_of(handle: int, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    own = raw.FS_MATRIX()
    function("FPDFPageObj_GetMatrix")(handle, ctypes.addressof(own))
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def strokes(path: int, outer: pdfium.PdfMatrix) -> list[Box]:
    """The box of each part of a path that has several. A dashed line is one part."""
    count = function("FPDFPath_CountSegments")(path)
    if count < 4 or count == _RECTANGLE or count > _MOST_SEGMENTS:
        return []
    parts: list[list[int]] = [[]]
    for segment in each("FPDFPath_GetPathSegment", path, range(count)):
        if function("FPDFPathSegment_GetType")(segment) == raw.FPDF_SEGMENT_MOVETO:
            parts.append([])
        parts[-1].append(segment)
    matrix = matrix_of(path, outer)
    boxes: list[Box] = []
    for box in (matrix.on_rect(*_box(part)) for part in parts if len(part) > 1):
        if boxes and _goes_on(boxes[-1], box):
            lefts, bottoms, rights, tops = zip(boxes.pop(), box, strict=True)
            box = min(lefts), min(bottoms), max(rights), max(tops)
        boxes.append(box)
    return boxes


def _goes_on(line: Box, dash: Box) -> bool:
    """Whether it is the next dash of a level or an upright line."""
    return any(
        abs(line[1 - way] - dash[1 - way]) + abs(line[3 - way] - dash[3 - way]) < 0.1
        and max(dash[way] - line[way + 2], line[way] - dash[way + 2]) < _DASH_GAP
        for way in (0, 1)
    )


def clipped(handles: list[int]) -> list[int]:
    """pdfium forgets a clipping rectangle that cuts nothing off, so these are few."""
    counts = map(function("FPDFClipPath_CountPaths"), map(function("FPDFPageObj_GetClipPath"), handles))
    return [handle for handle, count in zip(handles, counts, strict=True) if count > 0]


def window_of(handle: int, matrix: pdfium.PdfMatrix, outer: Box) -> Box:
    """Nothing of the object is drawn outside this part of `outer`."""
    clip, boxes = function("FPDFPageObj_GetClipPath")(handle), [outer]
    for path in range(function("FPDFClipPath_CountPaths")(clip)):
        count = function("FPDFClipPath_CountPathSegments")(clip, path)
        if 0 < count <= _MOST_SEGMENTS:
            segments = (function("FPDFClipPath_GetPathSegment")(clip, path, at) for at in range(count))
            boxes.append(matrix.on_rect(*_box(segments)))
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return max(lefts), max(bottoms), min(rights), min(tops)


def holds(outer: Box, inner: Box) -> bool:
    """Whether the middle of `inner` is in `outer`."""
    return outer[0] < (inner[0] + inner[2]) / 2 < outer[2] and outer[1] < (inner[1] + inner[3]) / 2 < outer[3]


def _box(segments: Iterable[int]) -> Box:
    x, y = ctypes.c_float(), ctypes.c_float()
    across, up = [], []
    for segment in segments:
        function("FPDFPathSegment_GetPoint")(segment, ctypes.addressof(x), ctypes.addressof(y))
        across.append(x.value)
        up.append(y.value)
    return min(across), min(up), max(across), max(up)
