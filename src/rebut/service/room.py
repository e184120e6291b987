"""Shares out the seats' context among the documents, the look-ups and the transcript."""

from collections.abc import Sequence
from dataclasses import replace

from rebut.core.prompt import Material
from rebut.core.types import Plan
from rebut.corpus.corpus import Corpus
from rebut.corpus.selection import Selection
from rebut.service.seating import Seating
from rebut.system.errors import UsageError
from rebut.turns.lookups import lookup_room
from rebut.turns.rehearsal import Call, Rehearsal


def with_room_for_documents(
    plan: Plan, corpus: Corpus, seating: Seating, rehearsal: Rehearsal, bare: int, *, limit: int, fetches: int
) -> Plan:
    """`limit` is the config's on documents beside a diff. `fetches` are the tokens that the run expects to add."""
    for_diff, room = _document_room(seating, rehearsal.calls, bare)
    if corpus.diff_tokens > for_diff:
        raise UsageError(
            f"The diff takes about {corpus.diff_tokens:,} tokens, and the smallest seat has room for {for_diff:,}. "
            "A diff is never cut.",
            "Choose a nearer REF, or seat agents with a larger context.",
        )
    most, kept_free = min(room, corpus.diff_tokens + limit), 0
    if not corpus.fits(most - fetches) and (plan.cited or any(map(plan.looks_up, seating.seats))):
        kept_free = lookup_room(room - corpus.diff_tokens, plan.lookups)
        if corpus.named_tokens <= most:  # a named file that fits stays whole
            kept_free = min(kept_free, (room - corpus.named_tokens) * 2 // 3)
    return plan.but(document_tokens=min(room - kept_free, most), lookup_tokens=kept_free)


def with_room_for_parts(plan: Plan, seating: Seating, rehearsal: Rehearsal, bare: int, *, limit: int) -> Plan:
    """For a protocol that gives each turn its own part of the documents, and always has more to look up."""
    _, room = _document_room(seating, rehearsal.calls, bare)
    kept_free = lookup_room(room, plan.lookups)
    return plan.but(document_tokens=min(room - kept_free, limit), lookup_tokens=kept_free)


def bare_tokens(plan: Plan, corpus: Corpus, rehearsal: Rehearsal) -> int:
    """The first prompt, less its documents and what it has heard."""
    opening = rehearsal.opening(plan, Selection((Material("document", "", ""),) if corpus.shared else ()))
    return replace(opening, transcript=()).tokens


def _document_room(seating: Seating, calls: Sequence[Call], bare: int) -> tuple[int, int]:
    """The tokens that every seat has for a diff, which cannot be cut, and for documents in all."""
    for_diff, for_all = [], []
    for seat in seating.seats:
        agent = seating.speaking(seat)
        profile = seating.profile(agent)
        free = profile.prompt_tokens - bare
        if free < 0:
            raise UsageError(
                f"The subject and instructions take about {bare:,} tokens, "
                f"and agent '{agent.name}' has room for {profile.prompt_tokens:,}.",
                "Move the long part into a file for --files, or raise the agent's context_tokens.",
            )
        own = [call for call in calls if call.seat == seat.name]
        needs = ((call.hears + 0.5) * (call.size.room or call.size.reply) + call.size.schema for call in own)
        transcript = max(needs, default=0)
        for_diff.append(free - min(transcript, free / 4))
        for_all.append(min(free - min(transcript, free / 2), profile.document_tokens or free))
    return int(min(for_diff)), int(min(for_all))
