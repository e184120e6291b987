"""One run in the foreground: the preview, the user's consent, the view, signals and the exit code."""

import asyncio
import json
import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from rebut.cli.flags import ConfigFlags, RunFlags, SessionFlags
from rebut.cli.plain import PlainView, describe
from rebut.core.errors import UsageError
from rebut.core.events import Event, OnEvent, Preview, RunFinished
from rebut.core.record import Record
from rebut.reports.wording import printable
from rebut.service import Service
from rebut.service.planning import Prepared

EXIT_CODES = {"complete": 0, "failed": 1, "partial": 3, "interrupted": 130}
_ASK_ABOVE_USD = 2


def open_service(flags: ConfigFlags) -> Service:
    return Service(flags.load(), Path.cwd())


def start(service: Service, protocol: str, job: Mapping[str, Any], flags: RunFlags) -> int:
    async def work() -> int:
        prepared = await service.prepare(protocol, job, dry=flags.show_prompt)
        if flags.show_prompt:
            _show_prompt(prepared, flags)
            return 0
        return _exit_code(await service.start(prepared, _view(prepared.preview, flags)))

    return drive(service, work)


def resume(service: Service, reference: str, replace: Mapping[str, str], flags: SessionFlags) -> int:
    async def work() -> int:
        reopened = service.reopen(reference, replace=replace, max_cost=flags.max_cost, timeout=flags.timeout)
        async with reopened as (record, prepared):
            return _exit_code(await service.resume(record, prepared, _view(prepared.preview, flags)))

    return drive(service, work)


def drive(service: Service, work: Callable[[], Awaitable[int]]) -> int:
    """Do `work` until it ends, or until Ctrl-C, a closed terminal or a plain `kill` cancels it."""

    async def guarded() -> int:
        async with service:
            task = asyncio.ensure_future(work())
            for number in _stop_signals():
                with suppress(NotImplementedError):  # on Windows, asyncio turns Ctrl-C into a cancellation
                    asyncio.get_running_loop().add_signal_handler(number, _cancel_once, task)
            try:
                return await task
            except asyncio.CancelledError:
                return EXIT_CODES["interrupted"]

    return asyncio.run(guarded())


def _stop_signals() -> list[signal.Signals]:
    hang_up = getattr(signal, "SIGHUP", None)
    under_nohup = hang_up and signal.getsignal(hang_up) is signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if hang_up is None or under_nohup else [hang_up])]


def _interrupt(*_: object) -> None:
    raise asyncio.CancelledError


def _cancel_once(task: asyncio.Task[Any]) -> None:
    # A second Ctrl-C must not cut short the ending of children and the last write.
    if not task.cancelling():
        task.cancel()


def _exit_code(record: Record) -> int:
    return EXIT_CODES[record.run.status]


def _view(preview: Preview, flags: SessionFlags) -> OnEvent:
    asked = not flags.yes and _confirm(preview)
    show = _print_json if flags.json else PlainView(sys.stdout, previewed=asked)
    task = asyncio.current_task()

    def on_event(event: Event) -> None:
        try:
            show(event)
            if isinstance(event, RunFinished) and event.error:
                print(f"rebut: {printable(event.error)}", file=sys.stderr)
        except OSError:  # nobody is reading any more
            if task and not isinstance(event, RunFinished):
                _cancel_once(task)

    return on_event


def _print_json(event: Event) -> None:
    print(json.dumps(event.model_dump(mode="json")), flush=True)


def _confirm(preview: Preview) -> bool:
    """Whether the user was asked. Raises if the answer is no."""
    costly = (preview.estimated_cost_usd or 0) > _ASK_ABOVE_USD
    if not (costly or preview.downloads) or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(describe(preview), "Go ahead? [y/N] ", sep="\n", end="", file=sys.stderr, flush=True)
    # The event loop cannot answer Ctrl-C while this thread waits for a line.
    handlers = {number: signal.signal(number, _interrupt) for number in _stop_signals()}
    try:
        answer = sys.stdin.readline()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if answer.strip().lower() not in ("y", "yes"):
        raise UsageError("Stopped before any call or download.", "--yes skips this question.")
    return True


def _show_prompt(prepared: Prepared, flags: RunFlags) -> None:
    plan = prepared.plan
    if flags.json:
        print(
            json.dumps(
                {**prepared.preview.model_dump(), "options": plan.options, "prompt": str(prepared.opening)}
            )
        )
        return
    options = {
        **plan.options,
        "summary": plan.seats["summary"].agent.name if "summary" in plan.seats else False,
    }
    words = {True: "on", False: "off"}
    listed = (
        f"{key.replace('_', ' ')}: {words[value] if isinstance(value, bool) else value}"
        for key, value in options.items()
    )
    print(describe(prepared.preview), printable(f"Options: {'; '.join(listed)}"), sep="\n")
    print(f"\nFirst prompt, about {prepared.opening.tokens:,} tokens. Nothing was called.\n")
    print(printable(str(prepared.opening)), end="")
