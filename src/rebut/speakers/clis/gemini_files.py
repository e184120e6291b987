"""What gemini keeps in files: its settings, and the log that alone says why a reply ended."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from rebut.speakers.clis.events import Event, read_object
from rebut.system import jsonc

_FINISH = re.compile(r'"finish_reasons":\s*\[([^\]]*)\]')
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}


def read_settings(path: Path) -> Event:
    """Raises if the file is broken, or a key in the shell would take the place of the login that it names."""
    with suppress(OSError):
        return {**jsonc.loads(path.read_text(encoding="utf-8-sig", errors="replace").strip() or "{}")}
    return {}


def log_settings(log: Path) -> Event:
    """Send its telemetry to a file, unless the user or an administrator has a use for it."""
    folder = _SYSTEM.get(sys.platform, "/etc/gemini-cli")
    enforced = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or Path(folder, "settings.json"))
    defaults = os.environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or enforced.with_name("system-defaults.json")
    in_files = any("telemetry" in read_object(Path(path)) for path in (enforced, defaults))
    if in_files or any(name.startswith("GEMINI_TELEMETRY_") for name in os.environ):
        return {}
    return {"telemetry": {"enabled": True, "target": "local", "outfile": str(log), "logPrompts": False}}


def finish_reasons(log: Path) -> list[str]:
    """Those of the model's last answer, such as "stop" or "length"."""
    with suppress(OSError, IndexError):
        return re.findall(r"\w+", _FINISH.findall(log.read_text(encoding="utf-8", errors="replace"))[-1])
    return []
