import asyncio
import gc
import sqlite3
import threading
from contextlib import closing

import pytest

from rebut.config.schema import Config
from rebut.core.errors import StoreError
from rebut.core.journal import AUDITED, Memo
from rebut.core.source import Source
from rebut.service import Service, running
from rebut.service.chat import Conversation
from rebut.store import database
from rebut.store.migrations import MIGRATIONS
from rebut.store.runs import Store
from rebut.system.errors import UsageError
from tests.support.stores import save
from tests.support.tables import Script, open_table


def test_a_newer_store_is_refused_untouched(sandbox):
    sandbox.run("-s", "Adopt?", "-t", "1")
    with closing(sqlite3.connect(sandbox.home / "runs.db")) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")

    def contents():
        return {path: path.read_bytes() for path in sandbox.home.rglob("*") if path.is_file()}

    before = contents()
    for command in (["history"], ["-s", "Again?"], ["resume", "last"]):
        assert "newer rebut" in sandbox.run(*command, code=2).stderr
    assert contents() == before and len(sandbox.calls()) == 2


async def test_a_migration_keeps_runs_and_a_failed_one_changes_nothing(tmp_path, monkeypatch):
    await (await save(tmp_path, abc=[])).close()
    addition = "ALTER TABLE runs ADD COLUMN label TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition, "NOT SQL")))
    with pytest.raises(StoreError):
        await Store(tmp_path).history()
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (addition,)))
    assert [run.id for run in await Store(tmp_path).history()] == ["abc"]
    with closing(sqlite3.connect(tmp_path / "runs.db")) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS) + 1,)


async def test_a_run_is_named_by_a_unique_prefix_or_last(tmp_path):
    store = await save(tmp_path, ab2=[], ab1=[])
    assert (await store.find("last"), await store.find("AB2")) == ("ab1", "ab2")
    for reference, cause in [("ab", "Several"), ("%", "No run"), ("", "No run")]:
        with pytest.raises(UsageError, match=cause):
            await store.find(reference)


@pytest.mark.parametrize("body", ["'{\"key'", "'[]'", "7", "x'ff00'", "CAST(x'7bff7d' AS TEXT)"])
async def test_a_damaged_row_is_named_and_hides_no_other_run(tmp_path, body):
    store = await save(tmp_path, plan=[], entry=[], sound=[])
    await store.journal("entry").write(Memo(key="k", value=1))
    with closing(sqlite3.connect(tmp_path / "runs.db")) as connection:
        connection.executescript(
            f"UPDATE runs SET body = {body} WHERE id = 'plan'; UPDATE journal SET body = {body}"
        )
    assert [run.plan.subject for run in await store.history()] == ["Adopt?", "Adopt?", "(damaged)"]
    for run, part in [("plan", "its plan"), ("entry", "row 1 of its journal")]:
        with pytest.raises(StoreError, match=f"Run {run} is damaged.*{part}"):
            await store.load(run)
    assert (await store.load("sound")).run.status == "complete"


async def test_an_audit_that_is_damaged_inside_its_memo_is_named(tmp_path):
    store = await save(tmp_path, abc=[])
    await store.journal("abc").write(Memo(key=f"{AUDITED}turn.1", value={"key": "turn.1", "claims": 7}))
    with pytest.raises(StoreError, match="row 1 of its journal"):
        await store.load("abc")


async def test_a_write_that_fails_after_its_caller_was_cancelled_logs_no_traceback(tmp_path, caplog):
    store, cancelled = await save(tmp_path, abc=[]), threading.Event()

    def fail(connection):
        cancelled.wait(20)
        connection.execute("NOT SQL")

    with pytest.raises(TimeoutError):
        await asyncio.wait_for(store.write("abc", fail), 0.01)
    cancelled.set()
    await store.close()
    gc.collect()
    assert "never retrieved" not in caplog.text


async def test_a_reply_that_the_store_refused_is_kept_once_it_takes_writes_again(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)
    replies = []

    async def speak(prompt):
        if not replies:
            other.execute("BEGIN IMMEDIATE")
        replies.append(f"Reply {len(replies)}.")
        return replies[-1]

    def unlock(record):
        other.rollback()
        return False

    monkeypatch.setattr(running, "has_report", unlock)  # it is asked between the failure and the last write
    with closing(sqlite3.connect(tmp_path / "runs.db")) as other:
        async with Service(Config(), tmp_path, {"mine": speak}, store=Store(tmp_path)) as service:
            prepared = await service.prepare("debate", {"subject": "Adopt?", "turns": 2})
            assert "locked" in (await service.start(prepared, lambda _: None)).run.error
            assert [turn.text for turn in (await service.load("last")).journal.transcript] == ["Reply 0."]


async def test_a_chat_goes_on_after_the_store_refused_its_first_message(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.01)

    async def speak(prompt):
        return "Yes."

    async with Service(Config(), tmp_path, {"mine": speak}, store=await save(tmp_path, abc=[])) as service:
        chat = Conversation(service, agent="mine")
        with closing(sqlite3.connect(tmp_path / "runs.db")) as other, pytest.raises(StoreError):
            other.execute("BEGIN IMMEDIATE")
            await chat.say("Adopt?", lambda _: None)
        assert [turn.text for turn in (await chat.say("Adopt?", lambda _: None)).journal.transcript] == [
            "Yes."
        ]


async def test_a_source_that_was_never_stored_leaves_a_gap_and_no_id_is_used_twice(tmp_path):
    def source(name, number=""):
        return Source(id=number, name=name, sha256=name, passages=())

    async def read():
        return None, [source("new")]

    store = await save(tmp_path, r=[])
    await store.journal("r").write(source("kept", "S2"))
    async with open_table(tmp_path, Script()) as table:
        await table.fetch("search", read)
    assert [each.name for each in (await store.load("r")).journal.sources.values()] == ["kept", "new"]
