"""Makes text fit to be shown: clean of terminal codes and invalid Unicode, on one line, or shorter."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from typing import Any

CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")  # what a model puts in backticks
_UNSEEN = re.compile(
    r"\x1b\[[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|\x1b\][^\x07\x1b\n]*+(?:\x07|\x1b\\)"  # a link or a title
    r"|\x1b\(B"  # part of `tput sgr0`
    r"|[\xad\u200b\u200e\u200f\u2060\ufeff]"
)
# Control characters drive a terminal, and direction overrides reorder what it shows.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: {"\r": "", "\x1b": "␛"}.get(match[0], "�"), text)


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return line if width is None else clipped(line, width)


def clipped(text: str, width: int) -> str:
    """At most `width` characters, which end with a whole word and an ellipsis if any are left out."""
    if len(text) <= width:
        return text
    space = text.rfind(" ", width // 2, width)  # a script without spaces is cut anywhere
    return text[: space if space > 0 else width - 1] + "…"


def counted(number: int, noun: str) -> str:
    """Such as `1 run` or `1,200 runs`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def first_few(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 3 more`."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def spliced(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Each edit is a start, an end, and what takes the place of that part. They come in order, and may overlap."""
    parts, done = [], 0
    for start, end, new in edits:
        parts += [text[done:start], new]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def as_seen(text: str) -> str:
    """Without terminal codes, whose digits are no figures, and without the characters that have no width."""
    return _UNSEEN.sub("", text)


def short_name(name: str) -> str:
    """A source's name, without the folders of an absolute path."""
    path = PureWindowsPath(name)  # it reads either kind of slash
    return path.name if path.root and path.name else name


def plain_name(key: str) -> str:
    """One spelling for `Option A`, `option_a` and `optionA`."""
    return re.sub(r"[\W_]+", "", key.casefold())


def encodable(text: str) -> str:
    """Bytes of a name that are no UTF-8, and bad JSON escapes, arrive as surrogates, which cannot be written."""
    return text.encode(errors="replace").decode()


def encodable_json(value: object) -> Any:
    """The same for each string of a JSON value."""
    return json.loads(encodable(json.dumps(value, ensure_ascii=False)))
