"""Streaming Markdown as lines. Only the blocks at its end are drawn again.

Textual's own Markdown mounts widgets for every block, and holds back repaints while it does:
four such streams at once freeze the screen.
"""

from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console
from rich.markdown import Markdown
from rich.theme import Theme
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

# Links, images and HTML stay the text that was written: a label must not hide an address.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["link", "image", "autolink", "reference", "entity"])
)
_STYLES = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6", "table.header"), "bold"),
    **dict.fromkeys(("list", "item.bullet", "item.number", "hr", "table.border"), "none"),
    "block_quote": "italic",
    "code": "#e6b673",
}
_CONSOLE = Console(theme=Theme({f"markdown.{name}": style for name, style in _STYLES.items()}), width=80)
_UNSETTLED = 2  # what comes next can still join the last block to the one before it


@dataclass
class _Block:
    tokens: list[Token]
    drawn: dict[int, list[Strip]] = field(default_factory=dict)  # by width

    def lines(self, width: int) -> list[Strip]:
        if width not in self.drawn:
            markdown = Markdown("", code_theme="nord", hyperlinks=False)
            markdown.parsed = self.tokens
            rendered = _CONSOLE.render_lines(markdown, _CONSOLE.options.update_width(width))
            lines = [Strip(line, width) for line in rendered]
            filled = [number for number, line in enumerate(lines) if line.text.strip()]
            gap = [] if self.tokens[0].type == "heading_open" else [Strip.blank(width)]
            latest = dict(list(self.drawn.items())[-2:])
            self.drawn = latest | {width: lines[filled[0] : filled[-1] + 1] + gap if filled else []}
        return self.drawn[width]


def _blocks(source: str) -> list[_Block]:
    blocks: list[_Block] = []
    for token in _PARSER.parse(source):
        if token.level == 0 and token.nesting >= 0:
            blocks.append(_Block([]))
        if token.tag == "h1":
            token.tag = "h2"  # or it would be centred
        blocks[-1].tokens.append(token)
    return blocks


class Prose(Widget):
    def __init__(self) -> None:
        super().__init__()
        self.source = ""
        self._tail = ""
        self._settled: list[_Block] = []
        self._open: list[_Block] = []
        self._page: tuple[int, list[Strip]] | None = None

    def clear(self) -> None:
        self.source, self._tail, self._settled = "", "", []
        self.write("")

    def write(self, text: str) -> None:
        self.source += text
        self._tail += text
        blocks = _blocks(self._tail)
        self._open = blocks[-_UNSETTLED:]
        if len(blocks) > _UNSETTLED and (span := self._open[0].tokens[0].map):
            self._settled += blocks[:-_UNSETTLED]
            self._tail = self._tail.split("\n", span[0])[-1]
        before, self._page = self._page, None
        # Laying out the screen costs far more than painting, and most text adds no line.
        self.refresh(layout=before is None or len(before[1]) != len(self.lines(before[0])))

    def lines(self, width: int) -> list[Strip]:
        if self._page is None or self._page[0] != width:
            lines = [line for block in (*self._settled, *self._open) for line in block.lines(max(1, width))]
            self._page = width, lines[:-1] if lines and not lines[-1].text.strip() else lines
        return self._page[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        lines = self.lines(width)
        return (lines[y] if y < len(lines) else Strip.blank(width)).apply_style(self.rich_style)
