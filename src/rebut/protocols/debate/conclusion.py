"""A summary is written towards its conclusion, and read from it."""

import re

_ASKED_FOR = 4  # headings, of which the conclusion's is the last
_CODE_OR_HEADING = re.compile(
    r"^ *(?P<fence>```|~~~)(?s:.*?)(?:^ *(?P=fence)|\Z)|^(?P<level>#+ |\*\*(?=[^*\n]+\*\*:?\s*$))",
    re.MULTILINE,
)
_NAMED = re.compile(r"^(?:#|\*\*)(?:[^\w\n]|\d)*conclusi[oó]n", re.IGNORECASE | re.MULTILINE)


def conclusion_first(summary: str) -> str:
    """Its heading is known by its name or, in any language, by its place. Otherwise nothing moves."""
    levels: dict[str, list[int]] = {}
    for found in _CODE_OR_HEADING.finditer(summary):
        if found["level"]:
            levels.setdefault(found["level"], []).append(found.start())
    named = [found.start() for found in _NAMED.finditer(summary)]
    placed = [starts[-1] for starts in levels.values() if len(starts) == _ASKED_FOR]
    start = named[-1] if named else min(placed, default=-1)
    for level, starts in levels.items():
        if start in starts:
            # A bold line after it may be the conclusion itself.
            end = next((each for each in starts if each > start and level != "**"), len(summary))
            parts = summary[: starts[0]], summary[start:end], summary[starts[0] : start], summary[end:]
            return "\n\n".join(part.strip("\n") for part in parts if part.strip())
    return summary
