"""Reads an Office chart as a table, from the values that it keeps for drawing."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from rebut.corpus.readers import limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.readers.flow import Flow
from rebut.corpus.readers.numbers import dated, shown
from rebut.corpus.readers.office.package import YES, Element, attributes, setting, tag
from rebut.corpus.readers.office.shape_text import text_of
from rebut.corpus.readers.tables import Cell

_Points = dict[int, str]
_UNITS = {
    "hundreds": 1e2,
    "thousands": 1e3,
    "tenThousands": 1e4,
    "hundredThousands": 1e5,
    "millions": 1e6,
    "tenMillions": 1e7,
    "hundredMillions": 1e8,
    "billions": 1e9,
    "trillions": 1e12,
}


class _Series(NamedTuple):
    labels: _Points
    columns: list[tuple[str, _Points]]


def is_hidden_series(series: Element) -> bool:
    return series.get("hidden") in YES or tag(series.getparent()).startswith("filtered")


def add_chart(flow: Flow, chart: Element, series: list[Element]) -> bool:
    """A row for each category and a column for each series. False if the chart keeps no values."""
    titles = [("Axis" if _is_axis(t.getparent()) else "Chart", _name(t)) for t in chart.iter("{*}title")]
    flow.paragraph("\n".join(f"{kind}: {text}" for kind, text in titles if text))
    data = {data.get("id"): data for data in chart.iterfind("{*}chartData/{*}data")}
    read = (_classic(one) if tag(one) == "ser" else _modern(one, chart, data) for one in series)
    cells = 0
    for labels, group in groupby(read, lambda one: one.labels):
        columns = []
        for name, points in (column for one in group for column in one.columns if column[1]):
            columns.append((name, points))
            cells += len(points) + len(labels)
            limits.check(cells, limits.MAX_CELLS, "cells")
        indexes = sorted({index for _, points in columns for index in points})
        limits.check(len(indexes) * len(columns), limits.MAX_CELLS, "cells")
        rows = [["", *(name or "Value" for name, _ in columns)]]
        rows += [[labels.get(at, ""), *(points.get(at, "") for _, points in columns)] for at in indexes]
        flow.table([[Cell(column, 1, text) for column, text in enumerate(row)] for row in rows])
    return cells > 0


def _is_axis(element: Element) -> bool:
    return tag(element).endswith(("Ax", "axis"))


def _name(owner: Element) -> str:
    """Typed into the chart, or taken from cells."""
    text = owner.find("{*}tx")
    if text is None:
        return tidy(text_of(owner))
    return tidy(text_of(text) or " ".join(value.text or "" for value in text.iter("{*}v")))


def _classic(series: Element) -> _Series:
    name = _name(series) if series.find("{*}tx") is not None else ""
    axes = {setting(axis, ".") for axis in series.getparent().iterfind("{*}axId")}
    units = [
        axis.find("{*}dispUnits")
        for axis in series.getparent().itersiblings("{*}valAx")
        if setting(axis, "{*}axId") in axes
    ]
    unit = units[-1] if units else None  # the last is the axis of values, where both have numbers
    scale = float(setting(unit, "{*}custUnit") or _UNITS.get(setting(unit, "{*}builtInUnit"), 1))
    code = attributes(series.find("{*}dLbls/{*}numFmt"))
    own_code = "" if code.get("sourceLinked") in YES else code.get("formatCode", "")
    values = _points(_first(series, "val", "yVal"), own_code, scale)
    notes = _points(series.find(".//{*}dlblRangeCache")) | {
        int(setting(label, "{*}idx")): text
        for label in series.iterfind("{*}dLbls/{*}dLbl")
        if label.find(".//{*}fld") is None and (text := tidy(text_of(label)))
    }
    sizes = _points(series.find("{*}bubbleSize"))
    source = _first(series, "cat", "xVal")
    levels = [] if source is None else source.findall(".//{*}lvl") or [source]
    columns = [(name, values), (tidy(f"{name} size"), sizes), (tidy(f"{name} label"), notes)]
    return _Series(_labels(levels, values), columns)


def _modern(series: Element, chart: Element, data: dict[str, Element]) -> _Series:
    """Waterfalls, funnels, treemaps and the other kinds that came with Office 2016."""
    own = data.get(setting(series, "{*}dataId"))
    if own is None:
        return _Series({}, [])
    scale = _UNITS.get(attributes(chart.find(".//{*}axis/{*}units")).get("unit", ""), 1)
    name = _name(series) if series.find("{*}tx") is not None else ""
    code = attributes(series.find("{*}dataLabels/{*}numFmt")).get("formatCode", "")
    columns = [(name, _points(level, code, scale)) for level in _levels(own, is_label=False)]
    return _Series(_labels(list(_levels(own, is_label=True)), columns[0][1] if columns else {}), columns)


def _levels(data: Element, *, is_label: bool) -> Iterator[Element]:
    for dimension in data:
        if (dimension.get("type") in ("cat", "x")) == is_label and dimension.get("type") != "entityId":
            yield from dimension.iterfind("{*}lvl")


def _labels(levels: list[Element], values: _Points) -> _Points:
    """Levels come innermost first, and an outer one names only the first point of each group."""
    inner, *outer = [_points(level) for level in levels] or [{}]
    limits.check(len(outer) * (len(values) + len(inner)), limits.MAX_CELLS, "cells")
    labels, groups = {}, [""] * len(outer)
    for index in sorted(set(values).union(inner, *outer)):
        groups = [level.get(index, group) for level, group in zip(outer, groups, strict=True)]
        labels[index] = tidy(" ".join([*reversed(groups), inner.get(index, "")]))
    return labels


def _points(source: Element, code: str = "", scale: float = 1) -> _Points:
    if source is None:
        return {}
    is_numeric = tag(source.getparent()) == "numDim" or _first(source, "numRef", "numLit") is not None
    usual = source.get("formatCode") or source.findtext(".//{*}formatCode", "")
    is_1904 = setting(source.getroottree().getroot(), "{*}date1904") in YES
    points = {}
    for point in source.iter("{*}pt"):
        text = tidy(point.findtext("{*}v") or point.text or "")
        with suppress(ValueError):
            if is_numeric:
                value = dated(float(text), usual, is_1904=is_1904)
                if isinstance(value, float) and scale not in (0, 1):
                    text = f"{shown(value)} (shown as {shown(value / scale)})"
                else:
                    text = shown(value, code or point.get("formatCode") or usual)
        if text:
            points[int(point.get("idx"))] = text
    return points


def _first(parent: Element, *names: str) -> Element:
    return next(parent.iterchildren(*(f"{{*}}{name}" for name in names)), None)
