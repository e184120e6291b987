"""Keeps count of what a reader leaves out, so that each kind is named once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from rebut.core.printed import first_few
from rebut.corpus.readers.reading import Settings

_LISTED, _LISTED_RANGES = 10, 30
_LARGE_PICTURE = 3  # square inches; a logo is smaller


class Omissions:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.where = ""  # such as "slide 3"; the reader sets it as it goes
        self._unread: dict[str, Counter[str]] = defaultdict(Counter)
        self._hidden: dict[str, Counter[str]] = defaultdict(Counter)

    @property
    def gaps(self) -> tuple[str, ...]:
        return tuple(f"not read: {note}" for note in _summed(self._unread))

    @property
    def hidden(self) -> tuple[str, ...]:
        return _summed(self._hidden)

    def unread(self, what: str) -> str:
        """The placeholder for a part that is not understood."""
        self._unread[what][self.where] += 1
        return placeholder(what)

    def picture(self, square_inches: float) -> str:
        """Even a signature is named, but only a large one is worth a break in the text."""
        if square_inches >= _LARGE_PICTURE:
            return self.unread("a picture")
        self.unread("a small picture")
        return ""

    def hides(self, what: str) -> bool:
        """Whether to leave out a part that the author hid. If so, it is named."""
        if not self._settings.include_hidden:
            self._hidden[what][self.where] += 1
        return not self._settings.include_hidden


def placeholder(what: str) -> str:
    """Stands in the text where a part was not understood. The reader also names it among its gaps."""
    return f"[not read: {what}]"


def ranges(noun: str, numbers: Sequence[int]) -> str:
    """Such as `pages 2, 5-7`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    listed = ", ".join(
        f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_LISTED_RANGES]
    )
    more = sum(map(len, runs[_LISTED_RANGES:]))
    return f"{noun}{'s' * (len(numbers) > 1)} {listed}" + (f" and {more:,} more" if more else "")


def _summed(found: dict[str, Counter[str]]) -> tuple[str, ...]:
    """One line for each kind, such as `a picture (slide 2, slide 5)`."""
    notes = []
    for what, counts in found.items():
        places = [place for place in counts if place]
        details = [f"{counts.total()} times"] if counts.total() > max(len(places), 1) else []
        if places:
            details.append(first_few(places, _LISTED))
        notes.append(f"{what} ({': '.join(details)})" if details else what)
    return tuple(notes)
