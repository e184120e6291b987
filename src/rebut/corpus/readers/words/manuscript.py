"""What Word, OpenDocument and Rich Text share: paragraphs, notes, margins, and what was left out."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256

from rebut.core.places import Label
from rebut.core.source import Passage
from rebut.corpus.readers import limits, symbols
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.office.asides import Asides
from rebut.corpus.readers.office.looks import Look, Run, with_symbols_named, written
from rebut.corpus.readers.reading import Reading
from rebut.corpus.readers.standing import marked
from rebut.corpus.readers.tables import Cell

_STORIES = ("footnotes", "endnotes", "header", "footer")
_PAGE_PICTURE = 24  # square inches; six by four
_LONGEST_NAME = 60


class Story(Flow):
    """Holds blocks back, since they may have to follow the paragraph, or fit in the cell, that they are in."""

    def __init__(self) -> None:
        self.parts: list[tuple[bool, str] | Sequence[Sequence[Cell]]] = []

    def heading(self, text: str) -> None:
        self.parts += [(True, text)] * bool(text.strip())

    def paragraph(self, text: str) -> None:
        self.parts += [(False, text)] * bool(text.strip())

    def table(self, cells: Sequence[Sequence[Cell]]) -> None:
        limits.check_text(sum(len(cell.text) for row in cells for cell in row))
        self.parts.append(list(cells))

    def words(self, after: "Story") -> str:
        """Its paragraphs on one line. A table cannot stand in a line, so it goes to `after`."""
        tables = [part for part in self.parts if not isinstance(part, tuple)]
        after.parts += tables
        return tidy(" ".join([part[1] for part in self.parts if isinstance(part, tuple)]))

    def write(self, flow: Flow, change: Callable[[str], str] = str) -> Flow:
        for part in self.parts:
            if isinstance(part, tuple):
                (flow.heading if part[0] else flow.paragraph)(change(part[1]))
            else:
                flow.table([[cell._replace(text=change(cell.text)) for cell in row] for row in part])
        return flow


class Manuscript:
    def __init__(self, asides: Asides) -> None:
        self.asides = asides
        self.body = Story()
        self._stories: dict[str, Story] = defaultdict(Story)
        self._margins: set[str] = set()
        self._pictures: dict[bytes, str] = {}  # by their hashes
        self._recognised: list[Passage] = []
        self._size = 0

    def hides(self, look: Look) -> bool:
        """Whether to leave out what looks so. If so, it is named."""
        what = "hidden text" if look.is_concealed else "text in the colour of its background"
        return look.is_invisible and self.asides.hides(what)

    def count(self, text: str) -> str:
        """A few bytes can repeat a long text many times."""
        self._size += len(text)
        limits.check_text(self._size)
        return text

    def note(self, kind: str, mark: str, note: Story) -> None:
        tables = Story()
        if (text := note.words(tables)) or tables.parts:
            self._stories[kind].paragraph(f"[{mark}] {text}" if mark else text)
            self._stories[kind].parts += tables.parts

    def margin(self, kind: str, story: Story) -> None:
        """A header or footer, once, though each section may repeat it."""
        if (key := repr(story.parts)) not in self._margins:
            self._margins.add(key)
            self._stories[kind].parts += story.parts

    def picture(self, area: float, content: Callable[[], bytes], look: Look) -> str:
        """What stands for a picture of so many square inches. One as large as a scan is read, after the body."""
        if area < _PAGE_PICTURE or look.struck:
            return self.asides.picture(area)
        if (key := sha256(data := content()).digest()) not in self._pictures:
            limits.check(len(self._pictures) + 1, limits.MAX_PAGES, "pages")
            name = f"picture {len(self._pictures) + 1}"
            found = self.asides.recognise(data)
            self._recognised += [one.but(place=Label(name)) for one in found]
            self._pictures[key] = f"[{name}]" if found else ""
        return self._pictures[key] or self.asides.unread("a large picture")

    def reading(self) -> Reading:
        passages = (*self.body.write(Flow()).passages(), *self._recognised)
        for kind in _STORIES:
            passages += self._stories[kind].write(Flow()).passages(Label(kind))
        return self.asides.reading(passages)


class Line:
    """One paragraph, as its runs come."""

    def __init__(self, script: Manuscript) -> None:
        self.after = Story()  # what is anchored in it: comments, text boxes, charts
        self._script = script
        self._runs: list[tuple[list[str], Look]] = []  # texts that look alike

    @property
    def is_empty(self) -> bool:
        return not self._runs

    def add(self, text: str, look: Look) -> None:
        text = symbols.decoded(text, look.font) if look.font else text
        # So that a hidden phrase is counted once, and a control is answered once, however it is cut into runs.
        kept = Look(look.struck, position=look.position, instead=look.instead)
        look = look._replace(font="") if look.is_invisible else kept
        if not self._runs or self._runs[-1][1] != look or look.position == "note":
            self._runs.append(([], look))
        self._runs[-1][0].append(self._script.count(text))

    def put(self, text: str, look: Look) -> None:
        """Words of the reader's own, which no font or position changes."""
        self.add(text, look._replace(font="", position=""))

    def skip(self, what: str, look: Look) -> None:
        if not self._script.hides(look):
            self.add(f" {self._script.asides.unread(what)} ", look.plain)

    def embed(self, file: tuple[str, bytes] | None, look: Look) -> None:
        """A file that was struck out is not read, since all its text would be live."""
        if not self._script.hides(look.plain):
            self.add(f" {self._script.asides.embed(None if look.struck else file)} ", look.plain)

    def note(self, kind: str, mark: str, note: Story, look: Look) -> None:
        if mark:
            self.add(mark, look._replace(font="", position="note"))
        self._script.note(kind, mark, note)

    def comment(self, author: str, comment: Story) -> None:
        """After the paragraph, so that it does not break a sentence that a seat may quote."""
        whole, tables = Story(), Story()
        if (text := comment.words(tables)) or tables.parts:
            whole.paragraph(f"{tidy(author)[:_LONGEST_NAME]}: {text}" if author.strip() else text)
            whole.parts += tables.parts
            whole.write(self.after, lambda text: marked(text, "comment"))

    def anchor(self, story: Story, look: Look) -> None:
        if story.parts and not self._script.hides(look.plain):
            story.write(self.after, (lambda text: marked(text, "struck")) if look.struck else str)

    def field(self, code: str, look: Look) -> None:
        """One with no saved result. Most show nothing, but these are drawn from their code."""
        words = re.findall(r'"[^"]*"|\S+', code) or [""]
        match words[0].upper(), [word.strip('"') for word in words[1:]]:
            case "SYMBOL", [number, *rest] if re.fullmatch(r"\d{1,4}|0x[\da-cfA-CF][\da-fA-F]{0,3}", number):
                font = rest[rest.index("\\f") + 1] if "\\f" in rest[:-1] else look.font
                self.add(chr(int(number, 16 if "x" in number else 10)), look._replace(font=font))
            case "MACROBUTTON" | "GOTOBUTTON", [_, *shown]:
                self.add(" ".join(shown), look)
            case "EQ", _:
                self.skip("an equation", look)
            case "LISTNUM" | "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT", _:
                self.skip("a clause number", look)
            case "FORMCHECKBOX" | "FORMDROPDOWN" | "CONTROL", _:
                self.skip("a form field", look)
            case "SHAPE" | "EMBED" | "INCLUDETEXT" | "LINK", _:
                self.skip("a linked or drawn object", look)

    def end(self, story: Story, label: str = "", *, is_heading: bool = False) -> None:
        """`label` is its clause number or bullet."""
        runs = list(self._shown())
        text = with_symbols_named(written(runs), self._script.asides)
        if label and (text.strip() or not self._runs):
            is_struck = bool(runs) and all(look.struck for words, look in runs if words.strip())
            text = self._script.count(marked(label, "struck") if is_struck else label) + f" {text}"
        (story.heading if is_heading else story.paragraph)(text)
        story.parts += self.after.parts

    def text(self) -> str:
        return written(self._shown())

    def _shown(self) -> Iterator[Run]:
        for texts, look in self._runs:
            text = "".join(texts)
            if look.is_invisible and (not text.strip() or self._script.hides(look)):
                yield "" if look.hidden else " ", Look(look.struck)
            else:
                yield (look.instead, Look(look.struck)) if look.instead else (text, look)
