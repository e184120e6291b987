"""What a small model is asked for in a debate, and how its reply is laid out."""

from collections.abc import Sequence

from rebut.core.types import Turn
from rebut.protocols.debate.agreement import Agreement
from rebut.turns.options import Guide
from rebut.turns.small_models.guided_turn import Parts, Points, Words
from rebut.turns.templates import Templates

PROMPTS = Templates("rebut.protocols.debate")


class Opening(Parts):
    points: Points
    position: Words


class Answer(Parts):
    points: Points
    reply: Words
    position: Words
    agreement: Agreement


class Summary(Parts):
    consensus: Words
    disagreements: Words
    points: Points
    actions: Words
    conclusion: Words


def guided_turn(role: str, said: Sequence[Turn]) -> Guide:
    task = PROMPTS.task("guided_turn", role=role, spoken=len(said))
    if not said:
        return Guide(task, Opening, "{position}\n\n{points}\n\nAGREEMENT: none")
    layout = "To debater " + said[-1].seat.upper() + ": {reply}\n\n{points}\n\n{position}"
    return Guide(task, Answer, layout + "\n\nAGREEMENT: {agreement}", after=tuple(said))


GUIDED_SUMMARY = Guide(
    PROMPTS.task("guided_summary"),
    Summary,
    "## Consensus\n{consensus}\n\n## Disagreements\n{disagreements}\n\n"
    "## Actions\n{actions}\n\n## Conclusion\n{conclusion}\n\n{points}",
)
