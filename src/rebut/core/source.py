"""A document of a run, and the passages by which it is cited."""

from typing import Any

from pydantic import model_validator

from rebut.core.grid import Cell, Rows, cells_of
from rebut.core.places import Label, Numbered, Place
from rebut.core.standing import Span
from rebut.core.value import Value

REPOSITORY = 3  # the tier of a reviewed repository's other files, which are there only to be looked up


class Passage(Value):
    """A piece of a source, and where to find it."""

    text: str
    place: Place
    context: str = ""  # what it must be read with and does not hold: a table's title, unit line and headings
    spans: tuple[Span, ...] = ()  # the parts of `text` that are not live
    tables: tuple[Rows, ...] = ()

    def cells(self) -> list[Cell]:
        """The cells that are not blank, row by row."""
        return list(cells_of(self.text, self.tables, self.spans))

    @property
    def locator(self) -> str:
        return str(self.place)

    @property
    def page(self) -> int | None:
        return self.place.first if self.place.kind == "page" else None

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Format 1 stored the locator's text and the page, and no place."""
        if not isinstance(fields, dict) or "locator" not in fields:
            return fields
        page = fields.get("page")
        return fields | {"place": Numbered("page", page) if page else Label(fields["locator"])}


class Source(Value):
    """One document of the fact base. Its passages are cited as `S1.1`, `S1.2` and so on."""

    id: str
    name: str
    sha256: str
    kind: str = "file"  # or diff, commits, fact, edgar, web, mcp, tool
    url: str | None = None
    date: str | None = None  # when it was published, if known; ISO 8601
    commit: str | None = None  # of a diff: the last one on its new side
    private: bool = False  # a tool read it for one seat, so it is checked against but not shown to all
    tier: int = 0  # lower is shown first: 1 came with a diff or a folder of --files, 2 with --context
    interjected: bool = False  # the user said it during the run: it is in the transcript, and is no document
    passages: tuple[Passage, ...]

    @property
    def text(self) -> str:
        return "".join(passage.text for passage in self.passages)
