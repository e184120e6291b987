"""One turn: its words as they arrive, then its citations and what it used."""

from contextlib import suppress

from pydantic_core import from_json
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from rebut.core import events
from rebut.core.citation import Audit
from rebut.core.printed import one_line, printable
from rebut.core.types import Lookup, Turn
from rebut.reports.citations import final_citations
from rebut.reports.marks import annotated
from rebut.reports.outline import is_structured, outline, spoken
from rebut.reports.wording import looked_up, retrying, turn_footer, turn_title
from rebut.tui.live.checks import Checks
from rebut.tui.live.growing import GrowingGroup
from rebut.tui.live.prose import Prose
from rebut.tui.text import labelled


class _Body(GrowingGroup):
    def watch_virtual_size(self) -> None:
        if self.is_anchored:  # an anchor is placed by the size that the last layout found
            self.refresh(layout=True)


class Card(GrowingGroup):
    def __init__(
        self, key: str, seat: str, agent: str, *, structured: bool = False, opened: bool = False
    ) -> None:
        super().__init__()
        self.key, self.seat, self.speaking = key, seat, True
        self._agent, self._expects_json = agent, structured
        self.error: str | None = None
        self._text, self._looked_up = "", False
        self._lines: int | None = None
        self._heading = Static(classes="heading")
        self._prose = Prose()
        self._waiting = Static("Waiting for its first words…", classes="waiting")
        self._body = _Body(self._prose, self._waiting)
        self._turn: Turn | None = None
        self.checks = Checks(opened=opened)
        self._outline: Static | None = None
        self._head("…", "$text-muted")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._body, self.checks)

    def show_last(self, lines: int | None) -> None:
        if self._body.is_anchored != bool(lines):
            self._body.scroll_y = 0
            self._body.anchor(bool(lines))
        self._body.styles.max_height = lines
        self._lines = lines
        self.styles.min_height = None if self._waiting.display else lines and lines + 1
        self._prose.show_last(lines)

    def _head(self, mark: str, style: str) -> None:
        turn = turn_title(self.key, self.seat).removesuffix(f" · {self._agent}")  # a chat's seat is its agent
        title = (f"  {one_line(turn)} ", "not bold $text-muted")
        self._heading.update(Content.assemble(one_line(self._agent), title, (mark, style)))

    async def write(self, text: str) -> None:
        self._text += (text := printable(text))
        if self._waiting.display:
            self._waiting.display = False
            self.show_last(self._lines)
        if self._expects_json or is_structured(self._text):
            await self._show_outline(_so_far(self._text))
        else:
            self._prose.write(annotated(text))

    async def retry(self, event: events.TurnRetried) -> None:
        await self._void()
        self._agent = event.agent
        self._head("…", "$text-muted")
        await self._body.mount(Static(Content(retrying(event)), classes="warning"), before=self._prose)

    async def look_up(self, lookup: Lookup) -> None:
        await self._void()
        self._looked_up = True
        await self._body.mount(Static(Content(looked_up(lookup)), classes="waiting"), before=self._prose)

    async def finish(self, turn: Turn, audit: Audit | None = None) -> None:
        for lookup in () if self._looked_up else turn.lookups:
            await self.look_up(lookup)
        self._agent, self._turn = turn.agent, turn
        await self.settle(audit)
        await self.mount(Static(Content(one_line(turn_footer(turn))), classes="footer"))
        self._end()

    async def settle(self, audit: Audit | None) -> None:
        """Shows the finished turn, with what its audit found if it has had one."""
        if not (turn := self._turn):
            return
        said = printable(spoken(turn, audit))
        text = "" if turn.data else said
        if self._prose.source.strip() != text.strip():
            self._prose.clear()
            self._prose.write(text)
        await (self._show_outline(labelled(said)) if turn.data else self._drop_outline())
        self.checks.fill(final_citations(turn, audit), audit.figures if audit else (), spoken(turn))

    async def fail(self, error: str) -> None:
        self.error = error
        await self._void()
        await self._body.mount(Static(Content(one_line(error)), classes="problem"))
        self._end("✗ no turn", "$error")

    def abandon(self) -> None:
        self._end("not finished", "$warning")

    def _end(self, mark: str = "", style: str = "") -> None:
        self.speaking = self._waiting.display = False
        self._head(mark, style)

    async def _void(self) -> None:
        self._text = ""
        self._prose.clear()
        await self._drop_outline()

    async def _drop_outline(self) -> None:
        if self._outline:
            await self._outline.remove()
            self._outline = None

    async def _show_outline(self, content: Content) -> None:
        if self._outline is None:
            self._outline = Static(classes="outline")
            await self._body.mount(self._outline)
        self._outline.update(content)


def _so_far(text: str) -> Content:
    with suppress(ValueError):
        data = from_json(text[text.index("{") :], allow_partial="trailing-strings")
        return labelled("\n".join(map(one_line, outline(data))))
    return Content.styled(f"writing… {len(text):,} characters", "$text-muted")
