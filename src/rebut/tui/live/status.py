"""The last line: how the run stands, its time, tokens and cost, and the keys that apply."""

from time import monotonic

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widgets import Static

from rebut.core import events
from rebut.core.types import Usage
from rebut.reports.wording import count, dollars
from rebut.tui.text import STATUS_STYLES, keys


class StatusBar(HorizontalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._figures, self._keys = Static(id="figures"), Static(id="hints")
        self._spent: list[Usage] = []
        self._since: float | None = None
        self._shown: object = None
        self._finished: events.RunFinished | None = None

    def compose(self) -> ComposeResult:
        yield from (self._figures, self._keys)

    def on_mount(self) -> None:
        self.set_interval(0.25, self._draw)

    def note(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._since, self._finished = monotonic(), None
                self._spent = [turn.usage for turn in event.finished]
            case events.TurnFinished():
                self._spent.append(event.usage)
            case events.RunFinished():
                self._finished = event
            case _:
                return
        self._draw()

    def _draw(self) -> None:
        if self._since is None:
            return
        end = self._finished
        status = end.status if end else "running"
        usage = end.usage if end else Usage.total(self._spent)
        minutes, seconds = divmod(int(end.seconds if end else monotonic() - self._since), 60)
        parts = [f"{minutes}:{seconds:02}"] if not end or end.seconds else []
        if self._spent:
            known = usage.input_tokens is not None
            parts.append(
                f"{count(usage.input_tokens)} in, {count(usage.output_tokens)} out"
                if known
                else "tokens unknown"
            )
            parts.append("cost unknown" if usage.cost_usd is None else dollars(usage.cost_usd))
        if (status, parts) == self._shown:
            return
        self._shown = (status, parts)
        figures = Content.assemble(
            (f"● {status}  ", STATUS_STYLES[status]), (" · ".join(parts), "$text-muted")
        )
        self._figures.update(figures, layout=False)
        first = ("^r", "resume") if end and end.resumable else ("↑↓", "scroll")
        self._keys.update(keys(first, ("esc", "home" if end else "stop")), layout=False)
