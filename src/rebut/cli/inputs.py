"""What a command is given as a file's name, or on stdin."""

import os
import sys
from pathlib import Path

from rebut.cli.parser import STDIN
from rebut.core.text import read_stream, read_text


def read_input(file: str, what: str) -> tuple[str, str]:
    """Its name, and its text."""
    if file == STDIN:
        return "stdin", read_stream(sys.stdin.buffer, "stdin", what)
    return file, read_text(Path(os.path.expanduser(file)), what)


def piped_document() -> dict[str, bytes]:
    """One byte more than a document may have, so that its reader can refuse it."""
    from rebut.evidence.readers.limits import MAX_PLAIN

    return {"stdin": sys.stdin.buffer.read(MAX_PLAIN + 1)}
