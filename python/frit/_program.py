"""Loading a program, and calling its functions on NumPy arrays."""

import functools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from frit import _arrays, _devices, _native, _parameters
from frit._devices import Device, DeviceArray, Place

MAGIC_BYTES = 4096  # more than enough to tell a module from a source


@dataclass(frozen=True)
class Port:
    """An input or a result of a function."""

    name: str | None
    """As the program calls it, if it does."""
    type: str
    """As `frit inspect` prints it, such as "s0x3xf32"."""
    dtype: _arrays.DType
    shape: tuple[int | None, ...]
    """A dynamic dimension is None."""


def port(name: str | None, text: str, code: int, shape: tuple[int, ...]) -> Port:
    return Port(name, text, _arrays.dtype_of(code), tuple(n if n >= 0 else None for n in shape))


class Function:
    """A function of a program. Any number of threads may call it at once."""

    name: str
    inputs: tuple[Port, ...]
    """The arguments that no parameter binds."""
    results: tuple[Port, ...]

    def __init__(
        self,
        place: Place,
        instance: "_native.Instance",
        name: str,
        inputs: "_native._Ports",
        results: "_native._Ports",
    ) -> None:
        self.name = name
        self.inputs = tuple(port(*fields) for fields in inputs)
        self.results = tuple(port(*fields) for fields in results)
        self._result_codes = tuple(code for _, _, code, _ in results)
        self._place, self._instance = place, instance
        self._dtypes = tuple(port.dtype for port in self.inputs)
        self._allocate = functools.partial(_arrays.allocate, tuple(x.dtype for x in self.results))
        # A context holds the workspace of one call. Popping and appending are atomic.
        self._idle: list[_native.Context] = []

    def __call__(self, *inputs: ArrayLike) -> Any:
        """Returns a new array if there is one result, and else a tuple of them.

        A C-contiguous input of the right type is read in place, and the GIL is released meanwhile.
        If any input is a `DeviceArray`, so are the results.
        Raises TypeError for a wrong count or element type, and ValueError for a wrong shape.
        """
        if len(inputs) != len(self._dtypes):
            count = f"{len(self.inputs)} input{'s' * (len(self.inputs) != 1)}"
            raise TypeError(f"{self!r} takes {count}, not {len(inputs)}")
        arrays: list[Any] = []
        stays = False
        try:
            for position, dtype in enumerate(self._dtypes):
                value = inputs[position]
                if type(value) is DeviceArray:
                    stays = True
                    arrays.append(self._resident(value, dtype))
                else:
                    arrays.append(_arrays.dense(value, dtype))
        except (TypeError, ValueError) as error:
            raise type(error)(f"input {len(arrays)} does not suit {self!r}: {error}") from None
        try:
            context = self._idle.pop()
        except IndexError:
            context = _native.create_context(self._instance, self.name)
        try:
            results: tuple[Any, ...] = (
                self._call_on_device(context, inputs, tuple(arrays))
                if stays
                else _native.call(context, tuple(arrays), self._allocate)
            )
        finally:
            self._idle.append(context)
        return results[0] if len(results) == 1 else results

    def _resident(self, array: DeviceArray, dtype: _arrays.DType) -> "_native.Resident":
        if array.device != str(self._place):
            raise ValueError(f"it is on {array.device}, but the program is on {self._place}")
        if array.dtype != dtype:
            raise TypeError(f"it holds {array.dtype}, not {dtype}")
        return array._resident()

    def _call_on_device(
        self, context: "_native.Context", inputs: tuple[ArrayLike, ...], arrays: tuple[Any, ...]
    ) -> tuple[DeviceArray, ...]:
        """A result takes over the memory of an input that the program donates to it."""
        results = []

        def allocate(position: int, shape: tuple[int, ...], _size: int) -> "_native.Resident":
            code, donor = self._result_codes[position], _native.overwritten_input(context, position)
            given = inputs[donor] if donor >= 0 else None
            if type(given) is DeviceArray and sum(x is given for x in inputs) == 1:
                memory = given._donate()
            else:
                memory = _native.allocate(_devices.opened(self._place), code, shape)
            results.append(DeviceArray(str(self._place), code, shape, memory))
            return memory

        _native.call(context, arrays, allocate)
        return tuple(results)

    def __repr__(self) -> str:
        inputs = ", ".join(f"{x.name}: {x.type}" if x.name else x.type for x in self.inputs)
        return f"@{self.name}({inputs}) -> ({', '.join(port.type for port in self.results)})"


class Program(Mapping[str, Function]):
    """The public functions of a program, by name. Calling it calls `main`, or its only function."""

    def __init__(self, functions: Mapping[str, Function]) -> None:
        self._functions = functions
        self._entry = next(iter(functions)) if len(functions) == 1 else "main"

    def __call__(self, *inputs: ArrayLike) -> Any:
        return self[self._entry](*inputs)

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise KeyError(f"there is no function @{name}; the program has @{', @'.join(self)}")
        return self._functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._functions)

    def __len__(self) -> int:
        return len(self._functions)

    def __repr__(self) -> str:
        return f"<frit.Program {'; '.join(map(repr, self.values()))}>"


def kind_of(processor: str) -> str:
    """The kind of device that runs a processor's code."""
    if processor.startswith("sm_"):
        return "cuda"
    return processor if processor in ("vm", "vulkan") else "cpu"


def load(
    path: str | os.PathLike[str],
    parameters: str | os.PathLike[str] | Mapping[str, ArrayLike] | None = None,
    *,
    device: str | Device | None = None,
    threads: int | None = None,
) -> Program:
    """Loads a module, or compiles a source program. A module holds native code: it must be trusted.

    Args:
      path: a .frit module, MLIR as text or bytecode, or what `jax.export`'s `serialize()` writes.
      parameters: a safetensors file, or arrays by name, which must then stay unchanged. Each binds
        the argument that it is named for. A module is rebuilt from its source to take them.
      device: "cpu", "vm", "vulkan" or "cuda"; "cuda:1" is the second such GPU. By default the CPU,
        or the GPU that a module is for. A module with no code for it is rebuilt from its source.
      threads: the most that one call uses. By default, as many as the process has cores.

    Raises:
      ValueError: the program is malformed, or the parameters do not suit it.
      NotImplementedError: it needs an op that Frit lacks, or a device or feature that is not here.
      OSError: a file cannot be read.
    """
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    if parameters is None or isinstance(parameters, Mapping):
        entries = _parameters.from_arrays(parameters or {})
    else:
        entries = _parameters.from_file(parameters)
    with Path(path).open("rb") as file:
        start = file.read(MAGIC_BYTES)
        module = _native.open_module(os.fsencode(path)) if _native.is_module(start) else None
        kinds = [kind_of(processor) for processor in _native.processors(module)] if module else []
        place = _devices.place_of(device or next((x for x in kinds if _devices.KINDS[x]), "cpu"))
        opened = _devices.opened(place, threads or 0)
        if module is None or entries or (device and place.kind not in kinds):
            target, gpu = _devices.TARGETS[place.kind], opened if place.is_gpu else None
            source = start + file.read()
            module = _native.compile(
                os.fsencode(path), source, entries, target, gpu, None, False, True
            )
    instance = _native.create_instance(
        opened, module, entries, "vm" if place.kind == "vm" else None
    )
    return Program({x[0]: Function(place, instance, *x) for x in _native.signatures(module)})
