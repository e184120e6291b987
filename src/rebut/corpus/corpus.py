"""A run's sources: what its seats are shown first, and what they can look up."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from rebut.core.lines import extent_of, file_and_line, is_code, lines_of
from rebut.core.places import passage_id, source_and_index
from rebut.core.prompt import Material
from rebut.core.source import Source
from rebut.corpus.index import OpenIndex
from rebut.corpus.selection import Selection, select
from rebut.corpus.showing import cost_of, frame_of, show, size_of
from rebut.system.errors import RebutError

if TYPE_CHECKING:
    from rebut.corpus.search import Search

_SEARCH_TOKENS, _READ_TOKENS, _LISTING_TOKENS = 2500, 6000, 1500
_MOST_HITS = 8
_MOST_NAMED = 15  # further exact matches, by their places alone
_LONGEST_REQUEST = 1000  # characters

Located = tuple[Source, int]  # a passage, counted from 0


class Hits(NamedTuple):
    """What a look-up gives."""

    passages: tuple[str, ...]  # their ids, such as S1.12
    note: str = ""  # for the seat: that nothing matched, or how to go on. It may hold the names of files.


class Corpus:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources  # by id; it grows as research and tools read
        self.index: OpenIndex | None = None  # the store's, which a live run sets
        self._shared: list[Source] = []
        self._counted = 0
        self._search: Search | None = None

    @property
    def shared(self) -> list[Source]:
        """Without those that a tool read for one seat, and the user's messages."""
        if len(self._sources) != self._counted:
            self._counted = len(self._sources)
            self._shared = [each for each in self._sources.values() if not (each.private or each.interjected)]
        return self._shared

    @property
    def tokens(self) -> int:
        return sum(map(size_of, self.shared))

    @property
    def diff_tokens(self) -> int:
        return sum(size_of(source) for source in self.shared if source.kind == "diff")

    @property
    def named_tokens(self) -> int:
        """Of a diff, and of what the user gave outright."""
        return sum(size_of(source) for source in self.shared if not source.tier)

    def fits(self, tokens: int) -> bool:
        """Whether there is nothing to choose. A diff is never cut, so it leaves no choice either."""
        return self.tokens <= max(tokens, self.diff_tokens)

    def select(self, tokens: int, queries: Sequence[str]) -> Selection:
        return select(self.shared, tokens, queries, self._searcher)

    def has_more_than(self, shown: Collection[str]) -> bool:
        """Whether any passage is not among these ids, so that there is something to look up."""
        return any(_id((each, n)) not in shown for each in self.shared for n in range(len(each.passages)))

    def search(
        self,
        query: str,
        source: str | None = None,
        *,
        tokens: int = _SEARCH_TOKENS,
        known: Collection[str] = (),
    ) -> Hits:
        """The best passages within `tokens`. Those in `known` are only named. Raises RebutError for the seat."""
        from rebut.corpus.addresses import positions_named

        if not query.strip("\"'` \t\n"):
            raise RebutError(
                "The query is empty.", "Give a few words, a name in the code, or a quoted phrase."
            )
        sources, name = self.shared, (source or "").strip()[:_LONGEST_REQUEST]
        among = positions_named(sources, name) if name.lower() not in ("", "all", "*") else None
        ranking = self._searcher().rank(query[:_LONGEST_REQUEST], among)
        if not ranking.best:
            return Hits(
                (), "Nothing matches. Try fewer or other words" + (", or every source." if among else ".")
            )
        best = [(sources[at], number) for at, number in ranking.best[: 10 * _MOST_HITS]]
        # Where the best are known already, what ranks far below them would only fill the seat's room.
        worthy = best[: max(_MOST_HITS + 2, ranking.exact)]
        new = _within(islice((each for each in worthy if _id(each) not in known), _MOST_HITS), tokens)
        notes = []
        if seen := [_id(each) for each in best[:_MOST_HITS] if _id(each) in known]:
            notes.append(f"These match, and you have them already: {', '.join(seen)}.")
        if ranking.query.is_exact and not ranking.exact:
            notes.append("No passage has exactly that text; these have some of its words.")
        listed = {*new, *seen}
        if others := [each for each in best[: ranking.exact] if _id(each) not in listed][:_MOST_NAMED]:
            places = ", ".join(_place(each, ranking.query.strings) for each in others)
            notes.append(f"{ranking.exact:,} passages have the exact text. Among the others: {places}.")
        return Hits(new, " ".join(notes))

    def read(
        self, source: str, at: str = "", *, tokens: int = _READ_TOKENS, known: Collection[str] = ()
    ) -> Hits:
        """The passages at a place, as far as `tokens` go; or the outline of a folder. Otherwise as `search`."""
        from rebut.corpus.addresses import outlined, passages_at
        from rebut.corpus.outline import outline

        source, at = source[:_LONGEST_REQUEST], at[:_LONGEST_REQUEST]
        if listed := outlined(self.shared, source, at):
            return Hits((), outline(listed, min(tokens, _LISTING_TOKENS)))
        there = list(passages_at(self.shared, source, at))
        found = [each for each in there if _id(each) not in known]
        seen = ", ".join([_id(each) for each in there if _id(each) in known][:_MOST_NAMED])
        new = _within(found, tokens)
        if not (rest := found[len(new) :]):
            had = f"You have the rest of it already: {seen}." if seen else ""
            return Hits(new, had if new else f"You have all of that already: {seen}.")
        last = next(each for each in reversed(rest) if each[0] is rest[0][0])
        locator = rest[0][0].passages[rest[0][1]].locator
        return Hits(new, f'It goes on at {locator}. For the rest, read "{_id(rest[0])}-{_id(last)}".')

    def show(self, passages: Iterable[str]) -> list[Material]:
        """These passages as a seat reads them: a part for each source, in the order of its first mention."""
        numbers: dict[str, set[int]] = {}
        for source, index in map(source_and_index, passages):
            numbers.setdefault(source, set()).add(index)
        return [show(self._sources[source], sorted(own)) for source, own in numbers.items()]

    def outline(self, tokens: int) -> Material:
        """For a seat that must say what to look for."""
        from rebut.corpus.outline import outline

        by_tier = sorted(self.shared, key=lambda source: source.tier)
        return Material("document", "the list of documents", outline(by_tier, tokens))

    def _searcher(self) -> "Search":
        from rebut.corpus.search import Search

        if self._search is None or len(self._search.sources) != len(self.shared):
            self._search = Search(self.shared, self.index)
        return self._search


def _id(located: Located) -> str:
    return passage_id(located[0].id, located[1])


def _place(located: Located, strings: Sequence[str]) -> str:
    """Its id, and where in it the first of these strings stands."""
    source, number = located
    text = source.passages[number].text
    if not is_code(source):
        return f"{_id(located)} ({source.passages[number].locator})"
    start = next(chain((text.find(string) for string in strings if string in text), [0]))
    line = lines_of(source, [number])[number][text.count("\n", 0, start)]
    return f"{_id(located)} ({file_and_line(*extent_of([line]))})"


def _within(passages: Iterable[Located], tokens: int) -> tuple[str, ...]:
    """The first of them that fit, and at least one."""
    kept: list[str] = []
    framed = set()
    for source, number in passages:
        tokens -= cost_of(source, source.passages[number]) + (source.id not in framed) * frame_of(source)
        if tokens < 0 and kept:
            break
        kept.append(_id((source, number)))
        framed.add(source.id)
    return tuple(kept)
