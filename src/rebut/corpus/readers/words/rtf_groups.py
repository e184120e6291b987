"""Parses Rich Text Format into its groups, and reads its tables of fonts and colours."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from striprtf.striprtf import charset_map

from rebut.corpus.readers import limits

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|[^\\{}])++)|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'(..)|[\r\n\0]+")
_DEEPEST = 200
_PAGES = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_MAC = 10_000  # the code page that Word for Mac names
_CHARSETS: dict[int | None, str] = dict([*charset_map.items(), (1, ""), (2, "latin-1")])


class Word(NamedTuple):
    name: str
    number: int | None = None


class Group(list["Group | Word | bytes"]):
    """Its bytes are text, in the code page of the font at that point."""

    @property
    def name(self) -> str:
        return next((part.name for part in self[:2] if isinstance(part, Word) and part.name != "*"), "")

    @property
    def text(self) -> bytes:
        return b"".join(part for part in self if isinstance(part, bytes))

    @property
    def numbers(self) -> dict[str, int]:
        return {
            part.name: 1 if part.number is None else part.number for part in self if isinstance(part, Word)
        }

    def mentions(self, name: str) -> bool:
        """Whether this word stands in it, at any depth."""
        return name in self.numbers or any(part.mentions(name) for part in self if isinstance(part, Group))

    def find(self, *names: str) -> Iterator["Group"]:
        """The outermost groups so named."""
        for part in self:
            if isinstance(part, Group):
                yield from [part] if part.name in names else part.find(*names)


def parse(data: bytes) -> Group:
    opened = [Group()]
    words: dict[bytes, Word] = {}  # most come again and again
    at = count = 0
    while match := _TOKEN.match(data, at):
        at, count = match.end(), count + 1
        if count > limits.MAX_TREE_TAGS:
            limits.check(count, limits.MAX_TREE_TAGS, "control words")
        name, number, text, sign, brace = match.groups()
        if name == b"bin":
            size = max(int(number or 0), 0)
            opened[-1].append(data[at : at + size].hex().encode())
            at += size
        elif name or sign:
            if match[0] not in words:
                words[match[0]] = Word((name or sign).decode("latin-1"), int(number) if number else None)
            # The second byte of a Japanese character may be one that has to be escaped.
            opened[-1].append(sign if sign and sign in b"\\{}" else words[match[0]])
        elif text:
            opened[-1].append(_ESCAPE.sub(lambda m: bytes([int(m[1], 16)]) if m[1] else b"", text))
        elif brace == b"{":
            limits.check(len(opened), _DEEPEST, "nested groups")
            opened.append(Group())
            opened[-2].append(opened[-1])
        elif len(opened) == 2:
            return opened[1]
        else:
            opened.pop()
    raise ValueError("cut short")


def code_page(document: Group) -> str:
    words = document.numbers
    if number := words.get("ansicpg"):
        return _PAGES["mac"] if number == _MAC else _known(f"cp{number}")
    return next((page for word, page in _PAGES.items() if word in words), "cp1252")


def _known(page: str) -> str:
    """Of a code page that Python lacks, the plain letters are read, and the rest are named as unknown."""
    try:
        return codecs.lookup(page).name
    except LookupError:
        return "ascii"


def fonts(document: Group) -> dict[int | None, tuple[str, str]]:
    """Each font's name, and its code page if it has one of its own."""
    found: dict[int | None, tuple[str, str]] = {}
    number, page = None, ""
    for table in document.find("fonttbl"):
        for part in (part for entry in table for part in (entry if isinstance(entry, Group) else [entry])):
            if isinstance(part, Word) and part.name == "f":
                number, page = part.number, ""
            elif isinstance(part, Word) and part.name == "fcharset":
                page = _CHARSETS.get(part.number, "")
                page = page and _known(page)
            elif isinstance(part, bytes) and (name := part.strip(b"; ")):
                found[number] = name.decode("latin-1"), page
    return found


def colours(document: Group) -> dict[int | None, str]:
    found: list[str] = []
    colour = ""
    for part in next(document.find("colortbl"), Group()):
        if isinstance(part, Word) and part.name in ("red", "green", "blue"):
            colour += f"{part.number or 0:02X}"
        elif isinstance(part, bytes):
            for _ in range(min(part.count(b";"), 9)):
                found.append(colour)
                colour = ""
    return dict(enumerate(found))


def shape_facts(shape: Group) -> dict[str, Group]:
    """Its own properties by their names, without those of the shapes in it."""
    own = next(shape.find("shpinst", "picprop"), Group())
    pairs = (part for part in own if isinstance(part, Group) and part.name == "sp")
    return {
        name.text.strip().decode("latin-1"): value
        for pair in pairs
        for name, value in zip(pair.find("sn"), pair.find("sv"), strict=False)
    }
