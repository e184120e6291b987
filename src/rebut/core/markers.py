"""What the readers of a closing marker, such as AGREEMENT or ANSWER, share: its dressing, and whose it is."""

import re

from rebut.core.printed import as_seen

_LONGEST_LEAD = 200
_NARROWED = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width letters and signs
_EMPHASIS = re.compile(r"\*\*|__|</?(?:b|i|u|p|em|strong|code|mark)>", re.IGNORECASE)
_LAST_CLAUSE = re.compile(r"[.!?;](?:\s|$)|\n|\b(?:but|so|thus|hence|therefore)\b", re.IGNORECASE)
_THEN_FEW_WORDS = r"\b(?: [\w'’]+){0,3}\W*$"
_SPEECH = re.compile(
    r"\b(?:said|says|wrote|writes|would (?:say|write)|claimed|declared|ended with|their (?:answer|verdict|last))"
    + _THEN_FEW_WORDS,
    re.IGNORECASE,
)
# These report only when another speaker is their subject: "the last step gives" does not.
_DEED = re.compile(
    r"(?:['’]s|\b(?:gave|gives|sent|got|put|had|has|was|chose"
    r"|(?:end|clos|finish|sign|conclud|stat|propos|arriv|vot|reach|answer|report|suggest|pick|post|claim|declar)"
    r"(?:ed|e?s)))" + _THEN_FEW_WORDS + r"|^:\W*$",
    re.IGNORECASE,
)
_ANOTHER = re.compile(
    r"\W*(?:and |while |note that )?(?:the |my |one )?"
    r"(?:peers?(?: \d+)?|debater(?: \w\b)?|opponent|other(?:s| side| debater)?|they|you|your"
    r"|(?-i:B|A(?! [a-z]+ )|A(?= \w+(?:ed|s)\b)))\b",
    re.IGNORECASE,
)
_ITSELF = re.compile(r"\b(?:i|we)\b(?: [\w'’]+){0,4}\W*$", re.IGNORECASE)


def undressed_lines(reply: str) -> list[str]:
    """The lines that are not blank, without emphasis, terminal codes or full-width forms."""
    text = _EMPHASIS.sub("", as_seen(reply).translate(_NARROWED))
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def introduces_a_quotation(lead: str) -> bool:
    """Whether what follows these words is another speaker's."""
    clause = _LAST_CLAUSE.split(lead[-_LONGEST_LEAD:].rstrip())[-1]
    if _ITSELF.search(clause):
        return False
    another = _ANOTHER.match(clause)
    return bool(_SPEECH.search(clause) or (another and _DEED.search(clause[another.end() :])))
