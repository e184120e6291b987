"""The event stream as scrolling text: wrapped and lightly styled on a terminal, bare in a pipe."""

import os
import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, TextIO

from rebut.cli.margin import Margin
from rebut.core import events
from rebut.core.citation import Audit, Citation
from rebut.core.findings import workings
from rebut.core.printed import one_line
from rebut.core.record import Record
from rebut.core.types import Turn, UserMessage
from rebut.core.verdict import Verdict
from rebut.protocols.verdicts import verdict_from, verdict_of
from rebut.reports.citations import checks_line, final_citations, listing
from rebut.reports.marks import annotated
from rebut.reports.outline import is_structured, marked_lines, spoken, verdict_lines
from rebut.reports.preview import describe
from rebut.reports.wording import (
    auditing,
    looked_up,
    message_title,
    resume_command,
    retrying,
    turn_footer,
    turn_title,
    usage_line,
)

if TYPE_CHECKING:
    from rebut.cli.progress import ProgressBar

_BOLD, _DIM, _WARN = "1", "2", "33"
_QUOTE_WIDTH = 70


class PlainView:
    """One turn streams at a time. Others that speak meanwhile wait, and then catch up."""

    def __init__(self, out: TextIO, *, previewed: bool = False) -> None:
        self._out = out
        self._previewed = previewed
        terminal = out.isatty()
        self._styled = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._width = width = min(shutil.get_terminal_size().columns, 110) - 3 if terminal else None
        self._reply = Margin(out, self._style("│ ", _DIM) if terminal else "  ", width)
        self._streaming: str | None = None
        self._streamed = ""
        self._turns: dict[str, Turn] = {}
        self._audits: dict[str, Audit] = {}
        self._listed: set[tuple[str, ...]] = set()  # what has been said of each turn's checks
        self._structured = False  # the streaming turn was asked for JSON
        self._withheld = False  # its text is JSON, so only a count of it is shown
        self._received = 0
        self._terminal = terminal
        self._waiting: defaultdict[str, list[events.Event]] = defaultdict(list)
        self._bar: ProgressBar | None = None
        self._protocol = ""
        self._spoken = False

    def recap(self, record: Record, finished: events.RunFinished) -> None:
        """What stays in the scrollback once the live view has closed."""
        turns, verdict = record.journal.transcript, verdict_of(record)
        self._audits = dict(record.journal.audits)
        self._protocol, self._spoken = record.run.plan.protocol, bool(turns)
        self._line(f"{self._protocol.capitalize()}: {one_line(record.run.plan.subject, 200)}")
        if getattr(verdict, verdict.presentation.conclusion, None):
            turns = turns[-1:]
        elif verdict_lines(verdict) or finished.resumable:
            turns = []
        for message in record.journal.said:
            if message.before:
                self._said(message)
        for turn in turns:
            self._repeat(turn)
        for key, cause in record.run.lost.items():
            self._line(one_line(f"Lost {key}: {cause}"), _WARN)
        for notice in record.unheard:
            self._wrapped(notice, _WARN)
        self._conclude(finished)
        self._out.flush()

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Notice) and event.kind == "progress":
            return self._progress(event)
        if self._bar:
            self._bar.close()
            self._bar = None
        if isinstance(event, events.RunFinished):
            self._release_all()
        key = getattr(event, "key", None)
        if key and self._streaming not in (None, key):
            self._waiting[key].append(event)
        else:
            self._show(event)
            while self._streaming is None and self._waiting:
                self._catch_up()
        return self._out.flush()

    def _catch_up(self) -> None:
        for event in self._waiting.pop(next(iter(self._waiting))):
            self._show(event)

    def _release_all(self) -> None:
        while self._streaming or self._waiting:
            if self._streaming:
                self._line("Not finished.", _WARN)
                self._streaming = None
            else:
                self._catch_up()

    def _show(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._protocol = event.protocol
                self._audits |= {audit.key: audit for audit in event.audits}
                if not self._previewed:
                    self._line(describe(event))
                for turn in event.finished:
                    for message in event.messages:
                        if message.before == turn.key:
                            self._said(message)
                    self._repeat(turn, "finished earlier · ")
            case events.MessageHeard():
                self._said(event)
            case events.TurnStarted():
                self._begin(event.key, event.seat, event.agent)
                self._withheld = self._structured = event.structured
            case events.Text() if self._withheld or (not self._streamed and is_structured(event.text)):
                self._withheld = True
                self._tick(len(event.text))
            case events.Text():
                self._reply.write(annotated(event.text))
                self._streamed += event.text
            case events.TurnRetried():
                self._line(retrying(event, discarded=bool(self._streamed)), _WARN)
                self._streamed = ""
            case events.ToolCalled():
                self._wrapped(looked_up(event), _DIM)
                self._streamed, self._withheld = "", self._structured
            case events.TurnFinished():
                self._finish(event)
            case events.AuditStarted():
                self._line("\n" + auditing(event.agent, event.claims), _DIM)
            case events.AuditFinished():
                self._audited(event)
            case events.TurnFailedEvent():
                self._line(one_line(f"No turn: {event.error}"), _WARN)
                self._streaming = None
            case events.Notice(kind="info"):
                self._line(f"Note: {one_line(event.message)}", _DIM)
            case events.RunFinished():
                self._conclude(event)

    def _said(self, message: UserMessage) -> None:
        self._line(f"\n{message_title(message)}", _BOLD)
        self._reply.write(message.text + "\n")

    def _repeat(self, turn: Turn, prefix: str = "") -> None:
        if turn.asked:
            self._line(f"\n> {one_line(turn.asked)}", _BOLD)
        self._begin(turn.key, turn.seat, turn.agent)
        for lookup in turn.lookups:
            self._wrapped(looked_up(lookup), _DIM)
        self._finish(turn, prefix)

    def _begin(self, key: str, seat: str, agent: str) -> None:
        title = turn_title(key, seat)
        self._line("\n" + one_line(title if title.endswith(f" · {agent}") else f"{title} · {agent}"), _BOLD)
        self._streaming, self._streamed = key, ""

    def _tick(self, characters: int) -> None:
        self._received += characters
        if self._terminal:
            self._out.write(f"\r  writing… {self._received:,} characters")

    def _erase_tick(self) -> None:
        if self._received and self._terminal:
            self._out.write("\r" + " " * 40 + "\r")
        self._received = 0

    def _finish(self, turn: Turn, prefix: str = "") -> None:
        self._spoken = self._spoken or not turn.preparatory
        self._erase_tick()
        self._turns[turn.key], audit = turn, self._audits.get(turn.key)
        rewritten = self._streamed and not turn.data and self._streamed.split() != turn.text.split()
        if rewritten:
            self._line("The text above is replaced by:", _WARN)
        if rewritten or not self._streamed:
            self._reply.write(spoken(turn, audit))
        self._checks(turn, final_citations(turn, audit))
        self._line(prefix + one_line(turn_footer(turn)), _DIM)
        self._streaming = None

    def _audited(self, audit: Audit) -> None:
        """What has scrolled by cannot be marked, so the lines that need a mark are written again."""
        self._audits[audit.key] = audit
        if not (turn := self._turns.get(audit.key)):
            return
        citations = final_citations(turn, audit)
        if citations != turn.citations or audit.figures:
            self._checks(turn, citations, f"{turn_title(turn.key, turn.seat)}, audited · ")
        if lines := marked_lines(turn, audit):
            self._line("With the audit's marks:", _BOLD)
            self._reply.write("\n".join(lines) + "\n")

    def _checks(self, turn: Turn, citations: Sequence[Citation], title: str = "") -> None:
        """One line, and then only the citations of which there is something new to say, such as that one is cleared."""
        figures = self._audits.get(turn.key, Audit()).figures
        if line := checks_line(citations, figures):
            self._wrapped(title + line, _DIM)
        accused = {(each.claim, each.quote) for each in turn.citations if each.status != "verified"}
        notable = [
            entry
            for entry in listing(citations, _QUOTE_WIDTH, spoken(turn))
            if entry.finding.failed
            or entry.citation.standing != "live"
            or (entry.citation.claim, entry.citation.quote) in accused
        ]
        self._listed.update((turn.key, detail) for entry in notable for detail in entry.details)
        for working in workings([*(trace for each in citations for trace in each.traces), *figures]):
            if self._is_new(turn.key, working):
                self._wrapped(working, _DIM, "    ")
        for entry in notable:
            if self._is_new(turn.key, entry.headline, *entry.details):
                self._wrapped(entry.headline, _WARN if entry.finding.failed else None)
                for detail in entry.details:
                    self._wrapped(detail, indent="    ")

    def _is_new(self, *said: str) -> bool:
        new = said not in self._listed
        self._listed.add(said)
        return new

    def _conclude(self, event: events.RunFinished) -> None:
        verdict = verdict_from(self._protocol, event.result) if self._protocol else Verdict()
        if lines := verdict_lines(verdict, event.audit):
            self._line("\nVerdict", _BOLD)
            self._reply.write("\n".join(lines))
        if event.checked:
            self._line("")
            self._wrapped(event.checked)
        early = f", {verdict.presentation.early_stop}" if event.stopped_early else ""
        self._line(
            f"\nRun {event.run}: {event.status}{early} · {usage_line(event.usage, event.seconds)}", _BOLD
        )
        for path in event.reports:
            self._line(f"Report: {one_line(path)}")
        if event.resumable:
            self._line(f"Go on with: {resume_command(event.run, event.status, event.error)}")
        if self._spoken and not verdict.presentation.conversation:
            self._line(f"Follow up with: rebut chat --from {event.run}")

    def _progress(self, event: events.Notice) -> None:
        from rebut.cli.progress import ProgressBar

        self._bar = self._bar or ProgressBar(sys.stderr)
        self._bar.update(one_line(event.message), event.data["done"], event.data["total"])

    def _wrapped(self, text: str, style: str | None = None, indent: str = "") -> None:
        width = self._width or sys.maxsize
        lines = textwrap.fill(one_line(text), width, initial_indent=indent, subsequent_indent=indent + "  ")
        self._line(lines, style)

    def _line(self, text: str, style: str | None = None) -> None:
        self._erase_tick()
        self._reply.end()
        self._out.write(self._style(text, style) + "\n")

    def _style(self, text: str, style: str | None) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if style and self._styled else text
