"""Runs git so that the user's settings can neither start a program nor change what it prints."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rebut.system.errors import UsageError
from rebut.system.programs import on_path

REF_FORMS = "Give a branch, a commit or a range, such as main, HEAD~2 or main...HEAD."
# Git's own defaults, but for submodules. Line ends and filters stay the user's: they say what a file holds.
FORMAT = (
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"),
    *("--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic"),
    *("--find-renames", "-l1000", f"-O{os.devnull}", "--submodule=short", "--ignore-submodules=none"),
)
CONTEXT = "--unified=3"  # as on GitHub, which takes comments only inside its hunks; it also asks for patches
_CONFIG = (
    *("core.quotePath=false", "core.fsmonitor=false", "core.abbrev=7", "core.bigFileThreshold=512m"),
    *(f"core.hooksPath={os.devnull}", "core.splitIndex=false"),  # for when it writes an index
    *("diff.autoRefreshIndex=true", "diff.suppressBlankEmpty=false"),
    *("diff.ignoreSubmodules=none", "status.showUntrackedFiles=normal"),  # for git run inside a submodule
)
# The first outranks --unified, the second the attributes of an index, and the last how paths are named.
_UNWANTED = ("GIT_DIFF_OPTS", "GIT_ATTR_SOURCE", "GIT_LITERAL_PATHSPECS")


def plain_drivers(*names: str) -> list[str]:
    """Arguments that make diff drivers act like none: they choose hunk headings, and what is binary."""
    settings = ("binary=auto", "xfuncname=^[A-Za-z_$].*")
    return [word for name in names for setting in settings for word in ("-c", f"diff.{name}.{setting}")]


def hunks(old: str, new: str) -> bytes:
    """What `git diff` prints for two texts, from the first `@@` on."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, text in (("old", old), ("new", new)):
            (folder / side).write_bytes(text.encode(errors="replace"))
        arguments = ["-c", f"core.attributesFile={os.devnull}", *plain_drivers("default")]
        arguments += ["diff", "--no-index", "--text", *FORMAT, CONTEXT, "old", "new"]
        nowhere = {"GIT_DIR": os.devnull, "GIT_ATTR_NOSYSTEM": "1"}
        with start(folder, arguments, subprocess.DEVNULL, subprocess.DEVNULL, nowhere) as git:
            output = git.communicate()[0]
    _, mark, rest = output.partition(b"\n@@ ")
    return mark[1:] + rest


@contextmanager
def spare_index() -> Iterator[dict[str, str]]:
    """The environment in which git uses a new, empty index in place of the user's."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"GIT_INDEX_FILE": str(Path(folder, "index"))}


def attributes(
    root: Path, files: Iterable[Path], *asked: str, extra: Mapping[str, str] | None = None
) -> list[tuple[Path, str]]:
    """Each file with its value, once for each attribute."""
    names = b"".join(os.fsencode(path.relative_to(root).as_posix()) + b"\0" for path in files)
    output = run(root, "check-attr", "--stdin", "-z", *asked, stdin=names, extra=extra).stdout
    fields = os.fsdecode(output).split("\0")
    return [(root / name, value) for name, value in zip(fields[::3], fields[2::3], strict=False)]


def ask(folder: Path, *arguments: str) -> str:
    """Git's answer, which is empty if it has none."""
    done = run(folder, *arguments, check=False)
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def run(
    folder: Path,
    *arguments: str,
    check: bool = True,
    stdin: bytes = b"",
    extra: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    with start(folder, arguments, subprocess.PIPE, subprocess.PIPE, extra) as git:
        output, errors = git.communicate(stdin)
    if check and git.returncode:
        raise failed(arguments[0], folder, errors)
    return subprocess.CompletedProcess(arguments, git.returncode, output, errors)


def start(
    folder: Path, arguments: Sequence[str], stdin: int, stderr: int, extra: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    config = [word for setting in _CONFIG for word in ("-c", setting)]
    environment = {name: value for name, value in os.environ.items() if name not in _UNWANTED}
    environment.update(extra or {})
    try:
        return subprocess.Popen(
            [on_path("git") or "git", *config, *arguments],
            cwd=folder,
            env=environment,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
    except OSError as error:
        raise UsageError(
            f"--diff could not run git: {error.strerror}.", "Install git, or pass a patch with --files."
        ) from error


def failed(command: str, folder: Path, errors: bytes) -> UsageError:
    return UsageError(f"`git {command}` failed in {folder} ({complaint(errors)}).", REF_FORMS)


def complaint(errors: bytes) -> str:
    return errors.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
