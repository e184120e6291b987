"""Keeps a model's thinking out of its turn, and out of the stream."""

import re

from rebut.core.secrets import Redactor
from rebut.core.speaker import OnText

_OPENINGS = ("<think>", "<thinking>")
_OPENING = re.compile(r"<(think|thinking)>", re.IGNORECASE)
_LEADING = re.compile(r"\A(?:\s*<(think|thinking)>.*?(?:</\1>|\Z))+", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag in the prompt, so that the reply holds only its end.
_UNOPENED = re.compile(r"\A(?:(?!<think>|```).)*?[^:\s]\n?^</think>\n", re.DOTALL | re.MULTILINE)
_CODE_OR_THOUGHT = re.compile(
    r"(```.*?```|`[^`\n]*`)|^<(think|thinking)>(?:(?!<think).)*?</\2>", re.DOTALL | re.MULTILINE
)


def without_thinking(text: str) -> str:
    text = _LEADING.sub("", text)
    if "</think" in text:
        text = _CODE_OR_THOUGHT.sub(lambda match: match[1] or "", _UNOPENED.sub("", text))
    return text.strip()


class VisibleText:
    """Passes on the part of a stream that will be in the turn, holding back thinking and keys."""

    def __init__(self, show: OnText, redact: Redactor) -> None:
        self.characters = 0
        self._show = show
        self._redact = redact
        self._held = ""
        self._begun = False
        self._closing: re.Pattern[str] | None = None  # the tag that will end the present thought

    def __call__(self, delta: str) -> None:
        self.characters += len(delta)
        self._held += delta
        if not self._begun and not self._begins():
            return
        text = self._redact(self._held)
        end = len(text) - self._redact.unfinished(text)
        self._held = text[end:]
        if end:
            self._show(text[:end])

    def _begins(self) -> bool:
        """Drops leading thoughts as they come, and says whether the reply itself has begun."""
        while True:
            if self._closing:
                closed = self._closing.search(self._held)
                if not closed:
                    self._held = self._held[-len("</thinking>") :]
                    return False
                self._held, self._closing = self._held[closed.end() :], None
            self._held = self._held.lstrip()
            opened = _OPENING.match(self._held)
            if not opened:
                self._begun = not any(tag.startswith(self._held.lower()) for tag in _OPENINGS)
                return self._begun
            self._closing = re.compile(f"</{opened[1]}>", re.IGNORECASE)

    def flush(self) -> None:
        if self._begun and self._held:
            self._show(self._held)
        self._held = ""
