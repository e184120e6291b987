"""What is forgotten is gone from the disk, and nothing else is."""

import asyncio
import json
import multiprocessing
import os
import pty
import sqlite3
from contextlib import closing, suppress
from datetime import date
from pathlib import Path

import pytest

import rebut
from rebut.core.places import Label
from rebut.core.record import Run
from rebut.core.source import Passage, Source
from rebut.store import database
from rebut.store.runs import Store
from tests.support.jobs import debate, write_jobs
from tests.support.sandbox import wait_until
from tests.support.stores import LONG, PLAN, on_disk, ranked, restore, save, select

QUICK = ("-t", "1", "--no-summary")


def history(sandbox):
    rows = select(sandbox.home, "SELECT body FROM runs ORDER BY number DESC")
    return [Run.model_validate_json(body).listing() for (body,) in rows]


def test_a_runs_text_leaves_every_file_and_a_shared_document_stays(sandbox):
    sandbox.agent("one", "The xylograph is forged.", context_tokens=6000)
    sandbox.write("own.md", LONG + "\n\nThe zzqwerty is late.")
    sandbox.write("shared.md", LONG + "\n\nThe quagga is early.")
    sandbox.run("-s", "Sell the yurts?", *QUICK, "--files", "own.md", "shared.md")
    sandbox.agent("one", context_tokens=6000)
    sandbox.run("-s", "Renew?", *QUICK, "--files", "shared.md")
    kept, gone = history(sandbox)
    secrets = (b"xylograph", b"zzqwert", b"yurts", b"own.md")
    assert all(word in on_disk(sandbox.home) for word in secrets)
    assert select(sandbox.home, "SELECT 1 FROM words WHERE term LIKE 'zzqwert%'")
    with closing(sqlite3.connect(sandbox.home / "runs.db")) as other:  # so that the log outlives the command
        other.execute("SELECT * FROM runs").fetchall()
        assert "Forgot 1 run." in sandbox.run("forget", gone["id"][:6], "--yes").stdout
        left = on_disk(sandbox.home) + on_disk(sandbox.folder / ".rebut")
    assert [word for word in secrets if word in left] == [] and b"quagga" in left
    assert history(sandbox) == [kept] and Path(kept["reports"][0]).exists()
    assert sandbox.record()["sources"][0]["name"] == "shared.md"
    sandbox.run("forget", "last", "-y")
    assert b"quagga" not in on_disk(sandbox.home) and b"claus" not in on_disk(sandbox.home)


def test_it_names_the_later_runs_that_keep_a_copy(sandbox):
    sandbox.run("-s", "Renew?", *QUICK)
    first = history(sandbox)[0]["id"]
    sandbox.run("continue", "last", "-t", "1")
    sandbox.run("chat", "--from", "last", stdin="Why?\n")
    later = sorted({run["id"] for run in history(sandbox)} - {first})
    assert len(later) == 2
    assert f"too: rebut forget {' '.join(later)}\n" in sandbox.run("forget", first, "-y").stdout
    assert "Later runs" not in sandbox.run("forget", *later, "-y").stdout


def test_its_row_leaves_a_batchs_results_however_they_were_saved(sandbox):
    write_jobs(sandbox, debate("a") | {"subject": "Sell the yurts?"}, debate("b") | {"subject": "Café?"})
    sandbox.run("batch", "jobs.jsonl", "--output-dir", "out")
    (table,) = sandbox.folder.glob("out/*.results.csv")
    header, gone, kept = written = table.read_bytes().splitlines(keepends=True)
    run = next(each["id"] for each in history(sandbox) if "yurts" in each["subject"])

    def resaved(*rows):  # by a spreadsheet, with a note of two lines in a column of its own
        text = b"".join(rows).decode().replace('","', ";").replace('"', "")
        return text.replace("\r\n", ';"My\nnote"\r\n').encode("cp1252", "replace")

    other = sandbox.write("out/old-0a1b2c.results.csv", resaved(*written))
    own = {sandbox.write(f"out/{name}.csv", b"".join(written)) for name in ("mine", "jobs-backup.results")}
    own.add(sandbox.write("out/my-facade.results.csv", run))
    before = {path: path.read_bytes() for path in own}
    assert f"Their rows in: {table}" in sandbox.run("forget", run, "-y").stdout
    assert b"yurts" in gone and table.read_bytes() == header + kept
    assert other.read_bytes() == resaved(header, kept)
    assert {path: path.read_bytes() for path in own} == before


def test_a_panels_workspace_goes_but_not_what_its_links_point_to(sandbox):
    calls = [
        {"tool": "read_skill", "arguments": {"name": "kit"}},
        {"tool": "tama_files_write", "arguments": {"path": "notes/n.txt", "content": "The xylograph."}},
        {"tool": "tama_mem_set", "arguments": {"key": "k", "value": "The xylograph."}},
    ]
    sandbox.agent("one", *map(json.dumps, calls), "Done.")
    for name, head in {
        "skills/kit/SKILL.md": "name: kit\ndescription: A kit.\ntools: [tama_files_write, tama_mem_set]",
        "agents/main/AGENT.md": "name: main\npattern: react\ncall: {model: {name: one}, uses: [kit]}",
    }.items():
        sandbox.write(name, f"---\n{head}\n---\nWork.")
    sandbox.run("panel", "Renew?")
    workspaces, mine = sandbox.folder / ".rebut/workspaces", sandbox.write("mine/plan.md", "Mine.")
    assert len(list(workspaces.iterdir())) == 2
    (workspaces / history(sandbox)[0]["id"] / "link").symlink_to(mine.parent)
    other = sandbox.write(".rebut/workspaces/another/n.txt", "Kept.")
    sandbox.run("forget", "last", "-y")
    assert list(workspaces.iterdir()) == [other.parent] and mine.exists()


async def test_last_is_never_another_folders_run(sandbox, monkeypatch, tmp_path_factory):
    sandbox.run("ask", "Sell the yurts?")
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    with pytest.raises(rebut.UsageError, match="No run began in this folder"):
        await rebut.forget("last")
    assert len(history(sandbox)) == 1


def test_it_asks_first(sandbox):
    sandbox.run("-s", "Renew?", *QUICK)
    assert "--yes" in sandbox.run("forget", "last", code=2).stderr
    leader, follower = pty.openpty()
    for answer, code, left in [(b"\n", 2, 1), (b"y\n", 0, 0)]:
        process = sandbox.spawn("forget", "last", stdin=follower, stderr=follower, start_new_session=True)
        os.write(leader, answer)
        assert "Renew?" in process.communicate(timeout=60)[0] and process.returncode == code
        assert len(history(sandbox)) == len(list(sandbox.folder.glob(".rebut/*.md"))) == left
    os.close(leader)
    os.close(follower)


def test_a_running_run_or_a_bad_request_forgets_nothing(sandbox):
    sandbox.run("-s", "Renew?", *QUICK)
    sandbox.agent("one", sandbox.hang)
    sandbox.spawn("-s", "Sell?", *QUICK)
    wait_until(lambda: len(sandbox.calls()) == 2)
    done = history(sandbox)[1]["id"]
    for arguments, cause in [
        (["--before", "2999-01-01"], "is running"),
        ([done, "nosuch"], "No run matches"),
        (["--before", "1/2/2026"], "not a date"),
        ([done, "--before", "2999-01-01"], "not both"),
        ([], "Name the runs"),
    ]:
        assert cause in sandbox.run("forget", *arguments, "--yes", code=2).stderr
    assert len(history(sandbox)) == 2


def test_a_file_that_took_a_reports_place_stays_and_an_unrecorded_report_goes(sandbox):
    sandbox.run("-s", "Renew?", *QUICK)
    sandbox.run("-s", "Sell?", *QUICK)
    unrecorded, replaced = (Path(run["reports"][0]) for run in history(sandbox))
    replaced.write_text("My own notes.")
    select(sandbox.home, "UPDATE runs SET body = json_remove(body, '$.reports') WHERE number = 2")
    sandbox.run("forget", "--before", "2999-01-01", "--yes")
    assert replaced.exists() and not unrecorded.exists()


def test_reports_that_moved_with_their_project_go_too(sandbox):
    sandbox.run("-s", "Renew?", *QUICK)
    sandbox.folder = sandbox.folder.rename(sandbox.folder.with_name("moved"))
    assert sandbox.report()
    sandbox.run("forget", history(sandbox)[0]["id"], "--yes")
    assert not list(sandbox.folder.glob(".rebut/*.md"))


async def test_the_library_forgets_runs_of_format_1_by_date(sandbox):
    restore(1, sandbox.home)
    stored = select(sandbox.home, "SELECT id, json_extract(body, '$.created') FROM runs")
    assert await rebut.forget(before=min(created for _, created in stored)[:10]) == []
    assert b"The lease on the depot" in on_disk(sandbox.home)
    assert sorted(await rebut.forget(before=date(2999, 1, 1))) == sorted(run for run, _ in stored)
    assert b"The lease on the depot" not in on_disk(sandbox.home)


async def test_a_write_outwaits_a_long_rewrite(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 0.02)
    store = await save(tmp_path, first=[])
    with closing(sqlite3.connect(tmp_path / "runs.db")) as rewriter:
        async with store.own("forget"):
            rewriter.execute("BEGIN IMMEDIATE")
            writing = asyncio.create_task(save(tmp_path, second=[]))
            await asyncio.sleep(0.2)
            rewriter.rollback()
            await (await writing).close()
    assert len(await store.history()) == 2
    await store.close()


def share(home, name, begin):
    """Starts runs on the same few documents, searches them, and reads whichever run is the oldest."""

    async def work():
        for turn in range(6):
            passages = [
                Passage(text=f"rent of unit {n} in part{turn % 3}", place=Label("")) for n in range(40)
            ]
            sources = [Source(id="S1", name="lease.md", sha256="", passages=passages)]
            run, store = f"{name}-{turn}", Store(home)
            async with store.own(run):
                await store.save(Run(id=run, created="2026-01-01", plan=PLAN, status="complete"), *sources)
                assert ranked(sources, ["unit 7"], store.backend.index) == ranked(sources, ["unit 7"])
                assert list((await store.load(run)).journal.sources.values()) == sources
            with suppress(
                rebut.UsageError, IndexError
            ):  # it was forgotten meanwhile, and is never half there
                assert (
                    len((await store.load((await store.history())[-1].id)).journal.sources["S1"].passages)
                    == 40
                )
            await store.close()

    begin.wait()
    asyncio.run(work())


@pytest.mark.real
async def test_eight_processes_share_documents_while_another_forgets(sandbox):
    context = multiprocessing.get_context("spawn")
    begin = context.Barrier(9)
    others = [context.Process(target=share, args=(sandbox.home, f"p{n}", begin)) for n in range(8)]
    for process in others:
        process.start()
    begin.wait(60)
    meanwhile, store = [], Store(sandbox.home)
    while any(process.is_alive() for process in others):
        for run in await store.history():
            with suppress(rebut.UsageError):  # it is running
                meanwhile += await rebut.forget(run.id)
        await asyncio.sleep(0.01)
    await store.close()
    assert [process.exitcode for process in others] == [0] * 8 and meanwhile
    assert len(meanwhile + await rebut.forget(before="2999-01-01")) == 48
    assert b"rent" not in on_disk(sandbox.home)
    assert select(sandbox.home, "PRAGMA integrity_check") == [("ok",)]
