"""Callers' values in the forms that the library reads. Arrays are copied only if they must be."""

import operator
import os

import numpy as np
from numpy.typing import ArrayLike, NDArray

ComplexArray = NDArray[np.complex128]
FilePath = str | os.PathLike[str]


def points(name: str, value: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(value)
    if np.iscomplexobj(array):
        raise ValueError(f"{name} must be real")
    if array.ndim != 2 or array.shape[1] != 3:
        raise ValueError(f"{name} has the shape {array.shape}, but points need (N, 3)")
    return np.require(array, np.float64, ("C", "A"))


def field(name: str, value: ArrayLike | None, head: tuple[int, ...]) -> ComplexArray | None:
    """An input whose shape is head, with or without a last axis of right-hand sides."""
    if value is None:
        return None
    array = np.asarray(value)
    if array.shape[: len(head)] != head or array.ndim > len(head) + 1 or array.size == 0:
        block = ", ".join(map(str, head))
        raise ValueError(f"{name} has the shape {array.shape}, but this plan needs {head} or ({block}, R)")
    return np.require(array, np.complex128, ("C", "A"))


def sides(*tails: tuple[int, ...]) -> tuple[int, ...]:
    """The axis of right-hand sides, () or (R,), that several arrays share."""
    if len({tail or (1,) for tail in tails}) > 1:
        raise ValueError("the arrays differ in their number of right-hand sides")
    return max(tails)


def can_receive(out: ComplexArray, source: ComplexArray) -> bool:
    """Whether the library can write straight into out."""
    return out.flags.carray and not np.may_share_memory(out, source)


def address(array: NDArray[np.generic] | None) -> int | None:
    return None if array is None else array.ctypes.data


def count(name: str, value: int) -> int:
    """A positive 32-bit integer; ctypes would wrap a larger one in silence."""
    if not 1 <= operator.index(value) < 2**31:
        raise ValueError(f"{name} is {value}, but must be from 1 to {2**31 - 1}")
    return operator.index(value)


def path(value: FilePath) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError("the path holds a null byte")
    return encoded
