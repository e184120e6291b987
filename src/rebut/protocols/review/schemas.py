"""What each stage's reply must hold."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, create_model

from rebut.core.value import Value
from rebut.protocols.review.findings import Finding, Severity


def _first_number(said: object) -> int:
    """A line is only a hint, so "12-14" or null is not worth a repair."""
    return int(found[0]) if (found := re.search(r"\d{1,9}", str(said))) else 0


_ANY_CASE = BeforeValidator(lambda said: said.strip().lower() if isinstance(said, str) else said)
_Line = Annotated[int, BeforeValidator(_first_number)]
_Severity = Annotated[Severity, _ANY_CASE]


class Reported(Value):
    file: str
    line: _Line
    quote: str
    severity: _Severity
    title: str
    claim: str
    fix: str


class Report(Value):
    findings: list[Reported]


class Challenge(Value):
    argument: str
    outcome: Annotated[Literal["holds", "refuted"], _ANY_CASE]


class Ruling(Value):
    reason: str
    ruling: Annotated[Literal["confirmed", "dismissed"], _ANY_CASE]
    severity: _Severity
    same_as: str | None


class Recheck(Value):
    reason: str
    state: Annotated[Literal["open", "fixed"], _ANY_CASE]
    file: str
    line: _Line
    quote: str


def challenges_of(findings: Sequence[Finding]) -> type[BaseModel]:
    return _object("CrossExamination", challenges=_each("Challenges", Challenge, findings))


def rulings_on(new: Sequence[Finding], earlier: Sequence[Finding]) -> type[BaseModel]:
    parts = {"rulings": _each("Rulings", Ruling, new), "earlier": _each("Earlier", Recheck, earlier)}
    return _object("Judgment", **{name: part for name, part in parts.items() if part.model_fields})


def _each(name: str, kind: type[BaseModel], findings: Sequence[Finding]) -> type[BaseModel]:
    return _object(name, **{finding.id: kind for finding in findings})


def _object(name: str, /, **fields: Any) -> type[BaseModel]:
    model: type[BaseModel] = create_model(name, __base__=Value, **fields)
    return model
