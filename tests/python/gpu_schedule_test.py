"""Each way in which a GPU shares out work, against XLA, with sizes that need all of it."""

import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import frit

COMMAND = Path(frit.__file__).with_name("frit")
F32, BF16, F16, I8, I32 = jnp.float32, jnp.bfloat16, jnp.float16, jnp.int8, jnp.int32


def attention(q, k, v):
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k, preferred_element_type=F32) / 4
    # The first blocks of keys are hidden from the last queries.
    is_seen = abs(jnp.arange(q.shape[1])[:, None] - jnp.arange(k.shape[1])) < 40
    weights = jax.nn.softmax(jnp.where(is_seen, scores, -jnp.inf))
    return jnp.einsum("bhqk,bkhd->bqhd", weights.astype(v.dtype), v, preferred_element_type=F32)


def reciprocal_attention(q, k, v):
    scores = q @ k.T
    powers = jnp.exp(scores - scores.max(1, keepdims=True))
    return powers * (1 / powers.sum(1, keepdims=True)) @ v


def dot(a, b):
    return jnp.dot(a, b, preferred_element_type=I32 if a.dtype == I8 else F32)


def convolution(x, kernel, names=("NHWC", "HWIO", "NHWC")):
    y = lax.conv_general_dilated(x, kernel, (1, 1), "SAME", None, None, names, 1, 1, None, F32)
    return jax.nn.relu(y + 1)


def scatters(places, updates):
    places = jnp.int32(places * 300)
    zeros = jnp.zeros((500, *updates.shape[1:]))
    return [
        zeros.at[places].add(updates, mode="drop"),
        zeros.at[places % 7].max(updates),
        jnp.int32(zeros).at[places].add(jnp.int32(updates * 9), mode="drop"),
    ]


def small_loop(x, inputs):
    def turn(state, row):
        state = jnp.tanh(state @ x / 4 + row)
        return state, state.sum(0)

    return lax.scan(turn, x, inputs)


def large_loop(x):
    def turn(state):
        return state[0] + 1, jnp.roll(state[1], 1, 0) * 0.5

    return lax.while_loop(lambda state: abs(state[1]).max() > 0.2, turn, (0, x))


def many_carries(*arrays):
    return lax.fori_loop(0, 3, lambda _, x: [x[i - 1] + x[i] for i in range(len(x))], list(arrays))


def joined_product(a, x):
    y = jnp.concatenate([x.mT, (x.mT - x)[29:], x, x.mT ^ x])
    return jnp.einsum("ibj,kbij->bk", a, y), y, y


CASES = {
    "attention": (attention, F32, (2, 133, 3, 24), (2, 133, 3, 24), (2, 133, 3, 20)),
    "narrow attention": (attention, BF16, (1, 150, 2, 64), (1, 150, 2, 64), (1, 150, 2, 64)),
    "reciprocal attention": (reciprocal_attention, F32, (40, 16), (70, 16), (70, 9)),
    "grouped attention": (jax.nn.dot_product_attention, F32, (2, 64, 4, 32), *[(2, 64, 2, 32)] * 2),
    "product": (dot, F32, (131, 45), (45, 67)),
    "far less than a tile": (joined_product, I32, (2, 3, 2), (31, 3, 2, 2)),
    "deep product": (dot, F32, (20, 3001), (3001, 36)),
    "bf16 product": (dot, BF16, (256, 96), (96, 384)),
    "odd f16 product": (dot, F16, (67, 45), (45, 131)),
    "turned product": (lambda a, b: dot(a.T, b.T), BF16, (96, 72), (40, 96)),
    "i8 product": (dot, I8, (128, 200), (200, 80)),
    "odd i8 product": (lambda a, b: dot(a, b.T), I8, (33, 77), (50, 77)),
    "convolution": (convolution, BF16, (2, 9, 9, 32), (3, 3, 32, 48)),
    "NCHW": (lambda *x: convolution(*x, ("NCHW", "OIHW", "NCHW")), F32, (2, 3, 9, 9), (8, 3, 3, 3)),
    "transpose": (lambda x: x.T + 1, F32, (260, 132)),
    "reductions": (
        lambda x: [x.sum(), x.sum(0), x.max(1), x.argmax(0), x.argmin()],
        F32,
        (333, 260),
    ),
    "long scans": (lambda x: [x.cumsum(0), lax.cummax(x.ravel(), reverse=True)], I32, (2501, 9)),
    "long sort": (lambda x: jnp.argsort(x // 4), I32, (2, 9001)),
    "short sorts": (lambda x: jnp.sort(x), F32, (301, 5)),
    "top k": (lambda x: lax.top_k(x, 3), F32, (2, 9001)),
    "scatters": (scatters, F32, (3000,), (3000, 12)),
    "histograms": (scatters, F32, (40000,), (40000,)),
    "pieces": (lambda *x: jnp.concatenate(x, 1) * 2, F32, *[(300, 9)] * 12),
    "small loop": (small_loop, F32, (20, 20), (1500, 20)),
    "large loop": (large_loop, F32, (600, 500)),
}
DYNAMIC = {
    "attention": "b, n, _, _",
    "product": ["m, k", "k, n"],
    "far less than a tile": ["n, _, n", "_, _, n, n"],
    "reductions": "m, n",
    "long scans": "m, _",
    "long sort": "_, n",
    "scatters": "n, ...",
}


def export(path, name, **options):
    function, dtype, *shapes = CASES[name]
    random = np.random.default_rng(len(name))
    scale = 30 if jnp.issubdtype(dtype, jnp.integer) else 1
    inputs = [(random.standard_normal(shape) * scale).astype(dtype) for shape in shapes]
    frit.export(function, *inputs, to=path, **options)
    return function, inputs


@pytest.mark.parametrize(("name", "shapes"), [*((name, None) for name in CASES), *DYNAMIC.items()])
def test_results(tmp_path, gpu, name, shapes):
    function, inputs = export(tmp_path / "p.mlir", name, shapes=shapes)
    results = frit.load(tmp_path / "p.mlir", device=gpu)(*inputs)
    # Attention's weights are rounded to bf16 before or after they are divided by their total.
    tolerance = 2**-8 if name == "narrow attention" else 2e-5
    for actual, expected in zip(*map(jax.tree.leaves, (results, function(*inputs))), strict=True):
        is_exact = jnp.issubdtype(expected.dtype, jnp.integer)
        limit = 0 if is_exact else tolerance * max(1, np.abs(expected).max())
        np.testing.assert_allclose(actual, expected, rtol=0, atol=limit)


def launches(path, target):
    """The commands of the host program: a kernel, a dispatch, tiles and the kernel's arguments."""
    words = [COMMAND, "inspect", path, f"--target={target}", "--stage=loop"]
    text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
    return [line for line in text.splitlines() if line.lstrip().startswith("command ")]


@pytest.mark.parametrize("target", ["vulkan", "cuda"])
@pytest.mark.parametrize(
    "name", [*(name for name in CASES if "attention" in name), "convolution", "transpose"]
)
def test_one_launch(tmp_path, name, target):
    export(tmp_path / "p.mlir", name)
    assert len(launches(tmp_path / "p.mlir", target)) == 1


def test_pieces_do_not_wait_for_one_another(tmp_path):
    export(tmp_path / "p.mlir", "pieces")
    is_beside = [line.endswith("command=1") for line in launches(tmp_path / "p.mlir", "vulkan")]
    assert is_beside.count(False) <= 3 < is_beside.count(True)


@pytest.mark.parametrize("function", [lambda *arrays: sum(arrays), many_carries])
def test_more_buffers_than_a_cuda_kernel_takes(tmp_path, function):
    frit.export(function, *[np.ones(70, F32)] * 600, to=tmp_path / "p.mlir")
    assert max(line.count(",") - 2 for line in launches(tmp_path / "p.mlir", "cuda")) <= 512
