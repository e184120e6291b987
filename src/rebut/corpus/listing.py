"""Lists the files to read before any is read, so that they can be read at once and their number shown."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from rebut.corpus import paths
from rebut.corpus.exclusion import EXCLUDED, Exclusion
from rebut.corpus.folders import Skip, walk
from rebut.corpus.nests import Nest
from rebut.corpus.parsing import Job
from rebut.corpus.paths import Load, escaped
from rebut.corpus.readers import Settings, is_document, limits
from rebut.corpus.secrecy import BY_NAME, SECRET_FOLDERS, secret_by_name
from rebut.corpus.skipped import line_of
from rebut.corpus.style_sheets import load_from, with_style_sheets
from rebut.system.errors import UsageError
from rebut.system.text import Unreadable

# The values of `Source.tier`. A file of the first must be readable.
REQUIRED, BROUGHT, CONTEXT = 0, 1, 2


@dataclass
class Listed:
    nest: Nest
    tier: int
    named: bool = False  # by the user, not found in a folder or a diff


class Listing:
    def __init__(
        self,
        folder: Path,
        output_dir: Path | None,
        exclusion: Exclusion,
        settings: Settings,
        allow_secrets: bool,
    ) -> None:
        self.files: dict[Path | str, Listed] = {}  # by real path, or by name if it is not on disk
        self.exclusion = exclusion
        self.output_dir = (folder / output_dir).resolve() if output_dir else None
        self._real_folder = folder.resolve()
        self.bases: tuple[Path, ...] = (folder.absolute(), self._real_folder)  # names start from these
        self._settings, self._allow_secrets = settings, allow_secrets
        self._unmasked: set[Path] = set()
        self._skips: list[Skip] = []

    @property
    def skips(self) -> list[Skip]:
        """A file can be reached twice, and be skipped one way but read the other."""
        return [skip for skip in self._skips if skip.path not in self.files]

    def settle_secrets(self, required: Sequence[Path], optional: Sequence[Path]) -> None:
        """Before anything is listed, since a folder or a diff may reach a named file first."""
        if self._allow_secrets:
            self._unmasked = {Path(os.path.realpath(path)) for path in (*required, *optional)}
        elif secret := [
            self.name(path)
            for path in required
            if not (path.is_dir() or self._is_excluded(path)) and _secret_file(path)
        ]:
            they_are, them = ("they are", "them") if secret[1:] else ("it is", "it")
            raise UsageError(
                f"Cannot use {', '.join(secret)}: {they_are} likely secret, by name.",
                f"Leave {them} out, or add --allow-secrets to use {them} unmasked.",
            )

    def add_inline(self, name: str, data: bytes) -> None:
        if not self._allow_secrets and (cause := secret_by_name(Path(name))):
            fix = "Leave it out, or add --allow-secrets to use it unmasked."
            raise refusal(name, Unreadable(cause, fix))
        job = partial(_job, name, lambda _: data, self._settings, masks=not self._allow_secrets)
        self.files[name] = Listed(Nest(name, job), REQUIRED)

    def add_path(self, path: Path, *, required: bool) -> None:
        """A file or a folder that the user named."""
        real = Path(os.path.realpath(path))
        if self._is_excluded(path):
            self._skips.append(Skip(path, EXCLUDED, path.is_dir()))
        elif path.is_dir():
            take = partial(self._add_found, tier=BROUGHT if required else CONTEXT)
            self._skips += walk(real, take, self.output_dir, self.exclusion)
        elif not self._allow_secrets and (cause := _secret_file(path)):
            self._skips.append(Skip(path, cause))
        else:
            load: Load = partial(paths.load, path)
            if not path.is_file():
                load = cache(load)  # a pipe gives its bytes once, and OCR needs them again
            job = partial(_job_on_disk, path, load, self._settings, masks=not self._allow_secrets)
            listed = self.files.setdefault(real, Listed(Nest(self.name(path), job), CONTEXT))
            listed.nest.load, listed.named = job, True
            if required:
                listed.tier = REQUIRED

    def add_code(self, path: Path, file_name: str, load: Load, tier: int) -> None:
        """A file of a repository, to be read as it is written. `path` may say which revision it is of."""
        if path not in self.files:
            settings = replace(self._settings, as_code=True)
            job = partial(_job, file_name, load, settings, masks=path not in self._unmasked)
            self.files[path] = Listed(Nest(self.name(path), job), tier)

    def bar_member(self, name: str, own_name: str) -> str | None:
        """Why a file inside an archive or a mail is not to be read."""
        if self.exclusion.matches(own_name) or self.exclusion.matches(name):
            return EXCLUDED
        path = Path(own_name)
        return BY_NAME if SECRET_FOLDERS.intersection(path.parts) else secret_by_name(path)

    def name(self, path: Path) -> str:
        if ".." in path.parts:
            path = Path(os.path.realpath(path))
        for base in self.bases:
            with suppress(ValueError):
                return escaped(path.relative_to(base).as_posix())
        return escaped(path.as_posix())

    def line(self, skip: Skip) -> str:
        return line_of(self.name(skip.path) + "/" * skip.is_folder, skip.cause)

    def _add_found(self, path: Path, tier: int) -> str | None:
        """List a file that the user did not name, or say why not."""
        if path not in self.files:
            if cause := secret_by_name(path):
                return cause
            load = partial(paths.load, path)
            job = partial(_job_on_disk, path, load, self._settings, masks=path not in self._unmasked)
            self.files[path] = Listed(Nest(self.name(path), job), tier)
        return None

    def _is_excluded(self, path: Path) -> bool:
        real = path.parent.resolve() / path.name
        return real != self._real_folder and self.exclusion.covers(real, real.parent, path.is_dir())


def refusal(name: str, error: Unreadable) -> UsageError:
    return UsageError(f"Cannot use {escaped(name)}: it is {error.cause}.", error.fix)


def size_limit(name: str, *, as_code: bool) -> int:
    if is_document(name):
        return limits.MAX_DOCUMENT
    return limits.MAX_CODE if as_code else limits.MAX_PLAIN


def _job(name: str, load: Load, settings: Settings, *, masks: bool) -> Job:
    limit = size_limit(name, as_code=settings.as_code)
    data = load(limit + 1)
    limits.check_size(len(data), limit)
    return Job(name, data, settings, masks)


def _job_on_disk(path: Path, load: Load, settings: Settings, *, masks: bool) -> Job:
    return with_style_sheets(_job(path.name, load, settings, masks=masks), partial(load_from, path.parent))


def _secret_file(path: Path) -> str | None:
    return secret_by_name(path) or secret_by_name(Path(os.path.realpath(path)))
