"""NumPy arrays as Frit's tensors: element types, conversions and allocation."""

import contextlib
import functools
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from frit import _native

with contextlib.suppress(ImportError):
    import ml_dtypes  # noqa: F401  (it teaches NumPy the names below)

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]

# In the order of `frit_dtype_t`, whose numbers never change.
NAMES = (
    *("bool", "int2", "int4", "int8", "int16", "int32", "int64"),
    *("uint2", "uint4", "uint8", "uint16", "uint32", "uint64"),
    *("float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", "float8_e3m4", "float8_e4m3"),
    *("float8_e4m3fn", "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2", "float8_e5m2fnuz"),
    *("float8_e8m0fnu", "bfloat16", "float16", "float32", "float64", "complex64", "complex128"),
)

# NumPy's defaults, which are narrowed as JAX narrows them.
NARROWED = {"float32": "float64", "complex64": "complex128", "int32": "int64", "uint32": "uint64"}
PLAIN = bool, int, float, complex, list, tuple

ALIGNMENT = 64  # a vector that straddles two cache lines is written more slowly
SMALL = 1 << 15  # below these bytes, aligning costs more than it saves


@functools.cache
def dtype_of(code: int) -> DType:
    """Without ml_dtypes, the types that NumPy lacks are opaque bytes, as in a .npy file."""
    try:
        return np.dtype(NAMES[code])
    except TypeError:
        return np.dtype("V2" if NAMES[code] == "bfloat16" else "V1")


def code_of(subject: str, type_name: str) -> int:
    if type_name not in NAMES:
        raise TypeError(f"{subject} has the unsupported type {type_name}")
    return NAMES.index(type_name)


def coded(subject: str, value: ArrayLike) -> tuple[int, Array]:
    """The number of the value's own type, and the value as a dense array of that type."""
    array = np.asarray(value)
    code = code_of(subject, array.dtype.name)
    return code, dense(array, dtype_of(code))


def dense(value: ArrayLike, dtype: DType) -> Array:
    """The value as a row-major, aligned array of that type. It is copied only if it is not one."""
    array = np.asarray(value, order="C")
    if array.dtype is not dtype:
        array = converted(value, array, dtype)
    return array if array.flags.aligned else array.copy()


def converted(value: ArrayLike, array: Array, dtype: DType) -> Array:
    if dtype.isbuiltin != 1 and array.dtype == np.dtype((np.void, dtype.itemsize)):
        return array.view(dtype)
    if not converts(array.dtype, dtype, type(value) in PLAIN):
        raise TypeError(f"it holds {array.dtype}, not {dtype}")
    result = array.astype(dtype, copy=False)
    if breadth(dtype) == 1 and np.count_nonzero(result != array):
        raise ValueError(f"it holds an integer that does not fit in {dtype}")
    return result


@functools.cache
def converts(source: DType, target: DType, is_plain: bool) -> bool:
    # Python's numbers have no width of their own, so any type of their kind or a wider one will do.
    if is_plain:
        return breadth(source) <= breadth(target) < 4
    return source.name in (target.name, NARROWED.get(target.name))


@functools.cache
def breadth(dtype: DType) -> int:
    """From 0 to 3 for truth values, integers, reals and complex numbers; 4 for anything else."""
    kinds = "bool", "int", "float", "complex", ""
    return next(rank for rank, kind in enumerate(kinds) if kind in dtype.name)


def allocate(dtypes: tuple[DType, ...], position: int, shape: tuple[int, ...], size: int) -> Array:
    if size < SMALL:
        return np.empty(shape, dtypes[position])
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtypes[position], memory, -_native.address(memory) % ALIGNMENT)
