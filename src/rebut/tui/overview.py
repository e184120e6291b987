"""The choices for the next run, as the rows of the home screen."""

from collections.abc import Sequence

from rebut.core.types import Seat
from rebut.reports.wording import one_line, seat_name
from rebut.tui.choices import Choices
from rebut.tui.commands import COMMANDS
from rebut.tui.text import short_path


def overview(choices: Choices, cast: Sequence[Seat]) -> dict[str, list[str]]:
    """Each row's items. A row that means nothing in this mode is left out."""
    mode, flags = choices.mode, choices.flags
    seats = [seat for seat in cast if seat.name != "summary" or mode == "panel"]
    agents = [seat.agent.name for seat in seats]
    if mode == "debate" and agents:
        agents = [" vs ".join(agents)]
    elif mode in ("stress", "panel"):
        agents = [f"{seat.name}: {seat.agent.name}" for seat in seats]
    rows = {"Agents": agents}
    if COMMANDS["/roles"].suits(mode):
        rows["Roles"] = [f"{seat_name(seat.name)}: {one_line(seat.role, 28)}" for seat in seats if seat.role]
    if COMMANDS["/summary"].suits(mode):
        rows["Summary"] = [seat.agent.name for seat in cast if seat.name == "summary"]
    rows |= {"Folder": [short_path(choices.folder)], "Files": choices.files}
    if COMMANDS["/fact"].suits(mode):
        rows["Facts"] = list(flags.pop("fact", ()))
    rows["Options"] = [f"{key.replace('_', '-')} {_shown(key, value)}" for key, value in flags.items()]
    return {label: [one_line(item) for item in items] or ["none"] for label, items in rows.items()}


def _shown(key: str, value: object) -> str:
    if key == "diff":
        return str(value or "HEAD")
    return "" if value is True else f"{value:g}" if isinstance(value, float) else str(value)
