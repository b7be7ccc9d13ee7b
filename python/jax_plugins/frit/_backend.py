"""Starts the client, and gives the platform what JAX keeps for the platforms that it knows."""

import functools
import os
import re
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np
from jax._src import array, compilation_cache, config, xla_bridge
from jax._src.interpreters import mlir
from jax._src.lib import xla_client

from . import PLATFORM, _callbacks, _contexts, _lowering

_KINDS = ("cpu", "vulkan", "cuda")  # in the order of `frit_device_kind_t`


def _allow_persistent_cache() -> None:
    is_cache_used = compilation_cache.is_cache_used

    # JAX's list of platforms is local to the function, which reads nothing else of a back end.
    def is_cache_used_with_frit(backend: Any) -> bool:
        known: Any = SimpleNamespace(platform="cpu") if backend.platform == PLATFORM else backend
        return is_cache_used(known)

    compilation_cache.is_cache_used = is_cache_used_with_frit


def _allow_dlpack(name: str) -> None:
    """jaxlib exports only from devices that it knows, so an array is first viewed on the CPU."""
    method = getattr(array.ArrayImpl, name)

    @functools.wraps(method)
    def through_cpu(self: Any, **options: Any) -> Any:
        if self.platform() == PLATFORM:
            self = jax.device_put(np.asarray(self), jax.devices("cpu")[0])
        return method(self, **options)

    setattr(array.ArrayImpl, name, through_cpu)


@functools.cache
def _install(library: Path) -> None:
    xla_client.load_pjrt_plugin_dynamically(PLATFORM, str(library))
    mlir._platforms_with_donation.append(PLATFORM)
    _allow_persistent_cache()
    _allow_dlpack("__dlpack__")
    _allow_dlpack("__dlpack_device__")
    _callbacks.install()
    _contexts.install()
    _lowering.install()


def create_client(library: Path) -> Any:
    threads = os.environ.get("FRIT_THREADS") or "0"
    if not threads.isdecimal():
        raise ValueError(f"FRIT_THREADS must be a number, but is {threads!r}")
    device = os.environ.get("FRIT_DEVICE") or "cpu"
    if not re.fullmatch(r"cpu|(vulkan|cuda)(:[0-9]{1,4})?", device):
        raise ValueError(f"FRIT_DEVICE is cpu, vulkan, cuda, vulkan:N or cuda:N, not {device!r}")
    kind, _, number = device.partition(":")
    _install(library)
    options = {
        "kind": _KINDS.index(kind),
        "number": int(number or 0),
        "threads": int(threads),
        "callback_handler": _callbacks.HANDLER_ADDRESS,
    }
    client = xla_bridge.make_pjrt_c_api_client(PLATFORM, options)
    # JAX hands a callback its arguments on the CPU's back end, but starts only those listed.
    if "cpu" not in (config.jax_platforms.value or "cpu").split(","):
        xla_bridge._backends["cpu"] = xla_bridge._init_backend("cpu")
    return client
