"""The calling program's side of a run: its config, its speakers, its consent and its listener."""

import logging
import os
from collections.abc import Mapping
from inspect import iscoroutinefunction
from pathlib import Path
from types import UnionType
from typing import Any

from rebut.config.load import load_config
from rebut.config.schema import Config
from rebut.core.events import Event, Preview
from rebut.library.keywords import Session
from rebut.reports.preview import refuse_large_bill
from rebut.service import Service
from rebut.service.documents import Onlooker
from rebut.system.errors import UsageError, suggest

LOG = logging.getLogger("rebut")
_OWN = ("on_event", "speakers", "config", "trust_config", "yes")


class Caller:
    """Takes its own keywords from a call's. The rest are `options`, for the protocol."""

    def __init__(self, given: Session, **arguments: object) -> None:
        self.yes, self.trusts = bool(given.get("yes")), bool(given.get("trust_config"))
        self.options: dict[str, Any] = {
            name: _with_paths_as_text(value)
            for name, value in {**given, **arguments}.items()
            if name not in _OWN and value is not None
        }
        self._config, self._speakers = given.get("config"), given.get("speakers") or {}
        self._on_event = on_event = given.get("on_event")
        require("config", self._config or "", str | os.PathLike, "a path")
        require("speakers", self._speakers, Mapping, "a dict of names and async functions")
        if on_event is not None and (
            not callable(on_event) or any(map(iscoroutinefunction, (on_event, type(on_event).__call__)))
        ):
            raise UsageError(
                "'on_event' must be a plain function.", "For async work, put its events on a queue."
            )

    def service(self, *, configured: bool = True) -> Service:
        named = Path(self._config) if self._config else None
        config = load_config(Path.cwd(), named, trust=self.trusts) if configured else Config()
        return Service(config, Path.cwd(), self._speakers, onlooker=Onlooker(yes=self.yes))

    async def approve(self, preview: Preview) -> None:
        if not self.yes:
            refuse_large_bill(preview, "Pass yes=True to accept that, or set max_cost.")

    def hear(self, event: Event) -> None:
        # A fault in the caller's display must not cost a reply that is being paid for.
        try:
            if self._on_event:
                self._on_event(event)
        except Exception:
            LOG.exception("on_event raised on a %s event", event.type)


def require(name: str, value: object, kind: type | UnionType, wanted: str) -> None:
    if not isinstance(value, kind):
        raise UsageError(f"'{name}' cannot be {value!r:.60}.", f"Give {wanted}.")


def refuse_others(function: str, given: Mapping[str, object], known: frozenset[str]) -> None:
    if unknown := given.keys() - known:
        raise UsageError(f"{function}() has no option '{min(unknown)}'.", suggest(min(unknown), known))


def _with_paths_as_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_with_paths_as_text(part) for part in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value
