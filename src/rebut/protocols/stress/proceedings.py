"""The verdict as it stands after each turn, and what the next speaker is told of it."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from rebut.audit.turns import findings, texts_in
from rebut.core.citation import Audit, PlacedTrace
from rebut.core.prompt import Material
from rebut.core.types import Turn
from rebut.protocols.stress.checks import all_checks
from rebut.protocols.stress.confidence import assess, count_rulings
from rebut.protocols.stress.gaps import leads
from rebut.protocols.stress.ledger import Clerk, verified_evidence
from rebut.protocols.stress.points import assuming, claims_of, sound_calculations
from rebut.protocols.stress.second_ruling import rule_again
from rebut.protocols.stress.stages import RULING, Stage, StageForm
from rebut.protocols.stress.verdict import PROMPTS, Item, Point, SecondRuling, Verdict
from rebut.turns.brief import cited_in
from rebut.turns.form import Data
from rebut.turns.options import Size
from rebut.turns.table import Table

_SIZE = Size(reply=3000, schema=1000, room=6000)
_TERSE_SIZE = replace(_SIZE, reply=1500)
# The fields of a side's reply that state facts and have no evidence of their own.
_UNBACKED = ("thesis", "strength", "strongest", "updated_thesis", "irreducible_risk", "condition")


class Proceedings:
    def __init__(self, table: Table, gaps: Sequence[str], taken: Iterable[tuple[Stage, Turn]]) -> None:
        self.verdict = Verdict.model_construct(thesis=table.plan.subject, data_gaps=tuple(gaps))
        self._heard = [Material("check", "data that research could not get", "\n".join(gaps))] if gaps else []
        self._table = table
        self._false_quotes: list[str] = []  # in texts that are no point of the ledger
        for stage, turn in taken:
            self.enter(stage, turn)

    async def hear(self, stage: Stage) -> Turn:
        turn = await self._ask(stage, self._table.take_turn)
        self.enter(stage, turn)
        self._table.hold(self.verdict, f"The ledger after the {stage.name}.")
        return turn

    async def rule(self) -> None:
        """The market and the second judge rule at once, and neither hears the other."""
        table = self._table
        calls: list[Callable[[], Awaitable[Any]]] = [
            partial(self._ask, RULING, table.conclude),
            partial(rule_again, table, self.verdict),
        ]
        turn, second = await table.together(calls, need=2)
        self.enter(RULING, cast(Turn, turn), second)
        table.hold(self.verdict, f"The ledger after the {RULING.name}.")

    async def _ask(self, stage: Stage, speak: Callable[..., Awaitable[Turn]]) -> Turn:
        table = self._table
        task = PROMPTS.task(stage.name, ledger=self.verdict.ledger)
        if table.plan.parent:
            task = PROMPTS.task("again", seat=stage.seat, task=task)
        form = StageForm(stage, table, self.verdict)
        size = _TERSE_SIZE if table.plan.terse else _SIZE
        return await speak(stage.key, table.seats[stage.seat], task, self._heard, form=form, size=size)

    def enter(self, stage: Stage, turn: Turn, second: SecondRuling | None = None) -> None:
        if turn.data is None:  # a rehearsal
            self._heard.append(Material("turn", stage.label, ""))
            return
        clerk = Clerk(self._table.checker.checker, self.verdict, list(turn.citations))
        after, remarks = stage.enter(clerk, turn.data), tuple(clerk.unentered)
        if stage is RULING:
            audit = self._table.journal.audits.get(turn.key) or Audit(claims=remarks)
            after = self._scored(after.beside(second), turn.data, audit)
        else:
            traces = tuple(self._uncited(turn.data, after))
            after = after.but(traces=(*after.traces, *traces), remarks=(*after.remarks, *remarks))
            self._heard += self._retold(stage, turn, after, traces)
            self._heard += findings(f"the rest of {stage.label}", remarks)
            if turn.taken_in and turn.key == self._table.journal.inherited[-1].key:
                self._heard += self._table.background
        self._false_quotes += [
            f"The {stage.seat}'s {stage.name} has a citation that is {each.status.replace('_', ' ')}: "
            f"“{each.quote or each.claim}”"
            for each in remarks
            if each.status in ("altered", "not_found")
        ]
        self.verdict = after.but(caveats=(*_caveats(self._table, after), *self._false_quotes))

    def _scored(self, ruled: Verdict, said: Data, audit: Audit) -> Verdict:
        """With all that code works out from the market's ruling."""
        ruled = ruled.but(tally=count_rulings(ruled), confidence=assess(ruled, said["confidence"], audit))
        gaps = said["data_gaps"]
        return ruled.but(checks=all_checks(ruled, gaps), gap_passages=tuple(leads(self._table.corpus, gaps)))

    def _retold(
        self, stage: Stage, turn: Turn, after: Verdict, traces: Sequence[PlacedTrace]
    ) -> Iterator[Material]:
        """A side's turn as later speakers hear it: its points, then what was found of the new ones."""
        said = PROMPTS.render("said", turn=stage.name, result=after)
        yield Material("turn", stage.label, said, cites=cited_in(turn))
        known = dict(self.verdict.points())
        added = [(name, point) for name, point in after.points() if _is_new(point, known.get(name))]
        if found := PROMPTS.render("findings", added=added, traces=traces):
            yield Material("check", f"the check of {stage.label}", found)

    def _uncited(self, said: Data, result: Verdict) -> Iterator[PlacedTrace]:
        """The figures of each text that cites nothing, traced as a verdict's are."""
        if not self._table.corpus.shared:
            return
        texts = [claim.text for claim in claims_of(said) if not claim.quotes]
        texts += texts_in([said.get(name) for name in _UNBACKED])
        texts += [each["why_unanswered"] for each in said.get("objections", ())]
        texts += [each["event"] for each in said.get("catalysts", ())]
        worked = [*sound_calculations(result), assuming(said.get("condition", ""))]
        yield from self._table.checker.checker.trace_texts(texts, result.evidence(), worked, [result.thesis])


def _is_new(point: Point, before: Point | None) -> bool:
    """An item stays as it was said. A later round replaces the other points."""
    return before is None or (point is not before and not isinstance(point, Item))


def _caveats(table: Table, result: Verdict) -> Iterator[str]:
    turns = table.journal.transcript
    yield from dict.fromkeys(caveat for turn in turns for caveat in turn.caveats)
    if result.second_ruling and (error := result.second_ruling.error):
        yield f"The second ruling failed, so nothing shows which rulings were close. {error}"
    if as_of := table.plan.setup["research"]["as_of"]:
        yield (
            f"As of {as_of}: fetched data dated later was kept out. Your own files were not filtered, "
            "and the models may know what came after."
        )
    if len({turn.seat for turn in turns}) > 1 and len({turn.model or turn.agent for turn in turns}) == 1:
        yield f"One model, {turns[0].model or turns[0].agent}, took every seat, so they share its blind spots."
    if not table.corpus.shared:
        yield "Nothing is verified: there were no documents or data, so every claim rests on the models alone."
    elif not verified_evidence(result):
        yield "Nothing is verified: no citation passed the check."
    names = {line: name for name, point in result.points() for line in point.claim.split("\n")}
    untraced = (each for each in result.traces if each.trace == "untraced" and each.line in names)
    if uncited := "; ".join(dict.fromkeys(f"{each.figure} ({names[each.line]})" for each in untraced)):
        yield f"Given with no citation, and not traced to sound evidence: {uncited}."
