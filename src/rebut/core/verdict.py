"""What a protocol concludes, and how that is shown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from pydantic import Field

from rebut.core.citation import Audit
from rebut.core.types import Outcome, Turn
from rebut.core.value import Value

if TYPE_CHECKING:
    from rebut.core.record import Record
    from rebut.core.sections import Section


class Presentation(NamedTuple):
    """What differs between the protocols' reports and views."""

    title: str | None = None  # None takes the protocol's name
    saves_report: bool = True
    saves_html: bool = False
    shows_transcript: bool = True
    lists_figures: bool = True  # the memo has a table of key figures
    conclusion: str = ""  # the field that holds the text of the concluding turn
    short_answer: str = ""  # the field that the list of past runs shows beside the subject
    early_stop: str = "stopped early"
    live_fields: set[str] | None = None  # what a `ledger` notice carries; None is every field
    conversation: bool = False  # the subject is only the user's first message


class Digest(Value):
    """Fields that a protocol adds to an MCP answer, beside `result`."""

    @classmethod
    def of(cls, verdict: Any) -> Self:
        return cls()


class Verdict(Value):
    """Each protocol has its own subclass, whose fields are the record's `result`."""

    presentation: ClassVar[Presentation] = Presentation()
    stopped_early: bool = Field(default=False, exclude=True)

    @classmethod
    def stored(cls, result: Mapping[str, Any], subject: str) -> Self:
        """`result` is empty if the run stopped before any verdict, and then no field is required."""
        return cls.model_validate(result) if result else cls.model_construct()

    @classmethod
    def digest(cls) -> type[Digest]:
        return Digest

    @property
    def outcome(self) -> Outcome:
        return Outcome(result=self.model_dump(mode="json", by_alias=True), stopped_early=self.stopped_early)

    @property
    def headline(self) -> str:
        """The verdict on one line. By default, its first field."""
        first = next(iter(self.outcome.result.values()), None)
        return " ".join(str(first).split()) if isinstance(first, str | int | float) else ""

    @property
    def is_partial(self) -> bool:
        """Whether it covers less than was asked, though no turn was lost."""
        return False

    @property
    def exit_code(self) -> int:
        """What a complete run exits with."""
        return 0

    def for_hosts(self, result: dict[str, Any]) -> dict[str, Any]:
        """The part of the record's `result` that an MCP answer holds."""
        return result

    def for_reports(self, conclusion: str) -> str:
        """The text of the concluding turn, with its lines in the order that a reader wants."""
        return conclusion

    def failed_checks(self) -> list[str]:
        return []

    def so_far(self) -> dict[str, Any]:
        """The data of a `ledger` notice."""
        return self.model_dump(mode="json", by_alias=True, include=self.presentation.live_fields)

    def concluding_turn(self, turns: Sequence[Turn]) -> Turn | None:
        """A report leads with it, even if the run stopped before its text reached the verdict."""
        if not (field := self.presentation.conclusion):
            return None
        text = getattr(self, field, None)
        return next((turn for turn in reversed(turns) if turn.key == field or turn.text == text), None)

    def sections(self) -> Iterable["Section"]:
        """By default, one fact for each field that is filled, and none before the run has a verdict."""
        from rebut.core.sections import Fact, Facts, Section

        facts = [
            Fact(name.replace("_", " ").capitalize(), _in_words(value))
            for name, value in self.outcome.result.items()
            if value not in (None, "", [], {}) and name != self.presentation.conclusion
        ]
        return (
            [Section("result", "Result", [Facts(facts)], ("terminal", "lead"))]
            if facts and self.model_fields_set
            else []
        )

    def document(self, format: str, record: "Record") -> str:
        """The run in one of the `formats` of its protocol's entry in the registry."""
        raise NotImplementedError

    def to_mark(self, audit: Audit) -> Audit:
        """What a report marks in the sections: the verdict's `audit`, and findings on other words in them."""
        return audit

    def names(self) -> Mapping[str, str]:
        """The words for each id that its texts may use, such as A1. A memo adds them."""
        return {}

    def recap(self) -> str:
        """What a follow-up must be told, if the transcript's prose does not say it."""
        return ""


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_in_words(part)}" for name, part in value.items() if part is not None)
    return "; ".join(map(_in_words, value)) if isinstance(value, list) else str(value)
