"""The blocks that a verdict is turned into. Every view draws these, and knows no protocol.

All text in them is untrusted: each view escapes it. Views mark what the audit found wherever a verdict's text stands
unchanged, and add the line that sums up the checks, so a protocol does neither.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from rebut.core.citation import Citation, Trace

# `terminal`: the verdict that the terminal and the TUI end with. `live`: the TUI, while the run goes on.
# `lead`: the memo that a report opens with, which is cut to two pages if need be. `body`: its appendix.
Place = Literal["terminal", "live", "lead", "body"]
Tone = Literal["for", "against", "neutral", "none"]  # towards the subject
# The ids of two sections that every memo has. A verdict may yield them, to give their place and its own blocks.
KEY_FIGURES, UNCHECKED = "key-figures", "unchecked"


class Prose(NamedTuple):
    text: str
    look: Literal["markdown", "plain", "note", "alert"] = "plain"
    citations: Sequence[Citation] = ()
    title: str = ""
    byline: str = ""


class Fact(NamedTuple):
    label: str
    text: str
    detail: str = ""
    warning: str = ""
    link: str = ""  # the id of a section or a claim
    citations: Sequence[Citation] = ()


class Facts(NamedTuple):
    """The text of a `meters` fact is a number from 0 to 1."""

    facts: Sequence[Fact]
    look: Literal["list", "paragraphs", "cards", "pair", "meters"] = "list"
    title: str = ""


class Cell(NamedTuple):
    text: str
    look: Literal["", "code", "passed", "failed"] = ""
    url: str | None = None


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    look: Literal["", "plain", "measures", "totals"] = ""
    citations: Sequence[Citation] = ()


class Step(NamedTuple):
    mark: str = ""
    label: str = ""  # empty where nothing happened
    tone: Tone = "none"


class Working(NamedTuple):
    label: str
    expression: str
    value: str
    assumed: str
    problems: Sequence[str]


class Remark(NamedTuple):
    label: str
    text: str
    tone: Tone = "neutral"
    citations: Sequence[Citation] = ()
    workings: Sequence[Working] = ()
    warning: str = ""


class Claim(NamedTuple):
    """A thread of remarks. With an id it has a heading, and can be linked to."""

    remarks: Sequence[Remark]
    id: str = ""
    role: str = ""
    ruling: Step = Step()
    repeats: str | None = None


class Claims(NamedTuple):
    claims: Sequence[Claim]


class Path(NamedTuple):
    id: str
    text: str
    steps: Sequence[Step]  # one for each stage
    tag: str = ""


class Paths(NamedTuple):
    """How each claim fared, stage by stage. Live, the first step is only a mark before the claim."""

    stages: Sequence[str]
    paths: Sequence[Path]
    legend: str = ""


class Traces(NamedTuple):
    """Where the figures of a verdict come from. On a page, each figure in its text leads here."""

    figures: Sequence[Trace]


Block = Prose | Facts | Table | Claims | Paths | Traces


class Section(NamedTuple):
    """On a page, an `untitled` section shows no heading, and `alert` or `half` ones stand side by side."""

    id: str
    title: str
    blocks: Sequence[Block]
    places: Sequence[Place] = ("body",)
    look: Literal["", "untitled", "alert", "half"] = ""
    subtitle: str = ""
    vital: bool = False  # in a memo that must be cut, its texts may be twice as long as others


def listed(lines: Iterable[str], title: str = "") -> Facts:
    return Facts([Fact("", line) for line in lines], title=title)


def text_of(cell: str | Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def with_texts(block: Block, change: Callable[[str], str]) -> Block:
    """With each text changed that a speaker may have written."""
    match block:
        case Prose():
            return block._replace(text=change(block.text))
        case Facts() if block.look != "meters":
            facts = [
                f._replace(label=change(f.label), text=change(f.text), detail=change(f.detail))
                for f in block.facts
            ]
            return block._replace(facts=facts)
        case Table():
            return block._replace(
                rows=[[change(c) if isinstance(c, str) else c for c in row] for row in block.rows]
            )
        case Claims():
            threads = (
                (claim, [r._replace(text=change(r.text)) for r in claim.remarks]) for claim in block.claims
            )
            return Claims([claim._replace(remarks=remarks) for claim, remarks in threads])
    return block


def lines_of(block: Block) -> Iterator[str]:
    """The block as bare text, for a terminal."""
    match block:
        case Prose():
            yield from block.text.splitlines()
        case Facts():
            for fact in block.facts:
                said = ": ".join(filter(None, (fact.label, fact.text)))
                yield " · ".join(filter(None, (said, fact.detail, fact.warning)))
        case Table():
            yield from (" · ".join(map(text_of, row)) for row in (block.headings, *block.rows))
        case Claims():
            for claim in block.claims:
                yield " · ".join(filter(None, (claim.id, claim.remarks[0].text, claim.ruling.label)))
        case Paths():
            for path in block.paths:
                yield " · ".join(filter(None, (path.id, path.text, *(step.label for step in path.steps))))
