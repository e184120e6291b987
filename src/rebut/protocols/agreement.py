"""Reads the agreement that a debater declares at the end of its turn. It is never guessed from prose."""

import re
import unicodedata
from typing import Literal, cast

from rebut.core.printed import as_seen

Agreement = Literal["full", "partial", "none"]

# Code fences, emphasis, and the closing tags that small models make up.
_MARKUP = re.compile(r"^```[a-z]+$|[*_`]|</[\w-]+>", re.MULTILINE)
_MARKER = re.compile(
    r"""(?:^[-#+"“\s]*|[.!?。]\s*)[\[(]?agreement\s*[:=]\s*["\[(<]?((?a:full|partial|none))\b(?!\s*\w)(.*)$""",
    re.IGNORECASE,
)
_TAKEN_BACK = re.compile(
    r"\?|\b(but|not|never|however|except|unless|if|claims?|reject|partial|none|full)\b|n['’]t", re.IGNORECASE
)
_ENDS_IN_QUOTATION = re.compile(
    r"\b(said|says|wrote|writes|was|ended with|declared|claimed|quote)\b[^.!?]*:$", re.IGNORECASE
)
_LONGEST_LEAD = 1000


def declared_agreement(reply: str) -> Agreement:
    """Only the last line counts, so that a marker quoted on the way there does not."""
    plain = _MARKUP.sub("", unicodedata.normalize("NFKC", as_seen(reply)))
    lines = [line.strip() for line in plain.splitlines() if any(letter.isalnum() for letter in line)]
    if len(lines) > 1 and lines[-2].lower().lstrip("# ").rstrip(" :") == "agreement":
        lines[-2:] = [f"agreement: {lines[-1]}"]
    introduced = len(lines) > 1 and _ENDS_IN_QUOTATION.search(lines[-2][-_LONGEST_LEAD:])
    if not lines or lines[-1].startswith(">") or introduced:
        return "none"
    marker = _MARKER.search(lines[-1])
    return cast(Agreement, marker[1].lower()) if marker and not _TAKEN_BACK.search(marker[2]) else "none"
