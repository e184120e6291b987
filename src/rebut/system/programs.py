"""Finds an installed program."""

import os
import shutil
import sys
from pathlib import Path


def on_path(name: str) -> str | None:
    """Its absolute path. Windows would first look in the current folder, which may be a stranger's project."""
    endings = [""]
    if sys.platform == "win32":
        runnable = [ending for ending in os.environ.get("PATHEXT", ".EXE").upper().split(";") if ending]
        endings = endings if name.upper().endswith(tuple(runnable)) else runnable
    folders = filter(None, os.get_exec_path())
    paths = (str(Path(folder, name + ending).absolute()) for folder in folders for ending in endings)
    return next(filter(shutil.which, paths), None)
