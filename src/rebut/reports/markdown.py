"""The Markdown report: the conclusion first, then how it was reached."""

from collections.abc import Iterator, Sequence

from rebut.core.citation import Citation
from rebut.core.findings import origin_of
from rebut.core.printed import one_line
from rebut.core.record import Record
from rebut.core.sections import (
    Block,
    Claim,
    Claims,
    Fact,
    Facts,
    Paths,
    Prose,
    Section,
    Table,
    Traces,
    Working,
    text_of,
)
from rebut.reports import document
from rebut.reports.citations import listing
from rebut.reports.escaping import bullets, inline, quoted, table
from rebut.reports.memo import memo_and_appendix
from rebut.reports.wording import TITLE_WIDTH, resume_command


def render_markdown(record: Record, *, memo_only: bool = False) -> str:
    memo, appendix = memo_and_appendix(record, alone=memo_only)
    parts = [*_opening(record), render_sections(memo)]
    if not memo_only:
        parts += ["---\n\n**Appendix**" * bool(memo), render_sections(appendix)]
    return "\n\n".join(filter(None, parts)) + "\n"


def render_sections(sections: Sequence[Section]) -> str:
    parts = []
    for section in sections:
        parts.append(section.title and f"## {inline(section.title)}")
        parts += [part for block in section.blocks for part in _block(block)]
    return "\n\n".join(filter(None, parts))


def _opening(record: Record) -> Iterator[str]:
    run = record.run
    title = one_line(run.plan.title, TITLE_WIDTH)
    yield f"# {document.kind_of(run)}: {inline(title)}"
    yield f"Run `{run.id}` · {document.started(run)} · **{run.status}**{document.early_stop(record)}"
    yield bullets(document.problems(run))
    if record.resumable:
        yield f"Go on with `{resume_command(run.id, run.status, run.error)}`."


def _block(block: Block) -> Iterator[str]:
    """Empty parts are dropped by the caller."""
    if isinstance(block, Prose | Facts) and block.title:
        yield f"### {inline(block.title)}"
    match block:
        case Prose():
            yield inline(block.byline)
            yield quoted(block.text) if block.look == "markdown" else inline(block.text)
            yield citation_list(block.citations)
        case Facts(look="list" | "meters"):
            for_each = ((f"- {_fact(fact)}", citation_list(fact.citations)) for fact in block.facts)
            yield "\n".join("\n  ".join([line, *cited.splitlines()]) for line, cited in for_each)
        case Facts():
            for fact in block.facts:
                yield from (_fact(fact), citation_list(fact.citations))
        case Table():
            yield table(block.headings, ([text_of(cell) for cell in row] for row in block.rows))
            yield citation_list(block.citations)
        case Claims():
            for claim in block.claims:
                yield from _claim(claim)
        case Traces():
            yield table(("Figure", "Origin"), ((each.figure, origin_of(each)) for each in block.figures))
        case Paths():
            rows = ((path.id, *(f"{step.mark} {step.label}" for step in path.steps)) for path in block.paths)
            yield from (table(("Item", *block.stages), rows), inline(block.legend))


def citation_list(citations: Sequence[Citation]) -> str:
    """The status is in bold, which no foreign text in a list can be."""
    lines = []
    for entry in listing(citations):
        lines.append(f"- **{inline(entry.status)}**" + (entry.rest and f" · {inline(entry.rest)}"))
        lines += [f"  - {inline(detail)}" for detail in entry.details]
    return "\n".join(lines)


def _fact(fact: Fact) -> str:
    label = fact.label and f"**{inline(fact.label)}:** "
    detail, warning = (
        fact.detail and f" · {inline(fact.detail)}",
        fact.warning and f" · **{inline(fact.warning)}**",
    )
    return label + inline(fact.text) + detail + warning


def _claim(claim: Claim) -> Iterator[str]:
    if claim.id:
        yield "### " + inline(" · ".join(filter(None, (claim.id, claim.role, claim.ruling.label))))
    if claim.repeats:
        yield f"*Repeats {inline(claim.repeats)}.*"
    for remark in claim.remarks:
        yield _fact(Fact(remark.label, remark.text))
        yield "\n".join(filter(None, [*map(_working, remark.workings), citation_list(remark.citations)]))
        yield remark.warning and f"*{inline(remark.warning)}*"


def _working(working: Working) -> str:
    assumed = working.assumed and f" (assumed, not sourced: {working.assumed})"
    line = inline(f"{working.label}: {working.expression} = {working.value}{assumed}")
    return "\n".join([f"- Figure · {line}", *(f"  - {inline(problem)}" for problem in working.problems)])
