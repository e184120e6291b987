"""Finds out which files of a Hugging Face repository make a model, and downloads them."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub as hf
from huggingface_hub import errors
from huggingface_hub.utils.tqdm import tqdm

from rebut.core.errors import SpeakerError
from rebut.core.speaker import OnProgress
from rebut.speakers.local.checkpoint import SETTINGS, TEMPLATE, require_architecture, unconvertible

_QUANTIZATIONS = ("q4_k_m", "q4_0", "q4_k_s", "q5_k_m", "q6_k", "q8_0")  # best for a CPU first
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_TIMEOUT = 20


@dataclass(frozen=True)
class Listing:
    """The files to fetch from one commit of a repository, with their sizes."""

    repo: str
    commit: str | None
    sizes: dict[str, int]

    @property
    def is_gguf(self) -> bool:
        return all(name.endswith(".gguf") for name in self.sizes)

    def missing(self) -> dict[str, int]:
        return {name: size for name, size in self.sizes.items() if not cached(self.repo, name, self.commit)}


def cached(repo: str, file: str, revision: str | None) -> Path | None:
    found = hf.try_to_load_from_cache(repo, file, revision=revision)
    return Path(found) if isinstance(found, str) else None


def find(repo: str, revision: str | None) -> Listing:
    """The repository's own GGUF, else its publisher's, else its safetensors. Downloads nothing."""
    with _explained(repo):
        info = hf.model_info(repo, revision=revision, timeout=_TIMEOUT)
        sizes = _sizes(repo, info.sha)
    if chosen := choose_gguf(sizes):
        return Listing(repo, info.sha, chosen)
    if published := _published(f"{repo}-GGUF"):
        return published
    if architecture := (info.config or {}).get("model_type"):
        require_architecture(repo, architecture)
    weights = [name for name in sizes if _WEIGHTS.fullmatch(name)]
    if not weights or not all(name in sizes for name in SETTINGS):
        raise unconvertible(repo, f"it lacks safetensors weights or one of {', '.join(SETTINGS)}")
    return Listing(repo, info.sha, {n: sizes[n] for n in (*SETTINGS, TEMPLATE, *weights) if n in sizes})


def choose_gguf(sizes: dict[str, int]) -> dict[str, int]:
    """One quantization with all its shards: a usual one if there is one, or else the smallest."""
    models: dict[str, dict[str, int]] = {}
    for name in sorted(sizes):
        if name.endswith(".gguf") and not re.search("mmproj|imatrix", name, re.IGNORECASE):
            models.setdefault(_SHARD.sub("", name).lower(), {})[name] = sizes[name]

    def rank(model: str) -> tuple[int, int]:
        usual = (n for n, label in enumerate(_QUANTIZATIONS) if model.endswith(f"{label}.gguf"))
        return next(usual, len(_QUANTIZATIONS)), sum(models[model].values())

    return models[min(models, key=rank)] if models else {}


def download(listing: Listing, names: list[str], on_progress: OnProgress) -> list[Path]:
    """Fetch those of `names` that are not cached. Progress counts against the whole listing."""
    label, total = f"Downloading {listing.repo}", sum(listing.sizes.values())
    paths = []
    for name in names:
        path = cached(listing.repo, name, listing.commit)
        if path is None:
            before = total - sum(listing.missing().values())
            bar = _forwarding_bar(on_progress, label, before, total)
            with _explained(listing.repo):
                path = Path(hf.hf_hub_download(listing.repo, name, revision=listing.commit, tqdm_class=bar))
            on_progress(label, before + listing.sizes[name], total)
        paths.append(path)
    return paths


def _forwarding_bar(on_progress: OnProgress, label: str, before: int, total: int) -> type[tqdm]:
    class Bar(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            self.received = options.get("initial", 0)
            super().__init__(*args, **{**options, "file": io.StringIO(), "disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.received += n or 0
            on_progress(label, min(before + int(self.received), total), total)

        # Without these two, a Xet download opens a second bar and counts its bytes twice.
        def update_transfer(self, n: int) -> None: ...

        def set_transfer_postfix_str(self, text: str, refresh: bool = True) -> None: ...

    return Bar


def _sizes(repo: str, commit: str | None) -> dict[str, int]:
    entries = hf.list_repo_tree(repo, revision=commit, recursive=True)
    return {entry.path: entry.size for entry in entries if isinstance(entry, hf.RepoFile)}


def _published(repo: str) -> Listing | None:
    try:
        with _explained(repo):
            info = hf.model_info(repo, timeout=_TIMEOUT)
            chosen = {} if info.gated else choose_gguf(_sizes(repo, info.sha))
    except SpeakerError as error:
        if error.retryable:
            raise
        return None
    return Listing(repo, info.sha, chosen) if chosen else None


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except (OSError, httpx2.HTTPError, errors.HFValidationError) as error:
        # A download that fails on its first request reports a cache miss, caused by the real error.
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else None
        raise _explain(repo, cause or error) from error


def _explain(repo: str, error: BaseException) -> SpeakerError:
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError) or status == 403:
        return SpeakerError(
            "auth",
            f"The Hugging Face hub refused the download of '{repo}' (HTTP {status}).",
            "If the model is gated, accept its terms and set HF_TOKEN. Or name a GGUF file: local:PATH.gguf.",
        )
    if isinstance(error, errors.HFValidationError) or status in (401, 404):
        return SpeakerError(
            "unknown_model",
            f"The Hugging Face hub has no model '{repo}' that you may read.",
            "Check the name, or set HF_TOKEN if it is private.",
        )
    detail = (str(error).strip() or type(error).__name__).splitlines()[0]
    return SpeakerError(
        "unavailable",
        f"Could not download '{repo}' from the Hugging Face hub: {detail}",
        "Check the network, HF_HUB_OFFLINE and free disk space, or name a GGUF file: local:PATH.gguf.",
    )
