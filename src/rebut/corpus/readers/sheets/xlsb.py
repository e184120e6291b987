"""Reads Excel's binary workbook from its records, which [MS-XLSB] names and numbers."""

from collections.abc import Iterator
from struct import pack, unpack, unpack_from

from xlrd import error_text_from_code

from rebut.corpus.readers import limits
from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.office.drawings import Drawings
from rebut.corpus.readers.office.package import Package
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets import excel
from rebut.corpus.readers.sheets.excel import parts
from rebut.corpus.readers.sheets.sheet import (
    LAST_COLUMN,
    PLAIN,
    WHITE,
    Area,
    Font,
    Runs,
    Sheet,
    Style,
    font,
    runs_at,
)
from rebut.corpus.readers.sheets.workbook import Workbook

_ROW, _BLANK, _PACKED, _ERRORS, _TRUTHS, _REALS, _TEXTS, _SHARED = (
    0,
    1,
    2,
    (3, 11),
    (4, 10),
    (5, 9),
    (6, 8),
    7,
)
_SHORT = range(12, 19)  # the first seven kinds of cell again, each in the column after the last
_STRING, _FONT, _FORMAT, _FILL, _STYLE, _COLUMNS, _RICH = 19, 43, 44, 45, 47, 60, 62
_BOOK, _SHEET, _MERGE, _TABLE, _RULES, _MARGINS, _BACKGROUND = 153, 156, 176, 343, 461, 479, 562
_CELL_STYLES, _NOTE, _NOTE_TEXT = 617, 635, 637


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_WORKBOOK_TAGS)
    main = package.main()
    source, links = _Source(package, main), package.links(main)
    book, drawings = Workbook(settings), Drawings(package, settings)
    for kind, body in source.records(main):
        if kind == _BOOK:
            source.is_1904 = bool(body[0] & 1)
        elif kind == _SHEET:
            link, end = _wide(body, 8)
            if sheet := book.open(_wide(body, end)[0], is_hidden=body[0] > 0):
                source.fill(sheet, links[link])
                excel.add_parts(sheet, package, links[link], drawings)
                book.add(sheet)
    return excel.reading(book, drawings)


class _Source:
    def __init__(self, package: Package, main: str) -> None:
        self.is_1904 = False
        self._package, self._count = package, 0
        self._fonts: list[Font] = []
        self._styles: dict[int, Style] = {}
        codes, fills, are_cells = dict(excel.BUILT_IN), [], False
        for kind, body in self.records(*parts(package, main, "styles")):
            are_cells |= kind == _CELL_STYLES
            if kind == _FORMAT:
                codes[unpack_from("<H", body)[0]] = _wide(body, 2)[0]
            elif kind == _FONT:
                name, rise = _wide(body, 21)[0], {1: 1, 2: -1}.get(body[6], 0)
                colour, points = _colour(body[12:20]), unpack_from("<H", body)[0] / 20 or None
                self._fonts.append(font(name, colour, is_struck=bool(body[2] & 8), rise=rise, points=points))
            elif kind == _FILL:
                fills.append({0: WHITE, 1: _colour(body[4:12])}.get(body[0]) or "")
            elif kind == _STYLE and are_cells:
                code, face, fill = unpack_from("<3H", body, 2)
                self._styles[len(self._styles)] = Style(codes.get(code, ""), self._fonts[face], fills[fill])
        strings = self.records(*parts(package, main, "sharedStrings"))
        self._strings = [self._rich(body) for kind, body in strings if kind == _STRING]

    def records(self, *names: str) -> Iterator[tuple[int, bytes]]:
        for data in map(self._package.content, names):
            at = 0
            while at < len(data):
                kind, at = _varying(data, at)
                size, at = _varying(data, at)
                self._count += 1
                limits.check(self._count, limits.MAX_WORKBOOK_TAGS, "records")
                if at + size > len(data):
                    raise EOFError
                yield kind, data[at : at + size]
                at += size

    def fill(self, sheet: Sheet, part: str) -> None:
        row, column = 0, -1
        others = (other for kind in ("table", "comments") for other in parts(self._package, part, kind))
        for kind, body in self.records(part, *others):
            if kind in _SHORT:
                kind, body = kind - _SHORT[0] + _BLANK, pack("<I", column + 1) + body
            if kind == _ROW:
                row, column = unpack_from("<I", body)[0] + 1, -1
                if body[11] & 0x10:
                    sheet.hidden_rows.add(row)
            elif kind < _SHORT[0] or kind == _RICH:
                column, index = unpack_from("<2I", body)
                if kind != _BLANK:
                    style = self._styles.get(index & 0xFFFFFF, PLAIN)
                    sheet.put(row, column, self._value(kind, body[8:], style), style)
            elif kind == _COLUMNS and body[16] & 1:
                sheet.hide_columns(*unpack_from("<2I", body))
            elif kind == _MERGE:
                sheet.merged.append(_area(body, 0))
            elif kind in (_TABLE, _RULES):
                starts = [0] if kind == _TABLE else range(12, len(body) - 15, 16)
                sheet.painted += [_area(body, start) for start in starts]
            elif kind == _BACKGROUND:
                sheet.painted.append(Area(0, 0, limits.MAX_ROWS, LAST_COLUMN))
            elif kind == _MARGINS:
                header, end = _wide(body, 2)
                sheet.margin(f"{header}&L{_wide(body, end)[0]}")
            elif kind == _NOTE:
                row, column, *_ = _area(body, 4)
            elif kind == _NOTE_TEXT:
                sheet.comment(row, column, _wide(body, 1)[0])

    def _value(self, kind: int, body: bytes, style: Style) -> object:
        if kind == _SHARED:
            return self._strings[unpack_from("<I", body)[0]]
        if kind == _PACKED or kind in _REALS:
            number = _unpacked(body) if kind == _PACKED else unpack_from("<d", body)[0]
            return dated(number, style.code, is_1904=self.is_1904)
        if kind in _ERRORS:
            return error_text_from_code.get(body[0], "#N/A")
        if kind in _TRUTHS:
            return bool(body[0])
        return _wide(body, 0)[0] if kind in _TEXTS else self._rich(body)

    def _rich(self, body: bytes) -> str | Runs:
        text, end = _wide(body, 1)
        if not body[0] & 1:
            return text
        runs = (unpack_from("<2H", body, end + 4 + 4 * n) for n in range(unpack_from("<I", body, end)[0]))
        return runs_at(text, ((start, self._fonts[face]) for start, face in runs))


def _varying(data: bytes, at: int) -> tuple[int, int]:
    """A number of seven bits to the byte, and where it ends."""
    number = 0
    for shift in (0, 7, 14, 21):
        number |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            break
    return number, at


def _wide(body: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + 2 * max(unpack_from("<i", body, at)[0], 0)
    return body[at + 4 : end].decode("utf-16-le", "replace"), end


def _unpacked(body: bytes) -> float:
    """Thirty bits of a whole number or of a float, which may count hundredths."""
    (bits,) = unpack_from("<i", body)
    number: float = bits >> 2 if bits & 2 else unpack("<d", pack("<ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else number


def _area(body: bytes, at: int) -> Area:
    top, bottom, left, right = unpack_from("<4I", body, at)
    return Area(top + 1, left, bottom + 1, right)


def _colour(body: bytes) -> str | None:
    kind = {1: "indexed", 2: "rgb", 3: "theme"}.get(body[0] >> 1)
    value = body[4:7].hex() if kind == "rgb" else str(body[1])
    return kind and excel.colour(kind, value, unpack_from("<h", body, 2)[0] / 32767)
