"""Runs a program for one turn: feeds it, streams what it prints, and leaves nothing of it running."""

import asyncio
import codecs
import errno
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rebut.core.errors import SpeakerError
from rebut.core.speaker import OnText
from rebut.speakers.process_tree import MARK, ProcessTree

if sys.platform == "win32":
    from asyncio.windows_utils import Popen  # its pipes suit the event loop
else:
    import resource
    from subprocess import Popen

MAX_OUTPUT = 2_000_000  # bytes; several times the longest reply that a model can write
_FLUSH_SECONDS = 0.25  # for a `tee` or a filter to pass on the last output after the program exits
_STOP_SECONDS = 0.5  # for a program to clean up before it is killed
_STDERR_KEPT = 16_000  # bytes
_STDERR_SHOWN = 600  # characters
_OPEN_FILES = 8192
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@dataclass(frozen=True)
class Finished:
    program: str
    code: int  # negative for a signal
    stdout: str
    stderr: str  # only its end, on one line, with keys masked

    def require_success(self) -> None:
        if self.code == 0:
            return
        how = f"exited with status {self.code}"
        if self.code < 0:
            names = {known.value: known.name for known in signal.Signals}
            how = f"was ended by {names.get(-self.code, f'signal {-self.code}')}"
        if self.stderr:
            raise SpeakerError("unavailable", f"'{self.program}' {how}: {self.stderr}")
        raise SpeakerError(
            "unavailable", f"'{self.program}' {how} and printed no error.", "Run it by hand to see why."
        )


def find_program(name: str, folder: Path) -> str:
    """The absolute path of a program: a bare name is looked up on PATH, a path from `folder`."""
    is_path = "/" in name or os.sep in name
    path = folder / os.path.expanduser(name)
    if found := shutil.which(str(path) if is_path else name):
        return str(Path(found).absolute())
    if not is_path:
        beside = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        fix = f"Write './{name}' for the file in {folder}." if beside else "Install it, or give its path."
        if " " in name and not beside:
            fix = 'Give each argument as its own item, such as ["my-llm", "--quiet"].'
        raise SpeakerError("rejected", f"The program '{name}' is not on PATH.", fix)
    if os.path.isfile(path):  # noqa: PTH113
        raise SpeakerError("rejected", f"{path} is not executable.", "Run `chmod +x` on it.")
    raise SpeakerError("rejected", f"There is no program at {path}.", "Correct the agent's command.")


async def run_process(
    arguments: Sequence[str],
    *,
    stdin: str,
    folder: Path,
    environment: Mapping[str, str],
    on_text: OnText,
    max_output: int = MAX_OUTPUT,
) -> Finished:
    """Run a program to its end. An error from `on_text` stops the program and is raised here."""
    child = _Child(arguments, folder, environment, on_text, max_output)
    try:
        await child.connect(stdin)
        await child.until(lambda: child.code is not None or child.error is not None)
        await child.until(lambda: child.done or child.error is not None, _FLUSH_SECONDS)
    finally:
        await child.end()
    if child.error:
        raise child.error
    assert child.code is not None
    stderr = quote(child.stderr.decode(errors="replace"), environment)
    return Finished(child.name, child.code, "".join(child.stdout), stderr)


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


class _Child:
    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        on_text: OnText,
        max_output: int,
    ) -> None:
        self.name = Path(arguments[0]).name
        self.code: int | None = None
        self.error: Exception | None = None
        self.stdout: list[str] = []
        self.stderr = b""
        self._on_text = on_text
        self._max_output = max_output
        self._received = 0
        self._listening = True
        self._decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8-sig")("replace"), translate=True
        )
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._pipes = (_Pipe(self._take_stdout, self._changed), _Pipe(self._take_stderr, self._changed))
        self._readers: list[asyncio.ReadTransport] = []
        self._writer: asyncio.WriteTransport | None = None
        mark = os.urandom(8).hex()
        # Not asyncio's subprocess: a cancellation in the middle of its spawn loses the process.
        self._process = _spawn(arguments, folder, {**environment, MARK: mark})
        self._tree = ProcessTree(self._process.pid, mark)

    @property
    def done(self) -> bool:
        return self.code is not None and all(pipe.closed for pipe in self._pipes)

    async def connect(self, stdin: str) -> None:
        threading.Thread(target=self._wait_for_exit, daemon=True).start()
        self._writer, _ = await self._loop.connect_write_pipe(asyncio.BaseProtocol, self._process.stdin)
        self._writer.write(stdin.encode(errors="replace"))
        self._writer.write_eof()
        await self._read(self._pipes[0], self._process.stdout)
        await self._read(self._pipes[1], self._process.stderr)

    async def until(self, reached: Callable[[], bool], seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not reached():
                    self._changed.clear()
                    await self._changed.wait()

    async def end(self) -> None:
        self._take_stdout(b"", final=True)
        self._listening = False
        try:
            if self.done:
                self._tree.kill_group()
                return
            try:
                await self._tree.terminate()
                await self.until(lambda: self.done, _STOP_SECONDS)
            finally:  # a second cancellation only cuts the wait short
                await self._tree.kill()
        finally:
            self._close_pipes()

    async def _read(self, pipe: _Pipe, file: object) -> None:
        reader, _ = await self._loop.connect_read_pipe(lambda: pipe, file)
        self._readers.append(reader)

    def _close_pipes(self) -> None:
        if self._writer and self._writer.get_write_buffer_size():
            self._writer.abort()
        for reader in self._readers:
            reader.close()
        # The loop closes each pipe that it was given, even the one it was taking when cancelled.
        given = bool(self._writer) + len(self._readers) + 1
        for file in (self._process.stdin, self._process.stdout, self._process.stderr)[given:]:
            if file:
                file.close()

    def _wait_for_exit(self) -> None:
        self.code = self._process.wait()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._changed.set)

    def _take_stdout(self, data: bytes, final: bool = False) -> None:
        if self.error or not self._listening:
            return
        self._received += len(data)
        try:
            if self._received > self._max_output:
                raise SpeakerError(
                    "rejected",
                    f"'{self.name}' printed more than {self._max_output:,} bytes and was stopped.",
                    "It must print one reply and exit.",
                )
            if text := self._decoder.decode(data, final):
                self.stdout.append(text)
                self._on_text(text)
        except Exception as error:
            self.error = error
            self._changed.set()

    def _take_stderr(self, data: bytes) -> None:
        self.stderr = (self.stderr + data)[-_STDERR_KEPT:]


def _spawn(arguments: Sequence[str], folder: Path, environment: dict[str, str]) -> "subprocess.Popen[bytes]":
    _allow_many_pipes()
    pipe = subprocess.PIPE
    try:
        return Popen(
            arguments,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            cwd=folder,
            env=environment,
            start_new_session=True,
        )
    except ValueError as error:
        raise SpeakerError("rejected", f"Could not start {arguments[0]}: {error}.") from error
    except OSError as error:
        cause = f"Could not start {arguments[0]}: {error.strerror}."
        if error.errno in (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ETXTBSY):
            raise SpeakerError("unavailable", cause, "Lower the agent's `concurrency`.") from error
        fix = "If it is a script, its first line must be `#!` and an installed interpreter."
        raise SpeakerError("rejected", cause, fix) from error


@cache
def _allow_many_pipes() -> None:
    """A call holds up to three descriptors, and the usual limit is 256 or 1,024."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def quote(printed: str, environment: Mapping[str, str]) -> str:
    """The end of a program's error, on one line, with keys masked."""
    if not printed:
        return ""
    text = _COLOUR.sub("", printed)
    # A script under `set -x`, or a failed request, prints its key; this text goes into the record.
    for name, value in sorted(environment.items(), key=lambda item: -len(item[1])):
        if len(value) >= 8 and _SECRET_VARIABLE.search(name):
            text = text.replace(value, f"${name}")
    text = " ".join(text.split())
    return text if len(text) <= _STDERR_SHOWN else "…" + text[-_STDERR_SHOWN:]
