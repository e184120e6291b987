"""Rounds of short answers: a blind one, then ones in which each seat sees its peers without their names."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from rebut.core.floor import Floor
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Seat, Turn
from rebut.protocols.brief import Brief, with_findings
from rebut.protocols.roles import role_text
from rebut.scoring.answers import choices_in, unified
from rebut.scoring.ballots import declared_answer
from rebut.scoring.votes import Ballots

Round = Sequence[Turn | None]  # one for each seat; None was lost


def ballot_prompt(brief: Brief, task: str, seat: Seat, transcript: Iterable[Material] = ()) -> Prompt:
    # Told of letters where there are no choices, a small model answers "A".
    lettered = bool(choices_in(brief.subject))
    return brief.prompt(f"vote/{task}", transcript, role=role_text(seat), lettered=lettered)


async def speak_blind(floor: Floor, brief: Brief, seats: Mapping[str, Seat], *, need: int) -> Round:
    """`seats` are by their turns' keys."""
    calls = [
        partial(floor.speak, key, seat, ballot_prompt(brief, "blind", seat)) for key, seat in seats.items()
    ]
    return await floor.together(calls, need=need)


async def speak_again(
    floor: Floor, brief: Brief, seats: Mapping[str, Seat], earlier: Sequence[Round], *, need: int
) -> Round:
    """A seat that was lost stays out."""

    async def speak(place: int, key: str, seat: Seat) -> Turn:
        transcript = anonymised(earlier, f"{floor.run}/{place}", own=place)
        return await floor.speak(key, seat, ballot_prompt(brief, "again", seat, transcript))

    calls = {
        place: partial(speak, place, key, seat)
        for place, (key, seat) in enumerate(seats.items())
        if earlier[-1][place]
    }
    turns = dict(zip(calls, await floor.together(list(calls.values()), need=need), strict=True))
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
