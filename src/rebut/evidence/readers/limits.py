"""How large a document may be. Each limit is far above a real filing."""

from rebut.core.text import Unreadable

MB = 1_000_000
MAX_PAGES = 5_000  # or slides
MAX_CELLS = 5_000_000  # of a workbook, counting the empty ones from A1 to each sheet's last value
MAX_UNPACKED = 200 * MB  # the parts of an Office file, pictures aside
MAX_TAGS = 10_000_000  # in an XML part that is read whole, where each takes some hundred bytes of memory
MAX_TEXT = 40 * MB  # characters that one document gives


def check_pages(count: int, unit: str = "pages") -> None:
    if count > MAX_PAGES:
        raise too_large(f"{MAX_PAGES:,} {unit}")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise too_large(
            f"{MAX_CELLS:,} cells", "Delete stray cells far from the data, or pass the part that matters."
        )


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED:
        raise too_large(f"{MAX_UNPACKED // MB} MB when unpacked")


def check_tags(xml: bytes) -> None:
    if xml.count(b"<") > MAX_TAGS:
        raise too_large(f"{MAX_TAGS:,} XML tags")


def check_text(size: int) -> None:
    if size > MAX_TEXT:
        raise too_large(f"{MAX_TEXT // MB} MB of text")


def too_large(limit: str, fix: str = "Pass the part that matters.") -> Unreadable:
    return Unreadable(f"over the limit of {limit}", fix)
