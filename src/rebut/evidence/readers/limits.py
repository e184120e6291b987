"""How large a document may be. Each limit is far above a real filing, and is checked before the work."""

from rebut.evidence.readers.decoding import Unreadable

MB = 1_000_000
MAX_PAGES = 5_000  # or slides
MAX_CELLS = 2_000_000  # of a workbook, counting the empty ones between its values
MAX_UNPACKED = 200 * MB  # the parts of an Office file, pictures aside
MAX_TEXT = 40 * MB  # characters that one document gives


def within(count: int, limit: int, unit: str) -> None:
    if count > limit:
        amount = f"{limit // MB} MB" if unit.startswith(("of ", "when ")) else f"{limit:,}"
        raise Unreadable(f"over the limit of {amount} {unit}", "Pass the part that matters.")
