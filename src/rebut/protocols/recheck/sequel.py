"""What a recheck takes from its parent, and the newer figures that it fetches."""

from collections.abc import Sequence

from rebut.core.record import Record, Run
from rebut.core.source import Source
from rebut.core.value import Value
from rebut.protocols.recheck.verdict import Tested, Verdict
from rebut.protocols.sequels import Rechecking, Sequel
from rebut.protocols.stress import verdict as stress
from rebut.system.errors import UsageError


class Setup(Value):
    date: str  # of the stress test
    watched: Verdict  # with every state unknown
    fetched: str | None = None  # the hash of the figures, if they are all that is new
    settled: Verdict | None = None  # by an earlier recheck against those same figures


async def follow(parent: Record, asked: Rechecking, siblings: Sequence[Run]) -> Sequel:
    if not asked.has_documents and asked.ticker is None:
        raise UsageError(
            "There is nothing to recheck against.", "Give new documents with --files, or a --ticker."
        )
    plan = parent.run.plan
    if "watched" in plan.setup:
        setup = Setup(date=plan.setup["date"], watched=plan.setup["watched"])
    else:
        setup = Setup(date=plan.date, watched=_to_watch(stress.Verdict.model_validate(parent.result)))
    newer = [] if asked.ticker is None else await _newer_figures(asked.ticker, parent, setup.date)
    if newer and not asked.has_documents:  # a schedule pays once for each filing
        setup = setup.but(fetched=newer[0].sha256)
        same = next((run for run in siblings if run.plan.setup.get("fetched") == setup.fetched), None)
        if same and same.outcome:
            settled = Verdict.model_validate(same.outcome.result)
            setup = setup.but(settled=settled.but(same_as=settled.same_as or same.id))
    market = {"market": plan.seats["market"].agent.name}
    return Sequel(parent, market, setup=setup.model_dump(mode="json"), sources=newer, new_first=True)


def _to_watch(tested: stress.Verdict) -> Verdict:
    risks = (
        Tested(id=f"K{number}", claim=each.risk, indicator=each.indicator, threshold=each.threshold)
        for number, each in enumerate(tested.killer_risks, 1)
    )
    arguments = (
        Tested(id=item.id, claim=item.narrowed_to or item.claim, title=item.title)
        for item in tested.ledger
        if item.ruling == "survives"
    )
    thesis = tested.surviving_thesis or tested.thesis
    return Verdict(thesis=thesis, killer_risks=tuple(risks), arguments=tuple(arguments))


async def _newer_figures(ticker: str, parent: Record, date: str) -> list[Source]:
    """Raises if EDGAR cannot be read, as a schedule must not take that for no news."""
    from rebut.corpus.sources.edgar import company_facts, resolve_ticker
    from rebut.corpus.sources.edgar.client import NoContact

    try:
        (source,) = await company_facts(await resolve_ticker(ticker), None)
    except NoContact as error:
        raise UsageError(str(error)) from None
    had = [each.date or "" for each in parent.journal.sources.values() if each.url == source.url]
    filed = source.date or ""
    source = source.but(name=f"{source.name}, as filed by {filed}")
    return [source] if (filed > max(had) if had else filed >= date) else []
