from __future__ import annotations

import ctypes
import weakref
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import ComplexArray, FilePath, address
from ._library import Handle, Options, RawInfo, call, library

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator


@dataclass(frozen=True)
class Info:
    """What a plan was built for, and what it predicts."""

    sources: int
    targets: int
    k: complex
    tol: float
    measured_error: float
    predicted_seconds: float
    predicted_bytes: int
    dipoles: bool
    gradient: bool
    rhs: int
    workers: int


class Fields(NamedTuple):
    """The result of Plan.evaluate."""

    potential: ComplexArray
    gradient: ComplexArray | None


class Plan:
    """The product v = G u for one point cloud and wavenumber.

    G(x, y) = exp(ik|x - y|) / (4 pi |x - y|), and pairs at zero distance are skipped. Bad input raises
    ValueError and a bad file OSError. Products release the GIL, and those on one plan take turns.
    """

    info: Info

    def __init__(
        self,
        sources: ArrayLike,
        k: complex,
        *,
        tol: float = 1e-3,
        targets: ArrayLike | None = None,
        dipoles: bool = False,
        gradient: bool = False,
        rhs: int = 1,
        workers: int | None = None,
        platform: FilePath | None = None,
    ) -> None:
        """Plan the product, and prove the plan against the direct sum.

        sources and targets have the shape (N, 3); the targets are the sources by default. tol bounds the
        relative l2 error. dipoles and gradient allow those in evaluate. rhs is the batch to tune for, and
        any number may be applied. platform names a file from `fmmplan calibrate`.
        """
        if not tol > 0:
            raise ValueError(f"tol is {tol}, but must be positive")
        source_points = _arrays.points("sources", sources)
        target_points = None if targets is None else _arrays.points("targets", targets)
        options = Options(
            tol=tol,
            n_targets=0 if target_points is None else len(target_points),
            targets=address(target_points),
            platform=None if platform is None else _arrays.path(platform),
            dipoles=bool(dipoles),
            gradient=bool(gradient),
            rhs=_arrays.count("rhs", rhs),
            workers=0 if workers is None else _arrays.count("workers", workers),
        )
        k = complex(k)
        self._open("fmm_build", len(source_points), address(source_points), k.real, k.imag, options)

    @classmethod
    def load(cls, path: FilePath) -> Plan:
        """Read a plan that save or `fmmplan build` wrote."""
        plan = cls.__new__(cls)
        plan._open("fmm_load", _arrays.path(path))
        return plan

    def _open(self, function: str, *arguments: object) -> None:
        self._handle = Handle()
        self._free = weakref.finalize(self, library().fmm_free, self._handle)
        call(function, self._handle, *arguments)
        raw = RawInfo()
        call("fmm_get_info", self._handle, raw)
        self.info = Info(
            sources=raw.n_sources,
            targets=raw.n_targets,
            k=complex(raw.k_real, raw.k_imag),
            tol=raw.tol,
            measured_error=raw.measured_error,
            predicted_seconds=raw.predicted_seconds,
            predicted_bytes=raw.predicted_bytes,
            dipoles=bool(raw.dipoles),
            gradient=bool(raw.gradient),
            rhs=raw.rhs,
            workers=raw.workers,
        )

    def save(self, path: FilePath) -> None:
        """Write the plan. If that fails, an earlier file is left as it was."""
        call("fmm_save", self._handle, _arrays.path(path))

    def prepare(self) -> None:
        """Make the plan's tables now, so that the first product does not."""
        call("fmm_prepare", self._handle)

    def close(self) -> None:
        """Free the plan now, and not when it is collected."""
        self._free()

    def __enter__(self) -> Plan:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a plan cannot be pickled or copied; use save and Plan.load")

    def __repr__(self) -> str:
        return f"<Plan: {self.info.sources} sources, {self.info.targets} targets, k={self.info.k}>"

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of targets and of sources."""
        return self.info.targets, self.info.sources

    def apply(
        self, charges: ArrayLike, *, adjoint: bool = False, out: ComplexArray | None = None
    ) -> ComplexArray:
        """Return G times charges, of shape (N,) or (N, R); or with adjoint, its conjugate transpose."""
        scalar, _, sides = self._inputs(charges, None, adjoint)
        assert scalar is not None
        shape = (self.info.sources if adjoint else self.info.targets, *sides)
        if out is not None and (out.shape != shape or out.dtype != np.complex128):
            raise ValueError(f"out must be complex128 of shape {shape}")
        result = (
            out if out is not None and _arrays.can_receive(out, scalar) else np.empty(shape, np.complex128)
        )
        self._product(adjoint, sides, result, None, scalar, None)
        if out is None or out is result:
            return result
        out[...] = result
        return out

    def __matmul__(self, charges: ArrayLike) -> ComplexArray:
        return self.apply(charges)

    def evaluate(
        self,
        charges: ArrayLike | None = None,
        dipoles: ArrayLike | None = None,
        *,
        gradient: bool = False,
        adjoint: bool = False,
    ) -> Fields:
        """Return the potential of charges and dipoles, and its gradient if that is asked for.

        Dipoles and gradients have the shape (N, 3) or (N, 3, R). A dipole d at y adds d . grad_y G. With
        adjoint the inputs lie on the targets and the outputs on the sources; dipoles then need a plan
        built with gradient, and gradient one built with dipoles.
        """
        scalar, vector, sides = self._inputs(charges, dipoles, adjoint)
        n = self.info.sources if adjoint else self.info.targets
        result = Fields(
            np.empty((n, *sides), np.complex128),
            np.empty((n, 3, *sides), np.complex128) if gradient else None,
        )
        self._product(adjoint, sides, *result, scalar, vector)
        return result

    def check(self, potential: ArrayLike, charges: ArrayLike, samples: int = 200) -> float:
        """Return the relative l2 error of potential against the direct sum, at sampled targets."""
        scalar, _, sides = self._inputs(charges, None, adjoint=False)
        result = _arrays.field("potential", np.asarray(potential), (self.info.targets,))
        assert result is not None
        (rhs,) = _arrays.sides(sides, result.shape[1:]) or (1,)
        errors = (ctypes.c_double * 2)()
        samples = _arrays.count("samples", samples)
        call("fmm_check", self._handle, rhs, address(result), None, address(scalar), None, samples, 0, errors)
        return float(errors[0])

    def operator(self) -> LinearOperator:
        """Return G as a SciPy LinearOperator."""
        from scipy.sparse.linalg import LinearOperator

        def adjoint(values: ArrayLike) -> ComplexArray:
            return self.apply(values, adjoint=True)

        return LinearOperator(
            self.shape,
            dtype=np.complex128,
            matvec=self.apply,
            matmat=self.apply,
            rmatvec=adjoint,
            rmatmat=adjoint,
        )

    def _inputs(
        self, charges: ArrayLike | None, dipoles: ArrayLike | None, adjoint: bool
    ) -> tuple[ComplexArray | None, ComplexArray | None, tuple[int, ...]]:
        n = self.info.targets if adjoint else self.info.sources
        scalar, vector = _arrays.field("charges", charges, (n,)), _arrays.field("dipoles", dipoles, (n, 3))
        tails = [array.shape[axes:] for array, axes in ((scalar, 1), (vector, 2)) if array is not None]
        if not tails:
            raise ValueError("give charges, dipoles or both")
        return scalar, vector, _arrays.sides(*tails)

    def _product(self, adjoint: bool, sides: tuple[int, ...], *arrays: ComplexArray | None) -> None:
        (rhs,) = sides or (1,)
        call("fmm_adjoint" if adjoint else "fmm_eval", self._handle, rhs, *map(address, arrays))
