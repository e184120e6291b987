"""The screen for a run. Events are queued as they come, and drawn in batches."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from time import perf_counter
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
from textual.widget import MountError
from textual.widgets import Static

from rebut.core import events
from rebut.core.printed import one_line
from rebut.protocols.verdicts import presentation_of
from rebut.system.errors import UsageError
from rebut.tui.composer import Composer
from rebut.tui.live.status import StatusBar
from rebut.tui.live.transcript import Transcript

_FRAME_SECONDS = 0.12
_STEP_IN = "Step in: type a correction or a steer, and every later turn hears it"
Say = Callable[[str, str], Awaitable[object]]  # sends a text to a run
Queued = events.Event | str  # a string is what the user said


class RunScreen(Screen[None]):
    AUTO_FOCUS = "Prompt"
    BINDINGS = [
        Binding("escape", "app.back"),
        Binding("ctrl+r", "app.submit('/resume')"),
        Binding("ctrl+o", "move('toggle_checks')", priority=True),
        Binding("up", "move('scroll_up')"),
        Binding("down", "move('scroll_down')"),
        Binding("home", "move('scroll_home')"),
        Binding("end", "move('scroll_end')"),
        Binding("pageup", "move('page_up')", priority=True),
        Binding("pagedown", "move('page_down')", priority=True),
        Binding("ctrl+home", "move('scroll_home')", priority=True),
        Binding("ctrl+end", "move('scroll_end')", priority=True),
    ]

    def __init__(self, say: Say, *, chat: bool = False) -> None:
        super().__init__()
        self.run: str | None = None  # the latest: a follow-up is a run of its own
        self.first_run: str | None = None
        self.finished: events.RunFinished | None = None
        self._titled = False
        self._queue: list[Queued] = []
        self._arrived = asyncio.Event()
        self._header = Static("Chat" * chat, classes="title")
        self._transcript, self._status = Transcript(), StatusBar()
        self._say = say
        self._invitation = f"{'Write a message' if chat else 'Ask a follow-up'}, or type / for commands"
        self.composer = Composer(self._invitation if chat else _STEP_IN)
        self.listening = False  # whether what is typed goes to the seats of a run that is going on

    def compose(self) -> ComposeResult:
        yield from (self._header, self._transcript, self.composer, self._status)

    def on_mount(self) -> None:
        draw: Callable[[], Coroutine[None, None, Any]] = self._draw
        self.run_worker(draw)

    def receive(self, event: Queued) -> None:
        if not isinstance(event, str):
            self.run, self.first_run = event.run, self.first_run or event.run
        match event:
            case events.RunStarted():  # a chat's one reply has begun, so it could hear nothing
                self._listen(not presentation_of(event.protocol).conversation)
            case events.RunFinished():
                self.finished = event
                self._listen(False)
            case events.MessageHeard():
                self.composer.tell("")
        self._queue.append(event)
        self._arrived.set()

    def _listen(self, listening: bool) -> None:
        self.listening = listening
        self.composer.prompt.placeholder = _STEP_IN if listening else self._invitation

    async def step_in(self, text: str) -> None:
        """Raises RebutError."""
        if not self.run:
            raise UsageError("The run has not begun.", "Send it again in a moment.")
        await self._say(self.run, text)
        self.composer.tell("Sent. It joins the transcript when the next turn begins.")

    async def _draw(self) -> None:
        try:
            while await self._arrived.wait():
                self._arrived.clear()
                batch, self._queue = _merged(self._queue), []
                await self._draw_batch(batch)
        except MountError:
            if self.app.is_running and self in self.app.screen_stack:  # or it was closed while being drawn
                raise

    async def _draw_batch(self, batch: list[Queued]) -> None:
        streams = sum(isinstance(event, events.Text) for event in batch)
        for event in batch:
            if not self.app.is_running or not self._transcript.is_attached:
                return
            started = perf_counter()
            if isinstance(event, str):
                await self._transcript.said(event)
                continue
            self._entitle(event)
            await self._transcript.show(event)
            self._status.note(event)
            if isinstance(event, events.Text):
                # One stream at a time, and then a rest at least as long: a key waits for one at most.
                await self.wait_for_refresh()
                await asyncio.sleep(max(_FRAME_SECONDS / streams, min(perf_counter() - started, 0.25)))
        if not streams:
            await asyncio.sleep(_FRAME_SECONDS / 4)

    def _entitle(self, event: events.Event) -> None:
        if isinstance(event, events.RunStarted) and not self._titled:
            self._titled = True
            subject = (f"  {one_line(event.subject, 300)}", "$foreground")
            self._header.update(Content.assemble(event.protocol.capitalize(), subject))

    async def action_move(self, action: str) -> None:
        await self._transcript.run_action(action)


def _merged(queue: Iterable[Queued]) -> list[Queued]:
    """Each turn's pieces of text as one, up to its next event of another kind."""
    merged: list[Queued] = []
    writing: dict[str, tuple[int, events.Text]] = {}
    for event in queue:
        if not isinstance(event, events.Text):
            writing.pop(getattr(event, "key", ""), None)
            merged.append(event)
        elif event.key in writing:
            place, before = writing[event.key]
            merged[place] = joined = before.but(text=before.text + event.text)
            writing[event.key] = place, joined
        else:
            writing[event.key] = len(merged), event
            merged.append(event)
    return merged
