"""Checks citations that any tool wrote: rows in, results out."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from rebut.core.errors import UsageError, suggest
from rebut.core.types import Source
from rebut.evidence.check.checker import Checker
from rebut.evidence.check.types import Calculation, Quote
from rebut.evidence.gather import gather
from rebut.evidence.readers.rows import json_rows

Result = dict[str, Any]
_REASONS_SHOWN = 10
_FIGURE = '{"label": "…", "expression": "1 + 2", "value": 3}'


class BadRow(UsageError):
    """One row cannot be checked. The others still can."""


class RowChecker:
    """A row is `{id, claim, quote, source?, figures?}`. Its `source` confines the search."""

    def __init__(
        self,
        files: Sequence[str],
        context: Sequence[str],
        inline: Mapping[str, bytes],
        folder: Path,
        *,
        citations: Path | None = None,
    ) -> None:
        """Reads the documents. The file of `citations` is left out, or they would vouch for their own quotes."""
        gathered = gather(files=files, context=context, diff=None, inline=inline, folder=folder)
        own = citations and citations.resolve()
        self._sources = [source for source in gathered.sources if (folder / source.name).resolve() != own]
        if not self._sources:
            raise UsageError(
                "There is no readable document to check the citations against.",
                " ".join(["Name the files that they cite.", *gathered.skipped[:_REASONS_SHOWN]]),
            )
        self.skipped = gathered.skipped
        self._all = Checker(self._sources)
        self._confined: dict[str, Checker] = {}

    def check(self, row: object) -> Result:
        """Raises BadRow."""
        if not isinstance(row, dict):
            raise BadRow("It is not a JSON object.", 'Write {"id": …, "claim": "…", "quote": "…"}.')
        if row.get("quote") is None:
            raise BadRow("It has no `quote`.", "Give the source's words.")
        claim, quote, source = (_text(row, key) for key in ("claim", "quote", "source"))
        checker = self._within(source) if source else self._all
        (citation,) = checker.check(claim, [Quote(quote)], _calculations(row.get("figures")))
        return {
            "id": row.get("id"),
            "status": citation.status,
            "checked": citation.checked,
            "source": citation.name,
            "locator": citation.locator,
            "page": citation.page,
            "found": citation.found,
            "problems": list(citation.problems),
        }

    def check_lines(self, text: str) -> Iterator[tuple[int, Result | UsageError]]:
        """Each row of JSONL or of a JSON list, with its line's number."""
        for number, row in json_rows(text):
            try:
                yield number, row if isinstance(row, UsageError) else self.check(row)
            except BadRow as error:
                yield number, error

    def _within(self, name: str) -> Checker:
        if name not in self._confined:
            self._confined[name] = self._all.within(_named(name, self._sources))
        return self._confined[name]


def _text(row: dict[str, object], key: str) -> str:
    value = row.get(key)
    if value is not None and not isinstance(value, str):
        raise BadRow(f"Its `{key}` is not a string.", "Put it in double quotes.")
    return value or ""


def _named(name: str, sources: Sequence[Source]) -> list[Source]:
    """By its full name or id; else by the end of its path, which several files may share."""
    if exact := [s for s in sources if s.name == name] or [s for s in sources if s.id == name.upper()]:
        return exact
    wanted = _parts(name.strip().replace("\\", "/"))
    alike = [source for source in sources if wanted and all(map(str.__eq__, wanted, _parts(source.name)))]
    if not alike:
        names = [source.name for source in sources]
        hint = suggest(name, names)
        raise BadRow(
            f"Its source '{name}' is not among the files.",
            hint if len(hint) < 300 else "Add it with --files.",
        )
    return alike


def _parts(path: str) -> tuple[str, ...]:
    """Last first. macOS may store an accent apart from its letter."""
    return PurePosixPath(unicodedata.normalize("NFC", path).casefold()).parts[::-1]


def _calculations(figures: object) -> list[Calculation]:
    if figures is None:
        return []
    if not isinstance(figures, list):
        raise BadRow("Its `figures` is not a list.", f"Write [{_FIGURE}].")
    return [_calculation(figure) for figure in figures]


def _calculation(figure: object) -> Calculation:
    if not isinstance(figure, dict) or not _text(figure, "expression").strip():
        raise BadRow("One of its `figures` has no `expression`.", f"Write {_FIGURE}.")
    value, assumptions = figure.get("value"), figure.get("assumptions") or []
    if value is not None and not _is_operand(value):
        raise BadRow("A figure's `value` is not a number or a string.")
    if not isinstance(assumptions, list) or not all(map(_is_operand, assumptions)):
        raise BadRow("A figure's `assumptions` is not a list of numbers or strings.")
    return Calculation(figure["expression"], _text(figure, "label"), value, tuple(assumptions))


def _is_operand(value: object) -> bool:
    return isinstance(value, int | float | str) and not isinstance(value, bool)
