"""Rewrites an HTML tree so that its bare text says what a browser shows."""

import re
from itertools import accumulate
from typing import NamedTuple

from rebut.corpus.readers.numbering import numeral
from rebut.corpus.readers.office.equations import mathml
from rebut.corpus.readers.office.package import Element
from rebut.corpus.readers.omissions import Omissions
from rebut.corpus.readers.reading import Settings
from rebut.corpus.readers.standing import marked, unmarked
from rebut.corpus.readers.symbols import decoded, is_symbolic, lowered, raised
from rebut.corpus.readers.visibility import NAMED, Colour, is_alike, is_tiny
from rebut.corpus.readers.web import css
from rebut.corpus.readers.web.bundle import Bundle, Resource
from rebut.corpus.readers.web.css import pixels
from rebut.corpus.readers.web.style_rules import Style

HEADINGS = ("title", "h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = {
    *HEADINGS,
    *"""address article aside blockquote body button caption center dd details div dt fieldset figcaption figure
    footer form header hr legend li main nav ol option p pre section summary table td text textarea th tr
    ul""".split(),  # noqa: SIM905
}
_NOT_CONTENT = ("script", "style", "template", "datalist", "ix:header")
_LIFTED = ("absolute", "fixed")
_BOXES = ("checkbox", "radio")
_FRAMES = ("iframe", "frame")
_UNREAD = {
    **dict.fromkeys(_FRAMES, "a page inside the page"),
    **dict.fromkeys(("object", "embed"), "an embedded object"),
    **dict.fromkeys(("svg", "canvas"), "a drawing"),
    "img": "a picture",
    "video": "a video",
    "audio": "a recording",
}
_NUMBERINGS = {"lower-alpha": "a", "lower-latin": "a", "lower-roman": "i", "decimal": "1", "none": ""}
_NUMBERINGS |= {"upper-alpha": "A", "upper-latin": "A", "upper-roman": "I"}
_ORNAMENT = re.compile("logo|icon|avatar|spacer", re.IGNORECASE)
_FLATTENED = re.compile(r"scale[xy]?\(0\)")
_NO_AREA = re.compile(r"rect\((?:[01](?:px)?[, ]{0,2}){4}\)")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_SMALL = 120  # pixels; a picture with a shorter side is an ornament
_FAR = -999
_LONGEST_MARK = 20


class _Look(NamedTuple):
    """What an element passes on to those inside it."""

    ink: Colour | None
    paper: Colour | None
    font: str = ""
    is_struck: bool = False
    unseen: frozenset[str] = frozenset()  # the properties that make text invisible; a child may undo each


class Rendering(Omissions):
    def __init__(self, root: Element, settings: Settings, page: Resource, bundle: Bundle) -> None:
        super().__init__(settings)
        self.root = root
        self.has_struck_text = False
        self._bundle, self._base = bundle, (page.address, *root.xpath("head/base[@href][1]/@href"))
        self._styles = css.Styles(root, bundle, self._base)
        self._before = ""
        self._lists: list[tuple[int, int, str]] = []  # the next number, the step and the kind
        for element in [each for each in root.iter() if each.tag in _NOT_CONTENT or _is_tooltip(each)]:
            _replace(element, "")
        if page.is_hidden:
            root.set("hidden", "")
        self._visit(root, _Look(None, NAMED["white"]))

    def _visit(self, element: Element, outer: _Look, lineage: css.Lineage = ()) -> Style:
        lineage = self._styles.lineage(element, lineage)
        style = self._styles.of(element, lineage)
        if _is_copy_of_formula(element) or (_is_hidden(element, style) and self._hides(element)):
            _replace(element, "")
            return {}
        look = self._look(element, style, outer)
        if element.tag == "div" and style.get("display") == "inline" and not _is_apart(style):
            element.tag = "span"  # filings wrap each figure in one
        name = element.tag
        if name in BLOCKS or name == "br":
            self._before = ""
        own = look._replace(font="")
        if name in _UNREAD or element.get("type") in _BOXES:  # drawn whatever the colour and size of text
            own = own._replace(ink=None, unseen=own.unseen & {"visibility"})
        if (control := _control(element)) is not None:
            _replace(element, self._shown(control, own))
            return style
        if name in ("ol", "ul"):
            self._lists.append(_numbering(element, style))
        before = self._before
        opening = self._opening(element, style)
        _set(element, "text", self._shown(opening, own) + self._shown(element.text, look))
        apart = " " * style.get("display", "").endswith(("flex", "grid", "table-row"))
        for child in element:
            if self._visit(child, look, lineage).get("position") in _LIFTED:
                look = look._replace(paper=None)  # what follows may lie over it
            _set(child, "tail", apart + self._shown(child.tail, look))
        if name in ("ol", "ul"):
            self._lists.pop()
        elif name not in BLOCKS and (height := _height(name, style)):
            self._shift(element, height, before)
        elif name in ("span", "a", "label") and _is_apart(style) and not _is_initial(element):
            _set(element, "text", f" {element.text or ''}")
            _set(element, "tail", f" {element.tail or ''}")
        return style

    def _hides(self, element: Element) -> bool:
        for frame in filter(None, map(self._framed, element.iter(*_FRAMES))):
            frame.is_hidden = True
        has_words = any(any(map(str.isalnum, text)) for text in element.itertext())
        return self.hides("hidden text") if has_words else not self._settings.include_hidden

    def _framed(self, element: Element) -> Resource | None:
        """The page in a frame, if it is in the bundle, and so is read after this one."""
        return self._bundle.find(*self._base, element.get("src", "")) if element.get("src") else None

    def _look(self, element: Element, style: Style, look: _Look) -> _Look:
        if element.tag in ("s", "del", "strike") or "line-through" in style.get("text-decoration", ""):
            look = look._replace(is_struck=True)
        if look.paper and not self._styles.is_whole:  # a missing sheet may paint any background
            look = look._replace(paper=None)
        if element.tag == "a":
            look = look._replace(ink=None)
        if not style:
            return look
        ink, paper, font, is_struck, unseen = look
        if _may_overlap(style):
            paper = None
        if not css.is_clear(style.get("background", "none")):
            paper = css.colour(style["background"])
        if any(style.get(name, "none") != "none" for name in ("background-image", "text-shadow")):
            paper = None
        if "inset" in style.get("box-shadow", ""):
            paper = None
        if "color" in style:
            ink = css.colour(style["color"])
        if "font-family" in style:
            font = style["font-family"].partition(",")[0].strip("'\" ")
        size = pixels(style.get("font-size", ""))
        is_painted = any(name.endswith(("background-clip", "text-stroke")) for name in style)
        hiding = {
            "visibility": style.get("visibility") in ("hidden", "collapse"),
            "font-size": size is not None and is_tiny(size * 3 / 4),
            "color": css.is_clear(style.get("color", "")) and not is_painted,
        }
        if element.tag not in ("html", "body"):  # which a script reveals when the page has loaded
            unseen = unseen.difference(style).union(name for name, hides in hiding.items() if hides)
        return _Look(ink, paper, font if is_symbolic(font) else "", is_struck, unseen)

    def _shown(self, text: str | None, look: _Look) -> str:
        if not text or text.isspace():
            self._before += " " * bool(text and self._before[-1:].strip())
            return text or ""
        # Filings line up their figures with invisible brackets, which are not worth a note.
        is_unseen = look.unseen or is_alike(look.ink, look.paper)
        if is_unseen and (not any(map(str.isalnum, text)) or self.hides("invisible text")):
            return " "
        if look.font:
            text = decoded(text.replace("\xa0", " "), look.font)
        self._before = (self._before + text)[-80:]
        self.has_struck_text |= look.is_struck
        return marked(text, "struck") if look.is_struck else text

    def _opening(self, element: Element, style: Style) -> str:
        """What an element shows before its own text."""
        if element.tag == "li" and self._lists:
            number, step, kind = self._lists[-1]
            number = _whole(element.get("value"), number)
            self._lists[-1] = number + step, step, kind
            kind = _kind(element, style, kind) if kind else ""
            return f"{numeral(number, kind)}. " if kind else ""
        if element.get("aria-checked") in ("true", "false") and element.find(".//input") is None:
            return " ☒ " if element.get("aria-checked") == "true" else " ☐ "
        if element.tag in _UNREAD and not (element.tag in _FRAMES and self._framed(element)):
            note = "" if _is_ornament(element, style) else self.unread(_UNREAD[element.tag])
            return f" {note} {element.get('alt', '')} "
        return ""

    def _shift(self, element: Element, height: float, before: str) -> None:
        if _is_longer(element, _LONGEST_MARK):
            return _set(element, "text", f" {element.text or ''}")
        whole = "".join(element.itertext())
        text = unmarked(whole)
        following = element.getnext()
        after = (element.tail or "").strip() or ("" if following is None else following.text or "")
        written = raised(text, before, after) if height > 0 else lowered(text, before)
        self._before = before + written
        return _replace(element, written if text == whole else marked(written, "struck"))


def _control(element: Element) -> str | None:
    """What a form's field or a formula shows."""
    if element.tag in ("math", "mml:math", "m:math"):
        for part in element.iter():
            part.tag = part.tag.rpartition(":")[2] or "mrow"
        return f" {mathml(element)} "
    if element.tag == "select":
        options = list(element.iter("option"))
        chosen = [option for option in options if "selected" in option.attrib]
        chosen = chosen if "multiple" in element.attrib else chosen[-1:] or options[:1]
        return f" {', '.join(option.get('label') or ''.join(option.itertext()) for option in chosen)} "
    if element.tag != "input":
        return None
    kind = element.get("type", "text").lower()
    if kind in _BOXES:
        return " ☒ " if "checked" in element.attrib else " ☐ "
    return "" if kind in ("hidden", "password") else f" {element.get('value', '')} "


def _is_hidden(element: Element, style: Style) -> bool:
    if "hidden" in element.attrib and element.get("hidden") != "until-found":
        return True
    if element.tag == "dialog" and "open" not in element.attrib:
        return True
    # A script reveals the body, and a box that is drawn by other means still has its state.
    if not style or element.tag in ("html", "body") or element.get("type") in _BOXES:
        return False
    is_gone = pixels(style.get("opacity")) == 0 or _FLATTENED.search(style.get("transform", ""))
    if style.get("display") == "none" or (is_gone and not {"animation", "transition"} & style.keys()):
        return True
    sides = (pixels(style.get(name)) for name in ("width", "height", "max-width", "max-height"))
    is_clipped = style.get("overflow") == "hidden" and any(side in (0, 1) for side in sides)
    is_clipped &= not any(pixels(style.get(f"padding-{side}")) for side in ("top", "bottom"))  # gives it room
    is_clipped |= "position" in style and bool(_NO_AREA.fullmatch(style.get("clip", "")))
    moves = ("text-indent", "margin-left", *(("left", "top") if "position" in style else ()))
    if is_clipped or any((pixels(style.get(name)) or 0) <= _FAR for name in moves):
        # For screen readers, pages spell out in this way a fraction's bar, a sign or a formula.
        return _is_longer(element, 1) and element.find(".//math") is None
    return False


def _may_overlap(style: Style) -> bool:
    """Whether it may lie over anything, as a caption does over a picture."""
    is_moved = "position" in style and ("top" in style or "bottom" in style)
    is_pulled = style.get("margin-top", "").startswith("-")
    return style.get("position") in _LIFTED or is_moved or is_pulled or "grid-area" in style


def _is_apart(style: Style) -> bool:
    """Whether it is a box of its own, whose words do not run into those beside it."""
    if style.get("float") in ("left", "right") or style.get("position") == "absolute":
        return True
    display = style.get("display")
    return display in ("block", "table-cell") or (display == "inline-block" and "width" in style)


def _is_initial(element: Element) -> bool:
    """Such as the large first letter of a chapter."""
    return len(element.text or "") == 1 and element.text.isupper() and (element.tail or "")[:1].islower()


def _is_longer(element: Element, letters: int) -> bool:
    return any(size > letters for size in accumulate(len(unmarked(t).strip()) for t in element.itertext()))


def _is_tooltip(element: Element) -> bool:
    return bool(element.tag == "title") and next(element.iterancestors("svg"), None) is not None


def _is_copy_of_formula(element: Element) -> bool:
    """KaTeX and MathJax give a formula twice: as MathML, and as loose letters that styles put in place."""
    if element.get("aria-hidden") != "true":
        return False
    names = element.get("class", "").split()
    return "katex-html" in names or str(element.tag) == "mjx-math"


def _is_ornament(element: Element, style: Style) -> bool:
    sides = [
        pixels(s) for name in ("width", "height") if "%" not in (s := style.get(name, element.get(name, "")))
    ]
    if any(side is not None and side < _SMALL for side in sides):
        return str(element.tag) != "audio"
    names = " ".join(element.get(name, "")[:200] for name in ("alt", "src", "class"))
    frames = ("nav", "header", "footer", "button", "svg", *["a"] * (element.tag == "svg"))
    return bool(_ORNAMENT.search(names)) or next(element.iterancestors(*frames), None) is not None


def _height(name: str, style: Style) -> float:
    """Above zero for raised text, below it for lowered."""
    align = style.get("vertical-align", "")
    if name == "sup" or align == "super":
        return 1
    if name == "sub" or align == "sub":
        return -1
    if name not in ("span", "font", "a", "small") or style.get("display", "inline") != "inline":
        return 0
    if align in ("top", "text-top") and re.fullmatch(
        r"[4-8]\d%|smaller|0?\.[4-8]\d*em", style.get("font-size", "")
    ):
        return 1
    shift = pixels(align) or 0
    if style.get("position") == "relative":
        shift += (pixels(style.get("bottom")) or 0) - (pixels(style.get("top")) or 0)
    return shift if abs(shift) > 2 else 0


def _numbering(element: Element, style: Style) -> tuple[int, int, str]:
    step = -1 if "reversed" in element.attrib else 1
    first = _whole(element.get("start"), len(element.findall("li")) if step < 0 else 1)
    return first, step, _kind(element, style, "1" * (element.tag == "ol"))


def _kind(element: Element, style: Style, default: str) -> str:
    words = f"{style.get('list-style-type', '')} {style.get('list-style', '')}".split()
    own = element.get("type") if element.get("type") in _NUMBERINGS.values() else default
    return next((_NUMBERINGS[word] for word in words if word in _NUMBERINGS), own)


def _whole(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r" *-?\d{1,9} *", text) else default


def _set(element: Element, part: str, text: str) -> None:
    if text != (getattr(element, part) or ""):
        setattr(element, part, _NOT_XML.sub(" ", text))


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag = "span"
    _set(element, "text", text)
