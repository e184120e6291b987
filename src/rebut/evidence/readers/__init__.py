"""Turns a file's bytes into passages."""

from pathlib import PurePath

from rebut.core.types import Passage
from rebut.evidence.readers.decoding import Unreadable, decode
from rebut.evidence.readers.text import split

__all__ = ["Unreadable", "read"]

# Known by name, because a PDF can be all ASCII and would pass for text.
_FORMATS = {
    ".pdf": "a PDF",
    ".docx": "a Word document",
    ".xlsx": "an Excel workbook",
    ".pptx": "a PowerPoint deck",
}


def read(name: str, data: bytes) -> tuple[Passage, ...]:
    """Raises Unreadable, with the cause, unless there is some text."""
    suffix = ".pdf" if data.startswith(b"%PDF-") else PurePath(name).suffix.lower()
    if suffix in _FORMATS:
        raise Unreadable(f"{_FORMATS[suffix]}, not text", "Export it as text.")
    text = decode(data)
    if not text.strip():
        raise Unreadable("empty", "Check that it was saved, or leave it out.")
    return split(text)
