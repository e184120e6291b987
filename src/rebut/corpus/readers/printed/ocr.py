"""Recognises the text in a picture of a page, on this machine."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from rebut.corpus.readers.printed.bearing import slope_of
from rebut.corpus.readers.printed.lines import Phrase

if TYPE_CHECKING:
    from PIL.Image import Image

LONGEST_SIDE = 2000  # in pixels; the engine shrinks a larger picture
_SURE = 0.85  # a page that is the right way up scores more
_LEGIBLE = 0.5
_watcher: ContextVar[Callable[[], object] | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(on_page: Callable[[], object]) -> Iterator[None]:
    """Meanwhile, `on_page` is called after each page that this thread recognises."""
    token = _watcher.set(on_page)
    try:
        yield
    finally:
        _watcher.reset(token)


def recognise(image: "Image") -> list[Phrase]:
    """Marked as recognised, and placed as on the page set upright and straight."""
    best: tuple[float, list[Any], int] = (-1, [], 0)
    darkest, lightest = image.convert("L").getextrema()
    for turn in (0, 180, 90, 270) if darkest != lightest else ():
        result = _engine()(image.convert("RGB").rotate(turn, expand=True))
        found = (
            list(zip(result.boxes.tolist(), result.txts, result.scores, strict=True)) if result.txts else []
        )
        best = max(best, (_score(found), found, turn), key=lambda tried: tried[0])
        if not best[1] or best[0] > _SURE:
            break
    if on_page := _watcher.get():
        on_page()
    legible = [(box, text.strip()) for box, text, score in best[1] if score > _LEGIBLE and text.strip()]
    slope = slope_of(_grey_rows(image.rotate(best[2], expand=True))) if legible else 0
    return [_placed(text, box, slope).marked("recognised") for box, text in legible]


def _score(found: list[Any]) -> float:
    """The engine reads a line that runs downwards too, but the lines would be in no order."""
    scores = [
        score * (math.dist(box[0], box[1]) > math.dist(box[1], box[2]) or len(text) < 3)
        for box, text, score in found
    ]
    return fmean(scores, [len(text) + 1 for _, text, _ in found]) if found else 0


def _grey_rows(image: "Image") -> list[bytes]:
    pixels = image.convert("L").tobytes()
    return [pixels[at : at + image.width] for at in range(0, len(pixels), image.width)]


def _placed(text: str, box: list[list[float]], slope: float) -> Phrase:
    cos, sin = math.cos(slope), math.sin(slope)
    across = [x * cos + y * sin for x, y in box]
    middle = fmean(y * cos - x * sin for x, y in box)
    height = math.dist(box[1], box[2])
    margin = min(height * 0.15, (max(across) - min(across)) / 4)  # the engine pads its boxes
    top, bottom = middle - height * 0.4, middle + height * 0.4
    return Phrase(text, min(across) + margin, top, max(across) - margin, bottom, is_spaced=True)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or else onnxruntime reports its use to its maker
    import onnxruntime
    import rapidocr

    onnxruntime.disable_telemetry_events()
    # A model that is named by its path is never downloaded.
    models = Path(rapidocr.__file__).with_name("models")
    paths = {
        f"{step}.model_path": str(max(models.glob(f"*_{step.lower()}_*.onnx"))) for step in ("Det", "Rec")
    }
    # Turning single lines over would make 6 of 9, so whole pages are turned.
    options = {"Global.use_cls": False, "Global.text_score": 0.0, "Global.log_level": "critical"}
    return rapidocr.RapidOCR(params=paths | options)
