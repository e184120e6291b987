"""Finds a filing's main statements among its tables, by their titles and the labels of their rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from rebut.core.source import Passage, Source

_pattern = partial(re.compile, flags=re.IGNORECASE)
_FEWEST_ROWS, _FEWEST_ROWS_UNTITLED = 5, 12
_LONGEST = 12  # passages
_LONGEST_TITLE = 130
_LEAD_LINES = 6  # a title may stand this far above the rows
_YEAR = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?![\d,]\d)")


class _Kind(NamedTuple):
    name: str
    title: re.Pattern[str]
    rows: tuple[re.Pattern[str], ...]  # every such statement has one of each
    asked: re.Pattern[str]  # a word of a question that it answers


_KINDS = (
    _Kind(
        "Income statement",
        _pattern(
            r"statements? of (?:consolidated )?(?:\(?(?:net )?(?:income|loss)|operations|earnings|comprehensive)"
            r"|(?:income|earnings) statements?|profit (?:and|or|&) loss|\bP&L\b"
        ),
        (
            _pattern(r"revenue|sales|turnover|interest income|premiums|operating expenses"),
            _pattern(r"\btax|per (?:\w+ )?share|diluted"),
            _pattern(
                r"net \(?(?:income|earnings|loss|profit)|(?:profit|loss)\)? (?:for the|attributable|after)"
            ),
        ),
        _pattern(
            r"revenues?|sales|turnover|margins?|profit\w*|earnings|income|loss(?:es)?|eps|cogs|costs?|expenses?"
            r"|tax(?:es)?|ebit\w*|ro[ae]"
        ),
    ),
    _Kind(
        "Balance sheet",
        _pattern(r"balance sheets?|statements? of (?:consolidated )?(?:financial )?(?:position|condition)"),
        (
            _pattern(r"(?:total|net|current) assets"),
            _pattern(r"liabilities"),
            _pattern(r"equity|deficit|retained|share capital"),
            _pattern(r"\bcash"),
        ),
        _pattern(
            r"balance|assets?|liabilit\w+|debt|equity|inventor\w+|receivables?|payables?|working|liquidity"
            r"|leverage|solven\w+|quick|goodwill|cash|ro[ae]"
        ),
    ),
    _Kind(
        "Cash flow statement",
        _pattern(r"statements? of (?:consolidated )?cash ?flows?|cash ?flows? statements?"),
        (_pattern(r"operating activ|operations"), _pattern(r"\binvesting"), _pattern(r"\bfinancing")),
        _pattern(
            r"cash|cashflows?|flows?|fcf|capex|expenditures?|dividends?|buybacks?|repurchases?|depreciation"
        ),
    ),
)
# Words that leave a question one about figures, where "recognition" or "covenants" would not.
_GENERAL = _pattern(
    r"\w*\d\w*|total|net|gross|operating|free|capital|current|long|short|term|per|share|diluted|effective|goods|sold"
    r"|(?:ratio|rate|trend|year|quarter|statement|sheet|figure|amount|equivalent|account)s?|annual|fiscal|last|latest"
    r"|(?:gr[eo]w|chang|improv|increas|decreas|declin|ris|f[ae]ll|compar)\w*|consolidated|company"
)
_LONG_QUESTION = 6  # words that count


class Statement(NamedTuple):
    name: str
    passages: range
    year: int  # the latest in its headings, or 0


def statements_of(source: Source) -> list[Statement]:
    """At most one of each kind. Of several, a titled one comes first, and then the first that is no summary."""
    tables = list(_tables(source.passages))
    found = []
    for kind in _KINDS:
        fitting = [fit for at in range(len(tables)) if (fit := _fit(kind, tables[at : at + 3]))]
        surest = max((fit.sureness for fit in fitting), default=0)
        fitting = [fit for fit in fitting if fit.sureness == surest]
        most = max((fit.rows for fit in fitting), default=0)
        if numbers := next((fit.passages for fit in fitting if fit.rows >= 0.7 * most), None):
            own = [rows for number in numbers for rows in source.passages[number].tables]
            headings = " ".join(heading for rows in own for column in rows.columns for heading in column)
            found.append(Statement(kind.name, numbers, max(map(int, _YEAR.findall(headings)), default=0)))
    return found


def statement_titled(source: Source, title: str) -> Statement | None:
    """The main statement that goes by this title, whatever the filing itself calls it."""
    names = [kind.name for kind in _KINDS if kind.title.search(title)]
    if not names or re.search(r"(?i)comprehensive|\b(?:note|off|supplemental)\b", title):
        return None
    return next((each for each in statements_of(source) if each.name in names), None)


def asked_for(words: Sequence[str], names: Collection[str] = ()) -> list[str]:
    """The statements that answer a question of these words, the likeliest first. `names` are of companies."""
    votes = {kind.name: sum(bool(kind.asked.fullmatch(word)) for word in words) for kind in _KINDS}
    known = (_GENERAL, *(kind.asked for kind in _KINDS))
    own = [word for word in words if word not in names]
    others = [word for word in own if not any(pattern.fullmatch(word) for pattern in known)]
    if len(own) < _LONG_QUESTION and 3 * len(others) > len(own):
        return []
    return sorted(filter(votes.__getitem__, votes), key=lambda name: -votes[name])


class _Table(NamedTuple):
    passages: range
    titles: list[str]  # the short lines above it, and its first column's heading
    labels: str
    rows: int  # those with a figure
    figures: int


def _tables(passages: Sequence[Passage]) -> Iterator[_Table]:
    """Runs of passages whose rows have the same title and headings."""
    runs: list[list[int]] = []
    before = None
    for number, passage in enumerate(passages):
        shape = passage.tables and (passage.tables[0].title, passage.tables[-1].columns[1:2])
        if shape and shape == before:
            runs[-1].append(number)
        elif shape:
            runs.append([number])
        before = shape
    for run in runs:
        first, own = passages[run[0]], [passages[number] for number in run]
        above = first.text.split("\n")[: first.tables[0].first + 2][-_LEAD_LINES - 2 :]
        titles = [first.locator, *first.tables[0].title.split(" / "), *first.context.split("\n"), *above]
        lines = [line for each in own for line in each.text.split("\n")[each.tables[0].first :]]
        cells = [line.strip("| ").partition("|") for line in lines]
        yield _Table(
            range(run[0], run[-1] + 1),
            [title.partition(" | ")[0].strip() for title in titles],
            "\n".join(label for label, _, _ in cells if len(label) < 2 * _LONGEST_TITLE),
            sum(any(map(str.isdigit, figures)) for _, _, figures in cells),
            sum(any(map(str.isdigit, cell)) for _, _, figures in cells for cell in figures.split("|")),
        )


def _is_titled(kind: _Kind, table: _Table) -> bool:
    """By a heading, and not by a sentence that mentions the statement."""
    return any(
        len(title) < _LONGEST_TITLE and not title.endswith((":", ".")) and kind.title.search(title)
        for title in table.titles
    )


class _Fit(NamedTuple):
    sureness: int  # 2 with its title and all of its rows, 1 with the rows alone, 0 with the title and some
    rows: int
    passages: range


def _fit(kind: _Kind, tables: Sequence[_Table]) -> _Fit | None:
    """If the first table begins such a statement. One that runs over a page goes on in the next tables."""
    first, titled = tables[0], _is_titled(kind, tables[0])
    if not titled and first.rows < _FEWEST_ROWS_UNTITLED:
        return None
    if sum(bool(each.title.search(first.labels)) for each in _KINDS) > 1 and first.figures < 1.5 * first.rows:
        return None  # a table of contents
    labels, rows, stop, is_whole = "", 0, first.passages.start, False
    for table in tables if titled else tables[:1]:
        other = table is not first and any(_is_titled(each, table) for each in _KINDS if each is not kind)
        goes_on = not is_whole or (_is_titled(kind, table) and "continued" in " ".join(table.titles).lower())
        apart = table.passages.start > stop + 1 or table.passages.stop - first.passages.start > _LONGEST
        if other or apart or not goes_on:
            break
        labels, rows, stop = f"{labels}\n{table.labels}", rows + table.rows, table.passages.stop
        is_whole = all(pattern.search(labels) for pattern in kind.rows)
    if is_whole and rows >= _FEWEST_ROWS:
        return _Fit(1 + titled, rows, range(first.passages.start, stop))
    has_some = titled and rows and first.rows >= _FEWEST_ROWS and kind.rows[0].search(first.labels)
    return _Fit(0, first.rows, first.passages) if has_some else None
