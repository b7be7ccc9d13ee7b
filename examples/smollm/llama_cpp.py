"""Compares `generate` with llama.cpp on the same weights: tokens a second, and what 8 bits lose."""

import argparse
import json
import re
import statistics
import subprocess
from pathlib import Path

import export
import gguf
import jax
import jax.numpy as jnp
import numpy as np
import smollm
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

# llama.cpp gets the better of its two 16-bit types, and of its two kinds of attention.
PEERS = {"bf16": ("BF16", "F16"), "int8": ("Q8_0",)}
TEXT = Path("/usr/share/common-licenses/GPL-3")
PROMPT_CHARACTERS, REPLY_TOKENS, ROUNDS = (450, 2200), 64, 3
WINDOW, WINDOWS = 512, 8  # as in llama-perplexity, the second half of each is scored


def run(*command: object) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    return done


def converted(folder: Path, kind: str) -> Path:
    """The model as a GGUF file."""
    path = folder / f"{kind}.gguf"
    if path.exists():
        return path
    config, tokenizer = (
        json.loads(Path(hf_hub_download(smollm.MODEL, name)).read_bytes())
        for name in ("config.json", "tokenizer.json")
    )
    writer = gguf.GGUFWriter(path.with_suffix(".part"), "llama")
    writer.add_block_count(smollm.LAYERS)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(smollm.HEADS)
    writer.add_head_count_kv(smollm.KV_HEADS)
    writer.add_rope_freq_base(smollm.ROPE_BASE)
    writer.add_layer_norm_rms_eps(smollm.EPSILON)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids := tokenizer["model"]["vocab"], key=ids.get))
    writer.add_token_merges(tokenizer["model"]["merges"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, smollm.LAYERS)
    for name, x in export.download("f32").items():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            x = x.reshape(-1, 2, smollm.HEAD_SIZE // 2, x.shape[1]).swapaxes(1, 2).reshape(x.shape)
        stored = gguf.GGMLQuantizationType[kind if x.ndim == 2 else "F32"]
        data = gguf.quantize(np.asarray(x), stored)
        writer.add_tensor(names.get_name(name, [".weight"]), data, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path.with_suffix(".part").rename(path)


def exported(folder: Path, precision: str) -> Path:
    if not (folder / precision / "tokenizer.bin").exists():
        export.export(folder / precision, precision)
    return folder / precision


def compare_speed(options: argparse.Namespace, precision: str) -> None:
    folder = exported(options.folder, precision)
    module, parameters = folder / "model.frit", f"--parameters={folder}/model.safetensors"
    run(options.frit, "compile", folder / "model.mlir", parameters, "-o", module)
    models = ",".join(str(converted(options.folder, kind)) for kind in PEERS[precision])
    for characters in PROMPT_CHARACTERS:
        prompt = "Explain at length: " + " ".join(TEXT.read_text().split())[:characters]
        flags = "-t", options.threads, "-n", REPLY_TOKENS, module, folder / "tokenizer.bin", prompt
        reports = [run(options.generate, *flags).stderr for _ in range(ROUNDS)]
        figures = zip(*(map(float, re.findall(r"[\d.]+", text)) for text in reports), strict=True)
        count, prompt_rate, made, reply_rate = map(statistics.median, figures)
        print(f"{precision}, {count:.0f} tokens of prompt and {made:.0f} of reply, a second:")
        print(f"{prompt_rate:8.0f} {reply_rate:8.1f}  Frit")
        for programs in options.llama:
            bench = programs / "llama-bench", "-m", models, "-t", options.threads, "-fa", "0,1"
            rates = []
            for p, n, depth in (int(count), 0, 0), (0, int(made), int(count)):
                text = run(*bench, "-p", p, "-n", n, "-d", depth, "-r", ROUNDS, "-o", "json").stdout
                rates.append(max(statistics.median(x["samples_ts"]) for x in json.loads(text)))
            print(f"{rates[0]:8.0f} {rates[1]:8.1f}  {programs}", flush=True)


def log_chances(options: argparse.Namespace, precision: str, windows: jax.Array) -> jax.Array:
    """What Frit predicts in the second half of each window."""

    def score(weights: smollm.Weights, tokens: jax.Array) -> jax.Array:
        cache = [jnp.zeros(x.shape, x.dtype) for x in export.cache_type(precision, WINDOW)]
        x, _ = smollm.transform(weights, tokens, cache)
        return jax.nn.log_softmax(smollm.logits(weights, x[WINDOW // 2 : -1]))

    folder = exported(options.folder, precision)
    program, tokens, scores = (folder / name for name in ("score.mlir", "in.npy", "out.npy"))
    function = jax.jit(lambda weights, rows: jax.lax.map(lambda row: score(weights, row), rows))
    program.write_text(
        jax.export.export(function)(export.download(precision), windows).mlir_module()
    )
    np.save(tokens, windows)
    parameters = f"--parameters={folder}/model.safetensors"
    run(options.frit, "run", program, parameters, f"--input=@{tokens}", f"--output=@{scores}")
    result = jnp.load(scores)
    scores.unlink()
    return result


def compare_quality(options: argparse.Namespace) -> None:
    ids = Tokenizer.from_pretrained(smollm.MODEL).encode(TEXT.read_text()).ids
    windows = jnp.array(ids[: WINDOW * WINDOWS]).reshape(WINDOWS, WINDOW)
    print("perplexity, and against f32: KL divergence, share of equal top tokens")
    exact = log_chances(options, "f32", windows)
    for precision in export.PRECISIONS:
        x = exact if precision == "f32" else log_chances(options, precision, windows)
        loss = -jnp.take_along_axis(x, windows[:, WINDOW // 2 + 1 :, None], -1).mean()
        divergence = (jnp.exp(exact) * (exact - x)).sum(-1).mean()
        same = (x.argmax(-1) == exact.argmax(-1)).mean()
        print(f"{jnp.exp(loss):8.3f} {divergence:8.5f} {same:6.1%}  Frit {precision}", flush=True)
    for programs in options.llama:
        command = programs / "llama-perplexity", "-f", TEXT, "-c", WINDOW, "--chunks", WINDOWS
        flags = "-t", options.threads, "--kl-divergence-base", options.folder / "exact.logits", "-m"
        run(*command, *flags, converted(options.folder, "F32"))
        text = run(*command, "--kl-divergence", *flags, converted(options.folder, "Q8_0")).stdout
        perplexity, kl, percent = (
            float(re.findall(label + r" *: *([\d.]+)", text)[0])
            for label in (r"Mean PPL\(Q\)", "Mean +KLD", "Same top p")
        )
        print(f"{perplexity:8.3f} {kl:8.5f} {percent / 100:6.1%}  {programs} Q8_0", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "quality"])
    parser.add_argument("llama", type=Path, nargs="+", help="a folder of llama.cpp's programs")
    parser.add_argument("--folder", type=Path, default="build/smollm", help="keeps the models")
    parser.add_argument("--frit", default="frit")
    parser.add_argument("--generate", default="./generate")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    if options.what == "quality":
        compare_quality(options)
    else:
        for precision in PEERS:
            compare_speed(options, precision)


if __name__ == "__main__":
    main()
