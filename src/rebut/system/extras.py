"""The optional parts of an install, and the command that adds one to this install."""

import json
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

Extra = Literal["local", "ocr", "search", "cluster"]
_MODULES: dict[Extra, tuple[str, ...]] = {
    "local": ("xllamacpp", "gguf", "huggingface_hub", "numpy"),
    "ocr": ("rapidocr", "onnxruntime"),
    "search": ("ddgs",),
    "cluster": ("dbos", "psycopg", "sqlalchemy"),
}
_COMMAND = " Install it with: "


def missing_extra(extra: Extra, needed_by: str, otherwise: str = "") -> str | None:
    """What to tell the user, if `extra` is not installed. It ends with the command, so that it can be copied."""
    if _installed(extra):
        return None
    # pipx and uv remember only the last request, so the command repeats the extras that are here.
    command = _install_command([each for each in _MODULES if each == extra or _installed(each)])
    line = subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)
    return f"{needed_by} needs the '{extra}' extra{otherwise and ', or '}{otherwise}.{_COMMAND}{line}"


def without_command(message: str) -> str:
    """For a report, which people forward: the command holds paths of this machine."""
    return message.partition(_COMMAND)[0]


def _installed(extra: Extra) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def _install_command(extras: list[Extra]) -> list[str]:
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = ["pipx", "install", "--force"]
    elif Path(sys.prefix, "uv-receipt.toml").exists():
        installer = ["uv", "tool", "install"]
    elif not find_spec("pip") and _recorded("INSTALLER").strip() == "uv":
        installer = ["uv", "pip", "install", "--python", sys.executable]
    else:
        installer = [sys.executable, "-m", "pip", "install"]
    origin = json.loads(_recorded("direct_url.json") or "{}")
    return [*installer, *_requirement(origin, f"[{','.join(extras)}]")]


def _requirement(origin: dict[str, Any], extras: str) -> list[str]:
    """Where rebut was installed from. Never its bare name, which on a package index could be anyone's package."""
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    url = origin.get("url", "")
    if repository := origin.get("vcs_info"):
        revision = repository.get("requested_revision", "")
        url = url.replace("file:///", "file://localhost/")  # the pip of Python 3.11 and 3.12 wants a host
        return [f"rebut{extras} @ {repository['vcs']}+{url}{revision and '@'}{revision}"]
    if url and not url.startswith("file:"):
        return [f"rebut{extras} @ {url}"]
    path = url2pathname(urlsplit(url).path)
    if not (path and Path(path).exists()):
        return [f"PATH/TO/rebut{extras}"]
    return [*(["--editable"] if origin.get("dir_info", {}).get("editable") else []), path + extras]


def _recorded(name: str) -> str:
    """A file that the installer left beside the package."""
    from importlib import metadata

    try:
        return metadata.distribution("rebut").read_text(name) or ""
    except metadata.PackageNotFoundError:
        return ""
