"""The commands for stored runs: `history`, `show`, `say` and `resume`."""

import json as json_text
from typing import Annotated

from rebut.cli import session
from rebut.cli.flags import DatabaseUrl, HiddenConfigFlags, SessionFlags, stored_runs
from rebut.cli.inputs import text_or_stdin
from rebut.cli.parser import argument, flag
from rebut.core.printed import one_line
from rebut.core.record import Run
from rebut.protocols import REGISTRY
from rebut.reports.formats import OF_ANY_RUN
from rebut.reports.wording import after_parent
from rebut.service import saying
from rebut.system.errors import UsageError

Reference = Annotated[str, argument("RUN", "A run's id, a unique prefix of it, or last.")]
Format = Annotated[
    str,
    flag(
        "The report in Markdown, only its memo, a web page, the full record, or a format of the run's command.",
        choices=(*OF_ANY_RUN, *dict.fromkeys(each for entry in REGISTRY.values() for each in entry.formats)),
    ),
]


def history(
    *,
    json: Annotated[bool, flag("Print a JSON list.")] = False,
    limit: Annotated[int | None, flag("Show only this many.", "--limit", "-n", least=1)] = None,
    database_url: DatabaseUrl = None,
    flags: HiddenConfigFlags,
) -> int:
    service = stored_runs(database_url)

    async def work() -> int:
        runs = await service.store.history(limit)
        if json:
            print(json_text.dumps([run.listing() for run in runs]))
        elif not runs:
            print('No runs yet. Start one with: rebut -s "Your subject"')
        else:
            print_runs(runs)
        return 0

    return session.drive(service, work)


def print_runs(runs: list[Run]) -> None:
    print(f"{'RUN':12}  {'STARTED (UTC)':16}  {'PROTOCOL':8}  {'STATUS':11}  SUBJECT")
    for run in runs:
        started = run.created[:16].replace("T", " ")
        subject = one_line(after_parent(run.plan) + run.plan.title, 60)
        print(f"{run.id:12}  {started}  {run.plan.protocol:8}  {run.status:11}  {subject}")


def show(
    run: Reference = "last",
    /,
    *,
    format: Format = "md",
    json: Annotated[bool, flag("The same as --format json.")] = False,
    database_url: DatabaseUrl = None,
    flags: HiddenConfigFlags,
) -> int:
    service = stored_runs(database_url)

    async def work() -> int:
        try:
            record = await service.load(run)
        except UsageError as error:
            if not database_url:
                raise
            raise UsageError(
                f"In the shared database: {error}.", 'For this machine\'s runs, add --database-url ""'
            ) from None
        session.print_document(record, "json" if json else format)
        return 0

    return session.drive(service, work)


def say(
    run: Reference,
    text: Annotated[str, argument("TEXT", f"Up to {saying.LONGEST_MESSAGE:,} characters (- is stdin).")],
    /,
    *,
    database_url: DatabaseUrl = None,
    flags: HiddenConfigFlags,
) -> int:
    text = text_or_stdin(text, "message", {})
    service = stored_runs(database_url)

    async def work() -> int:
        print(await saying.say(service.store, run, text))
        return 0

    return session.drive(service, work)


def resume(
    run: Reference = "last",
    /,
    *,
    replace: Annotated[
        list[str] | None, flag("Seat agent NEW in place of agent or seat OLD.", metavar="OLD=NEW")
    ] = None,
    flags: SessionFlags,
) -> int:
    changes = {}
    for change in replace or ():
        old, _, new = change.partition("=")
        if not (old and new):
            raise UsageError(
                f"--replace cannot be '{change}'.", "Write it as OLD=NEW, such as summary=local."
            )
        changes[old] = new
    # The stored plan is enough, unless a new agent must be looked up or the user names a config.
    service = flags.service() if changes or flags.config or flags.trust_config else stored_runs(None)
    return session.resume(service, run, changes, flags)
