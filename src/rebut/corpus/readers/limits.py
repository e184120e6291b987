"""How large a document may be. Whatever these admit is read in about half a minute and 1 GB."""

from rebut.system.text import Unreadable

MB = 1_000_000
MAX_DOCUMENT = 100 * MB  # a PDF or an Office file
MAX_PLAIN = 20 * MB  # any other file, stdin, or the diff
MAX_CODE = 1 * MB  # a text file that comes with a diff; a larger one is seldom written by hand
MAX_TEXT = 40 * MB  # that one document gives
MAX_PASSAGES = 100_000  # each table takes one, however small it is
MAX_PAGES = 3_000  # or slides
MAX_CELLS = 4_000_000  # of a table, counting the empty ones between them
MAX_WORKBOOK_CELLS = 2_000_000  # each takes several times as long to read
MAX_ROWS = 1_048_576  # a full sheet in Excel
MAX_VALUES = 2_000_000  # in JSON
MAX_UNPACKED = 200 * MB  # the parts of an Office file, pictures aside
MAX_MAIL_DEPTH = 40  # of MIME parts; each forwarded mail takes two or three
MAX_HTML_TAGS = 1_000_000
# Of XML, counting tags and attributes. One that is held in a tree takes over 200 bytes.
MAX_TREE_TAGS = 3_000_000
MAX_DECK_TAGS = 6_000_000
MAX_WORKBOOK_TAGS = 15_000_000
# Of one archive or mail, with all that is inside it at any depth.
MAX_NEST_DEPTH = 8
MAX_NEST_FILES = 10_000
MAX_NEST_SIZE = 400 * MB
# Of one reading process, where the system can cap it.
MAX_MEMORY = 2_000 * MB
MAX_OCR_MEMORY = 6_000 * MB
MAX_CPU_SECONDS = 600  # for one file

_FIX = "Split it, or pass the part that matters."


def check(count: int, limit: int, unit: str, fix: str = _FIX) -> None:
    if count > limit:
        raise Unreadable(f"over the limit of {limit:,} {unit}", fix)


def check_size(size: int, limit: int, unit: str = "MB") -> None:
    if size > limit:
        raise Unreadable(f"over the limit of {limit / MB:g} {unit}", _FIX)


def check_text(size: int) -> None:
    check_size(size, MAX_TEXT, "MB of text")


def check_passages(count: int) -> None:
    check(count, MAX_PASSAGES, "tables and passages")


def check_grid(rows: int, cells: int, most_cells: int) -> None:
    fix = "Delete stray cells far from the data, or pass the part that matters."
    check(cells, most_cells, "cells", fix)
    check(rows, MAX_ROWS, "rows", fix)


def check_nest(files: int, size: int = 0) -> None:
    fix = "Unpack it, and pass the files that matter."
    check(files, MAX_NEST_FILES, "files inside", fix)
    check_size(size, MAX_NEST_SIZE, "MB when unpacked")
