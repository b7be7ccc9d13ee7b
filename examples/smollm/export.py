"""Downloads SmolLM2, and writes model.mlir, model.safetensors and tokenizer.bin to a folder."""

import argparse
import json
import sys
import unicodedata
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import smollm
from huggingface_hub import hf_hub_download
from safetensors.flax import load_file, save_file

PRECISIONS = "f32", "bf16", "int8"


def download(precision: str) -> smollm.Weights:
    """The weights. Only matrices are narrow, and in int8 each of their rows has a scale."""
    weights = {}
    for name, stored in load_file(hf_hub_download(smollm.MODEL, "model.safetensors")).items():
        x = stored.astype(jnp.float32)
        if x.ndim == 2 and precision == "bf16":
            x = x.astype(jnp.bfloat16)
        if x.ndim == 2 and precision == "int8":
            scale = weights[name.replace(".weight", ".scale")] = jnp.abs(x).max(axis=1) / 127
            x = jnp.round(x / scale[:, None]).astype(jnp.int8)
        weights[name] = x
    return weights


def cache_type(precision: str, length: object) -> list[jax.ShapeDtypeStruct]:
    dtype = jnp.float32 if precision == "f32" else jnp.bfloat16
    shape = length, smollm.KV_HEADS, smollm.HEAD_SIZE
    return [jax.ShapeDtypeStruct(shape, dtype)] * (2 * smollm.LAYERS)


def program(weights: smollm.Weights, precision: str) -> str:
    count, length = jax.export.symbolic_shape("count, length", constraints=["length >= count"])
    (any_length,) = jax.export.symbolic_shape("length")
    parts = []
    for function, size, rows in (smollm.prefill, count, length), (smollm.decode, 1, any_length):
        jitted = jax.jit(function, donate_argnames="cache")
        tokens, cache = jax.ShapeDtypeStruct((size,), jnp.int32), cache_type(precision, rows)
        exported = jax.export.export(jitted, platforms=["cpu"])(weights, tokens, cache)
        parts.append(exported.mlir_module())
    return "\n// -----\n".join(parts)  # each part becomes a function of the module


def character_kind(character: str) -> int:
    """As in tokenizer.c: 0 other, 1 letter, 2 digit, 3 space."""
    if character.isspace() and character not in "\x1c\x1d\x1e\x1f":  # only Python counts these
        return 3
    return {"L": 1, "N": 2}.get(unicodedata.category(character)[0], 0)


def tokenizer_table() -> bytes:
    """The fields of tokenizer_t in tokenizer.h."""
    model = json.loads(Path(hf_hub_download(smollm.MODEL, "tokenizer.json")).read_bytes())["model"]
    # The vocabulary spells a printable byte as itself, and the others as U+0100 and on.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(b): b for b in printable} | {chr(256 + i): b for i, b in enumerate(others)}
    ids = model["vocab"]
    byte_tokens = [ids.get(c, -1) for c in sorted(byte_of, key=byte_of.__getitem__)]
    merges = sorted((ids[a], ids[b], ids[a + b]) for a, b in map(str.split, model["merges"]))
    texts = [bytes(byte_of[c] for c in token) for token in sorted(ids, key=ids.__getitem__)]
    starts = np.cumsum([0, *map(len, texts)])
    numbers = np.concatenate([byte_tokens, np.ravel(merges), starts]).astype("<i4")
    kinds = bytes(character_kind(chr(point)) for point in range(sys.maxunicode + 1))
    return numbers.tobytes() + kinds + b"".join(texts)


def export(folder: Path, precision: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    weights = download(precision)
    save_file(weights, folder / "model.safetensors")
    (folder / "model.mlir").write_text(program(weights, precision))
    (folder / "tokenizer.bin").write_bytes(tokenizer_table())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--precision", choices=PRECISIONS, default="bf16")
    options = parser.parse_args()
    export(options.folder, options.precision)
