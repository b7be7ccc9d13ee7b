"""Writing a JAX function and its weights as a program or as a module."""

import os
import re
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from frit import _arrays, _devices, _native, _parameters

SUFFIXES = ".frit", ".mlir", ".mlirbc"


def export(
    f: Callable[..., Any],
    *args: Any,
    to: str | os.PathLike[str],
    weights: int | Sequence[int] = (),
    donate: int | Sequence[int] = (),
    shapes: Any = None,
    target: str = "cpu",
    cpu: str | None = None,
    strip: bool = False,
) -> None:
    """Writes a JAX function to a file. Its inputs and results become flat lists of arrays.

    Args:
      f: a function that `jax.jit` accepts.
      args: its arguments, as trees of arrays. Of the inputs, which are those that are not weights,
        only shapes and types count, so `jax.ShapeDtypeStruct` will do.
      to: NAME.frit is a compiled module that holds the weights. NAME.mlir and NAME.mlirbc are the
        program as text and as bytecode; the weights then go to NAME.safetensors.
      weights: the positions in `args` of the weights.
      donate: the positions of the inputs that results may be computed in the place of.
      shapes: symbolic shapes such as "batch, ...": one for all inputs, or a sequence with a string,
        a tree of strings or None for each.
      target: for a module, "cpu", "vm", "vulkan" or "cuda". The device need not be present.
      cpu: for a module, the processors to compile for, such as "x86-64-v4,x86-64-v3" or, for CUDA,
        "sm_80,sm_90". By default this machine's, or sm_80.
      strip: for a module, whether to leave out the source, without which it cannot be rebuilt.

    Raises:
      ValueError: an option is wrong.
      NotImplementedError: the module would need an op that Frit lacks.
    """
    path = Path(to)
    if path.suffix not in SUFFIXES:
        raise ValueError(f"the name {path.name!r} must end in one of {', '.join(SUFFIXES)}")
    if path.suffix != ".frit" and (target != "cpu" or cpu or strip):
        raise ValueError("`target`, `cpu` and `strip` apply only to a .frit module")
    number = _devices.TARGETS[_devices.place_of(target).kind]
    positions = {weights} if isinstance(weights, int) else set(weights)
    for position in positions - set(range(len(args))):
        raise ValueError(f"`weights` has the position {position}, but there are {len(args)} args")

    exported, parameters = trace(f, args, positions, donate, shapes)
    if path.suffix == ".frit":
        entries = _parameters.from_arrays(parameters)
        source = exported.mlir_module_serialized
        name = exported.fun_name.encode()
        module = _native.compile(name, source, entries, number, None, cpu, True, strip)
        replace(path, _native.module_bytes(module))
        return
    if parameters:
        replace(path.with_suffix(".safetensors"), safetensors.numpy.save(parameters))
    is_text = path.suffix == ".mlir"
    replace(path, exported.mlir_module().encode() if is_text else exported.mlir_module_serialized)


def trace(
    f: Callable[..., Any],
    args: Sequence[Any],
    weights: set[int],
    donate: int | Sequence[int],
    shapes: Any,
) -> tuple[Any, dict[str, _arrays.Array]]:
    """What `jax.export` makes of the function, and the weights by names that bind them."""
    import jax  # here, since the rest of the package works without it

    specs = list(args)
    if shapes is not None:
        inputs = [position for position in range(len(args)) if position not in weights]
        shapes = (shapes,) * len(inputs) if isinstance(shapes, str) else tuple(shapes)
        if len(shapes) != len(inputs):
            raise ValueError(f"`shapes` has {len(shapes)} entries for {len(inputs)} inputs")
        symbolic = jax.export.symbolic_args_specs(tuple(args[i] for i in inputs), shapes)
        for position, spec in zip(inputs, symbolic, strict=True):
            specs[position] = spec

    jitted = jax.jit(f, keep_unused=True, donate_argnums=donate)
    exported = jax.export.export(jitted, platforms=["cpu"])(*specs)
    names = parameter_names(jitted.trace(*specs).jaxpr.debug_info.arg_names)
    leaves = [(i, leaf) for i, argument in enumerate(args) for leaf in jax.tree.leaves(argument)]
    parameters = {}
    for name, (position, leaf), aval in zip(names, leaves, exported.in_avals, strict=True):
        if position not in weights:
            continue
        if isinstance(leaf, jax.ShapeDtypeStruct):
            raise ValueError(f"the weight {name} has a shape but no values")
        if jax.numpy.issubdtype(aval.dtype, jax.dtypes.prng_key):
            parameters[name] = np.asarray(jax.random.key_data(leaf), order="C")
        else:
            parameters[name] = np.asarray(leaf, aval.dtype, order="C")
    return exported, parameters


def parameter_names(arguments: Sequence[str]) -> list[str]:
    """Turns "params['dense'].kernel" into "params.dense.kernel", or into argN if that is unclear.

    A parameter binds any argument whose name it ends, give or take a last "value".
    """
    paths = [re.findall(r"[^./\[\]'\"\\]+", argument) for argument in arguments]
    keys = [tuple(path[:-1] if path[1:] and path[-1] == "value" else path) for path in paths]
    endings = Counter(key[start:] for key in keys for start in range(len(key)))
    return [
        ".".join(path) if endings[key] == 1 and not re.fullmatch(r"arg\d+", key[0]) else f"arg{n}"
        for n, (path, key) in enumerate(zip(paths, keys, strict=True))
    ]


def replace(path: Path, data: bytes | memoryview) -> None:
    """Leaves no partial file, and does not disturb a program that has the old one mapped."""
    temporary = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
