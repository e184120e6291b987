"""Turns a safetensors checkpoint into a GGUF file, a slice at a time and without torch."""

import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from rebut.core.errors import SpeakerError
from rebut.core.speaker import OnProgress
from rebut.speakers.local.checkpoint import Checkpoint, unconvertible

_Type = gguf.GGMLQuantizationType
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_FOUR_BITS_FROM = 1_000_000_000  # parameters; a smaller model loses too much at four bits
_BLOCK = 32  # values in one quantized block
_SLICE_ROWS = 1024


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(_STORED_AS[self.dtype]).itemsize

    def read(self) -> NDArray[Any]:
        values = np.fromfile(self.file, _STORED_AS[self.dtype], math.prod(self.shape), offset=self.offset)
        return values.reshape(self.shape)


def convert(checkpoint: Checkpoint, weights: list[Path], target: Path, on_progress: OnProgress) -> None:
    """Write `target` whole or not at all. The caller keeps other writers away from it."""
    partial = target.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, checkpoint.architecture)
    try:
        _write(writer, checkpoint, [tensor for file in weights for tensor in _tensors(file)], on_progress)
        writer.close()
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    except (KeyError, TypeError, ValueError) as error:
        raise unconvertible(checkpoint.name, f"its files are damaged or unusual ({error!r})") from error
    finally:
        writer.close()
        partial.unlink(missing_ok=True)


def _write(
    writer: gguf.GGUFWriter, checkpoint: Checkpoint, tensors: list[_Tensor], on_progress: OnProgress
) -> None:
    config = checkpoint.config
    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads") or heads
    large = sum(math.prod(tensor.shape) for tensor in tensors) >= _FOUR_BITS_FROM
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0 if large else gguf.LlamaFileType.MOSTLY_Q8_0)
    _describe_model(writer, checkpoint, heads, kv_heads)
    _describe_tokenizer(writer, checkpoint)

    names = gguf.get_tensor_name_map(
        gguf.MODEL_ARCH[checkpoint.architecture.upper()], config["num_hidden_layers"]
    )
    planned = []
    for tensor in tensors:
        tied_copy = tensor.name == "lm_head.weight" and config.get("tie_word_embeddings")
        if tied_copy or tensor.name.endswith(".inv_freq"):
            continue
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise unconvertible(checkpoint.name, f"it has an unknown tensor, {tensor.name}")
        kind = _precision(name, tensor.shape, large)
        block_values, block_bytes = gguf.GGML_QUANT_SIZES[kind]
        size = math.prod(tensor.shape) // block_values * block_bytes
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
        planned.append((tensor, kind))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    done, total = 0, sum(tensor.size for tensor, _ in planned)
    for tensor, kind in planned:
        values = tensor.read()
        if ".q_proj." in tensor.name or ".k_proj." in tensor.name:
            values = _interleave(values, heads if ".q_proj." in tensor.name else kv_heads)
        slices = (values[row : row + _SLICE_ROWS] for row in range(0, len(values), _SLICE_ROWS))
        writer.write_tensor_data(np.concatenate([gguf.quantize(_floats(part), kind) for part in slices]))
        done += tensor.size
        on_progress(f"Converting {checkpoint.name}", done, total)


def _tensors(file: Path) -> Iterator[_Tensor]:
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if length > file.stat().st_size:
            raise SpeakerError("rejected", f"{file} is not a safetensors file.", "Delete it, and run again.")
        header = json.loads(stream.read(length))
    for name, entry in header.items():
        if name != "__metadata__":
            yield _Tensor(
                name, file, 8 + length + entry["data_offsets"][0], entry["dtype"], tuple(entry["shape"])
            )


def _precision(name: str, shape: tuple[int, ...], large: bool) -> gguf.GGMLQuantizationType:
    if len(shape) == 1:
        return _Type.F32
    if shape[-1] % _BLOCK:
        return _Type.F16
    return _Type.Q4_0 if large and name.startswith("blk.") else _Type.Q8_0


def _floats(values: NDArray[Any]) -> NDArray[np.float32]:
    if values.dtype == np.uint16:  # a bfloat16 is the upper half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)


def _interleave(values: NDArray[Any], heads: int) -> NDArray[Any]:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    return values.reshape(heads, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)


def _describe_model(writer: gguf.GGUFWriter, checkpoint: Checkpoint, heads: int, kv_heads: int) -> None:
    config = checkpoint.config
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_name(checkpoint.name)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(checkpoint.rope.get("rope_theta") or config.get("rope_theta", 10_000))
    if checkpoint.architecture == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Checkpoint) -> None:
    tokenizer, config = checkpoint.tokenizer, checkpoint.config
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    entries = [(number, text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()]
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        entries.append((added["id"], added["content"], kind))
    for number, text, kind in entries:
        if number < len(tokens):
            tokens[number], kinds[number] = text, kind
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(checkpoint.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    ends = config["eos_token_id"]
    writer.add_eos_token_id(ends[-1] if isinstance(ends, list) else ends)
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_add_bos_token(bool(checkpoint.tokenizer_config.get("add_bos_token")))
    writer.add_chat_template(checkpoint.chat_template)
