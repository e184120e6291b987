"""What any run's memo says of its evidence: the figures that held, and what was not seen or checked."""

from collections.abc import Iterator

from rebut.audit.meaning import Question, questions
from rebut.core.findings import claim_findings, figures_hold, places_of, with_quotes
from rebut.core.printed import short_name
from rebut.core.record import Record
from rebut.core.sections import Block, Table, listed
from rebut.corpus.skipped import is_unread, line_of, name_and_cause, noteworthy, summed_up
from rebut.system.extras import without_command

_MOST_FIGURES = 4


def checked_figures(record: Record) -> Iterator[Block]:
    """For a verdict that names no key figures: the shortest sound claim behind each of its figures."""
    claims = (each for turn in record.journal.transcript for each in questions(turn.citations))
    sound = sorted(
        (each for each in claims if figures_hold(each.citations)), key=lambda each: len(each.claim)
    )
    used, rows = {each.figure for each in record.audit.figures}, []
    told = set[str]()
    for each in sorted(sound, key=lambda each: not used & _figures(each)):
        if not _figures(each) <= told:
            told |= _figures(each)
            finding = claim_findings(each.citations)[0]
            said = with_quotes(each.claim, each.citations).replace("**", "")
            rows.append((said, places_of(each.citations), f"{finding.mark} {finding.label}"))
    if rows:
        yield Table(("As a speaker put it", "Source", "Check"), rows[:_MOST_FIGURES], "plain")


def _figures(claim: Question) -> set[str]:
    """A run of format 1 has no traces."""
    return {trace.figure for each in claim.citations for trace in each.traces} or {claim.claim}


def not_checked(record: Record) -> Iterator[Block]:
    journal, skipped = record.journal, list(filter(is_unread, noteworthy(record.run.plan.skipped)))
    parted = [(name, cause.removeprefix("not read: ")) for name, cause in map(name_and_cause, skipped)]
    if lines := summed_up([line_of(short_name(name), without_command(cause)) for name, cause in parted]):
        yield listed(
            [*lines, *["Each is listed under Notices."] * (len(lines) < len(skipped))], "Files not read"
        )
    limits = [without_command(note.text) for note in journal.notes if note.kind == "limit"]
    for source in journal.sources.values() if limits else ():
        limits = [each.replace(source.name, short_name(source.name)) for each in limits]
    if heard := [message.source or "" for message in journal.said if message.before]:
        limits.append(f"The seats took what you said during the run ({', '.join(heard)}) as fact, unchecked.")
    if record.unheard:
        limits.append("A message of yours was heard by no seat. It is under Notices.")
    if lines := [*filter(None, [record.checked, record.seen]), *limits]:
        yield listed(lines)
