"""Which passages hold which words: an FTS5 index that many runs share, filled a document at a time.

It gives counts and no scores, since FTS5's own would depend on the documents of other runs.
"""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from rebut.core.source import Passage

# Scripts without spaces are indexed a character at a time. FTS5 removes a row by its text, so a change to this
# needs a migration that empties the index.
UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
WORD = re.compile(r"[^\W_]+")  # only letters and digits, so never FTS5 syntax
TABLES = (
    "CREATE VIRTUAL TABLE passages USING fts5(text, context, tokenize = porter, content = '')",
    "CREATE VIRTUAL TABLE words USING fts5vocab(passages, instance)",
    "CREATE TABLE indexed (first INTEGER PRIMARY KEY, document TEXT NOT NULL UNIQUE, lengths TEXT NOT NULL)",
)
_PASSAGES_AT_ONCE = 5000  # in one transaction, so that other writers never wait long
_ROW_SHIFT = 24  # a word's position is one number: its row, a bit for the column, and its offset
_IN_CONTEXT = 1 << 23


class Rows(NamedTuple):
    """A document's passages, which have consecutive rows."""

    first: int
    lengths: list[int]  # in words


class Among(NamedTuple):
    """Some of the rows: a byte for each from `first` on, which is 1 if it is among them."""

    first: int
    mask: bytes

    @classmethod
    def of(cls, documents: Sequence[Rows]) -> "Among":
        first = min((rows.first for rows in documents), default=0)
        mask = bytearray(max((rows.first + len(rows.lengths) for rows in documents), default=0) - first)
        for start, lengths in documents:
            mask[start - first : start - first + len(lengths)] = b"\1" * len(lengths)
        return cls(first, bytes(mask))


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    def in_memory(cls) -> "Index":
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        for statement in TABLES:
            connection.execute(statement)
        return cls(connection)

    def cover(self, documents: Mapping[str, Sequence[Passage]]) -> dict[str, Rows]:
        """Where each document is, by its id. Those that are missing are added."""
        found = {id: rows for id in documents if (rows := self._rows(id))}
        missing = [id for id in documents if id not in found]
        while missing:
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                room = _PASSAGES_AT_ONCE
                while missing and room > 0:
                    id = missing.pop()
                    found[id] = self._rows(id) or self._add(id, documents[id])  # another process may have
                    room -= len(documents[id])
        return found

    def holding(self, words: str, among: Among, most: int = -1, *, begun: bool = False) -> list[int]:
        """The rows in which these words follow each other. If `begun`, the last may go on."""
        found = (
            "SELECT rowid AS row FROM passages WHERE passages MATCH ?1 AND rowid BETWEEN ?2 AND ?2 + length(?3) "
            "AND substr(?3, rowid - ?2 + 1, 1) = x'01' LIMIT ?4"
        )
        phrase = '"{}"{}'.format(" ".join(WORD.findall(spaced(words))), "*" * begun)
        query = f"SELECT json_group_array(row) FROM ({found})"
        rows: list[int] = json.loads(self._connection.execute(query, (phrase, *among, most)).fetchone()[0])
        return rows

    def count(self, phrase: Sequence[str]) -> tuple[Counter[int], Counter[int]]:
        """For each row, how often these stems follow each other in its text, and in its context."""
        ends: Iterable[int] = self._positions(phrase[0]) if phrase else ()
        for stem in phrase[1:]:
            ends = {end + 1 for end in ends}.intersection(self._positions(stem))
        return (
            Counter(end >> _ROW_SHIFT for end in ends if not end & _IN_CONTEXT),
            Counter(end >> _ROW_SHIFT for end in ends if end & _IN_CONTEXT),
        )

    def remove(self, document: str, passages: Sequence[Passage]) -> None:
        """Its words stay in the file until `compact`."""
        if rows := self._rows(document):
            self._connection.executemany(
                "INSERT INTO passages (passages, rowid, text, context) VALUES ('delete', ?, ?, ?)",
                _numbered(passages, rows.first),
            )
            self._connection.execute("DELETE FROM indexed WHERE document = ?", [document])

    def clear(self) -> None:
        self._connection.execute("INSERT INTO passages (passages) VALUES ('delete-all')")
        self._connection.execute("DELETE FROM indexed")

    def compact(self) -> None:
        self._connection.execute("INSERT INTO passages (passages) VALUES ('optimize')")

    def close(self) -> None:
        self._connection.close()

    def _rows(self, document: str) -> Rows | None:
        query = "SELECT first, lengths FROM indexed WHERE document = ?"
        row = self._connection.execute(query, [document]).fetchone()
        return Rows(row[0], json.loads(row[1])) if row else None

    def _add(self, document: str, passages: Sequence[Passage]) -> Rows:
        execute = self._connection.execute
        last = "SELECT first + json_array_length(lengths) + 1 FROM indexed ORDER BY first DESC LIMIT 1"
        (first,) = execute(last).fetchone() or (1,)
        self._connection.executemany(
            "INSERT INTO passages (rowid, text, context) VALUES (?, ?, ?)", _numbered(passages, first)
        )
        sizes = execute("SELECT sz FROM passages_docsize WHERE id >= ? ORDER BY id", [first])
        rows = Rows(first, [_sum_of_varints(size) for (size,) in sizes])
        execute("INSERT INTO indexed VALUES (?, ?, ?)", (first, document, json.dumps(rows.lengths)))
        return rows

    def _positions(self, stem: str) -> list[int]:
        position = f"(doc << {_ROW_SHIFT}) + (col = 'context') * {_IN_CONTEXT} + offset"
        query = f"SELECT json_group_array({position}) FROM words WHERE term = ?"
        positions: list[int] = json.loads(self._connection.execute(query, [stem]).fetchone()[0])
        return positions


OpenIndex = Callable[[Sequence[str]], Index | None]  # the stored index, if it may hold these documents


def stems(texts: Sequence[str]) -> list[list[str]]:
    """Each text's words, as the index holds them."""
    found: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as connection:
        for statement in TABLES:
            connection.execute(statement)
        connection.executemany("INSERT INTO passages (rowid, text) VALUES (?, ?)", enumerate(texts))
        for row, stem in connection.execute("SELECT doc, term FROM words ORDER BY doc, offset"):
            found[row].append(stem)
    return found


def spaced(text: str) -> str:
    return text if text.isascii() else UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text)


def _numbered(passages: Sequence[Passage], first: int) -> Iterator[tuple[int, str, str]]:
    return ((row, spaced(each.text), spaced(each.context)) for row, each in enumerate(passages, first))


def _sum_of_varints(data: bytes) -> int:
    """FTS5 keeps each column's length as seven bits a byte, with the eighth set if more follow."""
    total = value = 0
    for byte in data:
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            total, value = total + value, 0
    return total
