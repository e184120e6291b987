"""The command line."""

import gc
import io
import os
import sys

from rebut import __version__


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(__version__)
        return
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Start-up makes many long-lived objects and no garbage, so frequent collection only costs time.
    gc.set_threshold(100_000)
    try:
        from rebut.cli.app import dispatch

        code = dispatch(arguments)
    except (KeyboardInterrupt, BrokenPipeError):
        code = 130
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # a closed pipe or terminal, of which Python would complain again at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            code = code or 130
    gc.freeze()  # spares a last full collection on the way out
    sys.exit(code)
