"""Where reports go. One run never overwrites another's."""

import os
import time
import unicodedata
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from rebut.core.record import Record, Run
from rebut.protocols.verdicts import presentation_of
from rebut.system.errors import UsageError
from rebut.system.files import make_output_folder, replace_file

_SLUG_BYTES = 80
_CLAIM_SECONDS = 2


def check_writable(folder: Path) -> None:
    if "\0" in str(folder):
        raise UsageError("The folder for reports has a NUL in its name.", "Choose another with --output-dir.")
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()):
        raise UsageError(
            f"Reports cannot be written to {folder}: {nearest} is not a writable folder.",
            "Choose another with --output-dir.",
        )


def slug(subject: str) -> str:
    """Letters and digits of any script, with their marks."""
    text = unicodedata.normalize("NFKC", subject[:400]).lower()
    words = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in text).split()
    return "-".join(words).encode()[:_SLUG_BYTES].decode(errors="ignore").strip("-") or "run"


def write_reports(record: Record) -> tuple[str, ...]:
    from rebut.reports.markdown import render_markdown

    run, report = record.run, render_markdown(record).encode()
    make_output_folder(Path(run.plan.output_dir))
    path = Path(run.reports[0]) if run.reports and _is_own(Path(run.reports[0]), run) else _claim(run)
    try:
        replace_file(path, report)
    except OSError:
        if path.exists() and path.stat().st_size <= len(run.id):  # only the reserving id
            path.unlink()
        raise
    if not presentation_of(run.plan.protocol).saves_html:
        return (str(path),)
    from rebut.reports.html import render_html

    page = path.with_suffix(".html")
    replace_file(page, render_html(record).encode())
    return (str(path), str(page))


def _is_own(path: Path, run: Run) -> bool:
    return path.is_file() and run.id.encode() in path.read_bytes()


def reports_of(run: Run, folder: Path, *, only_there: bool) -> list[Path]:
    """The run's reports, where it wrote them or in `folder`, even those that a killed run never noted."""
    folders = [folder.absolute(), *([] if only_there else [Path(run.plan.output_dir)])]
    named = [] if only_there else [Path(path) for path in run.reports]
    with suppress(ValueError):  # a damaged run has no date
        named += [each / Path(name).name for each in folders for name in _names(run)]
    paths = dict.fromkeys(path.with_suffix(suffix) for path in named for suffix in (".md", ".html"))
    return [path for path in paths if _is_own(path, run)]


def _names(run: Run) -> tuple[str, str]:
    """Its report's name, and the one for when another run has that."""
    stem = f"{datetime.fromisoformat(run.created):%Y-%m-%dT%H-%M-%SZ}-{slug(run.plan.title)}"
    return f"{stem}.{run.plan.protocol}.md", f"{stem}-{run.id}.{run.plan.protocol}.md"


def _claim(run: Run) -> Path:
    path, other = (Path(run.plan.output_dir, name) for name in _names(run))
    page = path.with_suffix(".html")
    if not os.path.lexists(page) or _is_own(page, run):
        with suppress(FileExistsError), path.open("xb", buffering=0) as claim:
            with suppress(OSError):  # writing the report will raise the same error
                claim.write(run.id.encode())  # so that a resume recognises the reserved file
            return path
    # Another process with this run may have the name, and be about to say so. Or the run was stopped with it.
    deadline = time.monotonic() + _CLAIM_SECONDS
    while path.is_file() and not path.stat().st_size and time.monotonic() < deadline:
        time.sleep(0.01)
    return path if _is_own(path, run) else other
