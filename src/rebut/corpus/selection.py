"""The part of the sources that every seat is shown first."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from rebut.core.citation import Citation
from rebut.core.lines import is_code
from rebut.core.notes import Note
from rebut.core.places import passage_id
from rebut.core.printed import first_few
from rebut.core.prompt import Material
from rebut.core.source import Passage, Source
from rebut.core.tokens import estimate_tokens, fair_shares
from rebut.corpus.showing import cost_of, frame_of, show, size_of

if TYPE_CHECKING:
    from rebut.corpus.search import Key, Search

_MOST_PLACES = 12  # listed in a notice
_SAME_WORDS = 0.85  # a passage that shares more with a chosen one adds nothing
_CHECKED_FOR_TWINS = 60
_OUTLINE_SHARE, _MOST_OUTLINE, _OUTLINE_FRAME = 0.1, 5000, 40
_LEAST_OUTLINE = 25
_NOTES_SHARE = 0.1
_STATEMENTS_SHARE = 0.5
_TOKENS_A_HIT = 100  # few passages are shorter, so that a search this deep fills the room
_NOT_SHOWN = "the documents that are not shown whole"

Chosen = dict[int, set[int]]  # the passages of each source, by its position


@dataclass(frozen=True)
class Selection:
    documents: tuple[Material, ...] = ()
    left_out: tuple[Note, ...] = ()
    passages: Mapping[str, Passage] = field(default_factory=dict)  # those of the documents, by id


def select(
    sources: Sequence[Source],
    tokens: int,
    queries: Sequence[str],
    search: Callable[[], "Search"],
) -> Selection:
    """A diff stays whole. Then each tier of sources takes what it needs, and an outline tells of the rest."""
    sizes = [size_of(source) for source in sources]
    chosen = {at: set(range(len(each.passages))) for at, each in enumerate(sources) if each.kind == "diff"}
    room = tokens - sum(sizes[at] for at in chosen)
    tiers: dict[int, list[int]] = {}
    for at in sorted(set(range(len(sources))) - set(chosen)):
        tiers.setdefault(sources[at].tier, []).append(at)
    for_outline = min(int(max(room, 0) * _OUTLINE_SHARE), _MOST_OUTLINE)
    waiting = [tiers[tier] for tier in sorted(tiers)]
    while waiting and (size := sum(sizes[at] for at in waiting[0])) <= room:
        chosen |= {at: set(range(len(sources[at].passages))) for at in waiting.pop(0)}
        room -= size
    outline = []
    if waiting:
        from rebut.corpus.outline import outline as outline_of

        rest = [sources[at] for tier in waiting for at in tier]
        for_outline = min(for_outline, room - _OUTLINE_FRAME)
        if has_outline := for_outline >= _LEAST_OUTLINE:
            for_outline = estimate_tokens(outline_of(rest, for_outline))
            room -= for_outline + _OUTLINE_FRAME
        for tier in waiting[1:]:  # a few notes beside a report that is cut in any case
            if (size := sum(sizes[at] for at in tier)) <= room * _NOTES_SHARE:
                chosen |= {at: set(range(len(sources[at].passages))) for at in tier}
                room -= size
        if room > 0:
            _Choice(search(), sizes, chosen, room).fill(waiting[0], queries)
        cut = [at for tier in waiting for at in tier if len(chosen.get(at, ())) < len(sources[at].passages)]
        cut.sort(key=lambda at: (sources[at].tier, -len(chosen.get(at, ()))))
        if chosen and (has_outline or len(chosen) < len(sources)):
            text = outline_of([sources[at] for at in cut], max(for_outline, _LEAST_OUTLINE))
            outline.append(Material("outline", _NOT_SHOWN, text))
    numbers = {at: sorted(chosen[at]) for at in sorted(chosen)}
    return Selection(
        (*(show(sources[at], own) for at, own in numbers.items()), *outline),
        _left_out(sources, numbers),
        {passage_id(sources[at].id, n): sources[at].passages[n] for at, own in numbers.items() for n in own},
    )


def cited_passages(sources: Sequence[Source], citations: Sequence[Citation]) -> Selection:
    """Those alone, and all of the user's own facts."""
    cited, documents = {each.passage for each in citations}, []
    for source in sources:
        every = range(len(source.passages))
        if numbers := [n for n in every if source.kind == "fact" or passage_id(source.id, n) in cited]:
            documents.append(show(source, numbers))
    return Selection(tuple(documents))


@dataclass
class _Choice:
    search: "Search"
    sizes: Sequence[int]
    chosen: Chosen
    room: int

    def fill(self, tier: list[int], queries: Sequence[str]) -> None:
        """Short sources stay whole. Of the others come the main statements, then each query's hits in turn."""
        sources, named = self.search.sources, not self.search.sources[tier[0]].tier
        depth = max(2 * self.room // _TOKENS_A_HIT // max(len(queries), 1), 100)
        rankings = [self.search.rank(query, tier, depth) for query in queries]
        turns = zip_longest(*(ranking.best for ranking in rankings))
        hits = list(dict.fromkeys(hit for turn in turns for hit in turn if hit))
        shares = fair_shares([self.sizes[at] for at in tier], self.room * 2 // 3)
        whole = [at for at, share in zip(tier, shares, strict=True) if share >= self.sizes[at]]
        short, least = set(whole), self.room / (2 * len(tier))
        if named:  # such a file stays whole too, if that leaves each of the others half of an equal share
            by_merit = dict.fromkeys([*(at for at, _ in hits), *tier])
            whole += [at for at in by_merit if sources[at].kind == "file" and at not in short]
        cut = len(tier)
        for at in whole:
            if at in short or self.room - self.sizes[at] >= least * (cut - 1):
                self.chosen[at] = set(range(len(sources[at].passages)))
                self.room, cut = self.room - self.sizes[at], cut - 1
        long = {at for at in tier if at not in self.chosen}
        kept = self.room * (1 - _STATEMENTS_SHARE)
        # In a repository, a financial statement is some test's sample.
        is_repository = not named and 2 * sum(is_code(sources[at]) for at in tier) > len(tier)
        words = rankings[0].query.words if rankings else []
        for statement in () if is_repository else self.search.filings.main(words, long):
            if self.room - sum(map(self._cost, statement)) >= kept:
                self._take(iter(statement), twins=0)
        beside = ((at, number + step) for at, number in hits for step in (1, -1))
        self._take(chain(hits, beside, _from_the_start(sources, sorted(long))), twins=_CHECKED_FOR_TWINS)

    def _cost(self, key: "Key") -> int:
        source = self.search.sources[key[0]]
        return cost_of(source, source.passages[key[1]]) + (0 if key[0] in self.chosen else frame_of(source))

    def _take(self, keys: Iterator["Key"], twins: int) -> None:
        seen: list[set[str]] = []
        misses = 0
        for at, number in keys:
            passages = self.search.sources[at].passages
            if not 0 <= number < len(passages) or number in self.chosen.get(at, ()):
                continue
            if (cost := self._cost((at, number))) > self.room:
                if self.room < _TOKENS_A_HIT or (misses := misses + 1) > _TOKENS_A_HIT:
                    break
                continue
            words = set(re.findall(r"\w+", passages[number].text.lower())) if len(seen) < twins else set()
            if words and any(len(words & other) > _SAME_WORDS * len(words | other) for other in seen):
                continue
            seen += [words] * bool(words)
            self.chosen.setdefault(at, set()).add(number)
            self.room -= cost


def _from_the_start(sources: Sequence[Source], positions: list[int]) -> Iterator["Key"]:
    """Each one's first passage, then each one's second, and so on."""
    number = 0
    while positions := [at for at in positions if number < len(sources[at].passages)]:
        yield from ((at, number) for at in positions)
        number += 1


def _left_out(sources: Sequence[Source], chosen: Mapping[int, list[int]]) -> tuple[Note, ...]:
    cut = {
        at: chosen.get(at, [])
        for at, each in enumerate(sources)
        if len(chosen.get(at, ())) < len(each.passages)
    }
    if len(cut) <= _MOST_PLACES:
        return tuple(_what_was_left_out(sources[at], numbers) for at, numbers in cut.items())
    total = sum(len(sources[at].passages) for at in cut)
    unseen, in_part = total - sum(map(len, cut.values())), sum(map(bool, cut.values()))
    said = f"Left out {unseen:,} of the {total:,} passages of {len(cut):,} documents, to fit the context."
    return (Note(said, "limit", f"The seats see parts of {in_part:,} of them."),)


def _what_was_left_out(source: Source, numbers: Sequence[int]) -> Note:
    if not numbers:
        return Note(
            f"Left out {source.name}: other passages matched better, and filled the context.", "limit"
        )
    places = list(dict.fromkeys(source.passages[number].locator for number in numbers))
    total = len(source.passages)
    return Note(
        f"Left out {total - len(numbers)} of the {total} passages of {source.name}, to fit the context.",
        "limit",
        f"The seats see parts of: {first_few(places, _MOST_PLACES)}.",
    )
