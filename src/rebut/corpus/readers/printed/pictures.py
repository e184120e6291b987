"""Reads a picture of a page, or a TIFF of many."""

import io

from rebut.corpus.readers import limits
from rebut.corpus.readers.omissions import ranges
from rebut.corpus.readers.printed import ocr
from rebut.corpus.readers.printed.layout import passages_of
from rebut.corpus.readers.printed.lines import Page
from rebut.corpus.readers.reading import Reading, Settings
from rebut.system.extras import missing_extra
from rebut.system.text import Unreadable

_SMALLEST = 400  # pixels along the longer side: less is an icon or a logo
_MOST_PIXELS = 80_000_000


def embedded(data: bytes, settings: Settings) -> Reading:
    """A picture in a document, where a bad one costs only itself."""
    try:
        return read(data, settings) if data else Reading(())
    except MemoryError:
        raise
    except Exception:  # a metafile, or damage, which Pillow reports in many ways
        return Reading(())


def read(data: bytes, settings: Settings) -> Reading:
    if missing_extra("ocr", "Reading pictures"):
        return Reading((), scans=1)  # Pillow, which counts the pages, comes with the extra
    from PIL import Image, ImageOps

    with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "TIFF", "BMP", "WEBP")) as file:
        if max(file.size) < _SMALLEST:
            raise Unreadable("a picture too small to be a page")
        # The frames of other formats are an animation, or a photograph's previews.
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        limits.check(count, limits.MAX_PAGES, "pages")
        if not settings.ocr:
            return Reading((), scans=count)
        pages = []
        for index in range(count):
            file.seek(index)
            limits.check(file.width * file.height, _MOST_PIXELS, "pixels", "Scan it at 300 dpi.")
            frame = ImageOps.exif_transpose(file)
            if frame.mode.startswith("I;16"):
                frame = frame.convert("I").point(lambda level: level / 256)
            across, down = frame.info.get("dpi", (0, 0))
            if across and down and 1.5 < across / down < 3:  # a fax has half as many lines
                frame = frame.resize((frame.width, round(frame.height * across / down)))
            frame = frame.convert("RGBA")
            frame.thumbnail((ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
            pages.append(
                Page(ocr.recognise(Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame)))
            )
    blank = [number for number, page in enumerate(pages, 1) if not page.phrases]
    gaps = (f"a picture in which OCR found no text on {ranges('page', blank)}",) if blank else ()
    return Reading(passages_of(pages), gaps)
