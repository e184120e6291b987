"""Asks git what changed, file by file."""

import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

from rebut.corpus import git, paths
from rebut.corpus.generated import generated
from rebut.corpus.readers import limits
from rebut.corpus.revisions import default_branch, sides
from rebut.corpus.skipped import NOT_SHOWN, SUBMODULE
from rebut.corpus.text_patches import Read, TextPatches
from rebut.corpus.untracked import index_with_new_files, untracked
from rebut.system.errors import UsageError
from rebut.system.text import Unreadable

MAX_CHANGES = 5_000  # files
INDEX = "index"
_MOST_SPARED = 100
_MOST_MESSAGES = 50
_LONGEST_LOG = 8_000  # characters

_ABSENT, _FILE, _SUBMODULE = "000", "100", "160"  # how git's modes begin


@dataclass(frozen=True)
class Request:
    ref: str | None  # empty is the uncommitted work, and None all work since the default branch
    staged: bool
    for_review: bool  # new files count, and no change is no error
    named: Collection[Path]  # shown even if they are generated
    barred: Callable[[Path, Path], object]  # from the root and a file, whether the caller will leave it out


@dataclass(frozen=True)
class Change:
    path: Path
    old_path: Path  # differs after a rename
    kinds: tuple[str, str]  # on the old side and the new
    old_blob: str
    blob: str  # its id on the new side, unless that is the working tree
    patch: bytes = b""

    @property
    def is_file(self) -> bool:
        """On the new side: not deleted, a link or a submodule."""
        return self.kinds[1] == _FILE


@dataclass(frozen=True)
class Diff:
    name: str
    root: Path
    base: str
    commit: str | None  # the new side: an id, INDEX, or None for the working tree
    changes: list[Change]
    untracked: list[Path]
    generated: list[Path]  # changed, and left out
    not_shown: list[tuple[Path, str]]  # changed, and why the patch leaves that out
    _objects: subprocess.Popen[bytes]  # one `git cat-file` for all files, since starting git is slow

    @property
    def head(self) -> str:
        """The last commit of the new side. It is empty before the first."""
        tip = self.commit if self.commit and self.commit != INDEX else "HEAD"
        return git.ask(self.root, "rev-parse", "--verify", "--quiet", f"{tip}^{{commit}}")

    def messages(self) -> str:
        """Of the change's latest commits, oldest first."""
        if not (head := self.head):
            return ""
        how = (
            "--no-show-signature",
            "--encoding=UTF-8",
            "--no-merges",
            "--reverse",
            "--format=commit %h%n%B",
        )
        log = git.ask(self.root, "log", *how, f"--max-count={_MOST_MESSAGES}", head, f"^{self.base}", "--")
        return log[-_LONGEST_LOG:]

    def every_file(self) -> list[Change]:
        """The tracked files of the new side, each as if it were new."""
        is_commit = self.commit not in (None, INDEX)
        listing = ("ls-tree", "-r", "-z", str(self.commit)) if is_commit else ("ls-files", "--stage", "-z")
        files = []
        for record in os.fsdecode(git.run(self.root, *listing).stdout).split("\0")[:-1]:
            facts, _, name = record.partition("\t")
            mode, blob = facts[:3], facts.split()[2 if is_commit else 1]
            files.append(Change(self.root / name, self.root / name, (_ABSENT, mode), "", blob))
        return files

    def new_side(self, change: Change, limit: int) -> bytes:
        """The first `limit` bytes of a file, as the change leaves it."""
        return self.stored(change.blob, limit) if self.commit else paths.load(change.path, limit)

    def stored(self, blob: str, limit: int) -> bytes:
        asking, answer = self._objects.stdin, self._objects.stdout
        assert asking and answer
        asking.write(f"{blob}\n".encode())
        asking.flush()
        heading = answer.readline().split()
        if len(heading) != 3:
            raise Unreadable("missing from the repository", "Run `git fsck`.")
        size = int(heading[2])
        content = answer.read(min(size, limit))
        left = size - len(content) + 1  # a line feed ends each answer
        while left and (passed := answer.read(min(left, limits.MB))):
            left -= len(passed)
        return content


@contextmanager
def open_diff(asked: Request, folder: Path, read: Read) -> Iterator[Diff]:
    """One revision gives all work since the branch left it."""
    root = _root(folder)
    new: str | None  # None is the working tree
    if asked.staged:
        ref, name = "", "git diff --staged"
        old, new = sides(ref, root)[0], INDEX
        compared = ["--cached", old]
    else:
        ref = default_branch(root) if asked.ref is None else asked.ref
        name = f"git diff {ref or 'HEAD'}"
        old, new = sides(ref, root)
        compared = [old, new] if new else [old]
    with ExitStack() as stack:
        index: Mapping[str, str] = {}
        left_out: list[Path] = []
        if not new and asked.for_review:
            index, left_out = stack.enter_context(index_with_new_files(root, partial(asked.barred, root)))
        elif not new:
            left_out = untracked(root)
        changes, by_program = _chosen(partial(_compare, root, name, index, compared), root, old, asked)
    if not changes and not asked.for_review:
        raise _no_changes(name, asked, "" if new else ref, left_out)
    if len(changes) > MAX_CHANGES:
        raise _too_large(name, f"{MAX_CHANGES:,} files")
    with git.start(root, ["cat-file", "--batch"], subprocess.PIPE, subprocess.DEVNULL) as objects:
        yield _made_readable(Diff(name, root, old, new, changes, left_out, by_program, [], objects), read)


def _root(folder: Path) -> Path:
    found = git.run(folder, "rev-parse", "--show-toplevel", check=False)
    if found.returncode:
        complaint = git.complaint(found.stderr)
        raise UsageError(
            f"--diff needs a git repository, and git found none to use at {folder} ({complaint}).",
            "Run rebut inside one, or pass a patch with --files.",
        )
    return Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()


def _no_changes(name: str, asked: Request, branch: str, new_files: list[Path]) -> UsageError:
    fix = "Name what to compare with, such as --diff main or --diff HEAD~1."
    if asked.staged:
        fix = "Stage some with `git add`."
    if branch:
        fix = f"For the work on {branch} itself, use --diff HEAD...{branch}; for the last commit, --diff HEAD~1."
    if new_files:
        fix = f"New files are not in a diff until you `git add` them. {fix}"
    return UsageError(f"`{name}` shows no changes.", fix)


def _chosen(
    compare: Callable[..., bytes], root: Path, base: str, asked: Request
) -> tuple[list[Change], list[Path]]:
    """The changes to show, with their patches, and the generated files that are left out."""
    listed = _records(compare(), root)
    if not listed:
        return [], []
    files = {path for change in listed for path in (change.old_path, change.path)}
    by_program = generated(files, root, base).difference(asked.named)
    # Both names, or a rename would hide code.
    left_out = [change for change in listed if {change.old_path, change.path} <= by_program]
    by_hand = set(listed).difference(left_out)
    if all(asked.barred(root, change.path) for change in by_hand):
        left_out = []
    unwanted = {path for change in left_out for path in (change.old_path, change.path)}
    drivers = {value for _, value in git.attributes(root, files, "diff")} - {"unspecified", "set", "unset"}
    # So that their size does not count. A command line has no room for all.
    spared = sorted(unwanted - {folder for path in files for folder in path.parents})[:_MOST_SPARED]
    pathspecs = [f":(exclude,literal){path.relative_to(root).as_posix()}" for path in spared]
    changes = _changes(compare([git.CONTEXT], pathspecs, sorted(drivers)), root)
    kept = [change for change in changes if not {change.old_path, change.path} <= unwanted]
    return kept, [change.path for change in left_out]


def _made_readable(diff: Diff, read: Read) -> Diff:
    """For a file that git only reports as changed, makes a patch of its text or lists it as not shown."""
    changes, not_shown, patches = [], [], TextPatches(read)
    for change in diff.changes:
        patch = change.patch
        if _SUBMODULE in change.kinds:
            not_shown.append((change.path, SUBMODULE))
        elif set(change.kinds) <= {_ABSENT, _FILE}:
            was, now = (
                paths.escaped(path.relative_to(diff.root).as_posix())
                for path in (change.old_path, change.path)
            )
            old = (was, partial(diff.stored, change.old_blob)) if change.kinds[0] == _FILE else None
            new = (now, partial(diff.new_side, change)) if change.is_file else None
            try:
                patch = patches.patch(patch, old, new)
            except Unreadable as error:
                not_shown.append((change.path, f"{NOT_SHOWN} {error.cause}"))
        changes.append(replace(change, patch=patch))
    return replace(diff, changes=changes, not_shown=not_shown)


def _compare(
    root: Path,
    name: str,
    index: Mapping[str, str],
    compared: list[str],
    options: Sequence[str] = (),
    pathspecs: Sequence[str] = (),
    drivers: Sequence[str] = (),
) -> bytes:
    """Stops git at the limit, since a diff can be of any size."""
    arguments = git.plain_drivers("default", *drivers)
    arguments += ["diff", *git.FORMAT, "--raw", "--no-abbrev", "-z", *options, *compared, "--", *pathspecs]
    # Into a file, because git would wait for ever on a second pipe that its warnings had filled.
    with tempfile.TemporaryFile() as errors:
        with git.start(root, arguments, subprocess.DEVNULL, errors.fileno(), index) as running:
            assert running.stdout
            output = running.stdout.read(limits.MAX_PLAIN + 1)
            if len(output) > limits.MAX_PLAIN:
                running.kill()
                raise _too_large(name, f"{limits.MAX_PLAIN / limits.MB:g} MB")
        if running.returncode:
            errors.seek(0)
            raise git.failed("diff", root, errors.read())
    return output


def _too_large(name: str, limit: str) -> UsageError:
    return UsageError(
        f"`{name}` is over the limit of {limit}.",
        "Choose a narrower range, or pass a part of it with --files.",
    )


def _changes(output: bytes, root: Path) -> list[Change]:
    """Pair the raw records, whose names are never quoted, with the patches that follow in the same order."""
    records, _, text = output.partition(b"\0\0")
    sections = re.split(rb"(?m)^(?=diff --git )", text)[1:]
    # A file that became a link has two sections under one heading.
    patches = [b"".join(same) for _, same in groupby(sections, lambda part: part.partition(b"\n")[0])]
    return [
        replace(change, patch=patch) for change, patch in zip(_records(records, root), patches, strict=False)
    ]


def _records(records: bytes, root: Path) -> list[Change]:
    fields = filter(None, records.split(b"\0"))
    changes = []
    for facts in fields:
        old_mode, mode, old_blob, blob, status = facts.decode().lstrip(":").split()
        old = root / os.fsdecode(next(fields))
        new = root / os.fsdecode(next(fields)) if status[0] in "RC" else old
        if status == "U":
            raise UsageError(
                f"{paths.escaped(old.name)} has a merge conflict.", "Resolve it, and `git add` it."
            )
        changes.append(Change(new, old, (old_mode[:3], mode[:3]), old_blob, blob))
    return changes
