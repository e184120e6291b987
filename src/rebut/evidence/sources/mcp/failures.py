"""Knows a result that holds only an error, or nothing. Many servers send those as if they were data."""

import re
from typing import Any

from rebut.core.wire import said

_LONGEST_MESSAGE = 500
_ERROR_TEXT = re.compile(
    r"\W*(?:(?:\w*error|\w*exception)(?: \d{3})?\s*:|error (?:calling|executing|fetching|while)\b"
    r"|an (?:unexpected )?error occurred|(?:failed|unable) to \w+|request failed|traceback \(most"
    r"|(?:http )?[45]\d\d:? (?:bad|unauthorized|forbidden|not found|too many|internal|service|client|server)"
    r"|rate limit (?:exceeded|reached)|invalid api key)",
    re.IGNORECASE,
)
_NOTHING_FOUND = re.compile(
    r"\W*(?:no (?:\w+ ){0,2}?(?:results?|matches|data|records|items|hits|documents)"
    r"(?: (?:was |were |is )?(?:found|returned|available)\b[^.\n]*| for\b[^.\n]*)?|not found|nothing found)\W*",
    re.IGNORECASE,
)
_ERROR_FIELDS = ("error", "errors", "errormessage")
_RESULT_FIELDS = ("results", "items", "data", "records", "hits", "documents")
# What a reply says of itself, and not of the world.
_ENVELOPE = re.compile(
    r"q|query|search\w*|status\w*|success|ok|(?:error)?code|message|details?|type|requestid|timestamp"
    r"|total(?:results|count|hits|pages)?|count|page\w*|limit|offset|next\w*|hasmore|took"
)


def error_in(value: object) -> str | None:
    """The message, if that is all that the text or JSON value holds."""
    if isinstance(value, str):
        return value.strip() if len(value) <= _LONGEST_MESSAGE and _ERROR_TEXT.match(value) else None
    if not isinstance(value, dict):
        return None
    fields = _by_plain_name(value)
    errors = [error for name in _ERROR_FIELDS if (error := fields.pop(name, None))]
    failed = str(fields.get("status")).lower() in ("error", "fail", "failed", "failure") or any(
        fields.get(name) is False for name in ("success", "ok")
    )
    if (errors or failed) and _is_envelope(fields):
        cause = next((error for error in errors if error is not True), value)
        return said(cause)[:_LONGEST_MESSAGE]
    return None


def is_empty(value: Any) -> bool:
    """A search that found nothing often still echoes its query and a count."""
    if isinstance(value, dict):
        lists = [key for key in _RESULT_FIELDS if key in value]
        nothing_listed = [] in value.values() and _is_envelope(_by_plain_name(value))
        return nothing_listed or all(is_empty(value[key]) for key in lists or value)
    if isinstance(value, list):
        return all(map(is_empty, value))
    return value is None or value == ""


def says_nothing_was_found(text: str) -> bool:
    return len(text) <= _LONGEST_MESSAGE and bool(_NOTHING_FOUND.fullmatch(text))


def _by_plain_name(fields: dict[str, Any]) -> dict[str, Any]:
    return {re.sub(r"[\W_]", "", name.lower()): value for name, value in fields.items()}


def _is_envelope(fields: dict[str, Any]) -> bool:
    return all(_ENVELOPE.fullmatch(name) or is_empty(value) for name, value in fields.items())
