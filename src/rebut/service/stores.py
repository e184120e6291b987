"""Which store a command uses."""

from pathlib import Path

from rebut.config.paths import data_folder
from rebut.store.runs import Store
from rebut.system.errors import UsageError
from rebut.system.extras import missing_extra


def open_store(database_url: str | None) -> Store:
    if not database_url:
        return Store(data_folder(), Path.cwd())
    if message := missing_extra("cluster", "A shared database"):
        raise UsageError(message)
    from rebut.store.postgres import Postgres

    return Store(Postgres(database_url))
