"""Which of a run's filings a question is about, and their main statements."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from rebut.core.source import Source
from rebut.corpus.statements import Statement, asked_for, statements_of

_WORD = re.compile(r"[^\W\d_]+|\d+")
_REGISTRANT = re.compile(r"(.{3,80})\n\(?exact name", re.IGNORECASE)
_MOST_SHOWN, _MOST_RANKED = 6, 2  # filings
_MOST_LEADING = 3  # statements

Keys = list[tuple[int, int]]  # a statement's passages, each after its source's position


class _Filing(NamedTuple):
    position: int
    statements: list[Statement]
    names: set[str]  # the words of its file's name, of its cover's name and of its statements' titles
    year: int


class Filings:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._filings = []
        for position, source in enumerate(sources):
            if statements := statements_of(source):
                titles = [source.passages[each.passages.start].tables[0].title for each in statements]
                cover = _REGISTRANT.findall("".join(passage.text for passage in source.passages[:3]))
                words = _WORD.findall(" ".join([source.name, *cover, *titles]).lower())
                names = {word for word in words if word.isalpha() and not asked_for([word])}
                year = max(each.year for each in statements)
                self._filings.append(_Filing(position, statements, names, year))
        self._having = Counter(name for filing in self._filings for name in filing.names)

    def main(self, words: Sequence[str], among: Collection[int]) -> list[Keys]:
        """The statements to show unasked: all of the likeliest filing's, then the others' kind by kind."""
        filings = self._about(words, among)[:_MOST_SHOWN]
        asked = asked_for(words, self._having)
        found = [
            (place > 0, (*asked, each.name).index(each.name), kind, place, _keys(filing, each))
            for place, filing in enumerate(filings)
            for kind, each in enumerate(filing.statements)
        ]
        return [keys for *_, keys in sorted(found)]

    def answering(self, words: Sequence[str], among: Collection[int]) -> list[Keys]:
        """The statements that rank first, if the question is about figures."""
        asked = asked_for(words, self._having) if self._filings else []
        filings = self._about(words, among)[:_MOST_RANKED] if asked else []
        return [
            _keys(filing, each)
            for name in asked
            for filing in filings
            for each in filing.statements
            if each.name == name
        ][:_MOST_LEADING]

    def _about(self, words: Sequence[str], among: Collection[int]) -> list[_Filing]:
        """Those whose company is named, or else all. Each company's year asked for comes first, or its latest."""
        asked = {part for word in words for part in _WORD.findall(word)}
        filings = [filing for filing in self._filings if filing.position in among]
        named = {filing.position: frozenset(asked & filing.names) for filing in filings}
        scores = {
            position: sum(math.log(len(self._filings) / self._having[name]) for name in sorted(names))
            for position, names in named.items()
        }
        best = max(scores.values(), default=0)
        filings = [filing for filing in filings if scores[filing.position] >= best / 3]
        filings.sort(
            key=lambda filing: (str(filing.year) not in asked, -filing.year, -scores[filing.position])
        )
        seen: Counter[frozenset[str]] = Counter()
        turn = {}
        for filing in filings:
            turn[filing.position] = seen[named[filing.position]]
            seen[named[filing.position]] += 1
        return sorted(filings, key=lambda filing: turn[filing.position])


def _keys(filing: _Filing, statement: Statement) -> Keys:
    return [(filing.position, number) for number in statement.passages]
