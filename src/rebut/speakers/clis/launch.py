"""One start of an agent CLI, which may come before its prompt is known."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from rebut.core.prompt import Prompt
from rebut.core.speaker import Standby
from rebut.speakers.process import Process


@dataclass
class Launch(Standby):
    process: Process
    folder: Path
    cleanup: ExitStack
    message: Callable[[Prompt], str]
    start: str  # of the prompt, if the program is to wait for the rest

    def __post_init__(self) -> None:
        self._fed = ""
        if self.start:  # a CLI gives up on a stdin that stays empty
            # What two messages with this start share is the start in the CLI's own framing.
            messages = [self.message(Prompt(self.start + end)) for end in "ab"]
            self._fed = os.path.commonprefix(messages)  # noqa: RUF071
            self.process.child.feed(self._fed)

    def fits(self, prompt: Prompt) -> bool:
        return self.process.child.waiting and self.message(prompt).startswith(self._fed)

    async def end(self) -> None:
        with self.cleanup:
            await self.process.child.end()
