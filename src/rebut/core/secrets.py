"""Keeps the values of keys out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable

from rebut.core.types import Seat, Source

REDACTED = "[redacted]"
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


class Redactor:
    def __init__(self, seats: Iterable[Seat], variables: Iterable[str | None] = ()) -> None:
        named = {*variables, *(agent.api_key_env for seat in seats for agent in seat.chain)}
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
        # A lone surrogate, as from a bad JSON escape, could be neither stored nor printed.
        return text.encode(errors="replace").decode()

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
