"""Reads JSON as `path: value` lines, and a list of like records as a table."""

import json
from collections.abc import Iterator
from typing import Any

from rebut.evidence.readers import limits
from rebut.evidence.readers.blocks import Block, Reading, located, pack, tidy


class _Object(tuple[tuple[str, Any], ...]):
    """Pairs, since a dict would drop a repeated key."""


def read(text: str) -> Reading | None:
    paths: list[str] = []
    blocks, size = [], 0
    try:
        for path, value in _parts(parse(text), "", keep_tables=True):
            first = len(paths)
            if isinstance(value, list) and _is_table(value):
                head = [*filter(None, [path]), " | ".join(tidy(key) for key, _ in value[0])]
                lines = [*head, *(" | ".join(_scalar(cell) for _, cell in record) for record in value)]
                paths += [f"{path}[{index}]" for index in [0] * len(head) + list(range(len(value)))]
                blocks.append(Block("table", lines, head, range(first, len(paths))))
            else:
                paths.append(path)
                blocks.append(Block("prose", [_entry(path, value)], places=[first]))
            size += len(path) * (len(paths) - first)
            limits.check_text(size)
    except (ValueError, RecursionError):
        return None

    def locate(first: int, last: int) -> str:
        ends = dict.fromkeys((paths[first], paths[last]))
        return " to ".join(f"${path}" if path[:1] in "[" else f"$.{path}" for path in ends)

    return Reading(located(pack(blocks), locate))


def parse(text: str) -> Any:
    """Numbers stay as they are written."""
    return json.loads(text, object_pairs_hook=_Object, parse_float=str, parse_int=str, parse_constant=str)


def entries(value: Any) -> Iterator[str]:
    return (_entry(path, leaf) for path, leaf in _parts(value, "", keep_tables=False))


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
    return not (value and isinstance(value, list | _Object))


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
