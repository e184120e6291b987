"""Spots a result that holds only an error, or nothing. Many servers send those as if they were data."""

import re
from typing import Any

from rebut.core.printed import plain_name
from rebut.system.http import error_message

_LONGEST_MESSAGE = 500
_ERROR_TEXT = re.compile(
    r"\W*(?:(?:\w*error|\w+exception)(?: \d{3})?\s*:|error (?:calling|executing|fetching|while)\b"
    r"|an (?:unexpected )?error occurred|request failed|traceback \(most|rate limit (?:exceeded|reached)"
    r"|(?:failed|unable) to (?:fetch|retrieve|connect|load|parse|query|authenticate)\b|invalid api key"
    r"|(?:http )?[45]\d\d:? (?:bad (?:request|gateway)|forbidden|not found|too many requests"
    r"|service unavailable|(?:internal )?server error|client error|unauthorized(?! \w)))",
    re.IGNORECASE,
)
_NOTHING_FOUND = re.compile(
    r"\W*(?:no (?:matching |relevant )?(?:results?|matches|data|records|items|hits|documents)"
    r"(?: (?:was |were |is )?(?:found|returned|available))?(?: for [^.,;\n]*)?|not found|nothing found)\W*",
    re.IGNORECASE,
)
_ERROR_FIELDS = ("error", "errors", "errormessage")
_RESULT_FIELDS = ("results", "items", "data", "records", "hits", "documents")
# What a reply says of itself, and not of the world.
_ENVELOPE = re.compile(
    r"q|query|searchterm|status(?:code)?|success|ok|(?:error)?code|message|details?|type|requestid|timestamp"
    r"|page(?:size|number)?|perpage|limit|offset|hasmore|took"
)
_COUNT = re.compile(r"total(?:results|count|hits|pages)?|count")


def error_in(value: object) -> str | None:
    """The message, if that is all that the text or JSON value holds."""
    if isinstance(value, str):
        return value.strip() if len(value) <= _LONGEST_MESSAGE and _ERROR_TEXT.match(value) else None
    if not isinstance(value, dict):
        return None
    fields = _by_plain_name(value)
    # A number there is a measure, such as a count of faults.
    named = [name for name in _ERROR_FIELDS if type(fields.get(name)) not in (int, float)]
    errors = [error for name in named if (error := fields.pop(name, None))]
    failed = str(fields.get("status")).lower() in ("error", "fail", "failed", "failure") or any(
        fields.get(name) is False for name in ("success", "ok")
    )
    if (errors or failed) and _is_envelope(fields):
        cause = next((error for error in errors if error is not True), value)
        return error_message(cause)[:_LONGEST_MESSAGE]
    return None


def is_empty(value: Any) -> bool:
    """A search that found nothing often still echoes its query and a count."""
    if isinstance(value, dict):
        lists = [key for key in _RESULT_FIELDS if key in value]
        fields = _by_plain_name(value)
        listed = [item for key, item in fields.items() if key not in ("errors", "warnings")]
        # Outside an error, these may be the record's own text.
        told = any(
            (text := fields.get(key)) and not says_nothing_was_found(str(text))
            for key in ("message", "detail", "details")
        )
        nothing_listed = [] in listed and not told and _is_envelope(fields)
        return nothing_listed or all(is_empty(value[key]) for key in lists or value)
    if isinstance(value, list):
        return all(map(is_empty, value))
    return value is None or value == ""


def says_nothing_was_found(text: str) -> bool:
    return len(text) <= _LONGEST_MESSAGE and bool(_NOTHING_FOUND.fullmatch(text))


def _by_plain_name(fields: dict[str, Any]) -> dict[str, Any]:
    return {plain_name(name): value for name, value in fields.items()}


def _is_envelope(fields: dict[str, Any]) -> bool:
    return all(
        is_empty(value)
        or (_COUNT.fullmatch(name) and value == 0)
        or (_ENVELOPE.fullmatch(name) and not isinstance(value, dict | list))
        for name, value in fields.items()
    )
