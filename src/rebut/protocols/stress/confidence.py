"""How settled the debate is, from the market's three passes and from the ledger."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from statistics import fmean, pstdev
from typing import Any

from rebut.core.citation import Audit
from rebut.protocols.stress.ledger import verified_evidence
from rebut.protocols.stress.schemas import to_be_answered
from rebut.protocols.stress.verdict import Confidence, Item, Tally, Verdict

_Cut = tuple[float, str]  # what is left of the score, and why
_BANDS: tuple[tuple[float, Any], ...] = ((0.8, "High"), (0.5, "Medium"), (0.2, "Low"), (0, "Conflicting"))
_ENOUGH_SOURCES = 3
_WITHOUT_EVIDENCE = 0.6  # keeps a debate in which nothing was verified below Medium
_CLEAR_MAJORITY = 2 / 3
# What is left of the score after each fault in the verdict, and after all of them.
_AFTER_UNTRACED, _AFTER_UNSOUND, _LEAST_LEFT = 0.95, 0.9, 0.5
# And after a close call: on an item, on how to go ahead, and on whether to.
_AFTER_ITEM, _AFTER_HOW, _AFTER_WHETHER = 0.96, 0.92, 0.8


def agreement(ledger: Sequence[Item]) -> float:
    """A concession settles an item. A defence that the bear lets stand half does: it may press only three."""
    return fmean(
        1 if item.stance == "concede" else 0 if item.pressed else 0.5 for item in to_be_answered(ledger)
    )


def assess(result: Verdict, percents: Mapping[str, int], audit: Audit) -> Confidence:
    passes = {name: percent / 100 for name, percent in percents.items()}
    mean, spread = fmean(passes.values()), pstdev(passes.values())
    market = mean / (1 + spread / mean) if mean else 0
    evidence = result.evidence()
    verified = verified_evidence(result)
    backed = sum(item.support == "verified" for item in result.ledger)
    grounding = fmean([backed / len(result.ledger), len(verified) / max(len(evidence), 1)])
    sources = len({each.source for each in verified})
    settled = agreement(result.ledger)
    ledger = 0.6 * settled + 0.25 * grounding + 0.15 * min(sources / _ENOUGH_SOURCES, 1)
    sound = fmean([market, ledger]) * min(1, _WITHOUT_EVIDENCE + grounding)
    faults, close = list(_faults(result, audit)), list(_close_calls(result))
    score = round(sound * (_left_after(faults) * _left_after(close)), 3)
    contested = to_be_answered(result.ledger)
    conceded = sum(item.stance == "concede" for item in contested)
    disputed = sum(item.stance == "defend" and bool(item.pressed) for item in contested)
    drivers = (
        f"Agreement is {settled:.0%}: of {len(contested)} items, {conceded} conceded and {disputed} still disputed.",
        f"Verified: {len(verified)} of {len(evidence)} citations, behind {backed} of {len(result.ledger)} ledger items.",
        f"Sources with a verified citation: {sources}.",
        f"The market's passes run from {min(passes.values()):.0%} to {max(passes.values()):.0%}.",
        *(why for _, why in (*faults, *close)),
    )
    band = next(name for least, name in _BANDS if score >= least)
    return Confidence(score=score, band=band, passes=passes, drivers=drivers)


def _left_after(cuts: Sequence[_Cut]) -> float:
    return max(_LEAST_LEFT, prod(left for left, _ in cuts))


def _faults(result: Verdict, audit: Audit) -> Iterator[_Cut]:
    if untraced := list(dict.fromkeys(each.figure for each in audit.figures if each.trace == "untraced")):
        why = f"Lowered for the verdict's figures that no sound evidence gives: {'; '.join(untraced)}."
        yield _AFTER_UNTRACED ** len(untraced), why
    if unsound := len({each.claim for each in audit.claims if each.status != "verified"}):
        why = f"Lowered for the verdict's sentences that rest on a false citation or a rejected claim: {unsound}."
        yield _AFTER_UNSOUND**unsound, why
    if upheld := [item.id for item in result.ledger if item.upheld_against_the_auditor]:
        why = f"Lowered for items that the market upheld and the auditor rejected: {', '.join(upheld)}."
        yield _AFTER_UNSOUND ** len(upheld), why


def _close_calls(result: Verdict) -> Iterator[_Cut]:
    if close := [item.id for item in result.ledger if item.close_call]:
        why = f"Lowered for close calls, on which the second ruling differs: {', '.join(close)}."
        yield _AFTER_ITEM ** len(close), why
    if result.close_call and result.second_ruling:
        opposed = "do_not_proceed" in (result.recommendation, result.second_ruling.recommendation)
        yield _AFTER_WHETHER if opposed else _AFTER_HOW, "Lowered because the recommendation is a close call."


def count_rulings(result: Verdict) -> Tally:
    contested = to_be_answered(result.ledger)
    bull = sum(item.won_by_the_bull for item in contested)
    bear = len(contested) - bull
    against_the_view = {"bullish": bear, "bearish": bull}.get(result.view or "", 0)
    return Tally(bull=bull, bear=bear, conflict=against_the_view >= _CLEAR_MAJORITY * len(contested))
