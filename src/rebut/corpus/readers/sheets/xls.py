"""Reads an Excel 97-2003 workbook. xlrd gives the cells, and its raw records give what is drawn over them."""

import io
from collections.abc import Iterator
from struct import unpack_from
from typing import NamedTuple

import xlrd

from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.looks import WHITE, Look, box
from rebut.corpus.readers.reading import Reading, Settings, encrypted
from rebut.corpus.readers.sheets.excel import BUILT_IN, ESCAPEMENTS, add_margins, runs_at
from rebut.corpus.readers.sheets.sheet import PLAIN, Area, Sheet, Style
from rebut.corpus.readers.sheets.workbook import Workbook

# Records and kinds of object, from [MS-XLS].
_BEGIN, _END, _SHEET, _MARGINS, _OTHER_MARGINS = 0x809, 0x0A, 0x85, (0x14, 0x15), 0x89C
_RULED, _RULE, _LATER_RULE = (0x1B0, 0x879, 0x87B), 0x1B1, 0x87A  # conditional formatting
_DRAWING, _OBJECT, _TEXT, _MORE = 0xEC, 0x5D, 0x1B6, 0x3C
_WANTED = {_SHEET, *_MARGINS, _OTHER_MARGINS, *_RULED, _RULE, _LATER_RULE, _DRAWING, _OBJECT, _TEXT, _MORE}
_ANCHOR = b"\x10\xf0\x12\0\0\0"
_SHAPE = b"\x0a\xf0\x08\0\0\0"
_OPTIONS, _SWITCHES, _HIDDEN = b"\x0b\xf0", 0x3BF, 0x20002  # the switch, and that it is set
_TICKED = (b"\x12\0\x08\0\x01\0", b"\x0a\0\x08\0\x01\0")  # as Excel and LibreOffice write it
_BOXES, _NOTE, _FILTER = (0x0B, 0x0C), 0x19, 0x100
_UNREAD = {
    5: "a chart",
    8: "a picture or an embedded object",
    **dict.fromkeys((0x12, 0x14), "a list to choose from"),
}


class _Record(NamedTuple):
    kind: int
    body: bytes
    at: int


def read(data: bytes, settings: Settings) -> Reading:
    try:
        source = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise encrypted("Excel workbook") from error
        raise
    fonts = [_font(source, font) for font in source.font_list]
    styles = {index: _style(source, style, fonts) for index, style in enumerate(source.xf_list)}
    records = _records(source, source.base) if source.biff_version >= 80 else ()
    listed = [body for kind, body, _ in records if kind == _SHEET]
    of_sheets = [list(_records(source, source.base + _number(body[:4]))) for body in listed if not body[5]]
    _keep_rules_from_xlrd(source, of_sheets)
    book = Workbook(Asides(settings))
    for index, cells in enumerate(source):
        if sheet := book.open(cells.name, is_hidden=cells.visibility > 0):
            _fill(sheet, cells, styles, fonts)
            if of_sheets:
                _add_rules_and_margins(sheet, of_sheets[index])
                _add_objects(sheet, of_sheets[index])
            book.add(sheet)
        source.unload_sheet(index)
    for body in listed:
        if body[5] and (sheet := book.open(_letters(body[7:]), is_hidden=body[4] & 3 > 0)):
            sheet.skip("a sheet of charts or macros")
            book.add(sheet)
    return book.reading()


def _keep_rules_from_xlrd(source: xlrd.Book, of_sheets: list[list[_Record]]) -> None:
    """It has no use for them, yet fails on one that sets a number format. It skips a kind that it does not know."""
    stream = bytearray(source.mem)
    for records in of_sheets:
        for kind, _, at in records:
            if kind == _RULE:
                stream[at : at + 2] = b"\xff\x7f"
    source.mem = bytes(stream)


def _fill(sheet: Sheet, source: xlrd.sheet.Sheet, styles: dict[int, Style], fonts: list[Look]) -> None:
    for row in range(source.nrows):
        for column, cell in enumerate(source.row(row)):
            value, style = cell.value, styles.get(cell.xf_index, PLAIN)
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                value = dated(value, style.code, is_1904=bool(source.book.datemode))
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                value = bool(value)
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code[value]
            elif runs := source.rich_text_runlist_map.get((row, column)):
                value = runs_at(value, ((start, fonts[face]) for start, face in runs))
            if value != "":
                sheet.put(row + 1, column, value, style)
    sheet.merged += [Area(top + 1, left, bottom, end - 1) for top, bottom, left, end in source.merged_cells]
    sheet.hidden_rows.update(row + 1 for row, facts in source.rowinfo_map.items() if facts.hidden)
    for column, facts in source.colinfo_map.items():
        if facts.hidden:
            sheet.hide_columns(column, column)
    for (row, column), note in source.cell_note_map.items():
        sheet.comment(row + 1, column, note.text)


def _add_rules_and_margins(sheet: Sheet, records: list[_Record]) -> None:
    for kind, body, _ in records:
        if kind in _RULED:
            top, bottom, left, right = unpack_from("<4H", body, 4)
            sheet.painted.append(Area(top + 1, left, bottom + 1, right))
        elif kind in (_RULE, _LATER_RULE):
            look = body[6:] if kind == _RULE else body[22:][: _number(body[18:22])]
            if _strikes(look):
                sheet.strike_by_rule(sheet.painted[-1:])
        elif kind in _MARGINS and body:
            add_margins(sheet, [_letters(body[2:])])
        elif kind == _OTHER_MARGINS:
            flags, *counts = (_number(body[at : at + 2]) for at in range(28, 38, 2))
            texts = ["", "", *_counted_texts(body[38:], counts)]
            add_margins(sheet, texts, has_even=flags & 1 > 0, has_first=flags & 2 > 0)


def _strikes(look: bytes) -> bool:
    """Of a rule's look (DXFN): six bytes of flags, then a number format and a font, if the flags say so."""
    flags, at = _number(look[:6]), 6
    if flags >> 25 & 1:
        at += _number(look[6:8]) if flags >> 32 & 1 else 2
    is_on, is_unset = (_number(look[at + field :][:1]) >> 7 for field in (68, 88))
    return bool(flags >> 26 & 1 and is_on and not is_unset)


def _counted_texts(body: bytes, counts: list[int]) -> Iterator[str]:
    """An empty one takes no bytes."""
    for count in counts:
        end = 3 + count * (1 + _number(body[2:3]) % 2) if count else 0
        yield _letters(body[2:end])
        body = body[end:]


def _add_objects(sheet: Sheet, records: list[_Record]) -> None:
    drawn = row = column = letters = 0
    is_ticked, is_hidden, text = False, False, ""
    for kind, body, _ in records:
        if kind == _MORE and len(text) < letters:
            text += _letters(body)
        elif kind in (_DRAWING, _MORE):
            if _SHAPE in body:
                is_hidden = _is_hidden(body.rpartition(_SHAPE)[2][8:])
            if _ANCHOR in body:
                column, row, down = unpack_from("<2xH2x2H", body.rpartition(_ANCHOR)[2])
                row += 1 + (down > 128)  # of 256 to the row
        elif kind == _OBJECT:
            drawn, flags = unpack_from("<H2xH", body, 4)
            is_ticked = any(state in body[22:] for state in _TICKED)
            if drawn == _NOTE or flags & _FILTER or (is_hidden and sheet.asides.hides("a hidden shape")):
                drawn = 0
            elif drawn in _UNREAD:
                sheet.skip(_UNREAD[drawn])
        elif kind == _TEXT:
            letters, text = unpack_from("<H", body, 10)[0], ""
        if kind in (_TEXT, _MORE) and len(text) >= letters and (text or kind == _TEXT):
            if drawn in _BOXES:
                sheet.box(row, column, f"{box(is_ticked)} {text}")
            elif drawn:
                sheet.flow.paragraph(text)
            drawn, letters, text = 0, 0, ""


def _is_hidden(options: bytes) -> bool:
    """Of a shape's table of properties ([MS-ODRAW]): a header with their count, then six bytes for each."""
    table = options[8:][: 6 * (_number(options[:2]) >> 4)] if options[2:4] == _OPTIONS else b""
    values = {_number(table[at : at + 2]): _number(table[at + 2 : at + 6]) for at in range(0, len(table), 6)}
    return values.get(_SWITCHES, 0) & _HIDDEN == _HIDDEN


def _records(source: xlrd.Book, at: int) -> Iterator[_Record]:
    """Those wanted of the part that begins at `at`, without those of the charts in it."""
    depth = 0
    while at + 4 <= len(source.mem):
        kind, size = unpack_from("<2H", source.mem, at)
        depth += (kind == _BEGIN) - (kind == _END)
        if depth < 1:
            return
        if depth == 1 and kind in _WANTED:
            yield _Record(kind, source.mem[at + 4 : at + 4 + size], at)
        at += 4 + size


def _number(body: bytes) -> int:
    return int.from_bytes(body, "little")


def _letters(body: bytes) -> str:
    return body[1:].decode("utf-16-le" if _number(body[:1]) & 1 else "latin-1", "replace")


def _style(source: xlrd.Book, style: xlrd.formatting.XF, fonts: list[Look]) -> Style:
    form, ground = source.format_map.get(style.format_key), style.background
    look = fonts[style.font_index] if style.font_index < len(fonts) else Look()
    fill = {0: WHITE, 1: _colour(source, ground.pattern_colour_index)}.get(ground.fill_pattern, "")
    return Style((form and form.format_str) or BUILT_IN.get(style.format_key, ""), look._replace(fill=fill))


def _font(source: xlrd.Book, font: xlrd.formatting.Font) -> Look:
    return Look(
        struck=bool(font.struck_out),
        position=ESCAPEMENTS.get(font.escapement, ""),
        font=font.name,
        colour=_colour(source, font.colour_index),
        points=font.height / 20 or None,
    )


def _colour(source: xlrd.Book, index: int) -> str:
    return bytes(source.colour_map.get(index) or ()).hex()
