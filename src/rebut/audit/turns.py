"""Checks the citations of a run's turns, and words the findings for the next speaker."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from rebut.audit.types import Claim
from rebut.core.citation import Citation
from rebut.core.printed import one_line
from rebut.core.prompt import Material
from rebut.core.source import Source
from rebut.core.standing import MEANINGS
from rebut.core.types import Turn

if TYPE_CHECKING:
    from rebut.audit.checker import Checker

_LONGEST_WORDS = 300


class RunChecker:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources  # the run's own, which grows as tools read
        self.heard: set[str] = set()  # the user's messages so far; a resume must not check against later ones
        self._known: set[str] = set()
        self._checker: Checker | None = None

    @property
    def checker(self) -> "Checker":
        from rebut.audit.checker import Checker

        self._checker = self._checker or Checker([])
        for source in self._sources.values():
            if source.id not in self._known and (source.id in self.heard or not source.interjected):
                self._known.add(source.id)
                self._checker.add(source)
        return self._checker

    async def __call__(self, claims: Sequence[Claim]) -> list[Citation]:
        return [
            found.but(claim=claim.text, private=bool(found.source and self._sources[found.source].private))
            for claim in claims
            for found in self._check(claim)
        ]

    def _check(self, claim: Claim) -> list[Citation]:
        from rebut.audit.prose import without_citations

        return self.checker.check(without_citations(claim.text), claim.quotes, claim.calculations)


def may_cite(text: str) -> bool:
    return bool(re.search(r"[Ss]\d", text))


def claims_in(turn: Turn, declared: Sequence[Claim]) -> list[Claim]:
    """The `declared` ones, then each sentence with a citation in any other text of the turn."""
    from rebut.audit.prose import cited_claims

    known = {claim.text for claim in declared}
    texts = (text for text in texts_in(turn.text if turn.data is None else turn.data) if text not in known)
    return [
        *declared,
        *(Claim(claim, tuple(quotes)) for text in texts for claim, quotes in cited_claims(text)),
    ]


def texts_in(said: object) -> Iterator[str]:
    if isinstance(said, str):
        yield said
    for part in said.values() if isinstance(said, dict) else said if isinstance(said, list) else ():
        yield from texts_in(part)


def findings(label: str, citations: Sequence[Citation]) -> list[Material]:
    """Nothing when nothing was cited."""
    who = "the audit" if any(each.reading for each in citations) else "code's check"
    return [Material("check", f"{who} of the citations in {label}", _listed(citations))] if citations else []


def audit_findings(heard: Mapping[str, Sequence[Citation]]) -> list[Material]:
    """What an auditor made of the turns with these labels, in one block that follows them all."""
    parts = [
        f"In {label}: {_listed(own)}" for label, own in heard.items() if any(each.reading for each in own)
    ]
    text = "\n\n".join(["For these turns, this takes the place of code's earlier findings.", *parts])
    return [Material("check", "the audit of the citations above", text)] if parts else []


def _listed(citations: Sequence[Citation]) -> str:
    passed = [each for each in citations if each.status == "verified"]
    read = sum(bool(each.reading) for each in passed)
    checked = (
        "for quote and figures; meaning was not read, so a claim may still be false"
        if not any(each.reading for each in citations)
        else "for quote, figures and meaning"
        + f", but the meaning of {len(passed) - read} was not read" * (read < len(passed))
    )
    noted = [each for each in citations if each.status != "verified" or each.standing != "live"]
    assumed = dict.fromkeys(one.figure for each in passed for one in each.traces if one.trace == "assumed")
    lines = [f"{len(passed)} of {len(citations)} verified, {checked}.", *map(describe, noted)]
    return "\n".join(lines + [f"- The speaker's own assumptions: {', '.join(assumed)}"] * bool(assumed))


def describe(citation: Citation) -> str:
    subject = citation.claim if citation.status == "unsupported" else citation.quote or citation.claim
    source = (
        f' {citation.passage or "The source"} says: "{one_line(citation.found, _LONGEST_WORDS)}"'
        if citation.found and not citation.private
        else ""
    )
    standing = f" ({MEANINGS[citation.standing]})" if citation.standing != "live" else ""
    said = " ".join(filter(None, (*citation.problems, citation.misplaced)))
    return f'- {citation.status}{standing}: "{one_line(subject, _LONGEST_WORDS)}" {said}{source}'
