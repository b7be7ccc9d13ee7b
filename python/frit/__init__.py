"""Frit compiles tensor programs and runs them, on the CPU or on a GPU.

`export` writes a JAX function and its weights to a file, and `load` turns such a file into
functions on NumPy arrays. Only `export` needs JAX.
"""

from frit import _native
from frit._devices import Device, DeviceArray, device_put, devices
from frit._export import export
from frit._program import Function, Port, Program, load

__all__ = [
    "Device",
    "DeviceArray",
    "Function",
    "Port",
    "Program",
    "device_put",
    "devices",
    "export",
    "load",
]
__version__ = _native.version()
