"""The `init` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rebut.cli.flags import ConfigFlags
from rebut.cli.parser import flag
from rebut.cli.reading import can_ask, says_yes
from rebut.cli.session import drive
from rebut.config import palabre
from rebut.config.edit import add_missing
from rebut.config.load import FOLDER_CONFIG, load_config
from rebut.config.paths import user_config
from rebut.core.printed import counted, one_line, printable
from rebut.service import Service
from rebut.system.errors import UsageError

if TYPE_CHECKING:
    from rebut.hosts import Change


def init(
    *,
    source: Annotated[
        Path | None, flag("A Palabre config to import. Default: the folder's, or your own.", "--from")
    ] = None,
    host: Annotated[
        str | None, flag("Let claude, codex, opencode, gemini or antigravity call rebut here.")
    ] = None,
    name: Annotated[str | None, flag("With --host: the slash command's name. Default: rebut.")] = None,
    dry_run: Annotated[bool, flag("With --host: show each change in full, and write nothing.")] = False,
    yes: Annotated[bool, flag("With --host: write without asking.", "--yes", "-y")] = False,
    flags: ConfigFlags,
) -> int:
    if host is not None:
        if source:
            raise UsageError("--from and --host do different jobs.", "Run rebut init once for each.")
        return _set_up_host(host, "rebut" if name is None else name, flags, dry_run=dry_run, yes=yes)
    if name is not None or dry_run:
        raise UsageError(
            "--name and --dry-run need --host.", "For example: rebut init --host claude --dry-run"
        )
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


def _set_up_host(host: str, name: str, flags: ConfigFlags, *, dry_run: bool, yes: bool) -> int:
    from rebut.hosts import Launch, apply, plan

    # A config that does not load would stop the server later, where the host hides the reason.
    planned = plan(Path.cwd(), host, name, Launch.of(flags.load(), flags.config))
    for change in planned.changes:
        _show(change, in_full=dry_run)
    for note in planned.notes:
        print(note)
    count = sum(change.writes for change in planned.changes)
    if dry_run or not count:
        print("Nothing was written." if count else "Nothing to write.")
        return 0
    if not yes and can_ask() and not says_yes("Go ahead?"):
        raise UsageError("Nothing was written.")
    apply(planned.changes)
    print(f"Wrote {counted(count, 'file')}. Start {host} here, and type: {planned.command} YOUR THESIS")
    return 0


def _show(change: "Change", *, in_full: bool) -> None:
    verb = "create" if change.before is None else "update" if change.writes else "keep"
    print(f"{verb:6} {change.path.relative_to(Path.cwd())}: {change.purpose}. {change.kept}".rstrip())
    if change.writes:
        for line in (change.detail or (change.after if in_full else "")).splitlines():
            print(printable(f"         {line}".rstrip()))
