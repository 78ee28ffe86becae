package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/plan"
)

type productOptions struct {
	adjoint bool
	repeat  int
	check   uint // points compared with the direct sum
}

func (o productOptions) samples() int { return int(min(o.check, plan.MaxPoints)) }

// runner computes, times and checks products. It knows nothing of files.
type runner struct {
	productOptions
	plan        operator
	info        fmm.Info
	progress    func(stage string, done, total int)
	prepared    int // right-hand sides
	loadSeconds float64
	streaming   bool
	out         fields // reused from one product to the next
}

func newRunner(p operator, options productOptions, progress func(string, int, int)) *runner {
	return &runner{productOptions: options, plan: p, info: p.Info(), progress: progress}
}

// expect describes the scalar input.
func (r *runner) expect() arrayio.Expect {
	if r.adjoint {
		return arrayio.Expect{Points: r.info.Targets, Noun: "targets"}
	}
	return arrayio.Expect{Points: r.info.Sources, Noun: "sources"}
}

func (r *runner) outputPoints() int {
	if r.adjoint {
		return r.info.Sources
	}
	return r.info.Targets
}

// prepare makes the plan's tables and fields, so that no product's time includes them.
func (r *runner) prepare(ctx context.Context, rhs int) error {
	if rhs <= r.prepared {
		return nil
	}
	r.progress("preparing the plan", 0, 0)
	start := time.Now()
	err := r.plan.PrepareFor(ctx, rhs, r.adjoint)
	r.prepared, r.loadSeconds = rhs, r.loadSeconds+time.Since(start).Seconds()
	return err
}

// run returns the outputs that are asked for, which last until the next call.
func (r *runner) run(ctx context.Context, in fields, potential, gradient bool) (fields, report, error) {
	if err := r.prepare(ctx, in.rhs()); err != nil {
		return fields{}, report{}, err
	}
	if _, dealt := r.plan.(*job); dealt && r.streaming && potential && cap(in.scalar.Data) > cap(r.out.scalar.Data) {
		r.out.scalar.Data = in.scalar.Data // free once the ranks have their rows
	}
	rep := r.newReport(in, gradient)
	shaped := arrayio.Field{Points: r.outputPoints(), RHS: in.rhs(), Block: in.scalar.Block || in.vector.Block}
	errs, err := r.plan.products(ctx, in.data(), r.productOptions, steps{ // the last use of in, which ranks let go of
		output: func() fmm.Fields { return r.output(shaped, potential, gradient) },
		each: func(product func() error) error {
			r.progress("computing", len(rep.Seconds), r.repeat)
			start := time.Now()
			err := product()
			rep.Seconds = append(rep.Seconds, time.Since(start).Seconds())
			return err
		},
		checking: func() { r.progress("checking against the direct sum", 0, 0) },
	})
	if err == nil && r.check > 0 {
		err = r.verify(errs, &rep)
	}
	return r.out, rep, err
}

// output makes room for the outputs that are asked for.
func (r *runner) output(shaped arrayio.Field, potential, gradient bool) fmm.Fields {
	if potential {
		shaped.Data = resize(r.out.scalar.Data, shaped.Points*shaped.RHS)
		r.out.scalar = shaped
	}
	if gradient {
		shaped.Data, shaped.Vector = resize(r.out.vector.Data, 3*shaped.Points*shaped.RHS), true
		r.out.vector = shaped
	}
	return r.out.data()
}

// resize also touches new memory, so that its page faults are not timed.
func resize(s []complex128, n int) []complex128 {
	if n > cap(s) {
		s = slices.Grow([]complex128(nil), n)[:n]
		clear(s)
	}
	return s[:n]
}

// verify reports the errors of a check, and fails if they are over the tolerance.
func (r *runner) verify(errs fmm.Errors, rep *report) error {
	rep.Checked = min(r.samples(), r.outputPoints())
	if r.out.scalar.Data != nil {
		rep.Error = &errs.Scalar
	}
	if r.out.vector.Data != nil {
		rep.GradientError = &errs.Vector
	}
	if !(max(errs.Scalar, errs.Vector) <= r.info.Tol) {
		return fmt.Errorf("the check failed: %s, over the tolerance %.3g; the result was not written", rep.errors(), r.info.Tol)
	}
	return nil
}
