"""The sections that a stress report opens with. They are for a reader who has not seen the debate."""

from collections.abc import Iterator, Sequence

from rebut.core.findings import claim_findings, figures_hold, places_of
from rebut.core.sections import KEY_FIGURES, UNCHECKED, Block, Fact, Facts, Prose, Section, Table, listed
from rebut.protocols.stress.verdict import Item, KeyFigure, Verdict

_BANDS = {
    "High": "The debate largely settled the question",
    "Medium": "The debate settled the question only in part",
    "Low": "The debate left the question mostly open",
    "Conflicting": "The debate did not settle the question",
}
_OUTCOMES = {"survives": "survives", "material": "stands", "dismissed": "is dismissed"}


def advice(recommendation: str | None) -> str:
    return (recommendation or "not reached").replace("_", " ")


def memo(verdict: Verdict) -> Iterator[Section]:
    yield Section(
        "recommendation", "Conclusion", list(_conclusion(verdict)), ["lead"], "untitled", vital=True
    )
    if verdict.surviving_thesis:
        yield Section(
            "thesis", "The surviving thesis", [Prose(verdict.surviving_thesis)], ["lead"], vital=True
        )
    yield Section(KEY_FIGURES, "Key figures", list(_key_figures(verdict.key_figures)), ["lead"])
    if points := list(_deciding_points(verdict)):
        yield Section("decided", "What decided it", [Facts(points[:3])], ["lead"])
    if risks := [(each.risk, each.indicator, each.threshold) for each in verdict.killer_risks]:
        yield Section(
            "killers", "Killer risks", [Table(("Risk", "Monitor", "Threshold"), risks, "plain")], ["lead"]
        )
    yield Section(UNCHECKED, "", list(_unchecked(verdict)), ["lead"])
    if lines := list(_confidence(verdict)):
        yield Section("sureness", "How sure this is", [listed(lines)], ["lead"])


def _conclusion(verdict: Verdict) -> Iterator[Block]:
    if not verdict.recommendation:
        yield Prose("The market has not ruled, so this run has no conclusion.", "alert")
    if cards := list(_cards(verdict)):
        yield Facts(cards, "cards")
    said = {"Condition": verdict.condition, "Why": verdict.synthesis}
    if facts := [Fact(label, text) for label, text in said.items() if text]:
        yield Facts(facts, "paragraphs")


def _cards(verdict: Verdict) -> Iterator[Fact]:
    if verdict.recommendation:
        close = "A close call" if verdict.close_call else ""
        yield Fact("Recommendation", advice(verdict.recommendation).capitalize(), warning=close)
    if verdict.bear_recommendation:
        yield Fact("The bear would say", advice(verdict.bear_recommendation).capitalize())
    if verdict.view:
        conflict = "Goes against its own rulings" if verdict.tally and verdict.tally.conflict else ""
        yield Fact("View", verdict.view.capitalize(), warning=conflict)
    if verdict.confidence:
        yield Fact("Confidence", verdict.confidence.band)


def _key_figures(figures: Sequence[KeyFigure]) -> Iterator[Block]:
    rows = []
    for each in (each for each in figures if figures_hold(each.evidence)):
        finding = claim_findings(each.evidence)[0]
        rows.append(
            (each.label, each.period, each.value, places_of(each.evidence), f"{finding.mark} {finding.label}")
        )
    if rows:
        yield Table(("Measure", "Period", "Figure", "Source", "Check"), rows, "measures")
    if rows and (failed := len(figures) - len(rows)):
        yield Prose(f"Left out, since the checks did not confirm them: {failed} of {len(figures)}.", "note")


def _deciding_points(verdict: Verdict) -> Iterator[Fact]:
    items = {item.id: item for item in verdict.ledger}
    for moment in verdict.turning_points:
        item = items.get(moment.item)
        yield Fact(_outcome(item) if item else "", moment.what_happened, _narrower(item) if item else "")


def _narrower(item: Item) -> str:
    return f"What survives: {item.narrowed_to}" if item.narrowed_to else ""


def _outcome(item: Item) -> str:
    """Such as `Margins will recover (the argument survives, narrowed; a close call)`."""
    if not item.ruling:
        return ""
    outcome = f"the {item.kind} {_OUTCOMES[item.ruling]}"
    outcome += ", narrowed" * bool(item.narrowed_to) + "; a close call" * item.close_call
    return f"{item.title.rstrip('.')} ({outcome})" if item.title else outcome.capitalize()


def _unchecked(verdict: Verdict) -> Iterator[Block]:
    lines = list(verdict.caveats)
    if failed := "; ".join(check.name for check in verdict.checks if not check.passed):
        lines.append(f"Quality checks that failed: {failed}.")
    if lines:
        yield listed(lines)
    if verdict.data_gaps:
        yield listed(verdict.data_gaps, "Data gaps")


def _confidence(verdict: Verdict) -> Iterator[str]:
    if not (confidence := verdict.confidence):
        return
    yield f"{_BANDS[confidence.band]}: it scores {confidence.score:.2f} of 1. That is no probability of profit."
    arguments, risks = (
        [item for item in verdict.ledger if item.kind == kind] for kind in ("argument", "risk")
    )
    narrowed = sum(bool(item.narrowed_to) for item in arguments)
    yield (
        f"Arguments for the thesis that survive: {sum(item.upheld for item in arguments)} of {len(arguments)}"
        + f", {narrowed} of them only in a narrower form" * bool(narrowed)
        + f". Risks that stand: {sum(item.upheld for item in risks)} of {len(risks)}."
    )
    if rejected := [item.id for item in verdict.ledger if item.upheld_against_the_auditor]:
        yield f"Upheld although the auditor rejected the evidence: {', '.join(rejected)}."
    yield from _second_ruling(verdict)


def _second_ruling(verdict: Verdict) -> Iterator[str]:
    second, count = verdict.second_ruling, len(verdict.ledger)
    if not (second and second.recommendation):
        yield "There is no second ruling, so this is one judge's reading."
        return
    close = [item.id for item in verdict.ledger if item.close_call]
    view = (
        f"but would say “{advice(second.recommendation)}”"
        if verdict.close_call
        else "and on the recommendation"
    )
    yield f"A second ruling, with the points in another order, agrees on {count - len(close)} of {count} points, {view}."
    if close:
        yield f"{'Each of these is a' if close[1:] else 'A'} close call: {', '.join(close)}."
