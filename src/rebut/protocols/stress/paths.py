"""The ledger as blocks: each item's path through the stages, and the thread of what was said of it."""

from collections.abc import Iterator, Sequence

from rebut.core.findings import claim_findings
from rebut.core.sections import Claim, Path, Paths, Remark, Step, Tone, Working
from rebut.protocols.stress.verdict import Item, Point, SecondRuling, WorkedOut

_STAGES = ("Claim", "Challenge", "Answer", "Final word", "Ruling")
_LEGEND = "A is an argument and R a risk. ▲ helps the bull; ▼ and ▽ help the bear."
_WARNINGS = {
    "unverified": "Unverified. No citation for this claim was verified.",
    "barred": "Barred. Every citation for this claim was altered or not found, so the market could only dismiss it.",
}
_ANSWERS = {"defend": Step("▲", "Defended", "for"), "concede": Step("▽", "Conceded", "against"), None: Step()}


def paths(ledger: Sequence[Item]) -> Paths:
    return Paths(
        _STAGES, [Path(i.id, i.title or i.claim, _steps(i), "killer" * i.killer) for i in ledger], _LEGEND
    )


def live_paths(ledger: Sequence[Item]) -> Paths:
    """Until the market has ruled, a stage that is missing may yet come, and is left blank."""
    ruled, rows = any(item.ruling for item in ledger), []
    tones: dict[str, Tone] = {"✓": "for", "!": "against", "✗": "against"}
    for item in ledger:
        claim, challenge, answer, _, ruling = _steps(item)
        ruling = ruling._replace(label=ruling.label.partition(",")[0])  # the column holds one word
        later = (challenge if ruled or item.challenge else Step(), answer, ruling if ruled else Step())
        rows.append(
            Path(item.id, item.claim, (claim._replace(tone=tones.get(claim.mark, "neutral")), *later))
        )
    return Paths(("Claim", "Challenge", "Answer", "Ruling"), rows)


def _evidence(item: Item) -> Step:
    """The gravest finding on its citations."""
    if item.support == "barred":
        return Step("✗", "Barred")
    gravest = next(iter(claim_findings(item.evidence)), None)
    if gravest and gravest.failed:
        return Step("!", "Rejected" if item.rejection else "Doubted")
    if not gravest or item.support == "unverified":
        return Step("?", "Unverified")
    helps: Tone = "for" if item.kind == "argument" else "against"
    return Step(gravest.mark, gravest.label.partition(",")[0].capitalize(), helps)


def _steps(item: Item) -> tuple[Step, ...]:
    final_word = Step("▼", "Pressed", "against") if item.pressed else Step()
    return _evidence(item), _challenge(item), _ANSWERS[item.stance], final_word, _ruling(item)


def _challenge(item: Item) -> Step:
    if item.challenged:
        return Step("▼", "Challenged", "against")
    if item.challenge:
        return Step("=", "Only echoed")
    return Step("○", "No challenge") if item.kind == "argument" else Step()


def _ruling(item: Item) -> Step:
    if item.ruling is None:
        return Step("○", "No ruling")
    label = (
        item.ruling.capitalize() + ", narrowed" * bool(item.narrowed_to) + ", close call" * item.close_call
    )
    return Step("▲", label, "for") if item.won_by_the_bull else Step("▼", label, "against")


def thread_of(item: Item, second: SecondRuling | None) -> Claim:
    remarks = list(_remarks(item))
    if second and item.close_call:
        other = second.rulings[item.id]
        remarks.append(Remark(f"Second ruling, not audited: {other.ruling}", other.reason))
    return Claim(remarks, item.id, _role(item), _ruling(item), item.repeats)


def _role(item: Item) -> str:
    if item.killer:
        return "The bear's killer risk"
    if item.kind == "argument":
        return f"The {item.side}'s argument"
    return "Risk that the bull admits" if item.side == "bull" else "Risk that the bear raises"


def _remarks(item: Item) -> Iterator[Remark]:
    claim = remark(f"{item.side.capitalize()} claims", item, "for" if item.side == "bull" else "against")
    yield claim._replace(warning=_WARNINGS.get(item.support, ""))
    if item.challenge:
        yield remark("Bear challenges" if item.challenged else "Bear only echoes", item.challenge, "against")
    if answer := item.answer or (Point(claim=item.mitigant) if item.mitigant else None):
        yield remark("Bull concedes" if item.stance == "concede" else "Bull defends", answer, "for")
    if item.reinforced:
        yield Remark("Bull stands on it", item.reinforced, "for")
    if item.pressed:
        yield remark("Bear presses", item.pressed, "against")
        yield Remark("Why the answer fell short", item.pressed.why_unanswered, "against")
    if item.ruling:
        warning = "It is upheld although the auditor rejected it." if item.upheld_against_the_auditor else ""
        yield Remark("Market rules", item.reason or "No reason given.", warning=warning)
    if item.narrowed_to:
        yield Remark("It survives only as", item.narrowed_to)


def remark(label: str, point: Point, tone: Tone) -> Remark:
    return Remark(label, point.claim, tone, point.evidence, [_working(figure) for figure in point.figures])


def _working(figure: WorkedOut) -> Working:
    value = "not worked out"
    if (number := figure.value) is not None:
        value = f"{number:.4g}" if abs(number) < 1 else f"{number:,.3f}".rstrip("0").rstrip(".")
    assumed = "; ".join(f"{number:,.15g}" for number in figure.assumptions)
    return Working(figure.label, figure.expression, value, assumed, figure.problems)
