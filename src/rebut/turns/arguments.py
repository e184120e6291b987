"""Reads the arguments that a model wrote for a tool."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, create_model

from rebut.core.printed import encodable_json


def _decoded(value: object) -> object:
    """Models often write an object or a list as a string that holds its JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return encodable_json(json.loads(value))
    return value


_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": Annotated[list[Any], BeforeValidator(_decoded)],
    "object": Annotated[dict[str, Any], BeforeValidator(_decoded)],
}


class Arguments(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def read(cls, written: object) -> Self:
        """A lone value goes to a lone required argument, whatever it is called. Raises ValueError, for the model."""
        names = {field.alias or name: field.is_required() for name, field in cls.model_fields.items()}
        required = [name for name in names if names[name]]
        given = decoded if isinstance(decoded := _decoded(written), dict) else {"": written}
        given = {name: value for name, value in given.items() if value is not None or name in required}
        if len(required) == len(given) == 1 and not given.keys() & names.keys():
            given = dict(zip(required, given.values(), strict=True))
        if "" in given:
            raise ValueError("The arguments must be a JSON object.")
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise ValueError(
                " ".join(f"{each['loc'][0]}: {each['msg']}." for each in error.errors())
            ) from None

    def as_given(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_unset=True)


def arguments_of(schema: Mapping[str, Any]) -> type[Arguments]:
    """For the top level of another program's JSON Schema. That program checks the rest."""
    required, properties = schema.get("required") or [], schema.get("properties") or {}
    fields: dict[str, Any] = {}
    for number, name in enumerate(dict.fromkeys([*properties, *required])):
        kind = shape.get("type") if isinstance(shape := properties.get(name), dict) else None
        fields[f"field{number}"] = (
            _TYPES.get(str(kind), Any),
            Field(... if name in required else None, alias=name),
        )
    return create_model("Arguments", __base__=Arguments, **fields)
