"""Checks citations that any tool wrote: rows in, results out."""

import unicodedata
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from rebut.audit.checker import Checker
from rebut.audit.meaning import Question
from rebut.audit.types import Quote
from rebut.config.roster import Roster
from rebut.config.schema import Dollars, Name, Seconds
from rebut.core.citation import Citation
from rebut.core.events import OnEvent, Preview
from rebut.core.option import Option
from rebut.core.source import Source
from rebut.corpus.gather import Hooks, gather
from rebut.corpus.skipped import summed_up
from rebut.protocols.options import Reading
from rebut.service.checking.rows import BadRow, Cited, read_lines, read_row
from rebut.system.errors import UsageError, suggest

if TYPE_CHECKING:
    from rebut.service.checking.meaning import Audited

__all__ = ["BadRow", "CheckOptions", "CheckedRow", "Hooks", "Result", "RowChecker"]

Result = dict[str, Any]
_GRAVEST_FIRST = ("not_found", "altered", "unsupported", "verified")


class CheckOptions(Reading):
    """A default auditor in the config is not used: a check sends nothing to a model unasked."""

    auditor: Name | None = Option(None, "Who reads the meaning of the claims. Default: no one", names="agent")
    max_cost: Dollars | None = Option(
        None, "Stop before the auditor would cost more US dollars", metavar="USD"
    )
    timeout: Seconds | None = Option(None, "The time for one attempt of the auditor", metavar="SECONDS")


@dataclass
class CheckedRow:
    id: object
    citations: list[Citation]  # one for each quote

    @property
    def is_unread(self) -> bool:
        """Whether it has a meaning that no auditor has read."""
        return Question(tuple(self.citations)).readable and not any(each.reading for each in self.citations)

    @property
    def result(self) -> Result:
        """A row stands as its worst quote does. One of several quotes also lists each."""
        worst = min(
            self.citations, key=lambda each: (_GRAVEST_FIRST.index(each.status), each.standing == "live")
        )
        read = next((each for each in self.citations if each.reading), worst)
        result = {
            "id": self.id,
            **_placed(worst),
            "checked": worst.checked,
            "problems": list(dict.fromkeys(problem for each in self.citations for problem in each.problems)),
            "reading": read.reading,
            "reason": read.reason,
            "traces": [trace.model_dump() for trace in worst.traces],
        }
        return result | ({"quotes": [*map(_placed, self.citations)]} if self.citations[1:] else {})


def _placed(citation: Citation) -> Result:
    return {
        "status": citation.status,
        "source": citation.name,
        **citation.model_dump(include={"locator", "page", "found", "standing"}),
    }


class RowChecker:
    """A row is `{id, claim, quote or quotes, source?, figures?}`. Its `source` confines the search."""

    def __init__(
        self, options: Reading, folder: Path, *, citations: Path | None = None, hooks: Hooks | None = None
    ) -> None:
        """Reads the documents. The file of `citations` is left out, or they would vouch for their own quotes."""
        gathered = gather(folder=folder, hooks=hooks, **options.for_gather())
        own = citations and citations.resolve()
        self._sources = [source for source in gathered.sources if (folder / source.name).resolve() != own]
        if not self._sources:
            raise UsageError(
                "There is no readable document to check the citations against.",
                " ".join(["Name the files that they cite.", *summed_up(gathered.skipped)]),
            )
        self.skipped = gathered.skipped
        self.unused: dict[str, None] = {}  # the keys that were taken for metadata
        self._all = Checker(self._sources)
        self._confined: dict[str, Checker] = {}

    def check(self, row: object) -> CheckedRow:
        """Raises BadRow."""
        return self._check(read_row(row))

    def _check(self, row: Cited) -> CheckedRow:
        self.unused |= dict.fromkeys(row.metadata)
        checker = self._within(row.source) if row.source else self._all
        return CheckedRow(row.id, checker.check(row.claim, [*map(Quote, row.quotes)], row.figures))

    def check_lines(self, text: str, ignore: Sequence[str]) -> Iterator[tuple[int, CheckedRow | UsageError]]:
        """Each row of JSONL or of a JSON list, with its line's number. An unread key refuses them all."""
        for number, row in read_lines(text, ignore):
            try:
                yield number, row if isinstance(row, UsageError) else self._check(row)
            except BadRow as error:
                yield number, error

    async def audit(
        self,
        rows: Sequence[CheckedRow],
        roster: Roster,
        options: CheckOptions,
        approve: Callable[[Preview], Awaitable[None]] | None = None,
        on_event: OnEvent = lambda _: None,
    ) -> "Audited":
        """Has the auditor read the rows, in place. `approve` is asked before any call, and raises to refuse."""
        from rebut.service.checking.meaning import audit_claims

        audited = await audit_claims(
            roster,
            options.auditor or "",
            self._sources,
            [row.citations for row in rows],
            max_cost=roster.config.defaults.max_cost if options.max_cost is None else options.max_cost,
            timeout=options.timeout,
            approve=approve,
            on_event=on_event,
        )
        for row, citations in zip(rows, audited.claims, strict=True):
            row.citations = citations
        return audited

    def _within(self, name: str) -> Checker:
        if name not in self._confined:
            self._confined[name] = self._all.within(_named(name, self._sources))
        return self._confined[name]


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
