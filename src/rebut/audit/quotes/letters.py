"""Reduces text to its letters and digits, and records the offset of each in the text."""

import re
import string
import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count, repeat

SOFT_HYPHEN = "\xad"
SKIPPED = "\0"  # stands for a character that is not there for the reader, as a struck one
THIN_SPACE = "\u202f"
_MARKS = {
    **dict.fromkeys("‐‑‒–﹣", "-"),
    **dict.fromkeys("‘’‛ʼ′´", "'"),
    **dict.fromkeys("\xa0\u2007\u2009\u202f", THIN_SPACE),
    **dict.fromkeys("\x02\ufffe\u200c\u200d\u2060\ufeffـ", SOFT_HYPHEN),  # all may stand inside a word
    "٫": ".",
    "٬": ",",
    "٪": "%",
    "\r": " ",
    "―": "—",
    "⁻": "−",
    "⁄": "/",
}
_BOX = re.compile(r"\[(?<!\S\[)([ xX])\](?= [^\W\d])")
_UNSPACED = re.compile("[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\ud7af]")
# Most text is mostly ASCII, which is converted as bytes, many times faster than letter by letter.
_MAY_NOT_BE_PLAIN = re.compile("[\x02\r\x80-\U0010ffff]+")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_LONG_ASCII = re.compile("([\0-\x7f]{32,})")
_LOWER = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_IS_LETTER = bytes(code not in _NO_LETTERS for code in range(256))


class _Translation(dict[int, str]):
    """A table for `str.translate`, filled as characters are met."""

    def __init__(self, convert: Callable[[str], str]) -> None:
        self._convert = convert

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self._convert(chr(code)))


def _plain(char: str) -> str:
    if char in _MARKS:
        return _MARKS[char]
    if char.isdecimal():
        return str(int(char))
    if "\uff01" <= char <= "\uff5e" or "\uffe0" <= char <= "\uffe6":  # full-width forms
        return unicodedata.normalize("NFKC", char)[0]
    return char


def _fold(char: str) -> str:
    char = _plain(char)
    if unicodedata.category(char)[0] not in "LNM" or "\ufe00" <= char <= "\ufe0f":
        return ""
    # A dot above is dropped so that the Turkish İ meets i.
    parts = unicodedata.normalize("NFKD", char).casefold().replace("\u0307", "")
    return "".join(part for part in parts if unicodedata.category(part)[0] in "LNM")


_PLAIN, _FOLDED = _Translation(_plain), _Translation(_fold)


def plain(text: str) -> str:
    """The same length, with one form of each digit, hyphen, apostrophe and check box."""
    text = _MAY_NOT_BE_PLAIN.sub(lambda run: run[0].translate(_PLAIN), text)
    return _BOX.sub(lambda box: " ☐ " if box[1] == " " else " ☒ ", text) if "] " in text else text


def key_of(text: str) -> str:
    """Its letters and digits, in lower case."""
    kept = text.encode(errors="ignore").translate(_LOWER, _NO_LETTERS)
    if not kept.isascii():
        kept = _NOT_ASCII.sub(lambda run: run[0].decode().translate(_FOLDED).encode(), kept)
    return kept.decode()


def is_unspaced(char: str) -> bool:
    """Whether its script may set words, or their endings, with no space between."""
    return bool(_UNSPACED.match(char))


class Letters:
    """`text` must be `plain`. Letter `n` of `key` came from `text[places[n]]`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.key = key_of(text)

    @cached_property
    def places(self) -> "array[int]":
        places, start = array("I"), 0
        for piece in _LONG_ASCII.split(self.text):
            if piece.isascii():
                places.extend(compress(count(start), piece.encode().translate(_IS_LETTER)))
            else:  # one character may give several letters, as a ligature does
                widths = map(len, map(_FOLDED.__getitem__, map(ord, piece)))
                places.extend(chain.from_iterable(map(repeat, count(start), widths)))
            start += len(piece)
        return places

    def blanked(self, ranges: Iterable[tuple[int, int]], blank: str = " ") -> "Letters":
        """With spaces in those ranges of the text. Slicing this index is far quicker than making another."""
        other, texts, keys, done = Letters(""), [], [], 0
        for start, end in (*sorted(ranges), (len(self.text), len(self.text))):
            start = max(start, done)
            if end >= start:
                kept = slice(bisect_left(self.places, done), bisect_left(self.places, start))
                texts += [self.text[done:start], blank * (end - start)]
                keys.append(self.key[kept])
                other.places.extend(self.places[kept])
                done = end
        other.text, other.key = "".join(texts), "".join(keys)
        return other

    def find(self, key: str, start: int = 0, end: int | None = None) -> Iterator["Stretch"]:
        while key and (start := self.key.find(key, start, end)) >= 0:
            yield Stretch(self, start, len(key))
            start += 1

    def whole(self) -> "Stretch":
        return Stretch(self, 0, len(self.key))


@dataclass(frozen=True)
class Stretch:
    """`size` letters, from letter `first`. `start` and `end` are places in the text."""

    letters: Letters
    first: int
    size: int

    def place(self, letter: int) -> int:
        return self.letters.places[self.first + letter]

    @property
    def start(self) -> int:
        return self.place(0)

    @property
    def end(self) -> int:
        return self.place(self.size - 1) + 1

    @property
    def text(self) -> str:
        return self.letters.text[self.start : self.end]

    def part(self, first: int, last: int) -> "Stretch":
        return Stretch(self.letters, self.first + first, last - first)

    def before(self, reach: int) -> str:
        return self.letters.text[max(0, self.start - reach) : self.start].replace(SKIPPED, "")

    def after(self, reach: int) -> str:
        return self.letters.text[self.end : self.end + reach].replace(SKIPPED, "")

    def gap(self, letter: int) -> str:
        """The spaces and marks ahead of that letter; at `size`, those after the last."""
        places, at = self.letters.places, self.first + letter
        start, end = places[at - 1] + 1 if at else 0, places[at] if at < len(places) else None
        return self.letters.text[start:end].replace(SKIPPED, "")

    def lines(self) -> str:
        """The lines that it touches, within reason."""
        return self.before(200).rpartition("\n")[2] + self.text + self.after(200).partition("\n")[0]
