"""Native code and the unoptimised VM against NumPy, on awkward sizes; and what fuses."""

import os
import re
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import frit

FRIT = Path(frit.__file__).with_name("frit")

# Empty, single, primes, and one past a vector, a register block and a panel.
SIZES = [(0, 5), (5, 0), (1, 1), (1, 17), (17, 1), (7, 13), (9, 33), (31, 65), (67, 257)]


def shared(xp, x, row):
    """The same source for NumPy and JAX."""
    grown = xp.exp(x - x.max(1, keepdims=True, initial=-np.inf))
    padded = xp.pad(x, 1)
    return [
        x * row + 1,
        x.T - 2,
        x[::-1, 1::3],
        xp.stack([x, -x, x + row], -1),
        xp.concatenate([x, row[None]]),
        x.sum(),
        x.sum(0),
        x.min(1, initial=9),
        xp.pad(x, ((0, 0), (0, 1)), constant_values=-9).argmax(1),
        x.cumsum(0),
        x.cumsum(1),
        grown / grown.sum(1, keepdims=True),
        x @ row,
        x @ x.T,
        x.T @ x,
        padded[:-2, 1:-1] + padded[2:, 1:-1] - padded[1:-1, :-2] * padded[1:-1, 2:],
        xp.sort(x, 1),
    ]


def inputs(rows, columns):
    random = np.random.default_rng(rows)
    return [random.standard_normal(shape, np.float32) for shape in ((rows, columns), (columns,))]


def expect(results, x, row):
    for actual, expected in zip(results, shared(np, np.float64(x), np.float64(row)), strict=True):
        assert actual.shape == np.shape(expected)
        scale = np.abs(expected).max(initial=1)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-5 * scale)


def command(*words):
    environment = os.environ | {"FRIT_CACHE": "off"}
    done = subprocess.run(
        [FRIT, *words], env=environment, capture_output=True, text=True, check=True
    )
    return done.stdout


@pytest.mark.parametrize("size", SIZES)
def test_fixed_sizes(tmp_path, size):
    x, row = inputs(*size)
    source, reference = tmp_path / "program.mlir", tmp_path / "reference.frit"
    frit.export(lambda *xs: shared(jnp, *xs), x, row, to=source)
    command("compile", source, "--target=vm", "-O0", "-o", reference)
    for program in source, reference:
        expect(frit.load(program)(x, row), x, row)


def test_one_module_for_all_sizes(tmp_path):
    path = tmp_path / "program.frit"
    frit.export(lambda *xs: shared(jnp, *xs), *inputs(3, 4), to=path, shapes=["m, n", "n"])
    program = frit.load(path)
    for size in filter(all, SIZES):
        expect(program(*inputs(*size)), *inputs(*size))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("shapes", [None, "m, n"])
def test_long_sums_stay_accurate(tmp_path, axis, shapes):
    x = np.moveaxis(np.full((1 << 22, 2), 0.1, np.float32), 0, axis).copy()
    frit.export(lambda x: x.sum(axis), x, to=tmp_path / "sum.frit", shapes=shapes)
    np.testing.assert_allclose(frit.load(tmp_path / "sum.frit")(x), np.float64(x).sum(axis), 1e-4)


def pool(x):
    pads = ((0, 0), (1, 1), (1, 1), (0, 0))
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), pads)


def convolution(x, kernel, bias):
    names = ("NHWC", "HWIO", "NHWC")
    return jax.nn.relu(
        lax.conv_general_dilated(x, kernel, (1, 1), "SAME", None, None, names) + bias
    )


@pytest.mark.parametrize(
    ("function", "weights", "shapes"),
    [
        (pool, (), [(2, 45, 45, 40)]),
        (jax.nn.softmax, (), [(300, 777)]),
        (jax.nn.standardize, (), [(300, 777)]),
        (convolution, (), [(1, 30, 30, 24), (3, 3, 24, 48), (48,)]),
        (convolution, (1, 2), [(4, 14, 14, 128), (3, 3, 128, 256), (256,)]),
    ],
)
def test_one_dispatch(tmp_path, function, weights, shapes):
    path = tmp_path / "program.frit"
    frit.export(
        function, *(np.ones(shape, np.float32) for shape in shapes), to=path, weights=weights
    )
    plan = command("inspect", path, "--stage=plan")
    assert plan.partition("call:")[2].count("dispatch of") == 1


def test_unused_results_take_no_more_room_than_they_have(tmp_path):
    x = np.random.default_rng(0).standard_normal((3, 3, 7, 16), np.float32)
    source, code = tmp_path / "program.mlir", tmp_path / "program.c"
    frit.export(lambda x: (x.argsort(), x.argmax(-1)), x, to=source, shapes="n, n, _, _")
    command("compile", source, "--size=n<=3", "-o", code)
    (workspace,) = re.findall(r"WORKSPACE_BYTES (\d+)", code.with_suffix(".h").read_text())
    assert int(workspace) < 1 << 17
