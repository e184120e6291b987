"""Turns what users wrote into typed values, or into one message that names the key and the fix."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from rebut.core.value import Value
from rebut.system.errors import UsageError, suggest


class Input(Value):
    """A value that a user writes, in which an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


InputType = TypeVar("InputType", bound=Input)


def parse(kind: type[InputType], data: Mapping[str, Any], origin: str = "") -> InputType:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        path = [str(part) for part in problem["loc"]]
        key, where = ".".join(path), f"{origin}: " if origin else ""
        if problem["type"] == "extra_forbidden":
            raise UsageError(
                f"{where}Unknown key '{key}'.", suggest(path[-1], _keys_at(kind, path[:-1]))
            ) from None
        if problem["type"] == "missing":
            raise UsageError(f"{where}'{key}' is missing.") from None
        if problem["type"] == "value_error":
            raise UsageError(f"{where}{problem['ctx']['error']}") from None
        need = problem["msg"].replace("Input should", "It should")
        raise UsageError(f"{where}'{key}' cannot be {problem['input']!r:.60}.", f"{need}.") from None


def _keys_at(model: type[BaseModel], path: list[str]) -> list[str]:
    for part in path:
        if field := model.model_fields.get(part):
            inner = (field.annotation, *get_args(field.annotation))
            model = next(
                (kind for kind in inner if isinstance(kind, type) and issubclass(kind, BaseModel)), model
            )
    return list(model.model_fields)
