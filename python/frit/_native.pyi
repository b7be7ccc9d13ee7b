"""Frit's C API. Arrays are dense, and an element type is its number in `frit_dtype_t`."""

from collections.abc import Callable
from typing import TypeAlias, type_check_only

from frit._arrays import Array
from frit._parameters import Parameters

@type_check_only
class Module: ...

@type_check_only
class Device: ...

@type_check_only
class Instance: ...

@type_check_only
class Context: ...

@type_check_only
class Resident:
    """A tensor in a GPU's memory."""

_Tensor: TypeAlias = Array | Resident
_Shape: TypeAlias = tuple[int, ...]
_Ports: TypeAlias = tuple[tuple[str | None, str, int, _Shape], ...]

def version() -> str: ...
def address(array: Array, /) -> int: ...
def is_module(start: bytes, /) -> bool: ...
def open_module(path: bytes, /) -> Module: ...
def compile(
    name: bytes,
    source: bytes,
    parameters: Parameters,
    target: int,
    device: Device | None,
    cpu: str | None,
    embed: bool,
    strip: bool,
    /,
) -> Module: ...
def module_bytes(module: Module, /) -> memoryview:
    """The view is valid only while the module lives."""

def signatures(module: Module, /) -> tuple[tuple[str, _Ports, _Ports], ...]: ...
def processors(module: Module, /) -> tuple[str, ...]: ...
def describe(kind: int, number: int, /) -> tuple[str, int, bool]: ...
def create_device(kind: int, number: int, threads: int, /) -> Device: ...
def allocate(device: Device, dtype: int, shape: _Shape, /) -> Resident: ...
def copy(device: Device, to: _Tensor, source: _Tensor, dtype: int, /) -> None: ...
def create_instance(
    device: Device, module: Module, parameters: Parameters, processor: str | None, /
) -> Instance: ...
def create_context(instance: Instance, function: str, /) -> Context: ...
def overwritten_input(context: Context, result: int, /) -> int: ...
def call(
    context: Context,
    inputs: tuple[_Tensor, ...],
    allocate: Callable[[int, _Shape, int], _Tensor],
    /,
) -> tuple[_Tensor, ...]:
    """Inputs must have the right types. `allocate` gets a result's position, shape and bytes."""
