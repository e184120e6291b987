"""What passes between the search for a quote and the tracing of its claim."""

from dataclasses import dataclass, field

from rebut.core.grid import Cell


@dataclass(frozen=True)
class Quote:
    """Words as they were cited. With no `text`, the whole `passage` is meant."""

    text: str
    source: str | None = None  # a source's id or name; None searches all of them
    passage: int | None = None  # counted from 1
    stands_at: int | None = field(default=None, compare=False)  # in prose, its offset in the claim
    leads: bool = field(default=False, compare=False)  # in prose, it stands before its bracket


@dataclass(frozen=True)
class Excerpt:
    """A quote that was found, in the source's own words and line breaks, with what surrounds it."""

    text: str
    before: str = ""  # up to 4,000 characters of the source
    context: str = ""  # the passage's table title, unit line and column headings, where a reader knew them
    unit_line: str = ""  # the source's last one before the quote, however far back
    passage: str = ""  # the id of the one in which it begins
    cells: tuple[Cell, ...] = ()  # of each row that it touches, with their live text
    prose: str | None = None  # what lies outside those cells; None is all of `text`
    table: tuple[Cell, ...] = ()  # all the cells of its passages
    decimal_comma: bool = False
    code: bool = False
    document: str = field(default="", repr=False)  # the source's whole text


@dataclass(frozen=True)
class Calculation:
    """Arithmetic that a speaker declared. Without a `value`, code supplies it."""

    expression: str
    label: str = ""
    value: float | str | None = None
    assumptions: tuple[float | str, ...] = ()  # operands that are supposed, not sourced


@dataclass(frozen=True)
class Claim:
    text: str
    quotes: tuple[Quote, ...]
    calculations: tuple[Calculation, ...] = ()
