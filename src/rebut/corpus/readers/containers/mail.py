"""Reads a MIME message: a mail, or a web page saved as one file."""

import mimetypes
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage, Message
from typing import Any, cast
from urllib.parse import unquote

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.containers.parts import Files, joined, page, prose, unread
from rebut.corpus.readers.reading import Reading, Settings
from rebut.system.text import decode

HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_WITHOUT_WORDS = re.compile(r"text/css|.*/(?:x-)?javascript|.*font.*|.*/applefile")
_ENCRYPTED = re.compile(r"multipart/encrypted|application/(?:x-)?pkcs7-mime")
_LONGEST_HEADER = 20_000
_MOST_HEADERS = 1_000
_MOST_LINES = 3_000_000


class _Part(EmailMessage):
    """Stops the parser as soon as a message passes a limit."""

    depth = 0
    count: list[int] | None = None  # one for the whole message

    def attach(self, payload: Any) -> None:
        self.count = self.count or [0]
        self.count[0] += 1
        payload.depth, payload.count = self.depth + 1, self.count
        limits.check(payload.depth, limits.MAX_MAIL_DEPTH, "levels of parts within parts")
        Files.check(self.count[0], 0)
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        limits.check(len(value) * name.lower().startswith("content-"), _LONGEST_HEADER, "letters in a header")
        limits.check(len(self) + 1, _MOST_HEADERS, "headers")
        super().set_raw(name, value.rstrip())


# Writing a forwarded mail out again must leave its lines as they were.
_POLICY = policy.default.clone(message_factory=_Part, refold_source="none", max_line_length=None)


def read(data: bytes, settings: Settings) -> Reading:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = decode(data).encode()
    limits.check(max(data.count(b"\n"), data.count(b"\r")), _MOST_LINES, "lines")
    message = message_from_bytes(data.removeprefix(BOM_UTF8).lstrip(), policy=_POLICY)
    if not any(name in message for name in (*HEADERS, "Content-Type", "MIME-Version")):
        return prose(decode(data))
    return read_message(message, settings)


def read_message(message: EmailMessage, settings: Settings) -> Reading:
    files = Files()
    body = list(_parts(message, files, settings))
    lines = [f"{name}: {text}" for name in HEADERS for text in _header(message, name)]
    lines += [f"Attached: {name}" for name, _ in files.all()]
    return joined([prose("\n".join(lines), "headers"), *body], files)


def _parts(part: EmailMessage, files: Files, settings: Settings) -> Iterator[Reading]:
    kind = part.get_content_type()
    inner = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
    if any("Boundary" in type(defect).__name__ for defect in part.defects):
        yield Reading((), ("the message is cut short or damaged",))
    if part.epilogue and part.epilogue.strip():
        yield Reading((), ("not read: text after the end of the message",))
    if _ENCRYPTED.fullmatch(kind):
        yield unread("an encrypted or sealed message")
    elif kind in ("message/rfc822", "message/global") and inner:
        name = part.get_filename() or next(_header(inner[0], "Subject"), "forwarded").replace("/", " ")
        if str(part["Content-Transfer-Encoding"]).lower() == "base64":  # against the standard, yet sent
            inner[0]["Content-Transfer-Encoding"] = "base64"
            data = _bytes(inner[0])
        else:
            data = inner[0].as_bytes(policy=_POLICY)
        files.add(f"{name.removesuffix('.eml')}.eml", data)
    elif kind.startswith("message/") and inner:  # a delivery report is all headers
        yield prose("\n".join(map(str, inner)))
    elif kind == "multipart/alternative":
        # The last one is the richest, and the one that a mail program shows.
        texts = [one for one in inner if one.is_multipart() or _is_body(one)]
        for one in reversed(texts):
            readings = list(_parts(one, files, settings))
            yield from readings
            if any(reading.passages or reading.hidden for reading in readings):
                break
        for one in inner:
            if one not in texts:
                yield from _parts(one, files, settings)
    elif inner:
        for one in inner:
            yield from _parts(one, files, settings)
    elif _is_body(part):
        yield page(_text(part), settings) if kind == "text/html" else prose(_text(part))
    elif not kind.endswith("-signature") and (part.get_filename() or not _WITHOUT_WORDS.fullmatch(kind)):
        is_text = kind.startswith("text/") and part.get_content_charset() and kind != "text/html"
        files.add(_name(part), _text(part).encode() if is_text else _bytes(part))


def _is_body(part: EmailMessage) -> bool:
    kind = part.get_content_type()
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    return is_text and not (part.is_attachment() or part.get_filename())


def _bytes(part: Message) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _text(part: EmailMessage) -> str:
    data, charset = _bytes(part), part.get_content_charset("ascii")
    try:
        # Mail that says Latin-1 has Windows' euro sign and quotation marks.
        text = data.decode("cp1252" if charset == "iso-8859-1" else charset)
    except (LookupError, ValueError):
        text = decode(data)
    text = text.replace("\r\n", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        text = re.sub(r"(?<!\n--) \n>* ?", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text)
    return text


def _name(part: EmailMessage) -> str:
    address = unquote(str(part.get("Content-Location", ""))).partition("?")[0]
    name = part.get_filename() or address.rpartition("/")[2] or "attachment"
    return name if "." in name else name + (mimetypes.guess_extension(part.get_content_type()) or "")


def _header(message: EmailMessage, name: str) -> Iterator[str]:
    """As plain words, since real addresses and dates often break the standard's grammar."""
    for key, value in message.raw_items():
        if key.lower() == name.lower():
            written = " ".join(decode(str(value).encode(errors="surrogateescape")).split())
            if len(written) < _LONGEST_HEADER:
                written = str(policy.default.header_factory("Subject", written))
            if text := tidy(written):
                yield text
