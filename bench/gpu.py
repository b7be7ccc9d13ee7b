#!/usr/bin/env python3
"""Races Frit against XLA on one GPU, at the same precision, and checks Frit's results.

It takes the race's programs, and its models in bf16 with large batches. To be quick, XLA stays in
this process, and a program for each core is compiled side by side before those are timed.
"""

import argparse
import dataclasses
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import inf, nan
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import program
import run
import worker
from measure import Failure, Figures, check, median_ms, save
from program import Program, Tree

# How many times larger each model's batch becomes, and its first input that has one. Without that,
# the model is mapped over a new axis.
BATCHES = {
    "resnet50": (64, 0),
    "mobilenet_v2": (64, 0),
    "bert_base": (32, 0),
    "cnn_train": (16, 1),
    "gpt_train": (8, 1),
    "llama_decode": (16, None),
    "lstm": (64, None),
}
# The engines round at different places. In bf16 that moves the maxima of pooling windows so often
# that both engines' gradients of cnn_train are 7% from those in f32.
BF16_TOLERANCE, WITH_POOLING = 5e-2, 0.15


def narrowed(tree: Tree) -> Tree:
    return jax.tree.map(lambda x: x.astype(jnp.bfloat16) if x.dtype == np.float32 else x, tree)


def in_bf16(model: Program, copies: int, first: int | None) -> Program:
    def enlarged(x: Any) -> Any:
        rolled = [np.roll(x, shift) for shift in range(copies)]
        return np.stack(rolled) if first is None else np.concatenate(rolled)

    def narrowing(make: Callable[..., Tree]) -> Callable[..., Tree]:
        return lambda *arguments: narrowed(make(*arguments))

    def function(weights: Tree, *inputs: Tree) -> Tree:
        # These are how the models come by f32s of their own.
        makers: Any = {name: narrowing(getattr(jnp, name)) for name in ("zeros", "cos", "sin")}
        with mock.patch.multiple(jnp, **makers):
            if first is None:
                return jax.vmap(lambda *each: model.function(weights, *each))(*inputs)
            return model.function(weights, *inputs)

    inputs, kept = narrowed(model.inputs), first or 0
    inputs = *inputs[:kept], *jax.tree.map(enlarged, inputs[kept:])
    return Program(function, inputs, narrowed(model.weights), BF16_TOLERANCE)


@dataclasses.dataclass
class Entry:
    """A program on its way through the race."""

    folder: Path
    exported: Figures
    arguments: Tree
    lowered: jax.stages.Lowered
    tolerance: float


def enter(name: str, folder: Path, options: argparse.Namespace) -> Entry:
    found = worker.build(name.removesuffix("_bf16"))
    precision = "highest"  # or XLA would multiply f32s as TF32, which Frit does not
    if name.endswith("_bf16"):
        copies, first = BATCHES[Path(name).name.removesuffix("_bf16")]
        found, precision = in_bf16(found, min(copies, options.most_copies), first), "default"
        if "cnn_train" in name:
            found = dataclasses.replace(found, tolerance=WITH_POOLING)
    exported = worker.export(found, folder)
    exported["arguments"].append(f"--device={options.device}")
    with jax.default_matmul_precision(precision):
        lowered = jax.jit(found.function, keep_unused=True).lower(*found.arguments)
    return Entry(folder, exported, jax.device_put(found.arguments), lowered, found.tolerance)


def prepare(entry: Entry, timer: run.Timer) -> jax.stages.Compiled:
    compiled = entry.lowered.compile()
    results = jax.tree.leaves(compiled(*entry.arguments))
    (entry.folder / "xla").mkdir()
    for index, result in enumerate(results):
        np.save(entry.folder / "xla" / f"output{index}.npy", result)
    timer.save_frit_results(entry.exported, entry.folder / "frit")
    types = [result.dtype.name for result in results]
    check(entry.folder / "frit", entry.folder / "xla", types, entry.tolerance)
    return compiled


def time_both(entry: Entry, compiled: jax.stages.Compiled, timer: run.Timer) -> Figures:
    def call() -> object:
        return jax.block_until_ready(compiled(*entry.arguments))

    xla_ms = min(median_ms(call, timer.seconds) for _ in range(timer.rounds + 1))  # one warms up
    runs = [timer.frit(entry.exported["arguments"]) for _ in range(timer.rounds)]
    frit = {f"frit_{key}": min(each[key] for each in runs) for key in ("median_ms", "compile_ms")}
    frit["frit_ms"] = frit.pop("frit_median_ms")
    return frit | {"xla_ms": xla_ms, "ratio": xla_ms / frit["frit_ms"]}


def race(
    names: list[str], timer: run.Timer, options: argparse.Namespace, deadline: float
) -> dict[str, Figures]:
    figures = "xla_ms", "frit_ms", "ratio", "xla_compile_ms", "frit_compile_ms"
    rows: dict[str, Figures] = {name: dict.fromkeys(figures, nan) for name in names}
    entries, prepared = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        with ThreadPoolExecutor(len(names)) as pool:
            for name in names:
                if time.monotonic() < deadline:
                    entries[name] = enter(name, Path(folder) / name, options)
                    prepared[name] = pool.submit(prepare, entries[name], timer)
        for name, row in rows.items():
            try:
                if time.monotonic() >= deadline:
                    raise Failure("the race is out of time")
                row |= time_both(entries[name], prepared[name].result(), timer)
            except (Failure, jax.errors.JaxRuntimeError) as failure:
                row["failed"] = str(failure)[:240]
            print(run.columns(name, row), flush=True)
    return rows


def main() -> int:
    parser = run.common_options(__doc__)
    parser.add_argument("names", nargs="*", default=[""], help="parts of names, such as bf16")
    parser.add_argument("--device", default="cuda", help="Frit's")
    parser.add_argument("--platform", default="cuda", help="JAX's")
    parser.add_argument("--race", type=Path, default=program.RACE, metavar="DIR")
    parser.add_argument("--most-copies", type=int, default=64, metavar="N", help="of a batch")
    parser.add_argument("--deadline", type=float, default=inf, help="seconds for the whole race")
    options = parser.parse_args()
    deadline = time.monotonic() + options.deadline
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Frit needs memory too
    jax.config.update("jax_platforms", options.platform)
    timer = run.timer_from(options)
    program.RACE = options.race
    names = run.select(["race/"]) + [f"race/models/{model}_bf16" for model in BATCHES]
    names = [name for name in names if any(part in name for part in options.names)]
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}; Frit on {options.device}")
    rows: dict[str, Figures] = {}
    cores = os.cpu_count() or 1
    for first in range(0, len(names), cores):
        rows |= race(names[first : first + cores], timer, options, deadline)
    print(run.summarise(rows))
    return save(rows, options.json)


if __name__ == "__main__":
    sys.exit(main())
