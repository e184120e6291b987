"""Gets one reply from a seat: deadlines, retries with backoff, fallback agents and the budget."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from rebut.core.budget import Budget
from rebut.core.errors import SpeakerError, TurnFailed
from rebut.core.events import Notice, OnEvent, Text, TurnRetried
from rebut.core.journal import Entry
from rebut.core.prompt import Prompt
from rebut.core.runtime import Runtime
from rebut.core.secrets import Redactor
from rebut.core.speaker import Profile, Reply, Request, Speaker
from rebut.core.thinking import VisibleText, without_thinking
from rebut.core.types import Agent, Attempt, Seat, Usage

TYPICAL_REPLY_TOKENS = 800
_FIRST_BACKOFF = 1.0
_LONGEST_WAIT = 120.0  # a server that asks for more is treated as gone
_SHRINK = 0.7  # after the server found a prompt too long


@dataclass(frozen=True)
class Answer:
    agent: Agent
    reply: Reply
    caveats: tuple[str, ...]
    attempt: Attempt  # not yet journaled: it is written together with the turn that it becomes


@dataclass
class Caller:
    run: str
    runtime: Runtime
    budget: Budget
    redact: Redactor
    emit: OnEvent
    write: Callable[[Entry], Awaitable[None]]
    notice: Callable[[str], Awaitable[None]]
    longest_reply: int = TYPICAL_REPLY_TOKENS

    def progress(self, doing: str, done: int, total: int) -> None:
        self.emit(Notice(run=self.run, kind="progress", message=doing, data={"done": done, "total": total}))

    def retrying(self, key: str, seat: Seat, agent: Agent, error: str, wait: float = 0) -> None:
        self.emit(
            TurnRetried(run=self.run, key=key, seat=seat.name, agent=agent.name, error=error, wait=wait)
        )

    async def call(self, key: str, seat: Seat, prompt: Prompt, schema: dict[str, Any] | None) -> Answer:
        failures: list[str] = []
        for agent in seat.chain:
            if failures:
                self.retrying(key, seat, agent, failures[-1])
            try:
                return await self._persist(key, seat, agent, Request(seat.name, prompt, schema))
            except SpeakerError as error:
                failures.append(self._describe(agent, error))
        raise TurnFailed(key, " ".join(failures))

    def _describe(self, agent: Agent, error: SpeakerError) -> str:
        return self.redact(f"Agent '{agent.name}' failed: {error}")

    async def _persist(self, key: str, seat: Seat, agent: Agent, request: Request) -> Answer:
        speaker, profile = await self.runtime.ready(agent, self.progress)
        room = profile.prompt_tokens
        retries = 0
        while True:
            prompt = await self._fit(request.prompt, room, agent)
            try:
                async with self.runtime.slot(agent, profile):
                    return await self._attempt(key, agent, speaker, profile, replace(request, prompt=prompt))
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
            await self.notice(
                f"To fit the context of '{agent.name}', shortened or left out: {'; '.join(cut)}."
            )
        return fitted

    async def _attempt(
        self, key: str, agent: Agent, speaker: Speaker, profile: Profile, request: Request
    ) -> Answer:
        def show(text: str) -> None:
            self.emit(Text(run=self.run, key=key, seat=request.seat, agent=agent.name, text=text))

        def cost(output_tokens: int) -> float:
            return profile.price.of(request.prompt.tokens, output_tokens) if profile.price else 0

        visible = VisibleText(show, self.redact)
        estimate = cost(min(self.longest_reply, agent.max_tokens or self.longest_reply))
        async with self.budget.hold(estimate), self.runtime.budget.hold(estimate):
            try:
                reply = await _reply_in_time(speaker, profile, request, visible)
            except SpeakerError as error:
                billed = visible.characters or error.kind == "timeout"
                guess = cost(visible.characters // 4) if billed else 0
                await self.write(self._charge(key, agent, error.usage, guess, self.redact(str(error))))
                raise
            except asyncio.CancelledError:  # the vendor bills what it had begun
                await self.write(self._charge(key, agent, None, cost(visible.characters // 4), "interrupted"))
                raise
            attempt = self._charge(key, agent, reply.usage, cost(len(reply.text) // 4))
        visible.flush()
        self.longest_reply = max(self.longest_reply, reply.usage.output_tokens or 0)
        reply = Reply(self.redact(reply.text), reply.model or profile.model, attempt.usage or reply.usage)
        return Answer(agent, reply, profile.caveats, attempt)

    def _charge(
        self, key: str, agent: Agent, usage: Usage | None, guess: float, error: str | None = None
    ) -> Attempt:
        if usage and agent.price and usage.input_tokens is not None and usage.output_tokens is not None:
            usage = usage.but(cost_usd=agent.price.of(usage.input_tokens, usage.output_tokens))
        charged = usage.cost_usd if usage and usage.cost_usd is not None else guess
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
