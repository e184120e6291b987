"""Gives an OpenDocument spreadsheet's number formats in Excel's terms, so that both read alike."""

from functools import cache

from rebut.corpus.readers.office import opendocument
from rebut.corpus.readers.office.looks import Look
from rebut.corpus.readers.office.package import Element, attributes, tag
from rebut.corpus.readers.sheets.sheet import Style

FORMATS = ("number-style", "percentage-style", "currency-style", "text-style", "boolean-style")
BOOLEAN = "BOOLEAN"
_SIGNS = {"value()>0": 0, "value()>=0": 0, "value()<0": 1, "value()=0": 2}  # each one's section
_MOST_DIGITS = 30


class Styles(opendocument.Styles):
    def __init__(self) -> None:
        super().__init__()
        self.cell = cache(self._cell)
        self._formats: dict[str, tuple[str, bool, dict[str, str]]] = {}
        self._coloured: set[str] = set()  # the formats that give some values a colour of their own
        self._by_title: dict[str, str] = {}  # a rule may call a style by the name that its author sees
        self._rules: dict[str, list[str]] = {}  # the styles that each one's conditions can put in its place

    def add(self, element: Element) -> None:
        own = attributes(element)
        rules = {
            rule["condition"].replace(" ", ""): rule["apply-style-name"]
            for rule in map(attributes, element.iterfind("{*}map"))
        }
        if tag(element) in FORMATS:
            self._formats[own["name"]] = _section(element), tag(element) == "text-style", rules
            ink = attributes(element.find("{*}text-properties")).get("color", "#ffffff")
            if ink.lower() != "#ffffff" or self._coloured.intersection(rules.values()):
                self._coloured.add(own["name"])
            return
        super().add(element)
        if "display-name" in own:
            self._by_title[own["display-name"]] = own["name"]
        if rules:
            self._rules[own["name"]] = list(rules.values())

    def has_striking_rule(self, name: str) -> bool:
        return name in self._rules and any(map(self.strikes, self._rules[name]))

    def strikes(self, name: str) -> bool:
        return self.cell(self._by_title.get(name, name)).look.struck

    def _cell(self, name: str) -> Style:
        cell = {"style-name": name}
        facts, look = self.of("table-cell", cell), self.look(Look(), "table-cell", cell)
        form = facts.get("data-style-name", "")
        may_be_painted = "condition" in facts or form in self._coloured
        return Style(self._code(form), look._replace(fill="") if may_be_painted else look)

    def _code(self, name: str) -> str:
        own, is_text, others = self._formats.get(name, ("", False, {}))
        if not others or not others.keys() <= _SIGNS.keys():
            return "" if others else own
        sections = {_SIGNS[sign]: self._formats.get(other, ("",))[0] for sign, other in others.items()}
        sections[3 if is_text else min({0, 1, 2, 3} - sections.keys())] = own
        return ";".join(sections[at] for at in sorted(sections))


def _section(style: Element) -> str:
    code = ""
    for part in style:
        facts = attributes(part)
        if tag(part) == "number" and "decimal-places" in facts:
            places = min(int(facts["decimal-places"]), _MOST_DIGITS)
            fixed = min(int(facts.get("min-decimal-places", places)), places)
            code += "#,##" if facts.get("grouping") == "true" else "#"
            code += "0" * min(int(facts.get("min-integer-digits", 1)), _MOST_DIGITS)
            code += "." * bool(places) + "0" * fixed + "#" * (places - fixed)
            code += "," * (facts.get("display-factor", "1").count("0") // 3)
        elif tag(part) in ("text", "currency-symbol") and part.text:
            quoted = '"{}"'.format(part.text.replace('"', ""))
            code += quoted.replace("%", '"%"') if tag(style) == "percentage-style" else quoted
        elif tag(part) in ("number", "scientific-number", "fraction", "text-content"):
            code += "General"
        elif tag(part) == "boolean":
            code += BOOLEAN
    return code
