"""One running program: its pipes, its exit and its end."""

import asyncio
import codecs
import io
import os
import selectors
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from typing import IO

from rebut.system.process_tree import MARK, Lifeline, ProcessTree

if sys.platform == "win32":
    from asyncio.windows_utils import Popen  # its pipes suit the event loop
else:
    import resource
    from subprocess import Popen

_STOP_SECONDS = 0.5  # for a program to clean up before it is killed
_STDERR_KEPT = 16_000  # bytes
_OPEN_FILES = 8192


class _Pipe(asyncio.Protocol):
    def __init__(self, on_data: Callable[[bytes], None], changed: asyncio.Event) -> None:
        self._on_data = on_data
        self._changed = changed
        self.closed = False

    def data_received(self, data: bytes) -> None:
        self._on_data(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed = True
        self._changed.set()


class _Latch(asyncio.BaseProtocol):
    """Keeps a program's stdin from ending before all of it is written, even if rebut is killed.

    A copy of the writing end lies unread in a socket that the program holds too, so it outlives rebut.
    Only reading that socket closes the copy.
    """

    def __init__(self) -> None:
        self._sender, self._holder = socket.socketpair()
        self._holder.setblocking(False)
        self.inherited = [self._holder.fileno()]

    def hold(self, pipe: IO[bytes], lifeline: Lifeline) -> bool:
        """Not without a lifeline, or the program would wait for ever."""
        with self._sender, suppress(OSError):
            if sys.platform == "linux" and lifeline.tied:
                return bool(socket.send_fds(self._sender, [b"."], [pipe.fileno()]))
        return False

    def connection_lost(self, exc: Exception | None) -> None:
        with suppress(OSError):
            self._holder.recv(1)
        self.close()

    def close(self) -> None:
        self._sender.close()
        self._holder.close()


class Child:
    """Starts the program, or raises OSError or ValueError.

    `check_sizes` is given the bytes so far on stdout and on stderr. What it or `on_text` raises becomes `error`.
    If `latched`, its stdin cannot end before `send` has written all of it. That needs Linux.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        on_text: Callable[[str], None],
        check_sizes: Callable[[int, int], None],
        latched: bool,
    ) -> None:
        self.name = Path(arguments[0]).name
        self.code: int | None = None
        self.error: Exception | None = None
        self.stderr = b""
        self._on_text = on_text
        self._check_sizes = check_sizes
        self._stdout_size = self._stderr_size = 0
        self._listening = True
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True
        )
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._pipes = (_Pipe(self._take_stdout, self._changed), _Pipe(self._take_stderr, self._changed))
        self._readers: list[asyncio.ReadTransport] = []
        self._writer: asyncio.WriteTransport | None = None
        self._tree = ProcessTree()
        # Not asyncio's subprocess: a cancellation in the middle of its spawn loses the process.
        marked = {**environment, MARK: self._tree.mark}
        self._latch = _Latch() if latched else None
        self._process, self._lifeline = _spawn(arguments, folder, marked, self._latch)
        self._tree.pid = self._process.pid
        # The loop closes each pipe that it is given, even the one it is taking when cancelled.
        self._unowned = list(filter(None, (self._process.stdin, self._process.stdout, self._process.stderr)))
        self._exit: int | None = None  # a descriptor that becomes readable at the exit
        self._fed = 0  # bytes
        self._watch_for_exit()

    @property
    def done(self) -> bool:
        return self.code is not None and all(pipe.closed for pipe in self._pipes)

    @property
    def waiting(self) -> bool:
        """Whether it was fed and still runs. A latched one that prints may be answering the start alone."""
        spoke = self._latch and _readable(self._unowned[1])
        return self._fed > 0 and self._process.poll() is None and not spoke

    def feed(self, start: str) -> None:
        """Write the start of what `send` will be given, and leave stdin open. If that is unsafe, kill it."""
        if self._latch and not self._latch.hold(self._unowned[0], self._lifeline):
            self._tree.kill_group()
            return
        data = start.encode(errors="replace")
        self._fed = len(data) - len(_write_what_fits(self._unowned[0], data))

    async def send(self, stdin: str) -> None:
        """Write and close stdin, and listen to the program."""
        file, unsent = self._unowned.pop(0), stdin.encode(errors="replace")[self._fed :]
        written = self._latch or asyncio.BaseProtocol()
        if unsent := _write_what_fits(file, unsent):
            self._writer, _ = await self._loop.connect_write_pipe(lambda: written, file)
            self._writer.write(unsent)
            self._writer.write_eof()
        else:
            file.close()
            written.connection_lost(None)
        for pipe in self._pipes:
            await self._read(pipe, self._unowned.pop(0))

    async def until(self, reached: Callable[[], bool], seconds: float | None = None) -> None:
        if reached():
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not reached():
                    self._changed.clear()
                    await self._changed.wait()

    async def end(self) -> None:
        if not self._listening:
            return
        self._take_stdout(b"", final=True)
        self._listening = False
        try:
            if self.done:
                self._tree.kill_group()
                return
            try:
                if self._readers:  # else it was never asked anything, and has nothing to clean up
                    await self._tree.terminate()
                    await self.until(lambda: self.done, _STOP_SECONDS)
            finally:  # a second cancellation only cuts the wait short
                await self._tree.kill()
        finally:
            self._lifeline.close()
            self._stop_watching()
            self._close_pipes()

    async def _read(self, pipe: _Pipe, file: object) -> None:
        reader, _ = await self._loop.connect_read_pipe(lambda: pipe, file)
        self._readers.append(reader)

    def _close_pipes(self) -> None:
        if self._writer and self._writer.get_write_buffer_size():
            self._writer.abort()
        for reader in self._readers:
            reader.close()
        for file in self._unowned:
            file.close()
        if self._latch:
            self._latch.close()

    def _watch_for_exit(self) -> None:
        if sys.platform == "linux":
            with suppress(OSError, AttributeError):  # an old kernel, or a Python built for one
                self._exit = os.pidfd_open(self._process.pid)
                self._loop.add_reader(self._exit, self._stop_watching)
                return
        threading.Thread(target=self._wait_for_exit, daemon=True).start()

    def _stop_watching(self) -> None:
        if self._exit is None:
            return
        self._loop.remove_reader(self._exit)
        os.close(self._exit)
        self._exit, self.code = None, self._process.poll()
        self._changed.set()
        if self.code is None:  # killed, but not yet gone
            threading.Thread(target=self._wait_for_exit, daemon=True).start()

    def _wait_for_exit(self) -> None:
        self.code = self._process.wait()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._changed.set)

    def _take_stdout(self, data: bytes, final: bool = False) -> None:
        if self.error or not self._listening:
            return
        self._stdout_size += len(data)
        try:
            self._check_sizes(self._stdout_size, self._stderr_size)
            if text := self._decoder.decode(data, final):
                self._on_text(text)
        except Exception as error:
            self.error = error
            self._changed.set()

    def _take_stderr(self, data: bytes) -> None:
        self.stderr = (self.stderr + data)[-_STDERR_KEPT:]
        self._stderr_size += len(data)
        self._take_stdout(b"")  # to check the sizes


def _readable(pipe: IO[bytes]) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        return bool(selector.select(0))


def _write_what_fits(pipe: IO[bytes], data: bytes) -> bytes:
    """Returns the rest. Most prompts fit whole, which saves the event loop a transport."""
    if sys.platform != "win32":
        os.set_blocking(pipe.fileno(), False)
        try:
            return data[os.write(pipe.fileno(), data) :]
        except BrokenPipeError:  # it need not read its input
            return b""
    return data


def _spawn(
    arguments: Sequence[str], folder: Path, environment: dict[str, str], latch: _Latch | None
) -> tuple["subprocess.Popen[bytes]", Lifeline]:
    _allow_many_pipes()
    if sys.platform == "win32":
        from rebut.system.windows import past_npm_launcher

        # A Python program would read and write its pipes in the system's code page.
        arguments, environment = past_npm_launcher(arguments), {"PYTHONIOENCODING": "utf-8", **environment}
    pipe = subprocess.PIPE
    with ExitStack() as on_failure:
        if latch:
            on_failure.callback(latch.close)
        lifeline = on_failure.enter_context(closing(Lifeline()))
        process: subprocess.Popen[bytes] = Popen(
            arguments,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            cwd=folder,
            env=environment,
            start_new_session=True,
            pass_fds=lifeline.inherited + (latch.inherited if latch else []),
        )
        lifeline.tie(process.pid)
        on_failure.pop_all()
    return process, lifeline


@cache
def _allow_many_pipes() -> None:
    """A call holds up to five descriptors, and the usual limit is 256 or 1,024."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
