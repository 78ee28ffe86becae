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
	Check(ctx context.Context, out, in fmm.Fields, samples int, adjoint bool) (fmm.Errors, error)
	RecordedTrace() (*trace.Trace, error)
	Close()
	// products repeats the product of whole fields, and hands each repeat to a function to run.
	products(ctx context.Context, out, in fmm.Fields, options productOptions, each func(product func() error) error) error
}

// alone is the operator of a plan for one process.
type alone struct{ *fmm.Plan }

func (a alone) products(ctx context.Context, out, in fmm.Fields, options productOptions, each func(func() error) error) (err error) {
	product := a.Eval
	if options.adjoint {
		product = a.Adjoint
	}
	for i := 0; i < options.repeat && err == nil; i++ {
		err = each(func() error { return product(ctx, out, in) })
	}
	return err
}
