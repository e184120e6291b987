"""What a seat is shown unasked: a part of the diff, the commit messages, and the code around the change."""

from collections.abc import Iterator, Sequence

from rebut.core.places import Lines, passage_id
from rebut.core.prompt import Material
from rebut.core.source import REPOSITORY, Source
from rebut.core.tokens import head
from rebut.corpus.corpus import Corpus
from rebut.corpus.readers.text import split
from rebut.corpus.selection import Selection
from rebut.corpus.showing import cost_of, frame_of, show, size_of
from rebut.protocols.review.code import Code
from rebut.protocols.review.patches import Patch

_COMMITS_SHARE = 0.1  # of the room, and as much again for the names of the other changed files
_FRAME_TOKENS = 100


def room_for_diff(room: int) -> int:
    return max(int(room * (1 - 2 * _COMMITS_SHARE)) - _FRAME_TOKENS, 1)


def view_of(corpus: Corpus, code: Code, pieces: Sequence[Patch], room: int, name: str) -> Selection:
    """A `name` says how these pieces differ from the whole diff."""
    assert code.diff
    diff, passages = code.diff, {}
    if name:
        diff = diff.but(name=f"{diff.name}, {name}", passages=split("".join(each.text for each in pieces)))
    else:
        passages = {passage_id(diff.id, index): each for index, each in enumerate(diff.passages)}
    commits = [source for source in corpus.shared if source.kind == "commits"]
    messages = _within(_in_order(commits), int(room * _COMMITS_SHARE))
    elsewhere = _elsewhere(code, pieces, int(room * _COMMITS_SHARE))
    touched = {source.id for patch in code.patches if (source := code.files.get(patch.file))}
    named = [
        source
        for source in sorted(corpus.shared, key=lambda source: source.tier)
        if source.kind == "file" and source.tier < REPOSITORY and source.id not in touched
    ]
    wanted = [
        *_in_order([source for source in named if not source.tier]),
        *_around(code, pieces),
        *_in_order([source for source in named if source.tier]),
    ]
    around = _within(wanted, room_for_diff(room) - (size_of(diff) if pieces else 0))
    passages |= {id_: source.passages[number] for id_, (source, number) in (messages | around).items()}
    documents = (*corpus.show(messages), *([show(diff)] if pieces else []), *elsewhere, *corpus.show(around))
    return Selection(documents, passages=passages)


def passages_at(code: Code, file: str, first: int, last: int) -> tuple[str, ...]:
    """The ids of those that hold these lines."""
    return tuple(
        passage_id(source.id, index)
        for source in filter(None, [code.files.get(file)])
        for index, passage in enumerate(source.passages)
        if isinstance(place := passage.place, Lines) and place.first <= last and first <= place.last
    )


def _in_order(sources: Sequence[Source]) -> list[tuple[Source, int]]:
    return [(source, number) for source in sources for number in range(len(source.passages))]


def _around(code: Code, pieces: Sequence[Patch]) -> Iterator[tuple[Source, int]]:
    """The passages of the changed files, the nearest to a change first. A hunk may hold one whole already."""
    ranked = []
    for piece in pieces:
        spans = [(hunk.new, hunk.new + len(hunk.after) - 1) for hunk in piece.hunks]
        for source, number in _in_order(
            [code.files[piece.file]] if spans and piece.file in code.files else []
        ):
            place = source.passages[number].place
            if isinstance(place, Lines) and not any(a <= place.first and place.last <= b for a, b in spans):
                distance = min(max(a - place.last, place.first - b, 0) for a, b in spans)
                ranked.append((distance, source, number))
    return ((source, number) for _, source, number in sorted(ranked, key=lambda each: each[0]))


def _within(wanted: Sequence[tuple[Source, int]], room: int) -> dict[str, tuple[Source, int]]:
    chosen: dict[str, tuple[Source, int]] = {}
    framed = set()
    for source, number in wanted:
        cost = cost_of(source, source.passages[number]) + (source.id not in framed) * frame_of(source)
        if cost <= room and (id_ := passage_id(source.id, number)) not in chosen:
            chosen[id_], room = (source, number), room - cost
            framed.add(source.id)
    return chosen


def _elsewhere(code: Code, pieces: Sequence[Patch], room: int) -> list[Material]:
    shown = {piece.file for piece in pieces}
    if not (others := [patch.file for patch in code.patches if patch.file not in shown]):
        return []
    names = head("\n".join(others), room - _FRAME_TOKENS // 2)
    return [Material("outline", f"{len(others)} other files that the change touches", names)]
