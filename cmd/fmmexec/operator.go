package main

import (
	"context"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/plan/trace"
)

// operator is a plan as the process with the files sees it, on one rank or on many.
type operator interface {
	Info() fmm.Info
	Configure(fmm.RunOptions) error
	PrepareFor(ctx context.Context, rhs int, adjoint bool) error
	RecordedTrace() (*trace.Trace, error)
	Close()
	// products repeats the product of whole fields, and checks the last if the options ask for that.
	products(ctx context.Context, in fmm.Fields, options productOptions, s steps) (fmm.Errors, error)
}

// steps are what an operator leaves to its caller.
type steps struct {
	output   func() fmm.Fields                // makes the whole output, once it is needed
	each     func(product func() error) error // runs one repeat
	checking func()
}

// alone is the operator of a plan for one process.
type alone struct{ *fmm.Plan }

func (a alone) products(ctx context.Context, in fmm.Fields, options productOptions, s steps) (_ fmm.Errors, err error) {
	product, out := a.Eval, s.output()
	if options.adjoint {
		product = a.Adjoint
	}
	for i := 0; i < options.repeat && err == nil; i++ {
		err = s.each(func() error { return product(ctx, out, in) })
	}
	if err != nil || options.check == 0 {
		return fmm.Errors{}, err
	}
	s.checking()
	return a.Check(ctx, out, in, options.samples(), options.adjoint)
}
