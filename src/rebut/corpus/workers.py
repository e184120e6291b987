"""Reads files in child processes, so that all cores work and a reader that crashes costs one file.

Not `multiprocessing`, which either forks a process that has threads or runs the user's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from rebut.core.source import Passage
from rebut.corpus.parsing import Job, out_of_memory, parse, read_share
from rebut.corpus.readers import Reading, Settings, is_document
from rebut.corpus.readers.limits import MB
from rebut.system.text import Unreadable

_START = "import sys; sys.path[:] = sys.argv[1:]; from rebut.corpus.worker import serve; serve()"
_PACKED = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # whatever their names say
_TEXT_READ_HERE = 1 * MB  # less is read sooner than a process starts
_LEAST_SHARE = MB // 4  # of a PDF, for the same reason
_MOST_COPIED = 100 * MB  # each process that takes a share holds the whole file

Child = subprocess.Popen[bytes]
Answer = TypeVar("Answer")


class Workers:
    """A process starts when a job needs one. Each thread of the pool waits on its own."""

    def __init__(self) -> None:
        self.count = _cores()
        self.recognised = 0  # pages
        self._threads = ThreadPoolExecutor(self.count, "rebut-reader")
        self._children: dict[int, Child] = {}  # by thread
        self._unfinished: set[Future[Reading | Unreadable]] = set()
        self._starting = threading.Lock()
        self._closed = False
        self._text = 0

    def submit(self, job: Job) -> Future[Reading | Unreadable]:
        if not (is_document(job.name) or job.data.startswith(_PACKED)):
            self._text += len(job.data)
            if self._text <= _TEXT_READ_HERE:
                done: Future[Reading | Unreadable] = Future()
                done.set_result(parse(job))
                return done
        future = self._queued(partial(self._parse, job))
        self._unfinished.add(future)
        future.add_done_callback(self._unfinished.discard)
        return future

    def read(self, name: str, data: bytes, settings: Settings) -> tuple[Passage, ...]:
        """One file's own text, unmasked. Raises Unreadable."""
        return self.reading(name, data, settings).passages

    def reading(self, name: str, data: bytes, settings: Settings) -> Reading:
        reading = self.submit(Job(name, data, settings, masked=False)).result()
        if isinstance(reading, Unreadable):
            raise reading
        if not reading.passages:
            raise Unreadable("without text of its own" + "".join(f"; {gap}" for gap in reading.gaps))
        return reading

    def close(self) -> None:
        with self._starting:
            self._closed = True
            for child in list(self._children.values()):
                child.kill()
        self._threads.shutdown(cancel_futures=True)
        for child in self._children.values():
            _end(child)

    def _queued(self, work: Callable[[], Answer]) -> Future[Answer]:
        try:
            return self._threads.submit(work)
        except RuntimeError as error:  # there is no room for another thread
            raise MemoryError from error

    def _parse(self, job: Job) -> Reading | Unreadable:
        """Cores with no file of their own take a share of a PDF's pages. OCR uses them all by itself."""
        idle, size = self.count // max(len(self._unfinished), 1), len(job.data) or 1
        count = min(idle, size // _LEAST_SHARE, _MOST_COPIED // size)
        if count < 2 or job.settings.ocr or not job.data.startswith(b"%PDF-"):
            return self._ask(parse, job)
        own, *others = (partial(self._ask, read_share, job, slice(at, None, count)) for at in range(count))
        offers = [self._queued(other) for other in others]
        # `parse` itself reads the pages that no other process has begun by then.
        shares = [own(), *(offer.result() for offer in offers if not offer.cancel())]
        crash = next((share for share in shares if isinstance(share, Unreadable)), None)
        return crash or self._ask(parse, job, *shares)

    def _ask(self, function: Callable[..., Answer], job: Job, *more: object) -> Answer | Unreadable:
        thread = threading.get_ident()
        with self._starting:
            if self._closed:
                return Unreadable("no longer wanted")
            child = self._children[thread] = self._children.get(thread) or _start()
        assert child.stdin and child.stdout
        try:
            pickle.dump((function, job, more), child.stdin)
            child.stdin.flush()
            while (message := pickle.load(child.stdout)) is None:
                self.recognised += 1
            answer: Answer | Unreadable = message
        except MemoryError:
            answer = out_of_memory()
        except (OSError, EOFError, pickle.UnpicklingError):
            answer = Unreadable(
                "damaged or too large, and its reader crashed", "Save a new copy, or split it."
            )
        else:
            return answer
        _end(self._children.pop(thread))
        return answer


def read_apart(name: str, data: bytes) -> Reading:
    """Like `readers.read_document`, where a crash must not end the run."""
    with closing(Workers()) as workers:
        return workers.reading(name, data, Settings())


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _start() -> Child:
    # The current folder may be the room itself, and a `json.py` in it must not run.
    here = Path.cwd().resolve()
    path = [entry for entry in map(str, sys.path) if Path(entry).resolve() != here]
    return subprocess.Popen(
        [sys.executable, "-I", "-c", _START, *path, str(Path(__file__).parents[2])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for rebut to answer
    )


def _end(child: Child) -> None:
    with suppress(OSError), child:
        child.kill()
