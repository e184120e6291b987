"""What a command is given as words, as a file's name, or on stdin."""

import os
import re
import sys
from pathlib import Path

from rebut.cli.flags import Given
from rebut.cli.parser import STDIN
from rebut.core.option import declared
from rebut.core.printed import one_line
from rebut.protocols.options import Shared
from rebut.system.errors import UsageError
from rebut.system.text import read_stream, read_text

PIPED = "stdin"


def read_input(file: str, what: str) -> tuple[str, str]:
    """Its name, and its text. A pipe such as `<(…)` has a new path each time, so it is named as stdin is."""
    if file == STDIN:
        return PIPED, read_stream(sys.stdin.buffer, PIPED, what)
    path = Path(os.path.expanduser(file))
    text = read_text(path, what)
    is_kept = path.is_file() and path.stat().st_nlink  # a shell deletes the file of a here-document
    return file if is_kept else PIPED, text


def text_or_stdin(text: str, what: str, given: Given) -> str:
    if text != STDIN:
        return text
    refuse_stdin_twice(what, given)
    return read_stream(sys.stdin.buffer, PIPED, what)


def names_stdin(given: Given) -> bool:
    return STDIN in (*given.get("files", ()), *given.get("context", ()))


def refuse_stdin_twice(what: str, given: Given) -> None:
    if names_stdin(given):
        raise UsageError(f"Stdin cannot be both the {what} and a file.", "Give only one of them as -.")


def read_options(
    model: type[Shared], argument: str | None, given: Given, *, needs_subject: bool = True
) -> Given:
    """The options for the service, from the subject argument, the flags and stdin."""
    if argument is not None and "subject" in given:
        raise UsageError("The subject is given twice.", "Give it as an argument or with -s.")
    subject = given.get("subject", argument)
    if subject is None:
        subject = recover_subject(model, given)
    if subject is not None:
        given = given | {"subject": text_or_stdin(subject, "subject", given)}
    elif needs_subject and model.model_fields["subject"].is_required():
        raise UsageError(
            "There is no subject.", 'Give it in quotes, ahead of the flags: "Should we adopt this plan?"'
        )
    return read_documents_flags(given)


def read_documents_flags(given: Given) -> Given:
    """With one REF for --diff, and stdin's content in place of the path `-`."""
    options = dict(given)
    if "diff" in given:
        if len(given["diff"]) > 1:
            raise UsageError("--diff takes one REF.", "For two, write a range such as main..topic")
        options["diff"] = "".join(given["diff"])
    if names_stdin(given):
        from rebut.corpus.readers.limits import MAX_PLAIN

        # One byte more than a document may have, so that its reader can refuse it.
        options["documents"] = {PIPED: sys.stdin.buffer.read(MAX_PLAIN + 1)}
        for name in ("files", "context"):
            options[name] = [path for path in given.get(name, ()) if path != STDIN]
    return options


def recover_subject(model: type[Shared], given: Given, called: str = "the subject") -> str | None:
    """A flag that takes several values swallows a subject that follows it. Take it back."""
    for name, values in given.items():
        option = declared(model)[name]
        spare = values if option.bare else values[1:] if option.many and not option.repeated else []
        if spare and _reads_as_subject(spare[-1]):
            print(f"Note: '{one_line(spare[-1], 60)}' is taken as {called}.", file=sys.stderr)
            return str(values.pop())
    return None


def _reads_as_subject(word: str) -> bool:
    """Prose, as opposed to a path, a ref or an agent's name."""
    prose = " " in word or not word.isascii() or word.endswith("?")
    return prose and not os.path.lexists(word) and not re.search(r"\.\w{1,5}$", word)
