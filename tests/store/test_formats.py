"""What each released format left on a user's disk still opens. The fixtures are never edited."""

import json
import re
import shlex
import sqlite3
import tomllib
from contextlib import closing

import pytest

from rebut.cli.app import dispatch
from rebut.config.load import load_config
from rebut.scoring import track_record
from rebut.store.runs import Store
from tests.support.stores import FORMATS, ranked, restore, select

FINISHED = [
    pytest.param(version, run, id=f"{version}-{protocol}")
    for version, folder in FORMATS.items()
    for run, protocol in re.findall(
        r'"id": "(\w+)", "created.*?"protocol": "(\w+)".*"status": "complete"',
        (folder / "runs.sql").read_text(encoding="utf-8"),
    )
]


@pytest.fixture(params=FORMATS)
def version(request):
    return request.param


@pytest.fixture
def rows(version, sandbox, monkeypatch):
    """Restores the store, and gives each run's own JSON with its journal's, in which a source has its text."""
    monkeypatch.chdir(sandbox.folder)
    restore(version, sandbox.home)
    documents = dict(select(sandbox.home, "SELECT id, body FROM documents")) if version > 1 else {}
    journals = {}
    for run, kind, body in select(sandbox.home, "SELECT run, kind, body FROM journal ORDER BY number"):
        if "document" in (entry := json.loads(body)):
            entry["passages"] = json.loads(documents[entry.pop("document")])
        journals.setdefault(run, []).append((kind, entry))
    runs = select(sandbox.home, "SELECT id, body FROM runs ORDER BY number")
    return [(json.loads(body), journals[run]) for run, body in runs]


@pytest.fixture
def rebut(capsys):
    def run(*arguments, code=0):
        assert dispatch(list(arguments)) == code
        return capsys.readouterr().out

    return run


def within(old, new):
    """A later release may add keys, and must not drop or change one."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def with_locator(passage):
    return passage.model_dump() | {"locator": passage.locator, "page": passage.page}


def turns_in(entries):
    return [entry for kind, entry in entries if kind == "turn" and not entry["key"].startswith("audit:")]


def stand_in(sandbox, name, *steps):
    """The fixtures' agents are programs in the run's folder."""
    sandbox.agent(name, *steps)
    sandbox.write(name, f"#!/bin/sh\nexec {shlex.join(sandbox.config['agents'][name]['command'])}").chmod(
        0o755
    )


async def test_every_stored_field_is_read(rows, version, sandbox):
    store = Store(sandbox.home)
    for run, entries in rows:
        record = await store.load(run["id"])
        journal = record.journal
        read = {
            "attempt": [each.model_dump() for each in journal.attempts],
            "turn": [each.model_dump() for each in (journal.turns | journal.audit_calls).values()],
            "message": [each.model_dump() for each in journal.messages.values()],
            "source": [
                each.model_dump() | {"passages": list(map(with_locator, each.passages))}
                for each in journal.sources.values()
            ],
            "memo": [{"key": key, "value": value} for key, value in journal.memos.items()]
            + [{"key": f"audited:{key}", "value": each.model_dump()} for key, each in journal.audits.items()],
        }
        now = record.run.model_dump() | {"status": run["status"]}
        if version == 1:  # it kept all of these among its options
            plan = now["plan"]
            plan["options"] |= plan["setup"] | {"early_stop": not plan["options"].get("no_early_stop")}
        assert within(run, now)
        for kind, entry in entries:
            assert any(within(entry, each) for each in read[kind]), entry
    await store.close()


def test_every_run_is_listed_and_shown(rows, rebut):
    listed = {(run["protocol"], run["status"]) for run in json.loads(rebut("history", "--json"))}
    protocols = ("debate", "ask", "stress", "panel", "chat", "vote", "eval")
    assert listed >= {*((name, "complete") for name in protocols), ("debate", "interrupted")}
    history = rebut("history")
    for run, entries in rows:
        memo = rebut("show", run["id"], "--format", "memo")
        assert run["id"] in history and run["id"] in memo
        assert "\n## " in memo and "## Seats and cost" not in memo
        for form in ("md", "html"):
            assert run["plan"]["subject"] in rebut("show", run["id"], "--format", form)
        shown = json.loads(rebut("show", run["id"], "--format", "json"))
        said = {entry["key"]: entry["text"] for entry in turns_in(entries)}
        assert {turn["key"]: turn["text"] for turn in shown["turns"]} == said
        assert within(run["outcome"]["result"] if run["outcome"] else {}, shown["result"])


def test_the_interrupted_run_resumes(rows, rebut, sandbox):
    stand_in(sandbox, "two", "Resumed.")
    rebut("resume", "last")
    shown = json.loads(rebut("show", "last", "--json"))
    (first,) = turns_in(rows[-1][1])
    assert [turn["text"] for turn in shown["turns"]] == [first["text"], "Resumed.", "Resumed."]
    assert "The lease on the depot" in sandbox.calls()[0]["prompt"] and "Resumed." in sandbox.report()


@pytest.mark.parametrize(("version", "id"), FINISHED)
def test_a_run_that_lacks_its_last_turn_takes_only_that(rows, rebut, sandbox, id):
    run, entries = next(row for row in rows if row[0]["id"] == id)
    *earlier, last = turns_in(entries)
    with closing(sqlite3.connect(sandbox.home / "runs.db")) as connection, connection:
        unfinished = json.dumps(run | {"status": "running", "outcome": None})
        connection.execute("UPDATE runs SET body = ? WHERE id = ?", (unfinished, id))
        connection.execute(
            """DELETE FROM journal WHERE run = :run AND kind != 'attempt'
            AND :key IN (json_extract(body, '$.key'), json_extract(body, '$.value.key'))""",
            {"run": id, "key": last["key"]},
        )
    for name in {"one", last["agent"]}:  # the first is an auditor
        stand_in(sandbox, name, last["text"])
    rebut("resume", id, code=4 if run["plan"]["protocol"] in ("review", "recheck") else 0)
    shown = json.loads(rebut("show", id, "--json"))
    assert len(sandbox.calls()) == 1 and len(shown["turns"]) == len(earlier) + 1
    assert not (sandbox.scripts / "calls.jsonl.audit").exists()
    for item in run["outcome"]["result"].get("ledger", ()):
        del item["repeats"]  # a resume judges this by today's rule
    assert within(run["outcome"]["result"], shown["result"])


@pytest.mark.parametrize("version", [2])
def test_a_look_up_and_a_message_from_before_the_kill_reach_the_seats(rows, rebut, sandbox):
    stand_in(sandbox, "two", "Resumed.")
    rebut("resume", "last")
    answer, summary = (call["prompt"] for call in sandbox.calls())
    assert "Depot 77 shipped" in answer.partition("your look-ups>")[2] and "The bank has refused." in summary


@pytest.mark.parametrize("version", [2])
async def test_the_stored_index_ranks_as_a_new_one(rows, sandbox):
    store, queries = Store(sandbox.home), ["Depot 77", "leases renewed"]
    sources = list((await store.load(rows[-1][0]["id"])).journal.sources.values())
    indexed = select(sandbox.home, "SELECT * FROM indexed")
    assert all(best := ranked(sources, queries, store.backend.index)) and best == ranked(sources, queries)
    await store.close()
    assert indexed and select(sandbox.home, "SELECT * FROM indexed") == indexed


def test_the_config_and_the_track_record_keep_their_meaning(version, tmp_path):
    config, learned = FORMATS[version] / "config.toml", FORMATS[version] / "track-record.json"
    assert within(tomllib.loads(config.read_text()), load_config(tmp_path, config).model_dump())
    assert within(json.loads(learned.read_text()), track_record.load(learned).model_dump())
