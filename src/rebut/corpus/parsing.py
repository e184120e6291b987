"""One file's bytes into masked passages: the work that a reading process does, and that a cache saves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from rebut.core.masking import mask_passages
from rebut.core.secrets import where_masked
from rebut.corpus.readers import Reading, Settings, read_document
from rebut.system.text import Unreadable


@dataclass(frozen=True)
class Job:
    """All that decides what is read."""

    name: str
    data: bytes
    settings: Settings
    masked: bool = True


class Cache(Protocol):
    """It is asked on the thread that gathers, never in a reading process."""

    def get(self, jobs: Sequence[Job]) -> list[Reading | None]: ...

    def put(self, job: Job, reading: Reading) -> None: ...


def parse(job: Job, *shares: bytes) -> Reading | Unreadable:
    try:
        reading = read_document(job.name, job.data, job.settings, *shares)
        return masked(reading, job.name) if job.masked else reading
    except Unreadable as error:
        return Unreadable(error.cause, error.fix)  # without its traceback, which holds the file's bytes
    except MemoryError:
        return out_of_memory()


def read_share(job: Job, pages: slice) -> bytes:
    """Some pages of a PDF, for `parse`. If that fails there are none, and `parse` meets the fault and names it."""
    from rebut.corpus.readers.printed import pdf

    try:
        return pdf.share(job.data, job.settings, pages)
    except Exception:
        return b""


def masked(reading: Reading, name: str) -> Reading:
    passages, places = mask_passages(reading.passages, name)
    return (
        replace(reading, passages=passages, gaps=(*reading.gaps, where_masked(places))) if places else reading
    )


def out_of_memory() -> Unreadable:
    return Unreadable(
        "too large for the memory that one file may take", "Split it, or pass the part that matters."
    )
