"""The `init` command."""

from pathlib import Path
from typing import Annotated

from rebut.cli.flags import ConfigFlags, flag
from rebut.cli.session import drive
from rebut.config import palabre
from rebut.config.edit import add_missing
from rebut.config.load import FOLDER_CONFIG, load_config
from rebut.config.paths import user_config
from rebut.core.errors import UsageError
from rebut.reports.wording import one_line
from rebut.service import Service


def init(
    *,
    source: Annotated[
        Path | None, flag("A Palabre config to import. Default: the folder's, or your own.", "--from")
    ] = None,
    yes: Annotated[bool, flag("Ask nothing.", "--yes", "-y")] = False,
    flags: ConfigFlags | None = None,
) -> int:
    flags = flags or ConfigFlags()
    own = Path.home() / ".palabre" / palabre.FILE_NAME
    source = source or next((path for path in (Path(palabre.FILE_NAME), own) if path.exists()), None)
    if source is None:
        return _start_config(flags)
    # What came with a folder stays in the folder, where its commands need the user's trust.
    target = flags.config or (user_config() if source == own else Path.cwd() / FOLDER_CONFIG)
    tables, left = palabre.convert(source)
    left += [f"{key}: {target.name} already sets it." for key in add_missing(target, tables)]
    print(one_line(f"Imported {source} into {target}."))
    for line in left:
        print(one_line(f"Not carried: {line}"))
    try:
        flags.load()
    except UsageError as error:
        print(one_line(str(error)))
    return 0


def _start_config(flags: ConfigFlags) -> int:
    target = flags.config or user_config()
    service = Service(
        load_config(Path.cwd(), target if target.exists() else None, trust=flags.trust_config), Path.cwd()
    )

    async def work() -> int:
        defaults = service.roster.config.defaults
        a, b = await service.roster.fill(defaults.agent_a, defaults.agent_b)
        kept = add_missing(target, {"defaults": {"turns": defaults.turns}})
        print(one_line(f"{'Kept' if kept else 'Wrote'} {target}. As things stand, {a} and {b} would debate."))
        print('Change that with: rebut config --agent-a A --agent-b B\nStart with: rebut -s "Your subject"')
        return 0

    return drive(service, work)
