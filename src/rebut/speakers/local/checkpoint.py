"""The small files of a safetensors checkpoint, which show whether its weights are worth fetching."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rebut.core.errors import SpeakerError

ARCHITECTURES = ("granite", "llama")
SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json")
TEMPLATE = "chat_template.jinja"  # older checkpoints keep it in tokenizer_config.json


def unconvertible(name: str, reason: str) -> SpeakerError:
    return SpeakerError(
        "rejected",
        f"The model '{name}' cannot be converted: {reason}.",
        "Name a GGUF file or a GGUF repository of it instead.",
    )


def require_architecture(name: str, architecture: object) -> None:
    if architecture not in ARCHITECTURES:
        supported = " and ".join(ARCHITECTURES)
        raise unconvertible(name, f"its architecture is '{architecture}', and only {supported} are supported")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    architecture: str
    config: dict[str, Any]
    rope: dict[str, Any]
    tokenizer: dict[str, Any]
    tokenizer_config: dict[str, Any]
    pre_tokenizer: str
    chat_template: str


def read_checkpoint(name: str, folder: Path) -> Checkpoint:
    """Refuses whatever the converter would get wrong, since a wrong model still loads and talks."""
    try:
        config, tokenizer, tokenizer_config = (json.loads((folder / file).read_bytes()) for file in SETTINGS)
    except (OSError, ValueError) as error:
        raise unconvertible(name, f"its settings in {folder} are unreadable ({error})") from error
    architecture = config.get("model_type")
    require_architecture(name, architecture)
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        raise unconvertible(name, "it uses RoPE scaling")
    if config.get("quantization_config"):
        raise unconvertible(name, "its weights are already quantized")
    pre_tokenizer = _pre_tokenizer(architecture, tokenizer)
    if pre_tokenizer is None:
        raise unconvertible(name, "its tokenizer is not a plain byte-level BPE")
    template = tokenizer_config.get("chat_template")
    if (folder / TEMPLATE).exists():
        template = (folder / TEMPLATE).read_text(encoding="utf-8")
    if not isinstance(template, str):
        raise SpeakerError(
            "rejected", f"The model '{name}' has no chat template.", "Name its instruction-tuned version."
        )
    return Checkpoint(name, architecture, config, rope, tokenizer, tokenizer_config, pre_tokenizer, template)


def _pre_tokenizer(architecture: str, tokenizer: dict[str, Any]) -> str | None:
    """llama.cpp's name for the way that this tokenizer splits words."""
    if tokenizer.get("model", {}).get("type") != "BPE":
        return None
    splitter = tokenizer.get("pre_tokenizer") or {}
    steps = [step.get("type") for step in splitter.get("pretokenizers", [splitter])]
    if steps == ["Digits", "ByteLevel"]:
        return "smollm"
    if steps == ["ByteLevel"]:
        return "refact" if architecture == "granite" else "gpt-2"
    return None
