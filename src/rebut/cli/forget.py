"""`rebut forget`."""

from typing import Annotated

from rebut.cli.flags import DatabaseUrl, HiddenConfigFlags, stored_runs
from rebut.cli.parser import argument, flag
from rebut.cli.reading import can_ask, says_yes
from rebut.cli.runs import print_runs
from rebut.cli.session import drive
from rebut.config.schema import Config
from rebut.core.printed import counted, one_line
from rebut.service.forgetting import plan_forgetting
from rebut.system.errors import UsageError


def _confirm() -> None:
    if not can_ask():
        raise UsageError("Nothing was forgotten, as there is nobody to ask.", "Add --yes.")
    if not says_yes("Delete these for good, with the documents that no other run uses?"):
        raise UsageError("Nothing was forgotten.")


def forget(
    *runs: Annotated[str, argument("RUN…", "Each an id, a unique prefix of one, or last.")],
    before: Annotated[
        str | None, flag("Every run that began before this day, in UTC.", metavar="YYYY-MM-DD")
    ] = None,
    yes: Annotated[bool, flag("Do not ask first.", "--yes", "-y")] = False,
    database_url: DatabaseUrl = None,
    output_dir: Annotated[str | None, flag("Look for their reports in this folder.", metavar="PATH")] = None,
    flags: HiddenConfigFlags,
) -> int:
    # This machine's runs say where their reports are, so a broken config need not stand in the way.
    config = flags.load() if database_url else Config()
    folder = config.defaults.output_folder(output_dir)
    service = stored_runs(database_url)

    async def work() -> int:
        planned = await plan_forgetting(service.store, runs, before, folder, shared=bool(database_url))
        if planned.runs:
            print_runs(planned.runs)
            files = planned.files(planned.runs)
            listed = {"Report": files.reports, "Workspace": files.workspaces, "Their rows in": files.results}
            for kind, paths in listed.items():
                for path in paths:
                    print(f"{kind}: {one_line(str(path))}")
            if sequels := " ".join(await planned.sequels()):
                print(f"Later runs keep a copy of the documents. To forget them too: rebut forget {sequels}")
            if not yes:
                _confirm()
        await planned.carry_out()  # even with no run, to finish an erasure that was cut short
        print(f"Forgot {counted(len(planned.runs), 'run')}.")
        return 0

    return drive(service, work)
