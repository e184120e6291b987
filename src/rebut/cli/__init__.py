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
        sys.stdout.flush()
    except KeyboardInterrupt:
        code = 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        code = 130
    gc.freeze()  # spares a last full collection on the way out
    sys.exit(code)
