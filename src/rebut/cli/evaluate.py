"""The `eval` command: which way of deciding is right most often on the user's own questions."""

import json
import shlex
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from rebut.batch.evaluation import question_jobs
from rebut.cli.flags import Given, flags_of
from rebut.cli.inputs import read_input
from rebut.cli.many_runs import BatchFlags, open_batch_service, rehearse, run_jobs
from rebut.cli.parser import argument, flag
from rebut.cli.session import drive
from rebut.cli.signals import INTERRUPTED
from rebut.core.printed import one_line
from rebut.core.validation import parse
from rebut.protocols.eval import Options, trial_of
from rebut.protocols.options import Shared
from rebut.reports.evaluation import save_evaluation
from rebut.reports.evaluation_wording import as_text
from rebut.reports.files import check_writable
from rebut.scoring.conventions import Mark
from rebut.scoring.evaluation import Evaluation, check_split, evaluate, recorded_trial
from rebut.scoring.questions import Hints, Question, read_questions, read_recorded
from rebut.scoring.votes import labels
from rebut.system.errors import RebutError, UsageError

_USAGE = "Run: rebut eval QUESTIONS.jsonl --agents A B C, or: rebut eval --recorded VOTES.jsonl"
_MOST_LESSONS = 500


def run(
    file: Annotated[
        str | None,
        argument("QUESTIONS", "JSONL or CSV, with a question and an answer each; - is stdin.", file=True),
    ] = None,
    /,
    *,
    given: Annotated[Given, flags_of(Options, without=Shared.model_fields)],
    recorded: Annotated[
        str | None, flag("Score answers recorded elsewhere, and call no model.", metavar="VOTES", file=True)
    ] = None,
    learn: Annotated[
        int | None, flag("Learn a track record on the first N questions, and score the rest.", metavar="N")
    ] = None,
    limit: Annotated[int | None, flag("Use only the first N questions.", metavar="N", least=1)] = None,
    ignore: Annotated[
        list[str] | None, flag("Columns or keys to leave out.", metavar="KEY", values="+")
    ] = None,
    answers_from: Annotated[
        Literal["0", "1"] | None, flag("The number that stands for the first choice.")
    ] = None,
    decimal: Annotated[Mark | None, flag("The decimal mark in the file's answers.")] = None,
    flags: BatchFlags,
) -> int:
    agents = given.get("agents")
    if (file is None) == (recorded is None):
        raise UsageError("Give one file: questions, ahead of the flags, or --recorded answers.", _USAGE)
    folder = flags.load().defaults.output_folder(flags.output_dir)
    check_writable(folder.absolute())
    hints = Hints(ignore or (), int(answers_from) if answers_from else None, decimal, _tell_unused)
    if recorded is not None:
        if given.get("judge") or "rounds" in given:
            raise UsageError("--judge and --rounds need a debate, and recorded answers hold none.", _USAGE)
        if flags.for_every_job() or flags.show_prompt:
            raise UsageError("Recorded answers take no documents, language or prompt.", _USAGE)
        name, text = read_input(recorded, "recorded answers")
        known, answered = read_recorded(text, name, agents or (), hints)
        trials = [recorded_trial(question, known) for question in answered[:limit]]
        lessons = min(_MOST_LESSONS, len(trials) // 2) if learn is None else learn
        check_split(lessons, len(trials))
        _report(evaluate(known, trials[:lessons], trials[lessons:]), name, folder, flags)
        return 0
    if not agents:
        raise UsageError("There are no agents to evaluate.", _USAGE)
    name, text = read_input(file or "", "questions")
    questions = read_questions(text, name, hints)[:limit]
    check_split(learn or 0, len(questions))
    options = parse(Options, {"subject": name, **given, **flags.for_every_job()})
    return _ask(questions, learn or 0, options, folder, flags)


def _tell_unused(keys: str) -> None:
    print(f"rebut: taken for metadata, and not used: {one_line(keys)}", file=sys.stderr)


def _ask(questions: Sequence[Question], learn: int, options: Options, folder: Path, flags: BatchFlags) -> int:
    service = open_batch_service(flags)

    async def work() -> int:
        jobs = await question_jobs(
            questions,
            options,
            service.roster,
            folder,
            queued=bool(flags.database_url),
            read=service.read_recent,
        )
        if flags.show_prompt:
            return await rehearse(service, jobs, flags)
        ends = await run_jobs(service, jobs, flags)
        trials = {
            place: trial_of(question, await service.store.load(ended.job.run))
            for place, (question, ended) in enumerate(zip(questions, ends, strict=True))
            if ended.status == "complete"
        }
        learned = {question.text for question in questions[:learn]}
        scored = [trial for place, trial in trials.items() if questions[place].text not in learned]
        if not scored:
            cause = next(
                (ended.error for ended in ends if ended.error), "Each repeats one that was learned from."
            )
            raise RebutError("No question can be scored.", cause)
        lessons = [trial for place, trial in trials.items() if place < learn]
        evaluation = evaluate(labels(options.agents), lessons, scored, unfinished=len(jobs) - len(trials))
        if evaluation.track_record and not flags.database_url:
            models = {name: service.roster.agent(name).model for name in options.agents}
            evaluation = replace(evaluation, track_record=evaluation.track_record.but(models=models))
        _report(evaluation, options.subject, folder, flags)
        return 3 if evaluation.unfinished else 0

    code = drive(service, work)
    if code == INTERRUPTED:
        with suppress(OSError):  # the terminal may be gone
            print("Stopped. The same command goes on; with --limit N it scores the first N.", file=sys.stderr)
    return code


def _report(evaluation: Evaluation, name: str, folder: Path, flags: BatchFlags) -> None:
    page, record = save_evaluation(evaluation, name, folder)
    print(json.dumps(evaluation.to_json()) if flags.json else as_text(evaluation, name) + "\n")
    notes = sys.stderr if flags.json else sys.stdout
    print(f"Plot: {one_line(str(page))}", file=notes)
    if record:
        print(
            f'Vote with its weights: rebut vote "…" --track-record {one_line(shlex.quote(str(record)))}',
            file=notes,
        )
