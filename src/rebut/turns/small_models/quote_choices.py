"""The sentences and table rows of the shown passages, for a model that chooses its quotes."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate, pairwise
from textwrap import wrap

from rebut.audit.prose import cited_claims
from rebut.audit.quotes.negation import sentence_starts
from rebut.audit.quotes.search import Wording
from rebut.core.printed import as_seen
from rebut.core.source import Passage

_LONGEST = 400  # characters
_LINE_OF_CODE = re.compile(r"^(?:[+@\t]| {4})", re.MULTILINE)  # added by a diff, or indented


def quotable(passages: Mapping[str, Passage]) -> dict[str, str]:
    """Each sentence, and the id of the first passage that holds it."""
    found: dict[str, str] = {}
    for id_, passage in passages.items():
        for sentence in _sentences(passage):
            for piece in wrap(" ".join(as_seen(sentence).split()), _LONGEST, break_on_hyphens=False):
                if not Wording(piece).is_short and _reads_back(id_, piece):
                    found.setdefault(piece, id_)
    return found


def citation(id_: str, words: str) -> str:
    return f'[{id_}: "{words}"]'


def _reads_back(id_: str, words: str) -> bool:
    """Words that look like a citation themselves would be read as another quote."""
    return [quote.text for _, quotes in cited_claims(citation(id_, words)) for quote in quotes] == [words]


def _sentences(passage: Passage) -> Iterator[str]:
    text = passage.text
    lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    cuts = {0, len(text), *sentence_starts(text), *(line.start() for line in _LINE_OF_CODE.finditer(text))}
    for rows in passage.tables:  # a row stays whole, so that its figures keep their label
        edges = lines[rows.first : rows.first + rows.count + 1]
        cuts = {cut for cut in cuts if not edges[0] < cut < edges[-1]}.union(edges)
    struck = [span for span in passage.spans if span.standing == "struck"]
    cuts.update(edge for span in passage.spans if span.standing != "recognised" for edge in span[:2])
    for start, end in pairwise(sorted(cuts)):
        if not any(span.start <= start < span.end for span in struck):
            yield text[start:end]
