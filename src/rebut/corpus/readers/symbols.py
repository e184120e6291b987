"""What a font or a raised position makes of characters."""

import re

UNKNOWN = "\ufffd"  # stands for a sign that is in no table here
_PRIVATE = 0xF000  # Office stores a symbol font's codes from here on


def _runs(starts: dict[int, str]) -> dict[int, str]:
    return {code: sign for start, signs in starts.items() for code, sign in enumerate(signs, start)}


_FONTS = {
    "symbol": _runs(
        {
            0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
            0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\ufffd⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭",
        }
    ),
    "wingdings": _runs(
        {
            0x21: "✏✂✁👓🔔📖🕯☎✆✉✉",
            0x3F: "✍✍✌👌👍👎☜☞☝☟🖐☺😐☹💣☠⚐⚑✈☼💧❄",
            0x6C: "●❍■☐☐☐☐⬧⧫◆❖⬥☒",
            0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
            0x9E: "·•▪○○○◉◎○▪☐▲✦★✶✴✹✵",
            0xD5: "⌫⌦⮘➢⮙⮛",
            0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
            0xFB: "✗✓☒☑",
        }
    ),
    "wingdings2": _runs({0x2A: "☐", 0x4F: "✗✓☒☑☒☒", 0x95: "•●●●○○○", 0xA0: "▪■■☐☐"}),
    "wingdings3": _runs({0x21: "←→↑↓", 0x70: "▲▼△▽◀▶◁▷", 0x7C: "◀▶", 0x81: "▲▼◀▶"}),
    "webdings": _runs({0x33: "◀▶▲▼", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"}),
    "zapfdingbats": _runs({0x33: "✓✔✕✖✗✘", 0x48: "★", 0x6C: "●❍■☐☐☐☐▲▼◆"}),
}
_IN_LINE = re.compile(r"st|nd|rd|th|er|re|ère|e|ème|[ºª°®™©*†‡+]+|TM|SM")
_EXPONENT = re.compile(r"[-−–+]\s?[\w.]+|[nxtk]|\(?[\w.]+(?:[+*/×][\w.]+)+\)?|[a-z][-−]\d+|0\.\d+")
_BASE = re.compile(r"(?:(?<![\w.,$€£])10|\dx10|\([^()]*\w ?[+*/−×] ?\w[^()]*\)|(?<![\w'’.])[xyzrRσχ])$")
_BASE_OR_FIGURE = re.compile(r"(?<![\w.,$€£¥])(?:[2-9]|1\.\d+|\(1\.\d+\))$")
_NAMED = re.compile(r"(?i)\b(?:tier|scope|level|phase|stage|note|item|section|table|figure) \S+$")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNIT = re.compile(r"(?:(?<![^\W\d])(?:[kcdmµμn]m|ft|yd|mi)|(?:^|[\s/])[ms]|\din)$")


def is_symbolic(font: str) -> bool:
    return _key(font) in _FONTS


def decoded(text: str, font: str) -> str:
    """The signs that `text` shows when set in `font`. Text in an ordinary font is unchanged."""
    signs = _FONTS.get(_key(font))
    if signs is None:
        return text
    codes = (code - _PRIVATE if code >> 8 == _PRIVATE >> 8 else code for code in map(ord, text))
    return "".join(signs.get(code, UNKNOWN) if 0x20 < code < 0x100 else chr(code) for code in codes)


def bullet(sign: str, font: str) -> str:
    """A tick or a box in front of an item says something. Any other sign only sets it off."""
    shown = decoded(sign, font).strip()
    return shown if shown in "✓✔✗✘☐☑☒" else ""


def raised(text: str, before: str, following: str = "") -> str:
    """A power, a fraction's top, an ordinal's ending, or else a note's mark. `following` is the next run."""
    mark, before = text.strip(), before[-80:]
    if mark.isdigit() and re.fullmatch(r"[/⁄]\d?", following.strip()):
        return f" {mark}"
    if not mark or (_IN_LINE.fullmatch(mark) and (mark != "e" or not before[-2:-1].isdigit())):
        return text
    after = text[len(text.rstrip()) :]
    is_power = (
        (_EXPONENT.fullmatch(mark) and before[-1:].strip())
        or (mark.isdigit() and _BASE.search(before))
        or (mark in ("2", "3") and _UNIT.search(before))
    )
    if is_power:
        return f"^{grouped(mark)}{after}"
    if mark.isdigit() and mark != "1" and _BASE_OR_FIGURE.search(before) and not _NAMED.search(before):
        return mark.translate(_RAISED) + after  # only its reader can tell, so it stays as it is printed
    return note(mark, before) + after


def note(mark: str, before: str) -> str:
    """Run together with the figure before it, a note's number would change that figure."""
    return f"{' ' * bool(before[-1:].strip())}[{mark.strip('[]() ')}]"


def lowered(text: str, before: str) -> str:
    """CO2 reads as it is typed, but a lowered digit must not lengthen a figure."""
    return f"_{text}" if before[-1:].isdigit() and text[:1].isdigit() else text


def grouped(term: str) -> str:
    """In brackets, unless it is one number, one name or already in brackets."""
    is_one = re.fullmatch(r"[-−]?(?:[\d.,]+|[^\W\d_]+(?:_\w+)?|\S)|\([^()]*\)|", term)
    return term if is_one else f"({term})"


def _key(font: str) -> str:
    """A PDF names a font such as `ABCDEF+Wingdings-Regular` or `SymbolMT`."""
    return font.rpartition("+")[2].lower().replace(" ", "").removesuffix("-regular").removesuffix("mt")
