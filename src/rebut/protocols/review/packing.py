"""Shares out a prompt's room: the diff in parts, the findings in batches, and what is shown with each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from operator import attrgetter

from rebut.core.printed import one_line
from rebut.core.tokens import estimate_tokens
from rebut.corpus.corpus import Corpus
from rebut.corpus.selection import Selection
from rebut.protocols.review.code import Code
from rebut.protocols.review.findings import Finding
from rebut.protocols.review.patches import Patch, in_parts
from rebut.protocols.review.views import room_for_diff, view_of

_MOST_IN_ONE_CALL = 25  # findings; each needs an answer, and a reply's length is limited
_FINDINGS_SHARE = 0.25  # of the room for documents
_LONGEST_MENTION = 300  # characters


class Packing:
    def __init__(self, corpus: Corpus, code: Code, to_search: Iterable[Patch], room: int) -> None:
        self._corpus, self._code = corpus, code
        self._for_findings = int(room * _FINDINGS_SHARE)
        self._for_view = room - self._for_findings
        self._for_diff = most = room_for_diff(self._for_view)
        pieces = [piece for patch in to_search for piece in patch.pieces(most)]
        self.parts = in_parts([piece for piece in pieces if piece.tokens <= most], most)
        self.too_long = {piece.file for piece in pieces if piece.tokens > most}  # one line fills a prompt
        self.found_in: dict[str, list[Patch]] = {}  # by a finding's id, the part that its finder read
        self._whole = [piece for patch in code.patches for piece in patch.pieces(most)]
        self._views: dict[tuple[str, ...], Selection] = {}

    def view(self, pieces: Sequence[Patch], name: str) -> Selection:
        """A `name` says how these pieces differ from the whole diff."""
        name = name or "without its longest lines" * bool(self.too_long)
        if (key := (name, *(piece.text for piece in pieces))) not in self._views:
            self._views[key] = view_of(self._corpus, self._code, pieces, self._for_view, name)
        return self._views[key]

    def view_for(self, batch: Sequence[Finding]) -> Selection:
        if sum(piece.tokens for piece in self._whole) <= self._for_diff:
            return self.view(self._whole, "")
        return self.view(self._pieces_for(batch), "the part that the findings concern")

    def batches(self, findings: Sequence[Finding]) -> list[list[Finding]]:
        """Each has as many as fit one call with their pieces of the diff."""
        batches: list[list[Finding]] = []
        for group in self._groups(sorted(findings, key=attrgetter("file", "line")), "file", "line", "id"):
            if batches and self._fits([*batches[-1], *group]):
                batches[-1] += group
            else:
                batches.append(group)
        return batches

    def mentions(self, batch: Sequence[Finding], findings: Sequence[Finding]) -> list[str]:
        """A line for each finding outside the batch, the nearest first, in the room that the batch leaves."""

        def distance(other: Finding) -> float:
            same_file = (abs(each.line - other.line) for each in batch if each.file == other.file)
            return min(same_file, default=float("inf"))

        own = {each.id for each in batch}
        others = sorted((each for each in findings if each.id not in own), key=distance)
        lines = [
            f"{each.id} {each.place}: {one_line(f'{each.title}. {each.claim}', _LONGEST_MENTION)}"
            for each in others
        ]
        totals = accumulate(estimate_tokens(line) + 1 for line in lines)
        room = self._for_findings - _tokens(batch)
        return [line for line, total in zip(lines, totals, strict=True) if total <= room]

    def _groups(self, findings: list[Finding], field: str, *finer: str) -> Iterator[list[Finding]]:
        """Those with the same value of `field` stay together, if they fit one call."""
        for _, same in groupby(findings, attrgetter(field)):
            group = list(same)
            yield from self._groups(group, *finer) if finer and not self._fits(group) else [group]

    def _fits(self, batch: Sequence[Finding]) -> bool:
        return (
            len(batch) <= _MOST_IN_ONE_CALL
            and _tokens(batch) <= self._for_findings
            and sum(piece.tokens for piece in self._pieces_for(batch)) <= self._for_diff
        )

    def _pieces_for(self, batch: Sequence[Finding]) -> list[Patch]:
        """For each finding, the piece of its file's change that is nearest; or else all that its finder read."""
        pieces: dict[int, Patch] = {}
        for finding in batch:
            own = [
                each for each in self._whole if each.file == finding.file and each.tokens <= self._for_diff
            ]
            begun = [each for each in own if each.begins(removed=finding.removed) <= finding.line]
            for piece in begun[-1:] or own[:1] or self.found_in.get(finding.id, []):
                pieces[id(piece)] = piece
        return list(pieces.values())


def _tokens(findings: Sequence[Finding]) -> int:
    return sum(estimate_tokens(each.model_dump_json(exclude_defaults=True)) for each in findings)
