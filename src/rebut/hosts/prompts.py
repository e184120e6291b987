"""The prompt files. Each carries a digest of itself, by which a later run sees that it was edited."""

import hashlib
import re
from importlib.resources import files
from pathlib import Path

import tomlkit
import yaml

from rebut.hosts.changes import Change, current_text

_STAMP = "# Written by `rebut init --host`, which leaves this file alone once you edit it. "
_STAMP_LINE = re.compile(rf"^{re.escape(_STAMP)}(\w+)\n", re.MULTILINE)
_FENCE = "---\n"


def prompt(name: str, request: str = "") -> tuple[str, str]:
    """A template's description, which is its first paragraph, and its instructions."""
    description, _, body = _template(name).partition("\n\n")
    return " ".join(description.split()), body.format(
        procedure=_template("procedure").strip(), request=request
    )


def markdown(fields: dict[str, object], body: str) -> str:
    return f"{_FENCE}{yaml.safe_dump(fields, sort_keys=False, width=10_000)}{_FENCE}\n{body}"


def toml(fields: dict[str, str], key: str, body: str) -> str:
    return tomlkit.dumps({**fields, key: tomlkit.string(body, multiline=True)})


def place(path: Path, purpose: str, text: str) -> Change:
    at = len(_FENCE) if text.startswith(_FENCE) else 0
    stamped = f"{text[:at]}{_STAMP}{_digest(text)}\n{text[at:]}"
    before = current_text(path)
    if before is None:
        return Change(path, purpose, before, stamped)
    found = before.replace("\r\n", "\n")  # git may have changed the line ends
    stamp = _STAMP_LINE.search(found)
    if stamp and stamp[1] == _digest(found.replace(stamp[0], "", 1)):
        return Change(path, purpose, before, before if found == stamped else stamped)
    return Change(path, purpose, before, before, "It is yours, or you edited it. Remove it to get rebut's.")


def _template(name: str) -> str:
    return (files("rebut.hosts") / "templates" / f"{name}.md").read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]
