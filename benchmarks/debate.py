"""What rebut adds to the time of its agents, and how much of each prompt a cache can reuse."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ONE_SECOND, REBUT, Figure, bench, shared_start


def measure(_: Path | None) -> Iterator[Figure]:
    with bench() as here:
        keeper = ["sh", "-c", "cat >>prompts.$REBUT_SEAT; printf '\\0' >>prompts.$REBUT_SEAT; echo A point."]
        here.configure(
            agents={**{name: {"command": ONE_SECOND} for name in "wxyz"}, "keeper": {"command": keeper}}
        )
        yield here.against_floor(
            "Ask, 4 agents and a summary", ["ask", "Which queue?", "--agents", *"wxyz"], 2, 1.3
        )
        yield here.against_floor("Debate, 4 turns and a summary", ["w-x", "Adopt the plan?"], 5, 1.12)

        lines = (
            f"Step {number} of the plan moves one more service to the new cluster.\n" for number in range(700)
        )
        (here.folder / "plan.md").write_text("".join(lines)[:40_000])
        cost = here.run([*REBUT, "keeper-keeper", "Adopt the plan?", "--files", "plan.md"])
        shares = [
            shared_start(*(here.folder / f"prompts.{seat}").read_text().split("\0")[:2]) for seat in "ab"
        ]
        yield Figure(
            "Share of a seat's prompt that its next begins with, 40 KB file", min(shares), "%", at_least=95
        )
        yield Figure("Peak memory of that run", cost.megabytes, "MB", at_most=100)
