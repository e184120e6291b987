"""What a stress test concludes. `sections.py` adds how it is shown."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import model_validator

from rebut.core import verdict
from rebut.core.citation import Citation, PlacedTrace
from rebut.core.value import Value
from rebut.turns.templates import Templates

PROMPTS = Templates("rebut.protocols.stress")
View = Literal["bullish", "neutral", "bearish"]
Recommendation = Literal["proceed", "proceed_with_caution", "proceed_only_if", "do_not_proceed"]
Stance = Literal["defend", "concede"]
Ruling = Literal["survives", "material", "dismissed"]

# Left out of an MCP answer at any depth: hosts refuse a large one, and the record has these.
_BULK = frozenset(
    ("traces", "remarks", "pressed", "reinforced", "doubts", "spared", "private", "repeated", "cited")
)


class Evidence(Citation):
    repeated: bool = False  # these words were cited in an earlier turn

    @property
    def aside(self) -> str:
        return "repeated" if self.repeated else ""


class WorkedOut(Value):
    """A speaker's expression, and the value that code gave it."""

    label: str
    expression: str
    value: float | None  # None when it cannot be worked out
    assumptions: tuple[float, ...] = ()
    problems: tuple[str, ...] = ()


class Point(Value):
    claim: str
    evidence: tuple[Evidence, ...] = ()
    figures: tuple[WorkedOut, ...] = ()

    @property
    def rejection(self) -> Evidence | None:
        """The citation on which the auditor rejected it, if it did."""
        return next((each for each in self.evidence if each.reading in ("contradicts", "insufficient")), None)


class Objection(Point):
    objection: str  # the same words as `claim`
    why_unanswered: str

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        return {"claim": fields.get("objection"), **fields} if isinstance(fields, dict) else fields


class Item(Point):
    """An argument (A1, A2, …) or a risk (R1, R2, …), and all that became of it."""

    id: str
    side: Literal["bull", "bear"]
    kind: Literal["argument", "risk"]
    killer: bool = False  # the bear's single biggest reason for failure
    repeats: str | None = None  # the id of an earlier risk that says the same
    challenge: Point | None = None
    challenged: bool = False  # false too for a challenge that only agrees or echoes
    stance: Stance | None = None
    answer: Point | None = None  # the bull's defence, or its "yes, but"
    mitigant: str | None = None  # the answer's words, if it concedes
    reinforced: str | None = None  # why the bull counts it among its strongest
    pressed: Objection | None = None  # among the bear's final objections
    title: str | None = None  # the market's few words for it
    ruling: Ruling | None = None
    reason: str | None = None
    narrowed_to: str | None = None  # the only form in which the argument survives
    close_call: bool = False  # the second ruling differs
    # `barred`: every citation is altered or not found, so it can only be dismissed. `unverified`: none is verified.
    support: Literal["verified", "unverified", "barred"] = "unverified"

    @property
    def upheld(self) -> bool:
        return self.ruling in ("survives", "material")

    @property
    def upheld_against_the_auditor(self) -> bool:
        return self.upheld and self.rejection is not None

    @property
    def won_by_the_bull(self) -> bool:
        """Of an item that has its ruling."""
        return self.upheld == (self.kind == "argument")


class Catalyst(Value):
    event: str
    timeline: str


class Comparable(Value):
    """From the model's own knowledge; never checked."""

    name: str
    lesson: str


class Moment(Value):
    item: str
    what_happened: str


class KillerRisk(Value):
    risk: str
    indicator: str
    threshold: str

    def __str__(self) -> str:
        parts = (self.risk, f"Indicator: {self.indicator}", f"Threshold: {self.threshold}")
        return " ".join(part if part.endswith((".", "!", "?", "。")) else f"{part}." for part in parts)


class KeyFigure(Point):
    """Its `claim` joins the three parts, and is what the audit read."""

    label: str
    period: str
    value: str


class Decision(Value):
    ruling: Ruling
    reason: str


class SecondRuling(Value):
    """By the auditor's agent, which heard the ledger in another order. It has only `error` if it failed."""

    agent: str | None = None
    rulings: dict[str, Decision] = {}
    recommendation: Recommendation | None = None
    error: str | None = None


class Confidence(Value):
    """How settled the debate is, from 0 to 1. It is no probability of profit."""

    score: float
    band: Literal["High", "Medium", "Low", "Conflicting"]
    passes: dict[str, float]  # conservative, neutral, optimistic
    drivers: tuple[str, ...]


class Check(Value):
    name: str
    passed: bool
    detail: str


class Tally(Value):
    """Rulings won: the bull's are arguments that survive and risks dismissed."""

    bull: int = 0
    bear: int = 0
    conflict: bool = False  # the market's view goes against its own rulings


class Lead(Value):
    """A passage that matches the words of a data gap. No model has read it for that."""

    gap: str
    passage: str  # its id
    name: str  # of its source
    locator: str
    excerpt: str


class Verdict(verdict.Verdict):
    """Filled in turn by turn, so that a run that stopped early can be reported too."""

    presentation = verdict.Presentation(
        "Stress test", saves_html=True, shows_transcript=False, live_fields={"ledger"}
    )
    thesis: str  # the user's
    ledger: tuple[Item, ...] = ()
    data_gaps: tuple[str, ...] = ()  # failed or empty sources, then what the market names
    gap_passages: tuple[Lead, ...] = ()
    # The bull's case
    bull_thesis: str | None = None
    catalysts: tuple[Catalyst, ...] = ()
    precedents: tuple[Comparable, ...] = ()
    # The bear's challenge
    scenarios: tuple[Point, ...] = ()
    counter_comparables: tuple[Comparable, ...] = ()
    strength: str | None = None
    # The bull's rebuttal
    updated_thesis: str | None = None
    # The bear's final word
    irreducible_risk: str | None = None
    bear_recommendation: Recommendation | None = None
    bear_condition: str | None = None
    # The market's synthesis
    reasoning: str | None = None
    key_figures: tuple[KeyFigure, ...] = ()
    turning_points: tuple[Moment, ...] = ()
    synthesis: str | None = None
    surviving_thesis: str | None = None
    view: View | None = None
    recommendation: Recommendation | None = None
    condition: str | None = None
    killer_risks: tuple[KillerRisk, ...] = ()
    figures: tuple[WorkedOut, ...] = ()
    second_ruling: SecondRuling | None = None
    # Computed by code
    close_call: bool = False  # the second ruling recommends something else
    traces: tuple[PlacedTrace, ...] = ()  # of the figures in the sides' texts that cite nothing
    remarks: tuple[Citation, ...] = ()  # the sides' citations in texts that are no point
    tally: Tally | None = None
    confidence: Confidence | None = None
    checks: tuple[Check, ...] = ()
    caveats: tuple[str, ...] = ()  # such as one model in every seat, or nothing verified

    def points(self) -> Iterator[tuple[str, Point]]:
        """All that the two sides claimed, each with its name."""
        for item in self.ledger:
            thread = {
                "": item,
                "challenge to ": item.challenge,
                "answer on ": item.answer,
                "last word on ": item.pressed,
            }
            yield from ((prefix + item.id, point) for prefix, point in thread.items() if point)
        yield from ((f"scenario {number}", each) for number, each in enumerate(self.scenarios, 1))

    def evidence(self) -> list[Evidence]:
        return [each for _, point in self.points() for each in point.evidence]

    def for_hosts(self, result: dict[str, Any]) -> dict[str, Any]:
        return {key: _without_bulk(value) for key, value in result.items() if key not in _BULK}

    def failed_checks(self) -> list[str]:
        return [f"{check.name}: {check.detail}" for check in self.checks if not check.passed]

    def beside(self, second: SecondRuling | None) -> Self:
        """With the second ruling, and a close call wherever it differs from the market's."""
        if not (second and second.recommendation):
            return self.but(second_ruling=second)
        ledger = (item.but(close_call=second.rulings[item.id].ruling != item.ruling) for item in self.ledger)
        differs = second.recommendation != self.recommendation
        return self.but(second_ruling=second, ledger=tuple(ledger), close_call=differs)

    def recap(self) -> str:
        return PROMPTS.render("recap", result=self) if self.ledger else ""


def _without_bulk(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_bulk(inner) for key, inner in value.items() if key not in _BULK}
    return list(map(_without_bulk, value)) if isinstance(value, list) else value
