package fmm

import (
	"context"
	"fmt"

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
	from, _ := ends(&p.file.Problem, adjoint)
	ref, err := newReference(ctx, &p.file.Problem, func(lo, hi int) Fields { return rowsOf(in, len(from), lo, hi) }, rhs, out.Vector != nil, adjoint, samples)
	if err != nil {
		return Errors{}, err
	}
	ref.got = sample(out, ref.rows, rhs)
	return ref.errors(0), nil
}
