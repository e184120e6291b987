"""Reads a record's keys however they are spelled, so that those left over can be named."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from rebut.core.printed import plain_name
from rebut.system.errors import UsageError


class Fields:
    """A record, by plain keys. What is null or in `ignore` is not there."""

    def __init__(self, row: Mapping[Any, Any], ignore: Iterable[str]) -> None:
        self._left: dict[str, Any] = {}
        self.spelled: dict[str, str] = {}
        ignored = set(map(plain_name, ignore))
        for given, value in row.items():
            if value is None or (key := plain_name(str(given))) in ignored:
                continue
            if key in self._left and self._left[key] != value:
                raise UsageError(f"It has both '{self.spelled[key]}' and '{given}'.", "Remove one.")
            self._left[key], self.spelled[key] = value, str(given)

    def take(self, key: str) -> Any:
        return self._left.pop(key, None)

    def take_all(self, keys: Iterable[str]) -> dict[str, Any]:
        """Those that are there and not blank."""
        taken = {key: self.take(key) for key in keys}
        return {key: value for key, value in taken.items() if value not in (None, "", [], {})}

    def left(self) -> dict[str, Any]:
        """What holds something, and nobody took."""
        return {key: value for key, value in self._left.items() if value not in ("", [], {})}


def named(keys: Iterable[str]) -> str:
    return ", ".join(f"'{key}'" if key else "a column with no heading" for key in keys)


def ignore_flag(keys: Iterable[str]) -> str:
    return shlex.join(["--ignore", *keys])
