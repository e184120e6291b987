"""Reads a Jupyter notebook's cells, and what they printed."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rebut.core.places import Label
from rebut.core.printed import as_seen, encodable
from rebut.corpus.readers.containers.parts import gap, joined, page
from rebut.corpus.readers.omissions import placeholder, ranges
from rebut.corpus.readers.plain import markdown
from rebut.corpus.readers.reading import Reading, Settings
from rebut.corpus.readers.text import split
from rebut.corpus.readers.web.bundle import Resource

_OVERWRITTEN = re.compile(r"(?m)^.*\r(?=.)")  # by a progress bar
_PASTED = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+")
_PICTURE = "a picture or widget"


def read(text: str, settings: Settings) -> Reading | None:
    try:
        book = json.loads(text)
        cells = book["cells"] if "cells" in book else [c for s in book["worksheets"] for c in s["cells"]]
        parts = [(n, *part) for n, cell in enumerate(cells, 1) for part in _cell(cell, settings)]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    readings = [
        replace(part, passages=tuple(each.but(place=Label(f"cell {n}{of}")) for each in part.passages))
        for n, of, part in parts
    ]
    mark = placeholder(_PICTURE)
    if pictured := sorted({n for n, _, part in parts if any(mark in p.text for p in part.passages)}):
        readings.append(gap(f"not read: pictures or widgets in {ranges('cell', pictured)}"))
    return joined(readings)


def _cell(cell: dict[str, Any], settings: Settings) -> Iterator[tuple[str, Reading]]:
    source = _PASTED.sub(placeholder(_PICTURE), _text(cell.get("source", cell.get("input", ""))))
    source += f"\n{placeholder(_PICTURE)}" * bool(cell.get("attachments"))
    if source.strip():
        written = markdown.read(f"{source}\n", settings) if cell["cell_type"] == "markdown" else None
        yield "", written or _plain(source)
    for output in cell.get("outputs", ()):
        yield ", output", _output(output, settings)


def _output(output: dict[str, Any], settings: Settings) -> Reading:
    if "ename" in output:
        return _plain(f"{output['ename']}: {output.get('evalue', '')}")
    forms = output.get("data", {})
    if "text/html" in forms:
        shown = page(Resource(_text(forms["text/html"])), settings)
        if shown.passages or shown.hidden:
            return shown
    words = next(
        (forms[kind] for kind in ("text/markdown", "text/plain") if kind in forms), output.get("text", "")
    )
    if "application/json" in forms:
        words = json.dumps(forms["application/json"], ensure_ascii=False)
    is_pictured = "png" in output or any(
        kind not in ("text/plain", "text/markdown", "text/latex", "application/json") for kind in forms
    )
    return _plain(f"{placeholder(_PICTURE)} " * is_pictured + _text(words or forms.get("text/latex", "")))


def _text(lines: str | list[str]) -> str:
    return encodable("".join(lines).replace("\r\n", "\n").replace("\0", " "))


def _plain(text: str) -> Reading:
    text = _OVERWRITTEN.sub("", as_seen(text)).rstrip()
    return Reading(split(f"{text}\n") if text else ())
