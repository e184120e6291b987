"""One turn: its words as they arrive, then its citations and what it used."""

from contextlib import suppress
from typing import Any

from markdown_it import MarkdownIt
from pydantic_core import from_json
from textual.app import ComposeResult
from textual.containers import ScrollableContainer, VerticalGroup
from textual.content import Content
from textual.widgets import Markdown, Static
from textual.widgets.markdown import MarkdownStream

from rebut.core import events
from rebut.core.types import Citation, Turn
from rebut.reports.citations import details, headline
from rebut.reports.outline import is_structured, outline
from rebut.reports.wording import one_line, printable, turn_footer, turn_title

_CITATION_STYLES = {
    "verified": "$success",
    "unsupported": "$warning",
    "altered": "$error",
    "not_found": "$error",
}
# Links, images and HTML stay the text that was written: a label must not hide an address.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "entity"])
)


class Card(VerticalGroup):
    def __init__(self, key: str, seat: str, agent: str, *, structured: bool = False) -> None:
        super().__init__(classes="speaking")
        self.key, self.seat, self.speaking = key, seat, True
        self._agent, self._expects_json = agent, structured
        self._text = ""
        self._stream: MarkdownStream | None = None
        self._heading = Static(classes="heading")
        self._markdown = Markdown(parser_factory=lambda: _PARSER, open_links=False)
        self.body = ScrollableContainer(self._markdown, classes="body", can_focus=False)
        self._outline: Static | None = None
        self._head("…", "$text-muted")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self.body)

    def on_mount(self) -> None:
        self.body.anchor()

    async def on_unmount(self) -> None:
        await self._stop_stream()

    def _head(self, mark: str = "", style: str = "") -> None:
        title = (f"  {one_line(turn_title(self.key, self.seat))} ", "not bold $text-muted")
        self._heading.update(Content.assemble(one_line(self._agent), title, (mark, style)))

    async def write(self, text: str) -> None:
        self._text += (text := printable(text))
        if self._expects_json or is_structured(self._text):
            await self._show_outline(_so_far(self._text))
        else:
            self._stream = self._stream or Markdown.get_stream(self._markdown)
            await self._stream.write(text)

    async def retry(self, event: events.TurnRetried) -> None:
        await self._void()
        self._agent = event.agent
        self._head("…", "$text-muted")
        wait = f" in {event.wait:.1f} s" if event.wait else ""
        said = Static(
            Content(one_line(f"{event.error} Retrying with {event.agent}{wait}.")), classes="warning"
        )
        await self.body.mount(said, before=self._markdown)

    async def finish(self, turn: Turn) -> None:
        self._agent = turn.agent
        await self._stop_stream()
        text = "" if turn.data else printable(turn.text)
        if self._markdown.source != text:
            await self._markdown.update(text)
        if turn.data or self._outline:
            await self._show_outline(_outlined(turn.data or {}))
        if turn.citations:
            # A stress turn often rests many points on the same words.
            marks = {(headline(each), *details(each)): each for each in turn.citations}
            await self.body.mount_all(_marked(citation) for citation in marks.values())
        await self.mount(Static(Content(one_line(turn_footer(turn))), classes="footer"))
        self._end()

    async def fail(self, error: str) -> None:
        await self._void()
        await self.body.mount(Static(Content(one_line(error)), classes="problem"))
        self._end("✗ no turn", "$error")

    async def abandon(self) -> None:
        await self._stop_stream()
        self._end("not finished", "$warning")

    def _end(self, mark: str = "", style: str = "") -> None:
        self.speaking = False
        self.remove_class("speaking")
        self._head(mark, style)

    async def _void(self) -> None:
        await self._stop_stream()
        self._text = ""
        await self._markdown.update("")
        if self._outline:
            await self._outline.remove()
            self._outline = None

    async def _stop_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            await stream.stop()

    async def _show_outline(self, content: Content) -> None:
        if self._outline is None:
            self._outline = Static(classes="outline")
            await self.body.mount(self._outline)
        self._outline.update(content)


def _so_far(text: str) -> Content:
    with suppress(ValueError):
        data = from_json(text[text.index("{") :], allow_partial="trailing-strings")
        return _outlined(data)
    return Content.styled(f"writing… {len(text):,} characters", "$text-muted")


def _outlined(data: dict[str, Any]) -> Content:
    return labelled("\n".join(map(one_line, outline(data))))


def labelled(lines: str) -> Content:
    return Content(lines).highlight_regex(r"(?m)^\w[\w ]{0,30}:", style="bold")


def _marked(citation: Citation) -> Static:
    verdict, dot, rest = headline(citation, 120).partition(" · ")
    return Static(
        Content.assemble(
            (verdict, _CITATION_STYLES[citation.status]),
            (dot + rest, "$text-muted"),
            *(f"\n  {detail}" for detail in details(citation)),
        ),
        classes="citation",
    )
