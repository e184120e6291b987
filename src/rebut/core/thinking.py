"""Keeps a model's thinking out of its turn, and out of the stream."""

import os
import re
from collections.abc import Iterable

from rebut.core.secrets import Redactor
from rebut.core.speaker import OnText

_ANALYSIS = "<|channel|>analysis"
_FINAL = ("<|channel|>final<|message|>", "<|channel|>final <|constrain|>json<|message|>", "assistantfinal")
# How each family opens a thought, and the ways in which it ends.
_ENDS: dict[str, tuple[str, ...]] = {
    **{f"<{tag}>": (f"</{tag}>",) for tag in ("think", "thinking", "thought", "reasoning", "seed:think")},
    "[think]": ("[/think]",),
    "◁think▷": ("◁/think▷",),
    "<|start_thinking|>": ("<|end_thinking|>",),
    "<|channel>thought": ("<channel|>",),
    _ANALYSIS: _FINAL,
    "<|start|>assistant": _FINAL,
}
_ALL_ENDS = {end for ends in _ENDS.values() for end in ends}
_STOPS = ("<|return|>", "<|end|>")
_TAGS = {*_ENDS, *_ALL_ENDS, *_STOPS}
_LONGEST = max(map(len, _TAGS))
_TAG_STARTS = {tag[:size] for tag in _TAGS for size in range(1, len(tag))}


def _any(tags: Iterable[str]) -> str:
    return f"(?ai:{'|'.join(map(re.escape, sorted(tags)))})"


# A sentence or a quotation goes on after a tag that is only mentioned.
_NO_MENTION = r"""(?! [a-z]|[,.;:)]|[`"'”’](?![`\w]))"""
_OPENING = re.compile(rf"\s*({_any(_ENDS)})(?! (?:tag|block|marker|token)s?\b)")
_TAG = re.compile(_any(_TAGS))
_BARE_ANALYSIS = re.compile(r"\A\s*analysis(?=[A-Z])")  # gpt-oss, from a server that drops special tokens
_QUOTED = r"""^ *```(?s:.*?)^ *```|`[^`\n]+`|"(?:[^"\\\n]|\\.)*+"|“[^“”\n]*”|^>.*"""
_QUOTED_OR_TAG = re.compile(
    rf"(?<!\\)(?:{_QUOTED})|(?P<opening>{_any(_ENDS)})|(?P<end>{_any(_ALL_ENDS)}){_NO_MENTION}", re.MULTILINE
)
_LEADS_TO_A_MENTION = re.compile(r"""(?::\s*|[^.!?] |[`'‘(*])\Z""")
# Models whose chat template opens the thought in the prompt, so that the reply holds only its end.
_OPENED_BY_TEMPLATE = re.compile(r"\br1\b|qwq|think|qwen3\.\d|glm|minimax|nemotron", re.IGNORECASE)


def _ending(ends: Iterable[str]) -> re.Pattern[str]:
    return re.compile(_any(ends) + _NO_MENTION)


def without_thinking(reply: str) -> str:
    text = _BARE_ANALYSIS.sub(_ANALYSIS, reply)
    if not _TAG.search(text):
        return text.strip()
    at = 0
    while opened := _OPENING.match(text, at):
        ends = _ENDS[opened[1].lower()]
        end = _ending(ends).search(text, opened.end()) or re.compile(_any(ends)).search(text, opened.end())
        at = end.end() if end else len(text)
    text = _without_later_thoughts(text[at:]).strip()
    had_channels = reply.count(_FINAL[0]) > text.count(_FINAL[0])
    return re.sub(rf"{_any(_STOPS)}\Z", "", text).rstrip() if had_channels else text


def _without_later_thoughts(text: str) -> str:
    """Drops a thought that starts a line, and all before an end that nothing opened. Quoted tags stay."""
    kept: list[str] = []
    start = at = 0
    mentioned: set[str] = set()  # ends that would only pair with a tag in the prose
    while found := _QUOTED_OR_TAG.search(text, at):
        before, at = text[max(0, found.start() - _LONGEST) : found.start()], found.end()
        is_example = _LEADS_TO_A_MENTION.search(before)
        if found["opening"]:
            ends = _ENDS[found["opening"].lower()]
            may_open = before[-1:] in ("", "\n") and not is_example and mentioned.isdisjoint(ends)
            if may_open and _OPENING.match(text, found.start()) and (end := _ending(ends).search(text, at)):
                kept.append(text[start : found.start()])
                start = at = end.end()
            else:
                mentioned.update(ends)
        elif found["end"] and not is_example and found["end"].lower() not in mentioned:
            kept, start = [], at
    return "".join(kept) + text[start:]


def may_start_in_thought(model: str | None, command: Iterable[str]) -> bool:
    """A guess before any reply is seen. A command often names its model, as in `llama-cli -m qwq.gguf`."""
    return any(map(_OPENED_BY_TEMPLATE.search, (model or "", *map(os.path.basename, command))))


def starts_in_thought(reply: str) -> bool:
    """Whether a reply began with thinking that no tag opened."""
    opened = _OPENING.match(_BARE_ANALYSIS.sub(_ANALYSIS, reply))
    return not opened and not reply.lstrip().startswith(without_thinking(reply)[:_LONGEST].split("\n")[0])


class VisibleText:
    """Passes on the part of a stream that will be in the turn, holding back thinking and keys.

    What a tag within the reply means is clear only at the end, so all that follows one waits for `flush`.
    """

    def __init__(self, show: OnText, redact: Redactor, *, in_thought: bool = False) -> None:
        self.characters = 0
        self._show = show
        self._redact = redact
        self._received: list[str] = []
        self._shown: list[str] = []
        self._held = ""
        self._begun = self._waits = False
        self._end = _ending(_ALL_ENDS) if in_thought else None  # of the present thought

    @property
    def received(self) -> str:
        return "".join(self._received)

    def __call__(self, delta: str) -> None:
        self.characters += len(delta)
        self._received.append(delta)
        if self._waits:
            return
        self._held += delta
        if not self._begun and not self._begins():
            return
        if _TAG.search(self._held):
            self._waits = True
            return
        text = self._redact(self._held)
        end = len(text) - max(self._redact.unfinished(text), _unfinished_tag(text))
        self._held = text[end:]
        self._pass_on(text[:end])

    def _begins(self) -> bool:
        """Drops leading thoughts as they come, and says whether the reply itself has begun."""
        while True:
            if self._end:
                end = self._end.search(self._held)
                if not end or len(self._held) < end.end() + 2:  # what follows tells an end from a mention
                    self._held = self._held[-_LONGEST - 2 :]
                    return False
                self._held, self._end = self._held[end.end() :], None
            self._held = _BARE_ANALYSIS.sub(_ANALYSIS, self._held).lstrip()
            opened = _OPENING.match(self._held)
            if not opened:
                self._begun = not ("analysis".startswith(self._held) or self._held.lower() in _TAG_STARTS)
                return self._begun
            self._end = _ending(_ENDS[opened[1].lower()])

    def _pass_on(self, text: str) -> None:
        if text:
            self._shown.append(text)
            self._show(text)

    def flush(self) -> None:
        if self._begun and not self._waits:
            self._pass_on(self._held)
            return
        turn, shown = self._redact(without_thinking(self.received)), "".join(self._shown)
        if turn.startswith(
            shown
        ):  # else a thought was shown, and the views put the finished turn in its place
            self._pass_on(turn[len(shown) :])


def _unfinished_tag(text: str) -> int:
    """How many of the last characters could be the start of a tag."""
    tail = text[-_LONGEST:]
    starts = (mark.start() for mark in re.finditer(r"[<\[◁]", tail))
    return next((len(tail) - start for start in starts if tail[start:].lower() in _TAG_STARTS), 0)
