"""Opens the ZIP of XML parts that an Office or OpenDocument file is."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from rebut.corpus.readers import limits
from rebut.corpus.readers.reading import encrypted

Element = Any  # lxml has no type information
YES = ("1", "true")
_PER_INCH = {"in": 1, "pt": 72, "cm": 2.54, "mm": 25.4, "px": 96}
_FOLDERS = {"word/": ".docx", "ppt/": ".pptx", "xl/": ".xlsx"}
_UNREAD = ("/media/", "/embeddings/", "/fonts/", "/Pictures/")
_MANIFEST = "META-INF/manifest.xml"
_CHUNK = 1 << 16
_TAGS = "XML tags and attributes"


class Link(NamedTuple):
    kind: str  # the last word of the relation's type
    part: str


class Package:
    def __init__(self, data: bytes, most_tags: int) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._most_tags = most_tags
        self._tags = self._size = 0  # so far; a part counts each time that it is read
        self.links = cache(self._find_links)
        parts = self._zip.infolist()
        self._names = {part.filename.lower(): part.filename for part in parts}  # links ignore case
        if any(part.flag_bits & 1 for part in parts):
            raise encrypted("ZIP file")
        # zipfile unpacks no more than a part declares.
        _check_unpacked(
            sum(part.file_size for part in parts if not any(name in f"/{part.filename}" for name in _UNREAD))
        )

    def xml(self, part: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
        held = 0
        for chunk, tags in self._chunks(part):
            held += tags
            limits.check(held, limits.MAX_TREE_TAGS, _TAGS)
            parser.feed(chunk)
        return parser.close()

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """Each element of these kinds, dropped after use, since a sheet's whole tree can fill the memory."""
        kinds = [f"{{*}}{name}" for name in names]
        parser = etree.XMLPullParser(tag=kinds, resolve_entities=False, remove_comments=True)
        held = 0
        for chunk, count in self._chunks(part):
            held += count
            limits.check(held, limits.MAX_TREE_TAGS, _TAGS)
            parser.feed(chunk)
            for _, element in parser.read_events():
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
                held = 0
        parser.close()

    def related(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.links(part).values() if link.kind == kind]

    def target(self, part: str, link: str) -> str:
        """The part that a link's id stands for. Empty if it is not in the file."""
        return self.links(part).get(link, Link("", "")).part

    def content(self, part: str) -> bytes:
        """Of a part that is not XML, such as a picture or an embedded file."""
        self._size += self._zip.getinfo(part).file_size
        _check_unpacked(self._size)
        with self._zip.open(part) as file:
            return b"".join(iter(lambda: file.read(_CHUNK), b""))

    def check_unlocked(self, kind: str) -> None:
        """Of an OpenDocument file. The list of parts is not parsed, as old ones need a DTD that they lack."""
        if self.has(_MANIFEST) and b"encryption-data" in self.content(_MANIFEST):
            raise encrypted(kind)

    def main(self) -> str:
        return self.related("", "officeDocument")[0]

    def has(self, part: str) -> bool:
        return part in self._zip.NameToInfo

    def _find_links(self, part: str) -> dict[str, Link]:
        """Those from `part` to other parts of the file, by their ids."""
        folder, name = posixpath.split(part)
        listing = self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        links = {}
        for link in self.xml(listing) if listing else ():
            path = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
            if link.get("TargetMode") != "External" and (found := self._names.get(path.lstrip("/").lower())):
                links[link.get("Id")] = Link(link.get("Type", "").rpartition("/")[2], found)
        return links

    def _chunks(self, part: str) -> Iterator[tuple[bytes, int]]:
        """A part's bytes, a few at a time, and how many tags and attributes they hold."""
        self._size += self._zip.getinfo(part).file_size
        _check_unpacked(self._size)
        with self._zip.open(part) as file:
            while chunk := file.read(_CHUNK):
                tags = chunk.count(b"<") - chunk.count(b"</") + chunk.count(b"=")
                self._tags += tags
                limits.check(self._tags, self._most_tags, _TAGS)
                yield chunk, tags


def _check_unpacked(size: int) -> None:
    limits.check_size(size, limits.MAX_UNPACKED, "MB when unpacked")


def suffix_of(data: bytes) -> str | None:
    if b"opendocument.spreadsheet" in data[:128]:
        return ".ods"
    if b"opendocument.text" in data[:128]:
        return ".odt"
    try:
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return None
    if "_rels/.rels" not in names:  # an archive may have a folder named word
        return None
    if "xl/workbook.bin" in names:
        return ".xlsb"
    return next((suffix for top, suffix in _FOLDERS.items() if any(n.startswith(top) for n in names)), None)


def tag(element: Element) -> str:
    """Without its namespace, which differs between strict and transitional files."""
    name = element.tag
    return name.rpartition("}")[2] if isinstance(name, str) else ""


def attributes(element: Element) -> dict[str, str]:
    return {} if element is None else {key.rpartition("}")[2]: value for key, value in element.items()}


def children(element: Element) -> dict[str, Element]:
    return {} if element is None else {tag(child): child for child in element}


def setting(parent: Element, path: str, default: str = "") -> str:
    """The `val` of the element at that path."""
    return default if parent is None else attributes(parent.find(path)).get("val", default)


def link_id(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def inches(length: str) -> float:
    match = re.fullmatch(r"(\d*\.?\d+)(in|pt|cm|mm|px)", length)
    return float(match[1]) / _PER_INCH[match[2]] if match else 0
