"""A chat, one message at a time."""

from collections.abc import Awaitable, Callable, Mapping
from types import MappingProxyType
from typing import Any

from rebut.config.roster import Roster
from rebut.core.errors import StoreError
from rebut.core.events import Notice, OnEvent, Preview
from rebut.core.record import Record
from rebut.core.secrets import Redactor
from rebut.core.types import Agent
from rebut.protocols.chat import with_message
from rebut.service import Service
from rebut.service.planning import Prepared, plan_run
from rebut.service.resuming import replan_run
from rebut.system.errors import UsageError

_SECOND_OPINION = "Give a second opinion on this conversation."


class Conversation:
    """`earlier` is a run to follow up on. `approve` sees each preview before the call, and raises to refuse."""

    def __init__(
        self,
        service: Service,
        *,
        agent: str | None = None,
        earlier: str | None = None,
        options: Mapping[str, Any] = MappingProxyType({}),
        approve: Callable[[Preview], Awaitable[None]] | None = None,
    ) -> None:
        self.agent = agent
        self.run: str | None = None
        self._service, self._earlier, self._options, self._approve = service, earlier, options, approve

    def use(self, agent: str) -> None:
        self._service.roster.agent(agent)
        self.agent = agent

    def limit(self, name: str, value: float | None) -> None:
        """Set `max_cost` or `timeout` for the messages to come. With no `max_cost`, the config's holds."""
        self._options = {**self._options, name: value}

    async def say(self, text: str, on_event: OnEvent) -> Record:
        record = await self._send(text, self.agent, on_event, consulting=False)
        self.agent = self.agent or next(iter(record.run.plan.seats))
        return record

    async def consult(self, agent: str, on_event: OnEvent, question: str | None = None) -> Record:
        """Another agent answers once, and the chat stays with the present one."""
        if not (self.run or self._earlier or question):
            raise UsageError("There is nothing to give a second opinion on yet.", "Send a message first.")
        return await self._send(question or _SECOND_OPINION, agent, on_event, consulting=True)

    async def prepare(self, text: str, agent: str | None = None, *, dry: bool = False) -> Prepared:
        """The first message, checked and not sent."""
        service = self._service
        earlier = await service.load(self._earlier) if self._earlier else None
        options = {**self._options, "subject": text, "agent": agent}
        turns = earlier.journal.transcript if earlier and not agent else []
        if earlier and turns:
            # It has seen the documents already, and no other agent gets them unasked.
            last = _last_to_speak(earlier, service.roster)
            options |= {"agent": last.name, "model_a": options.get("model_a") or last.model}
        return await plan_run("chat", options, service.roster, dry=dry, earlier=earlier, read=service.read)

    async def _send(self, text: str, agent: str | None, on_event: OnEvent, *, consulting: bool) -> Record:
        service = self._service
        if self.run is None:
            prepared = await self.prepare(text, agent)
            await self._seek_approval(prepared)
            self.run = service.new_id()
            try:
                return await service.start(prepared, on_event, run_id=self.run)
            except StoreError:  # nothing was stored, so the next message is the first
                self.run = None
                raise
        if not text.strip():
            raise UsageError("The message is empty.")
        async with service.store.own(self.run):
            record = await service.store.load(self.run)
            plan = record.run.plan
            name = agent or next(iter(plan.seats))
            seat = plan.seats.get(name) or service.roster.seat(name, name)
            redact = Redactor([*plan.all_seats, seat])
            text = redact.given(text.strip(), "your message")
            for notice in redact.notices():
                on_event(Notice(run=self.run, message=notice))
            plan = with_message(plan, record.journal.turns, seat, text, consulting=consulting)
            plan = plan.but(max_cost=service.roster.config.defaults.max_cost)  # unless the options have one
            record = Record(record.run.but(plan=plan, status="running", error=None), record.journal)
            limits = self._options.get("max_cost"), self._options.get("timeout")
            prepared = await replan_run(record, service.roster, {}, *limits)
            await self._seek_approval(prepared)
            return await service.resume(record, prepared, on_event, replay=False)

    async def _seek_approval(self, prepared: Prepared) -> None:
        if self._approve:
            await self._approve(prepared.preview)


def _last_to_speak(record: Record, roster: Roster) -> Agent:
    """With any model that a flag chose for it, unless its name now stands for another provider."""
    turns = record.journal.transcript
    if not roster.knows(turns[-1].agent):
        raise UsageError(
            f"'{turns[-1].agent}' spoke last, but is not in this config.", "Name who answers with --agent."
        )
    now, seat = roster.agent(turns[-1].agent), record.run.plan.seats[turns[-1].seat]
    return next((then for then in seat.chain if (then.name, then.provider) == (now.name, now.provider)), now)
