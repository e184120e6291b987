"""What a caller may say. A protocol's arguments follow from its options, less those that grant a permission."""

from collections.abc import Collection
from functools import cache
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, Field, create_model, model_validator

from rebut.config.schema import Dollars, Name, Names
from rebut.core.option import declared
from rebut.core.validation import Input
from rebut.corpus.readers import is_document
from rebut.protocols import protocol_named
from rebut.protocols.sequels import OPTIONS
from rebut.service.checking import CheckOptions
from rebut.service.saying import LONGEST_MESSAGE
from rebut.system.errors import UsageError

LONGEST_WAIT = 3600
Reference = Annotated[Name, Field(description="A run's id, a unique prefix, or `last`.")]
Base = TypeVar("Base", bound=Input)


def _about(description: str, default: Any = None) -> Any:
    return Field(default, description=description)


class Document(Input):
    name: Name = Field(description="How citations name it, such as memo.md.", max_length=200)
    text: str


class WithDocuments(Input):
    documents: tuple[Document, ...] = _about("Documents given as text.", ())

    def inline(self) -> dict[str, bytes]:
        # Text taken out of a PDF keeps the PDF's name, and must not be parsed as one.
        return {
            f"{document.name}.txt" if is_document(document.name) else document.name: document.text.encode()
            for document in self.documents
        }

    def options(self) -> dict[str, Any]:
        """Under the names of the protocol. Their paths and their cost have yet to be checked."""
        given = self.model_dump(exclude={"wait", "citations", "run"}, exclude_unset=True, exclude_none=True)
        return given | {"documents": self.inline()}

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        if len(self.inline()) < len(self.documents):
            raise ValueError("Two of the documents have the same name. Give each its own.")
        return self


class Waiting(Input):
    wait: Annotated[float, Field(ge=0, le=LONGEST_WAIT)] | None = _about(
        "Seconds to wait for the result. After that the run goes on, and you get its id."
    )
    max_cost: Dollars | None = _about("US dollars for the whole run; at most the server's limit.")


class Starting(WithDocuments, Waiting):
    pass


class _WithThesis(Starting):
    subject: str | None = _about(
        "The thesis, as one claim that could be wrong. Required, unless `thesis` has it."
    )
    thesis: str | None = _about("Another name for `subject`.")

    def options(self) -> dict[str, Any]:
        options = super().options()
        subjects = {options.pop(name) for name in ("subject", "thesis") if name in options}
        if not subjects:
            raise UsageError("'subject' is missing.", "Give the thesis to test.")
        if len(subjects) > 1:
            raise UsageError("'subject' and 'thesis' are one argument, and they differ.", "Give one of them.")
        return options | {"subject": subjects.pop()}


class _WithPair(Starting):
    agents: Names | None = _about("Both agents at once, in place of agent_a and agent_b.")

    def options(self) -> dict[str, Any]:
        options = super().options()
        if (pair := options.pop("agents", None)) is None:
            return options
        if len(pair) != 2 or options.keys() & {"agent_a", "agent_b"}:
            raise UsageError("A debate has two agents.", "Name both in 'agents', or use agent_a and agent_b.")
        return options | {"agent_a": pair[0], "agent_b": pair[1]}


_ALIASES: dict[str, type[Starting]] = {"stress": _WithThesis, "debate": _WithPair}


@cache
def arguments_of(protocol: str) -> type[Starting]:
    return _with_options(_ALIASES.get(protocol, Starting), protocol_named(protocol).Options)


class Following(Starting):
    run: Name = Field(description="A finished run's id, a unique prefix, or `last`.")


@cache
def arguments_to_follow(sequel: str) -> type[Following]:
    return _with_options(Following, OPTIONS[sequel])


def _with_options(base: type[Base], model: type[BaseModel], without: Collection[str] = ()) -> type[Base]:
    fields: dict[str, Any] = {}
    for name, option in declared(model).items():
        if option.help and not option.permission and name not in (*base.model_fields, *without):
            text = option.described + " It must be under the server's roots." * option.is_path
            text += f' "" stands for {option.bare}.' * bool(option.bare)
            fields[name] = model.model_fields[name].rebuild_annotation(), _about(text, option.default)
    return create_model("Arguments", __base__=base, **fields)


class Calculation(Input):
    expression: str = Field(description="Arithmetic on plain numbers, such as 4.2 * 1.12.")
    label: str | None = None
    value: float | str | None = _about("What you say that it comes to.")
    assumptions: tuple[float | str, ...] = _about("The operands that are supposed, not sourced.", ())


class Citation(Input):
    id: str | int | None = None
    claim: str = _about("What the quote is meant to support. Empty checks the quote alone.", "")
    quote: str = _about("The source's own words.", "")
    quotes: tuple[str, ...] = _about("Several quotes, if the claim rests on more than one.", ())
    source: str | None = _about("The name of the document. Default: search them all.")
    figures: tuple[Calculation, ...] = ()


class Checking(WithDocuments):
    citations: list[Citation] = Field(min_length=1, max_length=1000)


CheckArguments = _with_options(Checking, CheckOptions, without=["diff", "staged"])


class GetArguments(Waiting):
    run: Reference
    resume: bool | None = _about(
        "true goes on with a failed, cancelled or over-budget run; false only looks. "
        "Default: go on only if a server's stop interrupted it."
    )


class SayArguments(Input):
    run: Reference
    text: str = Field(description=f"The user's words, up to {LONGEST_MESSAGE:,} characters.")


class CancelArguments(Input):
    run: Name = Field(description="A run's id, or a unique prefix.")
