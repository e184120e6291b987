"""Reads a GGUF file's context length. The gguf package takes seconds, as it indexes every token."""

import os
from pathlib import Path
from typing import BinaryIO

from rebut.core.errors import SpeakerError

_STRING, _ARRAY = 8, 9
_WIDTHS = {0: 1, 1: 1, 2: 2, 3: 2, 4: 4, 5: 4, 6: 4, 7: 1, 10: 8, 11: 8, 12: 8}  # by value type
_LONGEST_KEY = 65_535


def context_length(path: Path) -> int | None:
    """The context that the model was trained for. Raises SpeakerError if this is no GGUF file."""
    try:
        with path.open("rb") as stream:
            return _find(stream)
    except (OSError, ValueError, KeyError, RecursionError) as error:
        raise SpeakerError(
            "rejected",
            f"{path} is not a readable GGUF model ({error}).",
            "Download it again, or name another file.",
        ) from error


def _find(stream: BinaryIO) -> int | None:
    if stream.read(4) != b"GGUF":
        raise ValueError("it does not begin with 'GGUF'")
    stream.seek(4 + 8, os.SEEK_CUR)  # the version and the number of tensors
    for _ in range(_number(stream, 8)):
        length = _number(stream, 8)
        if length > _LONGEST_KEY:
            raise ValueError("its header is damaged")
        key, kind = stream.read(length), _number(stream, 4)
        if key.endswith(b".context_length") and key.count(b".") == 1:
            return _number(stream, _WIDTHS[kind]) or None
        _skip(stream, kind)
    return None


def _skip(stream: BinaryIO, kind: int) -> None:
    if kind == _ARRAY:
        kind, count = _number(stream, 4), _number(stream, 8)
        if kind in _WIDTHS:
            stream.seek(count * _WIDTHS[kind], os.SEEK_CUR)
        else:
            for _ in range(count):
                _skip(stream, kind)
    else:
        stream.seek(_number(stream, 8) if kind == _STRING else _WIDTHS[kind], os.SEEK_CUR)


def _number(stream: BinaryIO, width: int) -> int:
    data = stream.read(width)
    if len(data) < width:
        raise ValueError("it ends too early")
    return int.from_bytes(data, "little")
