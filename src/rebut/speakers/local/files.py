"""From a hub name to a GGUF file on disk, by the route that fetches least."""

import json
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub.constants import HF_ASSETS_CACHE

from rebut.core.speaker import Download, OnProgress
from rebut.speakers.local import hub
from rebut.speakers.local.checkpoint import SETTINGS, TEMPLATE, read_checkpoint
from rebut.speakers.local.header import context_length


@dataclass(frozen=True)
class HubModel:
    repo: str
    revision: str | None

    def survey(self) -> tuple[int | None, Download | None]:
        """The model's context length if it is known yet, and what must still be downloaded."""
        if ready := self._ready():
            return context_length(ready), None
        if weights := self._cached_weights():
            return read_checkpoint(self.repo, weights[0].parent).config.get("max_position_embeddings"), None
        listing = hub.find(self.repo, self.revision)
        missing = listing.missing()
        return None, Download(listing.repo, sum(missing.values())) if missing else None

    def obtain(self, on_progress: OnProgress) -> Path:
        """The GGUF file, downloaded and converted if need be, by one process at a time."""
        if ready := self._ready():
            return ready
        self._folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._folder / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_progress(f"Waiting for another process that is preparing {self.repo}", 0, 0)
            lock.acquire()
        try:
            return self._ready() or self._make(on_progress)
        finally:
            lock.release()

    @property
    def _folder(self) -> Path:
        return Path(HF_ASSETS_CACHE, "rebut", self.repo.replace("/", "--"), self.revision or "main")

    @property
    def _converted(self) -> Path:
        return self._folder / "model.gguf"

    @property
    def _pointer(self) -> Path:
        """Names the published GGUF file that was chosen, so that later runs need not ask the hub."""
        return self._folder / "published.json"

    def _ready(self) -> Path | None:
        if self._converted.exists():
            return self._converted
        try:
            listing = hub.Listing(**json.loads(self._pointer.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return None if listing.missing() else hub.cached(listing.repo, min(listing.sizes), listing.commit)

    def _cached_weights(self) -> list[Path]:
        """The safetensors files, if some program has already downloaded the whole checkpoint."""
        config = hub.cached(self.repo, "config.json", self.revision)
        if config is None or not all((config.parent / name).exists() for name in SETTINGS):
            return []
        folder = config.parent
        if (folder / "model.safetensors").exists():
            return [folder / "model.safetensors"]
        shards = sorted(folder.glob("model-*-of-*.safetensors"))
        return shards if shards and len(shards) == int(shards[0].stem.rpartition("-")[2]) else []

    def _make(self, on_progress: OnProgress) -> Path:
        from rebut.speakers.local.convert import convert

        weights = self._cached_weights()
        if not weights:
            listing = hub.find(self.repo, self.revision)
            if listing.is_gguf:
                first, *_ = hub.download(listing, sorted(listing.sizes), on_progress)
                self._pointer.write_text(json.dumps(vars(listing)), encoding="utf-8")
                return first
            small = [name for name in listing.sizes if name in (*SETTINGS, TEMPLATE)]
            # Refuse an unconvertible model before fetching gigabytes of it.
            read_checkpoint(self.repo, hub.download(listing, small, on_progress)[0].parent)
            weights = hub.download(listing, [n for n in listing.sizes if n not in small], on_progress)
        convert(read_checkpoint(self.repo, weights[0].parent), weights, self._converted, on_progress)
        return self._converted
