"""The seven quality checks, each a function of the ledger. docs/stress.md states their rules."""

from collections.abc import Sequence

from rebut.protocols.stress.confidence import agreement
from rebut.protocols.stress.verdict import Check, Item, Verdict
from rebut.protocols.stress.wording import (
    can_be_watched,
    key_words,
    limits_in,
    names_missing_data,
    says_the_same,
)

_WIDEST_GAP = 0.35


def _check(name: str, fault: str | None, fine: str) -> Check:
    return Check(name=name, passed=not fault, detail=fault or fine)


def every_argument_challenged(result: Verdict) -> Check:
    arguments = [item for item in result.ledger if item.kind == "argument"]
    spared = ", ".join(item.id for item in arguments if not item.challenged)
    fault = spared and f"The challenge to {spared} only agrees with the argument, or echoes it."
    return _check("The bear challenged every argument", fault, f"All {len(arguments)} were challenged.")


def bull_conceded(result: Verdict) -> Check:
    conceded = ", ".join(item.id for item in result.ledger if item.stance == "concede")
    return _check(
        "The bull conceded a point",
        None if conceded else "It defended everything.",
        f"It conceded {conceded}.",
    )


def market_cited_moments(result: Verdict) -> Check:
    said = {item.id: key_words(_all_said_about(item)) for item in result.ledger}
    specific = {
        moment.item
        for moment in result.turning_points
        if len(key_words(moment.what_happened) & said[moment.item]) >= 2
    }
    fault = (
        None
        if len(specific) >= 2
        else "Fewer than two turning points take up what was really said about their item."
    )
    return _check(
        "The market cited specific moments",
        fault,
        f"It took up the exchanges on {', '.join(sorted(specific))}.",
    )


def confidence_follows_debate(result: Verdict) -> Check:
    passes = result.confidence.passes if result.confidence else {}
    settled, neutral = agreement(result.ledger), passes["neutral"]
    detail = f"The neutral pass is {neutral:.0%}, and agreement between the sides is {settled:.0%}."
    fault = detail if round(abs(neutral - settled), 6) > _WIDEST_GAP else None
    if not passes["conservative"] <= neutral <= passes["optimistic"]:
        fault = "The conservative, neutral and optimistic passes are not in that order."
    return _check("Confidence reflects the debate", fault, detail)


def gaps_identified(named: Sequence[str]) -> Check:
    """`named` are the market's own: a source that failed says nothing of what would settle the dispute."""
    real = [gap for gap in named if names_missing_data(gap)]
    fault = None if real else "No data gap names the data that would settle a dispute."
    return _check("Data gaps are identified", fault, f"The market named {len(real)}.")


def killer_risks_actionable(result: Verdict) -> Check:
    vague = [
        str(number)
        for number, risk in enumerate(result.killer_risks, 1)
        if not can_be_watched(risk.indicator, risk.threshold)
    ]
    faults = []
    if vague:
        faults.append(
            f"Killer risk {', '.join(vague)} needs an indicator, and a threshold with a figure or a date."
        )
    for item in result.ledger:
        if any(says_the_same(risk.risk, item.claim) for risk in result.killer_risks):
            if item.support == "barred":
                faults.append(f"A killer risk repeats {item.id}, which rests on false citations alone.")
            elif item.rejection:
                faults.append(f"A killer risk repeats {item.id}, which the auditor rejected.")
    return _check(
        "Killer risks are specific and actionable", " ".join(faults), "Each has an indicator and a threshold."
    )


def thesis_narrowed(result: Verdict) -> Check:
    added = limits_in(result.surviving_thesis or "") - limits_in(result.thesis)
    fault = None if added else "The surviving thesis adds no condition or limit to the original."
    return _check(
        "The surviving thesis is narrower", fault, f"It adds limits: {', '.join(sorted(added)[:6])}."
    )


def _all_said_about(item: Item) -> str:
    spoken = [point.claim for point in (item, item.challenge, item.answer, item.pressed) if point]
    return " ".join([*spoken, item.pressed.why_unanswered if item.pressed else ""])


def all_checks(result: Verdict, named_gaps: Sequence[str]) -> tuple[Check, ...]:
    return (
        every_argument_challenged(result),
        bull_conceded(result),
        market_cited_moments(result),
        confidence_follows_debate(result),
        gaps_identified(named_gaps),
        killer_risks_actionable(result),
        thesis_narrowed(result),
    )
