"""Turns a file's bytes into passages."""

from importlib import import_module
from pathlib import PurePath

from rebut.core.types import Passage
from rebut.evidence.readers.blocks import Reading
from rebut.evidence.readers.decoding import Unreadable, decode
from rebut.evidence.readers.text import split

__all__ = ["Reading", "Unreadable", "read", "read_document"]


def read(name: str, data: bytes) -> tuple[Passage, ...]:
    """Raises Unreadable, with the cause, unless there is some text."""
    return read_document(name, data).passages


def read_document(name: str, data: bytes) -> Reading:
    if data.startswith(b"%PDF-") or PurePath(name).suffix.lower() == ".pdf":
        reading: Reading = import_module(f"{__name__}.pdf").read(data)
        return reading
    text = decode(data)
    if not text.strip():
        raise Unreadable("empty", "Check that it was saved, or leave it out.")
    return Reading(split(text))
