"""From what follows a command to words and values."""

import re

# Not shlex: an apostrophe or a Windows path is no syntax, and a quote may still be open.
WORD = re.compile(r"""(?:"([^"]*)"?|'([^']*)'(?!\S)|((?:\\ |\S)+))""")
CLEARING = ("none", "auto")
_WHOLE_NUMBERS = ("turns", "rounds")


def split(text: str) -> list[str]:
    return [word for word in map(unquoted, WORD.finditer(text)) if word]


def unquoted(word: re.Match[str]) -> str:
    return (word[1] or word[2] or word[3] or "").replace("\\ ", " ")


def agent_names(text: str) -> list[str]:
    return split(text.replace(",", " "))


def first_word(text: str) -> tuple[str, str]:
    first, rest = re.split(r"\s", f"{text} ", maxsplit=1)
    return first, rest.strip()


def one_value(key: str, text: str) -> str | int:
    """For the engine to judge. It reads any other type from text, but takes no text for a count."""
    words = split(text)
    value = words[0] if len(words) == 1 else text
    return int(value) if key in _WHOLE_NUMBERS and re.fullmatch(r"-?\d{1,9}", value) else value
