"""A small model's turn. It picks its quotes from the shown sentences, and code writes the turn out as prose."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from rebut.core.source import Passage
from rebut.core.types import Turn
from rebut.turns.form import Data, Form
from rebut.turns.options import Guide

LONGEST_WORDS = 500  # characters
# The limits bind a decoder only: a reply that passes them is still worth reading.
Words = Annotated[str, Field(json_schema_extra={"maxLength": LONGEST_WORDS})]


class Parts(BaseModel):
    """A guided reply. It is written in the order of its fields."""

    model_config = ConfigDict(defer_build=True, json_schema_extra={"additionalProperties": False})


class Point(Parts):
    quote: str
    compared_with: str
    finding: Words


_QUOTES = ("quote", "compared_with")
Points = Annotated[list[Point], Field(json_schema_extra={"minItems": 2, "maxItems": 2})]


class Guided(Form):
    """A decoder that is held to the schema cannot invent a quote. Any other's quotes are checked as usual."""

    request = ""  # the guide's task has said it, and the schema would repeat every document

    def __init__(self, guide: Guide, passages: Mapping[str, Passage]) -> None:
        from rebut.turns.small_models.quote_choices import quotable

        super().__init__(guide.parts)
        self._guide, self._sentences = guide, quotable(passages)
        self._first = next(iter(passages)).partition(".")[0]

    @property
    def shape(self) -> dict[str, Any]:
        shape = super().shape
        # Left free, a small model cites what it has just heard.
        used = {each.quote for turn in self._guide.after for each in turn.citations}
        fresh = [sentence for sentence in self._sentences if sentence not in used]
        if offered := fresh if len(fresh) >= 4 else list(self._sentences):
            shape["$defs"]["Quote"] = {"type": "string", "enum": offered}
            shape["$defs"]["Point"]["properties"] |= {name: {"$ref": "#/$defs/Quote"} for name in _QUOTES}
        return shape

    def read(self, text: str) -> tuple[dict[str, Any] | None, list[str]]:
        """A reply in prose is already what is wanted."""
        is_json = text.lstrip().startswith("{") or '"points"' in text
        return super().read(text) if is_json else ({}, [])

    def presented(self, turn: Turn) -> Turn:
        text = self._guide.layout.format_map(self._written(turn.data)) if turn.data else turn.text
        return turn.but(text=text, data=None)

    def _written(self, data: Data) -> dict[str, str]:
        return {
            name: _one_line(part) if isinstance(part, str) else self._listed(part)
            for name, part in data.items()
        }

    def _listed(self, points: Sequence[Data]) -> str:
        return "\n".join(dict.fromkeys(map(self._point, points)))

    def _point(self, point: Data) -> str:
        from rebut.turns.small_models.quote_choices import citation

        quotes = dict.fromkeys(_one_line(point[name]) for name in _QUOTES)
        cited = (citation(self._sentences.get(quote, self._first), quote) for quote in quotes if quote)
        return " ".join(["-", _one_line(point["finding"]), *cited])


def _one_line(text: str) -> str:
    return " ".join(text.split())
