"""A source as a seat reads it: each passage under the id by which it is cited."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from rebut.core.lines import extent_of, file_and_line, is_code, is_patch, lines_of, numbered
from rebut.core.places import passage_id
from rebut.core.prompt import Material
from rebut.core.source import Passage, Source
from rebut.core.standing import shown
from rebut.core.tokens import estimate_tokens

_FRAME_TOKENS = 30
_LABEL_TOKENS = 8
_NUMBERS = "The number before │ is the line's own in the changed file."
_REMOVED = "A line that begins with - is removed by this change."
_LEGEND = {
    "struck": "⟦struck: …⟧ is struck out: it does not hold, and is no evidence.",
    "removed": "⟦removed: …⟧ is taken out by a change.",
    "comment": "⟦comment: …⟧ is a remark on the document, and no part of it.",
    "recognised": "⟦recognised: …⟧ was read from a picture, and may have mistakes.",
}
_sizes: WeakKeyDictionary[Source, int] = WeakKeyDictionary()  # planning asks several times


def show(source: Source, numbers: Sequence[int] | None = None, *, margins: bool = True) -> Material:
    """These passages, or all. With `margins`, code has its true line numbers."""
    numbers = range(len(source.passages)) if numbers is None else numbers
    if source.kind == "diff" and len(numbers) == len(source.passages):
        return _whole_diff(source)
    lines = lines_of(source, numbers) if margins and is_code(source) else {}
    blocks, earlier, following = [], "", 0
    for number in numbers:
        passage = source.passages[number]
        known = number == following and all(line in earlier for line in passage.context.splitlines())
        context = "" if known or not passage.context else passage.context.strip() + "\n"
        text, place = shown(passage.text, passage.spans), passage.locator
        if number in lines:
            text = numbered(text, lines[number])
            if is_patch(source):
                place = file_and_line(*extent_of(lines[number][: len(passage.text.rstrip("\n").split("\n"))]))
        blocks.append(shown(f"[{passage_id(source.id, number)}] {place}\n{context}", ()) + text.strip("\n"))
        earlier, following = passage.context + passage.text, number + 1
    if standings := {span.standing for number in numbers for span in source.passages[number].spans}:
        blocks.insert(0, " ".join(note for standing, note in _LEGEND.items() if standing in standings))
    extract = " (extracts)" if len(numbers) < len(source.passages) else ""
    return Material("document", f"{source.id} {source.name}{extract}", "\n\n".join(blocks))


def _whole_diff(source: Source) -> Material:
    whole = source.passages[0].but(text=source.text)
    text = numbered(whole.text, lines_of(source.but(passages=(whole,)), [0])[0])
    removes = any(passage.spans for passage in source.passages)
    legend = " ".join([*[_NUMBERS] * (text != whole.text), *[_REMOVED] * removes])
    return Material("diff", f"{source.id} {source.name}", f"{legend}\n{text}".strip("\n"), whole=True)


def frame_of(source: Source) -> int:
    """The tokens that it takes to show any of it."""
    return _FRAME_TOKENS + estimate_tokens(source.name)


def size_of(source: Source) -> int:
    if (size := _sizes.get(source)) is None:
        size = estimate_tokens(show(source, margins=False).text) + frame_of(source)
        if source.kind != "diff" and is_code(source):  # counted, since numbering a whole repository is slow
            size += sum(map(_margins, source.passages))
        _sizes[source] = size
    return size


def cost_of(source: Source, passage: Passage) -> int:
    """The tokens that one more passage takes."""
    text = f"{passage.locator}\n{passage.context}\n{shown(passage.text, passage.spans)}"
    return estimate_tokens(text) + _LABEL_TOKENS + (_margins(passage) if is_code(source) else 0)


def _margins(passage: Passage) -> int:
    text, digits = passage.text, len(str(getattr(passage.place, "last", 0)))
    return round((text.count("\n") + 1 - text.count("\n\n")) * (1.2 * digits + 1))
