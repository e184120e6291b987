"""Keeps a call to a tool out of the stream, until the whole reply shows whether it was one."""

import re

from rebut.core.speaker import OnText

_LEAD = r"(?:```\w*\s*|<\w+>\s*|\[\s*|`)*"
_CALL = re.compile(
    _LEAD + r"""\{\s*["']?(?:tool\w*|calls|function\w*|name|action|type|id|arg\w*s|search|read)["']?\s*:"""
)
_MAY_BECOME_ONE = re.compile(_LEAD + r"""(?:<\w*|\{\s*["']?\w*["']?\s*)?\Z""")
_SIGNS = re.compile(r"[`<\[{}]")  # with which a call may begin, or an object end
_LONGEST_START = 80


class Withheld:
    def __init__(self, show: OnText) -> None:
        self._show, self._held, self._waits = show, "", False
        self._depth = 0  # of the braces that were shown: an object inside an answer in JSON is no call

    def __call__(self, delta: str) -> None:
        self._held += delta
        if self._waits:
            return
        text, end = self._held, len(self._held)
        for sign in _SIGNS.finditer(text):
            if self._depth <= 0:
                near = text[sign.start() : sign.start() + _LONGEST_START]
                self._waits = bool(_CALL.match(near))
                if self._waits or (len(near) < _LONGEST_START and _MAY_BECOME_ONE.match(near)):
                    end = sign.start()
                    break
            self._depth += (sign[0] == "{") - (sign[0] == "}")
        self._held = text[end:]
        if end:
            self._show(text[:end])

    def release(self) -> None:
        if self._held:
            self._show(self._held)
