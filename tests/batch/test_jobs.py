import csv
import io
import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebut.agentfiles.project import load_project
from rebut.batch.jobs import BatchJob, read_jobs
from rebut.batch.packed_job import PackedJob, pack
from rebut.batch.results import Ended, results_table
from rebut.config.schema import Config
from rebut.core.errors import StoreError
from rebut.protocols import job_protocols, protocol_named
from rebut.service import Service
from rebut.store.link import Link, parse_url
from rebut.system.errors import UsageError
from tests.support.environment import CLOSED_URL
from tests.support.jobs import debate


def read(*jobs, path=Path("jobs.jsonl")):
    return read_jobs("\n".join(map(json.dumps, jobs)), path, None)


def test_a_run_depends_on_the_file_the_id_and_the_content_but_not_on_spelling():
    (job,) = read(debate("a", agent_a="x"))
    assert read(debate("b"), {"--agent-a": "x", "role_a": None, **debate("a")})[1] == job
    others = [*read(debate("a", agent_a="y")), *read(debate("a", agent_a="x"), path=Path("more.jsonl"))]
    assert len({job.run, *(other.run for other in others)}) == 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": None}, "needs an 'id'"),
        ({"id": [1]}, "needs an 'id'"),
        ({"protocol": "chat"}, "chat cannot"),
        ({"protocol": "debat"}, "Did you mean 'debate'"),
        ({"protocol": None}, "'protocol' is missing"),
        ({"subject": " "}, "subject is empty"),
        ({"turns": 0}, "0 turns"),
        ({"trns": 2}, "Did you mean 'turns'"),
        ({"agent_a": "x", "agent-a": "y"}, "given twice"),
    ],
)
def test_a_bad_job_is_named_by_its_line(change, cause):
    with pytest.raises(UsageError, match=f"line 2: .*{cause}"):
        read(debate("a"), debate("b") | change)


def test_a_file_is_also_looked_for_beside_the_jobs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("here.md", "set/here.md", "set/there.md"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    (job,) = read(debate("a", files=["here.md", "there.md"]), path=Path("set/jobs.jsonl"))
    assert job.options["files"] == ["here.md", "set/there.md"]


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.text(max_size=5), st.lists, max_leaves=3)


@given(st.dictionaries(st.sampled_from(["id", "protocol", "subject", "files", "diff", "turns", "x"]), VALUES))
def test_any_row_is_a_job_or_a_usage_error(change):
    with suppress(UsageError):
        assert read(debate("a") | change)[0].protocol == "debate"


@given(st.text(' \t\r\n",;=+-@a1', max_size=8))
def test_no_cell_begins_a_formula(text):
    end = Ended(BatchJob(text, "abc", "debate", {"subject": text}), "failed", text, text, report=text)
    _, row = csv.reader(io.StringIO(results_table([end]).decode()))
    assert all(
        cell[1:].isdigit() for cell in row if cell.lstrip().startswith(tuple("=+-@")) and cell[0] == "-"
    )
    assert not any(cell.lstrip().startswith(tuple("=+@")) for cell in row)


@pytest.mark.parametrize("protocol", job_protocols())
def test_a_worker_takes_every_option_but_paths_and_permissions(protocol):
    refused = {
        "files",
        "context",
        "diff",
        "staged",
        "documents",
        "exclude",
        "include_hidden",
        "output_dir",
        "project",
        "track_record",
        "trust_config",
    }
    for name in protocol_named(protocol).Options.model_fields:
        job = PackedJob(protocol=protocol, options={name: "x"})
        if name in refused or name.startswith("allow_"):
            with pytest.raises(UsageError, match=f"do not take '{name}'"), job.unpacked():
                pass
        elif protocol != "panel":  # which needs its files too
            with job.unpacked() as options:
                assert options[name] == "x"


@pytest.mark.parametrize(
    "parts",
    [
        {"options": {"allow_shell": True}},
        {"options": {"files": ["secrets.txt"]}},
        {"options": {"trust_config": True}},
        {"files": {"agents/../../x/AGENT.md": ""}},
        {"files": {"/agents/x/AGENT.md": ""}},
    ],
)
def test_a_worker_refuses_paths_and_permissions(parts):
    with pytest.raises(UsageError), PackedJob(**{"protocol": "panel", "options": {}, **parts}).unpacked():
        pass


@pytest.mark.parametrize(
    "password", ["hunter2", "a@hunter2", "hunter2/x", "1/hunter2", "hunter2%zz", "a?hunter2"]
)
@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_no_error_shows_the_password(scheme, password):
    url = CLOSED_URL.replace("http://", f"{scheme}://me:{password}@") + "/runs"
    with pytest.raises((UsageError, StoreError)) as caught:
        parameters = parse_url(url)
        assert parameters["host"] == "127.0.0.1"
        Link(parameters).transact(lambda _: None)
    assert "hunter2" not in str(caught.value)


async def test_a_panel_travels_however_its_files_are_spelled(tmp_path):
    (tmp_path / "agents" / "solo").mkdir(parents=True)
    (tmp_path / "agents" / "solo" / "agent.md").write_text("---\npattern: oneshot\n---\nDecide.")
    async with Service(Config(), tmp_path) as service:
        packed = await pack("panel", {"subject": "Ship it?"}, service.roster, service.read)
    with PackedJob.model_validate_json(packed).unpacked() as options:
        assert list(load_project(Path(options["project"])).agents) == ["solo"]
