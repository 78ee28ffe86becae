package fmm

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// proof measures plans for one problem against the direct sum. Charges and
// dipoles are tried apart, and each output is measured on its own, so that a
// large part cannot hide the error of a small one.
type proof struct {
	problem *plan.Problem
	trials  []trial
}

// trial is one direction of the operator with one kind of source.
type trial struct {
	adjoint, dipoles, gradient bool
	reference                  *reference // computed once, on first use
}

func newProof(p *plan.Problem) *proof {
	pr := &proof{problem: p}
	add := func(adjoint, dipoles, gradient bool) {
		pr.trials = append(pr.trials, trial{adjoint: adjoint, gradient: gradient})
		if dipoles {
			pr.trials = append(pr.trials, trial{adjoint: adjoint, dipoles: true, gradient: gradient})
		}
	}
	add(false, p.Dipoles, p.Gradient)
	if p.Targets != nil || p.Dipoles != p.Gradient { // otherwise the adjoint is the same sums
		add(true, p.Gradient, p.Dipoles)
	}
	return pr
}

// measure returns the worst relative error of p, which is NaN if a result is.
func (pr *proof) measure(ctx context.Context, p *Plan, progress func(string, int, int)) (worst float64, err error) {
	for i := range pr.trials {
		progress("proving the accuracy", i, len(pr.trials))
		t := &pr.trials[i]
		from, to := ends(pr.problem, t.adjoint)
		in, rhs := densities(from, pr.problem.K, t.dipoles)
		if t.reference == nil {
			samples := max(256, min(2048, 2e8/len(from)))
			if t.reference, err = newReference(ctx, pr.problem, in, rhs, t.gradient, t.adjoint, samples); err != nil {
				return 0, err
			}
		}
		out := newFields(len(to)*rhs, true, t.gradient)
		if err := p.apply(ctx, exec.Call{Out: out, In: in, Conjugate: t.adjoint, Batch: 1}); err != nil {
			return 0, err
		}
		// A few very close pairs can make up nearly all of the norm. The tolerance
		// must also hold without them, or it would fail for a sample that misses them.
		for _, trim := range []float64{0, 0.05} {
			found := t.reference.compare(out, trim)
			worst = max(worst, found.Scalar, found.Vector)
		}
	}
	return worst, nil
}

// densities returns right-hand sides that err in different ways: a random one; a
// constant, whose errors add up; and plane waves, whose fields largely cancel. One
// wave spans the body, and one has the kernel's wavelength if that is much shorter.
func densities(points [][3]float64, k complex128, dipoles bool) (f Fields, rhs int) {
	bounds := octree.BoundsOf(points)
	centre := bounds.Centre()
	wavenumbers := []float64{0, 7 / max(bounds.Diameter(), plan.MinExtent)}
	if math.Abs(real(k)) > 2*wavenumbers[1] {
		wavenumbers = append(wavenumbers, real(k))
	}
	rhs = 1 + len(wavenumbers)
	f = newFields(len(points)*rhs, !dipoles, dipoles)
	values, components := f.Scalar, 1
	if dipoles {
		values, components = f.Vector, 3
	}
	rng := rand.New(rand.NewPCG(4, 5))
	for i, p := range points {
		along := 0.48*(p[0]-centre[0]) + 0.6*(p[1]-centre[1]) + 0.64*(p[2]-centre[2])
		for c := range components {
			row := values[(i*components+c)*rhs:]
			row[0] = complex(rng.NormFloat64(), rng.NormFloat64())
			for j, wavenumber := range wavenumbers {
				row[1+j] = cmplx.Rect(1, wavenumber*along) * complex(1, float64(c))
			}
		}
	}
	return f, rhs
}
