"""Reads a MIME message: a mail, or a web page saved as one file."""

import mimetypes
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage, Message
from typing import Any, cast
from urllib.parse import unquote

from rebut.core.printed import encodable
from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.containers.parts import attached, gap, joined, page, prose, unread
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.web.bundle import Bundle, Resource
from rebut.system.text import Unreadable, decode

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
_WITHOUT_WORDS = re.compile(r".*/(?:x-)?javascript|.*font.*|.*/applefile")
_CONTROL = re.compile(rb"[\x00-\x1a\x1c-\x1f]")  # not escape, with which Japanese is written
_SOFT_BREAK = re.compile(r"=(?:[ \t]++(?:\r\n?|\n)|\r(?!\n))")  # the forms that Python does not join
_ENCRYPTED = re.compile(r"multipart/encrypted|application/(?:x-)?pkcs7-mime")
_LONGEST_HEADER = 20_000
_MOST_HEADERS = 1_000
_MOST_LINES = 3_000_000


class _Part(EmailMessage):
    """Stops the parser as soon as a message passes a limit, and takes off the spaces that gateways add."""

    depth = 0
    count: list[int] | None = None  # one for the whole message

    def attach(self, payload: Any) -> None:
        self.count = self.count or [0]
        self.count[0] += 1
        payload.depth, payload.count = self.depth + 1, self.count
        limits.check(payload.depth, limits.MAX_MAIL_DEPTH, "levels of parts within parts")
        limits.check_nest(self.count[0])
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if name.lower().startswith("content-"):  # the parser reads these, and slowly
            limits.check(len(value), _LONGEST_HEADER, "letters in a header")
        limits.check(len(self) + 1, _MOST_HEADERS, "headers")
        super().set_raw(name, value.rstrip())

    def set_payload(self, payload: Any, charset: Any = None) -> None:
        if (
            isinstance(payload, str)
            and self.get("Content-Transfer-Encoding", "").lower() == "quoted-printable"
        ):
            payload = _SOFT_BREAK.sub("=\n", payload)
        super().set_payload(payload, charset)


# Writing a forwarded mail out again must leave its lines as they were.
_POLICY = policy.default.clone(message_factory=_Part, refold_source="none", max_line_length=None)


def read(data: bytes, settings: Settings) -> Reading:
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = decode(data).encode()
    limits.check(max(data.count(b"\n"), data.count(b"\r")), _MOST_LINES, "lines")
    message = message_from_bytes(data.removeprefix(BOM_UTF8).lstrip(), policy=_POLICY)
    if not any(name in message for name in (*_HEADERS, "Content-Type", "MIME-Version")):
        return prose(decode(data))
    return read_message(message, settings)


def read_message(message: EmailMessage, settings: Settings) -> Reading:
    body = joined(list(_Body(message, settings).parts(message)))
    lines = [f"{name}: {text}" for name in _HEADERS for text in _header(message, name)]
    lines += [f"Attached: {tidy(name)}" for name, _ in body.attachments]
    return joined([prose("\n".join(lines), "headers"), body])


class _Body:
    def __init__(self, message: EmailMessage, settings: Settings) -> None:
        self._settings, self._bundle = settings, Bundle()
        self._pages: dict[int, Resource] = {}  # by the id of their part
        for part in _own_parts(message):
            is_page = part.get_content_type() == "text/html" and _is_body(part)
            if (is_page or _is_style_sheet(part)) and (text := _text(part)) is not None:
                resource = Resource(text, _location(part))
                content_id = next(_header(part, "Content-ID"), "").strip("<>")
                self._bundle.add(resource, resource.address, content_id and f"cid:{content_id}")
                if is_page:
                    self._pages[id(part)] = resource

    def parts(self, part: EmailMessage) -> Iterator[Reading]:
        kind, inner = part.get_content_type(), _inner(part)
        if any("Boundary" in type(defect).__name__ for defect in part.defects):
            yield gap("the message is cut short or damaged")
        if part.epilogue and part.epilogue.strip():
            yield gap("not read: text after the end of the message")
        if _ENCRYPTED.fullmatch(kind):
            yield unread("an encrypted or sealed message")
        elif kind in ("message/rfc822", "message/global") and inner:
            yield _forwarded(part, inner[0])
        elif kind.startswith("message/") and inner:  # a delivery report is all headers
            yield prose("\n".join(map(str, inner)))
        elif kind == "multipart/alternative" and inner:
            yield from self._richest(inner)
        elif inner:
            for one in inner:
                yield from self.parts(one)
        elif id(part) in self._pages:
            yield page(self._pages[id(part)], self._settings, self._bundle)
        elif _is_body(part):
            yield unread("a part that is not text") if (text := _text(part)) is None else prose(text)
        elif not kind.endswith("-signature") and (part.get_filename() or _may_have_words(part)):
            # A page names its own encoding, and a part that is not in the one declared may be no text at all.
            text = _as_declared(part) if kind.startswith("text/") and kind != "text/html" else None
            yield attached(_name(part), _bytes(part) if text is None else text.encode())

    def _richest(self, alternatives: list[EmailMessage]) -> Iterator[Reading]:
        """The last one that has text, which a mail program shows; and any that are files."""
        texts = [one for one in alternatives if one.is_multipart() or _is_body(one)]
        for one in reversed(texts):
            readings = list(self.parts(one))
            yield from readings
            if any(reading.passages or reading.hidden for reading in readings):
                break
        for one in alternatives:
            if one not in texts:
                yield from self.parts(one)


def _inner(part: EmailMessage) -> list[EmailMessage]:
    return cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []


def _own_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Unlike `walk`, not those of a forwarded mail."""
    yield part
    for one in _inner(part) if part.get_content_maintype() == "multipart" else ():
        yield from _own_parts(one)


def _forwarded(part: EmailMessage, mail: EmailMessage) -> Reading:
    name = part.get_filename() or next(_header(mail, "Subject"), "forwarded").replace("/", " ")
    if str(part["Content-Transfer-Encoding"]).lower() == "base64":  # against the standard, yet sent
        mail["Content-Transfer-Encoding"] = "base64"
        data = _bytes(mail)
    else:
        data = mail.as_bytes(policy=_POLICY)
    return attached(f"{name.removesuffix('.eml')}.eml", data)


def _is_style_sheet(part: EmailMessage) -> bool:
    """Internet Explorer saves one as bytes of no kind."""
    return part.get_content_type() == "text/css" or _location(part).partition("?")[0].endswith(".css")


def _may_have_words(part: EmailMessage) -> bool:
    return not (_is_style_sheet(part) or _WITHOUT_WORDS.fullmatch(part.get_content_type()))


def _is_body(part: EmailMessage) -> bool:
    kind = part.get_content_type()
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    return is_text and not (part.is_attachment() or part.get_filename())


def _bytes(part: Message) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""


def _text(part: EmailMessage) -> str | None:
    """None if it is binary."""
    try:
        return _as_declared(part) or _unfolded(decode(_bytes(part)), part)
    except Unreadable:
        return None


def _as_declared(part: EmailMessage) -> str | None:
    charset = part.get_content_charset("")
    try:
        # Mail that says Latin-1 has Windows' euro sign and quotation marks.
        text = _bytes(part).decode("cp1252" if charset == "iso-8859-1" else charset) if charset else None
    except (LookupError, ValueError):
        return None
    return text and _unfolded(encodable(text).replace("\r\n", "\n"), part)


def _unfolded(text: str, part: EmailMessage) -> str:
    if str(part.get_param("format")).lower() != "flowed":
        return text
    return re.sub(r"(?<!\n--) \n>* ?", "" if str(part.get_param("delsp")).lower() == "yes" else " ", text)


def _location(part: EmailMessage) -> str:
    return next(_header(part, "Content-Location"), "")


def _name(part: EmailMessage) -> str:
    address = unquote(_location(part)).partition("?")[0]
    name = part.get_filename() or address.rpartition("/")[2] or "attachment"
    return name if "." in name else name + (mimetypes.guess_extension(part.get_content_type()) or "")


def _header(message: EmailMessage, name: str) -> Iterator[str]:
    """As plain words, since real addresses and dates often break the standard's grammar."""
    for key, value in message.raw_items():
        if key.lower() == name.lower():
            written = " ".join(
                decode(_CONTROL.sub(b" ", str(value).encode(errors="surrogateescape"))).split()
            )
            if len(written) < _LONGEST_HEADER:
                written = str(policy.default.header_factory("Subject", written))
            if text := tidy(written):
                yield text
