"""Forgets runs: their files, their rows, and the documents that no other run uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from rebut.core.record import Run
from rebut.service.run_files import RunFiles
from rebut.store.runs import Store
from rebut.system.errors import UsageError

_AT_ONCE = 100  # each takes an open file for its lock


@dataclass(frozen=True)
class Forgetting:
    """What is about to be removed."""

    store: Store
    runs: list[Run]
    folder: Path  # this project's reports, which may have moved with it
    shared: bool  # others write to the store, so no path is taken from it

    def files(self, runs: Sequence[Run]) -> RunFiles:
        return RunFiles(runs, self.folder, only_there=self.shared)

    async def sequels(self) -> list[str]:
        """The ids of the other runs that build on these or ask about them, and so hold copies of their text."""
        plans = {run.id: run.plan for run in await self.store.history()}
        parents = {run: plan.parent.run if plan.parent else plan.asks_about for run, plan in plans.items()}
        own = {run.id for run in self.runs}
        found = own.copy()
        while more := {child for child, parent in parents.items() if parent in found} - found:
            found |= more
        return sorted(found - own)

    async def carry_out(self) -> None:
        try:
            for start in range(0, len(self.runs), _AT_ONCE):
                some = self.runs[start : start + _AT_ONCE]
                # Files go first: once the run is gone, nothing says where they are.
                await self.store.backend.remove([run.id for run in some], partial(self._remove_files, some))
        finally:
            await self.store.backend.erase()

    def _remove_files(self, runs: Sequence[Run]) -> None:
        self.files(runs).remove()


async def plan_forgetting(
    store: Store, references: Sequence[str], before: str | date | None, folder: Path, *, shared: bool = False
) -> Forgetting:
    if bool(references) == (before is not None):
        raise UsageError(
            "Name the runs to forget, or give a date, but not both.", "List them with: rebut history"
        )
    day = None if before is None else _day(before)
    named = {await store.find(reference, or_elsewhere=False) for reference in references}
    # A damaged run has no date, and goes only if it is named.
    runs = [run for run in await store.history() if run.id in named or (day and "" < run.created < day)]
    if running := [run.id for run in runs if run.status == "running"]:
        raise UsageError(
            f"Run {running[0]} is running, so nothing was forgotten.", "Wait for it to end, or stop it first."
        )
    return Forgetting(store, runs, folder, shared)


def _day(given: str | date) -> str:
    try:
        return date.fromisoformat(str(given)).isoformat()
    except ValueError:
        raise UsageError(
            f"'{given}' is not a date.", "Write it as YEAR-MONTH-DAY, such as 2026-03-31."
        ) from None
