"""Reads a date in the forms that search engines, pages and servers give it."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

_IN_WORDS = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y")
_COMPACT = re.compile(r"[0-9]{8}T")
_YEAR_LAST = re.compile(r"([0-9]{1,2})[./-]([0-9]{1,2})[./-]([0-9]{4})\b")


def read_date(value: object) -> date | None:
    """ISO 8601, Unix time in seconds or milliseconds, the year last, English words, or the mail format of feeds."""
    if isinstance(value, int | float) and 10**9 <= value < 10**13:
        return datetime.fromtimestamp(value / 1000 if value >= 10**10 else value, UTC).date()
    if not isinstance(value, str):
        return None
    with suppress(ValueError):
        return date.fromisoformat(value[:8] if _COMPACT.match(value) else value[:10].replace("/", "-"))
    if parts := _YEAR_LAST.match(value):
        return _later_reading(*map(int, parts.groups()))
    if " " not in value:
        return None
    for form in _IN_WORDS:
        with suppress(ValueError):
            return datetime.strptime(value, form).date()
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).date()
    return None


def _later_reading(first: int, second: int, year: int) -> date | None:
    """Day or month may come first. The later date lets nothing from after a cut-off in."""
    for month, day in sorted([(first, second), (second, first)], reverse=True):
        with suppress(ValueError):
            return date(year, month, day)
    return None
