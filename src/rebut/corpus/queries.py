"""What a query asks for: words to rank by, and strings to find exactly."""

import re
from itertools import pairwise
from typing import NamedTuple

from rebut.corpus.index import UNSPACED, WORD, spaced

_STOP_WORDS = frozenset(
    """a about after all an and any are as at be been before being but by can could did do does for from had has
    have how i if in into is it its keep less likely may me might more most much my no not of on or our over really
    s should so than that the their them then there these they this through to too under us versus vs was we were
    what when where whether which while who why will with would you your""".split()  # noqa: SIM905
)
# What people ask about, and the words that documents use for it.
_ALSO = {
    "revenue": ("net sales", "total revenues"),
    "sales": ("revenues",),
    "earnings": ("net income", "per share", "operating income"),
    "profit": ("net income", "operating income", "earnings from operations"),
    "profitable": ("operating margin", "operating income", "earnings from operations"),
    "profitability": ("operating margin", "operating income", "earnings from operations"),
    "margin": ("gross profit", "operating margin"),
    "eps": ("per share",),
    "outlook": ("guidance", "expect"),
    "guidance": ("outlook", "expect"),
    "forecast": ("outlook", "guidance", "expect"),
    "debt": ("borrowings", "principal payments", "total debt"),
    "leverage": ("total debt", "net debt", "borrowings"),
    "liquidity": ("cash and cash equivalents", "borrowing capacity", "revolving credit"),
    "cash": ("operating activities",),
    "fcf": ("free cash flow", "operating activities", "capital expenditures"),
    "capex": ("capital expenditures", "property plant and equipment additions"),
    "buyback": ("repurchase",),
    "lawsuit": ("litigation", "legal proceedings"),
    "legal": ("litigation", "legal proceedings"),
    "competition": ("competitors",),
    "staff": ("employees", "workforce"),
    "labor": ("employees", "union"),
    "labour": ("employees", "union"),
}
DEFINES = (
    r"\b(?:def|class|func|function|fn|type|struct|enum|interface|trait|const|define)\b(?: \([^()\n]*\))? +"
)
_MOST_TERMS = 60
_MOST_STRINGS = 6
_LONGEST_LINE = 200  # characters
_QUOTED = re.compile(r"\"([^\"\n]{1,300})\"|`([^`\n]{1,300})`|“([^”\n]{1,300})”|^'([^\n]{1,300})'$")
# What tells code from a word: snake_case, camelCase, call( or index[, a.bc, a::b, a->b, --flag or @name.
_CODE = re.compile(
    r"_|[a-z\d][A-Z][a-z]|[a-z]{2}[A-Z]|\w[(\[]|[a-zA-Z)\]]\.[a-zA-Z]\w|\w(?:::|->)\w|^(?:--|@)[a-z]"
)


class Query(NamedTuple):
    words: list[str]  # those that say something
    terms: list[str]  # they, adjacent pairs and known equivalents
    strings: list[str]  # quoted, or written as code
    is_exact: bool  # it holds nothing but its strings


def parse(query: str) -> Query:
    query = query.strip()
    words = WORD.findall(spaced(query).lower())
    single = [
        word for word in words if word not in _STOP_WORDS and (len(words) == 1 or not UNSPACED.match(word))
    ]
    pairs = [f"{first} {second}" for first, second in pairwise(words) if not {first, second} & _STOP_WORDS]
    years = [word[2:] for word in single if re.fullmatch(r"fy\d{4}", word)]
    equivalents = [
        other for word in single for other in _ALSO.get(word) or _ALSO.get(word.removesuffix("s"), ())
    ]
    single = list(dict.fromkeys([*single, *years]))[:_MOST_TERMS]
    terms = list(dict.fromkeys([*single, *pairs[:_MOST_TERMS], *equivalents])) or words[:_MOST_TERMS]
    quoted = ["".join(found).strip() for found in _QUOTED.findall(query)]
    bare = _QUOTED.sub(" ", query).split()
    code = [
        re.sub(r"^[('\"]+|(?<=\w)[.,;:?!'\"]+$|(?<=\()\)\W*$", "", word)
        for word in bare
        if _CODE.search(word)
    ]
    # Signs alone, or several words with code among them, may be a line of code, to be found as it stands.
    may_be_code = not words or (code and len(query.split()) > 1)
    line = query if bare and may_be_code and "\n" not in query and len(query) < _LONGEST_LINE else ""
    strings = list(dict.fromkeys(filter(None, [line, *quoted, *code])))
    is_exact = bool(strings) and (len(code) == len(bare) or not words)
    return Query(single, terms, strings[:_MOST_STRINGS], is_exact)


def pattern_of(string: str) -> re.Pattern[str]:
    """In any case, and however its lines were broken or its apostrophes typed."""
    parts = (re.sub("['’]", "['’]", re.escape(part)) for part in string.split())
    return re.compile(r"\s+".join(parts), re.IGNORECASE)
