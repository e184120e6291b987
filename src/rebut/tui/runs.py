"""Starts, opens and resumes runs from the home screen, and carries on the conversation under them."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from rebut.core.events import Event, OnEvent, Preview, RunFinished, RunStarted
from rebut.core.option import declared
from rebut.protocols.chat import messages
from rebut.protocols.options import Shared
from rebut.protocols.sequels import OPTIONS
from rebut.reports.preview import Declined
from rebut.service import Service
from rebut.service.chat import Conversation
from rebut.service.documents import Onlooker
from rebut.service.planning import Prepared
from rebut.service.saying import say
from rebut.system.errors import RebutError, UsageError
from rebut.tui.arguments import with_flags
from rebut.tui.choices import Choices
from rebut.tui.consent import ask_about_scans, ask_consent
from rebut.tui.home_shell import ChatLaunch, HomeShell
from rebut.tui.live.screen import Queued, RunScreen
from rebut.tui.live.stored import stored_events
from rebut.tui.text import bar

_CHAT_HELP = "/use AGENT changes agent · /consult AGENT gets a second opinion · /end stops"


class Runs:
    def __init__(self, app: HomeShell, service: Service, choices: Choices) -> None:
        self._app, self._service, self._choices = app, service, choices
        service.onlooker = Onlooker(self._show_reading, partial(ask_about_scans, app), app.launch.yes)
        self.accepted = 0  # how many subjects and messages have begun a run
        self._screen: RunScreen | None = None
        self._conversation: Conversation | None = None

    @property
    def on_screen(self) -> RunScreen | None:
        return self._screen if self._screen in self._app.screen_stack else None

    @property
    def conversation(self) -> Conversation | None:
        return self._conversation if self.on_screen else None

    @property
    def in_launched_chat(self) -> bool:
        """Whether the screen shows the conversation that `rebut chat` opened."""
        return self._app.chat is not None and self.conversation is self._app.chat

    async def start(self, subject: str) -> None:
        mode, options = self._choices.mode, self._choices.options()
        if mode == "chat":
            return await self._chat(subject, options)
        options |= {"subject": subject} if subject else {}
        return await self._launch(partial(self._service.prepare, mode, options))

    async def build_on(self, sequel: str, typed: str) -> None:
        """On the run on screen, or the last. It takes the settings that every mode shares, and typed flags."""
        run = (self.on_screen and self.on_screen.first_run) or "last"
        options = {key: value for key, value in self._choices.options().items() if key in Shared.model_fields}
        model = OPTIONS[sequel]
        options |= with_flags(typed, declared(model), first=model.positional)
        await self._launch(partial(self._service.follow, sequel, run, options))

    async def _launch(self, prepare: Callable[[], Awaitable[Prepared]]) -> None:
        composer = self._app.composer
        composer.tell("Reading the documents and checking the agents…")
        try:
            prepared = await prepare()
            await self._approve(prepared.preview)
        finally:
            if self._app.is_running:
                composer.tell("")
        async with self._screen_for_a_run():
            await self._show(partial(self._service.start, prepared))

    async def open(self, run: str) -> None:
        record = await self._service.load(run)
        async with self._screen_for_a_run():
            for event in stored_events(record):
                self._require_screen().receive(event)
        self._advise()

    async def resume(self, run: str | None, replace: Mapping[str, str]) -> None:
        run = run or (self.on_screen.run if self.on_screen else "last")
        if run is None:
            raise UsageError("This chat has not begun.", "Find a run to resume in /history.")
        conversation, shared = self.conversation, self._choices.shared
        async with self._service.reopen(
            run, replace=replace, max_cost=shared.get("max_cost"), timeout=shared.get("timeout")
        ) as (record, prepared):
            if not record.resumable:
                raise UsageError(f"Run {record.run.id} has no turn left to take.", "Find others in /history.")
            await self._approve(prepared.preview)
            chat = record.run.plan.protocol == "chat"
            unanswered = messages(record.run.plan)[len(record.journal.turns) :] if chat else []
            async with self._screen_for_a_run(chat=chat):
                if conversation and conversation.run == record.run.id:
                    self._conversation = conversation
                said = unanswered[0].text if unanswered else None
                await self._show(partial(self._service.resume, record, prepared), said)

    async def _chat(self, message: str, options: Mapping[str, Any]) -> None:
        async with self._screen_for_a_run(chat=True):
            self._conversation = Conversation(
                self._service, agent=options.get("agent"), options=options, approve=self._approve
            )
            await self.follow_up(message)

    async def open_chat(self, chat: ChatLaunch) -> None:
        if chat.earlier:
            await self.open(chat.earlier)
        else:
            await self._new_screen(chat=True)
        earlier = self._require_screen().run
        self._app.chat = self._conversation = Conversation(
            self._service, agent=chat.agent, earlier=earlier, options=chat.options, approve=self._approve
        )
        self._app.composer.tell(_CHAT_HELP)

    async def open_with(self, message: str) -> None:
        """What is wrong with the command line cannot be put right on the screen."""
        conversation = self._conversation_on_screen()
        try:
            await self.follow_up(message)
        except RebutError as error:
            if conversation.run:
                raise
            self._app.give_up(error)

    async def follow_up(self, message: str) -> None:
        await self._show(partial(self._conversation_on_screen().say, message), said=message)

    async def consult(self, agent: str, question: str | None) -> None:
        said = question or f"A second opinion from {agent}"
        await self._show(partial(self._conversation_on_screen().consult, agent, question=question), said=said)

    def use(self, agent: str) -> None:
        self._conversation_on_screen().use(agent)
        self._app.composer.tell(f"{agent} answers from now on.")

    def _require_screen(self) -> RunScreen:
        if not (screen := self.on_screen):
            raise UsageError(
                "There is no conversation yet.", "Start one with /chat, or open a run in /history."
            )
        return screen

    def _conversation_on_screen(self) -> Conversation:
        screen = self._require_screen()
        # The run on screen lends its own sources.
        options = {key: value for key, value in self._choices.shared.items() if key not in ("diff", "staged")}
        self._conversation = self._conversation or Conversation(
            self._service, earlier=screen.run, options=options, approve=self._approve
        )
        return self._conversation

    async def _show(self, run: Callable[[OnEvent], Awaitable[object]], said: str | None = None) -> None:
        screen = self._require_screen()

        def on_event(event: Event) -> None:
            batch: list[Queued] = [event]
            if isinstance(event, RunStarted):
                self.accepted += 1
                if said:  # it follows any turns that a resume brings back
                    batch = [event, said] if event.finished else [said, event]
            for each in batch:
                screen.receive(each)

        try:
            await run(on_event)
        finally:
            self._advise()

    def _advise(self) -> None:
        """Say how to go on from the run on screen."""
        if self._app.is_running and (screen := self.on_screen):
            self._app.composer.tell(_way_on(screen.finished) or _CHAT_HELP * self.in_launched_chat)

    @asynccontextmanager
    async def _screen_for_a_run(self, *, chat: bool = False) -> AsyncIterator[None]:
        """If the run is refused or stopped before it begins, no empty screen is left."""
        try:
            await self._new_screen(chat=chat)
            yield
        finally:
            if self._app.is_running and self.on_screen and self.on_screen.run is None:
                await self._app.go_home()

    async def _new_screen(self, *, chat: bool) -> None:
        await self._app.go_home()
        self._screen, self._conversation = RunScreen(partial(say, self._service.store), chat=chat), None
        await self._app.push_screen(self._screen)

    async def _approve(self, preview: Preview) -> None:
        if not (self._app.launch.yes or await ask_consent(self._app, preview)):
            raise Declined

    def _show_reading(self, doing: str, done: int, total: int) -> None:
        if self._app.is_running:
            self._app.composer.tell(f"{doing} {bar(done, total)} {done:,}/{total:,}" if total else "")


def _way_on(end: RunFinished | None) -> str:
    if not end or not end.resumable or end.status not in ("failed", "partial"):
        return ""
    if end.status == "partial" and end.error:
        return "/max-cost USD sets a new limit, and then ctrl+r goes on"
    return "ctrl+r tries again · /resume OLD=NEW seats another agent"
