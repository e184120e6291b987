"""An evaluation's questions as the jobs of a batch."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rebut.batch.jobs import BatchJob, run_id
from rebut.config.roster import Roster
from rebut.core.option import declared
from rebut.protocols.eval import Options
from rebut.scoring.questions import Question
from rebut.service.documents import Read
from rebut.system.errors import UsageError

_SHAPES_ANSWERS = {"provider", "model", "command", "base_url", "temperature", "max_tokens"}


async def question_jobs(
    questions: Sequence[Question],
    options: Options,
    roster: Roster,
    output_dir: Path,
    *,
    queued: bool,
    read: Read,
) -> list[BatchJob]:
    """A run's id depends on what shapes its answers, not on the answer key or the place in the file.

    Users' finished runs are found by these ids, so what goes into them must never change.
    """
    judge = options.judge or options.agents[0]
    given = options.model_dump(exclude={"subject"}, exclude_defaults=True) | {
        "judge": judge,
        "rounds": options.rounds,
    }
    asked = {
        key: value
        for key, value in given.items()
        if key == "include_hidden" or not declared(Options)[key].permission
    }
    # Workers have agents of their own, of which nothing is known here.
    seats = [None if queued else roster.seat("a", name) for name in (*options.agents, judge)]
    models = [seat and seat.agent.model_dump(include=_SHAPES_ANSWERS) for seat in seats]
    wording = [
        text for text in (roster.config.defaults.language, *(seat and seat.role for seat in seats)) if text
    ]
    digests = await _digests(options, roster.folder, output_dir, read)
    times: Counter[str] = Counter()
    jobs = []
    for question in questions:
        times[question.text] += 1
        identity = run_id("eval", question.text, times[question.text], asked, models, *wording, *digests)
        jobs.append(BatchJob(str(question.id), identity, "eval", {**given, "subject": question.text}))
    return jobs


async def _digests(options: Options, folder: Path, output_dir: Path, read: Read) -> list[str]:
    """The documents' hashes. The subject is the name of the questions' file."""
    sources, _ = await read(options, folder, folder / output_dir)
    key = os.path.realpath(os.path.expanduser(options.subject))
    if any(os.path.realpath(os.path.expanduser(source.name)) == key for source in sources):
        raise UsageError(
            f"{options.subject} is among the documents, so the agents would read the answers.",
            "Keep it out of --files, --context and --diff.",
        )
    return [source.sha256 for source in sources]
