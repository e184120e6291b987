"""Pieces of text that several screens show."""

from pathlib import Path

from textual.content import Content

_BAR = 24  # columns
NO_CONTROLS = r"[^\x00-\x1f\x7f-\x9f]*"  # what a one-line field accepts
# What the audit left in a verdict: a note on a figure, and a warning on a claim.
MARK_STYLES = {r"⟦\w[^⟧]*⟧": "italic #8fa8c8", r"⟦\W[^⟧]*⟧": "bold #f0a35e"}
STATUS_STYLES = {
    "running": "$primary",
    "complete": "$success",
    "partial": "$warning",
    "interrupted": "$warning",
    "failed": "$error",
}


def keys(*pairs: tuple[str, str]) -> Content:
    """A line of hints, each a key and what it does."""
    return Content("   ").join(Content.assemble(key, (f" {does}", "$text-muted")) for key, does in pairs)


def labelled(lines: str) -> Content:
    content = Content(lines).highlight_regex(r"(?m)^\w[\w -]{0,30}:", style="bold")
    for pattern, style in MARK_STYLES.items():
        content = content.highlight_regex(pattern, style=style)
    return content


def bar(done: int, total: int) -> str:
    return ("━" * min(_BAR, _BAR * done // total)).ljust(_BAR, "─")


def short_path(path: Path) -> str:
    return str("~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path)
