"""A vote's options and seats."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from rebut.config.roster import Roster
from rebut.config.schema import MOST_ASK_AGENTS, Names
from rebut.core.option import Option, like
from rebut.core.secrets import Redactor
from rebut.protocols.base import Casting
from rebut.protocols.options import Agents, Lettered, Shared, Subject
from rebut.scoring import track_record, votes
from rebut.system.errors import UsageError
from rebut.system.text import read_text

_MOST_ROUNDS = 10
_SENT_RECORD = "track-record.json"


def _voters(names: tuple[str, ...]) -> tuple[str, ...]:
    if not 2 <= len(names) <= MOST_ASK_AGENTS:
        raise ValueError(
            f"A vote needs from 2 to {MOST_ASK_AGENTS} agents, not {len(names)}. One may be repeated."
        )
    return names


def _rounds(rounds: int) -> int:
    if not 1 <= rounds <= _MOST_ROUNDS:
        raise ValueError(
            f"A vote cannot have {rounds} rounds. Choose from 1 to {_MOST_ROUNDS}; the first is blind."
        )
    return rounds


Voters = Annotated[Names, AfterValidator(_voters)]
Rounds = Annotated[int, Field(strict=True), AfterValidator(_rounds)]


class Options(Lettered):
    """Put a question to a vote

    Have several agents answer a question with a short answer, check each other, and answer again. Returns
    the winning answer beside the plain first-round vote.
    """

    subject: Subject = like(
        Shared, "subject", help="A question with a short answer: a number, a listed choice, a few words"
    )
    agents: Voters | None = Agents(f"From 2 to {MOST_ASK_AGENTS} agents; one may be repeated")
    rounds: Rounds = Option(2, "Rounds in all; the first is blind", previewed=True)
    track_record: str | None = Option(
        None, "Weights from rebut eval --learn. They weigh the blind answers", names="file", local=True
    )

    @model_validator(mode="before")
    @classmethod
    def _blind_if_weighed(cls, given: dict[str, Any]) -> dict[str, Any]:
        """A track record weighs only the first, blind round, so by default there is no other."""
        return {"rounds": 1, **given} if given.get("track_record") is not None else given

    sent_names = re.escape(_SENT_RECORD)

    def record_in(self, folder: Path) -> Path | None:
        return None if self.track_record is None else folder / os.path.expanduser(self.track_record)

    def own_files(self, folder: Path) -> dict[str, Path]:
        if not (path := self.record_in(folder)):
            return {}
        track_record.load(path)  # says what is wrong with it
        return {"track_record": path}

    def has_files_of(self, setup: Mapping[str, Any], folder: Path) -> bool:
        if not (path := self.record_in(folder)):
            return True
        return track_record.load(path) == track_record.TrackRecord.model_validate(setup["track_record"])

    async def files_to_send(self, roster: Roster, redact: Redactor) -> tuple[dict[str, str], bool]:
        path = self.record_in(roster.folder)
        return {_SENT_RECORD: read_text(path, "track record")} if path else {}, False

    @classmethod
    def for_received(cls, folder: Path, trusted: bool) -> dict[str, Any]:
        return {"track_record": str(folder / _SENT_RECORD)} if (folder / _SENT_RECORD).exists() else {}


async def _usual_voters(roster: Roster) -> Sequence[str]:
    usual = roster.config.defaults.ask_agents or ()
    return usual if len(usual) > 1 else await roster.fill(None, None, None)


async def cast(options: Options, roster: Roster) -> Casting:
    if not (path := options.record_in(roster.folder)):
        agents = options.agents or await _usual_voters(roster)
        return Casting(options.lettered_seats(roster, agents))
    if options.model_a or options.model_b or options.role_a or options.role_b:
        raise UsageError(
            f"{options.track_record} holds for the agents as they were evaluated, not with another model or role.",
            "Leave out --track-record, or the models and roles.",
        )
    record = track_record.load(path)
    agents = options.agents or [label.partition(" #")[0] for label in record.weights]
    if sorted(votes.labels(agents)) != sorted(record.weights) or not 2 <= len(agents) <= MOST_ASK_AGENTS:
        raise UsageError(
            f"{options.track_record} was learned for {', '.join(record.weights)}, and holds for that panel only.",
            f"Learn one for 2 to {MOST_ASK_AGENTS} agents with: rebut eval … --agents … --learn N",
        )
    for name, learned in record.models.items():
        if (model := roster.agent(name).model) != learned:
            raise UsageError(
                f"{options.track_record} was learned when '{name}' was {learned or 'its default model'}, "
                f"and it is now {model or 'its default model'}.",
                "Learn the weights again with rebut eval.",
            )
    # The weights were learned for these agents, and do not hold for their fallbacks.
    seats = [seat.but(fallbacks=()) for seat in options.lettered_seats(roster, agents)]
    return Casting(seats, {"track_record": record.model_dump()})
