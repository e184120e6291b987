"""Every guess that a stress test makes from wording alone, mostly in English.

They catch a lazy turn or a repeated risk. None of them judges a fact or a citation.
"""

import re

_COMMON = frozenset(
    """about after also because been before being between both could does from have however into more most only other
    over should such than that their there these they this those through under were what when where which while will
    with would bull bear argument risk company""".split()  # noqa: SIM905
)
_PLACEHOLDER = re.compile(r"\W*(?:n/?a|none|null|nothing|tbd|todo|placeholder)?\W*", re.IGNORECASE)
_AGREES = re.compile(
    r"\W*(?:yes\W+)?(?:(?:correct|true|right)\W*$"
    # "Agreed prices expire in March" is a challenge.
    r"|(?:fully |completely )?(?:agreed?|concur|accept(?:ed)?)\b(?!-\w| (?!(?:with|that|on|in)\b)\w)"
    r"|(?:i|we) (?:fully |completely )?(?:agree|concur|accept)\b"
    r"|(?:(?:i|we) (?:have|see) )?no (?:objection|challenge|dispute|disagreement|comment)s?\b"
    # So is "The bull is right that sales rose. One customer bought it all."
    r"|(?:this|that|the (?:bull|argument|claim|point)) is (?:correct|true|right|fair)\b"
    r"(?! only\b| that .*[.;] \w))",
    re.IGNORECASE,
)
_YET = re.compile(r"\b(?:but|however|yet|although|though|except|unless)\b", re.IGNORECASE)
_BARE_CONCESSION = re.compile(
    r"(?:\W*(?:yes|i|we|concede[ds]?|agreed?|true|fair|this|that|the|point)\b)*\W*", re.IGNORECASE
)
_NO_GAP = re.compile(
    # "None of the filings gives churn" names one.
    r"\W*(?:(?:none(?! of\b)|n/?a|nothing(?! (?:in the|on|about)\b)|no (?:\w+ )?(?:data )?gaps?)(?![\w-])"
    r"|(?:more|further|additional) (?:data|information|research)(?: (?:is|are|would be))?(?: needed| required)?\W*$)",
    re.IGNORECASE,
)
_TRIGGER = re.compile(
    r"\d|\b(?:zero|negative|two|three|four|five|six|seven|eight|nine|ten|"
    r"one (?:\w+ )?(?:quarter|month|year|week|percent|point|time)s?|"
    r"(?-i:January|February|March|April|May|June|July|August|September|October|November|December)|year[- ]end|"
    r"(?:downgrad|default|breach|resign|bankrupt|insolven|terminat|cancel|restat|recall|revok|delist|suspend)\w*)\b",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"\b(?:if|only|provided|unless|as long as|so long as|subject to|contingent|conditional|depend(?:s|ing|ent)?|until|"
    r"assuming|except|but|"
    r"at most|up to|no more than|below|under|within|while|(?-i:limited|may)|limited to|narrow(?:er)?|modest(?:ly)?|"
    r"slower|lower|not|si|seulement|wenn|nur|sofern|solo|sólo|se|apenas|mits)\b|如果|只有|前提|仅",
    re.IGNORECASE,
)
_ENGLISH = re.compile(r"\b(?:the|and|will|is|are|its|of|for|with|should)\b", re.IGNORECASE)


def key_words(text: str) -> set[str]:
    """Figures, the stems of words that carry meaning, and pairs of characters in scripts without spaces."""
    lowered = text.lower()
    words = {
        word[:6]
        for word in re.findall(r"\b(?:\d(?:[\d.,]*\d)?|[^\W\d_]{4,})", lowered)
        if word not in _COMMON
    }
    return words | set(re.findall(r"(?=([\u3040-\u9fff]{2}))", lowered))


def says_the_same(first: str, second: str) -> bool:
    """Also when one only adds words to the other."""
    shorter, longer = sorted((key_words(first), key_words(second)), key=len)
    return _is_copy(first, second) or len(shorter & longer) >= max(3, 0.7 * len(shorter))


def _is_copy(first: str, second: str) -> bool:
    return re.findall(r"\w+", first.lower()) == re.findall(r"\w+", second.lower())


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(text))


def challenges(objection: str, claim: str) -> bool:
    """False for a placeholder, plain agreement or a copy."""
    agrees = _AGREES.match(objection) and not _YET.search(objection)
    return not (agrees or is_placeholder(objection) or _is_copy(objection, claim))


def is_bare_concession(answer: str) -> bool:
    return bool(_BARE_CONCESSION.fullmatch(answer))


def names_missing_data(gap: str) -> bool:
    return len(key_words(gap)) >= 2 and not _NO_GAP.match(gap)


def can_be_watched(indicator: str, threshold: str) -> bool:
    """The indicator has a word, if only P/E, and the threshold a number, a date or an event."""
    return bool(re.search(r"[^\W\d][/&]?[^\W\d]", indicator) and _TRIGGER.search(threshold))


def limits_in(thesis: str) -> set[str]:
    """The words for a limit are mostly English, so in any other language a figure counts as one too."""
    figures = [] if _ENGLISH.search(thesis) else re.findall(r"\d+(?:[.,]\d+)*", thesis)
    return {word.lower() for word in (*_LIMIT.findall(thesis), *figures)}
