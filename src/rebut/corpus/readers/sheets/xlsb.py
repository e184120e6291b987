"""Reads Excel's binary workbook from its records, which [MS-XLSB] names and numbers."""

from collections.abc import Iterator
from itertools import islice
from struct import pack, unpack, unpack_from

from xlrd import error_text_from_code

from rebut.corpus.readers import limits
from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.office.looks import WHITE, Look
from rebut.corpus.readers.office.package import Package
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.sheets import excel
from rebut.corpus.readers.sheets.excel_parts import read_sheets
from rebut.corpus.readers.sheets.sheet import EVERYWHERE, PLAIN, Area, Runs, Sheet, Style

_ROW, _BLANK, _PACKED, _SHARED, _RICH = 0, 1, 2, 7, 62
_ERRORS, _TRUTHS, _REALS, _TEXTS = (3, 11), (4, 10), (5, 9), (6, 8)  # as typed, and as a formula gave them
_SHORT = range(12, 19)  # the first seven kinds of cell again, each in the column after the last
_STRING, _FONT, _FORMAT, _FILL, _STYLE, _COLUMNS = 19, 43, 44, 45, 47, 60
_BOOK, _SHEET, _MERGE, _TABLE, _MARGINS, _BACKGROUND = 153, 156, 176, 343, 479, 562
_CELL_STYLES, _OWN_COLOUR, _NOTE, _NOTE_TEXT = 617, 475, 635, 637
# Conditional formatting, and the records that Excel 2010 added for a rule that refers to another sheet.
_RULED, _RULE, _RULE_LOOK = 461, 463, 507
_LATER_RULED, _LATER_RULE, _LATER_RULE_LOOK = 1046, 1048, 1171
_STRIKE = b"\x1d\0\x05\0\x01"  # a property of a rule's look: its kind, its size, and that it is on


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_WORKBOOK_TAGS)
    main = package.main()
    source, listed = _Source(package, main), []
    for kind, body in source.records(main):
        if kind == _BOOK:
            source.is_1904 = bool(body[0] & 1)
        elif kind == _SHEET:
            link, name = islice(_wides(body, 8), 2)
            listed.append((name, link, body[0] > 0))
    return read_sheets(package, settings, listed, source.fill)


class _Source:
    def __init__(self, package: Package, main: str) -> None:
        self.is_1904 = False
        self._package, self._palette, self._count = package, excel.Palette(package), 0
        self._fonts: list[Look] = []
        self._styles: dict[int, Style] = {}
        self._strikes: dict[int, bool] = {}  # whether each look that a rule can give does so
        self._has_later_strike = False
        codes, fills, are_cells = dict(excel.BUILT_IN), [], False
        styles = list(self.records(*package.related(main, "styles")))
        own = [body[:3].hex() for kind, body in styles if kind == _OWN_COLOUR]  # listed after their uses
        self._palette.indexed[: len(own)] = own
        for kind, body in styles:
            are_cells |= kind == _CELL_STYLES
            if kind == _FORMAT:
                codes[unpack_from("<H", body)[0]] = _wide(body, 2)[0]
            elif kind == _FONT:
                self._fonts.append(self._font(body))
            elif kind == _FILL:
                fills.append({0: WHITE, 1: self._colour(body[4:12])}.get(body[0], ""))
            elif kind == _STYLE and are_cells:
                code, font, fill = unpack_from("<3H", body, 2)
                look = self._fonts[font]._replace(fill=fills[fill])
                self._styles[len(self._styles)] = Style(codes.get(code, ""), look)
            elif kind == _RULE_LOOK:
                self._strikes[len(self._strikes)] = _STRIKE in body
            elif kind == _LATER_RULE_LOOK:
                self._has_later_strike |= _STRIKE in body
        strings = self.records(*package.related(main, "sharedStrings"))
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
        ruled: list[Area] = []  # where the rules that follow hold
        others = (other for kind in ("table", "comments") for other in self._package.related(part, kind))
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
            elif kind in (_TABLE, _BACKGROUND):
                sheet.painted.append(_area(body, 0) if kind == _TABLE else EVERYWHERE)
            elif kind in (_RULED, _LATER_RULED):
                ruled = [_area(body, at) for at in range(12 if kind == _RULED else 16, len(body) - 15, 16)]
                sheet.painted += ruled
            elif kind in (_RULE, _LATER_RULE):
                if (
                    self._strikes.get(unpack_from("<I", body, 8)[0])
                    if kind == _RULE
                    else self._has_later_strike
                ):
                    sheet.strike_by_rule(ruled)
                    ruled = []
            elif kind == _MARGINS:
                excel.add_margins(sheet, _wides(body, 2), has_even=body[0] & 1 > 0, has_first=body[0] & 2 > 0)
            elif kind == _NOTE:
                row, column, *_ = _area(body, 4)
            elif kind == _NOTE_TEXT:
                sheet.comment(row, column, _wide(body, 1)[0])

    def _font(self, body: bytes) -> Look:
        return Look(
            struck=bool(body[2] & 8),
            position=excel.ESCAPEMENTS.get(body[6], ""),
            font=_wide(body, 21)[0],
            colour=self._colour(body[12:20]),
            points=unpack_from("<H", body)[0] / 20 or None,
        )

    def _colour(self, body: bytes) -> str:
        kind = {1: "indexed", 2: "rgb", 3: "theme"}.get(body[0] >> 1, "")
        value = body[4:7].hex() if kind == "rgb" else str(body[1])
        return kind and self._palette.colour(kind, value, unpack_from("<h", body, 2)[0] / 32767)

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
        return excel.runs_at(text, ((start, self._fonts[face]) for start, face in runs))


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


def _wides(body: bytes, at: int) -> Iterator[str]:
    while at < len(body):
        text, at = _wide(body, at)
        yield text


def _unpacked(body: bytes) -> float:
    """Thirty bits of a whole number or of a float, which may count hundredths."""
    (bits,) = unpack_from("<i", body)
    number: float = bits >> 2 if bits & 2 else unpack("<d", pack("<ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else number


def _area(body: bytes, at: int) -> Area:
    top, bottom, left, right = unpack_from("<4I", body, at)
    return Area(top + 1, left, bottom + 1, right)
