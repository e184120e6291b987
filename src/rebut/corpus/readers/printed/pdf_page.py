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
from rebut.corpus.readers.printed.pdf_text import Letters
from rebut.corpus.readers.reading import Settings

# Shares of a page.
_LOGO = 0.05
_SCAN = 0.5
# Counts of characters.
_BACKGROUND = 400  # a picture with more text on it is only a background
STAMP = 120
_PAGE_NUMBER = 40
_OUTLINES = 100  # so many shapes and no text: the letters were turned into shapes
# Points.
_FIELD_HEIGHT = 11
_LETTER = 6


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
    if layered or letters.bearing.slope:
        letters.straighten(drawing.grey_rows)
    phrases, asides = letters.phrases()
    placed = letters.bearing.placed
    fields = [_field(text, placed(box), phrases) for box, text in notes.fields]
    phrases = [*(_unblanked(phrases) if fields else phrases), *fields]
    for box, is_ticked in drawing.check_boxes():
        sign = _field("☒" if is_ticked else "☐", placed(box))
        if _has_label(sign, phrases):
            phrases.append(sign)
    edges = ([box[at] for box, _ in drawing.rules] for at in range(4))
    rules = list(zip(*letters.bearing.upright(*edges), strict=True))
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
    elif not layered:
        tops = {placed(box)[:2] for box in pictures if drawing.share(box) >= _LOGO}
        small = {placed(box) for box in pictures[:100] if _may_be_words(box, letters, drawing)}
        sheet.unread += ["a picture"] * bool(tops) + ["a small picture"] * bool(small)
        phrases += [Phrase(placeholder("a picture"), left, top, left + 1, top + 1) for left, top in tops]
        inline = [box for box in small if _is_in_a_line(box, phrases)]
        phrases += [_field(placeholder("a small picture"), box, phrases) for box in inline]
        asides += [placeholder("a small picture")] * (len(small) > len(inline))
    sheet.page.asides += [*asides, *notes.comments, *map(placeholder, dict.fromkeys(notes.unread))]
    return sheet


def _may_be_words(picture: Box, letters: Letters, drawing: Drawing) -> bool:
    """Of a small one, that it is no rule, bullet, letterhead or shading behind text."""
    left, bottom, right, top = picture
    is_sized = top - bottom > _LETTER and right - left > 2 * _LETTER and drawing.share(picture) < _LOGO
    return is_sized and holds(_middle(drawing.box), picture) and not letters.near(*picture)


def _is_in_a_line(box: Box, phrases: list[Phrase]) -> bool:
    """One that is taller, or comes first, would pass for a column of the table beside it."""
    left, top, _, bottom = box
    return bottom - top <= 2 * _FIELD_HEIGHT and any(
        one.left < left and top < one.middle < bottom for one in phrases
    )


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


def _field(text: str, box: Box, labels: Sequence[Phrase] = ()) -> Phrase:
    """Level with the text beside it, which in a tall box is its label's last line. Or else on its first line."""
    left, top, right, bottom = box
    if bottom - top > 2 * _FIELD_HEIGHT:
        beside = [one for one in labels if one.right <= left and top <= one.top < one.bottom <= bottom]
        label = max(beside, key=lambda one: one.top, default=None)
    else:
        beside = [one for one in labels if abs(one.middle - (top + bottom) / 2) < _FIELD_HEIGHT / 3]
        label = max(beside, key=lambda one: len(one.text), default=None)
    top += max(min(bottom - top, 2 * _FIELD_HEIGHT) - _FIELD_HEIGHT, 0) / 2
    top, bottom = (label.top, label.bottom) if label else (top, top + _FIELD_HEIGHT)
    right = min(right, left + (len(text) + 1) * _FIELD_HEIGHT / 2)
    return Phrase(" ".join(text.split()), left, top, right, bottom, is_spaced=True)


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
