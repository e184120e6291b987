"""What the readers of mail, archives, notebooks and submissions share."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from rebut.core.places import Label
from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.omissions import placeholder
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.web import webpage

_LONGEST_NAME = 250


class Files:
    """The files inside a container, each under a name of its own that leads nowhere outside it."""

    def __init__(self) -> None:
        self._files: dict[str, bytes] = {}
        self._size = 0

    @staticmethod
    def check(count: int, size: int) -> None:
        fix = "Unpack it, and pass the folder."
        limits.check(count, limits.MAX_NEST_FILES, "files inside", fix)
        limits.check_size(size, limits.MAX_NEST_SIZE, "MB when unpacked")

    def add(self, name: str, data: bytes) -> None:
        self._size += len(data)
        self.check(len(self._files) + 1, self._size)
        steps = [step for step in map(tidy, re.split(r"[/\\]", name)) if step.strip(".")]
        path = PurePosixPath("/".join(steps)[-_LONGEST_NAME:].lstrip("/") or "unnamed")
        while str(path) in self._files:
            # In a folder, since a file's own name says what it is and whether it is secret.
            path = f"({len(self._files) + 1})" / path
        self._files[str(path)] = data

    def all(self) -> tuple[tuple[str, bytes], ...]:
        return tuple(self._files.items())


def prose(text: str, label: str = "") -> Reading:
    flow = Flow()
    for paragraph in re.split(r"\n\s*\n", text):
        flow.paragraph(paragraph)
    return Reading(flow.passages(Label(label) if label else None))


def page(html: str, settings: Settings) -> Reading:
    """HTML that was made to be shown, so that braces in it are no template's."""
    return webpage.shown(html, webpage.rendered(f"<html>{html}", settings), settings) or unread(
        "HTML that does not parse"
    )


def unread(what: str, label: str = "") -> Reading:
    return replace(prose(placeholder(what), label), gaps=(f"not read: {what}",))


def joined(parts: Iterable[Reading], files: Files) -> Reading:
    readings = list(parts)
    for name, data in (file for reading in readings for file in reading.attachments):
        files.add(name, data)
    return Reading(
        tuple(passage for reading in readings for passage in reading.passages),
        tuple(dict.fromkeys(gap for reading in readings for gap in reading.gaps)),
        tuple(dict.fromkeys(part for reading in readings for part in reading.hidden)),
        files.all(),
        sum(reading.scans for reading in readings),
    )
