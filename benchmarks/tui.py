"""How soon the home screen is drawn, and how soon a key is answered while four agents stream."""

import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import REBUT, Bench, Figure, bench
from tests.support.screens import Terminal

_EMPTY = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Models argue")
Empty().run()
"""
# 100 words a second, in paragraphs and lists.
_STREAM = """
import sys, time
sys.stdin.read()
prose = "The plan moves **one service** at a time, so that each step can be undone. " * 3
text = ("## A point\\n\\n" + prose + "\\n\\n" + "- One more risk that nobody has priced yet \\n" * 4 + "\\n") * 40
started = time.monotonic()
for number, word in enumerate(text.split(" ")):
    time.sleep(max(0, started + number / 100 - time.monotonic()))
    print(word, end=" ", flush=True)
"""
_KEYS = "αβγδεζηθικλμνξοπρστυφχψωабвгдежзиклмнопрстуфхцчшщыэюя"  # no reply holds one


def _first_frame(here: Bench, command: Sequence[str]) -> float:
    started = time.perf_counter()
    with Terminal(command, here.folder, here.environment) as terminal:
        terminal.expect("Models argue")
        return time.perf_counter() - started


def _key_delays(terminal: Terminal, keys: str) -> list[float]:
    delays = []
    for key in keys:
        time.sleep(0.17)
        seen, started = len(terminal.output), time.perf_counter()
        terminal.send(key)
        terminal.expect(key, seen)
        delays.append(1000 * (time.perf_counter() - started))
    return sorted(delays)


def measure(_: Path | None) -> Iterator[Figure]:
    with bench() as here:
        here.configure(
            defaults={"ask_agents": list("wxyz")},
            agents={name: {"command": [sys.executable, "-S", "-c", _STREAM]} for name in "wxyz"},
        )
        pairs = [
            (_first_frame(here, [sys.executable, "-c", _EMPTY]), _first_frame(here, REBUT)) for _ in range(7)
        ]
        empty, home = map(statistics.median, zip(*pairs, strict=True))
        detail = f"{home:.2f} s against {empty:.2f} s"
        yield Figure("First frame of the home screen", home / empty, "× empty", at_most=1.5, detail=detail)

        with Terminal(REBUT, here.folder, here.environment) as terminal:
            terminal.expect("none")
            idle = statistics.median(_key_delays(terminal, _KEYS[:10]))
            terminal.send("\x03")  # clears the prompt
            time.sleep(0.5)
            terminal.send("/ask Which queue?\r")
            terminal.expect("priced")
            delays = _key_delays(terminal, _KEYS)
            terminal.process.terminate()
            terminal.wait()
        yield Figure(
            "Key press, 4 agents at 100 tokens a second, 95th percentile",
            delays[int(len(delays) * 0.95)],
            "ms",
            at_most=100,
            detail=f"median {statistics.median(delays):.0f}, worst {delays[-1]:.0f}, at rest {idle:.0f}",
        )
