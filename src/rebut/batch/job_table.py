"""What a submitter and the workers tell each other: each job, how it ended, and what a batch has spent."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from rebut.core.budget import Budget, Need
from rebut.core.events import Preview
from rebut.core.value import Value
from rebut.store.backend import Connection
from rebut.store.documents import Deposit
from rebut.store.forgetting import sweep_postgres
from rebut.store.postgres import ALIVE, Postgres

_BUDGET_POLL_SECONDS = 0.25


class JobResult(Value):
    """How a job ended. With no `preview` the run never started, and `error` says why."""

    preview: Preview | None = None
    error: str | None = None
    withdrawn: bool = False


class TakenJob(NamedTuple):
    packed: str  # a PackedJob as JSON
    takes: int  # how many workers have begun it, this one too
    budget: Budget


class JobTable:
    def __init__(self, database: Postgres) -> None:
        self._database = database

    async def spending(self) -> dict[str, tuple[str, float]]:
        """For each job that has not ended: its budget, and what that has spent so far."""
        rows = await self._database.select(
            "SELECT run, id, spent FROM jobs JOIN budgets ON id = budget WHERE ending IS NULL"
        )
        return {run: (budget, float(spent)) for run, budget, spent in rows}

    async def open_budget(
        self,
        budget: str,
        most: float | None,
        spent: float,
        runs: Sequence[str],
        before: Mapping[str, tuple[str, float]],
    ) -> None:
        """It takes over those of `runs` that are under way, and what other budgets have spent since `before`.

        Copies of one batch share one budget.
        """
        earlier = dict(before[run] for run in runs if run in before and before[run][0] != budget)

        def take_over(connection: Connection) -> None:
            now = connection.execute(
                "SELECT id, spent FROM budgets WHERE id = ANY(?) ORDER BY id FOR NO KEY UPDATE",
                [list(earlier)],
            ).fetchall()
            total = spent + sum(float(so_far) - earlier[name] for name, so_far in now)
            connection.execute(
                """INSERT INTO budgets VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE
                SET most = excluded.most, spent = greatest(budgets.spent, excluded.spent)""",
                (budget, most, total),
            )
            connection.execute(
                "UPDATE jobs SET budget = ? WHERE run = ANY(?) AND ending IS NULL", (budget, list(runs))
            )

        await self._database.transact(take_over)

    async def post(self, run: str, budget: str, packed: str, deposit: Deposit) -> None:
        def work(connection: Connection) -> None:
            deposit.keep(connection, run)
            connection.execute(
                """INSERT INTO jobs (run, budget, parcel) VALUES (?, ?, ?) ON CONFLICT (run) DO UPDATE
                SET budget = excluded.budget, parcel = excluded.parcel, takes = 0, ending = NULL""",
                (run, budget, packed),
            )

        await self._database.transact(work)

    async def withdraw(self, budget: str) -> None:
        """End the batch's jobs that no worker has."""
        await self._change(
            """UPDATE jobs SET parcel = NULL, ending = ?
            WHERE budget = ? AND ending IS NULL AND run NOT IN (SELECT run FROM claims)""",
            JobResult(withdrawn=True).model_dump_json(),
            budget,
        )
        await self._database.transact(sweep_postgres)

    async def endings(self, runs: Sequence[str]) -> dict[str, JobResult]:
        rows = await self._database.select(
            "SELECT run, ending FROM jobs WHERE run = ANY(?) AND ending IS NOT NULL", list(runs)
        )
        return {run: JobResult.model_validate_json(ending) for run, ending in rows}

    async def report_name(self, run: str) -> str | None:
        rows = await self._database.select("SELECT report FROM jobs WHERE run = ?", run)
        return rows[0][0] if rows else None

    async def name_report(self, run: str, name: str) -> None:
        await self._change("UPDATE jobs SET report = ? WHERE run = ?", name, run)

    async def live_workers(self) -> int:
        return int((await self._database.select(f"SELECT count(*) FROM workers WHERE {ALIVE}"))[0][0])

    async def take(self, run: str) -> TakenJob | None:
        """For the run's owner. None if the job has ended."""
        query = "UPDATE jobs SET takes = takes + 1 WHERE run = ? AND ending IS NULL RETURNING parcel, takes"
        rows = await self._database.write(run, lambda connection: connection.execute(query, [run]).fetchall())
        if not rows:
            return None
        ((packed, takes),) = rows
        # The budget is shared even with no limit, as a later submission may set one.
        return TakenJob(packed, takes, _SharedBudget(self._database, run))

    async def end(self, run: str, ending: JobResult) -> None:
        query = "UPDATE jobs SET parcel = NULL, ending = ? WHERE run = ?"
        values = (ending.model_dump_json(), run)
        await self._database.write(run, lambda connection: connection.execute(query, values))
        if not ending.preview:  # so there may be no run to forget its documents by
            await self._database.transact(sweep_postgres)

    async def _change(self, query: str, *values: object) -> None:
        await self._database.transact(lambda connection: connection.execute(query, values))


class _SharedBudget(Budget):
    """A batch's budget in the database. A run reserves money on its row of `claims`, so a dead worker's is freed."""

    def __init__(self, database: Postgres, run: str) -> None:
        super().__init__()
        self._database, self._run = database, run

    @asynccontextmanager
    async def allow(self, need: Need) -> AsyncIterator[float | None]:
        held, limited = Decimal(0), False
        while need.most:
            held, limited = await self._database.write(self._run, partial(self._reserve, need))
            if held or not limited:
                break
            await asyncio.sleep(_BUDGET_POLL_SECONDS)
        try:
            yield float(held) if limited else None
        finally:
            spent, self.spent = self.spent, 0
            if held or spent:
                # Not awaited: a cancellation here would drop the reply before it is journaled.
                self._database.begin_write(self._run, partial(self._settle, held, spent))

    def _reserve(self, need: Need, connection: Connection) -> tuple[Decimal, bool]:
        """The dollars reserved, or 0 if the call must wait, and whether the batch has a limit."""
        ((budget, most, spent),) = connection.execute(
            "SELECT id, most, spent FROM budgets WHERE id = (SELECT budget FROM jobs WHERE run = ?) FOR NO KEY UPDATE",
            [self._run],
        ).fetchall()
        ((held, runs),) = connection.execute(
            "SELECT coalesce(sum(held), 0), count(*) FROM claims JOIN jobs USING (run) WHERE budget = ?",
            [budget],
        ).fetchall()
        share = need.least if most is None else need.share(most, spent, float(held), runs)
        dollars = Decimal(repr(share or 0))  # adds and subtracts with no remainder
        connection.execute("UPDATE claims SET held = held + ? WHERE run = ?", (dollars, self._run))
        return dollars, most is not None

    def _settle(self, held: Decimal, spent: float, connection: Connection) -> None:
        connection.execute("UPDATE claims SET held = held - ? WHERE run = ?", (held, self._run))
        connection.execute(
            "UPDATE budgets SET spent = spent + ? WHERE id = (SELECT budget FROM jobs WHERE run = ?)",
            (spent, self._run),
        )
