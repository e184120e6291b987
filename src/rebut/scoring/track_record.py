"""One learned weight for each agent, which turns blind answers into a probability for each.

An answer's score is the sum of its supporters' weights, and a softmax makes the scores probabilities. The
chance that nobody is right has a score of its own, so that a unanimous panel is not certain.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from rebut.core.validation import Input, parse
from rebut.scoring.answers import is_right
from rebut.scoring.votes import Ballots, Decision, head_count, leaders
from rebut.system.errors import UsageError
from rebut.system.text import read_text

_PULL_TO_MEAN = 2.0  # as if each weight were known to lie within about 0.7 of the panel's mean
_PULL_TO_ZERO = 0.1  # keeps the weights finite when the panel made no mistake
_MOST_SWEEPS = 500
_SETTLED = 1e-6

_Weight = Annotated[float, Field(ge=-50, le=50)]
_Camps = tuple[tuple[int, ...], ...]  # for each answer, the seats that gave it


class TrackRecord(Input):
    format: Literal[1] = 1
    weights: dict[str, _Weight]
    nobody: _Weight  # the score of "none of the answers given"
    questions: int  # how many it was learned from
    models: dict[str, str | None] = {}  # of each agent at that time, where rebut asked the questions itself

    def decide(self, agents: Sequence[str], ballots: Ballots) -> Decision:
        scores = dict.fromkeys(head_count(ballots), 0.0)
        for agent, answer in zip(agents, ballots, strict=True):
            if answer is not None:
                scores[answer] += self.weights[agent]
        if not scores:
            return Decision(None, 0.0)
        winner = leaders(scores)[0]
        return Decision(winner, _softmax([self.nobody, *scores.values()])[1 + list(scores).index(winner)])


def load(path: Path) -> TrackRecord:
    try:
        saved = json.loads(read_text(path, "track record"))
    except (ValueError, RecursionError):
        saved = None
    if not (isinstance(saved, dict) and saved.get("weights")):
        raise UsageError(f"{path} is not a track record.", "Make one with: rebut eval … --learn N")
    return parse(TrackRecord, saved, str(path))


def learn(agents: Sequence[str], questions: Iterable[tuple[Ballots, str]]) -> TrackRecord:
    """The most probable weights, given each question's ballots and right answer."""
    nobody = len(agents)  # a seat that always votes, alone, for "none of these"
    cases: Counter[tuple[_Camps, int]] = Counter()
    for ballots, right in questions:
        answers = list(head_count(ballots))
        camps = tuple(
            tuple(seat for seat, cast in enumerate(ballots) if cast == answer) for answer in answers
        )
        winner = next(
            (place for place, answer in enumerate(answers) if is_right(answer, right)), len(answers)
        )
        cases[(*camps, (nobody,)), winner] += 1
    weights = [0.0] * (nobody + 1)
    for _ in range(_MOST_SWEEPS):
        if max(_improve(weights, seat, cases) for seat in range(len(weights))) < _SETTLED:
            break
    rounded = [round(weight, 4) for weight in weights]
    return TrackRecord(
        weights=dict(zip(agents, rounded, strict=False)), nobody=rounded[-1], questions=cases.total()
    )


def _improve(weights: list[float], seat: int, cases: Counter[tuple[_Camps, int]]) -> float:
    """Take one Newton step on one weight, and return its size."""
    slope, curve = -_PULL_TO_ZERO * weights[seat], _PULL_TO_ZERO
    if seat < len(weights) - 1:
        slope -= _PULL_TO_MEAN * (weights[seat] - sum(weights[:-1]) / (len(weights) - 1))
        curve += _PULL_TO_MEAN
    for (camps, winner), times in cases.items():
        own = next((place for place, camp in enumerate(camps) if seat in camp), None)
        if own is not None:
            chance = _softmax([sum(weights[member] for member in camp) for camp in camps])[own]
            slope += times * ((own == winner) - chance)
            curve += times * chance * (1 - chance)
    step = max(-1.0, min(1.0, slope / curve))
    weights[seat] += step
    return abs(step)


def _softmax(scores: Sequence[float]) -> list[float]:
    top = max(scores)
    odds = [math.exp(score - top) for score in scores]
    total = sum(odds)
    return [odd / total for odd in odds]
