"""Keeps a model's words as text on a code host."""

import re

from rebut.core.printed import CODE_SPAN, clipped, printable

# Hosts find mentions, issues and addresses after they have undone any escapes, so each is broken by an unseen space.
_LINKED = re.compile(r"(?i)@(?=\S)|#(?=[\d\[])|:(?=//)|\bwww(?=\.)|\bgh-(?=\d)")
_MARKUP = re.compile(
    rf"(?P<code>{CODE_SPAN.pattern})|[\\`*_\[\]<>|~&$]|^[#+=:-]|(?<=\d)[.)](?=\s|$)", re.MULTILINE
)
_LONGEST = 4_000  # characters


def plain(text: str) -> str:
    lines = (line.strip() for line in printable(clipped(text, _LONGEST)).splitlines())
    return _LINKED.sub("\\g<0>\u200b", "\n".join(filter(None, lines)))


def single(text: str) -> str:
    return " ".join(plain(text).split("\n"))


def markdown(text: str) -> str:
    """Only short spans of code keep their meaning."""
    return _MARKUP.sub(lambda mark: mark["code"] or {"<": "&lt;"}.get(mark[0], f"\\{mark[0]}"), plain(text))
