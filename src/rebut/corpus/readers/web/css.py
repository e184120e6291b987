"""Finds the styles that an HTML page gives its elements, as far as that is certain without a browser."""

import re
from collections import defaultdict
from functools import cache
from itertools import islice
from typing import NamedTuple

from rebut.corpus.readers import limits
from rebut.corpus.readers.office.package import Element
from rebut.corpus.readers.visibility import NAMED, Colour, from_hex
from rebut.corpus.readers.web.bundle import Bundle

Style = dict[str, str]
Lineage = tuple[frozenset[str], ...]  # the names that rules use, of an element and then of its ancestors
UNSURE = "?"  # the value of a property that depends on the screen, the pointer or a selector not understood
_ALIASES = {
    **dict.fromkeys(("background-color", "bgcolor"), "background"),
    **dict.fromkeys(("overflow-x", "overflow-y"), "overflow"),
    "text-decoration-line": "text-decoration",
    "-webkit-text-fill-color": "color",
    "face": "font-family",
}
_USED = re.compile(
    r"display|visibility|opacity|color|position|top|bottom|left|margin-(?:left|top)|(?:max-)?(?:width|height)|overflow"
    r"|animation|clip|float|transform|vertical-align|font-(?:size|family)|text-(?:decoration|indent|shadow)|list-style(?:-type)?"
    r"|background(?:-image|-clip)?|-webkit-(?:background-clip|text-stroke)|box-shadow|grid-area|padding-(?:top|bottom)"
)
# What may hold a brace, a comma or a semicolon that is none of the sheet's own.
_OPAQUE = re.compile(
    r"""(?P<comment>/\*.*?(?:\*/|\Z)|<!--|-->)|\\(?P<code>[0-9a-fA-F]{1,5}) ?|\\(?P<escaped>.)"""
    r"""|@import\s*+(?:url\(\s*+)?(?P<address>"[^"\n]*+"|'[^'\n]*+'|[^\s();]++)\s*+\)?(?P<media>[^;{}]*+)"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|url\([^()"']*+\)""",
    re.DOTALL,
)
_LAYERS, _LAYER_NAME = re.compile(r"@layer\s([^{};]*+)"), re.compile(r"[\w-]+")
_FOR_SCREENS = {"", "all", "screen", "only screen"}
_BRACKETS = r"\((?:[^()]|\([^()]*+\))*+\)"
_SELECTOR = re.compile(rf"(?:{_BRACKETS}|[^,])++")
_STATE = re.compile(rf"::?[\w-]++(?:{_BRACKETS})?")  # such as :hover or :not(.open)
_ATTRIBUTE = re.compile(r"\[\s*+([\w-]*+)[^\[\]]*+\]")
_UNDERSTOOD = re.compile(r"[\w\s.#>*\[\]-]+")
_NAME = re.compile(r"[.#\[]?[\w-]+")
_ESCAPED = re.compile(r"[^\w\s-]")  # in a class or an id; selectors and elements alike get `_` for it
_FONT = re.compile(r"(?:^|\s)(0|[\d.]{1,9}(?:p[xt]|r?em|%))(?:/\S+)?\s+(.+)")
_LENGTH = re.compile(r"(-?\d*\.?\d+)(px|pt|r?em|in|cm|mm|%|)")
_PIXELS = {"pt": 4 / 3, "em": 16, "rem": 16, "in": 96, "cm": 38, "mm": 3.8}
_MOST_TRIES = 10_000_000
_MOST_IMPORTS = 8  # one inside another


class _Step(NamedTuple):
    names: frozenset[str]  # an element's tag, classes, id and attributes
    is_parent: bool  # of the element of the step before, and not just any ancestor


class _Rule(NamedTuple):
    is_important: bool
    layer: tuple[int, ...]
    rank: tuple[int, ...]
    steps: list[_Step]  # the element, and then some of its ancestors
    style: Style
    is_certain: bool


class Styles:
    def __init__(self, root: Element, bundle: Bundle, base: tuple[str, ...]) -> None:
        self.is_whole = True  # no sheet is missing
        self._bundle = bundle
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        self._declared = cache(_declared)
        self._matched = cache(self._match)
        self._used: set[str] = set()
        self._layers: dict[str, int] = {}  # in the order in which they are first named
        self._tries = 0
        sheets = list(filter(_is_sheet_in_force, root.iter("style", "link")))
        # A site's sheets are mostly for its other pages.
        self._present = {name for element in root.iter() for name in _names(element)} if sheets else set()
        for sheet in sheets:
            media = [f"@media {sheet.get('media', '')}"]
            if sheet.tag == "style":
                self._add_sheet(sheet.text or "", base, media)
            else:
                self._add_linked((*base, sheet.get("href", "")), media)

    def lineage(self, element: Element, parent: Lineage) -> Lineage:
        return (frozenset(_names(element) & self._used), *parent) if self._rules else ()

    def of(self, element: Element, lineage: Lineage) -> Style:
        style = {
            _ALIASES.get(name, name): value.strip().lower()
            for name, value in element.items()
            if name in ("bgcolor", "background") or (element.tag == "font" and name in ("color", "face"))
        }
        ruled, ruled_important = self._matched(lineage)
        own, own_important = self._declared(element.get("style", ""))
        return {**style, **ruled, **own, **ruled_important, **own_important}

    def _match(self, lineage: Lineage) -> tuple[Style, Style]:
        """What the rules give, and the part of it that wins over an element's own style."""
        if not lineage:
            return {}, {}
        rules = [rule for name in (*lineage[0], "") for rule in self._rules.get(name, ())]
        self._count(len(lineage) + len(rules))
        style: Style = {}
        important: set[str] = set()
        for rule in sorted(rule for rule in rules if self._fits(rule, lineage)):
            for name, value in rule.style.items():
                style[name] = value if rule.is_certain or style.get(name) == value else UNSURE
            if rule.is_important and rule.is_certain:
                important.update(rule.style)
        return style, {name: style[name] for name in important}

    def _fits(self, rule: _Rule, lineage: Lineage) -> bool:
        depths = [0] if rule.steps[0].names <= lineage[0] else []  # at which the steps so far can end
        for names, is_parent in islice(rule.steps, 1, None):
            if not depths:
                break
            above = [depth + 1 for depth in depths] if is_parent else range(depths[0] + 1, len(lineage))
            self._count(1 + len(above) // 8)
            depths = [depth for depth in above if depth < len(lineage) and names <= lineage[depth]]
        return bool(depths)

    def _count(self, tries: int) -> None:
        self._tries += tries
        limits.check(self._tries, _MOST_TRIES, "matches of style rules", "Print it to PDF.")

    def _add_linked(self, addresses: tuple[str, ...], media: list[str]) -> None:
        self._count(10)
        if len(media) <= _MOST_IMPORTS and (sheet := self._bundle.find(*addresses)):
            self._add_sheet(sheet.text, (sheet.address,), media)
        else:
            self.is_whole = False

    def _add_sheet(self, sheet: str, base: tuple[str, ...], media: list[str]) -> None:
        self._count(10 * (sheet.count("{") + sheet.count("}") + sheet.count(",")))
        for found in _OPAQUE.finditer(sheet) if "@import" in sheet else ():
            if found["address"]:
                self._add_linked((*base, found["address"].strip("\"'")), [*media, f"@media {found['media']}"])
        sheet = _OPAQUE.sub(_made_plain, sheet)
        for name in _LAYER_NAME.findall(" ".join(_LAYERS.findall(sheet)).lower()):
            self._layers.setdefault(name, len(self._layers))
        parts = re.split("([{}])", sheet)
        opened: list[str] = []
        for text, brace in zip(parts[::2], parts[1::2], strict=False):
            declarations, _, opening = text.rpartition(";") if brace == "{" else (text, "", "")
            if declarations:
                self._add_block(declarations, [*media, *opened[-9:]])
            if brace == "{":
                opened.append(opening.strip())
            elif opened:
                opened.pop()

    def _add_block(self, declarations: str, around: list[str]) -> None:
        """`around` is the opening of each block that they are in. The innermost selector gets them."""
        *outer, selectors = [each for each in around if not each.startswith("@")] or [""]
        conditions = [each[:200].lower().strip() for each in around if each.startswith("@")]
        if "@media print" in conditions:
            return
        self._count(len(selectors) // 8)
        is_certain = not outer and all(map(_always_holds, conditions))
        within = " ".join(each[:200] for each in outer)
        names = _LAYER_NAME.findall(" ".join(_LAYERS.findall(";".join(conditions))))
        for is_important, style in zip((False, True), _declared(declarations), strict=True):
            # A rule in no layer beats those in one, and for important rules the order turns round.
            order = (*(self._layers.get(name, 0) for name in names), _MOST_TRIES)
            layer = tuple(-at if is_important else at for at in order)
            for selector in _SELECTOR.findall(selectors) if style else ():
                self._add_rule(selector, within, _Rule(is_important, layer, (), [], style, is_certain))

    def _add_rule(self, selector: str, within: str, rule: _Rule) -> None:
        style = rule.style
        if re.search("::|:before|:after|:first-l", selector):
            # It is not the element's own style, but it may paint behind the element's text.
            if not (re.search(":before|:after", selector) and {"background", "background-image"} & {*style}):
                return
            style = {"background-image": UNSURE}
        plain = _ATTRIBUTE.sub(r"[\1", _STATE.sub("*", selector))
        steps, is_parent = [], False
        for step in reversed(re.findall(r">|[^\s>]+", re.split("[+~]", plain)[-1])):
            if step != ">":
                names = (name if name[0] in ".#" else name.lower() for name in _NAME.findall(step))
                steps.append(_Step(frozenset(names), is_parent))
            is_parent = step == ">"
        if steps and all(step.names <= self._present for step in steps):
            self._count(1)
            self._used.update(*(step.names for step in steps))
            rank = (*_specificity(f"{within} {selector}"), self._tries)
            is_certain = rule.is_certain and bool(_UNDERSTOOD.fullmatch(selector))
            key = min(steps[0].names, default="")  # an id, a class or an attribute, before a tag
            self._rules[key].append(rule._replace(rank=rank, steps=steps, style=style, is_certain=is_certain))


def _is_sheet_in_force(element: Element) -> bool:
    relations = element.get("rel", "").lower().split()
    if element.tag == "link" and ("stylesheet" not in relations or "alternate" in relations):
        return False
    return (
        "disabled" not in element.attrib and next(element.iterancestors("noscript", "template"), None) is None
    )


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
        return _ESCAPED.sub("_", found["escaped"] or chr(int(found["code"], 16)))
    return re.sub(r"[{}()\[\],;]", " ", found[0])


def pixels(length: str | None) -> float | None:
    """A percentage stands as its number, which serves to tell zero and the sign."""
    found = _LENGTH.fullmatch(length[:20]) if length else None
    return float(found[1]) * _PIXELS.get(found[2], 1) if found else None


def colour(value: str) -> Colour | None:
    if found := re.fullmatch(r"rgba?\((\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[, /]+1)?\)", value):
        return tuple(map(int, found.groups()))
    digits = value.removeprefix("#")
    return NAMED.get(value) or from_hex("".join(d * 2 for d in digits) if len(digits) == 3 else digits)


def is_clear(value: str) -> bool:
    return bool(re.fullmatch(r"transparent|none|rgba\((?:\d+[, /]+){3}0(?:\.0+)?\)|#\w{6}00", value))


def _names(element: Element) -> set[str]:
    classes = _ESCAPED.sub("_", element.get("class", "")).split()
    return {
        element.tag,
        f"#{_ESCAPED.sub('_', element.get('id', ''))}",
        *(f".{name}" for name in classes),
        *(f"[{name}" for name in element.attrib),
    }


def _declared(text: str) -> tuple[Style, Style]:
    """The ordinary declarations, and those marked important."""
    ordinary: Style = {}
    important: Style = {}
    for declaration in text.lower().split(";"):
        declaration, is_important, _ = declaration.partition("!")
        name, _, value = (part.strip() for part in declaration.partition(":"))
        style = important if is_important else ordinary
        if name == "font" and (font := _FONT.search(value[:200])):
            style["font-size"], style["font-family"] = font.groups()
        elif value and _USED.fullmatch(_ALIASES.get(name, name)):
            style[_ALIASES.get(name, name)] = value
    return ordinary, important
