"""The Markdown report: the conclusion first, then how it was reached."""

from collections.abc import Iterable, Iterator, Sequence

from rebut.core.record import Record
from rebut.core.types import Citation, Turn, Usage
from rebut.reports.citations import MEANING, details, headline, tally
from rebut.reports.escaping import inline, quoted
from rebut.reports.wording import (
    agent_and_model,
    count,
    dollars,
    one_line,
    resume_command,
    seat_name,
    turn_footer,
    turn_title,
)

_TITLE_WIDTH = 120


def render_markdown(record: Record) -> str:
    return "\n\n".join(_sections(record)) + "\n"


def _sections(record: Record) -> Iterator[str]:
    run, turns = record.run, record.journal.transcript
    title = one_line(run.plan.subject, _TITLE_WIDTH)
    yield f"# {run.plan.protocol.capitalize()}: {inline(title)}"
    early = ", stopped early on full agreement" if record.stopped_early else ""
    yield f"Run `{run.id}` · {run.created.replace('T', ' ').removesuffix('+00:00')} UTC · **{run.status}**{early}"
    if title != run.plan.subject:
        yield quoted(run.plan.subject)
    problems = [f"{key} was lost. {cause}" for key, cause in run.lost.items()] + (
        [run.error] if run.error else []
    )
    if problems:
        yield bullets(problems)
    if record.resumable:
        yield f"Go on with `{resume_command(run.id, run.status, run.error)}`."
    if record.journal.sources:
        yield f"Citations, checked by code: {tally(found for turn in turns for found in turn.citations)}. {MEANING}"
    if summary := record.journal.turns.get("summary"):
        yield from ("## Summary", *_spoken(summary))
    yield "## Transcript"
    for turn in turns:
        if turn.key != "summary":
            yield f"### {inline(turn_title(turn.key, turn.seat))}"
            yield from (inline(turn_footer(turn)), *_spoken(turn))
    yield from _appendix(record, record.journal.in_order)


def _spoken(turn: Turn) -> Iterator[str]:
    yield quoted(turn.text)
    if turn.citations:
        yield citation_list(turn.citations)


def citation_list(citations: Iterable[Citation]) -> str:
    return "\n".join(
        "\n".join(
            [f"- {inline(headline(citation))}", *(f"  - {inline(detail)}" for detail in details(citation))]
        )
        for citation in citations
    )


def _appendix(record: Record, turns: Sequence[Turn]) -> Iterator[str]:
    if sources := record.journal.sources.values():
        yield "## Sources"
        yield table(
            ("Id", "Name", "SHA-256"), ((source.id, source.name, source.sha256[:16]) for source in sources)
        )
    if notices := record.journal.notices:
        yield from ("## Notices", bullets(notices))
    yield "## Seats and cost"
    yield bullets(
        f"{seat_name(seat.name)}: {agent_and_model(seat.agent.name, seat.agent.model)}"
        + (f", as {seat.role}" if seat.role else "")
        for seat in record.run.plan.seats.values()
    )
    rows = [
        (
            turn_title(turn.key, turn.seat),
            agent_and_model(turn.agent, turn.model),
            *_figures(turn.usage, turn.seconds),
        )
        for turn in turns
    ]
    failed = sum(1 for attempt in record.journal.attempts if attempt.error)
    total = _figures(record.journal.usage, sum(turn.seconds for turn in turns))
    rows.append(("Total", f"failed attempts included: {failed}" if failed else "", *total))
    yield table(("Turn", "Spoken by", "Seconds", "Tokens in", "Cached", "Tokens out", "Cost"), rows)


def _figures(usage: Usage, seconds: float) -> tuple[str, ...]:
    tokens = (usage.input_tokens, usage.cached_tokens, usage.output_tokens)
    return (f"{seconds:.1f}", *map(count, tokens), dollars(usage.cost_usd))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {inline(item)}" for item in items)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *([inline(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
