"""The `add` and `lint` commands, for a panel's project."""

import json as json_text
import shlex
from collections import Counter
from pathlib import Path
from typing import Annotated

from rebut.agentfiles import scaffold
from rebut.agentfiles.lint import lint as find_problems
from rebut.agentfiles.project import load_project
from rebut.cli.flags import HiddenConfigFlags
from rebut.cli.parser import argument, flag
from rebut.config.load import FOLDER_CONFIG, load_config
from rebut.config.roster import Roster
from rebut.core.printed import counted, one_line
from rebut.core.runtime import Runtime
from rebut.speakers import make_speaker
from rebut.system.errors import UsageError

ProjectFolder = Annotated[Path | None, flag("The project's folder. Default: this one.", metavar="DIR")]


def add(
    pattern: Annotated[scaffold.Pattern | None, argument("PATTERN", "What to write.")] = None,
    name: Annotated[str | None, argument("NAME", "Lowercase letters, digits and hyphens.")] = None,
    /,
    *,
    project: ProjectFolder = None,
) -> int:
    if pattern is None or name is None:
        raise UsageError("A pattern and a name are needed.", "Run: rebut add debate|react|oneshot NAME")
    for path in scaffold.add(project or Path(), pattern, name):
        print(f"Wrote {one_line(str(path))}")
    where = f" --project {shlex.quote(str(project))}" if project else ""
    print(one_line(f'Run it: rebut panel "Your question" --agent {name}{where}'))
    return 0


def lint(
    *,
    project: ProjectFolder = None,
    json: Annotated[bool, flag("Print one JSON problem a line, and nothing else.")] = False,
    flags: HiddenConfigFlags,
) -> int:
    here = Path.cwd()
    loaded = load_project(project or here)
    # A file that is named needs no trust, and none is needed: lint reads names, and reaches no agent.
    local = here / FOLDER_CONFIG
    config = load_config(here, flags.config or (local if local.exists() else None))
    problems = find_problems(loaded, Roster(config, here, Runtime(make_speaker)))
    for problem in problems:
        print(json_text.dumps(problem._asdict()) if json else one_line(str(problem)))
    tally = Counter(problem.severity for problem in problems)
    if not json:
        counts = {"agent": len(loaded.agents), "error": tally["error"], "warning": tally["warning"]}
        print(", ".join(counted(count, noun) for noun, count in counts.items()))
    return 1 if tally["error"] else 0
