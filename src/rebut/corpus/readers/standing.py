"""How a reader says that some of its text is not live. The marks last until the text becomes a passage."""

import re
import secrets
from collections.abc import Iterable, Iterator
from itertools import pairwise

from rebut.core.printed import spliced
from rebut.core.standing import MARKED, Span
from rebut.core.standing import Marked as Standing

__all__ = ["Standing", "balanced", "extracted", "live", "marked", "restored", "tightened", "unmarked"]

# Noncharacters, which Unicode keeps for a program's own use. Each process draws its own, so no document holds a mark.
_KEY = "".join(chr(0xFDD5 + secrets.randbelow(27)) for _ in range(6))
OPENINGS: dict[Standing, str] = {standing: chr(0xFDD0 + n) + _KEY for n, standing in enumerate(MARKED)}
CLOSING = "\ufdd4" + _KEY
_STANDINGS = {mark: standing for standing, mark in OPENINGS.items()}
_OPENING = f"[\ufdd0-\ufdd3]{_KEY}"
_MARK = re.compile(f"([\ufdd0-\ufdd4]{_KEY})")
_STRAY = re.compile("[\ufdd0-\ufdef]")
_LOOSE = re.compile(f"((?:{_OPENING})+) | ((?:{CLOSING})+)|{_OPENING}{CLOSING}")
_STRUCK = re.compile(f"((?:(?:{OPENINGS['struck']})+[^\ufdd0-\ufdd4]*(?:{CLOSING})+)+)")
_WORD_BACKWARDS = re.compile(r"[^\s=\u2e80-\ud7ff\ufdd0-\ufdef]{0,60}")  # Chinese has no spaces to end one
_GOES_ON = re.compile(r"[^\W\u2e80-\ud7ff]|[.,$€£¥]\d")


def marked(text: str, standing: Standing) -> str:
    """For any part of a heading, a paragraph or a cell. Marks may nest, and each line has its own."""
    return "\n".join(
        f"{OPENINGS[standing]}{line}{CLOSING}" if line.strip() else line for line in text.split("\n")
    )


def tightened(line: str) -> str:
    """With no space just inside a mark, no mark round nothing, and no word that is partly struck."""
    changes = _KEY in line
    while changes:
        line, count = _LOOSE.subn(lambda m: f" {m[1]}" if m[1] else f"{m[2]} " if m[2] else "", line)
        line, changes = " ".join(line.split()), bool(count)
    return _set_apart(line) if OPENINGS["struck"] in line else line


def _set_apart(line: str) -> str:
    """Struck text stands apart from live words: 30 changed to 45 is not 3045, and 120 changed to 150 is not 1250."""
    text, *rest = _STRUCK.split(line)
    done = []
    for struck, after in zip(rest[::2], rest[1::2], strict=True):
        if _GOES_ON.match(after):
            word = _WORD_BACKWARDS.findall(text[:-61:-1])[0][::-1]
            done.append(f"{text.removesuffix(word)} {struck} ")
            text = word + after
        else:
            done.append(text + " " * (text[-1:].isalnum() and unmarked(struck)[:1].isalnum()) + struck)
            text = after
    return " ".join("".join([*done, text]).split())


def balanced(parts: Iterable[str]) -> Iterator[str]:
    """The parts of a text that was cut, each with the marks that were open at the cut."""
    opened: list[str] = []
    for part in parts:
        before = "".join(opened)
        for mark in _MARK.findall(part):
            opened = opened[:-1] if mark == CLOSING else [*opened, mark]
        yield before + part + CLOSING * len(opened)


def restored(part: str, spans: Iterable[Span], offset: int) -> str:
    """A part of an extracted text, which began at `offset` in it, with its marks again."""
    own = [span for span in spans if span.start < offset + len(part) and offset < span.end]
    cuts = {min(max(at - offset, 0), len(part)) for span in own for at in span[:2]}
    pieces = []
    for start, end in pairwise(sorted({0, *cuts, len(part)})):
        marks = [OPENINGS[span.standing] for span in own if span.start <= offset + start < span.end]
        pieces += [*marks, part[start:end], CLOSING * len(marks)]
    return "".join(pieces)


def unmarked(text: str) -> str:
    return text if text.isascii() else _STRAY.sub("", text)


def live(text: str) -> str:
    """Without the words that are struck, removed or a comment: for a heading that is repeated elsewhere."""
    if _KEY not in text:
        return unmarked(text)
    text, spans = extracted(text)
    cuts = ((start, end, "") for start, end, standing in spans if standing != "recognised")
    return " ".join(spliced(text, cuts).split())


def extracted(marked_text: str) -> tuple[str, tuple[Span, ...]]:
    """The text without its marks, and where they stood. Like spans with only space between them become one."""
    if _KEY not in marked_text:
        return unmarked(marked_text), ()
    parts, size = [], 0
    opened: list[tuple[int, Standing]] = []
    found: list[Span] = []
    for part in _MARK.split(marked_text):
        if part in _STANDINGS:
            opened.append((size, _STANDINGS[part]))
        elif part == CLOSING and opened:
            start, standing = opened.pop()
            found += [Span(start, size, standing)] * (start < size)
        else:
            parts.append(unmarked(part))
            size += len(parts[-1])
    text = "".join(parts)
    found += [Span(start, size, standing) for start, standing in opened]
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.standing, span.start)):
        if spans and spans[-1].standing == span.standing and not text[spans[-1].end : span.start].strip():
            spans[-1] = spans[-1]._replace(end=max(span.end, spans[-1].end))
        else:
            spans.append(span)
    return text, tuple(sorted(spans))
