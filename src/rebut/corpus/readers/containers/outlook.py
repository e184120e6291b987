"""Reads an Outlook message, by way of the MIME message that it stands for."""

from email.message import EmailMessage
from email.policy import default

from olefile import OleFileIO
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.containers.mail import read_message
from rebut.corpus.readers.containers.parts import joined
from rebut.corpus.readers.omissions import placeholder
from rebut.corpus.readers.reading import Reading, Settings

# Property ids, from [MS-OXPROPS].
_SUBJECT, _SENT, _SENDER, _SENDER_ADDRESSES = 0x0037, 0x0039, 0x0C1A, (0x5D01, 0x0C1F)
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_ROLE, _NAME, _ADDRESSES = 0x0C15, 0x3001, (0x39FE, 0x3003)
_DATA, _FILE_NAMES = 0x3701, (0x3707, 0x3704, _NAME)
_ROLES = {"To": (1, 0x0E04), "Cc": (2, 0x0E03), "Bcc": (3, 0x0E02)}  # and where the names alone are listed
# The bytes before the first property.
_TOP, _EMBEDDED, _OTHER = 32, 24, 8


def read(data: bytes, settings: Settings) -> Reading:
    with OleFileIO(data) as file:
        # Streams can share their bytes, and all are loaded at once.
        limits.check_nest(0, sum(entry.size for entry in file.direntries if entry))
        root = Storage.from_ole(file)
    gaps: list[str] = []
    reading = read_message(_message(root, gaps, 0), settings)
    return joined([reading, Reading((), tuple(gaps))])


def _message(storage: Storage, gaps: list[str], depth: int) -> EmailMessage:
    limits.check(2 * depth, limits.MAX_MAIL_DEPTH, "levels of parts within parts")
    facts = Properties(storage, _EMBEDDED if depth else _TOP)
    people = [Properties(one, _OTHER) for one in storage.iter_recipient_storages()]
    sent = facts.date_prop_value(_SENT)
    headers = {
        "From": _person(facts, _SENDER, _SENDER_ADDRESSES),
        **{
            header: ", ".join(
                _person(p, _NAME, _ADDRESSES) for p in people if p.int_prop_value(_ROLE) == role
            )
            or facts.str_prop_value(listed)
            for header, (role, listed) in _ROLES.items()
        },
        "Date": sent and f"{sent:%Y-%m-%d %H:%M} UTC",
        "Subject": facts.str_prop_value(_SUBJECT),
    }
    message = EmailMessage(default.clone(utf8=True))
    for header, value in headers.items():
        message.set_raw(header, tidy(value or "").encode().decode("ascii", "surrogateescape"))
    html = facts.binary_prop_value(_HTML)
    if text := html.decode(facts.body_encoding, "replace") if html else facts.str_prop_value(_HTML):
        message.set_content(text.rstrip("\0"), "html", cte="base64")
    else:
        text = facts.str_prop_value(_PLAIN) or ""
        if not text and facts.binary_prop_value(_RTF):
            text = placeholder("a body in Outlook's rich text")
            gaps.append("not read: a body in Outlook's rich text (save the mail as .eml)")
        message.set_content(text.rstrip("\0"), cte="base64")
    for attached in storage.iter_attachment_storages():
        own = Properties(attached, _OTHER)
        name = next(filter(None, (tidy(own.str_prop_value(n) or "") for n in _FILE_NAMES)), "attachment")
        inner = [one for one in attached.storages if any("__properties" in s.name for s in one.streams)]
        if inner:
            message.add_attachment(_message(inner[0], gaps, depth + 1))
        elif (content := own.binary_prop_value(_DATA)) is not None:
            message.add_attachment(content, "application", "octet-stream", filename=name)
        else:
            gaps.append(f"not read: {name}, which is attached as a link or an object")
    return message


def _person(facts: Properties, name: int, addresses: tuple[int, ...]) -> str:
    address = next((found for one in addresses if "@" in (found := facts.str_prop_value(one) or "")), "")
    return f"{facts.str_prop_value(name) or ''} {address and f'<{address}>'}".strip()
