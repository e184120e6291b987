"""The options that several protocols take."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from string import ascii_lowercase
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from rebut.config.roster import Roster
from rebut.config.schema import Defaults, Dollars, Name, Names, Seconds
from rebut.core.option import Option, declared
from rebut.core.secrets import Redactor
from rebut.core.types import Seat
from rebut.core.validation import Input
from rebut.system.errors import UsageError


def _subject(text: str) -> str:
    if not text.strip():
        raise ValueError('The subject is empty. Say what to examine, such as: "Should we adopt this plan?"')
    return text.strip()


def _revision(value: object) -> object:
    """True stands for the flag with no value."""
    return ("" if value else None) if isinstance(value, bool) else value


MOST_LOOKUPS = 10

# Marks that several options share.
_DOCUMENTS = {"names": "documents", "group": "Documents", "slash": "/files"}
_MODEL = {"group": "Seats", "slash": ""}  # in the TUI, a model follows its agent: claude:opus
_ROLE = {"names": "role", "group": "Seats", "slash": "/roles"}
_SUMMARY = {"group": "Seats", "slash": "/summary"}

Subject = Annotated[str, AfterValidator(_subject)]
Revision = Annotated[str | None, BeforeValidator(_revision)]


class Reading(Input):
    """Which documents to read. Each field is the keyword of that name of `corpus.gather`."""

    files: Names = Option((), "Files to read: text, PDF, Word, Excel, slides, HTML", **_DOCUMENTS)
    context: Names = Option((), "Folders or files; what cannot be read is skipped", **_DOCUMENTS)
    diff: Revision = Option(
        None, "Add the git diff against REF, and its files", metavar="REF", bare="HEAD", group="Documents"
    )
    staged: bool = Option(False, "Add the git diff of what is staged, and its files", group="Documents")
    documents: dict[str, bytes] = {}  # by name; they are not on disk
    exclude: Names = Option(
        (), "Paths to leave out, written as in .gitignore", metavar="GLOB", group="Documents"
    )
    include_hidden: bool = Option(
        False, "Also read hidden sheets, slides and text", permission=True, group="Documents"
    )
    allow_secrets: bool = Option(
        False, "Send a named file that is a secret, such as .env", permission=True, group="Documents"
    )

    # It always reads a diff, with the repository around it. It gives each turn its own part, and quotes code.
    reviews_change: ClassVar[bool] = False

    @model_validator(mode="after")
    def _one_diff(self) -> Self:
        if self.staged and self.diff is not None:
            raise ValueError("--diff and --staged each name a change. Give one of them.")
        return self

    @property
    def has_diff(self) -> bool:
        return self.diff is not None or self.staged or self.reviews_change

    @property
    def has_documents(self) -> bool:
        return bool(self.files or self.context or self.documents or self.has_diff)

    def for_gather(self) -> dict[str, Any]:
        keywords = {name: getattr(self, name) for name in Reading.model_fields}
        keywords["inline"] = keywords.pop("documents")
        return keywords | {"for_review": self.reviews_change}


class Shared(Reading):
    """What every protocol takes."""

    subject: Subject = Option(
        ..., "The question or decision, with all that the agents need to know", short="-s", slash=""
    )
    auditor: Name | None = Option(
        None,
        "Who reads the meaning of cited claims. Default: the judge's agent",
        names="agent",
        group="Seats",
        configured=True,
    )
    no_audit: bool = Option(False, "Seat no auditor: code alone checks quotes and figures", group="Seats")
    lookups: Annotated[int, Field(ge=0, le=MOST_LOOKUPS)] = Option(
        2, "Steps in which a turn may search documents that are too long to show", group="Documents"
    )
    language: str | None = Option(
        None, "The language to write in. Default: the subject's", metavar="NAME", configured=True
    )
    max_cost: Dollars | None = Option(
        None, "Stop before a run would cost more US dollars", metavar="USD", configured=True
    )
    timeout: Seconds | None = Option(None, "The time for one attempt of one agent", metavar="SECONDS")
    output_dir: str | None = Option(
        None, "Where reports go. Default: .rebut/", names="folder", permission=True, local=True
    )

    audited_by_default: ClassVar[bool] = True

    def with_defaults(self, defaults: Defaults) -> Self:
        given = {name for name in self.model_fields_set if getattr(self, name) not in (None, "")}
        configured = {name for name, option in declared(type(self)).items() if option.configured}
        return self.but(**{name: getattr(defaults, name) for name in configured - given})

    def stored(self) -> dict[str, Any]:
        """What the plan keeps as `options`. It has fields of its own for those that every protocol takes."""
        return self.model_dump(mode="json", exclude=set(Shared.model_fields))

    # The rest is for a batch, and for a protocol that reads files of its own beside the documents.

    sent_names: ClassVar[str] = ""  # a pattern for the names that `files_to_send` gives

    def own_files(self, folder: Path) -> dict[str, Path]:
        """By name. The names and contents go into a job's run id, so the names must never change."""
        return {}

    def has_files_of(self, setup: Mapping[str, Any], folder: Path) -> bool:
        """Whether a stored plan's `setup` was made from those files as they are now."""
        return True

    async def files_to_send(self, roster: Roster, redact: Redactor) -> tuple[dict[str, str], bool]:
        """Their texts for a worker, and whether the user trusts the agents that they name."""
        return {}, False

    @classmethod
    def for_received(cls, folder: Path, trusted: bool) -> dict[str, Any]:
        """The options that point a worker at the folder into which it has written them."""
        return {}


def Agents(text: str, **marks: Any) -> Any:
    """An option that says who speaks. The TUI's /agents fills these in order."""
    return Option(None, text, names="agent", slash="/agents", **{"group": "Seats", **marks})


class Lettered(Shared):
    """For a protocol whose seats are a, b and so on."""

    model_a: str | None = Option(None, "The model for the first agent, passed on as it is", **_MODEL)
    model_b: str | None = Option(None, "The model for the second agent", **_MODEL)
    role_a: str | None = Option(
        None, "implementer, reviewer, architect, scout, critic, summarizer, or your own text", **_ROLE
    )
    role_b: str | None = Option(None, "The second agent's role", **_ROLE)

    def lettered_seats(self, roster: Roster, names: Sequence[str], role: str | None = None) -> list[Seat]:
        if len(names) == 1 and (self.model_b or self.role_b):
            raise UsageError(
                "--model-b and --role-b are for a second agent, and there is one.", "Add one to --agents."
            )
        models, roles = {"a": self.model_a, "b": self.model_b}, {"a": self.role_a, "b": self.role_b}
        return [
            roster.seat(letter, name, model=models.get(letter), role=roles.get(letter) or role)
            for letter, name in zip(ascii_lowercase, names, strict=False)
        ]


class Summarized(Lettered):
    summary_agent: Name | None = Option(None, "Who writes the summary", names="agent", **_SUMMARY)
    summary_model: str | None = Option(None, "The model for the summary agent", **_MODEL)
    no_summary: bool = Option(False, "Write no summary", previewed=True, **_SUMMARY)

    def summary_seats(self, roster: Roster, default: str | None, last: Seat) -> list[Seat]:
        if self.no_summary:
            return []
        name, model = self.summary_agent or default, self.summary_model
        if not name:
            name, model = last.agent.name, model or last.agent.model
        return [roster.seat("summary", name, model=model, role="summarizer")]
