"""The declarations of fmm.h, for ctypes."""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_double, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any


class Options(ctypes.Structure):
    _fields_ = (
        ("tol", c_double),
        ("n_targets", c_int64),
        ("targets", c_void_p),
        ("platform", c_char_p),
        *((name, c_int32) for name in ("dipoles", "gradient", "rhs", "workers")),
    )


class RawInfo(ctypes.Structure):
    _fields_ = (
        ("n_sources", c_int64),
        ("n_targets", c_int64),
        *((name, c_double) for name in ("k_real", "k_imag", "tol", "measured_error", "predicted_seconds")),
        ("predicted_bytes", c_int64),
        *((name, c_int32) for name in ("dipoles", "gradient", "rhs", "workers")),
    )


Handle = c_uint64

_PRODUCT = (Handle, c_int64, c_void_p, c_void_p, c_void_p, c_void_p)
_ARGUMENTS: dict[str, tuple[Any, ...]] = {
    "fmm_build": (POINTER(Handle), c_int64, c_void_p, c_double, c_double, POINTER(Options)),
    "fmm_save": (Handle, c_char_p),
    "fmm_load": (POINTER(Handle), c_char_p),
    "fmm_prepare": (Handle,),
    "fmm_get_info": (Handle, POINTER(RawInfo)),
    "fmm_eval": _PRODUCT,
    "fmm_adjoint": _PRODUCT,
    "fmm_check": (*_PRODUCT, c_int64, c_int32, POINTER(c_double)),
    "fmm_free": (Handle,),
}
_EXCEPTIONS: dict[int, type[Exception]] = {1: ValueError, 2: OSError}


@functools.cache
def library() -> ctypes.CDLL:
    """Load the library on first use, so that a process may fork until then."""
    loaded = ctypes.CDLL(str(Path(__file__).with_name("libfmm.dll" if os.name == "nt" else "libfmm.so")))
    for name, arguments in _ARGUMENTS.items():
        getattr(loaded, name).argtypes = arguments
    loaded.fmm_last_error.restype = c_char_p
    return loaded


def call(name: str, *arguments: object) -> None:
    """Call a function without the GIL, and raise its failure."""
    if status := getattr(library(), name)(*arguments):
        raise _EXCEPTIONS.get(status, RuntimeError)(library().fmm_last_error().decode(errors="replace"))
