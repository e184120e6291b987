"""What Excel's three formats share: colours, built-in formats, addresses, rich text and margins."""

import colorsys
import re
from collections.abc import Iterable
from functools import lru_cache

from xlrd.formatting import excel_default_palette_b8

from rebut.corpus.readers import limits
from rebut.corpus.readers.office.looks import Look, Position
from rebut.corpus.readers.office.package import Package
from rebut.corpus.readers.office.paint import theme_of
from rebut.corpus.readers.sheets.sheet import LAST_COLUMN, Area, Runs, Sheet
from rebut.corpus.readers.visibility import from_hex

BUILT_IN = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0;(#,##0)"),  # the currency sign depends on the locale
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)), "yyyy-mm-dd hh:mm"),
    46: "[h]:mm:ss",
}
ESCAPEMENTS: dict[int, Position] = {1: "raised", 2: "lowered"}  # of a font in a binary workbook
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[\w+-]{6}|\d+|.)')


class Palette:
    def __init__(self, package: Package) -> None:
        theme = theme_of(package, package.main())
        self._themed = [theme.get(name, "") for name in _THEME_ORDER]
        # The first eight colours stand twice.
        self.indexed = [
            bytes(one).hex() for one in (*excel_default_palette_b8[:8], *excel_default_palette_b8)
        ]

    def colour(self, kind: str, value: str, tint: float) -> str:
        """In hexadecimal; empty where the program chooses. A tint makes it lighter, or darker if below zero."""
        if kind != "rgb":
            listed = self._themed if kind == "theme" else self.indexed
            value = listed[int(value)] if 0 <= int(value) < len(listed) else ""
        shades = from_hex(value[-6:])
        if shades is None:
            return ""
        hue, light, saturation = colorsys.rgb_to_hls(*(shade / 255 for shade in shades))
        light += max(-1, min(tint, 1)) * (light if tint < 0 else 1 - light)
        return bytes(round(shade * 255) for shade in colorsys.hls_to_rgb(hue, light, saturation)).hex()


def area(reference: str) -> Area:
    first, _, last = reference.replace("$", "").partition(":")
    (top, left), (bottom, right) = spot(first), spot(last or first)
    return Area(top, max(left, 0), bottom or limits.MAX_ROWS, LAST_COLUMN if right < 0 else right)


def spot(address: str) -> tuple[int, int]:
    letters = address.rstrip("0123456789")
    return int(address[len(letters) :] or 0), _column(letters)


def runs_at(text: str, starts: Iterable[tuple[int, Look]]) -> Runs:
    """Binary workbooks count UTF-16 units up to each change of font."""
    units = text.encode("utf-16-le", "surrogatepass")
    changes: list[tuple[int, Look | None]] = [(0, None), *starts]
    ends = [*(start for start, _ in changes[1:]), len(units)]
    return [
        (units[2 * start : 2 * end].decode("utf-16-le", "replace"), own)
        for (start, own), end in zip(changes, ends, strict=True)
    ]


def add_margins(
    sheet: Sheet, texts: Iterable[str], *, has_even: bool = False, has_first: bool = False
) -> None:
    """The header and footer of most pages, then those of even pages and of the first, in Excel's codes."""
    for text, is_shown in zip(texts, (True, True, has_even, has_even, has_first, has_first), strict=False):
        for part in re.split(r"(?<!&)&[LCR]", text):
            sheet.margin(_MARGIN_CODE.sub(lambda code: "&" * (code[0] == "&&"), part), is_shown=is_shown)


@lru_cache(maxsize=LAST_COLUMN + 1)
def _column(letters: str) -> int:
    return sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(letters.upper()))) - 1
