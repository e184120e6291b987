"""What all agent CLIs share. A subclass says how to log in, what to run, and what its events mean."""

import asyncio
import json
import os
import re
import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from rebut.core.errors import SpeakerError
from rebut.core.prompt import Prompt
from rebut.core.speaker import OnText, Profile, Reply, Request, Speaker
from rebut.core.types import FREE, Agent, Usage
from rebut.speakers import limits
from rebut.speakers.clis import CLIS
from rebut.speakers.clis.events import CallState, Event, parse_object
from rebut.speakers.clis.faults import Fault, explain, kind_of, not_installed, too_old
from rebut.speakers.clis.keys import all_keys, foreign_keys
from rebut.speakers.clis.launch import Launch
from rebut.speakers.process import Finished, Process, quote
from rebut.speakers.settings import MODEL_SETTINGS, without_effect
from rebut.system.programs import on_path

if TYPE_CHECKING:
    from rebut.speakers.api.catalog import Listing

# Replaces a CLI's own instructions, which are those of a coding agent.
SYSTEM_PROMPT = (
    "You take part in a discussion. You have no tools of your own and no files: all that you may use is in "
    "the message. Follow its instructions, and answer with the reply alone."
)
_QUESTION_SECONDS = 30
_CONCURRENCY = 4  # each call is a program of several hundred megabytes
_OWN_PROMPT_TOKENS = 8000  # what a CLI adds to the prompt
_VERSION = re.compile(r"^[A-Za-z ]*(\d{1,9})\.(\d{1,9})\.(\d{1,9})", re.MULTILINE)
# What comes of reading what a CLI or its user wrote.
_WRONG_SHAPE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

Changes = Mapping[str, str | None]  # to the user's environment; None drops a variable


@dataclass(frozen=True)
class Access:
    """How a CLI reaches its model, and who pays."""

    vendor: str  # such as "Anthropic"
    address: str | None = None  # where the user's settings send its calls, in place of the vendor's own
    subscription: bool = False  # a login pays, so a call adds nothing to a bill
    key: str | None = None  # the variable whose key is billed
    environment: Changes = field(default_factory=dict)  # for every call, such as dropping the keys
    secrets: tuple[str, ...] = ()  # keys that it is given, and that the user's environment does not hold
    model: str | None = None  # the one it will use, when the agent names none
    context_tokens: int | None = None
    listing: "Listing | None" = None  # the model's list prices
    notices: tuple[str, ...] = ()

    @property
    def payer(self) -> str:
        if self.subscription:
            return " on your login"
        return f", billed to {self.key}" if self.key else ""


@dataclass(frozen=True)
class Call:
    arguments: Sequence[str]  # after the program
    environment: Changes = field(default_factory=dict)


class CliSpeaker(Speaker):
    takes: tuple[str, ...] = ()  # those of the model's settings that it passes on
    always: Changes = {}  # for every run of the program
    caches = False  # whether one call can read what another left in the vendor's cache
    added_tokens = 0  # its own words in every prompt, for the estimate
    key_settings = ""  # the part of its own config that may name a key's variable
    waits = True  # whether it waits for the rest of a message, however long that takes
    framed = False  # whether a message that is cut short is malformed, and so calls no model

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.cli = CLIS[agent.provider]
        self.model_flag = ("--model", agent.model) if agent.model else ()
        self._access: Access | None = None

    @abstractmethod
    async def access(self) -> Access:
        """Find out quickly, spending nothing, who pays. Raises `not_logged_in` if the CLI can tell."""

    @abstractmethod
    def call(self, folder: Path) -> Call:
        """`folder` is the empty working folder. Files for the CLI go beside it, in `folder.parent`."""

    def message(self, prompt: Prompt) -> str:
        """What it is sent on stdin."""
        return as_message(str(prompt))

    def command(self, arguments: Sequence[str]) -> list[str]:
        return [self._program(), *arguments]

    def parse_line(self, line: str) -> Event:
        return parse_object(line)

    @abstractmethod
    def take_event(self, event: Event, state: CallState) -> None:
        """Take in one line of JSON. Raising `self.failure(...)` stops the program."""

    def take_files(self, finished: Finished, folder: Path, state: CallState) -> None:
        """Take in what the program left elsewhere than in its events."""

    def working_folder(self) -> AbstractContextManager[Path]:
        return _scratch()

    async def check(self) -> Profile:
        self._program()
        if self.agent.model and self.agent.model.startswith("-"):  # it would be read as a flag
            raise self.failure(Fault("", kind="unknown_model"))
        await self._require_version()
        try:
            access = self._access = await self.access()
            recipient = urlsplit(access.address or "").hostname or access.vendor
        except _WRONG_SHAPE as error:
            cause = f"'{self.cli.program}' has a setting in a form that rebut cannot read ({error})."
            raise SpeakerError("rejected", cause, "Check its config file, or seat another agent.") from error
        ignored = (name for name in MODEL_SETTINGS if name not in self.takes)
        price = access.listing.price if access.listing else None
        return Profile(
            model=self.agent.model or access.model,
            recipient=f"{recipient}, through '{self.cli.program}'{access.payer}",
            context_tokens=access.context_tokens or self.cli.context_tokens,
            reply_tokens=Profile.reply_tokens + _OWN_PROMPT_TOKENS,
            price=FREE if access.subscription else price,
            price_list=access.listing if price else None,
            caches=self.caches,
            added_tokens=self.added_tokens,
            concurrency=_CONCURRENCY,
            starts_early=self._starts_early,
            notices=(*access.notices, *without_effect(self.agent, "this agent CLI", ignored)),
        )

    def stand_by(self, start: str) -> Launch | None:
        try:
            return self._launch(start) if start and self._starts_early else None
        except (SpeakerError, OSError):  # its turn will meet the same fault, and report it
            return None

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        if self._access is None:
            await self.check()
        assert self._access is not None
        state = CallState(limits.capped(on_text, f"'{self.cli.program}'"), request.on_begin)
        lines = _EventReader(self, state)
        launch = request.standby
        if not (isinstance(launch, Launch) and launch.fits(request.prompt)):
            if launch:
                await launch.end()
            launch = self._launch()
        try:
            message = self.message(request.prompt)
            finished = await launch.process.finish(
                message, lines.feed, keep_output=False, secrets=self._secrets
            )
            lines.feed("\n")
            with self.reading("its files", state):
                self.take_files(finished, launch.folder, state)
        finally:
            await launch.end()
        self._require_success(finished, state)
        usage = self._billed(state.usage or Usage())
        return Reply(state.text, state.model or self.agent.model or self._access.model, usage)

    async def ask(self, *arguments: str, environment: Changes | None = None, stdin: str = "") -> Finished:
        """Run one of the CLI's own commands that calls no model, such as its login status."""
        try:
            with _scratch() as folder:
                async with asyncio.timeout(_QUESTION_SECONDS):
                    process = self._start(arguments, environment or {}, folder, limits.MAX_EVENT)
                    return await process.finish(stdin, lambda _: None, secrets=self._secrets)
        except TimeoutError:
            cause = f"`{self.cli.program} {' '.join(arguments)}` gave no answer in {_QUESTION_SECONDS} s."
            raise SpeakerError("timeout", cause, "Run it by hand to see why.") from None

    @contextmanager
    def reading(self, what: object, state: CallState) -> Iterator[None]:
        """Whatever the program wrote, the worst that comes of it is a failed attempt."""
        try:
            yield
            state.drop_bad_values()
        except _WRONG_SHAPE as error:
            words = f"it wrote something that rebut cannot read: {json.dumps(what)[:200]}"
            raise self.failure(Fault(words, kind="unavailable")) from error

    def failure(self, fault: Fault, usage: Usage | None = None) -> SpeakerError:
        key = self._access.key if self._access else None
        words = quote(fault.words, self._secrets)
        return explain(self.cli, kind_of(fault), words, self.agent.model, key, usage and self._billed(usage))

    @property
    def _starts_early(self) -> bool:
        """Only on Linux can a program be kept from the end of its stdin, and still die with rebut."""
        return self.waits and (sys.platform == "linux" or (self.framed and os.name == "posix"))

    @property
    def _secrets(self) -> tuple[str, ...]:
        return self._access.secrets if self._access else ()

    async def _require_version(self) -> None:
        """Before any other question, which an old program could take for a prompt."""
        if not self.cli.oldest:
            return
        answer = await self.ask("--version", environment=dict.fromkeys(all_keys()))
        stated = _VERSION.search(answer.stdout)
        if stated and (version := tuple(map(int, stated.groups()))) < self.cli.oldest:
            raise too_old(self.cli, version)

    def _require_success(self, finished: Finished, state: CallState) -> None:
        if state.fault:
            raise self.failure(state.fault, state.usage)
        if finished.code > 0 and finished.stderr:
            raise self.failure(Fault(finished.stderr), state.usage)
        replace(finished, program=self.cli.program).require_success()  # not a shell around it
        if not state.succeeded:
            raise self.failure(Fault(finished.stderr, kind="incomplete"), state.usage)
        if not state.text.strip():
            raise SpeakerError(
                "empty", "its reply was empty.", usage=state.usage and self._billed(state.usage)
            )

    def _billed(self, usage: Usage) -> Usage:
        access = self._access
        if access and access.subscription:
            return usage.but(cost_usd=0.0)
        if access and access.listing and usage.cost_usd is None and usage.input_tokens is not None:
            cost = access.listing.cost(
                usage.input_tokens, usage.cached_tokens or 0, 0, usage.output_tokens or 0
            )
            return usage.but(cost_usd=cost)
        return usage

    def _program(self) -> str:
        if found := on_path(self.cli.program):
            return found
        raise not_installed(self.cli)

    def _launch(self, start: str = "") -> Launch:
        """With a `start`, the program is fed that much, and waits."""
        assert self._access is not None
        with ExitStack() as cleanup:
            folder = cleanup.enter_context(self.working_folder())
            call = self.call(folder)
            changes = {**self._access.environment, **call.environment}
            latched = bool(start) and not self.framed
            process = self._start(call.arguments, changes, folder, limits.MAX_STREAM, latched)
            return Launch(process, folder, cleanup.pop_all(), self.message, start)

    def _start(
        self, arguments: Sequence[str], changes: Changes, folder: Path, max_output: int, latched: bool = False
    ) -> Process:
        own = {"PWD": str(folder), "OLDPWD": None, "REBUT_INSIDE": "1", "CLAUDECODE": None, "NO_COLOR": "1"}
        withheld = dict.fromkeys(foreign_keys(self.cli, self.key_settings))
        merged = {**os.environ, **withheld, **own, **self.always, **changes}
        environment = {name: value for name, value in merged.items() if value is not None}
        return Process(self.command(arguments), folder, environment, max_output=max_output, latched=latched)


def as_message(text: str) -> str:
    """So that it is not run as a command."""
    return f"Message:\n{text}" if text.lstrip().startswith(("/", "!")) else text


class _EventReader:
    def __init__(self, speaker: CliSpeaker, state: CallState) -> None:
        self._speaker = speaker
        self._state = state
        self._lines = limits.Lines(f"'{speaker.cli.program}'")

    def feed(self, text: str) -> None:
        for event in filter(None, map(self._speaker.parse_line, self._lines.feed(text))):
            with self._speaker.reading(event, self._state):
                self._speaker.take_event(event, self._state)


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="rebut-", ignore_cleanup_errors=True) as root:
        folder = Path(root, "empty").resolve()
        folder.mkdir()
        yield folder
