"""What people add to a PDF's page: filled fields, comments, strokes through text, and files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from rebut.corpus.readers.printed.pdf_calls import string
from rebut.corpus.readers.printed.pdf_paths import Box
from rebut.corpus.readers.standing import marked

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_SILENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_UNREAD = {
    raw.FPDF_ANNOT_INK: "handwriting",
    raw.FPDF_ANNOT_STAMP: "a stamp",
    raw.FPDF_ANNOT_WATERMARK: "a stamp",
    **dict.fromkeys(
        (raw.FPDF_ANNOT_SOUND, raw.FPDF_ANNOT_MOVIE, raw.FPDF_ANNOT_SCREEN, raw.FPDF_ANNOT_RICHMEDIA),
        "a recording",
    ),
    raw.FPDF_ANNOT_THREED: "a 3D model",
}
_PASSWORD = 1 << 13


@dataclass
class Notes:
    fields: list[tuple[Box, str]] = field(default_factory=list)
    struck: list[Box] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    files: list[tuple[str, bytes]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    has_hidden: bool = False


def notes_of(page: pdfium.PdfPage, *, include_hidden: bool) -> Notes:
    notes = Notes()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(note)
            if kind in _SILENT:
                continue
            is_shown = include_hidden or not raw.FPDFAnnot_GetFlags(note) & _UNSEEN
            unseen = Notes()
            _add(notes if is_shown else unseen, page, note, kind)
            notes.has_hidden |= bool(unseen.fields or unseen.comments or unseen.files)
        finally:
            raw.FPDFPage_CloseAnnot(note)
    return notes


def file_of(attachment: pdfium.PdfAttachment) -> tuple[str, bytes]:
    """One that cannot be unpacked is empty, and is reported as such."""
    name = attachment.get_name().replace("\\", "/").rpartition("/")[2] or "attachment"
    with suppress(pdfium.PdfiumError):
        return name, bytes(attachment.get_data())
    return name, b""


def _add(notes: Notes, page: pdfium.PdfPage, note: Any, kind: int) -> None:
    if kind == raw.FPDF_ANNOT_WIDGET:
        form = page.formenv.raw if page.formenv else None
        if raw.FPDFAnnot_GetFormFieldType(form, note) == raw.FPDF_FORMFIELD_SIGNATURE:
            notes.unread += ["a signature"] * raw.FPDFAnnot_HasKey(note, b"V")
        elif value := _value(form, note).strip():
            notes.fields.append((_box(note), value))
        return
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        notes.struck += list(_quads(note)) or [_box(note)]
    elif kind == raw.FPDF_ANNOT_FILEATTACHMENT and (file := raw.FPDFAnnot_GetFileAttachment(note)):
        notes.files.append(file_of(pdfium.PdfAttachment(file, page.pdf)))
    elif kind in _UNREAD:
        notes.unread.append(_UNREAD[kind])
    if text := " ".join(_entry(note, b"Contents").split()):
        author = " ".join(_entry(note, b"T").split())
        notes.comments.append(marked(f"{author}: {text}" if author else text, "comment"))


def _value(form: Any, note: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, note)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, note) else "☐"
    if kind < 0:  # the file has lost its list of fields, as a merged one often has
        state = _entry(note, b"AS")
        return ("☐" if state == "Off" else "☒") if state else _entry(note, b"V")
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
        return ""
    chosen = [
        string(raw.FPDFAnnot_GetOptionLabel, form, note, at)
        for at in range(raw.FPDFAnnot_GetOptionCount(form, note))
        if raw.FPDFAnnot_IsOptionSelected(form, note, at)
    ]
    value = ", ".join(chosen) or string(raw.FPDFAnnot_GetFormFieldValue, form, note)
    return "•" * len(value) if raw.FPDFAnnot_GetFormFieldFlags(form, note) & _PASSWORD else value


def _entry(note: Any, key: bytes) -> str:
    return string(raw.FPDFAnnot_GetStringValue, note, key)


def _box(note: Any) -> Box:
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(note, box)
    (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
    return left, bottom, right, top


def _quads(note: Any) -> Iterator[Box]:
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
        quad = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(note, index, quad)
        across, up = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield min(across), min(up), max(across), max(up)
