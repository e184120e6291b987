"""Runs a program for one turn: feeds it, streams what it prints, and leaves nothing of it running."""

import errno
import os
import re
import shutil
import signal
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rebut.core.errors import SpeakerError
from rebut.core.printed import as_seen
from rebut.core.secrets import DATABASE_VARIABLE, REDACTED, Redactor
from rebut.core.speaker import OnText
from rebut.speakers import limits
from rebut.system.child import Child
from rebut.system.programs import on_path

_FLUSH_SECONDS = 0.25  # for a `tee` or a filter to pass on the last output after the program exits
_STDERR_SHOWN = 600  # characters
_SECRET_VARIABLE = re.compile("KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)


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
    if found := shutil.which(str(path.absolute())) if is_path else on_path(name):
        return found
    if not is_path:
        beside = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        fix = f"Write './{name}' for the file in {folder}." if beside else "Install it, or give its path."
        if " " in name and not beside:
            fix = 'Give each argument as its own item, such as ["my-llm", "--quiet"].'
        raise SpeakerError("rejected", f"The program '{name}' is not on PATH.", fix)
    if os.path.isfile(path):  # noqa: PTH113
        raise SpeakerError("rejected", f"{path} is not executable.", "Run `chmod +x` on it.")
    raise SpeakerError("rejected", f"There is no program at {path}.", "Correct the agent's command.")


class Process:
    """A program that has been started, and is yet to be given its input. Raises SpeakerError."""

    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        *,
        max_output: int = limits.MAX_REPLY,
        latched: bool = False,
    ) -> None:
        self._max_output = max_output
        self._on_text: OnText = lambda _: None
        inherited = {name: value for name, value in environment.items() if name != DATABASE_VARIABLE}
        try:
            self.child = Child(arguments, folder, inherited, self._take, self._check_sizes, latched)
        except (OSError, ValueError) as error:
            raise _could_not_start(arguments[0], error) from error

    async def finish(
        self, stdin: str, on_text: OnText, *, keep_output: bool = True, secrets: Iterable[str] = ()
    ) -> Finished:
        """Run it to its end. An error from `on_text` stops the program and is raised here."""
        child, stdout = self.child, list[str]()

        def keep(text: str) -> None:
            stdout.append(text)
            on_text(text)

        self._on_text = keep if keep_output else on_text
        try:
            await child.send(stdin)
            await child.until(lambda: child.code is not None or child.error is not None)
            await child.until(lambda: child.done or child.error is not None, _FLUSH_SECONDS)
        finally:
            await child.end()
        if child.error:
            raise child.error
        assert child.code is not None
        stderr = quote(child.stderr.decode(errors="replace"), secrets)
        return Finished(child.name, child.code, "".join(stdout), stderr)

    def _take(self, text: str) -> None:
        self._on_text(text)

    def _check_sizes(self, stdout_size: int, stderr_size: int) -> None:
        if stdout_size > self._max_output:
            raise limits.TooMuchOutput(f"'{self.child.name}'", self._max_output)
        if stderr_size > limits.MAX_STREAM:
            raise limits.TooMuchOutput(f"'{self.child.name}'", limits.MAX_STREAM, "bytes to stderr")


async def run_process(
    arguments: Sequence[str],
    *,
    stdin: str,
    folder: Path,
    environment: Mapping[str, str],
    on_text: OnText,
) -> Finished:
    return await Process(arguments, folder, environment).finish(stdin, on_text)


def _could_not_start(program: str, error: OSError | ValueError) -> SpeakerError:
    if not isinstance(error, OSError):
        return SpeakerError("rejected", f"Could not start {program}: {error}.")
    cause = f"Could not start {program}: {error.strerror}."
    if error.errno in (errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ETXTBSY):
        return SpeakerError("unavailable", cause, "Lower the agent's `concurrency`.")
    fix = "If it is a script, its first line must be `#!` and an installed interpreter."
    return SpeakerError("rejected", cause, fix)


def quote(printed: str, secrets: Iterable[str] = ()) -> str:
    """The end of a program's error, on one line, without the environment's keys or these `secrets`."""
    if not printed:
        return ""
    # A script under `set -x` prints its key. Unlike a document, an error loses nothing by too much masking.
    redact = Redactor((), [name for name in os.environ if _SECRET_VARIABLE.search(name)])
    text = redact(as_seen(printed))
    for secret in secrets:
        text = text.replace(secret, REDACTED)
    text = " ".join(text.split())
    return text if len(text) <= _STDERR_SHOWN else "…" + text[-_STDERR_SHOWN:]
