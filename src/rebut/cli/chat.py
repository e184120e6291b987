"""The `chat` command: the live view on a terminal; else the argument, then stdin a line at a time."""

import os
import sys
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Annotated

from rebut.cli import home, session
from rebut.cli.flags import Given, RunFlags, flags_of, subject_argument
from rebut.cli.inputs import read_options
from rebut.cli.parser import STDIN, flag
from rebut.cli.plain import PlainView
from rebut.core import events
from rebut.core.printed import printable
from rebut.core.record import Record
from rebut.protocols.chat import Options
from rebut.service import Service
from rebut.service.chat import Conversation
from rebut.service.running import finish_of
from rebut.system.errors import UsageError, suggest
from rebut.system.tasks import read_in_thread

if TYPE_CHECKING:
    from rebut.tui.app import HomeApp

_COMMANDS = ("/use", "/consult", "/end", "/help")
_HELP = "/use AGENT changes agent, /consult AGENT [QUESTION] gets a second opinion, and /end stops."


def chat(
    argument: Annotated[str | None, subject_argument("chat")] = None,
    /,
    *,
    given: Annotated[Given, flags_of(Options)],
    earlier: Annotated[
        str | None, flag("Follow up on this run, with its sources.", "--from", metavar="RUN")
    ] = None,
    flags: RunFlags,
) -> int:
    all_of_stdin = STDIN in (argument, given.get("subject"))
    options = read_options(Options, argument, given, needs_subject=False)
    first, agent = options.pop("subject", None), options.pop("agent", None)
    service = flags.service()

    async def approve(preview: events.Preview) -> None:
        session.confirm(preview, yes=flags.yes)

    conversation = Conversation(service, agent=agent, earlier=earlier, options=options, approve=approve)

    async def work() -> int:
        # Wrong files, agents and runs are found before the user has typed anything.
        if first is None or flags.show_prompt:
            prepared = await conversation.prepare(
                first or "(your first message)", agent, dry=flags.show_prompt
            )
            if flags.show_prompt:
                return session.show_prompt(prepared, flags)
        if not all_of_stdin and session.is_live(flags):
            from rebut.tui.home_shell import ChatLaunch

            return await _on_screen(service, home.home_app(flags, ChatLaunch(first, agent, earlier, options)))
        view = _ChatView(flags)
        record = await conversation.say(first, view.on_event) if first is not None else None
        if not all_of_stdin:
            record = await _converse(conversation, view) or record
        view.close()
        complete = not record or record.run.status == "complete"
        if complete and view.unanswered and not sys.stdin.isatty():
            _tell(f"rebut: {view.unanswered} of the messages got no reply, and the report leaves them out.")
            return session.EXIT_CODES["partial" if record else "failed"]
        return session.exit_code(record) if record else 0

    return session.drive(service, work)


async def _on_screen(service: Service, app: "HomeApp") -> int:
    code = await home.show(app)
    if not (app.chat and app.chat.run):
        return code
    try:
        record = await service.load(app.chat.run)
    except UsageError:  # it was stopped before anything was stored
        return session.EXIT_CODES["interrupted"]
    session.recap(record, finish_of(record, sum(turn.seconds for turn in record.journal.transcript)))
    return code or session.exit_code(record)


async def _converse(conversation: Conversation, view: "_ChatView") -> Record | None:
    record = None
    async for line in _lines():
        command, _, rest = line.partition(" ")
        name, _, question = rest.strip().partition(" ")
        try:
            if command in ("/end", "/quit"):
                break
            if command == "/use" and name:
                conversation.use(name)
                _tell(f"{name} answers from now on.")
            elif command == "/consult" and name:
                record = await conversation.consult(name, view.on_event, question.strip() or None)
            elif command in _COMMANDS:
                _tell(_HELP)
            elif command.startswith("/") and command[1:].isalpha():
                raise UsageError(f"Unknown command '{command}'.", suggest(command, _COMMANDS))
            else:
                record = await conversation.say(line, view.on_event)
        except UsageError as error:
            view.unanswered += command == "/consult" or not command.startswith("/")
            _tell(f"rebut: {error}")
    return record


def _tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


async def _lines() -> AsyncIterator[str]:
    def read() -> Iterator[bytes]:
        # Unbuffered, since Python would wait for a buffer's lock at exit.
        with os.fdopen(0, "rb", buffering=0, closefd=False) as stdin:
            yield from stdin

    arrived = read_in_thread(read())
    if interactive := sys.stdin.isatty():
        _tell(_HELP)
    while True:
        if interactive:
            print("\n> ", end="", file=sys.stderr, flush=True)
        if not (line := await anext(arrived, b"")):
            return
        if text := line.decode("utf-8-sig", "replace").strip():
            yield text


class _ChatView:
    """Each message is a run of its own to the engine, but the seats and the totals are shown once."""

    def __init__(self, flags: RunFlags) -> None:
        self._plain = PlainView(sys.stdout)
        self._seen: set[str] = set()
        self._last: events.RunFinished | None = None
        self._print = session.print_json if flags.json else self._show
        self.on_event = session.guarded(self._hear)
        self.unanswered = 0

    def _hear(self, event: events.Event) -> None:
        self.unanswered += isinstance(event, events.RunFinished) and event.status != "complete"
        self._print(event)

    def _show(self, event: events.Event) -> None:
        if isinstance(event, events.RunStarted):
            agents = {seat.agent for seat in event.seats}
            if agents <= self._seen:
                return
            self._seen |= agents
        if isinstance(event, events.RunFinished) and event.status == "complete":
            self._last = event
        else:
            self._last = None
            self._plain(event)

    def close(self) -> None:
        if self._last:
            self._plain(self._last)
