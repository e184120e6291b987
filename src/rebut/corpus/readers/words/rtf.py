"""Reads Rich Text Format. striprtf says what its words stand for, but its own text loses notes and standing."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache, partial

from lxml import etree
from striprtf.striprtf import destinations, specialchars

from rebut.corpus.readers.numbering import spelled
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.embedded import unwrapped
from rebut.corpus.readers.office.equations import omml
from rebut.corpus.readers.office.looks import UNFILLED, Look, box
from rebut.corpus.readers.office.package import Element
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.symbols import bullet, is_symbolic
from rebut.corpus.readers.words.manuscript import Line, Manuscript, Story
from rebut.corpus.readers.words.rtf_groups import Group, Word, code_page, colours, fonts, parse, shape_facts
from rebut.corpus.readers.words.rtf_tables import Table, Text

_SIGNS = specialchars | {"_": "-", "\r": "", "column": "\n"}
_ENDS = ("par", "sect", "page", "\n", "\r")
_WRAPPERS = ("shppict", "nesttableprops", "ud", "result")
_SHAPES = ("shp", "shpgrp", "do", "pict")
_STRIKES = ("strike", "striked", "deleted", "mvf")
_MARKS = {*_STRIKES, "f", "fs", "cf", "cb", "chcbpat", "highlight", "v", "super", "sub", "up"}
_SHOWN_WITH = {"f": "titlepg", "l": "facingp"}  # the first page's margins, and those of left pages
_PLAIN = Look()
_COMPOUND = b"\xd0\xcf\x11\xe0"  # how an embedded file begins
_TWIPS = 1440  # in an inch
_DEFAULT_CHOICE = 25  # a form field with this result shows its default


def read(data: bytes, settings: Settings) -> Reading:
    return _Reader(parse(data), settings).read()


@dataclass
class _State:
    """Lasts to the end of the group."""

    around: Look
    marks: dict[str, int | None] = field(default_factory=dict)  # of the characters, by control word
    paragraph: dict[str, int | None] = field(default_factory=dict)
    spare: int = 1  # how many bytes follow each Unicode character, for programs that lack it


class _Reader:
    def __init__(self, document: Group, settings: Settings) -> None:
        self._document, self._script = document, Manuscript(Asides(settings))
        self._fonts, self._colours, self._words = fonts(document), colours(document), document.numbers
        self._page, self._mentions = code_page(document), cache(document.mentions)
        self._headings = {
            style.numbers.get("s")
            for style in next(document.find("stylesheet"), Group())
            if isinstance(style, Group) and re.fullmatch(rb"(?i)heading \d|title", style.text.strip(b"; "))
        } - {None}
        self._text = Text(self._script)
        self._notes: Counter[str] = Counter()
        self._author = ""
        self._has_backdrop = False  # a picture or shape lies behind this page's text

    def read(self) -> Reading:
        is_coloured = any(self._document.find("background"))
        self._script.body = self._story(self._document, Look(fill="") if is_coloured else Look())
        return self._script.reading()

    def _story(self, group: Group, look: Look) -> Story:
        outer, self._text = self._text, Text(self._script)
        state = _State(look)
        self._walk(group, state)
        self._end_paragraph(state, 0)
        story, self._text = self._text.story, outer
        return story

    def _words_of(self, group: Group, look: Look = _PLAIN) -> str:
        return self._story(group, look).words(Story())

    def _walk(self, group: Group, state: _State) -> None:
        spare = 0
        held, units = bytearray(), bytearray()  # a character may take two bytes, or two Unicode units
        for part in [*group, Word("")]:
            if isinstance(part, bytes):
                part, spare = part[spare:], max(spare - len(part), 0)
                if not part:
                    continue
            is_unit = isinstance(part, Word) and part.name == "u"
            if units and not is_unit:
                self._text.line.add(units.decode("utf-16-be", "replace"), self._look(state))
                units.clear()
            if isinstance(part, bytes):
                held += part
                continue
            if held:
                page = self._font(state)[1] or self._page
                self._text.line.add(held.decode(page, "replace"), self._look(state))
                held.clear()
            spare = 0
            if isinstance(part, Group):
                self._group(part, state)
            elif is_unit:
                units += ((part.number or 0) % 0x10000).to_bytes(2)
                spare = state.spare
            else:
                self._word(part, state)

    def _font(self, state: _State) -> tuple[str, str]:
        return self._fonts.get(state.marks.get("f", self._words.get("deff")), ("", ""))

    def _look(self, state: _State) -> Look:
        marks, around, text = state.marks, state.around, self._text
        fills = [marks.get("highlight"), marks.get("chcbpat"), marks.get("cb"), state.paragraph.get("cbpat")]
        usual = "" if self._has_backdrop or state.paragraph.get("shading") else around.fill
        if _depth(state):
            index = len(text.tables[0].texts) if text.tables else 0
            cell = text.shape.edges[min(index, len(text.shape.edges) - 1)]
            fills.append(cell.get("clcbpat"))
            # An inner table is described only after its text.
            usual = "" if _depth(state) > 1 or cell.get("clshdng") or "cellx" not in cell else usual
        is_raised = marks.get("super") or (marks.get("up") or 0) >= 5
        return Look(
            struck=around.struck or any(marks.get(word) for word in _STRIKES),
            hidden=around.hidden or bool(marks.get("v")),
            position="raised" if is_raised else "lowered" if marks.get("sub") else "",
            font=self._font(state)[0],
            colour=self._colours.get(marks.get("cf"), ""),
            fill=next((self._colours.get(fill, "") for fill in fills if fill), usual),
            points=size / 2 if (size := marks.get("fs")) else None,
        )

    def _word(self, word: Word, state: _State) -> None:
        name, number, text = word.name, 1 if word.number is None else word.number, self._text
        if name in _ENDS:
            self._end_paragraph(state, _depth(state))
            self._has_backdrop &= name not in ("page", "sect")
        elif name in ("cell", "nestcell", "row", "nestrow"):
            depth = max(_depth(state), 2) if name.startswith("nest") else 1
            if name.endswith("cell"):
                self._end_paragraph(state, depth)
                table = text.tables[-1]
                table.texts.append(table.cell.words(table.after))
                table.cell = Story()
            elif len(text.tables) >= depth:
                text.at(depth)
                text.tables[-1].edges, text.tables[-1].left = text.shape.edges, text.shape.left
                text.tables[-1].end_row()
        elif name in _SIGNS:
            text.line.add(_SIGNS[name], self._look(state)._replace(font=""))
        elif name == "trowd":
            text.shape = Table()
        elif name == "trleft":
            text.shape.left = number
        elif name in ("cellx", "clmrg", "clvmrg", "clcbpat", "clshdng"):
            text.shape.edges[-1][name] = number
            text.shape.edges += [{}] * (name == "cellx")
        elif name in ("plain", "pard"):
            (state.marks if name == "plain" else state.paragraph).clear()
        elif name == "nosupersub":
            state.marks |= {"super": 0, "sub": 0}
        elif name == "uc":
            state.spare = max(number, 0)
        elif name in ("intbl", "itap", "s", "outlinelevel", "cbpat", "shading", "ls"):
            state.paragraph[name] = number
        elif name in _MARKS:
            state.marks[name] = number

    def _end_paragraph(self, state: _State, depth: int) -> None:
        text = self._text
        is_heading = state.paragraph.get("s") in self._headings or state.paragraph.get("outlinelevel", 9) != 9
        if text.label is None and state.paragraph.get("ls") and not text.line.is_empty:
            text.label = self._script.asides.unread("a clause number or bullet")
        text.line.end(text.at(depth), text.label or "", is_heading=is_heading)
        text.line, text.label = Line(self._script), None

    def _group(self, group: Group, state: _State) -> None:
        name, line = group.name, self._text.line
        is_aside = name in destinations or group[:1] == [Word("*")] or name in ("listtext", "nonshppict")
        if (not is_aside and name != "field") or name in _WRAPPERS:
            self._walk(group, replace(state, marks=dict(state.marks), paragraph=dict(state.paragraph)))
            return
        look = self._look(state)
        if name in ("listtext", "pntext"):
            self._label(group)
        elif name == "pn":  # how Word 95 puts a paragraph in a list
            state.paragraph["ls"] = int("pnlvlblt" not in group.numbers and "pnlvlcont" not in group.numbers)
        elif name == "field":
            self._field(group, state)
        elif name == "footnote":
            kind = "endnotes" if "ftnalt" in group.numbers else "footnotes"
            self._notes[kind] += 1
            mark = spelled(self._notes[kind], "lowerRoman" if kind == "endnotes" else "decimal")
            line.note(kind, mark, self._story(group, look.plain), look)
        elif name == "atnauthor":
            self._author = self._words_of(group)
        elif name == "annotation":
            line.comment(self._author, self._story(group, _PLAIN))
        elif re.fullmatch("(header|footer)[lrf]?", name):
            is_unused = name[6:] in _SHOWN_WITH and not self._mentions(_SHOWN_WITH[name[6:]])
            self._script.margin(name[:6], self._story(group, Look(hidden=is_unused)))
        elif name in _SHAPES:
            self._shape(group, look)
        elif name == "mmath":
            line.put(omml(self._formula(group, etree.Element("e"), look)), look.plain)
        elif name == "object":
            self._object(group, look)
        elif name == "upr":
            for unicode in group.find("ud"):
                self._group(unicode, state)

    def _label(self, group: Group) -> None:
        """Programs save each clause number as they last showed it."""
        font = self._fonts.get(group.numbers.get("f"), ("", ""))[0]
        codes = "".join(
            chr((p.number or 0) % 0x10000) for p in group if isinstance(p, Word) and p.name == "u"
        )
        label = codes or group.text.decode("latin-1")
        if not is_symbolic(font) and not "\uf000" <= label < "\uf100":
            label = self._words_of(group)
        self._text.label = (
            label if not is_symbolic(font) and any(map(str.isalnum, label)) else bullet(label, font)
        )

    def _field(self, group: Group, state: _State) -> None:
        line, look = self._text.line, self._look(state)
        form = next(group.find("formfield"), Group())
        facts = {
            key: n for part in (form, *form) if isinstance(part, Group) for key, n in part.numbers.items()
        }
        chosen = facts.get("ffres", _DEFAULT_CHOICE)
        chosen = facts.get("ffdefres", 0) if chosen == _DEFAULT_CHOICE else chosen
        result = next((part for part in group if isinstance(part, Group) and part.name == "fldrslt"), Group())
        if facts.get("fftype") == 1:
            line.put(box(chosen == 1), look)
        elif facts.get("fftype") == 2:
            line.put(
                "".join(map(self._words_of, list(form.find("ffl"))[chosen : chosen + 1])) or UNFILLED, look
            )
        else:
            code = "".join(self._words_of(part) for part in group.find("fldinst"))
            if code.upper().startswith("SYMBOL") or not _has_content(result):
                line.field(code, look)
            else:
                self._group(result, state)

    def _shape(self, group: Group, look: Look) -> None:
        facts = shape_facts(group)
        if self._script.hides(Look(hidden=look.hidden or facts.get("fHidden", Group()).text.strip() == b"1")):
            return
        story = Story()
        self._has_backdrop |= group.numbers.get("shpfblwtxt") == 1 and not group.numbers.get("shpfhdr")
        if group.name == "pict":
            story.paragraph(self._picture(group, look))
        elif "gtextUNICODE" in facts:  # a watermark, or other lettering
            story.paragraph(self._words_of(facts["gtextUNICODE"]))
        self._text.line.anchor(story, look)
        # `shprslt` draws it all again, for old programs.
        for part in group.find(*_SHAPES, "shptxt", "dptxbxtext", "shprslt"):
            if part.name in _SHAPES:
                self._shape(part, look)
            elif part.name != "shprslt":
                self._text.line.anchor(self._story(part, Look(fill="")), look)

    def _picture(self, picture: Group, look: Look) -> str:
        size = picture.numbers
        width = size.get("picwgoal", 0) * size.get("picscalex", 100) / 100 / _TWIPS
        height = size.get("pichgoal", 0) * size.get("picscaley", 100) / 100 / _TWIPS
        is_cropped = any(size.get(f"piccrop{side}", 0) > 0 for side in "tblr")
        return self._script.picture(
            width * height, bytes if is_cropped else partial(_bytes_of, picture), look
        )

    def _object(self, group: Group, look: Look) -> None:
        _, start, rest = _bytes_of(next(group.find("objdata"), Group())).partition(_COMPOUND)
        file = unwrapped(f"object{len(self._script.asides.files) + 1}.bin", start + rest) if start else None
        self._text.line.embed(file, look)

    def _formula(self, group: Group, parent: Element, look: Look) -> Element:
        """Its groups are named as Word's equations name their elements."""
        for part in group:
            if isinstance(part, Group) and part.name != "mmathPict":
                name, inner = part.name.removeprefix("m"), self._look(_State(look, {**part.numbers})).plain
                if name == "r" or "mr" in part.numbers:
                    etree.SubElement(etree.SubElement(parent, "r"), "t").text = self._words_of(part, inner)
                elif name.lower().endswith("chr") or name == "type":
                    etree.SubElement(parent, name, val=self._words_of(part))
                else:
                    is_math = part.name.startswith("m")
                    self._formula(part, etree.SubElement(parent, name) if is_math else parent, inner)
        return parent


def _depth(state: _State) -> int:
    depth = state.paragraph.get("itap") or state.paragraph.get("intbl") or 0
    return min(max(depth, 0), 20)


def _has_content(group: Group) -> bool:
    return any(
        _has_content(part)
        if isinstance(part, Group)
        else part.name == "u"
        if isinstance(part, Word)
        else part
        for part in group
    )


def _bytes_of(group: Group) -> bytes:
    digits = re.sub(rb"[^0-9a-fA-F]+", b"", group.text)
    return bytes.fromhex(digits[: len(digits) // 2 * 2].decode())
