"""The files in which rebut itself has put the text of some runs. No file that the user named is among them."""

import csv
import io
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from rebut.core.record import Run
from rebut.reports.files import reports_of
from rebut.system.errors import RebutError
from rebut.system.files import replace_file

# How a batch's results begin, even once a spreadsheet has saved them. The group is the delimiter.
_HEADER = re.compile(r'\ufeff?"?id"?([,;\t])"?protocol"?\1"?status"?\1"?run\b')
_RUN_COLUMN = 3


class RunFiles:
    def __init__(self, runs: Sequence[Run], folder: Path, *, only_there: bool) -> None:
        """They are looked for in `folder`, and unless `only_there`, in each run's own folder for reports."""
        self._ids = {run.id for run in runs}
        own = () if only_there else (Path(run.plan.output_dir) for run in runs if run.plan.output_dir)
        folders = dict.fromkeys([folder.absolute(), *own])
        self.reports = [path for run in runs for path in reports_of(run, folder, only_there=only_there)]
        self.workspaces = [
            path
            for each in folders
            for path in sorted(each.glob("workspaces/*"))
            if path.name.removesuffix(".memory.json") in self._ids
        ]
        # Of batches. They keep the rows of other runs.
        self.results = [
            path
            for each in folders
            for path in sorted(each.glob(f"*-{'[0-9a-f]' * 6}.results.csv"))
            if path.is_file() and self._other_rows(path) is not None
        ]

    def remove(self) -> None:
        for path in (*self.reports, *self.workspaces):
            _change(path, _delete)
        for path in self.results:
            _change(path, self._drop_rows)

    def _drop_rows(self, table: Path) -> None:
        if kept := self._other_rows(table):
            replace_file(table, kept)

    def _other_rows(self, table: Path) -> bytes | None:
        """The table without these runs, and otherwise byte for byte. None if it holds none of them."""
        text = table.read_bytes().decode(errors="surrogateescape")
        if not ((header := _HEADER.match(text)) and any(run in text for run in self._ids)):
            return None
        try:
            kept = "".join(written for run, written in _rows(text, header[1]) if run not in self._ids)
        except csv.Error as error:
            raise RebutError(f"Cannot read the results in {table}: {error}.", "Mend or delete it.") from error
        return None if kept == text else kept.encode(errors="surrogateescape")


def _rows(text: str, delimiter: str) -> Iterator[tuple[str, str]]:
    """Each row's run, and the row as it is written."""
    lines, start = io.StringIO(text, newline="").readlines(), 0
    reader = csv.reader(lines, delimiter=delimiter)
    for cells in reader:
        yield cells[_RUN_COLUMN] if len(cells) > _RUN_COLUMN else "", "".join(lines[start : reader.line_num])
        start = reader.line_num


def _delete(path: Path) -> None:
    """A link goes, and never what it points to."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _change(path: Path, change: Callable[[Path], None]) -> None:
    try:
        change(path)
    except OSError as error:
        raise RebutError(
            f"Cannot remove a run's text from {path}: {error.strerror}. The run is still stored.",
            "Delete it yourself, or allow it, and try again.",
        ) from error
