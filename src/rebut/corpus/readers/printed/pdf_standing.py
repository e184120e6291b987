"""Which characters of a PDF's page are hidden, struck out or in no known encoding."""

from collections.abc import Iterator
from itertools import compress, count
from operator import sub

from pypdfium2 import raw

from rebut.corpus.readers.printed.pdf_calls import each, function
from rebut.corpus.readers.printed.pdf_drawing import Colour, Drawing, colours, is_filled
from rebut.corpus.readers.printed.pdf_paths import holds
from rebut.corpus.readers.printed.pdf_text import HYPHEN, Letters

_UNDRAWN = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_LIGHT = 600  # red, green and blue together
_NO_COLOUR: Colour = ()
_SMALLEST = 1.2  # points
_OVERHANG = 0.4  # of a letter's height: more than a space


def unseen(letters: Letters, drawing: Drawing) -> list[int]:
    """The characters that a reader of the page cannot see."""
    firsts = each("FPDFText_GetTextObject", letters.layer, letters.starts)  # what draws each word's start
    cut = _cut_off(letters, drawing, firsts)
    chars = letters.spelling(_doubtful(letters, drawing, firsts) - cut)
    owners = each("FPDFText_GetTextObject", letters.layer, chars)
    mode = function("FPDFTextObj_GetTextRenderMode")
    drawn = {
        at: owner
        for at, owner in zip(chars, owners, strict=True)
        if mode(owner) not in _UNDRAWN and holds(drawing.box, letters.box(at)) and not _is_tiny(letters, at)
    }
    # A sign with no width, such as an accent, is taken to show.
    tried = [at for at in drawn if letters.right[at] > letters.left[at] and letters.text[at] != HYPHEN]
    shows = drawing.showing(set(drawn.values()), [letters.box(at) for at in tried]) if tried else ()
    blank = {at for at, is_shown in zip(tried, shows, strict=True) if not is_shown}
    blank -= _stencilled(letters, drawing, {at: drawn[at] for at in blank})
    return [*letters.spelling(cut), *(at for at in chars if at not in drawn or at in blank)]


def _stencilled(letters: Letters, drawing: Drawing, owners: dict[int, int]) -> set[int]:
    """A browser paints a gradient through a stencil of the letters, and lays clear text over it."""
    handles = list(set(owners.values()))
    clear = {handle for handle, ink in zip(handles, colours(handles), strict=True) if not ink[3]}
    scans = [box for box, _ in drawing.pictures[:100]]  # on which clear text is what was recognised
    chars = [
        at for at in owners if owners[at] in clear and not any(holds(box, letters.box(at)) for box in scans)
    ]
    if not chars:
        return set()
    shown = set(compress(chars, drawing.repeating(list(clear), [letters.box(at) for at in chars])))
    words = (range(*word) for word in letters.words)
    return {at for word in words if len(shown.intersection(word)) > len(word) / 2 for at in word}


def _cut_off(letters: Letters, drawing: Drawing, firsts: list[int]) -> set[int]:
    """The words that are clipped away. One that partly shows is read whole: half a figure would be another."""
    windows = drawing.windows(list({*firsts} - {None}))
    return {
        n
        for n in compress(count(), map(windows.__contains__, firsts))
        if not any(holds(windows[firsts[n]], letters.box(at)) for at in range(*letters.words[n]))
    }


def _is_tiny(letters: Letters, at: int) -> bool:
    return 0 < max(letters.top[at] - letters.bottom[at], letters.right[at] - letters.left[at]) < _SMALLEST


def _doubtful(letters: Letters, drawing: Drawing, firsts: list[int]) -> set[int]:
    """The words that are pale, undrawn, off the page, in a layer, on their own colour or under something."""
    lasts = each("FPDFText_GetTextObject", letters.layer, [end - 1 for _, end in letters.words])
    owners = list({*firsts, *lasts} - {None})
    inks = dict(zip(owners, colours(owners), strict=True))
    pale = {ink for ink in set(inks.values()) if sum(ink[:3]) > _LIGHT or ink[3] < 40}
    modes = map(function("FPDFTextObj_GetTextRenderMode"), owners)
    odd = {*compress(owners, map(_UNDRAWN.__contains__, modes)), *drawing.layered(owners)}
    odd.update(compress(owners, map(pale.__contains__, inks.values())))
    found = {n for ends in (firsts, lasts) for n in compress(count(), map(odd.__contains__, ends))}
    left, bottom, right, top = drawing.box
    found.update(
        n
        for n, at in enumerate(letters.starts)
        if not (
            left <= letters.left[at] < right
            and bottom <= letters.bottom[at] < letters.top[at] - _SMALLEST < top
        )
    )
    return found | _covered(letters, drawing, firsts, inks)


def _covered(letters: Letters, drawing: Drawing, firsts: list[int], inks: dict[int, Colour]) -> set[int]:
    """The words under a shape or a picture, or on a fill like their ink."""
    found: set[int] = set()
    used, covers = set(inks.values()), [*drawing.shapes, *drawing.pictures]
    order = drawing.order if covers else {}
    fills = [*colours([shape.handle for shape in drawing.shapes]), *[_NO_COLOUR] * len(drawing.pictures)]
    hiding: dict[Colour, set[Colour]] = {_NO_COLOUR: set()}  # the inks that are lost on each fill
    for (box, handle), fill in zip(covers, fills, strict=True):
        alike = hiding.get(fill)
        if alike is None:
            alike = hiding[fill] = {ink for ink in used if max(map(abs, map(sub, ink[:3], fill))) < 40}
        under = [
            n
            for n in letters.near(*box)
            if order.get(firsts[n], 0) < order[handle] or inks.get(firsts[n]) in alike
        ]
        found.update(under if under and is_filled(handle) else ())
    return found


def crossed(letters: Letters, drawing: Drawing) -> Iterator[int]:
    """The characters that a rule runs through. A rule that runs on far past them is a chart's or a table's."""
    for (left, bottom, right, top), handle in drawing.rules:
        y = (bottom + top) / 2
        if right - left > top - bottom and (words := letters.near(left, y - 3, right, y + 4)):
            chars = [
                at
                for at in letters.spelling(words)
                if left < (letters.left[at] + letters.right[at]) / 2 < right
                and 0.3 < (y - letters.bottom[at]) / (letters.top[at] - letters.bottom[at] or 1) < 0.65
            ]
            if sum(letters.right[at] - letters.left[at] for at in chars) <= (right - left) * 0.55:
                continue
            # So is one that lies behind them and sticks out.
            lefts, bottoms, rights, tops = zip(*map(letters.box, chars), strict=True)
            sticks_out = max(min(lefts) - left, right - max(rights)) > (tops[0] - bottoms[0]) * _OVERHANG
            owner = function("FPDFText_GetTextObject")(letters.layer, chars[0])
            if not (sticks_out and drawing.order[handle] < drawing.order.get(owner, 0)):
                yield from chars


def garbled(letters: Letters) -> list[int]:
    """A font that names no letters gives its own codes. Often those are the letters anyway."""
    faults = each("FPDFText_HasUnicodeMapError", letters.layer, letters.starts)
    chars = letters.spelling(compress(count(), faults))
    chars = [at for at in chars if letters.text[at] < "\u2000"]  # the others are signs that were decoded
    plain = sum(letters.text[at] in "abcdefghijklmnopqrstuvwxyz0123456789" for at in chars)
    return chars if plain < len(chars) * 0.6 else []
