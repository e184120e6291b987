"""Keeps the values of keys out of everything that is shown or stored."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from rebut.core.printed import encodable
from rebut.core.types import Seat, Source

REDACTED = "[redacted]"
DATABASE_VARIABLE = "REBUT_DATABASE_URL"  # it may hold a password
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST = 8


def _is_secret(name: str, value: str, named: bool) -> bool:
    """A plain word or a path, as in POSTGRES_PASSWORD=postgres, must not be cut out of the user's documents."""
    if len(value) < _SHORTEST or (value.isalpha() and len(value) < 16):
        return False
    if named or name.upper().endswith("API_KEY"):
        return True
    shaped = len(value) >= 12 and any(map(str.isdigit, value)) and not re.search(r"^[/~.]|\s|://", value)
    return shaped and bool(_SECRET_NAME.search(name))


def without_passwords(message: str) -> str:
    """For a message that repeats what the user typed, which may be a URL in the wrong place."""
    return re.sub(r"(://[^\s/:@]*:)\S+@", rf"\1{REDACTED}@", message)


class Redactor:
    def __init__(self, seats: Iterable[Seat], variables: Iterable[str | None] = ()) -> None:
        named = {
            DATABASE_VARIABLE,
            *variables,
            *(agent.api_key_env for seat in seats for agent in seat.chain),
        }
        values = {
            value.strip()
            for name, value in os.environ.items()
            if _is_secret(name, value.strip(), name in named)
        }
        self._values = sorted(values, key=len, reverse=True)
        self.found = False

    def __call__(self, text: str) -> str:
        for value in self._values:
            if value in text:
                text, self.found = text.replace(value, REDACTED), True
        return encodable(text)

    def json(self, value: object) -> Any:
        """A copy that has passed through JSON."""
        return json.loads(self(json.dumps(value, ensure_ascii=False)))

    def source(self, source: Source) -> Source:
        passages = tuple(
            passage.but(text=self(passage.text), context=self(passage.context), locator=self(passage.locator))
            for passage in source.passages
        )
        return source.but(name=self(source.name), url=source.url and self(source.url), passages=passages)

    def unfinished(self, text: str) -> int:
        """How many of the last characters could be the start of a key."""
        return max(
            (size for value in self._values for size in range(1, len(value)) if text.endswith(value[:size])),
            default=0,
        )
