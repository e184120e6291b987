"""A map of sources within a number of tokens: long documents by their sections, and other files by folder."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import accumulate
from textwrap import shorten

from rebut.core.lines import is_code
from rebut.core.places import Cells, Lines, Numbered, passage_id
from rebut.core.source import Source
from rebut.core.standing import shown
from rebut.core.tokens import estimate_tokens, fair_shares, head
from rebut.corpus.sections import Section, sections_of

_LONG, _LONG_AMONG_MANY = 8, 40  # passages
_FOR_A_DOCUMENT, _MOST_DOCUMENTS = 150, 12  # tokens that make its sections worth listing
_MORE_TOKENS = 12


def outline(sources: Sequence[Source], tokens: int) -> str:
    """Earlier sources have the first claim to have their sections listed."""
    most = min(max(tokens // (2 * _FOR_A_DOCUMENT), 1), _MOST_DOCUMENTS)
    least = _LONG if len(sources) <= _MOST_DOCUMENTS else _LONG_AMONG_MANY
    long = [source for source in sources if len(source.passages) >= least and not is_code(source)][:most]
    described = {source.id for source in long}
    files = _folders([source for source in sources if source.id not in described], tokens // (1 + bool(long)))
    room, lines = tokens - estimate_tokens(files), []
    for left, source in zip(range(len(long), 0, -1), long, strict=True):
        lines.append(_document(source, room // left))
        room -= estimate_tokens(lines[-1]) + 1
    return head("\n".join(filter(None, [*lines, files])), tokens)


def _document(source: Source, tokens: int) -> str:
    last = source.passages[-1].place
    count = (last.last or last.first) if isinstance(last, Numbered | Lines) else 0
    extent = f"{count:,} {last.kind.removesuffix('s')}s, " * bool(count)
    opening = f"{source.id} {source.name}: {extent}{len(source.passages):,} passages."
    sections, room = sections_of(source), tokens - estimate_tokens(opening) - 2
    if not sections:
        words = shown(source.passages[0].text, source.passages[0].spans)
        return f"{opening} It begins: {head(shorten(words, 200, placeholder=' …'), room - 4)}"
    kept: dict[Section, str] = {}
    for level in (1, 2, 3):
        own = {section: _section(source, section) for section in sections if section.level == level}
        for section in sorted(own, key=lambda section: -min(len(section.passages), 2 + level**3)):
            if (cost := estimate_tokens(own[section]) + 2) <= room:
                kept[section], room = own[section], room - cost
    return f"{opening} {'; '.join(kept[section] for section in sections if section in kept)}".rstrip()


def _section(source: Source, section: Section) -> str:
    place = source.passages[section.passages.start].place
    at = passage_id(source.id, section.passages.start)
    if isinstance(place, Cells):
        at = "sheet"
    elif isinstance(place, Numbered | Lines):
        at = f"{place.kind.removesuffix('s')} {place.first}"
    return f"{shorten(section.title, 64, placeholder='…')} ({at})"


def _folders(sources: Sequence[Source], tokens: int) -> str:
    """A line for each folder, with as many of its files as there is room for."""
    paths = [[source.name] if source.kind != "file" else source.name.split("/") for source in sources]
    groups = _grouped(paths, tokens * 2 // 3)
    by_size = sorted(groups, key=lambda folder: -len(groups[folder]))
    count = _fitting((_line_cost(folder) for folder in by_size), tokens - _MORE_TOKENS)
    folders, others = sorted(by_size[:count]), by_size[count:]
    entries = []
    for folder in folders:
        nearest = sorted(groups[folder], key=lambda at: len(paths[at]))[: tokens // 4]
        entries.append([f"{sources[at].id} {sources[at].name.removeprefix(folder)}" for at in nearest])
    costs = [[estimate_tokens(entry) + 2 for entry in own] for own in entries]
    room = tokens - sum(map(_line_cost, folders)) - _MORE_TOKENS
    lines = []
    shares = fair_shares(list(map(sum, costs)), room)
    for folder, own, cost, share in zip(folders, entries, costs, shares, strict=True):
        listed = own[: _fitting(cost, share)]
        if left := len(groups[folder]) - len(listed):
            listed.append(f"{left:,} {'more' if listed else 'files' if left > 1 else 'file'}")
        lines.append(f"{folder}: " * bool(folder) + ", ".join(listed))
    if others:
        lines.append(
            f"{sum(len(groups[folder]) for folder in others):,} files in {len(others):,} more folders"
        )
    return "\n".join(lines)


def _grouped(paths: Sequence[Sequence[str]], tokens: int) -> dict[str, list[int]]:
    """The paths under each folder that gets a line. The fullest folder is opened first, while the lines fit."""
    groups: dict[str, list[int]] = {}
    waiting = [(-len(paths), "", list(range(len(paths))))] if paths else []
    while waiting:
        _, folder, held = heapq.heappop(waiting)
        depth, inner = folder.count("/"), dict[str, list[int]]()
        for at in held:
            name, *below = paths[at][depth:]
            inner.setdefault(f"{folder}{name}/" if below else folder, []).append(at)
        cost = sum(map(_line_cost, inner)) - _line_cost(folder)
        if cost > tokens and (groups or waiting):
            groups[folder] = held
            continue
        tokens -= cost
        for name, own in inner.items():
            if name == folder:
                groups[name] = own
            else:
                heapq.heappush(waiting, (-len(own), name, own))
    return groups


def _line_cost(folder: str) -> int:
    return estimate_tokens(folder) + _MORE_TOKENS


def _fitting(costs: Iterable[int], tokens: int) -> int:
    return sum(total <= tokens for total in accumulate(costs))
