"""A batch's jobs, and the file that lists them."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from types import MappingProxyType
from typing import Any

from rebut.config.roster import Roster
from rebut.core.option import agents_named, declared, flag_name
from rebut.core.validation import parse
from rebut.corpus.readers.rows import Row, convert_all, json_rows
from rebut.protocols import job_protocols, protocol_named
from rebut.protocols.options import Reading
from rebut.system.errors import UsageError, suggest

_CONFIG_NAMES = {"ask_agents": "agents", "ask_summary_agent": "summary_agent"}
# What may be read is for the user to say, not for a file of jobs.
_COMMAND_ONLY = {name for name, option in declared(Reading).items() if option.permission}
_EXAMPLE = '{"id": "q1", "protocol": "debate", "subject": "Should we adopt the plan?"}'


@dataclass(frozen=True)
class BatchJob:
    id: str
    run: str  # the same whenever this job is given again, which is how a batch resumes
    protocol: str
    options: dict[str, Any]
    origin: str = ""  # what `run` was before the job's files went into it

    @property
    def key(self) -> str:
        """Identifies the job itself, whatever its files hold."""
        return self.origin or self.run


def run_id(*values: object) -> str:
    """A run's id that depends only on these JSON values."""
    return sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:12]


def read_jobs(
    text: str, path: Path, roster: Roster | None, common: Mapping[str, Any] = MappingProxyType({})
) -> list[BatchJob]:
    """Raises one UsageError for all bad lines. Without a `roster`, any agent's name passes.

    `common` options go to every job: its own documents follow them, and its other options win.
    """
    jobs = convert_all(json_rows(text), partial(_job, path.resolve(), roster, common), str(path))
    if not jobs:
        raise UsageError(f"{path} holds no jobs.", f"Write one a line, such as {_EXAMPLE}")
    return jobs


def _job(path: Path, roster: Roster | None, common: Mapping[str, Any], _: int, row: Row) -> BatchJob:
    given = _respelled(row)
    name, protocol = given.pop("id", ""), given.pop("protocol", None)
    if isinstance(name, bool) or not isinstance(name, str | int) or not str(name).strip():
        raise UsageError("It needs an 'id': a string or a whole number.", f"Write it like {_EXAMPLE}")
    if protocol == "chat":
        raise UsageError("A chat cannot be a job.", 'For one answer, use "ask" with one agent.')
    if protocol not in job_protocols():
        cause = "'protocol' is missing." if protocol is None else f"Unknown protocol {protocol!r:.60}."
        raise UsageError(cause, suggest(str(protocol or ""), job_protocols()))
    if key := min(given.keys() & _COMMAND_ONLY, default=None):
        raise UsageError(
            f"A job cannot set '{key}'.", f"Leave it out, and give {flag_name(key)} to the command."
        )
    options = parse(protocol_named(protocol).Options, given)
    if roster:
        for agent in agents_named(options):
            roster.seat(agent, agent)
    shared = {key: value for key, value in common.items() if key not in _COMMAND_ONLY}
    run = run_id(str(path), str(name), protocol, given, *filter(None, [shared]))
    for key, option in declared(type(options)).items():
        if key in given and option.many:
            given[key] = [_located(each, path) if option.is_path else each for each in getattr(options, key)]
        elif key in given and option.is_path and not option.permission:
            given[key] = _located(given[key], path)
    for key, value in common.items():
        given[key] = [*value, *given.get(key, ())] if isinstance(value, list) else given.get(key, value)
    return BatchJob(str(name), run, protocol, given)


def _respelled(row: Row) -> Row:
    """A key may also be spelled as its flag, or as its default in the config."""
    options: Row = {}
    for written, value in row.items():
        key = written.removeprefix("--").replace("-", "_")
        key = _CONFIG_NAMES.get(key, key)
        if key in options:
            raise UsageError(f"'{key}' is given twice, under two spellings.", "Keep one.")
        if value is not None:
            options[key] = value
    return options


def _located(name: str, jobs_file: Path) -> str:
    """A path is tried from the current folder, then from that of the jobs file."""
    beside = jobs_file.parent / name
    if os.path.lexists(os.path.expanduser(name)) or not os.path.lexists(beside):
        return name
    return str(beside.relative_to(Path.cwd()) if beside.is_relative_to(Path.cwd()) else beside)
