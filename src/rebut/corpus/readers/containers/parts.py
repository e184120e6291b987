"""What the readers of mail, archives, notebooks and submissions share."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rebut.core.places import Label
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.omissions import placeholder
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.web import webpage
from rebut.corpus.readers.web.bundle import Bundle, Resource


def prose(text: str, label: str = "") -> Reading:
    flow = Flow()
    for paragraph in re.split(r"\n\s*\n", text):
        flow.paragraph(paragraph)
    return Reading(flow.passages(Label(label) if label else None))


def page(html: Resource, settings: Settings, bundle: Bundle | None = None) -> Reading:
    """HTML that was made to be shown, so that braces in it are no template's."""
    rendering = webpage.rendered(replace(html, text=f"<html>{html.text}"), settings, bundle)
    return webpage.shown(html.text, rendering, settings) or unread("HTML that does not parse")


def attached(name: str, data: bytes) -> Reading:
    return Reading((), attachments=((name, data),))


def gap(note: str) -> Reading:
    return Reading((), (note,))


def unread(what: str) -> Reading:
    return replace(prose(placeholder(what)), gaps=(f"not read: {what}",))


def joined(readings: Sequence[Reading]) -> Reading:
    return Reading(
        tuple(passage for reading in readings for passage in reading.passages),
        tuple(dict.fromkeys(note for reading in readings for note in reading.gaps)),
        tuple(dict.fromkeys(part for reading in readings for part in reading.hidden)),
        tuple(file for reading in readings for file in reading.attachments),
    )
