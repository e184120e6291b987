"""Turns the event stream into a page that grows."""

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from rebut.core import events
from rebut.core.citation import Audit
from rebut.core.printed import clipped, one_line, printable
from rebut.core.types import Turn
from rebut.core.verdict import Verdict
from rebut.protocols.verdicts import presentation_of, verdict_from
from rebut.reports.outline import verdict_lines
from rebut.reports.preview import estimate_line, note_lines, seat_lines
from rebut.reports.wording import auditing, message_title
from rebut.tui.live.card import Card
from rebut.tui.live.growing import Growing, GrowingGroup
from rebut.tui.live.ledger import Ledger
from rebut.tui.live.round import Round
from rebut.tui.text import bar, labelled, short_path

_TONES = 4
_TITLE_ROOM = 60  # columns of the subject that the header is sure to show
_MOST_SUBJECT = 2000
_MOST_EARLIER = 40  # turns; each adds to the time of every layout


class Transcript(VerticalScroll, Growing, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._page = GrowingGroup(id="page")
        self._cards: dict[tuple[str, str], Card] = {}
        self._audits: dict[tuple[str, str], Audit] = {}
        self._opened = False  # the turns' checks
        self._checked: Static | None = None
        self._rounds: list[Round] = []
        self._protocol = ""
        self._seats: list[str] = []
        self._noted: set[str] = set()
        self._ledger: Ledger | None = None  # while it is set, it stays below the turns
        self._progress: Static | None = None

    def compose(self) -> ComposeResult:
        yield self._page

    def on_mount(self) -> None:
        self.anchor()

    def on_resize(self) -> None:
        for round_ in self._rounds:
            round_.fit(self.size)

    def action_toggle_checks(self) -> None:
        self._opened = not self._opened
        for card in self._cards.values():
            card.checks.open(self._opened)

    async def said(self, text: str, title: str = "You") -> None:
        await self._add(Static(Content.assemble((f"{title}\n", "bold"), printable(text)), classes="said"))
        self.anchor()

    async def show(self, event: events.Event) -> None:
        if isinstance(event, events.Notice) and event.kind == "progress":
            return await self._show_progress(event)
        if self._progress:
            await self._progress.remove()
            self._progress = None
        card = self._cards.get((event.run, getattr(event, "key", "")))
        match event:
            case events.RunStarted():
                await self._open(event)
            case events.MessageHeard():
                await self.said(event.text, message_title(event))
            case events.TurnStarted():
                card = Card(
                    event.key, event.seat, event.agent, structured=event.structured, opened=self._opened
                )
                await self._seat(event.run, card, beside=bool(self._rounds) and self._rounds[-1].speaking)
            case events.Text() if card:
                return await card.write(event.text)
            case events.TurnRetried() if card:
                await card.retry(event)
            case events.ToolCalled() if card:
                await card.look_up(event)
            case events.TurnFinished() if card:
                await card.finish(event, self._audits.get((event.run, event.key)))
            case events.AuditStarted():
                self._progress = Static(Content(auditing(event.agent, event.claims)), classes="note")
                await self._add(self._progress)
            case events.AuditFinished():
                self._audits[event.run, event.key] = event
                if card:
                    await card.settle(event)
            case events.TurnFailedEvent() if card:
                await card.fail(event.error)
            case events.Notice(kind="ledger"):
                await self._show_live(verdict_from(self._protocol, event.data))
            case events.Notice(kind="info"):
                await self._note(f"Note: {one_line(event.message)}")
            case events.RunFinished():
                await self._close(event)
        return self._rounds[-1].fit(self.size) if self._rounds else None

    async def _add(self, widget: Widget) -> None:
        await self._page.mount(widget, before=self._ledger)

    async def _note(self, text: str) -> None:
        await self._add(Static(Content(text), classes="note"))

    async def _note_once(self, lines: Iterable[str]) -> None:
        """Each message of a chat is a run, and only what has changed is said of the later ones."""
        if fresh := [line for line in map(one_line, lines) if line not in self._noted]:
            self._noted.update(fresh)
            await self._note("\n".join(fresh))

    async def _introduce(self, event: events.RunStarted) -> None:
        first = not self._protocol
        too_long = cell_len(event.subject) > _TITLE_ROOM
        if first and too_long and not presentation_of(event.protocol).conversation:
            subject = printable(clipped(event.subject, _MOST_SUBJECT))
            await self._add(Static(Content(subject), classes="said"))
        stored = not any(seat.recipient for seat in event.seats)  # so nothing is sent, or paid
        estimate = [estimate_line(event)] if first and not stored else []
        await self._note_once([*seat_lines(event), *estimate, *note_lines(event)])

    async def _open(self, event: events.RunStarted) -> None:
        await self._introduce(event)
        self._protocol = event.protocol
        self._audits |= {(event.run, audit.key): audit for audit in event.audits}
        unseen = [turn for turn in event.finished if (event.run, turn.key) not in self._cards]
        if (left_out := len(unseen) - _MOST_EARLIER) > 0:
            await self._note(
                f"The first {left_out} turns are left out here. See all with: rebut show {event.run}"
            )
        for _, turns in groupby(unseen[-_MOST_EARLIER:], _moment):
            for number, turn in enumerate(turns):
                for message in event.messages:
                    if message.before == turn.key:
                        await self.said(message.text, message_title(message))
                if turn.asked:
                    await self.said(turn.asked)
                card = Card(turn.key, turn.seat, turn.agent, opened=self._opened)
                await self._seat(event.run, card, beside=number > 0)
                await card.finish(turn, self._audits.get((event.run, turn.key)))
            self._rounds[-1].fit(self.size)

    async def _seat(self, run: str, card: Card, *, beside: bool) -> None:
        if not beside:
            self._rounds.append(Round())
            await self._add(self._rounds[-1])
        if card.seat not in self._seats:
            self._seats.append(card.seat)
        self._cards[run, card.key] = card
        await self._rounds[-1].add(card, self._seats.index(card.seat) % _TONES)

    async def _show_live(self, verdict: Verdict) -> None:
        if not (sections := [section for section in verdict.sections() if "live" in section.places]):
            return
        if self._ledger is None:
            await self._add(ledger := Ledger())
            self._ledger = ledger
        self._ledger.fill(sections)

    async def _show_progress(self, event: events.Notice) -> None:
        if self._progress is None:
            self._progress = Static(classes="note")
            await self._add(self._progress)
        done, total = event.data["done"], event.data["total"]
        so_far = f"{bar(done, total)} {min(1, done / total):4.0%}  " if total else ""
        self._progress.update(
            Content(so_far + one_line(event.message)).highlight_regex("━+", style="$primary")
        )

    async def _close(self, event: events.RunFinished) -> None:
        for card in self._cards.values():
            if card.speaking:
                card.abandon()
        verdict = verdict_from(self._protocol, event.result) if self._protocol else Verdict()
        await self._show_live(verdict)
        self._ledger = None
        if said := "\n".join(verdict_lines(verdict, event.audit)):
            await self._add(
                Static(Content.assemble(("Verdict\n", "bold $accent"), labelled(said)), classes="verdict")
            )
        if event.checked:
            if self._checked and verdict.presentation.conversation:  # a chat's line covers all its replies
                await self._checked.remove()
            self._checked = Static(Content(one_line(event.checked)), classes="ending")
            await self._add(self._checked)
        if event.error and not (self._rounds and self._rounds[-1].cards[-1].error == event.error):
            await self._add(Static(Content(one_line(event.error)), classes="problem ending"))
        lines = [f"{verdict.presentation.early_stop.capitalize()}."] * event.stopped_early
        lines += [f"Report: {short_path(Path(path))}" for path in event.reports]
        await self._note_once(lines)


def _moment(turn: Turn) -> object:
    """Equal for turns that were taken at once. Those of an earlier run all share one place."""
    return turn.place[0] if len(turn.place) > 1 and not turn.taken_in else turn.key
