"""`frit.export`, checked against JAX's own results."""

import subprocess
import tomllib
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import safetensors.numpy

import frit

random = np.random.default_rng(0)
PARAMS = {"dense": {"kernel": random.normal(size=(5, 3)), "bias": np.float32([1, 2, 3])}}
X = random.normal(size=(7, 5)).astype(np.float32)


def model(params, x):
    return jax.nn.softmax(x @ params["dense"]["kernel"] + params["dense"]["bias"])


@pytest.mark.parametrize("suffix", [".frit", ".mlir", ".mlirbc"])
def test_weights_and_a_symbolic_batch(tmp_path, suffix):
    path, weights = tmp_path / f"model{suffix}", tmp_path / "model.safetensors"
    frit.export(model, PARAMS, X, to=path, weights=0, shapes="batch, ...")
    assert set(tmp_path.iterdir()) == ({path} if suffix == ".frit" else {path, weights})
    program = frit.load(path, None if suffix == ".frit" else weights)
    assert [(port.name, port.shape) for port in program["main"].inputs] == [("x", (None, 5))]
    for batch in 1, 7:
        np.testing.assert_allclose(program(X[:batch]), model(PARAMS, X[:batch]), atol=1e-6)


def test_the_command_runs_an_export(tmp_path):
    frit.export(model, PARAMS, X, to=tmp_path / "m.mlir", weights=0)
    names = safetensors.numpy.load_file(tmp_path / "m.safetensors")
    assert set(names) == {"params.dense.kernel", "params.dense.bias"}
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", model(PARAMS, X))
    flags = "--parameters=m.safetensors", "--input=@x.npy", "--expected_output=@y.npy"
    command = Path(frit.__file__).with_name("frit")
    subprocess.run([command, "run", "m.mlir", *flags], cwd=tmp_path, check=True)


def test_trees_are_flat_and_unused_inputs_stay(tmp_path):
    def f(unused, pair):
        return {"sum": pair[0] + pair[1][:, None], "count": pair[1].shape[0]}

    pair = jax.ShapeDtypeStruct((2, 3), "int32"), jax.ShapeDtypeStruct((2,), "int32")
    frit.export(f, 1.0, pair, to=tmp_path / "f.frit", shapes=[None, ("n, m", "n")])
    program = frit.load(tmp_path / "f.frit")
    count, total = program(0.0, [[1], [2], [3]], [10, 20, 30])
    assert (count, total.tolist()) == (3, [[11], [22], [33]])
    with pytest.raises(ValueError, match="do not suit @main"):
        program(0.0, [[1], [2], [3]], [10, 20])


@pytest.mark.parametrize("suffix", [".frit", ".mlir"])
def test_weights_of_every_kind_and_with_clashing_names(tmp_path, suffix):
    def f(w, batch, rest):
        noise = jax.random.uniform(rest["key"], (2,))
        return w * batch["w"] + rest["a.b"] - rest["a"]["b"].astype("float32").sum(0) + noise

    transposed = np.arange(6).reshape(2, 3).astype(jnp.bfloat16).T
    rest = {"a.b": 2.5, "a": {"b": transposed}, "key": jax.random.key(1)}
    args = jnp.array([1.0, 2.0]), {"w": np.float32([3, 4])}, rest
    path = tmp_path / f"f{suffix}"
    frit.export(f, *args, to=path, weights=(0, 2))
    program = frit.load(path, None if suffix == ".frit" else tmp_path / "f.safetensors")
    np.testing.assert_allclose(program([3, 4]), f(*args), rtol=1e-6)


def test_exporting_again_leaves_a_loaded_module_whole(tmp_path):
    path = tmp_path / "f.frit"
    frit.export(lambda x: x + X, X, to=path)
    first = frit.load(path)
    frit.export(lambda x: x - X, X, to=path, cpu="vm", strip=True)
    np.testing.assert_array_equal(first(X), 2 * X)
    np.testing.assert_array_equal(frit.load(path)(X), 0 * X)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "f.onnx"}, "must end in"),
        ({"to": "f.mlir", "strip": True}, "only to a .frit module"),
        ({"to": "f.frit", "weights": 2}, "position 2, but there are 2"),
        ({"to": "f.frit", "weights": 1}, "weight x has a shape but no values"),
        ({"to": "f.frit", "shapes": ["n, 5"]}, "1 entries for 2 inputs"),
        ({"to": "f.frit", "cpu": "abacus"}, "abacus"),
    ],
)
def test_wrong_options_leave_no_file(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        frit.export(model, PARAMS, jax.ShapeDtypeStruct(X.shape, X.dtype), **options)
    assert not list(tmp_path.iterdir())


def test_the_package_has_the_version_of_the_library():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())
    assert frit.__version__ == project["project"]["version"]


def test_a_module_for_a_gpu_updates_its_state_in_place(gpu, tmp_path):
    def step(w, state, at):
        return state.at[at].add(w)

    w, state = np.arange(40, dtype=np.float32), np.zeros((50, 40), np.float32)
    frit.export(step, w, state, 0, weights=0, donate=1, to=tmp_path / "m.frit", target=gpu.name)
    loaded = frit.load(tmp_path / "m.frit")
    first = state = frit.device_put(state, gpu)
    for at in 1, 2, 1:
        state = loaded(state, at)
    assert np.asarray(state)[:4, 3].tolist() == [0, 6, 3, 0]
    with pytest.raises(ValueError, match="was donated"):
        np.asarray(first)
