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
from rebut.corpus.readers.web.style_rules import ALIASES, ESCAPED, UNSURE, Rule, Style, declared, parsed

Lineage = tuple[frozenset[str], ...]  # the names that rules use, of an element and then of its ancestors
_LENGTH = re.compile(r"(-?\d*\.?\d+)(px|pt|r?em|in|cm|mm|%|)")
_PIXELS = {"pt": 4 / 3, "em": 16, "rem": 16, "in": 96, "cm": 38, "mm": 3.8}
_MOST_TRIES = 10_000_000
_MOST_IMPORTS = 8  # one inside another


class _Ranked(NamedTuple):
    """Of two rules, the greater wins."""

    is_important: bool
    layer: tuple[int, ...]
    specificity: tuple[int, int, int]
    position: int
    rule: Rule


class Styles:
    def __init__(self, root: Element, bundle: Bundle, base: tuple[str, ...]) -> None:
        self.is_whole = True  # no sheet is missing
        self._bundle = bundle
        self._rules: dict[str, list[_Ranked]] = defaultdict(list)
        self._declared = cache(declared)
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
            ALIASES.get(name, name): value.strip().lower()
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
        for *_, rule in sorted(ranked for ranked in rules if self._fits(ranked.rule, lineage)):
            for name, value in rule.style.items():
                style[name] = value if rule.is_certain or style.get(name) == value else UNSURE
            if rule.is_important and rule.is_certain:
                important.update(rule.style)
        return style, {name: style[name] for name in important}

    def _fits(self, rule: Rule, lineage: Lineage) -> bool:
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

    def _add_sheet(self, text: str, base: tuple[str, ...], media: list[str]) -> None:
        self._count(10 * (text.count("{") + text.count("}") + text.count(",")))
        sheet = parsed(text, tuple(media))
        for address, condition in sheet.imports:
            self._add_linked((*base, address), [*media, f"@media {condition}"])
        for name in sheet.layers:
            self._layers.setdefault(name, len(self._layers))
        for rule in sheet.rules:
            if rule.names <= self._present:
                self._count(1)
                self._used.update(rule.names)
                # A rule in no layer beats those in one, and for important rules the order turns round.
                order = (*(self._layers.get(name, 0) for name in rule.layers), _MOST_TRIES)
                layer = tuple(-at if rule.is_important else at for at in order)
                key = min(rule.steps[0].names, default="")  # an id, a class or an attribute, before a tag
                self._rules[key].append(
                    _Ranked(rule.is_important, layer, rule.specificity, self._tries, rule)
                )


def _is_sheet_in_force(element: Element) -> bool:
    relations = element.get("rel", "").lower().split()
    if element.tag == "link" and ("stylesheet" not in relations or "alternate" in relations):
        return False
    return (
        "disabled" not in element.attrib and next(element.iterancestors("noscript", "template"), None) is None
    )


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
    classes = ESCAPED.sub("_", element.get("class", "")).split()
    return {
        element.tag,
        f"#{ESCAPED.sub('_', element.get('id', ''))}",
        *(f".{name}" for name in classes),
        *(f"[{name}" for name in element.attrib),
    }
