"""Reads a file of records, such as jobs or labelled questions, keeping each one's line number."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from rebut.core.printed import encodable_json
from rebut.corpus.readers.plain.delimited import separated
from rebut.system.errors import UsageError

T = TypeVar("T")
Row = dict[str, Any]
_MOST_FAULTS = 20
_ITEM_START = re.compile(r"[^\s,]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ONE_A_LINE = "Write one object a line."


def json_rows(text: str) -> Iterator[tuple[int, Row | UsageError]]:
    """One object a line, or one JSON list of them. A line that is no object gives the error for it."""
    for number, value in _list_items(text) or _lines(text):
        if isinstance(value, dict | UsageError):
            yield number, value
        else:
            yield number, UsageError("It is not a JSON object.", _ONE_A_LINE)


def _lines(text: str) -> Iterator[tuple[int, object]]:
    for number, line in enumerate(text.split("\n"), 1):  # splitlines would also cut at U+2028 in a string
        if (line := line.lstrip("\ufeff")).strip():  # files that were joined keep their BOMs
            yield number, _parse(line)


def _list_items(text: str) -> list[tuple[int, object]]:
    """Nothing, unless the whole text is one list."""
    if not text.lstrip().startswith("["):
        return []
    try:
        count = len(json.loads(text))
    except json.JSONDecodeError as error:
        # No line of an indented list is JSON by itself, so only its one fault is worth telling.
        return [(error.lineno, _not_json(error))] if re.match(r"\s*\[[ \t]*\n", text) else []
    except (ValueError, RecursionError):
        return []
    items, decoder = [], json.JSONDecoder()
    line, start, end = 1, 0, text.index("[") + 1
    for _ in range(count):
        found = _ITEM_START.search(text, end)
        assert found
        line += text.count("\n", start, found.start())
        start, end = found.start(), decoder.raw_decode(text, found.start())[1]
        items.append((line, _parse(text[start:end])))
    return items


def _parse(text: str) -> object:
    try:
        value = json.loads(text, parse_constant=_finite, parse_float=_finite, object_pairs_hook=_distinct)
        # Half an emoji, left by a tool that cut a string, cannot be stored.
        return encodable_json(value) if _SURROGATE.search(text) else value
    except UsageError as error:
        return error
    except json.JSONDecodeError as error:
        return _not_json(error, _ONE_A_LINE)
    except (ValueError, RecursionError):
        return UsageError("It holds a number out of range, or is nested too deeply.")


def _distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
    row = dict(pairs)
    if len(row) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise UsageError(f"It has the key {twice!r:.60} twice.", "Keep one.")
    return row


def _not_json(error: json.JSONDecodeError, fix: str = "") -> UsageError:
    return UsageError(f"It is not JSON ({error.msg}: column {error.colno}).", fix)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def table_rows(text: str, is_heading: Callable[[list[str]], bool]) -> Iterator[tuple[int, Row | UsageError]]:
    """The rows under the first that `is_heading` accepts, by their headings. It is given them in lower case."""
    headings: list[str] = []
    line = 1
    try:
        text, delimiter = separated(text)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        for fields in reader:
            cells = [field.strip() for field in fields]
            if not headings:
                names = [cell.lower() for cell in cells]
                headings = cells if is_heading(names) else []
                twice = [name for name, count in Counter(names).items() if name and count > 1]
                if headings and twice:
                    yield line, UsageError(f"Two columns are headed '{twice[0]}'.", "Rename one.")
                    return
            elif any(cells[len(headings) :]):
                cause = f"It has {len(cells)} fields, under {len(headings)} headings."
                yield line, UsageError(cause, f"Put quotes around a field that holds '{delimiter}'.")
            elif any(cells):
                yield line, {name: cell for name, cell in zip(headings, cells, strict=False) if cell}
            line = reader.line_num + 1
    except (csv.Error, ValueError) as error:
        yield line, UsageError(f"It cannot be read as CSV: {error}.", "Check its quotation marks.")


def convert_all(
    rows: Iterator[tuple[int, Row | UsageError]], convert: Callable[[int, Row], T], name: str
) -> list[T]:
    """Every row converted, or one error that lists each bad line and each repeated `id`."""
    converted, faults = [], []
    first_lines: dict[str, int] = {}
    for number, row in rows:
        try:
            if isinstance(row, UsageError):
                raise row
            if (
                row.get("id") is not None
                and (first := first_lines.setdefault(str(row["id"]), number)) != number
            ):
                raise UsageError(f"The id '{row['id']}' is already on line {first}.")
            converted.append(convert(number, row))
        except UsageError as error:
            faults.append(f"{name}, line {number}: {error}")
    if len(faults) > _MOST_FAULTS:
        faults[_MOST_FAULTS:] = [f"And {len(faults) - _MOST_FAULTS} more bad lines."]
    if faults:
        raise UsageError("\n".join(faults))
    return converted
