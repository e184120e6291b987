"""Reads one page of a PDF as its viewer shows it."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

import pypdfium2 as pdfium

from rebut.corpus.readers.omissions import placeholder
from rebut.corpus.readers.printed import ocr, pdf_standing
from rebut.corpus.readers.printed.lines import Page, Phrase, Rule, lines_of, text_of
from rebut.corpus.readers.printed.pdf_drawing import Drawing
from rebut.corpus.readers.printed.pdf_notes import notes_of
from rebut.corpus.readers.printed.pdf_paths import Box, holds
from rebut.corpus.readers.printed.pdf_text import Letters, upright
from rebut.corpus.readers.reading import Settings

# Shares of a page.
_LOGO = 0.05
_SCAN = 0.5
# Counts of characters.
_BACKGROUND = 400  # a picture with more text on it is only a background
STAMP = 120
_PAGE_NUMBER = 40
_OUTLINES = 100  # so many shapes and no text: the letters were turned into shapes
_FIELD_HEIGHT = 11


@dataclass
class Sheet:
    page: Page = field(default_factory=Page)
    unread: list[str] = field(default_factory=list)  # such as "a picture"
    files: list[tuple[str, bytes]] = field(default_factory=list)
    has_hidden: bool = False
    is_scan: bool = False  # and was not recognised


def read_page(page: pdfium.PdfPage, settings: Settings, *, may_have_layers: bool) -> Sheet:
    drawing = Drawing(page, may_have_layers=may_have_layers)
    notes = notes_of(page, include_hidden=settings.include_hidden)
    letters = Letters(page, drawing.marked_in_forms())
    unseen, garbled = set(pdf_standing.unseen(letters, drawing)), pdf_standing.garbled(letters)
    size = sum(end - start for start, end in letters.words)
    pictures = [
        box
        for box, _ in drawing.pictures
        if drawing.share(box) < _LOGO or len(set(letters.inside(box)) - unseen) < _BACKGROUND
    ]
    cover = sum(map(drawing.share, pictures))
    # Scanners put what they recognise on the picture, unseen.
    large = pictures if cover >= _SCAN else [box for box in pictures if drawing.share(box) > 3 * _LOGO]
    layered = {at for at in unseen if any(holds(box, letters.box(at)) for box in large[:100])}
    is_stamped = cover >= _SCAN and len(set(letters.inside(_middle(drawing.box))) - unseen) < STAMP
    is_bare = size - len(unseen) < _PAGE_NUMBER and (cover > _LOGO or len(drawing.shapes) > _OUTLINES)
    is_scan = ((is_stamped or is_bare) and not layered) or len(garbled) > max(size / 2, _PAGE_NUMBER)

    struck = [at for box in notes.struck for at in letters.inside(box) if holds(box, letters.box(at))]
    letters.marks |= dict.fromkeys([*struck, *pdf_standing.crossed(letters, drawing)], "struck")
    letters.marks |= dict.fromkeys(layered, "recognised")
    hidden = set() if settings.include_hidden else unseen - layered
    letters.marks |= dict.fromkeys([*hidden, *(garbled if is_scan else ())], None)
    letters.forget(garbled)
    phrases, asides = letters.phrases()
    turn = letters.turn
    fields = [_field(text, _placed(box, turn), phrases) for box, text in notes.fields]
    phrases = [*(_unblanked(phrases) if fields else phrases), *fields]
    for box, is_ticked in drawing.check_boxes():
        sign = _field("☒" if is_ticked else "☐", _placed(box, turn))
        if _has_label(sign, phrases):
            phrases.append(sign)
    edges = ([box[at] for box, _ in drawing.rules] for at in range(4))
    rules = list(zip(*upright(turn, *edges), strict=True))
    sheet = Sheet(
        Page(
            phrases,
            [
                Rule((top + low) / 2, left, right)
                for left, top, right, low in rules
                if right - left > low - top
            ],
            [((left + right) / 2, top, low) for left, top, right, low in rules if low - top > 5],
        ),
        notes.unread + ["signs in an unknown encoding"] * letters.has_unknown,
        notes.files,
        notes.has_hidden or any(letters.text[at].isalnum() for at in hidden),
    )
    if is_scan and settings.ocr:
        _recognise(page, sheet)
    elif is_scan:
        sheet.is_scan = True
    elif not layered and (shown := [box for box in pictures if drawing.share(box) >= _LOGO]):
        sheet.unread.append("a picture")
        tops = {_placed(box, turn)[:2] for box in shown}
        phrases += [Phrase(placeholder("a picture"), left, top, left + 1, top + 1) for left, top in tops]
    sheet.page.asides += [*asides, *notes.comments, *map(placeholder, dict.fromkeys(notes.unread))]
    return sheet


def _recognise(page: pdfium.PdfPage, sheet: Sheet) -> None:
    """The page's true text, such as a stamp, is kept as it is and not read twice."""
    typed = [text_of(line) for line in lines_of(sheet.page.phrases)]
    with closing(page.render(ocr.LONGEST_SIDE / max(*page.get_size(), 1), draw_annots=False)) as bitmap:
        found = ocr.recognise(bitmap.to_pil())
    known = {"".join(text.split()) for text in (*typed, *(phrase.text for phrase in sheet.page.phrases))}
    found = [phrase for phrase in found if "".join(phrase.text.split()) not in known]
    if not found:
        sheet.unread.append("a picture in which OCR found no text")
    if found or len("".join(typed)) > STAMP:
        sheet.page = Page(found, asides=typed + [placeholder("a picture")] * (not found))
    else:
        sheet.page = Page()  # a stamp alone would pass for the page


def _middle(box: Box) -> Box:
    """Without the margins above and below, where most stamps are."""
    left, bottom, right, top = box
    return left, bottom + (top - bottom) / 8, right, top - (top - bottom) / 8


def _placed(box: Box, turn: int) -> Box:
    (left,), (top,), (right,), (bottom,) = upright(turn, *([edge] for edge in box))
    return left, top, right, bottom


def _field(text: str, box: Box, labels: Sequence[Phrase] = ()) -> Phrase:
    """On the first line of its box, or, in a tall box, level with the last line of the label beside it."""
    left, top, right, bottom = box
    is_tall = bottom - top > 2 * _FIELD_HEIGHT
    beside = [
        one.top for one in labels if is_tall and one.right <= left and top <= one.top < one.bottom <= bottom
    ]
    top = max(beside, default=top + max(min(bottom - top, 2 * _FIELD_HEIGHT) - _FIELD_HEIGHT, 0) / 2)
    right = min(right, left + (len(text) + 1) * _FIELD_HEIGHT / 2)
    return Phrase(" ".join(text.split()), left, top, right, top + _FIELD_HEIGHT, is_spaced=True)


def _unblanked(phrases: list[Phrase]) -> list[Phrase]:
    """Without the lines of underscores that fields are written on."""
    return [phrase for phrase in phrases if phrase.text.strip("_ ")]


def _has_label(sign: Phrase, phrases: list[Phrase]) -> bool:
    """And no text or field in it already."""
    level = [phrase for phrase in phrases if phrase.top < sign.middle < phrase.bottom]
    is_empty = not any(phrase.left < sign.centre < phrase.right for phrase in level)
    return is_empty and any(
        0 < phrase.left - sign.centre < 25 or 0 < sign.centre - phrase.right < 25 for phrase in level
    )
