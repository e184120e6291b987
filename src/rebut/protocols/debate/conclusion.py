"""A summary is written towards its conclusion, and read from it."""

import re

_ASKED_FOR = 4  # headings, of which the conclusion's is the last
_HEADING = re.compile(r"^(?:(#+) |(\*\*)(?=[^*\n]+\*\*:?\s*$)).*", re.MULTILINE)


def conclusion_first(summary: str) -> str:
    """Its heading is known by its name or, in any language, by its place. Otherwise nothing moves."""
    levels: dict[str, list[re.Match[str]]] = {}
    for heading in _HEADING.finditer(summary):
        levels.setdefault(heading[1] or heading[2], []).append(heading)
    named = [each for level in levels.values() for each in level if re.match(r"(?i)[\W\d]*conclusi", each[0])]
    placed = [level[-1] for level in levels.values() if len(level) == _ASKED_FOR]
    if not (named or placed):
        return summary
    own = (named or placed)[0]
    starts = [each.start() for each in levels[own[1] or own[2]]]
    first, start = starts[0], own.start()
    end = next((each for each in starts if each > start), len(summary))
    parts = summary[:first], summary[start:end], summary[first:start], summary[end:]
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())
