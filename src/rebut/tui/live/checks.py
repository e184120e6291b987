"""A turn's checks, folded into one line that opens."""

from collections.abc import Sequence

from textual.content import Content
from textual.widgets import Static

from rebut.core.citation import Citation, Trace
from rebut.core.findings import Level, claim_findings, workings
from rebut.core.printed import one_line
from rebut.reports.citations import checks_line, listing

_STYLES: dict[Level, str] = {
    "passed": "$success",
    "noted": "$text-muted",
    "doubted": "$warning",
    "false": "$error",
}
_QUOTE_WIDTH = 120


class Checks(Static):
    def __init__(self, *, opened: bool) -> None:
        super().__init__()
        self.add_class("empty")
        self._opened = opened
        self._line = Content()
        self._details: list[Content] = []

    def fill(self, citations: Sequence[Citation], figures: Sequence[Trace], shown: str) -> None:
        """`shown` is the turn's text, whose quotes are not given again."""
        worst = next(iter(claim_findings(citations)), None)
        line = checks_line(citations, figures)
        self._line = Content.styled(line, _STYLES[worst.level if worst else "noted"])
        self._details = [
            Content.assemble(
                (entry.status, _STYLES[entry.finding.level]),
                (entry.rest and f" · {entry.rest}", "$text-muted"),
                *(f"\n  {detail}" for detail in entry.details),
            )
            for entry in listing(citations, _QUOTE_WIDTH, shown)
        ]
        self._details += [Content(one_line(working)) for working in workings(figures)]
        self.set_class(not line, "empty")
        self.open(self._opened)

    def open(self, opened: bool) -> None:
        self._opened = opened
        hint = (" ^o", "$text-muted")
        heading = (
            Content.assemble("▾ " if opened else "▸ ", self._line, hint) if self._details else self._line
        )
        self.update(Content("\n").join([heading, *self._details * opened]))

    def on_click(self) -> None:
        self.open(not self._opened)
