"""A document's passages as they are stored, and the id that the store and the index know them by."""

from collections.abc import Sequence
from functools import cache
from hashlib import sha256

from pydantic import TypeAdapter

from rebut.core.source import Passage


@cache
def _passages() -> TypeAdapter[tuple[Passage, ...]]:
    return TypeAdapter(tuple[Passage, ...])


def body_of(passages: Sequence[Passage]) -> bytes:
    return _passages().dump_json(tuple(passages))


def passages_of(body: str) -> tuple[Passage, ...]:
    return _passages().validate_json(body)


def id_of(passages: Sequence[Passage]) -> str:
    return sha256(body_of(passages)).hexdigest()[:32]
