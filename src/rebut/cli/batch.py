"""The `batch` command."""

import asyncio
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TextIO

from rebut.batch.jobs import read_jobs, run_id
from rebut.batch.results import Ended, results_table
from rebut.cli.inputs import PIPED, read_input
from rebut.cli.many_runs import BatchFlags, open_batch_service, rehearse, run_jobs
from rebut.cli.parser import argument
from rebut.cli.session import drive
from rebut.core.events import Event
from rebut.core.printed import printable
from rebut.core.validation import parse
from rebut.protocols.options import Shared
from rebut.reports.files import check_writable, slug
from rebut.reports.wording import dollars
from rebut.system.errors import RebutError, UsageError, explain
from rebut.system.files import make_output_folder, replace_file
from rebut.system.tasks import cancel_once


def batch(
    file: Annotated[
        str, argument("JOBS", 'One job a line: {"id", "protocol", "subject", …}; - is stdin.', file=True)
    ],
    /,
    *,
    flags: BatchFlags,
) -> int:
    service = open_batch_service(flags)
    name, text = read_input(file, "jobs")
    path = Path(os.path.expanduser(name))
    jobs = read_jobs(text, path, None if flags.database_url else service.roster, flags.for_every_job())
    if flags.show_prompt:
        return drive(service, partial(rehearse, service, jobs, flags))
    folder = service.roster.config.defaults.output_folder(flags.output_dir)
    check_writable(folder.absolute())
    identity = [job.run for job in jobs] if name == PIPED else str(path.resolve())
    table = folder / f"{slug(path.stem)}-{run_id(identity)[:6]}.results.csv"
    ends = {job.key: Ended(job, "waiting") for job in jobs}
    names = {job.run: job.id for job in jobs}

    def note(ended: Ended) -> None:
        ends[ended.job.key], names[ended.job.run] = ended, ended.job.id

    def print_event(task: asyncio.Task[Any] | None, event: Event) -> None:
        try:
            print(json.dumps({**event.to_json(), "job": names[event.run]}), flush=True)
        except OSError:  # nobody is reading any more
            cancel_once(task)

    async def work() -> int:
        # A fault in the flags' own documents is wrong usage, not a failure of each job.
        await service.read_recent(
            parse(Shared, {"subject": name, **flags.for_every_job()}), Path.cwd(), folder.absolute()
        )
        refused, fault = False, ""
        try:
            await run_jobs(
                service,
                jobs,
                flags,
                on_event=partial(print_event, asyncio.current_task()) if flags.json else None,
                on_end=note,
            )
        except RebutError as error:
            fault = str(error)
            refused = isinstance(error, UsageError) or all(
                ended.status == "waiting" for ended in ends.values()
            )
            raise
        finally:
            if not refused:
                _conclude(list(ends.values()), table, sys.stderr if flags.json else sys.stdout, fault)
        statuses = {ended.status for ended in ends.values()}
        if statuses == {"complete"}:
            return max(ended.exit_code for ended in ends.values())
        return 3 if statuses & {"complete", "partial"} else 1

    return drive(service, work)


def _conclude(ends: Sequence[Ended], table: Path, out: TextIO, fault: str) -> None:
    """`fault` is what stopped the batch, which a failure here must not hide."""
    try:
        make_output_folder(table.parent)
        replace_file(table, results_table(ends))
    except OSError as error:
        raise RebutError(
            f"{fault} The results were not written. {explain(error)}",
            "The same command writes them, and repeats no stored turn.",
        ) from error
    with suppress(OSError):  # the terminal may be gone
        print(_summary(ends, table), file=out)


def _summary(ends: Sequence[Ended], table: Path) -> str:
    counts = Counter(ended.status for ended in ends)
    line = ", ".join(f"{count:,} {status}" for status, count in sorted(counts.items()))
    if costs := [ended.cost for ended in ends if ended.cost is not None]:
        line += f" · cost {dollars(sum(costs))}"
        if any(ended.cost is None and ended.status == "complete" for ended in ends):
            line += " and an unknown part"
    unfinished = any(ended.resumable for ended in ends)
    again = "\nThe same command goes on with the jobs that did not finish." if unfinished else ""
    if lost := sum(ended.status == "partial" and not ended.resumable for ended in ends):
        again += (
            f"\n{lost:,} finished without a seat that failed. Give such a job another id to run it afresh."
        )
    return printable(f"Jobs: {line}\nResults: {table}{again}")
