package plan

import (
	"github.com/fmmplan/fmm/internal/operators"
	"github.com/fmmplan/fmm/kernels"
)

// Each kind of level has two routes between a leaf's points and its field. The rules that choose are here, beside
// the counts of their work, so that the executor takes the route that the planner priced.

// LeafEps is the accuracy of kernel values at the check points of a dense level,
// whose errors the basis amplifies.
func LeafEps(eps float64) float64 { return eps / 32 }

// ByCheckPoints reports whether the leaves of a dense level cost less through its check points than through
// polynomials of a degree. Right-hand sides share the kernel's values there, but derivatives are dear.
func ByCheckPoints(rank, degree, rhs, components int) bool {
	checks := kernels.Lanes * operators.Checks(rank)
	return components == 1 && checks*(50+12*rhs) < 13*kernels.Monomials(degree)*rhs
}

// CoarseRings is the order of the coarsest grid that the leaves of a plane-wave level may use.
func (m Meter) CoarseRings(l Level, kappa complex128) int {
	if !m.Coarse || m.GPU {
		return int(l.Order)
	}
	if m.In+m.Out > 2 { // the translations lose several times Eps in a derivative
		return operators.LeafRings(kappa, int(l.Order), m.Eps, true)
	}
	return operators.LeafRings(kappa, int(l.Order), 0.3*m.Eps, false)
}

// ByCoarseGrid reports whether a leaf saves more on a grid of n rings than it pays to resample to one of m.
// Both sides are rough counts of cycles.
func ByCoarseGrid(n, m, points, rhs, components int) bool {
	columns := rhs * components
	return (m*m-n*n)*(points*(4+columns)+5*columns) > rhs*(150+4*(n*n+m*m)+n*m*(n+m))
}

// Leaves adds the work of aggregating (up) or disaggregating leaves that hold so many points in all.
func (m Meter) Leaves(w *Work, l Level, kappa complex128, leaves, points float64, up bool) {
	components := m.Out
	if up {
		components = m.In
	}
	columns := m.RHS * float64(components)
	w[UnitBox] += leaves * (1 + columns)
	w[UnitByte] += leaves*m.RHS*m.bytes(l) + points*(24+16*columns)
	if l.Kind == Dense {
		m.denseLeaves(w, l, kappa, leaves, points, components, up)
	} else {
		m.waveLeaves(w, l, kappa, leaves, points, components)
	}
}

func (m Meter) denseLeaves(w *Work, l Level, kappa complex128, leaves, points float64, components int, up bool) {
	size, degree := float64(l.Size()), operators.LeafDegree(kappa, int(l.Order), m.Eps)
	points += kernels.Lanes * leaves // for padding
	if m.GPU || ByCheckPoints(int(l.Order), degree, int(m.RHS), components) {
		checks := float64(kernels.Lanes * operators.Checks(int(l.Order)))
		m.In, m.Out = components, 1
		m.Pairs(w, points, checks, kappa, operators.CheckReach, LeafEps(m.Eps), m.Double)
		w[UnitDense32.In(m.Double)] += leaves * m.RHS * 4 * checks * size
		w[UnitCopy] += leaves * m.RHS * 4 * checks
		return
	}
	monomials, terms := float64(kernels.Monomials(degree)), 1.0 // for each monomial and point
	if up {
		terms = 1.3
	}
	if components > 1 {
		terms *= 1.6
	}
	w[UnitTerm32.In(m.Double)] += points * m.RHS * monomials * terms
	w[UnitDense32.In(m.Double)] += leaves * m.RHS * monomials * (size/2 + 16)
	w[UnitCopy] += leaves * m.RHS * 4 * size
}

// waveLeaves takes all leaves for as large as their mean.
func (m Meter) waveLeaves(w *Work, l Level, kappa complex128, leaves, points float64, components int) {
	if n := m.CoarseRings(l, kappa); ByCoarseGrid(n, int(l.Order), int(points/max(1, leaves)), int(m.RHS), components) {
		coarse := Level{Kind: Waves, Order: int32(n)}
		m.convert(w, coarse, l, leaves*m.RHS, 1, true)
		l = coarse
	}
	size, columns := float64(l.Size()), m.RHS*float64(components)
	if m.Damped {
		size *= 2
		w[UnitWave32.In(m.Double)] += points * size * 0.7
	}
	w[UnitWave32.In(m.Double)] += points * size
	w[UnitResample32.In(m.Double)] += points * size * 2 * columns
	w[UnitCopy] += leaves * size * 2 * columns * m.bytes(l) / float64(8*l.Size())
}
