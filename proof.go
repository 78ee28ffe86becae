package fmm

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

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
	worst   float64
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

// measure returns the worst relative error of p, which is NaN if a result is. It
// leaves in pr.worst the same without the margin for unlucky densities.
func (pr *proof) measure(ctx context.Context, p *Plan, progress func(string, int, int)) (bound float64, err error) {
	random := 1
	if pr.problem.Targets != nil {
		random = 3
	}
	pr.worst = 0
	for i := range pr.trials {
		progress("proving the accuracy", i, len(pr.trials))
		t := &pr.trials[i]
		from, to := ends(pr.problem, t.adjoint)
		in, rhs := densities(from, pr.problem.K, t.dipoles, random)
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
			pr.worst = max(pr.worst, found.Scalar, found.Vector)
			bound = max(bound, max(found.Scalar, found.Vector)*t.reference.margin(random))
		}
	}
	return bound, nil
}

// margin is how much larger an unlucky density's relative error may be. Seen from
// afar, a body's field has few degrees of freedom, and a random density can make
// all of them small. The results of independent densities, which are the first
// random columns, then correlate: by 1/n in the mean square, for n degrees.
func (r *reference) margin(random int) float64 {
	var overlap, size float64
	for a := range random {
		for b := range a {
			var product complex128
			var sizeA, sizeB float64
			for row := range slices.Chunk(r.want.Scalar, r.rhs) {
				// Each point counts alike, however large its field.
				if scale := complex(cmplxs.Norm(row[:random], 2), 0); scale != 0 {
					x, y := row[a]/scale, row[b]/scale
					product += x * cmplx.Conj(y)
					sizeA, sizeB = sizeA+real(x*cmplx.Conj(x)), sizeB+real(y*cmplx.Conj(y))
				}
			}
			overlap, size = overlap+real(product*cmplx.Conj(product)), size+sizeA*sizeB
		}
	}
	if size == 0 {
		return 1
	}
	return 1 + 15*(overlap/size)*(overlap/size) // fails about one density in a thousand at n = 1
}

// densities returns right-hand sides that err in different ways: random ones; a
// constant, whose errors add up; and plane waves, whose fields largely cancel. One
// wave spans the body, and one has the kernel's wavelength if that is much shorter.
func densities(points [][3]float64, k complex128, dipoles bool, random int) (f Fields, rhs int) {
	bounds := octree.BoundsOf(points)
	centre := bounds.Centre()
	wavenumbers := []float64{0, 7 / max(bounds.Diameter(), plan.MinExtent)}
	if math.Abs(real(k)) > 2*wavenumbers[1] {
		wavenumbers = append(wavenumbers, real(k))
	}
	rhs = random + len(wavenumbers)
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
			for j := range random {
				row[j] = complex(rng.NormFloat64(), rng.NormFloat64())
			}
			for j, wavenumber := range wavenumbers {
				row[random+j] = cmplx.Rect(1, wavenumber*along) * complex(1, float64(c))
			}
		}
	}
	return f, rhs
}
