"""How the plugin is chosen and started. Each case needs a new process."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def run(script, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "JAX_PLATFORMS"}
    command = [sys.executable, "-c", f"import jax, jax.numpy as jnp\n{script}"]
    return subprocess.run(command, env=environment | variables, capture_output=True, text=True)


def test_the_default_stays_as_it_was():
    done = run("print(jnp.ones(1).device.platform, jax.devices('frit'))")
    assert (done.stdout, done.stderr) == ("cpu [FritDevice(id=0)]\n", "")


def test_one_variable_is_enough_even_for_callbacks():
    script = "jax.jit(lambda x: jax.debug.print('{}', x + 1))(1); print(jax.default_backend())"
    done = run(script, JAX_PLATFORMS="frit")
    assert (done.stdout, done.stderr) == ("2\nfrit\n", "")


def test_ctrl_c_before_a_callback_fails_the_call():
    script = """
import signal
@jax.jit
def slow(count):
    x = jax.lax.fori_loop(0, count, lambda i, x: jnp.cos(x), 1.0)
    return jax.pure_callback(lambda x: x, x, x)
slow(1)
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
print(slow(30_000_000))
"""
    done = run(script, JAX_PLATFORMS="frit")
    assert not done.stdout and "a callback was interrupted" in done.stderr


def test_another_version_of_jax():
    script = "jax.__version__ = '0.9.0'; print(jax.default_backend())"
    refused = run(script, JAX_PLATFORMS="frit").stderr
    assert "Frit supports jax and jaxlib 0.10.2, but jax 0.9.0" in refused
    done = run(script)
    assert (done.stdout, done.stderr) == ("cpu\n", "")


def test_a_wrong_number_of_threads():
    assert "not 5000" in run("jax.devices()", JAX_PLATFORMS="frit", FRIT_THREADS="5000").stderr


@pytest.mark.parametrize("kind", ["vulkan", "cuda"])
def test_an_absent_gpu_is_refused_and_the_cpu_still_works(no_gpus, kind):
    script = "print(jnp.ones(1) + 1); jax.devices('frit')"
    done = run(script, FRIT_DEVICE=kind, **no_gpus)
    assert done.stdout == "[2.]\n" and kind in done.stderr.splitlines()[-1].lower()


def test_a_wrong_device():
    assert "not 'tpu'" in run("jax.devices()", JAX_PLATFORMS="frit", FRIT_DEVICE="tpu").stderr


def test_all_of_the_plugin_on_a_gpu(gpu):
    tests = str(Path(__file__).with_name("plugin_test.py"))
    script = f"""
import pytest
assert jax.devices("frit")[0].device_kind == {gpu.description!r}
raise SystemExit(pytest.main([{tests!r}]))
"""
    done = run(script, FRIT_DEVICE=gpu.name)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("then_on_gpu", [False, True])
def test_the_persistent_cache(tmp_path, request, then_on_gpu):
    script = """
import numpy as np
events = []
jax.monitoring.register_event_listener(events.append)
x = np.arange(3)
print(jax.jit(lambda x: x + 1)(x), jax.lax.fori_loop(0, 3, lambda i, x: x * 2, x))
print(jax.jit(lambda x: jax.pure_callback(np.negative, x, x))(jax.device_put(x)))
print(events.count('/jax/compilation_cache/cache_hits') >= 2)
"""
    device = request.getfixturevalue("gpu").name if then_on_gpu else "cpu"
    for chosen, is_cached in ("cpu", False), *[(device, False)] * then_on_gpu, (device, True):
        done = run(
            script,
            JAX_PLATFORMS="frit",
            FRIT_DEVICE=chosen,
            JAX_COMPILATION_CACHE_DIR=str(tmp_path),
            JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
        )
        assert (done.stdout, done.stderr) == (f"[1 2 3] [ 0  8 16]\n[ 0 -1 -2]\n{is_cached}\n", "")
