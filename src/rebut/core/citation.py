"""What the checks found: of one citation, of one figure, and of a whole turn."""

from typing import Literal, Self

from pydantic import ConfigDict, Field

from rebut.core.printed import short_name
from rebut.core.standing import Standing
from rebut.core.value import Value

Reading = Literal["supports", "contradicts", "insufficient"]
FROM_FAILED_CLAIM = "from a claim that failed its check"  # the `from` of a figure that is untraced for that
LONG_LINE = 500  # characters; a figure's `line` that has so many may be a piece of a longer one
_STRUCK = "The source strikes out words of this quote, so they are no evidence."


class Trace(Value):
    """Where one figure comes from."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    figure: str  # as the claim writes it
    trace: Literal["quoted", "derived", "assumed", "untraced"]
    # The passage's id, or the working. Of an untraced figure: what comes close, if anything does.
    from_: str = Field(default="", validation_alias="from", serialization_alias="from")

    @property
    def problem(self) -> str:
        """What is said of it when it is untraced."""
        why = f": {self.from_}" if self.from_ else ", and does not follow from them"
        return f"{self.figure} is not in the quoted words{why}."


class Citation(Value):
    """What code found when it looked for a quote and for the figures of its claim, and what an auditor read."""

    claim: str
    quote: str
    stands_at: int | None = None  # in prose, its offset in `claim`, whose grammar it may be part of
    status: Literal["verified", "unsupported", "altered", "not_found"]
    checked: Literal["figures", "quote"] = "quote"
    source: str | None = None  # the id of the source that holds it
    name: str | None = None  # that source's name
    cited: str | None = None  # the id and name of the source that the speaker gave, if it is another
    passage: str | None = None  # such as S1.12; the true one, whatever was cited
    locator: str | None = None
    page: int | None = None
    path: str | None = None  # in code or a diff, where the quote itself stands; `locator` says the same
    line: int | None = None  # of removed words, in the file as it was
    end_line: int | None = None
    found: str | None = None  # the source's real words
    standing: Standing = "live"  # of the quoted words
    problems: tuple[str, ...] = ()
    private: bool = False  # a tool read the source for one seat, so other seats are not shown `found`
    traces: tuple[Trace, ...] = ()  # of every figure of the claim, whichever citation gave it
    spared: bool = False  # it bears out its part, and another citation answers for the untraced figures
    doubts: tuple[str, ...] = ()  # code's, about the column, row or direction; an auditor may overrule them
    reading: Reading | None = None  # None when no auditor read it
    reason: str = ""  # the auditor's sentence

    @property
    def file(self) -> str:
        return short_name(self.name or "")

    @property
    def misplaced(self) -> str:
        """What is said of words that stand in another source than the cited one."""
        return f"The words are from {self.source} ({self.file}), not {self.cited}." if self.cited else ""

    @property
    def aside(self) -> str:
        """A word that a protocol's own kind of citation adds, wherever it is shown."""
        return ""

    def settled(self) -> Self:
        """With the `status`, `checked` and `problems` that follow from the rest. Nothing clears a false quote."""
        if self.status in ("altered", "not_found"):
            return self
        if self.standing == "struck":
            return self.but(status="unsupported", checked="quote", problems=(_STRUCK,))
        untraced = [trace.problem for trace in self.traces if trace.trace == "untraced"]
        of_figures = [
            *(() if self.spared else untraced),
            *(() if self.reading == "supports" else self.doubts),
        ]
        rejected = self.reading in ("contradicts", "insufficient")
        problems = [*of_figures, *([self.reason or f"The auditor's reading: {self.reading}."] * rejected)]
        sourced = any(trace.trace in ("quoted", "derived") for trace in self.traces)
        return self.but(
            status="unsupported" if problems else "verified",
            checked="figures" if of_figures or (sourced and not untraced) else "quote",
            problems=tuple(dict.fromkeys(problems)),
        )


class PlacedTrace(Trace):
    """A figure of a verdict. It begins at offset `at` of `line`, which is copied from the verdict's text."""

    line: str = ""
    at: int = 0
    width: int = 0  # of its words there, if markup among them, as in **$9** million, makes that more

    @property
    def end(self) -> int:
        return self.at + (self.width or len(self.figure))


class Audit(Value):
    """The last word on the turn with this `key`. Only a verdict has `figures` and `claims`."""

    key: str = ""
    auditor: str | None = None  # the agent that read its claims, if one did
    citations: tuple[Citation, ...] = ()  # the turn's own, in their order
    figures: tuple[PlacedTrace, ...] = ()
    # Its citations, then each sentence that relies on a rejected claim or misreports a sound one.
    claims: tuple[Citation, ...] = ()
