import sqlite3
from contextlib import closing

import pytest

from rebut.core.errors import StoreError, UsageError
from rebut.core.record import Run
from rebut.core.types import Plan
from rebut.store import database
from rebut.store.migrations import MIGRATIONS
from rebut.store.runs import Store

PLAN = Plan(protocol="debate", subject="Adopt?", seats={}, date="2026-01-01", folder="f", output_dir="o")


async def store_with(folder, *ids):
    store = Store(folder)
    for run in ids:
        await store.save(Run(id=run, created="2026-01-01T00:00:00+00:00", plan=PLAN, status="complete"))
    return store


def test_a_newer_store_is_refused_untouched(desk):
    desk.run("-s", "Adopt?", "-t", "1")
    with closing(sqlite3.connect(desk.home / "runs.db")) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")

    def contents():
        return {path: path.read_bytes() for path in desk.home.rglob("*") if path.is_file()}

    before = contents()
    for command in (["history"], ["-s", "Again?"], ["resume", "last"]):
        assert "newer rebut" in desk.run(*command, code=2).stderr
    assert contents() == before and len(desk.calls()) == 2


async def test_a_migration_keeps_runs_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    await (await store_with(tmp_path, "abc")).close()
    addition = "ALTER TABLE runs ADD COLUMN label TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition, "NOT SQL")))
    with pytest.raises(StoreError):
        await Store(tmp_path).history()
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition,)))
    assert [run.id for run in await Store(tmp_path).history()] == ["abc"]
    with closing(sqlite3.connect(tmp_path / "runs.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS) + 1,)


async def test_a_run_is_named_by_a_unique_prefix_or_last(tmp_path):
    store = await store_with(tmp_path, "ab2", "ab1")
    assert (await store.find("last"), await store.find("AB2")) == ("ab1", "ab2")
    for reference, cause in [("ab", "Several"), ("%", "No run"), ("", "No run")]:
        with pytest.raises(UsageError, match=cause):
            await store.find(reference)


async def test_a_corrupt_store_is_named_and_left_alone(tmp_path):
    (tmp_path / "runs.db").write_bytes(b"not a database" * 100)
    with pytest.raises(StoreError, match="backup"):
        await store_with(tmp_path, "abc")
    assert (tmp_path / "runs.db").read_bytes() == b"not a database" * 100
