"""Reads a PowerPoint deck: each slide's title, shapes, tables, charts, notes and comments."""

from functools import cache, partial

from rebut.core.places import Numbered
from rebut.core.source import Passage
from rebut.corpus.readers import limits
from rebut.corpus.readers.decks.layers import TITLES, Layers, role
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.office import paint
from rebut.corpus.readers.office.drawings import Drawings, is_cropped, is_hidden
from rebut.corpus.readers.office.package import Element, Package, attributes, link_id, tag
from rebut.corpus.readers.office.shape_text import text_of
from rebut.corpus.readers.omissions import ranges
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.standing import marked

_NO = ("0", "false")
_ENDLESS = 1 << 40
_LOGO = 0.08  # of the slide; a smaller picture is an ornament
_PAGE = 0.4  # a larger one, with no more words than a caption, is a picture of a page
_CAPTION = 100
_DRAWN = (".emf", ".wmf", ".svg")


def read(data: bytes, settings: Settings) -> Reading:
    package = Package(data, limits.MAX_DECK_TAGS)
    deck = _Deck(package, settings)
    limits.check(len(deck.slides), limits.MAX_PAGES, "slides")
    passages: list[Passage] = []
    empty, hidden, size = [], [], 0
    for number, part in enumerate(deck.slides, 1):
        slide = package.xml(part)
        if slide.get("show") in _NO and not settings.include_hidden:
            hidden.append(number)
            continue
        deck.where = f"slide {number}"
        found = deck.slide(slide, part, Numbered("slide", number))
        passages += found
        size += sum(len(passage.text) for passage in found)
        limits.check_text(size)
        limits.check_passages(len(passages))
        if not found:
            empty.append(number)
    gaps = [f"no text on {ranges('slide', empty)}"] if empty else []
    return deck.reading(passages, gaps, [ranges("slide", hidden)] if hidden else [])


class _Deck(Drawings):
    _layers: Layers
    _is_bare: bool

    def __init__(self, package: Package, settings: Settings) -> None:
        super().__init__(package, settings)
        main = package.main()
        root, links = package.xml(main), package.links(main)
        self.slides = [links[link_id(slide)].part for slide in root.iterfind("{*}sldIdLst/{*}sldId")]
        size = attributes(root.find("{*}sldSz"))
        self._size = int(size.get("cx", _ENDLESS)), int(size.get("cy", _ENDLESS))
        self._authors = {
            author.get("id"): author.get("name")
            for kind in ("commentAuthors", "authors")
            for part in package.related(main, kind)
            for author in package.xml(part)
        }
        self._shared = cache(package.xml)  # layouts and masters
        self._theme_of = cache(partial(paint.theme_of, package))
        self._shown: set[str] = set()
        self._pages: list[Element] = []  # this slide's pictures that may be all that it says

    def slide(self, slide: Element, part: str, place: Numbered) -> tuple[Passage, ...]:
        layouts = self._package.related(part, "slideLayout")[:1]
        masters = [
            master for layout in layouts for master in self._package.related(layout, "slideMaster")[:1]
        ]
        layers = [slide, *map(self._shared, layouts + masters)]
        self._layers = Layers(layers, self._theme_of(masters[0]) if masters else {}, self._size)
        flow = Flow()
        self._is_bare = sum(len(text.text or "") for text in slide.iter("{*}t")) < _CAPTION
        is_blank = slide.find(".//{*}t") is None
        self._pages = slide.findall("{*}cSld/{*}bg/{*}bgPr/{*}blipFill") if is_blank else []
        for shape in sorted(slide.iterfind("{*}cSld/{*}spTree/*"), key=lambda s: role(s) not in TITLES):
            self.add(flow, shape, part)
        for controls in slide.iterfind("{*}cSld/{*}controls"):
            self.add(flow, controls, part)
        for above, layer, name in zip(layers, layers[1:], layouts + masters, strict=False):
            if above.get("showMasterSp") in _NO:
                break
            if name not in self._shown:  # a line such as "Unaudited" on every slide is read once
                self._shown.add(name)
                for shape in layer.iter("{*}sp"):
                    is_group_hidden = any(map(is_hidden, shape.iterancestors("{*}grpSp")))
                    if role(shape) is None and not (is_group_hidden and self.hides("a hidden shape")):
                        self.add(flow, shape, name)
        recognised = [passage for page in self._pages for passage in self._recognise(flow, page, part)]
        self._add_remarks(flow, part)
        return (
            *flow.passages(place),
            *(passage.but(place=place) for passage in recognised),
        )

    def add_picture(self, flow: Flow, picture: Element) -> None:
        share = self._layers.share(picture)
        if self._is_bare and share >= _PAGE:
            self._pages.append(picture)
        elif share >= _LOGO:
            self.skip(flow, "a picture")
        else:
            self.picture(0)

    def _recognise(self, flow: Flow, picture: Element, part: str) -> tuple[Passage, ...]:
        source = self._package.target(part, attributes(picture.find(".//{*}blip")).get("embed", ""))
        is_legible = source and not source.endswith(_DRAWN) and not is_cropped(picture)
        if not (found := self.recognise(self._package.content(source)) if is_legible else ()):
            self.skip(flow, "a picture")
        return found

    def add(self, flow: Flow, element: Element, part: str) -> None:
        is_shape = tag(element) in ("sp", "pic", "graphicFrame")
        if is_shape and self._layers.is_off_slide(element):
            is_bare = tag(element) == "sp" and not text_of(element)
            if is_bare or self.hides("a shape off the slide"):
                return
        if tag(element) == "txBody" and role(element.getparent()) in TITLES:
            flow.heading(self.text(element))
        else:
            super().add(flow, element, part)

    def list_styles(self, shape: Element) -> list[Element]:
        return self._layers.list_styles(shape)

    def is_invisible(self, run: Element, shape: Element) -> bool:
        return paint.is_invisible(run, self._layers.theme, lambda: self._layers.backdrop(shape))

    def _add_remarks(self, flow: Flow, part: str) -> None:
        for notes in self._package.related(part, "notesSlide"):
            shapes = self._package.xml(notes).iter("{*}sp")
            text = "\n".join(text_of(shape) for shape in shapes if role(shape) in ("body", "obj", None))
            if text.strip():
                flow.paragraph(f"Notes: {text}")
        for comments in self._package.related(part, "comments"):
            for thread in self._package.xml(comments).iter("{*}cm"):
                for comment in thread.iter("{*}cm", "{*}reply"):
                    bodies = map(text_of, comment.iterfind("{*}txBody"))
                    author = self._authors.get(comment.get("authorId"))
                    if text := comment.findtext("{*}text") or "\n".join(bodies):
                        flow.paragraph(marked(f"{author}: {text}" if author else text, "comment"))
