"""Reads a date in the forms that search engines, pages and servers give it."""

from contextlib import suppress
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime

_IN_WORDS = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y")


def read_date(value: object) -> date | None:
    """ISO 8601, Unix time in seconds or milliseconds, English words, or the mail format of feeds."""
    if isinstance(value, int | float) and 10**9 <= value < 10**13:
        return datetime.fromtimestamp(value / 1000 if value >= 10**10 else value, UTC).date()
    if not isinstance(value, str):
        return None
    with suppress(ValueError):
        return date.fromisoformat(value[:10].replace("/", "-"))
    if " " not in value:
        return None
    for form in _IN_WORDS:
        with suppress(ValueError):
            return datetime.strptime(value, form).date()
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(value).date()
    return None
