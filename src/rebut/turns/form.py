"""What a structured turn must hold, and how its reply is read."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from rebut.audit.turns import texts_in
from rebut.audit.types import Calculation, Claim
from rebut.core.replies import json_schema, read_structured
from rebut.core.types import Turn

Data = Mapping[str, Any]
_AS_JSON = "Reply with one JSON object, on one line, and nothing else. It must follow this JSON Schema:\n"


class Form:
    """What a structured turn must hold. A subclass may build its schema late, and add checks of its own."""

    def __init__(self, schema: type[BaseModel]) -> None:
        self._schema = schema

    @property
    def schema(self) -> type[BaseModel]:
        return self._schema

    @property
    def shape(self) -> dict[str, Any]:
        """The JSON Schema, for a speaker that can be held to one."""
        return json_schema(self.schema)

    @property
    def request(self) -> str:
        """What ends the prompt."""
        return _AS_JSON + json.dumps(self.shape, ensure_ascii=False, separators=(",", ":"))

    def read(self, text: str) -> tuple[dict[str, Any] | None, list[str]]:
        """The reply's data, or what is wrong with it."""
        value, problems = read_structured(text, self.schema)
        return None if value is None else value.model_dump(mode="json", by_alias=True), problems

    def presented(self, turn: Turn) -> Turn:
        """A valid reply as it is checked, kept and shown."""
        return turn

    async def faults(self, data: Data) -> list[str]:
        """What a valid reply still lacks. Any fault earns the one repair request."""
        return []

    def claims(self, data: Data) -> Sequence[Claim]:
        """Those whose evidence is in fields of their own. Citations inside any text are found without this."""
        return ()

    def prose(self, data: Data) -> Sequence[str]:
        """Of a verdict: the texts whose figures are traced. By default, every string."""
        return list(texts_in(data))

    def reliance(self, data: Data) -> list[str]:
        """Of a verdict: where its fields, and not its sentences, rest on a claim that the audit rejected."""
        return []

    def calculations(self, data: Data) -> Sequence[Calculation]:
        """Of a verdict: arithmetic that its figures may come from, beside that of the audited claims."""
        return ()
