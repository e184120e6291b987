"""The reviewed code, and where in it a quote stands."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import accumulate
from typing import NamedTuple

from rebut.core.lines import unnumbered, without_revision
from rebut.core.places import Lines
from rebut.core.source import Source
from rebut.protocols.review.findings import Finding
from rebut.protocols.review.patches import Hunk, patches_of

_GAP = re.compile(r"^[ +-]?\s*(?:\.\.\.|…|@@ .*)\s*$", re.MULTILINE)  # lines that a quote leaves out
_LONGEST_QUOTE = 200  # lines, gaps included
_DISTINCTIVE = 12  # characters; a shorter quote counts only in the file that the reviewer named


class Anchor(NamedTuple):
    file: str
    line: int
    end_line: int
    removed: bool
    in_diff: bool
    quote: str

    @property
    def fingerprint(self) -> str:
        code = f"{self.file}\0{self.removed}\0{_squashed(self.quote)}"
        return sha256(code.encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class _Stretch:
    """Lines that follow each other, in a file as it is or, with `removed`, in a hunk as it was."""

    first: int
    lines: Sequence[str]
    removed: frozenset[int] | None = None  # the numbers of those that the change takes out

    @cached_property
    def _text(self) -> str:
        return _squashed("".join(self.lines))

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(len(_squashed(line)) for line in self.lines))

    def matches(self, fragments: Sequence[str]) -> Iterator[tuple[int, int]]:
        """The first and last line of each place that has these fragments in their order."""
        start = -1
        while (start := self._text.find(fragments[0], start + 1)) >= 0:
            end = start
            for fragment in fragments:
                if (end := self._text.find(fragment, end)) < 0:
                    return
                end += len(fragment)
            first, last = (self.first + bisect_right(self._ends, at) for at in (start, end - 1))
            takes_out = self.removed is None or self.removed.intersection(range(first, last + 1))
            if takes_out and last - first < _LONGEST_QUOTE:
                yield first, last


class Code:
    def __init__(self, sources: Collection[Source]) -> None:
        self.diff = next((source for source in sources if source.kind == "diff"), None)
        self.patches = patches_of(self.diff.text) if self.diff else []
        # Where a file on disk was named too, the reviewed commit's own counts.
        files = sorted((each for each in sources if each.kind == "file"), key=lambda each: len(each.name))
        self.files = {without_revision(each.name): each for each in files}
        self._hunks: dict[str, list[Hunk]] = {}  # of each changed file
        for patch in self.patches:
            self._hunks.setdefault(patch.file, []).extend(patch.hunks)
        self._stretches: dict[str, list[_Stretch]] = {}

    def lines(self, file: str) -> list[str]:
        """Nothing for a file that was not read as lines."""
        lines: list[str] = []
        for passage in source.passages if (source := self.files.get(file)) else ():
            if isinstance(passage.place, Lines):
                for number, line in enumerate(
                    passage.text.removesuffix("\n").split("\n"), passage.place.first
                ):
                    lines += [""] * (number - len(lines))
                    lines[number - 1] += line  # a passage may end within a very long line
        return lines

    def anchor(self, file: str, line: int, quote: str) -> Anchor | None:
        """In the named file, nearest to `line`. Failing that, in the one other file that has the quote."""
        quote, copied = unnumbered(quote)
        readings = list(_readings(quote))
        if found := self._nearest(self._named(file), line or copied or 0, readings):
            return found
        readings = [each for each in readings if len("".join(each[0])) >= _DISTINCTIVE]
        word = max(re.findall(r"\w+", quote), key=len, default="")  # spares a pass over every line
        holders = (file for file, source in self.files.items() if word in source.text)
        for files in (self._hunks, holders):
            places = [found for each in files if (found := self._nearest([each], line, readings))]
            if places:
                return places[0] if len(places) == 1 else None
        return None

    def place_of(self, finding: Finding) -> Anchor | None:
        """Where the lines that it quotes now stand, if their file still has them."""
        reading = ([_squashed(finding.quote)], finding.removed)
        return self._nearest(self._named(finding.file), finding.line, [reading])

    def line_in_place_of(self, file: str, removed: int) -> int:
        """The line that now stands where a removed one was, within its hunk."""
        for hunk in self._hunks.get(file, ()):
            old_side = [at for at, line in enumerate(hunk.lines) if line[:1] in " -"]
            if 0 <= removed - hunk.old < len(old_side):
                above = sum(line[:1] in " +" for line in hunk.lines[: old_side[removed - hunk.old]])
                return hunk.new + min(above, len(hunk.after) - 1)
        return 1

    def _named(self, name: str) -> list[str]:
        """The file of that name, now or before a rename; or else those whose paths end so."""
        name = _composed(re.sub(r":\d[\d-]*$", "", name.strip(" `\"'")).replace("\\", "/"))
        names = (without_revision(name), re.sub(r"^[ab.]/", "", without_revision(name)))
        if exact := next((self._by_name[each] for each in names if each in self._by_name), None):
            return [exact]
        return [file for known, file in self._by_name.items() if known.endswith(f"/{names[-1]}")]

    @cached_property
    def _by_name(self) -> dict[str, str]:
        names = {patch.old_name: patch.file for patch in self.patches}
        names |= {file: file for file in (*self.files, *self._hunks)}
        return {_composed(name): file for name, file in names.items()}

    def _nearest(
        self, files: Sequence[str], line: int, readings: Sequence[tuple[list[str], bool | None]]
    ) -> Anchor | None:
        for fragments, side in readings:
            places = [
                self._anchored(file, stretch, first, last)
                for file in files
                for stretch in self._stretches_of(file)
                if side in (None, stretch.removed is not None)
                for first, last in stretch.matches(fragments)
            ]
            if places:
                return min(places, key=lambda at: (_distance(at, line), at.removed, not at.in_diff))
        return None

    def _anchored(self, file: str, stretch: _Stretch, first: int, last: int) -> Anchor:
        removed = stretch.removed is not None
        hunks = self._hunks.get(file, ())
        in_diff = removed or any(hunk.new <= first and last < hunk.new + len(hunk.after) for hunk in hunks)
        lines = stretch.lines[first - stretch.first : last - stretch.first + 1]
        return Anchor(file, first, last, removed, in_diff, "\n".join(line.rstrip() for line in lines))

    def _stretches_of(self, file: str) -> list[_Stretch]:
        if file not in self._stretches:
            stretches = self._stretches[file] = [_Stretch(1, self.lines(file))]
            for hunk in self._hunks.get(file, ()):
                old = enumerate((line for line in hunk.lines if line[:1] in " -"), hunk.old)
                removed = frozenset(number for number, line in old if line.startswith("-"))
                stretches += [_Stretch(hunk.new, hunk.after), _Stretch(hunk.old, hunk.before, removed)]
        return self._stretches[file]


def _readings(quote: str) -> Iterator[tuple[list[str], bool | None]]:
    """The quote as it is, then as each side of a piece of a diff; and whether that must be removed code."""
    lines = quote.strip("\n").split("\n")
    texts: list[tuple[str, bool | None]] = [(quote, None)]
    for mark, other, removed in (("+", "-", False), ("-", "+", True)):
        if any(line.startswith(mark) for line in lines):
            side = (line.removeprefix(mark) for line in lines if not line.startswith(other))
            texts.append(("\n".join(side), removed))
    for text, side_removed in texts:
        # A line of dots may be the code's own.
        for pieces in dict.fromkeys([(text,), tuple(_GAP.split(text))]):
            if fragments := list(filter(None, map(_squashed, pieces))):
                yield fragments, side_removed


def _distance(anchor: Anchor, line: int) -> int:
    return max(anchor.line - line, line - anchor.end_line, 0) if line else 0


def _squashed(text: str) -> str:
    """Models do not keep indentation or line breaks."""
    return _composed("".join(text.split()))


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
