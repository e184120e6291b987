"""Reads the rows of `rebut check`, and refuses a key that may hold something to check."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from rebut.audit.types import Calculation
from rebut.corpus.readers.row_keys import Fields, ignore_flag, named
from rebut.corpus.readers.rows import json_rows
from rebut.system.errors import UsageError

_KEYS = ("claim", "quote", "quotes", "source", "figures")
_FIGURE_KEYS = ("expression", "value", "assumptions")
_FIGURE = '{"label": "…", "expression": "1 + 2", "value": 3}'
_FILE_KEYS = ("file", "filename", "document", "doc", "path", "sourcefile")
_FILE_NAME = re.compile(r"[^\n]{1,250}\.[A-Za-z]\w{0,4}")
# Any other key that holds words, a list or an object may be a second claim, or its arithmetic.
_METADATA = re.compile(
    r"id|kind|type|set|category|topic|tags?|label|notes?|comments?|remarks?|meta(data)?|origin|error|question|title"
    r"|author|model|url|date|pages?|section|locator|document|unit"
)


class BadRow(UsageError):
    """One row cannot be checked. The others still can."""


class _Unread(BadRow):
    def __init__(self, keys: list[str], known: Sequence[str]) -> None:
        self.keys = keys
        super().__init__(
            f"rebut has no use for {named(keys)}, which may hold something to check.",
            f"Use one of the keys {', '.join(known)}, or remove it.",
        )


@dataclass(frozen=True)
class Cited:
    id: object
    claim: str
    quotes: list[str]
    source: str
    figures: list[Calculation]
    metadata: list[str]  # the keys that play no part


def read_lines(text: str, ignore: Sequence[str]) -> list[tuple[int, Cited | UsageError]]:
    rows: list[tuple[int, Cited | UsageError]] = []
    for number, row in json_rows(text):
        try:
            rows.append((number, row if isinstance(row, UsageError) else read_row(row, ignore)))
        except BadRow as error:
            rows.append((number, error))
    if unread := [(number, row) for number, row in rows if isinstance(row, _Unread)]:
        keys = dict.fromkeys(key for _, row in unread for key in row.keys)
        raise UsageError(
            f"Line {unread[0][0]}: {unread[0][1]}", f"To leave it out, give {ignore_flag(keys)}."
        )
    return rows


def read_row(row: object, ignore: Sequence[str] = ()) -> Cited:
    """Raises BadRow."""
    if not isinstance(row, dict):
        raise BadRow("It is not a JSON object.", 'Write {"id": …, "claim": "…", "quote": "…"}.')
    fields = _fields(row, ignore)
    quotes = _quotes(fields)
    claim, source = _text(fields, "claim"), _text(fields, "source")
    for key in _FILE_KEYS:
        if not source and _FILE_NAME.fullmatch(str(fields.left().get(key))):
            source = _text(fields, key)
    name, figures = fields.take("id"), fields.take("figures")
    metadata = _metadata(fields, _KEYS)
    if figures is not None and not isinstance(figures, list):
        raise BadRow("Its `figures` is not a list.", f"Write [{_FIGURE}].")
    calculations = [_calculation(figure, ignore, metadata) for figure in figures or ()]
    return Cited(name, claim, quotes, source, calculations, metadata)


def _quotes(fields: Fields) -> list[str]:
    has_one, one, several = "quote" in fields.spelled, _text(fields, "quote"), fields.take("quotes")
    if several is not None and not (
        isinstance(several, list) and all(isinstance(each, str) for each in several)
    ):
        raise BadRow("Its `quotes` is not a list of strings.", 'Write ["…", "…"].')
    if not (has_one or several):
        raise BadRow("It has no `quote`.", "Give the source's words.")
    return [one, *(several or ())] if one or not several else several


def _calculation(figure: object, ignore: Sequence[str], metadata: list[str]) -> Calculation:
    fields = _fields(figure if isinstance(figure, dict) else {}, ignore)
    expression, label = _text(fields, "expression"), _text(fields, "label")
    if not expression.strip():
        raise BadRow("One of its `figures` has no `expression`.", f"Write {_FIGURE}.")
    value, assumptions = fields.take("value"), fields.take("assumptions") or []
    if value is not None and not _is_operand(value):
        raise BadRow("A figure's `value` is not a number or a string.")
    if not isinstance(assumptions, list) or not all(map(_is_operand, assumptions)):
        raise BadRow("A figure's `assumptions` is not a list of numbers or strings.")
    metadata += _metadata(fields, _FIGURE_KEYS, numbers_count=value is None)
    return Calculation(expression, label, value, tuple(assumptions))


def _metadata(fields: Fields, known: tuple[str, ...], *, numbers_count: bool = False) -> list[str]:
    """The keys left over. Raises unless each is a tag, and not a field under another name."""
    unread = [
        fields.spelled[key]
        for key, value in fields.left().items()
        if not _METADATA.fullmatch(key)
        and (numbers_count or _resembles(key, known) or _says_something(value))
    ]
    if unread:
        raise _Unread(unread, known)
    return [fields.spelled[key] for key in fields.left()]


@lru_cache(1024)
def _resembles(key: str, known: tuple[str, ...]) -> bool:
    return not key.endswith("id") and bool(get_close_matches(key, known, cutoff=0.8))


def _says_something(value: object) -> bool:
    if isinstance(value, str):  # some scripts have no spaces
        return " " in value.strip() or not value.isascii()
    return not isinstance(value, int | float)


def _fields(row: dict[object, object], ignore: Sequence[str]) -> Fields:
    try:
        return Fields(row, ignore)
    except UsageError as error:
        raise BadRow(str(error)) from None


def _text(fields: Fields, key: str) -> str:
    value = fields.take(key)
    if value is not None and not isinstance(value, str):
        raise BadRow(f"Its `{key}` is not a string.", "Put it in double quotes.")
    return value or ""


def _is_operand(value: object) -> bool:
    return isinstance(value, int | float | str) and not isinstance(value, bool)
