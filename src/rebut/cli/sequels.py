"""The commands that build on a finished run: `continue` and `recheck`."""

from functools import partial
from typing import Annotated

from rebut.cli import session
from rebut.cli.flags import Given, RunFlags, flags_of
from rebut.cli.inputs import read_documents_flags, recover_subject, text_or_stdin
from rebut.cli.parser import argument
from rebut.cli.runs import Reference
from rebut.core.option import declared
from rebut.protocols.sequels import Continuing, Rechecking


def continue_run(
    run: Reference,
    text: Annotated[
        str | None, argument("[TEXT]", f"{declared(Continuing)['text'].help} (- is stdin).")
    ] = None,
    /,
    *,
    given: Annotated[Given, flags_of(Continuing, without=["text"])],
    flags: RunFlags,
) -> int:
    if text is None:
        text = recover_subject(Continuing, given, "your steer")
    return _follow("continue", run, given | {"text": text and text_or_stdin(text, "steer", given)}, flags)


def recheck(run: Reference, /, *, given: Annotated[Given, flags_of(Rechecking)], flags: RunFlags) -> int:
    return _follow("recheck", run, given, flags)


def _follow(name: str, run: str, given: Given, flags: RunFlags) -> int:
    service = flags.service()
    return session.launch(service, partial(service.follow, name, run, read_documents_flags(given)), flags)
