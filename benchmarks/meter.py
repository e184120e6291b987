"""Runs a command, and writes its seconds and peak memory to a file: meter.py FILE COMMAND…

A child's peak starts at its parent's size, so the parent must be this small process and not the benchmark.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - started
with open(sys.argv[1], "w") as reading:  # noqa: PTH123
    print(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), file=reading)
sys.exit(os.waitstatus_to_exitcode(status))
