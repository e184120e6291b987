"""What all seats are told, in the order that lets each prompt extend the one before."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from rebut.audit.turns import findings
from rebut.core.printed import encodable
from rebut.core.prompt import Material, Prompt
from rebut.core.types import Plan, Turn
from rebut.corpus.selection import Selection
from rebut.turns.options import TurnOptions, TurnRequest
from rebut.turns.small_models.guided_turn import Guided
from rebut.turns.templates import PROMPTS, Task

_UNSEEN = "what you cannot see, so silence in the documents proves nothing about it"


class Brief:
    def __init__(self, plan: Plan, shown: Selection, *, cited: bool = True) -> None:
        self.documents, self.passages = shown.documents, shown.passages
        self._terse, self._small = plan.terse, plan.small
        self._unseen = [Material("unread", _UNSEEN, plan.unseen)] if plan.unseen else []
        self._rules = PROMPTS.render("rules", cited=cited and plan.cites and bool(self.documents))
        self._subject = PROMPTS.render("subject", plan=plan, folder=encodable(PurePath(plan.folder).name))

    def prompt(self, task: Task | str, heard: Iterable[Material] = (), *, lookups: bool = False) -> Prompt:
        told = {"documents": bool(self.documents), "terse": self._terse, "lookups": lookups}
        text = task if isinstance(task, str) else task(**told)
        return Prompt(self._rules, (*self.documents, *self._unseen), self._subject, tuple(heard), text)

    def ask(self, request: TurnRequest) -> tuple[Prompt, TurnOptions]:
        """With the turn's guide in place of its task, if the seat is small and has something to cite."""
        heard, options = request.heard, request.options
        guide = options.get("guide")
        if not (guide and self.passages and request.seat.agent.name in self._small):
            return self.prompt(request.task, heard, lookups="lookups" in options), options
        # Code writes its citations, so it is spared the rules for them.
        prompt = replace(self.prompt(guide.task, heard), rules=PROMPTS.render("rules", cited=False))
        prompt = prompt.append(PROMPTS.render("points"))
        return prompt, options | {"form": Guided(guide, self.passages)}


def with_findings(kind: str, label: str, turn: Turn) -> list[Material]:
    """A turn as later speakers see it: its words, then what was found of its citations."""
    said = Material(kind, label, turn.text, turn=turn.key, cites=cited_in(turn))
    return [said, *findings(label, turn.citations)]


def cited_in(turn: Turn) -> tuple[str, ...]:
    """The ids of the cited passages that every seat may see."""
    return tuple(each.passage for each in turn.citations if each.passage and not each.private)
