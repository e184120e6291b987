"""Command lines, as Windows needs them."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from rebut.system.programs import on_path

# The last line of a launcher that npm writes: node if the target needs it, and the target beside the launcher.
_NPM_LAUNCH = re.compile(r'(?:^|("%_prog%") +)"%dp0%\\([^"%]+)" +%\*\s*\Z', re.MULTILINE)


def past_npm_launcher(arguments: Sequence[str]) -> Sequence[str]:
    """A launcher such as codex.cmd runs in cmd.exe, which takes 8,191 characters and reads `&` and `%` as syntax."""
    launcher = Path(arguments[0])
    if launcher.suffix.lower() != ".cmd":
        return arguments
    script = launcher.read_text(encoding="utf-8", errors="replace")
    if not (launch := _NPM_LAUNCH.search(script)):
        return arguments
    target = str(launcher.parent.joinpath(*launch[2].split("\\")))
    if not launch[1]:
        return [target, *arguments[1:]]
    node = shutil.which(str(launcher.with_name("node.exe"))) or on_path("node")
    return [node, target, *arguments[1:]] if node and '"_prog=node"' in script else arguments
