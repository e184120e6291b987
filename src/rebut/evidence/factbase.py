"""The part of the sources that every seat is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from rebut.core.prompt import Material
from rebut.core.tokens import estimate_tokens, fair_shares, head
from rebut.core.types import Source

_FRAME_TOKENS = 30
_SMALLEST_USEFUL = 200


@dataclass(frozen=True)
class FactBase:
    documents: tuple[Material, ...]
    left_out: tuple[str, ...]


def size_of(source: Source) -> int:
    return sum(estimate_tokens(passage.text) for passage in source.passages) + _frame(source)


def _frame(source: Source) -> int:
    return _FRAME_TOKENS + estimate_tokens(source.name)


def select(sources: Sequence[Source], tokens: int) -> FactBase:
    """A diff stays whole. Other sources share the rest evenly, each from its start."""
    diffs = [source for source in sources if source.kind == "diff"]
    others = [source for source in sources if source.kind != "diff"]
    room = tokens - sum(map(size_of, diffs))
    sizes = [size_of(source) for source in others]
    count = len(others) if sum(sizes) <= room else max(room, 0) // _SMALLEST_USEFUL
    shares = fair_shares(sizes[:count], room)
    documents = [
        Material("diff", f"{source.id} {source.name}", _text(source), whole=True) for source in diffs
    ]
    left_out = []
    for source, size, share in zip(others, sizes, shares, strict=False):
        text = _text(source)
        if share < size:
            kept = head(text, share - _frame(source))
            left_out.append(f"Cut {source.name} to its first {len(kept):,} of {len(text):,} characters.")
            text = kept + "\n[the rest was left out to fit the context]"
        documents.append(Material("document", f"{source.id} {source.name}", text))
    left_out += [f"Left out {source.name}: there is no room in the context." for source in others[count:]]
    return FactBase(tuple(documents), tuple(left_out))


def _text(source: Source) -> str:
    return "".join(passage.text for passage in source.passages).rstrip("\n")
