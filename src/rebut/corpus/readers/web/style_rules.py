"""Parses a style sheet into the rules that bear on what a page shows."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rebut.corpus.readers import limits

Style = dict[str, str]
UNSURE = "?"  # the value of a property that depends on the screen, the pointer or a selector not understood
ALIASES = {
    **dict.fromkeys(("background-color", "bgcolor"), "background"),
    **dict.fromkeys(("overflow-x", "overflow-y"), "overflow"),
    "text-decoration-line": "text-decoration",
    "-webkit-text-fill-color": "color",
    "face": "font-family",
}
_USED = re.compile(
    r"display|visibility|opacity|color|position|top|bottom|left|margin-(?:left|top)|(?:max-)?(?:width|height)|overflow"
    r"|animation|transition|clip|float|transform|vertical-align|font-(?:size|family)|text-(?:decoration|indent|shadow)|list-style(?:-type)?"
    r"|background(?:-image|-clip)?|-webkit-(?:background-clip|text-stroke)|box-shadow|grid-area|padding-(?:top|bottom)"
)
# What may hold a brace, a comma or a semicolon that is none of the sheet's own.
_OPAQUE = re.compile(
    r"""(?P<comment>/\*.*?(?:\*/|\Z)|<!--|-->)|\\(?P<code>[0-9a-fA-F]{1,5}) ?|\\(?P<escaped>.)"""
    r"""|@import\s*+(?:url\(\s*+)?(?P<address>"[^"\n]*+"|'[^'\n]*+'|[^\s();]++)\s*+\)?(?P<media>[^;{}]*+)"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|url\([^()"']*+\)""",
    re.DOTALL,
)
_FOR_SCREENS = {"", "all", "screen", "only screen"}
_BRACKETS = r"\((?:[^()]|\([^()]*+\))*+\)"
_SELECTOR = re.compile(rf"(?:{_BRACKETS}|[^,])++")
_STATE = re.compile(rf"::?[\w-]++(?:{_BRACKETS})?")  # such as :hover or :not(.open)
_ATTRIBUTE = re.compile(r"\[\s*+([\w-]*+)[^\[\]]*+\]")
_UNDERSTOOD = re.compile(r"[\w\s.#>*\[\]-]+")
_NAME = re.compile(r"[.#\[]?[\w-]+")
ESCAPED = re.compile(r"[^\w\s-]")  # in a class or an id; selectors and elements alike get `_` for it
_FONT = re.compile(r"(?:^|\s)(0|[\d.]{1,9}(?:p[xt]|r?em|%))(?:/\S+)?\s+(.+)")


class Step(NamedTuple):
    names: frozenset[str]  # an element's tag, classes, id and attributes
    is_parent: bool  # of the element of the step before, and not just any ancestor


class Rule(NamedTuple):
    steps: list[Step]  # the element, and then some of its ancestors
    names: frozenset[str]  # of all its steps
    style: Style
    layers: list[str]
    specificity: tuple[int, int, int]
    is_important: bool
    is_certain: bool


class Sheet(NamedTuple):
    imports: list[tuple[str, str]]  # each address, and the media that it is for
    layers: list[str]
    rules: list[Rule]


@lru_cache(16)  # the pages of a site share their sheets
def parsed(text: str, media: tuple[str, ...]) -> Sheet:
    links = [found for found in _OPAQUE.finditer(text) if found["address"]] if "@import" in text else []
    plain = _OPAQUE.sub(_made_plain, text)
    parts = re.split("([{}])", plain)
    opened: list[str] = []
    rules: list[Rule] = []
    size = 0
    for before, brace in zip(parts[::2], parts[1::2], strict=False):
        declarations, _, opening = before.rpartition(";") if brace == "{" else (before, "", "")
        if declarations:
            size += sum(map(len, opened[-9:]))  # a selector is read again after each block inside it
            limits.check_size(size, limits.MAX_PLAIN, "MB of style selectors")
            rules += _rules(declarations, [*media, *opened[-9:]])
        if brace == "{":
            opened.append(opening.strip())
        elif opened:
            opened.pop()
    return Sheet(
        [(link["address"].strip("\"'"), link["media"]) for link in links], _layers(plain.lower()), rules
    )


def _rules(declarations: str, around: list[str]) -> Iterator[Rule]:
    """`around` is the opening of each block that they are in. The innermost selector gets them."""
    *outer, selectors = [each for each in around if not each.startswith("@")] or [""]
    conditions = [each[:200].lower().strip() for each in around if each.startswith("@")]
    if "@media print" in conditions:
        return
    always = not outer and all(map(_always_holds, conditions))
    within, layers = " ".join(each[:200] for each in outer), _layers(";".join(conditions))
    for is_important, style in zip((False, True), declared(declarations), strict=True):
        for selector in _SELECTOR.findall(selectors) if style else ():
            if (own := _own_style(selector, style)) and (steps := _steps(selector)):
                names = frozenset(name for step in steps for name in step.names)
                is_certain = always and bool(_UNDERSTOOD.fullmatch(selector))
                yield Rule(
                    steps, names, own, layers, _specificity(f"{within} {selector}"), is_important, is_certain
                )


def _own_style(selector: str, style: Style) -> Style:
    """A pseudo-element's style is not the element's, but it may paint behind the element's text."""
    if not re.search("::|:before|:after|:first-l", selector):
        return style
    paints = re.search(":before|:after", selector) and {"background", "background-image"} & {*style}
    return {"background-image": UNSURE} if paints else {}


def _steps(selector: str) -> list[Step]:
    plain = _ATTRIBUTE.sub(r"[\1", _STATE.sub("*", selector))
    steps, is_parent = [], False
    for step in reversed(re.findall(r">|[^\s>]+", re.split("[+~]", plain)[-1])):
        if step != ">":
            names = (name if name[0] in ".#" else name.lower() for name in _NAME.findall(step))
            steps.append(Step(frozenset(names), is_parent))
        is_parent = step == ">"
    return steps


def _layers(text: str) -> list[str]:
    return re.findall(r"[\w-]+", " ".join(re.findall(r"@layer\s([^{};]*+)", text)))


def _specificity(selector: str) -> tuple[int, int, int]:
    """It may be too high where there are brackets. Such a rule is not certain, and so can only keep a text in."""
    counted = re.sub(f":where{_BRACKETS}", "", selector)
    tags = re.findall(r"(?<![^\s>+~(,])[a-zA-Z]", counted)
    return counted.count("#"), sum(map(counted.count, ".[:")), len(tags)


def _always_holds(condition: str) -> bool:
    if condition.startswith("@layer "):
        return True
    media = condition.removeprefix("@media").split(",")
    return condition.startswith("@media") and not _FOR_SCREENS.isdisjoint(map(str.strip, media))


def _made_plain(found: re.Match[str]) -> str:
    if found["comment"] or found["address"]:
        return " "
    if found["code"] or found["escaped"]:
        return ESCAPED.sub("_", found["escaped"] or chr(int(found["code"], 16)))
    return re.sub(r"[{}()\[\],;]", " ", found[0])


def declared(text: str) -> tuple[Style, Style]:
    """The ordinary declarations, and those marked important."""
    ordinary: Style = {}
    important: Style = {}
    for declaration in text.lower().split(";"):
        declaration, is_important, _ = declaration.partition("!")
        name, _, value = (part.strip() for part in declaration.partition(":"))
        style = important if is_important else ordinary
        if name == "font" and (font := _FONT.search(value[:200])):
            style["font-size"], style["font-family"] = font.groups()
        elif value and _USED.fullmatch(ALIASES.get(name, name)):
            style[ALIASES.get(name, name)] = value
    return ordinary, important
