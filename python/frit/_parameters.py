"""Named tensors in the form that `_native` takes, from arrays or from a safetensors file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import safetensors
from numpy.typing import ArrayLike

from frit._arrays import Array, code_of, coded, dtype_of

Parameters: TypeAlias = tuple[tuple[str, int, Array], ...]

# `safetensors.numpy` cannot read the 8-bit floats, nor bf16 without ml_dtypes.
FILE_TYPES = {
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BOOL": "bool",
    "BF16": "bfloat16",
    "C64": "complex64",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2": "float8_e5m2",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
}


def from_arrays(arrays: Mapping[str, ArrayLike]) -> Parameters:
    return tuple((name, *coded(f"the parameter {name!r}", x)) for name, x in arrays.items())


def from_file(path: str | os.PathLike[str]) -> Parameters:
    try:
        tensors = safetensors.deserialize(Path(path).read_bytes())
    except safetensors.SafetensorError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
    parameters = []
    for name, tensor in tensors:
        code = code_of(f"the parameter {name!r}", FILE_TYPES.get(tensor["dtype"], tensor["dtype"]))
        array = np.frombuffer(tensor["data"], dtype_of(code)).reshape(tensor["shape"])
        parameters.append((name, code, array))
    return tuple(parameters)
