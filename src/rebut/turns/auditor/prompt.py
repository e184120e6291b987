"""What the auditor is shown, and the form of its reply. It sees no transcript, speaker or subject."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from rebut.audit.meaning import Question
from rebut.core.citation import Reading
from rebut.core.places import LONGEST_HEADING, source_and_index
from rebut.core.prompt import Material, Prompt
from rebut.core.source import Passage, Source
from rebut.corpus.showing import show
from rebut.turns.form import Data, Form
from rebut.turns.templates import PROMPTS

_NEARBY = 250  # characters of the passages before and after
_OPENING = 600  # a filing names its company after the cover's formalities


def _strict(schema: dict[str, Any]) -> None:
    """The model is asked for every property and no other, though a reply that lacks some is still of use."""
    schema.update(required=list(schema["properties"]), additionalProperties=False)


class Working(BaseModel):
    model_config = ConfigDict(json_schema_extra=_strict, coerce_numbers_to_str=True, defer_build=True)
    figure: str
    expression: str


class Answer(BaseModel):
    model_config = Working.model_config
    reason: str  # first, so that the reading follows from it
    reading: Reading
    workings: list[Working] = Field(default_factory=list)
    assumed: list[str] = Field(default_factory=list)


class Use(BaseModel):
    model_config = Working.model_config
    reason: str
    sentences: list[int] = Field(default_factory=list)


class Readings(Form):
    def __init__(self, batch: Sequence[Question]) -> None:
        self.ids, entry = _ids(len(batch)), Use if batch[0].verdict else Answer
        fields: dict[str, Any] = {name: (entry, Field(default_factory=lambda: None)) for name in self.ids}
        config = ConfigDict(extra="allow", json_schema_extra=_strict)
        super().__init__(create_model("Readings", __config__=config, **fields))

    async def faults(self, data: Data) -> list[str]:
        return [
            *(f"{name} has no entry." for name in self.ids if not data[name]),
            *(f"There is no claim {name[:40]!r}." for name in data if name not in self.ids),
        ]


def _ids(size: int) -> list[str]:
    return [f"C{number}" for number in range(1, size + 1)]


def auditor_prompt(batch: Sequence[Question], sources: Mapping[str, Source], held: Collection[str]) -> Prompt:
    if batch[0].verdict:
        return _about_verdict(batch)
    cited: dict[str, set[int]] = defaultdict(set)
    claims = []
    for name, question in zip(_ids(len(batch)), batch, strict=True):
        withheld = [each for each in question.evidence if each.private and each.source not in held]
        for each in question.evidence:
            if each.passage and each not in withheld:
                source, index = source_and_index(each.passage)
                cited[source].add(index)
        claims.append(Material("claim", name, PROMPTS.render("claim", question=question, withheld=withheld)))
    documents = [_extracts(source, cited[name]) for name, source in sources.items() if name in cited]
    task = PROMPTS.render("audit", last=claims[-1].label)
    return Prompt(
        PROMPTS.render("auditor", verdict=False), tuple(documents), "", tuple(claims), task, once=True
    )


def _about_verdict(batch: Sequence[Question]) -> Prompt:
    numbers = count(1)
    text = "\n".join(" ".join(f"({next(numbers)}) {each}" for each in line) for line in batch[0].verdict)
    claims = [
        Material("claim", name, PROMPTS.render("used_claim", question=question))
        for name, question in zip(_ids(len(batch)), batch, strict=True)
    ]
    verdict = Material("verdict", "with its sentences numbered", text)
    rules, task = PROMPTS.render("auditor", verdict=True), PROMPTS.render("uses", last=claims[-1].label)
    return Prompt(rules, (verdict,), "", tuple(claims), task, once=True)


def _extracts(source: Source, cited: set[int]) -> Material:
    """The cited passages, the text that adjoins them, and the opening, which says whose document it is."""
    passages = list(source.passages)
    nearby = {0, *(number + step for number in cited for step in (-1, 1))} & set(range(len(passages)))
    for number in nearby - cited:
        start = _OPENING if number == 0 else _NEARBY if number - 1 in cited else LONGEST_HEADING
        passages[number] = _abridged(passages[number], start, _NEARBY * (number + 1 in cited))
    return show(source.but(kind="file", passages=tuple(passages)), sorted(nearby | cited), margins=False)


def _abridged(passage: Passage, start: int, end: int) -> Passage:
    """To the whole words within so many characters of each end. Half of a figure would be another figure."""
    text = passage.text
    if passage.spans or len(text) <= start + end:  # a cut would move the spans
        return passage
    head = re.sub(r"[!-\u2e7f]{1,60}\Z", "", text[: start + 1])  # later scripts have no spaces between words
    tail = re.sub(r"\A[!-\u2e7f]{1,60}", "", text[-end - 1 :]) if end else ""
    return passage.but(text=f"{head.rstrip()} … {tail.lstrip()}", context="")
