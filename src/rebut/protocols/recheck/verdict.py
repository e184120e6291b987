"""What a recheck concludes, and its page of what changed."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, get_args

from rebut.core import verdict
from rebut.core.citation import Citation
from rebut.core.printed import short_name
from rebut.core.sections import Cell, Fact, Facts, Prose, Section, Table, listed
from rebut.core.value import Value

State = Literal["tripped", "broken", "weakened", "holding", "unknown"]
_TRIPPED_EXIT = 4
_LOOKS: dict[State, Literal["failed", "passed"]] = {
    "tripped": "failed",
    "broken": "failed",
    "holding": "passed",
}


class Tested(Value):
    """A killer risk (K1, K2, …), or an argument that survived."""

    id: str
    claim: str
    title: str | None = None
    indicator: str = ""
    threshold: str = ""
    state: State = "unknown"
    unproven: State | None = None  # what the judge said, if no verified citation of a new document backs it
    finding: str = ""  # what the new documents say
    reason: str = ""  # why that gives the state
    evidence: tuple[Citation, ...] = ()

    @property
    def doubt(self) -> str:
        if not self.unproven:
            return ""
        return f"The judge said “{self.unproven}”, with no verified citation of a new document."

    @property
    def source(self) -> str:
        sound = (each for each in self.evidence if each.status == "verified")
        places = "; ".join(
            dict.fromkeys(f"{each.source}, {each.locator}".partition(" (")[0] for each in sound)
        )
        return places and f"[{places}]"


class Verdict(verdict.Verdict):
    presentation = verdict.Presentation(
        "Recheck", saves_html=True, shows_transcript=False, lists_figures=False
    )
    thesis: str = ""  # as it survived the stress test
    documents: dict[str, str] = {}  # the names of the new ones, by id
    tripped: tuple[str, ...] = ()
    killer_risks: tuple[Tested, ...] = ()
    arguments: tuple[Tested, ...] = ()
    same_as: str | None = None  # the earlier recheck that found all this, in the same figures

    @property
    def items(self) -> tuple[Tested, ...]:
        return (*self.killer_risks, *self.arguments)

    @property
    def is_judged(self) -> bool:
        return any(item.reason for item in self.items)

    @property
    def exit_code(self) -> int:
        return _TRIPPED_EXIT if self.tripped else 0

    @property
    def headline(self) -> str:
        if not self.documents:
            return "Nothing is newer than what the run had read, so no model was called." * bool(self.thesis)
        if not self.is_judged:
            return ""
        counts = f"Killer risks: {_counted(self.killer_risks)}."
        counts += f" Surviving arguments: {_counted(self.arguments)}." * bool(self.arguments)
        if any(risk.unproven == "tripped" for risk in self.killer_risks):
            counts += (
                " The judge took a risk for tripped and could not show it, so read the documents yourself."
            )
        again = f" Nothing is newer than recheck {self.same_as}, which found this, so no model was called."
        return counts + again * bool(self.same_as)

    def sections(self) -> Iterator[Section]:
        if self.is_judged:  # a terminal is read from its end, so there the headline comes last
            yield Section("states", "", [listed(" · ".join(_row(item)) for item in self.items)], ["terminal"])
        if self.headline:
            opening = Prose(self.headline, "alert" if self.tripped else "plain")
            yield Section("changed", "What changed", [opening], ["terminal", "lead"])
        if not self.is_judged:
            return
        names = ", ".join(f"{short_name(name)} ({id_})" for id_, name in self.documents.items())
        facts = [Fact("The thesis that survived", self.thesis), Fact("New documents", names)]
        yield Section("tested", "", [Facts(facts)], ["lead"], "untitled")
        for title, items in (("Killer risk", self.killer_risks), ("Surviving argument", self.arguments)):
            if items:
                table = Table(("State", title, "Now"), list(map(_cells, items)), "plain")
                yield Section(title.split()[-1] + "s", f"{title}s", [table], ["lead"])
        reasons = [
            Fact(f"{each.id}, {each.state}", each.claim, each.reason, each.doubt) for each in self.items
        ]
        yield Section("reasons", "The judge's reasons", [Facts(reasons)])

    def recap(self) -> str:
        lines = (
            f"{each.id}, {each.state}: {each.claim} {each.threshold} Now: {each.finding} {each.reason} {each.doubt}"
            for each in self.items
        )
        return "\n".join([self.headline, *lines])


def _counted(items: tuple[Tested, ...]) -> str:
    counts = Counter(item.state for item in items)
    return ", ".join(f"{counts[state]} {state}" for state in get_args(State) if counts[state])


def _row(item: Tested) -> tuple[str, str, str]:
    what = f"{item.claim} Threshold: {item.threshold}" if item.threshold else item.title or item.claim
    return item.state.capitalize(), what, item.doubt or f"{item.finding} {item.source}".strip()


def _cells(item: Tested) -> tuple[Cell, str, str]:
    state, what, now = _row(item)
    return Cell(state, _LOOKS.get(item.state, "")), what, now
