"""Devices by name, and arrays that stay in a GPU's memory."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from frit import _arrays, _native

# The numbers of `frit_device_kind_t` and of `frit_target_t`. The CPU's default target is the VM in
# a build that has no other.
KINDS = {"cpu": 0, "vm": 0, "vulkan": 1, "cuda": 2}
TARGETS = {"cpu": 0, "vm": 2, "vulkan": 4, "cuda": 5}


class Place(NamedTuple):
    """A device's name, taken apart."""

    kind: str
    number: int

    @property
    def is_gpu(self) -> bool:
        return KINDS[self.kind] != 0

    def __str__(self) -> str:
        return f"{self.kind}:{self.number}" if self.is_gpu else self.kind


def place_of(device: "str | Device") -> Place:
    name = device.name if isinstance(device, Device) else device
    if not re.fullmatch(r"cpu|vm|(vulkan|cuda)(:[0-9]{1,4})?", name):
        raise ValueError(f"a device is cpu, vm, vulkan, cuda, vulkan:N or cuda:N, not {name!r}")
    kind, _, number = name.partition(":")
    return Place(kind, int(number or 0))


@dataclass(frozen=True)
class Device:
    """A device that this machine has. It may stand wherever its name may."""

    name: str
    """Such as "cpu" or "vulkan:0"."""
    description: str
    memory_bytes: int
    is_software: bool
    """Whether it is a GPU's API, served by the CPU."""


def devices(kind: str | None = None) -> list[Device]:
    """All devices, or those of "cpu", "vulkan" or "cuda", of which the most capable come first.

    If there is none of a kind that is asked for, the exception gives the reason.
    """
    found: list[Device] = []
    for each in [place_of(kind).kind] if kind else ["cpu", "vulkan", "cuda"]:
        place = Place(each, 0)
        try:
            while True:
                found.append(Device(str(place), *_native.describe(KINDS[each], place.number)))
                place = Place(each, place.number + 1)
        except (ValueError, RuntimeError, OSError):
            if kind and not found:
                raise
    return found


_opened: dict[tuple[int, int, int], "_native.Device"] = {}


def opened(place: Place, threads: int = 0) -> "_native.Device":
    """Programs share a device, and so its threads or its arrays."""
    key = KINDS[place.kind], place.number, 0 if place.is_gpu else threads
    return _opened.get(key) or _opened.setdefault(key, _native.create_device(*key))


class DeviceArray:
    """An array in a GPU's memory, from `device_put` or from a call. `np.asarray` fetches it."""

    shape: tuple[int, ...]
    dtype: _arrays.DType
    device: str

    def __init__(
        self, device: str, code: int, shape: tuple[int, ...], memory: "_native.Resident"
    ) -> None:
        self.device, self.dtype, self.shape = device, _arrays.dtype_of(code), shape
        self._code = code
        self._memory: _native.Resident | None = memory

    def _resident(self) -> "_native.Resident":
        if self._memory is None:
            raise ValueError(f"{self!r} was donated to a call; use that call's result")
        return self._memory

    def _donate(self) -> "_native.Resident":
        memory, self._memory = self._resident(), None
        return memory

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> _arrays.Array:
        if copy is False:
            raise ValueError(f"{self!r} cannot be read without a copy")
        array = np.empty(self.shape, self.dtype)
        _native.copy(opened(place_of(self.device)), array, self._resident(), self._code)
        return np.asarray(array, dtype)

    def __repr__(self) -> str:
        return f"<frit.DeviceArray {self.dtype}{list(self.shape)} on {self.device}>"


def device_put(value: ArrayLike, device: str | Device) -> Any:
    """A copy of an array on a GPU, as a `DeviceArray`. For the CPU it is a NumPy array."""
    place = place_of(device)
    if not place.is_gpu:
        return np.asarray(value).copy()
    code, array = _arrays.coded("the array", value)
    memory = _native.allocate(opened(place), code, array.shape)
    _native.copy(opened(place), memory, array, code)
    return DeviceArray(str(place), code, array.shape, memory)
