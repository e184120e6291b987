"""The colours of Office's themes and shapes, in hexadecimal. One that is not known is empty."""

from collections.abc import Callable

from rebut.corpus.readers.office.looks import WHITE, Look
from rebut.corpus.readers.office.package import Element, Package, attributes, tag
from rebut.corpus.readers.visibility import is_tiny

Theme = dict[str, str]  # each colour by its name
_BLACK = "000000"
_ROLES = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")
# Any of these shows a run's letters, whatever fills them.
_EFFECTS = ("{*}ln/{*}solidFill", "{*}ln/{*}gradFill", "{*}effectLst/*", "{*}highlight", "{*}hlinkClick")


def theme_of(package: Package, owner: str) -> Theme:
    theme = {"lt1": WHITE, "dk1": _BLACK}
    for part in package.related(owner, "theme"):
        theme |= {
            tag(one.getparent()): _stated(one) for one in package.xml(part).iterfind("*/{*}clrScheme/*/*")
        }
    return with_roles(theme, _ROLES)


def with_roles(theme: Theme, roles: dict[str, str]) -> Theme:
    """`roles` says which of the theme's colours is the background, the text and so on."""
    return theme | {role: theme.get(name, "") for role, name in roles.items()}


def fill_of(properties: Element) -> Element:
    return None if properties is None else next((child for child in properties if tag(child) in _FILLS), None)


def is_clear(fill: Element) -> bool:
    return tag(fill) == "noFill" or attributes(fill.find("*/{*}alpha")).get("val") in ("0", "0%")


def colour_of(fill: Element, theme: Theme) -> str:
    """Known only if it is one colour, with no tint or shade."""
    if fill is None or tag(fill) not in ("solidFill", "bgRef") or len(fill) != 1 or len(fill[0]):
        return ""
    return theme.get(fill[0].get("val"), "") if tag(fill[0]) == "schemeClr" else _stated(fill[0])


def is_invisible(run: Element, theme: Theme, backdrop: Callable[[], str]) -> bool:
    """Only when a run's own properties make that certain."""
    if "sz" in run.attrib and is_tiny(int(run.get("sz")) / 100):
        return True
    fill = fill_of(run)
    if fill is None or any(run.find(effect) is not None for effect in _EFFECTS):
        return False
    return is_clear(fill) or Look(colour=colour_of(fill, theme), fill=backdrop()).is_invisible


def _stated(colour: Element) -> str:
    value: str = colour.get("lastClr") or colour.get("val", "")
    return {"white": WHITE, "black": _BLACK}.get(value, value)
