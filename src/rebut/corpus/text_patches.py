"""Compares the text of files for which git prints no readable patch."""

import re
from collections.abc import Callable
from itertools import takewhile

from rebut.core.source import Passage
from rebut.corpus import git
from rebut.corpus.paths import Load
from rebut.corpus.readers import is_document, limits
from rebut.system.text import Unreadable, decode

Read = Callable[[str, bytes], tuple[Passage, ...]]

# A diff must fit a seat's window whole, and what git calls binary is often long or generated.
_MOST_FOR_ONE = 20_000
_MOST_FOR_ALL = 100_000
_MOST_DOCUMENTS = 50  # each is slow to read
_BODY = re.compile(rb"(?m)^(?:(Binary files )|--- )")
_LFS_POINTER = re.compile(rb"(?m)^[-+ ]version https://git-lfs\S+\n(?:.*\n)?[-+]oid sha256:")


class TextPatches:
    def __init__(self, read: Read) -> None:
        self._read = read
        self._room = _MOST_FOR_ALL
        self._documents = 0

    def patch(self, given: bytes, old: tuple[str, Load] | None, new: tuple[str, Load] | None) -> bytes:
        """Git's patch, or one of the text. Raises Unreadable if neither shows the change.

        Each side is a file's name and content, or None if there is no such file.
        """
        body = _BODY.search(given)
        if _LFS_POINTER.search(given):
            raise Unreadable("kept in Git LFS")
        has_document = any(is_document(side[0]) for side in (old, new) if side)
        if not body or not (body[1] or has_document):
            return given
        self._documents += has_document
        if has_document and self._documents > _MOST_DOCUMENTS:
            raise Unreadable(f"past the limit of {_MOST_DOCUMENTS} documents for one diff")
        try:
            before, after = (_text(*side, self._read) if side else "" for side in (old, new))
        except Unreadable as error:
            if error.cause == "binary" and not (new and self._hides_text(old, new)):
                return given  # such as a picture, of which git's patch says all there is to say
            raise
        if before == after:
            raise Unreadable("changed only outside its text, as in formatting or encoding")
        hunks = git.hunks(before, after)
        if not hunks:
            raise Unreadable("a file whose text git could not compare")
        if len(hunks) > min(self._room, _MOST_FOR_ONE):
            raise Unreadable("binary to git, and its text changed too much to list")
        self._room -= len(hunks)
        names = f"--- {f'a/{old[0]}' if old else '/dev/null'}\n+++ {f'b/{new[0]}' if new else '/dev/null'}\n"
        return given[: body.start()] + names.encode() + hunks

    def _hides_text(self, old: tuple[str, Load] | None, new: tuple[str, Load]) -> bool:
        """A program still runs with binary bytes in a comment, and must not pass for a picture."""
        from mimetypes import guess_type

        is_named_as_text = re.search(r"^text/|script$|-sh$", guess_type(new[0], strict=False)[0] or "")
        return bool(is_named_as_text or (old and any(_is_text(*side, self._read) for side in (old, new))))


def _is_text(name: str, load: Load, read: Read) -> bool:
    try:
        _text(name, load, read)
    except Unreadable:
        return False
    return True


def _text(name: str, load: Load, read: Read) -> str:
    limit = limits.MAX_DOCUMENT if is_document(name) else limits.MAX_CODE
    data = load(limit + 1)
    text = None if is_document(name) else decode(data, git_lines=True)
    limits.check_size(len(data), limit)
    return _document_text(read(name, data)) if text is None else text


def _document_text(passages: tuple[Passage, ...]) -> str:
    """Without the headings that each passage repeats, which move when a line is added above them."""
    lines: list[str] = []
    previous: list[str] = []
    for passage in passages:
        own = passage.text.strip("\n").split("\n")
        repeated = list(takewhile(bool, map(str.__eq__, previous, own[:-1])))
        lines += own[len(repeated) :]
        previous = own
    return "".join(f"{line}\n" for line in lines if line)
