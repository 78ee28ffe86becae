"""Times the Python package for "bench interfaces", which says what the arguments are."""

import sys
import time
from contextlib import contextmanager

import numpy as np

import fmmplan


@contextmanager
def timed():
    start = time.perf_counter()
    yield
    print(time.perf_counter() - start)


def build(n, k_real, k_imag, tol, workers):
    points, k = np.fromfile("points.raw").reshape(int(n), 3), complex(k_real, k_imag)
    with timed():
        plan = fmmplan.Plan(points, k, tol=tol, workers=int(workers) or None, platform="platform.yaml")
        plan.save("built.plan")


def apply(rhs, vector_in, vector_out, adjoint, products):
    with timed():
        plan = fmmplan.Plan.load("workload.plan")
        plan.prepare()
    n = plan.info.sources
    rows = np.fromfile("in.raw", complex).reshape(-1, int(rhs))
    charges, dipoles = rows[:n], rows[n:].reshape(n, 3, -1) if vector_in else None
    for _ in range(int(products)):
        with timed():
            result = plan.evaluate(charges, dipoles, gradient=bool(vector_out), adjoint=bool(adjoint))
    np.concatenate([part.ravel() for part in result if part is not None]).tofile("out.raw")


{"build": build, "apply": apply}[sys.argv[1]](*map(float, sys.argv[2:]))
