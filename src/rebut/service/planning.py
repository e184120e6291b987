"""From what the user asked for to a plan that can be stored, shown and run."""

import dataclasses
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rebut.config.roster import Roster
from rebut.core.events import Preview
from rebut.core.journal import Entry, Replay
from rebut.core.prompt import Material, Prompt
from rebut.core.record import Record
from rebut.core.secrets import REDACTED, Redactor
from rebut.core.source import Source
from rebut.core.tokens import estimate_tokens
from rebut.core.types import AUDITOR, Plan, Seat
from rebut.core.validation import parse
from rebut.core.verdict import Verdict
from rebut.corpus.corpus import Corpus
from rebut.corpus.selection import Selection
from rebut.corpus.skipped import as_notice, for_seats, noteworthy, summed_up
from rebut.protocols import protocol_named
from rebut.protocols.base import Casting
from rebut.protocols.options import Shared
from rebut.reports.files import check_writable
from rebut.service.documents import Read, read_documents
from rebut.service.earlier_run import (
    as_sequel,
    lent_sources,
    numbered_after,
    opening_entries,
    recap,
    sequel_notices,
    with_fallbacks,
)
from rebut.service.seating import Seating, check_seats, document_room, preview
from rebut.system.errors import UsageError
from rebut.turns.lookups import lookup_room
from rebut.turns.rehearsal import Call, Rehearsal, rehearse, with_lookups
from rebut.turns.roles import near_misses
from rebut.turns.table import Table

if TYPE_CHECKING:
    from rebut.protocols.sequels import Sequel


@dataclass(frozen=True)
class Prepared:
    plan: Plan
    sources: tuple[Source, ...]
    seating: Seating
    preview: Preview
    rehearsal: Rehearsal
    entries: tuple[Entry, ...] = ()  # what a new run's journal opens with, beside the sources

    @property
    def opening(self) -> Prompt:
        """If the seats have yet to search, its passages are those that the subject finds."""
        plan = self.plan
        own = self.rehearsal.views[:1]
        shown = own[0] if own else _corpus(self.sources).select(plan.document_tokens, [plan.subject])
        return self.rehearsal.opening(plan, shown)


def play_of(plan: Plan) -> Callable[[Table], Awaitable[Verdict]]:
    """The protocol's `run`, with the plan's options."""
    protocol = protocol_named(plan.protocol)
    options = protocol.Options.model_validate({"subject": plan.subject, **plan.options})

    async def play(table: Table) -> Verdict:
        verdict = await protocol.run(table, options)
        table.hold(verdict)
        await table.close()
        return verdict

    return play


def read_options(name: str, given: Mapping[str, Any], roster: Roster) -> Shared:
    return parse(protocol_named(name).Options, given).with_defaults(roster.config.defaults)


async def cast_plan(
    name: str, options: Shared, roster: Roster, *, dry: bool, sequel: "Sequel | None" = None
) -> tuple[Plan, Casting, Redactor]:
    casting = await protocol_named(name).cast(options, roster)
    if sequel:
        casting.seats = [with_fallbacks(seat, sequel.parent, roster) for seat in casting.seats]
    audited = not options.no_audit and bool(options.auditor or options.audited_by_default)
    named = [roster.seat(AUDITOR, options.auditor).but(role="")] if audited and options.auditor else []
    redact = Redactor([*casting.seats, *named], casting.key_variables)
    output_dir = roster.folder / roster.config.defaults.output_folder(options.output_dir)
    if not dry:
        check_writable(output_dir)
    plan = Plan(
        protocol=name,
        subject=redact.given(options.subject, "the subject"),
        seats={
            seat.name: with_timeout(seat, options.timeout).but(role=redact.given(seat.role, "a role"))
            for seat in casting.seats
        },
        options=Redactor(casting.seats, casting.key_variables).json(options.stored()),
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
        auditor=with_timeout(named[0], options.timeout) if named else None,
    )
    return plan, casting, redact


async def plan_run(
    name: str,
    given: Mapping[str, Any],
    roster: Roster,
    *,
    dry: bool = False,
    earlier: Record | None = None,
    sequel: "Sequel | None" = None,
    read: Read = read_documents,
) -> Prepared:
    """An `earlier` run lends its sources, under the same ids, and its transcript. So does a `sequel`'s parent."""
    options = read_options(name, given, roster)
    plan, casting, redact = await cast_plan(name, options, roster, dry=dry, sequel=sequel)
    seating = await check_seats(plan.seats.values(), roster.runtime, plan.max_cost, plan.auditor, dry=dry)
    documents, unread = await read(options, roster.folder, Path(plan.output_dir))
    skipped = [redact(line) for line in unread]
    lender = sequel.parent if sequel else earlier
    lent = list(lent_sources(lender, sequel)) if lender else []
    found = (*documents, *casting.sources, *(sequel.sources if sequel else ()))
    added = numbered_after(lent, list(map(redact.source, found)))
    sources, plan = (*lent, *added), plan.but(skipped=tuple(skipped))
    entries: tuple[Entry, ...] = ()
    if sequel:
        plan, entries = as_sequel(plan, sequel, added, skipped), tuple(opening_entries(sequel, redact))
    if earlier:
        plan = plan.but(background=tuple((part.kind, part.label, part.text) for part in recap(earlier)))
        cited = (each.passage for turn in earlier.journal.transcript for each in turn.citations)
        plan = plan.but(cited=tuple(dict.fromkeys([*earlier.run.plan.cited, *filter(None, cited)])))
    plan = plan.but(unseen=for_seats(plan.skipped))
    notices = [
        *(sequel_notices(sequel, redact, dry=dry) if sequel else ()),
        *casting.notices,
        *near_misses(casting.seats),
        *map(as_notice, summed_up(noteworthy(skipped) if documents else skipped)),
    ]
    notices += redact.notices()
    if redact.found:
        notices.append(f"The value of a key in your environment was replaced by {REDACTED} in the input.")
    if options.reviews_change:
        return await _plan_in_parts(plan, sources, seating, notices, roster.config.defaults.document_tokens)
    journal = Replay().add([*sources, *entries] if sequel else ())
    corpus, rehearsal = _corpus(sources), await rehearse(play_of(plan), plan, journal)
    bare = bare_tokens(plan, corpus, rehearsal)
    holds, reads = document_room(seating, rehearsal.calls, bare)
    _require_whole_diff(corpus.diff_tokens, holds)
    most = min(reads, corpus.diff_tokens + roster.config.defaults.document_tokens)
    profiles = [seating.profile(seating.speaking(seat)) for seat in seating.seats]
    plan = _with_small_agents(plan, seating)
    kept_free = 0
    if not corpus.fits(most - casting.fetches) and (plan.cited or any(map(plan.looks_up, seating.seats))):
        kept_free = lookup_room(reads - corpus.diff_tokens, plan.lookups)
        if corpus.named_tokens <= most:  # a named file that fits stays whole
            kept_free = min(kept_free, (reads - corpus.named_tokens) * 2 // 3)
    reads = min(reads - kept_free, most)
    plan = plan.but(
        document_tokens=reads,
        lookup_tokens=kept_free,
        audited=plan.audited and bool(sources or casting.fetches or rehearsal.uses_tools),
        terse=any(profile.document_tokens for profile in profiles),
    )
    small = [name for name in rehearsal.searchers if plan.seats[name].agent.name in plan.small]
    searches = [] if corpus.fits(reads) else [Call(seat, reads=False) for seat in small]
    if not corpus.fits(reads):
        then = (
            "The seats are shown what matches best, and can look up the rest."
            if any(map(plan.looks_up, seating.seats))
            else "The seats will propose searches, and what matches least will be left out."
            if searches
            else "What matches least will be left out."
        )
        notices.append(
            f"The documents take about {corpus.tokens:,} tokens, and there is room for {reads:,}. {then}"
        )
    tokens = bare + min(casting.fetches, reads)
    prepared = previewed(plan, corpus, seating, rehearsal, notices, tokens, searches)
    return dataclasses.replace(prepared, sources=sources, entries=entries)


async def _plan_in_parts(
    plan: Plan, sources: Sequence[Source], seating: Seating, notices: list[str], most: int
) -> Prepared:
    """For a protocol that gives each turn its own documents: the room for them decides how many turns there are."""
    journal, plan = Replay().add(sources), _with_small_agents(plan, seating)
    rehearsal = await rehearse(play_of(plan), plan.but(document_tokens=most), journal)
    bare = bare_tokens(plan, rehearsal.corpus, rehearsal)
    _, reads = document_room(seating, rehearsal.calls, bare)
    kept_free = lookup_room(reads, plan.lookups)
    plan = plan.but(document_tokens=min(reads - kept_free, most), lookup_tokens=kept_free)
    rehearsal = await rehearse(play_of(plan), plan, journal)
    if not rehearsal.calls:  # as for an empty diff, which must not download a model
        seating = Seating((), {}, ())
    return previewed(plan, rehearsal.corpus, seating, rehearsal, notices, bare)


def _corpus(sources: Sequence[Source]) -> Corpus:
    return Corpus({source.id: source for source in sources})


def bare_tokens(plan: Plan, corpus: Corpus, rehearsal: Rehearsal) -> int:
    """The first prompt, less its documents and what it has heard."""
    opening = rehearsal.opening(plan, Selection((Material("document", "", ""),) if corpus.shared else ()))
    return dataclasses.replace(opening, transcript=()).tokens


def _with_small_agents(plan: Plan, seating: Seating) -> Plan:
    small = (seat.agent.name for seat in seating.seats if seating.profile(seating.speaking(seat)).small)
    return plan.but(small=tuple(dict.fromkeys([*plan.small, *small])))


def previewed(
    plan: Plan,
    corpus: Corpus,
    seating: Seating,
    rehearsal: Rehearsal,
    notices: list[str],
    other_tokens: int,
    searches: Sequence[Call] = (),
) -> Prepared:
    plan = _with_small_agents(plan, seating)
    if views := rehearsal.views:
        has_more = any(corpus.has_more_than(view.passages) for view in views)
        documents = sum(estimate_tokens(part.text) for view in views for part in view.documents) // len(views)
    else:
        has_more = not corpus.fits(plan.document_tokens)
        documents = min(corpus.tokens, max(plan.document_tokens, corpus.diff_tokens))
    calls = with_lookups(rehearsal.calls, plan) if has_more else rehearsal.calls
    opening_tokens = other_tokens + documents
    shown = preview(
        plan, seating, [*searches, *calls], rehearsal.audits, corpus.shared, opening_tokens, notices
    )
    return Prepared(plan, tuple(corpus.shared), seating, shown, rehearsal)


def with_timeout(seat: Seat, timeout: float | None) -> Seat:
    if timeout is None:
        return seat
    agent, *fallbacks = (agent.but(timeout=timeout) for agent in seat.chain)
    return seat.but(agent=agent, fallbacks=tuple(fallbacks))


def _require_whole_diff(size: int, room: int) -> None:
    if size > room:
        raise UsageError(
            f"The diff takes about {size:,} tokens, and the smallest seat has room for {room:,}. A diff is never cut.",
            "Choose a nearer REF, or seat agents with a larger context.",
        )
