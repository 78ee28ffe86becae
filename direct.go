package fmm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/plan"
)

// Direct computes what Plan.Eval does by the float64 direct sum, on all cores.
// Nil targets are the sources.
func Direct(ctx context.Context, out, in Fields, sources, targets [][3]float64, k complex128) error {
	problem := &plan.Problem{Sources: sources, Targets: targets, K: k, Tol: plan.MaxTol, Dipoles: true, Gradient: true, RHS: 1}
	if err := problem.Check(); err != nil {
		return err
	}
	rhs, err := countRHS(problem, out, in, false)
	if err != nil {
		return err
	}
	return exec.Direct(ctx, problem, exec.Call{Out: out, In: in, RHS: rhs, Batch: autoBatch})
}

// Errors holds relative l2 errors, each of the worst right-hand side. That of an
// absent output is 0.
type Errors struct{ Scalar, Vector float64 }

// Check compares the result of Eval, or of Adjoint, with the direct sum at so
// many sampled points. It samples the same points each time.
func (p *Plan) Check(ctx context.Context, out, in Fields, samples int, adjoint bool) (Errors, error) {
	if samples < 1 {
		return Errors{}, fmt.Errorf("a check needs at least one sample, not %d", samples)
	}
	rhs, err := countRHS(&p.file.Problem, out, in, adjoint)
	if err != nil {
		return Errors{}, err
	}
	ref, err := newReference(ctx, &p.file.Problem, in, rhs, out.Vector != nil, adjoint, samples)
	if err != nil {
		return Errors{}, err
	}
	return ref.compare(out, 0), nil
}

// reference is the direct sum at sampled points.
type reference struct {
	rows []int
	rhs  int
	want Fields
}

func newReference(ctx context.Context, p *plan.Problem, in Fields, rhs int, gradient, adjoint bool, samples int) (*reference, error) {
	from, to := ends(p, adjoint)
	samples = min(samples, len(to))
	ref := &reference{rhs: rhs, want: newFields(samples*rhs, true, gradient)}
	sampled := &plan.Problem{Sources: from, K: p.K}
	rng := rand.New(rand.NewPCG(uint64(samples), 6))
	for i := range samples { // one from each of equal ranges of the points
		lo, hi := i*len(to)/samples, (i+1)*len(to)/samples
		ref.rows = append(ref.rows, lo+rng.IntN(hi-lo))
		sampled.Targets = append(sampled.Targets, to[ref.rows[i]])
	}
	batch := max(1, min(autoBatch, autoBatchBytes/(64*len(from))))
	return ref, exec.Direct(ctx, sampled, exec.Call{Out: ref.want, In: in, RHS: rhs, Batch: batch, Conjugate: adjoint})
}

// compare measures out at the sampled points. With trim above 0 it leaves out
// that share of them: those where the result is largest.
func (r *reference) compare(out Fields, trim float64) Errors {
	return Errors{r.distance(out.Scalar, r.want.Scalar, 1, trim), r.distance(out.Vector, r.want.Vector, 3, trim)}
}

func (r *reference) distance(got, want []complex128, components int, trim float64) (worst float64) {
	type sizes struct{ difference, exact float64 }
	samples := make([]sizes, len(r.rows))
	for column := 0; column < r.rhs && got != nil; column++ {
		clear(samples)
		for i, row := range r.rows {
			for c := range components {
				exact, s := want[(i*components+c)*r.rhs+column], &samples[i]
				s.difference = math.Hypot(s.difference, cmplx.Abs(got[(row*components+c)*r.rhs+column]-exact))
				s.exact = math.Hypot(s.exact, cmplx.Abs(exact))
			}
		}
		slices.SortFunc(samples, func(a, b sizes) int { return cmp.Compare(a.exact, b.exact) })
		var total sizes
		for _, s := range samples[:len(samples)-int(trim*float64(len(samples)))] {
			total = sizes{math.Hypot(total.difference, s.difference), math.Hypot(total.exact, s.exact)}
		}
		if total.difference != 0 {
			worst = max(worst, total.difference/total.exact)
		}
	}
	return worst
}
