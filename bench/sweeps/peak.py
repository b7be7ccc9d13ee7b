"""Programs that should run at a limit of the machine. Each states its work, for limits.py."""

from functools import partial
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from program import REGISTRY, Draw, Program, Tensor, Tree

# The operands' type and the accumulator's.
TYPES: dict[str, tuple[Any, Any]] = {
    "f32": (np.float32, np.float32),
    "bf16": (jnp.bfloat16, np.float32),
    "f16": (np.float16, np.float32),
    "int8": (np.int8, np.int32),
}
STREAMED_BYTES = 1 << 29  # of weights; at a quarter of that, two 32 MB caches still serve a third


def operand(draw: Draw, kind: str, *shape: int) -> Tensor:
    if kind == "int8":
        return draw.rng.integers(-127, 128, shape, np.int8)
    return draw.normal(*shape, dtype=TYPES[kind][0])


def matmul(kind: str, left: str, right: str, draw: Draw) -> Program:
    function = partial(jnp.einsum, f"{left},{right}->mn", preferred_element_type=TYPES[kind][1])
    inputs = tuple(operand(draw, kind, 2, 2048, 2048))
    return Program(function, inputs, work=(kind, 2 * 2048**3))


def convolution(kind: str, layout: tuple[str, str], result: str, draw: Draw) -> Program:
    sizes = {"N": 16, "H": 56, "W": 56, "C": 128, "I": 128, "O": 128}
    shape = [sizes[axis] for axis in layout[0]]
    x, cotangent = operand(draw, kind, 2, *shape)
    kernel = operand(draw, kind, *(3 if axis in "HW" else sizes[axis] for axis in layout[1]))

    def forward(x: Array, kernel: Array) -> Array:
        numbers, wide = (*layout, layout[0]), TYPES[kind][1]
        return lax.conv_general_dilated(
            x, kernel, (1, 1), "SAME", dimension_numbers=numbers, preferred_element_type=wide
        )

    def backward(x: Array, kernel: Array, cotangent: Array) -> Tree:
        return jax.vjp(forward, x, kernel)[1](cotangent)[result == "kernel_gradient"]

    work = kind, 2.0 * x.size * 9 * sizes["O"]
    if result == "forward":
        return Program(forward, (x, kernel), work=work)
    return Program(backward, (x, kernel, cotangent), work=work)


def matvec(kind: str, axes: str, draw: Draw) -> Program:
    """`axes` orders the matrix: "kn" as Flax stores it, "nk" as PyTorch does."""
    depth = 8192
    sizes = {"k": depth, "n": STREAMED_BYTES // depth // np.dtype(TYPES[kind][0]).itemsize}

    def function(weights: Tree, x: Array) -> Array:
        matrix, scales = weights
        if kind == "int8":
            matrix = matrix * jnp.expand_dims(scales, axes.index("k"))
        return jnp.einsum(f"k,{axes}->n", x, matrix, preferred_element_type=np.float32)

    weights = operand(draw, kind, *(sizes[axis] for axis in axes)), draw.uniform(sizes["n"])
    x = operand(draw, "bf16" if kind == "bf16" else "f32", depth)
    return Program(function, (x,), weights, work=("memory", STREAMED_BYTES))


def matvec_integers(draw: Draw) -> Program:
    """The program has quantised the vector too."""
    x, matrix = operand(draw, "int8", 8192), operand(draw, "int8", STREAMED_BYTES // 8192, 8192)
    function = partial(jnp.dot, preferred_element_type=np.int32)
    return Program(function, (x,), matrix, work=("memory", STREAMED_BYTES))


def matvec_int4(draw: Draw) -> Program:
    """Two weights to a byte, and a scale for each group of 128."""

    def function(weights: Tree, x: Array) -> Array:
        packed, scales = weights
        groups = jnp.concatenate([packed & 15, packed >> 4], -1).astype(np.float32)
        return jnp.dot(((groups - 8) * scales).reshape(len(packed), -1), x)

    height = STREAMED_BYTES // 4096
    weights = draw.rng.integers(0, 256, (height, 64, 64), np.uint8), draw.uniform(height, 64, 1)
    work = "memory", float(sum(tensor.nbytes for tensor in weights))
    return Program(function, (draw.normal(8192),), weights, work=work)


for kind in "f32", "bf16", "int8":
    for left, right in product(("mk", "km") if kind == "f32" else ("mk",), ("kn", "nk")):
        REGISTRY[f"peak/matmul_{kind}_{left}_{right}"] = partial(matmul, kind, left, right)
    results = ["forward"] + ["input_gradient", "kernel_gradient"] * (kind == "f32")
    for layout, result in product([("NHWC", "HWIO"), ("NCHW", "OIHW")], results):
        name = f"peak/conv_{kind}_{layout[0].lower()}_{result}"
        REGISTRY[name] = partial(convolution, kind, layout, result)
for kind, axes in product(TYPES, ("kn", "nk")):
    REGISTRY[f"peak/matvec_{kind}_{axes}"] = partial(matvec, kind, axes)
REGISTRY["peak/matvec_integers_nk"] = matvec_integers
REGISTRY["peak/matvec_int4_nk"] = matvec_int4
