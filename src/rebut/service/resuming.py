"""The plan on which a stored run goes on: what it still needs, with the changes that are asked for now."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rebut.config.roster import Roster
from rebut.core.record import Record
from rebut.core.types import AUDITOR, Plan, Seat
from rebut.core.validation import parse
from rebut.protocols.options import Shared
from rebut.reports.files import check_writable
from rebut.service.casting import auditor_seat, cast_plan, read_options
from rebut.service.planning import Prepared, play_of, previewed
from rebut.service.room import bare_tokens
from rebut.service.seating import check_seats
from rebut.system.errors import UsageError, suggest
from rebut.turns.rehearsal import Rehearsal, rehearse


async def recast_run(
    record: Record, name: str, given: Mapping[str, Any], roster: Roster, *, dry: bool = False
) -> Prepared:
    """A stored run's documents and turns, with seats and options that come from `roster` and the job alone.

    So a batch sees a mended config, and a worker takes no command or address from a store that others write.
    """
    plan, _, _ = await cast_plan(name, read_options(name, given, roster), roster, dry=dry)
    kept = {
        key: getattr(record.run.plan, key)
        for key in ("date", "document_tokens", "lookup_tokens", "cited", "terse", "skipped", "unseen")
    }
    kept["audited"] = plan.audited and record.run.plan.audited
    recast = Record(record.run.but(plan=plan.but(**kept)), record.journal)
    return await replan_run(recast, roster, {}, None, None, dry=dry)


async def replan_run(
    record: Record,
    roster: Roster,
    replace: Mapping[str, str],
    max_cost: float | None,
    timeout: float | None,
    *,
    dry: bool = False,
) -> Prepared:
    """The stored plan, with only the changes that the user asks for now."""
    plan, journal = record.run.plan, record.journal
    parse(Shared, {"subject": plan.subject, "max_cost": max_cost, "timeout": timeout})
    if replace and (plan.protocol == "eval" or "track_record" in plan.setup):
        raise UsageError(
            "--replace cannot be used here: this run's answers are credited to, or weighed by, its agents.",
            "Mend the agent and resume, or start a new run.",
        )
    rehearsal = await rehearse(play_of(plan), plan, journal) if record.resumable else Rehearsal(plan, journal)
    audits = rehearsal.audits if plan.audited else []
    needed = {call.seat for call in rehearsal.calls}
    auditor, replace = _replaced_auditor(plan, replace, roster)
    plan = plan.but(auditor=auditor and auditor.with_timeout(timeout))
    needed.update(call.seat for call in audits if not auditor)
    seats = {
        name: seat.with_timeout(timeout)
        for name, seat in _replaced(plan.seats, replace, roster).items()
        if name in needed
    }
    plan = plan.but(seats=plan.seats | seats, max_cost=plan.max_cost if max_cost is None else max_cost)
    plan = plan.but(output_dir=_output_dir(plan, roster.folder))
    seating = await check_seats(
        seats.values(), roster.runtime, plan.max_cost, plan.auditor if audits else None, dry=dry
    )
    notices = [f"{key} stays lost, because later turns ran without it." for key in journal.lost]
    if not rehearsal.calls:
        notices.append("This run has no turn left to take.")
    plan, corpus = seating.with_small_agents(plan), rehearsal.corpus
    return previewed(plan, corpus, seating, rehearsal, notices, bare_tokens(plan, corpus, rehearsal))


def _output_dir(plan: Plan, here: Path) -> str:
    """A folder that was moved or deleted is not made again just to hold the report."""
    if Path(plan.folder).exists():
        return plan.output_dir
    output_dir = Path(os.path.normpath(plan.output_dir))
    if output_dir.is_relative_to(plan.folder):
        output_dir = here / output_dir.relative_to(plan.folder)
    elif not output_dir.parent.exists():  # it has moved again since the last resume
        output_dir = here / output_dir.name
    check_writable(output_dir)
    return str(output_dir)


def _replaced_auditor(
    plan: Plan, replace: Mapping[str, str], roster: Roster
) -> tuple[Seat | None, dict[str, str]]:
    """The named auditor, and the replacements that are left for the other seats."""
    own = {AUDITOR} - plan.seats.keys() if plan.audited else set()
    own |= {plan.auditor.agent.name} if plan.auditor else set()
    others = {*plan.seats, *(seat.agent.name for seat in plan.seats.values())}
    new = next((new for old, new in replace.items() if old in own), None)
    left = {old: new for old, new in replace.items() if old not in own - others}
    return auditor_seat(roster, new) if new else plan.auditor, left


def _replaced(seats: dict[str, Seat], replace: Mapping[str, str], roster: Roster) -> dict[str, Seat]:
    """An old name is an agent, in all of its seats, or else one seat."""
    changed = dict(seats)
    for old, new in replace.items():
        held = [seat for seat in seats.values() if seat.agent.name == old]
        if not held and old not in seats:
            known = dict.fromkeys([*(seat.agent.name for seat in seats.values()), *seats])
            raise UsageError(f"This run has no agent or seat '{old}' to replace.", suggest(old, known))
        for seat in held or [seats[old]]:
            changed[seat.name] = roster.seat(seat.name, new).but(role=seat.role)
    return changed
