"""Bare `rebut`. All that is imported here is paid for before the first frame."""

import asyncio
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rebut.cli.signals import INTERRUPTED, until_stopped

if TYPE_CHECKING:
    from rebut.cli.flags import SessionFlags


def has_screen() -> bool:
    """Whether a full-screen view can be shown. Textual draws on stderr."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(stream.isatty() for stream in streams) and os.environ.get("TERM") != "dumb"


def open_home(flags: "SessionFlags | None" = None) -> int:
    if not has_screen() or (flags and (flags.terminal or flags.json)):
        from rebut.cli.app import dispatch

        return dispatch(["--help"])
    from rebut.tui.app import Launch, make_app

    launch = Launch(Path.cwd())
    if flags:
        limits = {"max_cost": flags.max_cost, "timeout": flags.timeout}
        launch = Launch(Path.cwd(), flags.config, flags.trust_config, flags.yes, limits)
    app = make_app(launch)

    async def work() -> int:
        return INTERRUPTED if await app.show() else app.return_code or 0

    code = asyncio.run(until_stopped(work()))
    if app.last_words:
        print(app.last_words, file=sys.stderr)
    return code
