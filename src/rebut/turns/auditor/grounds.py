"""What a verdict rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebut.core.types import Seat, Turn
from rebut.turns.form import Form


@dataclass(frozen=True)
class Grounds:
    judge: Seat
    heard: Sequence[Turn]
    given: Sequence[str]  # the user's own words
    form: Form | None

    def texts(self, verdict: Turn) -> Sequence[str]:
        return self.form.prose(verdict.data) if self.form and verdict.data else [verdict.text]
