"""The pre-commit hook. Its arguments are those of `rebut review`."""

import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from rebut.ci.seats import has_reviewer
from rebut.config.load import FOLDER_CONFIG, is_harmless, load_config
from rebut.config.trust import is_trusted
from rebut.core.printed import printable
from rebut.corpus import git
from rebut.system.errors import UsageError, explain


def main(arguments: list[str]) -> int:
    old, new = (os.environ.get(f"PRE_COMMIT_{side}_REF") for side in ("FROM", "TO"))
    if old and new:
        arguments = [*(word for word in arguments if word != "--staged"), "--diff", f"{old}...{new}"]
    given = _flags(arguments)
    if given.config is not None or given.trust_config:
        raise UsageError(
            "The hook takes neither --config nor --trust-config, since a change can edit its arguments.",
            "Read rebut.toml, then run `rebut config --trust-config` once.",
        )
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, FOLDER_CONFIG)
        config.write_bytes(_settings(old or "HEAD"))
        if not has_reviewer(load_config(Path.cwd(), config), Path.cwd(), given.agents):
            print("rebut: Not reviewed, since no agent has a key or is set up. See: rebut doctor")
            return 0
        code = subprocess.call(
            [sys.executable, "-I", "-m", "rebut", "review", "--terminal", f"--config={config}", *arguments]
        )
    if code == 1:
        print("rebut: Not reviewed, since the review failed. That does not hold up your work.")
        return 0
    return code


def _flags(arguments: list[str]) -> Namespace:
    """Those that the hook must know of before the review starts."""
    parser = ArgumentParser("rebut review", add_help=False, allow_abbrev=False)
    parser.add_argument("--agents", nargs="*", action="extend", default=[])
    parser.add_argument("--config")
    parser.add_argument("--trust-config", action="store_true")
    return parser.parse_known_args(arguments)[0]


def _settings(base: str) -> bytes:
    """The folder's config if the user trusts it; else the one from before the change, if that may be used."""
    path = Path.cwd() / FOLDER_CONFIG
    now = path.read_bytes() if path.is_file() else b""
    if is_trusted(path, now):
        return now
    before = git.run(Path.cwd(), "cat-file", "blob", f"{base}:{FOLDER_CONFIG}", check=False).stdout
    used = before if is_trusted(path, before) or is_harmless(before, path) else b""
    if now.split() != used.split():
        print(f"rebut: {FOLDER_CONFIG} is not trusted as it is now, so that version is not used.", flush=True)
    return used


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except UsageError as error:
        print(f"rebut: {printable(explain(error))}", file=sys.stderr)
        sys.exit(error.exit_code)
