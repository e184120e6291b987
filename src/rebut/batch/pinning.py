"""Pins a job's run to what its files hold now, so that no verdict outlives the documents that it judged."""

import os
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path, PurePosixPath

from rebut.batch.jobs import BatchJob, run_id
from rebut.core.record import Record
from rebut.core.source import Source
from rebut.protocols.options import Shared


def pinned(job: BatchJob, options: Shared, sources: Iterable[Source], folder: Path) -> BatchJob:
    """Users' finished runs are found by these ids, so what goes into them must never change."""
    files = options.own_files(folder)
    # An evaluation's ids hold its documents already.
    if job.protocol == "eval" or not (options.files or options.context or options.has_diff or files):
        return job
    documents = sorted(
        (_name(source) and os.path.normpath(folder / _name(source)), source.sha256)
        for source in sources
        if source.name not in options.documents
    )
    digests = {name: sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
    return replace(job, run=run_id(job.key, documents, digests), origin=job.key)


def read_the_same_files(record: Record, options: Shared, sources: Iterable[Source], folder: Path) -> bool:
    """Whether a stored run read these same files. It is for runs of format 1, whose ids hold no hash of them."""
    same_documents = _contents(record.journal.sources.values()) == _contents(sources)
    return same_documents and options.has_files_of(record.run.plan.setup, folder)


def _contents(sources: Iterable[Source]) -> list[tuple[str, str]]:
    """File names and hashes. Folders are dropped, as a stored name is relative to where rebut was run."""
    documents = (source for source in sources if source.kind in ("file", "diff"))
    return sorted((PurePosixPath(_name(source)).name, source.sha256) for source in documents)


def _name(source: Source) -> str:
    """Without a commit, which can differ while the text is the same."""
    return "" if source.kind == "diff" else source.name.partition(" (at ")[0]
