"""Runs many jobs from the command line, for `batch` and `eval`."""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from rebut.batch.base import CONCURRENCY, Batch, Terms
from rebut.batch.jobs import BatchJob
from rebut.batch.local import LocalBatch
from rebut.batch.overview import Overview
from rebut.batch.results import Ended
from rebut.cli.flags import DatabaseUrl, Given, RunFlags, flags_of
from rebut.cli.inputs import names_stdin, read_documents_flags
from rebut.cli.parser import flag
from rebut.cli.reading import at_terminal
from rebut.cli.session import confirm, show_prompt
from rebut.cli.tally import Tally
from rebut.core.budget import Budget
from rebut.core.events import Event, OnEvent
from rebut.core.validation import parse
from rebut.protocols.options import Shared
from rebut.reports.preview import describe
from rebut.service import Service
from rebut.service.planning import plan_run
from rebut.service.stores import open_store
from rebut.system.errors import UsageError

if TYPE_CHECKING:
    from rebut.store.postgres import Postgres


@dataclass(kw_only=True)
class BatchFlags(RunFlags):
    given: Annotated[Given, flags_of(Shared, without=("subject", "max_cost", "timeout", "output_dir"))]
    max_cost: Annotated[
        float | None, flag("US dollars for all the runs together, with what they cost before.")
    ] = None
    concurrency: Annotated[
        int | None, flag(f"Runs at once. Default: {CONCURRENCY}, or all that the workers take.", least=1)
    ] = None
    database_url: DatabaseUrl = None
    output_dir: Annotated[str | None, flag("Where the reports and results go. Default: .rebut")] = None

    def for_every_job(self) -> Given:
        """Run ids are made from this, so it holds only what was given."""
        if names_stdin(self.given):
            raise UsageError("Stdin cannot be a document of many runs.", "Save it as a file, and name that.")
        return read_documents_flags(self.given)

    def terms(self) -> Terms:
        return Terms(
            self.concurrency, self.max_cost, self.timeout, self.output_dir, self.trust_config, self.yes
        )


def open_batch_service(flags: BatchFlags) -> Service:
    parse(
        Shared, {"subject": "…", "max_cost": flags.max_cost, "timeout": flags.timeout}
    )  # refuses a wrong one
    return Service(
        flags.load(), Path.cwd(), store=open_store(flags.database_url), onlooker=at_terminal(yes=flags.yes)
    )


async def run_jobs(
    service: Service,
    jobs: Sequence[BatchJob],
    flags: BatchFlags,
    *,
    on_event: OnEvent | None = None,
    on_end: Callable[[Ended], None] | None = None,
) -> list[Ended]:
    """How each job ended, in their order. `on_end` hears of each at once, so also before a cancellation."""
    ends: dict[str, Ended] = {}
    tally = Tally(sys.stderr, len(jobs), plain=flags.terminal or (flags.json and sys.stdout.isatty()))

    def hear(event: Event) -> None:
        tally.hear(event)
        if on_event:
            on_event(event)

    def end(ended: Ended) -> None:
        ends[ended.job.key] = ended
        if ended.status != "waiting":
            tally.end(ended)
        if on_end:
            on_end(ended)

    kind: type[Batch] = LocalBatch
    if flags.database_url:
        from rebut.batch.cluster import ClusterBatch

        kind = ClusterBatch
    batch = kind(service, jobs, flags.terms(), hear, end, tally.say)
    preview = await batch.survey()
    if batch.left:
        limit = preview.max_cost if flags.max_cost is None else flags.max_cost
        if not confirm(preview.but(max_cost=limit), yes=flags.yes):
            print(describe(preview), file=sys.stderr)
        with closing(tally.start()):
            await batch.run()
    return [ends[job.key] for job in jobs]


async def rehearse(service: Service, jobs: Sequence[BatchJob], flags: BatchFlags) -> int:
    """Shows the seats and the estimate of all the jobs, and the prompt that opens the first."""
    overview, read, first = Overview(), service.read_recent, None
    roster, route = service.roster, []
    service.runtime.budget = Budget(flags.max_cost)
    if flags.database_url:
        from rebut.batch.remote_preview import database_notice, with_unknown_prices, workers_roster

        link = cast("Postgres", service.store.backend).link
        roster, route = workers_roster(roster), [database_notice(link)]
    for job in jobs:
        options = flags.terms().options_for(job)
        try:
            prepared = await plan_run(job.protocol, options, roster, dry=True, read=read)
        except UsageError as error:
            raise UsageError(f"Job {job.id}: {error}") from error
        overview.add(with_unknown_prices(prepared) if flags.database_url else prepared.preview)
        first = first or prepared
    preview = overview.preview(f"{len(jobs):,} in all, counting any that are done")
    preview = preview.but(notices=(*route, *preview.notices))
    return show_prompt(replace(first, preview=preview), flags) if first else 0
