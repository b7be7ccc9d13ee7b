"""GPUs from `frit.load` and from the command. `conftest.py` says which GPU."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import frit

COMMAND = Path(frit.__file__).with_name("frit")

PROGRAM = """
func.func @main(%w: tensor<3xf32> loc("w"), %x: tensor<3xf32> loc("x")) -> tensor<3xf32> {
  %0 = stablehlo.multiply %w, %x : tensor<3xf32>
  return %0 : tensor<3xf32>
}
func.func @negate(%x: tensor<?x2xi32>) -> tensor<?x2xi32> {
  %0 = stablehlo.negate %x : tensor<?x2xi32>
  return %0 : tensor<?x2xi32>
}
func.func @store(%cache: tensor<900xi32> {jax.buffer_donor = true}, %new: tensor<1xi32>,
                 %at: tensor<i32>) -> tensor<900xi32> {
  %0 = stablehlo.dynamic_update_slice %cache, %new, %at
      : (tensor<900xi32>, tensor<1xi32>, tensor<i32>) -> tensor<900xi32>
  return %0 : tensor<900xi32>
}"""
INPUTS = "--input=3xf32=1,2,3", "--input=3xf32=2"
X = np.float32([1, 2, 3])


@pytest.fixture
def source(tmp_path):
    (tmp_path / "p.mlir").write_text(PROGRAM)
    return tmp_path / "p.mlir"


def command(*words, **variables):
    environment = os.environ | {"FRIT_CACHE": "off"} | variables
    return subprocess.run([COMMAND, *words], env=environment, capture_output=True, text=True)


def output(*words, **variables):
    done = command(*words, **variables)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_numpy_arrays_go_in_and_out(gpu, source):
    program = frit.load(source, {"w": X}, device=gpu)
    np.testing.assert_array_equal(program(X), X * X, strict=True)
    assert program["negate"]([[1, 2]]).tolist() == [[-1, -2]]


def test_results_stay_where_an_input_is(gpu, source):
    program = frit.load(source, device=gpu.name)
    x = y = frit.device_put(X, gpu)
    for _ in range(3):
        y = program(y, [2, 2, 2])
    assert (type(y), y.device, y.shape, y.dtype) == (frit.DeviceArray, gpu.name, (3,), X.dtype)
    assert np.asarray(y).tolist() == [8, 16, 24] and np.asarray(x).tolist() == [1, 2, 3]
    for rows in 5, 0, 700:
        ones = np.ones((rows, 2), np.int32)
        np.testing.assert_array_equal(program["negate"](frit.device_put(ones, gpu)), -ones)


@pytest.mark.parametrize("dtype", [bool, np.int8, ml_dtypes.bfloat16, ">f4", np.complex128])
def test_arrays_come_back_as_they_went(gpu, dtype):
    array = np.arange(15).reshape(3, 5).astype(dtype).T
    np.testing.assert_array_equal(frit.device_put(array, gpu), array)


def test_a_donated_array_becomes_the_result(gpu, source):
    store = frit.load(source, device=gpu)["store"]
    first = cache = frit.device_put(np.zeros(900, np.int32), gpu)
    for at in range(3):
        cache = store(cache, [at + 5], at)
    assert np.asarray(cache)[:4].tolist() == [5, 6, 7, 0]
    with pytest.raises(ValueError, match="was donated"):
        store(first, [0], 0)
    with pytest.raises(ValueError, match="must be 1xi32"):
        store(cache, [0, 0], 0)
    assert np.asarray(cache)[0] == 5


def test_threads_share_a_gpu(gpu, source):
    program = frit.load(source, device=gpu)

    def work(number):
        x = frit.device_put(X * number, gpu)
        return all((np.asarray(program(x, X)) == X * X * number).all() for _ in range(20))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_an_array_must_suit_its_program(gpu, source):
    with pytest.raises(ValueError, match=f"on {gpu.name}, but the program is on cpu"):
        frit.load(source)(frit.device_put(X, gpu), X)
    with pytest.raises(TypeError, match="holds float64, not float32"):
        frit.load(source, device=gpu)(frit.device_put(np.ones(3), gpu), X)


def test_the_same_code_runs_on_the_cpu(source):
    assert frit.devices()[0].name == "cpu"
    for device in "cpu", "vm":
        assert frit.load(source, device=device)(frit.device_put(X, device), X).tolist() == [1, 4, 9]
    with pytest.raises(ValueError, match="not 'tpu'"):
        frit.load(source, device="tpu")


def test_a_module_tells_its_device(gpu, source):
    kind, module = gpu.name.partition(":")[0], source.with_name("m.frit")
    output("compile", source, f"--target={kind}", "-o", module)
    output("compile", module, "-o", module)
    for flags, is_on_gpu in ((), True), (("-O0",), True), (("--device=vm",), False):
        figures = json.loads(output("bench", module, *INPUTS, *flags, "--seconds=0", "--json"))
        assert figures["processor"].startswith(("vulkan", "sm_")) == is_on_gpu
    assert np.asarray(frit.load(module)(frit.device_put(X, kind), X)).tolist() == [1, 4, 9]
    assert frit.load(module, device="cpu")(X, X).tolist() == [1, 4, 9]


def test_the_command_runs_times_and_checks(gpu, source, tmp_path):
    device = f"--device={gpu.name}"
    assert f"{gpu.name:10}{gpu.description}" in output("devices")
    for _ in range(2):
        cached = output("run", source, device, *INPUTS, FRIT_CACHE=str(tmp_path / "cache"))
        assert cached == "3xf32=2 4 6\n"
    flags = "--expected_output=3xf32=2,4,6", f"--output=@{tmp_path}/y.npy", "--seconds=0"
    figures = json.loads(output("bench", source, device, *INPUTS, *flags, "--profile", "--json"))
    assert figures["device"] == gpu.description and figures["profile"][0]["calls"] == 1
    assert np.load(tmp_path / "y.npy").tolist() == [2, 4, 6]
    source.write_text("""func.func @main() {
      %0 = stablehlo.iota dim = 0 : tensor<2xi32>
      check.expect_eq_const %0, dense<[0, 1]> : tensor<2xi32>
      return
    }""")
    assert output("check", source, device) == "1 passed, 0 failed\n"


@pytest.mark.parametrize("kind", ["vulkan", "cuda"])
def test_an_absent_gpu_has_a_reason(source, no_gpus, kind):
    listed = dict(line.split(maxsplit=1) for line in output("devices", **no_gpus).splitlines())
    reason = listed[kind].removeprefix("none: ")
    assert kind in reason.lower()
    refused = command("run", source, f"--device={kind}", *INPUTS, **no_gpus)
    assert (refused.returncode, refused.stderr) == (1, f"frit: error: {reason}\n")
    assert "dispatch" in output("inspect", source, f"--target={kind}", "--stage=plan", **no_gpus)
    script = f"""import frit
print([x.name for x in frit.devices()], frit.load({str(source)!r})([1, 2, 3], [2, 2, 2]))
frit.load({str(source)!r}, device={kind!r})"""
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | no_gpus, capture_output=True, text=True
    )
    assert done.stdout == "['cpu'] [2. 4. 6.]\n" and reason in done.stderr
