"""Keeps secrets out of everything that is sent, shown or stored."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rebut.core.masking import REDACTED, mask, mask_passages, replace_in, with_labels
from rebut.core.printed import encodable, first_few
from rebut.core.source import Source
from rebut.core.types import Seat

__all__ = [
    "DATABASE_VARIABLE",
    "REDACTED",
    "VARIABLE",
    "Redactor",
    "variables_of",
    "where_masked",
    "without_passwords",
]

VARIABLE = re.compile(r"\$\{(\w+)\}")  # in a source's headers and env
DATABASE_VARIABLE = "REBUT_DATABASE_URL"  # it may hold a password
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST = 8
_MASKED_WHEN_READ = ("file", "diff")  # masked as they were read, unless the user allowed their secrets
_PLACES_SHOWN = 5


def _is_secret(name: str, value: str, named: bool) -> bool:
    """A plain word or a path, as in POSTGRES_PASSWORD=postgres, must not be cut out of the user's documents."""
    if len(value) < _SHORTEST or (value.isalpha() and len(value) < 16):
        return False
    if named or name.upper().endswith("API_KEY"):
        return True
    shaped = len(value) >= 12 and any(map(str.isdigit, value)) and not re.search(r"^[/~.]|\s|://", value)
    return shaped and bool(_SECRET_NAME.search(name))


def variables_of(source: Mapping[str, Any]) -> list[str]:
    """The variables that may hold an MCP source's keys. One that names a path, as HOME does, holds none."""
    values = (*source.get("headers", {}).values(), *source.get("env", {}).values())
    names = [
        name for name in VARIABLE.findall(" ".join(values)) if not os.path.lexists(os.environ.get(name, ""))
    ]
    return [*filter(None, [source.get("api_key_env")]), *names]


def without_passwords(message: str) -> str:
    """For a message that repeats what the user typed, which may be a URL in the wrong place."""
    return re.sub(r"(://[^\s/:@]*:)\S+@", rf"\1{REDACTED}@", message)


def where_masked(places: Sequence[str]) -> str:
    listed = first_few(list(dict.fromkeys(places)), _PLACES_SHOWN)
    return f"{'likely secrets' if len(places) > 1 else 'a likely secret'}, masked at {listed}"


class Redactor:
    """A call replaces only the keys in the environment, which suits a model's reply or an error.

    `given`, `json` and `source` are for what goes to a model, and mask likely secrets too.
    """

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
        self._notices: list[str] = []

    def add(self, key: str) -> None:
        """A key that no variable holds."""
        if key not in self._values:
            self._values.insert(0, key)

    def __call__(self, text: str) -> str:
        for value in self._values:
            if value in text:
                text, self.found = text.replace(value, REDACTED), True
        return encodable(text)

    def given(self, text: str, what: str) -> str:
        """`what` names the text in a notice, as in "the subject"."""
        text = self(text)
        masked = mask(text)
        if masked != text:
            self._notices.append(f"A likely secret in {what} was masked.")
        return masked

    def json(self, value: object, what: str = "a tool's result") -> Any:
        """A copy that has passed through JSON. Each string is masked alone, free of JSON's escapes."""

        def masked(part: object) -> object:
            if isinstance(part, dict):
                return {self(key): masked(inner) for key, inner in part.items()}
            if isinstance(part, list):
                return list(map(masked, part))
            return self.given(part, what) if isinstance(part, str) else part

        return masked(json.loads(json.dumps(value)))

    def without_keys(self, source: Source) -> Source:
        text = source.text
        keys = [found.span() for value in self._values for found in re.finditer(re.escape(value), text)]
        self.found |= bool(keys)
        cleaned = ((p, self(p.text)) for p in replace_in(source.passages, keys).passages)
        passages = tuple(
            with_labels(p if clean == p.text else p.but(text=clean), self) for p, clean in cleaned
        )
        return source.but(name=self(source.name), url=source.url and self(source.url), passages=passages)

    def source(self, source: Source) -> Source:
        source = self.without_keys(source)
        if source.kind in _MASKED_WHEN_READ:
            return source
        name, url = mask(source.name), source.url and mask(source.url)
        passages, places = mask_passages(source.passages, name)
        self._notices += [f"{name}: {where_masked(places)}."] if places else []
        return source.but(name=name, url=url, passages=passages)

    def notices(self) -> list[str]:
        """Where likely secrets were masked since this was last asked."""
        notices, self._notices = self._notices, []
        return list(dict.fromkeys(notices))

    def unfinished(self, text: str) -> int:
        """How many of the last characters could be the start of a key."""
        return max(
            (size for value in self._values for size in range(1, len(value)) if text.endswith(value[:size])),
            default=0,
        )
