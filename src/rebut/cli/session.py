"""One run in the foreground: the preview, the user's consent, the view, signals and the exit code."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from rebut.cli.flags import RunFlags, SessionFlags
from rebut.cli.home import has_screen
from rebut.cli.plain import PlainView
from rebut.cli.reading import can_ask, says_yes
from rebut.cli.signals import INTERRUPTED, until_stopped
from rebut.core.events import Event, OnEvent, Preview, RunFinished
from rebut.core.option import declared
from rebut.core.printed import one_line, printable
from rebut.core.record import Record
from rebut.core.types import Plan
from rebut.protocols import protocol_named
from rebut.protocols.verdicts import verdict_of
from rebut.reports.formats import render
from rebut.reports.preview import Declined, describe, needs_consent, refuse_large_bill
from rebut.service import Service
from rebut.service.planning import Prepared
from rebut.service.saying import say
from rebut.system.errors import UsageError
from rebut.system.tasks import cancel_once

EXIT_CODES = {"complete": 0, "failed": 1, "partial": 3, "interrupted": INTERRUPTED}


def launch(
    service: Service, prepare: Callable[..., Awaitable[Prepared]], flags: RunFlags, format: str | None = None
) -> int:
    if format and (flags.json or flags.show_prompt):
        raise UsageError(
            "--format prints one document, so it cannot go with --json or --show-prompt.", "Drop one."
        )

    async def work() -> int:
        prepared = await prepare(dry=flags.show_prompt)
        if flags.show_prompt:
            return show_prompt(prepared, flags)
        if format:
            return await _print_only(format, prepared.preview, partial(service.start, prepared), flags)
        return await _watch(service, prepared.preview, partial(service.start, prepared), flags)

    return drive(service, work)


def resume(service: Service, reference: str, replace: Mapping[str, str], flags: SessionFlags) -> int:
    async def work() -> int:
        reopened = service.reopen(reference, replace=replace, max_cost=flags.max_cost, timeout=flags.timeout)
        async with reopened as (record, prepared):
            return await _watch(service, prepared.preview, partial(service.resume, record, prepared), flags)

    return drive(service, work)


def drive(service: Service, work: Callable[[], Awaitable[int]]) -> int:
    """Do `work` until it ends or a signal cancels it, then close the service."""

    async def serve() -> int:
        async with service:
            return await until_stopped(work())

    return asyncio.run(serve())


def is_live(flags: SessionFlags) -> bool:
    if flags.json or flags.terminal or not has_screen():
        return False
    try:
        return flags.load().defaults.interface == "tui"
    except UsageError:  # a resume needs no config
        return True


async def _watch(
    service: Service, preview: Preview, run: Callable[[OnEvent], Awaitable[Record]], flags: SessionFlags
) -> int:
    if not is_live(flags):
        return exit_code(await run(_view(preview, flags)))
    from rebut.tui.direct import watch

    finished, unsent = await watch(preview, run, partial(say, service.store), yes=flags.yes)
    if finished is None:
        return INTERRUPTED
    record = await service.load(finished.run)
    recap(record, finished, unsent)
    return EXIT_CODES[finished.status] or exit_code(record)


async def _print_only(
    format: str, preview: Preview, run: Callable[[OnEvent], Awaitable[Record]], flags: SessionFlags
) -> int:
    """Only a terminal is shown the run meanwhile: a CI runner would obey commands that a model's text holds."""
    asked, watched = confirm(preview, yes=flags.yes), sys.stderr.isatty()
    record = await run(guarded(PlainView(sys.stderr, previewed=asked) if watched else lambda _: None))
    if not watched:
        print(f"rebut: Run {record.run.id}: {one_line(verdict_of(record).headline)}", file=sys.stderr)
    print_document(record, format)
    return exit_code(record)


def print_document(record: Record, format: str) -> None:
    # UTF-8, as a page declares, whatever the terminal's encoding is.
    sys.stdout.buffer.write(f"{render(record, format).rstrip()}\n".encode(errors="replace"))
    sys.stdout.flush()


def recap(record: Record, finished: RunFinished, unsent: str = "") -> None:
    with suppress(OSError):  # the terminal may be gone
        PlainView(sys.stdout).recap(record, finished)
        if unsent:
            print(f"Typed, and not sent before the run ended: {one_line(unsent)}")
        _print_error(finished)


def _print_error(event: Event) -> None:
    if isinstance(event, RunFinished) and event.error:
        print(f"rebut: {printable(event.error)}", file=sys.stderr)


def exit_code(record: Record) -> int:
    return EXIT_CODES[record.run.status] or verdict_of(record).exit_code


def _view(preview: Preview, flags: SessionFlags) -> OnEvent:
    asked = confirm(preview, yes=flags.yes)
    return guarded(print_json if flags.json else PlainView(sys.stdout, previewed=asked))


def guarded(show: OnEvent) -> OnEvent:
    """Adds a run's error on stderr, and stops the run when its output is closed."""
    task = asyncio.current_task()

    def on_event(event: Event) -> None:
        try:
            show(event)
        except OSError:  # nobody is reading any more
            if not isinstance(event, RunFinished):
                cancel_once(task)
        with suppress(OSError):
            _print_error(event)

    return on_event


def print_json(event: Event) -> None:
    print(json.dumps(event.to_json()), flush=True)


def confirm(preview: Preview, *, yes: bool) -> bool:
    """Whether the user was asked. Raises if the answer is no, or if a large bill has nobody to accept it."""
    if yes or not needs_consent(preview):
        return False
    if not can_ask():
        refuse_large_bill(preview)
        return False
    if not says_yes(f"{describe(preview)}\nGo ahead?"):
        raise Declined
    return True


def show_prompt(prepared: Prepared, flags: RunFlags) -> int:
    plan = prepared.plan
    if flags.json:
        print(
            json.dumps(
                {**prepared.preview.model_dump(), "options": plan.options, "prompt": str(prepared.opening)}
            )
        )
        return 0
    print(
        describe(prepared.preview),
        printable(f"Options: {'; '.join(_previewed_options(plan)) or 'none'}"),
        sep="\n",
    )
    print(f"\nFirst prompt, about {prepared.opening.tokens:,} tokens. Nothing was called.\n")
    print(printable(str(prepared.opening)), end="")
    return 0


def _previewed_options(plan: Plan) -> Iterator[str]:
    """`no_summary` reads as "summary: off", or as "summary: AGENT" if a seat has that name."""
    for name, option in declared(protocol_named(plan.protocol).Options).items():
        if option.previewed and (value := plan.options.get(name)) is not None:
            label = name.removeprefix("no_")
            if option.kind is bool:
                on = value == (label == name)
                value = "off" if not on else plan.seats[label].agent.name if label in plan.seats else "on"
            yield f"{label.replace('_', ' ')}: {value}"
