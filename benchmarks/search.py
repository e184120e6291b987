"""A look-up in the stored index, against one case-insensitive regex over every passage."""

import asyncio
import re
import statistics
import sysconfig
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.citations import page_count
from benchmarks.harness import Figure, median
from rebut.core.source import Passage, Source
from rebut.corpus.corpus import Corpus
from rebut.corpus.readers import read
from rebut.corpus.readers.text import split
from tests.support.stores import save

_REPORTS, _FILES = 60, 20_000
_OF_REPORTS = (
    "goodwill impairment",
    "revenue",
    "operating cash flow 2022",
    "Boeing 737 production rate",
    '"material weakness"',
    "largest customers share of net sales",
    "pension plan funded status discount rate",
    "effective tax rate change compared with the prior year",
    "Does the company have enough liquidity to repay the debt that matures next year?",
)
_OF_CODE = (
    "parse_args",
    "getLogger",
    "os.path.join(",
    "raise ValueError",
    '"unexpected end of data"',
    "socket timeout retry",
    "class HTTPConnection",
    "where is the temporary directory removed after an error",
    "name_that_is_nowhere",
)


def measure(data: Path | None) -> Iterator[Figure]:
    if filings := sorted((data / "filings").glob("*.pdf"), key=page_count, reverse=True)[:6] if data else []:
        reports = [(path.name, read(path.name, path.read_bytes())) for path in filings]
        yield from _against_regex(f"{_REPORTS} annual reports", _distinct(reports, _REPORTS), _OF_REPORTS)
    else:
        print("search: the reports are skipped; --data must hold filings/")
    yield from _against_regex(f"{_FILES:,} files of code", _distinct(list(_code()), _FILES), _OF_CODE)


def _code() -> Iterator[tuple[str, Sequence[Passage]]]:
    """Python's own library, cut into files of a usual size."""
    root = Path(sysconfig.get_path("stdlib"))
    for path in sorted(root.rglob("*.py")):
        name = path.relative_to(root).with_suffix("").as_posix()
        lines = (
            [] if "site-packages" in name else path.read_text("utf-8", "replace").splitlines(keepends=True)
        )
        for start in range(0, len(lines), 120):
            yield f"{name}_{start}.py", split("".join(lines[start : start + 120]))


def _distinct(documents: Sequence[tuple[str, Sequence[Passage]]], count: int) -> list[Source]:
    """Copies differ in their first passage, since the index holds a text only once."""
    return [
        Source(
            id=f"S{n + 1}",
            name=f"{n // len(documents)}/{name}",
            sha256="",
            passages=(first.but(text=f"{n} {first.text}"), *others),
        )
        for n, (name, (first, *others)) in enumerate(islice(cycle(documents), count))
    ]


def _seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def _against_regex(work: str, sources: list[Source], queries: Sequence[str]) -> Iterator[Figure]:
    texts, pattern = (
        [each.text for source in sources for each in source.passages],
        re.compile("(?i)share price"),
    )
    floor = median(lambda: _seconds(lambda: list(filter(pattern.search, texts))))
    with TemporaryDirectory() as home:
        store = asyncio.run(save(Path(home), run=sources))
        first, second = (Corpus({each.id: each for each in sources}) for _ in range(2))
        first.index = second.index = store.backend.index
        built, opened = (_seconds(partial(corpus.search, "opening")) for corpus in (first, second))
        times = [median(partial(_seconds, partial(second.search, query))) for query in queries]
        asyncio.run(store.close())
    detail = f"{1e3 * statistics.median(times):.0f} ms against {1e3 * floor:.0f} ms"
    yield Figure(
        f"A search of {work}, median", statistics.median(times) / floor, "× regex", 0.1, detail=detail
    )
    yield Figure(
        "The slowest query", max(times) / floor, "× regex", 0.1, detail=queries[times.index(max(times))]
    )
    detail = f"{opened:.2f} s against {built:.2f} s"
    yield Figure("Opening the index in a second run", opened / built, "× building", detail=detail)
