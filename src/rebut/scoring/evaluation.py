"""Scores each way of deciding against the answer key, and compares them question by question."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rebut.core.types import Usage
from rebut.core.value import Value
from rebut.scoring.answers import is_right, unified
from rebut.scoring.intervals import accuracy_interval, calibration_error, difference_interval, sign_test
from rebut.scoring.questions import Recorded
from rebut.scoring.track_record import TrackRecord, learn
from rebut.scoring.votes import Ballots, Decision, plain_vote
from rebut.system.errors import UsageError

ALONE = "alone/"  # begins the name of the method that asks one agent once
_PAIRS = (
    ("weighted", "vote"),
    ("long_vote", "vote"),
    ("judge", "vote"),
    ("judge", "long_vote"),
    ("free_mad", "vote"),
    ("free_mad", "long_vote"),
    ("vote", "one_model_vote"),
    ("free_mad", "one_model_free_mad"),
)
_SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Trial:
    """What every method made of one question."""

    id: str | int
    answer: str
    blind: Ballots
    decisions: dict[str, Decision]
    calls: dict[str, dict[str, Usage]] = field(default_factory=dict)  # that each method needs, by their keys


class Score(Value):
    right: int
    accuracy: float
    interval: tuple[float, float]
    unanswered: int
    calibration_error: float | None
    calls: int | None
    usage: Usage


class Difference(Value):
    method: str
    against: str
    wins: int
    losses: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    within_noise: bool


@dataclass(frozen=True)
class Evaluation:
    agents: Sequence[str]
    trials: Sequence[Trial]  # those that were scored
    scores: dict[str, Score]
    differences: list[Difference]
    track_record: TrackRecord | None
    calls: Sequence[Usage]  # each once, the lessons' too
    unfinished: int

    def to_json(self) -> dict[str, Any]:
        alone = {agent: self.scores[ALONE + agent] for agent in self.agents}
        return {
            "questions": len(self.trials),
            "unfinished": self.unfinished,
            "calls": len(self.calls),
            "usage": Usage.total(self.calls).model_dump(),
            "agents": {agent: score.accuracy for agent, score in alone.items()},
            "alone": {agent: score.model_dump() for agent, score in alone.items()},
            "methods": {name: score.model_dump() for name, score in _joint(self.scores).items()},
            "differences": [difference.model_dump() for difference in self.differences],
            "track_record": self.track_record and self.track_record.model_dump(),
            "items": [
                {
                    "id": trial.id,
                    "expected": trial.answer,
                    **{name: decision.answer for name, decision in _joint(trial.decisions).items()},
                    "confidence": trial.decisions["weighted" if self.track_record else "vote"].confidence,
                }
                for trial in self.trials
            ],
        }


def _joint(by_method: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in by_method.items() if not name.startswith(ALONE)}


def recorded_trial(question: Recorded, agents: Sequence[str]) -> Trial:
    blind = unified(question.votes.get(agent) for agent in agents)
    alone = {ALONE + agent: Decision(question.votes.get(agent)) for agent in agents}  # in no peer's unit
    return Trial(question.id, question.answer, blind, {**alone, "vote": plain_vote(blind)})


def check_split(learned: int, total: int) -> None:
    if not 0 <= learned < total:
        raise UsageError(
            f"--learn cannot be {learned}: there are {total} questions, and none is both learned from and scored.",
            f"Choose from 0 to {total - 1}.",
        )


def evaluate(
    agents: Sequence[str], lessons: Sequence[Trial], trials: Sequence[Trial], unfinished: int = 0
) -> Evaluation:
    """Learn a track record from `lessons`, if there are any, and score on `trials`."""
    record = learn(agents, ((trial.blind, trial.answer) for trial in lessons)) if lessons else None
    if record:
        for trial in trials:
            trial.decisions["weighted"] = record.decide(agents, trial.blind)
            trial.calls["weighted"] = trial.calls.get("vote", {})
    right = {
        method: [is_right(trial.decisions[method].answer, trial.answer) for trial in trials]
        for method in trials[0].decisions
    }
    scores = {method: _score(method, trials, marks) for method, marks in right.items()}
    best = max((ALONE + agent for agent in agents), key=lambda method: scores[method].right)
    pairs = [("vote", best), ("weighted", best), *_PAIRS]
    differences = [_difference(*pair, right) for pair in pairs if right.keys() >= set(pair)]
    calls = [usage for trial in (*lessons, *trials) for usage in ChainMap(*trial.calls.values()).values()]
    return Evaluation(agents, trials, scores, differences, record, calls, unfinished)


def _score(method: str, trials: Sequence[Trial], marks: Sequence[bool]) -> Score:
    decisions = [trial.decisions[method] for trial in trials]
    calls = [usage for trial in trials for usage in trial.calls.get(method, {}).values()]
    stated = [
        (decision.confidence, mark)
        for decision, mark in zip(decisions, marks, strict=True)
        if decision.confidence is not None
    ]
    return Score(
        right=sum(marks),
        accuracy=sum(marks) / len(marks),
        interval=accuracy_interval(sum(marks), len(marks)),
        unanswered=sum(decision.answer is None for decision in decisions),
        calibration_error=calibration_error(stated) if stated else None,
        calls=len(calls) or None,
        usage=Usage.total(calls) if calls else Usage(),
    )


def _difference(method: str, against: str, right: Mapping[str, Sequence[bool]]) -> Difference:
    pairs = list(zip(right[method], right[against], strict=True))
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    low, high = difference_interval(wins, losses, len(pairs))
    chance = sign_test(wins, losses)
    return Difference(
        method=method,
        against=against,
        wins=wins,
        losses=losses,
        difference=(wins - losses) / len(pairs),
        interval=(low, high),
        p_value=chance,
        within_noise=chance >= _SIGNIFICANT or low <= 0 <= high,
    )
