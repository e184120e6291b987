"""Writes the figures as short sentences that can be quoted, one for each topic and period."""

from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from rebut.core.grid import Rows
from rebut.core.places import Label
from rebut.core.source import Passage
from rebut.corpus.sources.edgar import concepts
from rebut.corpus.sources.edgar.accounts import Accounts, Amount, Filing, Period
from rebut.corpus.sources.edgar.concepts import Measure

_PERIODS = 4
_NOT_FILED = "not in the XBRL data"
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£"}
_MONTHS = "January February March April May June July August September October November December"


class _Missing(Exception):
    """Holds the name of a measure that was not filed."""


class _Line:
    """Writes about one period, and remembers the figures that it used."""

    def __init__(self, accounts: Accounts, period: Period) -> None:
        self.accounts, self.period = accounts, period
        self.used: list[Amount] = []

    def revenue(self) -> str:
        revenue = self._need(concepts.REVENUE)
        text = f"revenue was {self._amount(revenue)}"
        before = self.accounts.year_before(self.period)
        earlier = self.accounts.figure(concepts.REVENUE, before) if before else None
        if earlier and earlier.value > 0 and earlier.caveat == revenue.caveat:
            self.used.append(earlier)
            text += f", {_change((revenue.value / earlier.value - 1) * 100, '%')} year over year"
        return text

    def gross_margin(self) -> str:
        return self._margin("gross", "profit", _Line._gross_profit)

    def operating_margin(self) -> str:
        return self._margin("operating", "income", lambda line: line._need(concepts.OPERATING_INCOME))

    def net_margin(self) -> str:
        return self._margin("net", "income", lambda line: line._need(concepts.NET_INCOME))

    def ebitda(self) -> str:
        ebitda = self._ebitda()
        text = f"EBITDA was {self._amount(ebitda)}"
        if (margin := self._share(ebitda)) is not None:
            text += f"; EBITDA margin was {_rounded(margin)}%"
        return f"{text}; depreciation and amortization was {self._amount(self._need(concepts.DEPRECIATION))}"

    def cash_flow(self) -> str:
        operating, capex = self._need(concepts.OPERATING_CASH_FLOW), self._find(concepts.CAPEX)
        text = f"operating cash flow was {self._amount(operating)}"
        if capex is None:
            return f"{text}; capex was not found, so free cash flow is unknown"
        free = self._money(operating.value - capex.value)
        return f"{text}; capex was {self._amount(capex)}; free cash flow was {free}"

    def leverage(self) -> str:
        parts, cash = self._debts(), self._balance(concepts.CASH)
        held = f"cash was {self._amount(cash)}" if cash else "cash was not found"
        if not parts:
            if not cash:
                raise _Missing("debt or cash")
            return f"{held}; no debt figure was found, which does not prove that there was none"
        debt = sum((figure.value for _, figure in parts), Decimal())
        text = f"debt was {self._money(debt)}"
        if len(parts) > 1:
            text += f" ({' plus '.join(f'{part.name} {self._amount(figure)}' for part, figure in parts)})"
        elif parts[0][0] is not concepts.TOTAL_DEBT:
            text += f" ({', '.join(filter(None, (parts[0][0].name, parts[0][1].caveat)))})"
        text += f"; {held}"
        if cash:
            net = debt - cash.value
            text += f"; net {'cash' if net < 0 else 'debt'} was {self._money(abs(net))}"
        return text + (self._multiples(debt, cash) if debt and self.period in self.accounts.years else "")

    def _multiples(self, debt: Decimal, cash: Amount | None) -> str:
        try:
            ebitda = self._ebitda().value
        except _Missing:
            return "; EBITDA is unknown, so there is no leverage ratio"
        if ebitda <= 0:
            return "; EBITDA was not positive, so there is no leverage ratio"
        text = f"; debt to EBITDA was {_rounded(debt / ebitda)}x"
        if cash and debt > cash.value:
            text += f"; net debt to EBITDA was {_rounded((debt - cash.value) / ebitda)}x"
        return text

    def _debts(self) -> list[tuple[Measure, Amount]]:
        """Parts that do not overlap."""

        def found(*measures: Measure) -> list[tuple[Measure, Amount]]:
            return [(measure, figure) for measure in measures if (figure := self._balance(measure))]

        if total := found(concepts.TOTAL_DEBT):
            return total
        noncurrent = found(concepts.NONCURRENT_DEBT)
        if not noncurrent and (long_term := found(concepts.LONG_TERM_DEBT)):
            return long_term + found(concepts.SHORT_TERM_DEBT)
        current = found(concepts.CURRENT_DEBT) or found(concepts.CURRENT_PORTION, concepts.SHORT_TERM_DEBT)
        return (noncurrent or found(*concepts.INSTRUMENTS)) + current

    def _margin(self, kind: str, noun: str, profit_of: Callable[["_Line"], Amount]) -> str:
        profit = profit_of(self)
        amount = self._amount(replace(profit, value=abs(profit.value)))
        text = f"{kind} {'loss' if profit.value < 0 else noun} was {amount}"
        if (margin := self._share(profit)) is None:
            return f"{text}; there is no revenue figure to give a margin"
        text += f"; {kind} margin was {_rounded(margin)}%"
        if before := self.accounts.year_before(self.period):
            earlier = _Line(self.accounts, before)
            try:
                earlier_margin = earlier._share(profit_of(earlier))
            except _Missing:
                return text
            if earlier_margin is not None and earlier._caveats() == self._caveats():
                self.used += earlier.used
                text += f", {_change(margin - earlier_margin, ' points')} year over year"
        return text

    def _gross_profit(self) -> Amount:
        if reported := self._find(concepts.GROSS_PROFIT):
            return reported
        if not (cost := self._find(concepts.COST_OF_REVENUE)):
            raise _Missing("gross profit or cost of revenue")
        revenue = self._need(concepts.REVENUE)
        return replace(revenue, value=revenue.value - cost.value, derivation="revenue less cost of revenue")

    def _ebitda(self) -> Amount:
        income = self._need(concepts.OPERATING_INCOME)
        return replace(income, value=income.value + self._need(concepts.DEPRECIATION).value)

    def _share(self, figure: Amount) -> Decimal | None:
        revenue = self._find(concepts.REVENUE)
        return figure.value / revenue.value * 100 if revenue and revenue.value > 0 else None

    def _caveats(self) -> set[str]:
        return {figure.caveat for figure in self.used}

    def _find(self, measure: Measure, period: Period | None = None) -> Amount | None:
        if figure := self.accounts.figure(measure, period or self.period):
            self.used.append(figure)
        return figure

    def _balance(self, measure: Measure) -> Amount | None:
        return self._find(measure, Period(self.period.end))

    def _need(self, measure: Measure) -> Amount:
        if figure := self._find(measure):
            return figure
        raise _Missing(measure.name)

    def _amount(self, figure: Amount) -> str:
        notes = ", ".join(filter(None, (figure.caveat, figure.derivation)))
        return self._money(figure.value) + (f" ({notes})" if notes else "")

    def _money(self, value: Decimal) -> str:
        size, currency = abs(value), self.accounts.currency
        number = f"{_rounded(size / 10**6)} million" if size >= 10**7 else f"{size:,.0f}"
        return f"{'-' * (value < 0)}{_SYMBOLS.get(currency, f'{currency} ')}{number}"


_TOPICS: tuple[tuple[str, Callable[[_Line], str]], ...] = (
    ("Revenue and computed growth", _Line.revenue),
    ("Operating margin, computed as operating income / revenue", _Line.operating_margin),
    (
        "Free cash flow, computed as operating cash flow less capex (property and equipment only)",
        _Line.cash_flow,
    ),
    (
        "Debt and leverage, without operating leases; net debt is debt less cash, without investments",
        _Line.leverage,
    ),
    ("Gross margin, computed as gross profit / revenue", _Line.gross_margin),
    ("Net margin, computed as the parent's net income / revenue", _Line.net_margin),
    ("EBITDA, computed as operating income plus depreciation and amortization", _Line.ebitda),
)


def passages_of(accounts: Accounts) -> tuple[Passage, ...]:
    newest = max(period.end for period in (*accounts.years, *accounts.quarters))
    recent = [period for period in accounts.quarters if (newest - period.end).days < 350]
    latest, earlier, gaps = [], [], []
    tags: set[str] = set()
    for span, periods in (("year", accounts.years[:_PERIODS]), ("quarter", recent[:_PERIODS])):
        if not periods:
            gaps.append(f"No figures by {span} were found.")
            continue
        for title, write in _TOPICS:
            lines = [_Line(accounts, period) for period in periods]
            sentences = [(line, _sentence(line, write)) for line in lines]
            tags.update(figure.concept for line in lines for figure in line.used)
            if not any(line.used for line in lines):
                gaps.append(f"{title.split(',')[0]} by {span}: {sentences[0][1]}.")
                continue
            # Two short passages fit a small context. Only the newer has the title, so that a search prefers it.
            latest.append(_passage(title, title, span, sentences[:2]))
            earlier += (
                [_passage(f"Earlier {span}s, by the same rule", title, span, sentences[2:])]
                if sentences[2:]
                else []
            )
    notes = [Passage(text="\n".join(["Data gaps.", *gaps, ""]), place=Label(_NOT_FILED))] if gaps else []
    named = f"XBRL concepts ({accounts.taxonomy}): {', '.join(sorted(tags))}.\n"
    return (*latest, *notes, *earlier, Passage(text=named, place=Label("concepts used")))


def _sentence(line: _Line, write: Callable[[_Line], str]) -> str:
    try:
        return write(line)
    except _Missing as absent:
        line.used.clear()
        return f"no figure was found for {absent}"


def _passage(title: str, topic: str, span: str, sentences: list[tuple[_Line, str]]) -> Passage:
    body = "".join(f"{_name(line, span)}: {sentence}.\n" for line, sentence in sentences)
    filings = _trace([line for line, _ in sentences])
    rows = Rows(((), (topic,)), first=1, count=len(sentences), title=topic, borders="colon")
    return Passage(text=f"{title}.\n{body}", place=Label(filings or _NOT_FILED), tables=(rows,))


def _name(line: _Line, span: str) -> str:
    end = line.period.end
    ended = f"ended {_MONTHS.split()[end.month - 1]} {end.day}, {end.year}"
    fiscal_year = line.accounts.fiscal_years.get(line.period)
    return f"Fiscal {fiscal_year}, {ended}" if fiscal_year else f"{span.capitalize()} {ended}"


def _trace(lines: list[_Line]) -> str:
    """Each filing, with the months in which the periods end whose lines rest on it."""
    ends: dict[Filing, dict[str, None]] = {}
    for line in lines:
        for figure in line.used:
            for filing in figure.filings:
                ends.setdefault(filing, {})[f"{line.period.end:%Y-%m}"] = None
    return "; ".join(
        f"{filing.form} {filing.accession} filed {filing.filed}"
        + (f" (for {', '.join(ends[filing])})" if len(lines) > 1 and len(ends) > 1 else "")
        for filing in sorted(ends, reverse=True)
    )


def _rounded(value: Decimal) -> str:
    return f"{value.quantize(Decimal('0.1'), ROUND_HALF_UP):z,}"


def _change(change: Decimal, unit: str) -> str:
    size = _rounded(abs(change))
    return "flat" if size == "0.0" else f"{'up' if change > 0 else 'down'} {size}{unit}"
