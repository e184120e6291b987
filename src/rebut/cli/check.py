"""The `check` command: citations from any tool, against the files that they cite."""

import json as json_text
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

from rebut.cli.flags import ConfigFlags, Given, HiddenConfigFlags, Yes, flags_of
from rebut.cli.inputs import read_documents_flags, read_input, refuse_stdin_twice
from rebut.cli.parser import STDIN, argument, flag
from rebut.cli.reading import ReadingBar, agrees_to_scans
from rebut.core.events import Preview
from rebut.core.printed import one_line
from rebut.core.standing import MEANINGS
from rebut.core.validation import parse
from rebut.corpus.readers.row_keys import named
from rebut.corpus.skipped import as_notice, noteworthy, summed_up
from rebut.reports.preview import describe
from rebut.service.checking import CheckedRow, CheckOptions, Hooks, Result, RowChecker
from rebut.system.errors import UsageError

_USAGE = "Run: rebut check CITATIONS.jsonl --files report.pdf"


def check(
    citations: Annotated[
        str | None,
        argument(
            "CITATIONS",
            "JSONL, one {id, claim, quote or quotes, source?, figures?} a line; - is stdin.",
            file=True,
        ),
    ] = None,
    /,
    *,
    given: Annotated[Given, flags_of(CheckOptions, without=["diff", "staged"])],
    ignore: Annotated[list[str] | None, flag("Keys to leave out.", metavar="KEY", values="+")] = None,
    json: Annotated[bool, flag("Print one JSON result a line, and nothing else.")] = False,
    yes: Yes = False,
    flags: HiddenConfigFlags,
) -> int:
    if citations is None:
        raise UsageError("There is no file of citations ahead of the flags.", _USAGE)
    if not given.keys() & {"files", "context"}:
        raise UsageError("There are no files to check the citations against.", _USAGE)
    if citations == STDIN:
        refuse_stdin_twice("citations", given)
    text = _read(citations)
    options = parse(CheckOptions, read_documents_flags(given))
    checker = _checker(citations, options, yes=yes)
    tally: Counter[str] = Counter()
    rows = []
    for number, row in checker.check_lines(text, ignore or ()):
        if isinstance(row, UsageError):
            tally["not checked"] += 1
            print(f"rebut: line {number}: {one_line(str(row))}", file=sys.stderr)
        else:
            rows.append((number, row))
    if checker.unused:
        print(f"rebut: taken for metadata, and not used: {one_line(named(checker.unused))}", file=sys.stderr)
    if options.auditor and (code := _audit(checker, [row for _, row in rows], options, flags, yes=yes)):
        return code
    for number, row in rows:
        result = row.result
        tally[result["status"]] += 1
        print(json_text.dumps(result) if json else _describe(number, result))
    unread = sum(row.is_unread for _, row in rows)
    if not json:
        print("\n" + ", ".join(f"{count} {status}" for status, count in tally.most_common()))
        if not options.auditor:
            print(
                "Meaning was not read: only quotes and figures were checked. To have it read, add --auditor AGENT."
            )
        elif unread:
            print(f"Meaning was not read in {unread} of {len(rows)}.")
    return 1 if set(tally) != {"verified"} else 3 if options.auditor and unread else 0


def _audit(
    checker: RowChecker, rows: list[CheckedRow], options: CheckOptions, flags: ConfigFlags, *, yes: bool
) -> int:
    """Not 0 if a signal stopped it."""
    from rebut.cli.session import confirm, drive

    service = flags.service()

    async def approve(preview: Preview) -> None:
        if not confirm(preview, yes=yes):
            print(describe(preview), file=sys.stderr)

    async def work() -> int:
        audited = await checker.audit(rows, service.roster, options, approve)
        for notice in audited.notices:
            print(f"rebut: {one_line(notice)}", file=sys.stderr)
        return 0

    return drive(service, work)


def _read(citations: str) -> str:
    name, text = read_input(citations, "citations")
    if not text.strip():
        raise UsageError(f"There are no citations in {name}.", "Give one JSON object a line.")
    return text


def _checker(citations: str, options: CheckOptions, *, yes: bool) -> RowChecker:
    bar = ReadingBar()

    def agrees(cost: str) -> bool:
        bar.close()
        return yes or agrees_to_scans(cost)

    with closing(bar):
        checker = RowChecker(options, Path.cwd(), citations=Path(citations), hooks=Hooks(bar, agrees))
    # There is no report to hold the full list, so a log gets it.
    for line in summed_up(noteworthy(checker.skipped)) if sys.stderr.isatty() else checker.skipped:
        print(f"rebut: {one_line(as_notice(line))}", file=sys.stderr)
    return checker


def _describe(number: int, result: Result) -> str:
    name = f"line {number}" if result["id"] is None else one_line(str(result["id"]), 40)
    source, locator = result["source"], result["locator"] or ""
    place = ", ".join(filter(None, (None if locator.startswith(f"{source}:") else source, locator)))
    verified = result["status"] == "verified"
    label = result["status"]
    if verified and not result["reading"]:
        label = "figures traced" if result["checked"] == "figures" else "quote found"
    standing = MEANINGS.get(result["standing"], "")
    lines = [f"{label:14}  " + "  ".join(filter(None, (name, one_line(place), standing)))]
    lines += [one_line(problem) for problem in result["problems"]]
    lines += [
        one_line(f"{each['figure']} is {each['trace']}{': ' * bool(each['from'])}{each['from']}")
        for each in result["traces"]
        if each["trace"] in ("derived", "assumed")
    ]
    if result["found"] and not verified:
        lines.append(f"The source says: {one_line(result['found'], 600)}")
    return f"\n{'':16}".join(lines)
