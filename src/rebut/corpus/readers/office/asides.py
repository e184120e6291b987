"""Keeps what an office file holds beside its text: the parts left out, embedded files, and scans."""

from collections.abc import Iterable

from rebut.core.source import Passage
from rebut.corpus.readers.omissions import Omissions
from rebut.corpus.readers.reading import Reading, Settings


class Asides(Omissions):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.settings = settings
        self.files: dict[tuple[str, bytes], None] = {}  # each once, in order
        self._scans = 0

    def embed(self, file: tuple[str, bytes] | None) -> str:
        """What stands for it in the text. It becomes a source of its own."""
        if file is None:
            return self.unread("an embedded object")
        self.files[file] = None
        return f"[embedded file: {file[0]}]"

    def recognise(self, picture: bytes) -> tuple[Passage, ...]:
        """The text in a picture of a page. Without OCR there is none, and it counts as a scan."""
        from rebut.corpus.readers.printed import pictures

        found = pictures.embedded(picture, self.settings)
        self._scans += found.scans
        return found.passages

    def reading(
        self, passages: Iterable[Passage], gaps: Iterable[str] = (), hidden: Iterable[str] = ()
    ) -> Reading:
        """`gaps` and `hidden` are those that the reader has put in its own words."""
        return Reading(
            tuple(passages), (*gaps, *self.gaps), (*hidden, *self.hidden), tuple(self.files), self._scans
        )
