"""Documents are read once and stored once, and so is their index."""

import asyncio
import random
import sqlite3
import zipfile
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace

import pytest

from rebut.config.schema import Config
from rebut.core.errors import DamagedRun
from rebut.core.places import Label
from rebut.core.record import Run
from rebut.core.source import Passage, Source
from rebut.corpus import cache, search
from rebut.corpus.index import Index, spaced
from rebut.corpus.parsing import Job
from rebut.corpus.queries import parse
from rebut.corpus.readers import Reading, Settings, read
from rebut.corpus.workers import Workers
from rebut.service import Service
from rebut.service.read_cache import ReadCache
from rebut.store.runs import Store
from tests.support.stores import LONG, PLAN, on_disk, ranked, save, select

QUICK = ("-s", "Renew the lease?", "-t", "1", "--no-summary")
WORDS = "net sales sale revenue revenues debt total cash margin lease the of 12% $4,200 売上高 café".split()  # noqa: SIM905


@pytest.fixture
def debate(sandbox, monkeypatch):
    """Runs one in this process. Gives its record, and the names of the files that had to be parsed."""
    parsed, submit = [], Workers.submit
    monkeypatch.setattr(Workers, "submit", lambda self, job: parsed.append(job.name) or submit(self, job))

    async def speak(prompt):
        return "A point."

    async def run(**options):
        parsed.clear()
        seats = {"subject": "Renew?", "agent_a": "f", "agent_b": "f", "turns": 1, "no_summary": True}
        async with Service(Config(), sandbox.folder, {"f": speak}) as service:
            record = await service.start(await service.prepare("debate", seats | options), lambda _: None)
            assert (await service.load(record.run.id)).journal.sources == record.journal.sources
        return record, sorted(parsed)

    return run


def text_of(record):
    return "".join(each.text for source in record.journal.sources.values() for each in source.passages)


async def test_a_second_run_parses_only_what_changed_and_has_the_same_notes(sandbox, debate):
    sandbox.write("room/a.md", "Use postgres://app:Tr0ub4dor3x@db/app for the depot.")
    sandbox.write("room/b.csv", "site,rent\nLeeds,4\n")
    first, parsed = await debate(context=["room"])
    assert parsed == ["a.md", "b.csv"] and "masked" in first.run.plan.skipped[0]
    second, parsed = await debate(context=["room"])
    assert (parsed, second.journal.sources) == ([], first.journal.sources)
    assert second.run.plan.skipped == first.run.plan.skipped
    assert on_disk(sandbox.home).count(b"for the depot") == 1
    sandbox.write("room/b.csv", "site,rent\nLeeds,5\n")
    sandbox.run("forget", first.run.id, "--yes")
    assert (await debate(context=["room"]))[1] == ["b.csv"]


async def test_other_settings_or_other_readers_read_anew(sandbox, debate, monkeypatch):
    sandbox.write("a.md", "Use postgres://app:Tr0ub4dor3x@db/app for the depot.")
    assert "Tr0ub4dor3x" in text_of((await debate(files=["a.md"], allow_secrets=True))[0])
    masked, parsed = await debate(files=["a.md"])
    assert parsed and "Tr0ub4dor3x" not in text_of(masked)
    assert (await debate(files=["a.md"], include_hidden=True))[1]
    assert not (await debate(files=["a.md"]))[1]
    monkeypatch.setattr(cache, "_readers_version", lambda: b"a later one")
    assert (await debate(files=["a.md"]))[1]


async def test_a_key_is_never_stored_and_its_removal_is_not_cached(sandbox, debate, monkeypatch):
    sandbox.write("a.md", "The gate opens to plum4tree9gate.")
    with monkeypatch.context() as keyed:
        keyed.setenv("MY_API_KEY", "plum4tree9gate")
        await debate(files=["a.md"])
    assert b"The gate opens" in on_disk(sandbox.home) and b"plum4tree9gate" not in on_disk(sandbox.home)
    assert "plum4tree9gate" in text_of((await debate(files=["a.md"]))[0])


async def test_an_archives_files_are_read_once_and_its_raw_bytes_never_stored(sandbox, debate):
    with zipfile.ZipFile(sandbox.folder / "room.zip", "w") as archive:
        archive.writestr("a.md", "Use postgres://app:Tr0ub4dor3x@db/app for the depot.")
    first, _ = await debate(files=["room.zip"])
    second, parsed = await debate(files=["room.zip"])
    assert (parsed, second.journal.sources) == (["room.zip"], first.journal.sources)
    assert b"Tr0ub4dor3x" not in on_disk(sandbox.home)


async def test_a_scan_is_recognised_once_and_then_needs_no_consent(sandbox, debate, monkeypatch):
    recognised = []

    def submit(self, job):
        recognised.extend([job.name] * job.settings.ocr)
        done = Future()
        done.set_result(Reading(read("a", b"Signed in May.")) if job.settings.ocr else Reading((), scans=40))
        return done

    monkeypatch.setattr(Workers, "submit", submit)
    monkeypatch.setattr("rebut.system.extras._installed", lambda _: True)
    sandbox.write("room/a.pdf", "a")
    await debate(context=["room"])
    sandbox.write("room/b.pdf", "b")  # 80 pages in all, and nobody to ask
    second, _ = await debate(context=["room"])
    assert (recognised, text_of(second)) == (["a.pdf", "b.pdf"], "Signed in May." * 2)


async def test_a_reading_comes_back_whole_unless_it_cannot_be_stored_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "plum4tree9gate")
    passages = (Passage(text="The rent is 4.", place=Label("")),)
    whole = Reading(passages, gaps=("a chart",), hidden=("the sheet 'Bridge'",), scans=2)
    readings = {
        "whole": whole,
        "key": replace(whole, hidden=("the sheet 'plum4tree9gate'",)),
        "surrogate": Reading((passages[0].but(text="\ud800"),)),
    }
    jobs = {name: Job(name, b"", Settings()) for name in readings}
    loop, first, later = asyncio.get_running_loop(), Store(tmp_path), Store(tmp_path)
    for name, reading in readings.items():
        ReadCache(first.documents, loop).put(jobs[name], reading)
    await first.save(
        Run(id="a", created="", plan=PLAN), Source(id="S1", name="", sha256="", passages=passages)
    )
    found = await asyncio.to_thread(ReadCache(later.documents, loop).get, list(jobs.values()))
    assert found == [whole, None, None]
    await first.close()
    await later.close()


def test_a_resumed_run_is_shown_the_same_passages_though_the_index_has_grown(sandbox):
    sandbox.write("long.md", LONG + "\n\nRenew it by May.")
    sandbox.write("other.md", LONG.replace("lease", "deed").replace("rent", "renew"))
    sandbox.agent("one", "rent unit 7", "A point.", context_tokens=6000)
    sandbox.configure("two", command=["sh", "-c", "cat >prompt; exit 1"], retries=0)
    sandbox.run("-s", "Renew the lease?", "-t", "2", "--no-summary", "--files", "long.md", code=1)
    run, before = sandbox.record()["id"], (sandbox.folder / "prompt").read_text()
    sandbox.run(*QUICK, "--files", "other.md")
    (sandbox.folder / "prompt").unlink()
    sandbox.run("resume", run, code=1)
    assert "(extracts)" in before and (sandbox.folder / "prompt").read_text() == before
    assert len(select(sandbox.home, "SELECT * FROM indexed")) == 2


def test_a_preview_or_a_check_stores_nothing(sandbox):
    sandbox.run(*QUICK)
    sandbox.write("a.md", "The zeppelin is late.")
    sandbox.write("rows.jsonl", '{"id": 1, "claim": "It is late.", "quote": "The zeppelin is late."}')
    sandbox.run(*QUICK, "--files", "a.md", "--show-prompt")
    sandbox.run("check", "rows.jsonl", "--files", "a.md")
    assert b"zeppelin" not in on_disk(sandbox.home)


def test_only_a_run_that_must_search_is_indexed_and_only_once(sandbox):
    sandbox.write("long.md", LONG)
    sandbox.write("short.md", "The zeppelin is late.")
    sandbox.run(*QUICK, "--files", "short.md")
    assert not select(sandbox.home, "SELECT * FROM indexed")
    sandbox.agent("one", context_tokens=6000)
    sandbox.run(*QUICK, "--files", "long.md")
    index = select(sandbox.home, "SELECT * FROM passages_data")
    assert len(select(sandbox.home, "SELECT * FROM indexed")) == 1
    sandbox.run(*QUICK, "--files", "long.md")
    assert select(sandbox.home, "SELECT * FROM passages_data") == index


def random_source(chance, name):
    def words(most):
        return " ".join(chance.choices(WORDS + [f"w{n}" for n in range(200)], k=chance.randrange(most)))

    passages = [Passage(text=words(180), context=words(9), place=Label("")) for _ in range(25)]
    return Source(id="S1", name=name, sha256="", passages=passages)


def ranked_by_fts5(sources, query):
    """What an index of these sources alone says, with its own BM25."""
    listed = [(each.text, each.context) for source in sources for each in source.passages]
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE VIRTUAL TABLE own USING fts5(text, context, tokenize = porter)")
        connection.executemany("INSERT INTO own VALUES (?, ?)", [tuple(map(spaced, row)) for row in listed])
        hits = connection.execute(
            "SELECT rowid - 1, bm25(own, 1, 0.6) AS score FROM own WHERE own MATCH ? ORDER BY score",
            [" OR ".join(f'"{term}"' for term in parse(query).terms)],
        ).fetchall()
    return [number for number, _ in sorted(hits, key=lambda hit: hit[1] * search._worth(listed[hit[0]][0]))]


@pytest.mark.parametrize("seed", range(4))
async def test_a_ranking_is_bm25_over_the_runs_own_documents_whatever_else_is_stored(tmp_path, seed):
    chance = random.Random(seed)
    own = [random_source(chance, name) for name in ("a.pdf", "b.md")]
    others = [random_source(chance, "other.md")]
    queries = [" ".join(chance.sample(WORDS, 4)) for _ in range(5)]
    store = await save(tmp_path, first=others, second=own)
    ranked(others, queries, store.backend.index)
    expected = [ranked_by_fts5(own, query) for query in queries]
    assert ranked(own, queries, store.backend.index) == expected == ranked(own, queries)
    await store.backend.remove(["first"], lambda: None)
    await store.backend.erase()
    assert len(select(tmp_path, "SELECT * FROM indexed")) == 2
    assert ranked(own, queries, store.backend.index) == expected
    await store.close()


async def test_an_index_that_cannot_be_written_changes_no_ranking(tmp_path):
    sources = [random_source(random.Random(0), "a.md")]
    await (await save(tmp_path, run=sources)).close()
    read_only = Index(sqlite3.connect(f"{(tmp_path / 'runs.db').as_uri()}?mode=ro", uri=True))
    assert ranked(sources, ["debt"], lambda _: read_only) == [ranked_by_fts5(sources, "debt")]


async def test_a_damaged_document_spoils_only_the_loading_of_its_run_and_can_be_forgotten(tmp_path):
    sources = [random_source(random.Random(0), "a.md")]
    store = await save(tmp_path, run=sources)
    ranked(sources, ["debt"], store.backend.index)
    select(tmp_path, "UPDATE documents SET body = '[{'")
    assert [run.status for run in (*await store.history(), await store.status("run"))] == ["complete"] * 2
    with pytest.raises(DamagedRun, match="documents"):
        await store.load("run")
    await store.backend.remove(["run"], lambda: None)
    await store.backend.erase()
    assert not select(tmp_path, "SELECT * FROM words")
    await store.close()
