"""What a vote concludes."""

from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import Field

from rebut.core import verdict
from rebut.core.sections import Section, listed
from rebut.core.value import Value


class Ballot(Value):
    seat: str
    agent: str
    answers: tuple[str | None, ...]  # by round


class Change(Value, populate_by_name=True):
    seat: str
    agent: str
    round: int
    old: str | None = Field(validation_alias="from", serialization_alias="from")
    to: str


class Verdict(verdict.Verdict):
    presentation = verdict.Presentation(short_answer="answer")

    answer: str | None = None
    confidence: float | None = None
    confidence_kind: Literal["vote_share", "calibrated"] = "vote_share"
    free_mad: str | None = None
    scores: dict[str, float] = {}
    first_round_vote: str | None = None
    first_round_counts: dict[str, int] = {}
    ballots: tuple[Ballot, ...] = ()
    changed: tuple[Change, ...] = ()

    def sections(self) -> Iterator[Section]:
        if self.ballots:
            yield Section("result", "Result", [listed(self._lines())], ("terminal", "lead"))

    def _lines(self) -> Iterator[str]:
        if self.answer is None:
            yield "No answer: no reply declared one that could be read."
        elif self.confidence_kind == "calibrated":
            yield f"Answer: {self.answer}, by the track record's weights on the blind round."
            yield f"Confidence: {self.confidence:.0%}, calibrated on the track record's questions."
        else:
            yield f"Answer: {self.answer}"
            yield f"Vote share: {self.confidence:.0%} of all ballots. It is not the chance of being right."
        if self.first_round_counts:
            yield f"Plain first-round vote: {_standings(self.first_round_counts)}"
        if self.scores:
            yield f"Free-MAD scores: {_standings(self.scores)}"
        for change in self.changed:
            yield f"{_voter(change)} changed from {change.old} to {change.to} in round {change.round}."
        if not self.changed and len(self.ballots[0].answers) > 1:
            yield "Nobody changed their mind."
        for ballot in self.ballots:
            if silent := [str(number) for number, answer in enumerate(ballot.answers, 1) if answer is None]:
                yield f"{_voter(ballot)} abstained in round {' and '.join(silent)}."


def _voter(entry: Ballot | Change) -> str:
    return f"Seat {entry.seat.upper()} ({entry.agent})"


def _standings(scores: Mapping[str, float]) -> str:
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1]
    text = ", ".join(f"{answer} ({round(score, 1):g})" for answer, score in ranked)
    return f"{text}; a tie, which goes to the answer given first." if tied else text
