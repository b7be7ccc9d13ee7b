"""Host callbacks. Each is lowered to a custom call that holds its key, and served by `_serve`."""

import ctypes
import traceback
import uuid
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jax._src import callback, checkify, core, debugging, dtypes
from jax._src.interpreters import mlir
from jax._src.lib.mlir.dialects import hlo

from . import PLATFORM

_TARGET = "frit_python_callback"

# These mirror include/frit/runtime.h.
_OK, _INTERNAL = 0, 5
_MESSAGE_BYTES = 4096


class _Error(ctypes.Structure):
    _fields_ = (("code", ctypes.c_int), ("message", ctypes.c_char * _MESSAGE_BYTES))


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("dims", ctypes.c_int64 * 20),
        ("data", ctypes.c_void_p),
        ("bytes", ctypes.c_size_t),
        ("is_on_device", ctypes.c_bool),
    )


class _HostCall(ctypes.Structure):
    _fields_ = (
        ("target", ctypes.c_char_p),
        ("config", ctypes.c_char_p),
        ("config_length", ctypes.c_size_t),
        ("input_count", ctypes.c_int),
        ("result_count", ctypes.c_int),
        ("inputs", ctypes.POINTER(_Tensor)),
        ("results", ctypes.POINTER(_Tensor)),
    )


def _read(tensor: _Tensor, aval: core.ShapedArray) -> Any:
    array = np.empty(aval.shape, aval.dtype)
    ctypes.memmove(array.ctypes.data, tensor.data, tensor.bytes)
    return array


def _write(tensor: _Tensor, aval: core.ShapedArray, value: Any, number: int) -> None:
    array = np.asarray(dtypes.canonicalize_value(np.asarray(value)), order="C")
    for what in ("shape", "dtype"):
        expected, actual = getattr(aval, what), getattr(array, what)
        if expected != actual:
            raise RuntimeError(
                f"Incorrect output {what} for return value #{number}: "
                f"Expected: {expected}, Actual: {actual}"
            )
    if array.itemsize == 1 and dtypes.issubdtype(array.dtype, np.signedinteger):
        array = array.astype(np.int8)  # Frit extends int2 and int4 to the byte
    ctypes.memmove(tensor.data, array.ctypes.data, tensor.bytes)


@dataclass(eq=False)
class _Callback:
    function: Callable[..., Sequence[Any]]
    inputs: Sequence[core.ShapedArray]
    results: Sequence[core.ShapedArray]

    def __call__(self, call: _HostCall) -> None:
        values = self.function(*(_read(call.inputs[i], aval) for i, aval in enumerate(self.inputs)))
        if len(values) != len(self.results):
            raise RuntimeError(
                "Mismatched number of outputs from callback. "
                f"Expected: {len(self.results)}, Actual: {len(values)}"
            )
        for i, aval in enumerate(self.results):
            _write(call.results[i], aval, values[i], i)


# JAX keeps a callback alive for as long as its executable.
_callbacks = weakref.WeakValueDictionary[bytes, _Callback]()


def _serve(_context: int, call: Any, error: Any) -> int:
    try:
        served = _callbacks.get(call[0].config)
        if served is None:
            raise RuntimeError("the program has a callback that this process does not know")
        served(call[0])
    except BaseException:  # none can pass through the plugin
        text = f"a callback failed: {traceback.format_exc(limit=-8)}"
        ending = text.encode(errors="replace")[1 - _MESSAGE_BYTES :]
        error[0].message = ending.decode(errors="ignore").encode()
        return _INTERNAL
    error[0].message = b""  # tells the plugin that no signal came in the way
    return _OK


_handler = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(_HostCall), ctypes.POINTER(_Error)
)(_serve)
HANDLER_ADDRESS = ctypes.cast(_handler, ctypes.c_void_p).value or 0


def emit(
    ctx: mlir.LoweringRuleContext,
    function: Callable[..., Sequence[Any]],
    token: Any,
    operands: Sequence[Any],
    operand_avals: Sequence[Any],
    result_avals: Sequence[Any],
    *,
    has_side_effect: bool,
    sharding: Any = None,
    **_for_several_devices: Any,
) -> tuple[Sequence[Any], Any, Any]:
    """Takes the place of JAX's `emit_python_callback`."""
    key = uuid.uuid4().hex
    served = _callbacks[key.encode()] = _Callback(function, operand_avals, result_avals)
    ctx.module_context.add_host_callback(served)
    tokens = [token] if token else []
    types = [mlir.aval_to_ir_type(ctx.module_context, aval) for aval in result_avals]
    call = mlir.custom_call(
        _TARGET,
        result_types=[hlo.TokenType.get() for _ in tokens] + types,
        operands=[*tokens, *operands],
        backend_config=key,
        has_side_effect=has_side_effect,
    )
    if sharding is not None and not tokens:  # one device ignores it, but an export keeps it
        mlir.set_sharding(ctx.module_context, call, sharding)
    return list(call.results)[len(tokens) :], call.results[0] if tokens else None, served


def install() -> None:
    emit_for_others = callback.emit_python_callback

    def emit_for_any(ctx: mlir.LoweringRuleContext, *args: Any, **kwargs: Any) -> Any:
        is_frit = tuple(ctx.module_context.platforms) == (PLATFORM,)
        chosen: Any = emit if is_frit else emit_for_others
        return chosen(ctx, *args, **kwargs)

    callback.emit_python_callback = emit_for_any
    for primitive, rule in (
        (debugging.debug_callback_p, debugging.debug_callback_lowering),
        (debugging.debug_print_p, debugging.debug_print_lowering_rule),
        (checkify.check_p, checkify.check_lowering_rule),
    ):
        mlir.register_lowering(primitive, rule, platform=PLATFORM)
