"""Decides whether a named value is a real secret, or a placeholder or reference."""

import re
from enum import IntEnum
from functools import lru_cache

REDACTED = "[redacted]"
Span = tuple[int, int]
# Every name of a secret holds this, in lower case.
NAME_END = re.compile(r"(?:pass|pw|psk|secret|token|key|credential|auth|cookie|kennwort)[\w-]{0,40}+")


class Says(IntEnum):
    """What a name says of its value."""

    NOTHING = 0
    KEY = 1  # as `cache_key`: a secret if it looks generated
    MAYBE = 2  # as `token`: a secret if it mixes letters with digits or signs
    SECRET = 3  # as `password`: any literal is one


_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_STAGE = re.compile(r"(?: (?:prod|production|dev|staging|test|live|local|old|new|value|base|plain|b))+$")
_SECRET = re.compile(
    r"""(?: pass\ ?(?:word|wd|wort|phrase|code) | kennwort | secret | pwd | \ pw | \bpsk
      | (?:db|database|sql|pg|redis|mongo|smtp|mail|ftp|ssh|ldap|mq|admin|root|user|auth|proxy|store|require)\ ?pass
      | (?:api|access|secret|private|signing|encryption|master|license|auth|account|shared)\ ?key
      | (?:api|access|auth|refresh|bearer|bot|secret)\ ?token
    )$""",
    re.VERBOSE,
)
_MAYBE = re.compile(r"pass(?:word|wd|phrase)|secret|(?:\bpass|\bpw|token|credentials?|\bauth|\bcookie)$")
_ABOUT = re.compile(
    r"\b(?:file|path|dir|url|uri|name|id|arn|ref|env|var|variable|field|header|type|length|len|size|pattern|regex"
    r"|format|algorithm|encoder|hasher|policy|version|ttl|expiry|timeout|at|date|label|prompt|hint)s?$"
    r"|^(?:has|is|use|no|show|max|min|existing|eos|bos|pad|unk|page|next page) |\bpublic key$"
)
_STANDS_IN = re.compile(
    r"""(?: \$\{.* | \$\(.* | \$[A-Z_]+\d? | \$[a-z_:]+ | \$\d | \$?\{\{.* | [#]?\{[^{}]*\}? | <.*> | <%.* | %\(.*
      | %\w | %\w+% | [A-Z]+(?:_[A-Z]+)+ | [\W_]* | (?i: x+ | .*(?:\byour[\W_]|x{6}|\*{3}|\.{3}|…|\[redacted).*
      | true|false|yes|no|on|off|null|nil|none|undefined|n/a|tbd|required|optional|redacted|inherit )
      | PASSWORD
    )""",
    re.VERBOSE,
)
_INTERPOLATES = re.compile(r"\{[A-Za-z_][\w.\[\]()'\"]*\}")
_PATH = re.compile(r"(?:~|\.{0,2})/[a-z_.-]+(?:/[\w.-]*)+|\w+://[^@]*|[A-Z]:\\.*")
_SPEAKS_OF_ONE = re.compile(
    r"\b(?:pass(?:word|wort|phrase)s?|secrets?|keys?|tokens?)\b|[.:?]\s*$", re.IGNORECASE
)


@lru_cache(maxsize=4096)
def says(name: str) -> Says:
    words = _STAGE.sub("", " ".join(_WORDS.findall(name)).lower())
    if _ABOUT.search(words):
        return Says.NOTHING
    if _SECRET.search(words) or (name.isupper() and words.endswith((" pass", " token"))):
        return Says.SECRET
    if _MAYBE.search(words):
        return Says.MAYBE
    return Says.KEY if words.endswith(("key", "key data")) else Says.NOTHING


def stands_in(value: str) -> bool:
    """A placeholder, or a reference to where the secret is kept."""
    return bool(_STANDS_IN.fullmatch(value) or _INTERPOLATES.search(value) or _PATH.fullmatch(value))


def is_mixed(value: str) -> bool:
    """Neither a word nor a number."""
    return (
        len(value) >= 6
        and not re.search(r"\s", value)
        and bool(re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*+]\w", value))
    )


def is_generated(value: str) -> bool:
    """Has a long run of mixed letters and digits, as a generated key has and a name has not."""
    runs = re.findall(r"[A-Za-z0-9+/]{16,}|[0-9a-f-]{36}", value)
    is_path = " " in value or re.match(r"[a-z][a-z.]+\d?/", value)
    return not is_path and any(len(re.findall(r"\d[A-Za-z]", run)) >= 2 for run in runs)


def is_secret(value: str, said: Says) -> bool:
    if stands_in(value):
        return False
    if said == Says.SECRET:
        is_wording = (" " in value or value.istitle()) and value.isascii() and _SPEAKS_OF_ONE.search(value)
        return len(value) >= 3 and not (is_wording and not is_mixed(value))
    if said == Says.MAYBE:
        return is_mixed(value) or (len(value) >= 20 and value.isalpha())
    return said == Says.KEY and is_generated(value)
