"""A structured reply, or a verdict, as lines that a person can read."""

from collections.abc import Iterator, Mapping
from typing import Any

from rebut.core.citation import Audit
from rebut.core.printed import one_line
from rebut.core.types import Turn
from rebut.core.verdict import Verdict
from rebut.reports.marks import annotated, marked

_SHOWN_ELSEWHERE = ("evidence", "assumptions")  # citations are listed with their marks, after the turn


def is_structured(start: str) -> bool:
    """Whether a reply that begins so is meant for code, and is shown as an outline."""
    return start.startswith(("{", "finish("))


def spoken(turn: Turn, audit: Audit | None = None) -> str:
    """A turn's words, with what the audit left marked."""
    return "\n".join(outline(turn.data, audit)) if turn.data else annotated(marked(turn.text, audit))


def marked_lines(turn: Turn, audit: Audit | None) -> list[str]:
    """Only the lines on which the audit left something."""
    return [line for line in spoken(turn, audit).splitlines() if "⟦" in line]


def outline(value: Mapping[str, Any], audit: Audit | None = None) -> Iterator[str]:
    for key, part in value.items():
        title = annotated(key).replace("_", " ").capitalize()
        if isinstance(part, list) and part:
            yield from (f"{title}:", *(f"- {_flat(each, audit)}" for each in part))
        elif isinstance(part, dict) and all(isinstance(each, dict) for each in part.values()):
            yield from (
                f"{title}:",
                *(f"- {annotated(name)}: {_flat(each, audit)}" for name, each in part.items()),
            )
        elif part == [] and len(value) == 1:
            yield f"{title}: none"
        elif part:
            yield f"{title}: {_flat(part, audit)}"


def _flat(value: Any, audit: Audit | None) -> str:
    if isinstance(value, dict):
        shown = {
            key: part
            for key, part in value.items()
            if part not in ([], None, "") and key not in _SHOWN_ELSEWHERE
        }
        return " · ".join(
            f"{annotated(key)} {part}" if isinstance(part, int) else _flat(part, audit)
            for key, part in shown.items()
        )
    if isinstance(value, list):
        return "; ".join(_flat(part, audit) for part in value)
    return " ".join(annotated(marked(str(value), audit)).split())


def verdict_lines(verdict: Verdict, audit: Audit | None = None) -> list[str]:
    """Nothing if the conclusion is a turn, which has been shown already."""
    from rebut.core.sections import lines_of

    audit = audit and verdict.to_mark(audit)
    shown = (section for section in verdict.sections() if "terminal" in section.places)
    lines = (line for section in shown for block in section.blocks for line in lines_of(block))
    return [one_line(annotated(marked(line, audit))) for line in lines]
