"""Keeps the values of keys out of everything that is shown or stored."""

import os
import re
from collections.abc import Iterable

from rebut.core.types import Seat

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SHORTEST = 8  # shorter values are placeholders such as "ollama", and ordinary words


class Redactor:
    def __init__(self, seats: Iterable[Seat]) -> None:
        named = {agent.api_key_env for seat in seats for agent in seat.chain}
        values = {
            value.strip() for name, value in os.environ.items() if name in named or _SECRET_NAME.search(name)
        }
        self._values = sorted((value for value in values if len(value) >= _SHORTEST), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, "[redacted]")
        # A lone surrogate, as from a bad JSON escape, could be neither stored nor printed.
        return text.encode(errors="replace").decode()

    def unfinished(self, text: str) -> int:
        """How many of the last characters could be the start of a key."""
        return max(
            (size for value in self._values for size in range(1, len(value)) if text.endswith(value[:size])),
            default=0,
        )
