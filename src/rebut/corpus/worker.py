"""A reading process: it takes pickled tasks on stdin, and answers each on stdout, after a None for each scanned page."""

import os
import pickle
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from time import process_time
from typing import IO, Any

from rebut.corpus.readers import Settings, limits
from rebut.corpus.readers.printed import ocr


def serve() -> None:
    tasks, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a library prints must not reach the answers.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    waiting: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(tasks, waiting), daemon=True).start()

    def send(message: object = None) -> None:
        pickle.dump(message, answers)
        answers.flush()

    with ocr.watching(send):
        while True:
            function, job, more = waiting.get()
            _limit(job.settings)
            send(function(job, *more))


def _listen(tasks: IO[bytes], waiting: SimpleQueue[Any]) -> None:
    """The pipe closes when rebut ends in any way, and then this process ends too, even in the middle of a file."""
    try:
        while True:
            waiting.put(pickle.load(tasks))
    finally:
        os._exit(1)


def _limit(settings: Settings) -> None:
    if sys.platform != "win32":
        import resource

        memory = limits.MAX_OCR_MEMORY if settings.ocr else limits.MAX_MEMORY
        # The user was told how long OCR takes. Any other reader that works for so long is going in circles.
        seconds = resource.RLIM_INFINITY if settings.ocr else int(process_time()) + limits.MAX_CPU_SECONDS
        # No core file, which would leave a copy of the document on disk.
        for kind, cap in {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_DATA: memory,
            resource.RLIMIT_CPU: seconds,
        }.items():
            with suppress(ValueError, OSError):  # the user's own cap is lower, or the system has none
                resource.setrlimit(kind, (cap, resource.getrlimit(kind)[1]))
