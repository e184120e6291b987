"""Follows an OpenDocument text's styles, to how its pages are laid out and what number a paragraph has."""

import re
from functools import cache

from rebut.corpus.readers.numbering import Count, Level
from rebut.corpus.readers.office import opendocument
from rebut.corpus.readers.office.looks import Look
from rebut.corpus.readers.office.opendocument import Facts, filled
from rebut.corpus.readers.office.package import Element, attributes, tag
from rebut.corpus.readers.symbols import bullet

_FORMS = {"": "none", "a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


class Styles(opendocument.Styles):
    def __init__(self, shared: Element, own: Element) -> None:
        found = [*shared.iterfind("{*}styles/*"), *own.iterfind("{*}automatic-styles/*")]
        super().__init__([*shared.iter("{*}font-face"), *own.iter("{*}font-face"), *found])
        self._lists = {
            attributes(style).get("name", ""): style
            for style in found
            if tag(style) in ("list-style", "outline-style")
        }
        self._pages = shared.findall("{*}automatic-styles/{*}page-layout/{*}page-layout-properties")
        self.outline = next(
            (name for name, style in self._lists.items() if tag(style) == "outline-style"), ""
        )
        self._levels = cache(self._find_levels)

    def page(self) -> Look:
        return next((filled(Look(), attributes(page)) for page in self._pages), Look())

    def is_title(self, paragraph: Facts) -> bool:
        return self.of("paragraph", paragraph).get("class") == "chapter"

    def starts_page(self, paragraph: Facts) -> bool:
        return self.of("paragraph", paragraph).get("break-before") == "page"

    def is_behind(self, shape: Facts) -> bool:
        return self.of("graphic", shape).get("run-through") == "background"

    def is_cropped(self, frame: Facts) -> bool:
        margins = self.of("graphic", frame).get("clip", "")
        return any(digit in margins for digit in "123456789")

    def list_of(self, paragraph: Facts) -> str:
        return self.of("paragraph", paragraph).get("list-style-name", self.outline)

    def is_outlined(self, heading: Facts) -> bool:
        return heading.get("is-list-header") != "true" and self.list_of(heading) == self.outline

    def label(self, count: Count, style: str, depth: int, restart: int | None) -> str:
        levels = self._levels(style or self.outline)
        return count.label(levels, depth, restart) if depth in levels else ""

    def _find_levels(self, name: str) -> dict[int, Level]:
        style = self._lists.get(name)
        levels = {}
        for level in () if style is None else style[:9]:
            facts = attributes(level)
            depth = int(facts.get("level", 1))
            if "num-format" not in facts and tag(level) != "list-level-style-number":
                font = self.font(attributes(level.find("{*}text-properties")))
                levels[depth - 1] = Level(bullet(facts.get("bullet-char", "•"), font), "bullet")
                continue
            shown = [
                f"%{at}" for at in range(1, 10) if depth - int(facts.get("display-levels", 1)) < at <= depth
            ]
            pattern = facts.get("num-prefix", "") + ".".join(shown) + facts.get("num-suffix", "")
            form = facts.get("num-format", "")
            levels[depth - 1] = Level(
                re.sub(r"(%\d)%", r"\1", facts.get("num-list-format", pattern)),
                "decimalZero" if form.startswith("01") else _FORMS.get(form, "decimal"),
                int(facts.get("start-value", 1)),
                is_legal=facts.get("is-legal") == "true",
            )
        return levels
