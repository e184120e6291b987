"""The choices for the next run, as the rows of the home screen."""

from collections.abc import Sequence
from typing import Any

from rebut.core.option import Declaration, declared, flag_name
from rebut.core.printed import one_line
from rebut.core.types import Seat
from rebut.protocols import protocol_named
from rebut.reports.wording import seat_name
from rebut.tui.choices import Choices
from rebut.tui.options import options_set_by
from rebut.tui.text import short_path


def overview(choices: Choices, cast: Sequence[Seat]) -> dict[str, list[str]]:
    """Each row's items. A row that means nothing in this mode is left out."""
    mode, chosen = choices.mode, choices.by_name
    options = declared(protocol_named(mode).Options)
    has_roles, has_summary = options_set_by("/roles", mode), options_set_by("/summary", mode)
    seats = [seat for seat in cast if not (has_summary and seat.name == "summary")]
    agents = [seat.agent.name for seat in seats]
    if agents and len(options_set_by("/agents", mode)) == 2:  # one for each side
        agents = [" vs ".join(agents)]
    elif not has_roles:  # then a seat's name says what it does
        agents = [f"{seat.name}: {seat.agent.name}" for seat in seats]
    rows = {"Agents": agents}
    if has_roles:
        rows["Roles"] = [f"{seat_name(seat.name)}: {one_line(seat.role, 28)}" for seat in seats if seat.role]
    if has_summary:
        rows["Summary"] = [seat.agent.name for seat in cast if seat.name == "summary"]
    rows |= {"Folder": [short_path(choices.folder)], "Files": choices.files}
    rows |= {f"{key.capitalize()}s": list(chosen.pop(key, ())) for key in options if options[key].repeated}
    rows["Options"] = [f"{flag_name(key, '')} {_shown(options[key], value)}" for key, value in chosen.items()]
    return {label: [one_line(item) for item in items] or ["none"] for label, items in rows.items()}


def _shown(option: Declaration, value: Any) -> str:
    if option.bare or option.many:
        return " ".join(value) if option.many else value or option.bare
    return "" if value is True else f"{value:g}" if isinstance(value, float) else str(value)
