"""Reads JSON as `path: value` lines, and a list of like records as a table."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rebut.core.grid import Rows
from rebut.core.places import JsonPaths
from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import Block, located, pack, tidy
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.tables import joined

_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?')


class _Object(tuple[tuple[str, Any], ...]):
    """Pairs, since a dict would drop a repeated key."""

    __slots__ = ()


_NESTED = (list, _Object)
# Numbers stay as they are written.
parse = json.JSONDecoder(object_pairs_hook=_Object, parse_float=str, parse_int=str, parse_constant=str).decode


def read(text: str, settings: Settings) -> Reading | None:
    check_values(text)
    paths: list[str] = []
    try:
        pieces = pack(_blocks(parse(text), paths))
    except (ValueError, RecursionError):
        return None
    return Reading(located(pieces, lambda first, last: JsonPaths(paths[first], paths[last])))


def check_values(text: str) -> None:
    """Counts before parsing, since parsing is what fills the memory."""

    def count(part: str) -> int:
        return sum(map(part.count, ",[{"))

    if count(text) > limits.MAX_VALUES:
        limits.check(count(_STRING.sub("", text)), limits.MAX_VALUES, "JSON values")


def entries(value: Any) -> Iterator[str]:
    return (_entry(path, leaf) for path, leaf in _parts(value, "", keep_tables=False))


def _blocks(root: Any, paths: list[str]) -> Iterator[Block]:
    """Adds each line's path to `paths`, at the index that is the line's position."""
    size = 0
    for path, value in _parts(root, "", keep_tables=True):
        first = len(paths)
        is_table = not _is_scalar(value)
        size += len(path) * (len(value) if is_table else 1)
        limits.check_text(size)
        if is_table:
            keys = [tidy(key) for key, _ in value[0]]
            head = [*filter(None, [path]), joined(keys)]
            lines = [*head, *(joined([_scalar(cell) for _, cell in record]) for record in value)]
            shape = Rows(tuple((key,) for key in keys), title=path)
            shapes = [*[None] * bool(path), replace(shape, is_heading=True), *[shape] * len(value)]
            paths += [f"{path}[{index}]" for index in [0] * len(head) + list(range(len(value)))]
            yield Block("table", lines, head, range(first, len(paths)), shapes)
        else:
            paths.append(path)
            yield Block("prose", [_entry(path, value)], (), [first])


def _parts(value: Any, path: str, *, keep_tables: bool) -> Iterator[tuple[str, Any]]:
    if _is_scalar(value) or (keep_tables and isinstance(value, list) and _is_table(value)):
        yield path, value
    elif isinstance(value, _Object):
        for key, inner in value:
            yield from _parts(inner, f"{path}.{tidy(key)}" if path else tidy(key), keep_tables=keep_tables)
    else:
        for index, inner in enumerate(value):
            yield from _parts(inner, f"{path}[{index}]", keep_tables=keep_tables)


def _is_scalar(value: Any) -> bool:
    return not (value and isinstance(value, _NESTED))


def _is_table(records: list[Any]) -> bool:
    if len(records) < 2 or not all(record and isinstance(record, _Object) for record in records):
        return False
    keys = [key for key, _ in records[0]]
    return all(
        [key for key, _ in record] == keys and all(_is_scalar(cell) for _, cell in record)
        for record in records
    )


def _entry(path: str, value: Any) -> str:
    return f"{path}: {_scalar(value)}" if path else _scalar(value)


def _scalar(value: Any) -> str:
    return (
        tidy(value) if isinstance(value, str) else "{}" if isinstance(value, _Object) else json.dumps(value)
    )
