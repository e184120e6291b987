"""Reads an Excel 97-2003 workbook. xlrd gives the cells, and its raw records give what is drawn over them."""

import io
from collections.abc import Iterator
from struct import unpack_from

import xlrd

from rebut.corpus.readers.numbers import dated
from rebut.corpus.readers.reading import Reading, Settings, encrypted
from rebut.corpus.readers.sheets.excel import BUILT_IN
from rebut.corpus.readers.sheets.sheet import PLAIN, WHITE, Area, Font, Sheet, Style, font, runs_at
from rebut.corpus.readers.sheets.workbook import Workbook

# Records and kinds of object, from [MS-XLS].
_BEGIN, _END, _SHEET, _MARGINS, _RULES = 0x809, 0x0A, 0x85, (0x14, 0x15), 0x1B0
_DRAWING, _OBJECT, _TEXT, _MORE = 0xEC, 0x5D, 0x1B6, 0x3C
_ANCHOR = b"\x10\xf0\x12\0\0\0"
_TICKED = (b"\x12\0\x08\0\x01\0", b"\x0a\0\x08\0\x01\0")  # as Excel and LibreOffice write it
_BOXES, _NOTE, _FILTER = (0x0B, 0x0C), 0x19, 0x100
_UNREAD = {
    5: "a chart",
    8: "a picture or an embedded object",
    **dict.fromkeys((0x12, 0x14), "a list to choose from"),
}


def read(data: bytes, settings: Settings) -> Reading:
    try:
        source = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, on_demand=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise encrypted("Excel workbook") from error
        raise
    fonts = [
        font(
            f.name,
            _colour(source, f.colour_index),
            is_struck=bool(f.struck_out),
            rise=(0, 1, -1)[f.escapement % 3],
            points=f.height / 20 or None,
        )
        for f in source.font_list
    ]
    styles = {index: _style(source, style, fonts) for index, style in enumerate(source.xf_list)}
    is_recent = source.biff_version >= 80
    listed = [body for kind, body in _records(source, source.base) if kind == _SHEET] if is_recent else []
    book, starts = Workbook(settings), [unpack_from("<I", body)[0] for body in listed if not body[5]]
    for index, cells in enumerate(source):
        if sheet := book.open(cells.name, is_hidden=cells.visibility > 0):
            _fill(sheet, cells, styles, fonts)
            if starts:
                _add_objects(sheet, _records(source, source.base + starts[index]))
            book.add(sheet)
        source.unload_sheet(index)
    for body in listed:
        if body[5] and (sheet := book.open(_letters(body[7:]), is_hidden=body[4] & 3 > 0)):
            sheet.skip("a sheet of charts or macros")
            book.add(sheet)
    return book.reading()


def _fill(sheet: Sheet, source: xlrd.sheet.Sheet, styles: dict[int, Style], fonts: list[Font]) -> None:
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


def _add_objects(sheet: Sheet, records: Iterator[tuple[int, bytes]]) -> None:
    drawn = row = column = letters = 0
    is_ticked, text = False, ""
    for kind, body in records:
        if kind == _MORE and len(text) < letters:
            text += _letters(body)
        elif kind in (_DRAWING, _MORE) and _ANCHOR in body:
            column, row, down = unpack_from("<2xH2x2H", body.rpartition(_ANCHOR)[2])
            row += 1 + (down > 128)  # of 256 to the row
        elif kind == _OBJECT:
            drawn, flags = unpack_from("<H2xH", body, 4)
            is_ticked = any(state in body[22:] for state in _TICKED)
            if drawn in _UNREAD and not flags & _FILTER:
                sheet.skip(_UNREAD[drawn])
        elif kind == _TEXT:
            letters, text = unpack_from("<H", body, 10)[0], ""
        elif kind == _RULES:
            top, bottom, left, right = unpack_from("<4H", body, 4)
            sheet.painted.append(Area(top + 1, left, bottom + 1, right))
        elif kind in _MARGINS and body:
            sheet.margin(_letters(body[2:]))
        if kind in (_TEXT, _MORE) and drawn and len(text) >= letters and (text or kind == _TEXT):
            if drawn in _BOXES:
                sheet.box(row, column, text, is_ticked=is_ticked)
            elif drawn != _NOTE:
                sheet.flow.paragraph(text)
            drawn, letters, text = 0, 0, ""


def _records(source: xlrd.Book, at: int) -> Iterator[tuple[int, bytes]]:
    """Of the part that begins at `at`, without those of the charts in it."""
    depth = 0
    while at + 4 <= len(source.mem):
        kind, size = unpack_from("<2H", source.mem, at)
        depth += (kind == _BEGIN) - (kind == _END)
        if depth < 1:
            return
        if depth == 1:
            yield kind, source.mem[at + 4 : at + 4 + size]
        at += 4 + size


def _letters(body: bytes) -> str:
    return body[1:].decode("utf-16-le" if body[0] & 1 else "latin-1", "replace")


def _style(source: xlrd.Book, style: xlrd.formatting.XF, fonts: list[Font]) -> Style:
    form, ground = source.format_map.get(style.format_key), style.background
    return Style(
        (form and form.format_str) or BUILT_IN.get(style.format_key, ""),
        fonts[style.font_index] if style.font_index < len(fonts) else PLAIN.font,
        {0: WHITE, 1: _colour(source, ground.pattern_colour_index)}.get(ground.fill_pattern) or "",
    )


def _colour(source: xlrd.Book, index: int) -> str | None:
    shades = source.colour_map.get(index)
    return bytes(shades).hex().upper() if shades else None
