"""How often a made-up figure is traced by coincidence: to a quote, and to a whole filing."""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Figure
from rebut.audit.checker import Checker
from rebut.audit.types import Quote
from rebut.core.source import Source
from rebut.corpus.readers import read

TRIALS = 300
HEADING = "(In millions)\n\n| | 2024 | 2023 | 2022 |\n|---|---|---|---|\n"


def _checker(name: str, data: bytes) -> Checker:
    return Checker([Source(id="S1", name=name, sha256="", passages=read(name, data))])


def _sentence(chance: random.Random) -> str:
    old = chance.uniform(200, 700)
    new = old * chance.uniform(1.02, 1.4)
    return (
        f"Revenue rose {100 * (new / old - 1):.1f}% to ${new:.1f} million compared to ${old:.1f} million, "
        f"while operating income was ${new * chance.uniform(0.05, 0.3):.1f} million."
    )


def _rows(chance: random.Random) -> str:
    sizes = {"Revenue": 700, "Gross profit": 300, "Operating income": 150, "Net income": 90}
    rows = (
        [label, *(f"{size * chance.uniform(0.7, 1.3):.1f}" for _ in range(3))]
        for label, size in sizes.items()
    )
    return HEADING + "".join(f"| {' | '.join(row)} |\n" for row in rows)


# Each figure is drawn from the range in which a true one would lie.
FIGURES: dict[str, Callable[[random.Random], str]] = {
    "amount": lambda chance: f"was ${chance.randint(200, 999)} million",
    "rounded amount": lambda chance: f"was ${chance.uniform(0.2, 9):.1f} billion",
    "whole percentage": lambda chance: f"grew {chance.randint(1, 50)}%",
    "percentage to a decimal": lambda chance: f"grew {chance.uniform(1, 50):.1f}%",
}
SUBJECTS = ("Revenue", "Operating cash flow", "Long-term debt", "Interest expense", "Inventory", "Net income")


def measure(data: Path | None) -> Iterator[Figure]:
    """A draw that happens to be true counts as traced, so each rate has a floor above zero."""
    chance = random.Random(1)
    for source, write in (("a sentence", _sentence), ("four rows", _rows)):
        for kind, draw in FIGURES.items():
            checkers = (_checker("a.md", write(chance).encode()) for _ in range(TRIALS))
            cited = (each.check(f"Revenue {draw(chance)}.", [Quote("", "S1", 1)])[0] for each in checkers)
            passed = sum(citation.status == "verified" for citation in cited)
            yield Figure(f"Random {kind} passes, against {source}", 100 * passed / TRIALS, "%", at_most=10)
    filings = sorted((data / "filings").glob("*10k.pdf")) if data else []
    for filing in filings[:3]:
        checker = _checker(filing.name, filing.read_bytes())
        for kind, draw in FIGURES.items():
            verdicts = (f"{chance.choice(SUBJECTS)} {draw(chance)}." for _ in range(TRIALS))
            passed = sum(checker.trace_texts([text])[0].trace != "untraced" for text in verdicts)
            yield Figure(
                f"Random {kind} in a verdict is traced to {filing.name}",
                100 * passed / TRIALS,
                "%",
                at_most=10,
            )
