"""What a reader is given, what it gives, and the causes for which several give up."""

from dataclasses import dataclass

from rebut.core.source import Passage
from rebut.system.text import Unreadable


@dataclass(frozen=True)
class Settings:
    """All that changes what a reader gives for the same bytes."""

    include_hidden: bool = False
    as_code: bool = False  # HTML, JSON and notebooks stay as they are written
    ocr: bool = False
    style_sheets: tuple[tuple[str, bytes], ...] = ()  # saved beside a web page, by address


@dataclass(frozen=True)
class Reading:
    passages: tuple[Passage, ...]
    gaps: tuple[str, ...] = ()  # the parts that gave no text, and why
    hidden: tuple[str, ...] = ()  # what the author hid and was left out, such as "the sheet 'Bridge'"
    attachments: tuple[tuple[str, bytes], ...] = ()  # files inside it, by name; each becomes a source
    scans: int = 0  # pages or pictures that need OCR, and did not get it

    @property
    def size(self) -> int:
        """Of the text, in bytes."""
        return sum(len(passage.text.encode(errors="replace")) for passage in self.passages)


def corrupt(kind: str) -> Unreadable:
    return Unreadable(f"a corrupt {kind}", "Download or save it again.")


def encrypted(kind: str) -> Unreadable:
    return Unreadable(f"an encrypted {kind}", "Save a copy without the password.")
