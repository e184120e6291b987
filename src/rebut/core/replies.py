"""Finding the JSON in what a model wrote, and reading it as a schema."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rebut.core.markers import introduces_a_quotation
from rebut.core.printed import encodable_json

Schema = TypeVar("Schema", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*["}]')
_FENCE_OPENING = re.compile(r"```\w*")
_SENTENCE_GOES_ON = re.compile(r"[`.,; ]{1,4}\w")
_MOST_PROBLEMS = 12
_MOST_FALSE_STARTS = 50


def json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    """Without the titles that pydantic adds, which cost tokens and say nothing."""
    shape = schema.model_json_schema()
    for model in (shape, *shape.get("$defs", {}).values()):
        for part in (model, *model.get("properties", {}).values()):
            part.pop("title", None)
    return shape


def json_objects(text: str) -> list[dict[str, Any] | None]:
    """Each outermost JSON object in the text, unless a sentence only quotes it; None for one that is broken."""
    return [found for found, _ in _with_attribution(text)]


def own_json_objects(text: str) -> list[dict[str, Any] | None]:
    """Without those that it gives as another speaker's."""
    return [found for found, quoted in _with_attribution(text) if not quoted]


def _with_attribution(text: str) -> Iterator[tuple[dict[str, Any] | None, bool]]:
    lead = 0
    for start, end, found in placed_objects(text):
        before, lead = text[lead:start], end
        quoted = introduces_a_quotation(_FENCE_OPENING.sub("", before))
        if not (quoted and found is not None and _SENTENCE_GOES_ON.match(text, end)):
            yield found, quoted


def placed_objects(text: str) -> Iterator[tuple[int, int, dict[str, Any] | None]]:
    """Each outermost object, after the offsets of its start and end."""
    decoder = json.JSONDecoder(strict=False)
    position = false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (start := _OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
            yield start.start(), position, encodable_json(value)
        except (ValueError, RecursionError) as error:
            # Going on from the fault keeps a broken object's inner parts from passing as the reply.
            position = max(getattr(error, "pos", 0), start.end())
            false_starts += 1
            yield start.start(), position, None


def read_structured(text: str, schema: type[Schema]) -> tuple[Schema | None, list[str]]:
    """The reply as `schema`, or what is wrong with it.

    Of its own objects, the last valid one counts.
    """
    problems = ["The reply holds no complete JSON object."]
    fields = {field.alias or name for name, field in schema.model_fields.items()}
    candidates = own_json_objects(text) or json_objects(text)  # one was asked for, whatever leads up to it
    if None in candidates and candidates[-1] is not None:
        # What follows a fault may be the broken object's own inner parts, which say nothing of the cause.
        candidates = [each for each in candidates if each is None or fields & each.keys()]
    for candidate in reversed(candidates):
        if candidate is None:
            return None, ["The reply's JSON is broken or unfinished."]
        try:
            return schema.model_validate(candidate), []
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc'])) or 'reply'}: {problem['msg']}"
                for problem in error.errors()[:_MOST_PROBLEMS]
            ]
            if fields & candidate.keys():
                break  # its own answer is faulty, and an earlier, quoted one must not stand in for it
    return None, problems
