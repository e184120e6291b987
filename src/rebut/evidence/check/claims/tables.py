"""Reads a table row with the unit line and column headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from rebut.evidence.check.claims import units, wording
from rebut.evidence.check.claims import vocabulary as v
from rebut.evidence.check.claims.figures import Figure, find_figures
from rebut.evidence.check.claims.periods import (
    ANY_TIME,
    EARLY_MONTH,
    YEAR,
    Period,
    read_period,
    spans_in,
    years_of,
)
from rebut.evidence.check.claims.statements import Statement, read_sentence
from rebut.evidence.check.claims.units import any_of, words

_CURRENCY = any_of(units.CURRENCIES)
_UNIT_LINE = re.compile(
    rf"(?<![\w.])(?:(?:in|en) (?:(?:{_CURRENCY}) ?)?(?P<word>thousands|millions|billions|mio|tsd|mrd)\b|"
    rf"(?:{_CURRENCY}) ?\(?['’]?(?P<short>{any_of(units.SCALES)}|000s?)\b(?![.,]?\d)|['’](?P<zeros>000)|"
    rf"\((?P<alone>thousands|millions|billions|000s?)\b|(?P<prefix>[kmt]|mio\.? )(?:eur|usd|sek|nok|dkk|chf|€)(?!\w))",
    re.IGNORECASE,
)
_NAMED_CURRENCY = re.compile(rf"(?<![a-z])(?:{_CURRENCY})(?![a-z]{{3}})", re.IGNORECASE)
_CELL = re.compile(r"[$€£¥(−–—+-]*[\d.,]*(?:[%)]|p|x|bps|pts?|pp|m|bn)*|n/?[am]", re.IGNORECASE)
_PER_SHARE = words(r"per (?:\w+ )?share|eps|dps|price")
_CENTS = re.compile(r"\b(?:cents|pence|cps)\b|\([pc]\)", re.IGNORECASE)
_PERCENT = re.compile(r"%|\b(?:margins?|rate|percent(?:age)?)\b", re.IGNORECASE)
_CHANGE = re.compile(r"\b(?:change|growth|var\w*|yoy)\b|[∆Δ]", re.IGNORECASE)
_NET_CHANGE = re.compile(r"Net \(?(?:increase|decrease|change)\b")
_COUNT = words(r"number|employees|headcount|stores|shares|units|deliveries|customers|ratio|days")
_CLOSING_UNITS = [u for u in units.UNITS if len(u) > 1 and u not in ("year", "month", "week", "day")]
_ESTIMATE = re.compile(r"\b(?:FY ?)?\d{2,4}[EFB]\b")  # as in 2026E
_MONTHLY = re.compile(r"\b(?:monthly|(?:per|a) month)\b|/ ?mo(?:nth)?\b", re.IGNORECASE)
_MEASURE = re.compile(
    rf"\(({any_of(units.UNITS)})\)|[ _]({any_of(_CLOSING_UNITS)})$",
    re.IGNORECASE,
)
_UNKNOWN_SCALES = (1e3, 1e6, 1e9)


@dataclass(frozen=True)
class Scale:
    factor: float
    currency: str


@dataclass(frozen=True)
class Column:
    heading: str = ""
    period: Period = ANY_TIME


def scale_in(text: str) -> Scale | None:
    """What the last unit line says."""
    matches = list(_UNIT_LINE.finditer(text))
    if not matches:
        return None
    match = matches[-1]
    word = next(group for group in match.groups() if group).lower().strip(". ")
    line = text[max(text.rfind("\n", 0, match.start()) + 1, match.start() - 20) : match.end() + 20]
    currency = _NAMED_CURRENCY.search(line.partition("\n")[0])
    return Scale(
        units.SCALES.get(word, 1e3), units.CURRENCIES.get(currency[0].lower(), "") if currency else ""
    )


def is_row(line: str) -> bool:
    if " | " in line:
        return True
    tail = _label_and_cells(line)[1]
    numbers = [token for token in tail if re.search(r"\d", token)]
    return len(numbers) > 1 and not tail[-1].endswith((".", ",")) and not numbers[0].endswith(",")


def read_row(row: str, above: list[str], decimal_comma: bool) -> list[Statement]:
    """`above` is the lines before the row, with a reader's own headings last."""
    label, cells = _cells(row, decimal_comma)
    header = _header(above)
    columns = _piped_columns(row, above) or _spaced_columns([cell for _, cell in cells], header)
    scale = scale_in("\n".join(above))
    if len(label.split()) < 3 and not wording.metrics_in(label):  # "Diluted", under "Earnings per share:"
        parent = next(
            (line for line in reversed(above[-3:]) if line.endswith(":") and "following" not in line), ""
        )
        label = f"{parent} {label}".strip()
    currency = next((cell.currency for _, cell in cells if cell.currency), "")
    dated = any(column.period.years for column in columns.values())
    statements = []
    for place, cell in cells:
        column = columns.get(place, Column())
        about = f"{label} {column.heading}"
        mentions = wording.metrics_in(label) or wording.metrics_in(column.heading)
        metric = mentions[0].name if len({wording.family(m.name) for m in mentions}) == 1 else ""
        is_growth = metric == "sales.comparable" or "growth" in label.lower()
        change = bool(_CHANGE.search(column.heading)) or (
            is_growth and (cell.unit == "percent" or "%" in label)
        )
        signed = wording.family(metric) in v.SIGNED and not change
        base = Statement(
            cell,
            metric=metric,
            name=label if metric else "",
            role="change"
            if change or _NET_CHANGE.match(label)
            else ""
            if cell.unit == "percent"
            else "level",
            move=("down" if cell.negative else "up") if change else "",
            sign=(-1 if cell.negative or wording.sign_in(label) < 0 else 1) if signed else 0,
            period=column.period
            if column.period.years or column.period.span or dated
            else read_period(label),
            forecast=True if _is_forecast(label, column.heading) else None,
            clause=about,
            label=label,
            subject=wording.subject_words(about),
        )
        own_scale = scale_in(about) or scale
        per = units.RATES["month"] if _MONTHLY.search(about) else cell.per
        written = replace(cell, currency=cell.currency or currency, per=per)
        for figure, sure in _readings(written, about, own_scale):
            statements.append(replace(base, figure=figure, sure=sure))
        if not metric and cell.bare:
            statements += (
                replace(base, figure=other, sure=False) for other in _unscaled(cell, column, above)
            )
    # A label may have figures of its own: "$500 million of 4.5% notes".
    named = [fact for fact in read_sentence(label, decimal_comma=decimal_comma) if not fact.figure.bare]
    return _ordered(statements) + named


def _is_forecast(label: str, heading: str) -> bool:
    return wording.is_forecast(heading) or bool(_ESTIMATE.search(heading)) or label.startswith("Expected ")


def name_of(row: str) -> str:
    """The label of a row that is about a segment, place or company, and not a metric."""
    label = _cells(row, decimal_comma=False)[0].strip() if is_row(row) else ""
    return label if wording.subject_words(label) and not wording.metrics_in(label) else ""


def _cells(row: str, decimal_comma: bool) -> tuple[str, list[tuple[int, Figure]]]:
    """The row's label, and its figures with their places."""
    if " | " in row:
        texts = [re.sub(r"(?<=\d) (?=\d{3}\b)", "\u00a0", text.strip()) for text in row.split("|")]
        read = [find_figures(text, decimal_comma=decimal_comma) for text in texts]
        label = " ".join(text for text, found in zip(texts, read, strict=True) if not found)
        return label, [(place, figure) for place, found in enumerate(read) for figure in found]
    label, tail = _label_and_cells(row)
    texts = re.sub(r"(?<=[$€£¥(]) | (?=%)", "", " ".join(tail)).split()
    cells = [(n, f) for n, text in enumerate(texts) for f in find_figures(text, decimal_comma=decimal_comma)]
    return label, cells


def _label_and_cells(line: str) -> tuple[str, list[str]]:
    """Of a row whose cells are set apart by spaces alone."""
    tokens = line.split()
    cut = next((n for n in range(len(tokens), 0, -1) if not _is_cell(tokens[n - 1])), 0)
    if tokens[cut : cut + 1] in (["%"], ["%)"], ["(%)"]):
        cut += 1
    return " ".join(tokens[:cut]), tokens[cut:]


def _is_cell(token: str) -> bool:
    """In "due in 2030. 41", a sentence ends and a page number follows."""
    return bool(_CELL.fullmatch(token)) and not re.search(r"\d\.$", token)


def _header(above: list[str]) -> list[str]:
    """The nearest line of years, last, after the few lines that lead up to it."""
    for index in range(len(above) - 1, -1, -1):
        line = above[index]
        if len(YEAR.findall(line)) > 1 and not re.search(
            r"\b(?:and|in 20\d\d|compared|with|was|were)\b", line
        ):
            return [
                line for line in above[max(0, index - 14) : index] if not is_row(line) and len(line) < 70
            ] + [line]
        if len(line) > 90 and line.endswith("."):
            break
    return []


def _piped_columns(row: str, above: list[str]) -> dict[int, Column]:
    width = row.count("|")
    for line in reversed(above):
        if width and line.count("|") == width and not any(find_figures(cell) for cell in line.split("|")[1:]):
            headings = [heading.strip() for heading in line.split("|")]
            if any(re.search(r"\w", heading) for heading in headings):
                return {n: Column(text, read_period(text)) for n, text in enumerate(headings)}
    return {}


def _spaced_columns(cells: list[Figure], header: list[str]) -> dict[int, Column]:
    if not header or any(" | " in line for line in header[-1:]):
        return {}
    years = [years_of(match) for match in YEAR.finditer(header[-1])]
    top = " ".join(header)
    early = bool(EARLY_MONTH.search(" ".join(header[-3:])))
    periods = [
        Column(period=Period(named | {max(named) - early}, span, ends=max(named) * early))
        for named, span in zip(years, _own_spans(header[-1]) or _spans(YEAR.sub("", top), years), strict=True)
    ]
    extra = len(cells) - len(years)
    if extra == 0:
        return dict(enumerate(periods))
    if extra == len(years) and all(cell.unit == "percent" for cell in cells[1::2]):
        return {n: periods[n // 2] for n in range(len(cells))}
    if (
        extra == 1
        and cells[0].bare
        and cells[0].value < 40
        and cells[0].step == 1
        and re.search(r"\bNotes?\b", top)
    ):
        return dict(enumerate(periods, 1))
    if 0 < extra <= 2 and _CHANGE.search(top):
        heading = "change %" if "%" in top else "change"
        return dict(enumerate(periods + [Column(heading)] * extra))
    return {}


def _own_spans(line: str) -> list[str]:
    """Of a line such as "Q3 2025 Q3 2024 9M 2025 9M 2024", where every year has one."""
    ends = [match.end() for match in YEAR.finditer(line)]
    spans = [read_period(line[start:end]).span for start, end in pairwise([0, *ends])]
    return spans if all(spans) else []


def _spans(heading: str, years: list[frozenset[int]]) -> list[str]:
    """Quarters and full years may stand side by side, each over the same run of years."""
    spans = spans_in(heading)
    half = len(years) // 2
    if len(spans) == 2 and years[:half] == years[half:]:
        first = next(found[0] for end in range(0, len(heading) + 8, 8) if (found := spans_in(heading[:end])))
        return [first] * half + [span for span in spans if span != first] * half
    return [spans[0] if len(spans) == 1 and len(set(years)) == len(years) else ""] * len(years)


def _readings(cell: Figure, about: str, scale: Scale | None) -> list[tuple[Figure, bool]]:
    """What a cell may mean, and whether that is certain."""
    if cell.unit not in ("plain", "money") or cell.factor != 1:
        return [(cell, True)]
    if cell.unit == "plain" and _PERCENT.search(about) and cell.value < 1000:
        fraction = (
            [(replace(times(cell, 100), unit="percent"), True)] if cell.value <= 1 and cell.step < 0.1 else []
        )
        return [(replace(cell, unit="percent"), True), *fraction, (cell, False)]
    cell = replace(cell, currency=cell.currency or (scale.currency if scale else ""))
    if _CENTS.search(about):
        return [(replace(times(cell, 0.01), unit="money"), True)]
    if _PER_SHARE.search(about) and cell.step < 1:
        return [(cell, True), (times(cell, 0.01), False)]
    if (measure := _MEASURE.search(about.strip())) and (
        name := (measure[1] or measure[2]).lower()
    ) in units.UNITS:
        unit, factor, _ = units.UNITS[name]
        return [(replace(times(cell, factor), unit=unit), True)]
    if scale is None:
        return [(cell, True), *((times(cell, factor), False) for factor in _UNKNOWN_SCALES)]
    if _COUNT.search(about) and cell.unit == "plain":
        cell = replace(cell, currency="")
        return [(times(cell, scale.factor), True), (cell, True)]
    return [(times(cell, scale.factor), True)]


def _unscaled(cell: Figure, column: Column, above: list[str]) -> Iterator[Figure]:
    """The unit line may not be meant for a row that names no metric: it may hold counts, or rates."""
    yield replace(cell, noun="units")
    if not column.heading and cell.step < 1 and cell.value < 100 and any("%" in line for line in above[-20:]):
        yield replace(cell, unit="percent")


def times(figure: Figure, factor: float) -> Figure:
    return replace(
        figure, value=figure.value * factor, step=figure.step * factor, factor=figure.factor * factor
    )


def _ordered(statements: list[Statement]) -> list[Statement]:
    years = {max(s.period.years) for s in statements if s.period.years}
    if len(years) < 2:
        return statements
    return [
        replace(s, order="later" if max(s.period.years) == max(years) else "earlier") if s.period.years else s
        for s in statements
    ]
