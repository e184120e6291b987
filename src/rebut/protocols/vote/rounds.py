"""Rounds of short answers: a blind one, then ones in which each seat sees its peers without their names."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rebut.core.prompt import Material
from rebut.core.types import Plan, Seat, Turn
from rebut.scoring.answers import choices_in, unified
from rebut.scoring.ballots import declared_answer
from rebut.scoring.votes import Ballots
from rebut.turns.brief import with_findings
from rebut.turns.options import Size
from rebut.turns.roles import role_text
from rebut.turns.table import Table
from rebut.turns.templates import Task, Templates

PROMPTS = Templates("rebut.protocols.vote")
SIZE = Size(reply=400)
Round = Sequence[Turn | None]  # one for each seat; None was lost


def keyed(plan: Plan, step: str) -> dict[str, Seat]:
    """The seats that vote, by the keys of their turns in `step`. An evaluation also seats a judge."""
    return {f"{step}/{name}": seat for name, seat in plan.seats.items() if name != "judge"}


def ballot_task(name: str, seat: Seat, question: str) -> Task:
    # Told of letters where there are no choices, a small model answers "A".
    return PROMPTS.task(name, role=role_text(seat), lettered=bool(choices_in(question)))


async def speak_blind(table: Table, seats: Mapping[str, Seat], *, need: int) -> Round:
    """`seats` are by their turns' keys."""
    calls = [
        partial(table.take_turn, key, seat, ballot_task("blind", seat, table.plan.subject), size=SIZE)
        for key, seat in seats.items()
    ]
    return await table.together(calls, need=need)


async def speak_again(
    table: Table, seats: Mapping[str, Seat], earlier: Sequence[Round], *, need: int
) -> Round:
    """A seat that was lost stays out."""

    async def speak(place: int, key: str, seat: Seat) -> Turn:
        heard = anonymised(earlier, f"{table.run}/{place}", own=place)
        return await table.take_turn(
            key, seat, ballot_task("again", seat, table.plan.subject), heard, size=SIZE
        )

    calls = {
        place: partial(speak, place, key, seat)
        for place, (key, seat) in enumerate(seats.items())
        if earlier[-1][place]
    }
    turns = dict(zip(calls, await table.together(list(calls.values()), need=need), strict=True))
    return [turns.get(place) for place in range(len(seats))]


def anonymised(rounds: Sequence[Round], seed: str, own: int | None = None) -> Iterator[Material]:
    """The same `seed` gives the same order, so that a seat's prompt begins with its last one."""
    for number, turns in enumerate(rounds, 1):
        if own is not None and (turn := turns[own]):
            yield from with_findings("answer", f"round {number}, your own reply", turn)
        peers = [turn for place, turn in enumerate(turns) if turn and place != own]
        random.Random(f"{seed}/{number}").shuffle(peers)
        for position, peer in enumerate(peers, 1):
            yield from with_findings("answer", f"round {number}, peer {position}", peer)


def ballots_of(rounds: Sequence[Round], question: str) -> list[Ballots]:
    """What each turn answered, with one spelling for equal answers."""
    choices = choices_in(question)
    answers = (declared_answer(turn.text, choices) if turn else None for turns in rounds for turn in turns)
    read = iter(unified(answers))
    return [[next(read) for _ in turns] for turns in rounds]
