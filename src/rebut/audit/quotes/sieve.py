"""Picks the few sources of a large room that may hold a quote, so that the others are never indexed."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from rebut.audit.quotes.letters import key_of
from rebut.core.source import Source

_FEW = 8  # so many sources are all searched
_NEAREST = 3
_PROBES, _PROBE_SIZE = 8, 12


class Sieve:
    def __init__(self) -> None:
        self._letters: dict[int, bytes] = {}  # by the identity of each source

    def order(self, key: str, sources: Sequence[Source], cited: int | None) -> Iterator[int]:
        """The places in `sources` to search, the cited one first. The rest cost nothing until they are asked for."""
        seen = set()
        for number in chain([] if cited is None else [cited], self._likely(key, sources)):
            if number not in seen:
                seen.add(number)
                yield number

    def _likely(self, key: str, sources: Sequence[Source]) -> Iterator[int]:
        """Those that hold all of its letters, then those that hold most pieces of it."""
        if len(sources) <= _FEW:
            yield from range(len(sources))
            return
        whole = key.encode()
        yield from islice((n for n, source in enumerate(sources) if whole in self._of(source)), _FEW)
        size = max(3, min(_PROBE_SIZE, len(key) // 3))
        starts = range(0, len(key) - size + 1, max(size // 2, len(key) // _PROBES))
        holders = [
            [number for number, source in enumerate(sources) if probe in self._of(source)]
            for probe in (key[at : at + size].encode() for at in starts)
        ]
        shares: dict[int, list[float]] = {}
        for numbers in holders:
            for number in numbers:
                shares.setdefault(number, []).append(1 + 1 / len(numbers))  # a rare piece counts for more
        alike = (number for number in shares if 3 * len(shares[number]) >= len(starts))
        yield from heapq.nlargest(_NEAREST, alike, key=lambda number: sum(shares[number]))

    def _of(self, source: Source) -> bytes:
        """Its letters, with no offsets. As bytes they take the least room."""
        if id(source) not in self._letters:
            self._letters[id(source)] = key_of(source.text).encode()
        return self._letters[id(source)]
