"""From the options that the user gave to a plan with its seats. No document is read yet."""

from collections.abc import Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from rebut.config.roster import Roster
from rebut.core.secrets import Redactor
from rebut.core.types import AUDITOR, Plan, Seat
from rebut.core.validation import parse
from rebut.protocols import protocol_named
from rebut.protocols.base import Casting
from rebut.protocols.options import Shared
from rebut.reports.files import check_writable
from rebut.service.earlier_run import (
    with_fallbacks,
)

if TYPE_CHECKING:
    from rebut.protocols.sequels import Sequel


def auditor_seat(roster: Roster, agent: str, timeout: float | None = None) -> Seat:
    """It takes no role from the agent's config."""
    return roster.seat(AUDITOR, agent).but(role="").with_timeout(timeout)


def read_options(name: str, given: Mapping[str, Any], roster: Roster) -> Shared:
    return parse(protocol_named(name).Options, given).with_defaults(roster.config.defaults)


async def cast_plan(
    name: str, options: Shared, roster: Roster, *, dry: bool, sequel: "Sequel | None" = None
) -> tuple[Plan, Casting, Redactor]:
    casting = await protocol_named(name).cast(options, roster)
    if sequel:
        casting.seats = [with_fallbacks(seat, sequel.parent, roster) for seat in casting.seats]
    audited = not options.no_audit and bool(options.auditor or options.audited_by_default)
    auditor = auditor_seat(roster, options.auditor, options.timeout) if audited and options.auditor else None
    seats = [*casting.seats, *filter(None, [auditor])]
    redact = Redactor(seats, casting.key_variables)
    output_dir = roster.folder / roster.config.defaults.output_folder(options.output_dir)
    if not dry:
        check_writable(output_dir)
    plan = Plan(
        protocol=name,
        subject=redact.given(options.subject, "the subject"),
        seats={
            seat.name: seat.with_timeout(options.timeout).but(role=redact.given(seat.role, "a role"))
            for seat in casting.seats
        },
        # A redactor of its own, as the notices of `redact` would call the options a tool's result.
        options=Redactor(seats, casting.key_variables).json(options.stored()),
        setup=casting.setup,
        key_variables=tuple(casting.key_variables),
        language=redact(options.language or "") or None,
        date=(casting.date or date.today()).isoformat(),
        folder=str(roster.folder),
        output_dir=str(output_dir),
        max_cost=options.max_cost,
        lookups=options.lookups,
        cites=not options.reviews_change,
        audited=audited,
        auditor=auditor,
    )
    return plan, casting, redact
