"""The live view for one run that the command line has prepared. It closes when the run ends."""

from collections.abc import Awaitable, Callable

from rebut.core.events import OnEvent, Preview, RunFinished
from rebut.reports.preview import Declined
from rebut.tui.consent import ask_consent
from rebut.tui.live.screen import RunScreen
from rebut.tui.shell import Shell

Run = Callable[[OnEvent], Awaitable[object]]


class RunApp(Shell):
    def __init__(self, preview: Preview, run: Run, *, yes: bool) -> None:
        super().__init__()
        self.live = RunScreen(stays=False)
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

    async def action_back(self) -> None:
        self.action_interrupt()


async def watch(preview: Preview, run: Run, *, yes: bool) -> RunFinished | None:
    """How the run ended; None if it was stopped before it began."""
    app = RunApp(preview, run, yes=yes)
    await app.show()
    return app.live.finished
