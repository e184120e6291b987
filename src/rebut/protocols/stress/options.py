"""A stress test's options, seats and sources."""

import hashlib

from rebut.config.roster import Roster
from rebut.config.schema import Name, Names
from rebut.core.option import Option, like
from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.protocols.base import Casting
from rebut.protocols.options import Agents, Shared, Subject
from rebut.protocols.stress.research_plan import ResearchOptions, plan_research
from rebut.protocols.stress.seats import seat_the_three
from rebut.system.errors import UsageError

_FETCHED_TOKENS = 10_000  # from one source, for the estimate; the web counts as four


class Options(ResearchOptions):
    """Stress-test a thesis

    Stress-test a thesis before acting on it. A bull and a bear argue over the documents, code checks their
    quotes and figures, and a third model rules. Returns both cases, the thesis that survives, the killer
    risks and a confidence score.
    """

    subject: Subject = like(Shared, "subject", help="The thesis, as one claim that could be wrong")
    bull: Name | None = Agents("Who argues for it")
    bear: Name | None = Agents("Who argues against it")
    market: Name | None = Agents("Who rules")
    fact: Names = Option((), "Add a fact that all must accept", repeated=True, group="Documents")


async def cast(options: Options, roster: Roster) -> Casting:
    if not all(fact.strip() for fact in options.fact):
        raise UsageError("A --fact is empty.", 'State it in a sentence: --fact "Net debt is $40 million."')
    seats = await seat_the_three(
        roster, {"bull": options.bull, "bear": options.bear, "market": options.market}
    )
    casting = await plan_research(options, roster.config)
    casting.seats, casting.date = seats, options.as_of
    research = casting.setup["research"]
    casting.fetches = _FETCHED_TOKENS * (4 * options.web + bool(options.ticker) + len(research["servers"]))
    if options.fact:
        passages = tuple(
            Passage(text=fact.strip() + "\n", place=Label(f"fact {n}"))
            for n, fact in enumerate(options.fact, 1)
        )
        digest = hashlib.sha256("\n".join(options.fact).encode(errors="replace")).hexdigest()
        casting.sources.append(
            Source(id="", name="facts given by the user", sha256=digest, kind="fact", passages=passages)
        )
    return casting
