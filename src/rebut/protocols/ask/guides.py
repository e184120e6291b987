"""What a small model is asked for in an ask, and how its reply is laid out."""

from collections.abc import Sequence
from typing import Any

from pydantic import create_model

from rebut.turns.options import Guide
from rebut.turns.small_models.guided_turn import Parts, Points, Words
from rebut.turns.templates import Templates

PROMPTS = Templates("rebut.protocols.ask")


class Answer(Parts):
    points: Points
    answer: Words
    doubt: Words


def guided_answer(role: str) -> Guide:
    return Guide(PROMPTS.task("guided_answer", role=role), Answer, "{answer}\n\n{points}\n\n{doubt}")


def guided_summary(names: Sequence[str], missing: Sequence[str]) -> Guide:
    keys = {f"answer_{number}": name for number, name in enumerate(names, 1)}
    fields: dict[str, Any] = dict.fromkeys(keys, Words) | {"points": Points, "comparison": Words}
    headings = "".join(
        f"## {name.replace('{', '{{').replace('}', '}}')}\n{{{key}}}\n\n" for key, name in keys.items()
    )
    return Guide(
        PROMPTS.task("guided_summary", keys=keys, missing=missing),
        create_model("Summary", __base__=Parts, **fields),
        headings + "## Comparison\n{comparison}\n\n{points}",
    )
