"""Reads the paragraphs of an Office shape, chart or diagram."""

from collections.abc import Callable, Iterator, Sequence

from rebut.corpus.readers.numbering import numeral
from rebut.corpus.readers.office.equations import omml
from rebut.corpus.readers.office.looks import Look, Position, Run, written
from rebut.corpus.readers.office.package import Element, attributes, tag
from rebut.corpus.readers.symbols import bullet, decoded, is_symbolic

Hides = Callable[[Element], bool]  # says whether to leave a run out, given its own properties
_BULLETS = ("buNone", "buAutoNum", "buChar", "buBlip")


def text_of(shape: Element, lists: Sequence[Element] = (), hides: Hides = lambda _: False) -> str:
    """`lists` are the list styles that the shape inherits, nearest first."""
    lines = []
    counts: dict[int, tuple[dict[str, str], int]] = {}  # for each level, its numbering and its last number
    lists = [*shape.iterfind("{*}lstStyle"), *lists]
    for paragraph in shape.iter("{*}p"):
        own = paragraph.find("{*}pPr")
        level = int(attributes(own).get("lvl", 0))
        inherited = (styles.find(f"{{*}}lvl{level + 1}pPr") for styles in lists)
        formats = [found for found in (own, *inherited) if found is not None]
        defaults = [run for found in formats if found is not own for run in found.iterfind("{*}defRPr")]
        text = written(_runs(paragraph, defaults, hides))
        if text.strip():
            marker = next((child for f in formats for child in f if tag(child) in _BULLETS), None)
            numbering = attributes(marker)
            last, number = counts.get(level, ({}, 0))
            number = number + 1 if last == numbering else int(numbering.get("startAt", 1))
            counts = {at: count for at, count in counts.items() if at < level} | {level: (numbering, number)}
            lines.append(f"{_label(numbering, number, formats)} {text}".strip())
    return "\n".join(lines)


def _label(numbering: dict[str, str], number: int, formats: list[Element]) -> str:
    if scheme := numbering.get("type"):
        kind = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}.get(scheme[:7], "1")
        text = numeral(number, kind)
        if "Paren" in scheme:
            return f"({text})" if scheme.endswith("Both") else f"{text})"
        return text if scheme.endswith("Plain") else f"{text}."
    return bullet(numbering.get("char", ""), _font(formats, "buFont"))


def _runs(parent: Element, defaults: list[Element], hides: Hides) -> Iterator[Run]:
    for run in parent:
        name = tag(run)
        if name == "br":
            yield "\n", Look()
        elif name == "m":
            yield " ".join(map(omml, run)), Look()
        elif name == "AlternateContent" and len(run):
            yield from _runs(run[0], defaults, hides)
        elif text := run.findtext("{*}t"):
            own = run.findall("{*}rPr")
            if text.strip() and any(map(hides, own)):
                yield " ", Look()
                continue
            formats = [*own, *defaults]
            height = float(_setting(formats, "baseline", "0").rstrip("%"))
            position: Position = "" if not height else "raised" if height > 0 else "lowered"
            is_struck = _setting(formats, "strike", "noStrike") != "noStrike"
            yield _signs(text, formats), Look(is_struck, position=position)


def _signs(text: str, formats: list[Element]) -> str:
    """The symbol font sets only the private characters. The Latin font sets the others."""
    font, special = _font(formats, "latin"), _font(formats, "sym")
    if not is_symbolic(special):
        return decoded(text, font)
    return "".join(decoded(sign, special if "\uf000" <= sign <= "\uf0ff" else font) for sign in text)


def _font(formats: list[Element], name: str) -> str:
    return next((font.get("typeface", "") for f in formats for font in f.iterfind(f"{{*}}{name}")), "")


def _setting(formats: list[Element], name: str, default: str) -> str:
    return next((found.get(name) for found in formats if name in found.attrib), default)
