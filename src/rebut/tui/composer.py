"""Where the user types: the prompt, its suggestions, and the line that answers."""

import re
from dataclasses import dataclass
from typing import Protocol, cast

from textual import events
from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widgets import Static, TextArea

from rebut.tui.commands import Suggestion

_MOST_SHOWN = 6


class _Suggests(Protocol):
    """What a prompt needs of its app."""

    def suggest(self, text: str) -> list[Suggestion]: ...


class Suggestions(Static):
    offered: list[Suggestion] = []
    chosen: int | None = None

    def offer(self, offered: list[Suggestion]) -> None:
        if offered or self.offered:
            self.offered, self.chosen = offered, None
            self._draw()

    def move(self, step: int) -> None:
        self.chosen = (min(step, 0) if self.chosen is None else self.chosen + step) % len(self.offered)
        self._draw()

    def _draw(self) -> None:
        self.display = bool(self.offered)
        first = max(0, (self.chosen or 0) - _MOST_SHOWN + 1)
        shown = self.offered[first : first + _MOST_SHOWN]
        width = max((len(each.label) for each in self.offered), default=0)
        lines = [
            Content.assemble(
                ("› " if number == self.chosen else "  ", "$accent"),
                (each.label.ljust(width + 2), "bold $accent" if number == self.chosen else "$primary"),
                (each.about, "$text-muted"),
            )
            for number, each in enumerate(shown, first)
        ]
        if more := len(self.offered) - len(shown):
            lines.append(Content.styled(f"  {more} more · ↑↓ choose · tab completes", "$text-muted"))
        self.update(Content("\n").join(lines))


class Prompt(TextArea):
    BINDINGS = [Binding("ctrl+j,shift+enter,alt+enter", "new_line")]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, suggestions: Suggestions) -> None:
        super().__init__(highlight_cursor_line=False, compact=True)
        self.cursor_blink = False
        self._suggestions = suggestions

    def put(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)

    def on_text_area_changed(self) -> None:
        self._suggestions.offer(self._completions())

    def _completions(self) -> list[Suggestion]:
        return cast(_Suggests, self.app).suggest(self.text)

    def on_paste(self, event: events.Paste) -> None:
        from rebut.core.printed import printable

        event.text = printable(re.sub(r"\r\n?", "\n", event.text))

    async def _on_key(self, event: events.Key) -> None:
        listed = self._suggestions
        if event.key in ("enter", "tab") and listed.chosen is not None:
            self.put(listed.offered[listed.chosen].text)
            listed.offer([])
        elif event.key == "tab":
            if offered := self._completions():  # the list may lag behind fast typing
                self.put(offered[0].text)
        elif event.key == "enter":
            if text := self.text.strip():
                self.put("")
            self.post_message(self.Submitted(text))
        elif event.key == "ctrl+d" and not self.text:
            await self.run_action("app.leave")
        elif event.key == "escape" and listed.offered:
            listed.offer([])
        else:
            return
        event.stop()
        event.prevent_default()

    def action_new_line(self) -> None:
        self.insert("\n")

    def action_cursor_up(self, select: bool = False) -> None:
        if not self._leaves_the_text(-1):
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if not self._leaves_the_text(1):
            super().action_cursor_down(select)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """With nothing typed, Home and End scroll the screen."""
        return bool(self.text) or action not in ("cursor_line_start", "cursor_line_end")

    def _leaves_the_text(self, step: int) -> bool:
        if self._suggestions.offered:
            self._suggestions.move(step)
            return True
        if self.wrapped_document.height == 1:
            raise SkipAction  # the screen scrolls instead
        return False


class Composer(VerticalGroup):
    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self._answer = Static(id="answer", markup=False)
        self._suggestions = Suggestions()
        self.prompt = Prompt(self._suggestions)
        self.prompt.placeholder = placeholder

    def compose(self) -> ComposeResult:
        yield from (self._answer, self._suggestions, self.prompt)

    def tell(self, text: str, *, problem: bool = False) -> None:
        from rebut.core.printed import printable

        self._answer.update(printable(text))
        self._answer.display = bool(text)
        self._answer.set_class(problem, "problem")
