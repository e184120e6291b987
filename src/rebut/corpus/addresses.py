"""Reads which source and place a model asks for. Names are matched against the corpus, never opened."""

import re
import sys
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import product

from rebut.core.lines import is_code
from rebut.core.places import Cells, Lines, Numbered, Place
from rebut.core.printed import first_few
from rebut.core.source import Source
from rebut.corpus.queries import DEFINES
from rebut.corpus.sections import sections_of
from rebut.corpus.statements import statement_titled
from rebut.system.errors import RebutError

_MOST_NAMED = 6  # in an error
_SOURCE_ID = re.compile(r"\W*S(\d{1,9})(?![^\W_]|\.[a-z])", re.IGNORECASE)
_PASSAGES = re.compile(
    r"\bS(\d{1,9})\.(\d{1,9})(?:\s*(?:[-–—]|\.\.+|to|through)\s*(?:S\1\.)?(\d{1,9}))?", re.I
)
_UNITS = {
    "passage": "passages?",
    "page": "pages?|pgs?|pp?",
    "slide": "slides?",
    "paragraph": "paragraphs?|paras?|¶",
    "line": "lines?|ll?",
    "row": "rows?",
}
_UNIT = "|".join(f"(?P<{unit}>{names})" for unit, names in _UNITS.items())
_NAME = f"(?:(?:{'|'.join(_UNITS.values())})[.\\s]*)?"
_RANGE = rf"(\d{{1,9}})(?:\s*([-–—:]|\.\.+|to|through|onwards?)\s*{_NAME}(\d{{1,9}})?)?"
_RANGES = rf"{_RANGE}(?:\s*(?:,|and|&)\s*{_NAME}{_RANGE})*"
_NUMBERED = re.compile(rf"(?<![^\W_])(?:{_UNIT})[.:=\s]*(?P<ranges>{_RANGES})", re.IGNORECASE)
_CELLS = re.compile(r"(?:^|!)\$?[A-Z]{1,3}\$?(\d{1,9})(?::\$?[A-Z]{1,3}\$?(\d{1,9}))?$")
_OUTLINE = re.compile(r"outline|sections|(?:table of )?contents|toc", re.IGNORECASE)
_LINES = re.compile(r"(.+?)(?::|#L)(\d[\dL:-]*)")
_NOUN = re.compile(
    r"^(?: the)?(?: section| sheet| tab| heading)?(?= \w)|(?<! balance) (?:section|sheet|tab)(?= $)"
)
_OF_A_DEFINITION = 4  # passages
_WHOLE = re.compile(r"(?:the )?(?:|all|start|beginning|top|(?:whole|full|entire)(?: \w+)?|file|document)")


def positions_named(sources: Sequence[Source], name: str) -> list[int]:
    """By an id, a whole name, or the end of one. A folder, a pattern or a part of a name may stand for many."""
    id_ = f"S{int(found[1])}" if (found := _SOURCE_ID.match(name)) else None
    if by_id := [at for at, source in enumerate(sources) if source.id == id_]:
        return by_id
    wanted = name.strip(" \"'`").replace("\\", "/").removeprefix("./").casefold()
    names = [source.name.casefold() for source in sources]
    folder = f"/{wanted.strip('/')}/"
    tests: list[Callable[[str], object]] = [
        lambda own: own == wanted or wanted == ".",
        lambda own: own.endswith(f"/{wanted}"),
        lambda own: f"/{own}".startswith(folder),
        lambda own: folder in own,
        lambda own: not id_ and (fnmatchcase(own, wanted) if "*" in wanted else wanted in own),
    ]
    for fits in tests:
        if fitting := [at for at, own in enumerate(names) if fits(own)]:
            return fitting
    start = wanted.rpartition("/")[2][:2]
    alike = get_close_matches(wanted, [own for own in names if own.rpartition("/")[2][:2] == start][:300], 1)
    fix = (
        f"Did you mean '{alike[0]}'?"
        if alike
        else "Give an id or a name from the documents or their outline."
    )
    raise RebutError(f"There is no source '{name[:80]}' among the documents.", fix)


def outlined(sources: Sequence[Source], name: str, at: str) -> list[Source]:
    """The sources of which an outline is asked: by that word, or by naming a folder."""
    asks = bool(_OUTLINE.fullmatch(at.strip()))
    if not (asks or _WHOLE.fullmatch(at.strip().lower())) or _PASSAGES.search(name) or _LINES.fullmatch(name):
        return []
    found = positions_named(sources, name)
    return [sources[at] for at in found] if asks or len(found) > 1 else []


def _source(sources: Sequence[Source], name: str) -> Source:
    found = [sources[at] for at in positions_named(sources, name)]
    if len(found) > 1:
        listed = first_few([f"{source.id} {source.name}" for source in found], _MOST_NAMED)
        raise RebutError(f"'{name[:80]}' names several sources: {listed}.", "Give one id.")
    return found[0]


def passages_at(sources: Sequence[Source], name: str, at: str) -> list[tuple[Source, int]]:
    """In the order asked for. `S3.12` or `app.py:40` may also stand where the source should."""
    if ids := _PASSAGES.findall(at) or (not at.strip() and _PASSAGES.findall(name)):
        found = []
        for source_number, first, last in ids:
            source = _source(sources, f"S{source_number}")
            found += [(source, n) for n in _numbered(source, "passage", [(int(first), int(last or first))])]
        return list(dict.fromkeys(found))
    if with_lines := _LINES.fullmatch(name.strip()):
        name, at = with_lines[1], at or f"lines {with_lines[2]}"
    source = _source(sources, name)
    return [(source, number) for number in _place(source, at.strip())]


def _place(source: Source, at: str) -> Sequence[int]:
    if _WHOLE.fullmatch(at.lower()) or at in (source.id, source.name):
        return range(len(source.passages))
    sheets = {each.place.sheet for each in source.passages if isinstance(each.place, Cells)}
    sheet, rest = _sheet_named(sheets, at)
    if cells := sheets and _CELLS.search(rest):
        return _numbered(source, "row", [(int(cells[1]), int(cells[2] or cells[1]))], sheet)
    titles = (str(each.place).casefold() for each in source.passages if each.place.kind == "section")
    if (found := _NUMBERED.search(rest)) and at.casefold() not in titles:  # a heading may be "Line 2"
        unit = next(unit for unit in _UNITS if found[unit])
        return _numbered(source, unit, _ranges(found["ranges"]), sheet)
    if not sheet and (bare := re.fullmatch(rf"(?:\S*:)??({_RANGES})", at)):
        return _numbered(source, _extent(source.passages[0].place)[0] or "passage", _ranges(bare[1]))
    return _section(source, sheet or at)


def _sheet_named(sheets: set[str], at: str) -> tuple[str, str]:
    """The sheet whose whole name `at` holds, and the rest of `at`. A locator doubles a name's apostrophes."""
    for sheet in sorted(sorted(sheets), key=len, reverse=True):
        name = re.escape(sheet).replace("'", "''?")
        before = r"(?<!row )(?<!rows )(?<!\d-)" if sheet.isdigit() else ""  # "row 2" names no sheet "2"
        if found := re.search(rf"(?<![\w$]){before}{name}(?!\w|\$\d)", at, re.IGNORECASE):
            return sheet, (at[: found.start()] + at[found.end() :]).strip("' ")
    return "", at


def _ranges(text: str) -> list[tuple[int, int]]:
    """A range with no end goes on to the last."""
    found = re.findall(_RANGE, text, re.IGNORECASE)
    return [(int(first), int(last or (sys.maxsize if to else first))) for first, to, last in found]


def _extent(place: Place) -> tuple[str, int, int]:
    if isinstance(place, Numbered):
        return place.kind, place.first, place.last or place.first
    if isinstance(place, Lines):
        return "line", place.first, place.last
    # Format 1 stored a place only as text.
    if stored := re.fullmatch(r"(line|slide|paragraph)s? (\d+)(?:-(\d+))?", str(place)):
        return stored[1], int(stored[2]), int(stored[3] or stored[2])
    return ("row", place.first[0], place.last[0]) if isinstance(place, Cells) else ("", 0, 0)


def _numbered(source: Source, unit: str, ranges: list[tuple[int, int]], sheet: str = "") -> list[int]:
    extents = {
        number: ("passage", number + 1, number + 1) if unit == "passage" else _extent(passage.place)
        for number, passage in enumerate(source.passages)
        if not sheet or (isinstance(passage.place, Cells) and passage.place.sheet == sheet)
    }
    units = {own for own, _, _ in extents.values()}
    if unit not in units and unit in ("page", "slide"):  # a deck has been exported, or is called a document
        unit = "slide" if "slide" in units else "page"
    own = {number: (first, last) for number, (kind, first, last) in extents.items() if kind == unit}
    found = [
        n for ends in ranges for n, (first, last) in own.items() if first <= max(ends) and min(ends) <= last
    ]
    if found:
        return list(dict.fromkeys(found))
    last = max((last for _, last in own.values()), default=0)
    has = f"no text at {unit} {min(ranges[0])}; its last {unit} is {last}" if own else f"no {unit}s"
    raise RebutError(f"{source.id} has {has}.", _places(source))


def _section(source: Source, heading: str) -> Sequence[int]:
    """By a section's whole title, its start or a part of it; or else from a line that is little but these words."""
    plain = _NOUN.sub("", _words(heading))
    if statement := statement_titled(source, heading):
        return statement.passages
    sections = [(_words(each.title), each.passages) for each in sections_of(source) if plain.strip()]
    ways: list[Callable[[str, str], bool]] = [str.__eq__, str.startswith, str.__contains__]
    for fits, words in product(ways, (_words(heading), plain)):
        if found := [passages for title, passages in sections if fits(title, words)]:
            return max(found, key=len)
    defines = re.compile(
        DEFINES + re.escape(heading.rstrip("()").replace(".", " ").rpartition(" ")[2]) + r"\b"
    )
    for number, passage in enumerate(source.passages if plain.strip() else ()):
        if is_code(source):
            if defines.search(passage.text):
                return range(number, min(number + _OF_A_DEFINITION, len(source.passages)))
        elif "|" not in (line := _line_with(plain, passage.text)) and 0 < len(line) < 2 * len(plain) + 10:
            return range(number, len(source.passages))
    raise RebutError(f"{source.id} has no place or heading '{heading[:80]}'.", _places(source))


def _line_with(words: str, text: str) -> str:
    return min((line for line in text.split("\n") if words in _words(line)), key=len, default="")


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text.casefold()} ")


def _places(source: Source) -> str:
    first, last = source.passages[0].locator, source.passages[-1].locator
    return (
        f"It runs from {source.id}.1 ({first}) to {source.id}.{len(source.passages)} ({last}). "
        "Give such a place, or search for the words."
    )
