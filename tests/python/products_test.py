"""Products whose operands are repacked: decoded weights, and the windows of convolutions."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import frit

COLUMNS, GROUPS, GROUP = 150, 3, 32  # the last panel is partial
LEVELS = np.linspace(-1, 1, 16, dtype=np.float32) ** 3


def halves(q):
    return jnp.concatenate([q[..., :16] & 15, q[..., :16] >> 4], -1)


def signed_pairs(q):
    pairs = q[..., :16].astype(np.int8)
    return jnp.stack([pairs << 4 >> 4, pairs >> 4], -1).reshape(q.shape)


def from_words(q):
    words = q[..., :4].astype(np.uint32) * np.uint32(0x9E3779B1)
    return (words[..., None] >> jnp.arange(0, 32, 4, np.uint32) & 15).reshape(q.shape)


# Each gives [COLUMNS, GROUPS, GROUP] values from as many bytes, and a scale for each group.
FORMATS = {
    "bytes": lambda q, s: q.astype(np.int8) * s[:, :1],
    "bytes_with_zero_points": lambda q, s: (q.astype(np.float32) - q[..., :1]) * s,
    "bytes_in_bf16": lambda q, s: q.astype(jnp.bfloat16).astype(np.float32),
    "rounded_to_8_bits": lambda q, s: q.astype(jnp.float8_e5m2).astype(np.float32),
    "nibbles_in_halves": lambda q, s: (halves(q).astype(np.float32) - 8) * s,
    "nibbles_that_wrap": lambda q, s: (halves(q) - np.uint8(8)) * s,
    "nibbles_with_minimum": lambda q, s: halves(q) * s + s[::-1],
    "signed_nibbles": lambda q, s: signed_pairs(q) * s.astype(np.float16).astype(np.float32),
    "nibbles_in_words": lambda q, s: (from_words(q).astype(np.int32) - (q[..., :1] & 15)) * s,
    "nibbles_of_a_table": lambda q, s: jnp.asarray(LEVELS)[halves(q)] * s,
    "seventeen_values": lambda q, s: ((q & 15) + (q >> 7)) * s,
}


def check(path, function, weights, x, matrix):
    expected = np.float64(x) @ np.float64(matrix).T
    for target, cpu in ("cpu", None), ("cpu", "x86-64-v3"), ("vm", None):
        frit.export(function, weights, x, to=path, weights=0, target=target, cpu=cpu)
        actual = frit.load(path)(x)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-6 * np.abs(expected).max())


@pytest.mark.parametrize("rows", [1, 3, 40])
@pytest.mark.parametrize("name", FORMATS)
def test_quantised(tmp_path, name, rows):
    def decode(weights):
        return FORMATS[name](*weights).reshape(COLUMNS, -1)

    random = np.random.default_rng(rows)
    codes = random.integers(0, 256, (COLUMNS, GROUPS, GROUP), np.uint8)
    weights = codes, random.standard_normal((COLUMNS, GROUPS, 1), np.float32)
    x = random.standard_normal((rows, GROUPS * GROUP), np.float32)
    matrix = decode(jax.tree.map(jnp.asarray, weights))
    check(tmp_path / "program.frit", lambda w, x: x @ decode(w).T, weights, x, matrix)


@pytest.mark.parametrize("order", ["nk", "kn"])
@pytest.mark.parametrize(
    ("kept", "taken", "wide"),
    [
        (np.float16, np.float32, np.float32),
        (jnp.bfloat16, np.float32, np.float32),
        (np.int8, jnp.bfloat16, np.float32),
        (np.int8, np.int16, np.int32),
        (np.int8, np.int8, np.int32),
    ],
)
def test_narrow_weights(tmp_path, order, kept, taken, wide):
    def function(w, x):
        return jnp.einsum(f"mk,{order}->mn", x, w.astype(taken), preferred_element_type=wide)

    random = np.random.default_rng(0)
    matrix = random.uniform(-100, 100, (COLUMNS, 77)).astype(kept)
    x = random.uniform(-100, 100, (2, 77)).astype(taken)
    check(tmp_path / "program.frit", function, matrix if order == "nk" else matrix.T, x, matrix)


@pytest.mark.parametrize("dtype", [np.float32, jnp.bfloat16, np.int8])
@pytest.mark.parametrize(
    ("layout", "taps", "stride", "padding", "shapes"),
    [
        ("NHWC", (3, 3), 1, "SAME", None),
        ("NCHW", (3, 3), 1, "SAME", None),
        ("NCHW", (2, 5), 2, "VALID", None),
        ("NHWC", (1, 4), 3, [(0, 0), (-1, 5)], None),
        ("NHWC", (3, 3), 1, "SAME", "n, h, w, _"),
    ],
)
def test_overlapping_windows(tmp_path, dtype, layout, taps, stride, padding, shapes):
    """Small integers, whose sums are exact in any order."""
    wide = np.int32 if dtype == np.int8 else np.float32

    def forward(x, kernel):
        names = layout, "HWIO", layout
        return lax.conv_general_dilated(
            x, kernel, (1, stride), padding, None, None, names, preferred_element_type=wide
        )

    def function(kernel, x):
        if dtype != np.float32:
            return forward(x, kernel), x
        y, backward = jax.vjp(forward, x, kernel)
        return y, *backward(y % 3)

    random = np.random.default_rng(0)
    sizes = {"N": 1, "H": 29, "W": 77, "C": 26}
    x = random.integers(-3, 4, [sizes[axis] for axis in layout]).astype(dtype)
    kernel = random.integers(-3, 4, (*taps, 26, 25)).astype(dtype)
    path = tmp_path / "program.frit"
    frit.export(function, kernel, x, to=path, weights=0, shapes=shapes)
    for actual, expected in zip(frit.load(path)(x), function(kernel, x), strict=True):
        np.testing.assert_array_equal(actual, expected)
