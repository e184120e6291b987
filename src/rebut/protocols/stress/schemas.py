"""What each of the five turns must hold. Later turns get one required property for each ledger item."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    StringConstraints,
    WithJsonSchema,
    create_model,
    model_validator,
)

from rebut.protocols.stress.verdict import Item, Recommendation, Stance, View

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Percent = Annotated[int, Field(ge=0, le=100)]


def _as_percents(passes: object) -> object:
    """Some models answer from 0 to 1, whatever they are asked."""
    if not isinstance(passes, dict):
        return passes
    values = passes.values()
    if float in map(type, values) and all(
        type(value) in (int, float) and 0 <= value <= 1 for value in values
    ):
        return {name: round(value * 100) for name, value in passes.items()}
    return passes


def _one_of(choices: Sequence[str]) -> Any:
    """Read in any case, in bold or as a sentence, and with spaces for underscores."""
    spellings = {choice.lower(): choice for choice in choices}

    def respell(value: object) -> object:
        if not isinstance(value, str):
            return value
        return spellings.get(value.strip().strip("*_`. \n").lower().replace(" ", "_"), value)

    return Annotated[
        Literal[tuple(choices)],
        BeforeValidator(respell),
        WithJsonSchema({"type": "string", "enum": list(choices)}),
    ]


def _list(kind: Any, least: int, most: int) -> Any:
    return Annotated[list[kind], Field(min_length=least, max_length=most)]


# Asked for, but a reply that leaves one out needs no repair.
_IF_LEFT_OUT = {
    **dict.fromkeys(("evidence", "figures", "assumed", "key_figures"), ()),
    **dict.fromkeys(("reasoning", "title", "narrowed_to"), ""),
}


class _Lenient(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, said: object) -> object:
        if not isinstance(said, dict):
            return said
        return said | {name: value for name, value in _IF_LEFT_OUT.items() if said.get(name) is None}


def _object(name: str, /, **fields: Any) -> type[BaseModel]:
    model: type[BaseModel] = create_model(name, __base__=_Lenient, **fields)
    return model


def _passes() -> Any:
    passes: Any = _object("Passes", conservative=Percent, neutral=Percent, optimistic=Percent)
    return Annotated[passes, BeforeValidator(_as_percents)]


def rulings_open_to(item: Item) -> tuple[str, ...]:
    if item.support == "barred":
        return ("dismissed",)
    return ("survives" if item.kind == "argument" else "material", "dismissed")


def to_be_answered(ledger: Sequence[Item]) -> list[Item]:
    """The bull answers the challenge to each of its arguments, and each risk that the bear added."""
    return [item for item in ledger if item.kind == "argument" or item.side == "bear"]


class Schemas:
    def __init__(self, *, documents: bool, terse: bool) -> None:
        citation = _object("Citation", source=Text, quote=str)
        # With no documents there is nothing to cite, and asking would only invite invention.
        self._evidence = {"evidence": _list(citation, 0, 4 if terse else 8)} if documents else {}
        self._terse = terse
        self._figure = _object(
            "Calculation", label=Text, expression=Text, assumptions=_list(FiniteFloat, 0, 8)
        )
        self._figures = {"figures": _list(self._figure, 0, 4)}
        # A slow model fills every list that it is offered, so it calculates only in arguments and scenarios.
        self._backing = self._evidence if terse else self._evidence | self._figures
        self._workings = {} if terse else self._figures | {"assumed": _list(Text, 0, 8)}
        self._risk = _object("Risk", claim=Text, **self._backing)
        self._comparable = _object("Comparable", name=Text, lesson=Text)

    def case(self, ledger: Sequence[Item]) -> type[BaseModel]:
        argument = _object("Argument", claim=Text, **self._evidence, **self._figures)
        return _object(
            "Case",
            thesis=Text,
            arguments=_list(argument, 5, 8),
            catalysts=_list(_object("Catalyst", event=Text, timeline=Text), 1, 5),
            precedents=_list(self._comparable, 1, 4),
            risks=_list(self._risk, 2, 5),
        )

    def challenge(self, ledger: Sequence[Item]) -> type[BaseModel]:
        challenge = _object("Challenge", objection=Text, **self._backing)
        scenario = _object("Scenario", what_if=Text, **self._evidence, figures=_list(self._figure, 1, 4))
        return _object(
            "Attack",
            challenges=_object(
                "Challenges", **{item.id: challenge for item in ledger if item.kind == "argument"}
            ),
            scenarios=_list(scenario, 1, 4),
            overlooked_risks=_list(self._risk, 0 if any(item.side == "bear" for item in ledger) else 1, 4),
            counter_comparables=_list(self._comparable, 1, 4),
            killer_risk=self._risk,
            strength=Text,
        )

    def rebuttal(self, ledger: Sequence[Item]) -> type[BaseModel]:
        answer = _object("Answer", stance=_one_of(get_args(Stance)), answer=Text, **self._backing)
        arguments = [item.id for item in ledger if item.kind == "argument"]
        return _object(
            "Rebuttal",
            answers=_object("Answers", **{item.id: answer for item in to_be_answered(ledger)}),
            strongest=_list(_object("Strongest", item=_one_of(arguments), why=Text), 1, 3),
            updated_thesis=Text,
        )

    def final(self, ledger: Sequence[Item]) -> type[BaseModel]:
        item = _one_of([item.id for item in to_be_answered(ledger)])
        objection = _object("Objection", item=item, objection=Text, **self._backing, why_unanswered=Text)
        return _object(
            "FinalWord",
            objections=_list(objection, 2, 3),
            irreducible_risk=Text,
            recommendation=_one_of([choice for choice in get_args(Recommendation) if choice != "proceed"]),
            condition=Text,
        )

    def synthesis(self, ledger: Sequence[Item]) -> type[BaseModel]:
        figure = _object("KeyFigure", label=Text, period=Text, value=Text, **self._evidence)
        moment = _object("Moment", item=_one_of([item.id for item in ledger]), what_happened=Text)
        return _object(
            "Synthesis",
            **({} if self._terse else {"reasoning": str}),
            rulings=_rulings(ledger, brief=self._terse),
            turning_points=_list(moment, 2, 4),
            **({"key_figures": _list(figure, 0, 6)} if self._evidence and not self._terse else {}),
            synthesis=Text,
            surviving_thesis=Text,
            view=_one_of(get_args(View)),
            recommendation=_one_of(get_args(Recommendation)),
            condition=Text,
            killer_risks=_list(_object("KillerRisk", risk=Text, indicator=Text, threshold=Text), 1, 2),
            data_gaps=_list(Text, 0, 4),
            **self._workings,
            confidence=_passes(),
        )

    def recheck(self, groups: Mapping[str, tuple[Sequence[str], Sequence[str]]]) -> type[BaseModel]:
        """Each group has the ids of its items, and the states open to them."""

        def group(name: str, ids: Sequence[str], states: Sequence[str]) -> type[BaseModel]:
            test = _object(f"{name}Test", finding=Text, **self._backing, reason=Text, state=_one_of(states))
            return _object(name, **dict.fromkeys(ids, test))

        return _object("Recheck", **{name: group(name.title(), *each) for name, each in groups.items()})


def second_ruling(ledger: Sequence[Item]) -> type[BaseModel]:
    rulings = _rulings(ledger, brief=True)
    return _object("SecondRuling", rulings=rulings, recommendation=_one_of(get_args(Recommendation)))


def _rulings(ledger: Sequence[Item], *, brief: bool) -> type[BaseModel]:
    def form(choices: tuple[str, ...]) -> type[BaseModel]:
        title = {} if brief else {"title": str}
        narrowed = {"narrowed_to": str} if "survives" in choices and not brief else {}
        name = f"{choices[0].capitalize()}Ruling"
        return _object(name, **title, reason=Text, ruling=_one_of(choices), **narrowed)

    forms = {choices: form(choices) for choices in map(rulings_open_to, ledger)}
    return _object("Rulings", **{item.id: forms[rulings_open_to(item)] for item in ledger})
