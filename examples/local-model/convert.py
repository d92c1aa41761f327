"""Converts SmolLM2's safetensors to a Q8_0 GGUF file.

llama.cpp's own converter needs torch, which is a large install for one small model.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from gguf import (
    MODEL_ARCH,
    GGMLQuantizationType,
    GGUFWriter,
    LlamaFileType,
    SpecialVocab,
    TensorNameMap,
    TokenType,
    quants,
)
from gguf.constants import GGML_QUANT_VERSION
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

# GGUF's keys for a Llama, and what config.json calls them.
COUNTS = {
    "llama.attention.head_count": "num_attention_heads",
    "llama.attention.head_count_kv": "num_key_value_heads",
    "llama.block_count": "num_hidden_layers",
    "llama.context_length": "max_position_embeddings",
    "llama.embedding_length": "hidden_size",
    "llama.feed_forward_length": "intermediate_size",
}
REALS = {
    "llama.attention.layer_norm_rms_epsilon": "rms_norm_eps",
    "llama.rope.freq_base": "rope_theta",
}
ROTATED = ("attn_q.weight", "attn_k.weight")


def convert(source: Path, target: Path) -> None:
    """`source` is a folder with config.json, tokenizer.json and model.safetensors."""
    config = _json(source / "config.json")
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer = GGUFWriter(target, arch="llama")
    for key, field in COUNTS.items():
        writer.add_uint32(key, config[field])
    for key, field in REALS.items():
        writer.add_float32(key, config[field])
    writer.add_uint32("llama.rope.dimension_count", head_size)
    writer.add_quantization_version(GGML_QUANT_VERSION)
    writer.add_file_type(LlamaFileType.MOSTLY_Q8_0)
    _add_tokenizer(writer, source)

    names = TensorNameMap(MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {
        names[name.removesuffix(".weight")] + ".weight": tensor
        for name, tensor in SafetensorsLocal(source / "model.safetensors").tensors.items()
    }
    # The index is written first, so that only one tensor at a time is in memory.
    for name, tensor in tensors.items():
        kind = _stored_as(tensor)
        size = math.prod(quants.quant_shape_to_byte_shape(tensor.shape, kind))
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tensors.items():
            values = _values(tensor)
            if name.endswith(ROTATED):
                values = values[_rotary_order(len(values), head_size)]
            writer.write_tensor_data(quants.quantize(values, _stored_as(tensor)))
    finally:
        writer.close()


def _add_tokenizer(writer: GGUFWriter, source: Path) -> None:
    tokenizer = _json(source / "tokenizer.json")
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    tokens = [by_id[number] for number in range(len(by_id))]
    markers = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")  # GGUF's name for any byte-level BPE
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [TokenType.CONTROL if t in markers else TokenType.NORMAL for t in tokens]
    )
    SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def _stored_as(tensor: LocalTensor) -> GGMLQuantizationType:
    """The vectors are the norms' weights, which llama.cpp wants unquantized."""
    return GGMLQuantizationType.Q8_0 if len(tensor.shape) > 1 else GGMLQuantizationType.F32


def _values(tensor: LocalTensor) -> NDArray[np.float32]:
    if tensor.dtype != "BF16":
        raise ValueError(f"expected BF16 weights, not {tensor.dtype}")
    rows = np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1)
    return quants.dequantize(rows, GGMLQuantizationType.BF16)


def _rotary_order(rows: int, head_size: int) -> list[int]:
    """The source rotates a head's row i with row i + half. llama.cpp rotates neighbours."""
    half = head_size // 2
    return [
        head + row + offset
        for head in range(0, rows, head_size)
        for row in range(half)
        for offset in (0, half)
    ]


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
