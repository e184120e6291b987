"""The one place that words what was checked: of a citation, of a figure, and of a whole run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from rebut.core.citation import FROM_FAILED_CLAIM, Citation, Trace
from rebut.core.printed import counted
from rebut.core.standing import MEANINGS

# `noted` is information: nothing failed, but not everything was checked.
Level = Literal["passed", "noted", "doubted", "false"]


class Finding(NamedTuple):
    level: Level
    mark: str
    label: str
    counted_as: str  # in a line that sums up

    @property
    def failed(self) -> bool:
        return self.level in ("doubted", "false")


_NOT_FOUND = Finding("false", "✗", "not found", "with a false quote")
_ALTERED = _NOT_FOUND._replace(mark="≠", label="altered")
_STRUCK = Finding("doubted", "!", "unsupported", "on struck-out words")
_CONTRADICTED = Finding("doubted", "!", "unsupported: the source contradicts it", "rejected by the auditor")
_INSUFFICIENT = _CONTRADICTED._replace(label="unsupported: the source does not show it")
_UNTRACED = Finding("doubted", "!", "unsupported: {} not traced", "with an untraced figure")
_DOUBTED = Finding("doubted", "!", "unsupported", "doubted by code")
_QUOTE_FOUND = Finding("noted", "○", "quote found", "with only the quote found")
_TRACED = Finding("noted", "○", "figures traced", "with figures traced")
_ASSUMING = Finding("noted", "○", "supported, given an assumption", "supported given an assumption")
_SUPPORTED = Finding("passed", "✓", "supported", "supported")
_GRAVEST_FIRST = [
    each.counted_as
    for each in (
        *(_NOT_FOUND, _STRUCK, _CONTRADICTED, _UNTRACED, _DOUBTED),
        *(_QUOTE_FOUND, _TRACED, _ASSUMING, _SUPPORTED),
    )
]
_FIGURES = {
    "quoted": "in the documents",
    "derived": "worked out",
    "assumed": "the speaker's assumption",
    "untraced": "not from the documents",
    "failed": FROM_FAILED_CLAIM,
}


def _kind(figure: Trace) -> str:
    return "failed" if figure.from_ == FROM_FAILED_CLAIM else figure.trace


def finding_of(citation: Citation, beside: Iterable[Citation] = ()) -> Finding:
    """There is no tick if a citation `beside` it failed for the same claim."""
    untraced = [trace.figure for trace in citation.traces if trace.trace == "untraced"]
    if citation.status != "verified":
        return _fault(citation, () if citation.spared else untraced)
    failed = (other.status != "verified" and _claim(other) == _claim(citation) for other in beside)
    if citation.reading == "supports" and not untraced and not any(failed):
        return _ASSUMING if any(trace.trace == "assumed" for trace in citation.traces) else _SUPPORTED
    if citation.checked == "figures" and not untraced:
        return _TRACED
    return _QUOTE_FOUND if citation.quote else _QUOTE_FOUND._replace(label="passage found")


def _fault(citation: Citation, untraced: Sequence[str]) -> Finding:
    if citation.status != "unsupported":
        return _ALTERED if citation.status == "altered" else _NOT_FOUND
    if citation.standing == "struck":
        return _STRUCK
    if citation.reading in ("contradicts", "insufficient"):
        return _CONTRADICTED if citation.reading == "contradicts" else _INSUFFICIENT
    if untraced:
        return _UNTRACED._replace(label=_UNTRACED.label.format(", ".join(dict.fromkeys(untraced))))
    return _DOUBTED


def status_of(citation: Citation, beside: Iterable[Citation] = ()) -> str:
    """Such as `○ quote found · in a comment`."""
    finding = finding_of(citation, beside)
    return " · ".join(filter(None, (f"{finding.mark} {finding.label}", MEANINGS.get(citation.standing))))


def origin_of(figure: Trace) -> str:
    """Such as `worked out: 49.2 / 120.0`."""
    if not figure.from_ or figure.trace == "untraced":
        return _FIGURES[_kind(figure)]
    return (
        f"assumed, from {figure.from_}"
        if figure.trace == "assumed"
        else f"{_FIGURES[figure.trace]}: {figure.from_}"
    )


def note_on(figure: Trace) -> str:
    """What stands beside a figure in a verdict: nothing if it was traced."""
    if figure.trace == "assumed" and figure.from_:  # by the user, or in one step of a working
        return "assumed"
    return _FIGURES[_kind(figure)] if figure.trace in ("assumed", "untraced") else ""


def workings(figures: Iterable[Trace]) -> list[str]:
    """A line for each figure that was derived or assumed."""
    shown = (figure for figure in figures if figure.trace in ("derived", "assumed"))
    return list(dict.fromkeys(f"{figure.figure} is {origin_of(figure)}" for figure in shown))


def _claim(citation: Citation) -> str:
    return citation.claim or citation.quote


def with_quotes(claim: str, citations: Iterable[Citation]) -> str:
    """The claim with its quotes where they stood, since a speaker may have made them part of the sentence."""
    own = (each for each in citations if each.claim == claim and each.quote and each.stands_at is not None)
    quotes = sorted(dict.fromkeys((each.stands_at, each.quote) for each in own), key=itemgetter(0))
    for at, quote in reversed(quotes):
        if quote not in claim[:at]:  # a speaker may put it before its bracket
            claim = f"{claim[:at]} “{quote}”{claim[at:]}"
    return claim.strip()


def claim_findings(citations: Iterable[Citation]) -> list[Finding]:
    """One for each claim, however often it is cited: that of its worst citation. The gravest comes first."""
    found: defaultdict[str, list[Finding]] = defaultdict(list)
    for citation in citations:
        found[_claim(citation)].append(finding_of(citation))
    return sorted((min(each, key=_gravity) for each in found.values()), key=_gravity)


def _gravity(finding: Finding) -> int:
    return _GRAVEST_FIRST.index(finding.counted_as)


def figures_hold(citations: Sequence[Citation]) -> bool:
    """Whether a claim has figures, and every one stands in a source or follows from it."""
    findings = {finding_of(each, citations) for each in citations}
    return findings <= {_SUPPORTED, _TRACED, _QUOTE_FOUND} and any(
        each.checked == "figures" and all(trace.trace in ("quoted", "derived") for trace in each.traces)
        for each in citations
    )


def places_of(citations: Sequence[Citation], *, worked: bool = True) -> str:
    """Such as `worked out from 10-K.pdf, page 3, page 9`."""
    files: defaultdict[str, dict[str | None, None]] = defaultdict(dict)
    for citation in citations:
        files[citation.file][citation.locator] = None
    derived = worked and any(trace.trace == "derived" for each in citations for trace in each.traces)
    places = (", ".join(filter(None, (file, *locators))) for file, locators in files.items())
    return "worked out from " * derived + "; ".join(places)


def claims_line(citations: Iterable[Citation]) -> str:
    """Such as `5 cited claims: 4 supported, 1 with a false quote`."""
    return _tally("cited claim", [each.counted_as for each in reversed(claim_findings(citations))])


def figures_line(figures: Iterable[Trace], where: str = "") -> str:
    """Such as `3 figures: 2 traced, 1 not from the documents`."""
    kinds: list[str] = [trace for _, trace in {(figure.figure, _kind(figure)) for figure in figures}]
    names = _FIGURES | {"quoted": "traced", "derived": "traced", "assumed": "assumed"}
    return _tally("figure", [name for kind, name in names.items() for _ in range(kinds.count(kind))], where)


def _tally(noun: str, kinds: Sequence[str], where: str = "") -> str:
    counts = ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).items())
    return counts and f"{counted(len(kinds), noun)}{where}: {counts}"


def run_line(citations: Sequence[Citation], auditors: Iterable[str], figures: Iterable[Trace]) -> str:
    """What was checked, by whom, what failed and what was not read. `figures` are the verdict's."""
    sentences = [claims_line(citations) or "No claim cites the documents"]
    read = {_claim(citation) for citation in citations if citation.reading}
    real = {_claim(citation) for citation in citations if citation.status in ("verified", "unsupported")}
    if read:
        but = f" of all but {len(real - read)}" if real - read else ""
        readers = " and ".join(dict.fromkeys(auditors)) or "an auditor"
        sentences.append(f"Code checked quotes and figures, and {readers} read the meaning{but}")
    elif citations:
        sentences.append("Code checked quotes and figures; their meaning was not read")
    sentences.append(figures_line(figures, " in the conclusion"))
    return " ".join(f"{sentence}." for sentence in sentences if sentence)
