"""Ranks passages for a query by BM25, from the counts of a run's own documents alone.

The index names the passages that hold the query's rarer words. Only the likeliest of those are then scored in
full, so that a search takes about as long in a large corpus as in a small one.
"""

import heapq
import math
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import accumulate
from operator import neg
from typing import NamedTuple
from weakref import finalize

from rebut.core.lines import is_code
from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.corpus.filings import Filings
from rebut.corpus.index import WORD, Among, Index, OpenIndex, stems
from rebut.corpus.queries import DEFINES, Query, parse, pattern_of
from rebut.corpus.stored import id_of

_BOILERPLATE = (
    *(
        "forward-looking statements",
        "forward looking statements",
        "safe harbor",
        "by reference",
        "check mark",
    ),
    *("/s/", "conference call", "webcast", "hereby certif", "(exhibit "),
    *("pursuant to the requirements", "pursuant to rule", "pursuant to section"),
)
_FIGURE = re.compile(r"[$€£¥]\s?\(?\d|%|,\d{3}")
_CONTENTS_LINE = re.compile(r"[a-z)] (?:\| )?\d{1,3}$", re.MULTILINE)
_SCORED = 80  # passages, unless more are asked for
_COMMON = 1500  # a term in more passages, and in a sixteenth of all, is not counted to the end
_MOST_ROWS = 9000  # looked at to find the likeliest
_COMMON_NAME = 200  # a word in more sources' names tells none of them apart
_K1, _B = 1.2, 0.75  # BM25's usual constants, which are FTS5's too
_CONTEXT_WEIGHT, _NAME_WEIGHT = 0.6, 0.3

Key = tuple[int, int]  # a source's position, and its passage's


class Ranking(NamedTuple):
    best: list[Key]
    exact: int  # how many hold one of the query's strings; those begin `best`
    query: Query


class _Scope(NamedTuple):
    positions: frozenset[int]
    rows: Among
    size: int  # in passages
    mean: float  # their length in words


class _Term(NamedTuple):
    rows: list[int]
    named: set[int]  # the sources whose names have it
    rarity: float
    is_common: bool


class Search:
    def __init__(self, sources: Sequence[Source], stored: OpenIndex | None) -> None:
        self.sources = sources
        self.filings = Filings(sources)
        self._scopes: dict[tuple[int, ...] | None, _Scope] = {}
        self._starts = list(accumulate((len(source.passages) for source in sources), initial=0))
        self._is_code = list(map(is_code, sources))
        self._ids = [id_of(source.passages) for source in sources]
        with suppress(sqlite3.Error):  # on a full or locked disk, an index in memory gives the same answer
            if index := stored and stored(list(set(self._ids))):
                self._open(index)
                return
        self._open(Index.in_memory())

    def _open(self, index: Index) -> None:
        finalize(self, index.close)  # a run keeps it open for as long as it has its corpus
        covered = index.cover({id: each.passages for id, each in zip(self._ids, self.sources, strict=True)})
        self._index, self._rows = index, [covered[id] for id in self._ids]
        self._scopes.clear()
        self._keys: dict[int, list[Key]] = {}  # by row; two files may have the same text
        for position, rows in enumerate(self._rows):
            for number in range(len(rows.lengths)):
                self._keys.setdefault(rows.first + number, []).append((position, number))

    @cached_property
    def _names(self) -> tuple[Index, Among]:
        index = Index.in_memory()
        finalize(self, index.close)
        names = [Passage(text=source.name, place=Label("")) for source in self.sources]
        return index, Among.of(list(index.cover({"": names}).values()))

    def rank(self, query: str, among: Sequence[int] | None = None, depth: int = _SCORED) -> Ranking:
        """The passages that match, best first, in all sources or in those at the positions `among`."""
        with suppress(sqlite3.Error):
            return self._rank(parse(query), self._scope(among), depth)
        self._open(Index.in_memory())
        return self._rank(parse(query), self._scope(among), depth)

    def _scope(self, among: Sequence[int] | None) -> _Scope:
        key = None if among is None or len(among) == len(self.sources) else tuple(among)
        if key not in self._scopes:
            positions = range(len(self.sources)) if key is None else key
            rows = [self._rows[position] for position in positions]
            size, words = sum(len(each.lengths) for each in rows), sum(sum(each.lengths) for each in rows)
            self._scopes[key] = _Scope(
                frozenset(positions), Among.of(rows), size, words / size if words else 1
            )
        return self._scopes[key]

    def _rank(self, query: Query, scope: _Scope, depth: int) -> Ranking:
        terms = {words: self._term(words, scope) for words in query.terms}
        exact = self._exact(query, scope)
        likely = self._likely(terms, scope, depth)
        first = [key for _, key in heapq.nsmallest(depth, zip(map(neg, exact.values()), exact, strict=True))]
        figures = [] if query.is_exact else self.filings.answering(query.words, scope.positions)
        keys = [*first, *(key for statement in figures for key in statement)]
        scores = self._scores(
            list(dict.fromkeys(keys if exact and query.is_exact else keys + likely)), terms, scope
        )
        ranked = sorted(scores, key=lambda key: (-scores[key], key))
        holders = sorted(first, key=lambda key: (-exact[key], -scores[key], key))
        # Each statement's two best parts, as a search has few places.
        leading = [key for statement in figures for key in sorted(statement, key=ranked.index)[:2]]
        return Ranking(list(dict.fromkeys([*holders, *leading, *ranked])), len(exact), query)

    def _term(self, words: str, scope: _Scope) -> _Term:
        most = max(_COMMON, scope.size // 16)
        rows = self._index.holding(words, scope.rows, most)
        named = self._named(words, scope)
        in_named = sum(self._starts[position + 1] - self._starts[position] for position in named)
        count = min(max(len(rows) * (1 + 2 * (len(rows) == most)), in_named), scope.size)
        rarity = max(math.log((scope.size - count + 0.5) / (count + 0.5)), 1e-6)
        return _Term(rows, named, rarity, len(rows) == most)

    def _named(self, words: str, scope: _Scope) -> set[int]:
        names, among = self._names
        named = {row - among.first for row in names.holding(words, among, _COMMON_NAME)}
        return named & scope.positions if len(named) < _COMMON_NAME else set()

    def _likely(self, terms: dict[str, _Term], scope: _Scope, depth: int) -> list[Key]:
        """By the rarity of the terms that each passage, or its source's name, holds."""
        held: defaultdict[int, float] = defaultdict(float)
        by_name: defaultdict[int, float] = defaultdict(float)
        left = _MOST_ROWS * depth // _SCORED
        for words, (rows, named, rarity, is_common) in sorted(
            terms.items(), key=lambda pair: -pair[1].rarity
        ):
            for position in named:
                by_name[position] += rarity / 2
            if not held or (len(rows) * (1 + 2 * is_common) <= left):
                every = self._index.holding(words, scope.rows) if is_common else rows
                left -= len(every)
                for row in every:
                    held[row] += rarity
        found = [
            (-score - by_name.get(key[0], 0), key)
            for row, score in held.items()
            for key in self._keys.get(row, ())
            if key[0] in scope.positions
        ]
        openings = heapq.nsmallest(
            depth // 8, ((-score, (position, 0)) for position, score in by_name.items())
        )
        return [key for _, key in (*heapq.nsmallest(depth, found), *openings)]

    def _scores(self, keys: list[Key], terms: dict[str, _Term], scope: _Scope) -> dict[Key, float]:
        passages = [self.sources[position].passages[number] for position, number in keys]
        scores = [0.0] * len(keys)
        with closing(Index.in_memory()) as index:
            first, lengths = index.cover({"": passages})[""]
            damping = [_K1 * (1 - _B + _B * length / scope.mean) for length in lengths]
            for phrase, term in zip(stems(list(terms)), terms.values(), strict=True):
                counts: defaultdict[int, float] = defaultdict(float)
                for weight, rows in zip((1, _CONTEXT_WEIGHT), index.count(phrase), strict=True):
                    for row, times in rows.items():
                        counts[row - first] += weight * times
                for at, key in enumerate(keys) if term.named else ():
                    counts[at] += _NAME_WEIGHT * (key[0] in term.named)
                for at, count in counts.items():
                    scores[at] += term.rarity * (count * (_K1 + 1) / (count + damping[at]))
        return {
            key: score * _worth(each.text) for key, score, each in zip(keys, scores, passages, strict=True)
        }

    def _exact(self, query: Query, scope: _Scope) -> Counter[Key]:
        """Higher for a passage with more of the strings, with a whole name, and with the name's definition."""
        found: Counter[Key] = Counter()
        for string in query.strings:
            for position in self._named(string, scope) if "." in string else ():
                if f"/{self.sources[position].name}".endswith(f"/{string}"):
                    found[position, 0] += 8  # the file itself
            texts = self._holding(string, scope, alone=query.is_exact)
            whole = re.compile(re.escape(string) + r"(?!\w)" * string[-1].isalnum())
            defines = re.compile(DEFINES + re.escape(string.rpartition(".")[2].rstrip("(")) + r"\b")
            for key, text in texts.items():
                # In a sentence, a word like iPhone is one among the others.
                if query.is_exact or " " in string or self._is_code[key[0]]:
                    found[key] += 4
                    if len(texts) <= _COMMON // 3 and (at := whole.search(text)):
                        line = text[text.rfind("\n", 0, at.start()) + 1 : at.end() + 1]
                        found[key] += 1 + 2 * bool(defines.search(line))
        return found

    def _holding(self, string: str, scope: _Scope, *, alone: bool) -> dict[Key, str]:
        """The index knows whole words, so only the inside of a longer name needs a pass over all of the text."""
        is_worded = bool(WORD.search(string))
        rows = self._index.holding(string, scope.rows, begun=string[-1].isalnum()) if is_worded else []
        keys = [key for row in rows for key in self._keys.get(row, ()) if key[0] in scope.positions]
        texts = {key: self.sources[key[0]].passages[key[1]].text for key in keys}
        found = {key: text for key, text in texts.items() if string in text}
        if (" " in string or not found) and len(found) < _COMMON // 3:
            keys.sort()
            loosely = pattern_of(string).search
            found |= {
                key: texts[key] for key in keys[: _COMMON // 3] if key not in found and loosely(texts[key])
            }
        if found or not alone or (is_worded and " " in string):
            return found
        return {
            (position, number): passage.text
            for position in sorted(scope.positions)
            for number, passage in enumerate(self.sources[position].passages)
            if string in passage.text
        }


def _worth(text: str) -> float:
    """Disclaimers and tables of contents name every topic and say nothing; figures are what gets cited."""
    lowered = text.lower()
    if any(words in lowered for words in _BOILERPLATE):
        return 0.35
    if len(_CONTENTS_LINE.findall(text)) > 0.7 * max(text.count("\n"), 6):
        return 0.35
    substance = min(1, 0.4 + len(text) / 500)  # BM25 favours a stray heading
    return substance * (1 + 0.08 * min(len(_FIGURE.findall(text)), 5))
