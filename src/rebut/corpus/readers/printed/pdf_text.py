"""A PDF page's words: where each stands, and the phrases that they form."""

import ctypes
import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress, count
from operator import ne

import pypdfium2 as pdfium

from rebut.corpus.readers import symbols
from rebut.corpus.readers.omissions import placeholder
from rebut.corpus.readers.printed.bearing import Bearing, bearing_of
from rebut.corpus.readers.printed.lines import SPACE, TIGHT, WIDE, Phrase
from rebut.corpus.readers.printed.pdf_calls import address, each, function, records
from rebut.corpus.readers.printed.pdf_paths import Box, matrix_of
from rebut.corpus.readers.standing import Standing

HYPHEN = "\ufffe"  # pdfium's mark for a hyphen and the line break after it
_WORD = re.compile(rf"[^\s{HYPHEN}]+{HYPHEN}?|{HYPHEN}")
_SIGN = re.compile(r"[\uf020-\uf0ff\x7f-\xff]|(?<!\S)[^\s$](?!\S)")
_DOWNWARDS = re.compile("[\u2e80-\ud7ff\uff00-\uffef]{2}")
# Digits in threes may be the thousands of one number, set apart by a thin space.
_FIGURE_START = re.compile(r"(?<=\S[\w)%])(?!(?<=\d)\d{3}(?![\d,]))[\d($€£]")
_UNKNOWN = re.compile("[\ue000-\uf8ff\ufffd]+")


class Letters:
    """Most questions are asked of a word's ends. Its other letters are looked at only when those raise a doubt."""

    def __init__(self, page: pdfium.PdfPage, in_forms: Mapping[int, pdfium.PdfMatrix]) -> None:
        # It closes with the page. Were it dropped sooner, its address would point at freed memory.
        self._open_layer = layer = page.get_textpage()
        self.layer = address(layer.raw)
        size = max(layer.count_chars(), 0)
        text: str = layer.get_text_range()
        if len(text) != size:  # pdfium left some out, so the places would not match
            codes = each("FPDFText_GetUnicode", self.layer, range(size))
            text = "".join(
                HYPHEN if code == 2 else chr(code) if code < 0x110000 else symbols.UNKNOWN for code in codes
            )
        self.text = text = _SIGN.sub(self._sign, text)
        edges = records("FPDFText_GetLooseCharBox", self.layer, range(size), 4)
        self.left, self.top, self.right, self.bottom = (edges[at::4].tolist() for at in range(4))
        self.words = [word.span() for word in _WORD.finditer(text)]
        self._level(self._place(in_forms) if in_forms else {})
        self.starts = [start for start, _ in self.words]
        self._middles = sorted(((self.top[at] + self.bottom[at]) / 2, n) for n, at in enumerate(self.starts))
        self.marks: dict[int, Standing | None] = {}  # by character; None leaves it out
        self.has_unknown = False
        matrices = records("FPDFText_GetMatrix", self.layer, self.starts, 6)
        ways = list(zip(matrices[::6], matrices[1::6], strict=True))
        bearings = list(map({way: bearing_of(*way) for way in set(ways)}.__getitem__, ways))
        self._turns = [turn for turn, _ in bearings]
        most = max(range(4), key=self._turns.count)
        slopes = sorted([slope for turn, slope in bearings if turn == most]) or [0]
        self.bearing = Bearing(most, slopes[len(slopes) // 2])  # of most of the text

    def _place(self, in_forms: Mapping[int, pdfium.PdfMatrix]) -> dict[int, float]:
        """pdfium leaves a form's matrix out for text that stands in for a ligature. Returns the new baselines."""
        anchors = {handle: matrix_of(handle, pdfium.PdfMatrix()).get()[4:] for handle in in_forms}
        baselines = {}
        for at, owner in enumerate(each("FPDFText_GetTextObject", self.layer, range(len(self.text)))):
            if owner in anchors and (origin := self._origin(at)) == anchors[owner]:
                box = in_forms[owner].on_rect(*self.box(at))
                self.left[at], self.bottom[at], self.right[at], self.top[at] = box
                baselines[at] = in_forms[owner].on_point(*origin)[1]
        return baselines

    def straighten(self, picture: Callable[[int], Sequence[bytes]]) -> None:
        """Over a page's width, a slope of one degree would give each figure to the next row."""
        starts = compress(self.starts, map(self.bearing.turn.__eq__, self._turns))
        self.bearing = self.bearing.straightened([self.box(at) for at in starts], picture)

    def _origin(self, at: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        function("FPDFText_GetCharOrigin")(self.layer, at, ctypes.addressof(x), ctypes.addressof(y))
        return x.value, y.value

    def _level(self, baselines: Mapping[int, float]) -> None:
        """A ligature's box may hug its ink. In a word, letters on one baseline get the height of the tallest."""
        tops, bottoms = self.top, self.bottom
        for start, end in self.words:
            if bottoms[start:end].count(bottoms[start]) == end - start:
                continue
            lines: dict[int, list[int]] = {}
            for at in range(start, end):
                baseline = round(baselines.get(at, self._origin(at)[1]), 2)  # without the noise of a matrix
                lines.setdefault(round(baseline * 2), []).append(at)
            for letters in lines.values():
                tallest = max(letters, key=lambda at: tops[at] - bottoms[at])
                for at in letters:
                    tops[at], bottoms[at] = tops[tallest], bottoms[tallest]

    def _sign(self, found: re.Match[str]) -> str:
        """pdfium itself knows Symbol and ZapfDingbats, unless the file says that their signs are private."""
        name = ctypes.create_string_buffer(128)
        function("FPDFText_GetFontInfo")(self.layer, found.start(), ctypes.addressof(name), 128, None)
        font = name.value.decode("latin-1")
        if found[0] < "\uf000" and "dings" not in font.lower():
            return found[0]
        return symbols.decoded(found[0], font)

    def box(self, at: int) -> Box:
        return self.left[at], self.bottom[at], self.right[at], self.top[at]

    def near(self, left: float, bottom: float, right: float, top: float) -> list[int]:
        """The words that begin between these heights, and reach between these sides."""
        level = self._middles[bisect_left(self._middles, (bottom,)) : bisect_left(self._middles, (top,))]
        words = self.words
        return [n for _, n in level if self.left[words[n][0]] < right and self.right[words[n][1] - 1] > left]

    def spelling(self, words: Iterable[int]) -> list[int]:
        """The characters of these words."""
        return [at for word in words for at in range(*self.words[word])]

    def inside(self, box: Box) -> list[int]:
        return self.spelling(self.near(*box))

    def forget(self, letters: Iterable[int]) -> None:
        text = list(self.text)
        for at in letters:
            text[at] = symbols.UNKNOWN
        self.text = "".join(text)

    def phrases(self) -> tuple[list[Phrase], list[str]]:
        """Those that run the page's way, placed as if it were upright, and the text of the others."""
        placed: list[Phrase] = []
        asides: list[str] = []
        for turn in Counter(self._turns):
            words = list(compress(self.words, map(turn.__eq__, self._turns)))
            if turn == self.bearing.turn:
                downwards = (
                    [word for word in words if self._runs_down(*word)] if _DOWNWARDS.search(self.text) else []
                )
                placed = list(self._joined(sorted({*words} - {*downwards}) if downwards else words))
                words = downwards
            asides += self._aside(words)
        return placed, asides

    def _runs_down(self, start: int, end: int) -> bool:
        is_eastern = _DOWNWARDS.match(self.text, start, end)
        return bool(is_eastern) and self.top[start + 1] < (self.top[start] + self.bottom[start]) / 2

    def _aside(self, words: list[tuple[int, int]]) -> list[str]:
        parts, last = [], 0
        for start, end in words:
            parts.append(" " if start - last == 1 else "\n")
            parts += [
                self._phrase(at, at + 1, 0, 0, 0, 0).written
                for at in range(start, end)
                if self.marks.get(at, True)
            ]
            last = end
        return "".join(parts).split("\n")

    def _joined(self, words: list[tuple[int, int]]) -> Iterator[Phrase]:
        """Words that follow closely, level and in one size, are one phrase."""
        lefts, tops, rights, bottoms = self.bearing.upright(self.left, self.bottom, self.right, self.top)
        text, marks = self.text, self.marks
        # Where a letter is not level with the one before it, or is marked otherwise.
        steps = compress(count(1), map(ne, bottoms, bottoms[1:]))
        cuts = {
            at
            for at in steps
            if text[at] > " " and text[at - 1] > " " and abs(bottoms[at] - bottoms[at - 1]) > 0.7
        }
        cuts.update(
            at + side
            for at in marks
            for side in (0, 1)
            if marks.get(at + side, "") != marks.get(at + side - 1, "")
        )
        borders = self._borders(lefts, tops, rights, bottoms)
        cuts |= borders
        first = last = -9
        left = top = right = bottom = size = 0.0
        for start, end in _cut(words, sorted(cuts)) if cuts else words:
            if marks and marks.get(start, True) is None:
                continue
            low, high = lefts[start], rights[end - 1]
            if high < rights[start]:  # it runs from right to left
                low, high = lefts[end - 1], rights[start]
            gap = low - right if low > left else left - high
            if (
                start - last < 2
                and -size < gap
                and abs(bottoms[start] - bottom) < size * SPACE
                and (
                    gap < size * TIGHT
                    or (gap < size * WIDE and (text[last - 1].isalpha() or text[start].isalpha()))
                    or (gap < size * 4 and self._is_space(gap, last, start, lefts, rights))
                )
                and start not in cuts
                and last not in cuts
            ):
                last = end
                left, right = (left, high) if low > left else (low, right)
                continue
            if first >= 0:
                yield replace(
                    self._phrase(first, last, left, top, right, bottom), opens_cell=first in borders
                )
            first, last, left, top, right, bottom = start, end, low, tops[start], high, bottoms[start]
            size = bottom - top
        if first >= 0:
            yield replace(self._phrase(first, last, left, top, right, bottom), opens_cell=first in borders)

    def _borders(
        self, lefts: list[float], tops: list[float], rights: list[float], bottoms: list[float]
    ) -> set[int]:
        """The letters that open a cell of a tight table: a sliver parts figures at one place on several lines."""
        slivers: dict[int, list[float]] = {}
        for at in (figure.start() for figure in _FIGURE_START.finditer(self.text)):
            gap = lefts[at] - rights[at - 1]
            is_sliver = gap > 0.5 and 0.07 < gap / (bottoms[at] - tops[at] or 1) < TIGHT
            if is_sliver and abs(lefts[at - 1] - rights[at - 2]) < gap / 4:  # else all letters are spaced
                slivers.setdefault(round(lefts[at] - gap / 2), []).append(bottoms[at])
        rows = {y for lines in slivers.values() if len(lines) > 1 for y in lines}
        found: dict[float, dict[int, int]] = {}  # on each line, the letter at each border
        for x in (x for x, lines in slivers.items() if rows.intersection(lines)):
            for at in (at for at in range(2, len(self.text)) if lefts[at] > x - 0.5 and self.text[at] > " "):
                is_spaced = self.text[at - 1] == " "
                edge, reach = rights[at - 1 - is_spaced], 4 * (bottoms[at] - tops[at])
                if (
                    self.text[at - 1] >= " "
                    and edge < min(x + 0.5, lefts[at] - 0.5)
                    and any(abs(bottoms[at] - y) < reach for y in slivers[x])
                    and (not is_spaced or function("FPDFText_IsGenerated")(self.layer, at - 1))
                ):
                    found.setdefault(bottoms[at], {})[x] = at
        # A line near the table is of it only if it parts wherever the table does.
        fewest = min((len(own) for y, own in found.items() if y in rows), default=0)
        return {at for own in found.values() if len(own) >= fewest for at in own.values()}

    def _is_space(self, gap: float, last: int, start: int, lefts: list[float], rights: list[float]) -> bool:
        """A justified line stretches the spaces that were typed, and a typewriter's are as wide as any letter."""
        left, right = self.right[last - 1] + 1, self.left[start] - 1
        if left < right and self.near(left, self.bottom[start], right, self.top[start]):
            return False  # a word that is drawn later stands in it
        if self.text[start].islower() and not function("FPDFText_IsGenerated")(self.layer, last):
            return True
        return all(abs(rights[at] - lefts[at] - gap) < gap * 0.03 for at in (last - 1, last, start))

    def _phrase(self, start: int, end: int, left: float, top: float, right: float, bottom: float) -> Phrase:
        text = self.text[start:end].replace("\n", " ").replace("\r", " ")  # some files type spaces so
        if not text.isascii():
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            text, unknown = _UNKNOWN.subn(_not_read, text)
            self.has_unknown |= bool(unknown)
        phrase = Phrase(text, left, top, right, bottom, start, is_spaced=self.text[start - 1 : start] == " ")
        standing = self.marks.get(start)
        return phrase.marked(standing) if standing else phrase


def _not_read(found: re.Match[str]) -> str:
    return (
        placeholder("text in an unknown encoding") if len(found[0]) > 12 else symbols.UNKNOWN * len(found[0])
    )


def _cut(words: list[tuple[int, int]], cuts: list[int]) -> Iterator[tuple[int, int]]:
    rest = chain(cuts, [math.inf])
    cut = next(rest)
    for start, end in words:
        while cut < end:
            if cut > start:
                yield start, int(cut)
                start = int(cut)
            cut = next(rest)
        yield start, end
