"""The claims that an auditor is asked about, and what its readings change."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any

from rebut.audit.prose import sentences, without_citations
from rebut.core.citation import Citation

if TYPE_CHECKING:
    from rebut.audit.checker import Checker

_SHARED_WORDS = 2  # with a sound claim, in a passage of a verdict that has its figure
_TERM = re.compile(r"\d[\d.,]*\d|\d|[\u3040-\u9fff]|[^\W\d]{4,}")


@dataclass(frozen=True)
class Question:
    """One claim's citations; with a `verdict`, the question is how that uses the claim."""

    citations: tuple[Citation, ...]
    verdict: tuple[tuple[str, ...], ...] = ()  # the uncited sentences of each paragraph
    suspects: tuple[int, ...] = ()  # the numbers of those that have a sound claim's figure

    @property
    def sentences(self) -> list[str]:
        return [sentence for paragraph in self.verdict for sentence in paragraph]

    @property
    def claim(self) -> str:
        return without_citations(self.citations[0].claim).strip() if self.citations else ""

    @property
    def as_written(self) -> str:
        """With a mark for each citation, since "Unions represent [quote]." means nothing without it."""
        places = sorted({each.stands_at for each in self.evidence if each.stands_at is not None})
        return " [quote]".join(self.claim[start:end] for start, end in pairwise([0, *places, None])).strip()

    @property
    def evidence(self) -> list[Citation]:
        """The quotes that are in a source, and stand."""
        true = (each for each in self.citations if each.status in ("verified", "unsupported"))
        return [each for each in true if each.standing != "struck"]

    @property
    def readable(self) -> bool:
        return bool(self.verdict or (self.evidence and re.search(r"\w", self.claim)))

    @property
    def rejected(self) -> bool:
        """A false quote beside a true one that bears the claim out does not reject the claim."""
        return not self.evidence or any(each.status == "unsupported" for each in self.evidence)

    @cached_property
    def digest(self) -> str:
        """The same for identical claims, whoever made them."""
        quotes = sorted((each.passage or "", each.quote, each.cited or "") for each in self.evidence)
        traces = [trace.model_dump() for each in self.evidence[:1] for trace in each.traces]
        use = [self.verdict, self.rejected] if self.verdict else ["", ""]
        return sha256(json.dumps([use[0], self.claim, quotes, traces, use[1]]).encode()).hexdigest()[:16]

    def settled(self, checker: "Checker", answer: Mapping[str, Any] | None) -> list[Citation]:
        """The citations after the auditor's answer. Of a verdict, one for each sentence that is faulted."""
        if not answer:
            return [] if self.verdict else list(self.citations)
        reason = " ".join(answer["reason"].split())
        if self.verdict:
            relied = (self.evidence or self.citations)[0].but(reading="contradicts", reason=reason)
            faulted = (text for at, text in enumerate(self.sentences, 1) if at in answer["sentences"])
            return [relied.but(claim=text, traces=(), doubts=()).settled() for text in faulted]
        read = {"reading": answer["reading"], "reason": reason}
        workings = [(each["figure"], each["expression"]) for each in answer["workings"]]
        evidence = self.evidence
        redone = iter(checker.redo([each.but(**read) for each in evidence], workings, answer["assumed"]))
        return [next(redone) if each in evidence else each for each in self.citations]


def questions(citations: Iterable[Citation]) -> list[Question]:
    """Of one turn, in order."""
    return [Question(tuple(group)) for _, group in groupby(citations, lambda each: each.claim)]


def echoes(texts: Sequence[str], own: Sequence[Citation], heard: Sequence[Question]) -> list[Question]:
    """Each rejected claim, which a verdict may rely on in any words, and each sound one that it may misreport."""
    cited = [_terms(without_citations(each.claim)) for each in own]
    lines = dict.fromkeys(line for text in texts for line in without_citations(text).split("\n"))
    uncited = ([each.strip() for each in sentences(line) if _terms(each) not in cited] for line in lines)
    verdict = tuple(filter(None, (tuple(filter(_terms, paragraph)) for paragraph in uncited)))
    said = [(_terms(each), _terms(" ".join(paragraph))) for paragraph in verdict for each in paragraph]
    claims = {each.digest: each for each in heard}.values()
    sound = [(each, _terms(each.claim), _figures(each)) for each in claims if not each.rejected]
    suspects: dict[str, list[int]] = {}
    for number, (its, around) in enumerate(said, 1):
        unmatched = set(its)
        for claim, terms, figures in sorted(sound, key=lambda each: -len(each[1] & its)):
            shared = unmatched & figures
            is_telling = any(len(re.sub(r"\D", "", figure)) > 2 for figure in shared)
            words = sum(not term[0].isdigit() for term in terms & around)
            if shared and words + is_telling >= _SHARED_WORDS:
                unmatched -= shared
                if terms != its:
                    suspects.setdefault(claim.digest, []).append(number)
    due = (each for each in claims if verdict and (each.rejected or each.digest in suspects))
    return [Question(each.citations, verdict, tuple(suspects.get(each.digest, ()))) for each in due]


def _terms(text: str) -> set[str]:
    """Numbers, and the beginnings of the longer words."""
    return {term if term[0].isdigit() else term[:5] for term in _TERM.findall(text.casefold())}


def _figures(claim: Question) -> set[str]:
    terms = _terms(" ".join(trace.figure for each in claim.evidence for trace in each.traces))
    return {term for term in terms if term[0].isdigit()}
