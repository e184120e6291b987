"""A run as the sections of its report, in either format."""

from collections.abc import Iterator
from functools import partial

from rebut.core.citation import Audit
from rebut.core.record import Record, Run
from rebut.core.sections import (
    KEY_FIGURES,
    UNCHECKED,
    Cell,
    Prose,
    Section,
    Table,
    Traces,
    listed,
    with_texts,
)
from rebut.core.source import REPOSITORY, Source
from rebut.core.types import Turn, Usage
from rebut.corpus.skipped import as_notice, noteworthy, summed_up
from rebut.protocols.verdicts import presentation_of, verdict_of
from rebut.reports.grounds import checked_figures, not_checked
from rebut.reports.marks import marked
from rebut.reports.wording import (
    agent_and_model,
    count,
    dollars,
    looked_up,
    message_title,
    seat_name,
    turn_footer,
    turn_title,
)
from rebut.system.extras import without_command

_COST_HEADINGS = ("Turn", "Spoken by", "Seconds", "Tokens in", "Cached", "Tokens out", "Cost")


def kind_of(run: Run) -> str:
    return presentation_of(run.plan.protocol).title or run.plan.protocol.capitalize()


def early_stop(record: Record) -> str:
    return f", {presentation_of(record.run.plan.protocol).early_stop}" if record.stopped_early else ""


def lead_and_body(record: Record) -> tuple[list[Section], list[Section]]:
    verdict, turns = verdict_of(record), record.journal.transcript
    audits, marks = record.journal.audits, verdict.to_mark(record.audit)
    own = [
        section._replace(blocks=[with_texts(block, partial(marked, audit=marks)) for block in section.blocks])
        for section in verdict.sections()
    ]
    lead = {section.id: section for section in own if "lead" in section.places}
    body = [section for section in own if "body" in section.places]
    field, last = verdict.presentation.conclusion, verdict.concluding_turn(turns)
    if text := getattr(verdict, field, None) or (last and last.text):
        text = verdict.for_reports(text)
        said = _said(text, last, _findings(record, last)) if last else Prose(text, "markdown")
        lead = {field: Section(field, field.capitalize(), [said], ["lead"], vital=True)} | lead
    figures, unchecked = (lead[each].blocks if each in lead else () for each in (KEY_FIGURES, UNCHECKED))
    if verdict.presentation.lists_figures:
        lead[KEY_FIGURES] = Section(
            KEY_FIGURES, "Key figures", figures or [*checked_figures(record)], ["lead"]
        )
    limits = sorted([*not_checked(record), *unchecked], key=lambda block: bool(getattr(block, "title", "")))
    lead[UNCHECKED] = Section(UNCHECKED, "What was not seen or checked", limits, ["lead"])
    if verdict.presentation.shows_transcript:
        spoken: list[Prose] = []
        for turn in turns:
            spoken += _messages(record, turn.key)
            spoken += () if turn is last else _spoken(turn, audits.get(turn.key))
        body.append(Section("transcript", "Transcript", [*spoken, *_messages(record, None)]))
    else:
        if stepped_in := [*_messages(record, *(turn.key for turn in turns), None)]:
            body.append(Section("messages", "What you said during the run", stepped_in))
        if claims := record.audit.claims:
            body.append(Section("cited", "What the verdict cites", [Prose("", citations=claims)]))
    return [section for section in lead.values() if section.blocks], [*body, *_appendix(record, marks)]


def last_word(record: Record) -> Iterator[Section]:
    """For the memo of a run that has no verdict to tell, such as a chat, or a debate with no summary."""
    verdict, turns = verdict_of(record), record.journal.transcript
    if turns and not (
        verdict.concluding_turn(turns) or any("lead" in each.places for each in verdict.sections())
    ):
        note = Prose("This run has no summary, so here is its last turn.", "note")
        yield Section("last", "The last word", [note, *_spoken(turns[-1], _findings(record, turns[-1]))])


def _findings(record: Record, turn: Turn) -> Audit:
    """A memo lists no citations, so it marks the failed ones, even of a turn that was not audited as a verdict."""
    audit = record.journal.audits.get(turn.key, Audit())
    return audit.but(claims=audit.claims or turn.citations)


def _said(text: str, turn: Turn, audit: Audit | None) -> Prose:
    return Prose(marked(text, audit), "markdown", (audit and audit.claims) or turn.citations)


def _spoken(turn: Turn, audit: Audit | None) -> Iterator[Prose]:
    if turn.asked:
        yield Prose(turn.asked, "markdown", title="You")
    yield _said(turn.text, turn, audit)._replace(
        title=turn_title(turn.key, turn.seat), byline=turn_footer(turn)
    )


def _messages(record: Record, *before: str | None) -> Iterator[Prose]:
    for message in record.journal.said:
        if message.before in before:
            yield Prose(message.text, title=message_title(message))


def _appendix(record: Record, marks: Audit) -> Iterator[Section]:
    figures = (figure for audit in (*record.journal.audits.values(), marks) for figure in audit.figures)
    if traces := {(each.figure, each.trace, each.from_): each for each in figures}:
        yield Section("traces", "Where the figures come from", [Traces(list(traces.values()))])
    turns = record.journal.transcript
    if made := [
        f"{turn_title(t.key, t.seat)}. {'; '.join(map(looked_up, t.lookups))}." for t in turns if t.lookups
    ]:
        yield Section("lookups", "Look-ups", [listed(made)])
    read = {id_.partition(".")[0] for turn in turns for each in turn.lookups for id_ in each.passages}
    used = (each for each in record.journal.sources.values() if each.tier != REPOSITORY or each.id in read)
    if sources := [_source_row(source) for source in used]:
        yield Section("sources", "Sources", [Table(("Id", "Name", "Origin", "SHA-256"), sources)])
    skipped = map(as_notice, record.run.plan.skipped)
    summaries = set(map(as_notice, summed_up(noteworthy(record.run.plan.skipped))))
    if notices := dict.fromkeys([*(each for each in record.notices if each not in summaries), *skipped]):
        yield Section("notices", "Notices", [listed(map(without_command, notices))])
    costs = Table(_COST_HEADINGS, _cost_rows(record), "totals")
    yield Section("cost", "Seats and cost", [listed(_seats(record)), costs])


def _source_row(source: Source) -> tuple[str | Cell, ...]:
    origin = ", ".join(filter(None, (source.kind, source.date, source.url)))
    return source.id, Cell(source.name, url=source.url), origin, Cell(source.sha256[:16], "code")


def started(run: Run) -> str:
    parent = f" · builds on run {run.plan.parent.run}" if run.plan.parent else ""
    return f"{run.created.replace('T', ' ').removesuffix('+00:00')} UTC{parent}"


def problems(run: Run) -> list[str]:
    lost = (f"{key} was lost. {cause}" for key, cause in run.lost.items())
    return [without_command(each) for each in (*lost, run.error) if each]


def _seats(record: Record) -> list[str]:
    """Who really spoke in each seat, which may be a fallback."""
    lines = []
    for seat in record.run.plan.seats.values():
        turns = [turn for turn in record.journal.in_order if turn.seat == seat.name]
        spoke = dict.fromkeys(agent_and_model(turn.agent, turn.model) for turn in turns)
        line = " and ".join(spoke) or agent_and_model(seat.agent.name, seat.agent.model)
        if seat.role:
            line += f", as {seat.role}"
        if not turns:
            line += ", did not speak"
        elif all(turn.agent != seat.agent.name for turn in turns):
            line += f", in place of {seat.agent.name}"
        lines.append(f"{seat_name(seat.name)}: {line}")
    return lines


def _cost_rows(record: Record) -> list[tuple[str, ...]]:
    """The last is the total."""
    turns = record.journal.in_order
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
    return [*rows, ("Total", f"failed attempts included: {failed}" if failed else "", *total)]


def _figures(usage: Usage, seconds: float) -> tuple[str, ...]:
    tokens = (usage.input_tokens, usage.cached_tokens, usage.output_tokens)
    return (f"{seconds:.1f}", *map(count, tokens), dollars(usage.cost_usd))
