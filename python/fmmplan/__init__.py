"""The planned multipole product for the 3D Helmholtz equation.

Plan once for a point cloud and a wavenumber, then apply the plan many times::

    plan = fmmplan.Plan(points, k=16.7, tol=1e-6)
    v = plan.apply(u)  # v[i] = sum over j of u[j] exp(ik r) / (4 pi r), r = |x[i] - x[j]| > 0
"""

from ._plan import Fields, Info, Plan

__all__ = ["Fields", "Info", "Plan"]
