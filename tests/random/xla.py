"""Runs the programs that `random_programs xla` sends it, with XLA on the CPU.

A request is a line with the length of the program, the number of its arguments and whether it is a
retry; the program; and for each argument a line with its type and sizes, and its bytes. The answer
is "+" and the bytes of the results, or "-" if XLA refuses. A first "+" says that XLA is there.
"""

import math
import os
import re
import sys
from typing import Any

# XLA otherwise keeps small floats wide between ops. Its code need not be fast, but must be soon.
os.environ["XLA_FLAGS"] = (
    "--xla_allow_excess_precision=false --xla_backend_optimization_level=0 "
    "--xla_cpu_enable_fast_min_max=false --xla_cpu_use_fusion_emitters=false "
    "--xla_disable_hlo_passes=constant_folding "
    "--xla_llvm_disable_expensive_passes=true --xla_cpu_parallel_codegen_split_count=1"
)
os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import ml_dtypes
import numpy as np
from jax.extend import backend

jax.config.update("jax_enable_x64", True)

# Floats of six bits crash it, and in its sorts of 2-bit integers, zeros may become ones.
BEYOND_XLA = re.compile(rb'f6E|sort"[^\n]*tensor<u?i2>')


def dtype_named(name: str) -> np.dtype[Any]:
    """Takes the name that MLIR gives a type."""
    plain = {"i1": "bool", "bf16": "bfloat16"}
    plain |= {"complex<f32>": "complex64", "complex<f64>": "complex128"}
    start = name.rstrip("0123456789") if name[0] != "f" else "f"
    long = {"i": "int", "ui": "uint", "f": "float"}.get(start, "") + name[len(start) :]
    long = plain.get(name, long.replace("E", "_e").lower())
    return np.dtype(getattr(ml_dtypes, long, long))


def run(text: bytes, inputs: list[Any], is_retry: bool) -> bytes:
    """Returns the bytes of all results."""
    client = backend.get_backend()
    options = backend.get_compile_options(num_replicas=1, num_partitions=1)
    if is_retry:
        options.env_option_overrides = [
            ("xla_disable_hlo_passes", "algsimp,fusion,constant_folding"),
            ("xla_cpu_experimental_ynn_fusion_type", ""),
        ]
    executable = client.compile_and_load(text, client.devices()[:1], options)
    results = map(np.asarray, executable.execute([jax.device_put(x) for x in inputs]))
    # Frit holds a narrow signed integer as a whole byte.
    narrow = (ml_dtypes.int2, ml_dtypes.int4)
    return b"".join((x.astype(np.int8) if x.dtype in narrow else x).tobytes() for x in results)


def main() -> None:
    """Serves requests until there are no more."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    answer = b"+"
    while answers.write(answer):
        answers.flush()
        if not (line := requests.readline()):
            return
        length, count, is_retry = map(int, line.split())
        text, inputs = requests.read(length), []
        for _ in range(count):
            name, *sizes = requests.readline().decode().split()
            dtype, shape = dtype_named(name), tuple(map(int, sizes))
            data = requests.read(math.prod(shape) * dtype.itemsize)
            held = np.dtype(np.int8) if name in ("i2", "i4") else dtype
            inputs.append(np.frombuffer(data, held).astype(dtype).reshape(shape))
        try:
            answer = b"-" if BEYOND_XLA.search(text) else b"+" + run(text, inputs, bool(is_retry))
        except jax.errors.JaxRuntimeError as error:
            print("XLA refuses:", str(error).splitlines()[0][:200], file=sys.stderr)
            answer = b"-"


main()
