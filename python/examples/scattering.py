"""Multiple scattering of a plane wave by many small obstacles, solved with SciPy's GMRES.

Each obstacle radiates in proportion to the field that excites it (the Foldy-Lax equations):
u = incident + strength * G u.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, gmres

import fmmplan

n, k, strength = 20_000, 15.0, 5e-3
points = np.random.default_rng(1).random((n, 3))
incident = np.exp(1j * k * points[:, 2])

with fmmplan.Plan(points, k, tol=1e-6) as plan:
    identity = LinearOperator(plan.shape, matvec=lambda u: u, dtype=complex)
    system = identity - strength * plan.operator()
    residuals = []
    u, failed = gmres(
        system, incident, rtol=1e-5, restart=50, callback=residuals.append, callback_type="pr_norm"
    )
    if failed:
        raise SystemExit("GMRES did not converge")
    error = plan.check((u - incident) / strength, u)

print(f"{n} obstacles, {len(residuals)} iterations; the equations hold to {error:.1e} by the direct sum")
if not error < 1e-4:
    raise SystemExit("that is too far off")
