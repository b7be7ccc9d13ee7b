"""JAX on Frit, in this process, checked against NumPy and XLA's CPU back end.

`plugin_start_test.py` runs this file again with FRIT_DEVICE set to a GPU.
"""

import gc
import os
import weakref
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.extend
import jax.numpy as jnp
import jax.scipy.fft
import ml_dtypes
import numpy as np
import pytest
from jax.errors import JaxRuntimeError
from jax.experimental import checkify, io_callback, serialize_executable

random = np.random.default_rng(0)
X = random.normal(size=(7, 37)).astype(np.float32)
IS_GPU = (os.environ.get("FRIT_DEVICE") or "cpu") != "cpu"
cpu_only = pytest.mark.skipif(IS_GPU, reason="it is about the host's memory or the VM")


@pytest.fixture(autouse=True)
def on_frit():
    with jax.default_device(jax.devices("frit")[0]):
        yield


def is_native(compiled):
    return compiled.runtime_executable().size_of_generated_code_in_bytes() > 0


def loss(x):
    return jnp.sum(jax.nn.log_softmax(jnp.tanh(x @ x.T)) ** 2)


def products(x):
    long = jnp.resize(x, (5, 700)) * jnp.linspace(0, 0.1, 700)
    image = x[None, None]
    convolution = jax.lax.conv(image, image[..., :3, :5], (1, 2), "SAME")
    return x @ x.T, x.T @ x, x @ x[0], x[:, 0] @ x, long @ long.T, long @ long[0], convolution


def elementary(x):
    return jnp.exp(x), jnp.tan(x), abs(x) ** x, jax.lax.rsqrt(x * x + 1), jax.lax.erf(x)


PROGRAMS = {
    "products": products,
    "elementary": elementary,
    "sums": lambda x: (x.sum(), x.var(axis=0), x.mean(axis=1), x.prod(axis=0)),
    "grad": jax.grad(loss),
    "vmap": jax.vmap(lambda row: jnp.cumsum(jnp.sort(row))),
    "scan": lambda x: jax.lax.scan(lambda sum, row: (sum + row, sum.max()), x[0], x),
    "cond": lambda x: jax.lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, x),
    "random": lambda x: jax.random.normal(jax.random.key(1), x.shape) + x,
    "fft": jnp.fft.rfft,
    "dct": lambda x: jax.scipy.fft.dct(x[0, :10], n=13),
    "solve": lambda x: jnp.linalg.solve(x @ x.T, x),
    "eigh": lambda x: jnp.linalg.eigvalsh(x @ x.T),
    "tridiagonal": lambda x: abs(
        jax.scipy.linalg.eigh_tridiagonal(x[0, :4], x[1, :3], eigvals_only=False)[1]
    ),
    "svd": lambda x: jnp.linalg.svd(x, compute_uv=False),
    "eig": lambda x: jnp.sort(abs(jnp.linalg.eigvals(x[:, :7]))),
    "no results": lambda x: (),
    "an argument twice": lambda x: (x, x),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_agrees_with_xla(name):
    results = jax.tree.leaves(jax.jit(PROGRAMS[name])(X))
    with jax.default_device(jax.devices("cpu")[0]):
        expected = jax.tree.leaves(jax.jit(PROGRAMS[name])(X))
    for ours, theirs in zip(results, expected, strict=True):
        assert (ours.device.platform, theirs.device.platform) == ("frit", "cpu")
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)


def test_any_algorithm_is_accepted():
    jacobi = jax.lax.linalg.EighImplementation.JACOBI
    _, values = jax.lax.linalg.eigh(X @ X.T, implementation=jacobi)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(X @ X.T), rtol=1e-4)


def test_x64():
    with jax.enable_x64():
        assert (jnp.float64(1) + 2.0**-40).item() == 1 + 2.0**-40


@pytest.mark.parametrize(
    "name",
    [
        "bool",
        "int2",
        "int4",
        "uint4",
        "int8",
        "uint16",
        "int32",
        "float4_e2m1fn",
        "float8_e4m3fn",
        "float8_e5m2",
        "bfloat16",
        "float16",
        "complex64",
    ],
)
def test_element_types(name):
    host = np.array([-2, -1, 0, 1]).astype(getattr(ml_dtypes, name, name))
    array = jax.device_put(host)
    assert np.asarray(array).tobytes() == host.tobytes()
    np.testing.assert_array_equal(array.astype(np.complex64), host.astype(np.complex64))


@pytest.mark.parametrize(
    "view",
    [X.T, X[::-1, ::2], X[1:4, 2:9], X[:0], X[:, :1], X[0, 0], np.broadcast_to(X[0], (3, 2, 37))],
)
def test_strided_uploads(view):
    np.testing.assert_array_equal(jax.device_put(view), view, strict=True)


@cpu_only
def test_a_view_shares_memory_and_outlives_deletion():
    array = jnp.full(100_000, 3.0)
    view = np.asarray(array)
    assert view.ctypes.data == array.unsafe_buffer_pointer()
    array.delete()
    others = [jnp.full(100_000, 4.0) for _ in range(3)]
    assert (view == 3).all() and (others[0] == 4).all()


def test_dlpack_shares_the_hosts_memory():
    array = jnp.asarray(X)
    exported = np.from_dlpack(array)
    assert IS_GPU or exported.ctypes.data == array.unsafe_buffer_pointer()
    del array
    np.testing.assert_array_equal(exported, X)


def test_memory_is_recycled():
    x = jnp.ones(1 << 20)
    first = (x + x).unsafe_buffer_pointer()
    assert (x + x).unsafe_buffer_pointer() == first


def test_a_donated_argument_is_updated_in_place_unless_viewed():
    def step(cache, row):
        return cache.at[row].set(cache[row - 1] + 1), cache.sum()

    step = jax.jit(step, donate_argnums=0)
    cache = jnp.zeros((50, 40))
    place = cache.unsafe_buffer_pointer()
    for row in 1, 2, 3:
        cache, total = step(cache, row)
        assert total == 40 * sum(range(row)) and cache.unsafe_buffer_pointer() == place
    view = np.asarray(cache)
    cache, _ = step(cache, 4)
    assert view[:6, 0].tolist() == [0, 1, 2, 3, 0, 0]
    assert cache[:6, 0].tolist() == [0, 1, 2, 3, 4, 0]


def test_a_donation_leaves_alone_what_a_running_call_reads():
    update = jax.jit(lambda x: x.at[0].set(-1), donate_argnums=0)
    x, updated = jnp.ones((50, 40), np.int32, device=jax.devices("frit")[0]), []

    def donate():
        updated.append(update(x))
        return np.int32(0)

    row = jax.jit(lambda x: x[io_callback(donate, np.int32(0))])(x)
    assert x.is_deleted() and row.tolist() == [1] * 40 and updated[0][0].tolist() == [-1] * 40


def test_donation_deletes_only_the_donated():
    add = jax.jit(jnp.add, donate_argnums=1)
    for _ in range(2):  # the second call takes JAX's fast path
        kept, donated = jnp.ones(3), jnp.ones(3)
        assert add(kept, donated).tolist() == [2, 2, 2]
        assert donated.is_deleted() and not kept.is_deleted()


@cpu_only
@pytest.mark.parametrize(
    "name", ["products", "elementary", "sums", "grad", "vmap", "random", "fft"]
)
def test_a_tiny_program_turns_native_and_keeps_its_bits(name):
    large = jax.jit(jnp.sin).lower(jax.ShapeDtypeStruct((1 << 24,), np.float32)).compile()
    if not is_native(large):
        pytest.skip("this build or this processor has only the VM")
    compiled = jax.jit(PROGRAMS[name]).lower(X).compile()
    assert not is_native(compiled)
    x = jnp.asarray(X)

    def bits():
        return [np.asarray(result).tobytes() for result in jax.tree.leaves(compiled(x))]

    first = bits()
    for _ in range(1_000_000):
        compiled(x)
        if is_native(compiled):
            break
    assert is_native(compiled)
    assert bits() == first


def test_cost_analysis():
    costs = (
        jax.jit(jnp.matmul).lower(*[np.ones((64, 64), np.float32)] * 2).compile().cost_analysis()
    )
    assert 2 * 64**3 <= costs["flops"] < 3 * 64**3


def test_a_lowering_may_run_another_program():
    primitive = jax.extend.core.Primitive("evaluates_while_lowered")
    primitive.def_abstract_eval(lambda x: x)

    def lower(ctx, x):
        assert jax.jit(lambda: jnp.int32(7))() == 7
        return [x]

    jax.interpreters.mlir.register_lowering(primitive, lower)
    assert jax.jit(primitive.bind)(3) == 3


def test_threads_share_a_function():
    device, twice = jax.devices("frit")[0], jax.jit(lambda x: (x @ x.T).sum(axis=0) * 2)

    def work(number, calls=20 if IS_GPU else 500):
        x = jax.device_put(np.full((40, 9), number, np.float32), device)
        return all((np.asarray(twice(x)) == 720 * number**2).all() for _ in range(calls))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_serialization():
    device = jax.devices("frit")[0]
    compiled = jax.jit(lambda x: x * 2, donate_argnums=0).lower(X).compile()
    loaded = serialize_executable.deserialize_and_load(
        *serialize_executable.serialize(compiled), backend=device.client
    )
    x = jax.device_put(X, device)
    np.testing.assert_array_equal(loaded(x), X * 2)
    assert x.is_deleted()
    with pytest.raises(JaxRuntimeError, match="not a Frit module"):
        device.client.deserialize_executable(
            compiled.runtime_executable().serialize().replace(b"FRIT", b"GRIT"), [device]
        )


# Callbacks.


def test_prints_in_order(capsys):
    def step(total, x):
        jax.debug.print("{} {}", total, x, ordered=True)
        return total + x, None

    jax.lax.scan(step, 0, jnp.arange(1, 4))
    jax.effects_barrier()
    assert capsys.readouterr().out == "0 1\n1 2\n3 3\n"


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, ml_dtypes.int4])
def test_pure_callback(dtype):
    x = (X[:3, :3] * 2).astype(dtype)
    result = jax.jit(lambda x: jax.pure_callback(lambda y: np.asarray(y).T, x, x).astype("F"))(x)
    np.testing.assert_array_equal(result, x.T.astype("F"))


def test_a_callback_may_call_frit():
    inner = jax.device_put(np.float32(2), jax.devices("frit")[0])
    assert jax.jit(lambda x: io_callback(lambda: inner * inner, x) + x)(np.float32(1)) == 5


def test_a_callback_is_released_with_its_program():
    def callback(x):
        return x

    function = jax.jit(lambda x, callback=callback: jax.pure_callback(callback, x, x))
    np.testing.assert_array_equal(function(X), X)
    reference = weakref.ref(callback)
    del callback, function
    jax.clear_caches()
    gc.collect()
    assert reference() is None


# Errors.


def deleted_argument():
    double, x = jax.jit(lambda x: x * 2), jnp.ones(3)
    double(x)
    x.delete()
    double(x)


def wrong_callback():
    jax.pure_callback(lambda: np.zeros(2, np.float32), jax.ShapeDtypeStruct((3,), np.float32))


def failed_check():
    checkify.checkify(lambda x: checkify.check(x > 0, "must be positive"))(-1.0)[0].throw()


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (lambda: jax.ffi.ffi_call("no_such_target", X)(X), "UNIMPLEMENTED.*no_such_target"),
        (lambda: jnp.ones((1 << 25, 1 << 25)), "RESOURCE_EXHAUSTED: .*memory"),
        (lambda: jax.device_put(np.zeros((1,) * 21)), "21 dimensions"),
        (lambda: jax.pure_callback(lambda: 1 // 0, X), "ZeroDivisionError"),
        (wrong_callback, r"Expected: \(3,\), Actual: \(2,\)"),
        (failed_check, "must be positive"),
        (deleted_argument, "deleted"),
        (lambda: jax.jit(jnp.add, donate_argnums=0)(*[jnp.ones(2)] * 2), "is also argument 1"),
    ],
)
def test_a_failure_is_an_exception_and_the_process_goes_on(failure, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        failure()
    assert (jnp.ones(2) + 1).tolist() == [2, 2]
