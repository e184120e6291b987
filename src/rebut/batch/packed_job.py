"""A job as it travels to a worker: documents and agents' names, but no path, address or permission."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rebut.batch.remote_preview import workers_roster
from rebut.config.roster import Roster
from rebut.core.option import declared
from rebut.core.secrets import Redactor
from rebut.core.validation import parse
from rebut.core.value import Value
from rebut.protocols import protocol_named
from rebut.protocols.options import Reading
from rebut.service.documents import Documents, Read
from rebut.store.documents import Deposit
from rebut.store.runs import Store
from rebut.system.errors import UsageError


class PackedJob(Value):
    protocol: str
    options: dict[str, Any]
    defaults: dict[str, Any] = {}  # those that the submitter's config sets
    sources: tuple[dict[str, Any], ...] = ()  # each refers to a stored document
    skipped: tuple[str, ...] = ()
    files: dict[str, str] = {}  # the protocol's own, such as a panel's project
    trusted: bool = False  # the submitter accepts the agents that those files name
    batch_limit: float | None = None  # the batch's --max-cost

    async def read(self, store: Store, *_: object) -> Documents:
        return tuple(await store.documents.sources(self.sources)), self.skipped

    @contextmanager
    def unpacked(self) -> Iterator[dict[str, Any]]:
        """The job's options, which point into a temporary folder for as long as this lasts."""
        _refuse_unsent(self.protocol, self.options)
        model = protocol_named(self.protocol).Options
        expected = all(name and re.fullmatch(model.sent_names, name) for name in self.files)
        if self.protocol == "chat" or not expected:
            raise UsageError("The job holds something that rebut does not send.", "Run its batch again.")
        # Only the documents' names, as `read` gives their text. A protocol with documents must not search the web.
        options = self.options | {"documents": {source["name"]: b"" for source in self.sources}}
        if not model.sent_names:
            yield options
            return
        with TemporaryDirectory(prefix="rebut-") as folder:
            for name, text in self.files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
            yield options | model.for_received(Path(folder), self.trusted)


async def pack(
    protocol: str,
    given: Mapping[str, Any],
    roster: Roster,
    read: Read,
    *,
    batch_limit: float | None = None,
    deposit: Deposit | None = None,
) -> str:
    """A PackedJob as JSON, without the value of any key. Its documents go into `deposit`. Raises UsageError."""
    options = parse(protocol_named(protocol).Options, given)
    chosen = options.model_dump(mode="json", exclude_unset=True, exclude=_applied_locally(protocol))
    sent = {name: value for name, value in chosen.items() if value is not False}
    _refuse_unsent(protocol, sent)
    config = roster.config
    sources, skipped = await read(options, roster.folder, output_folder(given, roster))
    redact = Redactor((), config.key_variables)
    files, trusted = await options.files_to_send(workers_roster(roster), redact)
    defaults = config.defaults.model_dump(exclude_unset=True, exclude={"output_dir", "interface", "mode"})
    packed = PackedJob(
        protocol=protocol,
        options=redact.json(sent),
        defaults=defaults,
        sources=tuple((deposit or Deposit()).refer(redact.source(source)) for source in sources),
        skipped=skipped,
        files=files,
        trusted=trusted,
        batch_limit=batch_limit,
    )
    if deposit:
        deposit.add_readings(redact)
    return redact(json.dumps(packed.model_dump(), ensure_ascii=False))


def output_folder(options: Mapping[str, Any], roster: Roster) -> Path:
    return roster.folder / roster.config.defaults.output_folder(options.get("output_dir"))


def _applied_locally(protocol: str) -> set[str]:
    options = declared(protocol_named(protocol).Options)
    return {*Reading.model_fields, *(name for name, option in options.items() if option.local)}


def _refuse_unsent(protocol: str, given: Mapping[str, Any]) -> None:
    """Others write to the database, so a worker takes no path or permission from it."""
    options = declared(protocol_named(protocol).Options)
    harmless = {name for name, option in options.items() if not (option.permission or option.is_path)}
    if unsent := sorted(given.keys() - (harmless - _applied_locally(protocol))):
        raise UsageError(
            f"Workers do not take '{unsent[0]}' from a job.",
            "Leave it out, or run this job without a database.",
        )
