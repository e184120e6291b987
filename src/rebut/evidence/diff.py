"""Asks git what changed, file by file."""

import os
import re
import subprocess
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rebut.core.errors import UsageError

_REF_FORMS = "Give a branch, a commit or a range, such as main, HEAD~2 or main...HEAD."
# Pinned, so that the user's git config can neither run a program nor change the format.
_CONFIG = ("core.quotePath=false", "core.fsmonitor=false", "diff.autoRefreshIndex=true")
_FORMAT = (
    *("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--find-renames"),
    *("--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"),
)


@dataclass(frozen=True)
class Change:
    path: Path
    old_path: Path  # differs after a rename
    patch: bytes
    is_file: bool  # on the new side: not deleted, a link or a submodule


@dataclass(frozen=True)
class Diff:
    name: str
    root: Path
    commit: str | None  # the new side; None is the working tree
    changes: list[Change]
    untracked: list[Path]

    def committed(self, change: Change, limit: int) -> bytes:
        """The first `limit` bytes of a file in `commit`."""
        command = [
            "git",
            "cat-file",
            "blob",
            f"{self.commit}:{change.path.relative_to(self.root).as_posix()}",
        ]
        with subprocess.Popen(
            command,
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as git:
            assert git.stdout
            return git.stdout.read(limit)


def load_diff(ref: str, folder: Path) -> Diff:
    """An empty `ref` is the uncommitted work. One revision is compared with the working tree."""
    found = _git(folder, "rev-parse", "--show-toplevel", check=False)
    if found.returncode:
        raise UsageError(
            f"--diff needs a git repository, and git found none to use at {folder} ({_complaint(found)}).",
            "Run rebut inside one, or pass a patch with --files.",
        )
    root = Path(os.fsdecode(found.stdout.removesuffix(b"\n"))).resolve()
    old, new = _sides(ref, root)
    output = _git(root, "diff", *_FORMAT, "--raw", "-z", "--patch", old, *([new] if new else []), "--").stdout
    untracked = []
    if new is None:
        options = ("--others", "--exclude-standard", "--directory", "--no-empty-directory", "-z")
        names = _git(root, "ls-files", *options).stdout.split(b"\0")
        untracked = [root / os.fsdecode(name) for name in names if name]
    diff = Diff(f"git diff {ref or 'HEAD'}", root, new, _changes(output, root), untracked)
    if not diff.changes:
        fix = "Name what to compare with, such as --diff main or --diff HEAD~1."
        if untracked:
            fix = f"New files are not in a diff until you `git add` them. {fix}"
        raise UsageError(f"`{diff.name}` shows no changes.", fix)
    return diff


def _sides(ref: str, root: Path) -> tuple[str, str | None]:
    """Object ids only, so that nothing the user typed reaches `git diff`."""
    if not ref:
        head = _git(root, "rev-parse", "--verify", "--quiet", "HEAD", check=False).stdout.decode().strip()
        return head or _empty_tree(root), None
    if ref.startswith("-") or "\0" in ref:
        raise UsageError(f"--diff takes a revision, and {ref!r} is not one.", _REF_FORMS)
    parsed = _git(root, "rev-parse", ref, "--", check=False)
    if parsed.returncode:
        from difflib import get_close_matches

        known = _git(root, "for-each-ref", "--format=%(refname:short)").stdout.decode(errors="replace")
        near = get_close_matches(ref, known.split(), n=1)
        fix = f"Did you mean '{near[0]}'?" if near else _REF_FORMS
        raise UsageError(f"Git knows no revision {ref!r} in {root}.", fix)
    ids = [word for word in parsed.stdout.decode(errors="replace").split() if word != "--"]
    included = [word for word in ids if not word.startswith("^")]
    excluded = [word[1:] for word in ids if word.startswith("^")]
    if included and excluded:  # A..B, A...B from their merge base, or A^!
        return excluded[0], included[0]
    if len(included) != 1:
        raise UsageError(f"{ref!r} gives no two sides with a common history to compare.", _REF_FORMS)
    return (_empty_tree(root), included[0]) if ref.endswith("^!") else (included[0], None)


def _empty_tree(root: Path) -> str:
    return _git(root, "hash-object", "-t", "tree", "--stdin").stdout.decode().strip()


def _changes(output: bytes, root: Path) -> list[Change]:
    """Pair the raw records, whose names are never quoted, with the patches that follow in the same order."""
    records, _, text = output.partition(b"\0\0")
    sections = re.split(rb"(?m)^(?=diff --git )", text)[1:]
    # A file that became a link has two sections under one heading.
    patches = [b"".join(same) for _, same in groupby(sections, lambda part: part.partition(b"\n")[0])]
    fields = iter(records.split(b"\0"))
    changes = []
    for patch in patches:
        _, mode, _, _, status = next(fields).decode().split()
        old = root / os.fsdecode(next(fields))
        new = root / os.fsdecode(next(fields)) if status[0] in "RC" else old
        changes.append(Change(new, old, patch, mode.startswith("100")))
    return changes


def _git(folder: Path, *arguments: str, check: bool = True) -> subprocess.CompletedProcess[bytes]:
    config = [word for setting in _CONFIG for word in ("-c", setting)]
    try:
        done = subprocess.run(
            ["git", *config, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise UsageError(
            f"--diff could not run git: {error.strerror}.", "Install git, or pass a patch with --files."
        ) from error
    if check and done.returncode:
        raise UsageError(f"`git {arguments[0]}` failed in {folder} ({_complaint(done)}).", _REF_FORMS)
    return done


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
