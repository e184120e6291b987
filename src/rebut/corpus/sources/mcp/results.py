"""Turns a tool's result into sources. An error's message here completes "The tool ..."."""

import base64
import hashlib
import json
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from rebut.core.printed import plain_name
from rebut.core.source import Source
from rebut.corpus.readers import Unreadable
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.sources import SourceError
from rebut.corpus.sources.dates import read_date
from rebut.corpus.sources.mcp.failures import error_in, is_empty, says_nothing_was_found
from rebut.corpus.workers import read_apart

if TYPE_CHECKING:
    from mcp.types import CallToolResult

_MOST_TEXT = 1_000_000
_MOST_BYTES = 20_000_000
# Keys that say when a record became known. A maturity or a forecast period may well lie in the future.
_DATED = re.compile(
    r"date|datetime|timestamp|(?:last|first|provider|date|time)?"
    r"(?:asof|pub|publish(?:ed)?|publication|filed|fill?ing|accepted|acceptance|created|creation|updated|modified"
    r"|announced|announcement|released?|report(?:ed)?|posted|issued|deal)(?:at|on|date|time|datetime|timestamp)?(?:utc)?"
)
_MAY_BE_AN_AMOUNT = ("issued", "accepted", "reported", "deal")
_DROPPED, _NOT_JSON = object(), object()


class _Part(NamedTuple):
    content: str | bytes
    suffix: str = ".md"
    uri: str = ""


def sources_of(
    name: str, arguments: dict[str, Any], result: "CallToolResult", as_of: date | None
) -> list[Source]:
    if result.is_error:
        said = tidy(" ".join(block.text for block in result.content if block.type == "text"))
        raise SourceError(f"failed: {said[:500] or 'it gave no cause.'}")
    parts = list(_parts(result))
    for kind, most in ((str, _MOST_TEXT), (bytes, _MOST_BYTES)):
        if sum(len(part.content) for part in parts if isinstance(part.content, kind)) > most:
            raise SourceError(f"returned more than {most // 10**6} MB. Ask it for less.")
    asked = tidy(", ".join(f"{key}={value}" for key, value in arguments.items()))[:80]
    sources, cause = [], "returned no text."
    for part in parts:
        dates: list[date] = []
        value = _json(part.content)
        if error := error_in(part.content if value is _NOT_JSON else value):
            cause = f"failed: {tidy(error)}"
            continue
        if isinstance(part.content, str) and says_nothing_was_found(part.content):
            continue
        if value is not _NOT_JSON:
            kept = _known_by(value, as_of, dates)
            if kept is _DROPPED or is_empty(kept):
                cause = cause if is_empty(value) else f"returned nothing dated on or before {as_of}."
                continue
            part = _Part(json.dumps(kept) if kept != value else part.content, ".json", part.uri)
        data = part.content.encode(errors="replace") if isinstance(part.content, str) else part.content
        try:
            passages = read_apart(f"result{part.suffix}", data).passages
        except Unreadable as fault:
            cause = f"returned a document that could not be read: {fault}" if data.strip() else cause
            continue
        mark = "(undated)" if as_of and not dates else ""
        sources.append(
            Source(
                id="",
                name=" ".join(filter(None, (f"{name}({asked})", tidy(part.uri)[:200], mark))),
                sha256=hashlib.sha256(data).hexdigest(),
                kind="mcp",
                url=part.uri if part.uri.startswith(("https://", "http://")) else None,
                date=max(dates).isoformat() if dates else None,
                passages=passages,
            )
        )
    if not sources:
        raise SourceError(cause)
    return sources


def _parts(result: "CallToolResult") -> Iterator[_Part]:
    texts = [block.text for block in result.content if block.type == "text"]
    structured = result.structured_content
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]  # how SDKs wrap a value that is not an object
    if isinstance(structured, str):
        yield _Part(structured)
    elif structured is not None:
        # The text repeats this, and would bring back the records that a date filter drops.
        yield _Part(json.dumps(structured))
    else:
        records = [text for text in texts if _json(text) is not _NOT_JSON]
        if records:
            yield _Part(records[0] if len(records) == 1 else f"[{','.join(records)}]")
        yield _Part("\n\n".join(text for text in texts if text not in records))
    for block in result.content:
        if block.type == "resource":
            resource, uri = block.resource, str(block.resource.uri)
            media = (resource.mime_type or "").partition(";")[0].strip()
            suffix = PurePosixPath(uri.partition("?")[0]).suffix
            if media != "application/octet-stream":
                suffix = mimetypes.guess_extension(media) or suffix
            if hasattr(resource, "text"):
                yield _Part(resource.text, suffix, uri)
                continue
            try:
                yield _Part(base64.b64decode(resource.blob), suffix, uri)
            except ValueError:
                raise SourceError("returned a document that is not valid base64.") from None


def _json(content: str | bytes) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(content), dict | list | None):
            return value
    return _NOT_JSON


def _known_by(value: Any, as_of: date | None, dates: list[date]) -> Any:
    """The value without its records of a later date. The dates of the others are added to `dates`."""
    if isinstance(value, list):
        kept = [inner for item in value if (inner := _known_by(item, as_of, dates)) is not _DROPPED]
        return _DROPPED if value and not kept else kept
    if not isinstance(value, dict):
        return value
    own = [day for key, item in value.items() if (day := _date_in(plain_name(key), item))]
    if as_of and own and max(own) > as_of:
        return _DROPPED
    fields = {
        key: inner
        for key, item in value.items()
        if not (as_of and (read_date(key) or as_of) > as_of)  # a time series is often keyed by date
        and (inner := _known_by(item, as_of, dates)) is not _DROPPED
    }
    if len(fields) < len(value) and not own and not _holds_records(fields):
        return _DROPPED  # only an envelope is left
    dates += own
    if as_of:  # with no cut-off, a key may be a day yet to come
        dates += filter(None, map(read_date, fields))
    return fields


def _date_in(key: str, value: object) -> date | None:
    is_amount = key in _MAY_BE_AN_AMOUNT and not isinstance(value, str)  # billions look like Unix time
    return read_date(value) if _DATED.fullmatch(key) and not is_amount else None


def _holds_records(fields: dict[str, Any]) -> bool:
    return any(read_date(key) or isinstance(item, dict | list) for key, item in fields.items())
