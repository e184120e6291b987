"""The one entry point for front ends: it resolves a plan, opens the run, and plugs the parts in."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from copy import copy
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from rebut.config.paths import data_folder
from rebut.config.roster import Roster
from rebut.config.schema import Config
from rebut.core.budget import Budget
from rebut.core.events import OnEvent
from rebut.core.journal import Entry, Replay, notice_memo
from rebut.core.notes import Note
from rebut.core.record import Record, Run
from rebut.core.runtime import Runtime
from rebut.protocols.options import Reading
from rebut.service.documents import Documents, Onlooker, RecentDocuments, read_documents
from rebut.service.planning import Prepared, plan_run
from rebut.service.resuming import replan_run
from rebut.service.running import conduct
from rebut.speakers import make_speaker
from rebut.speakers.function import Speak
from rebut.store.runs import Store


class Service:
    def __init__(
        self,
        config: Config,
        folder: Path,
        functions: Mapping[str, Speak] = MappingProxyType({}),
        *,
        store: Store | None = None,
        onlooker: Onlooker | None = None,
    ) -> None:
        self.runtime = Runtime(partial(make_speaker, functions=functions))
        self.roster = Roster(config, folder, self.runtime, tuple(functions), self.load)
        self.store = store or Store(data_folder(), folder)
        self.writes_reports = True
        self.onlooker = onlooker
        self.read_recent = RecentDocuments(self.read)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.runtime.close()
        await self.store.close()

    def under(self, budget: Budget) -> Self:
        """The same store, speakers and limits, for runs that draw on another budget."""
        other = copy(self)
        other.runtime = copy(self.runtime)
        other.runtime.budget = budget
        return other

    async def read(self, options: Reading, folder: Path, output_dir: Path) -> Documents:
        return await read_documents(options, folder, output_dir, self.onlooker, self.store)

    async def prepare(self, protocol: str, options: Mapping[str, Any], *, dry: bool = False) -> Prepared:
        """Read the documents and check every seat. No model is called, and nothing is stored.

        In a `dry` run, an agent that cannot speak is only a notice.
        """
        return await plan_run(protocol, options, self.roster, dry=dry, read=self.read)

    async def follow(
        self, sequel: str, reference: str, options: Mapping[str, Any], *, dry: bool = False
    ) -> Prepared:
        """As `prepare`, for one of `SEQUELS`: a new run that builds on a finished one."""
        from rebut.service.sequels import plan_sequel

        return await plan_sequel(sequel, reference, options, self.roster, self.store, self.read, dry=dry)

    @staticmethod
    def new_id() -> str:
        return secrets.token_hex(6)

    async def start(self, prepared: Prepared, on_event: OnEvent, *, run_id: str | None = None) -> Record:
        """Run to the end. A failure is the record's status; only cancellation is raised."""
        run = run_id or self.new_id()
        async with self.store.own(run):
            return await self._begin(run, prepared, on_event)

    async def _begin(self, run_id: str, prepared: Prepared, on_event: OnEvent) -> Record:
        run = Run(id=run_id, created=datetime.now(UTC).isoformat(timespec="seconds"), plan=prepared.plan)
        entries: list[Entry] = [*prepared.sources, *prepared.entries]
        entries += (notice_memo(Note(each)) for each in prepared.preview.notices)
        await self.store.save(run, *entries)
        return await self._conduct(Record(run, Replay().add(entries)), prepared, on_event, resumed=False)

    async def _conduct(
        self, record: Record, prepared: Prepared, on_event: OnEvent, *, resumed: bool
    ) -> Record:
        return await conduct(
            record, prepared, self.store, self.runtime, on_event, resumed=resumed, reports=self.writes_reports
        )

    async def carry_on(
        self, run: str, prepare: Callable[[Record | None], Awaitable[Prepared]], on_event: OnEvent
    ) -> Record:
        """Start a run that the caller owns, or resume it if it is stored. `prepare` is given what is stored."""
        record = await self.store.load(run) if await self.store.among([run]) else None
        prepared = await prepare(record)
        return await (
            self.resume(record, prepared, on_event) if record else self._begin(run, prepared, on_event)
        )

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
        return await self._conduct(Record(run, record.journal), prepared, on_event, resumed=replay)

    async def load(self, reference: str) -> Record:
        return await self.store.load(await self.store.find(reference))
