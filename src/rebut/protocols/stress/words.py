"""Rough comparisons of what two speakers said."""

import re

_COMMON = frozenset(
    """about after also because been before being between both could does from have however into more most only other
    over should such than that their there these they this those through under were what when where which while will
    with would bull bear argument risk company""".split()  # noqa: SIM905
)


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
    return len(shorter & longer) >= max(3, 0.7 * len(shorter))


def is_bare_concession(answer: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?:\W*(?:yes|i|we|concede[ds]?|agreed?|true|fair|this|that|the|point)\b)*\W*",
            answer,
            re.IGNORECASE,
        )
    )
