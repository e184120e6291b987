"""What a stress test adds to the time of its five calls, and how much of each prompt a cache can reuse."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import tests.support
from benchmarks.harness import REBUT, Figure, bench, shared_start
from tests.support.stress import MEMO, SOUND, THESIS


def measure(_: Path | None) -> Iterator[Figure]:
    with bench() as here:
        script, log = here.folder / "script.json", here.folder / "calls.jsonl"
        script.write_text(json.dumps(["x", [{"fill": SOUND}]]))
        agent = [
            sys.executable,
            "-I",
            "-S",
            str(Path(tests.support.__file__).with_name("agent.py")),
            str(script),
            str(log),
        ]
        # The stand-in writes its JSON while the second passes.
        here.configure(agents={"x": {"command": ["sh", "-c", 'sleep 1 & "$@"; wait', "sh", *agent]}})
        arguments = ["stress", THESIS, "--bull", "x", "--bear", "x", "--market", "x", "--files", "memo.txt"]
        (here.folder / "memo.txt").write_text(MEMO)
        yield here.against_floor("Stress test, 5 turns", arguments, 5, 1.2)

        log.unlink()
        filler = "".join(
            f"Depot {number} keeps the usual hours and serves its own district.\n" for number in range(1700)
        )
        (here.folder / "memo.txt").write_text((MEMO + filler)[:100_000])
        here.run([*REBUT, *arguments])
        prompts = [json.loads(line)["prompt"] for line in log.read_text().splitlines()]
        share = min(shared_start(prompts[first], prompts[first + 2]) for first in (0, 1))
        yield Figure("Share of a seat's prompt that its next begins with, 100 KB", share, "%", at_least=90)
