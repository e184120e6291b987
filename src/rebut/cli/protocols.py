"""The command of any protocol in the registry."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from rebut.cli.flags import Given, RunFlags, flags_of, subject_argument
from rebut.cli.inputs import read_options
from rebut.cli.parser import flag
from rebut.cli.session import launch
from rebut.protocols import REGISTRY, protocol_named


def command_for(protocol: str) -> Callable[..., int]:
    model = protocol_named(protocol).Options
    taken = flags_of(model)
    if formats := REGISTRY[protocol].formats:
        taken.annotations["format"] = Annotated[
            str, flag("Print only this document.", choices=("md", *formats))
        ]

    def command(
        argument: Annotated[str | None, subject_argument(protocol)] = None,
        /,
        *,
        given: Annotated[Given, taken],
        flags: RunFlags,
    ) -> int:
        format = given.pop("format", None)
        options, service = read_options(model, argument, given), flags.service()
        return launch(service, partial(service.prepare, protocol, options), flags, format)

    return command
