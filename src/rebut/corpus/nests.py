"""Reads many files at once, with the files inside them, and gives the results in a stable order."""

import hashlib
import heapq
import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePosixPath
from threading import Event

from rebut.corpus.parsing import Cache, Job, out_of_memory
from rebut.corpus.readers import Reading, Settings, limits
from rebut.corpus.readers.blocks import tidy
from rebut.corpus.style_sheets import with_style_sheets
from rebut.corpus.workers import Workers
from rebut.system.text import Unreadable

_CONTAINERS = (".zip", ".eml", ".msg", ".mht", ".mhtml")
_LONGEST_NAME = 250
_POLL_SECONDS = 0.1
_MOST_LOADED = 300 * limits.MB
_FILES_AHEAD, _BYTES_AHEAD = 100, 1 * limits.MB  # the cache is asked about small files together

Order = tuple[int, ...]  # a file's position in each container around it
Bar = Callable[[str, str], str | None]  # why a member is not to be read, from its full name and its own


@dataclass
class Part:
    """A file, or a file inside one."""

    name: str
    result: Reading | Unreadable
    sha256: str = ""
    holds: int = 0  # files inside it that are to be read

    @property
    def scans(self) -> int:
        return self.result.scans if isinstance(self.result, Reading) else 0


@dataclass(eq=False)
class Nest:
    """A file and all that is inside it."""

    name: str
    load: Callable[[], Job]  # raises Unreadable
    recognise: frozenset[Order] = frozenset()  # the parts to read with OCR
    parts: dict[Order, Part] = field(default_factory=dict)
    unfinished: int = 0
    members: int = 0
    unpacked: int = 0

    @property
    def refused(self) -> bool:
        return () in self.parts and isinstance(self.parts[()].result, Unreadable)


@dataclass(order=True)
class _Task:
    is_leaf: bool  # containers go first, so that a nest past a limit is refused before its files are read
    order: Order
    name: str = field(compare=False)
    nest: Nest = field(compare=False)
    job: Job = field(compare=False)
    # From the cache, which is asked about a file inside another only when its turn comes.
    known: Reading | None = field(compare=False)


class NestReader:
    def __init__(self, workers: Workers, cache: Cache | None, bar: Bar, stop: Event) -> None:
        self.workers, self._cache, self._bar, self._stop = workers, cache, bar, stop
        self.loaded = self.members = 0  # nests, and the files found inside them
        self._waiting: list[_Task] = []
        self._running: dict[Future[Reading | Unreadable], _Task] = {}

    def read(self, nests: Iterable[Nest], on_step: Callable[[], None]) -> Iterator[Nest]:
        """Each nest once it is read, in the order given. Files are loaded only when a core is about to be free."""
        coming, begun = self._looked_up(nests), deque[Nest]()
        while not self._stop.is_set():
            on_step()
            while begun and not begun[0].unfinished:
                yield begun.popleft()
            has_room = self._has_room()
            if has_room and self._waiting:
                self._begin(heapq.heappop(self._waiting))
            elif has_room and (loaded := next(coming, None)):
                begun.append(loaded[0])
                self._open(*loaded)
                del loaded  # or its bytes stay while the next file is loaded
            elif self._running:
                for future in wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    task, result = self._running.pop(future), future.result()
                    if self._cache and isinstance(result, Reading):
                        self._cache.put(task.job, result)
                    self._finish(task, result)
            else:
                return
        raise CancelledError

    @property
    def done(self) -> int:
        """Files, counting those inside others."""
        return self.loaded + self.members - len(self._waiting) - len(self._running)

    def _has_room(self) -> bool:
        jobs = [task.job for task in self._running.values()]
        # OCR uses several cores for one page, and each process loads its own models.
        most = (
            max(2, self.workers.count // 4)
            if any(job.settings.ocr for job in jobs)
            else self.workers.count + 1
        )
        return len(jobs) < most and sum(len(job.data) for job in jobs) < _MOST_LOADED

    def _looked_up(self, nests: Iterable[Nest]) -> Iterator[tuple[Nest, Job | Unreadable, Reading | None]]:
        coming = iter(nests)
        while batch := _load_some(coming):
            known = deque(self._known([job for _, job in batch if isinstance(job, Job)]))
            while batch:
                yield *batch.popleft(), known.popleft() if known else None

    def _open(self, nest: Nest, job: Job | Unreadable, known: Reading | None) -> None:
        self.loaded += 1
        nest.parts, nest.members, nest.unpacked = {}, 0, 0
        if isinstance(job, Job):
            self._queue(nest, (), nest.name, job, known)
        else:
            nest.parts[()] = Part(nest.name, job)

    def _queue(self, nest: Nest, order: Order, name: str, job: Job, known: Reading | None = None) -> None:
        nest.unfinished += 1
        is_leaf = not name.lower().endswith(_CONTAINERS)
        heapq.heappush(self._waiting, _Task(is_leaf, order, name, nest, job, known))

    def _begin(self, task: _Task) -> None:
        if task.nest.refused:
            task.nest.unfinished -= 1
            return
        known = self._known([task.job])[0] if task.order else task.known
        if known:
            self._finish(task, known)
        else:
            self._running[self.workers.submit(task.job)] = task

    def _known(self, jobs: Sequence[Job]) -> list[Reading | None]:
        """The one place where the cache is asked. Scans that were recognised before cost no time, so need no consent."""
        if not self._cache:
            return [None] * len(jobs)
        known = self._cache.get(jobs)
        lacking = [at for at, each in enumerate(known) if not each or each.scans]
        recognised = self._cache.get([_with_ocr(jobs[at], ocr=True) for at in lacking])
        for at, reading in zip(lacking, recognised, strict=True):
            known[at] = reading or known[at]
        return known

    def _finish(self, task: _Task, result: Reading | Unreadable) -> None:
        nest = task.nest
        nest.unfinished -= 1
        if nest.refused:
            return
        kept = replace(result, attachments=()) if isinstance(result, Reading) else result
        nest.parts[task.order] = Part(task.name, kept, hashlib.sha256(task.job.data).hexdigest())
        if isinstance(result, Reading) and result.attachments:
            try:
                self._unpack(task, result.attachments)
            except Unreadable as error:
                nest.parts = {(): Part(nest.name, Unreadable(error.cause, error.fix))}
        elif not task.is_leaf and isinstance(result, Unreadable) and result.cause == out_of_memory().cause:
            nest.parts = {(): Part(nest.name, result)}  # a bomb has thousands more like it

    def _unpack(self, task: _Task, attachments: tuple[tuple[str, bytes], ...]) -> None:
        nest, fix = task.nest, "Unpack it, and pass the files that matter."
        nest.members += len(attachments)
        nest.unpacked += sum(len(data) for _, data in attachments)
        limits.check(len(task.order) + 1, limits.MAX_NEST_DEPTH, "levels of files inside files", fix)
        limits.check_nest(nest.members, nest.unpacked)
        files = _named_safely(attachments)
        for position, own in enumerate(files):
            name, order = f"{task.name}/{own}", (*task.order, position)
            if cause := self._bar(name, own):
                nest.parts[order] = Part(name, Unreadable(cause))
            else:
                nest.parts[task.order].holds += 1
                self.members += 1
                try:
                    job = _member(own, files, task.job.settings)
                except Unreadable as error:
                    nest.parts[order] = Part(name, Unreadable(error.cause, error.fix))
                else:
                    self._queue(nest, order, name, _with_ocr(job, ocr=order in nest.recognise))


def _member(name: str, files: dict[str, bytes], settings: Settings) -> Job:
    """Always masked: the user named the container, and may not know what it holds."""
    path = PurePosixPath(name)
    job = Job(path.name, files[name], settings)
    return with_style_sheets(job, lambda link: files.get(posixpath.normpath(path.parent / link), b""))


def _load_some(nests: Iterator[Nest]) -> deque[tuple[Nest, Job | Unreadable]]:
    """The next few. One that is large or cannot be loaded is the last of them."""
    batch, size = deque[tuple[Nest, Job | Unreadable]](), 0
    for nest in islice(nests, _FILES_AHEAD):
        try:
            job = _with_ocr(nest.load(), ocr=() in nest.recognise)
        except (Unreadable, MemoryError) as error:
            fault = Unreadable(error.cause, error.fix) if isinstance(error, Unreadable) else out_of_memory()
            batch.append((nest, fault))
            break
        batch.append((nest, job))
        if (size := size + len(job.data)) >= _BYTES_AHEAD:
            break
    return batch


def _with_ocr(job: Job, *, ocr: bool) -> Job:
    return job if job.settings.ocr == ocr else replace(job, settings=replace(job.settings, ocr=ocr))


def _named_safely(files: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    """Each under a name of its own, which cannot pass for that of a file outside its container."""
    named: dict[str, bytes] = {}
    for given, data in files:
        steps = [step for step in map(tidy, re.split(r"[/\\]", given)) if step.strip(". ")]
        name = "/".join(steps)[-_LONGEST_NAME:].lstrip("/") or "unnamed"
        while name in named:
            # In a folder, since a file's own name says what it is and whether it is secret.
            name = f"({len(named) + 1})/{name}"
        named[name] = data
    return named
