"""From what the user asked for to a plan that can be stored, shown and run."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rebut.config.roster import Roster
from rebut.core.events import Preview
from rebut.core.journal import Entry, Replay
from rebut.core.prompt import Prompt
from rebut.core.record import Record
from rebut.core.secrets import REDACTED
from rebut.core.source import Source
from rebut.core.tokens import estimate_tokens
from rebut.core.types import Plan
from rebut.core.verdict import Verdict
from rebut.corpus.corpus import Corpus
from rebut.corpus.skipped import as_notice, for_seats, noteworthy, summed_up
from rebut.protocols import protocol_named
from rebut.service.casting import cast_plan, read_options
from rebut.service.documents import Read
from rebut.service.earlier_run import (
    as_follow_up,
    as_sequel,
    lent_sources,
    numbered_after,
    opening_entries,
    sequel_notices,
)
from rebut.service.preview import preview
from rebut.service.room import bare_tokens, with_room_for_documents, with_room_for_parts
from rebut.service.seating import Seating, check_seats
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


async def plan_run(
    name: str,
    given: Mapping[str, Any],
    roster: Roster,
    *,
    dry: bool = False,
    earlier: Record | None = None,
    sequel: "Sequel | None" = None,
    read: Read,
) -> Prepared:
    """An `earlier` run lends its sources, under the same ids, and its transcript. So does a `sequel`'s parent."""
    options = read_options(name, given, roster)
    plan, casting, redact = await cast_plan(name, options, roster, dry=dry, sequel=sequel)
    seating = await check_seats(plan.seats.values(), roster.runtime, plan.max_cost, plan.auditor, dry=dry)
    plan = seating.with_small_agents(plan)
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
        plan = as_follow_up(plan, earlier)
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
    limit = roster.config.defaults.document_tokens
    if options.reviews_change:
        return await _prepare_in_parts(plan, sources, seating, notices, limit)
    rehearsal = await rehearse(play_of(plan), plan, Replay().add([*sources, *entries] if sequel else ()))
    plan = plan.but(audited=plan.audited and bool(sources or casting.fetches or rehearsal.uses_tools))
    prepared = _prepare_whole(plan, _corpus(sources), seating, rehearsal, notices, limit, casting.fetches)
    return replace(prepared, sources=sources, entries=entries)


def _prepare_whole(
    plan: Plan,
    corpus: Corpus,
    seating: Seating,
    rehearsal: Rehearsal,
    notices: list[str],
    limit: int,
    fetches: int,
) -> Prepared:
    """For a protocol that shows every turn the same documents."""
    bare = bare_tokens(plan, corpus, rehearsal)
    plan = with_room_for_documents(plan, corpus, seating, rehearsal, bare, limit=limit, fetches=fetches)
    plan = plan.but(terse=any(seating.profile_of(seat).document_tokens for seat in seating.seats))
    room, searches = plan.document_tokens, []
    if not corpus.fits(room):
        small = (name for name in rehearsal.searchers if plan.seats[name].agent.name in plan.small)
        searches = [Call(name, reads=False) for name in small]
        if any(map(plan.looks_up, seating.seats)):
            then = "The seats are shown what matches best, and can look up the rest."
        elif searches:
            then = "The seats will propose searches, and what matches least will be left out."
        else:
            then = "What matches least will be left out."
        notices = [
            *notices,
            f"The documents take about {corpus.tokens:,} tokens, and there is room for {room:,}. {then}",
        ]
    return previewed(plan, corpus, seating, rehearsal, notices, bare + min(fetches, room), searches)


async def _prepare_in_parts(
    plan: Plan, sources: Sequence[Source], seating: Seating, notices: list[str], limit: int
) -> Prepared:
    """For a protocol that gives each turn its own documents: the room for them decides how many turns there are."""
    journal = Replay().add(sources)
    rehearsal = await rehearse(play_of(plan), plan.but(document_tokens=limit), journal)
    bare = bare_tokens(plan, rehearsal.corpus, rehearsal)
    plan = with_room_for_parts(plan, seating, rehearsal, bare, limit=limit)
    rehearsal = await rehearse(play_of(plan), plan, journal)
    if not rehearsal.calls:  # as for an empty diff, which must not download a model
        seating = Seating((), {}, ())
    return previewed(plan, rehearsal.corpus, seating, rehearsal, notices, bare)


def _corpus(sources: Sequence[Source]) -> Corpus:
    return Corpus({source.id: source for source in sources})


def previewed(
    plan: Plan,
    corpus: Corpus,
    seating: Seating,
    rehearsal: Rehearsal,
    notices: list[str],
    other_tokens: int,
    searches: Sequence[Call] = (),
) -> Prepared:
    """`other_tokens` are those of the first prompt beside the documents of `corpus`."""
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
