"""Reads text as people save it, whatever the encoding and line ends."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO

from rebut.system.errors import UsageError
from rebut.system.files import MOST_BYTES

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)  # the first begins UTF-32 too
_IN_A_WORD = re.compile(rb"[A-Za-z\x80-\xff][\x80-\xff]|[\x80-\xff][A-Za-z]")  # a byte outside ASCII
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")  # not bell, backspace, escape or end-of-file
_SAMPLE = 8192
_MOST_STRAYS = 5


class Unreadable(UsageError):
    """Content that gives no text. `cause` completes the words "it is"."""

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(f"The file is {cause}.", fix)
        self.cause = cause
        self.fix = fix

    def __reduce__(self) -> tuple[type["Unreadable"], tuple[str, str]]:
        return Unreadable, (self.cause, self.fix)


def read_text(path: Path, what: str) -> str:
    """`what` names the content in an error, such as "jobs"."""
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path), what)
    except OSError as error:
        raise UsageError(f"Cannot read the {what} in {path}: {error.strerror}.") from None


def read_stream(stream: BinaryIO, name: str, what: str) -> str:
    try:
        data = stream.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise Unreadable(f"over the limit of {MOST_BYTES // 1_000_000} MB", "Split it.")
        return decode(data)
    except Unreadable as error:
        raise UsageError(f"Cannot read the {what} in {name}: it is {error.cause}.", error.fix) from None


def encoding_of(data: bytes) -> str:
    return "utf-8-sig" if _is_utf8(data) else _guess_encoding(data)


def decode(data: bytes, encoding: str = "", *, git_lines: bool = False) -> str:
    """The text, with line feeds for line ends and with no NUL. Raises Unreadable for binary data.

    Git ends no line at a lone carriage return, so with `git_lines` one is shown as ␍.
    """
    text = data.decode(encoding or encoding_of(data), "replace")
    if _is_binary(text):
        raise Unreadable("binary", "If it is text, save it as UTF-8.")
    # Without the space, the digits on either side would make a new figure.
    text = re.sub("\0+", " ", text.rstrip("\0"))
    return text.replace("\r\n", "\n").replace("\r", "␍" if git_lines else "\n")


def _is_utf8(data: bytes) -> bool:
    """Allows a few damaged bytes, as in a log that was cut short, which chardet would take for a code page."""
    text = data.decode("utf-8", "replace")
    if _is_binary(text) or (text.isascii() and "\x1b$B" in text):  # the escape begins ISO-2022-JP
        return False
    valid = data.decode("utf-8", "ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= 4 * (len(text) - len(valid))


def _guess_encoding(data: bytes) -> str:
    import chardet  # slow to load, and the config is decoded at every start

    has_mark = data.startswith(_WIDE_MARKS)
    may_be_wide = has_mark or data.endswith((b"\n\0", b"\0\n")) or _is_binary(data.decode("latin-1"))
    if not (may_be_wide or data.isascii()):
        # Only words tell code pages apart: chardet reads a lone `£` as `Ł`, and misses one line in a long file.
        lines = data.replace(b"\0", b"").splitlines()
        data = b"\n".join(line for line in lines if not line.isascii() and _IN_A_WORD.search(line))
    guess = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        empty_input_encoding=None,
    )
    encoding = guess["encoding"] or "cp1252"
    if may_be_wide and not has_mark:  # chardet takes an array of small numbers for UTF-16
        sample = data[:_SAMPLE].decode(encoding, "replace").replace("\0", "")
        if _CONTROL.search(sample) or not (sample.isascii() or " " in sample or "\n" in sample):
            return "cp1252"
    return encoding


def _is_binary(text: str) -> bool:
    if text.count("\0") * 2 > len(text) and "\n" not in text:  # a log with a hole in it still has lines
        return True
    if "\0" in text:
        # A crash, a C string or padding leaves a few runs of NULs in what is still text.
        text = re.sub("\0+", "", text, count=min(1 + len(text) // 50, _MOST_STRAYS))
        if not text or text.count("\0") * 1000 > len(text):
            return True
    sample = text[:_SAMPLE]
    return len(_CONTROL.findall(sample)) * 50 > len(sample)
