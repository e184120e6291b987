"""Picks one figure for each measure and period from all that a company has filed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from rebut.corpus.sources.edgar.concepts import ANCHORS, MEASURES, Measure

_ANNUAL_FORMS = ("10-K", "20-F", "40-F")
_FORMS = (*_ANNUAL_FORMS, "10-Q", "6-K", "8-K")  # a proxy statement repeats net income, unaudited
_YEAR = range(350, 381)  # days; 52 and 53 weeks too
_QUARTER = range(77, 120)  # 12 to 17 weeks


class Period(NamedTuple):
    end: date
    start: date | None = None  # a balance has none

    @property
    def days(self) -> int:
        return (self.end - self.start).days + 1 if self.start else 0


class Filing(NamedTuple):
    filed: date
    accession: str
    form: str


class _Fact(NamedTuple):
    basis: tuple[str, str]  # taxonomy and currency
    concept: str
    period: Period
    filing: Filing
    value: Decimal
    fiscal_year: int | None  # of the filing, and not of the period


@dataclass(frozen=True)
class Amount:
    value: Decimal
    filings: frozenset[Filing]
    concept: str
    caveat: str = ""
    derivation: str = ""


class Accounts:
    """`years` and `quarters` run from the newest to the oldest."""

    def __init__(self, facts: dict[str, Any], as_of: date | None) -> None:
        known = [fact for fact in _facts(facts) if as_of is None or fact.filing.filed <= as_of]
        self.last_filed = max((fact.filing.filed for fact in known), default=date.min)
        self.taxonomy, self.currency = basis = _basis(known)
        self._history: dict[str, dict[Period, list[_Fact]]] = {}
        known = sorted((fact for fact in known if fact.basis == basis), key=lambda fact: fact.filing)
        for fact in known:
            self._history.setdefault(fact.concept, {}).setdefault(fact.period, []).append(fact)
        names = {name for measure in ANCHORS for name in (*measure.concepts, *measure.substitutes)}
        anchors = [fact for fact in known if fact.concept in names and fact.period.start]
        # A 10-Q may hold the trailing twelve months, which are no fiscal year.
        annual = [f for f in anchors if f.period.days in _YEAR and f.filing.form.startswith(_ANNUAL_FORMS)]
        self.years = _distinct([fact.period for fact in annual])
        self.quarters = _distinct(_quarters([fact.period for fact in anchors]))
        self.fiscal_years = _fiscal_years(annual)

    def figure(self, measure: Measure, period: Period) -> Amount | None:
        for concepts in (measure.concepts, *((name,) for name in measure.substitutes)):
            found = [figure for name in concepts if (figure := self._reported(name, period))]
            if not found and period.days in _QUARTER:
                found = [figure for name in concepts if (figure := self._difference(name, period))]
            if found:
                latest = max(found, key=lambda figure: max(figure.filings))
                return replace(latest, caveat=measure.substitutes.get(latest.concept, ""))
        return None

    def year_before(self, period: Period) -> Period | None:
        peers = self.years if period.days in _YEAR else self.quarters
        return next((peer for peer in peers if (period.end - peer.end).days in _YEAR), None)

    def _reported(self, concept: str, period: Period) -> Amount | None:
        history = self._history.get(concept, {}).get(period)
        return Amount(history[-1].value, frozenset({history[-1].filing}), concept) if history else None

    def _difference(self, concept: str, quarter: Period) -> Amount | None:
        """Cash flows are filed year to date, and a fourth quarter only as part of its year."""
        periods = self._history.get(concept, {})
        for longer, whole in periods.items():
            shorter = Period(quarter.end - timedelta(quarter.days), longer.start)
            part = periods.get(shorter) if longer.end == quarter.end else None
            if part and not _restated_since(whole, part) and not _restated_since(part, whole):
                months = [round(period.days / 30.4) for period in (longer, shorter)]
                return Amount(
                    whole[-1].value - part[-1].value,
                    frozenset({whole[-1].filing, part[-1].filing}),
                    concept,
                    derivation=f"{months[0]} months less {months[1]} months",
                )
        return None


def _facts(facts: dict[str, Any]) -> Iterator[_Fact]:
    concepts = [name for measure in MEASURES for name in (*measure.concepts, *measure.substitutes)]
    for taxonomy in ("us-gaap", "ifrs-full"):
        for concept in concepts:
            for unit, rows in facts.get(taxonomy, {}).get(concept, {}).get("units", {}).items():
                for row in rows:
                    if not row["form"].startswith(_FORMS) or not isinstance(row["val"], int | float):
                        continue
                    start = date.fromisoformat(row["start"]) if row.get("start") else None
                    period = Period(date.fromisoformat(row["end"]), start)
                    filing = Filing(date.fromisoformat(row["filed"]), row["accn"], row["form"])
                    if period.end <= filing.filed:  # anything else is a forecast or a slip
                        value = Decimal(str(row["val"]))
                        yield _Fact((taxonomy, unit), concept, period, filing, value, row.get("fy"))


def _basis(facts: list[_Fact]) -> tuple[str, str]:
    """That of the newest statements. A translation for convenience covers fewer periods than the original."""
    flows = [fact for fact in facts if fact.period.start]
    if not flows:
        return "", ""
    newest = max(flows, key=lambda fact: (fact.period.end, fact.filing)).filing
    return Counter(fact.basis for fact in flows if fact.filing == newest).most_common(1)[0][0]


def _restated_since(history: list[_Fact], other: list[_Fact]) -> bool:
    """If so, the two are on different bases, and their difference means nothing."""
    since = next(fact for fact in history if fact.value == history[-1].value)
    return since is not history[0] and since.filing.filed > other[-1].filing.filed


def _quarters(periods: list[Period]) -> list[Period]:
    reported = [period for period in periods if period.days in _QUARTER]
    ends = {period.end for period in reported}
    spans = sorted(set(periods))
    between = (
        Period(longer.end, shorter.end + timedelta(1))
        for longer in spans
        for shorter in spans
        if longer.start == shorter.start and longer.end not in ends
    )
    return reported + [period for period in between if period.days in _QUARTER]


def _distinct(periods: list[Period]) -> list[Period]:
    """Filers mistype dates. Of periods that end within days of each other, the one most used is kept."""
    kept: list[Period] = []
    for period, _ in Counter(periods).most_common():
        if all(abs((period.end - other.end).days) > 10 for other in kept):
            kept.append(period)
    return sorted(kept, reverse=True)


def _fiscal_years(annual: list[_Fact]) -> dict[Period, int]:
    """The filer's own name for a year is the `fy` of the report whose newest year it is."""
    newest = {fact.filing: fact for fact in sorted(annual, key=lambda fact: fact.period)}
    names = {
        fact.period: fact.fiscal_year
        for fact in newest.values()
        if fact.fiscal_year and fact.period.end.year - fact.fiscal_year in (0, 1)
    }
    uses = Counter(names.values())
    return {period: name for period, name in names.items() if uses[name] == 1}
