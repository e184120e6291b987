"""What a wide panel adds to the time of its three calls in a row."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ONE_SECOND, Figure, bench


def measure(_: Path | None) -> Iterator[Figure]:
    with bench() as here:
        names = [f"member-{number}" for number in range(8)]
        patterns = dict.fromkeys([*names, "judge"], "oneshot")
        patterns["main"] = f"debate\nagents: [{', '.join(names)}]\nrounds: 2\njudge: judge"
        for name, pattern in patterns.items():
            (folder := here.folder / "agents" / name).mkdir(parents=True)
            (folder / "AGENT.md").write_text(f"---\nname: {name}\npattern: {pattern}\n---\nGive your view.")
        here.configure(agents={"x": {"command": ONE_SECOND}})
        yield here.against_floor(
            "Panel, 8 agents × 2 rounds and a judge", ["panel", "Adopt it?", "--model", "x"], 3, 1.25
        )
