"""The `worker` command."""

import os
import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from rebut.batch.base import CONCURRENCY
from rebut.cli.flags import ConfigFlags, DatabaseUrl
from rebut.cli.parser import flag
from rebut.cli.session import drive
from rebut.core.printed import one_line
from rebut.core.secrets import DATABASE_VARIABLE
from rebut.reports.files import check_writable
from rebut.service import Service
from rebut.service.served_roster import ServedRoster
from rebut.service.stores import open_store
from rebut.system.errors import UsageError

if TYPE_CHECKING:
    from rebut.store.postgres import Postgres


def worker(
    *,
    database_url: DatabaseUrl = None,
    concurrency: Annotated[
        int, flag(f"Runs at once. Default: {CONCURRENCY}.", least=1, most=10_000)
    ] = CONCURRENCY,
    dead_after: Annotated[
        float,
        flag(
            "Seconds of silence after which others take this worker's runs. Default: 15.",
            least=1,
            most=86_400,
        ),
    ] = 15,
    yes: Annotated[bool, flag("Let a run download a model.", "--yes", "-y")] = False,
    flags: ConfigFlags,
) -> int:
    if not database_url:
        raise UsageError(
            "A worker needs a PostgreSQL database.", f"Set {DATABASE_VARIABLE}, or give --database-url."
        )
    config = flags.load()
    try:  # or every job that it takes would fail
        check_writable(folder := config.defaults.output_folder().absolute())
    except UsageError:
        raise UsageError(
            f"A worker keeps panels' workspaces in {folder}, and cannot write there.",
            "Start it in another folder, or set output_dir in its config.",
        ) from None
    service = Service(config, Path.cwd(), store=open_store(database_url))
    # As over MCP, the names come from someone else: they cannot pick a path, a download or a command's argument.
    service.roster = ServedRoster(config, service.roster.folder, service.runtime)
    from rebut.batch.worker import Worker

    started: list[Worker] = []

    async def work() -> int:
        database = cast("Postgres", service.store.backend)
        started.append(
            Worker(service, database, concurrency=concurrency, dead_after=dead_after, downloads=yes, say=_log)
        )
        await started[0].serve()
        return 0

    code = drive(service, work)
    if started and not started[0].signed_off:
        os._exit(code)  # the queue's threads would wait for the database for ever
    return code


def _log(message: str) -> None:
    with suppress(OSError):  # the runs matter more than their log
        sys.stderr.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {one_line(message, 500)}\n")
        sys.stderr.flush()
