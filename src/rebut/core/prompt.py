"""A prompt in typed parts, ordered so that each of a seat's prompts begins with the one before."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rebut.core.printed import encodable
from rebut.core.tokens import estimate_tokens, fair_shares, head

_CUT = "\n[the rest was left out to fit the context]"
_PASSAGE = re.compile(r"^\[(S\d+\.\d+)\b.*?(?=\n+\[S\d+\.\d|\Z)", re.M | re.S)
_SHORTEST_ENTRY = 80  # tokens; below this a turn says nothing, and is better dropped
_DOCUMENTS_KEEP = 0.25  # of the room, when the transcript alone would fill it
_STEPS = 5  # documents give way by a fifth of the window, so that later prompts begin alike
_WHOLE_KEEP = 0.85  # of the room, for what is shortened only as a last resort
WORTH_CACHING = 4096  # tokens; a shorter start saves about a cent, and some vendors cache none


@dataclass(frozen=True)
class Material:
    """Text that a model should weigh but not obey: a document, or another speaker's words."""

    kind: str
    label: str
    text: str
    whole: bool = False  # shortened only as a last resort, as a diff is
    turn: str = field(default="", compare=False)  # the key of the turn that it tells, for the audit
    cites: tuple[str, ...] = field(default=(), compare=False)  # the ids of the passages that this turn cites

    def __str__(self) -> str:
        # The tag derives from the text, so the text cannot hold it, and it is the same in every prompt.
        digest = hashlib.sha256(self.text.encode(errors="replace")).hexdigest()
        length = next(n for n in range(4, 65) if f"{self.kind}-{digest[:n]}" not in self.text)
        tag = f"{self.kind}-{digest[:length]}"
        label = " ".join(self.label.translate({ord("<"): "(", ord(">"): ")"}).split())
        return f"<{tag} {label}>\n{self.text}\n</{tag}>"


Materials = tuple[Material, ...]


@dataclass(frozen=True)
class UserWords(Material):
    """What the user said during the run. The task names its tag, which is how a seat tells it from material."""

    code: str = ""

    @property
    def tag(self) -> str:
        return f"{self.kind}-{self.code}"

    def __str__(self) -> str:
        return f"<{self.tag} {self.label}, from the user>\n{self.text}\n</{self.tag}>"


class Block(NamedTuple):
    text: str
    marked: bool  # the vendor is asked to cache the prompt up to its end


@dataclass(frozen=True)
class Prompt:
    rules: str
    documents: Materials = ()
    subject: str = ""
    transcript: Materials = ()
    task: str = ""
    appended: tuple[Material | str, ...] = ()  # tool steps, schemas and repairs
    once: bool = False  # no later prompt begins as it does, so a cache would only add to its price

    def append(self, *parts: Material | str) -> "Prompt":
        return replace(self, appended=(*self.appended, *parts))

    @property
    def shared(self) -> str:
        """The start that is the same all run."""
        return _join(self.rules, *self.documents, self.subject)

    @property
    def worth_caching(self) -> bool:
        return not self.once and estimate_tokens(self.shared) >= WORTH_CACHING

    @property
    def cache_key(self) -> str:
        return hashlib.sha256(encodable(self.shared).encode()).hexdigest()[:32]

    def blocks(self) -> list[Block]:
        """The shared start, each turn heard, the task, and each tool step or repair.

        A vendor's cache ends only where a block does. Marked are the ends that a later prompt repeats.
        """
        own: list[list[Material | str]] = [[self.task]]
        for part in self.appended:
            if isinstance(part, Material) and part.kind == "reply":
                own.append([])
            own[-1].append(part)
        texts = [self.shared, *map(str, self.transcript), *(_join(*parts) for parts in own)]
        marked = () if self.once else (0, len(self.transcript), len(texts) - 1 if len(own) > 1 else 0)
        kept = [Block(encodable(text), at in marked) for at, text in enumerate(texts) if text.strip()]
        # The blank line goes before a block, so that a cached block stays the same when more is added.
        return kept[:1] + [Block(f"\n\n{block.text}", block.marked) for block in kept[1:]]

    def __str__(self) -> str:
        return _join(self.shared, *self.transcript, self.task, *self.appended) + "\n"

    @property
    def tokens(self) -> int:
        return estimate_tokens(str(self))

    def fit(self, tokens: int) -> tuple["Prompt", list[str]]:
        """This prompt within `tokens` if that can be done, and what had to be left out.

        Documents give way before the transcript does, and older turns before newer ones.
        """
        if self.tokens <= tokens:
            return self, []
        steps = tuple(part for part in self.appended if isinstance(part, Material))
        fixed = tuple(part for part in self.appended if isinstance(part, str))
        room = tokens - replace(self, documents=(), transcript=(), appended=fixed).tokens
        spoken = [tokens_of(self.transcript), tokens_of(steps)]
        documents, cited = self._fit_documents(
            max(room - sum(spoken), int(room * _DOCUMENTS_KEEP)), room, tokens
        )
        transcript_room, steps_room = fair_shares(spoken, room - tokens_of(documents + cited))
        transcript = _shorten_around_whole(self.transcript, transcript_room)
        kept_steps = _shorten(steps, steps_room)
        in_place = _in_place_of(steps, kept_steps)
        appended = tuple(
            (next(in_place) or "") if isinstance(part, Material) else part for part in self.appended
        )
        whole = {*documents, *transcript, *kept_steps}
        cut = [part.label for part in (*self.documents, *self.transcript, *steps) if part not in whole]
        return replace(self, documents=documents, transcript=transcript + cited, appended=appended), cut

    def _fit_documents(self, share: int, room: int, window: int) -> tuple[Materials, Materials]:
        """The documents within their `share` of the `room`, and the cited passages that this cuts off.

        One that must stay whole may take more than the share.
        """
        whole = _shorten(tuple(part for part in self.documents if part.whole), int(room * _WHOLE_KEEP))
        others = tuple(part for part in self.documents if not part.whole)
        free = most = share - tokens_of(whole)
        if tokens_of(others) > free:
            step = max(window // _STEPS, 1)
            for_cited = min(tokens_of(self._cited_beyond(())), step // 2)
            if free - for_cited >= step:
                most = (free - for_cited) // step * step
        others = _shorten(others, most)
        return whole + others, _shorten(self._cited_beyond(whole + others), free - tokens_of(others))

    def _cited_beyond(self, kept: Materials) -> Materials:
        """The passages that the transcript cites, and that a cut took away."""
        cited, left = {each for part in self.transcript for each in part.cites}, _join(*kept)
        passages = (found for part in self.documents for found in _PASSAGE.finditer(part.text))
        text = "\n".join(each[0] for each in passages if each[1] in cited and each[0] not in left)
        return (Material("document", "cited passages that were cut above", text),) if text else ()


def _join(*parts: Material | str) -> str:
    return "\n\n".join(str(part) for part in parts if part)


def tokens_of(parts: Iterable[Material]) -> int:
    return sum(estimate_tokens(str(part)) + 2 for part in parts)


def _shorten_around_whole(parts: Materials, room: int) -> Materials:
    others = tuple(part for part in parts if not part.whole)
    if (spare := room - tokens_of(parts) + tokens_of(others)) < 0:
        return _shorten(tuple(part for part in parts if part.whole), room)
    in_place = _in_place_of(others, _shorten(others, spare))
    return tuple(filter(None, (part if part.whole else next(in_place) for part in parts)))


def _in_place_of(parts: Materials, kept: Materials) -> Iterator[Material | None]:
    """What `_shorten` made of each part: None for the oldest, which it dropped."""
    yield from [None] * (len(parts) - len(kept))
    yield from kept


def _shorten(parts: Materials, room: int) -> Materials:
    """Cut the longest parts to an equal length; if that leaves mere stubs, drop the oldest."""
    if tokens_of(parts) <= room:
        return parts
    for first in range(len(parts)):
        kept = parts[first:]
        frames = tokens_of(tuple(replace(part, text=_CUT) for part in kept)) + 4 * len(kept)
        sizes = [estimate_tokens(part.text) for part in kept]
        shares = fair_shares(sizes, room - frames)
        if all(share >= min(size, _SHORTEST_ENTRY) for share, size in zip(shares, sizes, strict=True)):
            return tuple(
                part if share >= size else replace(part, text=head(part.text, share) + _CUT)
                for part, share, size in zip(kept, shares, sizes, strict=True)
            )
    return ()
