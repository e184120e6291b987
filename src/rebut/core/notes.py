"""A notice as it is kept for the report."""

from typing import Any, Literal, NamedTuple

# Format 1 kept only a notice's words. These begin the ones that told of a limit.
_FORMAT_1_LIMITS = ("Left out ", "To fit the context")


class Note(NamedTuple):
    """A `limit` tells of something that was not seen or checked, so a memo repeats it, without its `detail`."""

    text: str
    kind: Literal["info", "limit"] = "info"
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}" if self.detail else self.text

    @classmethod
    def stored(cls, value: str | dict[str, Any]) -> "Note":
        if not isinstance(value, str):
            return cls(**value)
        return cls(value, "limit" if value.startswith(_FORMAT_1_LIMITS) else "info")
