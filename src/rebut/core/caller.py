"""Gets one reply from a seat: deadlines, retries with backoff, fallback agents and the budget."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from rebut.core.budget import RAISE_IT, Budget
from rebut.core.errors import BudgetExceeded, SpeakerError, TurnFailed
from rebut.core.events import Notice, OnEvent, Text, TurnRetried
from rebut.core.journal import Entry
from rebut.core.notes import Note
from rebut.core.prompt import Prompt
from rebut.core.runtime import Runtime
from rebut.core.secrets import Redactor
from rebut.core.speaker import Profile, Reply, Request, Speaker
from rebut.core.tariff import Tariff, how_to_price
from rebut.core.thinking import VisibleText, may_start_in_thought, starts_in_thought, without_thinking
from rebut.core.types import Agent, Attempt, Seat, Usage
from rebut.core.withholding import Withheld

IsStep = Callable[[str], bool]
TYPICAL_REPLY_TOKENS = 800
_FIRST_BACKOFF = 1.0
_LONGEST_WAIT = 120.0  # a server that asks for more is treated as gone
_THOUGHT_PER_SECOND = 200  # tokens, of a fast model
_SHRINK = 0.7  # after the server found a prompt too long


@dataclass(frozen=True)
class Answer:
    agent: Agent
    reply: Reply
    caveats: tuple[str, ...]
    attempt: Attempt  # not yet journaled: it is written together with the turn that it becomes
    diff_was_cut: bool = False


@dataclass
class Caller:
    run: str
    runtime: Runtime
    budget: Budget
    redact: Redactor
    emit: OnEvent
    write: Callable[[Entry], Awaitable[None]]
    notice: Callable[[Note], Awaitable[None]]
    at_once: int = 1  # lines of the protocol that are under way, and share the budget
    on_call: Callable[[str], None] = lambda _: None  # told the key of each call that has its slot
    _longest: dict[Agent, int] = field(default_factory=dict)  # each agent's longest reply so far
    _starts_in_thought: dict[Agent, bool] = field(default_factory=dict)  # as any reply of each agent did

    def progress(self, doing: str, done: int, total: int) -> None:
        self.emit(Notice(run=self.run, kind="progress", message=doing, data={"done": done, "total": total}))

    def retrying(self, key: str, seat: Seat, agent: Agent, error: str, wait: float = 0) -> None:
        self.emit(
            TurnRetried(run=self.run, key=key, seat=seat.name, agent=agent.name, error=error, wait=wait)
        )

    async def call(self, key: str, seat: Seat, request: Request, is_step: IsStep | None = None) -> Answer:
        """The calls in a reply that `is_step` are not streamed."""
        failures: list[str] = []
        for agent in seat.chain:
            if failures:
                self.retrying(key, seat, agent, failures[-1])
            try:
                return await self._persist(key, seat, agent, request, is_step)
            except SpeakerError as error:
                failures.append(self._describe(agent, error))
        raise TurnFailed(key, " ".join(failures))

    def _describe(self, agent: Agent, error: SpeakerError) -> str:
        return self.redact(f"Agent '{agent.name}' failed: {error}")

    async def _persist(
        self, key: str, seat: Seat, agent: Agent, request: Request, is_step: IsStep | None
    ) -> Answer:
        speaker, profile = await self.runtime.ready(agent, self.progress)
        if profile.bills_unseen and self.runtime.limited(self.budget.limit):  # it was away at the check
            raise SpeakerError("rejected", "its price is not known.", how_to_price(agent))
        room = profile.prompt_tokens
        retries = 0
        while True:
            prompt = await self._fit(request.prompt, room, agent)
            try:
                cached = profile.caches and prompt.worth_caching
                cache = (profile.recipient, profile.model, prompt.cache_key) if cached else None
                async with (
                    self.runtime.slots(agent, profile).take(speaker, prompt) as standby,
                    self.runtime.warming.join(cache) as begun,
                ):
                    self.on_call(key)
                    sent = replace(request, prompt=prompt, on_begin=begun, standby=standby)
                    answer = await self._attempt(key, agent, speaker, profile, sent, is_step)
                cut = any(part.whole and part not in prompt.documents for part in request.prompt.documents)
                return replace(answer, diff_was_cut=cut)
            except SpeakerError as error:
                wait = error.retry_after or _FIRST_BACKOFF * 2 ** min(retries, 5) * random.uniform(0.5, 1)
                if not error.retryable or retries == agent.retries or wait > _LONGEST_WAIT:
                    raise
                if error.kind == "too_long":
                    room, wait = int(prompt.tokens * _SHRINK), 0
                retries += 1
                self.retrying(key, seat, agent, self._describe(agent, error), round(wait, 2))
                await asyncio.sleep(wait)

    async def _fit(self, prompt: Prompt, room: int, agent: Agent) -> Prompt:
        fitted, cut = prompt.fit(room)
        if fitted.tokens > room:
            raise SpeakerError(
                "rejected",
                f"the subject and task alone take about {fitted.tokens:,} tokens, and it has room for {room:,}.",
                "Seat an agent with a larger context, or raise its context_tokens.",
            )
        if cut:
            said = f"To fit the context of '{agent.name}', shortened or left out: {'; '.join(cut)}."
            await self.notice(Note(said, "limit"))
        return fitted

    async def _attempt(
        self,
        key: str,
        agent: Agent,
        speaker: Speaker,
        profile: Profile,
        request: Request,
        is_step: IsStep | None,
    ) -> Answer:
        def show(text: str) -> None:
            self.emit(Text(run=self.run, key=key, seat=request.seat, agent=agent.name, text=text))

        def cost(output_tokens: int) -> float:
            return profile.price.of(request.prompt.tokens, output_tokens) if profile.price else 0

        def unreported(cut_at: int | None = None) -> float:
            """A guess at what a call that broke off has cost. Under a cap, it allows for unseen thinking."""
            written = visible.characters // 4
            if cap is None:
                return cost(cut_at or written)
            thought = int((time.monotonic() - began) * _THOUGHT_PER_SECOND)
            return tariff.cost(cut_at or min(cap, written + thought))

        in_thought = self._starts_in_thought.get(agent, may_start_in_thought(profile.model, agent.command))
        withheld = Withheld(show)
        visible = VisibleText(withheld if is_step else show, self.redact, in_thought=in_thought)
        tariff = Tariff.of(profile, request)
        async with self._allowance(tariff, agent) as dollars:
            cap, began = tariff.cap(dollars), time.monotonic()
            try:
                reply = await _reply_in_time(speaker, profile, replace(request, max_tokens=cap), visible)
            except SpeakerError as error:
                billed = visible.characters or error.kind in ("timeout", "incomplete", "cut")
                guess = unreported(error.cut_at) if billed or error.usage else 0
                # A stream that broke off reported only its start.
                least = guess if cap and not error.cut_at and error.kind != "empty" else 0
                await self.write(self._charge(key, agent, error.usage, guess, self.redact(str(error)), least))
                if cap and error.cut_at == cap != tariff.longest_reply:
                    cause = (
                        f"The reply of '{agent.name}' was cut at {cap:,} tokens, its share of the cost limit."
                    )
                    raise BudgetExceeded(cause, RAISE_IT) from None
                raise
            except asyncio.CancelledError:  # the vendor bills what it had begun
                await self.write(self._charge(key, agent, None, unreported(), "interrupted"))
                raise
            attempt = self._charge(key, agent, reply.usage, cost(len(reply.text) // 4))
        visible.flush()
        if not self._starts_in_thought.get(agent):
            self._starts_in_thought[agent] = starts_in_thought(visible.received)
        self._longest[agent] = max(self._longest.get(agent, 0), reply.usage.output_tokens or 0)
        reply = Reply(self.redact(reply.text), reply.model or profile.model, attempt.usage or reply.usage)
        if is_step and not is_step(reply.text):
            withheld.release()
        return Answer(agent, reply, profile.caveats, attempt)

    @asynccontextmanager
    async def _allowance(self, tariff: Tariff, agent: Agent) -> AsyncIterator[float | None]:
        """What the run's budget and the common one both let a call spend."""
        await asyncio.sleep(0)  # on a resume, the seats that have spoken drop out
        expected = max(self._longest.get(agent, 0), TYPICAL_REPLY_TOKENS)
        need = tariff.need(min(expected, agent.max_tokens or expected), self.at_once)
        async with (
            self.budget.allow(need) as own,
            self.runtime.budget.allow(replace(need, most=own or need.most)) as common,
        ):
            yield common or own

    def _charge(
        self,
        key: str,
        agent: Agent,
        usage: Usage | None,
        guess: float,
        error: str | None = None,
        least: float = 0,
    ) -> Attempt:
        if usage and agent.price and usage.input_tokens is not None and usage.output_tokens is not None:
            usage = usage.but(cost_usd=agent.price.of(usage.input_tokens, usage.output_tokens))
        charged = max(least, usage.cost_usd if usage and usage.cost_usd is not None else guess)
        self.budget.spent += charged
        self.runtime.budget.spent += charged
        return Attempt(key=key, agent=agent.name, usage=usage, charged=charged, error=error)


async def _reply_in_time(speaker: Speaker, profile: Profile, request: Request, visible: VisibleText) -> Reply:
    try:
        async with asyncio.timeout(profile.timeout):
            reply = await speaker.reply(request, visible)
    except TimeoutError:
        raise SpeakerError(
            "timeout", f"it timed out after {profile.timeout:g} s.", "Raise --timeout if it needs longer."
        ) from None
    if text := without_thinking(reply.text):
        return replace(reply, text=text)
    cause = (
        "it spent its reply on reasoning, and gave no text." if reply.text.strip() else "its reply was empty."
    )
    raise SpeakerError("empty", cause, usage=reply.usage)
