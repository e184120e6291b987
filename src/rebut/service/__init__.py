"""The one entry point for front ends: it resolves a plan, opens the run, and plugs the parts in."""

import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from rebut.config.paths import data_folder
from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.events import OnEvent
from rebut.core.journal import Entry, Replay, notice_memo
from rebut.core.record import Record, Run
from rebut.core.runtime import Runtime
from rebut.service.planning import Prepared, plan_run, replan_run
from rebut.service.running import conduct
from rebut.speakers import make_speaker
from rebut.speakers.function import Speak
from rebut.store.runs import Store


class Service:
    def __init__(
        self, config: Config, folder: Path, functions: Mapping[str, Speak] = MappingProxyType({})
    ) -> None:
        self.runtime = Runtime(partial(make_speaker, functions=functions))
        self.roster = Roster(config, folder, self.runtime, tuple(functions))
        self.store = Store(data_folder())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.runtime.close()
        await self.store.close()

    async def prepare(self, protocol: str, options: Mapping[str, Any], *, dry: bool = False) -> Prepared:
        """Read the documents and check every seat. No model is called, and nothing is stored.

        In a `dry` run, an agent that cannot speak is only a notice.
        """
        return await plan_run(protocol, options, self.roster, dry=dry)

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(6)

    async def start(self, prepared: Prepared, on_event: OnEvent, *, run_id: str | None = None) -> Record:
        """Run to the end. A failure is the record's status; only cancellation is raised."""
        created = datetime.now(UTC).isoformat(timespec="seconds")
        run = Run(id=run_id or self.new_id(), created=created, plan=prepared.plan)
        entries: list[Entry] = [*prepared.sources, *map(notice_memo, prepared.preview.notices)]
        async with self.store.own(run.id):
            await self.store.save(run, *entries)
            record = Record(run, Replay().add(entries))
            return await conduct(record, prepared, self.store, self.runtime, on_event, resumed=False)

    @asynccontextmanager
    async def reopen(
        self,
        reference: str,
        *,
        replace: Mapping[str, str] | None = None,
        max_cost: float | None = None,
        timeout: float | None = None,
    ) -> AsyncIterator[tuple[Record, Prepared]]:
        """Own a stored run, and check the seats that have yet to speak, ready for `resume`."""
        run = await self.store.find(reference)
        async with self.store.own(run):
            record = await self.store.load(run)
            yield record, await replan_run(record, self.roster, replace or {}, max_cost, timeout)

    async def resume(
        self, record: Record, prepared: Prepared, on_event: OnEvent, *, replay: bool = True
    ) -> Record:
        """Without `replay`, the events say nothing of the turns that were finished before."""
        run = record.run.but(plan=prepared.plan)
        if record.resumable:
            run = run.but(status="running", error=None)
            await self.store.save(run)
        return await conduct(
            Record(run, record.journal), prepared, self.store, self.runtime, on_event, resumed=replay
        )

    async def load(self, reference: str) -> Record:
        return await self.store.load(await self.store.find(reference))
