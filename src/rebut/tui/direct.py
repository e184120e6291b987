"""The live view for one run that the command line has prepared. It closes when the run ends."""

from collections.abc import Awaitable, Callable

from rebut.core.events import OnEvent, Preview, RunFinished
from rebut.reports.preview import Declined
from rebut.system.errors import RebutError, UsageError, explain
from rebut.tui.commands import Suggestion, is_command
from rebut.tui.composer import Prompt
from rebut.tui.consent import ask_consent
from rebut.tui.live.screen import RunScreen, Say
from rebut.tui.shell import Shell

Run = Callable[[OnEvent], Awaitable[object]]


class RunApp(Shell):
    def __init__(self, preview: Preview, run: Run, say: Say, *, yes: bool) -> None:
        super().__init__()
        self.live = RunScreen(say)
        self._preview, self._start, self._yes = preview, run, yes

    def get_default_screen(self) -> RunScreen:
        return self.live

    def on_ready(self) -> None:
        self.begin(self._conduct)

    async def _conduct(self) -> None:
        try:
            if not (self._yes or await ask_consent(self, self._preview)):
                raise Declined
            await self._start(self.live.receive)
        finally:
            self.exit()

    def suggest(self, text: str) -> list[Suggestion]:
        return []

    async def on_prompt_submitted(self, message: Prompt.Submitted) -> None:
        try:
            if is_command(message.text):  # or the seats would hear /quit as the user's words
                raise UsageError(
                    "This view has no commands, and esc stops the run.", "To send a slash first, type two."
                )
            if message.text:
                await self.live.step_in(message.text.removeprefix("/"))
        except RebutError as error:
            self.live.composer.tell(explain(error), problem=True)
            self.live.composer.prompt.put(message.text)

    async def action_back(self) -> None:
        self.action_interrupt()


async def watch(preview: Preview, run: Run, say: Say, *, yes: bool) -> tuple[RunFinished | None, str]:
    """How the run ended, or None if it was stopped before it began; and what was typed and not sent."""
    app = RunApp(preview, run, say, yes=yes)
    await app.show()
    return app.live.finished, app.live.composer.prompt.text.strip()
