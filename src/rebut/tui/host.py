"""Answers what the user types: a slash command, a subject, or a follow-up."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from rebut.config.load import load_config
from rebut.config.schema import Config
from rebut.protocols import SEQUELS, modes
from rebut.service import Service
from rebut.system.errors import RebutError, UsageError, explain, suggest
from rebut.tui.arguments import first_word, split
from rebut.tui.choices import Choices, takes_prose
from rebut.tui.commands import ALIASES, Suggestion, complete_command, is_command
from rebut.tui.completion import complete_argument
from rebut.tui.help import HelpScreen
from rebut.tui.history import HistoryScreen
from rebut.tui.home_shell import HomeShell
from rebut.tui.options import all_commands, option_name, own_option
from rebut.tui.overview import overview
from rebut.tui.runs import Runs
from rebut.tui.saving import save_default
from rebut.tui.settings import SettingsScreen

_FLAG = re.compile(r"--([a-z][a-z-]*)(?:[=\s](.*))?", re.DOTALL)


class Host:
    def __init__(self, app: HomeShell) -> None:
        self._app, self._launch = app, app.launch
        self._service = Service(self._config(trust=app.launch.trust_config), app.launch.folder)
        mode = self._service.roster.config.defaults.mode
        self._choices = Choices(app.launch.folder, mode, shared=dict(app.launch.limits))
        self._commands = all_commands()
        for trusting in self._commands["/trust-config"].modes if app.launch.trust_config else ():
            self._choices.own[trusting]["trust_config"] = True
        self._runs = Runs(app, self._service, self._choices)

    def _config(self, *, trust: bool = False) -> Config:
        return load_config(self._launch.folder, self._launch.config, trust=trust)

    async def open(self) -> None:
        await self._describe()
        if chat := self._launch.chat:
            await self._runs.open_chat(chat)
            if chat.message is not None:
                self._begin(partial(self._runs.open_with, chat.message), chat.message)

    async def close(self) -> None:
        await self._service.__aexit__()

    @property
    def shows_launched_chat(self) -> bool:
        return self._runs.in_launched_chat and self._app.screen is self._runs.on_screen

    def suggest(self, text: str) -> list[Suggestion]:
        return complete_command(text, self._commands) or complete_argument(
            text, self._choices, self._service.roster
        )

    async def _describe(self) -> None:
        try:
            seats, problem = await self._choices.cast(self._service.roster), ""
        except (RebutError, OSError) as error:
            seats, problem = [], explain(error)
        self._app.home.describe(self._choices.mode, overview(self._choices, seats), self._commands)
        self._app.home.composer.tell(problem, problem=True)

    async def submit(self, text: str) -> None:
        if not text and (self._runs.on_screen or self._choices.needs_subject):
            return
        self._app.composer.tell("")
        line = _as_command(text)
        try:
            if is_command(line):
                await self._command(line)
            elif (screen := self._runs.on_screen) and screen.listening:
                await screen.step_in(text.removeprefix("/"))
            else:
                self._require_idle()
                self._say(text.removeprefix("/"), text)
        except Exception as error:
            self._refuse(error, text)

    def _require_idle(self) -> None:
        if self._app.busy:
            raise UsageError("A run is still going.", "Wait for it, or stop it with esc.")

    def _refuse(self, error: Exception, typed: str) -> None:
        self._app.composer.tell(explain(error), problem=True)
        self._give_back(typed)

    def _give_back(self, typed: str) -> None:
        if not (prompt := self._app.composer.prompt).text:
            prompt.put(typed)

    def _begin(self, work: Callable[[], Awaitable[None]], typed: str = "") -> None:
        async def guarded() -> None:
            accepted = self._runs.accepted
            try:
                await work()
            except asyncio.CancelledError:
                if self._app.is_running and self._runs.accepted == accepted:
                    self._give_back(typed)
                raise
            except Exception as error:
                if self._app.is_running:
                    self._refuse(error, typed)

        self._app.begin(guarded)

    def _say(self, subject: str, typed: str) -> None:
        work = self._runs.follow_up if self._runs.on_screen else self._runs.start
        self._begin(partial(work, subject), typed)

    async def _command(self, text: str) -> None:
        typed, rest = first_word(text)
        name, runs = self._named(typed), self._runs
        if name not in ("/quit", "/help") and not (name == "/end" and runs.in_launched_chat):
            self._require_idle()
        match name:
            case _ if self._commands[name].needs_more and not rest:
                self._app.composer.tell(f"{name} {self._commands[name].takes} · {self._commands[name].does}")
                self._app.composer.prompt.put(f"{name} ")
            case "/quit":
                self._app.exit()
            case "/end" if runs.in_launched_chat:
                self._app.exit()
            case "/end" | "/home":
                await self._home()
            case "/help":
                await self._app.push_screen(HelpScreen())
            case "/history":
                past = await self._service.store.history()
                await self._app.push_screen(HistoryScreen(past, rest, self._open))
            case "/config":
                await self._configure(*first_word(rest))
            case "/resume":
                self._begin(partial(runs.resume, None, _replacements(rest)))
            case _ if name[1:] in SEQUELS:
                self._begin(partial(runs.build_on, name[1:], rest), text)
            case "/consult":
                agent, question = first_word(rest)
                self._begin(partial(runs.consult, agent, question or None), text)
            case "/use":
                runs.use(rest)
            case _ if name[1:] in modes():
                self._choices.mode = name[1:]
                await self._home()
                if rest:
                    self._say(rest, rest)
            case _:
                await self._choose(name, rest)

    def _named(self, typed: str) -> str:
        """The command that is meant, if it can be used here."""
        name, mode = ALIASES.get(typed.lower(), typed.lower()), self._choices.mode
        if mode == "chat" and name in ("/agent", "/use") and not self._runs.on_screen:
            return "/agents"
        if name not in self._commands:
            near = suggest(name, self._commands)
            hint = near if near.startswith("Did") else "See /help. To begin a subject with a slash, type two."
            raise UsageError(f"There is no command {typed[:40]}.", hint)
        if not self._commands[name].suits(mode):
            ways = " or ".join(f"/{other}" for other in self._commands[name].modes)
            seats = ", or choose who speaks with /agents" * (name == "/agent")
            raise UsageError(f"{name} does not apply to {mode}.", f"Switch with {ways}{seats}.")
        return name

    async def _choose(self, name: str, rest: str) -> None:
        self._choices.choose(name, rest, self._service.roster)
        if self._runs.on_screen and name in ("/max-cost", "/timeout"):
            said = self._pass_on_limit(option_name(name))
        elif self._runs.conversation:
            said = "Set for the next run. This conversation keeps its agent and sources."
        else:
            return await self._home()
        await self._describe()
        return self._app.composer.tell(said)

    def _pass_on_limit(self, key: str) -> str:
        value, conversation = self._choices.shared.get(key), self._runs.conversation
        if conversation:
            conversation.limit(key, value)
        if value is None and conversation and key == "max_cost":
            return "Cleared for the next run or message."
        if value is None:
            return "Cleared for the next run. This one keeps its limit until you give another."
        return "Set for the next run or message, and for a resume."

    async def _home(self) -> None:
        await self._app.go_home()
        await self._describe()

    def _open(self, run: str, resume: bool) -> None:
        self._begin(partial(self._runs.resume, run, {}) if resume else partial(self._runs.open, run))

    async def _configure(self, key: str, value: str) -> None:
        if not key:
            await self._app.push_screen(
                SettingsScreen(lambda: self._service.roster.config.defaults, self._save)
            )
        elif not value:
            raise UsageError(f"/config {key} needs a value.", "Give one, or auto to remove the setting.")
        else:
            self._app.composer.tell(await self._save(key, value))

    async def _save(self, key: str, value: str) -> str:
        said = save_default(key, value, self._service.roster, self._launch.config)
        self._service.roster = replace(self._service.roster, config=self._config())
        await self._describe()
        return said


def _as_command(text: str) -> str:
    """Error messages name flags, so a flag with its value is a command too. A sentence that begins so is not."""
    if not (flag := _FLAG.fullmatch(text.strip())):
        return text
    options = filter(None, (own_option(f"/{flag[1]}", mode) for mode in modes()))
    many_words = flag[1] in ("agents", "files", "context") or any(
        each.many or takes_prose(each) for each in options
    )
    if many_words or len(split(flag[2] or "")) <= 1:
        return f"/{flag[1]} {flag[2] or ''}"
    return text


def _replacements(arguments: str) -> dict[str, str]:
    pairs = [word.partition("=")[::2] for word in split(arguments)]
    if not all(old and new for old, new in pairs):
        raise UsageError(
            "/resume takes only OLD=NEW, to seat another agent.", "Pick another run in /history."
        )
    return dict(pairs)
